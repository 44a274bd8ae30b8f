// Crops, padding, flips, resizing and warps, and their lazy views.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/image/resample.hpp>
#include <weft/image/pointwise.hpp>

namespace weft {
namespace image {

/// A way to interpolate, from `Taps` by `Taps` pixels.
template <int Taps>
struct interpolation {
  /// The pixels along each axis.
  static constexpr int taps = Taps;
};

/// The type of `image::area`.
struct area_interpolation {};

/// Takes the nearest pixel.
inline constexpr interpolation<1> nearest;

/// Interpolates linearly between 2 x 2 pixels.
inline constexpr interpolation<2> bilinear;

/// Interpolates between 4 x 4 pixels, by cubic convolution with the parameter -0.75.
inline constexpr interpolation<4> bicubic;

/// Takes the mean of the input under each output pixel. This is the way to shrink a picture without aliasing.
inline constexpr area_interpolation area;

/// A rectangle of pixels.
struct region {
  std::int64_t top;   ///< Its first row
  std::int64_t left;  ///< Its first column
  std::int64_t rows;  ///< Its height
  std::int64_t cols;  ///< Its width
};

/// The pixels that `pad` adds on each side.
struct margins {
  std::int64_t top;     ///< Rows above
  std::int64_t bottom;  ///< Rows below
  std::int64_t left;    ///< Columns to the left
  std::int64_t right;   ///< Columns to the right
};

/// What `flip` exchanges.
enum class flip_kind : std::uint8_t {
  horizontal,  ///< Left and right
  vertical,    ///< Top and bottom
  both,        ///< Both, which turns the picture by 180 degrees
};

/// The 2 x 3 matrix, row by row, that takes the input's (x, y, 1) to the output's (x, y). x counts columns.
using affine_matrix = std::array<double, 6>;

/// The 3 x 3 matrix, row by row, that takes the input's (x, y, 1) to the output's homogeneous coordinates.
using perspective_matrix = std::array<double, 9>;

}  // namespace image

namespace detail {

template <class Method>
concept resize_method =
    std::same_as<Method, image::area_interpolation> || std::same_as<Method, image::interpolation<Method::taps>>;

// Only the nearest pixel needs no arithmetic.
template <class In, class Method>
concept resampled_picture = sample_picture<In> || (picture<In> && std::same_as<Method, image::interpolation<1>>);

// The shape of a result that is made from the source's pixels.
template <class Source>
image_shape shape_from(const char* call, const Source& source, std::int64_t rows, std::int64_t cols) {
  const image_shape shape{source.shape.count, detail::checked_side({call, "rows"}, rows),
                          detail::checked_side({call, "cols"}, cols)};
  if (source.shape.empty() && !shape.empty()) detail::reject({call, "in"}, "has no pixels, but the result has");
  return shape;
}

template <class T, int Taps, picture In, class... Others, class Source, class Mapping>
auto resampled(image_shape shape, const bordered<Source>& in, const Mapping& mapping) {
  using Channel = channel_t<result_pixel_t<T, In>>;
  return detail::as_image_view<In, Others...>(resampled_source<Channel, Taps, Source, Mapping>{shape, in, mapping});
}

// Inverts a matrix by its cofactors.
inline perspective_mapping inverse_of(const char* call, const image::perspective_matrix& matrix) {
  const auto at = [&](int row, int col) { return matrix[row % 3 * 3 + col % 3]; };
  const auto cofactor = [&](int i, int j) {
    return at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
  };
  const double determinant = at(0, 0) * cofactor(0, 0) + at(0, 1) * cofactor(0, 1) + at(0, 2) * cofactor(0, 2);
  perspective_mapping inverse{};
  for (int i = 0; i < 9; ++i) {
    const double element = determinant == 0 ? 0 : cofactor(i % 3, i / 3) / determinant;
    if (determinant == 0 || !float_fields(element).is_finite())
      detail::reject({call, "matrix"}, "is singular, or is not finite");
    inverse.matrix[i / 3][i % 3] = element;
  }
  return inverse;
}

}  // namespace detail

namespace image {
namespace views {

/// Views a region of each picture. A region of memory can also be an output.
/// Throws std::invalid_argument unless the region lies inside `in`.
template <detail::picture In>
auto crop(In&& in, region part) {
  constexpr const char* call = "image::crop";
  auto source = detail::viewed_pixels_of({call, "in"}, static_cast<In&&>(in));
  const auto [count, rows, cols] = source.shape;
  if (detail::min(part.top, part.left, part.rows, part.cols) < 0 || part.rows > rows - part.top ||
      part.cols > cols - part.left) {
    detail::reject({call, "part"}, "is ", part.rows, " x ", part.cols, " from row ", part.top, " and column ",
                   part.left, ", which is not inside ", rows, " x ", cols);
  }
  const detail::image_shape shape{count, static_cast<int>(part.rows), static_cast<int>(part.cols)};
  const detail::image_place corner{0, static_cast<int>(part.top), static_cast<int>(part.left)};
  if constexpr (detail::stored_picture<In>) {
    if (!shape.empty()) source.data = source.address(corner);
    source.shape = shape;
    return detail::as_image_view<In>(source);
  } else {
    return detail::as_image_view<In>(detail::shifted_source<decltype(source)>{shape, {source}, corner.row, corner.col});
  }
}

/// Views `in` with more pixels on each side, which `beyond` gives.
/// Throws std::invalid_argument for a negative margin, a side above 2^30, or an empty input.
template <detail::picture In, detail::border_rule Border = border>
auto pad(In&& in, margins added, Border beyond = border::clamp) {
  constexpr const char* call = "image::pad";
  auto source = detail::source_of({call, "in"}, static_cast<In&&>(in));
  for (const std::int64_t margin : {added.top, added.bottom, added.left, added.right})
    detail::checked_side({call, "added"}, margin);
  const auto shape = detail::shape_from(call, source, source.shape.rows + added.top + added.bottom,
                                        source.shape.cols + added.left + added.right);
  return detail::as_image_view<In>(detail::shifted_source<decltype(source)>{
      shape, detail::with_border(source, beyond), static_cast<int>(-added.top), static_cast<int>(-added.left)});
}

/// Views the mirror image of `in`.
template <detail::picture In>
auto flip(In&& in, flip_kind kind) {
  auto source = detail::source_of({"image::flip", "in"}, static_cast<In&&>(in));
  return detail::as_image_view<In>(detail::flipped_source<decltype(source)>{
      source.shape, source, kind != flip_kind::horizontal, kind != flip_kind::vertical});
}

/// Views `in` at another size, by `nearest`, `bilinear`, `bicubic` or `area`. The result has the channel type `T`,
/// which by default is that of `in`. Throws std::invalid_argument for a side that is not from 0 to 2^30, or an empty
/// input.
template <class T = void, class In, detail::resize_method Method = interpolation<2>>
  requires detail::resampled_picture<In, Method>
auto resize(In&& in, std::int64_t rows, std::int64_t cols, Method /*method*/ = {}) {
  constexpr const char* call = "image::resize";
  const auto source = detail::source_of({call, "in"}, static_cast<In&&>(in));
  const detail::image_shape shape = detail::shape_from(call, source, rows, cols);
  if constexpr (std::same_as<Method, area_interpolation>) {
    using Channel = detail::channel_t<detail::result_pixel_t<T, In>>;
    return detail::as_image_view<In>(
        detail::averaged<Channel, false>(detail::averaged<float, true>(source, shape.rows), shape.cols));
  } else {
    const auto axis = [](int from, int to) { return detail::scaled_axis(detail::max(from, 1), detail::max(to, 1)); };
    const detail::scale_mapping mapping{axis(source.shape.rows, shape.rows), axis(source.shape.cols, shape.cols)};
    return detail::resampled<T, Method::taps, In>(shape, detail::with_border(source, border::clamp), mapping);
  }
}

/// Views `rows` by `cols` pixels of `in` after an affine transform. The result has the channel type `T`, which by
/// default is that of `in`. Throws std::invalid_argument for a singular matrix, a side that is not from 0 to 2^30, or
/// an empty input.
template <class T = void, class In, int Taps = 2, detail::border_rule Border = border_value<int>>
  requires detail::resampled_picture<In, interpolation<Taps>>
auto warp_affine(In&& in, std::int64_t rows, std::int64_t cols, const affine_matrix& matrix,
                 interpolation<Taps> /*method*/ = {}, Border beyond = {}) {
  constexpr const char* call = "image::warp_affine";
  const auto source = detail::source_of({call, "in"}, static_cast<In&&>(in));
  const auto inverse =
      detail::inverse_of(call, {matrix[0], matrix[1], matrix[2], matrix[3], matrix[4], matrix[5], 0, 0, 1});
  return detail::resampled<T, Taps, In>(detail::shape_from(call, source, rows, cols),
                                        detail::with_border(source, beyond),
                                        detail::from_bytes<detail::affine_mapping>(inverse.matrix));
}

/// Views `rows` by `cols` pixels of `in` after a perspective transform. The result has the channel type `T`, which by
/// default is that of `in`. Throws std::invalid_argument for a singular matrix, a side that is not from 0 to 2^30, or
/// an empty input.
template <class T = void, class In, int Taps = 2, detail::border_rule Border = border_value<int>>
  requires detail::resampled_picture<In, interpolation<Taps>>
auto warp_perspective(In&& in, std::int64_t rows, std::int64_t cols, const perspective_matrix& matrix,
                      interpolation<Taps> /*method*/ = {}, Border beyond = {}) {
  constexpr const char* call = "image::warp_perspective";
  const auto source = detail::source_of({call, "in"}, static_cast<In&&>(in));
  return detail::resampled<T, Taps, In>(detail::shape_from(call, source, rows, cols),
                                        detail::with_border(source, beyond), detail::inverse_of(call, matrix));
}

/// Views `in` at `positions`, a picture of (x, y) pairs in which x counts columns. One picture of positions may serve a
/// whole batch. The result has its size, and the channel type `T`, which by default is that of `in`. Throws
/// std::invalid_argument for batches of different lengths, or an empty input.
template <class T = void, class In, detail::picture Positions, int Taps = 2,
          detail::border_rule Border = border_value<int>>
  requires detail::resampled_picture<In, interpolation<Taps>> && (detail::picture_channels<Positions> == 2)
auto remap(In&& in, Positions&& positions, interpolation<Taps> /*method*/ = {}, Border beyond = {}) {
  constexpr const char* call = "image::remap";
  const auto source = detail::source_of({call, "in"}, static_cast<In&&>(in));
  auto pairs = detail::source_of({call, "positions"}, static_cast<Positions&&>(positions));
  const detail::image_shape shape = detail::shape_from(call, source, pairs.shape.rows, pairs.shape.cols);
  if (pairs.shape.count != 1) detail::require_shape({call, "positions"}, pairs.shape, shape);
  return detail::resampled<T, Taps, In, Positions>(shape, detail::with_border(source, beyond),
                                                   detail::stored_mapping<decltype(pairs)>{pairs});
}

}  // namespace views

/// Copies a region of `in` to `out`, which has its size. Does not wait for the GPU. Throws std::invalid_argument for a
/// region that is not inside `in`, wrong shapes, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out>
void crop(const Policy& policy, const In& in, Out&& out, region part) {
  detail::write_view(policy, "image::crop", views::crop(in, part), out);
}

/// Copies `in` to `out` with more pixels on each side, which `beyond` gives. Does not wait for the GPU. Throws
/// std::invalid_argument for a negative margin, an empty input, wrong shapes, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, detail::border_rule Border = border>
void pad(const Policy& policy, const In& in, Out&& out, margins added, Border beyond = border::clamp) {
  detail::write_view(policy, "image::pad", views::pad(in, added, beyond), out);
}

/// Writes the mirror image of `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out>
void flip(const Policy& policy, const In& in, Out&& out, flip_kind kind) {
  detail::write_view(policy, "image::flip", views::flip(in, kind), out);
}

/// Resizes `in` to the size of `out`, by `nearest`, `bilinear`, `bicubic` or `area`. Does not wait for the GPU. Throws
/// std::invalid_argument for batches of different lengths, an empty input, overlap or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, class In, detail::output_picture Out,
          detail::resize_method Method = interpolation<2>>
  requires detail::resampled_picture<In, Method>
void resize(const Policy& policy, const In& in, Out&& out, Method method = {}) {
  using T = detail::picture_channel_t<Out>;
  const detail::image_call call(policy, "image::resize");
  const detail::image_shape shape = detail::pixels_of({call.name(), "out"}, out).shape;
  const auto source = call.input("in", views::resize<T>(in, shape.rows, shape.cols, method));
  if constexpr (std::same_as<Method, area_interpolation>) {
    // One thread would take long over a large area, so the columns are averaged into scratch first.
    constexpr std::int64_t max_direct_area = 64;
    if (!shape.empty() && source.in.in.shape.area() / max_direct_area > shape.area()) {
      const auto target = call.output_like(out, source);
      const auto storage =
          detail::scratch<float>(policy, shape.count * source.in.shape.area() * detail::picture_channels<In>);
      const auto columns =
          detail::image_ref<float, detail::picture_channels<In>>::dense(storage.data(), source.in.shape);
      detail::map_pixels(policy, source.in, columns);
      return detail::map_pixels(policy, detail::averaged<T, false>(columns.read_only(), shape.cols), target);
    }
  }
  call.write(source, out);
}

/// Fills `out` with `in` after an affine transform. `beyond` says what lies outside `in`; by default that is 0.
/// Does not wait for the GPU. Throws std::invalid_argument for a singular matrix, batches of different lengths, an
/// empty input, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, int Taps = 2,
          detail::border_rule Border = border_value<int>>
void warp_affine(const Policy& policy, const In& in, Out&& out, const affine_matrix& matrix,
                 interpolation<Taps> method = {}, Border beyond = {}) {
  constexpr const char* call = "image::warp_affine";
  const detail::image_shape shape = detail::pixels_of({call, "out"}, out).shape;
  detail::write_view(
      policy, call,
      views::warp_affine<detail::picture_channel_t<Out>>(in, shape.rows, shape.cols, matrix, method, beyond), out);
}

/// Fills `out` with `in` after a perspective transform. `beyond` says what lies outside `in`; by default that is 0.
/// Does not wait for the GPU. Throws std::invalid_argument for a singular matrix, batches of different lengths, an
/// empty input, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, int Taps = 2,
          detail::border_rule Border = border_value<int>>
void warp_perspective(const Policy& policy, const In& in, Out&& out, const perspective_matrix& matrix,
                      interpolation<Taps> method = {}, Border beyond = {}) {
  constexpr const char* call = "image::warp_perspective";
  const detail::image_shape shape = detail::pixels_of({call, "out"}, out).shape;
  detail::write_view(
      policy, call,
      views::warp_perspective<detail::picture_channel_t<Out>>(in, shape.rows, shape.cols, matrix, method, beyond), out);
}

/// Sets each pixel to `in` at its (x, y) pair in `positions`, in which x counts columns. One picture of positions may
/// serve a whole batch. `beyond` says what lies outside `in`; by default that is 0. Does not wait for the GPU. Throws
/// std::invalid_argument for wrong shapes, an empty input, overlap or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, detail::picture Positions,
          int Taps = 2, detail::border_rule Border = border_value<int>>
void remap(const Policy& policy, const In& in, Out&& out, const Positions& positions, interpolation<Taps> method = {},
           Border beyond = {}) {
  detail::write_view(policy, "image::remap",
                     views::remap<detail::picture_channel_t<Out>>(in, positions, method, beyond), out,
                     "in` or `positions");
}

}  // namespace image
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
