// Cuts a band into rectangular tiles, one for each block.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/shaped_ref.hpp>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

struct band_tile {
  std::int64_t row;
  std::int64_t col;
  band<int> stored;  // in the tile's own coordinates
  bool exists;
};

// Each row of tiles gets as many blocks as the longest needs. Those left over find no tile, which costs little.
struct band_tiles {
  band<std::int64_t> stored;
  int height;  // both are powers of two
  int width;

  [[nodiscard]] __host__ __device__ band_tiles transposed() const { return {stored.transposed(), width, height}; }

  // The columns of tiles that have a stored element in the same row of tiles as `row`.
  [[nodiscard]] __device__ extent tiles_beside(std::int64_t row) const {
    const std::int64_t top = row & -std::int64_t{height};
    const extent cols = stored.columns_of(extent{top, top + height});
    const int shift = __ffs(width) - 1;
    return cols.size() == 0 ? extent{0, 0} : extent{cols.begin >> shift, (cols.end + width - 1) >> shift};
  }

  [[nodiscard]] std::int64_t most_across() const {
    return min(ceil_div(stored.cols, width),
               ceil_div(max<std::int64_t>(stored.diagonals(), 0) + height - 1, width) + 1);
  }

  [[nodiscard]] std::int64_t blocks() const { return ceil_div(stored.rows, height) * most_across(); }

  [[nodiscard]] __device__ band_tile of_block(unsigned across) const {
    const std::int64_t row = std::int64_t{blockIdx.x / across} * height;
    const extent tiles = tiles_beside(row);
    const std::int64_t tile = tiles.begin + blockIdx.x % across;
    return {row, tile * width, stored.tile(row, tile * width, height, width), tile < tiles.end};
  }
};

}  // namespace weft::detail::device
