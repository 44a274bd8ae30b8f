// An operand together with what is done to it as it is read, and what is done to a result as it is written.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/coefficient.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/core/linalg/shaped_ref.hpp>

namespace weft::detail {

// Conjugates an element if that is wanted, and scales it.
template <class T>
struct reading {
  coefficient<math_t<T>> scale;
  bool conjugated = false;

  [[nodiscard]] WEFT_HOST_DEVICE reading settled() const { return {scale.settled(), conjugated}; }
  [[nodiscard]] WEFT_HOST_DEVICE bool changes_nothing() const { return scale.is_one() && !(complex<T> && conjugated); }

  [[nodiscard]] WEFT_HOST_DEVICE math_t<T> unscaled(T element) const {
    return detail::conjugate(static_cast<math_t<T>>(element), conjugated);
  }

  // Under fast math, a product with one would flush a subnormal.
  WEFT_HOST_DEVICE math_t<T> operator()(T element) const {
    return scale.is_one() ? unscaled(element) : scale(unscaled(element));
  }
};

template <class T, class Matrix = matrix_ref<const T>>
struct term {
  Matrix matrix;
  reading<T> read;

  // A term of this shape that is all zeros, and reads nothing.
  static term nothing(Matrix shape = {}) { return {shape, {{math_t<T>()}}}; }

  [[nodiscard]] WEFT_HOST_DEVICE bool is_zero() const { return read.scale.hides(); }
  [[nodiscard]] WEFT_HOST_DEVICE term settled() const { return {matrix, read.settled()}; }
  [[nodiscard]] WEFT_HOST_DEVICE term transposed() const { return {matrix.transposed(), read}; }

  [[nodiscard]] term conjugated(bool wanted = true) const {
    return {matrix, {read.scale.conjugated(wanted), read.conjugated != wanted}};
  }

  WEFT_HOST_DEVICE math_t<T> operator()(std::int64_t row, std::int64_t col) const {
    return is_zero() ? math_t<T>() : read(matrix(row, col));
  }

  [[nodiscard]] WEFT_HOST_DEVICE math_t<T> unscaled(std::int64_t row, std::int64_t col = 0) const {
    return read.unscaled(matrix(row, col));
  }
};

template <class T>
using shaped_term = term<T, shaped_ref<const T>>;

// What becomes of each element of a product: out = both scales * value + addend.
template <class T>
struct epilogue {
  using value_type = math_t<T>;

  coefficient<value_type> left_scale;
  coefficient<value_type> right_scale;
  term<T> addend;
  matrix_ref<T> out;

  [[nodiscard]] epilogue transposed() const { return {left_scale, right_scale, addend.transposed(), out.transposed()}; }
  [[nodiscard]] WEFT_HOST_DEVICE coefficient<value_type> scale() const {
    return {right_scale.settled().hides() ? value_type() : left_scale(right_scale.value())};
  }

  // The same with the stored scales read, and all of the product's scale on the left.
  [[nodiscard]] WEFT_HOST_DEVICE epilogue settled() const { return {scale(), {}, addend.settled(), out}; }

  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col, value_type value) const {
    out(row, col) = static_cast<T>(scale()(value) + addend(row, col));
  }
};

}  // namespace weft::detail
