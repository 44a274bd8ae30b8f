// Batcher's sorting networks: in a thread's registers, across lanes, and in shared memory.
#pragma once

#include <weft/backend/cuda/block.cuh>
#include <weft/backend/cuda/packet.cuh>

namespace weft::detail::device {

// The order of weft's own sorts, in which items that tie are identical.
struct by_value {
  template <class T>
  __device__ bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

template <class T, class Before>
__device__ void put_in_order(T& first, T& second, const Before& before) {
  const bool swaps = before(second, first);
  const T least = swaps ? second : first;
  second = swaps ? first : second;
  first = least;
}

__device__ inline void put_in_order(unsigned& first, unsigned& second, by_value /*before*/) {
  const unsigned least = min(first, second);
  second = max(first, second);
  first = least;
}

// In a tie, two lanes must each keep their own item, which is `a`.
template <class T, class Before>
__device__ T least_or_greatest(bool least, const T& a, const T& b, const Before& before) {
  return before(least ? b : a, least ? a : b) ? b : a;
}

template <class T>
__device__ T least_or_greatest(bool least, const T& a, const T& b, by_value /*before*/) {
  return (b < a) == least ? b : a;
}

__device__ inline unsigned least_or_greatest(bool least, unsigned a, unsigned b, by_value /*before*/) {
  return least ? min(a, b) : max(a, b);
}

// Merges each two neighbouring sorted runs of `Run` items.
template <int Run, int Gap = Run, class T, int N, class Before = by_value>
__device__ void merge_runs(T (&items)[N], const Before& before = {}) {
#pragma unroll
  for (int i = 0; i < N - Gap; ++i) {
    const bool leads = (i / Gap % 2 == 0) == (Gap == Run);
    if (leads && i / (2 * Run) == (i + Gap) / (2 * Run)) device::put_in_order(items[i], items[i + Gap], before);
  }
  if constexpr (Gap > 1) merge_runs<Run, Gap / 2>(items, before);
}

// Sorts each run of `Run` items.
template <int Run, class T, int N, class Before = by_value>
__device__ void sort_runs(T (&items)[N], const Before& before = {}) {
  if constexpr (Run > 1) {
    sort_runs<Run / 2>(items, before);
    merge_runs<Run / 2>(items, before);
  }
}

// Each group of `lanes`, a power of two, sorts its items. Its first lane gets the least.
template <class T, int N, class Before = by_value>
__device__ void sort_across_lanes(T (&mine)[N], int lanes, const Before& before = {}, int lane = lane_id()) {
  sort_runs<N>(mine, before);
#pragma unroll 1
  for (int run = 1; run < lanes; run *= 2) {
    packet<T, N> mirrored;
#pragma unroll
    for (int k = 0; k < N; ++k) mirrored.set(k, shuffle_xor(mine[N - 1 - k], 2 * run - 1));
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = least_or_greatest((lane & run) == 0, mine[k], mirrored[k], before);
#pragma unroll 1
    for (int gap = run / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (T& item : mine) item = least_or_greatest((lane & gap) == 0, item, shuffle_xor(item, gap), before);
    }
#pragma unroll
    for (int gap = N / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if ((k & gap) == 0) device::put_in_order(mine[k], mine[k + gap], before);
      }
    }
  }
}

// The threads that share some work: whole warps, or part of one.
struct whole_block {
  __device__ static int rank() { return my_thread(); }
  __device__ static int size() { return thread_count(); }
};

// The block sorts any number of items, unstably. Every exchange puts the earlier item first, so those with a partner
// past the end can be left out. A barrier must precede this.
template <class Team = whole_block, class T, class Before>
__device__ void bitonic_sort(T* items, int count, Before before) {
#pragma unroll 1
  for (int run = 1; run < count; run *= 2) {
#pragma unroll 1
    for (int gap = run; gap > 0; gap /= 2) {
      const int partner_bits = gap == run ? 2 * gap - 1 : gap;
#pragma unroll 1
      for (int i = 2 * Team::rank() - (Team::rank() & (gap - 1)), pair = Team::rank(); i < count;
           pair += Team::size(), i = 2 * pair - (pair & (gap - 1))) {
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
