// Sorts by a comparator. Whatever a comparator says, sorts and merges lose no item, and nothing leaves its bounds.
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

template <int Words>
struct key_of_words {
  std::uint32_t words[Words];
};

struct no_order {
  flaw kind;

  WEFT_HOST_DEVICE bool operator()(std::uint32_t a, std::uint32_t b) const {
    if (kind == flaw::nans) return a % 100 != 0 && b % 100 != 0 && spread(a) < spread(b);  // as `<` on such floats
    if (kind == flaw::or_equal) return a % 7 <= b % 7;
    if (kind == flaw::always || kind == flaw::never) return kind == flaw::always;
    return spread(kind == flaw::fickle ? changing_number() : spread(a) + b) >> 63 != 0;
  }

  template <int Words>
  WEFT_HOST_DEVICE bool operator()(const key_of_words<Words>& a, const key_of_words<Words>& b) const {
    return (*this)(a.words[0], b.words[0]);
  }
};

testing::AssertionResult has_each_position(const std::vector<std::uint32_t>& items) {
  std::vector<bool> seen(items.size());
  for (const std::uint32_t item : items) {
    if (item >= items.size() || seen[item]) return testing::AssertionFailure() << item << " is foreign or repeated";
    seen[item] = true;
  }
  return testing::AssertionSuccess();
}

template <int Words>
std::vector<key_of_words<Words>> numbered_keys(std::size_t n) {
  std::vector<key_of_words<Words>> keys;
  for (const std::uint32_t i : positions(n)) keys.push_back({{i}});
  return keys;
}

template <int Words>
std::vector<std::uint32_t> numbers_of(const std::vector<key_of_words<Words>>& keys) {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(keys.size());
  for (const auto& key : keys) numbers.push_back(key.words[0]);
  return numbers;
}

// The positions below `n`, in stable order of their remainders.
std::vector<std::uint32_t> positions_by_remainder(std::size_t n, std::uint32_t divisor) {
  std::vector<std::uint32_t> order;
  order.reserve(n);
  for (std::uint32_t remainder = 0; remainder < divisor; ++remainder) {
    for (std::uint32_t i = remainder; i < n; i += divisor) order.push_back(i);
  }
  return order;
}

// On the GPU, the length decides the tiles' shapes, the number of passes, and how split points are found.
TYPED_TEST(Comparators, SortsAreStableAtLengthsOfEveryMagnitude) {
  for (std::size_t n = many_tiles; n > 100; n = n * 3 / 5) {
    auto keys = this->upload(positions(n));
    auto values = this->upload(positions(n));
    weft::sort_by_key(this->policy(), keys, values, by_remainder{});
    const auto expected = positions_by_remainder(n, by_remainder{}.divisor);
    EXPECT_TRUE(same_bits(keys.to_host(), expected));
    EXPECT_TRUE(same_bits(values.to_host(), expected));
  }
}

struct colour {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

struct by_green {
  WEFT_HOST_DEVICE bool operator()(colour a, colour b) const { return a.green < b.green; }
};

// On the GPU, a key that is not one aligned word is padded in shared memory, however small it is.
TYPED_TEST(Comparators, SortsAndMergesKeysOfThreeBytes) {
  for (const std::size_t n : {777, 30011, 1000003}) {
    std::vector<colour> colours;
    for (const std::uint32_t i : positions(n))
      colours.push_back({static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(spread(i) >> 56),
                         static_cast<std::uint8_t>(i >> 8)});
    auto keys = this->upload(colours, 1);
    weft::stable_sort(this->policy(), keys, by_green{});
    std::ranges::stable_sort(colours, by_green{});
    EXPECT_TRUE(same_bits(keys.to_host(), colours)) << n;

    std::vector<colour> expected(2 * n);
    auto merged = this->upload(expected);
    std::ranges::merge(colours, colours, expected.begin(), by_green{});
    weft::merge(this->policy(), keys, keys, merged, by_green{});
    EXPECT_TRUE(same_bits(merged.to_host(), expected)) << n;
  }
}

TYPED_TEST(Comparators, SortsOnlyTheStoredLength) {
  const std::size_t bound = 300007;
  for (const std::uint32_t n : {0, 1, 700, 5000, 70001, 300007}) {
    auto keys = this->upload(positions(bound));
    const auto count = weft::make_scalar(this->policy(), n);
    weft::stable_sort(this->policy(), weft::first(keys, count), by_remainder{});
    auto expected = positions(bound);
    std::ranges::copy(positions_by_remainder(n, by_remainder{}.divisor), expected.begin());
    EXPECT_TRUE(same_bits(keys.to_host(), expected)) << n;
  }
}

// The GPU skips its passes if the keys are sorted already. It must also notice a descent between two tiles, whose
// lengths are multiples of 32.
TYPED_TEST(Comparators, SortsNoticeASingleDescent) {
  const by_remainder ascending{1U << 31};
  for (const std::size_t n : {5000, 20011}) {
    const auto sorted = positions(n);
    for (std::size_t descent = 0; descent < n; descent += descent < 100 ? 1 : 32 - descent % 32) {
      std::vector<std::uint32_t> rotated(n);
      std::ranges::rotate_copy(sorted, sorted.end() - static_cast<std::ptrdiff_t>(descent), rotated.begin());
      auto keys = this->upload(rotated);
      weft::stable_sort(this->policy(), keys, ascending);
      ASSERT_TRUE(same_bits(keys.to_host(), sorted)) << "descent at " << descent;
    }
  }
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
  const auto all = this->upload(numbered_keys<20>(20000));
  for (const flaw kind : flaws) {
    auto out = this->template poisoned<key_of_words<20>>(all.size());
    weft::merge(this->policy(), std::span(all.data(), 7000), std::span(all.data() + 7000, 13000), out, no_order{kind});
    EXPECT_TRUE(has_each_position(numbers_of(out.to_host()))) << static_cast<int>(kind);
  }
}

TYPED_TEST(Comparators, ASortOfWideKeysGivesAPermutation) {
  for (const flaw kind : flaws) {
    auto keys = this->upload(numbered_keys<8>(30011));
    weft::sort(this->policy(), keys, no_order{kind});
    EXPECT_TRUE(has_each_position(numbers_of(keys.to_host()))) << static_cast<int>(kind);
  }
}

TYPED_TEST(Comparators, LongSortsAndMergesGiveAPermutation) {
  const auto all = this->upload(positions(many_tiles));
  auto keys = this->upload(positions(many_tiles));
  auto values = this->upload(positions(many_tiles));
  weft::sort_by_key(this->policy(), keys, values, no_order{flaw::nans});
  EXPECT_TRUE(has_each_position(keys.to_host()));
  EXPECT_TRUE(same_bits(values.to_host(), keys.to_host()));

  const std::span left(all.data(), many_tiles / 20);
  const std::span right(all.data() + left.size(), many_tiles - left.size());
  keys = this->template poisoned<std::uint32_t>(many_tiles);
  values = this->template poisoned<std::uint32_t>(many_tiles);
  weft::merge_by_key(this->policy(), left, right, left, right, keys, values, no_order{flaw::nans});
  EXPECT_TRUE(has_each_position(keys.to_host()));
  EXPECT_TRUE(same_bits(values.to_host(), keys.to_host()));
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
