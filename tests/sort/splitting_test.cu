// The GPU's radix sort on inputs that need several partition passes, or that are built to defeat its method.
#include <weft/sort.hpp>
#include <weft/transform.hpp>

#include "support/holding.cuh"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

using tuning = weft::detail::device::tuning_for<weft::gpu_policy>;

class Splitting : public policy_test<weft::gpu_policy> {
 protected:
  template <class Key>
  void check(const std::vector<Key>& keys) const {
    std::vector<std::pair<Key, std::uint32_t>> expected(keys.size());  // quicker than sorting positions by their keys
    auto order = positions(keys.size());
    for (const std::uint32_t i : order) expected[i] = {keys[i], i};
    std::stable_sort(expected.begin(), expected.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    std::ranges::transform(expected, order.begin(), [](const auto& item) { return item.second; });
    const auto sorted = gather(keys, order);

    auto items = upload(keys, 1);
    weft::sort(policy(), items);
    EXPECT_TRUE(same_bits(items.to_host(), sorted));
    items = upload(keys);
    auto values = upload(positions(keys.size()));
    weft::sort_by_key(policy(), items, values);
    EXPECT_TRUE(same_bits(items.to_host(), sorted));
    EXPECT_TRUE(same_bits(values.to_host(), order));
    if (weft::detail::device::can_partition_wide()) check_wide(keys, sorted, order);
  }

  // The public calls partition wide only past a billion keys, where the host's answer would take minutes.
  template <bool Stable, class Key, class Values>
  [[nodiscard]] std::vector<Key> partition_wide(const std::vector<Key>& keys, Values values) const {
    using namespace weft::detail;  // NOLINT(google-build-using-namespace)
    auto items = upload(keys, 1);
    device::sort_by_partitioning<device::wide_ways>(policy(), order_of<Key, Stable>(direction::ascending),
                                                    reinterpret_cast<unsigned_t<sizeof(Key)>*>(items.data()), values,
                                                    {std::ssize(keys)}, {});
    return items.to_host();
  }

 private:
  template <class Key>
  void check_wide(const std::vector<Key>& keys, const std::vector<Key>& sorted,
                  const std::vector<std::uint32_t>& order) const {
    if constexpr (sizeof(Key) == sizeof(std::uint64_t)) {
      EXPECT_TRUE(same_bits(partition_wide<false>(keys, weft::detail::none{}), sorted));
    }
    auto values = upload(positions(keys.size()));
    EXPECT_TRUE(same_bits(partition_wide<true>(keys, values.data()), sorted));
    EXPECT_TRUE(same_bits(values.to_host(), order));
  }
};

class SplittingOf : public Splitting, public testing::WithParamInterface<std::size_t> {};

TEST_P(SplittingOf, MillionsOfKeys) {
  const distribution& chosen = distributions.at(GetParam());
  SCOPED_TRACE(chosen.name);
  check(chosen.keys<std::uint32_t>(7000003));
  check(chosen.keys<std::int64_t>(3500017));
}

INSTANTIATE_TEST_SUITE_P(EveryDistribution, SplittingOf, testing::Range<std::size_t>(0, distributions.size()));

TEST_F(Splitting, OnBothSidesOfEachChangeOfLeaves) {
  const std::int64_t sms = weft::detail::device::sm_count();
  for (const std::int64_t n :
       {std::int64_t{tuning::radix_partition::max_keys_without_extra_samples},
        tuning::radix_sort::large_leaf_keys_per_sm * sms, tuning::radix_sort::huge_leaf_keys_per_sm * sms}) {
    check(random_values<std::uint32_t>(n));
    check(random_values<std::uint32_t>(n + 1));
  }
}

// The wider of key and value sets the size of a tile. These lengths give 132 SMs full tiles, and one partial tile.
TEST_F(Splitting, WideWithValuesOfEachSize) {
  if (!weft::detail::device::can_partition_wide()) GTEST_SKIP() << "this GPU has too little shared memory";
  const auto check_sizes = [&]<class Key, class Value>(Key greatest, Value /*size*/) {
    const std::size_t n = 21'200'011 / std::max(sizeof(Key), sizeof(Value));
    const auto keys = random_integers<Key>(n, 0, greatest);
    const auto order = stable_order(keys, std::less<>{});
    const auto carried = random_values<Value>(n);
    auto values = upload(carried, 3);
    EXPECT_TRUE(same_bits(partition_wide<true>(keys, values.data()), gather(keys, order)));
    EXPECT_TRUE(same_bits(values.to_host(), gather(carried, order)));
  };
  check_sizes(std::uint32_t{1} << 22, std::uint8_t{});
  check_sizes(std::uint32_t{1} << 22, std::uint64_t{});
  check_sizes(std::uint64_t{1} << 22, std::uint16_t{});
  check_sizes(std::uint64_t{1} << 22, std::uint64_t{});

  const auto keys = random_values<std::uint32_t>(5'300'003);
  EXPECT_TRUE(same_bits(partition_wide<true>(keys, weft::detail::none{}), stably_sorted(keys)));
}

// A leaf is sorted by its keys' leading bits, and then each chain of keys that agree in those is sorted. Chains of
// every length up to `longest` fall across the borders of threads and warps, either everywhere or far apart.
TEST_F(Splitting, KeysThatTieInALeaf) {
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
    }
  }
}

// At every depth, the sample sees only one tiny key, and the rest all fall into the last bucket.
TEST_F(Splitting, KeysThatDefeatTheSampler) {
  using namespace weft::detail::device;  // NOLINT(google-build-using-namespace)
  for (const std::size_t n : {100003, 5000011}) {
    auto keys = random_integers<std::int64_t>(n, 1000, 1 << 30);
    auto remaining = positions(n);
    for (int depth = 0; depth < tuning::radix_partition::max_sampled_depth + 2; ++depth) {
      for (int i = 0; i < partition_threads; ++i) {
        keys[remaining[sampled_position(i, std::ssize(remaining) / partition_threads)]] = 10 * depth;
      }
      std::erase_if(remaining, [&](std::uint32_t position) { return keys[position] < 1000; });
    }
    check(keys);
  }
}

// A pass divides each range into 256 buckets, which gives segments on both sides of each limit of a narrow one.
TEST_F(Splitting, RangesThatLeaveNarrowSegments) {
  constexpr std::size_t n = 5000011;
  for (const int span : {250, 260, 4096, 65536, 90000, 110000}) {
    SCOPED_TRACE(span);
    auto keys = random_integers<std::int64_t>(n, -5, 256 * span);
    auto wide = upload(keys, 1);
    std::vector<float> reals(n);
    std::ranges::transform(keys, reals.begin(), [](std::int64_t key) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(key + 0xbf000000));
    });
    auto items = upload(reals, 3);
    weft::sort(policy(), wide);
    weft::sort(policy(), items, std::greater<>{});
    std::ranges::sort(keys);
    std::ranges::sort(reals, std::greater<>{});
    EXPECT_TRUE(same_bits(wide.to_host(), keys));
    EXPECT_TRUE(same_bits(items.to_host(), reals));
  }
}

// Any segment of 16-bit keys is narrow, if the whole range is long enough beside it.
TEST_F(Splitting, KeysThatStrainNarrowCounters) {
  constexpr std::int64_t length = 90001;
  std::vector<std::uint16_t> keys;
  std::vector<std::int64_t> offsets{0};
  const auto add_segment = [&](std::uint16_t greatest, std::int64_t copies, std::uint16_t copied) {
    auto others = random_integers<std::uint16_t>(length - copies, 0, greatest);
    std::ranges::replace(others, copied, 1);
    keys.insert(keys.end(), others.begin(), others.end());
    keys.insert(keys.end(), copies, copied);
    offsets.push_back(std::ssize(keys));
  };
  add_segment(200, 1, 0xffff);
  add_segment(3, 0, 0);
  for (const std::int64_t copies : {0, 65535, 65536, 70000}) {
    for (const std::uint16_t copied : {0, 777, 0xffff}) add_segment(0xffff, copies, copied);
  }
  auto items = weft::make_vector<std::uint16_t>(policy(), 2 * length * weft::detail::device::sm_count());
  weft::copy(policy(), upload(keys), items);
  weft::segmented_sort(policy(), items, upload(offsets));
  policy().synchronize();
  auto expected = gather(keys, stable_order(keys, std::less<>{}, offsets));
  expected.resize(items.size());
  EXPECT_TRUE(same_bits(items.to_host(), expected));
}

TEST_F(Splitting, MoreLongSegmentsThanPlans) {
  const auto offsets = offsets_for(std::vector<std::int64_t>(700, 16385));
  const auto keys = random_values<std::uint32_t>(offsets.back());
  auto items = upload(keys);
  weft::segmented_sort(policy(), items, upload(offsets));
  EXPECT_TRUE(same_bits(items.to_host(), gather(keys, stable_order(keys, std::less<>{}, offsets))));
}

TEST_F(Splitting, AGraphChoosesItsMethodAtEachReplay) {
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

// Tiles wait for their peers' counts, but here only one tile can run at a time.
TEST_F(Splitting, FinishesWithOneSm) {
  const auto keys = random_values<std::uint32_t>(300007);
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
