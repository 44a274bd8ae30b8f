// Turns the pictures that a call takes into sources.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/image/image_ref.hpp>
#include <weft/detail/grid/arguments.hpp>

namespace weft::detail {

// What an `image::view` holds. `OnDevice` says that its type shows it to read a GPU's memory.
template <class Source, bool OnDevice>
struct viewed_source {
  static constexpr bool is_on_device = OnDevice;
  Source source;
};

struct image_access {
  template <class View>
  static auto viewed(const View& view) -> decltype((view.viewed_)) {
    return view.viewed_;
  }
};

template <class X>
concept image_view = requires(const std::remove_cvref_t<X>& x) { image_access::viewed(x); };

// An mdspan of rank 3, whose first index counts the pictures.
template <class X, class Plain = std::remove_cvref_t<X>>
concept picture_batch = Plain::rank() == 3 && Plain::is_always_strided() &&
                        std::same_as<typename Plain::data_handle_type, typename Plain::element_type*> &&
                        std::same_as<typename Plain::reference, typename Plain::element_type&>;

template <class X>
concept picture =
    image_view<X> || ((grid<X> || picture_batch<X>) && pixel_like<typename std::remove_cvref_t<X>::value_type>);

template <class X>
inline constexpr bool is_device_picture = is_device_container<X>;

template <image_view X>
inline constexpr bool is_device_picture<X> =
    std::remove_cvref_t<decltype(image_access::viewed(std::declval<X>()))>::is_on_device;

inline void require_from_to(argument name, int value, int least, int greatest) {
  if (value < least || value > greatest) reject(name, "is ", value, ", which is not from ", least, " to ", greatest);
}

inline int checked_side(argument name, std::int64_t side) {
  if (side < 0 || side > max_image_side)
    reject(name, "has a side of ", side, ", which is not from 0 to ", max_image_side);
  return static_cast<int>(side);
}

// The strides count channels.
template <class Pixel>
auto image_ref_to(Pixel* data, image_shape shape, std::int64_t image_stride, std::int64_t row_stride,
                  std::int64_t col_stride) {
  using T = std::conditional_t<std::is_const_v<Pixel>, const channel_t<Pixel>, channel_t<Pixel>>;
  constexpr int channels = channel_count<Pixel>;
  return image_ref<T, channels>{reinterpret_cast<T*>(data), shape, image_stride, row_stride,
                                shape.cols == 1 ? channels : col_stride};
}

// The source of a picture, which is an `image_ref` that can be written if the picture can.
template <picture X>
auto pixels_of(argument name, X& x) {
  if constexpr (image_view<X>) {
    return image_access::viewed(x).source;
  } else {
    constexpr int rank = X::rank();
    constexpr int channels = channel_count<typename X::value_type>;
    const auto side = [&](int axis) { return detail::checked_side(name, static_cast<std::int64_t>(x.extent(axis))); };
    const auto stride = [&](int axis) { return static_cast<std::int64_t>(x.stride(axis)) * channels; };
    const image_shape shape{rank == 3 ? static_cast<std::int64_t>(x.extent(0)) : 1, side(rank - 2), side(rank - 1)};
    if constexpr (rank == 3) {
      return detail::image_ref_to(x.data_handle(), shape, stride(0), stride(1), stride(2));
    } else {
      return detail::image_ref_to(detail::data_of(x), shape, 0, stride(0), stride(1));
    }
  }
}

template <picture X>
using pixels_t = decltype(detail::pixels_of({}, std::declval<std::remove_reference_t<X>&>()));

template <picture X>
using picture_channel_t = source_channel_t<pixels_t<X>>;

template <picture X>
inline constexpr int picture_channels = source_channels<pixels_t<X>>;

template <class X>
concept stored_picture = picture<X> && is_image_ref<pixels_t<X>>;

template <class X>
concept output_picture = stored_picture<X> && !std::is_const_v<std::remove_pointer_t<decltype(pixels_t<X>::data)>>;

// A picture that can be filtered, and one that can take the result.
template <class X>
concept sample_picture = picture<X> && sample<picture_channel_t<X>>;

template <class X>
concept result_picture = output_picture<X> && result_sample<picture_channel_t<X>>;

// The source of a picture that a view will refer to.
template <picture X>
auto viewed_pixels_of(argument name, X&& x) {
  static_assert(std::is_lvalue_reference_v<X> || !contiguous_range<std::remove_cvref_t<X>>,
                "weft::image: a view of a temporary matrix would outlive it; give the matrix a name");
  return detail::pixels_of(name, x);
}

// The same, for reading only, so that a const and a mutable picture share their kernels.
template <picture X>
auto source_of(argument name, X&& x) {
  if constexpr (stored_picture<X>) {
    return detail::viewed_pixels_of(name, static_cast<X&&>(x)).read_only();
  } else {
    return image_access::viewed(x).source;
  }
}

template <class Border>
concept border_rule = std::same_as<Border, border> || is_instance_of_any<Border, border_value>;

template <class Source, border_rule Border>
bordered<Source> with_border(const Source& source, const Border& beyond) {
  if constexpr (std::same_as<Border, border>) {
    return {source, beyond};
  } else {
    return {source, border::clamp, true, detail::as_pixel<typename Source::pixel_type>(beyond.value)};
  }
}

inline void require_shape(argument name, image_shape shape, image_shape needed) {
  if (shape == needed) return;
  const auto text = [](image_shape of) {
    return (of.count == 1 ? "" : detail::join("a batch of ", of.count, " of ")) + detail::join(of.rows, " x ", of.cols);
  };
  detail::reject(name, "is ", text(shape).c_str(), ", but must be ", text(needed).c_str());
}

}  // namespace weft::detail
