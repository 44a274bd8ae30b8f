// Whether two matrices share an element. Comparing their first and last addresses is not enough: two blocks of one
// matrix, or two strided vectors, interleave without touching.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/core/linalg/shaped_ref.hpp>
#include <weft/detail/core/standard.hpp>

namespace weft::detail {

// `count` runs of `bytes` each, `pitch` apart.
struct run_set {
  std::int64_t start;
  std::int64_t bytes;
  std::int64_t pitch;
  std::int64_t count;

  [[nodiscard]] std::int64_t end() const { return start + (count - 1) * pitch + bytes; }

  [[nodiscard]] bool touches(std::int64_t from, std::int64_t to) const {
    if (to <= start || from >= end()) return false;
    const std::int64_t first_ending_later = from < start + bytes ? 0 : (from - start - bytes) / pitch + 1;
    return start + first_ending_later * pitch < to;
  }
};

inline bool intersect(const run_set& a, const run_set& b) {
  if (a.end() <= b.start || b.end() <= a.start) return false;
  // At equal pitches the pattern repeats, so any collision also shows in one set's first run.
  if (a.pitch == b.pitch) return a.touches(b.start, b.start + b.bytes) || b.touches(a.start, a.start + a.bytes);
  const auto& [few, many] = a.count <= b.count ? std::pair(a, b) : std::pair(b, a);
  for (std::int64_t i = 0; i < few.count; ++i) {
    if (many.touches(few.start + i * few.pitch, few.start + i * few.pitch + few.bytes)) return true;
  }
  return false;
}

// The memory of a non-empty matrix: `copies` of a run set, `step` apart. Only a matrix with gaps in both directions
// needs more than one.
struct footprint {
  run_set runs;
  std::int64_t step = 0;
  std::int64_t copies = 1;

  template <class T>
  explicit footprint(matrix_ref<T> matrix) : runs{} {
    constexpr auto size = static_cast<std::int64_t>(sizeof(T));
    if (!matrix.runs_along_rows()) matrix = matrix.transposed();
    const auto start = reinterpret_cast<std::intptr_t>(
        &matrix(matrix.row_stride < 0 ? matrix.rows - 1 : 0, matrix.col_stride < 0 ? matrix.cols - 1 : 0));
    const std::int64_t near = std::abs(matrix.col_stride) * size;
    const std::int64_t far = std::abs(matrix.row_stride) * size;
    if (matrix.cols == 1 || near <= size) {
      runs = {start, size + (matrix.cols - 1) * near, std::max(far, size), far == 0 ? 1 : matrix.rows};
    } else {
      runs = {start, size, near, matrix.cols};
      step = far;
      copies = matrix.rows;
    }
  }

  [[nodiscard]] std::int64_t end() const { return runs.end() + (copies - 1) * step; }
  [[nodiscard]] run_set operator[](std::int64_t i) const {
    return {runs.start + i * step, runs.bytes, runs.pitch, runs.count};
  }
};

template <class T, class U = T>
bool overlap(matrix_ref<const T> first, matrix_ref<const std::type_identity_t<U>> second) {
  if (first.empty() || second.empty()) return false;
  const footprint a(first);
  const footprint b(second);
  if (a.end() <= b.runs.start || b.end() <= a.runs.start) return false;
  std::int64_t from = 0;  // both lists of copies rise, so one sweep meets every pair that is near
  for (std::int64_t i = 0; i < a.copies; ++i) {
    while (from < b.copies && b[from].end() <= a[i].start) ++from;
    for (std::int64_t j = from; j < b.copies && b[j].start < a[i].end(); ++j) {
      if (intersect(a[i], b[j])) return true;
    }
  }
  return false;
}

// All the memory from the first stored element to the last, for strides that are not negative.
template <class T>
matrix_ref<const T> hull_of(shaped_ref<const T> matrix) {
  const std::int64_t row = matrix.stored().transposed().columns_of(extent{0, matrix.cols}).end - 1;
  return {matrix.data, 1, matrix.offset(row, matrix.stored().columns_of(row).end - 1) + 1, 0, 1};
}

// A dense matrix that holds every stored element.
template <class T>
matrix_ref<const T> cover_of(shaped_ref<const T> matrix) {
  return matrix.is_packed() && !matrix.empty() ? detail::hull_of(matrix) : matrix.frame();
}

// Only stored elements count, so a vector may lie in the other triangle.
template <class T, class U>
bool overlap(shaped_ref<const T> first, matrix_ref<const U> second) {
  if (first.empty() || !detail::overlap<T, U>(detail::cover_of(first), second)) return false;
  if (first.lowest == 1 - first.rows && first.highest == first.cols - 1) return true;
  if (!detail::overlap<T, U>(detail::hull_of(first), second)) return false;
  if (first.kind == structure::unit_diagonal) first = first.off_diagonal();
  if (!first.runs_along_rows()) first = first.transposed();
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
  [[nodiscard]] matrix_ref<const T> hulls() const {
    return {first.data, count, detail::hull_of(detail::shaped(first)).cols, stride, 1};
  }

  // The members that have something between the first and the last byte of `other`, and perhaps their neighbours.
  [[nodiscard]] extent members_near(const footprint& other) const {
    if (stride == 0) return {0, 1};
    const footprint mine(first);
    const std::int64_t one = (other.runs.start - mine.end()) / stride_bytes();
    const std::int64_t another = (other.end() - mine.runs.start) / stride_bytes();
    return extent{0, count}.within({std::min(one, another), std::max(one, another) + 1});
  }
};

template <class T, class U>
bool overlap(const strided_batch<T>& a, const strided_batch<U>& b) {
  if (!detail::overlap<T, U>(a.hulls(), b.hulls())) return false;
  // At equal strides the pattern repeats, so the first and the last member meet every distance.
  const bool repeats = a.stride_bytes() == b.stride_bytes() && a.count == b.count;
  const std::int64_t step = a.stride == 0 ? a.count : repeats ? std::max<std::int64_t>(a.count - 1, 1) : 1;
  for (std::int64_t i = 0; i < a.count; i += step) {
    const extent near = b.members_near(footprint(a[i]));
    for (std::int64_t j = near.begin; j < near.end; ++j) {
      if (detail::overlap<T, U>(a[i], b[j])) return true;
    }
  }
  return false;
}

// Whether two matrices of one shape put every element at the same address.
template <class T>
bool same_elements(shaped_ref<const T> a, shaped_ref<const T> b) {
  return a.data == b.data && (a.rows <= 1 || (a.row_stride == b.row_stride && a.row_growth == b.row_growth)) &&
         (a.cols <= 1 || (a.col_stride == b.col_stride && a.col_growth == b.col_growth));
}

}  // namespace weft::detail
