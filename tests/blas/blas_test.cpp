#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/forms.hpp"
#include "support/matrices.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Blas : public policy_test<Policy> {
 protected:
  template <class T>
  void check_geam(std::int64_t m, std::int64_t n, const form& f, T alpha, T beta) const {
    const auto a = stored_matrix<T>::random(m, n, f.along_rows(f.op_a), f.gap, 1);
    const auto b = stored_matrix<T>::random(m, n, f.along_rows(f.op_b), f.gap, 2);
    const auto c = stored_matrix<T>::random(m, n, f.along_rows(op::none), f.gap, 3);
    auto out = this->template poisoned<T>(c.storage.size(), f.shift);
    weft::blas::geam(this->policy(), f.order, f.op_a, f.op_b, m, n, alpha,
                     alpha == T() ? nullptr : this->upload(a.storage).data(), a.leading, beta,
                     beta == T() ? nullptr : this->upload(b.storage, f.shift).data(), b.leading, out.data(), c.leading);
    EXPECT_TRUE(matches(out.to_host(), c, sum_answer(alpha, a, beta, b, f.op_b == op::conj_trans)))
        << m << " x " << n << ", " << f;
  }

  // op(A) is m x n.
  template <class T>
  void check_gemv(std::int64_t m, std::int64_t n, const form& f, std::int64_t incx, std::int64_t incy, T beta) const {
    const auto a = stored_matrix<T>::random(m, n, f.along_rows(f.op_a), f.gap, 1);
    const auto x = stored_matrix<T>::random_vector(n, incx, 2);
    const auto y = stored_matrix<T>::random_vector(m, incy, 3);
    auto out = beta == T() ? this->template poisoned<T>(y.storage.size()) : this->upload(y.storage);
    const bool plain = f.op_a == op::none;
    const op op_a = plain || f.op_b == op::none ? f.op_a : op::conj_trans;
    weft::blas::gemv(this->policy(), f.order, op_a, plain ? m : n, plain ? n : m, -1.5,
                     this->upload(a.storage, f.shift).data(), a.leading, this->upload(x.storage).data(), incx, beta,
                     out.data(), incy);
    EXPECT_TRUE(matches(out.to_host(), y, product_answer<T>(-1.5, a, x, beta, y, op_a == op::conj_trans)))
        << m << " x " << n << ", " << f;
  }
};

TYPED_TEST_SUITE(Blas, policies, );

TYPED_TEST(Blas, GeamInEveryForm) {
  for (const form& f : every_form()) {
    for (const auto& [m, n] : {std::pair{0, 3}, {1, 1}, {1, 70}, {70, 1}, {3, 500}, {64, 128}, {131, 67}}) {
      this->template check_geam<float>(m, n, f, 2, -0.5);
      this->template check_geam<double>(m, n, f, 1, 1);
      this->template check_geam<float>(m, n, f, 0, 3);
      this->template check_geam<float>(m, n, f, 3, 0);
      this->template check_geam<double>(m, n, f, 0, 0);
      this->template check_geam<complex_float>(m, n, f, {1, -2}, {0.5, 3});
      this->template check_geam<complex_double>(m, n, f, 0, 1);
    }
  }
}

TYPED_TEST(Blas, GemvInEveryForm) {
  for (const form& f : every_form()) {
    for (const auto& [m, n] :
         {std::pair{1, 1}, {1, 9001}, {9001, 1}, {5, 3}, {64, 64}, {1001, 37}, {4, 70000}, {20000, 8}, {260, 1030}}) {
      this->template check_gemv<float>(m, n, f, 1, 1, 0);
      this->template check_gemv<double>(m, n, f, 1, -2, 0.5);
      this->template check_gemv<float>(m, n, f, -2, 3, 1);
      if (m * n > 100000) continue;
      this->template check_gemv<complex_float>(m, n, f, 1, 1, {0.5, -1});
      this->template check_gemv<complex_double>(m, n, f, 1, -1, 0);
    }
  }
}

TYPED_TEST(Blas, ZeroAlphaAndEmptyMatricesFollowTheReference) {
  auto c = this->upload(std::vector{1.0, 2.0});
  weft::blas::gemm(this->policy(), layout::col_major, op::none, op::none, 2, 1, 5, 0, nullptr, 2, nullptr, 5, 3,
                   c.data(), 2);
  weft::blas::gemv(this->policy(), layout::col_major, op::none, 2, 5, 0, nullptr, 2, nullptr, 1, 2, c.data(), 1);
  weft::blas::gemv(this->policy(), layout::col_major, op::none, 2, 0, 1, nullptr, 2, nullptr, 1, 0, c.data(), 1);
  EXPECT_EQ(c.to_host(), (std::vector{6.0, 12.0}));
}

TYPED_TEST(Blas, AZeroInMemoryHidesItsOperandToo) {
  constexpr std::int64_t n = 100;
  const auto scalars = this->upload(std::vector{0.0F, 2.0F});
  const float* zero = scalars.data();
  const float* two = scalars.data() + 1;
  const auto nans = this->template poisoned<float>(n * n);
  const auto ones = this->upload(std::vector<float>(n * n, 1));
  auto c = this->template poisoned<float>(n * n);
  constexpr auto order = layout::row_major;
  weft::blas::gemm(this->policy(), order, op::none, op::none, n, n, n, two, ones.data(), n, ones.data(), n, zero,
                   c.data(), n);
  weft::blas::gemm(this->policy(), order, op::none, op::none, n, n, n, zero, nans.data(), n, ones.data(), n, two,
                   c.data(), n);
  weft::blas::geam(this->policy(), order, op::trans, op::none, n, n, zero, nans.data(), n, two, c.data(), n, c.data(),
                   n);
  EXPECT_TRUE(same_bits(c.to_host(), std::vector<float>(n * n, 8 * n)));
  weft::blas::gemv(this->policy(), order, op::none, n, n, zero, nans.data(), n, nans.data(), 1, two, c.data(), 1);
  weft::blas::symv(this->policy(), order, weft::blas::uplo::upper, n, zero, nans.data(), n, nans.data(), 1, two,
                   c.data(), 1);
  weft::blas::axpy(this->policy(), n, zero, nans.data(), 1, c.data(), 1);
  weft::blas::ger(this->policy(), order, 1, n, zero, nans.data(), 1, nans.data(), 1, c.data(), n);
  EXPECT_TRUE(same_bits(front_of(c, n), std::vector<float>(n, 32 * n)));
}

TYPED_TEST(Blas, UpdatesOneBlockOfAMatrixFromItsOthers) {
  auto m = this->upload(std::vector<float>{1, 2, 5, 6, 3, 4, 7, 8});  // [a c], 2 x 4
  weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, 2, 2, 2, 1, m.data(), 4, m.data(), 4, 1,
                   m.data() + 2, 4);
  EXPECT_EQ(m.to_host(), (std::vector<float>{1, 2, 12, 16, 3, 4, 22, 30}));
}

TYPED_TEST(Blas, NamesTheBadArgument) {
  const auto policy = this->policy();
  const std::vector<float> values(12, 1);
  auto memory = this->upload(values);
  float* a = memory.data();
  float* c = a + 8;
  constexpr auto order = layout::col_major;
  EXPECT_EQ(
      error_message_of([&] { weft::blas::gemm(policy, order, op::none, op::none, 2, 2, 2, 1, a, 0, a, 2, 0, c, 2); }),
      "weft::blas::gemm: `lda` is 0, but must be at least 2");
  EXPECT_EQ(
      error_message_of([&] { weft::blas::gemm(policy, order, op::none, op::trans, 1, 3, 2, 1, a, 1, a, 2, 0, c, 1); }),
      "weft::blas::gemm: `ldb` is 2, but must be at least 3");
  EXPECT_EQ(
      error_message_of([&] { weft::blas::gemm(policy, order, op::none, op::none, 2, 2, -1, 1, a, 2, a, 2, 0, c, 2); }),
      "weft::blas::gemm: `k` is -1, but must be at least 0");
  EXPECT_EQ(error_message_of(
                [&] { weft::blas::gemm(policy, order, op::none, op::none, 2, 2, 2, 1, a, 2, c - 3, 2, 0, c, 2); }),
            "weft::blas::gemm: `c` overlaps `b`");
  EXPECT_EQ(error_message_of([&] { weft::blas::gemv(policy, order, op::none, 2, 2, 1, a, 2, a, 0, 0, c, 1); }),
            "weft::blas::gemv: `incx` is 0");
  EXPECT_EQ(error_message_of([&] { weft::blas::gemv(policy, order, op::none, 2, 2, 1, nullptr, 2, a, 1, 0, c, 1); }),
            "weft::blas::gemv: `a` is a null pointer");
  EXPECT_EQ(
      error_message_of([&] { weft::blas::geam(policy, order, op::trans, op::none, 2, 2, 1, c, 2, 1, a, 2, c, 2); }),
      "weft::blas::geam: `c` overlaps `a`");
  EXPECT_EQ(error_message_of([&] { weft::blas::axpy(policy, 3, 1, a, 1, a + 1, 1); }),
            "weft::blas::axpy: `y` overlaps `x`");
  EXPECT_EQ(memory.to_host(), values);
}

}  // namespace
}  // namespace weft_test
