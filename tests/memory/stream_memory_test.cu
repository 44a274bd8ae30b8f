// The scratch and the zeroed counters that a stream keeps from call to call.
#include <algorithm>
#include <array>
#include <thread>
#include <weft/graph.hpp>
#include <weft/histogram.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/segments.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using StreamMemory = policy_test<weft::gpu_policy>;

// Calls that each need zeroed counters, of a number that `n` sets. Returns how many answers were wrong.
int wrong_answers(const weft::gpu_policy& ex, int n) {
  constexpr int bins = 10;
  auto x = weft::make_vector<int>(ex, n, 1);
  auto counts = weft::make_vector<int>(ex, bins);
  auto sums = weft::make_vector<int>(ex, 2);
  weft::segmented_reduce(ex, x, weft::views::even_offsets(2, n / 2), sums);
  weft::exclusive_scan(ex, x, x, 0);
  weft::histogram(ex, x, counts, 0, n);
  const std::array are_right{weft::equal(ex, x, weft::views::iota(0, n)), weft::find(ex, x, n - 3) == n - 3,
                             counts.to_host() == std::vector(bins, n / bins), sums.to_host() == std::vector(2, n / 2)};
  return static_cast<int>(std::ranges::count(are_right, false));
}

TEST_F(StreamMemory, EachCallFindsItsCountersZeroed) {
  for (const int n : {3000000, 50000, 40000000, 10, 700000, 3000000}) EXPECT_EQ(wrong_answers(policy(), n), 0) << n;
}

TEST_F(StreamMemory, ThreadsMayShareAStream) {
  std::array<int, 6> wrong{};
  std::vector<std::thread> threads;
  threads.reserve(wrong.size());
  for (int t = 0; t < std::ssize(wrong); ++t) {
    threads.emplace_back([&, t] {
      for (int round = 0; round < 100; ++round) wrong.at(t) += wrong_answers(policy(), 20000 * (1 + (t + round) % 9));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(wrong, testing::Each(0));
}

TEST_F(StreamMemory, AGraphMayRunBesideTheStreamThatCapturedIt) {
  constexpr int n = 2000000;
  const auto ones = weft::make_vector<int>(policy(), n, 1);
  auto ranks = weft::make_vector<int>(policy(), n);
  weft::graph scan(policy(), [&] { weft::exclusive_scan(policy(), ones, ranks, 0); });
  policy().synchronize();
  const weft::stream other;
  for (int round = 0; round < 20; ++round) {
    for (int replay = 0; replay < 10; ++replay) scan.replay(weft::gpu.on(other));
    EXPECT_EQ(wrong_answers(policy(), n), 0);
    EXPECT_TRUE(weft::equal(weft::gpu.on(other), ranks, weft::views::iota(0, n)));
  }
}

TEST_F(StreamMemory, LaterStreamsDoWithout) {
  for (int i = 0; i < weft::detail::stream_memory::max_streams + 2; ++i) {
    const weft::stream stream;
    EXPECT_EQ(wrong_answers(weft::gpu.on(stream), 300000), 0) << i;
    EXPECT_TRUE(i < weft::detail::stream_memory::max_streams ||
                weft::detail::stream_memory::of(stream.get()) == nullptr);
  }
}

}  // namespace
}  // namespace weft_test
