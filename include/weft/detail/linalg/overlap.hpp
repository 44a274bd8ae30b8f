// Whether two matrices share an element. Comparing their first and last addresses is not enough: two blocks of one
// matrix, or two strided vectors, interleave without touching.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>
#include <weft/detail/core/linalg/band_ref.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/core/standard.hpp>

namespace weft::detail {

// `count` ranges of `bytes` bytes each, whose starts are `pitch` apart.
struct strided_ranges {
  std::int64_t start;
  std::int64_t bytes;
  std::int64_t pitch;
  std::int64_t count;

  [[nodiscard]] std::int64_t end() const { return start + (count - 1) * pitch + bytes; }

  [[nodiscard]] bool intersects(std::int64_t from, std::int64_t to) const {
    if (to <= start || from >= end()) return false;
    const std::int64_t first_ending_later = from < start + bytes ? 0 : (from - start - bytes) / pitch + 1;
    return start + first_ending_later * pitch < to;
  }
};

inline bool intersect(const strided_ranges& a, const strided_ranges& b) {
  if (a.end() <= b.start || b.end() <= a.start) return false;
  // At equal pitches the pattern repeats, so any overlap also shows in the first range of one of the two.
  if (a.pitch == b.pitch) return a.intersects(b.start, b.start + b.bytes) || b.intersects(a.start, a.start + a.bytes);
  const auto& [few, many] = a.count <= b.count ? std::pair(a, b) : std::pair(b, a);
  for (std::int64_t i = 0; i < few.count; ++i) {
    if (many.intersects(few.start + i * few.pitch, few.start + i * few.pitch + few.bytes)) return true;
  }
  return false;
}

// The memory of a non-empty matrix: `copies` of `ranges`, each `step` bytes after the one before. Only a matrix with
// gaps in both directions needs more than one copy.
struct footprint {
  strided_ranges ranges;
  std::int64_t step = 0;
  std::int64_t copies = 1;

  template <class T>
  explicit footprint(matrix_ref<T> matrix) : ranges{} {
    constexpr auto size = static_cast<std::int64_t>(sizeof(T));
    if (!matrix.is_row_major()) matrix = matrix.transposed();
    const auto start = reinterpret_cast<std::intptr_t>(
        &matrix(matrix.row_stride < 0 ? matrix.rows - 1 : 0, matrix.col_stride < 0 ? matrix.cols - 1 : 0));
    const std::int64_t inner_stride = std::abs(matrix.col_stride) * size;
    const std::int64_t outer_stride = std::abs(matrix.row_stride) * size;
    if (matrix.cols == 1 || inner_stride <= size) {
      ranges = {start, size + (matrix.cols - 1) * inner_stride, std::max(outer_stride, size),
                outer_stride == 0 ? 1 : matrix.rows};
    } else {
      ranges = {start, size, inner_stride, matrix.cols};
      step = outer_stride;
      copies = matrix.rows;
    }
  }

  [[nodiscard]] std::int64_t end() const { return ranges.end() + (copies - 1) * step; }
  [[nodiscard]] strided_ranges operator[](std::int64_t i) const {
    return {ranges.start + i * step, ranges.bytes, ranges.pitch, ranges.count};
  }
};

template <class T, class U = T>
bool overlap(matrix_ref<const T> first, matrix_ref<const std::type_identity_t<U>> second) {
  if (first.empty() || second.empty()) return false;
  const footprint a(first);
  const footprint b(second);
  if (a.end() <= b.ranges.start || b.end() <= a.ranges.start) return false;
  std::int64_t from = 0;  // both lists of copies are sorted by address, so one pass finds every pair that may overlap
  for (std::int64_t i = 0; i < a.copies; ++i) {
    while (from < b.copies && b[from].end() <= a[i].start) ++from;
    for (std::int64_t j = from; j < b.copies && b[j].start < a[i].end(); ++j) {
      if (intersect(a[i], b[j])) return true;
    }
  }
  return false;
}

// All the memory from the first stored element to the last, as one row. The strides must not be negative.
template <class T>
matrix_ref<const T> address_span(band_ref<const T> matrix) {
  const std::int64_t row = matrix.stored().transposed().columns_of(extent{0, matrix.cols}).end - 1;
  return {matrix.data, 1, matrix.offset(row, matrix.stored().columns_of(row).end - 1) + 1, 0, 1};
}

// A dense matrix that holds every stored element.
template <class T>
matrix_ref<const T> bounding_matrix(band_ref<const T> matrix) {
  return matrix.is_packed() && !matrix.empty() ? detail::address_span(matrix) : matrix.frame();
}

// Only stored elements count, so a vector may lie in the other triangle.
template <class T, class U>
bool overlap(band_ref<const T> first, matrix_ref<const U> second) {
  if (first.empty() || !detail::overlap<T, U>(detail::bounding_matrix(first), second)) return false;
  if (first.lowest == 1 - first.rows && first.highest == first.cols - 1) return true;
  if (!detail::overlap<T, U>(detail::address_span(first), second)) return false;
  if (first.kind == structure::unit_diagonal) first = first.off_diagonal();
  if (!first.is_row_major()) first = first.transposed();
  for (std::int64_t row = 0; row < first.rows; ++row) {
    const extent cols = first.stored().columns_of(row);
    if (cols.size() > 0 &&
        detail::overlap<T, U>(matrix_ref<const T>{&first(row, cols.begin), 1, cols.size(), 0, first.col_stride},
                              second))
      return true;
  }
  return false;
}

// `count` matrices, each `stride` elements after the one before. They are not empty, and their own strides are
// positive.
template <class T>
struct strided_batch {
  matrix_ref<const T> first;
  std::int64_t stride;
  std::int64_t count;

  [[nodiscard]] matrix_ref<const T> operator[](std::int64_t i) const {
    return {first.data + i * stride, first.rows, first.cols, first.row_stride, first.col_stride};
  }

  [[nodiscard]] strided_batch after_first() const { return {(*this)[count > 1 ? 1 : 0], stride, count - 1}; }
  [[nodiscard]] std::int64_t stride_bytes() const { return stride * std::int64_t{sizeof(T)}; }
  [[nodiscard]] matrix_ref<const T> address_spans() const {
    return {first.data, count, detail::address_span(detail::as_band(first)).cols, stride, 1};
  }

  // The batch indices of the matrices that have a byte between the first and the last byte of `other`. The range may
  // also include their neighbours.
  [[nodiscard]] extent indices_near(const footprint& other) const {
    if (stride == 0) return {0, 1};
    const footprint first_matrix(first);
    const std::int64_t from_start = (other.ranges.start - first_matrix.end()) / stride_bytes();
    const std::int64_t from_end = (other.end() - first_matrix.ranges.start) / stride_bytes();
    return extent{0, count}.within({std::min(from_start, from_end), std::max(from_start, from_end) + 1});
  }
};

template <class T, class U>
bool overlap(const strided_batch<T>& a, const strided_batch<U>& b) {
  if (!detail::overlap<T, U>(a.address_spans(), b.address_spans())) return false;
  // At equal strides the pattern repeats, so the first and the last matrix of `a` cover every relative position.
  const bool repeats = a.stride_bytes() == b.stride_bytes() && a.count == b.count;
  const std::int64_t step = a.stride == 0 ? a.count : repeats ? std::max<std::int64_t>(a.count - 1, 1) : 1;
  for (std::int64_t i = 0; i < a.count; i += step) {
    const extent candidates = b.indices_near(footprint(a[i]));
    for (std::int64_t j = candidates.begin; j < candidates.end; ++j) {
      if (detail::overlap<T, U>(a[i], b[j])) return true;
    }
  }
  return false;
}

// Whether two matrices of one shape put every element at the same address.
template <class T>
bool same_elements(band_ref<const T> a, band_ref<const T> b) {
  return a.data == b.data && (a.rows <= 1 || (a.row_stride == b.row_stride && a.row_growth == b.row_growth)) &&
         (a.cols <= 1 || (a.col_stride == b.col_stride && a.col_growth == b.col_growth));
}

}  // namespace weft::detail
