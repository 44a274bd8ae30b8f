// Pictures in a policy's memory, in several layouts, and their comparison with OpenCV's.
#pragma once

#include <array>
#include <cstdint>
#include <opencv2/imgproc.hpp>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/image.hpp>

#include "support/fixture.hpp"

namespace weft_test {

namespace image = weft::image;

using gray8 = image::pixel<std::uint8_t, 1>;
using rgb8 = image::pixel<std::uint8_t, 3>;
using rgba8 = image::pixel<std::uint8_t, 4>;
using gray16 = image::pixel<std::uint16_t, 1>;
using rgb16 = image::pixel<std::uint16_t, 3>;
using gray_float = image::pixel<float, 1>;
using rgb_float = image::pixel<float, 3>;
using rgba_float = image::pixel<float, 4>;

template <class Pixel>
using channel_of = std::remove_reference_t<decltype(Pixel{}.channels[0])>;

template <class Pixel>
inline constexpr int channels_of = sizeof(Pixel) / sizeof(channel_of<Pixel>);

template <class Pixel>
inline constexpr int opencv_type = CV_MAKETYPE(cv::DataType<channel_of<Pixel>>::depth, channels_of<Pixel>);

// One level of an integer, or what rounding may add to a float from 0 to 1.
template <class Pixel>
inline constexpr double one_level = std::is_integral_v<channel_of<Pixel>> ? 1 : 2e-5;

// Integers take all their values, and floats lie from 0 to 1.
template <class Pixel>
cv::Mat noise(cv::Size size, int seed = 1) {
  using limits = std::numeric_limits<channel_of<Pixel>>;
  cv::Mat made(size, opencv_type<Pixel>);
  cv::RNG(seed).fill(made, cv::RNG::UNIFORM, limits::is_integer ? limits::min() : 0,
                     limits::is_integer ? limits::max() + 1.0 : 1);
  return made;
}

// From one pixel to several tiles each way. The GPU also gets pictures with more tiles than it has SMs.
template <class Policy>
std::vector<cv::Size> picture_sizes() {
  if (weft::detail::host_policy<Policy>) return {{1, 1}, {2, 3}, {1, 40}, {37, 1}, {19, 70}, {261, 9}};
  return {{1, 1}, {2, 3}, {1, 300}, {700, 1}, {16, 8}, {19, 70}, {261, 35}, {512, 64}, {1031, 517}, {2048, 1100}};
}

enum class storage : std::uint8_t { dense, aligned_rows, unaligned_rows, column_major, planar };

inline constexpr std::array all_storages{storage::dense, storage::aligned_rows, storage::unaligned_rows,
                                         storage::column_major, storage::planar};

// The numbers of a batch, as a strided mdspan of rank 3 would give them.
template <class T>
struct strided_planes {
  using element_type = T;
  using value_type = T;
  using data_handle_type = T*;
  using reference = T&;

  T* data;
  std::array<std::int64_t, 3> extents;
  std::array<std::int64_t, 3> strides;

  static constexpr std::size_t rank() { return 3; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] T* data_handle() const { return data; }
  [[nodiscard]] std::int64_t extent(std::size_t axis) const { return extents[axis]; }
  [[nodiscard]] std::int64_t stride(std::size_t axis) const { return strides[axis]; }
};

// A batch of pictures. Reading it back checks that nothing was written round them or between their rows.
template <class Pixel, class Policy>
class stored_pictures {
  using T = channel_of<Pixel>;
  static constexpr int channels = channels_of<Pixel>;

 public:
  // `stacked` has the pictures one below the other.
  stored_pictures(const Policy& policy, const cv::Mat& stacked, storage layout, int count)
      : size_(stacked.cols, stacked.rows / count),
        count_(count),
        layout_(layout),
        numbers_(policy, laid_out(stacked), layout == storage::unaligned_rows ? 1 : 0) {}

  [[nodiscard]] auto view() const {
    T* const data = const_cast<T*>(numbers_.data());
    if (layout_ == storage::planar) {
      return image::planar<channels>(
          strided_planes<T>{data, {count_ * channels, size_.height, size_.width}, {size_.area(), size_.width, 1}});
    }
    const std::int64_t width = std::int64_t{size_.width} * channels;
    const bool by_columns = layout_ == storage::column_major;
    return image::interleaved<channels>(
        strided_planes<T>{data,
                          {count_, size_.height, width},
                          {pitch() * size_.height, by_columns ? 1 : pitch(), by_columns ? size_.height : 1}});
  }

  [[nodiscard]] cv::Mat to_host() const {
    const std::vector<T> numbers = numbers_.to_host();
    cv::Mat stacked(count_ * size_.height, size_.width, opencv_type<Pixel>);
    for_each_number(stacked, [&](T& number, std::int64_t index) { number = numbers[index]; });
    EXPECT_TRUE(same_bits(numbers, laid_out(stacked))) << "written between the rows";
    return stacked;
  }

 private:
  [[nodiscard]] std::int64_t pitch() const {
    const std::int64_t width = std::int64_t{size_.width} * channels;
    return layout_ == storage::aligned_rows     ? (width + 32) / 32 * 32
           : layout_ == storage::unaligned_rows ? (width + 1) | 1
                                                : width;
  }

  template <class Visit>
  void for_each_number(cv::Mat stacked, const Visit& visit) const {
    for (int line = 0; line < stacked.rows; ++line) {
      const std::int64_t first = line / size_.height * pitch() * size_.height;
      const std::int64_t row = line % size_.height;
      T* const numbers = stacked.ptr<T>(line);
      for (std::int64_t i = 0; i < std::int64_t{size_.width} * channels; ++i) {
        visit(numbers[i],
              first + (layout_ == storage::planar ? (i % channels * size_.height + row) * size_.width + i / channels
                       : layout_ == storage::column_major ? i * size_.height + row
                                                          : row * pitch() + i));
      }
    }
  }

  [[nodiscard]] std::vector<T> laid_out(const cv::Mat& stacked) const {
    std::vector<T> numbers(count_ * pitch() * size_.height, T(77));
    for_each_number(stacked, [&](const T& number, std::int64_t index) { numbers[index] = number; });
    return numbers;
  }

  cv::Size size_;
  std::int64_t count_;
  storage layout_;
  guarded<T, Policy> numbers_;
};

inline testing::AssertionResult pictures_agree(const cv::Mat& actual, const cv::Mat& expected, double tolerance = 0) {
  if (actual.size() != expected.size() || actual.type() != expected.type())
    return testing::AssertionFailure() << "the size or the type differs";
  cv::Mat1d got;
  cv::Mat1d wanted;
  actual.reshape(1).convertTo(got, CV_64F);
  expected.reshape(1).convertTo(wanted, CV_64F);
  const cv::Mat is_close = cv::abs(got - wanted) <= tolerance;
  cv::Point first;
  double least = 0;
  cv::minMaxLoc(is_close, &least, nullptr, &first);
  if (least != 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "number " << first.x << " of row " << first.y << " is " << got(first)
                                     << ", not " << wanted(first) << "; "
                                     << is_close.total() - cv::countNonZero(is_close) << " differ";
}

// OpenCV's names for the borders, in the order of `weft::border`.
inline constexpr std::array opencv_borders{cv::BORDER_REPLICATE, cv::BORDER_REFLECT, cv::BORDER_REFLECT_101,
                                           cv::BORDER_WRAP};

// Calls `use(border, OpenCV's type of border, its value)` with one of the five.
template <class Use>
void with_nth_border(int n, const Use& use) {
  constexpr int padding = 100;
  if (n % 5 == 4) return use(weft::border_value{padding}, cv::BORDER_CONSTANT, cv::Scalar::all(padding));
  use(static_cast<weft::border>(n % 5), opencv_borders[n % 5], cv::Scalar());
}

template <class Policy>
class image_test : public policy_test<Policy> {
 protected:
  template <class Pixel>
  [[nodiscard]] stored_pictures<Pixel, Policy> store(const cv::Mat& stacked, storage layout = storage::dense,
                                                     int count = 1) const {
    return {this->policy(), stacked, layout, count};
  }

  template <class Pixel>
  [[nodiscard]] stored_pictures<Pixel, Policy> blank(cv::Size size, storage layout = storage::dense,
                                                     int count = 1) const {
    return store<Pixel>(cv::Mat(size.height * count, size.width, opencv_type<Pixel>, cv::Scalar::all(55)), layout,
                        count);
  }

  // Compares `ours(policy, in, out)` with `theirs(in)`, which is OpenCV's result for one picture. Each call takes other
  // layouts, and every third takes a batch. On the GPU, integers must also equal the host's.
  template <class In, class Out = In, class Ours, class Theirs>
  void expect_like_opencv(const cv::Mat& picture, const Ours& ours, const Theirs& theirs, double tolerance = 0) {
    const int count = ++turn_ % 3 == 0 ? 2 : 1;
    const storage from = all_storages[turn_ % 7 % 5];
    const storage to = all_storages[turn_ % 8 % 5];
    SCOPED_TRACE(testing::Message() << count << " of " << picture.rows << " x " << picture.cols << " "
                                    << cv::typeToString(picture.type()) << ", from storage " << static_cast<int>(from)
                                    << " to " << static_cast<int>(to));
    cv::Mat stacked = picture.clone();
    cv::Mat expected = theirs(picture).clone();
    const cv::Size size = expected.size();
    if (count == 2) {
      cv::Mat turned;
      cv::flip(picture, turned, -1);
      stacked.push_back(turned);
      expected.push_back(theirs(turned));
    }
    const auto in = store<In>(stacked, from, count);
    const auto out = blank<Out>(size, to, count);
    ours(this->policy(), in.view(), out.view());
    const cv::Mat result = out.to_host();
    EXPECT_TRUE(pictures_agree(result, expected, tolerance));

    if constexpr (!weft::detail::host_policy<Policy> && std::is_integral_v<channel_of<Out>>) {
      if (tolerance == 0 || picture.total() > 600'000) return;
      const stored_pictures<In, weft::seq_policy> host_in(weft::seq, stacked, from, count);
      const stored_pictures<Out, weft::seq_policy> host_out(weft::seq, expected, to, count);
      ours(weft::seq, host_in.view(), host_out.view());
      EXPECT_TRUE(pictures_agree(result, host_out.to_host())) << "the GPU and the host differ";
    }
  }

 private:
  int turn_ = 0;
};

}  // namespace weft_test

#define WEFT_IMAGE_SUITE(name)                           \
  template <class Policy>                                \
  using name = weft_test::image_test<Policy>; /*NOLINT*/ \
  TYPED_TEST_SUITE(name, policies, )
