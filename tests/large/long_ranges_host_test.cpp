// Ranges whose indices do not fit 32 bits. This file is optimised, or it would take minutes.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <weft/compact.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(LongRanges, policies_and_seq);

constexpr std::int64_t past_32_bits = (std::int64_t{1} << 32) + 5;

TYPED_TEST(LongRanges, TheGreatestOfIntMaxItemsIsTheLast) {
  constexpr int n = 0x7fffffff;
  EXPECT_EQ(weft::max_element(this->policy(), weft::views::iota(n)), n - 1);
}

TYPED_TEST(LongRanges, ReduceScanAndSelect) {
  const auto ones = weft::views::repeat(std::int64_t{1}, past_32_bits);
  EXPECT_EQ(weft::reduce(this->policy(), ones), past_32_bits);

  std::atomic<int> late_sums = 0;
  const auto note = [&](std::int64_t sum) { return sum > past_32_bits - 3 ? ++late_sums : 0; };
  weft::inclusive_scan(this->policy(), ones, weft::views::transform_output(weft::views::discard(), note));
  EXPECT_EQ(late_sums, 3);

  const auto is_late = [](std::int64_t i) { return i >= past_32_bits - 2; };
  const auto indices = weft::views::iota(past_32_bits);
  std::vector<std::int64_t> kept(2);
  EXPECT_EQ(weft::copy_if(this->policy(), indices.begin(), indices.end(), kept.begin(), is_late), kept.end());
  EXPECT_EQ(kept, (std::vector{past_32_bits - 2, past_32_bits - 1}));
}

// This takes 8 GiB, so it runs on one scheduler: all of them share the sort's index arithmetic. There are few keys,
// because 256 runs that start 2^24 bytes apart would compete for the same cache sets.
TEST(LongArrays, SortBytes) {
  constexpr std::int64_t keys = 4;
  constexpr std::int64_t cycles = past_32_bits / keys;
  constexpr std::int64_t left_over = past_32_bits % keys;
  const runtime_policy policy;
  weft::host_vector<std::uint8_t> bytes(past_32_bits, weft::no_init);
  weft::tabulate(policy, bytes, [](std::int64_t i) { return static_cast<std::uint8_t>(i & (keys - 1)); });
  weft::sort(policy, bytes);
  for (std::int64_t key = 0; key < keys; ++key) {
    const std::uint8_t* run = bytes.data() + key * cycles + std::min(key, left_over);
    const std::int64_t length = cycles + (key < left_over ? 1 : 0);
    EXPECT_EQ(run[0], key);
    EXPECT_EQ(std::memcmp(run, run + 1, length - 1), 0) << "the run of key " << key << " has another key";
  }
}

}  // namespace
}  // namespace weft_test
