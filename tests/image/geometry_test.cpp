#include <limits>

#include "image/pictures.hpp"

namespace weft_test {
namespace {

WEFT_IMAGE_SUITE(ImageGeometry);

// Calls `use(weft's method, OpenCV's flag)` for each one that warps have.
template <class Use>
void for_each_interpolation(const Use& use) {
  use(image::nearest, cv::INTER_NEAREST);
  use(image::bilinear, cv::INTER_LINEAR);
  use(image::bicubic, cv::INTER_CUBIC);
}

auto opencv_resize(cv::Size size, int flag) {
  return [=](const cv::Mat& in) {
    cv::Mat out;
    cv::resize(in, out, size, 0, 0, flag);
    return out;
  };
}

TYPED_TEST(ImageGeometry, ResizeIsWithinALevelOfOpenCv) {
  const auto check = [&]<class Pixel>(Pixel /*type*/, auto method, int flag, double tolerance) {
    for (const cv::Size from : picture_sizes<TypeParam>()) {
      for (const cv::Size to :
           {cv::Size(1, 1), from / 3 + cv::Size(1, 1), from.area() < 40'000 ? from * 2 + cv::Size(1, 3) : from}) {
        SCOPED_TRACE(testing::Message() << "flag " << flag << ", to " << to);
        this->template expect_like_opencv<Pixel>(
            noise<Pixel>(from), [&](const auto& ex, auto in, auto out) { image::resize(ex, in, out, method); },
            opencv_resize(to, flag), flag == cv::INTER_NEAREST ? 0 : tolerance);
      }
    }
  };
  for_each_interpolation([&](auto method, int flag) { check(rgb8{}, method, flag, 1); });
  check(rgb8{}, image::area, cv::INTER_AREA, 1);
  check(gray8{}, image::bilinear, cv::INTER_LINEAR, 1);
  // OpenCV's positions are floats, so they are less exact further from the corner.
  check(rgba_float{}, image::bilinear, cv::INTER_LINEAR, 3e-4);
  check(gray_float{}, image::area, cv::INTER_AREA, 1e-3);
}

TYPED_TEST(ImageGeometry, ResizeOf16BitsIsWithinALevelOfOpenCv) {
  for_each_interpolation([&](auto method, int flag) {
    this->template expect_like_opencv<gray16>(
        noise<gray16>({45, 33}), [&](const auto& ex, auto in, auto out) { image::resize(ex, in, out, method); },
        opencv_resize({70, 20}, flag), 1);
  });
}

TYPED_TEST(ImageGeometry, WarpsAreWithinALevelOfOpenCv) {
  int turn = 0;
  const auto check = [&]<class Pixel>(Pixel /*type*/, auto method, int flag) {
    for (const cv::Size from : picture_sizes<TypeParam>()) {
      const cv::Size to(from.width + 7, from.height / 2 + 9);
      const cv::Mat1d turned = cv::getRotationMatrix2D(cv::Point2f(from) * 0.4, 23 + turn, 0.83);
      const image::affine_matrix affine{turned(0), turned(1), turned(2), turned(3), turned(4), turned(5)};
      const image::perspective_matrix perspective{1.1371, 0.2137,   -3.317,    -0.1093, 0.9219,
                                                  2.713,  0.000413, -0.000171, 1.0173};
      const double tolerance = flag == cv::INTER_NEAREST ? 0 : std::is_integral_v<channel_of<Pixel>> ? 1 : 1e-4;
      with_nth_border(turn++, [&](auto border, int type, const cv::Scalar& value) {
        SCOPED_TRACE(testing::Message() << "flag " << flag << ", border " << type);
        cv::Mat out;
        this->template expect_like_opencv<Pixel>(
            noise<Pixel>(from),
            [&](const auto& ex, auto source, auto target) {
              image::warp_affine(ex, source, target, affine, method, border);
            },
            [&](const cv::Mat& in) { return cv::warpAffine(in, out, turned, to, flag, type, value), out; }, tolerance);
        this->template expect_like_opencv<Pixel>(
            noise<Pixel>(from),
            [&](const auto& ex, auto source, auto target) {
              image::warp_perspective(ex, source, target, perspective, method, border);
            },
            [&](const cv::Mat& in) {
              return cv::warpPerspective(in, out, cv::Matx33d(perspective.data()), to, flag, type, value), out;
            },
            tolerance);
      });
    }
  };
  for_each_interpolation([&](auto method, int flag) { check(rgb8{}, method, flag); });
  check(gray16{}, image::bilinear, cv::INTER_LINEAR);
  check(gray_float{}, image::bicubic, cv::INTER_CUBIC);
}

TYPED_TEST(ImageGeometry, RemapIsWithinALevelOfOpenCv) {
  using pair = image::pixel<float, 2>;
  const cv::Mat positions = noise<pair>({53, 41}) * 100 - cv::Scalar::all(30);
  const auto stored = this->template store<pair>(positions);
  const stored_pictures<pair, weft::seq_policy> on_host(weft::seq, positions, storage::dense, 1);
  for (int turn = 0; turn < 5; ++turn) {
    with_nth_border(turn, [&](auto border, int type, const cv::Scalar& value) {
      cv::Mat out;
      this->template expect_like_opencv<rgba8>(
          noise<rgba8>({37, 29}),
          [&]<class Policy>(const Policy& ex, auto source, auto target) {
            image::remap(ex, source, target, std::is_same_v<Policy, TypeParam> ? stored.view() : on_host.view(),
                         image::bilinear, border);
          },
          [&](const cv::Mat& in) { return cv::remap(in, out, positions, {}, cv::INTER_LINEAR, type, value), out; }, 1);
    });
  }
}

TYPED_TEST(ImageGeometry, PositionsThatAreNotFiniteGetTheBorder) {
  using pair = image::pixel<float, 2>;
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const cv::Mat2f positions = (cv::Mat2f(1, 4) << cv::Vec2f(infinity, 0), cv::Vec2f(0, -infinity),
                               cv::Vec2f(std::nanf(""), 0), cv::Vec2f(3e38F, 1));
  const auto stored = this->template store<pair>(positions);
  const auto in = this->template store<rgba8>(noise<rgba8>({5, 5}));
  const auto out = this->template blank<rgba8>({4, 1});
  image::remap(this->policy(), in.view(), out.view(), stored.view(), image::bilinear,
               weft::border_value{rgba8{1, 2, 3, 4}});
  EXPECT_TRUE(pictures_agree(out.to_host(), cv::Mat(1, 4, CV_8UC4, cv::Scalar(1, 2, 3, 4))));
}

TYPED_TEST(ImageGeometry, PadFlipAndCropEqualOpenCv) {
  int turn = 0;
  const auto check = [&]<class Pixel>(Pixel /*type*/) {
    for (const cv::Size size : picture_sizes<TypeParam>()) {
      const cv::Mat picture = noise<Pixel>(size);
      cv::Mat out;
      with_nth_border(++turn, [&](auto border, int type, const cv::Scalar& value) {
        this->template expect_like_opencv<Pixel>(
            picture, [&](const auto& ex, auto in, auto to) { image::pad(ex, in, to, {3, 0, 21, 5}, border); },
            [&](const cv::Mat& in) { return cv::copyMakeBorder(in, out, 3, 0, 21, 5, type, value), out; });
      });
      this->template expect_like_opencv<Pixel>(
          picture,
          [&](const auto& ex, auto in, auto to) { image::flip(ex, in, to, static_cast<image::flip_kind>(turn % 3)); },
          [&](const cv::Mat& in) { return cv::flip(in, out, 1 - turn % 3), out; });
      const cv::Rect part(size.width / 3, size.height / 4, (size.width + 1) / 2, (size.height + 1) / 2);
      const image::region region{part.y, part.x, part.height, part.width};
      this->template expect_like_opencv<Pixel>(
          picture, [&](const auto& ex, auto in, auto to) { image::crop(ex, in, to, region); },
          [&](const cv::Mat& in) { return in(part); });
      this->template expect_like_opencv<Pixel>(
          picture,
          [&](const auto& ex, auto in, auto to) {
            image::crop(ex, image::views::flip(in, image::flip_kind::both), to, region);
          },
          [&](const cv::Mat& in) { return cv::flip(in, out, -1), out(part); });
    }
  };
  check(gray8{});
  check(rgb8{});
  check(rgb16{});
  check(rgba_float{});
}

}  // namespace
}  // namespace weft_test
