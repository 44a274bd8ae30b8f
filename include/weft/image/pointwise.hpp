// Pixel by pixel: copies, transforms, saturating arithmetic, thresholds and look-up tables, and their lazy views.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/image/image_call.hpp>
#include <weft/image/view.hpp>

namespace weft {
namespace image {

/// What `threshold` makes of a value. The names are OpenCV's.
enum class threshold_kind : std::uint8_t {
  binary,            ///< `high` if it is above the level, and otherwise 0
  binary_inverted,   ///< 0 if it is above the level, and otherwise `high`
  truncate,          ///< The level if it is above that, and otherwise itself
  to_zero,           ///< Itself if it is above the level, and otherwise 0
  to_zero_inverted,  ///< 0 if it is above the level, and otherwise itself
};

}  // namespace image

namespace detail {

// The channels of a view's result are `T`, or if that is void, those of its input.
template <class T, picture In>
using result_pixel_t = pixel<std::conditional_t<std::is_void_v<T>, picture_channel_t<In>, T>, picture_channels<In>>;

// The second operand of arithmetic: a picture, a pixel or a number.
template <class X>
concept arithmetic_operand = sample_picture<X> || (!picture<X> && pixel_like<std::remove_cvref_t<X>>);

template <class T, class Operation, picture Left, class Right>
auto combined(const char* call, const Operation& operation, Left&& a, Right&& b) {
  const auto left = detail::source_of({call, "a"}, static_cast<Left&&>(a));
  const auto right = [&] {
    if constexpr (picture<Right>) {
      static_assert(picture_channels<Right> == picture_channels<Left>,
                    "weft::image: the operands must have the same number of channels");
      return detail::source_of({call, "b"}, static_cast<Right&&>(b));
    } else {
      using Floats = pixel<float, picture_channels<Left>>;
      return constant_source<Floats>{left.shape, detail::as_pixel<Floats>(b)};
    }
  }();
  detail::require_shape({call, "b"}, right.shape, left.shape);
  return detail::as_image_view<Left, Right>(
      detail::mapped<result_pixel_t<T, Left>>(for_each_channel<Operation>{operation}, left, right));
}

// What an error calls the inputs of a view that has two.
inline constexpr const char* both_operands = "a` or `b";
inline constexpr const char* in_or_table = "in` or `table";

template <execution_policy Policy, image_view View, output_picture Out>
void write_view(const Policy& policy, const char* name, const View& view, Out& out, const char* inputs = "in") {
  const image_call call(policy, name);
  call.write(call.input(inputs, view), out);
}

template <class Table>
concept pixel_table = contiguous_range<std::remove_cvref_t<Table>> &&
                      pixel_like<std::remove_reference_t<decltype(*detail::data_of(std::declval<Table&>()))>>;

// A table as one row of pixels.
template <class Table>
auto table_row(argument name, const Table& table) {
  const image_shape shape{1, 1, detail::checked_side(name, detail::length_of(table).bound)};
  const auto* const data = detail::data_of(table);
  return detail::image_ref_to(data, shape, 0, 0, channel_count<std::remove_pointer_t<decltype(data)>>);
}

}  // namespace detail

namespace image {
namespace views {

/// Views `function(pixel)`, which gets a plain number for one channel and an `image::pixel` for several. The result has
/// the type `Pixel`, saturated; name that if the host cannot see what the function returns.
template <class Pixel = void, detail::picture In, class Function>
auto transform(In&& in, Function function) {
  const auto source = detail::source_of({"image::transform", "in"}, static_cast<In&&>(in));
  using Argument = detail::user_pixel_t<typename decltype(source)::pixel_type>;
  using Result = typename std::conditional_t<std::is_void_v<Pixel>, std::invoke_result<Function&, Argument>,
                                             std::type_identity<Pixel>>::type;
  return detail::as_image_view<In>(
      detail::mapped<detail::pixel_for<Result>>(detail::user_pixel_function<Function>{function}, source));
}

/// Views `in * factor + offset`, saturated to the channel type `T`, which by default is that of `in`. The factor and
/// the offset are each a number, or a pixel with one for each channel.
template <class T = void, detail::sample_picture In, detail::pixel_like Factor, detail::pixel_like Offset = float>
auto scale(In&& in, const Factor& factor, const Offset& offset = {}) {
  constexpr int channels = detail::picture_channels<In>;
  using Floats = pixel<float, channels>;
  const detail::for_each_channel<detail::scale_and_offset<channels>> function{
      {detail::as_pixel<Floats>(factor), detail::as_pixel<Floats>(offset)}};
  return detail::as_image_view<In>(detail::mapped<detail::result_pixel_t<T, In>>(
      function, detail::source_of({"image::scale", "in"}, static_cast<In&&>(in))));
}

/// Views `a + b`, saturated to the channel type `T`, which by default is that of `a`. `b` is a picture, a pixel or a
/// number. Throws std::invalid_argument for pictures of different shapes.
template <class T = void, detail::sample_picture A, detail::arithmetic_operand B>
auto add(A&& a, B&& b) {
  return detail::combined<T>("image::add", detail::weighted_pair{1, 1, 0}, static_cast<A&&>(a), static_cast<B&&>(b));
}

/// Views `a - b`, saturated to the channel type `T`, which by default is that of `a`. `b` is a picture, a pixel or a
/// number. Throws std::invalid_argument for pictures of different shapes.
template <class T = void, detail::sample_picture A, detail::arithmetic_operand B>
auto subtract(A&& a, B&& b) {
  return detail::combined<T>("image::subtract", detail::weighted_pair{1, -1, 0}, static_cast<A&&>(a),
                             static_cast<B&&>(b));
}

/// Views `a * b * factor`, saturated to the channel type `T`, which by default is that of `a`. `b` is a picture, a
/// pixel or a number. Throws std::invalid_argument for pictures of different shapes.
template <class T = void, detail::sample_picture A, detail::arithmetic_operand B>
auto multiply(A&& a, B&& b, float factor = 1) {
  return detail::combined<T>("image::multiply", detail::scaled_product{factor}, static_cast<A&&>(a),
                             static_cast<B&&>(b));
}

/// Views `|a - b|`, saturated to the channel type `T`, which by default is that of `a`. `b` is a picture, a pixel or a
/// number. Throws std::invalid_argument for pictures of different shapes.
template <class T = void, detail::sample_picture A, detail::arithmetic_operand B>
auto absolute_difference(A&& a, B&& b) {
  return detail::combined<T>("image::absolute_difference", detail::distance_between{}, static_cast<A&&>(a),
                             static_cast<B&&>(b));
}

/// Views `a * a_weight + b * b_weight + offset`, saturated to the channel type `T`, which by default is that of `a`.
/// Throws std::invalid_argument for pictures of different shapes.
template <class T = void, detail::sample_picture A, detail::arithmetic_operand B>
auto blend(A&& a, B&& b, float a_weight, float b_weight, float offset = 0) {
  return detail::combined<T>("image::blend", detail::weighted_pair{a_weight, b_weight, offset}, static_cast<A&&>(a),
                             static_cast<B&&>(b));
}

/// Views each channel after comparing it with `level`; `kind` says what it becomes. The result has the channel type
/// `T`, which by default is that of `in`.
template <class T = void, detail::sample_picture In>
auto threshold(In&& in, float level, float high, threshold_kind kind = threshold_kind::binary) {
  using enum threshold_kind;
  if (detail::integer<detail::picture_channel_t<In>>) level = std::floor(level);
  const detail::threshold_rule rule{level, kind == to_zero,
                                    kind == binary     ? high
                                    : kind == truncate ? level
                                                       : 0,
                                    kind == truncate || kind == to_zero_inverted, kind == binary_inverted ? high : 0};
  return detail::as_image_view<In>(detail::mapped<detail::result_pixel_t<T, In>>(
      detail::for_each_channel<detail::threshold_rule>{rule},
      detail::source_of({"image::threshold", "in"}, static_cast<In&&>(in))));
}

/// Views each channel's entry in `table`, which lies in the policy's memory and has one for each value of an 8-bit or
/// 16-bit channel, from the least. An entry is a number for all channels, a pixel with one for each, or a colour for a
/// grey picture. Throws std::invalid_argument for a table of the wrong length.
template <detail::sample_picture In, detail::pixel_table Table>
  requires detail::integer<detail::picture_channel_t<In>>
auto lookup(In&& in, Table& table) {
  constexpr detail::argument name{"image::lookup", "table"};
  constexpr int levels = 1 << detail::width_of<detail::picture_channel_t<In>>;
  auto row = detail::table_row(name, table);
  constexpr int columns = detail::source_channels<decltype(row)>;
  constexpr int channels = detail::picture_channels<In>;
  static_assert(columns == 1 || channels == 1 || columns == channels,
                "weft::image::lookup: the table and the picture have different numbers of channels");
  if (row.shape.cols != levels) detail::reject(name, "has ", row.shape.cols, " entries, but needs ", levels);
  return detail::as_image_view<In, Table>(
      detail::mapped<pixel<detail::source_channel_t<decltype(row)>, detail::max(columns, channels)>>(
          detail::look_up_channels<decltype(row)>{row}, detail::source_of({name.call, "in"}, static_cast<In&&>(in))));
}

/// Views RGB or RGBA pixels through a 3-D table, with trilinear interpolation. `table` lies in the policy's memory. It
/// has n^3 RGB floats from 0 to 1, in which red varies fastest, as in a .cube file. Alpha stays as it is. Throws
/// std::invalid_argument unless n is from 2 to 256.
template <detail::sample_picture In, detail::pixel_table Table>
  requires(detail::picture_channels<In> >= 3)
auto lookup_3d(In&& in, Table& table) {
  constexpr detail::argument name{"image::lookup_3d", "table"};
  constexpr int max_side = 256;
  auto row = detail::table_row(name, table);
  static_assert(std::is_same_v<typename decltype(row)::pixel_type, pixel<float, 3>>,
                "weft::image::lookup_3d: each entry must be three floats");
  int side = 2;
  while (side < max_side && side * side * side < row.shape.cols) ++side;
  if (side * side * side != row.shape.cols)
    detail::reject(name, "has ", row.shape.cols, " entries, which is not the cube of a number from 2 to ", max_side);
  return detail::as_image_view<In, Table>(detail::mapped<detail::result_pixel_t<void, In>>(
      detail::look_up_color<decltype(row)>{row, side}, detail::source_of({name.call, "in"}, static_cast<In&&>(in))));
}

}  // namespace views

/// Copies a picture, and saturates each channel to the type of `out`. This is how a chain of views runs, as one kernel.
/// `out` may be a picture that a pointwise chain reads. Does not wait for the GPU. Throws std::invalid_argument for
/// wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out>
void copy(const Policy& policy, const In& in, Out&& out) {
  const detail::image_call call(policy, "image::copy");
  call.write(call.input("in", in), out);
}

/// Sets each pixel to `function(pixel)`, saturated. The function gets a plain number for one channel, and an
/// `image::pixel` for several. `out` may be `in`. Does not wait for the GPU. Throws std::invalid_argument for wrong
/// shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, class Function>
void transform(const Policy& policy, const In& in, Out&& out, Function function) {
  using Pixel = typename detail::pixels_t<Out>::pixel_type;
  detail::write_view(policy, "image::transform", views::transform<Pixel>(in, function), out);
}

/// Sets `out` to `in * factor + offset`, saturated. Each of those is a number, or a pixel with one for each channel.
/// `out` may be `in`. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out, detail::pixel_like Factor,
          detail::pixel_like Offset = float>
void scale(const Policy& policy, const In& in, Out&& out, const Factor& factor, const Offset& offset = {}) {
  detail::write_view(policy, "image::scale", views::scale<detail::picture_channel_t<Out>>(in, factor, offset), out);
}

/// Sets `out` to `a + b`, saturated. `b` is a picture, a pixel or a number, and `out` may be `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture A, detail::arithmetic_operand B, detail::result_picture Out>
void add(const Policy& policy, const A& a, const B& b, Out&& out) {
  detail::write_view(policy, "image::add", views::add<detail::picture_channel_t<Out>>(a, b), out,
                     detail::both_operands);
}

/// Sets `out` to `a - b`, saturated. `b` is a picture, a pixel or a number, and `out` may be `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture A, detail::arithmetic_operand B, detail::result_picture Out>
void subtract(const Policy& policy, const A& a, const B& b, Out&& out) {
  detail::write_view(policy, "image::subtract", views::subtract<detail::picture_channel_t<Out>>(a, b), out,
                     detail::both_operands);
}

/// Sets `out` to `a * b * factor`, saturated. `b` is a picture, a pixel or a number, and `out` may be `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture A, detail::arithmetic_operand B, detail::result_picture Out>
void multiply(const Policy& policy, const A& a, const B& b, Out&& out, float factor = 1) {
  detail::write_view(policy, "image::multiply", views::multiply<detail::picture_channel_t<Out>>(a, b, factor), out,
                     detail::both_operands);
}

/// Sets `out` to `|a - b|`, saturated. `b` is a picture, a pixel or a number, and `out` may be `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture A, detail::arithmetic_operand B, detail::result_picture Out>
void absolute_difference(const Policy& policy, const A& a, const B& b, Out&& out) {
  detail::write_view(policy, "image::absolute_difference",
                     views::absolute_difference<detail::picture_channel_t<Out>>(a, b), out, detail::both_operands);
}

/// Sets `out` to `a * a_weight + b * b_weight + offset`, saturated. `out` may be `a` or `b`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture A, detail::arithmetic_operand B, detail::result_picture Out>
void blend(const Policy& policy, const A& a, const B& b, Out&& out, float a_weight, float b_weight, float offset = 0) {
  detail::write_view(policy, "image::blend",
                     views::blend<detail::picture_channel_t<Out>>(a, b, a_weight, b_weight, offset), out,
                     detail::both_operands);
}

/// Compares each channel with `level`; `kind` says what it becomes. `out` may be `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out>
void threshold(const Policy& policy, const In& in, Out&& out, float level, float high,
               threshold_kind kind = threshold_kind::binary) {
  detail::write_view(policy, "image::threshold",
                     views::threshold<detail::picture_channel_t<Out>>(in, level, high, kind), out);
}

/// Replaces each channel by its entry in `table`, which has one for each value of an 8-bit or 16-bit channel, from the
/// least. An entry is a number for all channels, a pixel with one for each, or a colour for a grey picture. `out` may
/// be `in`. Does not wait for the GPU. Throws std::invalid_argument for wrong sizes, any other overlap, or unreachable
/// memory.
template <execution_policy Policy, detail::sample_picture In, detail::output_picture Out, detail::pixel_table Table>
void lookup(const Policy& policy, const In& in, Out&& out, const Table& table) {
  detail::write_view(policy, "image::lookup", views::lookup(in, table), out, detail::in_or_table);
}

/// Maps RGB or RGBA pixels through a 3-D table, with trilinear interpolation. It has n^3 RGB floats from 0 to 1, in
/// which red varies fastest, and n is from 2 to 256. `out` may be `in`. Does not wait for the GPU. Throws
/// std::invalid_argument for wrong sizes, any other overlap, or unreachable memory.
template <execution_policy Policy, detail::sample_picture In, detail::output_picture Out, detail::pixel_table Table>
void lookup_3d(const Policy& policy, const In& in, Out&& out, const Table& table) {
  detail::write_view(policy, "image::lookup_3d", views::lookup_3d(in, table), out, detail::in_or_table);
}

}  // namespace image
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
