// The extents and strides of a tensor, and the layout of its lines along an axis.
#pragma once

#include <cstdint>
#include <string>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/lines.hpp>

namespace weft::detail {

struct tensor_shape {
  int rank = 0;
  std::int64_t extents[max_tensor_rank] = {};
  std::int64_t strides[max_tensor_rank] = {};  // in elements

  [[nodiscard]] std::int64_t size() const {
    std::int64_t size = 1;
    for (int d = 0; d < rank; ++d) size *= extents[d];
    return size;
  }

  [[nodiscard]] tensor_shape with_extent(int axis, std::int64_t extent) const {
    tensor_shape changed = *this;
    changed.extents[axis] = extent;
    return changed;
  }

  [[nodiscard]] tensor_shape with_unit_axis(int axis) const {
    tensor_shape wider{rank + 1};
    wider.extents[axis] = 1;
    for (int d = 0; d < rank; ++d) {
      wider.extents[d < axis ? d : d + 1] = extents[d];
      wider.strides[d < axis ? d : d + 1] = strides[d];
    }
    return wider;
  }

  [[nodiscard]] tensor_shape row_major() const {
    tensor_shape dense = *this;
    for (int d = rank - 1; d >= 0; --d) dense.strides[d] = d + 1 < rank ? dense.strides[d + 1] * extents[d + 1] : 1;
    return dense;
  }

  // Calls `visit(d)` for each dimension that has several items, by rising stride. Broadcast ones come last.
  template <class Visit>
  void for_each_by_stride(Visit visit) const {
    const auto key = [&](int d) { return static_cast<std::uint64_t>(strides[d] - 1); };
    for (std::uint64_t visited = 0;;) {
      int next = -1;
      for (int d = rank - 1; d >= 0; --d) {
        if (extents[d] > 1 && (visited >> d & 1) == 0 && (next < 0 || key(d) < key(next))) next = d;
      }
      if (next < 0) return;
      visited |= std::uint64_t{1} << next;
      visit(next);
    }
  }

  // Returns the shape in which lines of `length` items lie end to end, in the order that they have in this one.
  [[nodiscard]] tensor_shape with_dense_lines(int axis, std::int64_t length) const {
    tensor_shape dense = with_extent(axis, length);
    dense.strides[axis] = 1;
    for_each_by_stride([&](int d) {
      if (d == axis) return;
      dense.strides[d] = length;
      length *= extents[d];
    });
    return dense;
  }

  [[nodiscard]] bool has_extents_of(const tensor_shape& other) const {
    bool same = rank == other.rank;
    for (int d = 0; d < rank; ++d) same &= extents[d] == other.extents[d];
    return same;
  }

  [[nodiscard]] bool has_strides_of(const tensor_shape& other) const {
    bool same = true;
    for (int d = 0; d < rank; ++d) same &= extents[d] == 1 || strides[d] == other.strides[d];
    return same;
  }

  // Returns the extents as in "(2, 3, 4)".
  [[nodiscard, gnu::cold]] std::string describe() const {
    std::string text = "(";
    for (int d = 0; d < rank; ++d) text += detail::join(d > 0 ? ", " : "", extents[d]);
    return text + ")";
  }
};

// The shapes have the same extents, but for a reduction's 1 along the axis. Dimensions are merged where both allow it.
inline line_layout lines_of(const tensor_shape& in, const tensor_shape& out, int axis) {
  line_layout lines;
  const bool is_reduced = out.extents[axis] == 1;
  lines.along = {in.extents[axis], in.strides[axis], is_reduced ? 0 : out.strides[axis]};
  in.for_each_by_stride([&](int d) {
    if (d == axis) return;
    const dimension next{in.extents[d], in.strides[d], out.strides[d]};
    dimension& last = lines.outer[max(lines.outer_rank - 1, 0)];
    if (lines.outer_rank > 0 && next.in_stride == last.in_stride * last.extent &&
        next.out_stride == last.out_stride * last.extent) {
      last.extent *= next.extent;
    } else {
      lines.outer[lines.outer_rank++] = next;
    }
  });

  // The inner dimension is the input's fastest, or else the output's, if it is faster there than the axis.
  int inner = -1;
  for (const auto stride : {&dimension::out_stride, &dimension::in_stride}) {
    std::int64_t least = lines.along.*stride;
    for (int d = 0; d < lines.outer_rank; ++d) {
      if (lines.outer[d].*stride == 0 || lines.outer[d].*stride >= least) continue;
      least = lines.outer[d].*stride;
      inner = d;
    }
  }
  if (inner >= 0) {
    lines.inner = lines.outer[inner];
    for (int d = inner + 1; d < lines.outer_rank; ++d) lines.outer[d - 1] = lines.outer[d];
    --lines.outer_rank;
  }
  for (int d = 0; d < lines.outer_rank; ++d) lines.slabs *= lines.outer[d].extent;
  return lines;
}

}  // namespace weft::detail
