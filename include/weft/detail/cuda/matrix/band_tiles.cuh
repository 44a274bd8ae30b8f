// Cuts a band into rectangular tiles, one for each block.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/band_ref.hpp>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

struct band_tile {
  std::int64_t row;
  std::int64_t col;
  band<int> stored;  // in the tile's own coordinates
  bool exists;
};

// Each row of tiles gets as many blocks as the longest row needs. The extra blocks find no tile and exit at once, which
// costs little.
struct band_tiles {
  band<std::int64_t> stored;
  int height;  // the height and the width are powers of two
  int width;

  [[nodiscard]] __host__ __device__ band_tiles transposed() const { return {stored.transposed(), width, height}; }

  // In the row of tiles that contains `row`, the range of tiles that have a stored element.
  [[nodiscard]] __device__ extent tile_cols_of(std::int64_t row) const {
    const std::int64_t top = row & -std::int64_t{height};
    const extent cols = stored.columns_of(extent{top, top + height});
    const int shift = __ffs(width) - 1;
    return cols.size() == 0 ? extent{0, 0} : extent{cols.begin >> shift, (cols.end + width - 1) >> shift};
  }

  // An upper bound on the size of `tile_cols_of`.
  [[nodiscard]] std::int64_t blocks_per_row() const {
    return min(ceil_div(stored.cols, width),
               ceil_div(max<std::int64_t>(stored.diagonals(), 0) + height - 1, width) + 1);
  }

  [[nodiscard]] std::int64_t blocks() const { return ceil_div(stored.rows, height) * blocks_per_row(); }

  // This block's tile. `blocks_in_row` is `blocks_per_row()`, which the host computes.
  [[nodiscard]] __device__ band_tile of_block(unsigned blocks_in_row) const {
    const std::int64_t row = std::int64_t{blockIdx.x / blocks_in_row} * height;
    const extent tiles = tile_cols_of(row);
    const std::int64_t tile = tiles.begin + blockIdx.x % blocks_in_row;
    return {row, tile * width, stored.tile(row, tile * width, height, width), tile < tiles.end};
  }
};

}  // namespace weft::detail::device
