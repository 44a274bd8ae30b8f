// A pixel of several channels.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/common/number_traits.hpp>
#include <weft/detail/core/config.hpp>

namespace weft::image {

/// A pixel of `Channels` numbers, with no padding. Pictures may also hold plain numbers, `std::array`s, or CUDA's
/// vector types such as `uchar3`.
template <detail::number T, int Channels>
struct pixel {
  /// The channels, in the order that they have in memory.
  T channels[Channels];

  /// Returns channel `c`, without checking bounds.
  WEFT_HOST_DEVICE constexpr T& operator[](int c) { return channels[c]; }

  /// Returns channel `c`, without checking bounds.
  WEFT_HOST_DEVICE constexpr const T& operator[](int c) const { return channels[c]; }

  /// Compares all channels.
  friend bool operator==(const pixel&, const pixel&) = default;
};

template <class T, class... More>
pixel(T, More...) -> pixel<T, 1 + sizeof...(More)>;

}  // namespace weft::image

#include <weft/detail/core/restore_macros.hpp>
