#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <weft/group.hpp>
#include <weft/views.hpp>

#include "group/oracle.hpp"
#include "support/fixture.hpp"

namespace weft_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// On a GPU, enough rows for every bucket, and for several tiles in each block.
#ifdef __CUDACC__
constexpr std::size_t many_rows = 3'000'017;
#else
constexpr std::size_t many_rows = 30'011;
#endif

struct greater_of {
  template <class T>
  WEFT_HOST_DEVICE T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

struct is_odd_value {
  WEFT_HOST_DEVICE bool operator()(std::uint64_t value) const { return value % 2 != 0; }
};

template <class Policy>
class GroupBy : public policy_test<Policy> {
 protected:
  // The outputs have no room to spare.
  template <class Key, class Value, class Op = std::plus<>>
  void check(const std::vector<Key>& keys, const std::vector<Value>& values, Op op = {}) const {
    const auto expected = grouped_by_map(keys, values, op);
    auto out_keys = this->template poisoned<Key>(expected.keys.size(), 1);
    auto totals = this->template poisoned<Value>(expected.keys.size());
    EXPECT_EQ(weft::group_by(this->policy(), this->upload(keys, 1), this->upload(values), out_keys, totals, op),
              std::ssize(expected.keys));
    EXPECT_TRUE(same_bits(out_keys.to_host(), expected.keys)) << keys.size() << " rows";
    EXPECT_TRUE(same_bits(totals.to_host(), expected.totals)) << keys.size() << " rows";
  }

  void check(const std::vector<std::uint64_t>& keys) const {
    check(keys, random_values<std::uint64_t>(keys.size(), 7));
  }
};

TYPED_TEST_SUITE(GroupBy, policies, );

TYPED_TEST(GroupBy, AwkwardLengths) {
  for (const std::size_t n : awkward_lengths) {
    if (n > many_rows) break;
    for (const std::uint64_t distinct : {std::size_t{3}, n / 3 + 1, ~std::size_t{0}})
      this->check(keys_among<std::uint64_t>(n, distinct));
  }
}

TYPED_TEST(GroupBy, AnyNumberOfGroups) {
  for (const std::uint64_t distinct : {1, 2, 33, 1000, 4000, 5000, 20'000, 1'000'000})
    this->check(keys_among<std::uint64_t>(many_rows, distinct));
}

TYPED_TEST(GroupBy, EveryDistribution) {
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    this->check(each.keys<std::uint64_t>(many_rows / 4));
  }
}

TYPED_TEST(GroupBy, KeysThatCollideUnderCommonHashes) {
  for (const distribution& each : colliding_keys) {
    SCOPED_TRACE(each.name);
    this->check(each.keys<std::uint64_t>(many_rows / 4));
  }
}

// No equal division of such keys' range spreads them.
TYPED_TEST(GroupBy, TwoColumnsPackedInAWord) {
  for (const std::size_t n : {std::size_t{50}, std::size_t{3000}, many_rows / 30, many_rows}) {
    auto keys = random_integers<std::uint64_t>(n, 0, static_cast<int>(n / 2));
    for (std::uint64_t& key : keys) key = key / 1000 << 32 | key % 1000 | key % 2 << 63;
    this->check(keys);
  }
}

// The sample misses the larger groups, so leaves that were to be sorted are hashed.
TYPED_TEST(GroupBy, SomeLargerGroupsAmongDistinctKeys) {
  auto keys = keys_among<std::uint64_t>(many_rows, ~std::uint64_t{0});
  for (std::size_t i = 0; i < keys.size(); i += 401) keys[i] = spread(i / 401 % 100);
  this->check(keys);
}

TYPED_TEST(GroupBy, NoKeyIsReserved) {
  using limits = std::numeric_limits<std::int8_t>;
  this->check(std::vector<std::uint64_t>{~0ULL, 0, ~0ULL - 1, 1, 0, ~0ULL, 1ULL << 63});
  this->check(random_integers<std::int8_t>(many_rows, limits::min(), limits::max()),
              random_values<std::uint32_t>(many_rows));
}

TYPED_TEST(GroupBy, ZerosAreOneKeyAndSoAreNans) {
  const auto keys = hostile_reals<float, std::uint32_t>(many_rows / 4);
  const auto expected =
      grouped_by_map(keys, std::vector<std::int64_t>(keys.size(), 1), std::plus<>{}, less_with_nans_last{});
  auto out_keys = this->template poisoned<float>(expected.keys.size());
  auto counts = this->template poisoned<std::int64_t>(expected.keys.size());
  weft::value_counts(this->policy(), this->upload(keys), out_keys, counts);
  auto canonical = expected.keys;
  for (float& key : canonical) key = std::isnan(key) ? std::bit_cast<float>(0x7fffffff) : key == 0 ? 0 : key;
  EXPECT_TRUE(same_bits(out_keys.to_host(), canonical));
  EXPECT_TRUE(same_bits(counts.to_host(), expected.totals));
}

// The double lies across two words of the ordered key.
TYPED_TEST(GroupBy, KeysOfSeveralColumns) {
  for (const int spread : {2, 40}) {
    const std::size_t n = many_rows / 4;
    const auto days = random_integers<std::int32_t>(n, -spread, spread, 1);
    const auto prices = random_integers<double>(n, -spread, spread, 2);
    const auto shops = random_integers<std::int16_t>(n, -spread, spread, 3);
    std::vector<std::tuple<std::int32_t, double, std::int16_t>> rising;
    rising.reserve(n);
    for (std::size_t i = 0; i < n; ++i) rising.emplace_back(days[i], -prices[i], shops[i]);
    const auto values = random_values<std::uint64_t>(n);
    const auto expected = grouped_by_map(rising, values);

    const auto day = this->upload(days);
    const auto price = this->upload(prices);
    const auto shop = this->upload(shops);
    auto out_day = this->template poisoned<std::int32_t>(expected.keys.size());
    auto out_price = this->template poisoned<double>(expected.keys.size());
    auto out_shop = this->template poisoned<std::int16_t>(expected.keys.size());
    auto totals = this->template poisoned<std::uint64_t>(expected.keys.size());
    weft::group_by(this->policy(), weft::views::zip(day, weft::views::descending(price), shop), this->upload(values),
                   weft::views::zip(out_day, weft::views::descending(out_price), out_shop), totals);
    const auto [found_days, found_prices, found_shops] =
        std::tuple(out_day.to_host(), out_price.to_host(), out_shop.to_host());
    rising.clear();
    for (std::size_t i = 0; i < found_days.size(); ++i)
      rising.emplace_back(found_days[i], -found_prices[i], found_shops[i]);
    EXPECT_TRUE(rising == expected.keys);
    EXPECT_TRUE(same_bits(totals.to_host(), expected.totals));
  }
}

TYPED_TEST(GroupBy, AnOperatorForEachColumn) {
  for (const std::uint64_t distinct : {6, 50'000}) {
    const auto keys = keys_among<std::int32_t>(many_rows / 4, distinct);
    const auto values = random_integers<std::int16_t>(keys.size(), -30'000, 30'000);
    const std::vector<std::int64_t> wide(values.begin(), values.end());
    const auto expected_sums = grouped_by_map(keys, wide).totals;
    const auto in = this->upload(values);
    const auto columns = weft::views::zip(in, in, weft::views::repeat(1, std::ssize(keys)));
    auto sums = this->template poisoned<std::int64_t>(expected_sums.size());
    auto maxima = this->template poisoned<std::int16_t>(expected_sums.size());
    auto counts = this->template poisoned<std::int32_t>(expected_sums.size());
    const auto check_with = [&](const auto&... ops) {
      weft::group_by(this->policy(), this->upload(keys), columns, weft::views::discard(),
                     weft::views::zip(sums, maxima, counts), ops...);
      EXPECT_TRUE(same_bits(sums.to_host(), expected_sums));
      EXPECT_TRUE(same_bits(maxima.to_host(), grouped_by_map(keys, values, greater_of{}).totals));
      EXPECT_TRUE(same_bits(counts.to_host(), grouped_by_map(keys, std::vector(keys.size(), 1)).totals));
    };
    check_with(std::plus<>{}, greater_of{}, std::plus<>{});
    check_with(std::tuple(std::plus<>{}, greater_of{}, std::plus<>{}));
  }
}

// Multiplying the scales commutes. The operator stops if it meets anything but real elements.
struct multiply_scales {
  template <int Words>
  WEFT_HOST_DEVICE affine_map<Words> operator()(const affine_map<Words>& first, affine_map<Words> second) const {
    stop_unless(first.scale % 4 == 1 && second.scale % 4 == 1);
    for (int w = 0; w < Words - 1; ++w) second.offsets[w] += first.offsets[w];
    second.scale *= first.scale;
    return second;
  }
};

TYPED_TEST(GroupBy, LargeValuesWithNoIdentity) {
  for (const std::uint64_t distinct : {5, 700, 1'000'000})
    this->check(keys_among<std::uint32_t>(many_rows / 10, distinct), random_affine_maps<33>(many_rows / 10),
                multiply_scales{});
}

// These must fit in the shared memory of the smallest GPU too.
TYPED_TEST(GroupBy, TheWidestKeysWithTheWidestValues) {
  const auto keys = keys_among<std::uint64_t>(20'011, 9000);
  const auto values = random_affine_maps<64>(keys.size());
  static_assert(sizeof(values[0]) == 256);
  const auto expected = grouped_by_map(keys, values, multiply_scales{});
  const auto k = this->upload(keys);
  auto totals = this->template poisoned<affine_map<64>>(expected.keys.size());
  weft::group_by(this->policy(), weft::views::zip(k, k, k, k, k, k, k, k), this->upload(values), weft::views::discard(),
                 totals, multiply_scales{});
  EXPECT_TRUE(same_bits(totals.to_host(), expected.totals));
}

TYPED_TEST(GroupBy, SumsHaveTheSameBitsOnEveryRun) {
  for (const distribution& each :
       {distributions[1], distributions[3], distributions[10],
        distribution{"small groups", [](auto, auto bits) { return spread(bits % many_rows); }}}) {
    SCOPED_TRACE(each.name);
    const auto keys = each.keys<std::uint64_t>(many_rows);
    const auto values = random_values<float>(many_rows);
    const auto exact = grouped_by_map(keys, std::vector<double>(values.begin(), values.end())).totals;
    const auto run = [&] {
      auto sums = this->template poisoned<float>(exact.size());
      weft::group_by(this->policy(), this->upload(keys), this->upload(values), weft::views::discard(), sums);
      return sums.to_host();
    };
    const auto sums = run();
    EXPECT_TRUE(
        std::ranges::equal(sums, exact, [](float sum, double wanted) { return std::abs(sum - wanted) < 0.01; }));
    for (int again = 0; again < 3; ++again) EXPECT_TRUE(same_bits(run(), sums));
  }
}

TYPED_TEST(GroupBy, UsesOnlyTheRowsThatPassTheFilter) {
  for (const int one_in : {1, 2, 300, 1 << 30}) {
    const auto keys = keys_among<std::uint64_t>(many_rows / 2, 20'000);
    const auto values = random_values<std::uint64_t>(keys.size(), 7);
    std::vector<std::uint64_t> flags;
    groups<std::uint64_t, std::uint64_t> kept;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (flags.emplace_back(spread(i) % one_in == 0 ? 1 : 0) == 0) continue;
      kept.keys.push_back(keys[i]);
      kept.totals.push_back(values[i]);
    }
    const auto expected = grouped_by_map(kept.keys, kept.totals);
    const auto stencil = this->upload(flags);
    const auto check_with = [&](const auto&... options) {
      auto out_keys = this->template poisoned<std::uint64_t>(expected.keys.size());
      auto totals = this->template poisoned<std::uint64_t>(expected.keys.size());
      weft::group_by(this->policy(), this->upload(keys), this->upload(values), out_keys, totals, options...);
      EXPECT_TRUE(same_bits(out_keys.to_host(), expected.keys)) << one_in;
      EXPECT_TRUE(same_bits(totals.to_host(), expected.totals)) << one_in;
    };
    check_with(stencil);
    check_with(std::plus<>{}, weft::where(stencil, is_odd_value{}));
    EXPECT_EQ(weft::distinct_count(this->policy(), this->upload(keys), weft::where(stencil)),
              std::ssize(expected.keys));
  }
}

TYPED_TEST(GroupBy, DistinctKeysAndTheirNumber) {
  for (const std::uint64_t distinct : {1, 900, 1'000'000}) {
    const auto keys = keys_among<std::uint64_t>(many_rows, distinct);
    const std::set<std::uint64_t> expected(keys.begin(), keys.end());
    auto out = this->template poisoned<std::uint64_t>(expected.size());
    EXPECT_EQ(weft::distinct(this->policy(), this->upload(keys), out), std::ssize(expected));
    EXPECT_TRUE(std::ranges::equal(out.to_host(), expected));
    EXPECT_EQ(weft::distinct_count(this->policy(), this->upload(keys)), std::ssize(expected));
  }
}

TYPED_TEST(GroupBy, ALengthAndACountThatStayInThePolicysMemory) {
  const auto keys = keys_among<std::uint64_t>(many_rows, 1 << 20);
  const auto on_policy = this->upload(keys);
  for (const std::int64_t n : {0, 1, 9001}) {
    const std::set<std::uint64_t> expected(keys.begin(), keys.begin() + n);
    auto count = weft::make_scalar(this->policy(), n);
    auto out = this->template poisoned<std::uint64_t>(expected.size());
    weft::distinct(this->policy(), weft::first(on_policy, count), out, weft::into(count));
    EXPECT_EQ(count.value(), std::ssize(expected));
    EXPECT_TRUE(std::ranges::equal(out.to_host(), expected));
  }
}

TYPED_TEST(GroupBy, AShortOutputIsAFaultThatNamesTheSizeNeeded) {
  const auto keys = this->upload(keys_among<std::uint64_t>(many_rows, 500));
  auto out_keys = this->template poisoned<std::uint64_t>(500);
  auto totals = this->template poisoned<std::uint64_t>(499);
  auto count = weft::make_scalar<std::int64_t>(this->policy());
  EXPECT_THAT(
      fault_message_of(this->policy(),
                       [&] { weft::group_by(this->policy(), keys, keys, out_keys, totals, weft::into(count)); }),
      HasSubstr("group_by: `out_values` has 499 elements, but needs 500"));
  EXPECT_THAT(error_message_of([&] { weft::distinct(this->policy(), keys, totals); }),
              HasSubstr("`out` has 499 elements, but needs 500"));
  EXPECT_EQ(totals.to_host().size(), 499);  // checks the canaries
  EXPECT_EQ(weft::distinct(this->policy(), keys, out_keys), 500);
}

TYPED_TEST(GroupBy, RefusesBadArguments) {
  auto keys = this->upload(std::vector<std::uint64_t>(300));
  auto out = this->template poisoned<std::uint64_t>(3);
  auto small_counts = this->template poisoned<std::uint8_t>(3);
  EXPECT_THAT(error_message_of([&] { weft::group_by(this->policy(), keys, out, out, out); }),
              HasSubstr("`values` has 3 elements"));
  EXPECT_THAT(error_message_of([&] { weft::distinct(this->policy(), keys, keys); }), HasSubstr("overlaps"));
  EXPECT_THAT(error_message_of([&] { weft::distinct_count(this->policy(), keys, weft::where(out)); }),
              HasSubstr("`where` has 3 elements"));
  EXPECT_THAT(error_message_of([&] { weft::value_counts(this->policy(), keys, out, small_counts); }),
              HasSubstr("`counts` holds numbers up to 255"));
}

WEFT_TYPED_SUITE(ScatterReduce, policies);

TYPED_TEST(ScatterReduce, CombinesIntoWhatTheCellsHold) {
  for (const int cells : {1, 100, 1'000'000}) {
    const auto indices = random_integers<std::int32_t>(many_rows, 0, cells - 1);
    const auto values = random_integers<float>(many_rows, -3, 3, 2);
    auto expected = random_integers<float>(cells + 5, -9, 9);
    auto out = this->upload(expected);
    for (std::size_t i = 0; i < many_rows; ++i) expected[indices[i]] += values[i];
    weft::scatter_reduce(this->policy(), this->upload(values), this->upload(indices), out);
    EXPECT_TRUE(out.to_host() == expected) << cells;
  }
}

TYPED_TEST(ScatterReduce, TakesAnOperator) {
  auto out = this->upload(std::vector<float>{5, 5, 5});
  weft::scatter_reduce(this->policy(), this->upload(std::vector<float>{1, 9, 7, 2}),
                       this->upload(std::vector{0, 2, 2, 0}), out, greater_of{});
  EXPECT_THAT(out.to_host(), ElementsAre(5, 5, 9));
}

TYPED_TEST(ScatterReduce, ABadIndexIsAFault) {
  for (const int bad : {-1, 3}) {
    auto out = this->upload(std::vector<float>(3));
    const auto values = this->upload(std::vector<float>{1, 2});
    const auto indices = this->upload(std::vector{0, bad});
    EXPECT_THAT(fault_message_of(this->policy(), [&] { weft::scatter_reduce(this->policy(), values, indices, out); }),
                HasSubstr("`indices` has " + std::to_string(bad) + ", which is not an index of 3 elements"));
    EXPECT_EQ(out.to_host().size(), 3);  // checks the canaries
  }
}

}  // namespace
}  // namespace weft_test
