// One program from objects with different flags, and from several shared libraries.
#include "linking/parts.hpp"
#include "support/fixture.hpp"

namespace weft_test {
namespace {

using Linking = policy_test<weft::gpu_policy>;

std::vector<part> all_parts() {
  return {per_thread_object(), legacy_object(), first_library(), second_library(), hidden_library()};
}

TEST_F(Linking, EveryPartScansAndSums) {
  constexpr int n = 1 << 22;
  weft::device_vector<int> items(n);
  for (const part& each : all_parts()) {
    for (std::int64_t count = n - 4; count < n; ++count)
      EXPECT_EQ(each.sum_of_scan(items.data(), static_cast<int>(count)), count * (count + 1) / 2);
  }
}

TEST_F(Linking, WorkAndFaultsCrossTheBordersOfLibraries) {
  weft::device_vector<int> items{0, 0, 20, 30};
  for (const part& each : all_parts()) {
    for (const int index : {0, 1}) {
      each.gather_late(policy().stream(), items.data(), index);
      EXPECT_EQ(items[0], 20 + 10 * index);
    }
    EXPECT_THAT(fault_message_of(policy(), [&] { each.gather_late(policy().stream(), items.data(), 2); }),
                testing::HasSubstr("has 2, which is not an index of 2 elements"));
  }
}

}  // namespace
}  // namespace weft_test
