// The option that makes a call work along one dimension of a tensor.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>

namespace weft {

/// As a call's last argument, makes it work on each line along one dimension of a strided `mdspan` or a matrix.
/// Dimensions count from 0, and negative ones from the end, so `axis{-1}` is the last.
struct axis {
  /// Names the dimension `dimension`, which the call checks against its input's rank.
  template <std::integral Index>
  constexpr explicit axis(Index dimension) : index(static_cast<long long>(dimension)) {}

  long long index;  ///< the dimension, as it was given
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
