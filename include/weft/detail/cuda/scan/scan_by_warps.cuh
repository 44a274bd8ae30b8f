// A segmented scan of little data in one kernel, which also checks the offsets. Each segment gets a warp.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/scan/scan.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, scan_kind Kind, class T, class Offsets, class In, class Out, class Op>
struct scan_by_warps_job {
  using tuning = typename tuning_for<Policy>::scan_by_warps;
  static constexpr int per_lane =
      cheap_operator<combiner<T, Op>> && sizeof(T) <= sizeof(double) ? tuning::cheap_operator_items_per_lane : 1;
  static constexpr int step = per_lane * warp_size;

  segment_list<Offsets> list;
  bool are_known_valid;
  In in;
  Out out;
  maybe<T> initial;
  combiner<T, Op> op;

  // Each step's loads are issued during the step before it, and the first step's during the check.
  __device__ void run() const {
    const std::int64_t segment = block_id() * (tuning::threads / warp_size) + warp_id();
    item_range rest = segment < list.size() ? list[segment] : item_range{0, 0};
    if (!list.is_within_bound(rest)) rest = {0, 0};
    auto next = load(rest);
    if (!are_known_valid && !list.template check_in_block<tuning::threads>([](std::int64_t, item_range) {})) return;
    maybe<T> prefix = initial;
#pragma unroll 1
    for (; rest.count() > 0; rest.begin += step) {
      const auto items = next;
      next = load({rest.begin + step, rest.end});
      scan_step(items, rest, prefix);
    }
  }

 private:
  __device__ static int count_in_lane(item_range rest) {
    return static_cast<int>(clamp<std::int64_t>(rest.count(), 0, step)) - lane_id() * per_lane;
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): with -rdc, the host compiler sees this function as returning void
  __device__ auto load(item_range rest) const {
    return device::read_strided<per_lane>(in, rest.begin + lane_id() * per_lane, 1, count_in_lane(rest));
  }

  __device__ void scan_step(const auto& items, item_range rest, maybe<T>& prefix) const {
    const int count = count_in_lane(rest);
    const int lanes = (count + lane_id() * per_lane + per_lane - 1) / per_lane;
    T inclusive = count > 0 ? device::convert<T>(items[0]) : zero_bytes<T>();
#pragma unroll
    for (int k = 1; k < per_lane; ++k) {
      if (k < count) inclusive = op(inclusive, device::convert<T>(items[k]));
    }
    inclusive = device::warp_inclusive_scan(inclusive, op, lanes);
    maybe<T> running =
        device::append(prefix, maybe<T>{device::shuffle_up(inclusive, 1), lane_id() > 0 && count > 0}, op);
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if (k >= count) continue;
      T item = device::convert<T>(items[k]);
      device::scan_item<Kind>(item, running, op);
      device::write(out, rest.begin + lane_id() * per_lane + k, item);
    }
    prefix = {device::shuffle(running.value, warp_size - 1), true};
  }
};

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(Job::tuning::threads) scan_by_warps(Job job) {
  pdl_launch_dependents();
  pdl_wait();
  job.run();
}

// Runs the scan and returns true, if it will finish sooner this way.
template <scan_kind Kind, cuda_policy Policy, class In, class Offsets, class Out, class T, class Op>
bool try_scan_by_warps(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                       std::int64_t segments, const Out& out, const maybe<T>& initial, const Op& op) {
  using Job = scan_by_warps_job<Policy, Kind, T, Offsets, In, Out, Op>;
  using tuning = typename Job::tuning;
  const bool is_valid = detail::are_known_valid(call, offsets, segments, n);
  const std::int64_t longest = detail::max_segment_length(offsets, n);
  if (segments > (is_valid ? tuning::max_segments_per_sm * sm_count() : tuning::max_checked_segments) ||
      min(longest, n.bound / segments) > tuning::max_mean_steps * Job::step || longest > tuning::max_steps * Job::step)
    return false;
  const auto rejected = detail::scratch<std::uint64_t>(policy, is_valid ? 0 : 1);
  device::launch(
      policy, scan_by_warps<Policy, Job>,
      {.blocks = ceil_div(segments, tuning::threads / warp_size), .threads = tuning::threads, .dependent_launch = true},
      Job{{policy, call, offsets, segments, n, rejected.data()}, is_valid, in, out, initial, {op}});
  return true;
}

}  // namespace weft::detail::device
