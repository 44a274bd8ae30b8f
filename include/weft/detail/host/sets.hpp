// Operations on sorted multisets, on the host. Balanced path keeps each key in the same chunk as its match, so each
// chunk runs the serial algorithm.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/balanced_path.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/host/merge.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// Calls `put(items, index, rank)` for each item that the rule keeps, and returns how many there are.
template <class Left, class Right, class Compare, class Put>
WEFT_HOST_DEVICE std::int64_t apply_rule(set_rule rule, run_of<Left> left, run_of<Right> right, Compare& compare,
                                         const Put& put) {
  std::int64_t count = 0;
  while (left.begin < left.end && right.begin < right.end) {
    if (host::right_comes_first(left.items, left.begin, right.items, right.begin, compare)) {
      if (rule.right_only) put(right.items, right.begin, count++);
      ++right.begin;
    } else {
      const bool matched = !host::right_comes_first(right.items, right.begin, left.items, left.begin, compare);
      if (matched ? rule.matched : rule.left_only) put(left.items, left.begin, count++);
      ++left.begin;
      right.begin += matched ? 1 : 0;
    }
  }
  for (; rule.left_only && left.begin < left.end; ++left.begin) put(left.items, left.begin, count++);
  for (; rule.right_only && right.begin < right.end; ++right.begin) put(right.items, right.begin, count++);
  return count;
}

// Returns the point on the balanced path nearest to where a merge has written `outputs` items.
template <class Left, class Right, class Compare>
path_point<std::int64_t> split_between_matches(run_of<Left> left, run_of<Right> right, std::int64_t outputs,
                                               Compare& compare) {
  const std::int64_t taken = host::taken_from_left(left, right, outputs, compare);
  return detail::balanced_path<std::int64_t>(
      {taken, outputs - taken}, {left.end, right.end},
      [&](std::int64_t i, std::int64_t j) { return host::right_comes_first(right.items, j, left.items, i, compare); },
      [&](std::int64_t i, std::int64_t j) { return host::right_comes_first(left.items, i, right.items, j, compare); });
}

}  // namespace host

// The result is the number of items written.
template <sequential_policy Policy, class Left, class Right, class Out, class Compare, destination Result>
WEFT_HOST_DEVICE auto set_operation(const Policy& /*policy*/, set_rule rule, const Left& left, length left_n,
                                    const Right& right, length right_n, const Out& out, Compare compare,
                                    const Result& result, const output_room& room) {
  const auto put = [&](const auto& from, std::int64_t i, std::int64_t rank) {
    if (rank < room.size) host::copy_item(from, i, out, rank);
  };
  const std::int64_t total = host::apply_rule(rule, host::run_of<Left>{left, 0, left_n.read()},
                                              host::run_of<Right>{right, 0, right_n.read()}, compare, put);
  room.require(total);
  return detail::deliver_value(result, total);
}

template <host_policy Policy, class Left, class Right, class Out, class Compare, destination Result>
auto set_operation(const Policy& policy, set_rule rule, const Left& left, length left_n, const Right& right,
                   length right_n, const Out& out, Compare compare, const Result& result, const output_room& room) {
  const host::run_of<Left> all_left{left, 0, left_n.read()};
  const host::run_of<Right> all_right{right, 0, right_n.read()};
  const host::chunks pieces(all_left.end + all_right.end, host::min_merge_chunk_items, host::max_merge_chunks);

  std::array<path_point<std::int64_t>, host::max_merge_chunks + 1> splits{};
  for (std::int64_t c = 0; c < pieces.count(); ++c) {
    const auto split = host::split_between_matches(all_left, all_right, pieces[c].end, compare);
    // The split points must ascend even if the inputs are not sorted.
    splits[c + 1] = {max(split.left, splits[c].left), max(split.right, splits[c].right)};
  }
  const auto apply_to = [&](std::int64_t c, const auto& put) {
    return host::apply_rule(rule, host::run_of<Left>{left, splits[c].left, splits[c + 1].left},
                            host::run_of<Right>{right, splits[c].right, splits[c + 1].right}, compare, put);
  };

  std::array<std::int64_t, host::max_merge_chunks + 1> starts{};
  host::run(policy, pieces,
            [&](host::chunk piece) { starts[piece.index] = apply_to(piece.index, [](const auto&...) {}); });
  std::int64_t total = 0;
  for (std::int64_t& start : starts) total += std::exchange(start, total);
  room.require(total);
  host::run(policy, pieces, [&](host::chunk piece) {
    apply_to(piece.index, [&](const auto& from, std::int64_t i, std::int64_t rank) {
      const std::int64_t place = starts[piece.index] + rank;
      // An inconsistent comparator may keep more items now than when they were counted.
      if (place < starts[piece.index + 1]) host::copy_item(from, i, out, place);
    });
  });
  return detail::deliver_value(result, total);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
