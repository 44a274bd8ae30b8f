// Whatever a comparator says, sorts and merges lose no item, and nothing leaves its bounds.
#include <algorithm>
#include <cstring>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Comparators, policies);

enum class flaw : std::uint8_t { nans, always, never, or_equal, arbitrary, fickle };
constexpr std::array flaws{flaw::nans, flaw::always, flaw::never, flaw::or_equal, flaw::arbitrary, flaw::fickle};

#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE std::uint64_t changing_number() { return clock64() + threadIdx.x; }
#else
WEFT_HOST_DEVICE std::uint64_t changing_number() {
  thread_local std::uint64_t calls = 0;
  return ++calls;
}
#endif

struct large_key {
  std::uint32_t words[20];
};

struct no_order {
  flaw kind;

  WEFT_HOST_DEVICE bool operator()(std::uint32_t a, std::uint32_t b) const {
    if (kind == flaw::nans) return a % 100 != 0 && b % 100 != 0 && spread(a) < spread(b);  // as `<` on such floats
    if (kind == flaw::or_equal) return a % 7 <= b % 7;
    if (kind == flaw::always || kind == flaw::never) return kind == flaw::always;
    return spread(kind == flaw::fickle ? changing_number() : spread(a) + b) >> 63 != 0;
  }

  WEFT_HOST_DEVICE bool operator()(const large_key& a, const large_key& b) const {
    return (*this)(a.words[0], b.words[0]);
  }
};

testing::AssertionResult has_each_position(std::vector<std::uint32_t> items) {
  std::ranges::sort(items);
  return same_bits(items, positions(items.size()));
}

TYPED_TEST(Comparators, SortsGiveAPermutation) {
  const auto ex = this->policy();
  for (const flaw kind : flaws) {
    for (const std::size_t n : {2, 100, 5000, 100003}) {
      SCOPED_TRACE(testing::Message() << "flaw " << static_cast<int>(kind) << ", n = " << n);
      auto keys = this->upload(positions(n));
      auto values = this->upload(positions(n));
      weft::sort_by_key(ex, keys, values, no_order{kind});
      EXPECT_TRUE(has_each_position(keys.to_host()));
      EXPECT_TRUE(same_bits(values.to_host(), keys.to_host()));

      keys = this->upload(positions(n));
      const auto third = static_cast<std::uint32_t>(n / 3);
      weft::segmented_sort(ex, keys, this->upload(std::vector<std::uint32_t>{0, third, 2 * third}), no_order{kind});
      const auto items = keys.to_host();
      EXPECT_TRUE(has_each_position(items));
      EXPECT_TRUE(has_each_position({items.begin(), items.begin() + third})) << "an item left its segment";
    }
  }
}

TYPED_TEST(Comparators, MergesGiveAPermutationAndSetsStayInBounds) {
  const auto ex = this->policy();
  for (const flaw kind : flaws) {
    for (const std::uint32_t n : {3, 5000, 200003}) {
      SCOPED_TRACE(testing::Message() << "flaw " << static_cast<int>(kind) << ", n = " << n);
      const auto all = this->upload(positions(n));
      const std::span left(all.data(), n / 3);
      const std::span right(all.data() + n / 3, n - n / 3);
      auto keys = this->template poisoned<std::uint32_t>(n);
      auto values = this->template poisoned<std::uint32_t>(n);
      weft::merge_by_key(ex, left, right, left, right, keys, values, no_order{kind});
      EXPECT_TRUE(has_each_position(keys.to_host()));
      EXPECT_TRUE(same_bits(values.to_host(), keys.to_host()));

      auto common = this->template poisoned<std::uint32_t>(left.size());
      EXPECT_LE(weft::set_intersection(ex, left, right, common, no_order{kind}), std::ssize(left));
      EXPECT_LE(weft::set_union(ex, left, right, keys, no_order{kind}), n);
      EXPECT_LE(weft::lower_bound(ex, all, 5U, no_order{kind}), n);
      EXPECT_EQ(common.to_host().size() + keys.to_host().size(), left.size() + n);  // which checks the canaries
    }
  }
}

TYPED_TEST(Comparators, AMergeOfLargeKeysGivesAPermutation) {
  std::vector<large_key> items;
  for (const std::uint32_t i : positions(20000)) items.push_back({{i}});
  const auto all = this->upload(items);
  for (const flaw kind : flaws) {
    auto out = this->template poisoned<large_key>(items.size());
    weft::merge(this->policy(), std::span(all.data(), 7000), std::span(all.data() + 7000, 13000), out, no_order{kind});
    std::vector<std::uint32_t> firsts;
    for (const large_key& key : out.to_host()) firsts.push_back(key.words[0]);
    EXPECT_TRUE(has_each_position(firsts)) << static_cast<int>(kind);
  }
}

TYPED_TEST(Comparators, TopKChoosesDistinctItems) {
  for (const flaw kind : flaws) {
    for (const auto& [n, k] : {std::pair(10, 10), {300, 7}, {5000, 200}, {300000, 50}, {300000, 300}, {30000, 1000}}) {
      SCOPED_TRACE(testing::Message() << "flaw " << static_cast<int>(kind) << ", " << k << " of " << n);
      auto best = this->template poisoned<std::uint32_t>(k);
      auto indices = this->template poisoned<std::uint32_t>(k);
      weft::top_k(this->policy(), this->upload(positions(n)), best, indices, no_order{kind});
      auto chosen = indices.to_host();
      EXPECT_TRUE(same_bits(best.to_host(), chosen));
      std::ranges::sort(chosen);
      EXPECT_EQ(std::ranges::adjacent_find(chosen), chosen.end());
      EXPECT_LT(chosen.back(), static_cast<std::uint32_t>(n));
    }
  }
}

struct order_line {
  int day;
  int amount;
};

struct holiday {
  std::int16_t day;
};

// It cannot compare two of one kind.
struct by_day {
  WEFT_HOST_DEVICE bool operator()(const order_line& a, const holiday& b) const { return a.day < b.day; }
  WEFT_HOST_DEVICE bool operator()(const holiday& a, const order_line& b) const { return a.day < b.day; }
};

struct day_of {
  WEFT_HOST_DEVICE int operator()(const auto& item) const { return item.day; }
};

TYPED_TEST(Comparators, EachInputOfAMergeKeepsItsOwnType) {
  const auto ex = this->policy();
  auto out = this->template poisoned<std::int64_t>(3);
  // NOLINTNEXTLINE(modernize-use-transparent-functors): the named type is the point
  weft::merge(ex, this->upload(std::vector{-5, 7}), this->upload(std::vector{3U}), out, std::less<std::int64_t>{});
  EXPECT_EQ(out.to_host(), (std::vector<std::int64_t>{-5, 3, 7}));

  const auto left = stably_sorted(random_integers<int>(30000, 0, 3000));
  const auto right = stably_sorted(random_integers<int>(20000, 0, 3000));
  std::vector<order_line> lines;
  std::vector<holiday> holidays;
  lines.reserve(left.size());
  holidays.reserve(right.size());
  for (const int day : left) lines.push_back({day, 1});
  for (const int day : right) holidays.push_back({static_cast<std::int16_t>(day)});
  auto days = this->template poisoned<int>(left.size() + right.size());
  const auto as_days = weft::views::transform_output(days, day_of{});
  std::vector<int> expected;
  std::ranges::merge(left, right, std::back_inserter(expected));
  weft::merge(ex, this->upload(lines), this->upload(holidays), as_days, by_day{});
  EXPECT_TRUE(same_bits(days.to_host(), expected));
  expected.clear();
  std::ranges::set_symmetric_difference(left, right, std::back_inserter(expected));
  const auto count = weft::set_symmetric_difference(ex, this->upload(lines), this->upload(holidays), as_days, by_day{});
  EXPECT_TRUE(same_bits(front_of(days, count), expected));
}

}  // namespace
}  // namespace weft_test
