#include <limits>
#include <span>
#include <weft/matrix.hpp>

#include "image/pictures.hpp"

namespace weft_test {
namespace {

template <class Policy>
class ImageFilter : public image_test<Policy> {
 protected:
  // Runs `ours(policy, in, out, radius, border)` at every size, with these radii and the borders in turn. OpenCV's
  // filters lack some borders, so `theirs(in, out, radius)` gets a padded picture.
  template <class In, class Out = In, class Ours, class Theirs>
  void expect_filter(const std::vector<int>& radii, double tolerance, const Ours& ours, const Theirs& theirs) {
    for (const cv::Size size : picture_sizes<Policy>()) {
      for (const int radius : radii) {
        if (radius > 8 && size.area() > (weft::detail::host_policy<Policy> ? 100 : 40'000)) continue;
        with_nth_border(border_turn_++, [&](auto border, int type, const cv::Scalar& value) {
          SCOPED_TRACE(testing::Message() << "radius " << radius << ", border " << type);
          const auto filter_padded = [&](const cv::Mat& in) {
            cv::Mat padded;
            cv::Mat out;
            cv::copyMakeBorder(in, padded, radius, radius, radius, radius, type, value);
            theirs(padded, out, radius);
            return out(cv::Rect({radius, radius}, size));
          };
          const double scale = !std::is_integral_v<channel_of<In>> && type == cv::BORDER_CONSTANT ? value[0] : 1;
          this->template expect_like_opencv<In, Out>(
              noise<In>(size), [&](const auto& ex, auto in, auto out) { ours(ex, in, out, radius, border); },
              filter_padded, tolerance * scale);
        });
      }
      border_turn_ += radii.size() % 5 == 0 ? 1 : 0;
    }
  }

 private:
  int border_turn_ = 0;
};

TYPED_TEST_SUITE(ImageFilter, policies, );

cv::Size square_of(int radius) { return {2 * radius + 1, 2 * radius + 1}; }

// Runs one of OpenCV's linear filters on doubles, so that its own rounding does not count.
template <class Filter>
void in_doubles(const cv::Mat& in, cv::Mat& out, int type, const Filter& filter) {
  cv::Mat wide;
  in.convertTo(wide, CV_64F);
  filter(wide);
  wide.convertTo(out, type);
}

TYPED_TEST(ImageFilter, GaussianIsWithinALevelOfOpenCv) {
  const auto ours = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::gaussian(ex, in, out, radius, border);
  };
  const auto theirs = [](const cv::Mat& in, cv::Mat& out, int radius) {
    cv::GaussianBlur(in, out, square_of(radius), 0);
  };
  this->template expect_filter<gray8>({0, 1, 2, 3, 4, 7}, 1, ours, theirs);
  this->template expect_filter<rgb8>({2, 6}, 1, ours, theirs);
  this->template expect_filter<rgba_float>({1, 5, 30}, one_level<rgba_float>, ours, theirs);
}

// OpenCV rounds the weights for integer pixels, which weft does only up to a radius of 64.
TYPED_TEST(ImageFilter, GaussianTakesASigmaAndAnyRadius) {
  const auto ours = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::gaussian(ex, in, out, radius, 0.1 + radius / 3.0, border);
  };
  const auto theirs = [](const cv::Mat& in, cv::Mat& out, int radius) {
    const auto blur = [&](cv::Mat& picture) {
      cv::GaussianBlur(picture, picture, square_of(radius), 0.1 + radius / 3.0);
    };
    radius > 64 ? in_doubles(in, out, in.type(), blur) : blur(out = in.clone());
  };
  this->template expect_filter<gray8>({2, 20, 64, 65}, 1, ours, theirs);
  this->template expect_filter<rgb8>({3, 40}, 1, ours, theirs);
  this->template expect_filter<gray16>({1, 8, 100}, 1, ours, theirs);
}

TYPED_TEST(ImageFilter, BoxIsWithinALevelOfOpenCv) {
  const auto ours = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::box(ex, in, out, radius, border);
  };
  const auto theirs = [](const cv::Mat& in, cv::Mat& out, int radius) {
    in_doubles(in, out, in.type(), [&](cv::Mat& wide) { cv::blur(wide, wide, square_of(radius)); });
  };
  this->template expect_filter<gray8>({0, 1, 3, 8, 9, 15, 24, 25, 70}, 0, ours, theirs);
  this->template expect_filter<rgb16>({2, 64, 200}, 1, ours, theirs);
  this->template expect_filter<gray_float>({1, 9, 66}, one_level<gray_float>, ours, theirs);
}

TYPED_TEST(ImageFilter, DilateAndErodeEqualOpenCv) {
  const auto dilate = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::dilate(ex, in, out, radius, border);
  };
  const auto erode = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::erode(ex, in, out, radius, border);
  };
  const auto by_opencv = [](int operation) {
    return [=](const cv::Mat& in, cv::Mat& out, int radius) {
      cv::morphologyEx(in, out, operation, cv::Mat::ones(square_of(radius), CV_8U));
    };
  };
  this->template expect_filter<gray8>({0, 1, 3, 4, 7, 70}, 0, dilate, by_opencv(cv::MORPH_DILATE));
  this->template expect_filter<gray16>({2, 6, 40}, 0, dilate, by_opencv(cv::MORPH_DILATE));
  this->template expect_filter<rgba8>({2, 5}, 0, erode, by_opencv(cv::MORPH_ERODE));
  this->template expect_filter<image::pixel<std::int16_t, 1>>({1, 20, 65}, 0, erode, by_opencv(cv::MORPH_ERODE));
  this->template expect_filter<rgb_float>({1, 6, 50, 80}, 0, dilate, by_opencv(cv::MORPH_DILATE));
}

TYPED_TEST(ImageFilter, MedianEqualsOpenCv) {
  const auto ours = [](const auto& ex, auto in, auto out, int radius, auto border) {
    image::median(ex, in, out, radius, border);
  };
  const auto theirs = [](const cv::Mat& in, cv::Mat& out, int radius) { cv::medianBlur(in, out, 2 * radius + 1); };
  this->template expect_filter<gray8>({0, 1, 2, 3, 7, 30}, 0, ours, theirs);
  this->template expect_filter<rgb8>({1, 2, 4}, 0, ours, theirs);
  this->template expect_filter<gray16>({0, 1, 2}, 0, ours, theirs);
  this->template expect_filter<gray_float>({1, 2}, 0, ours, theirs);
}

// OpenCV has large medians only for bytes, but a rising function of the levels keeps their ranks.
TYPED_TEST(ImageFilter, LargeMediansOfWidePixelsEqualThoseOfBytes) {
  const auto check = [&]<class Pixel>(Pixel /*type*/, double factor, double offset) {
    for (const int radius : {3, 9}) {
      cv::Mat wide;
      noise<gray8>({70, 45}).convertTo(wide, opencv_type<Pixel>, factor, offset);
      this->template expect_like_opencv<Pixel>(
          wide, [&](const auto& ex, auto in, auto out) { image::median(ex, in, out, radius); },
          [&](const cv::Mat& in) {
            cv::Mat out;
            in.convertTo(out, CV_8U, 1 / factor, -offset / factor);
            cv::medianBlur(out, out, 2 * radius + 1);
            out.convertTo(out, in.type(), factor, offset);
            return out;
          });
    }
  };
  check(gray16{}, 257, 0);
  check(gray_float{}, 0.25, -32);
}

TYPED_TEST(ImageFilter, SobelEqualsOpenCv) {
  for (const auto& [dx, dy] : {std::pair(1, 0), std::pair(0, 1), std::pair(2, 1)}) {
    this->template expect_filter<gray8, image::pixel<std::int16_t, 1>>(
        {1, dx + 1}, 0,
        [dx, dy](const auto& ex, auto in, auto out, int radius, auto border) {
          image::sobel(ex, in, out, dx, dy, radius, border);
        },
        [dx, dy](const cv::Mat& in, cv::Mat& out, int radius) { cv::Sobel(in, out, CV_16S, dx, dy, 2 * radius + 1); });
  }
}

// The lists differ in length, one is even, and neither is symmetric.
TYPED_TEST(ImageFilter, SeparableWeightsComeFromArraysOrMemory) {
  const std::array vertical{0.5, -0.25, 0.125, 0.5};
  const std::vector horizontal{0.1F, 0.3F, 0.0F, 0.7F, -0.2F, 0.05F, 0.1F, 0.0F, -0.1F};
  const auto stored = this->upload(horizontal);
  this->template expect_filter<rgb8>(
      {4}, 1,
      [&]<class Policy>(const Policy& ex, auto in, auto out, int /*radius*/, auto border) {
        const float* const first = std::is_same_v<Policy, TypeParam> ? stored.data() : horizontal.data();
        image::separable_filter(ex, in, out, vertical, std::span(first, horizontal.size()), border);
      },
      [&](const cv::Mat& in, cv::Mat& out, int /*radius*/) {
        cv::sepFilter2D(in, out, -1, horizontal, std::vector<float>(vertical.begin(), vertical.end()));
      });
}

// On the GPU, these weights take the tensor cores. Every sum is exact.
TYPED_TEST(ImageFilter, WeightsOfEightBitsNeedNotBeSymmetric) {
  const std::array vertical{0.5F, 0.125F, 0.25F, 0.0625F};
  const std::array horizontal{0.75F, 0.0F, 0.0625F, 0.125F, 0.0F, 0.0625F};
  const auto ours = [&](const auto& ex, auto in, auto out, int /*radius*/, auto border) {
    image::separable_filter(ex, in, out, vertical, horizontal, border);
  };
  const auto theirs = [&](const cv::Mat& in, cv::Mat& out, int /*radius*/) {
    in_doubles(in, out, in.type(), [&](cv::Mat& wide) { cv::sepFilter2D(wide, wide, -1, horizontal, vertical); });
  };
  this->template expect_filter<rgba8>({3}, 0, ours, theirs);
}

TYPED_TEST(ImageFilter, GeneralWeightsComeFromArraysOrMemory) {
  const float small[2][3] = {{0.5F, -0.25F, 0.125F}, {0.75F, 0, -0.1F}};
  this->template expect_filter<rgb8>(
      {1}, 1,
      [&](const auto& ex, auto in, auto out, int /*radius*/, auto border) {
        image::filter(ex, in, out, small, border);
      },
      [&](const cv::Mat& in, cv::Mat& out, int /*radius*/) { cv::filter2D(in, out, -1, cv::Matx23f(small[0])); });

  const cv::Mat large = noise<gray_float>({6, 11}) / 30;
  const auto stored = this->template store<gray_float>(large, storage::column_major);
  this->template expect_filter<gray_float>(
      {5}, one_level<gray_float>,
      [&](const auto& ex, auto in, auto out, int /*radius*/, auto border) {
        image::filter(ex, in, out, stored.view(), border);
      },
      [&](const cv::Mat& in, cv::Mat& out, int /*radius*/) {
        in_doubles(in, out, in.type(), [&](cv::Mat& wide) { cv::filter2D(wide, wide, -1, large); });
      });
}

TYPED_TEST(ImageFilter, ANanReachesOnlyItsWindowsAndRanksHighest) {
  constexpr int side = 40;
  const auto ex = this->policy();
  std::vector<float> values(std::size_t{side} * side, -1);
  values[20 * side + 20] = -std::numeric_limits<float>::quiet_NaN();
  const auto in = weft::make_matrix<float>(ex, side, side, values);
  auto out = weft::make_matrix<float>(ex, side, side);
  const auto nans = [&] { return std::ranges::count_if(out.to_host(), [](float value) { return std::isnan(value); }); };
  for (const int radius : {1, 2, 6}) {
    const int window = square_of(radius).area();
    image::gaussian(ex, in, out, radius);
    EXPECT_EQ(nans(), window);
    image::box(ex, in, out, radius);
    EXPECT_EQ(nans(), window);
    image::dilate(ex, in, out, radius);
    EXPECT_EQ(nans(), window);
    image::median(ex, in, out, radius);
    EXPECT_THAT(out.to_host(), testing::Each(-1));
  }
}

}  // namespace
}  // namespace weft_test
