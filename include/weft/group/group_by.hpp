// Reducing the rows of each distinct key, wherever they lie.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/group/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// `values` is a checked range, or a view that reads no memory.
template <class T, execution_policy Policy, class Keys, class Values, class Flags, class OutKeys, class OutValues,
          class Op, class Result>
auto group_pairs(const checks<Policy>& check, const checked_range<Keys>& keys, const checked_range<Values>& values,
                 const checked_range<Flags>& flags, OutKeys& out_keys, const char* values_name, OutValues& out_values,
                 const Op& op, const Result& result) {
  static_assert(!std::same_as<T, none>, "weft: give the __device__ lambda that makes the values a return type");
  static_assert(bytewise_copyable<T>, "weft: a grouping copies its values as bytes, which this type does not allow");
  using Key = key_of_view<Keys>;
  const auto to_keys = check.output_up_to("out_keys", out_keys, keys.n);
  const auto to_values = check.output_up_to(values_name, out_values, keys.n);
  to_keys.require_disjoint_from(keys, values, flags);
  to_values.require_disjoint_from(keys, values, flags, to_keys);
  const columns out{to_keys.view, to_values.view};
  return detail::reduce_groups<group_order::rising, T>(
      check.policy(), columns{detail::ordered_keys<Key>(keys.view), detail::typed_as<T>(values.view)}, flags.view,
      keys.n, op, write_group<Key, std::remove_const_t<decltype(out)>>{out}, to_keys.room.or_smaller(to_values.room),
      result);
}

struct ignore_group {
  WEFT_HOST_DEVICE void operator()(const auto&... /*group*/) const {}
};

}  // namespace detail

/// `group_by(policy, keys, values, out_keys, out_values[, op...][, where][, into])` writes each distinct key, rising,
/// and the total of its values, and returns the number of groups. `op` is + by default, and must be associative and
/// commute. Zipped values take one operator for each column. `values` must be as long as `keys`. The outputs need room
/// only for the groups, and must overlap no other range. Waits for the count unless given `into`. Throws
/// std::invalid_argument for a wrong length, overlap, unreachable memory or a short output (on the GPU, at the next
/// wait), and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Values, output_range OutKeys, output_range OutValues,
          class... Options>
auto group_by(const Policy& policy, const Keys& keys, const Values& values, OutKeys&& out_keys, OutValues&& out_values,
              const Options&... options) {
  using T = detail::accumulator_t<detail::none, detail::range_value_t<const Values>, detail::range_value_t<OutValues>>;
  const detail::checks check(policy, "group_by");
  const auto from_keys = check.input("keys", keys);
  const auto from_values = check.input("values", values, from_keys);
  return detail::group_pairs<T>(check, from_keys, from_values, detail::flags_in(check, from_keys, options...), out_keys,
                                "out_values", out_values, detail::operator_in<T, sizeof...(Options)>(options...),
                                check.count_of(from_keys.n, detail::destination_in(options...)));
}

/// `value_counts(policy, keys, out_keys, counts[, where][, into])` writes each distinct key, rising, and how many rows
/// have it, and returns the number of distinct keys. The outputs need room only for those, and must overlap no other
/// range. The type of `counts` must be able to count all the keys.
/// Waits for the count unless given `into`. Throws std::invalid_argument for a narrow type, overlap, unreachable memory
/// or a short output (on the GPU, at the next wait), and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, output_range OutKeys, output_range Counts, class... Options>
  requires detail::filter_and_result<Options...>
auto value_counts(const Policy& policy, const Keys& keys, OutKeys&& out_keys, Counts&& counts,
                  const Options&... options) {
  using Given = detail::range_value_t<Counts>;
  using Count = std::conditional_t<detail::word_integer<Given> && sizeof(Given) <= 4, std::uint32_t, std::uint64_t>;
  const detail::checks check(policy, "value_counts");
  const auto from = check.input("keys", keys);
  detail::require_type_holds<Given>({check.call(), "counts"}, from.n.bound, from.n);
  const detail::checked_range<detail::repeat_view<Count>> ones{from.argument_name, {1}, from.n};
  return detail::group_pairs<Count>(check, from, ones, detail::flags_in(check, from, options...), out_keys, "counts",
                                    counts, std::plus<>{}, check.count_of(from.n, detail::destination_in(options...)));
}

/// `distinct(policy, keys, out[, where][, into])` writes each distinct key, rising, and returns their number. `out`
/// needs room only for those, and must not overlap the keys. Waits for the count unless given `into`. Throws
/// std::invalid_argument for overlap, unreachable memory or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, output_range Out, class... Options>
  requires detail::filter_and_result<Options...>
auto distinct(const Policy& policy, const Keys& keys, Out&& out, const Options&... options) {
  const detail::checks check(policy, "distinct");
  const auto from = check.input("keys", keys);
  const auto flags = detail::flags_in(check, from, options...);
  const auto to = check.output_up_to("out", out, from.n);
  to.require_disjoint_from(from, flags);
  using Key = detail::key_of_view<decltype(from.view)>;
  return detail::reduce_groups<detail::group_order::rising, detail::none>(
      policy, detail::columns{detail::ordered_keys<Key>(from.view)}, flags.view, from.n, detail::none{},
      detail::write_group<Key, detail::columns<decltype(to.view)>>{{to.view}}, to.room,
      check.count_of(from.n, detail::destination_in(options...)));
}

/// `distinct_count(policy, keys[, where][, into])` returns the exact number of distinct keys.
/// Waits for the count unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::filter_and_result<Options...>
auto distinct_count(const Policy& policy, const Keys& keys, const Options&... options) {
  const detail::checks check(policy, "distinct_count");
  const auto from = check.input("keys", keys);
  return detail::reduce_groups<detail::group_order::any, detail::none>(
      policy, detail::columns{detail::ordered_keys<detail::key_of_view<decltype(from.view)>>(from.view)},
      detail::flags_in(check, from, options...).view, from.n, detail::none{}, detail::ignore_group{}, {},
      check.count_of(from.n, detail::destination_in(options...)));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
