// What a program sees that has no driver or no device. It is the one test program of nvcc's that needs no GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <vector>
#include <weft/device.hpp>
#include <weft/reduce.hpp>
#include <weft/sort.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

namespace weft_test {
namespace {

[[noreturn]] void call_without_a_gpu() {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  std::vector<int> items(3);
  const std::function<void()> first_calls[] = {[] { const weft::device_vector<int> x(3); },
                                               [] { const weft::pinned_vector<int> x(3); },
                                               [] { const weft::stream stream; },
                                               [] { weft::make_scalar<int>(weft::gpu); },
                                               [] { weft::reduce(weft::gpu, weft::views::iota(3)); },
                                               [&] { weft::sort(weft::gpu, items); }};
  for (const auto& call : first_calls)
    EXPECT_THAT(call, testing::ThrowsMessage<weft::cuda_error>(testing::HasSubstr("There is no GPU to use")));
  EXPECT_EQ(weft::device_count(), 0);
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

TEST(NoGpu, EveryFirstCallSaysSo) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, in which CUDA has not started
  EXPECT_EXIT(call_without_a_gpu(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace weft_test
