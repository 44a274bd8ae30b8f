// Joins and membership, on keys in any order.
//
// Keys are numbers, or tuples, pairs or arrays of them. No key is reserved. All NaNs are one key, and so are both
// zeros. The two sides' keys may differ in type, if one type holds every value of the other.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/detail/backend/expand_rows.hpp>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/mistakes.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/group/join_pairs.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// Which rows without a match a join keeps: none, those of the left side, or those of both. Their partner is row -1.
enum class join_kind : std::uint8_t { inner, left, full };

namespace detail {

template <class... Options>
concept kind_and_result =
    trailing_options<1, Options...> && ((std::same_as<Options, join_kind> || destination<Options>) && ...);

template <execution_policy Policy, class Left, class Right>
join_pairs<Policy> pairs_of(const checks<Policy>& check, const checked_range<Left>& left,
                            const checked_range<Right>& right, join_kind kind) {
  if (kind > join_kind::full)
    detail::reject({check.call(), "kind"}, "is ", static_cast<int>(kind), ", which is no join_kind");
  return {check.policy(), left, right, kind != join_kind::inner, kind == join_kind::full};
}

// An unsigned type gets its maximum for row -1, so that must be no row.
template <class Rows, class Keys>
void require_rows_fit(const limited_range<Rows>& rows, const checked_range<Keys>& keys, bool may_lack_row) {
  using Row = first_given_t<value_t<Rows>, std::int64_t>;
  static_assert(integer<Row>, "weft: a join writes its rows as integers");
  detail::require_type_holds<Row>(rows.argument_name, keys.n.bound - (may_lack_row && !is_signed<Row> ? 0 : 1), keys.n);
}

struct has_representative {
  WEFT_HOST_DEVICE bool operator()(right_row row) const { return row != no_row; }
};

}  // namespace detail

/// `join(policy, left_keys, right_keys, left_rows, right_rows[, kind][, into])` writes each pair of rows whose keys are
/// equal, by left row and then by right row, and returns how many there are. A full join ends with the unmatched right
/// rows. The outputs need room only for the pairs, which `join_size` counts, and must overlap no other range. The right
/// side is hashed, so it should be the smaller. It can have 2^32 - 2 rows.
/// Waits for the count unless given `into`. Throws std::invalid_argument for a narrow type, overlap, unreachable memory
/// or a short output, std::overflow_error if `into` cannot hold the count (the last two, on the GPU, at the next wait),
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, output_range LeftRows,
          output_range RightRows, class... Options>
  requires detail::kind_and_result<Options...>
auto join(const Policy& policy, const LeftKeys& left_keys, const RightKeys& right_keys, LeftRows&& left_rows,
          RightRows&& right_rows, Options... options) {
  const detail::checks check(policy, "join");
  const join_kind kind = detail::option_or(join_kind::inner, options...);
  const auto left = check.input("left_keys", left_keys);
  const auto right = check.input("right_keys", right_keys);
  const auto to_left = check.output_up_to("left_rows", left_rows, {detail::max_range_length});
  const auto to_right = check.output_up_to("right_rows", right_rows, {detail::max_range_length});
  to_left.require_disjoint_from(left, right);
  to_right.require_disjoint_from(left, right, to_left);
  detail::require_rows_fit(to_left, left, kind == join_kind::full);
  detail::require_rows_fit(to_right, right, kind != join_kind::inner);
  const auto count = check.template result_for<std::int64_t>(options...);

  const auto pairs = detail::pairs_of(check, left, right, kind);
  using Write = detail::write_pair<decltype(to_left.view), decltype(to_right.view)>;
  return detail::expand_rows(policy, pairs.pairs_of_sources(), pairs.source_count(),
                             Write{pairs.sources(), to_left.view, to_right.view},
                             to_left.room.or_smaller(to_right.room), count);
}

/// `join_size(policy, left_keys, right_keys[, kind][, into])` returns the number of pairs that `join` would write. Its
/// time grows with the keys, and not with that number.
/// Waits for the count unless given `into`. Throws std::invalid_argument for unreachable memory or a right side of over
/// 2^32 - 2 rows, std::overflow_error if `into` cannot hold the count (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, class... Options>
  requires detail::kind_and_result<Options...>
auto join_size(const Policy& policy, const LeftKeys& left_keys, const RightKeys& right_keys, Options... options) {
  const detail::checks check(policy, "join_size");
  const auto left = check.input("left_keys", left_keys);
  const auto right = check.input("right_keys", right_keys);
  const auto count = check.template result_for<std::int64_t>(options...);
  const auto pairs = detail::pairs_of(check, left, right, detail::option_or(join_kind::inner, options...));
  return detail::reduce(policy, pairs.pairs_of_sources(), pairs.source_count(), std::int64_t{0}, std::plus<>{}, count);
}

/// Sets `flags[i]` to whether `keys[i]` is among the keys of `set`, which may repeat, and can be 2^32 - 2. `flags` must
/// be at least as long as `keys`, and must overlap neither. Does not wait for the GPU. Throws std::invalid_argument for
/// a wrong length, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Set, output_range Flags>
void is_in(const Policy& policy, const Keys& keys, const Set& set, Flags&& flags) {
  const detail::checks check(policy, "is_in");
  const auto sought = check.input("keys", keys);
  const auto members = check.input("set", set);
  const auto to = check.output("flags", flags, sought.n);
  to.require_disjoint_from(sought, members);
  const detail::matched_rows matched(policy, sought, members, false);
  detail::map(policy, detail::transformed(detail::has_representative{}, matched.of_left.data()), to.view, sought.n);
}

WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, is_in, join, join_size)

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
