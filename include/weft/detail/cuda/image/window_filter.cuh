// A filter that needs a whole window. A thread takes one column of one channel of the staged tile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/image/stage.cuh>

namespace weft::detail {
namespace device {

// Shared memory holds the staged input, the output, and then the filter's weights or counters.
struct window_layout {
  stage_layout in;
  stage_layout out;
  int workspace;
};

template <cuda_policy Policy, class Source, class Out, class Filter>
__global__ void __launch_bounds__(tuning_for<Policy>::window_filter::max_threads)
    filter_window_tiles(const __grid_constant__ filter_job<Source, Out, Filter> job, image_tiling tiles,
                        window_layout layout) {
  using T = source_channel_t<Source>;
  constexpr int channels = source_channels<Source>;
  std::byte* const shared = &dynamic_shared<std::byte>();
  auto* const weights = reinterpret_cast<float*>(shared + layout.workspace);
  const image_tile tile = tiles[blockIdx.x];
  const auto in = layout.in.rows_in<T>(shared);
  const auto out = layout.out.rows_in<Out>(shared + layout.in.size);
  const int rows = (tile.rows + window_row_step - 1) & -window_row_step;
  pdl_wait();

  device::stage_image_tile(job.in, {tile.corner, rows, tile.cols}, job.window, in);
  device::stage_weights(job, weights, job.window.rows * job.window.cols);
  finish_staging();
  if (thread_id() < tile.cols * channels) {
    // Each thread's counters lie in a bank of their own.
    Filter::run(window_column<T, Out, channels>{
        {in[-job.window.above()] + (thread_id() - job.window.left() * channels), in.pitch},
        {out.corner + thread_id(), out.pitch},
        rows,
        job.window,
        weights,
        reinterpret_cast<std::uint16_t*>(shared + layout.workspace) + 2 * thread_id(),
        2 * thread_count()});
  }
  __syncthreads();
  device::store_image_tile(job.out, tile, [&](int row) { return out[row]; });
}

}  // namespace device

template <cuda_policy Policy, class Source, class Out, class Filter>
void window_filter(const Policy& policy, argument window_name, const filter_job<Source, Out, Filter>& job) {
  using Tuning = typename device::tuning_for<Policy>::window_filter;
  using Pixel = typename Source::pixel_type;
  constexpr int channels = channel_count<Pixel>;
  constexpr int step = device::tile_col_step<Pixel, pixel<Out, channels>>;
  constexpr int max_threads = Filter::counters > 0 ? Tuning::counting_threads : Tuning::max_threads;
  const image_shape shape = job.out.shape;
  auto rows =
      static_cast<int>(round_up(min(shape.rows, Tuning::max_tile_bytes / max_threads /
                                                    static_cast<int>(max(sizeof(Pixel) / channels, sizeof(Out)))),
                                window_row_step));
  auto cols = static_cast<int>(min<std::int64_t>(max_threads / channels / step * step, round_up(shape.cols, step)));
  const auto threads = [&] { return static_cast<int>(round_up(cols * channels, device::warp_size)); };
  const auto layout = [&] {
    const auto in = device::stage_layout::of<Pixel>(rows, cols, job.window);
    const auto out = device::stage_layout::of<pixel<Out, channels>>(rows, cols);
    return device::window_layout{in, out, in.size + out.size};
  };
  const auto bytes = [&] {
    return layout().workspace + (Filter::has_weights ? job.window.rows * job.window.cols * sizeof(float)
                                                     : threads() * Filter::counters * sizeof(std::uint16_t));
  };

  // A small picture gets short tiles, to fill the GPU. Then the tile shrinks until it fits in shared memory.
  while (rows > window_row_step &&
         image_tiling(shape, rows, cols).count() < device::sm_count() * Tuning::min_blocks_per_sm)
    rows -= window_row_step;
  const auto limit = static_cast<std::size_t>(device::shared_limit() - device::padded_static_shared_bytes);
  while (bytes() > limit && (cols > step || rows > window_row_step)) {
    const bool narrows = cols > step && (cols > rows || rows == window_row_step);
    cols -= narrows ? step : 0;
    rows -= narrows ? 0 : window_row_step;
  }
  if (bytes() > limit) {
    detail::reject(window_name, "gives a window of ", job.window.rows, " x ", job.window.cols, ", which needs ",
                   bytes(), " bytes of shared memory, but this GPU has ", limit);
  }
  const image_tiling tiles(shape, rows, cols);
  device::launch(policy, device::filter_window_tiles<Policy, Source, Out, Filter>,
                 {tiles.count(), threads(), bytes(), true}, job, tiles, layout());
}

}  // namespace weft::detail
