// Random cases of the algorithms that compare, on keys whose `<` is missing or is not a strict weak order.
#pragma once

#include <algorithm>
#include <utility>
#include <weft/weft.hpp>

#include "differential/random_case.hpp"
#include "support/numbers.hpp"

namespace weft_test::differential {

// Each kind makes a key from random bits, and gives it a rank that the standard library can compare.
struct any_float {
  static float make(std::uint64_t random) { return any_real(random); }
  static std::int64_t rank(float key) { return rank_of(key); }
};

struct any_wrapper {
  static wrapper make(std::uint64_t random) { return wrapper(any_real(random)); }
  static std::int64_t rank(wrapper key) { return rank_of(static_cast<float>(key)); }
};

struct any_int128 {
  static __int128_t make(std::uint64_t random) {
    return static_cast<__int128_t>(static_cast<__uint128_t>(random % 5 << 62) << 64 | random);
  }
  static __int128_t rank(__int128_t key) { return key; }
};

struct any_row {
  using row = weft::tuple<float, float>;
  static row make(std::uint64_t random) { return {any_real(random | 1), any_real(spread(random))}; }
  static auto rank(const row& key) { return std::pair(rank_of(weft::get<0>(key)), rank_of(weft::get<1>(key))); }
};

template <class Kind, class Policy>
struct order_cases {
  using Case = random_case<Policy>;
  using Key = decltype(Kind::make(0));
  using Keys = std::vector<Key>;

  static bool before(const Key& a, const Key& b) { return Kind::rank(a) < Kind::rank(b); }
  static bool after(const Key& a, const Key& b) { return before(b, a); }

  static Keys draw(Case& c) {
    Keys keys;
    for (const std::uint64_t key : c.template keys<std::uint64_t>(c.length())) keys.push_back(Kind::make(spread(key)));
    return keys;
  }

  static void sort_by_key(Case& c) {
    const Keys keys = draw(c);
    const auto order = stable_order(keys, before);
    auto sorted = c.upload(keys);
    auto values = c.upload(positions(keys.size()));
    weft::sort_by_key(c.policy(), sorted, values);
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, order)));
    EXPECT_TRUE(same_bits(values.to_host(), order));
  }

  static void merge(Case& c) {
    const Keys left = stably_sorted(draw(c), before);
    const Keys right = stably_sorted(draw(c), before);
    Keys expected(left.size() + right.size());
    auto out = c.template poisoned<Key>(expected.size());
    std::merge(left.begin(), left.end(), right.begin(), right.end(), expected.begin(), before);
    weft::merge(c.policy(), c.upload(left), c.upload(right), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
    expected.erase(std::set_union(left.begin(), left.end(), right.begin(), right.end(), expected.begin(), before),
                   expected.end());
    EXPECT_TRUE(same_bits(front_of(out, weft::set_union(c.policy(), c.upload(left), c.upload(right), out)), expected));
  }

  static void search(Case& c) {
    const Keys keys = draw(c);
    const Keys sorted = stably_sorted(keys, before);
    const Key wanted = Kind::make(spread(c.below(100)));
    EXPECT_EQ(weft::max_element(c.policy(), c.upload(keys)),
              std::max_element(keys.begin(), keys.end(), before) - keys.begin());
    EXPECT_EQ(weft::lower_bound(c.policy(), c.upload(sorted), wanted),
              std::lower_bound(sorted.begin(), sorted.end(), wanted, before) - sorted.begin());
  }

  static void top_k(Case& c) {
    const Keys keys = draw(c);
    auto order = stable_order(keys, after);
    order.resize(std::min(c.length(10), std::ssize(keys)));
    auto best = c.template poisoned<Key>(order.size());
    auto indices = c.template poisoned<std::uint32_t>(order.size());
    weft::top_k(c.policy(), c.upload(keys), best, indices);
    EXPECT_TRUE(same_bits(indices.to_host(), order));
  }
};

template <class Kind, class Policy>
void add_order_algorithms(const std::string& type, std::vector<algorithm<Policy>>& all) {
  using cases = order_cases<Kind, Policy>;
  all.insert(all.end(), {{"sort_by_key of " + type, cases::sort_by_key},
                         {"merge of " + type, cases::merge},
                         {"search of " + type, cases::search}});
  if constexpr (std::is_same_v<Kind, any_float> || std::is_same_v<Kind, any_row>)  // top-k is slow to build
    all.push_back({"top_k of " + type, cases::top_k});
}

}  // namespace weft_test::differential
