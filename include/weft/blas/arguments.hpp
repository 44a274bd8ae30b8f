// Checks the classic interface's sizes, increments and leading dimensions, and turns them into matrix descriptions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <weft/core/errors.hpp>
#include <weft/core/layout.hpp>
#include <weft/linalg/matrix_ref.hpp>

namespace weft {
namespace blas {

using weft::layout;

/// What is done to a matrix before it is used. For real types, `conj_trans` is `trans`.
enum class op : std::uint8_t { none, trans, conj_trans };

}  // namespace blas

namespace detail {

// Only a call's output decides `T`, so that scalars convert and an input that is not read can be nullptr.
template <class T>
using as = std::type_identity_t<T>;

// op(A), which is `rows` x `cols`.
template <class T>
matrix_ref<T> blas_matrix(argument leading_name, layout order, blas::op operation, std::int64_t rows, std::int64_t cols,
                          T* data, std::int64_t leading) {
  const bool along_rows = (order == layout::row_major) == (operation == blas::op::none);
  require_at_least(leading_name, leading, std::max<std::int64_t>(1, along_rows ? cols : rows));
  return {data, rows, cols, along_rows ? leading : 1, along_rows ? 1 : leading};
}

// A negative increment walks the same memory backwards.
template <class T>
matrix_ref<T> blas_vector(std::int64_t n, T* data, std::int64_t increment) {
  return {increment < 0 && n > 0 && data != nullptr ? data - (n - 1) * increment : data, n, 1, increment, 1};
}

// The reference BLAS accepts incy = 0, and then adds every term to one element, in order.
template <class T>
struct axpy_into_one {
  term<T> x;
  T* y;

  WEFT_HOST_DEVICE void operator()(std::int64_t /*index*/) const {
    T sum = *y;
    for (std::int64_t i = 0; i < x.matrix.rows; ++i) sum += x.scale * x.matrix(i, 0);
    *y = sum;
  }
};

}  // namespace detail
}  // namespace weft
