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

// A range of addresses as long as the GPU's memory, to whose front memory is mapped as needed. A graph keeps the
// addresses of its earlier calls, so only thus can a later and larger call use their memory too.
class growing_block {
 public:
  // It has no addresses if the GPU lacks virtual memory management.
  growing_block() {
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_device()};
    std::size_t available = 0;
    check(cudaMemGetInfo(&available, &reserved_), "querying the GPU");
    if (WEFT_DETAIL_DRIVER(cuMemGetAllocationGranularity)(&granule_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM) ==
        CUDA_SUCCESS) {
      reserved_ = in_granules(reserved_);
      if (WEFT_DETAIL_DRIVER(cuMemAddressReserve)(&base_, reserved_, 0, 0, 0) == CUDA_SUCCESS) return;
    }
    reserved_ = 0;
  }

  growing_block(const growing_block&) = delete;
  growing_block& operator=(const growing_block&) = delete;

  // Nothing may be using the memory.
  ~growing_block() {
    if (mapped_ != 0) unmap_(base_, mapped_);
    if (reserved_ != 0) free_addresses_(base_, reserved_);
  }

  [[nodiscard]] std::span<std::byte> addresses() const {
    return {reinterpret_cast<std::byte*>(base_), reserved_};  // NOLINT(performance-no-int-to-ptr)
  }

  // Maps memory up to `end`.
  void grow_to(const std::byte* end) {
    const std::size_t wanted = in_granules(end - addresses().data());
    if (wanted <= mapped_) return;
    const std::size_t more = wanted - mapped_;
    CUmemGenericAllocationHandle memory = 0;
    scratch_pool::current().insist(more, nullptr, [&] {
      return static_cast<cudaError_t>(WEFT_DETAIL_DRIVER(cuMemCreate)(&memory, more, &properties_, 0));
    });
    const CUresult status = WEFT_DETAIL_DRIVER(cuMemMap)(base_ + mapped_, more, 0, memory, 0);
    WEFT_DETAIL_DRIVER(cuMemRelease)(memory);  // the mapping keeps it
    check(static_cast<cudaError_t>(status), "mapping a graph's scratch");
    mapped_ = wanted;
    const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(static_cast<cudaError_t>(WEFT_DETAIL_DRIVER(cuMemSetAccess)(base_ + wanted - more, more, &access, 1)),
          "mapping a graph's scratch");
  }

 private:
  [[nodiscard]] std::size_t in_granules(std::size_t bytes) const {
    return (bytes + granule_ - 1) / granule_ * granule_;
  }

  decltype(&cuMemUnmap) unmap_ = WEFT_DETAIL_DRIVER(cuMemUnmap);
  decltype(&cuMemAddressFree) free_addresses_ = WEFT_DETAIL_DRIVER(cuMemAddressFree);
  CUmemAllocationProp properties_{};
  CUdeviceptr base_ = 0;
  std::size_t granule_ = 1;
  std::size_t reserved_ = 0;
  std::size_t mapped_ = 0;
};

// A stream-ordered resource. What is given back serves later calls on the same stream.
class graph_memory {
 public:
  graph_memory() = default;
  graph_memory(const graph_memory&) = delete;
  graph_memory& operator=(const graph_memory&) = delete;

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment) {
    const relaxed_capture allows_allocation;
    if (bytes >= large_scratch_bytes) {
      // Unmapping does not wait for the replays that still run. cudaFree does, so one small block is freed first.
      if (small_.bytes() == 0) deallocate(stream, allocate_small(stream, 1), 1, 1);
      region& mine = large_[stream];
      if (!mine.memory.addresses().empty()) return mine.allocate(bytes, alignment);
    }
    return allocate_small(stream, bytes);
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t alignment) {
    if (small_.give_back(number_of(stream), address)) return;
    if (const auto found = large_.find(stream); found != large_.end())
      found->second.parts.deallocate(address, bytes, alignment);
  }

 private:
  struct region {
    growing_block memory;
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

  static std::uintptr_t number_of(cudaStream_t stream) { return reinterpret_cast<std::uintptr_t>(stream); }

  void* allocate_small(cudaStream_t stream, std::size_t bytes) {
    void* block = small_.reuse(number_of(stream), bytes);
    if (block == nullptr) scratch_pool::current().insist(bytes, nullptr, [&] { return small_.add(&block, bytes); });
    return block;
  }

  std::map<cudaStream_t, region> large_;
  block_cache small_;
};

}  // namespace weft::detail

#undef WEFT_DETAIL_DRIVER
