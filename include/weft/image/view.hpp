// A view of pictures, and the views that describe memory: pitched, batched, interleaved and planar.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/image/arguments.hpp>

namespace weft::image {

/// One picture or a batch of them, which any call of `weft::image` takes as its input. A view of memory that is not
/// const is also an output. It owns nothing, and computes nothing until a call reads it.
template <class Source, bool OnDevice>
class view {
 public:
  /// The `image::pixel` that the view holds.
  using pixel_type = typename Source::pixel_type;

  /// Wraps weft's description of the pictures. The functions of `weft::image` and `weft::image::views` make views.
  explicit view(const Source& source) : viewed_{source} {}

  /// Returns the number of pictures.
  [[nodiscard]] std::int64_t count() const { return viewed_.source.shape.count; }

  /// Returns the height of each picture.
  [[nodiscard]] std::int64_t rows() const { return viewed_.source.shape.rows; }

  /// Returns the width of each picture, in pixels.
  [[nodiscard]] std::int64_t cols() const { return viewed_.source.shape.cols; }

 private:
  friend struct detail::image_access;
  detail::viewed_source<Source, OnDevice> viewed_;
};

}  // namespace weft::image

namespace weft::detail {

// The view of a source that reads the pictures `Inputs`.
template <class... Inputs, class Source>
auto as_image_view(const Source& source) {
  return image::view<Source, (is_device_picture<std::remove_cvref_t<Inputs>> || ...)>(source);
}

}  // namespace weft::detail

namespace weft::image {

/// Views `count` pictures of `rows` by `cols` pixels. Rows are `pitch` bytes apart, and pictures `stride` bytes.
/// Throws std::invalid_argument for a side that is not from 0 to 2^30, a negative count, or a pitch or a stride that is
/// negative or not a whole number of channels.
template <detail::pixel_like Pixel>
auto pitched(Pixel* data, std::int64_t count, std::int64_t rows, std::int64_t cols, std::int64_t pitch,
             std::int64_t stride) {
  constexpr const char* call = "image::pitched";
  const auto in_channels = [&](const char* name, std::int64_t bytes) {
    constexpr std::int64_t size = sizeof(detail::channel_t<Pixel>);
    detail::require_at_least({call, name}, bytes, 0);
    if (bytes % size != 0) detail::reject({call, name}, "is ", bytes, ", which is not a multiple of ", size, " bytes");
    return bytes / size;
  };
  detail::require_at_least({call, "count"}, count, 0);
  const detail::image_shape shape{count, detail::checked_side({call, "rows"}, rows),
                                  detail::checked_side({call, "cols"}, cols)};
  return detail::as_image_view(detail::image_ref_to(data, shape, in_channels("stride", stride),
                                                    in_channels("pitch", pitch), detail::channel_count<Pixel>));
}

/// Views one picture of `rows` by `cols` pixels, whose rows are `pitch` bytes apart, as cudaMallocPitch makes them.
/// Throws std::invalid_argument for a side that is not from 0 to 2^30, or a pitch that is negative or not a whole
/// number of channels.
template <detail::pixel_like Pixel>
auto pitched(Pixel* data, std::int64_t rows, std::int64_t cols, std::int64_t pitch) {
  return image::pitched(data, 1, rows, cols, pitch, 0);
}

/// Views one tall picture as a batch of `count`, which lie one below the other.
/// Throws std::invalid_argument unless `stacked` is one picture whose rows `count` divides.
template <detail::stored_picture In>
auto batch(In&& stacked, std::int64_t count) {
  constexpr const char* call = "image::batch";
  auto all = detail::viewed_pixels_of({call, "stacked"}, static_cast<In&&>(stacked));
  if (all.shape.count != 1) detail::reject({call, "stacked"}, "is already a batch");
  if (count < 1 || all.shape.rows % count != 0)
    detail::reject({call, "count"}, "is ", count, ", which does not divide ", all.shape.rows, " rows");
  all.shape = {count, static_cast<int>(all.shape.rows / count), all.shape.cols};
  all.image_stride = all.shape.rows * all.row_stride;
  return detail::as_image_view<In>(all);
}

/// Views pictures of plain numbers as ones whose pixels are each `Channels` neighbours in a row.
/// Throws std::invalid_argument unless `Channels` divides the columns.
template <int Channels, detail::stored_picture In>
  requires(Channels >= 1 && Channels <= 4 && detail::picture_channels<In> == 1)
auto interleaved(In&& numbers) {
  constexpr detail::argument name{"image::interleaved", "numbers"};
  const auto flat = detail::viewed_pixels_of(name, static_cast<In&&>(numbers));
  if (flat.shape.cols % Channels != 0)
    detail::reject(name, "has ", flat.shape.cols, " columns, not a multiple of ", Channels);
  return detail::as_image_view<In>(detail::image_ref<std::remove_pointer_t<decltype(flat.data)>, Channels>{
      flat.data,
      {flat.shape.count, flat.shape.rows, flat.shape.cols / Channels},
      flat.image_stride,
      flat.row_stride,
      flat.col_stride * Channels,
      flat.col_stride});
}

/// Views a batch of planes as pictures that each have `Channels` of those, as in a tensor of shape (N, C, H, W).
/// `image::copy` to or from this view converts between interleaved and planar pixels.
/// Throws std::invalid_argument unless `Channels` divides the number of planes.
template <int Channels, detail::stored_picture In>
  requires(Channels >= 1 && Channels <= 4 && detail::picture_channels<In> == 1)
auto planar(In&& planes) {
  constexpr detail::argument name{"image::planar", "planes"};
  const auto flat = detail::viewed_pixels_of(name, static_cast<In&&>(planes));
  if (flat.shape.count % Channels != 0)
    detail::reject(name, "has ", flat.shape.count, " planes, not a multiple of ", Channels);
  return detail::as_image_view<In>(detail::image_ref<std::remove_pointer_t<decltype(flat.data)>, Channels>{
      flat.data,
      {flat.shape.count / Channels, flat.shape.rows, flat.shape.cols},
      flat.image_stride * Channels,
      flat.row_stride,
      flat.col_stride,
      flat.image_stride});
}

}  // namespace weft::image

#include <weft/detail/core/restore_macros.hpp>
