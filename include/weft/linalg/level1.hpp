// weft::linalg's calls that pass once over vectors or matrices.
//
// Those that return a value wait for it, unless their last argument is `weft::into`. Sums and norms also take
// `weft::reproducible`, and accumulate in the common type of the elements, `init` and the target.
#pragma once

#include <cstdint>
#include <limits>
#include <weft/detail/linalg/elementwise.hpp>
#include <weft/detail/linalg/norms.hpp>
#include <weft/detail/linalg/operands.hpp>
#include <weft/detail/linalg/rotations.hpp>
#include <weft/detail/linalg/sums.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/detail/linalg/transfer.hpp>
#endif

namespace weft {
namespace detail {

template <class Init>
concept initial_number = ring_element<plain_t<Init>>;

template <linalg_operand X>
using operand_real_t = real_t<operand_value_t<X>>;

}  // namespace detail

namespace linalg {

template <class T>
struct setup_givens_rotation_result {
  detail::real_t<T> c;
  T s;
  T r;
};

/// The rotation that turns (a, b) into (r, 0). It is computed on the host.
template <class T>
  requires std::floating_point<T> || detail::library_complex<T>
setup_givens_rotation_result<T> setup_givens_rotation(T a, T b) noexcept {
  using V = detail::math_t<T>;
  const auto turn = detail::rotation_onto_axis(detail::number_as<V>(a), detail::number_as<V>(b));
  return {turn.c, detail::number_as<T>(turn.s), detail::number_as<T>(turn.r)};
}

/// `(x, y) = (c x + s y, c y - conj(s) x)`
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y>
void apply_givens_rotation(const Policy& policy, X&& x, Y&& y, detail::scalar_for<Policy, detail::operand_real_t<X>> c,
                           detail::scalar_for<Policy, detail::operand_value_t<X>> s) {
  const auto call = detail::call_on<X>(policy, "linalg::apply_givens_rotation");
  using rotation = detail::plane_rotation<detail::element_t<detail::operand_value_t<X>>>;
  detail::change_pairs(call, call.out("x", x), call.out("y", y), rotation{call.scale("c", c), call.scale("s", s)});
}

template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y>
void swap_elements(const Policy& policy, X&& x, Y&& y) {
  const auto call = detail::call_on<X>(policy, "linalg::swap_elements");
  detail::change_pairs(call, call.out("x", x), call.out("y", y), detail::exchange_values{});
}

/// `x = alpha * x`. Even a zero multiplies, so a NaN stays one.
template <execution_policy Policy, detail::dense_operand X>
void scale(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha, X&& x) {
  const auto call = detail::call_on<X>(policy, "linalg::scale");
  detail::scale_in_place(call, call.scale("alpha", alpha), call.out("x", x));
}

/// `y = x`. With `transposed(x)`, this transposes. On the GPU, one of the two may be in host memory, and the call
/// waits only if that is not pinned.
template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y>
void copy(const Policy& policy, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::copy");
  detail::copy_anywhere(call, call.in("x", x), call.out("y", y));
}

/// `z = x + y`. `z` may be `x` or `y`, but must not overlap them otherwise.
template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y, detail::dense_operand Z>
void add(const Policy& policy, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::add");
  detail::set_to_sum(call, call.in("x", x), call.in("y", y), call.out("z", z));
}

/// `init` plus the sum of `x[i] * y[i]`.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::initial_number Init,
          detail::sum_option... Options>
auto dot(const Policy& policy, const X& x, const Y& y, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::dot");
  return detail::dot_product<detail::operand_value_t<X>>(call, call.in("x", x), call.in("y", y), detail::plain(init),
                                                         options...);
}

template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::sum_option... Options>
auto dot(const Policy& policy, const X& x, const Y& y, Options... options) {
  return linalg::dot(policy, x, y, detail::sum_t<detail::operand_value_t<X>>(), options...);
}

/// The same with `x` conjugated.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::initial_number Init,
          detail::sum_option... Options>
auto dotc(const Policy& policy, const X& x, const Y& y, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::dotc");
  return detail::dot_product<detail::operand_value_t<X>>(call, detail::conjugate_of(call.in("x", x)), call.in("y", y),
                                                         detail::plain(init), options...);
}

template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::sum_option... Options>
auto dotc(const Policy& policy, const X& x, const Y& y, Options... options) {
  return linalg::dotc(policy, x, y, detail::sum_t<detail::operand_value_t<X>>(), options...);
}

/// The root of the sum of `init * init` and the squared moduli. No step overflows or underflows unless the result does.
template <execution_policy Policy, detail::vector_operand X, detail::initial_number Init, detail::sum_option... Options>
auto vector_two_norm(const Policy& policy, const X& x, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_two_norm");
  return detail::euclidean_norm(call, call.in("x", x), detail::plain(init), options...);
}

template <execution_policy Policy, detail::vector_operand X, detail::sum_option... Options>
auto vector_two_norm(const Policy& policy, const X& x, Options... options) {
  return linalg::vector_two_norm(policy, x, detail::operand_real_t<X>(), options...);
}

/// `init` plus the sum of `|re| + |im|`.
template <execution_policy Policy, detail::vector_operand X, detail::initial_number Init, detail::sum_option... Options>
auto vector_abs_sum(const Policy& policy, const X& x, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_abs_sum");
  return detail::sum_of_magnitudes(call, call.in("x", x), detail::plain(init), options...);
}

template <execution_policy Policy, detail::vector_operand X, detail::sum_option... Options>
auto vector_abs_sum(const Policy& policy, const X& x, Options... options) {
  return linalg::vector_abs_sum(policy, x, detail::sum_t<detail::operand_real_t<X>>(), options...);
}

/// The index of the first NaN, or else of the first greatest `|re| + |im|`. For an empty vector, the greatest int64.
template <execution_policy Policy, detail::vector_operand X, detail::destination Result = detail::returned>
auto vector_idx_abs_max(const Policy& policy, const X& x, Result index = {}) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_idx_abs_max");
  return detail::place_of_extreme<true>(call, call.in("x", x), std::numeric_limits<std::int64_t>::max(), index);
}

/// As `vector_two_norm`, over all elements.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_frob_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_frob_norm");
  return detail::euclidean_norm(call, call.in("a", a), detail::plain(init), options...);
}

template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_frob_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_frob_norm(policy, a, detail::operand_real_t<A>(), options...);
}

/// `init` plus the greatest sum of the moduli in a column.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_one_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_one_norm");
  return detail::largest_row_sum(call, detail::transpose_of(call.in("a", a)), detail::plain(init), options...);
}

template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_one_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_one_norm(policy, a, detail::sum_t<detail::operand_real_t<A>>(), options...);
}

/// `init` plus the greatest sum of the moduli in a row.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_inf_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_inf_norm");
  return detail::largest_row_sum(call, call.in("a", a), detail::plain(init), options...);
}

template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_inf_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_inf_norm(policy, a, detail::sum_t<detail::operand_real_t<A>>(), options...);
}

}  // namespace linalg
}  // namespace weft
