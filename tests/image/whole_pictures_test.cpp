#include <weft/matrix.hpp>
#include <weft/views.hpp>

#include "image/pictures.hpp"

namespace weft_test {
namespace {

using gray_int = image::pixel<int, 1>;

WEFT_IMAGE_SUITE(WholePicture);

TYPED_TEST(WholePicture, IntegralEqualsOpenCv) {
  const auto ours = [](const auto& ex, auto in, auto out) { image::integral(ex, in, out); };
  const auto theirs = [](int depth) {
    return [=](const cv::Mat& in) {
      cv::Mat out;
      cv::integral(in, out, depth);
      return out;
    };
  };
  std::vector<cv::Size> sizes = picture_sizes<TypeParam>();
  sizes.emplace_back(33, 400);
  for (const cv::Size size : sizes) {
    this->template expect_like_opencv<gray8, gray_int>(noise<gray8>(size), ours, theirs(CV_32S));
    this->template expect_like_opencv<rgb16, image::pixel<double, 3>>(noise<rgb16>(size), ours, theirs(CV_64F));
    this->template expect_like_opencv<rgba_float, image::pixel<double, 4>>(noise<rgba_float>(size), ours,
                                                                           theirs(CV_64F), 1e-6);
  }
}

TYPED_TEST(WholePicture, UnsignedIntegralsWrapAndSignedOnesAreRefused) {
  const auto ex = this->policy();
  const auto in = weft::make_matrix<std::uint16_t>(ex, 300, 300, std::vector<std::uint16_t>(90'000, 65535));
  auto wrapping = weft::make_matrix<std::uint32_t>(ex, 301, 301);
  auto overflowing = weft::make_matrix<int>(ex, 301, 301);
  image::integral(ex, in, wrapping);
  EXPECT_EQ(wrapping.to_host().back(), 90'000U * 65535U);
  EXPECT_THAT(error_message_of([&] { image::integral(ex, in, overflowing); }),
              testing::HasSubstr("`out` could overflow"));
}

template <int Channels>
void expect_summary_of(const cv::Mat& picture, const image::summary<Channels>& summary) {
  cv::Mat wide;
  picture.convertTo(wide, CV_64F);
  for (int c = 0; c < Channels; ++c) {
    cv::Mat plane;
    cv::extractChannel(wide, plane, c);
    double least = 0;
    double greatest = 0;
    cv::minMaxLoc(plane, &least, &greatest);
    const double mean = cv::mean(plane)[0];
    const double deviation = cv::norm(plane - mean) / std::sqrt(plane.total());
    EXPECT_EQ(summary[c].minimum, least);
    EXPECT_EQ(summary[c].maximum, greatest);
    EXPECT_NEAR(summary[c].sum, cv::sum(plane)[0], 1e-12 * summary[c].sum);
    EXPECT_NEAR(summary[c].mean, mean, 1e-12 * mean);
    EXPECT_NEAR(summary[c].deviation, deviation, 1e-9 * deviation);
  }
}

TYPED_TEST(WholePicture, StatisticsAgreeWithOpenCv) {
  const auto check = [&]<class Pixel>(Pixel /*type*/, double offset) {
    for (int turn = 0; const cv::Size size : picture_sizes<TypeParam>()) {
      const cv::Mat stacked = noise<Pixel>({size.width, 2 * size.height}) + cv::Scalar::all(offset);
      const auto in = this->template store<Pixel>(stacked, all_storages[++turn % 5], 2);
      expect_summary_of(stacked, image::statistics(this->policy(), in.view()));
      auto each = this->template poisoned<image::summary<channels_of<Pixel>>>(2);
      image::statistics(this->policy(), in.view(), each);
      for (int i = 0; i < 2; ++i)
        expect_summary_of(stacked.rowRange(i * size.height, (i + 1) * size.height), each.to_host()[i]);
    }
  };
  check(rgb16{}, 0);
  check(gray_float{}, 1e6);  // the deviation is tiny beside the mean
}

TYPED_TEST(WholePicture, EqualizeIsWithinALevelOfOpenCv) {
  const auto ours = [](const auto& ex, auto in, auto out) { image::equalize(ex, in, out); };
  const auto theirs = [](const cv::Mat& in) {
    std::vector<cv::Mat> planes;
    cv::split(in, planes);
    for (cv::Mat& plane : planes) cv::equalizeHist(plane, plane);
    cv::Mat out;
    cv::merge(planes, out);
    return out;
  };
  for (const cv::Size size : picture_sizes<TypeParam>()) {
    this->template expect_like_opencv<gray8>(noise<gray8>(size) / 5 + 40, ours, theirs);
    this->template expect_like_opencv<gray8>(noise<gray8>(size).mul(noise<gray8>(size, 2), 0.003), ours, theirs);
    this->template expect_like_opencv<rgb8>(noise<rgb8>(size).mul(cv::Scalar(0.1, 0, 2)), ours, theirs);
  }
}

TYPED_TEST(WholePicture, EqualizeSpreads16Bits) {
  auto picture =
      weft::make_matrix<std::uint16_t>(this->policy(), 1, 4, std::vector<std::uint16_t>{900, 40'000, 7, 901});
  image::equalize(this->policy(), picture, picture);
  EXPECT_THAT(picture.to_host(), testing::ElementsAre(21845, 65535, 0, 43690));
}

// OpenCV's labels and statistics, in the raster order of the components' first pixels.
struct raster_components {
  raster_components(const cv::Mat& stacked, int count, int neighbours) {
    for (int picture = 0; picture < count; ++picture) {
      cv::Mat1i own;
      cv::Mat1i boxes;
      cv::Mat centres;
      const int rows = stacked.rows / count;
      cv::connectedComponentsWithStats(stacked.rowRange(picture * rows, (picture + 1) * rows).clone(), own, boxes,
                                       centres, neighbours, CV_32S, cv::CCL_SAUF);
      std::vector<int> renamed(boxes.rows);
      for (int& label : own) {
        if (label != 0 && renamed[label] == 0) {
          found.push_back({picture,
                           boxes(label, cv::CC_STAT_AREA),
                           {boxes(label, cv::CC_STAT_TOP), boxes(label, cv::CC_STAT_LEFT),
                            boxes(label, cv::CC_STAT_HEIGHT), boxes(label, cv::CC_STAT_WIDTH)}});
          renamed[label] = static_cast<int>(found.size());
        }
        label = renamed[label];
      }
      labels.push_back(own);
    }
  }

  cv::Mat labels;
  std::vector<image::component> found;
};

// Noise near the densities at which it percolates, blobs, a full picture, a chessboard, and one winding path.
std::vector<cv::Mat> binary_patterns(cv::Size size) {
  cv::Mat blobs;
  cv::blur(noise<gray8>(size), blobs, {9, 9});
  cv::Mat1b chessboard(size);
  cv::Mat1b winding(size);
  chessboard.forEach([](std::uint8_t& value, const int* at) { value = (at[0] + at[1]) % 2; });
  winding.forEach([&](std::uint8_t& value, const int* at) {
    value = at[1] % 2 == 0 || at[0] == (at[1] % 4 == 1 ? size.height - 1 : 0) ? 1 : 0;
  });
  return {
      noise<gray8>(size) < 104, noise<gray8>(size) < 152, blobs < 128, cv::Mat::ones(size, CV_8U), chessboard, winding};
}

TYPED_TEST(WholePicture, ComponentsEqualOpenCv) {
  const auto ex = this->policy();
  std::vector<cv::Size> sizes = picture_sizes<TypeParam>();
  sizes.emplace_back(290, 35);
  for (int turn = 0; const cv::Size size : sizes) {
    const int count = size.width % 2 + 1;
    for (const cv::Mat& stacked : binary_patterns({size.width, count * size.height})) {
      for (const int neighbours : {4, 8}) {
        SCOPED_TRACE(testing::Message() << size << ", " << neighbours << " neighbours, turn " << turn);
        const raster_components expected(stacked, count, neighbours);
        const auto in = this->template store<gray8>(stacked, all_storages[++turn % 5], count);
        const auto out = this->template blank<gray_int>(size, all_storages[turn % 3], count);
        EXPECT_EQ(image::label(ex, in.view(), out.view(),
                               neighbours == 4 ? image::connectivity::four : image::connectivity::eight),
                  std::ssize(expected.found));
        ASSERT_TRUE(pictures_agree(out.to_host(), expected.labels));
        auto found = this->template poisoned<image::component>(expected.found.size());
        image::components(ex, out.view(), found);
        EXPECT_TRUE(same_bits(found.to_host(), expected.found));
      }
    }
  }
}

TYPED_TEST(WholePicture, TheCountOfComponentsCanStayInMemory) {
  const auto ex = this->policy();
  const auto in = weft::make_matrix<float>(ex, 2, 3, std::vector{0.1F, 0.9F, 0.2F, 0.7F, 0.0F, 0.6F});
  auto labels = weft::make_matrix<std::uint32_t>(ex, 2, 3);
  auto count = weft::make_scalar<int>(ex);
  auto found = weft::make_vector<image::component>(ex, 5, image::component{9, 9, {}});
  image::label(ex, image::views::threshold<std::uint8_t>(in, 0.5F, 1), labels, image::connectivity::four,
               weft::into(count));
  image::components(ex, labels, weft::first(found, count));
  EXPECT_THAT(labels.to_host(), testing::ElementsAre(0, 1, 0, 2, 0, 3));
  EXPECT_EQ(found.to_host()[2].box.left, 2);
  EXPECT_EQ(found.to_host()[3].area, 9);
  EXPECT_EQ(fault_message_of(ex, [&] { image::components(ex, labels, weft::first(found, 2)); }),
            "weft::image::components: `out` has 2 elements, but needs 3");
}

// Applies OpenCV's transform to each block.
cv::Mat blockwise_dct(const cv::Mat& in, const image::quantization_table& steps, bool is_inverse) {
  cv::Mat1d wide;
  cv::Mat1d table;
  cv::Mat(steps).reshape(1, 8).convertTo(table, CV_64F);
  in.convertTo(wide, CV_64F, 1, is_inverse ? 0 : -128);
  cv::copyMakeBorder(wide.clone(), wide, 0, -in.rows & 7, 0, -in.cols & 7, cv::BORDER_REPLICATE);
  for (int i = 0; i < static_cast<int>(wide.total()) / 64; ++i) {
    cv::Mat block = wide(cv::Rect(i * 8 % wide.cols, i * 8 / wide.cols * 8, 8, 8));
    if (is_inverse) cv::multiply(block, table, block);
    cv::dct(block, block, is_inverse ? cv::DCT_INVERSE : 0);
    if (!is_inverse) cv::divide(block, table, block);
  }
  cv::Mat out;
  wide.convertTo(out, is_inverse ? CV_8U : CV_16S, 1, is_inverse ? 128 : 0);
  return out;
}

TYPED_TEST(WholePicture, TheDctIsWithinALevelOfOpenCv) {
  using coefficient = image::pixel<std::int16_t, 1>;
  for (int quality = 100; const cv::Size size : picture_sizes<TypeParam>()) {
    const image::quantization_table steps = image::jpeg_luma_steps(quality);
    const cv::Mat picture = noise<gray8>(size);
    this->template expect_like_opencv<gray8, coefficient>(
        picture, [&](const auto& ex, auto in, auto out) { image::dct(ex, in, out, steps); },
        [&](const cv::Mat& in) { return blockwise_dct(in, steps, false); }, 1);
    this->template expect_like_opencv<coefficient, gray8>(
        blockwise_dct(picture, steps, false),
        [&](const auto& ex, auto in, auto out) { image::inverse_dct(ex, in, out, steps); },
        [&](const cv::Mat& in) { return blockwise_dct(in, steps, true)(cv::Rect({}, size)); }, 1);
    quality -= 9;
  }
}

// These are the first steps of files that libjpeg writes at its default quality.
TYPED_TEST(WholePicture, QuantisationTablesAreThoseOfLibjpeg) {
  const auto luma = image::jpeg_luma_steps(75);
  EXPECT_THAT(std::vector(luma.begin(), luma.begin() + 8), testing::ElementsAre(8, 6, 5, 8, 12, 20, 26, 31));
  const auto chroma = image::jpeg_chroma_steps(75);
  EXPECT_THAT(std::vector(chroma.begin(), chroma.begin() + 8), testing::ElementsAre(9, 9, 12, 24, 50, 50, 50, 50));
  EXPECT_THAT(image::jpeg_luma_steps(100), testing::Each(1));
  EXPECT_THAT(image::jpeg_chroma_steps(1), testing::Each(255));
}

}  // namespace
}  // namespace weft_test
