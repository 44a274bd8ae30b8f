// Combines the totals of a tile's runs across a block.
#pragma once

#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/lines/tile_place.cuh>

namespace weft::detail::device {

// Scans the totals of each line's runs. It needs a thread for each run, and all threads must construct it.
template <class Config, class T>
class scanned_runs {
 public:
  template <class Op>
  __device__ scanned_runs(const line_tiling& tiling, const tile_place& place, const line_run& run, const T& total,
                          const Op& op)
      : runs_(tiling.runs), last_run_(static_cast<unsigned>(place.rows - 1) / tiling.run_items) {
    if (run.items > 0) shared().totals.set(run.line(tiling) * runs_ + static_cast<int>(run.index), total);
    __syncthreads();

    // Here the threads go line by line, so that a segmented scan by shuffles combines each line's runs.
    auto index = static_cast<unsigned>(thread_id());
    const bool is_run = static_cast<int>(tiling.by_runs.divide(index)) < place.slabs * place.cols && index <= last_run_;
    const int before = is_run ? static_cast<int>(index) : 0;
    T scanned = is_run ? shared().totals[thread_id()] : zero_bytes<T>();
#pragma unroll 1
    for (int distance = 1; distance < min(runs_, warp_size); distance *= 2) {
      const T left = device::shuffle_up(scanned, distance);
      if (distance <= min(before, lane_id())) scanned = op(left, scanned);
    }
    if (lane_id() == warp_size - 1) shared().warp_tails.set(warp_id(), scanned);
    __syncthreads();
#pragma unroll 1
    for (int warp = warp_id() - 1; warp >= (thread_id() - before) / warp_size; --warp)
      scanned = op(shared().warp_tails[warp], scanned);
    shared().totals.set(thread_id(), scanned);
    __syncthreads();
  }

  [[nodiscard]] __device__ T total_of(int line) const {
    return shared().totals[line * runs_ + static_cast<int>(last_run_)];
  }

  // The total of the runs before one that is not its line's first.
  [[nodiscard]] __device__ T before(int line, unsigned index) const {
    return shared().totals[line * runs_ + static_cast<int>(index) - 1];
  }

 private:
  struct shared_state {
    packet<T, Config::threads> totals;
    packet<T, Config::threads / warp_size> warp_tails;
  };

  __device__ static shared_state& shared() {
    __shared__ shared_state state;
    return state;
  }

  int runs_;
  unsigned last_run_;
};

}  // namespace weft::detail::device
