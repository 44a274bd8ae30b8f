// Named barriers, which synchronise some of a block's warps: `bar.sync` and `bar.arrive`.
#pragma once

namespace weft::detail::device {

// Waits at one of a block's 16 named barriers until `threads` threads, in whole warps, have arrived there.
__device__ inline void named_barrier_sync(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" : : "r"(barrier), "r"(threads) : "memory");
}

// Arrives at a named barrier without waiting, which is enough for a producer warp.
__device__ inline void named_barrier_arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" : : "r"(barrier), "r"(threads) : "memory");
}

}  // namespace weft::detail::device
