// The weights of linear filters.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <weft/detail/image/image_call.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Weights that travel in a kernel's arguments. This is a function of an index, and also a source.
template <std::size_t Count>
struct held_weights {
  static_assert(Count <= 625, "weft::image: an array holds at most 625 weights; put more in the policy's memory");
  using accessor_result = float;
  static constexpr bool is_held_by_value = true;
  using pixel_type = pixel<float, 1>;

  float values[Count];
  image_shape shape;

  void for_each_input(const auto& /*visit*/, bool /*in_place*/) const {}
  WEFT_HOST_DEVICE float operator()(auto /*accessor*/, std::int64_t i) const { return values[i]; }
  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto /*accessor*/, image_place place) const {
    return {{values[place.row * shape.cols + place.col]}};
  }
};

template <class X>
inline constexpr bool is_fixed_array = std::is_bounded_array_v<X>;

template <class T, std::size_t N>
inline constexpr bool is_fixed_array<std::array<T, N>> = true;

// Copies an array of numbers, or an array of rows of them.
template <class Array>
auto hold_weights(const Array& array) {
  constexpr int rows = sizeof(array) / sizeof(array[0]);
  if constexpr (number<std::remove_cvref_t<decltype(array[0])>>) {
    held_weights<rows> held{{}, {1, rows, 1}};
    for (int i = 0; i < rows; ++i) held.values[i] = detail::saturate<float>(array[i]);
    return held;
  } else {
    constexpr int cols = sizeof(array[0]) / sizeof(array[0][0]);
    held_weights<std::size_t{rows} * cols> held{{}, {1, rows, cols}};
    for (int i = 0; i < rows * cols; ++i) held.values[i] = detail::saturate<float>(array[i / cols][i % cols]);
    return held;
  }
}

// The 1-D Sobel kernel of a derivative: a binomial, differenced that many times.
inline auto sobel_weights(int order, int radius) {
  held_weights<7> held{{1}, {1, 2 * radius + 1, 1}};
  for (int step = 0; step < 2 * radius; ++step) {
    const float sign = step < order ? -1 : 1;
    for (int i = step + 1; i >= 0; --i) held.values[i] = sign * held.values[i] + (i > 0 ? held.values[i - 1] : 0);
  }
  return detail::transformed(held, index_view{0});
}

// A Gaussian. A short one is a table, and a kernel computes the weights of a longer one for itself.
class gaussian_weights {
 public:
  using accessor_result = float;
  static constexpr bool is_held_by_value = true;

  // Without a sigma, this follows OpenCV: a formula of the radius, and fixed weights for the smallest. Also like
  // OpenCV, it rounds a table for integers to that many `fraction_bits`, unless those are 0.
  gaussian_weights(int radius, double sigma, int fraction_bits) : radius_(radius) {
    constexpr int fixed_count = 5;
    constexpr int in_256ths[fixed_count][fixed_count] = {
        {256}, {128, 64}, {96, 64, 16}, {72, 56, 28, 8}, {60, 51, 30, 13, 4}};
    constexpr double half_log2_e = std::numbers::log2e / 2;
    const bool is_fixed = sigma == 0 && radius < fixed_count;
    if (sigma == 0) sigma = 0.3 * radius + 0.5;
    falloff_ = static_cast<float>(min(half_log2_e / sigma / sigma, double{max_exponent}));
    double total = 1;
    for (int distance = 1; distance <= radius; ++distance) total += 2 * computed(distance);
    scale_ = static_cast<float>(1 / total);
    if (radius > max_table_radius) return;
    for (int i = 0; i <= radius; ++i)
      table_[i] = is_fixed ? static_cast<float>(in_256ths[radius][i]) / 256 : computed(i);
    if (fraction_bits > 0) round_table(1 << fraction_bits);
  }

  WEFT_HOST_DEVICE float operator()(auto /*accessor*/, std::int64_t i) const {
    const int distance = static_cast<int>(i < radius_ ? radius_ - i : i - radius_);
    return radius_ <= max_table_radius ? table_[distance] : computed(distance);
  }

 private:
  static constexpr int max_table_radius = 64;
  static constexpr int max_exponent = 100;

  // Rounding the running sums from the outside in keeps the total at 1.
  void round_table(double units) {
    double exact = 0;
    double rounded = 0;
    for (int i = radius_; i > 0; --i) {
      exact += table_[i];
      const double next = std::rint(exact * units) / units;
      table_[i] = static_cast<float>(next - rounded);
      rounded = next;
    }
    table_[0] = static_cast<float>(1 - 2 * rounded);
  }

  [[nodiscard]] WEFT_HOST_DEVICE float computed(int distance) const {
    return scale_ * falling_power(min<float>(static_cast<float>(distance * distance) * falloff_, max_exponent));
  }

  // 2^-x by its Taylor series, since exp2f differs between the host and the GPU.
  WEFT_HOST_DEVICE static float falling_power(float x) {
    constexpr float ln2 = std::numbers::ln2_v<float>;
    const int whole = detail::saturate<std::uint8_t>(x);
    const float rest = (static_cast<float>(whole) - x) * ln2;
    float sum = 1;
    WEFT_DETAIL_UNROLL
    for (int n = 7; n > 0; --n) sum = detail::fused(sum * rest, inverse_of(n), 1.0F);
    const std::uint32_t power = static_cast<std::uint32_t>(127 - whole) << 23;
    return sum * detail::from_bytes<float>(&power);
  }

  WEFT_HOST_DEVICE static float inverse_of(int n) { return static_cast<float>(1.0 / n); }

  int radius_;
  float table_[max_table_radius + 1] = {};
  float falloff_ = 0;
  float scale_ = 1;
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
