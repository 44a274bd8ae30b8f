// Batched GEMV: many matrix-vector products of one shape in one call. The routines take a layout, then cuBLAS's
// arguments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/blas_call.hpp>
#include <weft/detail/linalg/products.hpp>
#include <weft/linalg/product_options.hpp>

namespace weft {
namespace detail {

// The job for the first product of a batch, with its sizes checked. If alpha is zero, its matrix gets no columns, so
// that nothing is read.
template <execution_policy Policy, class T, class Out>
auto first_gemv_of_batch(const blas_call<Policy>& call, blas::op op_a, std::int64_t m, std::int64_t n,
                         scalar_for<Policy, T> alpha, const T* a, std::int64_t lda, const T* x, std::int64_t incx,
                         scalar_for<Policy, T> beta, Out* y, std::int64_t incy, std::int64_t count) {
  call.require_op("op_a", op_a);
  call.require_size("m", m);
  call.require_size("n", n);
  call.require_increment("incx", incx);
  call.require_increment("incy", incy);
  call.require_size("count", count);
  auto matrix = call.input(call.dense("a", m, n, a, {"lda", lda}), call.scale("alpha", alpha), op_a).value;
  if (matrix.is_zero()) matrix.matrix.cols = 0;
  const auto out = call.vector("y", matrix.matrix.rows, y, incy);
  call.template require_span<Out>("count", count, out.value.size());
  auto product = detail::dense_product(matrix, call.input(call.vector("x", matrix.matrix.cols, x, incx)).value,
                                       detail::output_as_addend(out, call.scale("beta", beta)).value, out.value);
  product.batch_count = m == 0 || n == 0 ? 0 : count;
  return product;
}

// The vectors of a strided batch, as the columns of a matrix.
template <class T>
matrix_ref<const T> as_columns(matrix_ref<const T> first, std::int64_t stride, std::int64_t count) {
  return {first.data, first.rows, count, first.row_stride, stride};
}

template <execution_policy Policy, class T, class Out>
void check_strided_gemv_operands(const blas_call<Policy>& call,
                                 const row_sums<T, add_product<T>, store_product<Out>>& product) {
  const epilogue<Out>& finish = product.store.finish;
  const named outputs{"y", detail::as_columns<Out>(finish.out, product.store.out_batch.stride, product.batch_count)};
  const std::int64_t unit = std::gcd(outputs.value.row_stride, outputs.value.col_stride);
  if (std::abs(outputs.value.row_stride) / unit < outputs.value.cols &&
      std::abs(outputs.value.col_stride) / unit < outputs.value.rows) {
    reject(call.argument_name("stride_y"), "is ", outputs.value.col_stride, ", so the outputs overlap each other");
  }
  call.require_output(outputs);
  call.require_disjoint_scalar(finish.left_scale, outputs);
  call.require_disjoint_scalar(finish.addend.read.scale, outputs);
  call.require_disjoint_input(
      call.input(named{"x", detail::as_columns(product.x, product.x_batch.stride, product.batch_count)}), outputs);
  if (product.a.empty()) return;
  call.require_reachable("a", product.a.data);
  const auto address_spans = detail::as_columns(detail::address_span(detail::as_band(product.a)).transposed(),
                                                product.a_batch.stride, product.batch_count);
  if (!detail::overlap<T, Out>(address_spans, outputs.value)) return;
  for (std::int64_t i = 0; i < product.batch_count; ++i) {
    if (detail::overlap<T, Out>(product.a_batch.matrix_at(product.a, i), outputs.value))
      reject(call.argument_name("y"), "overlaps `a`");
  }
}

}  // namespace detail

namespace blas {

/// Sets `y = alpha * op(A) * x + beta * y` for `count` products with m x n matrices. Each operand is its stride past
/// the one before, and a stride of 0 shares an input. No y may overlap an input or another y. With half types, y may be
/// float.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, forbidden overlap, or a null or unreachable pointer, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T, detail::vector_output_for<T> Out>
void gemv_strided_batched(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
                          detail::scalar_for<Policy, T> alpha, const T* a, std::int64_t lda, std::int64_t stride_a,
                          const detail::as<T>* x, std::int64_t incx, std::int64_t stride_x,
                          detail::scalar_for<Policy, T> beta, Out* y, std::int64_t incy, std::int64_t stride_y,
                          std::int64_t count) {
  const detail::blas_call call(policy, "blas::gemv_strided_batched", order);
  auto product = detail::first_gemv_of_batch(call, op_a, m, n, alpha, a, lda, x, incx, beta, y, incy, count);
  if (product.batch_count == 0) return;
  product.a_batch.stride = call.template batch_stride<T>("stride_a", count, stride_a);
  product.x_batch.stride = call.template batch_stride<T>("stride_x", count, stride_x);
  product.store.out_batch.stride = call.template batch_stride<Out>("stride_y", count, stride_y);
  detail::check_strided_gemv_operands(call, product);
  detail::sum_rows(policy, product);
}

/// Sets `y[i] = alpha * op(A[i]) * x[i] + beta * y[i]` for `count` products with m x n matrices. The arrays of pointers
/// are in the policy's memory. No output may overlap another operand, which the host cannot check. With half types, y
/// may be float.
/// Does not wait for the GPU. Throws std::invalid_argument for a bad enum, a negative size, a zero increment, an `lda`
/// that is too small, or a null or unreachable array, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::blas_element T, detail::vector_output_for<T> Out>
void gemv_batched(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
                  detail::scalar_for<Policy, T> alpha, const T* const* a, std::int64_t lda,
                  const detail::as<T>* const* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, Out* const* y,
                  std::int64_t incy, std::int64_t count) {
  using In = const detail::element_t<T>;
  const detail::blas_call call(policy, "blas::gemv_batched", order);
  auto product = detail::first_gemv_of_batch<Policy, T, Out>(call, op_a, m, n, alpha, nullptr, lda, nullptr, incx, beta,
                                                             nullptr, incy, count);
  if (product.batch_count == 0) return;
  call.require_reachable("y", static_cast<const void*>(y));
  product.store.out_batch = {0, reinterpret_cast<detail::element_t<Out>* const*>(y),
                             detail::origin_of(product.a.rows, incy)};
  if (!product.a.empty()) {
    call.require_all_reachable({{"a", static_cast<const void*>(a)}, {"x", static_cast<const void*>(x)}});
    product.a_batch = {0, reinterpret_cast<In* const*>(a)};
    product.x_batch = {0, reinterpret_cast<In* const*>(x), detail::origin_of(product.a.cols, incx)};
  }
  detail::sum_rows(policy, product);
}

}  // namespace blas
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
