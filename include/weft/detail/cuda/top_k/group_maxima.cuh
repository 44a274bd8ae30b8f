// Finds the *champion*, the greatest key, of each group of neighbouring keys. The k greatest keys all lie in the k
// groups with the greatest champions, so the rest of the input need not be read again.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <class Keys>
struct champion_tuning {
  static constexpr int threads = 256;
  static constexpr int width = min(device::items_per_access(access<Keys>::item_bytes), 8);
  static constexpr int rows = access<Keys>::item_bytes <= widest_access ? 4 : 1;
  static constexpr int row = warp_size * width;
  static constexpr int step = row * rows;
  static constexpr int least_per_warp = max(step, 256);
};

// Groups are a power of two, of at least 8, and only whole ones have a champion. Each warp takes one group, or a few
// smaller ones.
template <cuda_policy Policy, class Keys, class Less>
__global__ void __launch_bounds__(champion_tuning<Keys>::threads)
    find_champions(Keys keys, length n, int shift, int group, Less less, typename Less::key* champions) {
  using Tuning = champion_tuning<Keys>;
  using key = typename Less::key;
  await_previous_kernel();
  allow_next_kernel();
  const std::int64_t end = n.read() >> shift & -std::int64_t{group};
  const int per_warp = ::max(group, Tuning::least_per_warp);
  const std::int64_t begin = (block_id() * (Tuning::threads / warp_size) + warp_id()) * per_warp;
  const int lanes = min(group / Tuning::width, warp_size);
  const bool wide = device::fits_packets<Tuning::width>(keys);
  const auto max_by_less = [&](const key& a, const key& b) { return less(a, b) ? b : a; };

  packet<key, 1> running;
#pragma unroll 1
  for (std::int64_t first = begin; first < min(begin + per_warp, end); first += Tuning::step) {
    const auto position = [&](int r) { return first + r * Tuning::row + lane_id() * Tuning::width; };
    packet<decltype(device::load<Tuning::width>(keys, 0)), Tuning::rows> rows;
#pragma unroll
    for (int r = 0; r < Tuning::rows; ++r) {
      const std::int64_t i = min(position(r), end - Tuning::width);
      rows.set(r, wide ? device::load<Tuning::width, true>(keys, i) : device::load<Tuning::width, false>(keys, i));
    }
    packet<key, Tuning::rows> bests;
    const auto in_group = [&](int r) { return static_cast<int>(first + r * Tuning::row) & (group - 1); };
#pragma unroll
    for (int r = 0; r < Tuning::rows; ++r) {
      auto mine = device::convert<key>(rows[r][0]);
#pragma unroll
      for (int k = 1; k < Tuning::width; ++k) mine = max_by_less(mine, device::convert<key>(rows[r][k]));
      running.set(0, in_group(r) == 0 ? mine : max_by_less(running[0], mine));
      bests.set(r, running[0]);
    }
    if (in_group(Tuning::rows) != 0) continue;
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (int r = 0; r < Tuning::rows; ++r)
        bests.set(r, max_by_less(bests[r], device::shuffle_down(bests[r], distance)));
    }
#pragma unroll
    for (int r = 0; r < Tuning::rows; ++r) {
      const bool ends_group = in_group(r + 1) == 0 && (lane_id() & (lanes - 1)) == 0 && position(r) < end;
      if (ends_group) champions[position(r) >> (__ffs(group) - 1)] = bests[r];
    }
  }
}

// With a `shift`, the keys are the `n >> shift` champions that the previous kernel finds.
template <cuda_policy Policy, class Keys, class Less>
void launch_champions(const Policy& policy, const Keys& keys, length n, int group, const Less& less,
                      typename Less::key* champions, int shift = 0) {
  using Tuning = champion_tuning<Keys>;
  const std::int64_t per_block = std::int64_t{std::max(group, Tuning::least_per_warp)} * (Tuning::threads / warp_size);
  device::launch(policy, find_champions<Policy, Keys, Less>,
                 {ceil_div(n.bound >> shift, per_block), Tuning::threads, 0, true}, keys, n, shift, group, less,
                 champions);
}

}  // namespace weft::detail::device
