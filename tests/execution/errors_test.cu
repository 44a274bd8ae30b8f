// weft leaves alone a CUDA error that the user's own code has yet to collect.
#include <functional>

#include "support/every_matrix_call.hpp"

namespace weft_test {
namespace {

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
