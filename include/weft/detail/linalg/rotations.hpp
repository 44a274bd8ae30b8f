// Givens rotations, and Hammarling's modified Givens rotations, which need no square root (Lawson, Hanson, Kincaid and
// Krogh, 1979).
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/coefficient.hpp>

namespace weft::detail {

// (x, y) = (c x + s y, c y - conj(s) x)
template <class T>
struct plane_rotation {
  using V = math_t<T>;
  coefficient<real_t<T>> c;
  coefficient<V> s;

  [[nodiscard]] WEFT_HOST_DEVICE plane_rotation with_scales_loaded() const {
    return {c.with_scales_loaded(), s.with_scales_loaded()};
  }
  void for_each_scalar(const auto& visit) const { visit(c), visit(s); }

  WEFT_HOST_DEVICE void operator()(T& x, T& y) const {
    const auto first = static_cast<V>(x);
    const auto second = static_cast<V>(y);
    x = static_cast<T>(detail::times_plus(s.factor, second, first * c.factor));
    y = static_cast<T>(detail::times_plus(-detail::conjugate(s.factor), first, second * c.factor));
  }
};

// The rotation that turns (a, b) into (r, 0).
template <class V>
struct givens {
  real_t<V> c;
  V s;
  V r;
};

// A real r is not negative, and a complex r has the phase of `a`. Both inputs are first divided by their largest part,
// since the modulus of a complex number may overflow.
template <class V>
WEFT_HOST_DEVICE givens<V> givens_rotation(V a, V b) {
  using R = real_t<V>;
  const auto largest_part = [](V z) {
    return detail::max(detail::magnitude(detail::real_part(z)), detail::magnitude(detail::imaginary_part(z)));
  };
  const R of_a = largest_part(a);
  const R of_b = largest_part(b);
  const R unit = detail::max(of_a, of_b);
  if (b == V() && (complex<V> || a == V())) return {1, V(), a};

  const V x = detail::divide(a, V(unit));
  const V y = detail::divide(b, V(unit));
  const R length = std::hypot(detail::modulus(x), detail::modulus(y));
  if constexpr (complex<V>) {
    const V direction = a == V() ? V(1) : a / of_a;
    const V phase = direction / detail::modulus(direction);
    const R c = detail::divide(detail::modulus(x), length);
    return {c, phase * (detail::conjugate(y) / length), of_a >= of_b ? a / c : phase * length * unit};
  } else {
    const R r = std::hypot(a, b);
    if (!detail::is_finite(r)) return {x / length, y / length, r};
    return {detail::divide(a, r), detail::divide(b, r), r};
  }
}

// ROTG. The BLAS gives a real r the sign of the larger input, and leaves in `b` one number from which c and s follow.
template <class T>
struct make_rotation {
  using V = math_t<T>;
  T* a;
  T* b;
  real_t<T>* c;
  V* s;

  WEFT_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    const auto first = static_cast<V>(*a);
    const auto second = static_cast<V>(*b);
    givens<V> rotation = detail::givens_rotation(first, second);
    if constexpr (!complex<T>) {
      const bool a_is_larger = std::fabs(first) > std::fabs(second) || second == 0;
      if ((a_is_larger ? first : second) < 0) rotation = {-rotation.c, -rotation.s, -rotation.r};
      *b = static_cast<T>(a_is_larger ? rotation.s : rotation.c == 0 ? 1 : 1 / rotation.c);
    }
    *a = static_cast<T>(rotation.r);
    *c = rotation.c;
    *s = rotation.s;
  }
};

// A 2 x 2 matrix, which the BLAS stores as {flag, h11, h21, h12, h22}. The flag says which elements are implied.
template <std::floating_point R>
struct modified_givens {
  static constexpr R identity = -2;
  static constexpr R full = -1;
  static constexpr R unit_diagonal = 0;
  static constexpr R unit_off_diagonal = 1;

  R flag = full;
  R h11 = 0;
  R h21 = 0;
  R h12 = 0;
  R h22 = 0;

  WEFT_HOST_DEVICE static modified_givens read(const R* p) {
    if (p[0] == identity) return {identity};
    if (p[0] < 0) return {full, p[1], p[2], p[3], p[4]};
    return p[0] == unit_diagonal ? modified_givens{p[0], 1, p[2], p[3], 1} : modified_givens{p[0], p[1], -1, 1, p[4]};
  }

  WEFT_HOST_DEVICE void write(R* p) const {
    p[0] = flag;
    if (flag == full || flag == unit_off_diagonal) p[1] = h11, p[4] = h22;
    if (flag == full || flag == unit_diagonal) p[2] = h21, p[3] = h12;
  }
};

template <class T>
struct modified_rotation {
  using R = real_t<T>;
  modified_givens<R> h;
  const R* stored = nullptr;

  [[nodiscard]] WEFT_HOST_DEVICE modified_rotation with_scales_loaded() const {
    return {stored != nullptr ? h.read(stored) : h};
  }

  void for_each_scalar(const auto& visit) const {
    for (int i = 0; stored != nullptr && i < 5; ++i) visit(coefficient<R>{1, stored + i});
  }

  WEFT_HOST_DEVICE void operator()(T& x, T& y) const {
    if (h.flag == h.identity) return;
    const auto first = static_cast<R>(x);
    const auto second = static_cast<R>(y);
    x = static_cast<T>(detail::multiply_add(h.h11, first, h.h12 * second));
    y = static_cast<T>(detail::multiply_add(h.h21, first, h.h22 * second));
  }
};

// ROTMG. Finds the matrix that zeroes the second component of (sqrt(d1) x1, sqrt(d2) y1), and updates d1, d2 and x1.
template <std::floating_point R>
struct make_modified_rotation {
  using matrix = modified_givens<R>;
  R* d1;
  R* d2;
  R* x1;
  coefficient<R> y1;
  R* p;

  WEFT_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    matrix h = eliminate(y1.value());
    *x1 *= rescale(*d1, h.h11, h.h12, h.flag);
    rescale(*d2, h.h21, h.h22, h.flag);
    h.write(p);
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE matrix eliminate(R y) const {
    const R x = *x1;
    const R weighted_x = *d1 * x;
    const R weighted_y = *d2 * y;
    if (*d1 >= 0 && weighted_y == 0) return {matrix::identity};
    const bool x_is_larger = std::fabs(weighted_x * x) > std::fabs(weighted_y * y);
    const matrix h = x_is_larger ? matrix{matrix::unit_diagonal, 1, -y / x, weighted_y / weighted_x, 1}
                                 : matrix{matrix::unit_off_diagonal, weighted_x / weighted_y, -1, 1, x / y};
    const R determinant = h.h11 * h.h22 - h.h12 * h.h21;
    if (*d1 < 0 || (x_is_larger ? determinant <= 0 : weighted_y * y < 0)) {
      *d1 = *d2 = *x1 = 0;  // no real rotation exists
      return {};
    }
    const R other_weight = x_is_larger ? *d2 : *d1;
    *d1 = (x_is_larger ? *d1 : *d2) / determinant;
    *d2 = other_weight / determinant;
    *x1 = (x_is_larger ? x : y) * determinant;
    return h;
  }

  // Moves powers of 4096 from a weight into its row of the matrix, so that repeated rotations cannot overflow or
  // underflow.
  WEFT_HOST_DEVICE static R rescale(R& weight, R& left, R& right, R& flag) {
    constexpr R step = 4096;
    R moved = 1;
    while (flag != matrix::identity && weight != 0 && detail::is_finite(weight) &&
           (std::fabs(weight) <= 1 / (step * step) || std::fabs(weight) >= step * step)) {
      const R factor = std::fabs(weight) < 1 ? 1 / step : step;
      weight /= factor * factor;
      moved *= factor;
      flag = matrix::full;
    }
    left *= moved;
    right *= moved;
    return moved;
  }
};

}  // namespace weft::detail
