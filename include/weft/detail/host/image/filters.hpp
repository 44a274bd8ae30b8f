// Image filters on the host. Each thread copies a tile and its halo to its own scratch, and filters that.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/image/pixels.hpp>

namespace weft::detail {
namespace host {

inline constexpr int filter_tile_rows = 64;

// Calls `body(tile, staged, weights, workspace)` for each tile. `staged` starts at the top left of the first window,
// and has a whole number of `window_row_step`s. Each thread has `workspace_size(row_size)` elements to itself.
template <class Work, host_policy Policy, class Job, class Size, class Body>
void for_each_staged_tile(const Policy& policy, const Job& job, int weight_count, const Size& workspace_size,
                          const Body& body) {
  using T = typename Job::in_type;
  const image_shape shape = job.out.shape;
  const image_tiling tiles(shape, static_cast<int>(round_up(min(shape.rows, filter_tile_rows), window_row_step)),
                           min(shape.cols, 256));
  const int pitch = (tiles.cols() + job.window.cols - 1) * Job::channels;
  const std::int64_t staged_size = std::int64_t{pitch} * (tiles.rows() + job.window.rows - 1);
  const chunks pieces(tiles.count(), 1, Policy::scheduler::threads());
  const auto stages = detail::scratch<T>(policy, pieces.count() * staged_size);
  const auto workspaces = detail::scratch<Work>(policy, pieces.count() * workspace_size(pitch));
  const auto weights = detail::scratch<float>(policy, weight_count);
  if constexpr (decltype(job.filter)::has_weights) {
    for (int i = 0; i < weight_count; ++i) weights.data()[i] = job.filter.weight(accessor{}, job.window, i);
  }
  host::run(policy, pieces, [&](chunk piece) {
    const pitched_rows<T> staged{stages.data() + piece.index * staged_size, pitch};
    const auto in = job.in;
    for (std::int64_t index = piece.begin; index < piece.end; ++index) {
      const image_tile tile = tiles[index];
      const image_place first = tile.corner.moved(-job.window.above(), -job.window.left());
      const int cols = tile.cols + job.window.cols - 1;
      for (int row = 0; row < round_up(tile.rows, window_row_step) + job.window.rows - 1; ++row) {
        for (int col = 0; col < cols; ++col) {
          const auto value = in.at(accessor{}, first.image, first.row + row, first.col + col);
          for (int c = 0; c < Job::channels; ++c) staged[row][col * Job::channels + c] = value[c];
        }
      }
      body(tile, pitched_rows<const T>{staged.corner, pitch}, weights.data(),
           workspaces.data() + piece.index * workspace_size(pitch));
    }
  });
}

// Sets `count` results, whose tap k is `value_at(k, i)`. The inner loop is one that a compiler can vectorise.
template <class Filter, class Value, class ValueAt>
void filter_row(Value* results, int count, const float* weights, int taps, const ValueAt& value_at) {
  for (int i = 0; i < count; ++i) results[i] = Filter::identity;
  for (int k = 0; k < taps; ++k) {
    const float weight = Filter::has_weights ? weights[k] : 0;
    for (int i = 0; i < count; ++i) results[i] = detail::add_tap<Filter>(results[i], weight, value_at(k, i));
  }
}

}  // namespace host

template <host_policy Policy, class Source, class Out, class Filter>
bool try_separable_filter(const Policy& policy, const filter_job<Source, Out, Filter>& job) {
  using Value = typename Filter::value_type;
  constexpr int channels = source_channels<Source>;
  const window_size window = job.window;
  const auto filter_tile = [&](const image_tile& tile, auto staged, const float* weights, Value* down) {
    Value* const across = down + staged.pitch;
    for (int row = 0; row < tile.rows; ++row) {
      host::filter_row<Filter>(down, (tile.cols + window.cols - 1) * channels, weights, window.rows,
                               [&](int tap, int i) { return Filter::start(staged[row + tap][i]); });
      host::filter_row<Filter>(across, tile.cols * channels, weights + window.rows, window.cols,
                               [&](int tap, int i) { return down[i + tap * channels]; });
      for (int col = 0; col < tile.cols; ++col) {
        job.out.set(tile.corner.moved(row, col), detail::make_pixel<pixel<Out, channels>>([&](int c) {
                      return job.filter.template finish<Out>(across[col * channels + c]);
                    }));
      }
    }
  };
  host::for_each_staged_tile<Value>(
      policy, job, window.rows + window.cols, [](int row_size) { return 2 * row_size; }, filter_tile);
  return true;
}

template <host_policy Policy, class Source, class Out, class Filter>
void window_filter(const Policy& policy, argument /*window_name*/, const filter_job<Source, Out, Filter>& job) {
  constexpr int channels = source_channels<Source>;
  const auto filter_tile = [&](const image_tile& tile, auto staged, const float* weights, std::uint16_t* counters) {
    Out results[host::filter_tile_rows];
    const auto rows = static_cast<int>(round_up(tile.rows, window_row_step));
    for (int i = 0; i < tile.cols * channels; ++i) {
      Filter::run(window_column<source_channel_t<Source>, Out, channels>{
          {staged.corner + i, staged.pitch}, {results, 1}, rows, job.window, weights, counters, 2});
      for (int row = 0; row < tile.rows; ++row)
        job.out.address(tile.corner.moved(row, i / channels))[i % channels * job.out.channel_stride] = results[row];
    }
  };
  host::for_each_staged_tile<std::uint16_t>(
      policy, job, Filter::has_weights ? job.window.rows * job.window.cols : 0,
      [](int /*row_size*/) { return Filter::counters; }, filter_tile);
}

}  // namespace weft::detail
