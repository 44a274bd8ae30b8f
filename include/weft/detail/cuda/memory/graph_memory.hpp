// The scratch of a recorded graph. Allocating it once, while recording, keeps allocations out of the graph.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/memory/block_cache.hpp>
#include <weft/detail/cuda/memory/pool.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/memory/arena.hpp>

#define WEFT_DETAIL_DRIVER(name) ::weft::detail::driver_function<decltype(name)>(#name)

namespace weft::detail {

// Reserves a virtual address range as large as the GPU's memory, and maps physical memory to its front on demand. A
// graph keeps the addresses of its earlier calls, so a later and larger call can reuse their memory only if the block
// grows in place.
class growable_virtual_range {
 public:
  // The range is empty if the GPU lacks virtual memory management.
  growable_virtual_range() {
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_device()};
    std::size_t available = 0;
    check(cudaMemGetInfo(&available, &reserved_), "querying the GPU");
    if (WEFT_DETAIL_DRIVER(cuMemGetAllocationGranularity)(&granularity_, &properties_,
                                                          CU_MEM_ALLOC_GRANULARITY_MINIMUM) == CUDA_SUCCESS) {
      reserved_ = round_to_granularity(reserved_);
      if (WEFT_DETAIL_DRIVER(cuMemAddressReserve)(&base_, reserved_, 0, 0, 0) == CUDA_SUCCESS) return;
    }
    reserved_ = 0;
  }

  growable_virtual_range(const growable_virtual_range&) = delete;
  growable_virtual_range& operator=(const growable_virtual_range&) = delete;

  // No queued work may be using the memory, because unmapping does not wait.
  ~growable_virtual_range() {
    if (mapped_ != 0) unmap_(base_, mapped_);
    if (reserved_ != 0) free_addresses_(base_, reserved_);
  }

  [[nodiscard]] std::span<std::byte> addresses() const {
    return {reinterpret_cast<std::byte*>(base_), reserved_};  // NOLINT(performance-no-int-to-ptr)
  }

  // Maps memory up to `end`.
  void grow_to(const std::byte* end) {
    const std::size_t wanted = round_to_granularity(end - addresses().data());
    if (wanted <= mapped_) return;
    const std::size_t more = wanted - mapped_;
    CUmemGenericAllocationHandle memory = 0;
    scratch_pool::current().allocate_with_retry(more, nullptr, [&] {
      return static_cast<cudaError_t>(WEFT_DETAIL_DRIVER(cuMemCreate)(&memory, more, &properties_, 0));
    });
    const CUresult status = WEFT_DETAIL_DRIVER(cuMemMap)(base_ + mapped_, more, 0, memory, 0);
    WEFT_DETAIL_DRIVER(cuMemRelease)(memory);  // the mapping keeps the memory alive
    check(static_cast<cudaError_t>(status), "mapping a graph's scratch");
    mapped_ = wanted;
    const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(static_cast<cudaError_t>(WEFT_DETAIL_DRIVER(cuMemSetAccess)(base_ + wanted - more, more, &access, 1)),
          "mapping a graph's scratch");
  }

 private:
  [[nodiscard]] std::size_t round_to_granularity(std::size_t bytes) const {
    return (bytes + granularity_ - 1) / granularity_ * granularity_;
  }

  decltype(&cuMemUnmap) unmap_ = WEFT_DETAIL_DRIVER(cuMemUnmap);
  decltype(&cuMemAddressFree) free_addresses_ = WEFT_DETAIL_DRIVER(cuMemAddressFree);
  CUmemAllocationProp properties_{};
  CUdeviceptr base_ = 0;
  std::size_t granularity_ = 1;
  std::size_t reserved_ = 0;
  std::size_t mapped_ = 0;
};

// A stream-ordered memory resource. Memory that one call frees serves later calls on the same stream.
class graph_memory {
 public:
  graph_memory() = default;
  graph_memory(const graph_memory&) = delete;
  graph_memory& operator=(const graph_memory&) = delete;

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment) {
    const relaxed_capture allows_allocation;
    if (bytes >= large_scratch_bytes) {
      // Unmapping does not wait for replays that are still running, but cudaFree does. So `small_`, which is destroyed
      // first, must hold at least one block.
      if (small_.bytes() == 0) deallocate(stream, allocate_small(stream, 1), 1, 1);
      region& stream_region = large_[stream];
      if (!stream_region.memory.addresses().empty()) return stream_region.allocate(bytes, alignment);
    }
    return allocate_small(stream, bytes);
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t alignment) {
    if (small_.release(key_of(stream), address)) return;
    if (const auto found = large_.find(stream); found != large_.end())
      found->second.parts.deallocate(address, bytes, alignment);
  }

 private:
  struct region {
    growable_virtual_range memory;
    arena parts{memory.addresses(), "the GPU"};

    void* allocate(std::size_t bytes, std::size_t alignment) {
      auto* part = static_cast<std::byte*>(parts.allocate(bytes, alignment));
      try {
        memory.grow_to(part + bytes);
      } catch (...) {
        parts.deallocate(part, bytes, alignment);
        throw;
      }
      return part;
    }
  };

  static std::uintptr_t key_of(cudaStream_t stream) { return reinterpret_cast<std::uintptr_t>(stream); }

  void* allocate_small(cudaStream_t stream, std::size_t bytes) {
    void* block = small_.reuse(key_of(stream), bytes);
    if (block == nullptr)
      scratch_pool::current().allocate_with_retry(bytes, nullptr, [&] { return small_.add(&block, bytes); });
    return block;
  }

  std::map<cudaStream_t, region> large_;
  block_cache small_;
};

}  // namespace weft::detail

#undef WEFT_DETAIL_DRIVER
