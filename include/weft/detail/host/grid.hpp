// `for_each_cell` and stencils over two-dimensional grids of cells, on the host.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/stencil.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <host_policy Policy, class Function>
void for_each_cell(const Policy& policy, std::int64_t rows, std::int64_t cols, Function function) {
  host::run(policy, host::chunks(rows * cols, 1), [&](host::chunk piece) {
    for (std::int64_t row = piece.begin / cols; row * cols < piece.end; ++row) {
      const std::int64_t end = std::min(piece.end - row * cols, cols);
      for (std::int64_t col = std::max<std::int64_t>(piece.begin - row * cols, 0); col < end; ++col) function(row, col);
    }
  });
}

// Each thread copies a tile and its halo to its own scratch, and computes the output cells from there.
template <host_policy Policy, class T, class Out, class Function>
void apply_stencil(const Policy& policy, const stencil_job<T, Out, Function>& job) {
  constexpr tile_shape full_tile{.rows = 32, .cols = 256};
  const tiling tiles{job.in.rows, job.in.cols, full_tile};
  const tile_shape max_padded = tiles[0].shape.with_halo(job.radius);
  const host::chunks pieces(tiles.count(), 1, Policy::scheduler::threads());
  const auto stages = detail::scratch<T>(policy, pieces.count() * max_padded.area());
  host::run(policy, pieces, [&](host::chunk piece) {
    T* staged = stages.data() + piece.index * max_padded.area();
    for (std::int64_t index = piece.begin; index < piece.end; ++index) {
      const grid_tile tile = tiles[index];
      const tile_shape padded = tile.shape.with_halo(job.radius);
      for (int row = 0; row < padded.rows; ++row) {
        for (int col = 0; col < padded.cols; ++col) {
          const T* source = job.source(tile.row + row - job.radius, tile.col + col - job.radius);
          staged[row * max_padded.cols + col] = source == nullptr ? job.padding : *source;
        }
      }
      for (int row = 0; row < tile.shape.rows; ++row) {
        for (int col = 0; col < tile.shape.cols; ++col)
          job.apply(host::accessor{}, staged, max_padded.cols, tile, row, col);
      }
    }
  });
}

}  // namespace weft::detail
