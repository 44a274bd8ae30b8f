// The elements of one byte that a product sums in a wider type, and the scales of FP8 operands.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail {

// A product with an int32 output reads its int8 operands as this type, whose arithmetic is that of int32.
struct [[gnu::may_alias]] summed_int8 {
  summed_int8() = default;
  WEFT_HOST_DEVICE summed_int8(std::int32_t value) : low_byte(static_cast<std::int8_t>(value)) {}
  WEFT_HOST_DEVICE operator std::int32_t() const { return low_byte; }

  std::int8_t low_byte;
};

}  // namespace weft::detail

template <>
struct weft::number_traits<weft::detail::summed_int8> {
  using accumulator = std::int32_t;
};

namespace weft::detail {

using e4m3 = small_float<4, 3, false>;
using e5m2 = small_float<5, 2>;

template <class T>
concept fp8 = std::same_as<element_t<T>, e4m3> || std::same_as<element_t<T>, e5m2>;

template <class T>
concept byte_operand = fp8<T> || std::same_as<T, summed_int8>;

template <class T, class Out>
concept int8_to_int32 = std::same_as<T, std::int8_t> && std::same_as<Out, std::int32_t>;

// The type as which a product with this output reads an operand of `T`s.
template <class T, class Out>
using operand_t = std::conditional_t<int8_to_int32<T, Out>, summed_int8, T>;

template <class Out, class T>
const operand_t<T, Out>* as_operand(const T* data) {
  return reinterpret_cast<const operand_t<T, Out>*>(data);
}

inline constexpr int scale_block_bits = 7;
inline constexpr int scale_block = 1 << scale_block_bits;

// The factors of an operand's elements. A *line* is a row of a, or a column of b. Each factor covers one, a block or
// all of the lines, and a block or all of k. A stride is 0 where it covers all.
struct operand_scales {
  const float* data = nullptr;  // null if there are none
  int line_stride = 0;
  int k_stride = 0;
  std::int64_t batch_stride = 0;
  std::int64_t first_line = 0;  // where the operand starts
  int line_bits = 0;            // 0, or `scale_block_bits`

  [[nodiscard]] WEFT_HOST_DEVICE bool differ_by_line() const { return line_stride != 0 && line_bits == 0; }

  [[nodiscard]] WEFT_HOST_DEVICE operand_scales at_batch(std::int64_t index) const {
    operand_scales some = *this;
    some.data += index * batch_stride;
    return some;
  }

  // The factors of a line, which are `k_stride` apart. Null if there are none.
  [[nodiscard]] WEFT_HOST_DEVICE const float* of_line(std::int64_t line) const {
    return data + ((first_line + line) >> line_bits) * line_stride;
  }

  WEFT_HOST_DEVICE float operator()(std::int64_t line, std::int64_t k) const {
    return data == nullptr ? 1 : of_line(line)[(k >> scale_block_bits) * k_stride];
  }
};

// Specialised for the words that hold several FP8 elements.
template <class T>
inline constexpr bool may_have_scales = fp8<T>;

}  // namespace weft::detail
