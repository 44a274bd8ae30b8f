// Calls operators in a kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <weft/detail/core/operators.hpp>

namespace weft::detail::device {

WEFT_DETAIL_CONVERSIONS(__device__, device)
WEFT_DETAIL_STANDARD_OPERATORS(__device__, device)

struct accessor;  // defined in accessor.cuh

// Every call of a user's operator goes through this function. It is `__device__` only, so that calling a host function
// is a compile error.
template <class Accessor = accessor, class Function, class... Arguments>
__device__ auto call(Function& function, Arguments&... arguments) {
  if constexpr (takes_accessor<Function>) {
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

// The size limit of an accumulator. Reductions and scans hold several in shared memory, and pass one as a kernel
// parameter.
inline constexpr std::size_t max_accumulator_bytes = 1024;

// Wraps a user's operator so that it takes and returns `T`, as reductions and scans need.
template <class T, class Op>
struct combiner {
  using value_type = T;
  mutable Op op;
  __device__ T operator()(T left, T right) const { return device::convert<T>(device::call(op, left, right)); }
};

}  // namespace weft::detail::device
