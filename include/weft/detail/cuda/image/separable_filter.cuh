// A separable filter in one kernel. In both passes, a thread filters a run of 8 pixels in each of 4 neighbouring lines.
// The first pass stores its results transposed, so that the second also loads its 4 lines as one vector.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/image/byte_filter.cuh>
#include <weft/detail/cuda/image/stage.cuh>

namespace weft::detail {
namespace device {

inline constexpr int filter_run_length = 8;
inline constexpr int filter_lines = 4;

// How the values of a filter hold pixels. Most hold one.
template <class Filter>
struct value_packing {
  using filter = Filter;
  static constexpr int pixels = 1;

  template <class T>
  __device__ static auto pack(const packet<T, filter_lines> (&loaded)[1], int i) {
    return Filter::start(loaded[0][i]);
  }
  template <class Value>
  __device__ static Value unpack(Value value, int /*half*/) {
    return value;
  }
};

// Narrow keys go in pairs, one from each half of the tile's rows.
template <class T, bool IsMax>
  requires(sizeof(T) <= 2 && std::is_unsigned_v<T>)
struct value_packing<window_extreme<T, IsMax>> {
  struct filter : window_extreme<T, IsMax> {
    __device__ static std::uint32_t combine(std::uint32_t a, std::uint32_t b) {
      return IsMax ? detail::max_of_halves(a, b) : detail::min_of_halves(a, b);
    }
  };
  static constexpr int pixels = 2;

  // A byte is repeated, which keeps its order.
  __device__ static std::uint32_t pack(const packet<T, filter_lines> (&loaded)[2], int i) {
    const auto word = [&](int half) {
      return words_of<packet<T, filter_lines>>(loaded[half]).words[i * sizeof(T) / 4];
    };
    return ::__byte_perm(word(0), word(1), sizeof(T) == 1 ? 0x4400 + i * 0x1111 : 0x5410 + i % 2 * 0x2222);
  }
  __device__ static std::uint32_t unpack(std::uint32_t keys, int half) { return keys >> 16 * half; }
};

// Shared memory holds the staged input, which the output later replaces, the first pass's results, and the weights.
struct separable_layout {
  stage_layout in;
  int out_pitch;
  int lead;  // channels of the first pass that lie before the tile
  int partials;
  int partial_pitch;  // in vectors; it is odd, against bank conflicts
  int weights;
  int size;

  template <class Pixel, class OutPixel>
  static separable_layout of(int rows, int cols, window_size window, int pixels_per_value) {
    constexpr int channels = channel_count<Pixel>;
    separable_layout made{};
    made.in = stage_layout::of<Pixel>(rows, cols, window);
    made.out_pitch = static_cast<int>(round_up(cols * sizeof(OutPixel), 2 * chunk_bytes));
    made.lead = static_cast<int>(round_up(window.left() * channels, filter_lines));
    made.partials = max(made.in.size, made.out_offset(rows));
    made.partial_pitch = padded(made.partial_cols(cols, window, channels)) | 1;
    made.weights = made.partials + rows / pixels_per_value / filter_lines * made.partial_pitch * chunk_bytes;
    made.size = made.weights + (window.rows + window.cols) * static_cast<int>(sizeof(float));
    return made;
  }

  [[nodiscard]] __host__ __device__ int partial_cols(int cols, window_size window, int channels) const {
    return (lead + (cols + window.cols - 1 - window.left()) * channels + filter_lines - 1) & -filter_lines;
  }

  // Both of these add padding against bank conflicts.
  __host__ __device__ static int padded(int col) { return col + (col >> 3); }
  [[nodiscard]] __host__ __device__ int out_offset(int row) const { return row * out_pitch + (row >> 2) * chunk_bytes; }
};

template <class Source, class Out, class Filter>
class separable_tile_filter {
  using T = source_channel_t<Source>;
  using Packing = value_packing<Filter>;
  using Values = line_values<typename Filter::value_type, filter_lines>;
  static constexpr int channels = source_channels<Source>;
  static_assert(sizeof(Values) == chunk_bytes);

 public:
  __device__ separable_tile_filter(const filter_job<Source, Out, Filter>& job, const separable_layout& layout,
                                   const image_tile& tile)
      : job_(job), layout_(layout), tile_(tile) {}

  __device__ void run() const {
    device::stage_image_tile(job_.in, tile_, job_.window, layout_.in.rows_in<T>(shared()));
    device::stage_weights(job_, weights(), job_.window.rows + job_.window.cols);
    finish_staging();
    filter_columns();
    __syncthreads();
    filter_rows();
    __syncthreads();
    device::store_image_tile(job_.out, tile_, [&](int row) { return shared() + layout_.out_offset(row); });
  }

 private:
  __device__ static std::byte* shared() { return &dynamic_shared<std::byte>(); }
  [[nodiscard]] __device__ float* weights() const { return reinterpret_cast<float*>(shared() + layout_.weights); }
  [[nodiscard]] __device__ Values* partials(int row_group) const {
    return reinterpret_cast<Values*>(shared() + layout_.partials) + row_group * layout_.partial_pitch;
  }
  __device__ static int runs_in(int length) { return (length + filter_run_length - 1) >> 3; }
  [[nodiscard]] __device__ int runs_down() const {
    return runs_in((tile_.rows + Packing::pixels - 1) >> (Packing::pixels - 1));
  }

  __device__ void filter_columns() const {
    const int groups = layout_.partial_cols(tile_.cols, job_.window, channels) >> 2;
    device::for_each_in_block(runs_down(), groups, [&](int run, int group) {
      // The compiler would compute these again for each load.
      const int pitch = device::opaque_count(layout_.in.pitch);
      const int half = runs_down() * filter_run_length * pitch;
      const int first =
          device::opaque_count(layout_.in.corner + (run * filter_run_length - job_.window.above()) * pitch +
                               (group * filter_lines - layout_.lead) * static_cast<int>(sizeof(T)));
      Values results[filter_run_length];
      detail::filter_run<typename Packing::filter>(results, weights(), job_.window.rows, [&](int row) {
        packet<T, filter_lines> loaded[Packing::pixels];
#pragma unroll
        for (int h = 0; h < Packing::pixels; ++h)
          loaded[h] =
              packet<T, filter_lines>::load(reinterpret_cast<const T*>(shared() + (first + row * pitch + h * half)));
        Values values;
#pragma unroll
        for (int i = 0; i < filter_lines; ++i) values.lines[i] = Packing::pack(loaded, i);
        return values;
      });
#pragma unroll
      for (int k = 0; k < filter_run_length; ++k) {
        Values transposed;
#pragma unroll
        for (int i = 0; i < filter_lines; ++i) transposed.lines[i] = results[k / 4 * 4 + i].lines[k % 4];
        partials(2 * run + k / 4)[separable_layout::padded(group * filter_lines) + k % 4] = transposed;
      }
    });
  }

  __device__ void filter_rows() const {
    device::for_each_in_block(runs_in(tile_.cols) * channels, 2 * runs_down(), [&](unsigned run, int row_group) {
      const auto first = static_cast<int>(run / channels * filter_run_length * channels + run % channels);
      const Values* const in = partials(row_group);
      const int start = first + layout_.lead - job_.window.left() * channels;
      Values results[filter_run_length];
      detail::filter_run<typename Packing::filter>(
          results, weights() + job_.window.rows, job_.window.cols,
          [&](int col) { return in[separable_layout::padded(start + col * channels)]; });
#pragma unroll
      for (int line = 0; line < Packing::pixels * filter_lines; ++line) {
        const int half = line / filter_lines;
        const int i = line % filter_lines;
        const int top = (row_group + half * 2 * runs_down()) * filter_lines;
        Out* const out = reinterpret_cast<Out*>(shared() + layout_.out_offset(top) + i * layout_.out_pitch) + first;
        packet<Out, filter_run_length> finished;
#pragma unroll
        for (int k = 0; k < filter_run_length; ++k) {
          finished.set(k, job_.filter.template finish<Out>(Packing::unpack(results[k].lines[i], half)));
          if (channels > 1) out[k * channels] = finished[k];
        }
        if (channels == 1) finished.store(out);
      }
    });
  }

  const filter_job<Source, Out, Filter>& job_;
  const separable_layout& layout_;
  image_tile tile_;
};

template <cuda_policy Policy, class Job, class Tuning = typename tuning_for<Policy>::separable_filter>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_sm)
    filter_separable_tiles(const __grid_constant__ Job job, image_tiling tiles,
                           const __grid_constant__ separable_layout layout) {
  const image_tile tile = tiles[blockIdx.x];
  pdl_wait();
  separable_tile_filter(job, layout, tile).run();
}

}  // namespace device

template <cuda_policy Policy, class Source, class Out, class Filter>
bool try_separable_filter(const Policy& policy, const filter_job<Source, Out, Filter>& job) {
  using Tuning = typename device::tuning_for<Policy>::separable_filter;
  using Pixel = typename Source::pixel_type;
  constexpr int channels = channel_count<Pixel>;
  constexpr int step = device::tile_col_step<Pixel, pixel<Out, channels>>;
  constexpr int packed = device::value_packing<Filter>::pixels;
  constexpr int run = device::filter_run_length * packed;
  if constexpr (std::is_same_v<Pixel, pixel<std::uint8_t, channels>> && std::is_same_v<Out, std::uint8_t> &&
                requires(byte_weights bytes) { job.filter.as_bytes(job.window, bytes); }) {
    filter_job<Source, Out, byte_weights> in_bytes{job.in, job.out, job.window, {}};
    if (job.filter.as_bytes(job.window, in_bytes.filter) && device::try_byte_filter(policy, in_bytes)) return true;
  }
  const auto kernel = device::filter_separable_tiles<Policy, filter_job<Source, Out, Filter>>;
  const image_shape shape = job.out.shape;

  // The first pass has one run for each thread. A wide halo needs a wide tile, which then has fewer rows.
  const auto halo = static_cast<int>(2 * round_up(job.window.left() * channels, device::filter_lines));
  const auto width = [](int rows) { return Tuning::threads * run * device::filter_lines / rows; };
  int rows = min(Tuning::max_tile_rows * packed, static_cast<int>(round_up(shape.rows, run)));
  while (rows > run && 2 * halo > width(rows)) rows = static_cast<int>(round_up(rows / 2, run));
  auto cols = static_cast<int>(
      clamp<std::int64_t>((width(rows) - halo) / channels / step * step, step, round_up(shape.cols, step)));
  const auto layout = [&] {
    return device::separable_layout::of<Pixel, pixel<Out, channels>>(rows, cols, job.window, packed);
  };
  const int limit = device::shared_limit() - device::padded_static_shared_bytes;
  while (layout().size > limit && rows > run) rows -= run;
  while (layout().size > limit && cols > max(step, job.window.cols)) cols -= step;
  if (layout().size > limit) return false;

  const image_tiling tiles(shape, rows, cols);
  device::launch(policy, kernel, {tiles.count(), Tuning::threads, static_cast<std::size_t>(layout().size), true}, job,
                 tiles, layout());
  return true;
}

}  // namespace weft::detail
