// The GPU's sorts of short inputs, the rank merge, and of narrow keys without values, the counting sort.
#include <limits>
#include <weft/sort.hpp>

#include "support/gpu_sorting.cuh"

namespace weft_test {
namespace {

class RankMergeSort : public gpu_sort_test {};
class RankMergeSortOf : public RankMergeSort, public testing::WithParamInterface<std::size_t> {};

TEST_P(RankMergeSortOf, KeysOfEachWidth) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  for (const std::size_t n : {tuning::rank_merge::min_items + 1, 17'011, 40'009}) {
    check(chosen.keys<std::int8_t>(n));
    check(chosen.keys<std::uint16_t>(n));
    check(chosen.keys<std::int32_t>(n));
    check(chosen.keys<std::uint64_t>(2 * n));
  }
}

INSTANTIATE_TEST_SUITE_P(EveryDistribution, RankMergeSortOf, testing::Range<std::size_t>(0, distributions.size()));

// A search for the keys below the least one must not wrap around to the greatest.
TEST_F(RankMergeSort, TiesAtBothEndsOfTheRange) {
  auto keys = random_integers<std::int64_t>(20'011, 0, 3);
  for (std::int64_t& key : keys)
    key += key < 2 ? std::numeric_limits<std::int64_t>::min() : std::numeric_limits<std::int64_t>::max() - 3;
  check(keys);
}

TEST_F(RankMergeSort, EveryLengthOfTheLastTile) {
  constexpr int shortest = tuning::rank_merge::min_items + 1;
  const auto keys = random_integers<std::uint32_t>(shortest + 2 * tuning::rank_merge::min_tile_items, 0, 3000);
  for (int n = shortest; n <= std::ssize(keys); ++n) check(std::vector(keys.begin(), keys.begin() + n));
}

TEST_F(RankMergeSort, ALengthOnTheGpuFarBelowItsBound) {
  const auto keys = random_values<std::uint32_t>(12'288);
  for (const std::int64_t count : {0, 1, 2, 767, 768, 769, 5000}) check_first(keys, count);
}

class RankSort : public gpu_sort_test {};

TEST_F(RankSort, NarrowKeysOfEveryDistribution) {
  for (const distribution& each : distributions) {
    SCOPED_TRACE(each.name);
    for (const std::size_t n : {256, 257, 1031, tuning::rank_sort::max_narrow_items}) check(each.keys<std::int16_t>(n));
  }
}

TEST_F(RankSort, ALengthOnTheGpuFarBelowItsBound) {
  const auto keys = random_values<std::uint16_t>(4000);
  for (const std::int64_t count : {0, 1, 33, 3999}) check_first(keys, count);
}

class CountingSort : public gpu_sort_test {};

// The rare keys make packets whose items come from bins far apart, up to the last bin and the array's ragged ends.
TEST_F(CountingSort, RareKeysAtBothEnds) {
  constexpr std::size_t n = 2'000'003;
  const auto rare = random_values<std::int16_t>(n);
  for (const std::size_t period : {37, 50'021}) {
    std::vector<std::int16_t> keys(n, 7);
    for (std::size_t i = 0; i < n; i += period) keys[i] = rare[i];
    keys[1] = std::numeric_limits<std::int16_t>::min();
    keys[2] = std::numeric_limits<std::int16_t>::max();
    check(keys);
  }
}

}  // namespace
}  // namespace weft_test
