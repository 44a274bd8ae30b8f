// Recording and replaying.
#include <optional>
#include <thread>

#include "support/every_call.hpp"
#include "support/holding.cuh"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

using Graphs = policy_test<weft::gpu_policy>;

TEST_F(Graphs, EveryAlgorithmReplays) {
  call_data data(policy(), 40009);
  check_replays(policy(), data, every_algorithm(data, std::identity{}, std::identity{}));
  check_replays(policy(), data, every_call_on_some(data, std::identity{}));
}

TEST_F(Graphs, EveryAlgorithmReplaysWithItsLengthInMemory) {
  call_data data(policy(), 40009);
  const auto count = weft::make_scalar(policy(), 25013);
  const auto leading = [&](std::span<int> range) { return weft::first(range, count); };
  check_replays(policy(), data, every_algorithm(data, leading, leading));
  check_replays(policy(), data, every_call_on_some(data, leading));
}

TEST_F(Graphs, AReplayReadsTheLengthAnew) {
  weft::device_scalar<std::int64_t> count;
  weft::device_scalar<std::int64_t> total;
  const weft::graph add_up(weft::gpu, [&](const weft::gpu_policy& ex) {
    auto ones = weft::make_vector<std::int64_t>(ex, 1000003, 1);
    weft::inclusive_scan(ex, weft::first(ones, count), ones);
    weft::sort(ex, weft::first(ones, count), std::greater<>{});
    weft::reduce(ex, weft::first(ones, count), weft::into(total));
  });
  for (const std::int64_t n : {1000003, 0, 70001}) {
    count = n;
    add_up.replay(weft::gpu);
    EXPECT_EQ(total.value(), n * (n + 1) / 2);
  }
}

TEST_F(Graphs, ASegmentedSortReplaysOnNewKeysAndOffsets) {
  constexpr std::size_t segments = 501;
  weft::device_vector<std::uint32_t> keys(segments * 700);
  weft::device_vector<std::int64_t> offsets(segments + 1);
  const weft::graph sort(policy(), [&](const weft::gpu_policy& ex) { weft::segmented_sort(ex, keys, offsets); });
  for (const int longest : {3, 700, 90}) {
    const auto values = random_values<std::uint32_t>(keys.size(), longest);
    const auto borders = offsets_for(random_integers<std::int64_t>(segments, 0, longest));
    keys = values;
    offsets = borders;
    sort.replay(policy());
    policy().synchronize();
    EXPECT_TRUE(same_bits(keys.to_host(), gather(values, stable_order(values, std::less<>{}, borders))));
  }
}

std::size_t nodes_of_type(cudaGraph_t graph, cudaGraphNodeType wanted) {
  std::size_t count = 0;
  EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &count), cudaSuccess);
  std::vector<cudaGraphNode_t> nodes(count);
  EXPECT_EQ(cudaGraphGetNodes(graph, nodes.data(), &count), cudaSuccess);
  return std::ranges::count_if(nodes, [&](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    return cudaGraphNodeGetType(node, &type) == cudaSuccess && type == wanted;
  });
}

TEST_F(Graphs, OwnScratchKeepsAllocationsOutSoThatCudaCanCloneIt) {
  auto x = weft::make_vector<int>(policy(), 1000003, 1);
  const auto scan = [&](const weft::gpu_policy& ex) { weft::inclusive_scan(ex, x, x); };
  EXPECT_EQ(nodes_of_type(weft::graph(policy(), [&] { scan(policy()); }).get(), cudaGraphNodeTypeMemAlloc), 1U);
  const weft::graph original(policy(), scan);
  EXPECT_EQ(nodes_of_type(original.get(), cudaGraphNodeTypeMemAlloc), 0U);

  cudaGraph_t clone = nullptr;
  ASSERT_EQ(cudaGraphClone(&clone, original.get()), cudaSuccess);
  const weft::graph adopted = weft::graph::adopt(clone);
  ASSERT_EQ(cudaGraphLaunch(adopted.executable(), policy().stream()), cudaSuccess);
  EXPECT_EQ(x.back(), 1000003);
}

TEST_F(Graphs, MayForkAndJoinAndBeDestroyedWhileRunning) {
  auto a = weft::make_vector<int>(policy(), 3000017, 1);
  auto b = a;
  const weft::stream side;
  std::optional<weft::graph> both(std::in_place, policy(), [&](const weft::gpu_policy& ex) {
    side.order_after(ex);
    weft::inclusive_scan(ex, a, a);
    weft::exclusive_scan(ex.on(side), b, b);
    ex.order_after(side);
    weft::transform(ex, a, b, a, std::minus<>{});
  });
  both->replay(policy());
  both.reset();
  EXPECT_EQ(weft::count(policy(), a, 1), 3000017);
}

TEST_F(Graphs, ACallThatWaitsThrowsAndTheStreamRecovers) {
  const auto x = weft::make_vector<int>(policy(), 100, 1);
  EXPECT_THAT([&] { weft::graph(policy(), [&] { weft::reduce(policy(), x); }); },
              testing::ThrowsMessage<weft::cuda_error>(testing::HasSubstr("capturing")));
  EXPECT_THROW(weft::graph(policy(), [] { throw std::range_error("mine"); }), std::range_error);
  EXPECT_THAT(error_message_of([] { weft::graph(weft::gpu, [] {}); }), testing::HasSubstr("is the default stream"));
  EXPECT_EQ(weft::reduce(policy(), x), 100);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Graphs, OtherThreadsGoOnWhileOneRecords) {
  auto x = weft::make_vector<int>(policy(), 100003, 1);
  const weft::graph scan(policy(), [&](const weft::gpu_policy& ex) {
    std::jthread([] {
      const weft::stream own;
      const weft::device_vector<int> y(100003, 2);
      EXPECT_EQ(weft::reduce(weft::gpu.on(own), y), 200006);
    }).join();
    weft::inclusive_scan(ex, x, x);
  });
  scan.replay(policy());
  EXPECT_EQ(x.back(), 100003);
}

}  // namespace
}  // namespace weft_test
