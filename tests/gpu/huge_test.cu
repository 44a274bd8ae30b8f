// Sizes that do not fit 32 bits. These need about 10 GB of GPU memory.
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using Huge = policy_test<weft::gpu_policy>;

TEST_F(Huge, FillScanReduceAndSortPast32Bits) {
  constexpr std::int64_t cycles = (std::int64_t{1} << 24) + 1;
  constexpr std::size_t n = cycles * 256;
  auto bytes = weft::make_vector<std::uint8_t>(policy(), n, weft::no_init);
  weft::fill(policy(), bytes, 1);
  weft::exclusive_scan(policy(), bytes, bytes);  // 0 to 255, over and over
  EXPECT_EQ(bytes[n - 2], 254);
  EXPECT_EQ(weft::reduce(policy(), bytes, std::int64_t{0}), cycles * 255 * 128);

  weft::sort(policy(), bytes);
  for (std::int64_t key = 0; key < 256; ++key) {
    const auto run = bytes.cbegin() + key * cycles;
    EXPECT_EQ(weft::reduce(policy(), run, run + cycles, std::int64_t{0}), key * cycles);
  }
}

}  // namespace
}  // namespace weft_test
