#include <algorithm>
#include <cmath>
#include <span>
#include <weft/reduce.hpp>
#include <weft/search.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Search, policies_and_seq);

TYPED_TEST(Search, FindsTheFirstHitWhereverItIs) {
  const auto check = [&](std::size_t n) {
    for (const std::size_t first : {std::size_t{0}, n / 3, n - 1, n}) {
      std::vector<int> values(n);
      for (std::size_t i = first; i < n; i += 1 + (i - first) * 3) values[i] = 1;
      EXPECT_EQ(weft::find(this->policy(), this->upload(values, n % 2), 1), std::min(first, n)) << "n = " << n;
    }
  };
  for (const std::size_t n : awkward_lengths) check(n);
  check(many_tiles + 1);
}

TYPED_TEST(Search, StopsEarly) {
  const auto endless = weft::views::iota(std::int64_t{1} << 60);
  EXPECT_EQ(weft::find(this->policy(), endless, 3000017), 3000017);
  EXPECT_FALSE(weft::equal(this->policy(), endless, weft::views::reverse(endless)));
}

TYPED_TEST(Search, RangesOfDifferentLengthsAreNotEqual) {
  const auto items = this->upload(std::vector{1, 2, 3});
  const std::span all(items);
  EXPECT_TRUE(weft::equal(this->policy(), all, all));
  EXPECT_FALSE(weft::equal(this->policy(), all, all.first(2)));
  EXPECT_EQ(weft::mismatch(this->policy(), all, all.first(2)), 2);
}

TYPED_TEST(Search, StoresItsAnswersWithoutWaiting) {
  const auto keys = this->upload(std::vector{1, 3, 3, 5});
  auto out = this->upload(std::vector(4, -1));
  auto bounds = weft::make_scalar<std::pair<int, int>>(this->policy());
  weft::find(this->policy(), keys.begin(), keys.end(), 5, weft::into(out.data()));
  weft::upper_bound(this->policy(), keys, 1, weft::into(out.data() + 1));
  weft::binary_search(this->policy(), keys, 4, weft::into(out.data() + 2));
  weft::max_element(this->policy(), keys.begin(), keys.end() - 1, weft::into(out.data() + 3));
  EXPECT_EQ(out.to_host(), (std::vector{3, 1, 0, 1}));
  weft::equal_range(this->policy(), keys, 3, weft::into(bounds));
  EXPECT_EQ(bounds.value(), std::pair(1, 3));
  weft::minmax_element(this->policy(), keys, weft::into(bounds));
  EXPECT_EQ(bounds.value(), std::pair(0, 3));
}

TYPED_TEST(Search, BoundsOfManyValuesAtAnyLength) {
  const auto values = random_integers<float>(1000, -60, 60);
  for (const std::size_t n : awkward_lengths) {
    auto keys = random_integers<float>(n, -50, 50);
    std::ranges::sort(keys);
    std::vector<int> expected;
    expected.reserve(values.size());
    for (const float value : values)
      expected.push_back(static_cast<int>(std::ranges::lower_bound(keys, value) - keys.begin()));
    auto out = this->template poisoned<int>(values.size());
    weft::lower_bound(this->policy(), this->upload(keys), this->upload(values), out);
    EXPECT_EQ(out.to_host(), expected);
  }
  auto bytes = this->template poisoned<std::uint8_t>(1);
  EXPECT_EQ(
      error_message_of([&] { weft::lower_bound(this->policy(), weft::views::iota(256), weft::views::iota(1), bytes); }),
      "weft::lower_bound: `out` holds numbers up to 255, but there are 256 keys");
}

TYPED_TEST(Search, BoundsOfMillionsOfValuesInAFewKeys) {
  const std::vector keys{-7.0F, 0.0F, 0.0F, 31.0F};
  const auto values = random_integers<float>(2000003, -60, 60);
  std::vector<int> expected(values.size());
  std::ranges::transform(values, expected.begin(), [&](float value) {
    return static_cast<int>(std::ranges::lower_bound(keys, value) - keys.begin());
  });
  auto out = this->template poisoned<int>(values.size());
  weft::lower_bound(this->policy(), this->upload(keys), this->upload(values), out);
  EXPECT_EQ(out.to_host(), expected);
}

TYPED_TEST(Search, ExtremaGoToTheLowestIndex) {
  for (const std::size_t n : awkward_lengths) {
    const auto values = random_integers<float>(n, -500, 500);
    const std::pair<std::int64_t, std::int64_t> expected(std::ranges::min_element(values) - values.begin(),
                                                         std::ranges::max_element(values) - values.begin());
    EXPECT_EQ(weft::minmax_element(this->policy(), this->upload(values, n % 2)), expected);
  }
  const auto large = random_affine_maps<96>(5000);
  EXPECT_EQ(weft::min_element(this->policy(), this->upload(large), by_scale{}),
            std::ranges::min_element(large, by_scale{}) - large.begin());
}

TYPED_TEST(Search, NansAreGreatestAndZerosTie) {
  using indices = std::pair<std::int64_t, std::int64_t>;
  EXPECT_EQ(weft::minmax_element(this->policy(), this->upload(std::vector{1.0F, 0.0F, INFINITY, -NAN, -0.0F, NAN})),
            indices(1, 3));
  const auto sorted = this->upload(std::vector{-1.0F, 0.0F, -0.0F, INFINITY, NAN, -NAN});
  EXPECT_EQ(weft::equal_range(this->policy(), sorted, NAN), indices(4, 6));
  EXPECT_EQ(weft::equal_range(this->policy(), sorted, 0.0F), indices(1, 3));
}

TYPED_TEST(Search, ATypedComparatorConvertsTheValue) {
  const auto keys = this->upload(std::vector{0.1F, 0.7F});
  EXPECT_FALSE(weft::binary_search(this->policy(), keys, 0.1));
  EXPECT_TRUE(weft::binary_search(this->policy(), keys, 0.1,
                                  std::less<float>{}));  // NOLINT(modernize-use-transparent-functors)
}

TYPED_TEST(Search, RefusesATargetThatCannotHoldEveryIndex) {
  const auto keys = weft::views::iota(std::int64_t{3000000000});
  auto index = weft::make_scalar<int>(this->policy());
  EXPECT_EQ(error_message_of([&] { weft::lower_bound(this->policy(), keys, 5, weft::into(index)); }),
            "weft::lower_bound: `into` holds numbers up to 2147483647, but there are 3000000000 keys");
  EXPECT_THAT(error_message_of([&] { weft::find(this->policy(), keys, 5, weft::into(index)); }),
              testing::HasSubstr("`into`"));
  weft::binary_search(this->policy(), keys, 5, weft::into(index));
  EXPECT_EQ(index.value(), 1);
}

}  // namespace
}  // namespace weft_test
