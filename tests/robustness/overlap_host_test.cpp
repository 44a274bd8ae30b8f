#include <gtest/gtest.h>

#include <bitset>
#include <random>
#include <weft/detail/linalg/overlap.hpp>

#include "support/inputs.hpp"

namespace weft_test {
namespace {

TEST(Overlap, AgreesWithListingEveryElement) {
  constexpr std::size_t cells = 256;
  const std::array<float, cells> memory{};
  const auto draws = random_integers<std::int64_t>(2000000, 0, 1 << 20);
  auto draw = draws.begin();
  const auto random_matrix = [&] {
    return weft::detail::matrix_ref<const float>{&memory[110 + *draw++ % 30], *draw++ % 5, *draw++ % 5,
                                                 *draw++ % 25 - 12, *draw++ % 25 - 12};
  };
  const auto cells_of = [&](weft::detail::matrix_ref<const float> matrix) {
    std::bitset<cells> used;
    for (std::int64_t i = 0; i < matrix.rows * matrix.cols; ++i)
      used.set(&matrix(i / matrix.cols, i % matrix.cols) - memory.data());
    return used;
  };
  while (draw != draws.end()) {
    const auto a = random_matrix();
    const auto b = random_matrix();
    ASSERT_EQ(weft::detail::overlap(a, b), (cells_of(a) & cells_of(b)).any()) << "draw " << draw - draws.begin();
  }
}

}  // namespace
}  // namespace weft_test
