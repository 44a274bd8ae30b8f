// Scan by key on the GPU, as a job of the single-pass kernel. The scan restarts after each run.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/scan/runs.cuh>
#include <weft/detail/cuda/scan/scan.cuh>

namespace weft::detail {
namespace device {

// `Runs` supplies the tail flags. It is `equal_keys`, or `flagged_segments` for a segmented scan.
template <scan_kind Kind, class T, class Runs, class In, class Out, class Op>
struct run_scan_job : run_job<T, Op, Runs::item_bytes> {
  using base = run_job<T, Op, Runs::item_bytes>;
  using typename base::aggregate;
  using typename base::lane_state;

  Runs runs;
  In in;
  Out out;
  maybe<T> initial;

  [[nodiscard]] __device__ item_range items() const { return runs.items(); }

  __device__ void prefetch(const warp_slice& slice) const {
    runs.prefetch(slice);
    slice.prefetch(in);
  }

  __device__ void start_load(const warp_slice& slice) const {
    runs.start_load(slice);
    staged_column<T>(slice).start_load(in);
  }

  __device__ aggregate reduce(const warp_slice& slice, lane_state& state) const {
    state.tails = runs.template wait_for_tail_flags<typename base::bits>(slice);
    return this->template reduce_runs<false>(slice, state);
  }

  __device__ void write_output(const warp_slice& slice, const lane_state& state,
                               const maybe<aggregate>& slice_prefix) const {
    const staged_column<T> values(slice);
    maybe<T> prefix = device::append(initial, this->open_run_prefix(slice, state, slice_prefix.value), this->op);
    auto tails = state.tails;
    values.template visit_lane_items<base::width, true>([&](T& item) {
      device::scan_item<Kind>(item, prefix, this->op);
      if ((tails & 1) != 0) prefix = initial;
      tails >>= 1;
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
  device::run_single_pass(policy, Job{{{op}}, {items.keys, n, equal}, values, out, device::initial_prefix<T>(init)}, n);
}

}  // namespace weft::detail
