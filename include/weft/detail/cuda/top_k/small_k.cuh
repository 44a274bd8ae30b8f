// The k greatest keys of each segment, for a k that fits in a block. Each block descends a tournament of champions.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/top_k/group_maxima.cuh>
#include <weft/detail/cuda/top_k/shortlist.cuh>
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

// The slots, and a chosen group.
template <class Key>
constexpr std::size_t selection_bytes_per_thread =
    podium_tuning::slots_per_thread * sizeof(entry<Key>) + sizeof(std::int64_t);

// The sure way down keeps to the k best groups at each level.
template <class Less, class Descent>
__device__ int descend_in_order(const podium<Less>& best, Descent candidates, int k, int shift, std::int64_t* chosen) {
  maybe<entry<typename Less::key>> bar;
#pragma unroll 1
  for (;;) {
    __syncthreads();
    const int kept = best.select(candidates, bar);
    if (candidates.level() == 0) return kept;
    if (thread_id() < k) chosen[thread_id()] = best[thread_id()].position;
    bar = {{best[k - 1].key, ((best[k - 1].position + 1) << shift) - 1}, true};
    candidates.step_down(chosen, k);
  }
}

template <cuda_policy Policy, class Keys, class Segments, class Out, class Less>
__global__ void __launch_bounds__(podium_tuning::most_threads)
    select_best(Keys keys, Segments segments, int k, Out out, Less less,
                const __grid_constant__ tournament<typename Less::key> levels) {
  using key = typename Less::key;
  auto* slots = &dynamic_shared<entry<key>>();
  auto* chosen = reinterpret_cast<std::int64_t*>(slots + podium_tuning::slots_per_thread * thread_count());
  auto& counter = reinterpret_cast<unsigned&>(chosen[thread_count()]);
  const podium best(less, k, slots, counter);
  const shortlist quick(less, k, slots, chosen, counter);
  await_previous_kernel();
  allow_next_kernel();
  if (segments.is_rejected()) return;
  for (std::int64_t segment = block_id(); segment < segments.size(); segment += gridDim.x) {
    const item_range all = segments[segment];
    const descent candidates(levels, keys, all, k);
    int kept = quick.draw_up(candidates);
    if (kept != shortlist<Less>::failed) {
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

// With many segments, small blocks hide each other's barriers. With few, large ones finish sooner.
inline int threads_for(std::int64_t keys, std::int64_t segments, int k) {
  const std::int64_t candidates = std::min<std::int64_t>(keys / segments, tournament_tuning::candidates);
  const std::int64_t per_thread = segments > 2 * sm_count() ? 32 : 4;
  const std::int64_t enough =
      std::max<std::int64_t>(candidates / per_thread, k <= most_shortlisted ? 2 * k : k + k / 2);
  return static_cast<int>(std::bit_ceil(clamp<std::uint64_t>(enough, warp_size, podium_tuning::most_threads)));
}

// The k chosen groups should be about `candidates`, or fewer if the first level does not then grow past that.
inline int group_for(std::int64_t longest, int k) {
  using Tuning = tournament_tuning;
  const auto group = static_cast<int>(
      std::bit_floor(clamp<unsigned>(Tuning::candidates / k, Tuning::least_group, Tuning::greatest_group)));
  const bool halves =
      group > Tuning::least_group && 2 * k * group > Tuning::candidates && 2 * longest / group <= Tuning::candidates;
  return halves ? group / 2 : group;
}

// The segments must be checked.
template <cuda_policy Policy, class Keys, class Segments, class Out, class Less>
void select_small_k(const Policy& policy, const Keys& keys, length n, const Segments& segments, int k, const Out& out,
                    const Less& less) {
  using key = typename Less::key;
  using Tuning = tournament_tuning;
  const int group = device::group_for(segments.longest(), k);
  tournament<key> levels{std::countr_zero(static_cast<unsigned>(group)), 0, {}};
  const auto entries = [&](int level) { return n.bound >> level * levels.shift; };
  const auto room_for = [&](int level) { return round_up(entries(level), widest_access); };
  std::int64_t room = 0;
  while (segments.longest() >> levels.top * levels.shift > Tuning::most_at_top && levels.top < Tuning::most_levels)
    room += room_for(++levels.top);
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
  device::launch(policy, select_best<Policy, Keys, Segments, Out, Less>,
                 {std::min<std::int64_t>(segments.size(), 1 << 20), threads,
                  threads * selection_bytes_per_thread<key> + sizeof(unsigned), true},
                 keys, segments, k, out, less, levels);
}

}  // namespace weft::detail::device
