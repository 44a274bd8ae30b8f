// Arithmetic on the elements of a matrix, alike for reals, complex numbers and other number types.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/length.hpp>

namespace weft::detail {

// The complex types of the standard library, libcu++ and Thrust. Testing for members avoids including their headers.
template <class Z>
concept library_complex = std::floating_point<typename Z::value_type> &&
                          sizeof(Z) == 2 * sizeof(typename Z::value_type) && requires(Z z) { z.real(), z.imag(); };

// Division that stays correctly rounded under fast math.
template <class V>
WEFT_HOST_DEVICE V divide(V dividend, V divisor) {
  if constexpr (ieee_real<V>) {
    return detail::ieee_divide(dividend, divisor);
  } else {
    return static_cast<V>(dividend / divisor);
  }
}

// Every `library_complex` is read as this type, since a kernel cannot call the operators of std::complex.
template <std::floating_point R>
struct [[gnu::may_alias]] complex_number {
  complex_number() = default;
  WEFT_HOST_DEVICE constexpr complex_number(R re, R im = 0) : re(re), im(im) {}

  template <class Other>
  WEFT_HOST_DEVICE explicit complex_number(complex_number<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  WEFT_HOST_DEVICE complex_number operator-() const { return {-re, -im}; }
  WEFT_HOST_DEVICE complex_number operator+(complex_number z) const { return {re + z.re, im + z.im}; }
  WEFT_HOST_DEVICE complex_number operator-(complex_number z) const { return {re - z.re, im - z.im}; }
  WEFT_HOST_DEVICE complex_number operator*(R x) const { return {re * x, im * x}; }
  WEFT_HOST_DEVICE complex_number operator/(R x) const { return {detail::divide(re, x), detail::divide(im, x)}; }
  WEFT_HOST_DEVICE bool operator==(complex_number z) const { return re == z.re && im == z.im; }

  // The fused multiply-adds are explicit, so that every compiler rounds alike.
  WEFT_HOST_DEVICE complex_number operator*(complex_number z) const {
    return {std::fma(re, z.re, -im * z.im), std::fma(re, z.im, im * z.re)};
  }

  // The divisor is scaled first, since its square may overflow or underflow.
  WEFT_HOST_DEVICE complex_number operator/(complex_number z) const {
    if (z.im == 0) return *this / z.re;
    const R size = max(std::fabs(z.re), std::fabs(z.im));
    z = z / size;
    const complex_number inverse = complex_number(z.re, -z.im) / (z.re * z.re + z.im * z.im);
    return size > 1 ? *this / size * inverse : *this * inverse / size;
  }

  R re;
  R im;
};

template <class T>
struct element_traits {
  using element = T;
  using real = widened_t<T>;
};

template <library_complex Z>
struct element_traits<Z> : element_traits<complex_number<typename Z::value_type>> {};

template <formatted_float T>
struct element_traits<T> {
  using element = small_float<format_of<T>.exponent_bits, format_of<T>.fraction_bits, format_of<T>.has_infinity>;
  using real = float;
};

template <class R>
struct element_traits<complex_number<R>> {
  using element = complex_number<R>;
  using real = R;
};

// `element_t` is the type as which the back ends load a `T`, `math_t` the type in which they compute with it, and
// `real_t` the type of its magnitude.
template <class T, class Element = typename element_traits<std::remove_const_t<T>>::element>
using element_t = std::conditional_t<std::is_const_v<T>, const Element, Element>;

template <class T>
using math_t = widened_t<element_t<std::remove_const_t<T>>>;

template <class T>
using real_t = typename element_traits<std::remove_const_t<T>>::real;

template <class T>
concept complex = !std::same_as<math_t<T>, real_t<T>>;

template <class T>
concept ring_element = !std::is_pointer_v<T> && requires(math_t<T> x) {
  x + x * x == math_t<T>(1);
  math_t<T>();
};

template <class T>
element_t<T>* as_elements(T* data) {
  return reinterpret_cast<element_t<T>*>(data);
}

// Converts between the caller's number types and the library's.
template <class To, class From>
To number_as(const From& value) {
  static_assert(complex<To> || !complex<From>, "weft: a complex number cannot stand for a real one");
  if constexpr (library_complex<From>) {
    return detail::number_as<To>(math_t<From>(value.real(), value.imag()));
  } else if constexpr (complex<From> && complex<To>) {
    return To(static_cast<real_t<To>>(value.re), static_cast<real_t<To>>(value.im));
  } else if constexpr (complex<From>) {
    return To();  // avoids a second compile error after the assertion
  } else if constexpr (complex<To>) {
    return To(detail::convert<real_t<To>>(value));
  } else {
    return detail::convert<To>(value);
  }
}

template <class V>
WEFT_HOST_DEVICE real_t<V> real_part(V value) {
  if constexpr (complex<V>) {
    return value.re;
  } else {
    return value;
  }
}

template <class V>
WEFT_HOST_DEVICE real_t<V> imaginary_part([[maybe_unused]] V value) {
  if constexpr (complex<V>) {
    return value.im;
  } else {
    return real_t<V>();
  }
}

template <class V>
WEFT_HOST_DEVICE V conjugate(V value, [[maybe_unused]] bool wanted = true) {
  if constexpr (complex<V>) value.im = wanted ? -value.im : value.im;
  return value;
}

// |re| + |im|, which the BLAS sums and compares.
template <class V>
WEFT_HOST_DEVICE real_t<V> magnitude(V value) {
  if constexpr (complex<V>) {
    return std::fabs(value.re) + std::fabs(value.im);
  } else if constexpr (ieee_real<V>) {
    return detail::absolute(value);
  } else {
    return value > V() ? value : static_cast<V>(V() - value);
  }
}

template <class V>
WEFT_HOST_DEVICE bool is_finite(V value) {
  if constexpr (complex<V>) {
    return detail::is_finite(value.re) && detail::is_finite(value.im);
  } else if constexpr (ieee_real<V>) {
    return float_fields<V>(value).is_finite();
  } else {
    return std::isfinite(value);
  }
}

// The absolute value of a real or complex number. Unlike `hypot`, it rounds alike on every policy.
template <class V>
WEFT_HOST_DEVICE real_t<V> modulus(V value) {
  if constexpr (complex<V>) {
    const auto larger = max(std::fabs(value.re), std::fabs(value.im));
    const auto ratio = detail::divide(min(std::fabs(value.re), std::fabs(value.im)), larger);
    if (larger != 0 && detail::is_finite(value)) return larger * std::sqrt(std::fma(ratio, ratio, real_t<V>(1)));
  }
  return detail::magnitude(value);
}

// a * b + c. It is fused only on the GPU, since a host may lack the instruction.
template <class V>
WEFT_HOST_DEVICE V multiply_add(V a, V b, V c) {
  if constexpr (complex<V>) {
    return {detail::multiply_add(a.re, b.re, detail::multiply_add(-a.im, b.im, c.re)),
            detail::multiply_add(a.re, b.im, detail::multiply_add(a.im, b.re, c.im))};
  } else if constexpr (compiling_for_device && ieee_real<V>) {
    return std::fma(a, b, c);
  } else {
    return static_cast<V>(a * b + c);
  }
}

// scale * value. A real scale multiplies the two parts separately, so an infinity in one does not make the other NaN.
template <class V>
WEFT_HOST_DEVICE V times(V scale, V value) {
  if constexpr (complex<V>) {
    if (scale.im == 0) return value * scale.re;
  }
  return static_cast<V>(scale * value);
}

// scale * value + sum, which treats a real scale as `times` does.
template <class V>
WEFT_HOST_DEVICE V times_plus(V scale, V value, V sum) {
  if constexpr (complex<V>) {
    if (scale.im == 0) {
      return {detail::multiply_add(scale.re, value.re, sum.re), detail::multiply_add(scale.re, value.im, sum.im)};
    }
  }
  return detail::multiply_add(scale, value, sum);
}

}  // namespace weft::detail
