// Searches of sorted keys, in the order that a sort gives them.
//
// `name(policy, keys, value[, compare][, into])` seeks one value, and waits unless it is given `into`.
// `name(policy, keys, values, out[, compare])` seeks each of many, and `out` may be `values`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

enum class sought : std::uint8_t { lower, upper, presence, both };

template <sought What, class Keys, class Compare>
struct seek {
  using composite_result = std::conditional_t<What == sought::presence, bool,
                                              std::conditional_t<What == sought::both, index_pair, std::int64_t>>;
  Keys keys;
  length n;
  mutable Compare less;

  WEFT_HOST_DEVICE composite_result operator()(auto accessor, auto& value) const {
    const std::int64_t count = n.read();
    [[maybe_unused]] const auto is_below = [&](auto i) { return accessor.call(less, accessor.read(keys, i), value); };
    [[maybe_unused]] const auto is_not_above = [&](auto i) {
      return !accessor.call(less, value, accessor.read(keys, i));
    };
    if constexpr (What == sought::lower) {
      return detail::bisect(0, count, is_below);
    } else if constexpr (What == sought::upper) {
      return detail::bisect(0, count, is_not_above);
    } else if constexpr (What == sought::presence) {
      const std::int64_t lower = detail::bisect(0, count, is_below);
      return lower < count && is_not_above(lower);
    } else {
      return {detail::bisect(0, count, is_below), detail::bisect(0, count, is_not_above)};
    }
  }
};

template <sought What, class Keys, class Values, class Compare>
WEFT_HOST_DEVICE auto searches(const checked_range<Keys>& keys, const Values& values, const Compare& compare) {
  auto less =
      detail::comparator_for<value_t<Keys>,
                             std::conditional_t<std::is_same_v<value_t<Values>, none>, value_t<Keys>, value_t<Values>>>(
          compare);
  return detail::transformed(seek<What, Keys, decltype(less)>{keys.view, keys.n, less}, values);
}

template <sought What, execution_policy Policy, input_range Keys, class T, class... Options>
WEFT_HOST_DEVICE auto seek_one(const checks<Policy>& check, const Keys& keys, const T& value,
                               const Options&... options) {
  const auto found = detail::searches<What>(check.input("keys", keys), repeat_view<plain_t<T>>{value},
                                            detail::given_or(std::less<>{}, options...));
  const auto result = check.count_of({What == sought::presence ? 1 : detail::length_of(keys).bound}, options...);
  if constexpr (What == sought::both) {
    const auto as_pair = [](index_pair bounds) { return detail::pair_of(bounds.first, bounds.second); };
    return detail::front(check.policy(), found, detail::returning(result, as_pair));
  } else {
    return detail::front(check.policy(), found, result);
  }
}

template <sought What, execution_policy Policy, input_range Keys, input_range Values, output_range Out, class Compare>
WEFT_HOST_DEVICE void seek_each(const checks<Policy>& check, const Keys& keys, const Values& values, Out& out,
                                const Compare& compare) {
  const auto sorted = check.input("keys", keys);
  const auto wanted = check.input("values", values);
  const auto target = check.output("out", out, wanted.n);
  target.require_same_as_or_apart_from(wanted);
  target.require_apart_from(sorted);
  if constexpr (What != sought::presence) {
    detail::require_type_holds<value_t<decltype(target.view)>>(target.argument_name, sorted.n.bound, sorted.n);
  }
  // One search for each thread, since a thread would do several in turn.
  auto found = detail::searches<What>(sorted, wanted.view, compare);
  detail::for_each_index(
      check.policy(), wanted.n,
      copy_where<decltype(found), decltype(target.view), repeat_view<bool>>{found, target.view, {true}});
}

// Orders the items that satisfy a predicate before any value.
template <class Predicate>
struct precedes_if {
  using composite_result = bool;
  holds<Predicate> test;
  WEFT_HOST_DEVICE bool operator()(auto accessor, auto& item, none /*value*/) const { return test(accessor, item); }
};

}  // namespace detail

/// The first index whose key is not less than `value`.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::up_to<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto lower_bound(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::seek_one<detail::sought::lower>(detail::checks(policy, "lower_bound"), keys, value, options...);
}

template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void lower_bound(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                  Compare compare = {}) {
  detail::seek_each<detail::sought::lower>(detail::checks(policy, "lower_bound"), keys, values, out, compare);
}

/// The first index whose key is greater than `value`.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::up_to<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto upper_bound(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::seek_one<detail::sought::upper>(detail::checks(policy, "upper_bound"), keys, value, options...);
}

template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void upper_bound(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                  Compare compare = {}) {
  detail::seek_each<detail::sought::upper>(detail::checks(policy, "upper_bound"), keys, values, out, compare);
}

/// Whether some key is equivalent to `value`.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::up_to<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto binary_search(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::seek_one<detail::sought::presence>(detail::checks(policy, "binary_search"), keys, value, options...);
}

template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void binary_search(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                    Compare compare = {}) {
  detail::seek_each<detail::sought::presence>(detail::checks(policy, "binary_search"), keys, values, out, compare);
}

/// Both bounds, as a `std::pair`. The target of `into` is any pair of integers.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::up_to<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto equal_range(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::seek_one<detail::sought::both>(detail::checks(policy, "equal_range"), keys, value, options...);
}

/// The index of the first item that does not satisfy `predicate`, in a range where all that do come first.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_point(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::seek_one<detail::sought::lower>(detail::checks(policy, "partition_point"), in, detail::none{},
                                                 detail::precedes_if<Predicate>{{predicate}}, result);
}

// The iterator forms, as Thrust has them. With `into`, they store what the range forms would.

template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto lower_bound(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::lower_bound(policy, detail::between("lower_bound", first, last), value, options...,
                           detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out lower_bound(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                 const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("lower_bound", values_first, values_last);
  weft::lower_bound(policy, detail::between("lower_bound", first, last), values, values.alike(out), compare);
  return out + values.size();
}

template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto upper_bound(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::upper_bound(policy, detail::between("upper_bound", first, last), value, options...,
                           detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out upper_bound(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                 const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("upper_bound", values_first, values_last);
  weft::upper_bound(policy, detail::between("upper_bound", first, last), values, values.alike(out), compare);
  return out + values.size();
}

template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto binary_search(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::binary_search(policy, detail::between("binary_search", first, last), value, options...);
}

template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out binary_search(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                   const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("binary_search", values_first, values_last);
  weft::binary_search(policy, detail::between("binary_search", first, last), values, values.alike(out), compare);
  return out + values.size();
}

template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto equal_range(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::equal_range(policy, detail::between("equal_range", first, last), value, options...,
                           detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_point(const Policy& policy, In first, const In& last, Predicate predicate,
                                      Result result = {}) {
  return weft::partition_point(policy, detail::between("partition_point", first, last), predicate,
                               detail::past(result, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
