// Writes a lazy picture on the GPU. Each tile passes through shared memory, so that it is read in whatever order suits
// the source, and still stored in whole chunks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/arch/architecture.cuh>
#include <weft/detail/cuda/image/stage.cuh>

namespace weft::detail {
namespace device {

// A thread reads its pixels one after another, so the block first starts all that it will read on its way to L2.
template <int Step, class Source>
__device__ void prefetch_tile(const Source& in, const image_tile& tile) {
  device::for_each_in_block(tile.rows, (tile.cols + Step - 1) / Step, [&](int row, int index) {
    detail::visit_addresses(accessor{}, in, tile.corner.moved(row, index * Step),
                            [](const void* address) { prefetch_l2(address); });
  });
}

template <cuda_policy Policy, class Source, class Target, class Tuning = typename tuning_for<Policy>::map_pixels>
__global__ void __launch_bounds__(Tuning::threads, device::blocks_within_sm(Tuning::blocks_per_sm, Tuning::threads))
    map_pixel_tiles(const __grid_constant__ Source in, Target out, image_tiling tiles, stage_layout layout) {
  const image_tile tile = tiles[blockIdx.x];
  const auto staged = layout.rows_in<source_channel_t<Source>>(&dynamic_shared<std::byte>());
  pdl_wait();
  if constexpr (!is_image_ref<Source>) device::prefetch_tile<Tuning::prefetch_step>(in, tile);
  device::stage_image_tile(in, tile, {}, staged);
  finish_staging();
  device::store_image_tile(out, tile, [&](int row) { return staged[row]; });
}

}  // namespace device

template <cuda_policy Policy, class Source, class Out, int Channels>
void map_pixels(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) {
  using Tuning = typename device::tuning_for<Policy>::map_pixels;
  using Pixel = pixel<Out, Channels>;
  constexpr int max_area = min<int>(
      Tuning::max_tile_bytes / sizeof(Pixel),
      Tuning::threads * (Source::reads_runs ? Tuning::run_pixels_per_thread : Tuning::column_pixels_per_thread));
  constexpr int max_cols = min(Source::reads_runs ? Tuning::max_run_cols : Tuning::threads, max_area / 16 * 16);
  const auto cols =
      static_cast<int>(min<std::int64_t>(round_up(out.shape.cols, device::tile_col_step<Pixel>), max_cols));
  // A small picture gets smaller tiles, to fill the GPU.
  const auto area = clamp<std::int64_t>(
      out.shape.count * out.shape.area() / (device::sm_count() * Tuning::min_blocks_per_sm), Tuning::threads, max_area);
  const int rows = clamp(static_cast<int>(area) / cols, 1, out.shape.rows);
  const image_tiling tiles(out.shape, rows, cols);
  const auto layout = device::stage_layout::of<Pixel>(rows, cols);
  device::launch(policy, device::map_pixel_tiles<Policy, Source, image_ref<Out, Channels>>,
                 {tiles.count(), Tuning::threads, static_cast<std::size_t>(layout.size), true}, in, out, tiles, layout);
}

}  // namespace weft::detail
