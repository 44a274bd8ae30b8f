// CUB's top-k of pairs, where it has one. They come in no order.
#pragma once

#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#define WEFT_PEER_HAS_TOP_K

namespace weft_bench {

template <class Keys, class Key, class Values, class Value>
cudaError_t cub_top_pairs(void* scratch, std::size_t& bytes, Keys keys, Key* top_keys, Values values, Value* top_values,
                          int n, int k, cudaStream_t stream) {
  namespace execution = cuda::execution;
  const cuda::std::execution::env settings{
      cuda::stream_ref{stream},
      execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted)};
  return cub::DeviceTopK::MaxPairs(scratch, bytes, keys, top_keys, values, top_values, n, k, settings);
}

}  // namespace weft_bench
#endif
