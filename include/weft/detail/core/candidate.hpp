// An item and its index: the accumulator of an argmin or an argmax.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

// It converts to its index, so that `into` can store it in an integer.
template <class T>
struct candidate {
  T value;
  std::int64_t index;

  template <integer Index>
  WEFT_HOST_DEVICE explicit operator Index() const {
    return static_cast<Index>(index);
  }
};

}  // namespace weft::detail
