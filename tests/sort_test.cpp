#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <weft/sort.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

struct less_with_nans_last {
  template <class T>
  bool operator()(T a, T b) const {
    return a < b || (!std::isnan(a) && std::isnan(b));
  }
};

template <class Key>
std::vector<std::uint32_t> stable_order(const std::vector<Key>& keys, bool descending) {
  std::vector<std::uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return descending ? less_with_nans_last{}(keys[b], keys[a]) : less_with_nans_last{}(keys[a], keys[b]);
  });
  return order;
}

template <class T>
std::vector<T> gather(const std::vector<T>& items, const std::vector<std::uint32_t>& order) {
  std::vector<T> gathered;
  gathered.reserve(order.size());
  for (const std::uint32_t i : order) gathered.push_back(items[i]);
  return gathered;
}

// Any bit pattern at all, so NaNs with payloads and subnormals too, among many zeros and infinities.
template <class Real, class Bits>
std::vector<Real> hostile_reals(std::size_t n) {
  using limits = std::numeric_limits<Real>;
  const std::array special{Real{0}, limits::infinity(), limits::quiet_NaN(), limits::denorm_min(), limits::max()};
  std::vector<Real> reals;
  for (const Bits bits : random_values<Bits>(n)) {
    const Real magnitude = special[bits / 6 % special.size()];
    reals.push_back(bits % 3 != 0 ? std::bit_cast<Real>(bits)
                                  : std::copysign(magnitude, bits % 2 == 0 ? Real{1} : Real{-1}));
  }
  return reals;
}

template <class Policy>
class Sort : public policy_test<Policy> {
 protected:
  template <class Key>
  void check_keys(const std::vector<Key>& keys, std::size_t shift = 0) const {
    auto sorted = this->upload(keys, shift);
    weft::sort(this->policy(), sorted);
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, stable_order(keys, false))));
    sorted = this->upload(keys, shift);
    weft::sort(this->policy(), sorted, std::greater<>{});
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, stable_order(keys, true))));
  }

  template <class Key, class Value, class Compare = std::less<>>
  void check_pairs(const std::vector<Key>& keys, const std::vector<Value>& values, Compare compare = {}) const {
    const auto order = stable_order(keys, compare(Key{1}, Key{0}));
    auto sorted_keys = this->upload(keys, keys.size() % 2);
    auto sorted_values = this->upload(values, keys.size() % 3);
    weft::sort_by_key(this->policy(), sorted_keys, sorted_values, compare);
    EXPECT_TRUE(same_bits(sorted_keys.to_host(), gather(keys, order)));
    EXPECT_TRUE(same_bits(sorted_values.to_host(), gather(values, order)));
  }
};

TYPED_TEST_SUITE(Sort, policies, );

TYPED_TEST(Sort, AtAnyLengthAndAlignment) {
  for (const std::size_t n : awkward_lengths) this->check_keys(random_values<std::uint32_t>(n), n % 4);
}

TYPED_TEST(Sort, EveryWidthOfInteger) {
  for (const std::size_t n : {129, 100003}) {
    this->check_keys(random_values<std::int8_t>(n), 1);
    this->check_keys(random_values<std::uint16_t>(n));
    this->check_keys(random_values<std::int32_t>(n));
    this->check_keys(random_values<std::int64_t>(n), 1);
  }
}

TYPED_TEST(Sort, PutsNansLastAndKeepsEveryBitPattern) {
  for (const std::size_t n : {129, 300007}) {
    this->check_keys(hostile_reals<float, std::uint32_t>(n));
    this->check_keys(hostile_reals<double, std::uint64_t>(n));
  }
}

TYPED_TEST(Sort, SkewedKeys) {
  constexpr std::size_t n = 200003;
  std::vector<std::uint32_t> rising(n);
  std::iota(rising.begin(), rising.end(), 0);
  this->check_keys(rising);
  this->check_keys(std::vector<std::uint32_t>(n, 0xffffffff));
  this->check_keys(random_integers<std::uint32_t>(n, 0, 1));
}

TYPED_TEST(Sort, ByKeyIsStableInBothDirections) {
  for (const std::size_t n : awkward_lengths) {
    const auto keys = random_integers<std::int32_t>(n, -300, 300);
    const auto values = random_values<std::uint32_t>(n);
    this->check_pairs(keys, values);
    if (n < 100000) this->check_pairs(keys, values, std::greater<std::int32_t>{});
  }
}

TYPED_TEST(Sort, ByKeyTreatsZerosAndNansAsTies) {
  this->check_pairs(hostile_reals<float, std::uint32_t>(50021), random_values<std::uint64_t>(50021));
}

TYPED_TEST(Sort, ByKeyMovesValuesOfAnySize) {
  for (const std::size_t n : {5, 30011}) {
    this->check_pairs(random_values<std::uint64_t>(n), random_values<std::uint8_t>(n));
    this->check_pairs(random_values<std::uint8_t>(n), random_affine_maps<3>(n));
    this->check_pairs(random_values<std::uint16_t>(n), random_affine_maps<96>(n));
  }
}

TYPED_TEST(Sort, IteratorForms) {
  auto keys = weft::make_vector(this->policy(), std::vector{9, 3, 1, 2});
  auto values = weft::make_vector(this->policy(), std::vector{0U, 1U, 2U});
  weft::sort_by_key(this->policy(), keys.begin() + 1, keys.end(), values.begin());
  EXPECT_EQ(keys.to_host(), (std::vector{9, 1, 2, 3}));
  EXPECT_EQ(values.to_host(), (std::vector{1U, 2U, 0U}));
  weft::sort(this->policy(), keys.data(), keys.data() + 3, std::greater<>{});
  EXPECT_EQ(keys.to_host(), (std::vector{9, 2, 1, 3}));
}

TYPED_TEST(Sort, RefusesMisuseBeforeWriting) {
  const std::vector<std::int32_t> values{3, 2, 1};
  auto keys = this->upload(values);
  auto too_few = this->template poisoned<std::uint32_t>(2);
  EXPECT_EQ(refusal_of([&] { weft::sort_by_key(this->policy(), keys, too_few); }),
            "weft::sort_by_key: `values` has 2 elements, but `keys` has 3");
  const std::span same_memory(reinterpret_cast<std::uint32_t*>(keys.data()), 3);
  EXPECT_THAT(refusal_of([&] { weft::sort_by_key(this->policy(), keys, same_memory); }),
              testing::HasSubstr("`values` overlaps `keys`"));
  EXPECT_EQ(keys.to_host(), values);
}

}  // namespace
}  // namespace weft_test
