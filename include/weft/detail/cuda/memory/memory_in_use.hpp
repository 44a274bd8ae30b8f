// The memory that one call on the GPU uses.
#pragma once

#include <cuda_runtime_api.h>

#include <exception>
#include <utility>
#include <vector>
#include <weft/detail/cuda/memory/recording.hpp>
#include <weft/detail/cuda/memory/tracked_block.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>

namespace weft::detail {

// Ordinary host memory is "unregistered", and so is memory that a graph under capture has yet to allocate.
inline cudaMemoryType kind_of_memory(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "inspecting a pointer");
  return attributes.type;
}

inline bool is_on_host(cudaMemoryType kind) { return kind == cudaMemoryTypeUnregistered || kind == cudaMemoryTypeHost; }

// It must end after the call has queued all its work. It then tells the containers of that work. If the call uses
// ordinary host memory, whose owner cannot be told, it waits instead.
class memory_in_use {
 public:
  explicit memory_in_use(cudaStream_t stream) : stream_(stream) {}
  memory_in_use(const memory_in_use&) = delete;
  memory_in_use& operator=(const memory_in_use&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape, bugprone-unsafe-to-allow-exceptions): never while unwinding
  ~memory_in_use() noexcept(false) {
    if (blocks_.empty() && !has_pageable_) return;
    try {
      finish();
    } catch (...) {
      if (std::uncaught_exceptions() == exceptions_) throw;
    }
  }

  // Adds an address if it lies in a container, and returns whether it does.
  bool add_if_tracked(const void* address) {
    tracked_block block = tracked_block::at(address);
    if (!block) return false;
    if (recording* graph = recording::of(stream_)) {
      graph->add(block.first());
    } else if (!block.is_home(stream_)) {
      blocks_.push_back(std::move(block));
    }
    return true;
  }

  // Adds an address unless it lies in ordinary host memory, and returns whether it did.
  bool add_if_registered(const void* address) {
    return add_if_tracked(address) || kind_of_memory(address) != cudaMemoryTypeUnregistered;
  }

  // Returns whether kernels can reach the address.
  bool add(const void* address) {
    if (add_if_registered(address) || is_capturing(stream_)) return true;
    if (device_attribute(cudaDevAttrPageableMemoryAccess) == 0) return false;
    has_pageable_ = true;
    return true;
  }

  void add_pageable() { has_pageable_ = true; }

 private:
  void finish() const {
    if (is_capturing(stream_)) return;
    for (const tracked_block& block : blocks_) block.add_use(stream_);
    if (!has_pageable_) return;
    std::uncaught_exceptions() == exceptions_ ? wait_for(stream_) : forget(cudaStreamSynchronize(stream_));
  }

  cudaStream_t stream_;
  std::vector<tracked_block> blocks_;
  bool has_pageable_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace weft::detail
