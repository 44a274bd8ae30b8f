// Reducing a whole range to one value. Each call waits for its result unless it is given `into`.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/exact_sum.hpp>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// `options` are an operator, `reproducible`, and `into`, each of which may be missing.
template <class... Options>
WEFT_HOST_DEVICE auto reduction_op(const Options&... options) {
  auto op = detail::given_or(std::plus<>{}, options...);
  using Op = decltype(op);
  if constexpr (wants_same_bits<Options...>) {
    static_assert(std::same_as<Op, reproducible_t> || is_instance_of_any<Op, std::plus> || is_cccl_template<Op>("plus"),
                  "weft::reproducible applies only to sums");
    return std::plus<>{};
  } else {
    static_assert(up_to<1, Options...>, "weft: a reduction takes one operator");
    return op;
  }
}

template <class... Options>
using target_t = typename decltype(detail::destination_in(std::declval<Options>()...))::value_type;

// The common type of signed items and an unsigned target would wrap a negative sum, which must be a fault instead.
template <class Item, class Target, class Init>
WEFT_HOST_DEVICE decltype(auto) keeping_sign(const Init& init) {
  using Sum = accumulator_t<Init, Item, none>;
  if constexpr (requires {
                  requires is_signed<Item> && is_signed<Sum> && !is_signed<accumulator_t<Init, Item, Target>>;
                }) {
    return detail::convert<std::conditional_t<sizeof(Target) < sizeof(std::int64_t), std::int64_t, int128>>(init);
  } else {
    return init;
  }
}

template <class In, class Init, class... Options>
using start_t =
    std::remove_cvref_t<decltype(detail::keeping_sign<value_t<In>, target_t<Options...>>(std::declval<const Init&>()))>;

// What `reduce(policy, in, init, options...)` accumulates in, if `in` is an `In`.
template <class In, class Init, class... Options>
using reduced_t = accumulator_t<start_t<In, Init, Options...>, value_t<In>, target_t<Options...>>;

template <execution_policy Policy, class In, class Init, class... Options>
WEFT_HOST_DEVICE auto reduce_view(const checks<Policy>& check, const In& in, length n, const Init& init,
                                  const Options&... options) {
  using T = reduced_t<In, Init, Options...>;
  constexpr bool is_hidden = std::same_as<value_t<In>, none>;
  auto result = check.template result_for<std::conditional_t<is_hidden, none, T>>(options...);
  [[maybe_unused]] auto op = detail::reduction_op(options...);
  const auto& start = detail::keeping_sign<value_t<In>, target_t<Options...>>(init);
  // For a target, the kernel can accumulate in a wider type than the host knows of.
  const auto items = detail::typed_as<std::conditional_t<is_stored<decltype(result)> && number<T>, none, T>>(in);
  if constexpr (!wants_same_bits<Options...> ||
                (integer<T> && !std::same_as<value_t<std::remove_const_t<decltype(items)>>, none>)) {
    return detail::reduce(check.policy(), items, n, start, op, result);
  } else {
    static_assert(ieee_real<T> || integer<T>, "weft::reproducible sums integers, float, double and narrower floats");
    return detail::sum_exactly<T>(check.policy(), items, n, start, result);
  }
}

template <class Init, class Left, class Right, class Target>
using product_t = std::multiplies<std::conditional_t<number<Init> && number<Left> && number<Right>,
                                                     typename accumulator<Init, Left, Right, Target>::type, void>>;

template <class T>
concept initial_value = operand<T> && !std::same_as<T, reproducible_t>;

template <execution_policy Policy, input_range In, class Predicate, destination Result>
WEFT_HOST_DEVICE auto count_where(const checks<Policy>& check, const In& in, const Predicate& counts,
                                  const Result& result) {
  const auto source = check.input("in", in);
  return detail::reduce(check.policy(), detail::transformed(holds<Predicate>{counts}, source.view), source.n,
                        std::int64_t{0}, std::plus<>{}, check.count_of(source.n, result));
}

}  // namespace detail

/// `reduce(policy, in, init[, op][, reproducible][, into])` combines `init` and the items, in order, with the
/// associative `op`, or adds them. Numbers accumulate in the common type of the items, `init` and the target of `into`,
/// and that is the type returned.
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, detail::initial_value T, class... Options>
  requires detail::not_first_and_last<In, T> && detail::up_to<2, Options...>
WEFT_HOST_DEVICE auto reduce(const Policy& policy, const In& in, T init, Options... options) {
  const detail::checks check(policy, "reduce");
  const auto source = check.input("in", in);
  return detail::reduce_view(check, source.view, source.n, detail::plain(init), options...);
}

/// `reduce(policy, in[, reproducible][, into])` is the sum of the items. Integers narrower than `int` add up to a
/// `std::int64_t`.
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, class... Options>
  requires(!detail::initial_value<Options> && ...)
WEFT_HOST_DEVICE auto reduce(const Policy& policy, const In& in, Options... options) {
  static_assert(!std::same_as<detail::range_value_t<const In>, detail::none>,
                "weft: give the __device__ lambda a return type, or give the sum an initial value");
  return weft::reduce(policy, in, detail::sum_t<detail::range_value_t<const In>>(), options...);
}

/// Reduces `function(item)` in one pass. The host cannot see the deduced return type of a `__device__` lambda, so one
/// that is wider than `init` is a compile error, unless the result goes to `into`.
template <execution_policy Policy, input_range In, class Function, detail::initial_value T, class... Options>
  requires detail::not_first_and_last<In, Function> && detail::up_to<2, Options...>
WEFT_HOST_DEVICE auto transform_reduce(const Policy& policy, const In& in, Function function, T init,
                                       Options... options) {
  const detail::checks check(policy, "transform_reduce");
  const auto source = check.input("in", in);
  return detail::reduce_view(check, detail::transformed(function, source.view), source.n, detail::plain(init),
                             options...);
}

/// Reduces `multiply(left[i], right[i])` with `op`.
template <execution_policy Policy, input_range Left, input_range Right, detail::initial_value T, detail::operation Op,
          detail::operation Multiply, class... Options>
  requires detail::initial_value<Multiply> && (!detail::initial_value<Options> && ...)
WEFT_HOST_DEVICE auto inner_product(const Policy& policy, const Left& left, const Right& right, T init, Op op,
                                    Multiply multiply, Options... options) {
  const detail::checks check(policy, "inner_product");
  const auto a = check.input("left", left);
  const auto b = check.input("right", right, a);
  return detail::reduce_view(check, detail::transformed(multiply, a.view, b.view), a.n, detail::plain(init), op,
                             options...);
}

/// `inner_product(policy, left, right, init[, reproducible][, into])` is `init` plus the sum of the products. Numbers
/// are multiplied in the type in which they accumulate.
template <execution_policy Policy, input_range Left, input_range Right, detail::initial_value T, class... Options>
  requires(!detail::initial_value<Options> && ...)
WEFT_HOST_DEVICE auto inner_product(const Policy& policy, const Left& left, const Right& right, T init,
                                    Options... options) {
  using multiply = detail::product_t<detail::plain_t<T>, detail::range_value_t<const Left>,
                                     detail::range_value_t<const Right>, detail::target_t<Options...>>;
  return weft::inner_product(policy, left, right, init, std::plus<>{}, multiply{}, options...);
}

/// How many items satisfy `counts`.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count_if(const Policy& policy, const In& in, Predicate counts, Result result = {}) {
  return detail::count_where(detail::checks(policy, "count_if"), in, counts, result);
}

/// How many items equal `value`.
template <execution_policy Policy, input_range In, class T, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count(const Policy& policy, const In& in, T value, Result result = {}) {
  return detail::count_where(detail::checks(policy, "count"), in, detail::equals<detail::plain_t<T>>{value}, result);
}

// The iterator forms, as Thrust has them. After the iterators, each takes what its range form takes.

WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto reduce(const Policy& policy, In first, const In& last, Rest... rest) {
  const auto in = detail::between("reduce", first, last);
  if constexpr (sizeof...(Rest) == 0 && detail::narrow_integer<detail::range_value_t<decltype(in)>>) {
    return weft::reduce(policy, in, detail::range_value_t<decltype(in)>());  // Thrust returns the items' type
  } else {
    return weft::reduce(policy, in, rest...);
  }
}

template <execution_policy Policy, detail::random_access In, detail::contiguous Out, class... Rest>
WEFT_HOST_DEVICE void reduce_into(const Policy& policy, In first, const In& last, Out out, Rest... rest) {
  weft::reduce(policy, first, last, rest..., weft::into(out));
}

template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto transform_reduce(const Policy& policy, In first, const In& last, Rest... rest) {
  return weft::transform_reduce(policy, detail::between("transform_reduce", first, last), rest...);
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Rest>
WEFT_HOST_DEVICE auto inner_product(const Policy& policy, Left first, const Left& last, Right right, Rest... rest) {
  const auto left = detail::between("inner_product", first, last);
  return weft::inner_product(policy, left, left.alike(right), rest...);
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count_if(const Policy& policy, In first, const In& last, Predicate counts, Result result = {}) {
  return weft::count_if(policy, detail::between("count_if", first, last), counts, result);
}

template <execution_policy Policy, detail::random_access In, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count(const Policy& policy, In first, const In& last, T value, Result result = {}) {
  return weft::count(policy, detail::between("count", first, last), value, result);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
