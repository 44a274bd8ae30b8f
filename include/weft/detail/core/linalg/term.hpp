// An input with the scaling and conjugation that are applied as it is loaded, and the epilogue of a product.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/band_ref.hpp>
#include <weft/detail/core/linalg/coefficient.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

namespace weft::detail {

// The transform that is applied to each loaded element: an optional conjugation, and then a scale.
template <class T>
struct load_transform {
  coefficient<math_t<T>> scale;
  bool conjugated = false;

  [[nodiscard]] WEFT_HOST_DEVICE load_transform with_scales_loaded() const {
    return {scale.with_scales_loaded(), conjugated};
  }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_identity() const { return scale.is_one() && !(complex<T> && conjugated); }

  [[nodiscard]] WEFT_HOST_DEVICE math_t<T> unscaled(T element) const {
    return detail::conjugate(static_cast<math_t<T>>(element), conjugated);
  }

  // A scale of one is skipped, since under fast math the product would flush a subnormal to zero.
  WEFT_HOST_DEVICE math_t<T> operator()(T element) const {
    return scale.is_one() ? unscaled(element) : scale(unscaled(element));
  }
};

// An input matrix or vector, and the transform of its elements.
template <class T, class Matrix = matrix_ref<const T>>
struct term {
  Matrix matrix;
  load_transform<T> read;

  // A term of this shape that is all zeros, and reads nothing.
  static term nothing(Matrix shape = {}) { return {shape, {{math_t<T>()}}}; }

  [[nodiscard]] WEFT_HOST_DEVICE bool is_zero() const { return read.scale.skips_operand(); }
  [[nodiscard]] WEFT_HOST_DEVICE term with_scales_loaded() const { return {matrix, read.with_scales_loaded()}; }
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
using band_term = term<T, band_ref<const T>>;

// Finishes and stores each element of a product: out = left_scale * right_scale * value + addend.
template <class T>
struct epilogue {
  using value_type = math_t<T>;

  coefficient<value_type> left_scale;
  coefficient<value_type> right_scale;
  term<T> addend;
  matrix_ref<T> out;

  [[nodiscard]] epilogue transposed() const { return {left_scale, right_scale, addend.transposed(), out.transposed()}; }
  [[nodiscard]] WEFT_HOST_DEVICE coefficient<value_type> scale() const {
    return {right_scale.with_scales_loaded().skips_operand() ? value_type() : left_scale(right_scale.value())};
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool has_scales_in_memory() const {
    return left_scale.stored != nullptr || right_scale.stored != nullptr || addend.read.scale.stored != nullptr;
  }

  // A copy with the scales in memory already loaded, and both of the product's scales multiplied into the left one.
  [[nodiscard]] WEFT_HOST_DEVICE epilogue with_scales_loaded() const {
    return {scale(), {}, addend.with_scales_loaded(), out};
  }

  WEFT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t col, value_type value) const {
    out(row, col) = static_cast<T>(scale()(value) + addend(row, col));
  }
};

}  // namespace weft::detail
