// Colour spaces, and the NV12 format of video.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <weft/detail/image/color.hpp>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/image/pointwise.hpp>

namespace weft {
namespace detail {

template <class X, int Channels>
concept color_picture = picture<X> && color_sample<picture_channel_t<X>> && picture_channels<X> == Channels;

template <class Space>
concept color_space = requires { Space::channels; };

}  // namespace detail

namespace image {

/// The colour spaces of `convert_color`. White is 255, 65535 or 1, by the type of the channels.
namespace color {

/// Red, green and blue.
inline constexpr detail::rgb_space<3, false> rgb;

/// Blue, green and red, which is OpenCV's order.
inline constexpr detail::rgb_space<3, true> bgr;

/// Red, green, blue and alpha. A space without alpha converts to an opaque pixel.
inline constexpr detail::rgb_space<4, false> rgba;

/// Blue, green, red and alpha.
inline constexpr detail::rgb_space<4, true> bgra;

/// The luma of BT.601.
inline constexpr detail::gray_space gray;

/// Hue, saturation and value. A full turn of hue is 180 in 8 bits, 36000 in 16 bits, and 360 in floats.
inline constexpr detail::hsv_space hsv;

/// YUV of standard-definition video: Y, Cb and Cr by BT.601, where 8-bit luma runs from 16 to 235.
inline constexpr detail::yuv_space<false, true> bt601;

/// YUV of high-definition video: Y, Cb and Cr by BT.709, where 8-bit luma runs from 16 to 235.
inline constexpr detail::yuv_space<true, true> bt709;

/// Y, Cb and Cr by BT.601 in the channels' full range, as in JPEG.
inline constexpr detail::yuv_space<false, false> bt601_full;

/// Y, Cb and Cr by BT.709 in the channels' full range.
inline constexpr detail::yuv_space<true, false> bt709_full;

}  // namespace color

namespace views {

/// Views `in`, whose pixels are in the space `from`, in the space `to`. Both are among `image::color`.
template <class In, detail::color_space From, detail::color_space To>
  requires detail::color_picture<In, From::channels>
auto convert_color(In&& in, From /*from*/, To /*to*/) {
  return detail::as_image_view<In>(detail::mapped<pixel<detail::picture_channel_t<In>, To::channels>>(
      detail::change_color_space<From, To>{},
      detail::source_of({"image::convert_color", "in"}, static_cast<In&&>(in))));
}

/// Views the two planes of an NV12 frame as one YUV picture. `chroma` has a (Cb, Cr) pixel for each 2 x 2 pixels of
/// `luma`, rounded up. With 16-bit channels, this is P010 or P016. Throws std::invalid_argument for wrong shapes.
template <detail::color_picture<1> Luma, detail::color_picture<2> Chroma>
  requires std::same_as<detail::picture_channel_t<Luma>, detail::picture_channel_t<Chroma>>
auto nv12(Luma&& luma, Chroma&& chroma) {
  constexpr const char* call = "image::nv12";
  const auto fine = detail::source_of({call, "luma"}, static_cast<Luma&&>(luma));
  auto coarse = detail::source_of({call, "chroma"}, static_cast<Chroma&&>(chroma));
  detail::require_shape({call, "chroma"}, coarse.shape, detail::in_blocks(fine.shape, 2, 2));
  return detail::as_image_view<Luma, Chroma>(detail::mapped<pixel<detail::picture_channel_t<Luma>, 3>>(
      detail::join_luma_and_chroma{}, fine, detail::doubled_source<decltype(coarse)>{fine.shape, coarse}));
}

}  // namespace views

/// Converts `in`, whose pixels are in the space `from`, to the space `to`. Both are among `image::color`. `out` has the
/// same type of channel, and may be `in`. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, any
/// other overlap, or unreachable memory.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, detail::color_space From,
          detail::color_space To>
  requires detail::color_picture<In, From::channels> &&
           std::same_as<detail::picture_channel_t<In>, detail::picture_channel_t<Out>>
void convert_color(const Policy& policy, const In& in, Out&& out, From from, To to) {
  detail::write_view(policy, "image::convert_color", views::convert_color(in, from, to), out);
}

/// Splits a YUV picture into the two planes of an NV12 frame. `chroma` gets the mean of each 2 x 2 pixels.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap or unreachable memory.
template <execution_policy Policy, detail::color_picture<3> In, detail::output_picture Luma,
          detail::output_picture Chroma>
  requires std::same_as<typename detail::pixels_t<Luma>::pixel_type, pixel<detail::picture_channel_t<In>, 1>> &&
           std::same_as<typename detail::pixels_t<Chroma>::pixel_type, pixel<detail::picture_channel_t<In>, 2>>
void to_nv12(const Policy& policy, const In& in, Luma&& luma, Chroma&& chroma) {
  const detail::image_call call(policy, "image::to_nv12");
  auto source = call.input("in", in);
  const auto fine = call.output("luma", luma, source.shape, source);
  const auto coarse = call.output("chroma", chroma, detail::in_blocks(source.shape, 2, 2), source);
  if (detail::pictures_overlap(fine, coarse, false)) detail::reject({call.name(), "chroma"}, "overlaps `luma`");
  if (source.shape.empty()) return;
  detail::map_pixels(policy, detail::mapped<typename decltype(fine)::pixel_type>(detail::take_luma{}, source), fine);
  detail::map_pixels(policy, detail::halved_chroma_source<decltype(source)>{coarse.shape, {source}}, coarse);
}

}  // namespace image
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
