// Top-k of short segments of numbers: a subwarp sorts each in registers, and writes only its first k. For the
// top few of very short ones, one thread inserts the keys into a sorted list. Both list any longer segments for
// `select_top_k`.
#pragma once

#include <cstdint>
#include <cstring>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/sort/subwarp_sort.cuh>

namespace weft::detail::device {

// Both counts start as zeros.
struct long_segment_list {
  std::int64_t* segments = nullptr;
  std::uint64_t* count = nullptr;
  std::uint64_t* keys = nullptr;  // becomes the length of the input, if any segment is listed

  __device__ void add(std::int64_t segment, length n) const {
    const unsigned long long slot = ::atomicAdd(reinterpret_cast<unsigned long long*>(count), 1);
    segments[slot] = segment;
    if (slot == 0) *keys = n.read();
  }
};

template <class Key, class Keys, class Out>
struct top_of_short_segments {
  using fast_order = decltype(detail::order_of<Key, false>(direction::ascending));
  using pattern = typename fast_order::pattern;
  using ordered_bits = typename fast_order::ordered_bits;

  Keys keys;
  std::int64_t k;
  Out out;
  direction way;

  // A stable sort takes twice as long. Without indices, it is needed only where keys tie whose bits differ.
  template <class Sorter>
  __device__ void run_round(const Sorter& sorter, std::int64_t first_segment) const {
    const auto for_each_kept = [&](auto write) {
      sorter.for_each_sorted([&](int /*k*/, subwarp_segment segment, int rank, ordered_bits result) {
        if (rank < k) write((first_segment + segment.lane()) * k + rank, segment.begin(), result);
      });
    };
    if constexpr (!Out::has_values) {
      const fast_order order = detail::order_of<Key, false>(way);
      bool needs_stable = false;
      sorter.template sort<false>([&](std::int64_t begin, int index) {
        const pattern bits = pattern_at(begin + index);
        needs_stable |= real_number<Key> && (bits == fast_order::sign || (bits & ~fast_order::sign) > order.infinity);
        return order(bits);
      });
      if (!real_number<Key> || device::ballot(needs_stable) == 0) {
        return for_each_kept([&](std::int64_t slot, std::int64_t /*begin*/, ordered_bits ordered) {
          const pattern bits = order.key_from(ordered);
          auto key = zero_bytes<Key>();
          std::memcpy(static_cast<void*>(&key), &bits, sizeof(bits));
          device::write(out.keys, slot, key);
        });
      }
    }
    if constexpr (Out::has_values || real_number<Key>) {
      const auto order = detail::order_of<Key, true>(way);
      sorter.template sort<true>([&](std::int64_t begin, int index) { return order(pattern_at(begin + index)); });
      for_each_kept([&](std::int64_t slot, std::int64_t begin, ordered_bits source) {
        const auto index = static_cast<std::int64_t>(source);
        device::write(out.keys, slot, key_at(begin + index));
        if constexpr (Out::has_values) device::write(out.values, slot, index);
      });
    }
  }

 private:
  [[nodiscard]] __device__ Key key_at(std::int64_t i) const { return device::convert<Key>(device::read(keys, i)); }

  [[nodiscard]] __device__ pattern pattern_at(std::int64_t i) const {
    const Key key = key_at(i);
    pattern bits = 0;
    std::memcpy(&bits, static_cast<const void*>(&key), sizeof(bits));
    return bits;
  }
};

template <class Tuning, class Key, class Keys, class Segments, class Out>
struct top_few_of_segment {
  static constexpr int max_k = Tuning::top_k::max_inserted_k;
  static constexpr int in_flight = Tuning::top_k::inserted_keys_in_flight;

  Keys keys;
  length n;
  Segments segments;
  int k;
  Out out;
  direction way;
  long_segment_list others;

  __device__ void operator()(std::int64_t segment) const {
    const item_range range = segments[segment];
    if (segments.is_rejected()) return;
    if (range.count() > max_short_segment<Tuning>) {
      others.add(segment, n);
      return;
    }
    const auto count = static_cast<int>(range.count());
    const auto order = detail::order_of<Key, true>(way);
    using bits = typename decltype(order)::ordered_bits;
    indexed_bits<bits> best[max_k];
#pragma unroll
    for (auto& slot : best) slot = {~0U, ~bits{0}};
#pragma unroll 1
    for (int first = 0; first < count; first += in_flight) {
      const auto loaded = device::read_strided<in_flight>(keys, range.begin + first, 1, count - first);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (first + i >= count) break;
        indexed_bits<bits> moving{static_cast<unsigned>(first + i), order.of(device::convert<Key>(loaded[i]))};
#pragma unroll
        for (auto& slot : best) {
          const auto held = slot;
          const bool precedes = moving < held;
          slot = precedes ? moving : held;
          moving = precedes ? held : moving;
        }
      }
    }
#pragma unroll
    for (int rank = 0; rank < max_k; ++rank) {
      if (rank >= min(k, count)) break;
      const std::int64_t index = best[rank].source;
      device::write(out.keys, segment * k + rank, device::convert<Key>(device::read(keys, range.begin + index)));
      if constexpr (Out::has_values) device::write(out.values, segment * k + rank, index);
    }
  }
};

template <cuda_policy Policy, class Tuning, class Job, class Segments>
__global__ void __launch_bounds__(Tuning::sort_short_segments::warps* warp_size)
    select_from_short_segments(Job job, Segments segments, int per_warp, length n, long_segment_list others) {
  using Sorter = subwarp_sorter<Tuning, typename Job::ordered_bits>;
  constexpr int warps = Tuning::sort_short_segments::warps;
  __shared__ typename Sorter::shared_state shared[warps];
  pdl_wait();
  pdl_launch_dependents();
  if (segments.is_rejected()) return;
  Sorter sorter(shared[warp_id()]);
  device::for_each_segment_batch<warps>(segments, per_warp, [&](std::int64_t first, item_range mine) {
    if (mine.count() > max_short_segment<Tuning>) others.add(first + lane_id(), n);
    sorter.for_each_round(mine, 1, [&] { job.run_round(sorter, first); });
  });
}

// `way` is the order of the output. The segments' offsets must have been checked.
template <class Key, cuda_policy Policy, class Keys, class Segments, class Out>
void launch_short_top_k(const Policy& policy, const Keys& keys, length n, const Segments& segments, std::int64_t k,
                        const Out& out, direction way, long_segment_list others) {
  using Job = top_of_short_segments<Key, Keys, Out>;
  using Few = top_few_of_segment<tuning_for<Policy>, Key, Keys, Segments, Out>;
  using Tuning = typename tuning_for<Policy>::top_k;
  if (k <= Few::max_k && segments.size() >= max(n.bound / Tuning::max_inserted_mean_length,
                                                Tuning::min_inserting_segments_per_sm * sm_count()))
    return detail::for_each_index(policy, {segments.size()},
                                  Few{keys, n, segments, static_cast<int>(k), out, way, others});
  const subwarp_grid grid = device::subwarp_grid_for<tuning_for<Policy>>(n.bound, segments.size());
  device::launch(policy, select_from_short_segments<Policy, tuning_for<Policy>, Job, Segments>,
                 {.blocks = grid.blocks, .threads = grid.threads, .dependent_launch = true}, Job{keys, k, out, way},
                 segments, grid.segments_per_warp, n, others);
}

}  // namespace weft::detail::device
