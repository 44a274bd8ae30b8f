// What a weft::graph gathers from the calls that it records.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>
#include <weft/detail/cuda/runtime/fault_channel.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail {

struct recording {
  unsigned long long capture = 0;
  resource_ref scratch;
  fault_slot* faults = nullptr;        // made for the first call that needs it
  std::vector<const void*> addresses;  // of the containers that the calls use
  recording* outer = nullptr;          // the one that this thread had begun before

  WEFT_DETAIL_PER_PROCESS static recording*& latest() {
    thread_local recording* begun = nullptr;
    return begun;
  }

  void add(const void* address) {
    for (const void* known : addresses) {
      if (known == address) return;
    }
    addresses.push_back(address);
  }

  // The recording that this thread has begun and that `stream` is part of, or null.
  static recording* of(cudaStream_t stream) {
    recording* found = latest();
    const unsigned long long id = found != nullptr ? capture_id(stream) : 0;
    while (found != nullptr && found->capture != id) found = found->outer;
    return found;
  }
};

// Where the kernels that are queued next on `stream` record their faults.
inline fault_slot* fault_slot_for(cudaStream_t stream) {
  fault_channel& channel = fault_channel::instance();
  if (recording* graph = recording::of(stream)) {
    if (graph->faults == nullptr) graph->faults = channel.slot_for_graph();
    return graph->faults;
  }
  return channel.slot_for(is_capturing(stream) ? stream_key() : stream_key(stream));
}

}  // namespace weft::detail
