// Containers, scratch and the description of the device: on two GPUs, without memory pools, after a reset, and with
// pageable memory in reach.
#include "mocks/mock_runtime.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <weft/vector.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using mock::state;

class MockRuntime : public testing::Test {
 protected:
  void SetUp() override {
    state = {};
    mock::reset_gpus();
  }

  void TearDown() override { EXPECT_EQ(state.misuses, 0); }
};

// What every call on the GPU does around its kernels.
void queue_call(cudaStream_t stream, const void* address, const std::function<void()>& kernel) {
  weft::detail::memory_in_use used(stream);
  ASSERT_TRUE(used.add(address));
  mock::queue(stream, kernel);
}

TEST_F(MockRuntime, AVectorStaysOnItsOwnGpuWhileAnotherIsCurrent) {
  state.current = 1;
  std::optional<weft::device_vector<int>> vector(std::in_place, 10, weft::no_init);
  state.current = 0;
  vector->clear();
  vector->reserve(100);
  EXPECT_EQ(state.blocks, (std::map<void*, int>{{vector->data(), 1}}));
  vector.reset();
  EXPECT_TRUE(state.blocks.empty());
  EXPECT_EQ(state.current, 0);
}

TEST_F(MockRuntime, ReadingWaitsForTheContainersOwnGpu) {
  state.current = 1;
  weft::device_vector<int> x(1);
  for (int value = 1; value < 4; ++value) {
    state.current = 1;
    queue_call(cudaStreamLegacy, x.data(), [&] { *x.data() = value; });
    state.current = 0;
    const int seen = value == 1 ? x.to_host()[0] : value == 2 ? int{x[0]} : int{weft::device_vector<int>(x)[0]};
    EXPECT_EQ(seen, value);
  }
}

TEST_F(MockRuntime, ReadingAndFreeingWaitForAnotherGpuThatUsesTheContainer) {
  std::optional<weft::device_vector<int>> x(std::in_place, 1);
  int* item = x->data();
  state.current = 1;
  queue_call(cudaStreamLegacy, item, [&] { *item = 7; });
  EXPECT_EQ(x->to_host()[0], 7);
  int read = 0;
  queue_call(cudaStreamLegacy, item, [&] { read = *item; });
  x.reset();
  EXPECT_EQ(read, 7);
}

TEST_F(MockRuntime, ACallThatTouchesOrdinaryHostMemoryWaits) {
  state.reaches_pageable_memory = true;
  const weft::stream stream;
  std::vector<double> out(1);
  queue_call(stream, out.data(), [&] { out[0] = 7; });
  EXPECT_EQ(out[0], 7);
}

TEST_F(MockRuntime, WithoutPoolsScratchIsReusedOnlyOnItsOwnStream) {
  state.has_pools = false;
  const weft::stream first;
  const weft::stream second;
  const auto address_on = [](const weft::stream& stream) {
    return weft::make_vector<int>(weft::gpu.on(stream), 1000, weft::no_init).data();
  };
  const int* block = address_on(first);
  EXPECT_EQ(address_on(first), block);
  EXPECT_NE(address_on(second), block);
  EXPECT_EQ(weft::scratch_pool_size(), 8000U);
  weft::trim_scratch_pool();
  EXPECT_TRUE(state.blocks.empty());
}

TEST_F(MockRuntime, AResetLeavesNoStaleHandle) {
  const weft::stream stream;
  weft::device_vector<int> survivor(1);
  queue_call(stream, survivor.data(), [] {});
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(weft::make_vector<int>(weft::gpu, 3).to_host(), std::vector(3, 0));
    weft::gpu.synchronize();
    mock::reset_gpus();
  }
}

TEST_F(MockRuntime, EachContextHasItsOwnDescription) {
  using weft::detail::current_description;
  EXPECT_EQ(current_description().capability, 86);
  EXPECT_DOUBLE_EQ(weft::detail::current_rates().bytes_per_nanosecond, 600);
  describe_gpu_as("64k", 0);
  EXPECT_EQ(current_description().sm_count, 40);
  EXPECT_DOUBLE_EQ(weft::detail::current_rates().bytes_per_nanosecond, 320);
  state.current = 1;
  EXPECT_EQ(current_description().sm_count, 36);
  state.current = 0;
  mock::reset_gpus();
  EXPECT_EQ(current_description().sm_count, 72);
}

TEST_F(MockRuntime, ADescriptionThatCannotHoldIsRefused) {
  using testing::HasSubstr;
  const auto reason = [](const char* name, std::size_t shared_budget) {
    return error_message_of<std::runtime_error>([&] { describe_gpu_as(name, shared_budget); });
  };
  EXPECT_EQ(reason("48k", 0), "WEFT_TEST_GPU is '48k', which is not 64k, 99k or 163k");
  EXPECT_THAT(reason("163k", 0), HasSubstr("166912 bytes of shared memory per block, but this GPU has 101376"));
  EXPECT_THAT(reason("64k", 99 << 10), HasSubstr("count on 99 KB of shared memory per block; build it for sm_75"));
  EXPECT_EQ(reason("99k", 99 << 10), "(not refused)");
  state.current = 1;
  EXPECT_THAT(reason("64k", 0), HasSubstr("a card with 40 SMs, but this GPU has 36"));
}

}  // namespace
}  // namespace weft_test
