// Scan on the GPU: each lane folds its run, and scans it once it knows what comes before.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/cuda/scan/single_pass.cuh>

namespace weft::detail {
namespace device {

template <class T, class Init>
maybe<T> starting_with(const Init& init) {
  if constexpr (std::is_same_v<Init, none>) {
    return {};
  } else {
    return {detail::convert<T>(init), true};
  }
}

// Replaces an item by its result, and takes it into `before`.
template <scan_kind Kind, class T, class Op>
__device__ void scan_item(T& item, maybe<T>& before, const Op& op) {
  const T through = device::append(before, item, op);
  item = Kind == scan_kind::inclusive ? through : before.value;
  before = {through, true};
}

template <scan_kind Kind, class T, class In, class Out, class Op>
struct scan_job {
  using carry = T;
  using notes = T;  // the slice's total through the lane's run
  static constexpr std::size_t item_bytes = sizeof(T);
  static constexpr std::int64_t longest_run = std::numeric_limits<int>::max();
  static constexpr int width = items_per_access(item_bytes);

  In in;
  Out out;
  length n;
  maybe<T> start_value;
  combiner<T, Op> combine;

  [[nodiscard]] __device__ item_range items() const { return {0, n.read()}; }
  [[nodiscard]] __device__ maybe<T> init() const { return start_value; }
  __device__ void hint(const warp_slice& slice) const { slice.hint(in); }
  __device__ void start(const warp_slice& slice) const { staged<T>(slice).start_load(in); }

  __device__ T total(const warp_slice& slice, T& through_lane) const {
    await_slice();
    maybe<T> mine;
    staged<T>(slice).template visit_run<width>([&](T& item) { mine = {device::append(mine, item, combine), true}; });
    through_lane = device::warp_inclusive_scan(mine.value, combine, slice.busy_lanes());
    return through_lane;
  }

  __device__ void finish(const warp_slice& slice, const T& through_lane, const maybe<T>& before_slice) const {
    const staged<T> values(slice);
    maybe<T> before = slice.before_lane(before_slice, through_lane, combine);
    values.template visit_run<width, true>([&](T& item) { device::scan_item<Kind>(item, before, combine); });
    values.store_to(out);
  }
};

}  // namespace device

// `init` is `none` for an inclusive scan without one.
template <scan_kind Kind, cuda_policy Policy, class In, class Out, class Init, class Op>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  if (n.bound == 0) return;
  auto items = detail::typed_as<T>(in);
  device::run_single_pass(
      policy, device::scan_job<Kind, T, decltype(items), Out, Op>{items, out, n, device::starting_with<T>(init), {op}},
      n);
}

}  // namespace weft::detail
