// Prefix scan on the GPU, as a job of the single-pass kernel. Each lane reduces its consecutive items, and scans them
// once it knows their prefix.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/cuda/scan/scan_item.cuh>
#include <weft/detail/cuda/scan/single_pass.cuh>

namespace weft::detail {
namespace device {

template <scan_kind Kind, class T, class In, class Out, class Op>
struct scan_job {
  using aggregate = T;
  using lane_state = T;  // the inclusive scan of the lanes' totals
  static constexpr std::size_t item_bytes = sizeof(T);
  static constexpr bool is_plain_scan = true;
  static constexpr std::int64_t max_items_per_lane = std::numeric_limits<int>::max();
  static constexpr int width = items_per_access(item_bytes);

  In in;
  Out out;
  length n;
  maybe<T> initial;
  combiner<T, Op> combine;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  [[nodiscard]] __device__ maybe<T> init() const { return initial; }
  __device__ void prefetch(const warp_slice& slice) const { slice.prefetch(in); }
  __device__ void start_load(const warp_slice& slice) const { staged_column<T>(slice).start_load(in); }

  __device__ T reduce(const warp_slice& slice, T& inclusive) const {
    wait_for_slice();
    maybe<T> mine;
    staged_column<T>(slice).template visit_lane_items<width>(
        [&](T& item) { mine = {device::append(mine, item, combine), true}; });
    inclusive = device::warp_inclusive_scan(mine.value, combine, slice.active_lanes());
    return inclusive;
  }

  __device__ void write_output(const warp_slice& slice, const T& inclusive, const maybe<T>& slice_prefix) const {
    const staged_column<T> values(slice);
    maybe<T> prefix = slice.lane_prefix(slice_prefix, inclusive, combine);
    values.template visit_lane_items<width, true>([&](T& item) { device::scan_item<Kind>(item, prefix, combine); });
    values.store_to(out);
  }
};

}  // namespace device

template <scan_kind Kind, cuda_policy Policy, class In, class Out, class Init, class Op>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  if (n.bound == 0) return;
  auto items = detail::typed_as<T>(in);
  device::run_single_pass(
      policy, device::scan_job<Kind, T, decltype(items), Out, Op>{items, out, n, device::initial_prefix<T>(init), {op}},
      n);
}

}  // namespace weft::detail
