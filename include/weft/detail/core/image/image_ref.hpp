// Pictures in memory, and what they have in common with lazy ones.
//
// A *source* is a batch of pictures that can be read. It has:
// - `pixel_type`, `shape`, and `at(accessor, place)` for a place inside it;
// - `for_each_input(visit, in_place)`, which calls `visit(image_ref, in_place)` for the memory that it reads. It passes
//   false if a pixel depends on another place in that memory;
// - `reads_runs`, which says that a thread should read a run of a row, and not part of a column;
// - optionally `patch<Rows, Cols>(accessor, place)`, which reads a block of pixels faster than `at` can;
// - optionally `reads_columns` and `try_column`, which does the same for part of a column;
// - optionally `for_each_address(accessor, place, visit)`, which names some of what a pixel reads, for prefetching.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/border.hpp>
#include <weft/detail/core/image/channels.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Rows and columns are ints, with room to add a halo.
inline constexpr int max_image_side = 1 << 30;

struct image_place {
  std::int64_t image;
  int row;
  int col;

  [[nodiscard]] WEFT_HOST_DEVICE image_place moved(int rows, int cols) const { return {image, row + rows, col + cols}; }
};

struct image_shape {
  std::int64_t count;
  int rows;
  int cols;

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t area() const { return std::int64_t{rows} * cols; }
  [[nodiscard]] bool empty() const { return count == 0 || area() == 0; }
  friend bool operator==(const image_shape&, const image_shape&) = default;

  // Whether a block with this top left corner lies inside.
  [[nodiscard]] WEFT_HOST_DEVICE bool contains(auto row, auto col, int block_rows = 1, int block_cols = 1) const {
    return row >= 0 && col >= 0 && row <= rows - block_rows && col <= cols - block_cols;
  }
};

template <class Source>
using source_channel_t = channel_t<typename Source::pixel_type>;

template <class Source>
inline constexpr int source_channels = channel_count<typename Source::pixel_type>;

template <class Pixel, int Rows, int Cols>
struct pixel_patch {
  Pixel pixels[Rows][Cols];

  // Sets each pixel to `pixel_at(row, col)`.
  template <class PixelAt>
  WEFT_HOST_DEVICE static pixel_patch from(const PixelAt& pixel_at) {
    pixel_patch made;
    WEFT_DETAIL_UNROLL
    for (int i = 0; i < Rows * Cols; ++i) made.pixels[i / Cols][i % Cols] = pixel_at(i / Cols, i % Cols);
    return made;
  }
};

template <int Rows, int Cols, class Source>
WEFT_HOST_DEVICE auto read_each_pixel(auto accessor, const Source& source, image_place corner) {
  return pixel_patch<typename Source::pixel_type, Rows, Cols>::from(
      [&](int row, int col) { return source.at(accessor, corner.moved(row, col)); });
}

// Reads a block that lies inside the source.
template <int Rows, int Cols, class Source>
WEFT_HOST_DEVICE auto read_patch(auto accessor, const Source& source, image_place corner) {
  if constexpr (requires { source.template patch<Rows, Cols>(accessor, corner); }) {
    return source.template patch<Rows, Cols>(accessor, corner);
  } else {
    return detail::read_each_pixel<Rows, Cols>(accessor, source, corner);
  }
}

template <class Source>
WEFT_HOST_DEVICE void visit_addresses([[maybe_unused]] auto accessor, [[maybe_unused]] const Source& source,
                                      [[maybe_unused]] image_place place, [[maybe_unused]] const auto& visit) {
  if constexpr (requires { source.for_each_address(accessor, place, visit); })
    source.for_each_address(accessor, place, visit);
}

// Some bytes that a kernel moves in the widest words that divide them.
template <int Bytes>
struct alignas(clamp(Bytes & -Bytes, 4, 16)) pixel_words {
  std::uint32_t words[ceil_div(Bytes, 4)];

  // The i-th `T` among them, as a float.
  template <sample T>
  [[nodiscard]] WEFT_HOST_DEVICE float float_at(int i) const {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      return detail::byte_to_float(words[i / 4], i % 4);
    } else {
      const std::uint32_t word = words[i * sizeof(T) / 4] >> (i * sizeof(T) % 4 * 8);
      return detail::to_float(detail::from_bytes<T>(&word));
    }
  }
};

// Strides count channels, so interleaved and planar pictures differ only in those.
template <class T, int Channels>
struct image_ref {
  using pixel_type = pixel<std::remove_const_t<T>, Channels>;
  static constexpr bool reads_runs = true;

  T* data;
  image_shape shape;
  std::int64_t image_stride;
  std::int64_t row_stride;
  std::int64_t col_stride = Channels;
  std::int64_t channel_stride = 1;

  static image_ref dense(T* data, image_shape shape) {
    return {data, shape, shape.area() * Channels, std::int64_t{shape.cols} * Channels};
  }

  [[nodiscard]] image_ref<const T, Channels> read_only() const {
    return {data, shape, image_stride, row_stride, col_stride, channel_stride};
  }

  [[nodiscard]] image_ref transposed() const {
    return {data, {shape.count, shape.cols, shape.rows}, image_stride, col_stride, row_stride, channel_stride};
  }

  template <class Visit>
  void for_each_input(const Visit& visit, bool in_place) const {
    visit(*this, in_place);
  }

  // Whether the bytes of each row are contiguous.
  [[nodiscard]] WEFT_HOST_DEVICE bool is_interleaved() const {
    return col_stride == Channels && (Channels == 1 || channel_stride == 1);
  }

  [[nodiscard]] WEFT_HOST_DEVICE T* address(image_place place) const {
    return data + (place.image * image_stride + place.row * row_stride + place.col * col_stride);
  }

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto /*accessor*/, image_place place) const {
    const T* const first = address(place);
    return detail::make_pixel<pixel_type>([&](int c) { return first[c * channel_stride]; });
  }

  WEFT_HOST_DEVICE void for_each_address(auto /*accessor*/, image_place place, const auto& visit) const {
    visit(address(place));
  }

  WEFT_HOST_DEVICE void set(image_place place, const pixel_type& value) const {
    T* const first = address(place);
    for (int c = 0; c < Channels; ++c) first[c * channel_stride] = value[c];
  }

  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, image_place corner) const {
    constexpr int bytes = Cols * sizeof(pixel_type);
    if constexpr (compiling_for_device && bytes >= 4 && sizeof(T) <= 4) {
      // Pixels are unpacked only after the branches, so that none of those waits for its loads.
      pixel_words<bytes> rows[Rows];
      if (!load_words(corner, rows)) {
        const auto each = detail::read_each_pixel<Rows, Cols>(accessor, *this, corner);
        for (int row = 0; row < Rows; ++row) {
          rows[row] = {};
          std::memcpy(rows[row].words, static_cast<const void*>(each.pixels[row]), bytes);
        }
      }
      pixel_patch<pixel_type, Rows, Cols> loaded;
      for (int row = 0; row < Rows; ++row) std::memcpy(static_cast<void*>(loaded.pixels[row]), rows[row].words, bytes);
      return loaded;
    } else {
      return detail::read_each_pixel<Rows, Cols>(accessor, *this, corner);
    }
  }

  // Writes a run of a row, as far as that is inside.
  template <int Cols>
  WEFT_HOST_DEVICE void set_run(image_place first, const pixel_type (&run)[Cols]) const {
    using words = pixel_words<sizeof(run)>;
    static_assert(sizeof(words) == sizeof(run));
    if (compiling_for_device && is_interleaved() && first.col + Cols <= shape.cols &&
        reinterpret_cast<std::uintptr_t>(address(first)) % alignof(words) == 0) {
      *reinterpret_cast<words*>(address(first)) = detail::from_bytes<words>(run);
    } else {
      for (int col = 0; col < Cols; ++col) {
        if (first.col + col < shape.cols) set(first.moved(0, col), run[col]);
      }
    }
  }

  // Loads pixels at any alignment, in a kernel. It reads up to 6 bytes on each side of them too.
  template <int Bytes>
  WEFT_HOST_DEVICE static pixel_words<Bytes> load_around(const T* first) {
    const auto* const start = reinterpret_cast<const unsigned char*>(first);
    const unsigned offset = sizeof(T) == 4 ? 0 : reinterpret_cast<std::uintptr_t>(start) % 4;
    std::uint32_t around[words_around<Bytes> + 1] = {};
    for (int w = 0; w < words_around<Bytes>; ++w) around[w] = reinterpret_cast<const std::uint32_t*>(start - offset)[w];
    pixel_words<Bytes> loaded;
    for (int w = 0; w < ceil_div(Bytes, 4); ++w)
      loaded.words[w] = detail::funnel_shift_right(around[w], around[w + 1], 8 * offset);
    return loaded;
  }

 private:
  template <int Bytes>
  static constexpr int words_around = ceil_div(Bytes + 4 - sizeof(T), 4);

  // Whether the aligned words round `Cols` pixels from this column on are all inside the picture.
  template <int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE bool has_words_around(int col) const {
    constexpr int bytes = Cols * sizeof(pixel_type);
    constexpr int margin = sizeof(T) == 4 ? 0 : ceil_div(4 * words_around<bytes> - bytes, sizeof(pixel_type));
    return is_interleaved() && col >= margin && col <= shape.cols - Cols - margin;
  }

  // Loads the rows of a patch with vectors if they are aligned, or else with the words around them. Returns whether it
  // could.
  template <int Rows, int Bytes>
  WEFT_HOST_DEVICE bool load_words(image_place corner, pixel_words<Bytes> (&rows)[Rows]) const {
    const T* const first =
        data + (corner.image * image_stride + corner.row * row_stride) + std::int64_t{corner.col} * Channels;
    // The patches of an interpolation are aligned only by chance, so a test would make a warp diverge.
    if constexpr (Bytes % 4 == 0 && Rows == 1) {
      if (is_interleaved() && reinterpret_cast<std::uintptr_t>(first) % alignof(pixel_words<Bytes>) == 0) {
        rows[0] = *reinterpret_cast<const pixel_words<Bytes>*>(first);
        return true;
      }
    }
    if (!has_words_around<Bytes / sizeof(pixel_type)>(corner.col)) return false;
    for (int row = 0; row < Rows; ++row) rows[row] = load_around<Bytes>(first + row * row_stride);
    return true;
  }
};

template <class Source>
inline constexpr bool is_image_ref = false;

template <class T, int Channels>
inline constexpr bool is_image_ref<image_ref<T, Channels>> = true;

// A source that can also be read beyond its edges. It is not empty.
template <class Source>
struct bordered {
  using pixel_type = typename Source::pixel_type;

  Source source;
  border mode = border::clamp;
  bool is_padded = false;
  pixel_type padding{};

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, std::int64_t image, std::int64_t row,
                                               std::int64_t col) const {
    if (!source.shape.contains(row, col)) {
      if (is_padded) return padding;
      row = detail::border_index(mode, row, source.shape.rows);
      col = detail::border_index(mode, col, source.shape.cols);
    }
    return source.at(accessor, {image, static_cast<int>(row), static_cast<int>(col)});
  }

  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto accessor, std::int64_t image, auto row, auto col) const {
    if (source.shape.contains(row, col, Rows, Cols)) [[likely]]
      return detail::read_patch<Rows, Cols>(accessor, source, {image, static_cast<int>(row), static_cast<int>(col)});
    // One copy of `at` keeps the code short, and shifting the pixels keeps them in registers.
    pixel_patch<pixel_type, Rows, Cols> read{};
    WEFT_DETAIL_NO_UNROLL
    for (int i = 0; i < Rows * Cols; ++i) {
      const pixel_type next = at(accessor, image, std::int64_t{row} + i / Cols, std::int64_t{col} + i % Cols);
      read = read.from([&](int r, int c) {
        return r + 1 == Rows && c + 1 == Cols ? next : read.pixels[r + (c + 1) / Cols][(c + 1) % Cols];
      });
    }
    return read;
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
