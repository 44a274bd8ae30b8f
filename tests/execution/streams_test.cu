// Waiting, streams and events, threads, the scratch pool and CUDA's errors.
#include <algorithm>
#include <numeric>
#include <thread>
#include <weft/blas.hpp>
#include <weft/compact.hpp>
#include <weft/device.hpp>
#include <weft/histogram.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/segments.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/holding.cuh"

namespace weft_test {
namespace {

using Streams = policy_test<weft::gpu_policy>;
using weft::blas::op;

constexpr std::int64_t square_side = 256;
constexpr std::size_t n = square_side * square_side;

// Every family's calls that return nothing. The result is exact for small whole numbers.
void pipeline(const weft::gpu_policy& ex, const float* in, float* result) {
  auto x = weft::make_vector<float>(ex, n, weft::no_init);
  auto ones = weft::make_vector<float>(ex, n, 1.0F);
  auto product = weft::make_vector<float>(ex, n);
  auto total = weft::make_scalar<float>(ex);
  weft::copy(ex, in, in + n, x.begin());
  weft::sort(ex, x);
  weft::blas::gemm(ex, weft::layout::row_major, op::none, op::none, square_side, square_side, square_side, 1, x.data(),
                   square_side, ones.data(), square_side, 0, product.data(), square_side);
  weft::blas::gemv(ex, weft::layout::row_major, op::trans, square_side, square_side, 1, product.data(), square_side,
                   ones.data(), 1, 0, x.data(), 1);
  weft::inclusive_scan(ex, ones, ones);
  weft::blas::axpy(ex, 1, 1, ones.data() + n - 1, 1, x.data(), 1);
  weft::reduce(ex, product, weft::into(total));
  weft::transform(ex, x.data(), x.data() + 1, total.data(), result, std::plus<>{});

  // Adds 32, through segments of 7, 5, 10 and 10 items.
  auto counts = weft::make_vector<std::int64_t>(ex, 4);
  auto offsets = weft::make_vector<std::int64_t>(ex, 5);
  auto covered = weft::make_scalar<std::int64_t>(ex);
  weft::histogram(ex, ones, counts, 1, 41);
  weft::find(ex, ones, 8.0F, weft::into(counts.data()));
  weft::remove(ex, ones.data(), ones.data() + 6, 2.0F, weft::into(counts.data() + 1));
  weft::sizes_to_offsets(ex, counts, offsets, weft::into(covered));
  weft::fill(ex, ones, 1.0F);
  weft::segmented_reduce(ex, ones, offsets, x);
  weft::reduce(ex, x.data(), x.data() + 4, weft::reproducible, weft::into(total));
  weft::transform(ex, result, result + 1, total.data(), result, std::plus<>{});

  // Adds 16, the norm of the ones that a triangle's product and its solve leave.
  const auto triangular = [&](auto routine) {
    routine(ex, weft::layout::row_major, weft::blas::uplo::lower, op::none, weft::blas::diag::unit, square_side,
            ones.data(), square_side, x.data(), 1);
  };
  weft::fill(ex, x, 1.0F);
  triangular([](auto... arguments) { weft::blas::trmv(arguments...); });
  triangular([](auto... arguments) { weft::blas::trsv(arguments...); });
  weft::blas::nrm2(ex, square_side, x.data(), 1, weft::into(total));
  weft::blas::axpy(ex, 1, total, ones.data(), 1, result, 1);
}

float pipeline_answer(const std::vector<float>& in) {
  return std::accumulate(in.begin(), in.end(), 0.0F) * (square_side + 1) + n + 32 + 16;
}

TEST_F(Streams, CallsThatReturnNothingDoNotWait) {
  const auto values = random_integers<float>(n, -1, 1);
  const auto in = upload(values);
  auto result = poisoned<float>(1);
  const auto popcount64 = [](const weft::gpu_policy& ex) {
    return weft::reduce(ex, weft::make_vector<float>(ex, n, 1.0F));
  };
  popcount64(policy());  // CUDA itself may wait when it first loads a kernel
  pipeline(policy(), in.data(), result.data());
  result = poisoned<float>(1);

  EXPECT_TRUE(returns_while_held(policy(), [&] {
    pipeline(policy(), in.data(), result.data());
    const weft::stream other;
    EXPECT_EQ(popcount64(weft::gpu.on(other)), n);
  }));
  EXPECT_EQ(result.to_host().front(), pipeline_answer(values));
}

TEST_F(Streams, HavePrioritiesAndTradeHandles) {
  int least = 0;
  int greatest = 0;
  ASSERT_EQ(cudaDeviceGetStreamPriorityRange(&least, &greatest), cudaSuccess);
  EXPECT_EQ(weft::stream().priority().level, 0);
  EXPECT_EQ(weft::stream(weft::stream_priority{1}).priority().level, 1);
  EXPECT_EQ(weft::stream(weft::stream_priority{-9}).priority().level, 0);
  weft::stream urgent(weft::highest_priority);
  const weft::stream heir = weft::stream::adopt(urgent.release());
  EXPECT_EQ(urgent.get(), nullptr);
  EXPECT_EQ(heir.priority().level, least - greatest);
}

TEST_F(Streams, EventsOrderOneStreamAfterAnother) {
  const weft::stream later;
  const weft::stream last;
  const weft::event filled(weft::no_timing);
  weft::device_vector<float> x(n);
  weft::device_scalar<float> total;
  const auto relay = [&](float value) {
    weft::fill(policy(), x, value);
    filled.record(policy());
    later.order_after(filled);
    weft::inclusive_scan(weft::gpu.on(later), x, x);
    weft::gpu.on(last).order_after(later);
    weft::copy(weft::gpu.on(last), x.end() - 1, x.end(), total.data());
  };
  relay(1);
  last.synchronize();
  EXPECT_TRUE(returns_while_held(policy(), [&] {
    relay(2);
    EXPECT_FALSE(filled.is_done());
    EXPECT_FALSE(last.is_done());
  }));
  last.synchronize();
  EXPECT_TRUE(filled.is_done() && last.is_done());
  EXPECT_EQ(total.value(), 2 * n);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Streams, EventsTellTheTimeBetweenThem) {
  const weft::event start;
  const weft::event stop = weft::event::adopt(weft::event().release());
  EXPECT_THAT([&] { weft::seconds_between(start, stop); },
              testing::ThrowsMessage<weft::cuda_error>(testing::HasSubstr("must be recorded")));
  start.record(policy());
  const auto x = weft::make_vector<float>(policy(), n);
  stop.record(policy().stream());
  const double seconds = weft::seconds_between(start, stop);
  float milliseconds = 0;
  ASSERT_EQ(cudaEventElapsedTime(&milliseconds, start, stop), cudaSuccess);
  EXPECT_EQ(seconds, milliseconds / 1e3);
}

TEST_F(Streams, TheDeviceDescribesItself) {
  using weft::detail::device_attribute;
  const weft::device_info gpu = weft::query_device();
  EXPECT_EQ(gpu.capability / 10, device_attribute(cudaDevAttrComputeCapabilityMajor));
  EXPECT_EQ(gpu.processors, device_attribute(cudaDevAttrMultiProcessorCount));
  EXPECT_EQ(gpu.most_shared_per_block, device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  EXPECT_EQ(gpu.largest_grid[1], device_attribute(cudaDevAttrMaxGridDimY));
  EXPECT_LT(gpu.free_memory, gpu.memory);
  EXPECT_THAT(gpu.peers, testing::Not(testing::Contains(gpu.index)));
  EXPECT_THAT(error_message_of([] { weft::query_device(weft::device_count()); }), testing::HasSubstr("`index` is"));
}

TEST_F(Streams, AGraphReplaysOnNewData) {
  weft::device_vector<float> in(n);
  weft::device_scalar<float> result;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replayable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(policy().stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  pipeline(policy(), in.data(), result.data());
  ASSERT_EQ(cudaStreamEndCapture(policy().stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replayable, graph), cudaSuccess);
  for (int seed = 0; seed < 3; ++seed) {
    const auto values = random_integers<float>(n, -1, 1, seed);
    in = values;
    ASSERT_EQ(cudaGraphLaunch(replayable, policy().stream()), cudaSuccess);
    policy().synchronize();
    EXPECT_EQ(result.value(), pipeline_answer(values));
  }
  EXPECT_EQ(cudaGraphExecDestroy(replayable), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

TEST_F(Streams, ManyThreadsCallAtOnceOnOneStreamOrTheirOwn) {
  for (const bool shares : {false, true}) {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int t = 0; t < 8; ++t) {
      threads.emplace_back([=, this] {
        const weft::stream own;
        const auto ex = shares ? policy() : weft::gpu.on(own);
        const std::size_t count = (std::size_t{1} << (16 + t)) + 1;
        const auto values = random_integers<float>(n, -1, 1, t);
        const auto in = weft::make_vector(ex, values);
        auto result = weft::make_scalar<float>(ex);
        for (int round = 0; round < 20; ++round) {
          auto x = weft::make_vector<float>(ex, count, 1.0F);
          EXPECT_EQ(weft::reduce(ex, x), count);
          weft::inclusive_scan(ex, x, x);
          weft::sort(ex, x, std::greater<>{});
          pipeline(ex, in.data(), result.data());
          EXPECT_EQ(x.front(), count);
          EXPECT_EQ(result.value(), pipeline_answer(values));
        }
      });
    }
  }
}

TEST_F(Streams, ThePoolKeepsItsMemoryUntilTrimmed) {
  constexpr std::size_t count = std::size_t{1} << 26;
  weft::device_vector<float> keys(count);
  weft::sort(policy(), keys);
  policy().synchronize();
  const std::size_t held = weft::scratch_pool_size();
  EXPECT_GE(held, count * sizeof(float));
  weft::sort(policy(), keys);
  policy().synchronize();
  EXPECT_EQ(weft::scratch_pool_size(), held);
  weft::trim_scratch_pool();
  EXPECT_LT(weft::scratch_pool_size(), count * sizeof(float));
}

TEST_F(Streams, LackOfMemoryIsBadAllocAndTheNextCallWorks) {
  constexpr std::size_t petabyte = std::size_t{1} << 50;
  EXPECT_THROW(weft::device_vector<char>{}.resize(petabyte), std::bad_alloc);
  EXPECT_THROW(weft::make_vector<char>(policy(), petabyte), std::bad_alloc);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(weft::reduce(policy(), upload(std::vector{1.0F, 2.0F})), 3);
}

TEST_F(Streams, AUsersOwnErrorIsNeitherRaisedNorSwallowed) {
  ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_EQ(weft::reduce(policy(), weft::make_vector<float>(policy(), n, 1.0F)), n);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_F(Streams, ASearchEndsHoweverFewBlocksCanRun) {
  const auto search = [&] { return weft::find(policy(), weft::views::iota(std::int64_t{1} << 42), 3000017); };
  search();
  held_sms held(weft::detail::device::sm_count() - 1, 5);
  EXPECT_EQ(search(), 3000017);
  EXPECT_TRUE(held.release());
}

TEST_F(Streams, OtherFailuresAreCudaErrors) {
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(policy().stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  try {
    policy().synchronize();
    ADD_FAILURE() << "a captured stream cannot be waited for";
  } catch (const weft::cuda_error& error) {
    EXPECT_EQ(error.code(), cudaErrorStreamCaptureUnsupported);
    EXPECT_THAT(error.what(), testing::HasSubstr("waiting for the GPU"));
  }
  EXPECT_EQ(cudaStreamEndCapture(policy().stream(), &graph), cudaErrorStreamCaptureInvalidated);
  EXPECT_EQ(cudaGetLastError(), cudaErrorStreamCaptureInvalidated);
}

TEST_F(Streams, OrdinaryHostMemoryIsRefusedUnlessTheGpuCanReachIt) {
  const std::vector values{1.0F, 2.0F};
  if (weft::detail::device_attribute(cudaDevAttrPageableMemoryAccess) != 0) {
    EXPECT_EQ(weft::reduce(policy(), values), 3);
  } else {
    EXPECT_THAT(error_message_of([&] { weft::reduce(policy(), values); }),
                testing::HasSubstr("weft::reduce: `in` is in host memory"));
  }
}

}  // namespace
}  // namespace weft_test
