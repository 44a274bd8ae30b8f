// The steps by which a block scans one tile. Between `start` and `finish`, the tile rests in a stage of shared memory.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/scan/prefix_tree.cuh>
#include <weft/backend/cuda/scan/warp_slice.cuh>

namespace weft::detail::device {

// A tile is finished this many rounds after its total is published. By then its predecessors' totals are there too.
inline constexpr int scan_lag = 2;
inline constexpr int scan_stages = scan_lag + 1;

template <class T, class In, class Out, class Op>
struct scan_job {
  In in;
  Out out;
  length n;
  maybe<T> init;
  combiner<T, Op> op;
  int run;                      // items for each thread
  std::uint64_t* tile_counter;  // null if there is only one tile
  prefix_tree<T> tree;
};

// The stages follow this. A round has one barrier, so what it passes between warps is kept in rings: a warp may be
// writing for the next round while another still reads for this one.
template <class T, int Warps>
struct alignas(128) scan_shared {
  maybe<T> warp_totals[scan_stages + 1][Warps];
  maybe<T> level_totals[2][prefix_tree<T>::most_levels];
  int next_tile[2];
};

template <class T>
struct held_tile {
  int index = -1;
  int round = 0;                     // in which it was started
  T through_lane = zero_bytes<T>();  // the total of the warp's slice through this lane's run
};

template <class T, int Warps, class Job>
class tile_scanner {
 public:
  __device__ explicit tile_scanner(const Job& job)
      : job_(job), shared_(dynamic_shared<scan_shared<T, Warps>>()), n_(job.n.read()) {}

  [[nodiscard]] __device__ int& next_tile(int round) const { return shared_.next_tile[round & 1]; }
  [[nodiscard]] __device__ bool has_items(int tile) const { return std::int64_t{tile} * tile_items() < n_; }

  __device__ void hint(int tile) const { slice_of({tile, 0}).hint(job_.in); }
  __device__ void start(const held_tile<T>& tile) const { slice_of(tile).start_load(job_.in); }

  // Totals each lane's run and each warp's slice. A barrier must follow.
  __device__ void total(held_tile<T>& tile) const {
    const warp_slice<T> slice = slice_of(tile);
    await_copies<0>();
    __syncwarp();
    const int busy_lanes = slice.busy_lanes();
    tile.through_lane = warp_inclusive_scan(slice.fold_run(job_.op), job_.op, busy_lanes);
    if (lane_id() == warp_size - 1) warp_totals(tile)[warp_id()] = {tile.through_lane, busy_lanes == warp_size};
  }

  // Nobody needs the last tile's total, so only full slices are ever combined.
  __device__ void publish(const held_tile<T>& tile) const {
    if (warp_id() != Warps - 1 || !has_items(tile.index + 1)) return;
    const T warp_total = warp_totals(tile)[lesser(lane_id(), Warps - 1)].value;
    job_.tree.publish(tile.index, warp_reduce(warp_total, job_.op, Warps), job_.op);
  }

  // Fetches the totals of all earlier tiles, one level of the tree in each warp. A barrier must follow.
  __device__ void look_back(const held_tile<T>& tile) const {
    for (int level = warp_id(); level < prefix_tree<T>::levels_before(tile.index); level += Warps) {
      const maybe<T> siblings = job_.tree.left_siblings(tile.index, level, job_.op);
      if (lane_id() == 0) level_totals(tile)[level] = siblings;
    }
  }

  // Gathers what precedes this lane's run, from the far left inwards, and then scans the run and stores it.
  template <scan_kind Kind>
  __device__ void finish(const held_tile<T>& tile) const {
    const warp_slice<T> slice = slice_of(tile);
    maybe<T> before = job_.init;
    for (int level = prefix_tree<T>::levels_before(tile.index) - 1; level >= 0; --level) {
      before = append(before, level_totals(tile)[level], job_.op);
    }
    for (int warp = 0; warp < warp_id(); ++warp) before = append(before, warp_totals(tile)[warp], job_.op);
    const bool follows_a_lane = lane_id() > 0 && lane_id() < slice.busy_lanes();
    before = append(before, maybe<T>{shuffle_up(tile.through_lane, 1), follows_a_lane}, job_.op);

    slice.template scan_run<Kind>(before, job_.op);
    __syncwarp();
    slice.store_to(job_.out);
    __syncwarp();  // the next round loads into this slice
  }

 private:
  [[nodiscard]] __device__ int tile_items() const { return job_.run * Warps * warp_size; }

  [[nodiscard]] __device__ warp_slice<T> slice_of(const held_tile<T>& tile) const {
    const int offset = warp_id() * warp_size * job_.run;
    T* stage = reinterpret_cast<T*>(&shared_ + 1) + tile.round % scan_stages * tile_items();
    return {stage + offset, job_.run, std::int64_t{tile.index} * tile_items() + offset, n_};
  }

  [[nodiscard]] __device__ maybe<T>* warp_totals(const held_tile<T>& tile) const {
    return shared_.warp_totals[tile.round % (scan_stages + 1)];
  }

  [[nodiscard]] __device__ maybe<T>* level_totals(const held_tile<T>& tile) const {
    return shared_.level_totals[tile.round & 1];
  }

  const Job& job_;
  scan_shared<T, Warps>& shared_;
  std::int64_t n_;
};

}  // namespace weft::detail::device
