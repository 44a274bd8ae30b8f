#include <algorithm>
#include <iterator>
#include <span>
#include <weft/sets.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

// The low bits tell equivalent keys apart, so a test sees which of them was taken.
struct by_high_bits {
  WEFT_HOST_DEVICE bool operator()(std::int64_t a, std::int64_t b) const { return a >> 32 < b >> 32; }
};

std::vector<std::int64_t> multiset(std::size_t n, int distinct, int seed) {
  auto keys = random_integers<std::int64_t>(n, 1, distinct, seed);
  std::ranges::sort(keys);
  for (std::size_t i = 0; i < n; ++i) keys[i] = keys[i] << 32 | static_cast<std::int64_t>(2 * i + seed);
  return keys;
}

WEFT_TYPED_SUITE(Sets, policies_and_seq);

TYPED_TEST(Sets, TakeTheSameItemsAsTheStandardLibrary) {
  for (const auto& [left_n, right_n] : {std::pair{0, 0}, {0, 9}, {9, 0}, {1, 70001}, {5000, 5001}, {300007, 100003}}) {
    for (const int distinct : {1, 7, 3000, 1000000}) {
      const auto a = multiset(left_n, distinct, 0);
      const auto b = multiset(right_n, distinct, 1);
      const auto left = this->upload(a);
      const auto right = this->upload(b, 1);
      auto out = this->template poisoned<std::int64_t>(a.size() + b.size());
      const auto check = [&](auto standard, std::int64_t count) {
        std::vector<std::int64_t> expected;
        standard(a, b, std::back_inserter(expected), by_high_bits{});
        EXPECT_TRUE(same_bits(front_of(out, count), expected)) << a.size() << " and " << b.size() << " of " << distinct;
      };
      const auto& ex = this->policy();
      check(std::ranges::set_union, weft::set_union(ex, left, right, out, by_high_bits{}));
      check(std::ranges::set_intersection, weft::set_intersection(ex, left, right, out, by_high_bits{}));
      check(std::ranges::set_difference, weft::set_difference(ex, left, right, out, by_high_bits{}));
      check(std::ranges::set_symmetric_difference,
            weft::set_symmetric_difference(ex, left, right, out, by_high_bits{}));
    }
  }
}

// Too large to pass through shared memory.
struct padded_key {
  std::int64_t key;
  std::int64_t padding[9];
  WEFT_HOST_DEVICE bool operator<(const padded_key& other) const { return key < other.key; }
};

TYPED_TEST(Sets, TakeKeysOfAnySize) {
  const auto check = [&]<class Key>(const std::vector<Key>& a, const std::vector<Key>& b) {
    std::vector<Key> expected;
    std::ranges::set_symmetric_difference(a, b, std::back_inserter(expected), std::less<>{});
    auto out = this->template poisoned<Key>(a.size() + b.size());
    const std::int64_t count = weft::set_symmetric_difference(this->policy(), this->upload(a), this->upload(b), out);
    EXPECT_TRUE(same_bits(front_of(out, count), expected));
  };
  const auto sorted = [](std::size_t n, int distinct) {
    auto keys = random_integers<int>(n, 0, distinct);
    std::ranges::sort(keys);
    return keys;
  };
  const auto padded = [&](std::size_t n) {
    std::vector<padded_key> keys;
    for (const int key : sorted(n, 9000)) keys.push_back({key, {key}});
    return keys;
  };
  check(sorted(4000003, 2000000), sorted(3000001, 2000000));  // over a thousand tiles
  check(padded(20011), padded(9001));
}

TYPED_TEST(Sets, KeysOutOfOrderStayWithinTheOutput) {
  auto out = this->template poisoned<int>(100003);
  const auto left = this->upload(random_integers<int>(100003, 0, 999));
  const auto right = this->upload(random_integers<int>(200003, 0, 999));
  EXPECT_LE(weft::set_difference(this->policy(), left, right, out), 100003);
  EXPECT_EQ(out.to_host().size(), 100003U);  // reading it checks the canaries
}

}  // namespace
}  // namespace weft_test
