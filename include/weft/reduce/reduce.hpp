// Reducing a whole range to one value: sums, inner products and counts.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/exact_sum.hpp>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>
#include <weft/reduce/reproducible.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Returns the operator among `options`, which are an operator, `reproducible` and `into`. Each may be missing.
template <class... Options>
WEFT_HOST_DEVICE auto reduction_op(const Options&... options) {
  auto op = detail::option_or(std::plus<>{}, options...);
  using Op = decltype(op);
  if constexpr (wants_reproducible<Options...>) {
    static_assert(std::same_as<Op, reproducible_t> || is_instance_of_any<Op, std::plus> || is_cccl_template<Op>("plus"),
                  "weft::reproducible applies only to sums");
    return std::plus<>{};
  } else {
    static_assert(trailing_options<1, Options...>, "weft: a reduction takes one operator");
    return op;
  }
}

template <class... Options>
using target_t = typename decltype(detail::destination_in(std::declval<Options>()...))::value_type;

// Returns `init`, widened to a signed type if the items are signed and the target is unsigned. Their common type would
// wrap a negative sum, which must be a fault instead.
template <class Item, class Target, class Init>
WEFT_HOST_DEVICE decltype(auto) signed_init(const Init& init) {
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
using signed_init_t =
    std::remove_cvref_t<decltype(detail::signed_init<value_t<In>, target_t<Options...>>(std::declval<const Init&>()))>;

// The accumulator type of `reduce(policy, in, init, options...)`, where `in` is a view of type `In`.
template <class In, class Init, class... Options>
using reduced_t = accumulator_t<signed_init_t<In, Init, Options...>, value_t<In>, target_t<Options...>>;

template <execution_policy Policy, class In, class Init, class... Options>
WEFT_HOST_DEVICE auto reduce_view(const checks<Policy>& check, const In& in, length n, const Init& init,
                                  const Options&... options) {
  using T = reduced_t<In, Init, Options...>;
  constexpr bool is_type_unknown = std::same_as<value_t<In>, none>;
  auto result = check.template result_for<std::conditional_t<is_type_unknown, none, T>>(options...);
  [[maybe_unused]] auto op = detail::reduction_op(options...);
  const auto& start = detail::signed_init<value_t<In>, target_t<Options...>>(init);
  // A result that is stored never reaches the host, so the kernel may accumulate in a wider type than the host can see.
  const auto items = detail::typed_as<std::conditional_t<is_stored<decltype(result)> && number<T>, none, T>>(in);
  if constexpr (!wants_reproducible<Options...> ||
                (integer<T> && !std::same_as<value_t<std::remove_const_t<decltype(items)>>, none>)) {
    return detail::reduce(check.policy(), items, n, start, op, result);
  } else {
    static_assert(ieee_real<T> || integer<T>, "weft::reproducible sums integers, float, double and narrower floats");
    return detail::sum_exactly<T>(check.policy(), items, n, start, result);
  }
}

// Writes to a view's first element what `compute(pointer)` stores.
template <class T, cuda_policy Policy, class Out, class Compute>
void write_through_scratch(const Policy& policy, const Out& out, const Compute& compute) {
  const auto value = detail::scratch<T>(policy, 1);
  compute(value.data());
  detail::map(policy, value.data(), out, {1});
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
/// associative `op`, which is + by default. Numbers accumulate in the common type of the items, `init` and the target
/// of `into`, and that is the type returned.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, std::bad_alloc for
/// scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU, at the next wait).
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, detail::initial_value T, class... Options>
  requires detail::not_first_and_last<In, T> && detail::trailing_options<2, Options...>
WEFT_HOST_DEVICE auto reduce(const Policy& policy, const In& in, T init, Options... options) {
  const detail::checks check(policy, "reduce");
  const auto source = check.input("in", in);
  return detail::reduce_view(check, source.view, source.n, detail::plain(init), options...);
}

/// `reduce(policy, in[, reproducible][, into])` returns the sum of the items, or zero if there are none. Integers
/// narrower than `int` add up to a `std::int64_t`, and floats narrower than `float` to a `float`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, std::bad_alloc for
/// scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU, at the next wait).
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, class... Options>
  requires(!detail::initial_value<Options> && ...)
WEFT_HOST_DEVICE auto reduce(const Policy& policy, const In& in, Options... options) {
  static_assert(!std::same_as<detail::range_value_t<const In>, detail::none>,
                "weft: give the __device__ lambda a return type, or give the sum an initial value");
  return weft::reduce(policy, in, detail::sum_t<detail::range_value_t<const In>>(), options...);
}

/// `transform_reduce(policy, in, function, init[, op][, reproducible][, into])` combines `init` and each
/// `function(item)`, in order and in one pass, with the associative `op`. The host cannot see the deduced return type
/// of a `__device__` lambda, so one wider than `init` does not compile without `into`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, std::bad_alloc for
/// scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU, at the next wait).
template <execution_policy Policy, input_range In, class Function, detail::initial_value T, class... Options>
  requires detail::not_first_and_last<In, Function> && detail::trailing_options<2, Options...>
WEFT_HOST_DEVICE auto transform_reduce(const Policy& policy, const In& in, Function function, T init,
                                       Options... options) {
  const detail::checks check(policy, "transform_reduce");
  const auto source = check.input("in", in);
  return detail::reduce_view(check, detail::transformed(function, source.view), source.n, detail::plain(init),
                             options...);
}

/// `inner_product(policy, left, right, init, op, multiply[, reproducible][, into])` combines `init` and each
/// `multiply(left[i], right[i])`, in order, with the associative `op`. The ranges must be equally long.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length or unreachable memory,
/// std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU, at the
/// next wait).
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

/// `inner_product(policy, left, right, init[, reproducible][, into])` returns `init` plus the sum of
/// `left[i] * right[i]`. The ranges must be equally long. Numbers are multiplied in the type in which they accumulate.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length or unreachable memory,
/// std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU, at the
/// next wait).
template <execution_policy Policy, input_range Left, input_range Right, detail::initial_value T, class... Options>
  requires(!detail::initial_value<Options> && ...)
WEFT_HOST_DEVICE auto inner_product(const Policy& policy, const Left& left, const Right& right, T init,
                                    Options... options) {
  using multiply = detail::product_t<detail::plain_t<T>, detail::range_value_t<const Left>,
                                     detail::range_value_t<const Right>, detail::target_t<Options...>>;
  return weft::inner_product(policy, left, right, init, std::plus<>{}, multiply{}, options...);
}

/// Returns the number of items that satisfy `counts`, as a `std::int64_t`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count_if(const Policy& policy, const In& in, Predicate counts, Result result = {}) {
  return detail::count_where(detail::checks(policy, "count_if"), in, counts, result);
}

/// Returns the number of items that equal `value`, as a `std::int64_t`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class T, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count(const Policy& policy, const In& in, T value, Result result = {}) {
  return detail::count_where(detail::checks(policy, "count"), in, detail::equals<detail::plain_t<T>>{value}, result);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `reduce(policy, first, last[, init[, op]][, reproducible][, into])` combines `init` and the items, in order, with
/// the associative `op`, which is + by default. With no further argument, a sum of integers has the items' type, as in
/// Thrust. Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or
/// unreachable memory, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result
/// (on the GPU, at the next wait).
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

/// `reduce_into(policy, first, last, out[, init[, op]][, reproducible])` combines `init` and the items, in order, with
/// the associative `op`, which is + by default. It stores the result at `out`, which may be any output iterator into
/// the policy's memory. Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or
/// unreachable memory, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result
/// (on the GPU, at the next wait).
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class... Rest>
WEFT_HOST_DEVICE void reduce_into(const Policy& policy, In first, const In& last, Out out, Rest... rest) {
  if constexpr (detail::contiguous<Out>) {
    weft::reduce(policy, first, last, rest..., weft::into(out));
  } else {
    const detail::checks check(policy, "reduce_into");
    const detail::counted_range one(out, 1);
    const auto target = check.output("out", one);
    if constexpr (detail::host_policy<Policy>) {
      detail::host_accessor::write(target.view, 0, weft::reduce(policy, first, last, rest...));
    } else {
      using Total = decltype(weft::reduce(policy, first, last, rest...));
      detail::write_through_scratch<Total>(
          policy, target.view, [&](Total* total) { weft::reduce(policy, first, last, rest..., weft::into(total)); });
    }
  }
}

/// `transform_reduce(policy, first, last, function, init[, op][, reproducible][, into])` combines `init` and each
/// `function(item)`, in order and in one pass, with the associative `op`, which is + by default.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU,
/// at the next wait).
template <execution_policy Policy, detail::random_access In, class Function, class... Rest>
WEFT_HOST_DEVICE auto transform_reduce(const Policy& policy, In first, const In& last, Function function,
                                       Rest... rest) {
  return weft::transform_reduce(policy, detail::between("transform_reduce", first, last),
                                detail::by_reference<Function>{function}, rest...);
}

/// `inner_product(policy, first, last, right, init[, op, multiply][, reproducible][, into])` combines `init` and each
/// `multiply(first[i], right[i])`, in order, with the associative `op`. By default, it sums the products.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory, std::bad_alloc for scratch, and std::overflow_error if an integer target cannot hold the result (on the GPU,
/// at the next wait).
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, class... Rest>
WEFT_HOST_DEVICE auto inner_product(const Policy& policy, Left first, const Left& last, Right right, Rest... rest) {
  const auto left = detail::between("inner_product", first, last);
  return weft::inner_product(policy, left, left.with_begin(right), rest...);
}

/// Returns the number of items of [first, last) that satisfy `counts`, as a `std::int64_t`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count_if(const Policy& policy, In first, const In& last, Predicate counts, Result result = {}) {
  return weft::count_if(policy, detail::between("count_if", first, last), detail::by_reference<Predicate>{counts},
                        result);
}

/// Returns the number of items of [first, last) that equal `value`, as a `std::int64_t`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto count(const Policy& policy, In first, const In& last, T value, Result result = {}) {
  return weft::count(policy, detail::between("count", first, last), value, result);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
