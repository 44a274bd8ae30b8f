// Detects whether two strided tensors share memory.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/tensor/shape.hpp>
#include <weft/detail/views/overlap.hpp>

namespace weft::detail {

struct tensor_memory {
  std::intptr_t address;
  std::int64_t element_bytes;
  const tensor_shape& shape;
};

// Two tensors share a byte if a sum of bounded multiples of their strides equals their distance. That is a knapsack
// problem, as NumPy's `shares_memory` also finds. A search from the largest stride down settles it in a few steps for
// slices of one array.
class overlap_search {
 public:
  overlap_search(const tensor_memory& a, const tensor_memory& b) : slack_(a.element_bytes + b.element_bytes - 2) {
    add_strides_of(a);
    // The second tensor is indexed from its last byte down, which makes all multiples positive.
    distance_ = b.address + add_strides_of(b) + b.element_bytes - 1 - a.address;
    for (int i = count_ - 1; i >= 0; --i) {
      terms_[i].reach = terms_[i + 1].reach + terms_[i].stride * terms_[i].max_multiple;
      terms_[i].divisor = terms_[i].stride;
      for (std::int64_t other = terms_[i + 1].divisor; other != 0;)
        other = std::exchange(terms_[i].divisor, other) % other;
    }
  }

  // The answer is `unknown` if the search would take too long.
  overlap_kind run() {
    if (!reaches(0, distance_)) return overlap_kind::disjoint;
    return steps_left_ < 0 ? overlap_kind::unknown : overlap_kind::overlapping;
  }

 private:
  struct term {
    std::int64_t stride = 0;  // in bytes
    std::int64_t max_multiple = 0;
    std::int64_t reach = 0;    // the greatest sum of this term and the later ones
    std::int64_t divisor = 0;  // of all those sums
  };

  // Keeps the terms distinct and by falling stride. Returns the offset of the tensor's last element.
  std::int64_t add_strides_of(const tensor_memory& tensor) {
    std::int64_t last = 0;
    for (int d = 0; d < tensor.shape.rank; ++d) {
      if (tensor.shape.extents[d] == 1 || tensor.shape.strides[d] == 0) continue;
      const term added{tensor.shape.strides[d] * tensor.element_bytes, tensor.shape.extents[d] - 1};
      last += added.stride * added.max_multiple;
      int place = 0;
      while (terms_[place].stride > added.stride) ++place;
      if (terms_[place].stride == added.stride) {
        terms_[place].max_multiple += added.max_multiple;
      } else {
        for (int i = count_++; i > place; --i) terms_[i] = terms_[i - 1];
        terms_[place] = added;
      }
    }
    return last;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of terms
  bool reaches(int first, std::int64_t distance) {
    const term& next = terms_[first];
    if (distance < 0 || distance > next.reach + slack_) return false;
    if (first == count_ || --steps_left_ < 0) return true;
    if (distance % next.divisor > slack_) return false;
    const std::int64_t least = ceil_div(max<std::int64_t>(distance - terms_[first + 1].reach - slack_, 0), next.stride);
    for (std::int64_t multiple = min(distance / next.stride, next.max_multiple); multiple >= least; --multiple) {
      if (reaches(first + 1, distance - multiple * next.stride)) return true;
    }
    return false;
  }

  term terms_[2 * max_tensor_rank + 1];
  int count_ = 0;
  std::int64_t slack_;  // the elements' own bytes cover this much of the distance
  std::int64_t distance_ = 0;
  int steps_left_ = 1 << 20;
};

// Whether each stride steps past all the elements that the smaller ones reach, as `layout_stride` requires.
inline bool has_distinct_elements(const tensor_shape& shape) {
  bool are_distinct = true;
  std::int64_t last = 0;
  shape.for_each_by_stride([&](int d) {
    are_distinct &= shape.strides[d] > last;
    last += shape.strides[d] * (shape.extents[d] - 1);
  });
  return are_distinct;
}

}  // namespace weft::detail
