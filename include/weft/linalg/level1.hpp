// Level 1 of weft::linalg: element-wise operations, dot products and norms, on vectors and matrices.
//
// A call that returns a value waits for it, unless its last argument is `weft::into`. Sums and norms also take
// `weft::reproducible`, and accumulate in the common type of the elements, `init` and the target.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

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

/// What `setup_givens_rotation` finds: the cosine `c`, the sine `s`, and the `r` that (a, b) is turned into.
template <class T>
struct setup_givens_rotation_result {
  detail::real_t<T> c;
  T s;
  T r;
};

/// Returns the Givens rotation that turns (a, b) into (r, 0). A real r is not negative, and a complex r has the phase
/// of `a`. It is computed on the host, and never throws.
template <class T>
  requires std::floating_point<T> || detail::library_complex<T>
setup_givens_rotation_result<T> setup_givens_rotation(T a, T b) noexcept {
  using V = detail::math_t<T>;
  const auto rotation = detail::givens_rotation(detail::number_as<V>(a), detail::number_as<V>(b));
  return {rotation.c, detail::number_as<T>(rotation.s), detail::number_as<T>(rotation.r)};
}

/// Applies a Givens rotation to each pair of items: `(x, y) = (c * x + s * y, c * y - conj(s) * x)`. The vectors must
/// have one length, and must not overlap unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y>
void apply_givens_rotation(const Policy& policy, X&& x, Y&& y, detail::scalar_for<Policy, detail::operand_real_t<X>> c,
                           detail::scalar_for<Policy, detail::operand_value_t<X>> s) {
  const auto call = detail::call_on<X>(policy, "linalg::apply_givens_rotation");
  using rotation = detail::plane_rotation<detail::element_t<detail::operand_value_t<X>>>;
  detail::apply_to_pairs(call, call.out("x", x), call.out("y", y), rotation{call.scale("c", c), call.scale("s", s)});
}

/// Exchanges the elements of two vectors or two matrices. They must have one shape, and must not overlap unless they
/// are the same elements.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y>
void swap_elements(const Policy& policy, X&& x, Y&& y) {
  const auto call = detail::call_on<X>(policy, "linalg::swap_elements");
  detail::apply_to_pairs(call, call.out("x", x), call.out("y", y), detail::swap_values{});
}

/// Sets `x = alpha * x`, for a vector or a matrix. A zero alpha still multiplies, so a NaN stays a NaN.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory, or an alpha that is stored in `x`.
template <execution_policy Policy, detail::dense_operand X>
void scale(const Policy& policy, detail::scalar_for<Policy, detail::operand_value_t<X>> alpha, X&& x) {
  const auto call = detail::call_on<X>(policy, "linalg::scale");
  detail::scale_in_place(call, call.scale("alpha", alpha), call.out("x", x));
}

/// Copies the vector or matrix `x` to `y`. With `transposed(x)`, this transposes. They must have one shape, and must
/// not overlap unless they are the same elements. On the GPU, one of the two may be in host memory with contiguous rows
/// or columns, and the call waits only if that memory is not pinned.
/// Throws std::invalid_argument for shapes that do not match, forbidden overlap, or unreachable memory, and
/// std::bad_alloc for a staging copy.
template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y>
void copy(const Policy& policy, const X& x, Y&& y) {
  const auto call = detail::call_on<Y>(policy, "linalg::copy");
  detail::copy_or_transfer(call, call.in("x", x), call.out("y", y));
}

/// Sets `z = x + y`, for vectors or matrices of one shape. `z` may be `x` or `y`, but must not otherwise overlap them.
/// Does not wait for the GPU. Throws std::invalid_argument for shapes that do not match, forbidden overlap, or
/// unreachable memory.
template <execution_policy Policy, detail::dense_operand X, detail::dense_operand Y, detail::dense_operand Z>
void add(const Policy& policy, const X& x, const Y& y, Z&& z) {
  const auto call = detail::call_on<Z>(policy, "linalg::add");
  detail::set_to_sum(call, call.in("x", x), call.in("y", y), call.out("z", z));
}

/// Returns `init` plus the sum of `x[i] * y[i]`, without conjugation. It accumulates in the common type of the
/// elements, `init` and any target. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unequal lengths or unreachable
/// memory, and std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::initial_number Init,
          detail::sum_option... Options>
auto dot(const Policy& policy, const X& x, const Y& y, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::dot");
  return detail::dot_product<detail::operand_value_t<X>>(call, call.in("x", x), call.in("y", y), detail::plain(init),
                                                         options...);
}

/// Returns the sum of `x[i] * y[i]`, without conjugation. For half types the result is a float. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unequal lengths or unreachable
/// memory, and std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::sum_option... Options>
auto dot(const Policy& policy, const X& x, const Y& y, Options... options) {
  return linalg::dot(policy, x, y, detail::sum_t<detail::operand_value_t<X>>(), options...);
}

/// Returns `init` plus the sum of `conj(x[i]) * y[i]`. It accumulates in the common type of the elements, `init` and
/// any target. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unequal lengths or unreachable
/// memory, and std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::initial_number Init,
          detail::sum_option... Options>
auto dotc(const Policy& policy, const X& x, const Y& y, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::dotc");
  return detail::dot_product<detail::operand_value_t<X>>(call, detail::conjugate_of(call.in("x", x)), call.in("y", y),
                                                         detail::plain(init), options...);
}

/// Returns the sum of `conj(x[i]) * y[i]`. For half types the result is a float. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unequal lengths or unreachable
/// memory, and std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::vector_operand Y, detail::sum_option... Options>
auto dotc(const Policy& policy, const X& x, const Y& y, Options... options) {
  return linalg::dotc(policy, x, y, detail::sum_t<detail::operand_value_t<X>>(), options...);
}

/// Returns the square root of `init * init` plus the squared Euclidean norm of `x`. No step overflows or underflows
/// unless the result does. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_operand X, detail::initial_number Init, detail::sum_option... Options>
auto vector_two_norm(const Policy& policy, const X& x, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_two_norm");
  return detail::euclidean_norm(call, call.in("x", x), detail::plain(init), options...);
}

/// Returns the Euclidean norm of `x`. No step overflows or underflows unless the result does. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_operand X, detail::sum_option... Options>
auto vector_two_norm(const Policy& policy, const X& x, Options... options) {
  return linalg::vector_two_norm(policy, x, detail::operand_real_t<X>(), options...);
}

/// Returns `init` plus the sum of `|re| + |im|` over `x`. It accumulates in the common type of the elements, `init` and
/// any target. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::initial_number Init, detail::sum_option... Options>
auto vector_abs_sum(const Policy& policy, const X& x, const Init& init, Options... options) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_abs_sum");
  return detail::sum_of_magnitudes(call, call.in("x", x), detail::plain(init), options...);
}

/// Returns the sum of `|re| + |im|` over `x`. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::vector_operand X, detail::sum_option... Options>
auto vector_abs_sum(const Policy& policy, const X& x, Options... options) {
  return linalg::vector_abs_sum(policy, x, detail::sum_t<detail::operand_real_t<X>>(), options...);
}

/// Returns the index of the first NaN in `x`, or else of the first largest `|re| + |im|`. For an empty vector, the
/// result is the largest int64.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. The target's type must be able to hold the length.
template <execution_policy Policy, detail::vector_operand X, detail::destination Result = detail::returned>
auto vector_idx_abs_max(const Policy& policy, const X& x, Result index = {}) {
  const auto call = detail::call_on<X>(policy, "linalg::vector_idx_abs_max");
  return detail::index_of_extreme<true>(call, call.in("x", x), std::numeric_limits<std::int64_t>::max(), index);
}

/// Returns the square root of `init * init` plus the squared Frobenius norm of `a`. No step overflows or underflows
/// unless the result does. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_frob_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_frob_norm");
  return detail::euclidean_norm(call, call.in("a", a), detail::plain(init), options...);
}

/// Returns the Frobenius norm of `a`: the square root of the sum of its elements' squared moduli. No step overflows or
/// underflows unless the result does. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_frob_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_frob_norm(policy, a, detail::operand_real_t<A>(), options...);
}

/// Returns `init` plus the 1-norm of `a`, which is the largest sum of the moduli in a column. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_one_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_one_norm");
  return detail::largest_row_sum(call, detail::transpose_of(call.in("a", a)), detail::plain(init), options...);
}

/// Returns the 1-norm of `a`, which is the largest sum of the moduli in a column. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_one_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_one_norm(policy, a, detail::sum_t<detail::operand_real_t<A>>(), options...);
}

/// Returns `init` plus the infinity norm of `a`, which is the largest sum of the moduli in a row. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::matrix_operand A, detail::initial_number Init, detail::sum_option... Options>
auto matrix_inf_norm(const Policy& policy, const A& a, const Init& init, Options... options) {
  const auto call = detail::call_on<A>(policy, "linalg::matrix_inf_norm");
  return detail::largest_row_sum(call, call.in("a", a), detail::plain(init), options...);
}

/// Returns the infinity norm of `a`, which is the largest sum of the moduli in a row. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for unreachable memory, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::matrix_operand A, detail::sum_option... Options>
auto matrix_inf_norm(const Policy& policy, const A& a, Options... options) {
  return linalg::matrix_inf_norm(policy, a, detail::sum_t<detail::operand_real_t<A>>(), options...);
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
