// The integral image, in squares of a warp's width. One kernel sums the rows and the columns of each square, scans turn
// those into what lies above and to the left of it, and a second kernel reads the picture again and writes the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/image/stage.cuh>
#include <weft/detail/cuda/lines/lines.cuh>
#include <weft/detail/tensor/shape.hpp>

namespace weft::detail {
namespace device {

// Both have a row for each row or column of squares, and a pixel for each line that crosses those.
template <class Sum, int Channels>
struct square_edges {
  image_ref<Sum, Channels> columns;
  image_ref<Sum, Channels> rows;
};

// A block stages a row of squares, and a warp takes each.
template <class Source>
struct staged_square {
  __device__ staged_square(const Source& in, const image_tiling& tiles, stage_layout layout) {
    const image_tile tile = tiles[blockIdx.x];
    staged = layout.rows_in<source_channel_t<Source>>(&dynamic_shared<std::byte>());
    pdl_wait();
    device::stage_image_tile(in, tile, {}, staged);
    finish_staging();
    staged.corner += warp_id() * warp_size * source_channels<Source>;
    corner = tile.corner.moved(0, warp_id() * warp_size);
    rows = tile.rows;
    cols = tile.cols - warp_id() * warp_size;
  }

  // Beyond the picture this is garbage, which reaches only sums that nothing uses.
  template <class Sum>
  [[nodiscard]] __device__ Sum at(int row, int col, int channel) const {
    return static_cast<Sum>(staged[row][col * source_channels<Source> + channel]);
  }

  pitched_rows<source_channel_t<Source>> staged;
  image_place corner;
  int rows;
  int cols;
};

template <cuda_policy Policy, class Source, class Sum, int Channels>
__global__ void __launch_bounds__(tuning_for<Policy>::integral::max_threads)
    sum_square_edges(const __grid_constant__ Source in, image_tiling tiles, stage_layout layout,
                     square_edges<Sum, Channels> edges) {
  const staged_square square(in, tiles, layout);
  if (square.cols <= 0) return;
  // Lanes start their rows at different columns, against bank conflicts.
  const int skew = lane_id() / 8 * static_cast<int>(4 / sizeof(source_channel_t<Source>));
  pixel<Sum, Channels> column{};
  pixel<Sum, Channels> row{};
#pragma unroll
  for (int i = 0; i < warp_size; ++i) {
    for (int c = 0; c < Channels; ++c) {
      column[c] += square.template at<Sum>(i, lane_id(), c);
      row[c] += square.template at<Sum>(lane_id(), (i + skew) & (warp_size - 1), c);
    }
  }
  const image_place corner = square.corner;
  if (lane_id() < square.cols)
    edges.columns.set({corner.image, corner.row / warp_size, corner.col + lane_id()}, column);
  if (lane_id() < square.rows) edges.rows.set({corner.image, corner.col / warp_size, corner.row + lane_id()}, row);
}

template <cuda_policy Policy, class Source, class Sum, class Out, int Channels>
__global__ void __launch_bounds__(tuning_for<Policy>::integral::max_threads)
    integrate_squares(const __grid_constant__ Source in, image_tiling tiles, stage_layout layout,
                      square_edges<Sum, Channels> edges, image_ref<Out, Channels> out) {
  const staged_square square(in, tiles, layout);
  if (square.cols <= 0) return;
  const image_place corner = square.corner;
  pixel<Sum, Channels> total{};
  pixel<Sum, Channels> left{};  // of this lane's row
  if (corner.row > 0 && lane_id() < square.cols)
    total = edges.columns.at(accessor{}, {corner.image, corner.row / warp_size - 1, corner.col + lane_id()});
  if (corner.col > 0 && lane_id() < square.rows)
    left = edges.rows.at(accessor{}, {corner.image, corner.col / warp_size - 1, corner.row + lane_id()});
  Out* target = out.address(corner.moved(0, min(lane_id(), square.cols - 1)));
#pragma unroll 4
  for (int row = 0; row < square.rows; ++row, target += out.row_stride) {
    for (int c = 0; c < Channels; ++c) {
      total[c] += device::warp_inclusive_scan(square.template at<Sum>(row, lane_id(), c), add{}) +
                  device::shuffle(left[c], row);
      if (lane_id() < square.cols) target[c * out.channel_stride] = static_cast<Out>(total[c]);
    }
  }
}

}  // namespace device

template <cuda_policy Policy, class Source, class Out, int Channels>
void integrate(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) {
  using Tuning = typename device::tuning_for<Policy>::integral;
  using Sum = integral_sum_t<Out>;
  using Pixel = typename Source::pixel_type;
  constexpr int side = device::warp_size;
  const image_shape shape = in.shape;
  const image_shape down{shape.count, static_cast<int>(ceil_div(shape.rows, side)), shape.cols};
  const image_shape across{shape.count, static_cast<int>(ceil_div(shape.cols, side)), shape.rows};
  const auto column_sums = detail::scratch<Sum>(policy, down.count * down.area() * Channels);
  const auto row_sums = detail::scratch<Sum>(policy, across.count * across.area() * Channels);
  const device::square_edges<Sum, Channels> edges{image_ref<Sum, Channels>::dense(column_sums.data(), down),
                                                  image_ref<Sum, Channels>::dense(row_sums.data(), across)};
  const auto scan = [&](const image_ref<Sum, Channels>& sums, int axis) {
    const auto tensor = tensor_shape{4, {shape.count, sums.shape.rows, sums.shape.cols, Channels}}.row_major();
    if (tensor.extents[axis] == 1) return;
    detail::scan_lines<scan_kind::inclusive, Sum>(policy, detail::lines_of(tensor, tensor, axis), sums.data, sums.data,
                                                  none{}, std::plus<>{});
  };

  const int cols =
      side * min<int>(Tuning::max_threads / side, Tuning::max_tile_bytes / (side * side * sizeof(Pixel)), across.rows);
  const image_tiling tiles(shape, side, cols);
  const auto layout = device::stage_layout::of<Pixel>(side, cols);
  const device::grid grid{tiles.count(), cols, static_cast<std::size_t>(layout.size), true};
  device::launch(policy, device::sum_square_edges<Policy, Source, Sum, Channels>, grid, in, tiles, layout, edges);
  scan(edges.columns, 1);
  scan(edges.columns, 2);
  scan(edges.rows, 1);
  device::launch(policy, device::integrate_squares<Policy, Source, Sum, Out, Channels>, grid, in, tiles, layout, edges,
                 out);
}

}  // namespace weft::detail
