// Which call throws a fault that a kernel found, and that none is lost.
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <cstdlib>
#include <ranges>
#include <weft/graph.hpp>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/holding.cuh"

namespace weft_test {
namespace {

using FaultChannel = policy_test<weft::gpu_policy>;

// A gather whose one index can be made bad.
struct lookup {
  weft::device_vector<int> items{5, 6, 7};
  weft::device_vector<int> index{3};
  weft::device_vector<int> out{0};

  void operator()(const weft::gpu_policy& ex) { weft::gather(ex, index, items, out); }
};

constexpr const char* bad_index = "weft::gather: `indices` has 3, which is not an index of 3 elements";

TEST_F(FaultChannel, EveryWayOfWaitingThrowsItOnce) {
  lookup call;
  const weft::stream stream;
  const auto ex = weft::gpu.on(stream);
  const auto own = weft::make_vector<int>(ex, 1);
  const weft::event point;
  const std::function<void()> waits[] = {[&] { ex.synchronize(); },
                                         [&] { stream.synchronize(); },
                                         [&] { point.record(ex), point.synchronize(); },
                                         [&] { weft::reduce(ex, own); },
                                         [&] { static_cast<void>(own.to_host()); },
                                         [&] { static_cast<void>(call.out.to_host()); }};
  for (const auto& wait : waits) {
    call(ex);
    call(ex);
    EXPECT_EQ(error_message_of(wait), bad_index) << &wait - waits;
    EXPECT_NO_THROW(wait());
  }
}

TEST_F(FaultChannel, AnotherStreamDoesNotGetIt) {
  lookup call;
  const weft::stream other;
  call(policy());
  ASSERT_EQ(cudaStreamSynchronize(policy().stream()), cudaSuccess);
  EXPECT_NO_THROW(other.synchronize());
  EXPECT_NO_THROW(weft::gpu.synchronize());
  EXPECT_EQ(error_message_of([&] { policy().synchronize(); }), bad_index);
}

TEST_F(FaultChannel, ManyStreamsEachGetTheirOwn) {
  lookup call;
  const std::vector<weft::stream> streams(150);
  for (const weft::stream& stream : streams) call(weft::gpu.on(stream));
  for (const weft::stream& stream : streams) ASSERT_EQ(error_message_of([&] { stream.synchronize(); }), bad_index);
}

TEST_F(FaultChannel, EachReplayOfAGraphReportsOnItsOwnStream) {
  lookup call;
  cudaGraph_t captured = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(policy().stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  call(policy());
  ASSERT_EQ(cudaStreamEndCapture(policy().stream(), &captured), cudaSuccess);
  const weft::graph graphs[] = {weft::graph(policy(), call), weft::graph(policy(), [&] { call(policy()); }),
                                weft::graph::adopt(captured)};
  const weft::stream other;
  for (const weft::graph& graph : graphs) {
    for (const int index : {3, 3, 1, 3}) {
      call.index[0] = index;
      graph.replay(other);
      EXPECT_EQ(error_message_of([&] { other.synchronize(); }), index == 3 ? bad_index : "(not refused)")
          << &graph - graphs;
    }
  }
}

TEST_F(FaultChannel, EveryThreadMayFindOne) {
  auto indices = weft::make_vector<int>(policy(), 1 << 24, 1 << 30);
  const auto items = weft::make_vector<int>(policy(), 3);
  EXPECT_THAT(fault_message_of(policy(), [&] { weft::gather(policy(), indices, items, indices); }),
              testing::HasSubstr("has 1073741824, which"));
}

TEST_F(FaultChannel, OneThatNothingWaitedForIsPrintedAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // CUDA does not survive a fork
  const auto exit_while_it_is_queued = [&] {
    lookup call;
    call.index[0] = 0;
    call(policy());  // loads the kernel, which may wait
    call.index[0] = 3;
    weft::device_vector<int> flags(2);
    hold_until_set<<<1, 1, 0, policy().stream()>>>(flags.data(), flags.data() + 1, 1);
    call(policy());
    std::exit(0);
  };
  EXPECT_EXIT(exit_while_it_is_queued(), testing::ExitedWithCode(0), "weft::gather: `indices` has 3");
}

TEST_F(FaultChannel, TheHostRefusesItsOwnMemoryBehindAnyAdaptor) {
  if (weft::detail::device_attribute(cudaDevAttrPageableMemoryAccess) != 0) GTEST_SKIP() << "this GPU reaches it";
  std::vector<int> near(100, 1);
  auto far = weft::make_vector<int>(policy(), 100, 1);
  const auto expect_refusal = [&](auto first) {
    EXPECT_THAT(error_message_of([&] { weft::is_sorted(policy(), std::ranges::subrange(first, first + 100)); }),
                testing::HasSubstr("is in host memory that the GPU cannot reach"));
  };
  expect_refusal(std::make_reverse_iterator(near.data() + 100));
  expect_refusal(thrust::make_reverse_iterator(near.data() + 100));
  expect_refusal(thrust::make_zip_iterator(far.data(), near.data()));
  expect_refusal(thrust::make_transform_iterator(near.data(), cuda::std::negate<int>{}));
  const auto rows = thrust::make_zip_iterator(far.data(), far.begin());
  EXPECT_TRUE(weft::is_sorted(policy(), rows, rows + 100));
}

struct on_the_host_only {
  bool operator()(int a, int b) const { return std::rand() % 2 == 0 && a < b; }
};

__global__ void sort_with_a_host_function(int* items) { weft::sort(weft::seq, items, items + 3, on_the_host_only{}); }

// No path of this one can return.
__global__ void search_with_a_host_function(int* items) {
  const int mine[] = {items[0], items[1], items[2]};
  items[0] = static_cast<int>(weft::min_element(weft::seq, mine, on_the_host_only{}));
}

TEST_F(FaultChannel, AHostOnlyOperatorInAKernelFailsAnAssertion) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [](void (*kernel)(int*)) {
    weft::device_vector<int> items{3, 2, 1};
    kernel<<<1, 1>>>(items.data());
    std::exit(cudaDeviceSynchronize() == cudaErrorAssert ? 0 : 1);
  };
  EXPECT_EXIT(run(sort_with_a_host_function), testing::ExitedWithCode(0), "an operator is for the host only");
  EXPECT_EXIT(run(search_with_a_host_function), testing::ExitedWithCode(0), "an operator is for the host only");
}

}  // namespace
}  // namespace weft_test
