// Shifting a range toward one end, which is a compaction that drops the items nearest to that end.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/compact/arguments.hpp>
#include <weft/detail/memory/buffer.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

struct is_at_least {
  std::int64_t low;
  WEFT_HOST_DEVICE bool operator()(std::int64_t index) const { return index >= low; }
};

template <host_policy Policy, class Items, class Kept>
WEFT_HOST_DEVICE void compact_without_count(const Policy& policy, const Items& items, length n, const Kept& kept) {
  detail::compact<placement::in_place>(policy, items, n, std::identity{}, kept, none{}, returned{});
}

template <cuda_policy Policy, class Items, class Kept>
void compact_without_count(const Policy& policy, const Items& items, length n, const Kept& kept) {
  const auto count = detail::scratch<std::int64_t>(policy, 1);
  detail::compact<placement::in_place>(policy, items, n, std::identity{}, kept, none{}, weft::into(count.data()));
}

template <execution_policy Policy, class View>
WEFT_HOST_DEVICE void drop_first(const checks<Policy>& check, const View& view, length n, std::int64_t count) {
  detail::require_at_least({check.call(), "count"}, count, 0);
  if (count == 0 || count >= n.bound) return;
  detail::compact_without_count(check.policy(), columns{detail::transformed(is_at_least{count}, index_view{0}), view},
                                n, columns{discard_view{}, view});
}

}  // namespace detail

/// Moves each item of `range` from index `count` on by that many places toward the front. The last `count` elements are
/// left valid but unspecified. A `count` of the range's length or more does nothing.
/// Does not wait for the GPU. Throws std::invalid_argument for a negative `count` or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range>
WEFT_HOST_DEVICE void shift_left(const Policy& policy, Range&& range, std::int64_t count) {
  const detail::checks check(policy, "shift_left");
  const auto items = check.output("range", range);
  detail::drop_first(check, items.view, items.n, count);
}

/// Moves each item of `range` but the last `count` by that many places toward the end. The first `count` elements are
/// left valid but unspecified. A `count` of the range's length or more does nothing.
/// Does not wait for the GPU. Throws std::invalid_argument for a negative `count` or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range>
WEFT_HOST_DEVICE void shift_right(const Policy& policy, Range&& range, std::int64_t count) {
  const detail::checks check(policy, "shift_right");
  const auto items = check.output("range", range);
  detail::drop_first(check,
                     detail::reversed<detail::has_stored_length<std::remove_cvref_t<Range>>>(items.view, items.n),
                     items.n, count);
}

// Iterator overloads, with the standard library's argument order and return values.

/// Moves the items of [first, last) by `count` places toward `first`, and returns the end of those that remain.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, a negative `count` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator>
WEFT_HOST_DEVICE Iterator shift_left(const Policy& policy, Iterator first, const Iterator& last, std::int64_t count) {
  const auto range = detail::between("shift_left", first, last);
  weft::shift_left(policy, range, count);
  return first + detail::max<std::int64_t>(range.size() - count, 0);
}

/// Moves the items of [first, last) by `count` places toward `last`, and returns the start of those that remain.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, a negative `count` or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator>
WEFT_HOST_DEVICE Iterator shift_right(const Policy& policy, Iterator first, const Iterator& last, std::int64_t count) {
  const auto range = detail::between("shift_right", first, last);
  weft::shift_right(policy, range, count);
  return first + detail::min(count, range.size());
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
