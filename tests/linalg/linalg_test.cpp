#include <limits>
#include <span>
#include <weft/linalg.hpp>

#include "support/fixture.hpp"
#include "support/matrices.hpp"

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/complex>
#include <cuda/std/mdspan>
#endif

// The tests of weft::blas cover the kernels' shapes and layouts. These cover the operands' descriptions.
namespace weft_test {
namespace {

namespace linalg = weft::linalg;
using namespace std::complex_literals;
using weft::layout;
using weft::linalg::scaled;
using weft::linalg::transposed;
using floats = std::vector<float>;
using complexes = std::vector<complex_double>;

template <class Policy>
class Linalg : public policy_test<Policy> {
 protected:
  [[nodiscard]] auto matrix(std::int64_t rows, std::int64_t cols, const floats& elements,
                            layout order = layout::row_major) const {
    return weft::make_matrix<float>(this->policy(), rows, cols, elements, order);
  }
};

TYPED_TEST_SUITE(Linalg, policies, );

TYPED_TEST(Linalg, AddsAcrossLayoutsScalesAndTransposes) {
  const auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  const auto b = this->matrix(3, 2, {10, 40, 20, 50, 30, 60});
  auto c = weft::make_matrix<float>(this->policy(), 2, 3, weft::no_init, layout::col_major);
  linalg::add(this->policy(), a, transposed(b), c);
  EXPECT_EQ(c.to_host(), (floats{11, 44, 22, 55, 33, 66}));
  linalg::add(this->policy(), scaled(2, scaled(-0.5, b)), transposed(c), transposed(c));
  EXPECT_EQ(c.to_host(), (floats{1, 4, 2, 5, 3, 6}));
}

TYPED_TEST(Linalg, AddsVectors) {
  auto x = this->upload(floats{1, 2, 3}, 1);
  const auto y = weft::make_vector(this->policy(), floats{10, 20, 30});
  linalg::add(this->policy(), x, scaled(2, y), std::span(x.data(), 3));
  EXPECT_EQ(x.to_host(), (floats{21, 42, 63}));
}

TYPED_TEST(Linalg, MultipliesAVector) {
  const auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  const auto x = this->upload(floats{1, 10, 100});
  auto y = this->template poisoned<float>(2);
  linalg::matrix_vector_product(this->policy(), a, x, y);
  EXPECT_EQ(y.to_host(), (floats{321, 654}));
  auto z = this->template poisoned<float>(3);
  linalg::matrix_vector_product(this->policy(), transposed(a), scaled(-1, y), x, z);
  EXPECT_EQ(z.to_host(), (floats{1 - 2937, 10 - 3912, 100 - 4887}));
}

TYPED_TEST(Linalg, MultipliesMatrices) {
  const auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  auto c = weft::make_matrix<float>(this->policy(), 2, 2, weft::no_init);
  linalg::matrix_product(this->policy(), a, scaled(2, transposed(a)), c);
  EXPECT_EQ(c.to_host(), (floats{28, 64, 64, 154}));
  linalg::matrix_product(this->policy(), a, transposed(a), this->matrix(2, 2, {1, 2, 3, 4}, layout::col_major), c);
  EXPECT_EQ(c.to_host(), (floats{15, 35, 34, 81}));
}

TYPED_TEST(Linalg, CopiesSwapsScalesAndRotates) {
  auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  auto b = this->matrix(3, 2, floats(6));
  linalg::copy(this->policy(), transposed(a), b);
  linalg::scale(this->policy(), 10, b);
  linalg::swap_elements(this->policy(), a, transposed(b));
  EXPECT_EQ(a.to_host(), (floats{10, 20, 30, 40, 50, 60}));
  EXPECT_EQ(b.to_host(), (floats{1, 4, 2, 5, 3, 6}));

  const auto [c, s, r] = linalg::setup_givens_rotation(3.0F, -4.0F);
  auto x = this->upload(floats{3, 5});
  auto y = this->upload(floats{-4, 0});
  linalg::apply_givens_rotation(this->policy(), x, y, c, s);
  EXPECT_EQ(r, 5);
  EXPECT_THAT(x.to_host(), testing::Pointwise(testing::FloatNear(1e-6F), floats{5, 3}));
  EXPECT_THAT(y.to_host(), testing::Pointwise(testing::FloatNear(1e-6F), floats{0, 4}));
}

TYPED_TEST(Linalg, SumsOverVectors) {
  const auto policy = this->policy();
  const auto x = this->upload(complexes{1.0 + 2i, -2.0 + 4i});
  const auto y = this->upload(complexes{1i, 2});
  EXPECT_EQ(linalg::dot(policy, x, y), -6.0 + 9i);
  EXPECT_EQ(linalg::dotc(policy, x, scaled(1i, y), 100.0 + 0i), 107.0 - 2i);
  EXPECT_EQ(linalg::dot(policy, linalg::conjugated(scaled(1i, x)), y), -7.0 + 2i);
  EXPECT_EQ(linalg::vector_two_norm(policy, x), 5);
  EXPECT_EQ(linalg::vector_two_norm(policy, x, 12.0), 13);
  EXPECT_EQ(linalg::vector_abs_sum(policy, x, 0.5), 9.5);
  EXPECT_EQ(linalg::vector_idx_abs_max(policy, x), 1);
  EXPECT_EQ(linalg::vector_idx_abs_max(policy, this->upload(complexes{})), std::numeric_limits<std::int64_t>::max());
}

TYPED_TEST(Linalg, NormsOfMatrices) {
  const auto policy = this->policy();
  for (const auto& [rows, cols] : {std::pair{0, 4}, {1, 1}, {3, 5000}, {700, 90}}) {
    const auto values = random_integers<float>(std::size_t{1} * rows * cols, -9, 9);
    floats row_sums(rows + 1);
    floats col_sums(cols + 1);
    double squares = 0;
    for (int i = 0; i < rows * cols; ++i) {
      row_sums[i / cols] += std::abs(values[i]);
      col_sums[i % cols] += std::abs(values[i]);
      squares += values[i] * values[i];
    }
    const auto a = this->matrix(rows, cols, values);
    EXPECT_EQ(linalg::matrix_inf_norm(policy, scaled(-2, a), 1.0F), 1 + 2 * std::ranges::max(row_sums));
    EXPECT_EQ(linalg::matrix_one_norm(policy, a), std::ranges::max(col_sums));
    EXPECT_EQ(linalg::matrix_one_norm(policy, transposed(a), weft::reproducible), std::ranges::max(row_sums));
    EXPECT_EQ(linalg::matrix_frob_norm(policy, transposed(a)), static_cast<float>(std::sqrt(squares)));
  }
  EXPECT_TRUE(std::isnan(linalg::matrix_inf_norm(policy, this->matrix(2, 1, {std::nanf(""), 5}))));
}

TYPED_TEST(Linalg, ResultsInMemoryServeAsScales) {
  const auto policy = this->policy();
  const auto x = this->upload(floats{1, 2, 2});
  auto y = this->upload(floats{10, 20, 30});
  auto norm = weft::make_scalar<float>(policy);
  linalg::vector_two_norm(policy, x, weft::into(norm));
  linalg::add(policy, scaled(-1, scaled(norm, x)), y, y);
  linalg::scale(policy, norm, y);
  EXPECT_EQ(y.to_host(), (floats{21, 42, 72}));
  EXPECT_EQ(error_message_of([&] { scaled(norm, scaled(norm.data(), x)); }),
            "weft::linalg::scaled: `alpha` is in memory, and so is a scale that its operand already has; a view can "
            "hold only one");
}

TYPED_TEST(Linalg, ReadsOneTriangle) {
  const auto policy = this->policy();
  const auto a = weft::make_matrix<complex_double>(policy, 2, 2, complexes{2.0 + 1i, 1i, std::nan(""), 4});
  const auto x = this->upload(complexes{1, 10});
  auto y = this->template poisoned<complex_double>(2);
  linalg::symmetric_matrix_vector_product(policy, a, linalg::upper_triangle, x, y);
  EXPECT_EQ(y.to_host(), (complexes{2.0 + 11i, 40.0 + 1i}));
  linalg::hermitian_matrix_vector_product(policy, linalg::conjugate_transposed(a), linalg::lower_triangle, x, x, y);
  EXPECT_EQ(y.to_host(), (complexes{3.0 + 10i, 50.0 - 1i}));
  linalg::triangular_matrix_vector_product(policy, scaled(2, a), linalg::upper_triangle, linalg::implicit_unit_diagonal,
                                           x, y);
  EXPECT_EQ(y.to_host(), (complexes{1.0 + 20i, 10}));
  linalg::triangular_matrix_vector_solve(policy, scaled(2, a), linalg::upper_triangle, linalg::implicit_unit_diagonal,
                                         y);
  EXPECT_EQ(y.to_host(), x.to_host());
  linalg::triangular_matrix_vector_product(policy, scaled(2, a), linalg::upper_triangle, linalg::explicit_diagonal, y);
  auto solved = this->template poisoned<complex_double>(2);
  linalg::triangular_matrix_vector_solve(policy, a, linalg::upper_triangle, linalg::explicit_diagonal, scaled(0.5, y),
                                         solved);
  EXPECT_LT(std::abs(solved.to_host()[0] - 1.0) + std::abs(solved.to_host()[1] - 10.0), 1e-15);
}

TYPED_TEST(Linalg, RankUpdatesOverwriteUnlessGivenAnAddend) {
  const auto policy = this->policy();
  const auto x = this->upload(complexes{1, 2i});
  const auto y = this->upload(complexes{3, 1i});
  auto a = weft::make_matrix<complex_double>(policy, 2, 2, complexes(4, std::nan("")));
  linalg::matrix_rank_1_update(policy, x, y, a);
  EXPECT_EQ(a.to_host(), (complexes{3, 1i, 6i, -2}));
  linalg::matrix_rank_1_update_c(policy, x, y, a, a);
  EXPECT_EQ(a.to_host(), (complexes{6, 0, 12i, 0}));
  linalg::hermitian_matrix_rank_1_update(policy, 2.0 + 5i, x, a, linalg::upper_triangle);
  EXPECT_EQ(a.to_host(), (complexes{2, -4i, 12i, 8}));
  linalg::symmetric_matrix_rank_1_update(policy, 1i, x, scaled(-1, a), a, linalg::lower_triangle);
  EXPECT_EQ(a.to_host(), (complexes{-2.0 + 1i, -4i, -2.0 - 12i, -8.0 - 4i}));
  linalg::symmetric_matrix_rank_2_update(policy, x, y, a, linalg::lower_triangle);
  EXPECT_EQ(a.to_host(), (complexes{6, -4i, 7i, -4}));
  linalg::hermitian_matrix_rank_2_update(policy, scaled(1i, x), y, a, a, linalg::upper_triangle);
  EXPECT_EQ(a.to_host(), (complexes{6, -5.0 - 4i, 7i, -4}));
}

TYPED_TEST(Linalg, TakesOtherNumberTypes) {
  using integers = std::vector<int>;
  const auto a = weft::make_matrix<int>(this->policy(), 2, 2, integers{2, 0, 5, 3});
  const auto x = this->upload(integers{7, -1});
  auto y = this->template poisoned<int>(2);
  linalg::matrix_vector_product(this->policy(), a, scaled(3, x), y);
  EXPECT_EQ(linalg::dot(this->policy(), x, y), 7 * 42 - 96);
  linalg::triangular_matrix_vector_solve(this->policy(), a, linalg::lower_triangle, linalg::explicit_diagonal, y);
  EXPECT_EQ(y.to_host(), (integers{21, -3}));
}

TYPED_TEST(Linalg, AnEmptySumIsZero) {
  auto y = this->template poisoned<float>(2);
  linalg::matrix_vector_product(this->policy(), this->matrix(2, 0, {}), this->upload(floats{}), y);
  EXPECT_EQ(y.to_host(), (floats{0, 0}));
}

TYPED_TEST(Linalg, RefusesShapesThatDoNotFit) {
  const auto policy = this->policy();
  const auto a = this->matrix(2, 3, floats(6));
  auto c = this->matrix(2, 2, {1, 2, 3, 4});
  auto x = this->upload(floats(3));
  EXPECT_EQ(error_message_of([&] { linalg::add(policy, c, a, c); }),
            "weft::linalg::add: `y` is 2 x 3, but must be 2 x 2");
  EXPECT_EQ(error_message_of([&] { linalg::matrix_product(policy, a, a, c); }),
            "weft::linalg::matrix_product: `b` is 2 x 3, but must be 3 x 3");
  EXPECT_EQ(error_message_of([&] { linalg::matrix_product(policy, transposed(a), a, c); }),
            "weft::linalg::matrix_product: `c` is 2 x 2, but must be 3 x 3");
  EXPECT_EQ(error_message_of([&] { linalg::matrix_vector_product(policy, a, x, x); }),
            "weft::linalg::matrix_vector_product: `y` is 3 x 1, but must be 2 x 1");
  EXPECT_EQ(error_message_of([&] { linalg::matrix_product(policy, c, c, c); }),
            "weft::linalg::matrix_product: `c` overlaps `a`");
  EXPECT_EQ(error_message_of([&] { linalg::add(policy, c, transposed(c), c); }), "weft::linalg::add: `z` overlaps `y`");
  EXPECT_EQ(error_message_of([&] { linalg::symmetric_matrix_vector_product(policy, a, linalg::upper_triangle, x, x); }),
            "weft::linalg::symmetric_matrix_vector_product: `a` is 2 x 3, but must be 2 x 2");
  EXPECT_EQ(error_message_of([&] { linalg::matrix_rank_1_update(policy, x, x, c); }),
            "weft::linalg::matrix_rank_1_update: `x` is 3 x 1, but must be 2 x 1");
  EXPECT_EQ(c.to_host(), (floats{1, 2, 3, 4}));
}

#if __has_include(<cuda/std/mdspan>)
TYPED_TEST(Linalg, TakesMdspansWithGapsInBothDirections) {
  using extents = cuda::std::dextents<int, 2>;
  constexpr int n = 70;
  const auto values = random_integers<float>(std::size_t{4} * n * n, -4, 4);
  const cuda::std::layout_stride::mapping every_other(extents(n, n), cuda::std::array{4 * n, 2});
  const cuda::std::mdspan a(values.data(), every_other);
  const cuda::std::mdspan b(values.data() + 1, every_other);
  auto expected = values;
  const cuda::std::mdspan c(expected.data() + std::ptrdiff_t{2} * n, every_other);
  for (int i = 0; i < n * n; ++i) {
    c(i / n, i % n) += a(i / n, i % n);
    for (int k = 0; k < n; ++k) c(i / n, i % n) += a(i / n, k) * b(k, i % n);
  }

  auto memory = this->upload(values);
  const auto at = [&](int offset) { return cuda::std::mdspan(memory.data() + offset, every_other); };
  linalg::add(this->policy(), at(0), at(2 * n), at(2 * n));
  linalg::matrix_product(this->policy(), at(0), at(1), at(2 * n), at(2 * n));
  EXPECT_EQ(memory.to_host(), expected);

  auto y = this->template poisoned<float>(2);
  const auto small = this->upload(floats{1, 2, 3, 4});
  linalg::matrix_vector_product(this->policy(),
                                cuda::std::mdspan<const float, extents, cuda::std::layout_left>(small.data(), 2, 2),
                                cuda::std::mdspan(small.data(), 2), cuda::std::mdspan(y.data(), 2));
  EXPECT_EQ(y.to_host(), (floats{7, 10}));
}

TYPED_TEST(Linalg, TakesPackedMdspans) {
  constexpr int n = 5;
  const auto values = random_integers<float>(n * (n + 1) / 2, -9, 9);
  const auto x = random_integers<float>(n, -9, 9);
  const auto check = [&]<class Triangle, class Order>(Triangle half, Order /*order*/, auto other_half) {
    using packed =
        cuda::std::mdspan<const float, cuda::std::dextents<int, 2>, linalg::layout_blas_packed<Triangle, Order>>;
    const packed on_host(values.data(), n, n);
    EXPECT_EQ(on_host.mapping().required_span_size(), std::ssize(values));
    floats expected(n);
    for (int i = 0; i < n * n; ++i) expected[i / n] += 2 * on_host(i / n, i % n) * x[i % n];
    const auto stored = this->upload(values);
    const packed a(stored.data(), n, n);
    auto y = this->template poisoned<float>(n);
    linalg::symmetric_matrix_vector_product(this->policy(), a, half, this->upload(x), y);
    linalg::symmetric_matrix_vector_product(this->policy(), transposed(a), other_half, this->upload(x), y, y);
    EXPECT_EQ(y.to_host(), expected);
  };
  check(linalg::upper_triangle, linalg::row_major, linalg::lower_triangle);
  check(linalg::upper_triangle, linalg::column_major, linalg::lower_triangle);
  check(linalg::lower_triangle, linalg::row_major, linalg::upper_triangle);
  check(linalg::lower_triangle, linalg::column_major, linalg::upper_triangle);
}

TYPED_TEST(Linalg, TakesTheComplexNumbersOfLibcudacxx) {
  using Z = cuda::std::complex<float>;
  auto x = this->upload(std::vector<Z>{{1, 2}, {3, -1}});
  linalg::scale(this->policy(), Z(0, 1), x);
  const Z product = linalg::dot(this->policy(), x, x);
  EXPECT_EQ(product.real(), -5);
  EXPECT_EQ(product.imag(), 2);
}
#endif

}  // namespace
}  // namespace weft_test
