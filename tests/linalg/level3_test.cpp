#include <limits>
#include <weft/linalg.hpp>

#include "support/fixture.hpp"
#include "support/matrices.hpp"

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

// The tests of weft::blas cover the shapes and layouts. These cover which operand each call puts where.
namespace weft_test {
namespace {

using weft::linalg::explicit_diagonal;
using weft::linalg::implicit_unit_diagonal;
using weft::linalg::lower_triangle;
using weft::linalg::upper_triangle;
using complex_list = std::vector<complex_double>;

template <class Policy>
class LinalgLevel3 : public policy_test<Policy> {
 protected:
  [[nodiscard]] auto square(const complex_list& elements) const {
    return weft::make_matrix<complex_double>(this->policy(), 2, 2, elements);
  }
};

TYPED_TEST_SUITE(LinalgLevel3, policies, );

constexpr complex_double unit_i(0, 1);
constexpr complex_double unread(std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN());

TYPED_TEST(LinalgLevel3, SymmetricProductsOnEitherSide) {
  using namespace weft::linalg;
  const auto a = this->square({1, unit_i, unread, 2});
  const auto b = this->square({1, 2, 0, 1});
  auto c = this->square({unread, unread, unread, unread});
  symmetric_matrix_product(this->policy(), a, upper_triangle, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{1, {2, 1}, unit_i, {2, 2}}));
  hermitian_matrix_product(this->policy(), b, a, upper_triangle, c);
  EXPECT_EQ(c.to_host(), (complex_list{{1, -2}, {4, 1}, -unit_i, 2}));
  hermitian_matrix_product(this->policy(), scaled(unit_i, transposed(a)), lower_triangle, b, scaled(-1, b), c);
  EXPECT_EQ(c.to_host(), (complex_list{{-1, 1}, {-1, 2}, -1, {-3, 2}}));
  symmetric_matrix_product(this->policy(), b, a, upper_triangle, c, c);
  EXPECT_EQ(c.to_host(), (complex_list{{0, 3}, {3, 3}, {-1, 1}, {-1, 2}}));
}

TYPED_TEST(LinalgLevel3, OneColumnIsScaledAsManyAre) {
  using namespace weft::linalg;
  const auto a = this->square({1, unit_i, unread, 2});
  const auto b = weft::make_matrix<complex_double>(this->policy(), 2, 1, complex_list{1, 2});
  auto c = weft::make_matrix<complex_double>(this->policy(), 2, 1);
  hermitian_matrix_product(this->policy(), scaled(unit_i, a), upper_triangle, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{{-2, 1}, {1, 4}}));
  symmetric_matrix_product(this->policy(), scaled(unit_i, a), upper_triangle, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{{-2, 1}, {-1, 4}}));
  triangular_matrix_product(this->policy(), scaled(unit_i, a), upper_triangle, implicit_unit_diagonal, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{-1, 2}));
  triangular_matrix_matrix_left_solve(this->policy(), scaled(unit_i, a), upper_triangle, implicit_unit_diagonal,
                                      scaled(2, c), c);
  EXPECT_EQ(c.to_host(), (complex_list{2, 4}));
}

TYPED_TEST(LinalgLevel3, TriangularProductsAndTheirInverses) {
  using namespace weft::linalg;
  const auto a = this->square({2, unread, unit_i, 4});
  const auto b = this->square({1, 2, 3, 4});
  auto c = this->square({unread, unread, unread, unread});
  auto x = this->square({unread, unread, unread, unread});
  triangular_matrix_product(this->policy(), a, lower_triangle, explicit_diagonal, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{2, 4, {12, 1}, {16, 2}}));
  triangular_matrix_matrix_left_solve(this->policy(), a, lower_triangle, explicit_diagonal, c, x);
  EXPECT_EQ(x.to_host(), b.to_host());

  // A scale leaves an implicit diagonal alone.
  triangular_matrix_right_product(this->policy(), scaled(3, conjugated(a)), lower_triangle, implicit_unit_diagonal, x);
  EXPECT_EQ(x.to_host(), (complex_list{{1, -6}, 2, {3, -12}, 4}));
  triangular_matrix_matrix_right_solve(this->policy(), scaled(3, conjugated(a)), lower_triangle, implicit_unit_diagonal,
                                       x);
  EXPECT_EQ(x.to_host(), b.to_host());

  triangular_matrix_left_product(this->policy(), transposed(a), upper_triangle, explicit_diagonal, x);
  EXPECT_EQ(x.to_host(), (complex_list{{2, 3}, {4, 4}, 12, 16}));
  triangular_matrix_product(this->policy(), scaled(-1, b), a, lower_triangle, explicit_diagonal, x, x);
  EXPECT_EQ(x.to_host(), (complex_list{unit_i, {-4, 4}, {6, -4}, 0}));
}

TYPED_TEST(LinalgLevel3, RankKUpdatesOverwriteUnlessGivenAnAddend) {
  using namespace weft::linalg;
  const auto a = this->square({1, unit_i, 2, 3});
  const auto b = this->square({1, 0, unit_i, 1});
  auto c = this->square({unread, 7, unread, unread});
  symmetric_matrix_rank_k_update(this->policy(), 2, a, c, lower_triangle);
  EXPECT_EQ(c.to_host(), (complex_list{0, 7, {4, 6}, 26}));
  hermitian_matrix_rank_k_update(this->policy(), complex_double(1, 5), a, c, c, lower_triangle);
  EXPECT_EQ(c.to_host(), (complex_list{2, 7, {6, 3}, 39}));
  symmetric_matrix_rank_2k_update(this->policy(), a, b, c, lower_triangle);
  EXPECT_EQ(c.to_host(), (complex_list{2, 7, {2, 2}, {6, 4}}));
  hermitian_matrix_rank_2k_update(this->policy(), a, b, c, c, upper_triangle);
  EXPECT_EQ(c.to_host(), (complex_list{4, 9, {2, 2}, 12}));
  matrix_product(this->policy(), a, b, c, upper_triangle);
  EXPECT_EQ(c.to_host(), (complex_list{0, unit_i, {2, 2}, 3}));
}

struct add_coordinates {
  WEFT_HOST_DEVICE float operator()(std::int64_t row, std::int64_t col, float value) const {
    return value + static_cast<float>(10 * row + col);
  }
};

TYPED_TEST(LinalgLevel3, AnEpilogueMayFollowTheOperands) {
  const auto a = weft::make_matrix<float>(this->policy(), 2, 2, std::vector<float>{100, 0, 0, 200});
  auto c = weft::make_matrix<float>(this->policy(), 2, 2, weft::layout::col_major);
  weft::linalg::matrix_product(this->policy(), a, a, a, c, weft::linalg::epilogue{add_coordinates{}});
  EXPECT_EQ(c.to_host(), (std::vector<float>{10100, 10, 1, 40211}));
}

#if __has_include(<cuda/std/mdspan>)
TYPED_TEST(LinalgLevel3, TakesPackedTriangles) {
  using namespace weft::linalg;
  using packed = cuda::std::mdspan<complex_double, cuda::std::dextents<int, 2>,
                                   layout_blas_packed<lower_triangle_t, column_major_t>>;
  const auto b = this->square({1, 2, 3, 4});
  auto c = this->square({unread, unread, unread, unread});
  auto stored = this->upload(complex_list{1, 2, 3});
  const packed a(stored.data(), 2, 2);
  symmetric_matrix_rank_k_update(this->policy(), 1, b, a, a, lower_triangle);
  EXPECT_EQ(stored.to_host(), (complex_list{6, 13, 28}));
  symmetric_matrix_product(this->policy(), a, lower_triangle, b, c);
  EXPECT_EQ(c.to_host(), (complex_list{45, 64, 97, 138}));
  triangular_matrix_product(this->policy(), b, a, lower_triangle, explicit_diagonal, c);
  EXPECT_EQ(c.to_host(), (complex_list{32, 56, 70, 112}));
  triangular_matrix_matrix_right_solve(this->policy(), a, lower_triangle, explicit_diagonal, c);
  EXPECT_EQ(c.to_host(), b.to_host());
}
#endif

}  // namespace
}  // namespace weft_test
