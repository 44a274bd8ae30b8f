// Lengths in the policy's memory. The answer is that of the same call on a range that has that length.
#include <algorithm>
#include <limits>
#include <span>

#include "support/every_call.hpp"

namespace weft_test {
namespace {

template <class Policy>
class First : public policy_test<Policy> {
 protected:
  void check_every_call(std::int64_t bound, const std::vector<std::int64_t>& counts) const {
    const Policy ex = this->policy();
    call_data<Policy> data(ex, bound);
    for (const std::int64_t count : counts) {
      const auto stored = weft::make_scalar(ex, count);
      const auto leading = [&](std::span<int> range) { return weft::first(range, stored); };
      const auto exact = [&](std::span<int> range) { return range.first(std::min(count, bound)); };
      const auto compare = [&](const auto& calls, const auto& answers) {
        for (std::size_t i = 0; i < calls.size(); ++i) {
          data.refill(ex, count);
          answers[i].make(ex);
          const auto expected = data.contents();
          data.refill(ex, count);
          calls[i].make(ex);
          EXPECT_TRUE(same_bits(data.contents(), expected)) << calls[i].name << ", " << count << " of " << bound;
        }
      };
      compare(every_algorithm(data, leading, std::identity{}), every_algorithm(data, exact, exact));
      if (count > 0) compare(every_call_on_some(data, leading), every_call_on_some(data, exact));
    }
  }

  template <class Count>
  [[nodiscard]] int items_taken(const Count& count) const {
    return weft::reduce(this->policy(), weft::first(weft::views::repeat(1, 10), count));
  }
};

TYPED_TEST_SUITE(First, policies, );

TYPED_TEST(First, WorksInEveryAlgorithm) { this->check_every_call(1000, {0, 1, 2, 501, 1000, 1001}); }
TYPED_TEST(First, WorksInEveryAlgorithmOnManyTiles) { this->check_every_call(40009, {0, 33, 25013}); }

TYPED_TEST(First, SortsAndSelectsAFewOfMillions) {
  const auto ex = this->policy();
  const auto values = random_values<std::uint32_t>(6000011);
  for (const std::ptrdiff_t count : {0, 3, 70001, 4500007}) {
    const auto stored = weft::make_scalar(ex, count);
    auto expected = values;
    std::sort(expected.begin(), expected.begin() + count, std::greater<>{});
    auto keys = this->upload(values);
    for (const std::ptrdiff_t k : {100, 5000}) {
      std::vector<std::uint32_t> best(k, 9);
      auto out = this->upload(best);
      weft::top_k(ex, weft::first(keys, stored), out);
      std::copy_n(expected.begin(), std::min(k, count), best.begin());
      EXPECT_TRUE(same_bits(out.to_host(), best)) << k << " of " << count;
    }
    weft::sort(ex, weft::first(keys, stored), std::greater<>{});
    EXPECT_TRUE(same_bits(keys.to_host(), expected)) << count;

    weft::inclusive_scan(ex, weft::first(keys, stored), keys);
    std::inclusive_scan(expected.begin(), expected.begin() + count, expected.begin());
    EXPECT_TRUE(same_bits(keys.to_host(), expected)) << count;
  }
}

TYPED_TEST(First, TakesAnyCountAndStopsAtTheEnd) {
  const auto ex = this->policy();
  const auto three = weft::make_scalar<std::int32_t>(ex, 3);
  const auto greatest = weft::make_scalar(ex, std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(this->items_taken(three), 3);
  EXPECT_EQ(this->items_taken(three.data()), 3);
  EXPECT_EQ(this->items_taken(three + 1), 4);
  EXPECT_EQ(this->items_taken(three - 3), 0);
  EXPECT_EQ(this->items_taken(three + 5 - 2), 6);
  EXPECT_EQ(this->items_taken(greatest + 1), 10);
  EXPECT_EQ(this->items_taken(weft::make_scalar<std::uint32_t>(ex, ~0U)), 10);
  EXPECT_EQ(this->items_taken(weft::make_scalar<unsigned long long>(ex, ~0ULL)), 10);
  EXPECT_EQ(this->items_taken(4), 4);
  EXPECT_EQ(this->items_taken(~std::size_t{0}), 10);
}

TYPED_TEST(First, ACallMayReplaceItsOwnCount) {
  const auto ex = this->policy();
  const auto values = random_runs(1000003, 5);
  std::vector<int> expected(values.begin(), values.begin() + 900001);
  auto keys = this->upload(values);
  auto count = weft::make_scalar<std::int64_t>(ex, std::ssize(expected));
  weft::unique(ex, weft::first(keys, count), weft::into(count));
  weft::remove_if(ex, weft::first(keys, count), is_odd{}, weft::into(count));
  expected.erase(std::ranges::unique(expected).begin(), expected.end());
  std::erase_if(expected, is_odd{});
  EXPECT_TRUE(same_bits(front_of(keys, count.value()), expected));
}

TYPED_TEST(First, CountsSegments) {
  const auto ex = this->policy();
  const auto keys = this->upload(std::vector{4, 4, 9, 2, 2, 2});
  auto firsts = this->template poisoned<int>(6);
  auto lengths = this->template poisoned<int>(6);
  auto offsets = this->template poisoned<int>(7);
  auto totals = this->template poisoned<int>(6);
  auto runs = weft::make_scalar<std::int64_t>(ex);
  auto items = weft::make_scalar<std::int64_t>(ex);
  weft::run_length_encode(ex, keys, firsts, lengths, weft::into(runs));
  weft::sizes_to_offsets(ex, weft::first(lengths, runs), offsets, weft::into(items));
  weft::segmented_reduce(ex, weft::first(keys, items), weft::first(offsets, runs + 1), weft::first(totals, runs));
  EXPECT_EQ(totals.to_host(), (std::vector{8, 9, 6, -1, -1, -1}));

  auto again = this->template poisoned<int>(6);
  weft::expand(ex, weft::first(firsts, runs), offsets, again);
  EXPECT_EQ(again.to_host(), keys.to_host());
  weft::expand(ex, totals, weft::first(offsets, runs), again);
  EXPECT_EQ(again.to_host(), (std::vector{8, 8, 9, 2, 2, 2}));
}

TYPED_TEST(First, ACopyToTheHostTakesOnlyTheFirst) {
  const auto ex = this->policy();
  const auto items = this->upload(std::vector{1, 2, 3});
  const auto two = weft::make_scalar(ex, 2);
  std::vector<int> near(3);
  weft::copy(ex, weft::first(items, two), near);
  EXPECT_EQ(near, (std::vector{1, 2, 0}));
}

TYPED_TEST(First, RefusesLengthsThatMayDiffer) {
  using testing::HasSubstr;
  const auto ex = this->policy();
  auto a = this->upload(std::vector{1, 2, 3, 4});
  auto b = this->template poisoned<int>(4);
  const auto n = weft::make_scalar(ex, 2);
  const auto m = weft::make_scalar(ex, 2);
  EXPECT_THAT(error_message_of([&] { weft::sort_by_key(ex, weft::first(a, n), weft::first(b, m)); }),
              HasSubstr("`values` has a count in memory that `keys`, which sets the length, does not have"));
  EXPECT_THAT(error_message_of([&] { weft::views::zip(a, weft::first(b, n)); }), HasSubstr("has a count in memory"));
  EXPECT_THAT(error_message_of([&] { weft::copy(ex, weft::first(a, n + 1), weft::first(b, n)); }),
              HasSubstr("`out` has a count of its own in memory"));
  EXPECT_THAT(error_message_of([&] { weft::fill(ex, weft::first(a, a.data() + 3), 0); }), HasSubstr("holds the count"));
  EXPECT_THAT(error_message_of([&] { weft::first(a, static_cast<int*>(nullptr)); }),
              HasSubstr("`count` is a null pointer"));
  EXPECT_THAT(error_message_of([&] { weft::first(a, n + (1 << 30) + 1); }), HasSubstr("whose size must be at most"));
}

}  // namespace
}  // namespace weft_test
