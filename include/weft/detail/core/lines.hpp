// A *line* is the items of a tensor that differ only in their index along one axis. This describes where the lines of
// a primitive's input and output lie.
#pragma once

#include <cstdint>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

inline constexpr int max_tensor_rank = 32;

// Strides are in elements.
struct dimension {
  std::int64_t extent = 1;
  std::int64_t in_stride = 0;
  std::int64_t out_stride = 0;
};

struct line_start {
  std::int64_t in = 0;
  std::int64_t out = 0;
};

// The tensor is a batch of matrices, called *slabs*, whose columns are the lines.
struct line_layout {
  dimension along;
  dimension inner;  // has an extent above 1 only if neighbouring lines are closer than a line's neighbouring items
  std::int64_t slabs = 1;
  int outer_rank = 0;
  dimension outer[max_tensor_rank];  // number the slabs; the first varies fastest

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const { return slabs * inner.extent; }

  [[nodiscard]] WEFT_HOST_DEVICE line_start start_of(std::int64_t slab, std::int64_t column) const {
    line_start start{column * inner.in_stride, column * inner.out_stride};
    for (int d = 0; d < outer_rank; ++d) {
      const std::int64_t next = d + 1 < outer_rank ? slab / outer[d].extent : 0;
      const std::int64_t index = slab - next * outer[d].extent;
      start = {start.in + index * outer[d].in_stride, start.out + index * outer[d].out_stride};
      slab = next;
    }
    return start;
  }

  // Returns the layout whose input is dense scratch, with `parts` totals for each line at `index_of_part`.
  [[nodiscard]] line_layout of_parts(std::int64_t parts) const {
    line_layout dense = *this;
    dense.inner.in_stride = 1;
    dense.along = {parts, inner.extent, 0};
    std::int64_t stride = parts * inner.extent;
    for (int d = 0; d < outer_rank; stride *= outer[d++].extent) dense.outer[d].in_stride = stride;
    return dense;
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t index_of_part(std::int64_t slab, std::int64_t part, std::int64_t parts,
                                                            std::int64_t column) const {
    return (slab * parts + part) * inner.extent + column;
  }

  [[nodiscard]] line_layout in_place() const {
    line_layout same = *this;
    same.along.out_stride = along.in_stride;
    same.inner.out_stride = inner.in_stride;
    for (int d = 0; d < outer_rank; ++d) same.outer[d].out_stride = outer[d].in_stride;
    return same;
  }
};

// The term that an item adds to a plain reduction of its line. Other reductions also use its index in the line.
template <class T>
struct item_as {
  using accessor_result = T;

  WEFT_HOST_DEVICE T operator()(auto accessor, const auto& item, std::int64_t /*index*/) const {
    return accessor.template convert<T>(item);
  }
};

}  // namespace weft::detail
