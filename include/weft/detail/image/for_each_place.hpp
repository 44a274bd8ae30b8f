// Runs a function once for each place of a batch of pictures, on any policy.
#pragma once

#include <cstdint>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/image/image_ref.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The place with that index, in raster order.
WEFT_HOST_DEVICE inline image_place place_at(image_shape shape, std::int64_t index) {
  const std::int64_t line = index / shape.cols;
  const std::int64_t image = line < shape.rows ? 0 : line / shape.rows;
  return {image, static_cast<int>(line - image * shape.rows), static_cast<int>(index - line * shape.cols)};
}

template <class Body>
struct visit_place {
  using accessor_result = void;
  image_shape shape;
  Body body;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    body(accessor, detail::place_at(shape, index));
  }
};

// Calls `body(accessor, place)`, in any order. A place should stand for enough work to pay for a division.
template <execution_policy Policy, class Body>
void for_each_place(const Policy& policy, image_shape shape, const Body& body) {
  detail::for_each_index(policy, {shape.count * shape.area()}, visit_place<Body>{shape, body});
}

// The shape that has a place for each block of so many pixels.
inline image_shape in_blocks(image_shape shape, int rows, int cols) {
  return {shape.count, static_cast<int>(ceil_div(shape.rows, rows)), static_cast<int>(ceil_div(shape.cols, cols))};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
