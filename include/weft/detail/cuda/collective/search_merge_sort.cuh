// A stable block-level merge sort of one key for each thread, in which every key finds its own place by a binary search
// in the neighbouring run. Its time does not depend on the keys.
#pragma once

#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// Returns the rank of `mine` among the keys of the first `count` threads, and leaves those sorted in `keys`, which is
// shared memory. It starts and ends with a barrier.
template <class Key, class Before>
__device__ int search_merge_sort(const Key& mine, int count, Key* keys, const Before& before) {
  const int self = thread_id();
  int position = self;
#pragma unroll 1
  for (int run = 1;; run *= 2) {
    __syncthreads();
    if (self < count) keys[position] = mine;
    __syncthreads();
    if (run >= count) return position;
    const bool is_second = (self & run) != 0;
    const int first = (self & -run) ^ run;
    if (max(self, first) >= count) continue;
    const int last = min(first + run, count) - 1;
    int passed = first - 1;
#pragma unroll 1
    for (int step = run; step > 0; step /= 2) {
      const int probe = min(passed + step, last);
      const Key other = keys[probe];
      passed = before(is_second ? mine : other, is_second ? other : mine) != is_second ? probe : passed;
    }
    position += passed + 1 - first - (self & run);
  }
}

}  // namespace weft::detail::device
