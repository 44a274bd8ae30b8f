// Applying a function to each item.
#pragma once

#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Arrays can be checked, but other iterators may be the same range without showing it.
template <class In, class Out>
WEFT_HOST_DEVICE bool may_be_in_place(const In& in, const Out& out) {
  if constexpr (std::is_pointer_v<In> && std::is_pointer_v<Out>) {
    return static_cast<const void*>(in) == out;
  } else {
    return true;
  }
}

template <execution_policy Policy, class In, class Out, class Op>
WEFT_HOST_DEVICE void write_differences(const Policy& policy, const In& in, const Out& out, length n, const Op& op) {
  auto differences = detail::transformed(op, detail::shifted(in, 1), in);
  if constexpr (sequential_policy<Policy>) {  // last first, so that it works in place
    const std::int64_t pairs = n.plus(-1).read();
    detail::map(policy, detail::reversed(differences, pairs), detail::reversed(out, pairs + 1), {pairs});
  } else {
    detail::map(policy, differences, detail::shifted(out, 1), n.plus(-1));
  }
  detail::map(policy, in, out, n.at_most(1));
}

}  // namespace detail

/// Calls `function(item)` once for each item, in no set order. It may change the item.
template <execution_policy Policy, input_range Range, class Function>
WEFT_HOST_DEVICE void for_each(const Policy& policy, Range&& range, Function function) {
  const detail::checks check(policy, "for_each");
  const auto items = check.input("range", range);
  detail::for_each(policy, items.view, items.n, function);
}

/// Sets `out[i] = function(in[i])`. `out` must be at least as long as `in`, and may be `in` itself.
template <execution_policy Policy, input_range In, output_range Out, class Function>
WEFT_HOST_DEVICE void transform(const Policy& policy, const In& in, Out&& out, Function function) {
  const detail::checks check(policy, "transform");
  const auto source = check.input("in", in);
  detail::map_in_step(check, detail::transformed(function, source.view), out, source);
}

/// Sets `out[i] = function(left[i], right[i])`. The inputs must be equally long, and `out` may be either of them.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class Function>
WEFT_HOST_DEVICE void transform(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                Function function) {
  const detail::checks check(policy, "transform");
  const auto a = check.input("left", left);
  const auto b = check.input("right", right, a);
  detail::map_in_step(check, detail::transformed(function, a.view, b.view), out, a, b);
}

/// Sets `out[i] = function(in[i])` where `keep(stencil[i])`, and leaves the rest of `out` as it is.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Function,
          class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                                   Function function, Predicate keep) {
  const detail::checks check(policy, "transform_if");
  const auto source = check.input("in", in);
  const auto tested = check.input("stencil", stencil, source);
  detail::map_if(policy, detail::transformed(function, source.view), detail::output_in_step(check, out, source, tested),
                 tested, keep);
}

/// The same, where `keep(in[i])`.
template <execution_policy Policy, input_range In, output_range Out, class Function, class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const In& in, Out&& out, Function function, Predicate keep) {
  weft::transform_if(policy, in, in, out, function, keep);
}

/// Sets `out[i] = function(left[i], right[i])` where `keep(stencil[i])`.
template <execution_policy Policy, input_range Left, input_range Right, input_range Stencil, output_range Out,
          class Function, class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const Left& left, const Right& right, const Stencil& stencil,
                                   Out&& out, Function function, Predicate keep) {
  const detail::checks check(policy, "transform_if");
  const auto a = check.input("left", left);
  const auto b = check.input("right", right, a);
  const auto tested = check.input("stencil", stencil, a);
  detail::map_if(policy, detail::transformed(function, a.view, b.view),
                 detail::output_in_step(check, out, a, b, tested), tested, keep);
}

/// Sets `out[0] = in[0]`, and then `out[i] = op(in[i], in[i - 1])`. `out` may be `in`, which costs a copy of it.
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, output_range Out, detail::operation Op = std::minus<>>
WEFT_HOST_DEVICE void adjacent_difference(const Policy& policy, const In& in, Out&& out, Op op = {}) {
  const detail::checks check(policy, "adjacent_difference");
  const auto source = check.input("in", in);
  const auto target = detail::output_in_step(check, out, source);
  if (source.n.bound == 0) return;

  using T = detail::first_given_t<detail::range_value_t<const In>, detail::range_value_t<Out>>;
  constexpr bool could_alias = detail::bytewise_copyable<T> || std::is_same_v<T, detail::range_value_t<Out>>;
  if constexpr (could_alias && !std::is_void_v<T> && !std::is_same_v<T, detail::none> &&
                !detail::sequential_policy<Policy>) {
    if (detail::may_be_in_place(source.view, target)) {
      const auto copy = detail::spare_for<T>(policy, target, source.n);
      detail::map(policy, source.view, copy.data(), source.n);
      return detail::write_differences(policy, static_cast<const T*>(copy.data()), target, source.n, op);
    }
  }
  detail::write_differences(policy, source.view, target, source.n, op);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access Iterator, class Function>
WEFT_HOST_DEVICE Iterator for_each(const Policy& policy, Iterator first, const Iterator& last, Function function) {
  weft::for_each(policy, detail::between("for_each", first, last), function);
  return last;
}

template <execution_policy Policy, detail::random_access Iterator, class Function>
WEFT_HOST_DEVICE Iterator for_each_n(const Policy& policy, Iterator first, std::int64_t count, Function function) {
  return weft::for_each(policy, first, detail::first_n(first, count).end(), function);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function>
WEFT_HOST_DEVICE Out transform(const Policy& policy, In first, const In& last, Out out, Function function) {
  const auto in = detail::between("transform", first, last);
  weft::transform(policy, in, in.alike(out), function);
  return out + in.size();
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class Function>
WEFT_HOST_DEVICE Out transform(const Policy& policy, Left first, const Left& last, Right right, Out out,
                               Function function) {
  const auto left = detail::between("transform", first, last);
  weft::transform(policy, left, left.alike(right), left.alike(out), function);
  return out + left.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out,
                                  Function function, Predicate keep) {
  const auto in = detail::between("transform_if", first, last);
  weft::transform_if(policy, in, in.alike(stencil), in.alike(out), function, keep);
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, In first, const In& last, Out out, Function function,
                                  Predicate keep) {
  return weft::transform_if(policy, first, last, first, out, function, keep);
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access Stencil, detail::random_access Out, class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, Left first, const Left& last, Right right, Stencil stencil,
                                  Out out, Function function, Predicate keep) {
  const auto left = detail::between("transform_if", first, last);
  weft::transform_if(policy, left, left.alike(right), left.alike(stencil), left.alike(out), function, keep);
  return out + left.size();
}

template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto transform_n(const Policy& policy, In first, std::int64_t count, Rest... rest) {
  return weft::transform(policy, first, detail::first_n(first, count).end(), rest...);
}

template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto transform_if_n(const Policy& policy, In first, std::int64_t count, Rest... rest) {
  return weft::transform_if(policy, first, detail::first_n(first, count).end(), rest...);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out,
          detail::operation Op = std::minus<>>
WEFT_HOST_DEVICE Out adjacent_difference(const Policy& policy, In first, const In& last, Out out, Op op = {}) {
  const auto in = detail::between("adjacent_difference", first, last);
  weft::adjacent_difference(policy, in, in.alike(out), op);
  return out + in.size();
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
