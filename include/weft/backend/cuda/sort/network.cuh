// Batcher's sorting networks: in a thread's registers, across lanes, and in shared memory.
#pragma once

#include <weft/backend/cuda/block.cuh>

namespace weft::detail::device {

template <class T>
__device__ void put_in_order(T& first, T& second) {
  const bool swaps = second < first;
  const T least = swaps ? second : first;
  second = swaps ? first : second;
  first = least;
}

__device__ inline void put_in_order(unsigned& first, unsigned& second) {
  const unsigned least = min(first, second);
  second = max(first, second);
  first = least;
}

template <class T>
__device__ T least_or_greatest(bool least, const T& a, const T& b) {
  return (b < a) == least ? b : a;
}

__device__ inline unsigned least_or_greatest(bool least, unsigned a, unsigned b) {
  return least ? min(a, b) : max(a, b);
}

// Merges each two neighbouring sorted runs of `Run` items.
template <int Run, int Gap = Run, class T, int N>
__device__ void merge_runs(T (&items)[N]) {
#pragma unroll
  for (int i = 0; i < N - Gap; ++i) {
    const bool leads = (i / Gap % 2 == 0) == (Gap == Run);
    if (leads && i / (2 * Run) == (i + Gap) / (2 * Run)) put_in_order(items[i], items[i + Gap]);
  }
  if constexpr (Gap > 1) merge_runs<Run, Gap / 2>(items);
}

// Sorts each run of `Run` items.
template <int Run, class T, int N>
__device__ void sort_runs(T (&items)[N]) {
  if constexpr (Run > 1) {
    sort_runs<Run / 2>(items);
    merge_runs<Run / 2>(items);
  }
}

// Each group of `lanes`, a power of two, sorts its items. Its first lane gets the least.
template <class T, int N>
__device__ void sort_across_lanes(T (&mine)[N], int lanes) {
  sort_runs<N>(mine);
#pragma unroll 1
  for (int run = 1; run < lanes; run *= 2) {
    T mirrored[N];
#pragma unroll
    for (int k = 0; k < N; ++k) mirrored[k] = shuffle_xor(mine[N - 1 - k], 2 * run - 1);
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = least_or_greatest((lane_id() & run) == 0, mine[k], mirrored[k]);
#pragma unroll 1
    for (int gap = run / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (T& item : mine) item = least_or_greatest((lane_id() & gap) == 0, item, shuffle_xor(item, gap));
    }
#pragma unroll
    for (int gap = N / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if ((k & gap) == 0) put_in_order(mine[k], mine[k + gap]);
      }
    }
  }
}

// The block sorts any number of items, unstably. Every exchange puts the earlier item first, so those with a partner
// past the end can be left out. A barrier must precede this.
template <class T, class Before>
__device__ void bitonic_sort(T* items, int count, Before before) {
#pragma unroll 1
  for (int run = 1; run < count; run *= 2) {
#pragma unroll 1
    for (int gap = run; gap > 0; gap /= 2) {
      const int partner_bits = gap == run ? 2 * gap - 1 : gap;
#pragma unroll 1
      for (int i = 2 * my_thread() - (my_thread() & (gap - 1)), pair = my_thread(); i < count;
           pair += thread_count(), i = 2 * pair - (pair & (gap - 1))) {
        const int j = i ^ partner_bits;
        if (j >= count) continue;
        const T left = items[i];
        const T right = items[j];
        if (!before(right, left)) continue;
        items[i] = right;
        items[j] = left;
      }
      // While gaps are short, each warp keeps to the same items.
      if (gap > warp_size || (gap == 1 && run >= warp_size)) {
        __syncthreads();
      } else {
        __syncwarp();
      }
    }
  }
  __syncthreads();
}

}  // namespace weft::detail::device
