// Binary searches of sorted keys, for one value or for many. They order keys as the sorts do, NaNs included.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

enum class binary_search_kind : std::uint8_t { lower, upper, presence, both };

template <binary_search_kind Kind, class Keys, class Compare>
struct search_keys {
  using accessor_result =
      std::conditional_t<Kind == binary_search_kind::presence, bool,
                         std::conditional_t<Kind == binary_search_kind::both, index_pair, std::int64_t>>;
  Keys keys;
  length n;
  mutable Compare less;

  WEFT_HOST_DEVICE accessor_result operator()(auto accessor, auto& value) const {
    const std::int64_t count = n.read();
    [[maybe_unused]] const auto is_below = [&](auto i) { return accessor.call(less, accessor.read(keys, i), value); };
    [[maybe_unused]] const auto is_not_above = [&](auto i) {
      return !accessor.call(less, value, accessor.read(keys, i));
    };
    if constexpr (Kind == binary_search_kind::lower) {
      return detail::bisect(0, count, is_below);
    } else if constexpr (Kind == binary_search_kind::upper) {
      return detail::bisect(0, count, is_not_above);
    } else if constexpr (Kind == binary_search_kind::presence) {
      const std::int64_t lower = detail::bisect(0, count, is_below);
      return lower < count && is_not_above(lower);
    } else {
      return {detail::bisect(0, count, is_below), detail::bisect(0, count, is_not_above)};
    }
  }
};

template <binary_search_kind Kind, class Keys, class Values, class Compare>
WEFT_HOST_DEVICE auto search_results(const checked_range<Keys>& keys, const Values& values, const Compare& compare) {
  auto less =
      detail::comparator_for<value_t<Keys>,
                             std::conditional_t<std::is_same_v<value_t<Values>, none>, value_t<Keys>, value_t<Values>>>(
          compare);
  return detail::transformed(search_keys<Kind, Keys, decltype(less)>{keys.view, keys.n, less}, values);
}

template <binary_search_kind Kind, execution_policy Policy, input_range Keys, class T, class... Options>
WEFT_HOST_DEVICE auto search_one_value(const checks<Policy>& check, const Keys& keys, const T& value,
                                       const Options&... options) {
  const auto found = detail::search_results<Kind>(check.input("keys", keys), repeat_view<plain_t<T>>{value},
                                                  detail::option_or(std::less<>{}, options...));
  const auto result =
      check.count_of({Kind == binary_search_kind::presence ? 1 : detail::length_of(keys).bound}, options...);
  if constexpr (Kind == binary_search_kind::both) {
    const auto as_pair = [](index_pair bounds) { return detail::pair_of(bounds.first, bounds.second); };
    return detail::front(check.policy(), found, detail::transform_result(result, as_pair));
  } else {
    return detail::front(check.policy(), found, result);
  }
}

template <binary_search_kind Kind, execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          class Compare>
WEFT_HOST_DEVICE void search_each_value(const checks<Policy>& check, const Keys& keys, const Values& values, Out& out,
                                        const Compare& compare) {
  const auto sorted = check.input("keys", keys);
  const auto wanted = check.input("values", values);
  const auto target = check.output("out", out, wanted.n);
  target.require_same_as_or_disjoint_from(wanted);
  target.require_disjoint_from(sorted);
  if constexpr (Kind != binary_search_kind::presence) {
    detail::require_type_holds<value_t<decltype(target.view)>>(target.argument_name, sorted.n.bound, sorted.n);
  }
  // `map` gives each thread several searches, which it runs one after another. That pays only if they are many, and so
  // short that loading the values takes longer.
  constexpr std::int64_t max_keys_to_map = 32;
  constexpr std::int64_t min_values_to_map = 1000000;
  auto found = detail::search_results<Kind>(sorted, wanted.view, compare);
  if (sorted.n.bound <= max_keys_to_map && wanted.n.bound >= min_values_to_map)
    return detail::map(check.policy(), found, target.view, wanted.n);
  detail::for_each_index(
      check.policy(), wanted.n,
      copy_where<decltype(found), decltype(target.view), repeat_view<bool>>{found, target.view, {true}});
}

// A comparator under which the items that satisfy a predicate precede any value, so `lower_bound` finds where they end.
template <class Predicate>
struct precedes_if {
  using accessor_result = bool;
  holds<Predicate> test;
  WEFT_HOST_DEVICE bool operator()(auto accessor, auto& item, none /*value*/) const { return test(accessor, item); }
};

}  // namespace detail

/// `lower_bound(policy, keys, value[, compare][, into])` returns the first index whose key is not less than `value`, or
/// the length if there is none. `keys` must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto lower_bound(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::search_one_value<detail::binary_search_kind::lower>(detail::checks(policy, "lower_bound"), keys, value,
                                                                     options...);
}

/// Sets `out[i]` to the first index whose key is not less than `values[i]`. `keys` must be sorted by `compare`. `out`
/// must be at least as long as `values`, and its type must hold the number of keys. It may be `values` itself, but must
/// not overlap an input otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap, unreachable memory or
/// an output type that is too narrow.
template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void lower_bound(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                  Compare compare = {}) {
  detail::search_each_value<detail::binary_search_kind::lower>(detail::checks(policy, "lower_bound"), keys, values, out,
                                                               compare);
}

/// `upper_bound(policy, keys, value[, compare][, into])` returns the first index whose key is greater than `value`, or
/// the length if there is none. `keys` must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto upper_bound(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::search_one_value<detail::binary_search_kind::upper>(detail::checks(policy, "upper_bound"), keys, value,
                                                                     options...);
}

/// Sets `out[i]` to the first index whose key is greater than `values[i]`. `keys` must be sorted by `compare`. `out`
/// must be at least as long as `values`, and its type must hold the number of keys. It may be `values` itself, but must
/// not overlap an input otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap, unreachable memory or
/// an output type that is too narrow.
template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void upper_bound(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                  Compare compare = {}) {
  detail::search_each_value<detail::binary_search_kind::upper>(detail::checks(policy, "upper_bound"), keys, values, out,
                                                               compare);
}

/// `binary_search(policy, keys, value[, compare][, into])` returns whether some key is equivalent to `value`. `keys`
/// must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto binary_search(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::search_one_value<detail::binary_search_kind::presence>(detail::checks(policy, "binary_search"), keys,
                                                                        value, options...);
}

/// Sets `out[i]` to whether some key is equivalent to `values[i]`. `keys` must be sorted by `compare`. `out` must be at
/// least as long as `values`. It may be `values` itself, but must not overlap an input otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE void binary_search(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                    Compare compare = {}) {
  detail::search_each_value<detail::binary_search_kind::presence>(detail::checks(policy, "binary_search"), keys, values,
                                                                  out, compare);
}

/// `equal_range(policy, keys, value[, compare][, into])` returns the lower and the upper bound of `value`, as a
/// `std::pair` of indices. `keys` must be sorted by `compare`. The target of `into` is any pair of integers.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow.
template <execution_policy Policy, input_range Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...> && detail::not_first_and_last<Keys, T>
WEFT_HOST_DEVICE auto equal_range(const Policy& policy, const Keys& keys, T value, Options... options) {
  return detail::search_one_value<detail::binary_search_kind::both>(detail::checks(policy, "equal_range"), keys, value,
                                                                    options...);
}

/// Returns the index of the first item that does not satisfy `predicate`, or the length if all do. The items that
/// satisfy it must come before all others.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow.
template <execution_policy Policy, input_range In, class Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_point(const Policy& policy, const In& in, Predicate predicate, Result result = {}) {
  return detail::search_one_value<detail::binary_search_kind::lower>(
      detail::checks(policy, "partition_point"), in, detail::none{}, detail::precedes_if<Predicate>{{predicate}},
      result);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `lower_bound(policy, first, last, value[, compare][, into])` returns an iterator to the first key that is not less
/// than `value`, or `last`. `into` stores its index. The keys must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow.
template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto lower_bound(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::lower_bound(policy, detail::between("lower_bound", first, last), value, options...,
                           detail::as_iterator_result(detail::returned{}, first));
}

/// Sets `out[i]` to the first index in [first, last) whose key is not less than `values_first[i]`, and returns the end
/// of the output. The keys must be sorted by `compare`. The output may replace the values, but must not overlap the
/// keys.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap, unreachable
/// memory or an output type that is too narrow.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out lower_bound(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                 const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("lower_bound", values_first, values_last);
  weft::lower_bound(policy, detail::between("lower_bound", first, last), values, values.with_begin(out), compare);
  return out + values.size();
}

/// `upper_bound(policy, first, last, value[, compare][, into])` returns an iterator to the first key that is greater
/// than `value`, or `last`. `into` stores its index. The keys must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow.
template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto upper_bound(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::upper_bound(policy, detail::between("upper_bound", first, last), value, options...,
                           detail::as_iterator_result(detail::returned{}, first));
}

/// Sets `out[i]` to the first index in [first, last) whose key is greater than `values_first[i]`, and returns the end
/// of the output. The keys must be sorted by `compare`. The output may replace the values, but must not overlap the
/// keys.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap, unreachable
/// memory or an output type that is too narrow.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out upper_bound(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                 const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("upper_bound", values_first, values_last);
  weft::upper_bound(policy, detail::between("upper_bound", first, last), values, values.with_begin(out), compare);
  return out + values.size();
}

/// `binary_search(policy, first, last, value[, compare][, into])` returns whether some key is equivalent to `value`.
/// The keys must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first` or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto binary_search(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::binary_search(policy, detail::between("binary_search", first, last), value, options...);
}

/// Sets `out[i]` to whether some key in [first, last) is equivalent to `values_first[i]`, and returns the end of the
/// output. The keys must be sorted by `compare`. The output may replace the values, but must not overlap the keys.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          detail::operation Compare = std::less<>>
WEFT_HOST_DEVICE Out binary_search(const Policy& policy, Keys first, const Keys& last, Values values_first,
                                   const Values& values_last, Out out, Compare compare = {}) {
  const auto values = detail::between("binary_search", values_first, values_last);
  weft::binary_search(policy, detail::between("binary_search", first, last), values, values.with_begin(out), compare);
  return out + values.size();
}

/// `equal_range(policy, first, last, value[, compare][, into])` returns the lower and the upper bound of `value`, as a
/// pair of iterators. `into` stores their indices. The keys must be sorted by `compare`.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow.
template <execution_policy Policy, detail::random_access Keys, class T, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto equal_range(const Policy& policy, Keys first, const Keys& last, T value, Options... options) {
  return weft::equal_range(policy, detail::between("equal_range", first, last), value, options...,
                           detail::as_iterator_result(detail::returned{}, first));
}

/// Returns an iterator to the first item of [first, last) that does not satisfy `predicate`, or `last`. `into` stores
/// its index. The items that satisfy it must come before all others.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow.
template <execution_policy Policy, detail::random_access In, class Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_point(const Policy& policy, In first, const In& last, Predicate predicate,
                                      Result result = {}) {
  return weft::partition_point(policy, detail::between("partition_point", first, last), predicate,
                               detail::as_iterator_result(result, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
