#include <functional>
#include <span>
#include <weft/sort.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

template <class Policy>
class SortByKey : public policy_test<Policy> {
 protected:
  template <class Key, class Value, class Order = std::less<>, class Reference = less_with_nans_last>
  void check(const std::vector<Key>& keys, const std::vector<Value>& values, Order order = {},
             Reference reference = {}) const {
    const auto expected = stable_order(keys, reference);
    auto sorted_keys = this->upload(keys, keys.size() % 2);
    auto sorted_values = this->upload(values, keys.size() % 3);
    weft::sort_by_key(this->policy(), sorted_keys, sorted_values, order);
    EXPECT_TRUE(same_bits(sorted_keys.to_host(), gather(keys, expected)));
    EXPECT_TRUE(same_bits(sorted_values.to_host(), gather(values, expected)));
  }
};

TYPED_TEST_SUITE(SortByKey, policies, );

TYPED_TEST(SortByKey, IsStableInBothDirections) {
  for (const std::size_t n : awkward_lengths) {
    const auto keys = random_integers<std::int32_t>(n, -300, 300);
    this->check(keys, positions(n));
    if (n < 100000) this->check(keys, positions(n), std::greater<std::int32_t>{}, std::greater<>{});
  }
}

TYPED_TEST(SortByKey, EveryDistribution) {
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    for (const std::size_t n : {5003, 100003}) {
      this->check(each.keys<std::uint32_t>(n), positions(n));
      this->check(each.keys<std::int64_t>(n), positions(n));
    }
  }
}

// On the GPU, a leaf whose keys span less than one digit skips its bins, and their barriers. Run this under racecheck.
TYPED_TEST(SortByKey, FewKeysThatAreCloseTogether) {
  for (const std::size_t n : {9001, 300007}) {
    this->check(random_integers<std::int64_t>(n, 1 << 30, (1 << 30) + 200), positions(n));
  }
}

TYPED_TEST(SortByKey, TreatsZerosAndNansAsTies) {
  this->check(hostile_reals<double, std::uint64_t>(50021), random_values<std::uint64_t>(50021));
}

TYPED_TEST(SortByKey, BySomeBits) {
  const auto by_middle = [](std::uint32_t a, std::uint32_t b) { return (a & 0x7ffff0) < (b & 0x7ffff0); };
  this->check(random_values<std::uint32_t>(90001), positions(90001), weft::bits{4, 23}, by_middle);
}

TYPED_TEST(SortByKey, MovesValuesOfAnySize) {
  for (const std::size_t n : {5, 30011}) {
    this->check(random_values<std::uint8_t>(n), random_values<std::uint8_t>(n, 2));
    this->check(random_values<std::uint32_t>(n), random_affine_maps<3>(n));
    this->check(random_values<std::uint32_t>(n), random_affine_maps<96>(n));
  }
}

TYPED_TEST(SortByKey, ByAnyComparator) {
  for (const std::size_t n : {1, 77, 3825, 3826, 16001, 300007}) {
    this->check(random_values<std::uint32_t>(n), positions(n), by_remainder{}, by_remainder{});
  }
  this->check(random_values<std::uint32_t>(9001), random_affine_maps<96>(9001), by_remainder{}, by_remainder{});
  this->check(random_affine_maps<96>(9001), positions(9001), by_scale{}, by_scale{});
}

TYPED_TEST(SortByKey, ZippedValues) {
  const auto keys = random_integers<std::int32_t>(40009, 0, 999);
  const auto weights = random_values<double>(keys.size());
  auto sorted = this->upload(keys);
  auto first = this->upload(positions(keys.size()));
  auto second = this->upload(weights);
  weft::stable_sort_by_key(this->policy(), sorted, weft::views::zip(first, second));
  EXPECT_TRUE(same_bits(first.to_host(), stable_order(keys)));
  EXPECT_TRUE(same_bits(second.to_host(), gather(weights, stable_order(keys))));
}

TYPED_TEST(SortByKey, ArgsortLeavesTheKeys) {
  for (const std::size_t n : {0, 1, 100, 70001}) {
    const auto keys = random_integers<std::uint32_t>(n, 0, 5000);
    const auto in = this->upload(keys);
    auto indices = this->template poisoned<std::uint32_t>(n);
    weft::argsort(this->policy(), in, indices, std::greater<>{});
    EXPECT_TRUE(same_bits(indices.to_host(), stable_order(keys, std::greater<>{})));
    weft::argsort(this->policy(), in, indices, by_remainder{});
    EXPECT_TRUE(same_bits(indices.to_host(), stable_order(keys, by_remainder{})));
    weft::argsort(this->policy(), weft::views::transform(in, std::bit_not<>{}), indices);
    EXPECT_TRUE(same_bits(indices.to_host(), stable_order(keys, std::greater<>{})));
    EXPECT_TRUE(same_bits(in.to_host(), keys));
  }
}

TYPED_TEST(SortByKey, IteratorForms) {
  auto keys = weft::make_vector(this->policy(), std::vector{9, 3, 1, 2});
  auto values = weft::make_vector(this->policy(), std::vector{0U, 1U, 2U});
  weft::sort_by_key(this->policy(), keys.begin() + 1, keys.end(), values.begin());
  EXPECT_EQ(keys.to_host(), (std::vector{9, 1, 2, 3}));
  EXPECT_EQ(values.to_host(), (std::vector{1U, 2U, 0U}));
  weft::stable_sort_by_key(this->policy(), keys.data(), keys.data() + 3, values.data(), std::greater<>{});
  EXPECT_EQ(values.to_host(), (std::vector{1U, 0U, 2U}));
}

TYPED_TEST(SortByKey, RefusesMisuseBeforeWriting) {
  const auto values = random_values<std::uint8_t>(300);
  auto keys = this->upload(values);
  auto too_few = this->template poisoned<std::uint8_t>(2);
  auto too_narrow = this->template poisoned<std::uint8_t>(300);
  EXPECT_EQ(error_message_of([&] { weft::sort_by_key(this->policy(), keys, too_few); }),
            "weft::sort_by_key: `values` has 2 elements, but `keys` has 300");
  EXPECT_THAT(error_message_of([&] { weft::sort_by_key(this->policy(), keys, keys); }),
              testing::HasSubstr("`values` overlaps `keys`"));
  EXPECT_EQ(error_message_of([&] { weft::argsort(this->policy(), keys, too_narrow); }),
            "weft::argsort: `indices` holds numbers up to 255, but there are 300 keys");
  EXPECT_EQ(keys.to_host(), values);
}

}  // namespace
}  // namespace weft_test
