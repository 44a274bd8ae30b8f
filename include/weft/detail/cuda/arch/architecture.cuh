// The architecture that device code is being compiled for, as a constant for `if constexpr`.
#pragma once

namespace weft::detail::device {

#ifdef __CUDA_ARCH__
inline constexpr int this_architecture = __CUDA_ARCH__;
#else
inline constexpr int this_architecture = 900;  // the host pass only type-checks device code
#endif

// The blocks that launch bounds may ask for, if `wanted` would be more threads than an SM of this architecture has.
__host__ __device__ constexpr int blocks_within_sm(int wanted, int threads) {
  constexpr bool has_most = this_architecture == 800 || this_architecture == 900 || this_architecture == 1000;
  constexpr int threads_per_sm = this_architecture < 800 ? 1024 : has_most ? 2048 : 1536;
  return wanted * threads <= threads_per_sm ? wanted : threads_per_sm / threads;
}

}  // namespace weft::detail::device
