// Calls operators in a kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <weft/detail/core/operators.hpp>

namespace weft::detail::device {

WEFT_DETAIL_CONVERSIONS(__device__, device)
WEFT_DETAIL_STANDARD_OPERATORS(__device__, device)

struct accessor;  // in access.cuh

// Every call of a user's operator goes through here. It is `__device__` only, so a host function is a compile error.
template <class Accessor = accessor, class Function, class... Arguments>
__device__ auto call(Function& function, Arguments&... arguments) {
  if constexpr (composite<Function>) {
    return function(Accessor{}, arguments...);
  } else if constexpr (!on_wrapped_numbers<std::remove_const_t<Function>, std::remove_const_t<Arguments>...> &&
                       !requires { function(arguments...); }) {
    if constexpr (takes_narrowed<Function, Accessor, std::remove_const_t<Arguments>...>) {
      return function(narrowing<Accessor, std::remove_const_t<Arguments>>{arguments}...);
    } else {
      return cannot_be_called<std::remove_const_t<Function>>{};
    }
  } else if constexpr (standard_operator<std::remove_const_t<Function>>) {
    return device::call_standard(function, arguments...);
  } else {
    return function(arguments...);
  }
}

// Reductions and scans hold several of these in shared memory and pass one to the kernel.
inline constexpr std::size_t largest_accumulator = 1024;

// An operator on values of one type, as reductions and scans use it.
template <class T, class Op>
struct combiner {
  using value_type = T;
  mutable Op op;
  __device__ T operator()(T left, T right) const { return device::convert<T>(device::call(op, left, right)); }
};

}  // namespace weft::detail::device
