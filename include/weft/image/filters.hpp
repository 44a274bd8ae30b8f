// Linear filters, and rank filters: each output pixel comes from a window round the same place of the input.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/image/filters.hpp>
#include <weft/detail/image/weights.hpp>
#include <weft/image/view.hpp>

namespace weft {
namespace detail {

// Checks the weights along one axis, and returns their view and their number.
template <execution_policy Policy, class Weights, class Target>
auto line_weights(const image_call<Policy>& call, const char* name, const Weights& weights, const Target& out) {
  static_assert(!has_stored_length<Weights>, "weft::image: the host must know the number of weights");
  const std::int64_t count = detail::length_of(weights).bound;
  if (count < 1 || count > 2 * max_filter_radius + 1)
    detail::reject({call.name(), name}, "has ", count, " weights, which is not from 1 to ", 2 * max_filter_radius + 1);
  if constexpr (is_fixed_array<Weights>) {
    return std::pair(detail::transformed(detail::hold_weights(weights), index_view{0}), static_cast<int>(count));
  } else {
    const auto checked = call.check().input(name, weights);
    call.require_disjoint_from_range("out", out, checked);
    return std::pair(checked.view, static_cast<int>(count));
  }
}

}  // namespace detail

namespace image {

/// Blurs with a Gaussian whose window reaches `radius` pixels each way, and whose standard deviation is `sigma`. A
/// sigma of 0 is chosen from the radius, as in OpenCV. `beyond` says what lies outside `in`. Does not wait for the GPU.
/// Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, a radius that is not from 0 to 4096, or
/// a sigma that is negative or not finite, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void gaussian(const Policy& policy, const In& in, Out&& out, int radius, double sigma, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::gaussian");
  const detail::window_size window = detail::square_window(call.name(), radius);
  if (!detail::float_fields(sigma).is_finite() || sigma < 0)
    detail::reject({call.name(), "sigma"}, "is ", sigma, ", but must be finite and at least 0");
  using T = detail::picture_channel_t<Out>;
  constexpr int fraction_bits =
      std::is_unsigned_v<T> && std::is_same_v<T, detail::picture_channel_t<In>> ? detail::width_of<T> : 0;
  const auto weights =
      detail::transformed(detail::gaussian_weights(radius, sigma, fraction_bits), detail::index_view{0});
  detail::filter_separably(call, in, out, window, detail::weigh_separably(weights, weights), beyond);
}

/// Blurs with a Gaussian whose window reaches `radius` pixels each way, and whose sigma is chosen from that as in
/// OpenCV. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or a
/// radius that is not from 0 to 4096, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void gaussian(const Policy& policy, const In& in, Out&& out, int radius, Border beyond = border::clamp) {
  image::gaussian(policy, in, out, radius, 0, beyond);
}

/// Sets each pixel to the mean of the square that reaches `radius` pixels each way. Floats need an output of floats.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or a radius
/// that is not from 0 to 4096, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
  requires(detail::integer<detail::picture_channel_t<In>> || !detail::integer<detail::picture_channel_t<Out>>)
void box(const Policy& policy, const In& in, Out&& out, int radius, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::box");
  const detail::window_size window = detail::square_window(call.name(), radius);
  using Sum = std::conditional_t<detail::integer<detail::picture_channel_t<In>>, int, float>;
  const detail::window_mean<Sum> mean{static_cast<float>(1.0 / window.rows / window.cols)};
  detail::filter_separably(call, in, out, window, mean, beyond);
}

/// Weighs each column with `vertical`, from the top, and then each row with `horizontal`, from the left. The weights
/// are not reversed, and the one at index `size / 2` falls on the pixel itself. Each list is an array, which is copied,
/// or a range in the policy's memory. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes,
/// overlap, unreachable memory, or a list that does not have from 1 to 8193 weights, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out, input_range Vertical,
          input_range Horizontal, detail::border_rule Border = border>
void separable_filter(const Policy& policy, const In& in, Out&& out, const Vertical& vertical,
                      const Horizontal& horizontal, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::separable_filter");
  const auto target = call.output("out", out);
  const auto [down, rows] = detail::line_weights(call, "vertical", vertical, target);
  const auto [across, cols] = detail::line_weights(call, "horizontal", horizontal, target);
  detail::filter_separably(call, in, out, {rows, cols}, detail::weigh_separably(down, across), beyond);
}

/// Sets each pixel to the sum of its window times `weights`. Those are not flipped, and the one in row `rows / 2` and
/// column `cols / 2` falls on the pixel itself. They are an array of rows, which is copied, or a grid in the policy's
/// memory. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or
/// weights whose sides are not from 1 to 255 or whose window does not fit in the GPU's shared memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out, class Weights,
          detail::border_rule Border = border>
  requires detail::is_fixed_array<Weights> || (detail::picture<Weights> && detail::picture_channels<Weights> == 1)
void filter(const Policy& policy, const In& in, Out&& out, const Weights& weights, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::filter");
  const auto source = [&] {
    if constexpr (detail::is_fixed_array<Weights>) {
      return detail::hold_weights(weights);
    } else {
      return call.input("weights", weights);
    }
  }();
  constexpr int max_side = 2 * detail::max_window_radius + 1;
  const auto [count, rows, cols] = source.shape;
  if (count != 1 || source.shape.empty() || rows > max_side || cols > max_side)
    detail::reject({call.name(), "weights"}, "must be one grid with sides from 1 to ", max_side, ", but is ", count,
                   " of ", rows, " x ", cols);
  call.require_disjoint("out", call.output("out", out), source);
  detail::filter_windows(call, "weights", in, out, {rows, cols},
                         detail::window_weights<std::remove_const_t<decltype(source)>>{source}, beyond);
}

/// Takes the Sobel derivative of order `dx` along the rows and `dy` down the columns, in a window that reaches `radius`
/// pixels each way. It is not normalised, so `out` should be signed and wider than `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, a radius that
/// is not from 1 to 3, or an order that is not from 0 to twice the radius, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void sobel(const Policy& policy, const In& in, Out&& out, int dx, int dy, int radius, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::sobel");
  detail::require_from_to({call.name(), "radius"}, radius, 1, 3);
  detail::require_from_to({call.name(), "dx"}, dx, 0, 2 * radius);
  detail::require_from_to({call.name(), "dy"}, dy, 0, 2 * radius);
  detail::filter_separably(
      call, in, out, {2 * radius + 1, 2 * radius + 1},
      detail::weigh_separably(detail::sobel_weights(dy, radius), detail::sobel_weights(dx, radius)), beyond);
}

/// Takes the 3 x 3 Sobel derivative of order `dx` along the rows and `dy` down the columns.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or an order
/// that is not from 0 to 2, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void sobel(const Policy& policy, const In& in, Out&& out, int dx, int dy, Border beyond = border::clamp) {
  image::sobel(policy, in, out, dx, dy, 1, beyond);
}

/// Sets each channel to its median in the square that reaches `radius` pixels each way. NaNs rank above all numbers.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or a radius
/// that is not from 0 to 127 or whose window does not fit in the GPU's shared memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void median(const Policy& policy, const In& in, Out&& out, int radius, Border beyond = border::clamp) {
  using T = detail::picture_channel_t<In>;
  const detail::image_call call(policy, "image::median");
  const detail::window_size window = detail::square_window(call.name(), radius, detail::max_window_radius);
  const auto run = [&](auto method) { detail::filter_windows(call, "radius", in, out, window, method, beyond); };
  if (radius == 1) return run(detail::network_median<T, 1>{});
  if (radius == 2) return run(detail::network_median<T, 2>{});
  run(std::conditional_t<sizeof(T) == 1, detail::histogram_median, detail::bisection_median>{});
}

/// Sets each channel to its minimum in the square that reaches `radius` pixels each way. NaNs rank above all numbers.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or a radius
/// that is not from 0 to 4096, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void erode(const Policy& policy, const In& in, Out&& out, int radius, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::erode");
  detail::filter_separably(call, in, out, detail::square_window(call.name(), radius),
                           detail::window_extreme<detail::picture_channel_t<In>, false>{}, beyond);
}

/// Sets each channel to its maximum in the square that reaches `radius` pixels each way. NaNs rank above all numbers.
/// Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or a radius
/// that is not from 0 to 4096, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::result_picture Out,
          detail::border_rule Border = border>
void dilate(const Policy& policy, const In& in, Out&& out, int radius, Border beyond = border::clamp) {
  const detail::image_call call(policy, "image::dilate");
  detail::filter_separably(call, in, out, detail::square_window(call.name(), radius),
                           detail::window_extreme<detail::picture_channel_t<In>, true>{}, beyond);
}

}  // namespace image
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
