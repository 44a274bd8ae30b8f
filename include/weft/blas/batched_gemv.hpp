// Many matrix-vector products of one shape, in one call. They take a layout and then cuBLAS's arguments.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <weft/blas/arguments.hpp>
#include <weft/detail/linalg/products.hpp>
#include <weft/linalg/product_options.hpp>

namespace weft {
namespace detail {

// The product for the first member of a batch, with its sizes checked. If alpha is zero, it has no columns to read.
template <execution_policy Policy, class T, class Out>
auto first_of_batch(const blas_call<Policy>& call, blas::op op_a, std::int64_t m, std::int64_t n,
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
                                       detail::own_addend(out, call.scale("beta", beta)).value, out.value);
  product.members = m == 0 || n == 0 ? 0 : count;
  return product;
}

// The vectors of a strided batch, as the columns of a matrix.
template <class T>
matrix_ref<const T> side_by_side(matrix_ref<const T> first, std::int64_t stride, std::int64_t count) {
  return {first.data, first.rows, count, first.row_stride, stride};
}

template <execution_policy Policy, class T, class Out>
void require_batch_apart(const blas_call<Policy>& call,
                         const row_sums<T, add_product<T>, store_product<Out>>& product) {
  const epilogue<Out>& finish = product.store.finish;
  const named all{"y", detail::side_by_side<Out>(finish.out, product.store.out_batch.stride, product.members)};
  const std::int64_t unit = std::gcd(all.value.row_stride, all.value.col_stride);
  if (std::abs(all.value.row_stride) / unit < all.value.cols &&
      std::abs(all.value.col_stride) / unit < all.value.rows) {
    reject(call.argument_name("stride_y"), "is ", all.value.col_stride, ", so the outputs overlap each other");
  }
  call.require_output(all);
  call.require_scalar_apart(finish.left_scale, all);
  call.require_scalar_apart(finish.addend.read.scale, all);
  call.require_input_apart(
      call.input(named{"x", detail::side_by_side(product.x, product.x_batch.stride, product.members)}), all);
  if (product.a.empty()) return;
  call.require_reachable("a", product.a.data);
  const auto hulls = detail::side_by_side(detail::hull_of(detail::shaped(product.a)).transposed(),
                                          product.a_batch.stride, product.members);
  if (!detail::overlap<T, Out>(hulls, all.value)) return;
  for (std::int64_t member = 0; member < product.members; ++member) {
    if (detail::overlap<T, Out>(product.a_batch.member(product.a, member), all.value))
      reject(call.argument_name("y"), "overlaps `a`");
  }
}

}  // namespace detail

namespace blas {

/// `gemv` on `count` products, whose operands are each a stride apart. A stride of 0 shares an input among them all.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out>
void gemv_strided_batched(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
                          detail::scalar_for<Policy, T> alpha, const T* a, std::int64_t lda, std::int64_t stride_a,
                          const detail::as<T>* x, std::int64_t incx, std::int64_t stride_x,
                          detail::scalar_for<Policy, T> beta, Out* y, std::int64_t incy, std::int64_t stride_y,
                          std::int64_t count) {
  const detail::blas_call call(policy, "blas::gemv_strided_batched", order);
  auto product = detail::first_of_batch(call, op_a, m, n, alpha, a, lda, x, incx, beta, y, incy, count);
  if (product.members == 0) return;
  product.a_batch.stride = call.template batch_stride<T>("stride_a", count, stride_a);
  product.x_batch.stride = call.template batch_stride<T>("stride_x", count, stride_x);
  product.store.out_batch.stride = call.template batch_stride<Out>("stride_y", count, stride_y);
  detail::require_batch_apart(call, product);
  detail::sum_rows(policy, product);
}

/// The same with a pointer to each operand. The arrays of pointers are in the policy's memory, so the host cannot check
/// where they point: no output may overlap any other operand.
template <execution_policy Policy, detail::blas_element T, detail::output_for<T> Out>
void gemv_batched(const Policy& policy, layout order, op op_a, std::int64_t m, std::int64_t n,
                  detail::scalar_for<Policy, T> alpha, const T* const* a, std::int64_t lda,
                  const detail::as<T>* const* x, std::int64_t incx, detail::scalar_for<Policy, T> beta, Out* const* y,
                  std::int64_t incy, std::int64_t count) {
  using In = const detail::element_t<T>;
  const detail::blas_call call(policy, "blas::gemv_batched", order);
  auto product = detail::first_of_batch<Policy, T, Out>(call, op_a, m, n, alpha, nullptr, lda, nullptr, incx, beta,
                                                        nullptr, incy, count);
  if (product.members == 0) return;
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
