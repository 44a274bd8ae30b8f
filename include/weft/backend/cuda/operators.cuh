// Makes the standard library's function objects callable in a kernel, which they are not without an extra flag.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

namespace weft::detail::device {

template <template <class> class Op, template <class> class Other>
inline constexpr bool is_op = std::is_same_v<Op<void>, Other<void>>;

template <template <class> class Op, class A>
__device__ auto evaluate(const A& a) {
  if constexpr (is_op<Op, std::negate>) return -a;
  if constexpr (is_op<Op, std::logical_not>) return !a;
  if constexpr (is_op<Op, std::bit_not>) return ~a;
}

template <template <class> class Op, class A, class B>
__device__ auto evaluate(const A& a, const B& b) {
  if constexpr (is_op<Op, std::plus>) return a + b;
  if constexpr (is_op<Op, std::minus>) return a - b;
  if constexpr (is_op<Op, std::multiplies>) return a * b;
  if constexpr (is_op<Op, std::divides>) return a / b;
  if constexpr (is_op<Op, std::modulus>) return a % b;
  if constexpr (is_op<Op, std::equal_to>) return a == b;
  if constexpr (is_op<Op, std::not_equal_to>) return a != b;
  if constexpr (is_op<Op, std::less>) return a < b;
  if constexpr (is_op<Op, std::greater>) return a > b;
  if constexpr (is_op<Op, std::less_equal>) return a <= b;
  if constexpr (is_op<Op, std::greater_equal>) return a >= b;
  if constexpr (is_op<Op, std::logical_and>) return a && b;
  if constexpr (is_op<Op, std::logical_or>) return a || b;
  if constexpr (is_op<Op, std::bit_and>) return a & b;
  if constexpr (is_op<Op, std::bit_or>) return a | b;
  if constexpr (is_op<Op, std::bit_xor>) return a ^ b;
}

template <class Function, template <class> class... Ops>
inline constexpr bool is_instance_of_any = false;

template <template <class> class Op, class T, template <class> class... Ops>
inline constexpr bool is_instance_of_any<Op<T>, Ops...> = (std::is_same_v<Op<T>, Ops<T>> || ...);

template <class Function>
concept standard_operator =
    is_instance_of_any<Function, std::negate, std::logical_not, std::bit_not, std::plus, std::minus, std::multiplies,
                       std::divides, std::modulus, std::equal_to, std::not_equal_to, std::less, std::greater,
                       std::less_equal, std::greater_equal, std::logical_and, std::logical_or, std::bit_and,
                       std::bit_or, std::bit_xor>;

template <template <class> class Op, class T, class... Arguments>
__device__ auto call_standard(Op<T> /*op*/, const Arguments&... arguments) {
  if constexpr (std::is_void_v<T>) {
    return device::evaluate<Op>(arguments...);
  } else {
    using result = std::invoke_result_t<Op<T>, const Arguments&...>;
    return static_cast<result>(device::evaluate<Op>(static_cast<T>(arguments)...));
  }
}

// Every call of a user's operator goes through here. It is `__device__` only, so a host function is a compile error.
template <class Function, class... Arguments>
__device__ auto call(Function& function, Arguments&... arguments) {
  if constexpr (standard_operator<Function>) {
    return device::call_standard(function, arguments...);
  } else if constexpr (std::is_same_v<Function, std::identity>) {
    return (arguments, ...);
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
  __device__ T operator()(T left, T right) const { return static_cast<T>(device::call(op, left, right)); }
};

}  // namespace weft::detail::device
