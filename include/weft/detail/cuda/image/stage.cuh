// Moves a tile of a picture to shared memory with its halo, and back. Every image kernel starts and ends with these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/image/jobs.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/grid/copy_rows.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// The pixels of a lazy source that a thread reads at once.
template <class Pixel>
inline constexpr int pixels_per_run = sizeof(Pixel) <= 4 ? 8 : 4;

// A tile's width is a multiple of this, so that its rows are whole runs and whole chunks.
template <class... Pixels>
inline constexpr int tile_col_step = max(8, elements_per_chunks<Pixels>...);

// Where a staged tile lies in shared memory, in bytes. Its corner and its rows are aligned to chunks. A row is an odd
// number of those, which spreads a column over the banks.
struct stage_layout {
  int corner;
  int pitch;
  int size;

  template <class Pixel>
  static stage_layout of(int rows, int cols, window_size window = {}) {
    const std::int64_t margin = round_up(round_up(window.left(), pixels_per_run<Pixel>) * sizeof(Pixel), chunk_bytes);
    const std::int64_t pitch = (2 * margin + cols * std::int64_t{sizeof(Pixel)}) | chunk_bytes;
    // A size that is far too large need not be exact. The last chunk is for unaligned reads.
    const auto capped = [](std::int64_t bytes) { return static_cast<int>(min<std::int64_t>(bytes, 1 << 28)); };
    return {capped(window.above() * pitch + margin), capped(pitch),
            capped((rows + window.rows - 1) * pitch + chunk_bytes)};
  }

  template <class T>
  [[nodiscard]] __device__ pitched_rows<T> rows_in(std::byte* shared) const {
    return {reinterpret_cast<T*>(shared + corner), pitch / static_cast<int>(sizeof(T))};
  }
};

// Rows or columns, from a tile's corner.
struct tile_span {
  int begin = 0;
  int end = 0;

  [[nodiscard]] __device__ int size() const { return end - begin; }

  // The i-th index that is not in `part`.
  [[nodiscard]] __device__ int outside(tile_span part, int i) const {
    return begin + i + (begin + i < part.begin ? 0 : part.size());
  }
};

template <class In>
struct without_border : std::type_identity<In> {};

template <class Source>
struct without_border<bordered<Source>> : std::type_identity<Source> {};

// Stages the inside of the picture in chunks or in runs, and then the frame round that, pixel by pixel. `In` is a
// source, or for a tile with a halo, a `bordered` one.
template <class In>
class tile_stager {
  using Pixel = typename In::pixel_type;
  using T = channel_t<Pixel>;
  static constexpr int pixel_bytes = sizeof(Pixel);
  using Source = typename without_border<In>::type;
  static constexpr bool has_halo = !std::is_same_v<In, Source>;

 public:
  __device__ tile_stager(const In& in, const image_tile& tile, window_size window, pitched_rows<T> staged)
      : in_(in),
        corner_(tile.corner),
        rows_{-window.above(), tile.rows + window.rows - 1 - window.above()},
        cols_{-window.left(), tile.cols + window.cols - 1 - window.left()},
        staged_(staged) {}

  __device__ void run() const {
    const tile_span rows =
        has_halo ? tile_span{max(rows_.begin, -corner_.row), min(rows_.end, source().shape.rows - corner_.row)} : rows_;
    tile_span cols;
    if constexpr (is_image_ref<Source>) {
      if (source().is_interleaved()) cols = copy_chunks(rows);
    } else if constexpr (Source::reads_runs) {
      cols = read_runs(rows);
    }
    if (cols.size() == cols_.size() && rows.size() == rows_.size()) return;
#pragma unroll 1
    for (int part = 0; part < (has_halo ? 2 : 1); ++part)
      read_pixels(part == 0 ? rows : rows_, part == 0 ? tile_span{} : rows, part == 0 ? cols : tile_span{});
  }

 private:
  [[nodiscard]] __device__ const Source& source() const {
    if constexpr (has_halo) {
      return in_.source;
    } else {
      return in_;
    }
  }

  [[nodiscard]] __device__ Pixel* staged_at(int row, int col) const {
    return reinterpret_cast<Pixel*>(staged_[row]) + col;
  }

  // The wanted columns that lie in whole groups of `step`, at least `margin` from the picture's edges.
  [[nodiscard]] __device__ tile_span inner_columns(int step, int margin) const {
    const int begin = max(cols_.begin, ((margin + step - 1) & -step) - corner_.col);
    const int end = min(cols_.end, ((source().shape.cols - margin) & -step) - corner_.col);
    return begin < end ? tile_span{begin, end} : tile_span{};
  }

  [[nodiscard]] __device__ tile_span copy_chunks(tile_span rows) const {
    const auto* const start = reinterpret_cast<const std::byte*>(source().address(corner_.moved(rows.begin, 0)));
    const std::int64_t pitch = source().row_stride * std::int64_t{sizeof(T)};
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(start) | pitch) % chunk_bytes == 0;
    const tile_span inner = inner_columns(elements_per_chunks<Pixel>, is_aligned ? 0 : 4);
    const int first = (inner.begin * pixel_bytes) & -chunk_bytes;
    device::load_chunk_rows(reinterpret_cast<std::byte*>(staged_[rows.begin]) + first,
                            staged_.pitch * static_cast<int>(sizeof(T)), start + first, pitch, rows.size(),
                            (inner.end * pixel_bytes - first + chunk_bytes - 1) >> 4);
    return inner;
  }

  [[nodiscard]] __device__ tile_span read_runs(tile_span rows) const {
    constexpr int run = pixels_per_run<Pixel>;
    using Words = pixel_words<run * pixel_bytes>;
    const tile_span inner = inner_columns(run, 0);
    const int first = inner.begin & -run;
    device::for_each_column_in_block((inner.end - first + run - 1) / run, [&](int first_row, int step, int index) {
      const int col = first + index * run;
#pragma unroll 1
      for (int row = rows.begin + first_row; row < rows.end; row += step) {
        // The mask changes nothing, but shows the compiler that the run is aligned.
        const auto read = detail::read_patch<1, run>(accessor{}, source(),
                                                     {corner_.image, corner_.row + row, (corner_.col + col) & -run});
        *reinterpret_cast<Words*>(staged_at(row, col)) = detail::from_bytes<Words>(&read);
      }
    });
    return inner;
  }

  // Reads some rows, but for the rows and columns that are done. A thread goes down a strip of one column, so that
  // whatever depends on the column alone is computed once.
  __device__ void read_pixels(tile_span rows, tile_span done_rows, tile_span done_cols) const {
    const int count = rows.size() - done_rows.size();
    device::for_each_column_in_block(
        count == 0 ? 0 : cols_.size() - done_cols.size(), [&](int strip, int strips, int index) {
          const int length =
              static_cast<int>(__fdividef(static_cast<float>(count + strips) - 0.5F, static_cast<float>(strips)));
          const int col = cols_.outside(done_cols, index);
          const tile_span mine{strip * length, min((strip + 1) * length, count)};
          if constexpr (requires { requires In::reads_columns; }) {
            if (in_.try_column(accessor{}, corner_.moved(mine.begin, col), mine.size(),
                               [&](int i, const Pixel& value) { *staged_at(mine.begin + i, col) = value; }))
              return;
          }
#pragma unroll 1
          for (int i = mine.begin; i < mine.end; ++i) {
            if constexpr (has_halo) {
              const int row = rows.outside(done_rows, i);
              *staged_at(row, col) = in_.at(accessor{}, corner_.image, corner_.row + row, corner_.col + col);
            } else {
              *staged_at(i, col) = in_.at(accessor{}, corner_.moved(i, col));
            }
          }
        });
  }

  const In& in_;
  image_place corner_;
  tile_span rows_;
  tile_span cols_;
  pitched_rows<T> staged_;
};

template <class In, class T>
__device__ void stage_image_tile(const In& in, const image_tile& tile, window_size window, pitched_rows<T> staged) {
  tile_stager<In>(in, tile, window, staged).run();
}

// `source_of(row)` is aligned shared memory.
template <class T, int Channels, class SourceOf>
__device__ void store_image_tile(const image_ref<T, Channels>& out, const image_tile& tile, const SourceOf& source_of) {
  using Pixel = pixel<T, Channels>;
  if (out.is_interleaved()) {
    return device::store_chunk_rows(out.address(tile.corner), out.row_stride * std::int64_t{sizeof(T)}, tile.rows,
                                    tile.cols * static_cast<int>(sizeof(Pixel)), source_of);
  }
  const bool along_rows = out.col_stride <= out.row_stride;
  device::for_each_in_block(along_rows ? tile.rows : tile.cols, along_rows ? tile.cols : tile.rows, [&](int i, int j) {
    const int row = along_rows ? i : j;
    const int col = along_rows ? j : i;
    out.set(tile.corner.moved(row, col), reinterpret_cast<const Pixel*>(source_of(row))[col]);
  });
}

template <class Job>
__device__ void stage_weights([[maybe_unused]] const Job& job, [[maybe_unused]] float* weights,
                              [[maybe_unused]] int count) {
  if constexpr (decltype(job.filter)::has_weights) {
#pragma unroll 1
    for (int i = thread_id(); i < count; i += thread_count()) weights[i] = job.filter.weight(accessor{}, job.window, i);
  }
}

}  // namespace weft::detail::device
