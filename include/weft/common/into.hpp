// Stores a call's result in the policy's memory, so that the call need not wait.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/detail/core/destination.hpp>
#include <weft/detail/core/pointers.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// As a call's last argument, makes the call store its result at `target` and not wait to return it. `target` is a
/// pointer or a contiguous iterator into writable memory that the policy can reach, or the call throws
/// std::invalid_argument. A result that an integer target cannot hold is a std::overflow_error, and on the GPU a fault.
template <detail::contiguous Pointer>
WEFT_HOST_DEVICE auto into(Pointer target) {
  using element = std::remove_pointer_t<decltype(detail::unwrap(target))>;
  static_assert(!std::is_const_v<element>, "weft::into needs a target that can be written");
  return detail::stored<element, detail::device_iterator_type<Pointer>>{detail::unwrap(target)};
}

/// As a call's last argument, makes the call store its result in a scalar container, such as a `device_scalar`, and not
/// wait to return it. The policy must be able to reach the scalar. A result that an integer scalar cannot hold is a
/// std::overflow_error, and on the GPU a fault.
template <class Scalar>
  requires requires(Scalar& scalar) { scalar.value(), scalar.begin(); }
auto into(Scalar& scalar) {
  return weft::into(scalar.begin());
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
