// Shows, without a clock, that calls do not wait: a kernel holds up their stream until they have all returned.
#pragma once

#include <atomic>
#include <weft/graph.hpp>

#include "support/fixture.hpp"

namespace weft_test {

// Gives up after about `seconds`, so that a call that wrongly waits fails the test instead of hanging it.
template <class Flag>
__global__ void hold_until_set(const volatile Flag* released, int* gave_up, int seconds = 5) {
  constexpr long long max_cycles_per_second = 2'000'000'000;
  for (const long long start = clock64(); *released == 0;) {
    if (clock64() - start > seconds * max_cycles_per_second) {
      *gave_up = 1;
      return;
    }
  }
}

// A kernel that takes all the shared memory of `count` SMs, so that no other block fits there. If the GPU is described
// as a smaller one, it also takes the SMs that the description leaves out.
class held_sms {
 public:
  held_sms(std::int64_t count, int seconds) {
    const int all_shared = weft::detail::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    EXPECT_EQ(cudaFuncSetAttribute(hold_until_set<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared),
              cudaSuccess);
    const std::int64_t undescribed =
        weft::detail::device_attribute(cudaDevAttrMultiProcessorCount) - weft::detail::current_description().sm_count;
    hold_until_set<<<count + undescribed, 1, all_shared, stream_.get()>>>(flags_.data(), flags_.data() + 1, seconds);
  }

  testing::AssertionResult release() {
    std::atomic_ref(flags_[0]).store(1);
    stream_.synchronize();
    return flags_[1] == 0 ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << "a call waited for the held SMs";
  }

 private:
  weft::pinned_vector<int> flags_ = weft::pinned_vector<int>(2);
  weft::stream stream_;
};

// CUDA itself may wait when it first loads a kernel, so the calls must have run before.
template <class Calls>
testing::AssertionResult returns_while_held(const weft::gpu_policy& ex, const Calls& calls) {
  weft::pinned_vector<int> flags(2);
  hold_until_set<<<1, 1, 0, ex.stream()>>>(flags.data(), flags.data() + 1);
  calls();
  std::atomic_ref(flags[0]).store(1);
  ex.synchronize();
  return flags[1] == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << "a call waited for its stream";
}

// Records each call on one input, once with the graph's own scratch and once with allocation nodes, and replays it on
// another input. A replay must give what the direct call gives.
template <class Data, class Calls>
void check_replays(const weft::gpu_policy& ex, Data& data, const Calls& calls) {
  for (const auto& call : calls) {
    SCOPED_TRACE(call.name);
    data.refill(ex, 1);
    const auto before = data.contents();
    const weft::graph with_own_scratch(ex, call.make);
    const weft::graph with_allocations(ex, [&] { call.make(ex); });
    EXPECT_TRUE(same_bits(data.contents(), before)) << "recording ran some of it";

    const auto result_of = [&](const auto& run) {
      data.refill(ex, 2);
      run();
      return data.contents();
    };
    const auto expected = result_of([&] { call.make(ex); });
    EXPECT_FALSE(same_bits(result_of([] {}), expected)) << "the call does nothing";
    EXPECT_TRUE(returns_while_held(ex, [&] { call.make(ex); }));
    with_own_scratch.replay(ex);  // which leaves its scratch dirty
    EXPECT_TRUE(same_bits(result_of([&] { with_own_scratch.replay(ex); }), expected));
    EXPECT_TRUE(same_bits(result_of([&] { with_allocations.replay(ex); }), expected));
  }
}

}  // namespace weft_test
