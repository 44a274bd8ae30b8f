// Finds a tile of lines in global memory, and the runs in a tile.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/lines/tiling.cuh>

namespace weft::detail::device {

// A tile's place in the tensor, and its size, which is smaller at the tensor's edges.
struct tile_place {
  unsigned group;  // numbers the tiles that have the same rows
  unsigned row_tile;
  std::int64_t first_slab;
  std::int64_t first_row;
  std::int64_t first_col;
  int slabs;
  int rows;
  int cols;

  // Rows vary slowest, so that the earlier parts of a line are done long before the later ones need them.
  __device__ tile_place(const line_layout& lines, const line_tiling& tiling, unsigned index)
      : group(index), row_tile(tiling.by_tiles_per_row_tile.divide(group)) {
    unsigned col_tile = group;
    first_slab = std::int64_t{tiling.by_col_tiles.divide(col_tile)} * tiling.slabs;
    first_row = std::int64_t{row_tile} * tiling.rows;
    first_col = std::int64_t{col_tile} * tiling.cols;
    slabs = static_cast<int>(min<std::int64_t>(lines.slabs - first_slab, tiling.slabs));
    rows = static_cast<int>(min<std::int64_t>(lines.along.extent - first_row, tiling.rows));
    cols = static_cast<int>(min<std::int64_t>(lines.inner.extent - first_col, tiling.cols));
  }

  [[nodiscard]] __device__ int items() const { return slabs * rows * cols; }
  [[nodiscard]] __device__ int strips(const tile_walk& walk) const { return slabs * (walk.by_rows ? rows : cols); }
  [[nodiscard]] __device__ int strip_items(const tile_walk& walk) const { return walk.by_rows ? cols : rows; }
};

// Neighbouring runs lie in neighbouring lines, if a slab has several.
struct line_run {
  unsigned slab;
  unsigned col;
  unsigned index;  // among its line's runs
  int first_row;
  int items;  // 0 outside the tensor
  int first;  // in the tile

  __device__ line_run(const line_tiling& tiling, const tile_place& place, int number)
      : col(static_cast<unsigned>(number)), index(tiling.by_cols.divide(col)) {
    slab = tiling.by_runs.divide(index);
    first_row = static_cast<int>(index) * tiling.run_items;
    const bool is_inside = static_cast<int>(slab) < place.slabs && static_cast<int>(col) < place.cols;
    items = is_inside ? clamp(place.rows - first_row, 0, tiling.run_items) : 0;
    first = (static_cast<int>(slab) * tiling.rows + first_row) * tiling.cols + static_cast<int>(col);
  }

  [[nodiscard]] __device__ int line(const line_tiling& tiling) const {
    return static_cast<int>(slab * tiling.cols + col);
  }
};

// Returns where a slab of the tile starts in the input or in the output.
template <bool IsOutput>
__device__ std::int64_t start_of_slab(const line_layout& lines, const tile_place& place, unsigned slab) {
  const line_start start = lines.start_of(place.first_slab + slab, place.first_col);
  return IsOutput ? start.out + place.first_row * lines.along.out_stride
                  : start.in + place.first_row * lines.along.in_stride;
}

// Prefetches the input of a later block into L2, because a scan's look-back waits for the slowest of all earlier loads.
template <class In>
__device__ void prefetch_later_tile(const line_layout& lines, const line_tiling& tiling, const In& in) {
  const unsigned later = blockIdx.x + tiling.prefetch_distance;
  if (!tiling.in.is_contiguous || later >= gridDim.x || thread_id() != warp_size) return;
  const tile_place place(lines, tiling, later);
  device::prefetch_arrays(in, device::start_of_slab<false>(lines, place, 0), place.items());
}

}  // namespace weft::detail::device
