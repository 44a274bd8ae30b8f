// Prepares a decoded video frame for a neural network, in one kernel.
#pragma once

#include <weft/image.hpp>

namespace video {

// Each channel of ImageNet's pictures gets mean 0 and deviation 1.
inline constexpr weft::image::pixel<float, 3> factors{1 / (255 * 0.229F), 1 / (255 * 0.224F), 1 / (255 * 0.225F)};
inline constexpr weft::image::pixel<float, 3> offsets{-0.485F / 0.229F, -0.456F / 0.224F, -0.406F / 0.225F};

// `luma` and `chroma` are an NV12 frame, and `planes` is a batch of three pictures of floats, of any size. The steps
// are lazy, so only the pixels that the result needs are read and converted, and nothing else is stored.
template <class Policy, class Luma, class Chroma, class Planes>
void preprocess(const Policy& ex, const Luma& luma, const Chroma& chroma, const Planes& planes) {
  namespace image = weft::image;
  const auto rgb =
      image::views::convert_color(image::views::nv12(luma, chroma), image::color::bt709, image::color::rgb);
  const auto resized = image::views::resize<float>(rgb, planes.rows(), planes.cols(), image::bilinear);
  image::scale(ex, resized, image::planar<3>(planes), factors, offsets);
}

}  // namespace video
