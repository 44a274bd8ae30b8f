// The steps that all scan kernels share.
#pragma once

#include <type_traits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

template <class T, class Init>
maybe<T> initial_prefix(const Init& init) {
  if constexpr (std::is_same_v<Init, none>) {
    return {};
  } else {
    return {detail::convert<T>(init), true};
  }
}

// Replaces an item by its scanned value, and extends `prefix` to include the item.
template <scan_kind Kind, class T, class Op>
__device__ void scan_item(T& item, maybe<T>& prefix, const Op& op) {
  const T inclusive = device::append(prefix, item, op);
  item = Kind == scan_kind::inclusive ? inclusive : prefix.value;
  prefix = {inclusive, true};
}

}  // namespace weft::detail::device
