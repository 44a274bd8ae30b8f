// The k greatest keys of each segment, for a k that fits in a block. The keys are level 0 of a tournament, and each
// further level holds the champions of the one below. A block descends it, and keeps to the k best groups at each
// level.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <weft/backend/cuda/segments.cuh>
#include <weft/backend/cuda/top_k/champions.cuh>
#include <weft/backend/cuda/top_k/podium.cuh>
#include <weft/memory/buffer.hpp>

namespace weft::detail::device {

// The whole input, as a list of one segment.
struct one_segment {
  length n;
  [[nodiscard]] __host__ __device__ static std::int64_t size() { return 1; }
  [[nodiscard]] __device__ static bool is_rejected() { return false; }
  [[nodiscard]] __device__ item_range operator[](std::int64_t /*segment*/) const { return {0, n.read()}; }
};

// Measured on an H100 80GB HBM3.
struct tournament_tuning {
  static constexpr int most_levels = 8;
  static constexpr int most_at_top = 1 << 14;
  static constexpr int candidates = 4096;  // at each level, as far as the limits on a group allow
  static constexpr int least_group = 16;
  static constexpr int greatest_group = 128;
  static constexpr int most_alone = 400;  // with one segment, sorts are quicker for a larger k
};

template <class Key>
struct tournament {
  int shift;  // a group is 2^shift
  int top;
  const Key* champions[tournament_tuning::most_levels + 1];

  // The entries of a level that stand only for keys of the segment.
  [[nodiscard]] __device__ item_range within(item_range segment, int level) const {
    return {-(-segment.begin >> level * shift), segment.end >> level * shift};
  }
};

template <class Key>
constexpr std::size_t slot_bytes_per_thread = podium_tuning::slots_per_thread * sizeof(entry<Key>);

template <cuda_policy Policy, class Keys, class Segments, class Out, class Less>
__global__ void __launch_bounds__(podium_tuning::most_threads)
    select_best(Keys keys, Segments segments, int k, Out out, Less less,
                const __grid_constant__ tournament<typename Less::key> levels) {
  using key = typename Less::key;
  auto* chosen =
      reinterpret_cast<std::int64_t*>(&dynamic_shared<unsigned char>() + thread_count() * slot_bytes_per_thread<key>);
  const podium best(less, k, &dynamic_shared<entry<key>>(), reinterpret_cast<unsigned&>(chosen[k]));
  const int last_in_group = (1 << levels.shift) - 1;
  await_previous_kernel();
  if (segments.is_rejected()) return;
  for (std::int64_t segment = block_id(); segment < segments.size(); segment += gridDim.x) {
    const item_range all = segments[segment];
    int level = 0;
    while (level < levels.top && levels.within(all, level + 1).count() > 2 * k) ++level;

    // Below the first level, candidates are the chosen groups, and the entries before the first group and after the
    // last.
    maybe<entry<key>> bar;
    item_range grouped{0, 0};
    const auto select_from = [&](const auto& view) {
      const item_range range = levels.within(all, level);
      const int in_groups = bar.present ? k << levels.shift : 0;
      return best.select(
          view, in_groups + static_cast<int>(range.count() - grouped.count()),
          [&](int i) {
            if (i < in_groups) return chosen[i >> levels.shift] + (i & last_in_group);
            const std::int64_t position = range.begin + (i - in_groups);
            return position < grouped.begin ? position : position + grouped.count();
          },
          bar);
    };
#pragma unroll 1
    for (; level > 0; --level) {
      select_from(levels.champions[level]);
      if (thread_id() < k) chosen[thread_id()] = best[thread_id()].position << levels.shift;
      bar = {{best[k - 1].key, (best[k - 1].position << levels.shift) + last_in_group}, true};
      grouped = {levels.within(all, level).begin << levels.shift, levels.within(all, level).end << levels.shift};
      __syncthreads();
    }
    if (thread_id() < select_from(keys)) {
      write(out.keys, segment * k + thread_id(), best[thread_id()].key);
      if constexpr (Out::has_values)
        write(out.values, segment * k + thread_id(), best[thread_id()].position - all.begin);
    }
    __syncthreads();
  }
}

// With many segments, small blocks hide each other's barriers. With few, large ones finish sooner.
inline int threads_for(std::int64_t keys, std::int64_t segments, int k) {
  const std::int64_t candidates = std::min<std::int64_t>(keys / segments, tournament_tuning::candidates);
  const std::int64_t per_thread = segments > 2 * processor_count() ? 32 : 4;
  const std::int64_t enough = std::max<std::int64_t>(candidates / per_thread, k + k / 2);
  return static_cast<int>(std::bit_ceil(clamp<std::uint64_t>(enough, warp_size, podium_tuning::most_threads)));
}

// The segments must be checked.
template <cuda_policy Policy, class Keys, class Segments, class Out, class Less>
void select_small_k(const Policy& policy, const Keys& keys, length n, const Segments& segments, int k, const Out& out,
                    const Less& less) {
  using key = typename Less::key;
  using Tuning = tournament_tuning;
  const auto group = static_cast<int>(
      std::bit_floor(clamp<unsigned>(Tuning::candidates / k, Tuning::least_group, Tuning::greatest_group)));
  tournament<key> levels{std::countr_zero(static_cast<unsigned>(group)), 0, {}};
  const auto entries = [&](int level) { return n.bound >> level * levels.shift; };
  const auto room_for = [&](int level) { return round_up(entries(level), widest_access); };
  std::int64_t room = 0;
  while (entries(levels.top) > Tuning::most_at_top && levels.top < Tuning::most_levels) room += room_for(++levels.top);
  const auto storage = detail::scratch<key>(policy, room);

  key* next = storage.data();
  for (int level = 1; level <= levels.top; next += room_for(level++)) {
    levels.champions[level] = next;
    if (level == 1) {
      device::launch_champions(policy, keys, n, group, less, next);
    } else {
      device::launch_champions(policy, levels.champions[level - 1], n, group, less, next, (level - 1) * levels.shift);
    }
  }

  const int threads = device::threads_for(n.bound, segments.size(), k);
  launch(policy, select_best<Policy, Keys, Segments, Out, Less>,
         {std::min<std::int64_t>(segments.size(), 1 << 20), threads,
          threads * slot_bytes_per_thread<key> + (k + 1) * sizeof(std::int64_t), levels.top > 0},
         keys, segments, k, out, less, levels);
}

}  // namespace weft::detail::device
