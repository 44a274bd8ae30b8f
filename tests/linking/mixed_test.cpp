// One program from a host compiler's object, which holds the containers, and objects for three architectures.
#include <cstdlib>
#include <numeric>
#include <weft/device.hpp>

#include "linking/mixed_parts.hpp"
#include "support/fixture.hpp"

namespace weft_test {
namespace {

using MixedProgram = policy_test<weft::gpu_policy>;

mixed_data global_data;  // still holds memory when the runtime shuts down

TEST_F(MixedProgram, EachObjectRunsItsOwnKernels) {
  constexpr int n = 100000;
  std::vector<int> falling(n);
  std::iota(falling.rbegin(), falling.rend(), 0);
  std::vector<int> ones_and_zeros = random_integers<int>(n, 0, 1);
  std::vector<int> expected(n);
  std::inclusive_scan(ones_and_zeros.rbegin(), ones_and_zeros.rend(), expected.begin());
  std::vector parts{part_for_75};
  if (weft::detail::current_description().capability == 90) parts.insert(parts.end(), {part_for_90, part_for_90a});
  constexpr int side = mixed_data::side;
  for (const auto part : parts) {
    global_data = {falling, ones_and_zeros, weft::device_vector<float>(side * side)};
    part(global_data);
    EXPECT_TRUE(same_bits(global_data.values.to_host(), expected));
    EXPECT_TRUE(same_bits(global_data.product.to_host(), std::vector<float>(side * side, side)));
  }
}

TEST_F(MixedProgram, AGlobalVectorEndsInSilence) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // CUDA does not survive a fork
  EXPECT_EXIT((global_data.keys.resize(9), std::exit(0)), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace weft_test
