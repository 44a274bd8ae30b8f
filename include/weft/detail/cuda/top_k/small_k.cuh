// Top-k of each segment, for a k that fits in a block. One block descends the tournament tree for each segment.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/top_k/group_maxima.cuh>
#include <weft/detail/cuda/top_k/threshold_filter.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

// The whole input, as a list of one segment.
struct one_segment {
  length n;
  [[nodiscard]] __host__ __device__ static std::int64_t size() { return 1; }
  [[nodiscard]] std::int64_t longest() const { return n.bound; }
  [[nodiscard]] __device__ static bool is_rejected() { return false; }
  [[nodiscard]] __device__ item_range operator[](std::int64_t /*segment*/) const { return {0, n.read()}; }
};

// A thread's slots, and the index of one chosen group.
template <class Tuning, class Key>
constexpr std::size_t selection_bytes_per_thread = Tuning::slots_per_thread * sizeof(entry<Key>) + sizeof(std::int64_t);

// The general path down the tree, which cannot fail: it selects exactly the k best groups on each level.
template <class Tuning, class Less, class Descent>
__device__ int descend_in_order(const block_top_k<Tuning, Less>& best, Descent candidates, int k, int shift,
                                std::int64_t* chosen) {
  maybe<entry<typename Less::key>> threshold;
#pragma unroll 1
  for (;;) {
    __syncthreads();
    const int kept = best.select(candidates, threshold);
    if (candidates.level() == 0) return kept;
    if (thread_id() < k) chosen[thread_id()] = best[thread_id()].position;
    threshold = {{best[k - 1].key, ((best[k - 1].position + 1) << shift) - 1}, true};
    candidates.step_down(chosen, k);
  }
}

template <cuda_policy Policy, class Tuning, class Keys, class Segments, class Out, class Less>
__global__ void __launch_bounds__(Tuning::max_threads)
    select_top_k(Keys keys, Segments segments, int k, Out out, Less less,
                 const __grid_constant__ tournament_tree<Tuning, typename Less::key> levels) {
  using key = typename Less::key;
  auto* slots = &dynamic_shared<entry<key>>();
  auto* chosen = reinterpret_cast<std::int64_t*>(slots + Tuning::slots_per_thread * thread_count());
  auto& counter = reinterpret_cast<unsigned&>(chosen[thread_count()]);
  const block_top_k<Tuning, Less> best(less, k, slots, counter);
  const threshold_filter<Tuning, Less> prefilter(less, k, slots, chosen, counter);
  pdl_wait();
  pdl_launch_dependents();
  if (segments.is_rejected()) return;
  for (std::int64_t segment = block_id(); segment < segments.size(); segment += gridDim.x) {
    const item_range all = segments[segment];
    const tree_descent candidates(levels, keys, all, k);
    int kept = prefilter.collect(candidates);
    if (kept != threshold_filter<Tuning, Less>::failed) {
      best.sort(kept);
    } else {
      kept = device::descend_in_order(best, candidates, k, levels.shift, chosen);
    }
    if (thread_id() < min(kept, k)) {
      device::write(out.keys, segment * k + thread_id(), best[thread_id()].key);
      if constexpr (Out::has_values)
        device::write(out.values, segment * k + thread_id(), best[thread_id()].position - all.begin);
    }
    __syncthreads();
  }
}

template <class Tuning>
int threads_for(std::int64_t keys, std::int64_t segments, int k) {
  const std::int64_t candidates = std::min<std::int64_t>(keys / segments, Tuning::candidates_per_level);
  const std::int64_t per_thread = segments > Tuning::many_segments_per_sm * sm_count()
                                      ? Tuning::candidates_per_thread_if_many
                                      : Tuning::candidates_per_thread_if_few;
  const std::int64_t enough =
      std::max<std::int64_t>(candidates / per_thread, k <= Tuning::max_filtered_k ? 2 * k : k + k / 2);
  return static_cast<int>(std::bit_ceil(clamp<std::uint64_t>(enough, warp_size, Tuning::max_threads)));
}

// The size of a group. The k chosen groups should hold about `candidates_per_level` entries, or fewer if level 1 of the
// tree does not then grow past that number.
template <class Tuning>
int group_for(std::int64_t longest, int k) {
  const auto group = static_cast<int>(std::bit_floor(
      clamp<unsigned>(Tuning::candidates_per_level / k, Tuning::min_group_keys, Tuning::max_group_keys)));
  const bool halves = group > Tuning::min_group_keys && 2 * k * group > Tuning::candidates_per_level &&
                      2 * longest / group <= Tuning::candidates_per_level;
  return halves ? group / 2 : group;
}

// The segments' offsets must have been checked.
template <cuda_policy Policy, class Keys, class Segments, class Out, class Less>
void select_small_k(const Policy& policy, const Keys& keys, length n, const Segments& segments, int k, const Out& out,
                    const Less& less) {
  using key = typename Less::key;
  using Tuning = typename tuning_for<Policy>::top_k;
  const int group = device::group_for<Tuning>(segments.longest(), k);
  tournament_tree<Tuning, key> levels{std::countr_zero(static_cast<unsigned>(group)), 0, {}};
  const auto entries = [&](int level) { return n.bound >> level * levels.shift; };
  const auto room_for = [&](int level) { return round_up(entries(level), max_vector_bytes); };
  std::int64_t room = 0;
  while (segments.longest() >> levels.top * levels.shift > Tuning::max_top_level_entries &&
         levels.top < Tuning::max_levels)
    room += room_for(++levels.top);
  const auto storage = detail::scratch<key>(policy, room);

  key* next = storage.data();
  for (int level = 1; level <= levels.top; next += room_for(level++)) {
    levels.maxima[level] = next;
    if (level == 1) {
      device::launch_group_maxima(policy, keys, n, group, less, next);
    } else {
      device::launch_group_maxima(policy, levels.maxima[level - 1], n, group, less, next, (level - 1) * levels.shift);
    }
  }

  const int threads = device::threads_for<Tuning>(n.bound, segments.size(), k);
  device::launch(policy, select_top_k<Policy, Tuning, Keys, Segments, Out, Less>,
                 {std::min<std::int64_t>(segments.size(), Tuning::max_blocks), threads,
                  threads * selection_bytes_per_thread<Tuning, key> + sizeof(unsigned), true},
                 keys, segments, k, out, less, levels);
}

}  // namespace weft::detail::device
