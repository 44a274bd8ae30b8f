// Maps a block's index to its output tile, its split of k and its matrix of the batch.
#pragma once

#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/matrix/fast_divmod.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

struct tile_coordinates {
  unsigned batch_index;
  unsigned split;
  unsigned row;  // in tiles
  unsigned col;
};

// A threadblock swizzle: tiles are numbered column by column within bands of `BandRows` rows of tiles, so that the
// blocks of one wave share their operands in L2.
template <std::int64_t BandRows>
class tile_scheduler {
 public:
  tile_scheduler(std::int64_t tiles_down, std::int64_t tiles_across, std::int64_t splits, std::int64_t batch_count)
      : count(checked(tiles_down * tiles_across * splits * batch_count)),
        tiles_per_matrix_(tiles_down * tiles_across),
        splits_(splits),
        tiles_per_band_(min(BandRows, tiles_down) * tiles_across),
        last_band_rows_((tiles_down - 1) % BandRows + 1),
        last_band_(static_cast<unsigned>((tiles_down - 1) / BandRows)) {}

  __device__ tile_coordinates operator[](unsigned index) const {
    unsigned split = tiles_per_matrix_.divide(index);
    const unsigned batch_index = splits_.divide(split);
    const unsigned band = tiles_per_band_.divide(index);
    unsigned row = band == last_band_ ? index : index % BandRows;
    const unsigned col = band == last_band_ ? last_band_rows_.divide(row) : index / BandRows;
    return {batch_index, split, static_cast<unsigned>(band * BandRows + row), col};
  }

  unsigned count;

 private:
  static unsigned checked(std::int64_t tiles) {
    require_grid_size_in_limit(tiles);
    return static_cast<unsigned>(tiles);
  }

  fast_divmod tiles_per_matrix_;
  fast_divmod splits_;
  fast_divmod tiles_per_band_;
  fast_divmod last_band_rows_;
  unsigned last_band_;
};

}  // namespace weft::detail::device
