// Batcher's sorting networks: in a thread's registers, across lanes, and in shared memory.
#pragma once

#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// The comparator of weft's own sorts, in which items that tie are identical.
struct by_value {
  template <class T>
  __device__ bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

template <class T, class Before>
__device__ void compare_exchange(T& first, T& second, const Before& before) {
  const bool swaps = before(second, first);
  const T low = swaps ? second : first;
  second = swaps ? first : second;
  first = low;
}

__device__ inline void compare_exchange(unsigned& first, unsigned& second, by_value /*before*/) {
  const unsigned low = ::min(first, second);
  second = ::max(first, second);
  first = low;
}

// Whether two lanes swap the items that they have shuffled to each other. The `lower` lane gets the minimum. It decides
// for both lanes, so that no comparator can make them keep the same item.
template <class T, class Before>
__device__ bool lanes_swap(bool is_lower, int lower, const T& mine, const T& other, const Before& before) {
  return (device::ballot(is_lower && before(other, mine)) >> lower & 1) != 0;
}

template <class T, class Before>
__device__ T min_or_max(bool takes_min, int lower, const T& a, const T& b, const Before& before) {
  return device::lanes_swap(takes_min, lower, a, b, before) ? b : a;
}

template <class T>
__device__ T min_or_max(bool takes_min, int /*lower*/, const T& a, const T& b, by_value /*before*/) {
  return (b < a) == takes_min ? b : a;
}

__device__ inline unsigned min_or_max(bool takes_min, int /*lower*/, unsigned a, unsigned b, by_value /*before*/) {
  return takes_min ? ::min(a, b) : ::max(a, b);
}

// The first step of a bitonic merge between two lanes: `min_or_max` of item k of one and item N - 1 - k of the other.
template <class T, int N, class Before>
__device__ void keep_half(bool takes_min, int lower, T (&mine)[N], const packet<T, N>& mirrored, const Before& before) {
  if constexpr (std::is_same_v<Before, by_value>) {
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = device::min_or_max(takes_min, lower, mine[k], mirrored[k], before);
  } else {
    bool swaps[N];
#pragma unroll
    for (int k = 0; k < N; ++k) swaps[k] = device::lanes_swap(takes_min, lower, mine[k], mirrored[k], before);
#pragma unroll
    for (int k = 0; k < N; ++k) mine[k] = (takes_min ? swaps[k] : swaps[N - 1 - k]) ? mirrored[k] : mine[k];
  }
}

// Batcher's odd-even merge of each pair of neighbouring sorted runs of `Run` items.
template <int Run, int Gap = Run, class T, int N, class Before = by_value>
__device__ void merge_runs(T (&items)[N], const Before& before = {}) {
#pragma unroll
  for (int i = 0; i < N - Gap; ++i) {
    const bool leads = (i / Gap % 2 == 0) == (Gap == Run);
    if (leads && i / (2 * Run) == (i + Gap) / (2 * Run)) device::compare_exchange(items[i], items[i + Gap], before);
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

// A bitonic sort within each subwarp of `lanes` lanes, a power of two. Its first lane gets the smallest items.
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
        item = device::min_or_max((lane & gap) == 0, lane & ~gap, item, device::shuffle_xor(item, gap), before);
    }
#pragma unroll
    for (int gap = N / 2; gap > 0; gap /= 2) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if ((k & gap) == 0) device::compare_exchange(mine[k], mine[k + gap], before);
      }
    }
  }
}

// A block-level bitonic sort of any number of items, which is not stable. Every compare-exchange puts the smaller item
// first, so one whose partner lies past the end can be skipped. A barrier must precede this. The group is a
// number of whole warps, or part of one warp.
template <class Group = whole_block, class T, class Before>
__device__ void bitonic_sort(T* items, int count, Before before) {
#pragma unroll 1
  for (int run = 1; run < count; run *= 2) {
#pragma unroll 1
    for (int gap = run; gap > 0; gap /= 2) {
      const int partner_bits = gap == run ? 2 * gap - 1 : gap;
#pragma unroll 1
      for (int i = 2 * Group::rank() - (Group::rank() & (gap - 1)), pair = Group::rank(); i < count;
           pair += Group::size(), i = 2 * pair - (pair & (gap - 1))) {
        const int j = i ^ partner_bits;
        if (j >= count) continue;
        const T left = items[i];
        const T right = items[j];
        if (!before(right, left)) continue;
        items[i] = right;
        items[j] = left;
      }
      // While the gaps are short, each warp works on its own items, and needs no block-wide barrier.
      if (gap > warp_size || (gap == 1 && run >= warp_size)) {
        Group::sync();
      } else {
        __syncwarp();
      }
    }
  }
  Group::sync();
}

}  // namespace weft::detail::device
