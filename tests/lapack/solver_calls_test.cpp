// The short forms of the solvers, and what every solver does with empty or bad arguments.
#include <weft/linalg.hpp>

#include "lapack/systems.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(SolverCalls, policies);

TYPED_TEST(SolverCalls, SolveLeavesItsInputsAndMayWorkInPlace) {
  using namespace weft::linalg;
  const auto ex = this->policy();
  const std::vector<double> elements{0, 2, 4, 1};
  const auto a = weft::make_matrix<double>(ex, 2, 2, elements);
  auto b = this->upload(std::vector<double>{4, 6});
  auto x = this->template poisoned<double>(2);
  solve(ex, a, b, x);
  EXPECT_THAT(x.to_host(), testing::ElementsAre(1, 2));
  solve(ex, scaled(2, transposed(a)), scaled(4, b), b);
  EXPECT_THAT(b.to_host(), testing::ElementsAre(5, 2));
  auto identity = weft::make_matrix<double>(ex, 2, 2);
  solve(ex, a, a, identity);
  EXPECT_THAT(identity.to_host(), testing::ElementsAre(1, 0, 0, 1));
  EXPECT_EQ(a.to_host(), elements);
}

TYPED_TEST(SolverCalls, LeastSquaresFitsALineOrFindsTheLeastNorm) {
  using testing::DoubleNear;
  const auto ex = this->policy();
  const auto a = weft::make_matrix<double>(ex, 3, 2, std::vector<double>{1, 0, 1, 1, 1, 2});
  auto line = this->template poisoned<double>(2);
  weft::linalg::least_squares(ex, a, this->upload(std::vector<double>{6, 0, 0}), line);
  EXPECT_THAT(line.to_host(), testing::Pointwise(DoubleNear(1e-13), {5, -3}));
  auto shortest = this->template poisoned<double>(3);
  weft::linalg::least_squares(ex, weft::linalg::transposed(a), this->upload(std::vector<double>{6, 8}), shortest);
  EXPECT_THAT(shortest.to_host(), testing::Pointwise(DoubleNear(1e-13), {1, 2, 3}));
}

TYPED_TEST(SolverCalls, ShortFormsReportASingularMatrixAndWriteNothing) {
  const auto ex = this->policy();
  const auto a = weft::make_matrix<double>(ex, 2, 2, std::vector<double>{1, 0, 2, 0});
  const auto b = this->upload(std::vector<double>{4, 6});
  auto x = this->upload(std::vector<double>{7, 8});
  EXPECT_EQ(fault_message_of(ex, [&] { weft::linalg::solve(ex, a, b, x); }),
            "weft::linalg::solve: `a` does not have full rank: element 2 of its factor's diagonal is zero");
  EXPECT_THAT(fault_message_of(ex, [&] { weft::linalg::least_squares(ex, a, b, x); }),
              testing::HasSubstr("least_squares: `a` does not have full rank"));
  EXPECT_THAT(x.to_host(), testing::ElementsAre(7, 8));
}

TYPED_TEST(SolverCalls, EmptyMatricesNeedNoMemory) {
  const auto ex = this->policy();
  constexpr auto order = lapack::layout::col_major;
  double* const null = nullptr;
  EXPECT_EQ(lapack::getrf(ex, order, 0, 5, null, 1, nullptr), 0);
  EXPECT_EQ(lapack::potrf(ex, order, lapack::uplo::lower, 0, null, 1), 0);
  EXPECT_EQ(lapack::geqrf(ex, order, 5, 0, null, 5, null), 0);
  EXPECT_EQ(lapack::gesv(ex, order, 0, 3, null, 1, nullptr, null, 1), 0);
  auto info = this->template poisoned<int>(3);
  lapack::potrf_strided_batched(ex, order, lapack::uplo::lower, 0, null, 1, 0, info.data(), 3);
  lapack::getrf_strided_batched(ex, order, 4, 4, null, 4, 16, nullptr, 4, nullptr, 0);
  EXPECT_THAT(info.to_host(), testing::Each(0));
}

TYPED_TEST(SolverCalls, BadArgumentsAreNamedBeforeAnythingIsWritten) {
  const auto ex = this->policy();
  constexpr auto order = lapack::layout::col_major;
  constexpr auto lower = lapack::uplo::lower;
  const std::vector<double> before = random_values<double>(100, 1);
  auto memory = this->upload(before);
  auto ints = this->template poisoned<int>(20);
  double* const a = memory.data();
  double* const b = a + 50;
  int* const pivots = ints.data();
  const auto expect_refused = [](const std::string& start, const auto& call) {
    EXPECT_THAT(error_message_of(call), testing::StartsWith("weft::lapack::" + start));
  };
  expect_refused("getrf: `m`", [&] { lapack::getrf(ex, order, -1, 4, a, 4, pivots); });
  expect_refused("getrf: `lda`", [&] { lapack::getrf(ex, order, 4, 4, a, 3, pivots); });
  expect_refused("getrf: `pivots`", [&] { lapack::getrf(ex, order, 4, 4, a, 4, nullptr); });
  expect_refused("getrf: `n` has a size", [&] { lapack::getrf(ex, order, 1, 1LL << 31, a, 1, pivots); });
  expect_refused("potrf: `half`", [&] { lapack::potrf(ex, order, lapack::uplo{7}, 4, a, 4); });
  expect_refused("gesv: `b` overlaps `a`", [&] { lapack::gesv(ex, order, 4, 1, a, 4, pivots, a + 12, 4); });
  expect_refused("posv: `ldb`", [&] { lapack::posv(ex, order, lower, 4, 2, a, 4, b, 3); });
  expect_refused("geqrf: `tau` overlaps `a`", [&] { lapack::geqrf(ex, order, 4, 4, a, 4, a + 15); });
  expect_refused("gels: `ldb`", [&] { lapack::gels(ex, order, lapack::op::none, 2, 4, 2, a, 2, b, 2); });
  expect_refused("ormqr: `k`",
                 [&] { lapack::ormqr(ex, order, lapack::side::left, lapack::op::none, 2, 4, 3, a, 4, a + 20, b, 2); });
  expect_refused("potrf_strided_batched: `stride_a`",
                 [&] { lapack::potrf_strided_batched(ex, order, lower, 4, a, 4, 15, pivots, 2); });
  expect_refused("getrf_strided_batched: `stride_pivots`",
                 [&] { lapack::getrf_strided_batched(ex, order, 4, 4, a, 4, 16, pivots, 3, pivots + 10, 2); });
  EXPECT_EQ(memory.to_host(), before);
  EXPECT_THAT(ints.to_host(), testing::Each(-1));
}

TYPED_TEST(SolverCalls, APivotOutOfRangeIsAFault) {
  const auto ex = this->policy();
  const auto a = this->upload(std::vector<double>{1, 0, 0, 1});
  const auto pivots = this->upload(std::vector<int>{1, 1'000'000});
  auto b = this->upload(std::vector<double>{3, 4});
  const auto solve = [&] {
    lapack::getrs(ex, lapack::layout::col_major, lapack::op::none, 2, 1, a.data(), 2, pivots.data(), b.data(), 2);
  };
  EXPECT_THAT(fault_message_of(ex, solve), testing::StartsWith("weft::lapack::getrs: `pivots` has 1000000"));
}

}  // namespace
}  // namespace weft_test
