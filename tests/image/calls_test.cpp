#include <weft/matrix.hpp>

#include "../../examples/video_frame.hpp"
#include "image/pictures.hpp"
#include "support/rationed_resource.hpp"

#ifdef __CUDACC__
#include <weft/graph.hpp>
#endif

#if __has_include(<cuda/std/mdspan>)
#include <vector_types.h>

#include <cuda/std/mdspan>
#endif

namespace weft_test {
namespace {

WEFT_IMAGE_SUITE(ImageCalls);

struct brightest_channel {
  WEFT_HOST_DEVICE int operator()(const rgb8& value) const { return 2 * (value[0] > value[2] ? value[0] : value[2]); }
};

TYPED_TEST(ImageCalls, AChainEqualsItsStepsOneByOne) {
  using pair = image::pixel<std::uint8_t, 2>;
  const auto ex = this->policy();
  const auto luma = this->template store<gray8>(noise<gray8>({322, 182}), storage::aligned_rows);
  const auto chroma = this->template store<pair>(noise<pair>({161, 91}), storage::aligned_rows);
  const auto fused = this->template blank<gray_float>({100, 75}, storage::dense, 3);
  video::preprocess(ex, luma.view(), chroma.view(), fused.view());

  const auto rgb = this->template blank<rgb8>({322, 182});
  const auto resized = this->template blank<rgb_float>({100, 75});
  const auto planes = this->template blank<gray_float>({100, 75}, storage::dense, 3);
  image::convert_color(ex, image::views::nv12(luma.view(), chroma.view()), rgb.view(), image::color::bt709,
                       image::color::rgb);
  image::resize(ex, rgb.view(), resized.view());
  image::scale(ex, resized.view(), resized.view(), video::factors, video::offsets);
  image::copy(ex, resized.view(), image::planar<3>(planes.view()));
  EXPECT_TRUE(pictures_agree(fused.to_host(), planes.to_host()));
}

TYPED_TEST(ImageCalls, FiltersReadLazyPictures) {
  const auto doubled_brightest = [](const cv::Mat& in) {
    std::vector<cv::Mat> planes;
    cv::split(in, planes);
    return cv::Mat(cv::max(planes[0], planes[2]) * 2);
  };
  for (const cv::Size size : picture_sizes<TypeParam>()) {
    cv::Mat out;
    this->template expect_like_opencv<rgb8, gray8>(
        noise<rgb8>(size),
        [](const auto& ex, auto in, auto to) {
          image::erode(ex, image::views::transform<std::uint8_t>(in, brightest_channel{}), to, 3, weft::border::mirror);
        },
        [&](const cv::Mat& in) { return cv::erode(doubled_brightest(in), out, cv::Mat::ones(7, 7, CV_8U)), out; });
    this->template expect_like_opencv<rgb8, gray8>(
        noise<rgb8>(size), [](const auto& ex, auto in, auto to) { image::transform(ex, in, to, brightest_channel{}); },
        doubled_brightest);
  }
}

TYPED_TEST(ImageCalls, TakesMatricesOfArraysAndRegionsOfOnePicture) {
  using triple = std::array<std::uint8_t, 3>;
  const auto ex = this->policy();
  cv::Mat expected = noise<rgb8>({90, 20});
  auto picture = weft::make_matrix<triple>(
      ex, 20, 90, std::vector(expected.ptr<triple>(), expected.ptr<triple>() + expected.total()));
  image::median(ex, image::views::crop(picture, {0, 0, 20, 45}), image::views::crop(picture, {0, 45, 20, 45}), 1);
  cv::medianBlur(expected.colRange(0, 45).clone(), expected.colRange(45, 90), 3);
  std::vector<triple> result = picture.to_host();
  EXPECT_TRUE(pictures_agree(cv::Mat(20, 90, CV_8UC3, result.data()), expected));
}

#if __has_include(<cuda/std/mdspan>)
TYPED_TEST(ImageCalls, TakesMdspansOfCudaVectorsAndPitchedMemory) {
  constexpr std::int64_t pitch = 64;
  const cv::Mat stacked = noise<rgb8>({19, 14});
  const auto in = this->upload(std::vector(stacked.ptr<uchar3>(), stacked.ptr<uchar3>() + stacked.total()));
  auto out = this->template poisoned<std::uint8_t>(14 * pitch);
  image::flip(this->policy(), cuda::std::mdspan(in.data(), 2, 7, 19),
              image::pitched(reinterpret_cast<uchar3*>(out.data()), 2, 7, 19, pitch, 7 * pitch),
              image::flip_kind::horizontal);
  cv::Mat expected;
  cv::flip(stacked, expected, 1);
  std::vector<std::uint8_t> result = out.to_host();
  EXPECT_TRUE(pictures_agree(cv::Mat(14, 19, CV_8UC3, result.data(), pitch), expected));
}
#endif

// Each call that needs scratch, from one picture to others of its own.
template <class Policy>
struct calls_with_scratch {
  explicit calls_with_scratch(const Policy& ex)
      : in(ex, noise<gray8>({300, 70}) / 3, storage::dense, 1),
        out(ex, noise<gray8>({300, 70}), storage::dense, 1),
        wide(ex, cv::Mat::zeros(71, 301, CV_32S), storage::dense, 1),
        count(ex, 1, 0) {}

  static constexpr int size = 5;

  void make(const Policy& ex, int call) {
    if (call == 0) image::dilate(ex, in.view(), out.view(), 65, weft::border_value{0});
    if (call == 1) image::equalize(ex, in.view(), out.view());
    if (call == 2) image::resize(ex, in.view(), image::views::crop(out.view(), {0, 0, 2, 3}), image::area);
    if (call == 3) image::integral(ex, in.view(), wide.view());
    if (call == 4)
      image::label(ex, in.view(), image::views::crop(wide.view(), {0, 0, 70, 300}), weft::into(count.data()));
  }

  [[nodiscard]] bool has_outputs_of(const calls_with_scratch& other) const {
    return pictures_agree(out.to_host(), other.out.to_host()) && pictures_agree(wide.to_host(), other.wide.to_host()) &&
           count.to_host() == other.count.to_host();
  }

  stored_pictures<gray8, Policy> in;
  stored_pictures<gray8, Policy> out;
  stored_pictures<image::pixel<int, 1>, Policy> wide;
  guarded<int, Policy> count;
};

TYPED_TEST(ImageCalls, AFailedAllocationWritesNothing) {
  const auto ex = this->policy();
  calls_with_scratch expected(ex);
  calls_with_scratch rationed(ex);
  int failures = 0;
  for (int call = 0; call < expected.size; ++call) {
    for (int allowance = 0;; ++allowance, ++failures) {
      rationed_resource resource(ex, allowance);
      if (error_message_of<std::bad_alloc>([&] { rationed.make(ex.with(resource), call); }) == "(not refused)") break;
      ASSERT_TRUE(rationed.has_outputs_of(expected)) << "call " << call;
    }
    expected.make(ex, call);
    ASSERT_TRUE(rationed.has_outputs_of(expected)) << "call " << call;
  }
  EXPECT_GE(failures, expected.size);
}

#ifdef __CUDACC__
TYPED_TEST(ImageCalls, AGraphRecordsThem) {
  const auto ex = this->policy();
  calls_with_scratch expected(ex);
  calls_with_scratch replayed(ex);
  for (int call = 0; call < expected.size; ++call) {
    const weft::graph recorded(ex, [&](const TypeParam& recording) { replayed.make(recording, call); });
    ASSERT_TRUE(replayed.has_outputs_of(expected)) << "call " << call;
    recorded.replay(ex);
    recorded.replay(ex);
    expected.make(ex, call);
    ASSERT_TRUE(replayed.has_outputs_of(expected)) << "call " << call;
  }
}
#endif

TYPED_TEST(ImageCalls, EmptyPicturesAreNoWork) {
  const auto ex = this->policy();
  const auto in = weft::make_matrix<std::uint8_t>(ex, 0, 3);
  auto out = weft::make_matrix<std::uint8_t>(ex, 0, 3);
  auto labels = weft::make_matrix<int>(ex, 0, 3);
  auto sums = weft::make_matrix<int>(ex, 1, 4, std::vector{1, 2, 3, 4});
  image::median(ex, in, out, 1);
  image::dilate(ex, in, out, 100);
  image::resize(ex, in, out);
  image::equalize(ex, in, out);
  image::integral(ex, in, sums);
  EXPECT_THAT(sums.to_host(), testing::Each(0));
  EXPECT_EQ(image::label(ex, in, labels), 0);
}

TYPED_TEST(ImageCalls, BadArgumentsAreRefusedBeforeAnyWrite) {
  const auto ex = this->policy();
  const std::vector<std::uint8_t> before(48, 5);
  const auto in = weft::make_matrix<std::uint8_t>(ex, 6, 8);
  const auto nothing = weft::make_matrix<std::uint8_t>(ex, 0, 8);
  auto out = weft::make_matrix<std::uint8_t>(ex, 6, 8, before);
  const auto table = this->upload(std::vector<std::uint8_t>(255));
  const auto expect_refused = [&](const std::string& message, const auto& call) {
    EXPECT_THAT(error_message_of(call), testing::StartsWith("weft::image::" + message));
  };
  const auto rows_from = [&](int top) { return image::views::crop(out, {top, 0, 4, 8}); };

  expect_refused("median: `radius` is -1", [&] { image::median(ex, in, out, -1); });
  expect_refused("median: `radius` is 128", [&] { image::median(ex, in, out, 128); });
  expect_refused("dilate: `radius` is 4097", [&] { image::dilate(ex, in, out, 4097); });
  expect_refused("gaussian: `sigma`", [&] { image::gaussian(ex, in, out, 1, std::nan("")); });
  expect_refused("dilate: `out` is 4 x 8, but must be 6 x 8", [&] { image::dilate(ex, in, rows_from(0), 1); });
  expect_refused("dilate: `out` is a batch of 2 of 3 x 8", [&] { image::dilate(ex, in, image::batch(out, 2), 1); });
  expect_refused("median: `out` overlaps", [&] { image::median(ex, out, out, 1); });
  expect_refused("copy: `out` overlaps", [&] { image::copy(ex, rows_from(0), rows_from(2)); });
  expect_refused("flip: `out` overlaps", [&] { image::flip(ex, out, out, image::flip_kind::both); });
  expect_refused("copy: `out` has pixels that share",
                 [&] { image::copy(ex, in, image::pitched(out.data(), 6, 8, 7)); });
  expect_refused("copy: `in` is a null pointer",
                 [&] { image::copy(ex, image::pitched<std::uint8_t>(nullptr, 6, 8, 8), out); });
  expect_refused("crop: `part`", [&] { return rows_from(3); });
  expect_refused("pad: `added`", [&] { return image::views::pad(in, {-1, 1, 0, 0}); });
  expect_refused("resize: `in` has no pixels", [&] { image::resize(ex, nothing, out); });
  expect_refused("warp_affine: `matrix` is singular",
                 [&] { return image::views::warp_affine(in, 6, 8, {1, 2, 0, 2, 4, 0}); });
  expect_refused("add: `b` is 0 x 8", [&] { return image::views::add(in, nothing); });
  expect_refused("lookup: `table` has 255 entries", [&] { return image::views::lookup(in, table); });
  expect_refused("batch: `count`", [&] { return image::batch(in, 4); });
  expect_refused("pitched: `pitch` is 5", [&] { return image::pitched<float>(nullptr, 1, 1, 5); });
  expect_refused("pitched: `cols` has a side", [&] { return image::pitched(out.data(), 1, 1LL << 31, 8); });
  expect_refused("jpeg_luma_steps: `quality`", [&] { return image::jpeg_luma_steps(0); });
  EXPECT_EQ(out.to_host(), before);
}

}  // namespace
}  // namespace weft_test
