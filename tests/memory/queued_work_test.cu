// Containers know the work that weft has queued on them, on any stream.
#include <atomic>
#include <thread>
#include <weft/graph.hpp>
#include <weft/weft.hpp>

#include "support/holding.cuh"

namespace weft_test {
namespace {

using QueuedWork = policy_test<weft::gpu_policy>;

__global__ void take_a_while() {
  for (const long long start = clock64(); clock64() - start < 40'000'000;) {
  }
}

// Whatever is queued next on the stream runs long after the host has gone on.
weft::gpu_policy delayed(cudaStream_t stream) {
  take_a_while<<<1, 1, 0, stream>>>();
  return weft::gpu.on(stream);
}

TEST_F(QueuedWork, TheHostReadsFinishedWork) {
  const weft::stream stream;
  weft::device_vector<float> x(1000);
  weft::device_matrix<float> a(2, 2);
  weft::device_scalar<float> total;
  weft::pinned_vector<float> pinned(1000);
  weft::managed_vector<float> managed(1000);
  auto ordered = weft::make_vector<float>(policy(), 1000, weft::no_init);
  policy().synchronize();
  for (const float value : {1.0F, 2.0F}) {  // the first round loads the kernels, which may wait
    weft::fill(delayed(stream), x, value);
    EXPECT_EQ(x.to_host().back(), value);
    weft::blas::scal(delayed(stream), 1000, 10, x.data(), 1);
    EXPECT_EQ(x[0], 10 * value);
    weft::reduce(delayed(stream), weft::views::reverse(x), weft::into(total));
    EXPECT_EQ(total.value(), 10000 * value);
    weft::fill(delayed(stream), a, value);
    EXPECT_EQ(a(1, 1), value);
    weft::fill(delayed(stream), ordered, value);
    EXPECT_EQ(weft::device_vector<float>(ordered).back(), value);
    weft::copy(delayed(stream), x, pinned);
    EXPECT_EQ(pinned[5], 10 * value);
    weft::fill(delayed(stream), managed, value);
    EXPECT_EQ(weft::blas::asum(weft::seq, 1000, managed.data(), 1), 1000 * value);
  }
}

TEST_F(QueuedWork, AHostFunctionInTheStreamReadsWithoutWaiting) {
  struct job {
    weft::pinned_vector<int> items = weft::pinned_vector<int>(10);
    int seen = 0;
  } first;
  const auto read = [](void* given) { static_cast<job*>(given)->seen = static_cast<job*>(given)->items[0]; };
  weft::fill(delayed(policy().stream()), first.items, 7);
  ASSERT_EQ(cudaLaunchHostFunc(policy().stream(), read, &first), cudaSuccess);
  weft::fill(delayed(policy().stream()), first.items, 8);
  while (std::atomic_ref(first.seen).load() == 0) std::this_thread::yield();
  EXPECT_EQ(first.items[0], 8);
  EXPECT_EQ(first.seen, 7);
}

TEST_F(QueuedWork, AChangeFollowsTheWorkThatReadsTheOldElements) {
  const weft::stream stream;
  weft::device_scalar<int> total;
  const auto check = [&](auto x) {
    for (int value = 1; value < 3; ++value) {
      x.assign(1000, value);
      x.synchronize();
      weft::reduce(delayed(stream), x, weft::into(total));
      x.assign(1000, 0);
      EXPECT_EQ(total.value(), 1000 * value);
    }
  };
  check(weft::device_vector<int>());
  check(weft::pinned_vector<int>());
  check(weft::make_vector<int>(policy()));
}

TEST_F(QueuedWork, MemoryOutlivesTheWorkOfOtherStreams) {
  const weft::stream reader;
  weft::device_scalar<int> total;
  for (int round = 0; round < 3; ++round) {
    {
      const auto x = weft::make_vector<int>(policy(), 100000, 1);
      reader.order_after(policy());
      weft::reduce(delayed(reader), x, weft::into(total));
    }
    const auto successor = weft::make_vector<int>(policy(), 100000, 7);
    EXPECT_EQ(total.value(), 100000);
  }
}

TEST_F(QueuedWork, TheEndOfAContainerOnAStreamDoesNotWait) {
  const weft::stream reader;
  auto total = weft::make_scalar<int>(weft::gpu.on(reader));
  const auto calls = [&] {
    const auto x = weft::make_vector<int>(policy(), 100000, 1);
    reader.order_after(policy());
    weft::reduce(weft::gpu.on(reader), x, weft::into(total));
  };
  calls();
  EXPECT_TRUE(returns_while_held(weft::gpu.on(reader), calls));
}

TEST_F(QueuedWork, AStreamMayEndBeforeItsWork) {
  weft::device_vector<int> x(1000);
  for (int value = 1; value < 20; ++value) {
    const weft::stream stream;
    weft::fill(value > 17 ? delayed(stream) : weft::gpu.on(stream), std::span(x.data() + value, 1), value);
  }
  EXPECT_EQ(x[18] + x[19], 37);
}

TEST_F(QueuedWork, AReplayIsWorkToo) {
  weft::device_vector<int> x(1000);
  const weft::graph fill(weft::gpu, [&](const weft::gpu_policy& ex) { weft::fill(ex, x, 7); });
  fill.replay(delayed(policy().stream()));
  EXPECT_EQ(x.back(), 7);
}

TEST_F(QueuedWork, NoEndBreaksAnotherThreadsRecording) {
  std::atomic<bool> done = false;
  std::thread ending([&] {
    const weft::stream stream;
    std::vector<int> items(1 << 16);
    while (!done) {
      weft::device_vector<int> x(items.size(), weft::no_init);
      const weft::pinned_scope pinned(items);
      weft::copy(weft::gpu.on(stream), items, x);
    }
  });
  auto y = weft::make_vector<int>(policy(), 1000);
  for (int round = 0; round < 100; ++round) {
    EXPECT_NO_THROW(weft::graph(policy(), [&](const weft::gpu_policy& ex) {
      weft::fill(ex, y, 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }));
  }
  done = true;
  ending.join();
}

TEST_F(QueuedWork, APinnedScopeEndsAfterItsCopies) {
  std::vector<int> items(1000);
  const auto x = weft::make_vector<int>(policy(), 1000, 7);
  {
    const weft::pinned_scope pinned(items);
    weft::copy(delayed(policy().stream()), x, items);
  }
  EXPECT_EQ(items.back(), 7);
}

}  // namespace
}  // namespace weft_test
