// The standard library's answers for groupings and joins.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>
#include <weft/join.hpp>

#include "support/sorting.hpp"

namespace weft_test {

template <class Key, class Total>
struct groups {
  std::vector<Key> keys;
  std::vector<Total> totals;
};

template <class Key, class Value, class Op = std::plus<>, class Compare = std::less<>>
groups<Key, Value> grouped_by_map(const std::vector<Key>& keys, const std::vector<Value>& values, Op op = {},
                                  Compare compare = {}) {
  std::map<Key, Value, Compare> totals(compare);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [at, is_new] = totals.emplace(keys[i], values[i]);
    if (!is_new) at->second = op(at->second, values[i]);
  }
  groups<Key, Value> listed;
  for (const auto& [key, total] : totals) {
    listed.keys.push_back(key);
    listed.totals.push_back(total);
  }
  return listed;
}

struct row_pairs {
  std::vector<std::int64_t> left;
  std::vector<std::int64_t> right;

  void add(std::int64_t left_row, std::int64_t right_row) {
    left.push_back(left_row);
    right.push_back(right_row);
  }
};

// `for_each_match(left_row, visit)` gives a row's matches in order.
template <class Matches>
row_pairs pairs_from(std::int64_t left_rows, std::int64_t right_rows, weft::join_kind kind, Matches for_each_match) {
  row_pairs pairs;
  std::vector<bool> is_matched(right_rows);
  for (std::int64_t row = 0; row < left_rows; ++row) {
    const std::size_t before = pairs.left.size();
    for_each_match(row, [&](std::int64_t match) {
      pairs.add(row, match);
      is_matched[match] = true;
    });
    if (pairs.left.size() == before && kind != weft::join_kind::inner) pairs.add(row, -1);
  }
  for (std::int64_t row = 0; row < right_rows && kind == weft::join_kind::full; ++row) {
    if (!is_matched[row]) pairs.add(-1, row);
  }
  return pairs;
}

template <class Left, class Right, class Equal = std::equal_to<>>
row_pairs joined_by_loops(const std::vector<Left>& left, const std::vector<Right>& right, weft::join_kind kind,
                          Equal equal = {}) {
  return pairs_from(std::ssize(left), std::ssize(right), kind, [&](std::int64_t row, auto visit) {
    for (std::int64_t other = 0; other < std::ssize(right); ++other) {
      if (equal(left[row], right[other])) visit(other);
    }
  });
}

template <class Key>
row_pairs joined_by_map(const std::vector<Key>& left, const std::vector<Key>& right, weft::join_kind kind) {
  std::multimap<Key, std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(right); ++row) rows.emplace(right[row], row);
  return pairs_from(std::ssize(left), std::ssize(right), kind, [&](std::int64_t row, auto visit) {
    for (auto [at, end] = rows.equal_range(left[row]); at != end; ++at) visit(at->second);
  });
}

// `n` keys out of `distinct` that are spread over all bits.
template <class Key>
std::vector<Key> keys_among(std::size_t n, std::uint64_t distinct, std::uint64_t seed = 1) {
  std::vector<Key> keys;
  for (const std::uint64_t bits : random_values<std::uint64_t>(n, seed))
    keys.push_back(static_cast<Key>(spread(bits % distinct)));
  return keys;
}

// Keys that collide under common hash functions: those that keep low bits, fold the halves, or multiply by the golden
// ratio.
inline constexpr auto colliding_keys = std::to_array<distribution>({
    {"multiples of 2^32", [](auto i, auto) { return i << 32; }},
    {"multiples of 2^44", [](auto i, auto) { return i << 44; }},
    {"equal halves", [](auto i, auto) { return i << 32 | i; }},
    {"against Fibonacci hashing", [](auto i, auto) { return i * 0xf1de83e19937733d; }},
});

}  // namespace weft_test
