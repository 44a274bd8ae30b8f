// Filling a range with constant or generated values.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/transform/map.hpp>
#include <weft/transform/evaluate.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Generator>
struct generated {
  using accessor_result = none;
  mutable Generator generator;
  WEFT_HOST_DEVICE auto operator()(auto accessor, std::int64_t /*i*/) const { return accessor.call(generator); }
};

template <class T>
struct progression {
  using accessor_result = T;
  T first;
  T step;

  WEFT_HOST_DEVICE T operator()(auto accessor, std::int64_t i) const {
    std::plus<> plus;
    std::multiplies<> times;
    using index = std::conditional_t<real_number<T>, T, std::int64_t>;
    return static_cast<T>(accessor.call(plus, first, accessor.call(times, step, static_cast<index>(i))));
  }
};

template <execution_policy Policy, output_range Out, class View>
WEFT_HOST_DEVICE void fill_from(const Policy& policy, const char* call, Out& out, const View& values) {
  const checks check(policy, call);
  const auto target = check.output("out", out);
  detail::map(policy, values, target.view, target.n);
}

}  // namespace detail

/// Sets every element of `out` to `value`.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Out, class T>
  requires(!detail::lazy_operand<T>)
WEFT_HOST_DEVICE void fill(const Policy& policy, Out&& out, T value) {
  detail::fill_from(policy, "fill", out, detail::repeat_view<detail::plain_t<T>>{value});
}

/// Sets every element of `out` to a scalar in the policy's memory, or to arithmetic on such scalars. They are read when
/// the work runs, and must not lie in `out`.
/// Does not wait for the GPU. Throws std::invalid_argument for forbidden overlap or unreachable memory.
template <execution_policy Policy, output_range Out, detail::lazy_operand Scalar>
void fill(const Policy& policy, Out&& out, const Scalar& value) {
  const detail::checks check(policy, "fill");
  const auto scalar = detail::as_lazy(value);
  const auto target = check.output("out", out);
  scalar.for_each_address([&](const auto* address) {
    detail::require_disjoint(target.argument_name, target.view, target.n, "value", address, {1});
  });
  detail::map(policy, detail::view_of_scalar(check, "value", scalar), target.view, target.n);
}

/// Copy-constructs every element of `out` from `value`, in storage that holds no objects yet.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Out, class T>
WEFT_HOST_DEVICE void uninitialized_fill(const Policy& policy, Out&& out, T value) {
  const detail::checks check(policy, "uninitialized_fill");
  const auto target = check.output("out", out);
  detail::construct(policy, detail::repeat_view<detail::plain_t<T>>{value}, target.view, target.n);
}

/// Sets `out[i] = function(i)`, where `i` is a `std::int64_t`.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Out, class Function>
WEFT_HOST_DEVICE void tabulate(const Policy& policy, Out&& out, Function function) {
  detail::fill_from(policy, "tabulate", out, detail::transformed(function, detail::index_view{0}));
}

/// Sets each element of `out` to `generator()`. Only `weft::seq` makes the calls in order, on one copy of the
/// generator.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Out, class Generator>
WEFT_HOST_DEVICE void generate(const Policy& policy, Out&& out, Generator generator) {
  detail::fill_from(policy, "generate", out,
                    detail::transformed(detail::generated<Generator>{generator}, detail::index_view{0}));
}

/// Sets `out[i] = first + step * i`, computed in the common type of `first`, `step` and the elements.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Out, detail::operation First = int, detail::operation Step = int>
WEFT_HOST_DEVICE void sequence(const Policy& policy, Out&& out, First first = 0, Step step = 1) {
  using T = detail::accumulator_t<detail::plain_t<First>, detail::plain_t<Step>, detail::range_value_t<Out>>;
  const detail::progression<T> values{detail::convert<T>(detail::plain(first)),
                                      detail::convert<T>(detail::plain(step))};
  detail::fill_from(policy, "sequence", out, detail::transformed(values, detail::index_view{0}));
}

// Iterator overloads, with Thrust's argument order and return values.

/// Sets every element of [first, last) to `value`.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Out, class T>
WEFT_HOST_DEVICE void fill(const Policy& policy, Out first, const Out& last, T value) {
  weft::fill(policy, detail::between("fill", first, last), value);
}

/// Sets `count` elements from `first` on to `value`, and returns their end. A negative count sets nothing.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, detail::random_access Out, class T>
WEFT_HOST_DEVICE Out fill_n(const Policy& policy, Out first, std::int64_t count, T value) {
  const auto out = detail::first_n(first, count);
  weft::fill(policy, out, value);
  return out.end();
}

/// Copy-constructs every element of [first, last) from `value`, in storage that holds no objects yet.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Out, class T>
WEFT_HOST_DEVICE void uninitialized_fill(const Policy& policy, Out first, const Out& last, T value) {
  weft::uninitialized_fill(policy, detail::between("uninitialized_fill", first, last), value);
}

/// Copy-constructs `count` elements from `value` in the raw storage at `first`, and returns their end. A negative count
/// constructs nothing.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, detail::random_access Out, class T>
WEFT_HOST_DEVICE Out uninitialized_fill_n(const Policy& policy, Out first, std::int64_t count, T value) {
  const auto out = detail::first_n(first, count);
  weft::uninitialized_fill(policy, out, value);
  return out.end();
}

/// Sets each element of [first, last) to `generator()`. Only `weft::seq` makes the calls in order, on one copy of the
/// generator.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Out, class Generator>
WEFT_HOST_DEVICE void generate(const Policy& policy, Out first, const Out& last, Generator generator) {
  weft::generate(policy, detail::between("generate", first, last), generator);
}

/// Sets each of `count` elements from `first` on to `generator()`, and returns their end. A negative count sets
/// nothing. Only `weft::seq` makes the calls in order, on one copy of the generator.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, detail::random_access Out, class Generator>
WEFT_HOST_DEVICE Out generate_n(const Policy& policy, Out first, std::int64_t count, Generator generator) {
  const auto out = detail::first_n(first, count);
  weft::generate(policy, out, generator);
  return out.end();
}

/// Sets element i of [first, last) to `function(i)`, where `i` is a `std::int64_t`.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Out, class Function>
WEFT_HOST_DEVICE void tabulate(const Policy& policy, Out first, const Out& last, Function function) {
  weft::tabulate(policy, detail::between("tabulate", first, last), function);
}

/// `sequence(policy, first, last[, start[, step]])` sets element i of [first, last) to `start + step * i`. The defaults
/// are 0 and 1.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Out, detail::operation... Rest>
WEFT_HOST_DEVICE void sequence(const Policy& policy, Out first, const Out& last, Rest... rest) {
  weft::sequence(policy, detail::between("sequence", first, last), rest...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
