// Finds where each tile of a merge's output starts in each of the sorted runs that it merges.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

template <class Key, class Compare>
struct key_comparison {
  using key = Key;
  mutable Compare compare;
  __device__ bool operator()(Key a, Key b) const { return static_cast<bool>(device::call(compare, a, b)); }
};

template <int Ways>
struct split {
  std::int64_t taken[Ways];
};

// How many items each run gives to the first `outputs` of their stable merge. While `Ways * step` outputs are to come,
// the run whose next `step` items end with the least key can give them all. Steps are powers of two, so that the first
// probes of all tiles meet in the cache.
template <class Runs, class Before>
__device__ split<Runs::ways> find_split(const Runs& runs, std::int64_t outputs, const Before& before) {
  using key = typename Before::key;
  constexpr int ways = Runs::ways;
  split<ways> found{};
  while (outputs > 0) {
    const std::int64_t step = std::int64_t{1} << (63 - __clzll(outputs / ways | 1));
    packet<key, ways> probes;
    const auto has_step = [&](int run) { return found.taken[run] + step <= runs.count(run); };
#pragma unroll
    for (int run = 0; run < ways; ++run) {
      if (has_step(run)) probes.set(run, runs.template key<key>(run, found.taken[run] + step - 1));
    }
    int giver = -1;
    packet<key, 1> least;
#pragma unroll
    for (int run = 0; run < ways; ++run) {
      if (!has_step(run) || (giver >= 0 && !before(probes[run], least[0]))) continue;
      giver = run;
      least.set(0, probes[run]);
    }
#pragma unroll
    for (int run = 0; run < ways; ++run) found.taken[run] += run == giver ? step : 0;
    outputs -= step;
  }
  return found;
}

}  // namespace weft::detail::device
