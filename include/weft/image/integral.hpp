// The integral image, or summed-area table.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/image_call.hpp>
#include <weft/image/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Place (0, i) clears pixel i of the first row, and place (1, i) that of the first column.
template <class Target>
struct clear_first_lines {
  Target out;

  WEFT_HOST_DEVICE void operator()(auto /*accessor*/, image_place place) const {
    const image_place cleared = place.row == 0 ? place : image_place{place.image, place.col + 1, 0};
    if (out.shape.contains(cleared.row, cleared.col)) out.set(cleared, {});
  }
};

}  // namespace detail

namespace image {

/// Sets pixel (r, c) of `out` to the sum of the pixels of `in` above row r and left of column c. `out` has one more row
/// and one more column than `in`. Its channels are floats, doubles, or for integer pixels, integers of 32 or 64 bits.
/// Unsigned sums wrap round, which leaves the sum of any box right if that fits. Does not wait for the GPU. Throws
/// std::invalid_argument for wrong shapes, overlap, unreachable memory, or signed sums that a picture of this size
/// could overflow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::sample_picture In, detail::output_picture Out,
          class Sum = detail::picture_channel_t<Out>>
  requires(detail::picture_channels<In> == detail::picture_channels<Out>) &&
          (detail::ieee_real<Sum> ||
           (detail::word_integer<Sum> && sizeof(Sum) >= 4 && detail::integer<detail::picture_channel_t<In>>))
void integral(const Policy& policy, const In& in, Out&& out) {
  const detail::image_call call(policy, "image::integral");
  const auto source = call.input("in", in);
  const auto [count, rows, cols] = source.shape;
  const auto target = call.output("out", out, {count, rows + 1, cols + 1}, source);
  if constexpr (detail::integer<Sum> && std::is_signed_v<Sum>) {
    using T = detail::picture_channel_t<In>;
    constexpr std::int64_t max_area =
        detail::max_value_of<Sum> / detail::max<int>(detail::max_value_of<T>, -detail::min_value_of<T>);
    if (source.shape.area() > max_area) {
      detail::reject({call.name(), "out"}, "could overflow with more than ", max_area, " pixels, but `in` has ",
                     source.shape.area(), "; use 64 bits, or unsigned sums, which wrap round");
    }
  }
  if (count == 0) return;

  if (!source.shape.empty()) {
    auto inner = target;
    inner.data = target.address({0, 1, 1});
    inner.shape = source.shape;
    detail::integrate(policy, source, inner);
  }
  detail::for_each_place(policy, {count, 2, detail::max(rows, cols + 1)},
                         detail::clear_first_lines<decltype(target)>{target});
}

}  // namespace image
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
