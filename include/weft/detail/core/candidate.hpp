// What a reduction carries in a search for an extreme.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

// An integer target takes its index.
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
