// Finds the maximum of each group of consecutive keys. The k greatest keys all lie in the k groups with the greatest
// maxima, so top-k need not read the rest of the input again.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Keys>
struct group_maxima_config {
  using tuning = typename tuning_for<Policy>::group_maxima;
  static constexpr int threads = tuning::threads;
  static constexpr int width = min(device::items_per_access(access<Keys>::item_bytes), 8);  // at most one group
  static constexpr int rows = access<Keys>::item_bytes <= max_vector_bytes ? tuning::packets_per_thread : 1;
  static constexpr int row = warp_size * width;
  static constexpr int step = row * rows;
  static constexpr int min_per_warp = max(step, tuning::min_keys_per_warp);
};

// A group's size is a power of two, and at least 8. A partial group at the end gets no maximum. Each warp reduces one
// group, or several small ones.
template <cuda_policy Policy, class Keys, class Less>
__global__ void __launch_bounds__(group_maxima_config<Policy, Keys>::threads)
    find_group_maxima(Keys keys, length n, int shift, int group, Less less, typename Less::key* maxima) {
  using Config = group_maxima_config<Policy, Keys>;
  using key = typename Less::key;
  pdl_wait();
  pdl_launch_dependents();
  const std::int64_t end = n.read() >> shift & -std::int64_t{group};
  const int per_warp = ::max(group, Config::min_per_warp);
  const std::int64_t begin = (block_id() * (Config::threads / warp_size) + warp_id()) * per_warp;
  const int lanes = min(group / Config::width, warp_size);
  const bool vectorised = device::fits_packets<Config::width>(keys);
  const auto max_by_less = [&](const key& a, const key& b) { return less(a, b) ? b : a; };

  packet<key, 1> running;
#pragma unroll 1
  for (std::int64_t first = begin; first < min(begin + per_warp, end); first += Config::step) {
    const auto position = [&](int r) { return first + r * Config::row + lane_id() * Config::width; };
    packet<decltype(device::load<Config::width>(keys, 0)), Config::rows> rows;
#pragma unroll
    for (int r = 0; r < Config::rows; ++r) {
      const std::int64_t i = min(position(r), end - Config::width);
      rows.set(r,
               vectorised ? device::load<Config::width, true>(keys, i) : device::load<Config::width, false>(keys, i));
    }
    packet<key, Config::rows> bests;
    const auto in_group = [&](int r) { return static_cast<int>(first + r * Config::row) & (group - 1); };
#pragma unroll
    for (int r = 0; r < Config::rows; ++r) {
      auto mine = device::convert<key>(rows[r][0]);
#pragma unroll
      for (int k = 1; k < Config::width; ++k) mine = max_by_less(mine, device::convert<key>(rows[r][k]));
      running.set(0, in_group(r) == 0 ? mine : max_by_less(running[0], mine));
      bests.set(r, running[0]);
    }
    if (in_group(Config::rows) != 0) continue;
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (int r = 0; r < Config::rows; ++r)
        bests.set(r, max_by_less(bests[r], device::shuffle_down(bests[r], distance)));
    }
#pragma unroll
    for (int r = 0; r < Config::rows; ++r) {
      const bool ends_group = in_group(r + 1) == 0 && (lane_id() & (lanes - 1)) == 0 && position(r) < end;
      if (ends_group) maxima[position(r) >> (__ffs(group) - 1)] = bests[r];
    }
  }
}

// With a `shift`, the keys are the `n >> shift` maxima that the previous kernel writes.
template <cuda_policy Policy, class Keys, class Less>
void launch_group_maxima(const Policy& policy, const Keys& keys, length n, int group, const Less& less,
                         typename Less::key* maxima, int shift = 0) {
  using Config = group_maxima_config<Policy, Keys>;
  const std::int64_t per_block = std::int64_t{std::max(group, Config::min_per_warp)} * (Config::threads / warp_size);
  device::launch(policy, find_group_maxima<Policy, Keys, Less>,
                 {ceil_div(n.bound >> shift, per_block), Config::threads, 0, true}, keys, n, shift, group, less,
                 maxima);
}

}  // namespace weft::detail::device
