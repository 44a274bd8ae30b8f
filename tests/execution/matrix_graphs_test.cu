// Every routine on matrices can be recorded in a graph, and none waits.
#include "support/every_matrix_call.hpp"
#include "support/holding.cuh"

namespace weft_test {
namespace {

using MatrixGraphs = policy_test<weft::gpu_policy>;

TEST_F(MatrixGraphs, EveryBlasCallReplays) {
  matrix_data data(policy());
  check_replays(policy(), data, every_blas_call(data));
}

TEST_F(MatrixGraphs, EveryLinalgAndGridCallReplays) {
  matrix_data data(policy());
  check_replays(policy(), data, every_linalg_call(data));
}

}  // namespace
}  // namespace weft_test
