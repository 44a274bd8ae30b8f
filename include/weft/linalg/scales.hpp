// The scales of a product's FP8 operands.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/detail/linalg/operands.hpp>
#include <weft/linalg/product_options.hpp>

namespace weft {
namespace detail {

template <class X>
concept scale_factors = stored_scalar<X> || (dense_operand<X> && !is_linalg_view<X>);

template <scale_factors X>
matrix_ref<const float> factors_in(const X& x) {
  const auto factors = [&] {
    if constexpr (stored_scalar<X>) {
      const auto* address = detail::unwrap(detail::iterator_of(x));
      return matrix_ref<std::remove_pointer_t<decltype(address)>>{address, 1, 1, 1, 1};
    } else {
      return detail::matrix_of(x);
    }
  }();
  static_assert(std::convertible_to<decltype(factors.data), const float*>, "weft::linalg::scales needs floats");
  return factors;
}

}  // namespace detail

namespace linalg {

/// Returns the option that multiplies the FP8 elements of an m x k `a` and a k x n `b` by floats in the policy's
/// memory, which are read when the product runs. Each of `of_a` and `of_b` is one of these:
/// - a scalar container or a pointer, for the whole matrix;
/// - a vector, with a factor for each row of `a` or each column of `b`;
/// - a matrix, with a factor for each block of the operand. A block has 1, 128 or all of the m or n, and 128 or all of
///   the k, and the matrix's shape says which. So 1 x 128 blocks of `a` take an m x ceil(k / 128) matrix.
///
/// The factors of each further matrix of a batch, or of each further group's `b`, lie a stride further on.
/// The product throws std::invalid_argument for any other shape.
template <detail::scale_factors A, detail::scale_factors B>
detail::given_scales scales(const A& of_a, const B& of_b, std::int64_t stride_a = 0, std::int64_t stride_b = 0) {
  const detail::matrix_ref<const float> right = detail::factors_in(of_b);
  return {detail::factors_in(of_a), detail::matrix_operand<B> ? right.transposed() : right, stride_a, stride_b};
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
