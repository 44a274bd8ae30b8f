// Pinned and managed memory, which both the host and the GPU can access. Containers treat both as host memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <weft/detail/cuda/memory/tracked_block.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>
#include <weft/detail/memory/host_memory.hpp>

namespace weft::detail::adl_barrier {

// Freeing either kind waits for the current GPU's work, so a container is safe to destroy at any time.
struct mapped_memory : host_memory {
  using tracker = tracked_block;

  static tracked_block track(const void* block, std::size_t bytes) { return {block, bytes}; }

  static void untrack(tracked_block work) noexcept {
    detail::ignoring_errors([&] { work.wait_deferring_faults(); });
  }
};

struct pinned_memory : mapped_memory {
  [[nodiscard]] static void* allocate(block_request request) {
    void* block = nullptr;
    const cudaError_t status = cudaHostAlloc(&block, request.bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    if (status != cudaSuccess) check(status, join("allocating ", request.bytes, " bytes of pinned memory").c_str());
    return block;
  }

  static void deallocate(void* block, block_request /*request*/) noexcept {
    const relaxed_capture allows_freeing;
    clear_last_error(cudaFreeHost(block));
  }
};

struct managed_memory : mapped_memory {
  [[nodiscard]] static void* allocate(block_request request) {
    void* block = nullptr;
    const cudaError_t status = cudaMallocManaged(&block, request.bytes);
    if (status != cudaSuccess) check(status, join("allocating ", request.bytes, " bytes of managed memory").c_str());
    return block;
  }

  static void deallocate(void* block, block_request /*request*/) noexcept {
    const relaxed_capture allows_freeing;
    clear_last_error(cudaFree(block));
  }
};

}  // namespace weft::detail::adl_barrier
