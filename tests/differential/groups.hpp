// Random cases of grouping, joins and the hash map.
#pragma once

#include <map>
#include <weft/group.hpp>
#include <weft/hash_map.hpp>

#include "differential/random_case.hpp"
#include "group/oracle.hpp"

namespace weft_test::differential {

template <class Key, class Policy>
struct group_cases {
  using Case = random_case<Policy>;
  using Keys = std::vector<Key>;

  // Any distribution, with its keys repeated any number of times.
  static Keys keys(Case& c, std::int64_t n) {
    Keys drawn = c.template keys<Key>(n);
    if (c.below(2) == 0) return drawn;
    const Keys pool(drawn.begin(), drawn.begin() + std::min(n, 1 + c.length()));
    for (Key& key : drawn) key = pool[c.below(std::ssize(pool))];
    return drawn;
  }

  static void group_by(Case& c) {
    const Keys rows = keys(c, c.length());
    const auto values = c.template keys<Key>(std::ssize(rows));
    const auto expected = grouped_by_map(rows, values);
    auto out_keys = c.template poisoned<Key>(expected.keys.size());
    auto totals = c.template poisoned<Key>(expected.keys.size());
    EXPECT_EQ(weft::group_by(c.policy(), c.upload(rows), c.upload(values), out_keys, totals),
              std::ssize(expected.keys));
    EXPECT_TRUE(same_bits(out_keys.to_host(), expected.keys));
    EXPECT_TRUE(same_bits(totals.to_host(), expected.totals));
  }

  // One side is short, which bounds the pairs and the oracle's time.
  static void join(Case& c) {
    Keys left = keys(c, c.length(14));
    Keys right = keys(c, c.length(8));
    for (Key& key : right) key = left.empty() || c.below(2) == 0 ? key : left[c.below(std::ssize(left))];
    if (c.below(2) == 0) left.swap(right);
    const auto kind = static_cast<weft::join_kind>(c.below(3));
    const row_pairs expected = joined_by_loops(left, right, kind);
    auto left_rows = c.template poisoned<std::int64_t>(expected.left.size());
    auto right_rows = c.template poisoned<std::int64_t>(expected.left.size());
    EXPECT_EQ(weft::join(c.policy(), c.upload(left), c.upload(right), left_rows, right_rows, kind),
              std::ssize(expected.left));
    EXPECT_TRUE(same_bits(left_rows.to_host(), expected.left));
    EXPECT_TRUE(same_bits(right_rows.to_host(), expected.right));
  }

  static void hash_map(Case& c) {
    const Keys rows = keys(c, c.length());
    const Keys values = c.template keys<Key>(std::ssize(rows));
    const Keys erased(rows.begin(), rows.begin() + c.below(std::ssize(rows) / 2 + 1));
    std::map<Key, Key> expected;
    for (std::size_t i = 0; i < rows.size(); ++i) expected.emplace(rows[i], values[i]);
    weft::hash_map<Key, Key> map;
    EXPECT_EQ(map.insert(c.policy(), c.upload(rows), c.upload(values)), std::ssize(expected));
    map.erase(c.policy(), c.upload(erased));
    for (const Key key : erased) expected.erase(key);
    Keys answers;
    for (const Key key : rows) answers.push_back(expected.contains(key) ? expected[key] : 7);
    auto found = c.template poisoned<Key>(rows.size());
    map.find(c.policy(), c.upload(rows), found, 7);
    EXPECT_TRUE(same_bits(found.to_host(), answers));
  }
};

template <class Key, class Policy>
void add_group_algorithms(const std::string& type, std::vector<algorithm<Policy>>& all) {
  using cases = group_cases<Key, Policy>;
  all.insert(all.end(), {{"group_by of " + type, cases::group_by},
                         {"join of " + type, cases::join},
                         {"hash_map of " + type, cases::hash_map}});
}

}  // namespace weft_test::differential
