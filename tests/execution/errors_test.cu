// What a program sees that has no driver or no device, and that errors of its own are left alone.
#include <cstdlib>
#include <functional>

#include "support/every_matrix_call.hpp"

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

using UsersErrors = policy_test<weft::gpu_policy>;

TEST_F(UsersErrors, NoCallRaisesOrSwallowsOne) {
  call_data data(policy(), 40009);
  matrix_data matrices(policy());
  for (const auto& calls :
       {every_algorithm(data, std::identity{}, std::identity{}), every_call_on_some(data, std::identity{}),
        every_blas_call(matrices), every_linalg_call(matrices)}) {
    for (const auto& call : calls) {
      data.refill(policy(), 1);
      matrices.refill(policy(), 1);
      ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
      EXPECT_NO_THROW(call.make(policy())) << call.name;
      EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice) << call.name;
    }
  }
}

}  // namespace
}  // namespace weft_test
