#include <array>
#include <cmath>
#include <weft/join.hpp>
#include <weft/views.hpp>

#include "group/oracle.hpp"
#include "support/fixture.hpp"

namespace weft_test {
namespace {

using testing::HasSubstr;
using weft::join_kind;

constexpr std::array every_kind{join_kind::inner, join_kind::left, join_kind::full};

// On a GPU, too many for a table in L2.
#ifdef __CUDACC__
constexpr std::size_t many_keys = 1'800'017;
#else
constexpr std::size_t many_keys = 20'011;
#endif

template <class Policy>
class Join : public policy_test<Policy> {
 protected:
  // The outputs have no room to spare.
  template <class Left, class Right>
  void check_ranges(const Left& left, const Right& right, join_kind kind, const row_pairs& expected) const {
    SCOPED_TRACE(static_cast<int>(kind));
    auto left_rows = this->template poisoned<std::int64_t>(expected.left.size());
    auto right_rows = this->template poisoned<std::int64_t>(expected.left.size(), 1);
    EXPECT_EQ(weft::join_size(this->policy(), left, right, kind), std::ssize(expected.left));
    EXPECT_EQ(weft::join(this->policy(), left, right, left_rows, right_rows, kind), std::ssize(expected.left));
    EXPECT_TRUE(same_bits(left_rows.to_host(), expected.left));
    EXPECT_TRUE(same_bits(right_rows.to_host(), expected.right));
  }

  template <class Key>
  void check(const std::vector<Key>& left, const std::vector<Key>& right, join_kind kind = join_kind::full) const {
    check_ranges(this->upload(left), this->upload(right, 1), kind, joined_by_map(left, right, kind));
  }
};

TYPED_TEST_SUITE(Join, policies, );

TYPED_TEST(Join, ShortSidesOfEveryKind) {
  for (const std::size_t left_size : {0, 1, 33, 257, 1025}) {
    for (const std::size_t right_size : {0, 1, 2, 300}) {
      for (const std::uint64_t distinct : {1, 40, 100'000}) {
        const auto left = keys_among<std::uint64_t>(left_size, distinct);
        const auto right = keys_among<std::uint64_t>(right_size, distinct, 2);
        for (const join_kind kind : every_kind)
          this->check_ranges(this->upload(left), this->upload(right), kind, joined_by_loops(left, right, kind));
      }
    }
  }
}

TYPED_TEST(Join, LongSidesWithDistinctRightKeys) {
  std::vector<std::uint64_t> right(many_keys);
  for (std::size_t i = 0; i < many_keys; ++i) right[i] = spread(i);
  this->check(keys_among<std::uint64_t>(many_keys / 2, 2 * many_keys), right, join_kind::inner);
  this->check(keys_among<std::uint64_t>(7, 2 * many_keys), right);
}

TYPED_TEST(Join, LongSidesWithManyToManyMatches) {
  this->check(keys_among<std::uint64_t>(many_keys / 3, many_keys / 2),
              keys_among<std::uint64_t>(many_keys, many_keys / 3, 2));
  this->check(keys_among<std::uint32_t>(many_keys / 3, many_keys / 2),
              keys_among<std::uint32_t>(2 * many_keys, many_keys, 2));
}

TYPED_TEST(Join, OneGiantGroupOnEitherSide) {
  const std::vector<std::uint64_t> giant(many_keys, 0);
  const std::vector<std::uint64_t> few{5, 0, ~0ULL, 0};
  this->check(giant, few);
  this->check(few, giant);
  EXPECT_EQ(weft::join_size(this->policy(), this->upload(giant), this->upload(giant)),
            std::ssize(giant) * std::ssize(giant));
}

TYPED_TEST(Join, KeysThatCollideUnderCommonHashes) {
  for (const distribution& each : colliding_keys) {
    SCOPED_TRACE(each.name);
    this->check(each.keys<std::uint64_t>(many_keys / 8), each.keys<std::uint64_t>(many_keys / 10));
  }
}

TYPED_TEST(Join, ZerosMatchAndSoDoNans) {
  const auto left = hostile_reals<float, std::uint32_t>(300);
  const auto right = hostile_reals<double, std::uint64_t>(200);
  const auto equal = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  this->check_ranges(this->upload(left), this->upload(right), join_kind::full,
                     joined_by_loops(left, right, join_kind::full, equal));
}

TYPED_TEST(Join, KeysOfSeveralColumns) {
  using key = std::array<std::int64_t, 2>;
  const auto draw = [](std::size_t n, std::uint64_t seed) {
    std::vector<key> keys;
    for (const std::uint64_t bits : keys_among<std::uint64_t>(n, n, seed))
      keys.push_back({static_cast<std::int64_t>(bits % 3), static_cast<std::int64_t>(bits / 3)});
    return keys;
  };
  for (const std::size_t n : {std::size_t{1000}, many_keys}) this->check(draw(n / 2, 1), draw(n, 2));
}

TYPED_TEST(Join, LengthsAndACountThatStayInThePolicysMemory) {
  const auto left = keys_among<std::uint64_t>(5000, 900);
  const auto right = keys_among<std::uint64_t>(many_keys, 900, 2);
  const auto on_left = this->upload(left);
  const auto on_right = this->upload(right);
  for (const join_kind kind : every_kind) {
    const auto expected = joined_by_loops(std::vector(left.begin(), left.begin() + 700),
                                          std::vector(right.begin(), right.begin() + 400), kind);
    auto left_size = weft::make_scalar<std::int64_t>(this->policy(), 700);
    const auto right_size = weft::make_scalar<std::int64_t>(this->policy(), 400);
    auto left_rows = this->template poisoned<std::int64_t>(expected.left.size());
    auto right_rows = this->template poisoned<std::int64_t>(expected.left.size());
    weft::join(this->policy(), weft::first(on_left, left_size), weft::first(on_right, right_size), left_rows,
               right_rows, kind, weft::into(left_size));
    EXPECT_EQ(left_size.value(), std::ssize(expected.left));
    EXPECT_TRUE(same_bits(left_rows.to_host(), expected.left));
    EXPECT_TRUE(same_bits(right_rows.to_host(), expected.right));
  }
}

TYPED_TEST(Join, ReportsWhatDoesNotFit) {
  const auto keys = this->upload(std::vector<std::uint64_t>(200));
  auto left_rows = this->template poisoned<std::int64_t>(40'000);
  auto right_rows = this->template poisoned<std::int64_t>(39'999);
  auto narrow_rows = this->template poisoned<std::int8_t>(40'000);
  auto narrow_count = weft::make_scalar<std::int16_t>(this->policy());
  EXPECT_THAT(error_message_of([&] { weft::join(this->policy(), keys, keys, left_rows, right_rows); }),
              HasSubstr("join: `right_rows` has 39999 elements, but needs 40000"));
  EXPECT_EQ(right_rows.to_host().size(), 39'999);  // checks the canaries
  EXPECT_THAT(error_message_of([&] { weft::join(this->policy(), keys, keys, left_rows, narrow_rows); }),
              HasSubstr("holds numbers up to 127"));
  EXPECT_THAT(fault_message_of<std::overflow_error>(
                  this->policy(), [&] { weft::join_size(this->policy(), keys, keys, weft::into(narrow_count)); }),
              HasSubstr("the result is 40000"));
  EXPECT_THAT(error_message_of(
                  [&] { weft::join_size(this->policy(), keys, weft::views::repeat(std::uint64_t{0}, 1LL << 32)); }),
              HasSubstr("the limit is 4294967294"));
}

TYPED_TEST(Join, IsInFindsMembers) {
  for (const std::size_t n : {std::size_t{0}, std::size_t{50}, many_keys}) {
    const auto keys = keys_among<std::uint64_t>(10'007, 2 * n + 1);
    const auto members = keys_among<std::uint64_t>(n, n + 1, 2);
    const std::set<std::uint64_t> set(members.begin(), members.end());
    std::vector<char> expected;
    expected.reserve(keys.size());
    for (const std::uint64_t key : keys) expected.push_back(set.contains(key) ? 1 : 0);
    auto flags = this->template poisoned<char>(keys.size());
    weft::is_in(this->policy(), this->upload(keys), this->upload(members), flags);
    EXPECT_TRUE(same_bits(flags.to_host(), expected));
  }
}

}  // namespace
}  // namespace weft_test
