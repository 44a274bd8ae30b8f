// Calls operators in a kernel.
#pragma once

#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/operators.hpp>

namespace weft::detail::device {

WEFT_DETAIL_CONVERSIONS(__device__, device)
WEFT_DETAIL_STANDARD_OPERATORS(__device__, device)

struct accessor;  // defined in accessor.cuh
struct operator_accessor;

// Stands for an object in the kernels that move their items as bytes. Operators and outputs get the object itself.
template <class T>
struct object_ref {
  const T* address;
};

template <class T>
inline constexpr bool is_object_ref = false;

template <class T>
inline constexpr bool is_object_ref<object_ref<T>> = true;

template <class T>
__device__ auto& referent(T& argument) {
  if constexpr (is_object_ref<std::remove_const_t<T>>) {
    return *argument.address;
  } else {
    return argument;
  }
}

// Every call of a user's operator goes through this function. It is `__device__` only, so that calling a host function
// is a compile error.
template <class Accessor = accessor, class Function, class... Arguments>
__device__ auto call(Function& function, Arguments&... arguments) {
  if constexpr ((is_object_ref<std::remove_const_t<Arguments>> || ...)) {
    return device::call<Accessor>(function, device::referent(arguments)...);
  } else if constexpr (takes_accessor<Function>) {
    return function(Accessor{}, arguments...);
  } else if constexpr (!on_wrapped_numbers<std::remove_const_t<Function>, std::remove_const_t<Arguments>...> &&
                       !requires { function(arguments...); }) {
    if constexpr (takes_narrowed<Function, operator_accessor, std::remove_const_t<Arguments>...>) {
      return function(narrowing<operator_accessor, std::remove_const_t<Arguments>>{arguments}...);
    } else {
      return cannot_be_called<std::remove_const_t<Function>>{};
    }
  } else if constexpr (standard_operator<std::remove_const_t<Function>>) {
    return device::call_standard(function, arguments...);
  } else {
    return function(arguments...);
  }
}

// The part of the accessor that knows no views.
struct operator_accessor {
  template <class To, class From>
  __device__ static To convert(From&& value) {
    return device::convert<To>(static_cast<From&&>(value));
  }

  template <class Function, class... Arguments>
  __device__ static auto call(Function& function, Arguments&&... arguments) {
    return device::call<operator_accessor>(function, arguments...);
  }
};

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
