// Euclidean norms that neither overflow nor underflow, and the one and infinity norms of a matrix.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/detail/backend/gemv.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/linalg/sums.hpp>

namespace weft::detail {

template <std::floating_point R>
consteval R power_of_two(int exponent) {
  R power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

// Blue's algorithm for the Euclidean norm, with three accumulators. Small, medium and large numbers are each scaled
// into a range where 2^63 of their squares can be added without overflow or underflow.
template <std::floating_point R>
struct square_sum {
  static constexpr int half_range = std::numeric_limits<R>::max_exponent / 2;
  static constexpr R min_medium = detail::power_of_two<R>(32 - half_range);
  static constexpr R max_medium = detail::power_of_two<R>(half_range - 32);
  static constexpr int small_exponent = half_range + 64;
  static constexpr R small_scale = detail::power_of_two<R>(small_exponent);
  static constexpr R large_scale = detail::power_of_two<R>(-half_range - 32);

  R small;
  R medium;
  R large;

  WEFT_HOST_DEVICE static R scale_for(R size) {
    return size > max_medium ? R{large_scale} : size < min_medium ? R{small_scale} : 1;
  }

  // x * scale. Under fast math, a host treats a subnormal as zero, and may reassociate this product with the square.
  WEFT_HOST_DEVICE static R scaled(R x, R scale) {
    if constexpr (!compiling_for_device && ieee_real<R>) {
      if (float_fields<R>(x).exponent() == 0 && scale == small_scale)
        return detail::scaled_by_bits<R>(x, small_exponent);
    }
    return detail::reassociation_barrier(x * scale);
  }

  // root / scale, which may be subnormal.
  WEFT_HOST_DEVICE static R unscaled(R root, R scale) {
    if constexpr (!compiling_for_device && ieee_real<R>) {
      if (scale == small_scale) return detail::scaled_by_bits<R>(root, -small_exponent);
    }
    return detail::reassociation_barrier(root) / scale;
  }

  WEFT_HOST_DEVICE static square_sum of(R x) {
    const R scale = scale_for(std::fabs(x));
    const R square = scaled(x, scale) * scaled(x, scale);
    return {scale > 1 ? square : 0, scale == 1 ? square : 0, scale < 1 ? square : 0};
  }

  WEFT_HOST_DEVICE square_sum operator+(square_sum other) const {
    return {small + other.small, medium + other.medium, large + other.large};
  }

  // The norm. Next to the largest accumulator that is not zero, the next smaller one may still matter, but not the
  // third.
  template <number Out>
  WEFT_HOST_DEVICE explicit operator Out() const {
    const auto scaled_twice = [](R sum, R scale) { return detail::reassociation_barrier(sum * scale) * scale; };
    if (large > 0)
      return detail::convert<Out>(unscaled(std::sqrt(large + scaled_twice(medium, large_scale)), large_scale));
    if (medium == 0 && !detail::is_nan(medium)) return detail::convert<Out>(unscaled(std::sqrt(small), small_scale));
    return detail::convert<Out>(std::sqrt(medium + scaled_twice(small, 1 / small_scale)));
  }
};

// Floats need no scaling, since a double holds the square of any float.
template <>
struct square_sum<float> {
  double sum;

  WEFT_HOST_DEVICE static square_sum of(float x) { return {widen_exactly(x) * widen_exactly(x)}; }
  WEFT_HOST_DEVICE square_sum operator+(square_sum other) const { return {sum + other.sum}; }

  template <number Out>
  WEFT_HOST_DEVICE explicit operator Out() const {
    return detail::convert<Out>(nearest_float(std::sqrt(sum)));
  }
};

template <class R, class T>
struct squares_of {
  load_transform<T> read;

  [[nodiscard]] WEFT_HOST_DEVICE squares_of with_scales_loaded() const { return {read.with_scales_loaded()}; }

  WEFT_HOST_DEVICE square_sum<R> operator()(T x) const {
    const math_t<T> value = read(x);
    const auto square = square_sum<R>::of(detail::cast_exactly<R>(detail::real_part(value)));
    return complex<T> ? square + square_sum<R>::of(detail::cast_exactly<R>(detail::imaginary_part(value))) : square;
  }
};

struct max_with_nan {
  template <class R>
  WEFT_HOST_DEVICE R operator()(R a, R b) const {
    return detail::ranks_above(b, a) ? b : a;
  }
};

// For `weft::reproducible`, the squares are added exactly, all with the one scale that suits the largest element.
template <class T>
struct scaled_square_of {
  load_transform<T> read;
  const double* largest;

  WEFT_HOST_DEVICE double operator()(T x) const {
    const double scale = square_sum<double>::scale_for(*largest);
    const double re = square_sum<double>::scaled(detail::cast_exactly<double>(detail::real_part(read(x))), scale);
    const double im = square_sum<double>::scaled(detail::cast_exactly<double>(detail::imaginary_part(read(x))), scale);
    return std::fma(re, re, im * im);
  }
};

template <class R>
struct root_of_scaled_sum {
  double init;

  WEFT_HOST_DEVICE R operator()(double largest, double sum) const {
    const double scale = square_sum<double>::scale_for(largest);
    const double start = square_sum<double>::scaled(init, scale);
    return detail::cast_exactly<R>(square_sum<double>::unscaled(std::sqrt(std::fma(start, start, sum)), scale));
  }
};

template <execution_policy Policy, class T, class View, ieee_real R, destination Result>
auto reproducible_norm(const Policy& policy, load_transform<T> read, const View& items, length n, R init,
                       const Result& result) {
  const auto slots = detail::scratch<double>(policy, 2);
  double* largest = slots.data();
  double* sum = slots.data() + 1;
  constexpr bool needs_scale = std::same_as<R, double>;
  detail::reduce(policy, detail::transformed(magnitude_of<double, T>{read}, items), {needs_scale ? n.bound : 0},
                 needs_scale ? std::fabs(double{init}) : 1, max_with_nan{}, weft::into(largest));
  detail::add_up<true>(policy, detail::transformed(scaled_square_of<T>{read, largest}, items), n, 0.0, weft::into(sum));
  return detail::front(policy, detail::transformed(root_of_scaled_sum<R>{init}, largest, sum), result);
}

// The square root of the sum of init^2 and the squares of the real and imaginary parts of all elements.
template <execution_policy Policy, class T, class Init, sum_option... Options>
auto euclidean_norm(const linalg_checks<Policy>& check, const named<term<T>>& x, const Init& init,
                    const Options&... options) {
  check.require_input(x);
  using Common = total_t<real_t<T>, Init, Options...>;
  using R = std::conditional_t<std::floating_point<Common>, Common, double>;
  const length n{x.value.matrix.size()};
  const auto compute = [&](const auto& result) {
    const auto add = [&](const auto& items) {
      if constexpr (wants_reproducible<Options...>) {
        return detail::reproducible_norm(check.policy(), x.value.read, items, n, detail::number_as<R>(init), result);
      } else {
        return detail::reduce(check.policy(), detail::transformed(squares_of<R, T>{x.value.read}, items), n,
                              square_sum<R>::of(detail::number_as<R>(init)), add_numbers{}, result);
      }
    };
    return detail::with_elements(add, x.value.matrix);
  };
  return detail::answer<R>(check, compute, options...);
}

template <class Sum, class T>
struct add_modulus {
  using sum_type = Sum;

  WEFT_HOST_DEVICE Sum operator()(Sum sum, T element, T /*x*/) const {
    return static_cast<Sum>(sum + detail::modulus(static_cast<math_t<T>>(element)));
  }
};

template <class Sum>
struct store_sum {
  Sum* sums;
  WEFT_HOST_DEVICE void operator()(std::int64_t /*batch_index*/, std::int64_t row, Sum sum) const { sums[row] = sum; }
};

template <class Sum, class T>
struct add_row_exactly {
  matrix_ref<const T> a;
  Sum* sums;

  WEFT_HOST_DEVICE void operator()(std::int64_t row) const {
    exact_sum<Sum> sum{};
    for (std::int64_t col = 0; col < a.cols; ++col) sum.add(add_modulus<Sum, T>{}(0, a(row, col), {}), plain_add{});
    sums[row] = sum.rounded();
  }
};

template <class Sum, class T>
struct scale_and_add {
  coefficient<math_t<T>> scale;
  Sum init;

  WEFT_HOST_DEVICE Sum operator()(Sum sum) const {
    const auto size = static_cast<Sum>(detail::modulus(scale.value()));
    if constexpr (std::floating_point<Sum>) {
      return size == 0 ? init : std::fma(size, sum, init);
    } else {
      return static_cast<Sum>(size * sum + init);
    }
  }
};

// init + the largest sum of the moduli in a row, which is the infinity norm.
template <execution_policy Policy, class T, class Init, sum_option... Options>
auto largest_row_sum(const linalg_checks<Policy>& check, const named<term<T>>& a, const Init& init,
                     const Options&... options) {
  check.require_input(a);
  using Sum = total_t<real_t<T>, Init, Options...>;
  const Policy& policy = check.policy();
  const matrix_ref<const T> matrix = a.value.matrix;
  const length rows{matrix.empty() ? 0 : matrix.rows};
  const auto compute = [&](const auto& result) {
    const auto sums = detail::scratch<Sum>(policy, rows.bound);
    if constexpr (wants_reproducible<Options...> && !integer<Sum>) {
      detail::for_each_index(policy, rows, add_row_exactly<Sum, T>{matrix, sums.data()});
    } else if (rows.bound > 0) {
      const matrix_ref<const T> unused_x{matrix.data, matrix.cols, 1, matrix.col_stride, 1};
      detail::sum_rows(policy, row_sums<T, add_modulus<Sum, T>, store_sum<Sum>>{matrix, unused_x, {}, {sums.data()}});
    }
    const scale_and_add<Sum, T> finish{a.value.read.scale, detail::number_as<Sum>(init)};
    return detail::reduce(policy, detail::transformed(finish, sums.data()), rows, finish.init, max_with_nan{}, result);
  };
  return detail::answer<Sum>(check, compute, options...);
}

}  // namespace weft::detail
