// Level 1 of the classic interface: vectors. A negative length counts as 0.
//
// Calls that return a value wait for it, unless their last argument is `weft::into`. Sums and norms also take
// `weft::reproducible`.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <array>
#include <cstdint>
#include <type_traits>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/elementwise.hpp>
#include <weft/detail/linalg/norms.hpp>
#include <weft/detail/linalg/rotations.hpp>
#include <weft/detail/linalg/sums.hpp>

namespace weft::blas {

/// Finds the Givens rotation (c, s) that turns (a, b) into (r, 0), and leaves r in `a`. For reals, `b` gets the BLAS's
/// z, from which c and s follow. All four pointers are to the policy's memory.
/// Does not wait for the GPU. Throws std::invalid_argument for a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void rotg(const Policy& policy, T* a, T* b, detail::real_t<T>* c, detail::widened_t<T>* s) {
  const detail::blas_call call(policy, "blas::rotg");
  call.require_all_reachable({{"a", a}, {"b", b}, {"c", c}, {"s", s}});
  detail::for_each_index(policy, {1},
                         detail::make_rotation<detail::element_t<T>>{detail::as_elements(a), detail::as_elements(b), c,
                                                                     detail::as_elements(s)});
}

/// Applies a Givens rotation to each pair of items: `(x, y) = (c * x + s * y, c * y - conj(s) * x)`. x and y must not
/// overlap, unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void rot(const Policy& policy, std::int64_t n, T* x, std::int64_t incx, T* y, std::int64_t incy,
         detail::scalar_for<Policy, detail::real_t<T>> c, detail::scalar_for<Policy, T> s) {
  const detail::blas_call call(policy, "blas::rot");
  detail::apply_to_pairs(call, call.vector("x", n, x, incx), call.vector("y", n, y, incy),
                         detail::plane_rotation<detail::element_t<T>>{call.scale("c", c), call.scale("s", s)});
}

/// Finds the modified Givens rotation that zeroes the second component of (sqrt(d1) x1, sqrt(d2) y1). Stores its five
/// parameters in `p`, and updates `d1`, `d2` and `x1`. The pointers are to the policy's memory.
/// Does not wait for the GPU. Throws std::invalid_argument for a null or unreachable pointer.
template <execution_policy Policy, detail::ieee_real T>
void rotmg(const Policy& policy, T* d1, T* d2, T* x1, detail::scalar_for<Policy, T> y1, T* p) {
  const detail::blas_call call(policy, "blas::rotmg");
  call.require_all_reachable({{"d1", d1}, {"d2", d2}, {"x1", x1}, {"p", p}});
  detail::for_each_index(policy, {1}, detail::make_modified_rotation<T>{d1, d2, x1, call.scale("y1", y1), p});
}

/// Applies a modified Givens rotation to each pair of items of x and y. `p` points to the five parameters that `rotmg`
/// finds, in the policy's memory. x and y must not overlap, unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
  requires(!detail::complex<T>)
void rotm(const Policy& policy, std::int64_t n, T* x, std::int64_t incx, T* y, std::int64_t incy,
          const detail::real_t<T>* p) {
  const detail::blas_call call(policy, "blas::rotm");
  call.require_reachable("p", p);
  detail::apply_to_pairs(call, call.vector("x", n, x, incx), call.vector("y", n, y, incy),
                         detail::modified_rotation<T>{{}, p});
}

/// Applies a modified Givens rotation to each pair of items of x and y. `p` holds the five parameters that `rotmg`
/// finds, and is read on the host. x and y must not overlap, unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
  requires(!detail::complex<T>)
void rotm(const Policy& policy, std::int64_t n, T* x, std::int64_t incx, T* y, std::int64_t incy,
          const std::array<detail::real_t<T>, 5>& p) {
  const detail::blas_call call(policy, "blas::rotm");
  const auto h = detail::modified_givens<detail::real_t<T>>::read(p.data());
  detail::apply_to_pairs(call, call.vector("x", n, x, incx), call.vector("y", n, y, incy),
                         detail::modified_rotation<T>{h});
}

/// Exchanges the `n` items of x and y. x and y must not overlap, unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
// NOLINTNEXTLINE(bugprone-exception-escape): not the swap of two objects
void swap(const Policy& policy, std::int64_t n, T* x, std::int64_t incx, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::swap");
  detail::apply_to_pairs(call, call.vector("x", n, x, incx), call.vector("y", n, y, incy), detail::swap_values{});
}

/// Sets `x = alpha * x`. A zero alpha still multiplies, so a NaN stays a NaN. Does nothing unless `incx` is positive.
/// Does not wait for the GPU. Throws std::invalid_argument for a null or unreachable pointer, or an alpha that is
/// stored in x.
template <execution_policy Policy, detail::blas_element T>
void scal(const Policy& policy, std::int64_t n, detail::scalar_for<Policy, T> alpha, T* x, std::int64_t incx) {
  const detail::blas_call call(policy, "blas::scal");
  detail::scale_in_place(call, call.scale("alpha", alpha), call.vector("x", incx > 0 ? n : 0, x, incx));
}

/// Copies the `n` items of x to y. x and y must not overlap, unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void copy(const Policy& policy, std::int64_t n, const detail::as<T>* x, std::int64_t incx, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::copy");
  detail::set_to_copy(call, call.input(call.vector("x", n, x, incx)), call.vector("y", n, y, incy));
}

/// Sets `y = alpha * x + y`. If alpha is zero, x does not affect the result. x and y must not overlap, unless they are
/// the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void axpy(const Policy& policy, std::int64_t n, detail::scalar_for<Policy, T> alpha, const detail::as<T>* x,
          std::int64_t incx, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::axpy");
  const auto out = call.vector("y", n, y, incy);
  detail::set_to_sum(call, call.input(call.vector("x", n, x, incx), call.scale("alpha", alpha)),
                     detail::output_as_addend(out), out);
}

/// Sets `y = alpha * x + beta * y`. A vector whose scalar is zero does not affect the result. x and y must not overlap,
/// unless they are the same vector.
/// Does not wait for the GPU. Throws std::invalid_argument for other overlap, or a null or unreachable pointer.
template <execution_policy Policy, detail::blas_element T>
void axpby(const Policy& policy, std::int64_t n, detail::scalar_for<Policy, T> alpha, const detail::as<T>* x,
           std::int64_t incx, detail::scalar_for<Policy, T> beta, T* y, std::int64_t incy) {
  const detail::blas_call call(policy, "blas::axpby");
  const auto out = call.vector("y", n, y, incy);
  detail::set_to_sum(call, call.input(call.vector("x", n, x, incx), call.scale("alpha", alpha)),
                     detail::output_as_addend(out, call.scale("beta", beta)), out);
}

/// Returns the sum of `x[i] * y[i]`, without conjugation. For half types the result is a float. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::blas_element T, detail::sum_option... Options>
auto dot(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, const detail::as<T>* y, std::int64_t incy,
         Options... options) {
  const detail::blas_call call(policy, "blas::dot");
  return detail::dot_product<T>(call, call.input(call.vector("x", n, x, incx)),
                                call.input(call.vector("y", n, y, incy)), detail::sum_t<T>(), options...);
}

/// Returns the sum of `x[i] * y[i]`, without conjugation. This is `dot` under CBLAS's name for complex types. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::blas_element T, detail::sum_option... Options>
auto dotu(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, const detail::as<T>* y,
          std::int64_t incy, Options... options) {
  const detail::blas_call call(policy, "blas::dotu");
  return detail::dot_product<T>(call, call.input(call.vector("x", n, x, incx)),
                                call.input(call.vector("y", n, y, incy)), detail::sum_t<T>(), options...);
}

/// Returns the sum of `conj(x[i]) * y[i]`. For half types the result is a float. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::blas_element T, detail::sum_option... Options>
auto dotc(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, const detail::as<T>* y,
          std::int64_t incy, Options... options) {
  const detail::blas_call call(policy, "blas::dotc");
  return detail::dot_product<T>(call, detail::conjugate_of(call.input(call.vector("x", n, x, incx))),
                                call.input(call.vector("y", n, y, incy)), detail::sum_t<T>(), options...);
}

/// Returns the dot product of two float vectors, accumulated and returned in double. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::sum_option... Options>
auto dsdot(const Policy& policy, std::int64_t n, const float* x, std::int64_t incx, const float* y, std::int64_t incy,
           Options... options) {
  const detail::blas_call call(policy, "blas::dsdot");
  return detail::dot_product<float>(call, call.input(call.vector("x", n, x, incx)),
                                    call.input(call.vector("y", n, y, incy)), 0.0, options...);
}

/// Returns `alpha` plus the dot product of two float vectors, accumulated in double and rounded to float. Takes
/// `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::sum_option... Options>
auto sdsdot(const Policy& policy, std::int64_t n, float alpha, const float* x, std::int64_t incx, const float* y,
            std::int64_t incy, Options... options) {
  const detail::blas_call call(policy, "blas::sdsdot");
  const auto sum = [&] {
    return detail::dot_product<float>(call, call.input(call.vector("x", n, x, incx)),
                                      call.input(call.vector("y", n, y, incy)), double{alpha}, options...);
  };
  return static_cast<std::conditional_t<std::is_void_v<decltype(sum())>, void, float>>(sum());
}

/// Returns the Euclidean norm of x. No step overflows or underflows unless the result does. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T, detail::sum_option... Options>
auto nrm2(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, Options... options) {
  const detail::blas_call call(policy, "blas::nrm2");
  return detail::euclidean_norm(call, call.input(call.vector("x", n, x, incx)), detail::real_t<T>(), options...);
}

/// Returns the sum of `|re| + |im|` over x, or 0 unless `incx` is positive. Takes `weft::reproducible`.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. An integer that its target cannot hold is a std::overflow_error.
template <execution_policy Policy, detail::blas_element T, detail::sum_option... Options>
auto asum(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, Options... options) {
  const detail::blas_call call(policy, "blas::asum");
  return detail::sum_of_magnitudes(call, call.input(call.vector("x", incx > 0 ? n : 0, x, incx)),
                                   detail::sum_t<detail::real_t<T>>(), options...);
}

/// Returns the index, counted from 0, of the first NaN in x, or else of the first largest `|re| + |im|`. The result is
/// 0 unless `n` and `incx` are positive.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. The target's type must be able to hold the length.
template <execution_policy Policy, detail::blas_element T, detail::destination Result = detail::returned>
auto iamax(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, Result index = {}) {
  const detail::blas_call call(policy, "blas::iamax");
  return detail::index_of_extreme<true>(call, call.input(call.vector("x", incx > 0 ? n : 0, x, incx)), 0, index);
}

/// Returns the index, counted from 0, of the first smallest `|re| + |im|` in x. A NaN is larger than any number. The
/// result is 0 unless `n` and `incx` are positive.
/// Waits for the result unless given `weft::into`. Throws std::invalid_argument for a null or unreachable pointer, and
/// std::bad_alloc for scratch. The target's type must be able to hold the length.
template <execution_policy Policy, detail::blas_element T, detail::destination Result = detail::returned>
auto iamin(const Policy& policy, std::int64_t n, const T* x, std::int64_t incx, Result index = {}) {
  const detail::blas_call call(policy, "blas::iamin");
  return detail::index_of_extreme<false>(call, call.input(call.vector("x", incx > 0 ? n : 0, x, incx)), 0, index);
}

}  // namespace weft::blas

#include <weft/detail/core/restore_macros.hpp>
