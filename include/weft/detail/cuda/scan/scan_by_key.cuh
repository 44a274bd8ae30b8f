// A scan that starts again after each run, on the GPU.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/scan/runs.cuh>
#include <weft/detail/cuda/scan/scan.cuh>

namespace weft::detail {
namespace device {

// `Runs` says where they end.
template <scan_kind Kind, class T, class Runs, class In, class Out, class Op>
struct run_scan_job : run_job<T, Op, Runs::item_bytes> {
  using base = run_job<T, Op, Runs::item_bytes>;
  using typename base::carry;
  using typename base::notes;

  Runs runs;
  In in;
  Out out;
  maybe<T> start_value;

  [[nodiscard]] __device__ item_range items() const { return runs.items(); }

  __device__ void hint(const warp_slice& slice) const {
    runs.hint(slice);
    slice.hint(in);
  }

  __device__ void start(const warp_slice& slice) const {
    runs.start(slice);
    staged<T>(slice).start_load(in);
  }

  __device__ carry total(const warp_slice& slice, notes& noted) const {
    noted.ends = runs.template await_ends<typename base::bits>(slice);
    return this->template fold_runs<false>(slice, noted);
  }

  __device__ void finish(const warp_slice& slice, const notes& noted, const maybe<carry>& before_slice) const {
    const staged<T> values(slice);
    maybe<T> before = device::append(start_value, this->open_before_lane(slice, noted, before_slice.value), this->op);
    auto ends = noted.ends;
    values.template visit_run<base::width, true>([&](T& item) {
      device::scan_item<Kind>(item, before, this->op);
      if ((ends & 1) != 0) before = start_value;
      ends >>= 1;
    });
    values.store_to(out);
  }
};

}  // namespace device

template <scan_kind Kind, cuda_policy Policy, class Items, class Out, class Init, class Equal, class Op>
void scan_by_key(const Policy& policy, const Items& items, const Out& out, length n, const Init& init, Equal equal,
                 Op op) {
  using T = accumulator_t<Init, value_t<decltype(items.values)>, value_t<Out>>;
  auto values = detail::typed_as<T>(items.values);
  using In = decltype(values);
  using Job = device::run_scan_job<Kind, T, device::equal_keys<T, decltype(items.keys), Equal>, In, Out, Op>;
  if (n.bound == 0) return;
  device::run_single_pass(policy, Job{{{op}}, {items.keys, n, equal}, values, out, device::starting_with<T>(init)}, n);
}

}  // namespace weft::detail
