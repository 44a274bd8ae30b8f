// Connected components: their labels, areas and boxes.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/scan.hpp>
#include <weft/detail/image/for_each_place.hpp>
#include <weft/detail/image/labels.hpp>
#include <weft/image/geometry.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace image {

/// Which pixels are neighbours.
enum class connectivity : std::uint8_t {
  four,   ///< Those that share an edge
  eight,  ///< Those that share an edge or a corner
};

/// One connected component. A label that does not occur has all zeros.
struct component {
  std::int64_t picture;  ///< Its index in the batch
  std::int64_t area;     ///< Its number of pixels
  region box;            ///< The smallest that holds it
};

}  // namespace image

namespace detail {

struct to_count {
  WEFT_HOST_DEVICE std::int64_t operator()(std::uint32_t count) const { return count; }
};

struct to_component {
  WEFT_HOST_DEVICE image::component operator()(const component_totals& total) const {
    if (total.area == 0) return {};
    const std::int64_t top = ~total.top_complement;
    const std::int64_t left = ~total.left_complement;
    return {static_cast<std::int64_t>(total.image),
            static_cast<std::int64_t>(total.area),
            {top, left, total.bottom - top + 1, total.right - left + 1}};
  }
};

template <class X>
concept label_picture = picture<X> && picture_channels<X> == 1 && word_integer<picture_channel_t<X>>;

}  // namespace detail

namespace image {

/// Numbers the connected components of the pixels that are not zero, from 1, in the raster order of their first pixels.
/// The other pixels get 0. In a batch, the numbers go on from one picture to the next. Both pictures have one channel,
/// and that of `out` is an integer of 32 or 64 bits. Returns the number of components, and waits for that unless given
/// `into`. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or 2^32 pixels or more once each
/// row is rounded up to a multiple of 32, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::picture In, detail::output_picture Out,
          detail::destination Result = detail::returned>
  requires(detail::picture_channels<In> == 1) && detail::label_picture<Out> &&
          (sizeof(detail::picture_channel_t<Out>) >= 4)
auto label(const Policy& policy, const In& in, Out&& out, connectivity neighbors = connectivity::eight,
           Result count = {}) {
  const detail::image_call call(policy, "image::label");
  const auto source = call.input("in", in);
  const auto target = call.output_like(out, source);
  const detail::image_shape shape = detail::in_blocks(source.shape, 1, detail::pixels_per_word);
  const std::int64_t words = shape.count * shape.area();
  if (words >= 1 << 27)
    detail::reject({call.name(), "in"}, "has ", words, " stretches of up to 32 pixels, but must have under 2^27");
  const auto max_runs = detail::min<std::int64_t>(detail::ceil_div(source.shape.cols, 2), detail::max_runs_per_word);
  const auto result = call.check().count_of({words * max_runs}, count);
  const auto storage = detail::scratch<std::uint32_t>(policy, (4 + max_runs) * (words + 1));
  const auto part = [&](int k) { return storage.data() + k * (words + 1); };
  const detail::packed_pictures pictures{
      shape, part(0), part(3), {{part(4), static_cast<std::uint32_t>(words)}}, neighbors == connectivity::eight};
  const detail::root_counts roots{part(1), part(2)};

  return detail::front(policy, detail::transformed(detail::to_count{}, roots.earlier + words), result, [&] {
    if (words > 0) detail::label_tiles(policy, source, pictures);
    detail::for_each_place(policy, shape, detail::join_seams{pictures});
    detail::for_each_index(policy, {words + 1}, detail::flatten_runs{pictures, roots});
    detail::scan<detail::scan_kind::exclusive>(policy, roots.earlier, roots.earlier, {words + 1}, std::uint32_t{0},
                                               std::plus<>{});
    detail::for_each_index(policy, {words}, detail::number_runs{pictures, roots});
    if (words > 0)
      detail::map_pixels(policy, detail::label_source<detail::picture_channel_t<Out>>{source.shape, pictures}, target);
  });
}

/// Numbers the components of the pixels that are not zero, with eight neighbours, and stores how many there are `into`
/// memory. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap, unreachable memory, or
/// 2^32 pixels or more once each row is rounded up to a multiple of 32, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::picture In, detail::output_picture Out, detail::destination Result>
auto label(const Policy& policy, const In& in, Out&& out, Result count) {
  return image::label(policy, in, out, connectivity::eight, count);
}

/// Sets `out[k]` to the `image::component` of the pixels whose label is k + 1. Does not wait for the GPU.
/// Throws std::invalid_argument for overlap or unreachable memory, and std::bad_alloc for scratch. A label that is
/// negative, or above the length of `out`, throws std::invalid_argument too; on the GPU, at the next wait.
template <execution_policy Policy, detail::label_picture Labels, output_range Out>
void components(const Policy& policy, const Labels& labels, Out&& out) {
  const detail::image_call call(policy, "image::components");
  auto source = call.input("labels", labels);
  const auto target = call.check().output("out", out);
  call.require_disjoint_from_range("out", source, target);
  const auto totals = detail::scratch<detail::component_totals>(policy, target.n.bound);
  using Measure = detail::measure_strip<decltype(source)>;
  detail::map(policy, detail::repeat_view<detail::component_totals>{}, totals.data(), target.n);
  detail::for_each_place(
      policy, detail::in_blocks(source.shape, Measure::strip_rows, 1),
      Measure{source, totals.data(), target.n, call.check().faults("labels"), call.check().faults("out")});
  detail::map(policy, detail::transformed(detail::to_component{}, totals.data()), target.view, target.n);
}

}  // namespace image
}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
