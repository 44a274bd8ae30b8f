// The GPU's LSD radix sort, which takes keys of few bits, short inputs, and those that would slow the MSD sort.
#include <weft/sort.hpp>

#include "support/gpu_sorting.cuh"
#include "support/holding.cuh"

namespace weft_test {
namespace {

class LsdSort : public gpu_sort_test {
 protected:
  // Lengths that are too long for the rank merge. The counts of the first need no scan. The second has more tiles than
  // any GPU runs at once, and does not fit an H100's L2.
  static constexpr std::size_t few_tiles = 120'011;
  static constexpr std::size_t many_tiles = 11'000'003;
  static constexpr int two_short_tiles = 5 * tuning::lsd_sort::min_tile_items / 2;

  template <class Key, class Value>
  void check_bits(const std::vector<Key>& keys, const std::vector<Value>& carried, weft::bits range) const {
    SCOPED_TRACE(testing::Message() << "bits " << range.low << " to " << range.high);
    const auto field = [&](Key key) { return key >> range.low & ((1U << (range.high - range.low)) - 1); };
    const auto order = stable_order(keys, [&](Key a, Key b) { return field(a) < field(b); });
    auto items = upload(keys, 1);
    auto values = upload(carried, 3);
    weft::sort_by_key(policy(), items, values, range);
    EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order)));
    EXPECT_TRUE(same_bits(values.to_host(), gather(carried, order)));
    items = upload(keys);
    weft::sort(policy(), items, range);
    EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order)));
  }
};

class LsdSortOf : public LsdSort, public testing::WithParamInterface<std::size_t> {};

TEST_P(LsdSortOf, NarrowKeys) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  for (const std::size_t n : {few_tiles, std::size_t{700'001}, many_tiles}) {
    check(chosen.keys<std::uint8_t>(n));
    check(chosen.keys<std::int16_t>(n));
  }
}

TEST_P(LsdSortOf, ShortInputs) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  for (const std::size_t n : {few_tiles, std::size_t{240'007}}) check(chosen.keys<std::int32_t>(n));
}

// A sample of these chooses between the two sorts, by the rules for short and for long inputs.
TEST_P(LsdSortOf, InputsThatMayFallBack) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  for (const std::size_t n : {420'001, 1'300'021, 2'200'013}) {
    check(chosen.keys<std::int32_t>(n));
    check(chosen.keys<std::uint64_t>(n / 2));
  }
}

INSTANTIATE_TEST_SUITE_P(EveryDistribution, LsdSortOf, testing::Range<std::size_t>(0, distributions.size()));

TEST_F(LsdSort, LengthsOfTheLastTile) {
  constexpr int shortest = 60'000;
  const auto keys = random_values<std::uint8_t>(shortest + two_short_tiles);
  for (int n = shortest; n < std::ssize(keys); n += 3) check(std::vector(keys.begin(), keys.begin() + n));
}

// The range of bits sets the ways of a pass. The keys set how many passes there are, and so whether one is in place.
TEST_F(LsdSort, EachNumberOfBits) {
  constexpr std::size_t n = few_tiles;
  for (int bits = 0; bits < 32; ++bits) {
    const int low = (32 - bits) / 2;
    check_bits(random_values<std::uint32_t>(n), positions(n), {low, low + bits});
    auto keys = random_values<std::uint32_t>(n);
    for (std::uint32_t& key : keys) key |= ~0U << bits;
    check(keys);
  }
}

TEST_F(LsdSort, EachSizeOfItem) {
  constexpr std::size_t n = 600'011;
  for (const weft::bits range : {weft::bits{1, 2}, {2, 8}}) {
    check_bits(random_values<std::uint8_t>(n), random_values<std::uint8_t>(n), range);
    check_bits(random_values<std::uint32_t>(n), random_values<std::uint64_t>(n), range);
    check_bits(random_values<std::uint64_t>(n), random_values<std::uint64_t>(n), {range.low + 50, range.high + 56});
  }
}

// A pass in place must not overwrite a tile that has yet to be loaded, however far and whichever way the items move.
TEST_F(LsdSort, RotationsInPlace) {
  std::vector<std::uint8_t> rising(many_tiles);
  for (std::size_t i = 0; i < many_tiles; ++i) rising[i] = static_cast<std::uint8_t>(i * 256 / many_tiles);
  for (const int distance : {1, 5000, 20'000, 1'000'000, 4'000'000}) {
    for (const std::int64_t middle : {std::int64_t{distance}, std::ssize(rising) - distance}) {
      auto keys = rising;
      std::ranges::rotate(keys, keys.begin() + middle);
      check(keys);
    }
  }
}

// The share of ones sets where a pass in place turns, and takes the remaining tiles from the end.
TEST_F(LsdSort, EachTurnOfAPassInPlace) {
  for (const unsigned percent : {3, 30, 50, 70, 97}) {
    auto keys = random_values<std::uint32_t>(many_tiles);
    for (std::uint32_t& key : keys) key = key << 1 | (key % 100 < percent ? 1 : 0);
    check_bits(keys, positions(many_tiles), {0, 1});
  }
}

// Once a count has found a descent and the highest digit, later ones stop looking. Here only one key has that digit.
TEST_F(LsdSort, OneKeyNeedsTheLastPass) {
  for (const std::size_t at : {std::size_t{0}, many_tiles / 3, many_tiles - 1}) {
    auto keys = random_integers<std::int16_t>(many_tiles, 0, 255);
    keys[at] = -1;
    check(keys);
  }
}

// The first count also checks the order, and must find a descent at the border of any packet or tile.
TEST_F(LsdSort, SortedButForOnePair) {
  constexpr int n = 60'000;
  for (int at = n - two_short_tiles; at + 1 < n - two_short_tiles / 2; ++at) {
    std::vector<std::uint8_t> keys(n);
    std::fill(keys.begin() + at, keys.end(), 1);
    keys[at + 1] = 0;
    check(keys);
  }
}

TEST_F(LsdSort, ALengthOnTheGpuFarBelowItsBound) {
  const auto keys = random_values<std::uint8_t>(1'000'003);
  const auto repeated = random_integers<std::uint32_t>(keys.size(), 0, 500);
  for (const std::int64_t count : {0, 1, 2, 5000, 30'011, 300'007}) {
    check_first(keys, count);
    check_first(repeated, count);
  }
}

// Clusters of 64-bit keys get the LSD sort, with as many passes as they have bytes that vary.
TEST_F(LsdSort, EachNumberOfPassesOverWideKeys) {
  for (int bits = 24; bits <= 64; bits += 5) {
    auto keys = random_values<std::uint64_t>(300'007);
    for (std::uint64_t& key : keys) key = spread(key % 700) >> (64 - bits) ^ key >> 63;
    check(keys);
  }
}

// Byte keys that leave L2 are written from their counts. Rare ones give runs shorter than a vector.
TEST_F(LsdSort, SignedBytesInDescendingOrder) {
  auto keys = random_values<std::int8_t>(many_tiles);
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] = static_cast<std::int8_t>(i % 9973 == 0 ? keys[i] : keys[i] / 50);
  auto items = upload(keys, 5);
  auto origins = upload(positions(keys.size()));
  weft::sort_by_key(policy(), items, origins, std::greater<>{});
  const auto order = stable_order(keys, std::greater<>{});
  EXPECT_TRUE(same_bits(origins.to_host(), order));
  EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order)));
}

// Blocks wait for each phase to finish, but here only a few of them can run.
TEST_F(LsdSort, FinishesWithOneSm) {
  const auto keys = random_integers<std::uint32_t>(1'000'003, 0, 255);
  check(keys);  // CUDA itself may wait when it first loads a kernel
  auto items = upload(keys);
  auto origins = upload(positions(keys.size()));
  policy().synchronize();
  held_sms held(weft::detail::device::sm_count() - 1, 10);
  weft::sort_by_key(policy(), items, origins);
  policy().synchronize();
  EXPECT_TRUE(held.release());
  EXPECT_EQ(first_mistake(keys, items.to_host(), origins.to_host()), -1);
}

}  // namespace
}  // namespace weft_test
