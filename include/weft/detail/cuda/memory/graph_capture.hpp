// What a weft::graph collects from the calls that it captures.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>
#include <weft/detail/cuda/runtime/fault_channel.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail {

struct graph_capture {
  unsigned long long capture = 0;
  resource_ref scratch;
  fault_slot* faults = nullptr;        // reserved by the first call that needs it
  std::vector<const void*> addresses;  // of the containers that the calls use
  graph_capture* outer = nullptr;      // the capture that this thread began before this one

  WEFT_DETAIL_PER_PROCESS static graph_capture*& innermost() {
    thread_local graph_capture* capture_of_thread = nullptr;
    return capture_of_thread;
  }

  [[gnu::cold, gnu::noinline]] void add(const void* address) {
    for (const void* known : addresses) {
      if (known == address) return;
    }
    addresses.push_back(address);
  }

  // Returns the capture that this thread has begun and that `stream` is part of, or null.
  [[gnu::noinline]] static graph_capture* of(cudaStream_t stream) {
    graph_capture* found = innermost();
    const unsigned long long id = found != nullptr ? capture_id(stream) : 0;
    while (found != nullptr && found->capture != id) found = found->outer;
    return found;
  }
};

// Returns the slot in which the kernels that are queued next on `stream` record their faults.
[[gnu::noinline]] inline fault_slot* fault_slot_for(cudaStream_t stream) {
  fault_channel& channel = fault_channel::instance();
  if (graph_capture* graph = graph_capture::of(stream)) {
    if (graph->faults == nullptr) graph->faults = channel.slot_for_graph();
    return graph->faults;
  }
  return channel.slot_for(is_capturing(stream) ? stream_key() : stream_key(stream));
}

}  // namespace weft::detail
