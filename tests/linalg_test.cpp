#include <span>
#include <weft/linalg.hpp>

#include "support/fixture.hpp"

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

// The kernels' shapes and layouts are covered in blas_test.cpp. These tests cover the operands' descriptions.
namespace weft_test {
namespace {

using weft::layout;
using weft::linalg::scaled;
using weft::linalg::transposed;
using floats = std::vector<float>;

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
  weft::linalg::add(this->policy(), a, transposed(b), c);
  EXPECT_EQ(c.to_host(), (floats{11, 44, 22, 55, 33, 66}));
  weft::linalg::add(this->policy(), scaled(2, scaled(-0.5, b)), transposed(c), transposed(c));
  EXPECT_EQ(c.to_host(), (floats{1, 4, 2, 5, 3, 6}));
}

TYPED_TEST(Linalg, AddsVectors) {
  auto x = this->upload(floats{1, 2, 3}, 1);
  const auto y = weft::make_vector(this->policy(), floats{10, 20, 30});
  weft::linalg::add(this->policy(), x, scaled(2, y), std::span(x.data(), 3));
  EXPECT_EQ(x.to_host(), (floats{21, 42, 63}));
}

TYPED_TEST(Linalg, MultipliesAVector) {
  const auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  const auto x = this->upload(floats{1, 10, 100});
  auto y = this->template poisoned<float>(2);
  weft::linalg::matrix_vector_product(this->policy(), a, x, y);
  EXPECT_EQ(y.to_host(), (floats{321, 654}));
  auto z = this->template poisoned<float>(3);
  weft::linalg::matrix_vector_product(this->policy(), transposed(a), scaled(-1, y), x, z);
  EXPECT_EQ(z.to_host(), (floats{1 - 2937, 10 - 3912, 100 - 4887}));
}

TYPED_TEST(Linalg, MultipliesMatrices) {
  const auto a = this->matrix(2, 3, {1, 2, 3, 4, 5, 6});
  auto c = weft::make_matrix<float>(this->policy(), 2, 2, weft::no_init);
  weft::linalg::matrix_product(this->policy(), a, scaled(2, transposed(a)), c);
  EXPECT_EQ(c.to_host(), (floats{28, 64, 64, 154}));
  weft::linalg::matrix_product(this->policy(), a, transposed(a), this->matrix(2, 2, {1, 2, 3, 4}, layout::col_major),
                               c);
  EXPECT_EQ(c.to_host(), (floats{15, 35, 34, 81}));
}

TYPED_TEST(Linalg, AnEmptySumIsZero) {
  auto y = this->template poisoned<float>(2);
  weft::linalg::matrix_vector_product(this->policy(), this->matrix(2, 0, {}), this->upload(floats{}), y);
  EXPECT_EQ(y.to_host(), (floats{0, 0}));
}

TYPED_TEST(Linalg, RefusesShapesThatDoNotFit) {
  const auto policy = this->policy();
  const auto a = this->matrix(2, 3, floats(6));
  auto c = this->matrix(2, 2, {1, 2, 3, 4});
  auto x = this->upload(floats(3));
  EXPECT_EQ(refusal_of([&] { weft::linalg::add(policy, c, a, c); }),
            "weft::linalg::add: `y` is 2 x 3, but must be 2 x 2");
  EXPECT_EQ(refusal_of([&] { weft::linalg::matrix_product(policy, a, a, c); }),
            "weft::linalg::matrix_product: `b` is 2 x 3, but must be 3 x 3");
  EXPECT_EQ(refusal_of([&] { weft::linalg::matrix_product(policy, transposed(a), a, c); }),
            "weft::linalg::matrix_product: `c` is 2 x 2, but must be 3 x 3");
  EXPECT_EQ(refusal_of([&] { weft::linalg::matrix_vector_product(policy, a, x, x); }),
            "weft::linalg::matrix_vector_product: `y` is 3 x 1, but must be 2 x 1");
  EXPECT_EQ(refusal_of([&] { weft::linalg::matrix_product(policy, c, c, c); }),
            "weft::linalg::matrix_product: `c` overlaps `a`");
  EXPECT_EQ(refusal_of([&] { weft::linalg::add(policy, c, transposed(c), c); }), "weft::linalg::add: `z` overlaps `y`");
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
  weft::linalg::add(this->policy(), at(0), at(2 * n), at(2 * n));
  weft::linalg::matrix_product(this->policy(), at(0), at(1), at(2 * n), at(2 * n));
  EXPECT_EQ(memory.to_host(), expected);

  auto y = this->template poisoned<float>(2);
  const auto small = this->upload(floats{1, 2, 3, 4});
  weft::linalg::matrix_vector_product(
      this->policy(), cuda::std::mdspan<const float, extents, cuda::std::layout_left>(small.data(), 2, 2),
      cuda::std::mdspan(small.data(), 2), cuda::std::mdspan(y.data(), 2));
  EXPECT_EQ(y.to_host(), (floats{7, 10}));
}
#endif

}  // namespace
}  // namespace weft_test
