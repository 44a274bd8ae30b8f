// Top-k of each segment, for a k that fits in a block. One block descends the tournament tree for each segment.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/segments/find_segment.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/top_k/group_maxima.cuh>
#include <weft/detail/cuda/top_k/threshold_filter.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

// The segments to select from: those listed, or without a list the first `count`.
struct wanted_segments {
  length count;
  const std::int64_t* listed = nullptr;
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
    select_top_k(Keys keys, Segments segments, wanted_segments wanted, int k, Out out, Less less,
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
  const std::int64_t count = wanted.count.read();
  for (std::int64_t i = block_id(); i < count; i += gridDim.x) {
    const std::int64_t segment = wanted.listed == nullptr ? i : wanted.listed[i];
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
  const std::int64_t in_one_wave = segments > Tuning::many_segments_per_sm * sm_count() || segments <= sm_count()
                                       ? Tuning::max_threads
                                       : Tuning::max_threads / Tuning::many_segments_per_sm;
  const std::int64_t enough = std::max<std::int64_t>(min(candidates / per_thread, in_one_wave),
                                                     k <= Tuning::max_filtered_k ? 2 * k : k + k / 2);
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

// Takes its scratch when it is made, so that a call can have all of that before it writes anything.
template <cuda_policy Policy, class Key>
class block_selection {
  using Tuning = typename tuning_for<Policy>::top_k;

 public:
  block_selection(const Policy& policy, std::int64_t max_keys, std::int64_t longest, int k)
      : policy_(policy),
        k_(k),
        max_keys_(max_keys),
        levels_(shape_of_tree(longest, k)),
        maxima_(detail::scratch<Key>(policy, start_of(levels_.top + 1))) {
    for (int level = 1; level <= levels_.top; ++level) levels_.maxima[level] = maxima_.data() + start_of(level);
  }

  // The segments' offsets must have been checked.
  template <class Keys, class Segments, class Out, class Less>
  void run(const Keys& keys, length n, const Segments& segments, wanted_segments wanted, const Out& out,
           const Less& less) const {
    const int group = 1 << levels_.shift;
    if (levels_.top > 0) device::launch_group_maxima(policy_, keys, n, group, less, maxima_.data());
    for (int level = 1; level < levels_.top; ++level)
      device::launch_group_maxima(policy_, levels_.maxima[level], n, group, less, maxima_.data() + start_of(level + 1),
                                  level * levels_.shift);

    const int threads = device::threads_for<Tuning>(n.bound, wanted.count.bound, k_);
    const std::int64_t max_blocks =
        wanted.listed == nullptr ? Tuning::max_blocks : sm_count() * Tuning::listed_threads_per_sm / threads;
    device::launch(policy_, select_top_k<Policy, Tuning, Keys, Segments, Out, Less>,
                   {min(wanted.count.bound, max_blocks), threads,
                    threads * selection_bytes_per_thread<Tuning, Key> + sizeof(unsigned), true},
                   keys, segments, wanted, k_, out, less, levels_);
  }

 private:
  static tournament_tree<Tuning, Key> shape_of_tree(std::int64_t longest, int k) {
    const int shift = std::countr_zero(static_cast<unsigned>(device::group_for<Tuning>(longest, k)));
    int top = 0;
    while (longest >> top * shift > Tuning::max_top_level_entries && top < Tuning::max_levels) ++top;
    return {shift, top, {}};
  }

  // Of a level, among the maxima.
  [[nodiscard]] std::int64_t start_of(int level) const {
    std::int64_t start = 0;
    for (int below = 1; below < level; ++below) start += round_up(max_keys_ >> below * levels_.shift, max_vector_bytes);
    return start;
  }

  Policy policy_;
  int k_;
  std::int64_t max_keys_;
  tournament_tree<Tuning, Key> levels_;
  buffer<Key, device_memory> maxima_;
};

}  // namespace weft::detail::device
