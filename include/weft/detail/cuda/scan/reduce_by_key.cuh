// The total of each run of equal keys, on the GPU. Each lane packs its results at the front of its own items, and the
// warp later writes them all in order.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/scan/runs.cuh>
#include <weft/detail/cuda/scan/single_pass.cuh>

namespace weft::detail {
namespace device {

template <class T, class Runs, class In, class Out, class Op, class Count>
struct run_reduce_job : run_job<T, Op, Runs::item_bytes> {
  using base = run_job<T, Op, Runs::item_bytes>;
  using typename base::carry;
  using typename base::notes;

  Runs runs;
  In in;
  Out out;
  Count* count;

  [[nodiscard]] __device__ item_range items() const { return runs.items(); }
  __device__ void hint(const warp_slice& slice) const { slice.hint(columns{runs.keys, in}); }

  __device__ void start(const warp_slice& slice) const {
    runs.start(slice);
    staged<T>(slice).start_load(in);
  }

  __device__ carry total(const warp_slice& slice, notes& noted) const {
    noted.ends = runs.template await_ends<typename base::bits, true>(slice);
    const carry slice_total = this->template fold_runs<true>(slice, noted);
    staged<T>(slice).pack_run(noted.ends);
    return slice_total;
  }

  // The end of each run gives its total, and the first key of the next.
  __device__ void finish(const warp_slice& slice, const notes& noted, const maybe<carry>& before) const {
    const staged<T> totals(slice);
    const maybe<T> open = this->open_before_lane(slice, noted, before.value);
    if (noted.ends != 0) totals[slice.lane_begin()] = device::append(open, totals[slice.lane_begin()], this->op);
    __syncwarp();

    const int through_lane = noted.through_lane.ends();
    const int ends = shuffle(through_lane, warp_size - 1);
    const int slot_minus_rank = slice.lane_begin() - (through_lane - detail::count_ones(noted.ends));
#pragma unroll 2
    for (int row = 0; row < ends; row += warp_size) {
      const int rank = row + lane_id();
      const int slot = rank + shuffle(slot_minus_rank, first_lane_above(through_lane, rank));
      const std::int64_t run = before.value.ends() + rank;
      if (rank < ends) device::write(out.values, run, totals[slot]);
      if (rank < (slice.is_last ? ends - 1 : ends)) device::write(out.keys, run + 1, runs.in(slice)[slot]);
    }
    if (lane_id() != 0) return;
    if (slice.first == 0 && slice.count > 0) device::write(out.keys, 0, device::read(runs.keys, 0));
    if (slice.is_last) *count = static_cast<Count>(before.value.ends() + ends);
  }
};

}  // namespace device

template <cuda_policy Policy, class Items, class Out, class Equal, class Op, destination Result>
auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal, Op op,
                   const Result& result) {
  using T = accumulator_t<none, value_t<decltype(items.values)>, value_t<decltype(out.values)>>;
  auto values = detail::typed_as<T>(items.values);
  using In = decltype(values);
  using Runs = device::equal_keys<T, decltype(items.keys), Equal>;
  return device::deliver<std::int64_t>(
      policy, result,
      [&]<class Count>(Count* count) {
        using Job = device::run_reduce_job<T, Runs, In, Out, Op, Count>;
        device::run_single_pass(policy, Job{{{op}}, {items.keys, n, equal}, values, out, count}, n);
      },
      n);
}

}  // namespace weft::detail
