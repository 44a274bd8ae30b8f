#include <limits>
#include <weft/matrix.hpp>

#include "image/pictures.hpp"

namespace weft_test {
namespace {

namespace color = image::color;

WEFT_IMAGE_SUITE(ImagePixels);

auto opencv_conversion(int code) {
  return [=](const cv::Mat& in) {
    cv::Mat out;
    cv::cvtColor(in, out, code);
    return out;
  };
}

auto weft_conversion(auto from, auto to) {
  return [=](const auto& ex, auto in, auto out) { image::convert_color(ex, in, out, from, to); };
}

// OpenCV has Cr before Cb.
cv::Mat with_chroma_exchanged(const cv::Mat& in) {
  cv::Mat out(in.size(), in.type());
  cv::mixChannels(std::vector{in}, std::vector{out}, {0, 0, 1, 2, 2, 1});
  return out;
}

TYPED_TEST(ImagePixels, CopyConvertsLayoutsAndSaturates) {
  const auto copy = [](const auto& ex, auto in, auto out) { image::copy(ex, in, out); };
  const auto to_depth = [](int depth) {
    return [=](const cv::Mat& in) {
      cv::Mat out;
      in.convertTo(out, depth);
      return out;
    };
  };
  for (const cv::Size size : picture_sizes<TypeParam>()) {
    cv::Mat halves;
    noise<rgb16>(size).convertTo(halves, CV_32F, 0.5, -16000);
    this->template expect_like_opencv<rgb8>(noise<rgb8>(size), copy, to_depth(CV_8U));
    this->template expect_like_opencv<rgb8, rgb_float>(noise<rgb8>(size), copy, to_depth(CV_32F));
    this->template expect_like_opencv<rgb_float, rgb16>(halves, copy, to_depth(CV_16U));
    this->template expect_like_opencv<gray16, gray8>(noise<gray16>(size) / 200, copy, to_depth(CV_8U));
  }
}

TYPED_TEST(ImagePixels, ValuesThatAreNotFiniteSaturate) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto ex = this->policy();
  const auto in =
      weft::make_matrix<float>(ex, 1, 6, std::vector{infinity, -infinity, std::nanf(""), 3e9F, 2.5F, -1.5F});
  auto narrow = weft::make_matrix<std::int16_t>(ex, 1, 6);
  auto wide = weft::make_matrix<int>(ex, 1, 6);
  image::copy(ex, in, narrow);
  image::copy(ex, in, wide);
  EXPECT_THAT(narrow.to_host(), testing::ElementsAre(INT16_MAX, INT16_MIN, 0, INT16_MAX, 2, -2));
  EXPECT_THAT(wide.to_host(), testing::ElementsAre(INT32_MAX, INT32_MIN, 0, INT32_MAX, 2, -2));
}

TYPED_TEST(ImagePixels, ColoursAreWithinALevelOfOpenCv) {
  for (const cv::Size size : picture_sizes<TypeParam>()) {
    this->template expect_like_opencv<rgb8, rgba8>(noise<rgb8>(size), weft_conversion(color::rgb, color::bgra),
                                                   opencv_conversion(cv::COLOR_RGB2BGRA));
    this->template expect_like_opencv<rgba8, gray8>(noise<rgba8>(size), weft_conversion(color::bgra, color::gray),
                                                    opencv_conversion(cv::COLOR_BGRA2GRAY), 1);
    this->template expect_like_opencv<gray16, rgb16>(noise<gray16>(size), weft_conversion(color::gray, color::bgr),
                                                     opencv_conversion(cv::COLOR_GRAY2BGR));
    this->template expect_like_opencv<rgb8>(
        noise<rgb8>(size), weft_conversion(color::rgb, color::bt601_full),
        [](const cv::Mat& in) { return with_chroma_exchanged(opencv_conversion(cv::COLOR_RGB2YCrCb)(in)); }, 1);
    this->template expect_like_opencv<rgb8>(
        noise<rgb8>(size), weft_conversion(color::bt601_full, color::bgr),
        [](const cv::Mat& in) { return opencv_conversion(cv::COLOR_YCrCb2BGR)(with_chroma_exchanged(in)); }, 1);
  }
}

TYPED_TEST(ImagePixels, HsvIsWithinALevelOfOpenCv) {
  const cv::Mat bytes = noise<rgb8>({301, 99});
  const cv::Mat hsv = opencv_conversion(cv::COLOR_RGB2HSV)(bytes);
  this->template expect_like_opencv<rgb8>(hsv, weft_conversion(color::hsv, color::rgb),
                                          opencv_conversion(cv::COLOR_HSV2RGB), 1);

  // Hues lie on a circle, so 179 is next to 0.
  const auto in = this->template store<rgb8>(bytes);
  image::convert_color(this->policy(), in.view(), in.view(), color::rgb, color::hsv);
  cv::Mat3b ours = in.to_host();
  for (int i = 0; i < static_cast<int>(ours.total()); ++i) {
    const std::uint8_t hue = hsv.at<cv::Vec3b>(i)[0];
    if (std::abs(ours(i)[0] - hue) == 179) ours(i)[0] = hue;
  }
  EXPECT_TRUE(pictures_agree(ours, hsv, 1));

  const cv::Mat floats = noise<rgb_float>({67, 31});
  this->template expect_like_opencv<rgb_float>(floats, weft_conversion(color::rgb, color::hsv),
                                               opencv_conversion(cv::COLOR_RGB2HSV), 0.01);
  this->template expect_like_opencv<rgb_float>(opencv_conversion(cv::COLOR_RGB2HSV)(floats),
                                               weft_conversion(color::hsv, color::rgb),
                                               opencv_conversion(cv::COLOR_HSV2RGB), one_level<rgb_float>);
}

// The levels are those of the 100% colour bars in BT.709 video.
TYPED_TEST(ImagePixels, Bt709GivesThePublishedColourBars) {
  using colour = cv::Vec3b;
  const cv::Mat3b bars = (cv::Mat3b(1, 6) << colour(255, 255, 255), colour(255, 255, 0), colour(0, 255, 0),
                          colour(255, 0, 0), colour(0, 0, 255), colour(0, 0, 0));
  const cv::Mat3b levels = (cv::Mat3b(1, 6) << colour(235, 128, 128), colour(219, 16, 138), colour(173, 42, 26),
                            colour(63, 102, 240), colour(32, 240, 118), colour(16, 128, 128));
  const auto picture = this->template store<rgb8>(bars);
  image::convert_color(this->policy(), picture.view(), picture.view(), color::rgb, color::bt709);
  EXPECT_TRUE(pictures_agree(picture.to_host(), levels));
  image::convert_color(this->policy(), picture.view(), picture.view(), color::bt709, color::rgb);
  EXPECT_TRUE(pictures_agree(picture.to_host(), bars, 1));

  cv::Mat deep_bars;
  cv::Mat deep_levels;
  bars.convertTo(deep_bars, CV_16U, 257);
  levels.convertTo(deep_levels, CV_16U, 256);
  const auto deep = this->template store<rgb16>(deep_bars);
  image::convert_color(this->policy(), deep.view(), deep.view(), color::rgb, color::bt709);
  EXPECT_TRUE(pictures_agree(deep.to_host(), deep_levels, 128));
}

// OpenCV needs even sides, so an odd frame is a crop of its result. So is a view that starts at an odd column.
TYPED_TEST(ImagePixels, Nv12IsWithinALevelOfOpenCv) {
  using pair = image::pixel<std::uint8_t, 2>;
  for (int turn = 0; const cv::Size size : picture_sizes<TypeParam>()) {
    const cv::Size halved = (size + cv::Size(1, 1)) / 2;
    const cv::Mat even_luma = noise<gray8>(halved * 2);
    const cv::Mat pairs = noise<pair>(halved, 2);
    cv::Mat expected;
    cv::cvtColorTwoPlane(even_luma, pairs, expected, cv::COLOR_YUV2RGB_NV12);
    const storage layout = all_storages[++turn % 3];
    const auto luma = this->template store<gray8>(even_luma(cv::Rect({}, size)), layout);
    const auto chroma = this->template store<pair>(pairs, layout);
    const auto frame = image::views::nv12(luma.view(), chroma.view());
    const auto rgb = this->template blank<rgb8>(size, layout);
    image::convert_color(this->policy(), frame, rgb.view(), color::bt601, color::rgb);
    EXPECT_TRUE(pictures_agree(rgb.to_host(), expected(cv::Rect({}, size)), 1)) << size;
    if (size.width == 1) continue;
    const auto rest = this->template blank<rgb8>(size - cv::Size(1, 0));
    image::convert_color(this->policy(), image::views::crop(frame, {0, 1, size.height, size.width - 1}), rest.view(),
                         color::bt601, color::rgb);
    EXPECT_TRUE(pictures_agree(rest.to_host(), rgb.to_host().colRange(1, size.width))) << size;
  }
}

// OpenCV takes the chroma of one pixel in four, so it gets the mean colour of each four.
TYPED_TEST(ImagePixels, ToNv12AveragesTheChroma) {
  using pair = image::pixel<std::uint8_t, 2>;
  const cv::Mat picture = noise<rgb8>({67, 39});
  const auto in = this->template store<rgb8>(picture);
  const auto luma = this->template blank<gray8>(picture.size());
  const auto chroma = this->template blank<pair>({34, 20});
  image::to_nv12(this->policy(), image::views::convert_color(in.view(), color::rgb, color::bt601), luma.view(),
                 chroma.view());

  cv::Mat even;
  cv::copyMakeBorder(picture, even, 0, 1, 0, 1, cv::BORDER_REPLICATE);
  EXPECT_TRUE(
      pictures_agree(luma.to_host(), opencv_conversion(cv::COLOR_RGB2YUV_I420)(even)(cv::Rect({}, picture.size())), 1));
  cv::resize(even, even, {}, 0.5, 0.5, cv::INTER_AREA);
  cv::resize(even, even, {}, 2, 2, cv::INTER_NEAREST);
  const cv::Mat planes = opencv_conversion(cv::COLOR_RGB2YUV_I420)(even).rowRange(40, 60).reshape(1, 40);
  cv::Mat expected;
  cv::merge(std::vector{planes.rowRange(0, 20), planes.rowRange(20, 40)}, expected);
  EXPECT_TRUE(pictures_agree(chroma.to_host(), expected, 1));
}

TYPED_TEST(ImagePixels, ArithmeticSaturatesAsOpenCvDoes) {
  const auto ex = this->policy();
  const cv::Mat first = noise<rgb8>({83, 21});
  const cv::Mat second = noise<rgb8>(first.size(), 2);
  const auto a = this->template store<rgb8>(first, storage::unaligned_rows);
  const auto b = this->template store<rgb8>(second, storage::planar);
  const auto out = this->template blank<rgb8>(first.size());
  cv::Mat expected;

  image::add(ex, a.view(), b.view(), out.view());
  EXPECT_TRUE(pictures_agree(out.to_host(), first + second));
  image::subtract(ex, a.view(), b.view(), out.view());
  EXPECT_TRUE(pictures_agree(out.to_host(), first - second));
  image::add(ex, a.view(), image::pixel{10, -300, 0}, out.view());
  EXPECT_TRUE(pictures_agree(out.to_host(), first + cv::Scalar(10, -300, 0)));
  image::multiply(ex, a.view(), b.view(), out.view(), 1.0F / 64);
  EXPECT_TRUE(pictures_agree(out.to_host(), first.mul(second, 1.0 / 64)));
  image::absolute_difference(ex, a.view(), b.view(), out.view());
  cv::absdiff(first, second, expected);
  EXPECT_TRUE(pictures_agree(out.to_host(), expected));
  image::blend(ex, a.view(), b.view(), out.view(), 0.3F, 0.9F, -7);
  cv::addWeighted(first, 0.3, second, 0.9, -7, expected);
  EXPECT_TRUE(pictures_agree(out.to_host(), expected, 1));

  const auto wide = this->template blank<image::pixel<std::int16_t, 3>>(first.size());
  image::subtract(ex, a.view(), b.view(), wide.view());
  cv::subtract(first, second, expected, {}, CV_16S);
  EXPECT_TRUE(pictures_agree(wide.to_host(), expected));

  image::scale(ex, a.view(), a.view(), image::pixel{2.0, 0.5, -1.0}, 9);
  cv::transform(first, expected, cv::Matx34d(2, 0, 0, 9, 0, 0.5, 0, 9, 0, 0, -1, 9));
  EXPECT_TRUE(pictures_agree(a.to_host(), expected, 1));
}

TYPED_TEST(ImagePixels, ThresholdsEqualOpenCv) {
  for (int kind = 0; kind < 5; ++kind) {
    const auto check = [&]<class Pixel>(Pixel /*type*/, float level, float high) {
      cv::Mat out;
      this->template expect_like_opencv<Pixel>(
          noise<Pixel>({75, 13}),
          [&](const auto& ex, auto in, auto to) {
            image::threshold(ex, in, to, level, high, static_cast<image::threshold_kind>(kind));
          },
          [&](const cv::Mat& in) { return cv::threshold(in, out, level, high, kind), out; });
    };
    check(gray8{}, 99.7F, 300);
    check(rgb_float{}, 0.4F, 0.9F);
  }
}

TYPED_TEST(ImagePixels, TablesEqualOpenCv) {
  const cv::Mat shared = noise<gray_float>({256, 1}, 3);
  const cv::Mat separate = noise<rgb8>({256, 1}, 4);
  const auto numbers = this->upload(std::vector<float>(shared));
  const auto colours = this->upload(std::vector(separate.ptr<rgb8>(), separate.ptr<rgb8>() + 256));
  const auto by_opencv = [](const cv::Mat& table) {
    return [=](const cv::Mat& in) {
      cv::Mat out;
      cv::LUT(in.channels() == 1 ? opencv_conversion(cv::COLOR_GRAY2RGB)(in) : in, table, out);
      return out;
    };
  };
  const auto look_up_in = [](const auto& table) {
    return [&]<class Policy>(const Policy& ex, auto in, auto out) {
      if constexpr (std::is_same_v<Policy, TypeParam>) image::lookup(ex, in, out, table);
    };
  };
  this->template expect_like_opencv<rgb8, rgb_float>(noise<rgb8>({41, 9}), look_up_in(numbers), by_opencv(shared));
  this->template expect_like_opencv<rgb8>(noise<rgb8>({41, 9}), look_up_in(colours), by_opencv(separate));
  this->template expect_like_opencv<gray8, rgb8>(noise<gray8>({41, 9}), look_up_in(colours), by_opencv(separate));
}

// Trilinear interpolation is exact for a function that is linear in each channel.
TYPED_TEST(ImagePixels, ACubeInterpolatesBetweenItsEntries) {
  const auto graded = [](float r, float g, float b) { return rgb_float{r * g, 1 - b, (r + 2 * g * b) / 3}; };
  std::vector<rgb_float> entries;
  for (int i = 0; i < 5 * 5 * 5; ++i) {
    const auto digit = [&](int place) { return static_cast<float>(i / place % 5) / 4; };
    entries.push_back(graded(digit(1), digit(5), digit(25)));
  }
  const auto table = this->upload(entries);
  cv::Mat4b expected = noise<rgba8>({91, 17});
  expected(0) = {255, 255, 255, 0};
  const auto picture = this->template store<rgba8>(expected);
  image::lookup_3d(this->policy(), picture.view(), picture.view(), table);
  for (cv::Vec4b& value : expected) {
    const cv::Vec4f unit = cv::Vec4f(value) / 255;
    for (int c = 0; c < 3; ++c) value[c] = cv::saturate_cast<std::uint8_t>(255 * graded(unit[0], unit[1], unit[2])[c]);
  }
  EXPECT_TRUE(pictures_agree(picture.to_host(), expected, 1));
}

}  // namespace
}  // namespace weft_test
