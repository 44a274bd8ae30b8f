// One program from a host compiler's object, which holds the containers, and objects for two architectures.
#include <numeric>

#include "gpu/mixed_parts.hpp"
#include "support/fixture.hpp"

namespace weft_test {
namespace {

using MixedProgram = policy_test<weft::gpu_policy>;

weft::device_vector<int> global_keys;  // still holds memory when the runtime shuts down

TEST_F(MixedProgram, EachObjectRunsItsOwnKernels) {
  constexpr int n = 100000;
  std::vector<int> falling(n);
  std::iota(falling.rbegin(), falling.rend(), 0);
  std::vector<int> ones_and_zeros = random_integers<int>(n, 0, 1);
  std::vector<int> expected(n);
  std::inclusive_scan(ones_and_zeros.rbegin(), ones_and_zeros.rend(), expected.begin());
  for (const auto part : {part_for_oldest_gpu, part_for_this_build}) {
    global_keys = falling;
    weft::device_vector<int> values = ones_and_zeros;
    part(global_keys, values);
    EXPECT_TRUE(same_bits(values.to_host(), expected));
  }
}

}  // namespace
}  // namespace weft_test
