// Tensors with any strides, and serial access to their lines.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <ostream>
#include <random>
#include <type_traits>
#include <vector>

namespace weft_test {

// What weft needs of an mdspan, which not every tested standard library has.
template <class T, std::size_t Rank>
struct strided_tensor {
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using data_handle_type = T*;
  using reference = T&;

  T* data;
  std::array<std::int64_t, Rank> extents;
  std::array<std::int64_t, Rank> strides;

  static constexpr std::size_t rank() { return Rank; }
  static constexpr bool is_always_strided() { return true; }
  [[nodiscard]] T* data_handle() const { return data; }
  [[nodiscard]] std::int64_t extent(std::size_t axis) const { return extents[axis]; }
  [[nodiscard]] std::int64_t stride(std::size_t axis) const { return strides[axis]; }
};

struct tensor_layout {
  static constexpr int rank = 4;
  using indices = std::array<std::int64_t, rank>;

  indices extents;
  indices strides{};
  std::int64_t span = 1;

  // Row-major without gaps, or else with the dimensions in a random order and random gaps.
  tensor_layout(const indices& given, std::mt19937& random, bool is_plain) : extents(given) {
    std::array<int, rank> order{3, 2, 1, 0};
    if (!is_plain && random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    if (!is_plain && random() % 8 == 0) span = 2;
    for (const int d : order) {
      strides[d] = span;
      span *= extents[d];
      if (!is_plain && random() % 4 == 0) span = random() % 2 == 0 ? span + 1 : (span + 16) / 16 * 16;
    }
  }

  template <class Range>
  [[nodiscard]] auto over(Range& range) const {
    return strided_tensor<std::remove_pointer_t<decltype(range.data())>, rank>{range.data(), extents, strides};
  }

  [[nodiscard]] std::int64_t lines(int axis) const {
    return std::accumulate(extents.begin(), extents.begin() + axis, std::int64_t{1}, std::multiplies<>{}) *
           std::accumulate(extents.begin() + axis + 1, extents.end(), std::int64_t{1}, std::multiplies<>{});
  }

  // Lines are numbered in row-major order.
  [[nodiscard]] std::int64_t start_of(std::int64_t line, int axis) const {
    std::int64_t start = 0;
    for (int d = rank - 1; d >= 0; --d) {
      if (d == axis) continue;
      start += line % extents[d] * strides[d];
      line /= extents[d];
    }
    return start;
  }

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::vector<T>& cells, std::int64_t line, int axis) const {
    std::vector<T> items(extents[axis]);
    for (std::int64_t i = 0, at = start_of(line, axis); i < extents[axis]; ++i, at += strides[axis])
      items[i] = cells[at];
    return items;
  }

  template <class T>
  void write(std::vector<T>& cells, std::int64_t line, int axis, const std::vector<T>& items) const {
    for (std::int64_t i = 0, at = start_of(line, axis); i < extents[axis]; ++i, at += strides[axis])
      cells[at] = items[i];
  }

  friend std::ostream& operator<<(std::ostream& stream, const tensor_layout& layout) {
    for (int d = 0; d < rank; ++d) stream << layout.extents[d] << ':' << layout.strides[d] << ' ';
    return stream;
  }
};

}  // namespace weft_test
