// One merge pass: a first kernel finds where each tile starts in the runs, and a second kernel merges the tiles.
//
// A `Pass` has the number of `ways`, and its `at(tile, tile_size)` returns a `tile_of_merge`: the tile's runs, where
// their merge starts in the output, and which part of that merge the tile writes.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/merge/tile.cuh>

namespace weft::detail::device {

template <class Runs>
struct tile_of_merge {
  Runs runs;
  std::int64_t merge_begin;
  std::int64_t skipped;    // the outputs of this merge that earlier tiles write
  std::int64_t remaining;  // the outputs that this tile and later ones write
};

template <class Pass, class Before>
struct split_tile {
  Pass pass;
  Before before;
  int tile_size;
  split<Pass::ways>* splits;

  __device__ void operator()(std::int64_t index) const {
    const auto tile = pass.at(index, tile_size);
    if (tile.remaining > 0) splits[index] = device::find_split(tile.runs, tile.skipped, before);
  }
};

// Checks the split points of one merge. Each was found independently, so they may cross if the runs are not sorted or
// the comparator is not a strict weak order. The split points form a binary tree. If one does not lie between its two
// ancestors, all the tiles between those ancestors see that, and copy their items unmerged. So every item still goes to
// exactly one place.
template <class Runs>
class split_tree {
 public:
  static constexpr int ways = Runs::ways;

  __device__ split_tree(const tile_of_merge<Runs>& job, const split<ways>* splits, int tile_size)
      : job_(job),
        tile_size_(tile_size),
        mine_(job.skipped / tile_size),
        tiles_(mine_ + ceil_div(job.remaining, tile_size)),
        splits_(splits + block_id() - mine_) {}

  // Returns log2 of the number of tiles that fall back to a copy together with this one, which is usually 0. A whole
  // warp must call this.
  [[nodiscard]] __device__ int fallback_level() const {
    const std::int64_t half = std::int64_t{1} << lane_id();
    const std::int64_t low = mine_ & -(2 * half);
    bool rises = true;
    if (low + half < tiles_) {
      const split<ways> first = at(low);
      const split<ways> middle = at(low + half);
      const split<ways> last = at(low + 2 * half);
#pragma unroll
      for (int run = 0; run < ways; ++run)
        rises &= first.taken[run] <= middle.taken[run] && middle.taken[run] <= last.taken[run];
    }
    return warp_size - __clz(static_cast<int>(ballot(!rises)));
  }

  // Writes the tile's items unmerged, in the order of their runs. The whole block must call this.
  template <class Key, class Out>
  __device__ void copy_unmerged(const Out& out) const {
    const std::int64_t fallback_tiles = std::int64_t{1} << fallback_level();
    const std::int64_t low = mine_ & -fallback_tiles;
    const split<ways> first = at(low);
    const split<ways> last = at(low + fallback_tiles);
#pragma unroll 1
    for (int i = thread_id(); i < min<std::int64_t>(job_.remaining, tile_size_); i += thread_count()) {
      std::int64_t rank = (mine_ - low) * tile_size_ + i;
      int source = 0;
      std::int64_t position = 0;
#pragma unroll
      for (int run = 0; run < ways; ++run) {
        source = rank >= 0 ? run : source;
        position = rank >= 0 ? first.taken[run] + rank : position;
        rank -= last.taken[run] - first.taken[run];
      }
      const std::int64_t output_index = job_.merge_begin + job_.skipped + i;
      device::write(out.keys, output_index, job_.runs.template key<Key>(source, position));
      if constexpr (Out::has_values) device::write(out.values, output_index, job_.runs.value(source, position));
    }
  }

 private:
  [[nodiscard]] __device__ split<ways> at(std::int64_t tile) const {
    split<ways> found;
#pragma unroll
    for (int run = 0; run < ways; ++run)
      found.taken[run] = tile < tiles_ ? splits_[tile].taken[run] : job_.runs.count(run);
    return found;
  }

  const tile_of_merge<Runs>& job_;
  int tile_size_;
  std::int64_t mine_;
  std::int64_t tiles_;
  const split<ways>* splits_;
};

template <cuda_policy Policy, class Config, class Pass, class Out, class Before>
__global__ void __launch_bounds__(Config::threads)
    merge_tiles(Pass pass, Out out, Before before, const split<Pass::ways>* splits) {
  constexpr int ways = Pass::ways;
  constexpr int per_thread = Config::items_per_thread;
  pdl_wait();
  const auto job = pass.at(block_id(), Config::tile);
  if (job.remaining <= 0) return;
  const split<ways> first = splits[block_id()];
  const bool is_last = job.remaining <= Config::tile;

  // The clamp keeps the tile within its bounds even if the runs are not sorted.
  merge_tile<Config, Before> tile(before);
  int starts[ways + 1] = {};
#pragma unroll
  for (int run = 0; run < ways; ++run) {
    const std::int64_t end = is_last ? job.runs.count(run) : splits[block_id() + 1].taken[run];
    starts[run + 1] =
        starts[run] + static_cast<int>(clamp<std::int64_t>(end - first.taken[run], 0, Config::tile - starts[run]));
  }
#pragma unroll
  for (int run = 0; run < ways; ++run) {
    job.runs.with_keys(run, [&](const auto& keys, std::int64_t begin) {
      tile.start_load(keys, begin + first.taken[run], starts[run + 1] - starts[run], starts[run]);
    });
  }
  const bool splits_disagree = warp_id() == 0 && split_tree(job, splits, Config::tile).fallback_level() != 0;
  finish_staging();

  const int output = thread_id() * per_thread;
  if constexpr (ways == 4) {
    const int second_from = (starts[2] + per_thread - 1) / per_thread * per_thread;
    const bool second = output >= second_from;
    tile.template merge<true>(second ? starts[2] : 0, second ? starts[3] : starts[1], second ? starts[4] : starts[2],
                              second ? output - second_from + starts[2] : output);
    tile.finish_level();
  }
  tile.template merge<ways == 2>(0, starts[ways / 2], starts[ways], output);
  tile.finish_level();

  if (device::block_any(splits_disagree || tile.threads_disagree())) [[unlikely]]
    return split_tree(job, splits, Config::tile).template copy_unmerged<typename Before::key>(out);
  tile.template store<false>(out, job.merge_begin + job.skipped, starts[ways], [&](auto source) {
    int run = 0;
    std::int64_t shift = first.taken[0];
#pragma unroll
    for (int next = 1; next < ways; ++next) {
      if (source < starts[next]) continue;
      run = next;
      shift = first.taken[next] - starts[next];
    }
    return job.runs.value(run, shift + source);
  });
}

// `splits` must have one element for each tile.
template <class Config, cuda_policy Policy, class Pass, class Out, class Before>
void merge_pass(const Policy& policy, const Pass& pass, const Out& out, const Before& before, std::int64_t tiles,
                split<Pass::ways>* splits) {
  detail::for_each_index(policy, {tiles}, split_tile<Pass, Before>{pass, before, Config::tile, splits});
  device::launch(policy, merge_tiles<Policy, Config, Pass, Out, Before>,
                 {tiles, Config::threads, merge_tile<Config, Before>::shared_bytes, true}, pass, out, before, splits);
}

}  // namespace weft::detail::device
