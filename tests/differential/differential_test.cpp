// Random cases, each compared with the standard library or a plain loop. A seed decides everything about its case.
// WEFT_CASES says how many run, and WEFT_SEED which is the first.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "differential/groups.hpp"
#include "differential/matrices.hpp"
#include "differential/ranges.hpp"
#include "differential/unusual_keys.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Differential, policies);

TYPED_TEST(Differential, RandomCasesAgreeWithIndependentAnswers) {
  std::vector<differential::algorithm<TypeParam>> algorithms;
  differential::add_range_algorithms<std::uint8_t>("uint8", algorithms);
  differential::add_range_algorithms<std::int16_t>("int16", algorithms);
  differential::add_range_algorithms<std::uint32_t>("uint32", algorithms);
  differential::add_range_algorithms<std::int64_t>("int64", algorithms);
  differential::add_range_algorithms<float>("float", algorithms);
  differential::add_order_algorithms<differential::any_float>("floats of any bits", algorithms);
  differential::add_order_algorithms<differential::any_wrapper>("a wrapper of bfloat16", algorithms);
  differential::add_order_algorithms<differential::any_int128>("int128", algorithms);
  differential::add_order_algorithms<differential::any_row>("tuples with NaNs", algorithms);
  differential::add_group_algorithms<std::uint32_t>("uint32", algorithms);
  differential::add_group_algorithms<std::uint64_t>("uint64", algorithms);
  differential::add_matrix_algorithms<float>("float", algorithms);
  differential::add_matrix_algorithms<double>("double", algorithms);

  const std::uint64_t first = setting("WEFT_SEED", 0);
  const std::uint64_t cases = setting("WEFT_CASES", 600);
  for (std::uint64_t seed = first; seed < first + cases && !this->HasFailure(); ++seed) {
    differential::random_case<TypeParam> drawn(this->policy(), seed);
    const auto& algorithm = algorithms[drawn.below(std::ssize(algorithms))];
    SCOPED_TRACE(algorithm.name + "; to repeat it, set WEFT_CASES=1 WEFT_SEED=" + std::to_string(seed));
    EXPECT_NO_THROW(algorithm.check(drawn));
  }
}

}  // namespace
}  // namespace weft_test
