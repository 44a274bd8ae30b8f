// Tracks the memory that one call on the GPU uses.
#pragma once

#include <cuda_runtime_api.h>

#include <exception>
#include <utility>
#include <vector>
#include <weft/detail/cuda/memory/graph_capture.hpp>
#include <weft/detail/cuda/memory/tracked_block.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>

namespace weft::detail {

// Pageable host memory is "unregistered", and so is memory that a graph under capture has yet to allocate.
inline cudaMemoryType kind_of_memory(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "inspecting a pointer");
  return attributes.type;
}

inline bool is_on_host(cudaMemoryType kind) { return kind == cudaMemoryTypeUnregistered || kind == cudaMemoryTypeHost; }

// Collects the containers that a call uses, and must be destroyed after the call has queued all its work. The
// destructor then records that work as pending on each container. Pageable host memory has no container to record it
// on, so if the call uses any, the destructor waits for the stream.
class memory_in_use {
 public:
  explicit memory_in_use(cudaStream_t stream) : stream_(stream) {}
  memory_in_use(const memory_in_use&) = delete;
  memory_in_use& operator=(const memory_in_use&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape, bugprone-unsafe-to-allow-exceptions): never while unwinding
  [[gnu::noinline]] ~memory_in_use() noexcept(false) {
    if (!blocks_.empty() || has_pageable_) finish();
  }

  // Adds an address if it lies in a container, and returns whether it does.
  [[gnu::noinline]] bool add_if_tracked(const void* address) {
    tracked_block block = tracked_block::at(address);
    if (!block) return false;
    if (graph_capture* graph = graph_capture::of(stream_)) {
      graph->add(block.first());
    } else if (!block.is_own_stream(stream_)) {
      blocks_.push_back(std::move(block));
    }
    return true;
  }

  // Adds an address unless it lies in pageable host memory, and returns whether it was added.
  bool add_if_registered(const void* address) {
    return add_if_tracked(address) || kind_of_memory(address) != cudaMemoryTypeUnregistered;
  }

  // Adds any address, and returns whether kernels can access it.
  [[gnu::noinline]] bool add(const void* address) {
    if (add_if_registered(address) || is_capturing(stream_)) return true;
    if (device_attribute(cudaDevAttrPageableMemoryAccess) == 0) return false;
    has_pageable_ = true;
    return true;
  }

  void add_pageable() { has_pageable_ = true; }

 private:
  // While another exception unwinds the stack, this throws nothing and leaves any fault for a later call.
  [[gnu::noinline]] void finish() const {
    const bool is_unwinding = std::uncaught_exceptions() != exceptions_;
    try {
      if (is_capturing(stream_)) return;
      for (const tracked_block& block : blocks_) block.add_use(stream_);
      if (has_pageable_) is_unwinding ? clear_last_error(cudaStreamSynchronize(stream_)) : wait_for(stream_);
    } catch (...) {
      if (!is_unwinding) throw;
    }
  }

  cudaStream_t stream_;
  std::vector<tracked_block> blocks_;
  bool has_pageable_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace weft::detail
