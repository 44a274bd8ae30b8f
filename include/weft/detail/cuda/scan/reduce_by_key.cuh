// Reduce by key on the GPU, as a job of the single-pass kernel. Each lane compacts the totals of its runs at the front
// of its own items, and the warp then writes them all in order, with coalesced stores.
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
  using typename base::aggregate;
  using typename base::lane_state;

  Runs runs;
  In in;
  Out out;
  output_room room;
  Count* count;

  [[nodiscard]] __device__ item_range items() const { return runs.items(); }
  __device__ void prefetch(const warp_slice& slice) const { slice.prefetch(columns{runs.keys, in}); }

  __device__ void start_load(const warp_slice& slice) const {
    runs.start_load(slice);
    staged_column<T>(slice).start_load(in);
  }

  __device__ aggregate reduce(const warp_slice& slice, lane_state& state) const {
    state.tails = runs.template wait_for_tail_flags<typename base::bits, true>(slice);
    const aggregate slice_aggregate = this->template reduce_runs<true>(slice, state);
    staged_column<T>(slice).compact_lane_items(state.tails);
    return slice_aggregate;
  }

  // Each tail flag yields the total of its run and the first key of the next run.
  __device__ void write_output(const warp_slice& slice, const lane_state& state, const maybe<aggregate>& prefix) const {
    const staged_column<T> totals(slice);
    const maybe<T> open = this->open_run_prefix(slice, state, prefix.value);
    if (state.tails != 0) totals[slice.lane_begin()] = device::append(open, totals[slice.lane_begin()], this->op);
    __syncwarp();

    const int inclusive = state.inclusive.tails();
    const int tails = shuffle(inclusive, warp_size - 1);
    const int slot_minus_rank = slice.lane_begin() - (inclusive - detail::popcount64(state.tails));
    const int keys = slice.is_last ? tails - 1 : tails;
    if (prefix.value.tails() + keys >= room.size) {
      if (!slice.is_last || lane_id() != 0) return;
      room.require_in_kernel(prefix.value.tails() + tails);
      *count = static_cast<Count>(prefix.value.tails() + tails);
      return;
    }
#pragma unroll 2
    for (int row = 0; row < tails; row += warp_size) {
      const int rank = row + lane_id();
      const int slot = rank + shuffle(slot_minus_rank, warp_upper_bound(inclusive, rank));
      const std::int64_t run = prefix.value.tails() + rank;
      if (rank < tails) device::write(out.values, run, totals[slot]);
      if (rank < keys) device::write(out.keys, run + 1, runs.staged_keys_of(slice)[slot]);
    }
    if (lane_id() != 0) return;
    if (slice.first == 0 && slice.count > 0) device::write(out.keys, 0, device::read(runs.keys, 0));
    if (slice.is_last) *count = static_cast<Count>(prefix.value.tails() + tails);
  }
};

}  // namespace device

template <cuda_policy Policy, class Items, class Out, class Equal, class Op, destination Result>
auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal, Op op,
                   const Result& result, const output_room& room = {}) {
  using T = accumulator_t<none, value_t<decltype(items.values)>, value_t<decltype(out.values)>>;
  auto values = detail::typed_as<T>(items.values);
  using In = decltype(values);
  using Runs = device::equal_keys<T, decltype(items.keys), Equal>;
  return device::deliver<std::int64_t>(
      policy, result,
      [&]<class Count>(Count* count) {
        using Job = device::run_reduce_job<T, Runs, In, Out, Op, Count>;
        device::run_single_pass(policy, Job{{{op}}, {items.keys, n, equal}, values, out, room, count}, n);
      },
      n);
}

}  // namespace weft::detail
