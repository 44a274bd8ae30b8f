// Sorts an input of a few tiles in two launches. Blocks sort the tiles as leaves, and each item then finds its rank by
// a binary search in every other tile. The searches take quadratic time in the number of tiles, but they have no
// phases, and their time does not depend on the keys.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/sort/sort_leaves.cuh>

namespace weft::detail::device {

// Counts the items that belong before one of tile `own`, in `Searches` tiles from `first` on. The searches advance
// together, so that their loads overlap.
template <int Searches, class Items>
__device__ int rank_in_tiles(const Items& items, int n, int tile, int first, int own,
                             typename Items::ordered_bits ordered) {
  const typename Items::key* const keys = items.keys.spare;
  typename Items::ordered_bits limits[Searches];
  int ranks[Searches];
  int ends[Searches];
#pragma unroll
  for (int k = 0; k < Searches; ++k) {
    const bool ties_precede = first + k < own;
    limits[k] = ties_precede ? ordered : ordered - 1;
    ranks[k] = (first + k) * tile;
    ends[k] = ties_precede || (first + k > own && ordered > 0) ? min(ranks[k] + tile, n) : 0;
  }
#pragma unroll 1
  for (int step = 1 << (31 - ::__clz(tile)); step > 0; step /= 2) {
    typename Items::key probes[Searches];
#pragma unroll
    for (int k = 0; k < Searches; ++k) probes[k] = ranks[k] + step <= ends[k] ? keys[ranks[k] + step - 1] : 0;
#pragma unroll
    for (int k = 0; k < Searches; ++k) {
      if (ranks[k] + step <= ends[k] && items.order(probes[k]) <= limits[k]) ranks[k] += step;
    }
  }
  int rank = 0;
#pragma unroll
  for (int k = 0; k < Searches; ++k) rank += ranks[k] - (first + k) * tile;
  return rank;
}

// Merges the sorted tiles of the spare buffer into the original. A block takes 32 items, and its warps share the tiles.
template <cuda_policy Policy, class Items>
__global__ void merge_by_ranks(Items items, length whole, int tile) {
  using Tuning = typename Items::tuning::rank_merge;
  constexpr int searches = Tuning::searches_per_thread;
  __shared__ int ranks[(Tuning::tiles - 1) / searches + 1][warp_size];
  pdl_wait();
  pdl_launch_dependents();
  const auto n = static_cast<int>(whole.read());
  const int first = static_cast<int>(blockIdx.x) * warp_size;
  if (first >= n) return;
  const int index = min(first + lane_id(), n - 1);
  const int own = first / tile;
  const typename Items::key key = items.keys.spare[index];
  [[maybe_unused]] typename Items::value value{};
  if constexpr (Items::has_values) value = items.values.spare[index];
  ranks[warp_id()][lane_id()] =
      device::rank_in_tiles<searches>(items, n, tile, warp_id() * searches, own, items.order(key));
  __syncthreads();
  if (thread_id() >= min(n - first, warp_size)) return;
  int rank = index - own * tile;
#pragma unroll 1
  for (int warp = 0; warp < warp_count(); ++warp) rank += ranks[warp][lane_id()];
  items.keys.original[rank] = key;
  if constexpr (Items::has_values) items.values.original[rank] = value;
}

template <cuda_policy Policy, class Items>
class rank_merge_plan {
  using Tuning = typename Items::tuning::rank_merge;

 public:
  rank_merge_plan(const Policy& policy, const Items& items, length n) : policy_(policy), items_(items), n_(n) {}

  void lay_out(scratch_layout& layout) { items_.take_spares(layout, n_.bound); }

  void run() const {
    const auto wanted = max<std::int64_t>(ceil_div(n_.bound, Tuning::tiles), Tuning::min_tile_items);
    const auto tile = static_cast<int>(round_up(wanted, warp_size));
    const std::int64_t tiles = ceil_div(n_.bound, tile);
    device::launch_leaves(policy_, items_, leaf_list{.capacity = tile, .max_leaves = tiles}, n_);
    const auto threads = static_cast<int>(ceil_div(tiles, Tuning::searches_per_thread)) * warp_size;
    device::launch(policy_, merge_by_ranks<Policy, Items>, {ceil_div(n_.bound, warp_size), threads, 0, true}, items_,
                   n_, tile);
  }

 private:
  Policy policy_;
  Items items_;
  length n_;
};

}  // namespace weft::detail::device
