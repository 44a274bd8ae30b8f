// What the back ends know about operators, and the operators that weft builds from its callers'.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/standard.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <template <class> class Op, template <class> class Other>
inline constexpr bool is_op = std::is_same_v<Op<void>, Other<void>>;

template <class Function, template <class> class... Ops>
inline constexpr bool is_instance_of_any = false;

template <template <class> class Op, class T, template <class> class... Ops>
inline constexpr bool is_instance_of_any<Op<T>, Ops...> = (std::is_same_v<Op<T>, Ops<T>> || ...);

// Whether a user has specialised std::less or a similar operator for a type of their own. The standard library's
// definition is recognised by its C++17 typedefs, and by taking its operands by reference.
template <class Function>
inline constexpr bool is_specialised = false;

template <template <class> class Op, class T>
  requires std::is_class_v<T> || std::is_enum_v<T> || std::is_union_v<T>
inline constexpr bool is_specialised<Op<T>> = !requires {
  static_cast<typename Op<T>::result_type (Op<T>::*)(const T&, const T&) const>(&Op<T>::operator());
} && !requires { static_cast<typename Op<T>::result_type (Op<T>::*)(const T&) const>(&Op<T>::operator()); };

// A function object of <functional>. A kernel cannot call these without --expt-relaxed-constexpr.
template <class Function>
concept standard_operator =
    std::is_same_v<Function, std::identity> ||
    (is_instance_of_any<Function, std::negate, std::logical_not, std::bit_not, std::plus, std::minus, std::multiplies,
                        std::divides, std::modulus, std::equal_to, std::not_equal_to, std::less, std::greater,
                        std::less_equal, std::greater_equal, std::logical_and, std::logical_or, std::bit_and,
                        std::bit_or, std::bit_xor> &&
     !is_specialised<Function>);

template <class... Operands>
concept wrapped_operands = (number<Operands> && ...) && (wrapped_number<Operands> || ...);

template <class Function>
inline constexpr bool names_wrapped_number = false;

template <template <class> class Op, wrapped_number T>
inline constexpr bool names_wrapped_number<Op<T>> = true;

// Wrapped numbers may lack operators, so the standard ones are evaluated in their accumulators.
template <class Function, class... Arguments>
concept on_wrapped_numbers = standard_operator<Function> && (number<Arguments> && ...) &&
                             (names_wrapped_number<Function> || (wrapped_number<Arguments> || ...));

// Arithmetic on wrapped numbers of one type gives that type. `Wide` is the result in their accumulators.
template <class Wide, class... Operands>
struct wrapped_result : std::type_identity<Wide> {};

template <class Wide, class First, std::same_as<First>... Rest>
  requires(!std::is_same_v<Wide, bool>)
struct wrapped_result<Wide, First, Rest...> : std::type_identity<First> {};

// The result type of a standard operator on wrapped numbers.
template <class Function, class... Arguments>
struct standard_result : std::invoke_result<Function, Arguments...> {};

template <template <class> class Op, class... Arguments>
struct standard_result<Op<void>, Arguments...>
    : wrapped_result<std::invoke_result_t<Op<void>, widened_t<Arguments>...>, Arguments...> {};

// NOLINTBEGIN(modernize-use-transparent-functors): the user chose this one
template <template <class> class Op, number T, class... Arguments>
struct standard_result<Op<T>, Arguments...>
    : std::conditional_t<wrapped_number<T>,
                         standard_result<Op<void>, std::conditional_t<number<Arguments>, T, void>...>,
                         std::invoke_result<Op<T>, std::conditional_t<number<Arguments>, T, void>...>> {};
// NOLINTEND(modernize-use-transparent-functors)

// Converts an accumulator back to the wrapped number that was accumulated, for an operator that takes only that type.
template <class Accessor, class Wide>
struct narrowing {
  Wide value;

  template <class T>
    requires has_wrapped_number<T>::value && std::same_as<accumulator_t<none, T, none>, Wide>
  WEFT_HOST_DEVICE operator T() const {
    return Accessor::template convert<T>(value);
  }
};

template <class Function, class Accessor, class... Arguments>
concept takes_narrowed =
    (has_real<Arguments>::value && ...) &&
    requires(Function& function, narrowing<Accessor, Arguments>... operands) { function(operands...); };

// Defines `call_standard(op, arguments...)`, which evaluates a standard operator without calling it. It is a macro
// because an execution space cannot be a template argument, and only a `__device__` copy makes a host-only `operator+`
// a compile error.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_DETAIL_STANDARD_OPERATORS(space, scope)                                                                  \
  template <template <class> class Op, class A>                                                                       \
  space auto evaluate(const A& a) {                                                                                   \
    if constexpr (is_op<Op, std::negate>) return -a;                                                                  \
    if constexpr (is_op<Op, std::logical_not>) return !a;                                                             \
    if constexpr (is_op<Op, std::bit_not>) return ~a;                                                                 \
  }                                                                                                                   \
  template <template <class> class Op, class A, class B>                                                              \
  space auto evaluate(const A& a, const B& b) {                                                                       \
    if constexpr (is_op<Op, std::plus>) return a + b;                                                                 \
    if constexpr (is_op<Op, std::minus>) return a - b;                                                                \
    if constexpr (is_op<Op, std::multiplies>) return a * b;                                                           \
    if constexpr (is_op<Op, std::divides>) return a / b;                                                              \
    if constexpr (is_op<Op, std::modulus>) return a % b;                                                              \
    if constexpr (is_op<Op, std::equal_to>) return a == b;                                                            \
    if constexpr (is_op<Op, std::not_equal_to>) return a != b;                                                        \
    if constexpr (is_op<Op, std::less>) return a < b;                                                                 \
    if constexpr (is_op<Op, std::greater>) return a > b;                                                              \
    if constexpr (is_op<Op, std::less_equal>) return a <= b;                                                          \
    if constexpr (is_op<Op, std::greater_equal>) return a >= b;                                                       \
    if constexpr (is_op<Op, std::logical_and>) return a && b;                                                         \
    if constexpr (is_op<Op, std::logical_or>) return a || b;                                                          \
    if constexpr (is_op<Op, std::bit_and>) return a & b;                                                              \
    if constexpr (is_op<Op, std::bit_or>) return a | b;                                                               \
    if constexpr (is_op<Op, std::bit_xor>) return a ^ b;                                                              \
  }                                                                                                                   \
  template <template <class> class Op, class T, class... Arguments>                                                   \
  space auto call_standard(Op<T> /*op*/, const Arguments&... arguments) {                                             \
    if constexpr (wrapped_number<T>) {                                                                                \
      return scope::call_standard(Op<void>{}, scope::convert<T>(arguments)...);                                       \
    } else if constexpr (std::is_void_v<T> && wrapped_operands<Arguments...>) {                                       \
      const auto wide = scope::evaluate<Op>(scope::convert<widened_t<Arguments>>(arguments)...);                      \
      return scope::convert<typename wrapped_result<std::remove_const_t<decltype(wide)>, Arguments...>::type>(wide);  \
    } else if constexpr (std::is_void_v<T>) {                                                                         \
      return scope::evaluate<Op>(arguments...);                                                                       \
    } else if constexpr (number<T>) {                                                                                 \
      return static_cast<std::invoke_result_t<Op<T>, std::conditional_t<number<Arguments>, T, const Arguments&>...>>( \
          scope::evaluate<Op>(scope::convert<T>(arguments)...));                                                      \
    } else {                                                                                                          \
      using result = std::invoke_result_t<Op<T>, const Arguments&...>;                                                \
      return static_cast<result>(scope::evaluate<Op>(static_cast<const T&>(arguments)...));                           \
    }                                                                                                                 \
  }                                                                                                                   \
  template <class A>                                                                                                  \
  space A call_standard(std::identity /*op*/, const A& a) {                                                           \
    return a;                                                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// One of weft's own function objects, written once for all back ends, which declares its return type as
// `accessor_result`. Its first argument is the back end's accessor, whose `call`, `read` and `write` reach the caller's
// operators and views. The GPU's accessor is `__device__` only, so a host-only operator is still a compile error there.
template <class Function>
concept takes_accessor = requires { typename Function::accessor_result; };

// This depends on the function alone, so that all calls of one function give a single error.
template <class Function>
struct cannot_be_called : anything {
  static_assert(never<Function>,
                "weft: an operator, predicate or comparator cannot be called on these elements; check its parameters. "
                "A struct needs its own comparator or operator, and only weft::gpu can call a __device__ lambda");
};

// A function object that tests whether `predicate` returns `Wanted`.
template <class Predicate, bool Wanted = true>
struct holds {
  using accessor_result = bool;
  mutable Predicate predicate;

  WEFT_HOST_DEVICE bool operator()(auto accessor, auto&... arguments) const {
    return accessor.template convert<bool>(accessor.call(predicate, arguments...)) == Wanted;
  }
};

// The function of an iterator form. As in Thrust, it gets references to the elements, so it may take their addresses,
// or leave some members of a zip unread.
template <class Function>
struct by_reference {
  using accessor_result = none;
  mutable Function function;

  WEFT_HOST_DEVICE auto operator()(auto accessor, auto&... arguments) const {
    return accessor.call(function, arguments...);
  }
};

template <class Member>
inline constexpr bool has_value_parameters = false;

template <class Result, class Function, bool IsNoexcept, class... Parameters>
inline constexpr bool has_value_parameters<Result (Function::*)(Parameters...) noexcept(IsNoexcept)> =
    (number<Parameters> && ...);

template <class Result, class Function, bool IsNoexcept, class... Parameters>
inline constexpr bool has_value_parameters<Result (Function::*)(Parameters...) const noexcept(IsNoexcept)> =
    (number<Parameters> && ...);

// Whether a function could tell a reference to an element from a copy.
template <class Function>
inline constexpr bool needs_references = false;

template <class Function>
inline constexpr bool needs_references<by_reference<Function>> =
    !standard_operator<Function> && !requires { requires has_value_parameters<decltype(&Function::operator())>; };

template <class Predicate, bool Wanted>
inline constexpr bool needs_references<holds<Predicate, Wanted>> = needs_references<Predicate>;

template <class Predicate>
using fails = holds<Predicate, false>;

template <class T>
struct equals {
  using accessor_result = bool;
  T value;

  WEFT_HOST_DEVICE bool operator()(auto accessor, auto& item) const {
    std::equal_to<> equal;
    return static_cast<bool>(accessor.call(equal, item, value));
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
