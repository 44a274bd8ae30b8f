// The GPU's MSD radix sort on inputs that need several partition passes, or that are built to defeat its method.
#include <cstring>
#include <span>
#include <weft/sort.hpp>
#include <weft/transform.hpp>

#include "support/gpu_sorting.cuh"
#include "support/holding.cuh"

namespace weft_test {
namespace {

class MsdSort : public gpu_sort_test {
 protected:
  // Lengths that need two passes on any GPU, and one pass of more than 256 ways on one with large leaves.
  static constexpr std::size_t two_passes = 11'000'003;
  static constexpr std::size_t wide_pass = 6'000'011;
};

class MsdSortOf : public MsdSort, public testing::WithParamInterface<std::size_t> {};

TEST_P(MsdSortOf, MillionsOfKeys) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  check(chosen.keys<std::uint32_t>(two_passes));
  check(chosen.keys<std::uint32_t>(wide_pass));
  check(chosen.keys<std::int64_t>(3500017));
  check_as_segment(chosen.keys<std::uint32_t>(wide_pass / 4));
  check_as_segment(chosen.keys<std::int64_t>(200003));
}

INSTANTIATE_TEST_SUITE_P(EveryDistribution, MsdSortOf, testing::Range<std::size_t>(0, distributions.size()));

// The sizes of leaves and tiles are whole warps' items, so this meets each change of method from both sides.
TEST_F(MsdSort, AroundEachMultipleOfAWarpsItems) {
  const auto keys = random_values<std::uint32_t>(44000);
  const auto wide_keys = random_values<std::int64_t>(44000);
  for (const int rows : {tuning::sort_leaves::items_per_thread, tuning::radix_sort::stable_items_per_thread}) {
    for (int n = 32 * rows; n < std::ssize(keys); n += 32 * rows) {
      for (const int length : {n, n + 1}) {
        check(std::vector(keys.begin(), keys.begin() + length));
        check_as_segment(std::vector(keys.begin(), keys.begin() + length));
        check_as_segment(std::vector(wide_keys.begin(), wide_keys.begin() + length));
      }
    }
  }
  for (const int n : {2, 33, tuning::sort_leaves::max_ranked_items, tuning::sort_leaves::max_ranked_items + 1})
    check(random_integers<std::uint32_t>(n, 0, 40));
}

TEST_F(MsdSort, ALengthOnTheGpuFarBelowItsBound) {
  const auto keys = random_values<std::uint32_t>(two_passes);
  for (const std::int64_t count : {0, 1, 2, 5000, 30011, 1000003}) {
    auto items = upload(keys);
    const auto length = weft::make_scalar(policy(), count);
    weft::sort(policy(), weft::first(items, length));
    auto expected = keys;
    std::sort(expected.begin(), expected.begin() + count);
    EXPECT_TRUE(same_bits(items.to_host(), expected)) << count;
  }
}

// The sample ascends, so only the check of the whole input can find the one pair that does not.
TEST_F(MsdSort, SortedButForOnePair) {
  constexpr std::uint32_t n = 1000003;
  for (const std::uint32_t at : {0U, 31U, 255U, 3839U, 3840U, n / 2, n - 2}) {
    auto keys = positions(n);
    std::swap(keys[at], keys[at + 1]);
    check(keys);
  }
}

// Rare keys make a bucket with a short run in every tile, which is more runs than one map holds. Keys at both ends of
// the input make one whose runs lie many empty ones apart.
TEST_F(MsdSort, BucketsOfManyShortRuns) {
  const auto common = random_integers<std::uint32_t>(two_passes, 0, 1 << 24);
  const auto rare = random_integers<std::uint32_t>(two_passes, 1 << 30, 0x7fffffff);
  for (const std::size_t period : {3001, 1200}) {
    for (const bool are_equal : {false, true}) {
      auto keys = common;
      for (std::size_t i = 0; i < keys.size(); i += period) keys[i] = are_equal ? ~0U : rare[i];
      check(keys);
    }
  }
  auto keys = common;
  for (std::size_t i = 0; i < 5000; ++i) {
    keys[i] = rare[i];
    keys[keys.size() - 1 - i] = rare[i];
  }
  check(keys);
}

// The wider of key and value sets the size of a tile. A struct at an odd address cannot move as a word.
TEST_F(MsdSort, ValuesOfEachSize) {
  const auto check_sizes = [&]<class Key, class Value>(Key greatest, const std::vector<Value>& carried, int shift) {
    const auto keys = random_integers<Key>(carried.size(), 0, greatest);
    const auto order = stable_order(keys, std::less<>{});
    auto items = upload(keys, 1);
    auto bytes = upload(std::vector<std::uint32_t>(carried.size() * sizeof(Value) / 4 + 1), shift);
    const std::span values(reinterpret_cast<Value*>(bytes.data()), carried.size());
    ASSERT_EQ(cudaMemcpyAsync(values.data(), carried.data(), values.size_bytes(), cudaMemcpyDefault, policy().stream()),
              cudaSuccess);
    weft::sort_by_key(policy(), items, values);
    EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order)));
    EXPECT_EQ(std::memcmp(bytes.to_host().data(), gather(carried, order).data(), values.size_bytes()), 0);
  };
  constexpr std::size_t n = 700001;
  check_sizes(std::uint32_t{1} << 22, random_values<std::uint8_t>(n), 1);
  std::vector<std::array<std::uint32_t, 2>> structs;
  for (const std::uint32_t i : positions(n)) structs.push_back({i, ~i});
  check_sizes(std::uint32_t{1} << 22, structs, 0);
  check_sizes(std::uint32_t{1} << 22, structs, 1);
}

// Bins must be refined several times for keys that crowd ever closer to one, and copies of it spread by their index.
TEST_F(MsdSort, LeavesWithCrowdedBins) {
  for (const std::size_t n : {3001, 16001}) {
    for (const int copies_percent : {0, 30, 95}) {
      for (const int bits : {9, 14, 20, 32}) {
        std::vector<std::uint32_t> keys;
        for (const std::uint64_t random : random_values<std::uint64_t>(n)) {
          const auto offset = static_cast<std::uint32_t>(random >> (64 - bits) >> (spread(random) >> 40) % bits);
          keys.push_back(static_cast<int>(random % 100) < copies_percent ? 5 : offset);
        }
        check(keys);
        check_as_segment(keys);
      }
    }
  }
}

// A leaf is sorted by its keys' leading bits, and then each chain of keys that agree in those is sorted. Chains of
// every length up to `longest` fall across the borders of threads and warps, either everywhere or far apart.
TEST_F(MsdSort, KeysThatTieInALeaf) {
  constexpr std::size_t n = 16381;
  const auto low_bits = random_integers<std::int64_t>(n, 0, 40);
  const auto shuffled = stable_order(random_values<std::uint32_t>(n));
  for (const std::size_t longest : {2, 3, 8, 9, 17, 50, 120}) {
    for (const std::size_t lone_keys : {0, 400}) {
      SCOPED_TRACE(testing::Message() << longest << " tied, " << lone_keys << " between");
      std::vector<std::int64_t> keys;
      const auto add_chain = [&](std::size_t length) {
        const std::int64_t leading = std::ssize(keys) << 48;
        for (; length > 0 && keys.size() < n; --length) keys.push_back(leading + low_bits[keys.size()]);
      };
      for (std::size_t chain = 0; keys.size() < n; ++chain) {
        add_chain(longest - chain % longest);
        for (std::size_t i = 0; i < lone_keys; ++i) add_chain(1);
      }
      check(gather(keys, shuffled));
      check_as_segment(gather(keys, shuffled));
    }
  }
}

// At every depth, the sample sees only one tiny key, and the rest all fall into the last bucket.
TEST_F(MsdSort, KeysThatDefeatTheSampler) {
  using namespace weft::detail::device;  // NOLINT(google-build-using-namespace)
  for (const std::size_t n : {200003, 5000011}) {
    auto keys = random_integers<std::int64_t>(n, 1000, 1 << 30);
    auto remaining = positions(n);
    for (int depth = 0; depth < tuning::radix_partition::max_sampled_levels + 2; ++depth) {
      for (int i = 0; i < sample_windows; ++i) {
        keys[remaining[sampled_position(i, std::ssize(remaining) / sample_windows)]] = 10 * depth;
      }
      std::erase_if(remaining, [&](std::uint32_t position) { return keys[position] < 1000; });
    }
    check(keys);
  }
}

// A pass divides each range into 256 buckets, which gives segments on both sides of each limit of a narrow one.
TEST_F(MsdSort, RangesThatLeaveNarrowSegments) {
  constexpr std::size_t n = two_passes;
  for (const int span : {1, 2, 260, 4096, 6500, 7500, 9000, 9700}) {
    SCOPED_TRACE(span);
    auto keys = random_integers<std::int64_t>(n, -5, 256 * span);
    auto wide = upload(keys, 1);
    check(keys);
    std::vector<float> reals(n);
    const auto real_at = [](std::int64_t key) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(key + 0xbf000000));
    };
    std::ranges::transform(keys, reals.begin(), real_at);
    auto items = upload(reals, 3);
    weft::sort(policy(), wide);
    weft::sort(policy(), items, std::greater<>{});
    std::ranges::transform(wide.to_host(), reals.begin(), real_at);
    EXPECT_TRUE(same_bits(items.to_host(), reals));
  }
}

// Segments that need no pass, one and two end in different buffers, and share the levels.
TEST_F(MsdSort, SegmentsOfDifferentDepths) {
  std::vector<std::int64_t> lengths(150, 20481);
  lengths.insert(lengths.end(), {3'200'003, 5, 400'009, 20480, 30011});
  const auto offsets = offsets_for(lengths, 7);
  for (const std::size_t which : {0, 2, 10}) {
    SCOPED_TRACE(distributions.at(which).name);
    const auto keys = distributions.at(which).keys<std::uint32_t>(offsets.back() + 9);
    const auto order = stable_order(keys, std::less<>{}, offsets);
    auto items = upload(keys);
    weft::segmented_sort(policy(), items, upload(offsets));
    EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order)));
    items = upload(keys);
    auto origins = upload(positions(keys.size()));
    weft::segmented_sort_by_key(policy(), items, origins, upload(offsets));
    EXPECT_TRUE(same_bits(origins.to_host(), order));
  }
}

TEST_F(MsdSort, AGraphChoosesItsMethodAtEachReplay) {
  constexpr std::size_t n = 501 * 2000;
  weft::device_vector<std::uint32_t> whole(n);
  weft::device_vector<std::uint32_t> segmented(n);
  weft::device_vector<std::int64_t> borders(502);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replayable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(policy().stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  weft::sort(policy(), whole);
  weft::segmented_sort(policy(), segmented, borders);
  ASSERT_EQ(cudaStreamEndCapture(policy().stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replayable, graph), cudaSuccess);
  for (int replay = 0; replay < 4; ++replay) {
    const auto keys = distributions.at(replay).keys<std::uint32_t>(n);
    auto lengths = random_integers<std::int64_t>(501, 0, 2000 >> (2 * replay));
    lengths[replay] += std::ssize(keys) - offsets_for(lengths).back();
    whole = keys;
    segmented = keys;
    borders = offsets_for(lengths);
    ASSERT_EQ(cudaGraphLaunch(replayable, policy().stream()), cudaSuccess);
    policy().synchronize();
    EXPECT_TRUE(same_bits(whole.to_host(), stably_sorted(keys)));
    EXPECT_TRUE(same_bits(segmented.to_host(), gather(keys, stable_order(keys, std::less<>{}, offsets_for(lengths)))));
  }
  EXPECT_EQ(cudaGraphExecDestroy(replayable), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

// Blocks wait for each phase to finish, but here only a few of them can run.
TEST_F(MsdSort, FinishesWithOneSm) {
  const auto keys = random_values<std::uint32_t>(1000003);
  check(keys);  // CUDA itself may wait when it first loads a kernel
  auto items = upload(keys);
  policy().synchronize();
  held_sms held(weft::detail::device::sm_count() - 1, 10);
  weft::sort(policy(), items);
  policy().synchronize();
  EXPECT_TRUE(held.release());
  EXPECT_TRUE(same_bits(items.to_host(), stably_sorted(keys)));
}

}  // namespace
}  // namespace weft_test
