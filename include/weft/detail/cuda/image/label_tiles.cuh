// The first step of connected components on the GPU. A thread packs one word, and its block joins the runs of a tile in
// shared memory, so that only the tiles' seams are left for global memory.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/image/stage.cuh>

namespace weft::detail {
namespace device {

inline constexpr int words_per_label_tile = packed_pictures::tile_rows * packed_pictures::tile_words;

template <cuda_policy Policy, class Source>
__global__ void __launch_bounds__(words_per_label_tile)
    join_runs_in_tiles(const __grid_constant__ Source in, image_tiling tiles, packed_pictures out) {
  constexpr int across = packed_pictures::tile_words;
  __shared__ std::uint32_t bits[words_per_label_tile];
  constexpr unsigned pitch = max_runs_per_word + 1;  // against bank conflicts
  __shared__ std::uint32_t parents[words_per_label_tile * pitch];
  const run_forest<std::uint32_t*> forest{parents};
  const image_tile tile = tiles[blockIdx.x];
  const int row = thread_id() / across;
  const int col = thread_id() % across;
  const bool is_inside = row < tile.rows && col < tile.cols;
  pdl_wait();

  const packed_word word{is_inside ? detail::pack_word(accessor{}, in, tile.corner.moved(row, col)) : 0,
                         threadIdx.x * pitch};
  bits[thread_id()] = word.bits;
  for (int run = 0; run < word.run_count(); ++run) forest.parent(word.node(run)) = word.node(run);
  __syncthreads();

  const auto word_at = [&](int rows, int cols) {
    const std::uint32_t index = threadIdx.x + rows * across + cols;
    return row + rows >= 0 && col + cols >= 0 && col + cols < across ? packed_word{bits[index], index * pitch}
                                                                     : packed_word{};
  };
  forest.join(word, packed_pictures::words_before(word_at), out.joins_diagonals);
  __syncthreads();

  if (!is_inside) return;
  const std::uint32_t first = out.index_of(tile.corner);
  const std::uint32_t own = out.index_of(tile.corner.moved(row, col));
  std::uint32_t roots = 0;
  for (int run = 0; run < word.run_count(); ++run) {
    const std::uint32_t root = forest.settled_root(word.node(run));
    const std::uint32_t index = root / pitch;
    out.forest.parents.of(own, run) =
        (first + index / across * out.shape.cols + index % across) * max_runs_per_word + root % pitch;
    roots |= root == word.node(run) ? 1U << run : 0;
  }
  out.bits[own] = word.bits;
  out.inner_runs[own] = roots;
}

}  // namespace device

template <cuda_policy Policy, class Source>
void label_tiles(const Policy& policy, const Source& in, const packed_pictures& out) {
  const image_tiling tiles(out.shape, packed_pictures::tile_rows, packed_pictures::tile_words);
  device::launch(policy, device::join_runs_in_tiles<Policy, Source>,
                 {.blocks = tiles.count(), .threads = device::words_per_label_tile, .dependent_launch = true}, in,
                 tiles, out);
}

}  // namespace weft::detail
