// Batcher's sorting networks: in a thread's registers, across lanes, and in shared memory.
#pragma once

#include <type_traits>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/block.cuh>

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
  const unsigned least = ::min(first, second);
  second = ::max(first, second);
  first = least;
}

// Whether two lanes swap the items that they have shown each other. The `lower` lane gets the lesser. It decides for
// both, so that no comparator can make them keep the same item.
template <class T, class Before>
__device__ bool lanes_swap(bool is_lower, int lower, const T& mine, const T& other, const Before& before) {
  return (device::ballot(is_lower && before(other, mine)) >> lower & 1) != 0;
}

template <class T, class Before>
__device__ T least_or_greatest(bool least, int lower, const T& a, const T& b, const Before& before) {
  return device::lanes_swap(least, lower, a, b, before) ? b : a;
}

template <class T>
__device__ T least_or_greatest(bool least, int /*lower*/, const T& a, const T& b, by_value /*before*/) {
  return (b < a) == least ? b : a;
}

__device__ inline unsigned least_or_greatest(bool least, int /*lower*/, unsigned a, unsigned b, by_value /*before*/) {
  return least ? ::min(a, b) : ::max(a, b);
}

// The same for each item, where item k of one lane meets item N - 1 - k of the other.
template <class T, int N, class Before>
__device__ void keep_half(bool least, int lower, T (&mine)[N], const packet<T, N>& mirrored, const Before& before) {
  if constexpr (std::is_same_v<Before, by_value>) {
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = device::least_or_greatest(least, lower, mine[k], mirrored[k], before);
  } else {
    bool swaps[N];
#pragma unroll
    for (int k = 0; k < N; ++k) swaps[k] = device::lanes_swap(least, lower, mine[k], mirrored[k], before);
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = (least ? swaps[k] : swaps[N - 1 - k]) ? mirrored[k] : mine[k];
  }
}

// Merges each two neighbouring sorted runs of `Run` items.
template <int Run, int Gap = Run, class T, int N, class Before = by_value>
__device__ void merge_runs(T (&items)[N], const Before& before = {}) {
#pragma unroll
  for (int i = 0; i < N - Gap; ++i) {
    const bool leads = (i / Gap % 2 == 0) == (Gap == Run);
    if (leads && i / (2 * Run) == (i + Gap) / (2 * Run)) device::put_in_order(items[i], items[i + Gap], before);
  }
  if constexpr (Gap > 1) device::merge_runs<Run, Gap / 2>(items, before);
}

// Sorts each run of `Run` items.
template <int Run, class T, int N, class Before = by_value>
__device__ void sort_runs(T (&items)[N], const Before& before = {}) {
  if constexpr (Run > 1) {
    device::sort_runs<Run / 2>(items, before);
    device::merge_runs<Run / 2>(items, before);
  }
}

// Each group of `lanes`, a power of two, sorts its items. Its first lane gets the least.
template <class T, int N, class Before = by_value>
__device__ void sort_across_lanes(T (&mine)[N], int lanes, const Before& before = {}, int lane = lane_id()) {
  device::sort_runs<N>(mine, before);
#pragma unroll 1
  for (int run = 1; run < lanes; run *= 2) {
    packet<T, N> mirrored;
#pragma unroll
    for (int k = 0; k < N; ++k) mirrored.set(k, device::shuffle_xor(mine[N - 1 - k], 2 * run - 1));
    device::keep_half((lane & run) == 0, min(lane, lane ^ (2 * run - 1)), mine, mirrored, before);
#pragma unroll 1
    for (int gap = run / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (T& item : mine)
        item = device::least_or_greatest((lane & gap) == 0, lane & ~gap, item, device::shuffle_xor(item, gap), before);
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
