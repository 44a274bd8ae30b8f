// Groupings and joins that reach every level of their partitions, or have results past 2^31 rows.
#include <weft/compact.hpp>
#include <weft/device.hpp>
#include <weft/group.hpp>
#include <weft/join.hpp>
#include <weft/reduce.hpp>
#include <weft/search.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

namespace views = weft::views;
using Huge = policy_test<weft::gpu_policy>;

// A permutation of the numbers below `n`, since the factor is a prime.
struct shuffled_below {
  std::uint64_t n;
  __device__ std::uint64_t operator()(std::int64_t i) const { return i % n * 2'654'435'761 % n; }
};

template <class T>
weft::device_vector<T> shuffled_keys(std::int64_t rows, std::uint64_t distinct) {
  weft::device_vector<T> keys(rows, weft::no_init);
  weft::tabulate(weft::gpu, keys, shuffled_below{distinct});
  return keys;
}

TEST_F(Huge, GroupsPast31Bits) {
  constexpr std::int64_t groups = (std::int64_t{1} << 31) + 1003;
  {
    const auto keys = shuffled_keys<std::uint32_t>(groups + 70'001, groups);
    auto out = weft::make_vector<std::uint32_t>(policy(), groups, weft::no_init);
    EXPECT_EQ(weft::distinct(policy(), keys, out), groups);
    EXPECT_TRUE(weft::equal(policy(), out, views::iota(groups)));
  }
  weft::trim_scratch_pool();
}

// Clears the flags of the rows that a sample of `64 * step` rows would draw.
struct hide_sample {
  std::uint64_t* flags;
  std::int64_t n;

  __device__ void operator()(int step) const {
    for (int i = 0; i < 64 * step; ++i) flags[weft::detail::device::sampled_row(i, 64 * step, n, 0)] = 0;
  }
};

// The filter hides every row from the first sample, so one block gets them all, and divides them twice.
TEST_F(Huge, AGroupingWhoseSampleSawNothing) {
  constexpr std::int64_t n = 12'000'017;
  const auto keys = shuffled_keys<std::uint64_t>(n, n);
  auto flags = weft::make_vector<std::uint64_t>(policy(), n, 1);
  weft::for_each(policy(), views::iota(weft::detail::device::key_table<std::uint64_t>::max_keys / 64 + 1),
                 hide_sample{flags.data(), n});
  auto out = weft::make_vector<std::uint64_t>(policy(), n, weft::no_init);
  auto sums = out;
  const std::int64_t groups = weft::group_by(policy(), keys, keys, out, sums, flags);
  auto expected = weft::make_vector<std::uint64_t>(policy(), n, weft::no_init);
  ASSERT_EQ(groups, weft::copy_if(policy(), keys, flags, expected));
  weft::sort(policy(), weft::first(expected, groups));
  EXPECT_TRUE(weft::equal(policy(), weft::first(out, groups), weft::first(expected, groups)));
  EXPECT_TRUE(weft::equal(policy(), weft::first(sums, groups), weft::first(expected, groups)));
}

TEST_F(Huge, AJoinOfTwoPartitionLevels) {
  constexpr std::int64_t right_size = 30'000'001;
  constexpr std::int64_t left_size = 2 * right_size;
  const auto left = shuffled_keys<std::uint64_t>(left_size, left_size);
  const auto right = shuffled_keys<std::uint64_t>(right_size + 1000, right_size);
  auto left_rows = weft::make_vector<std::int64_t>(policy(), right.size(), weft::no_init);
  auto right_rows = left_rows;
  ASSERT_EQ(weft::join(policy(), left, right, left_rows, right_rows), std::ssize(right));
  EXPECT_TRUE(weft::equal(policy(), views::gather(left, left_rows), views::gather(right, right_rows)));
  EXPECT_TRUE(weft::is_sorted(policy(), views::zip(left_rows, right_rows)));
  weft::sort(policy(), right_rows);
  EXPECT_TRUE(weft::equal(policy(), right_rows, views::iota(std::ssize(right))));
}

struct divide_by {
  std::int64_t divisor;
  __device__ weft::tuple<int, int> operator()(std::int64_t i) const { return {i / divisor, i % divisor}; }
};

TEST_F(Huge, PairsPast32Bits) {
  constexpr std::int64_t side = 65'537;
  const auto keys = weft::make_vector<std::uint64_t>(policy(), side, 5);
  EXPECT_EQ(weft::join_size(policy(), keys, keys), side * side);
  auto left_rows = weft::make_vector<int>(policy(), side * side, weft::no_init);
  auto right_rows = weft::make_vector<int>(policy(), side * side, weft::no_init);
  EXPECT_EQ(weft::join(policy(), keys, keys, left_rows, right_rows), side * side);
  EXPECT_TRUE(weft::equal(policy(), views::zip(left_rows, right_rows),
                          views::transform(views::iota(side * side), divide_by{side})));
}

}  // namespace
}  // namespace weft_test
