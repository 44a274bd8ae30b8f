#include "lapack/systems.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Qr : public policy_test<Policy> {
 protected:
  template <class T>
  [[nodiscard]] std::pair<stored_matrix<T>, std::vector<T>> factor(const stored_matrix<T>& a, bool along_rows) const {
    auto data = this->upload(a.storage, a.rows % 2);
    auto tau = this->template poisoned<T>(std::min(a.rows, a.cols));
    lapack::geqrf(this->policy(), layout_of(a, along_rows), a.rows, a.cols, data.data(), a.leading, tau.data());
    return {with_contents(a, data.to_host()), tau.to_host()};
  }

  template <class T>
  void expect_factored(const stored_matrix<T>& a, bool along_rows) const {
    const auto [factors, tau] = factor(a, along_rows);
    EXPECT_TRUE(is_qr_of(a, factors, tau)) << shape_text(a.rows, a.cols);
  }

  template <class T>
  [[nodiscard]] stored_matrix<T> gels(lapack::op op, const stored_matrix<T>& a, const stored_matrix<T>& b,
                                      bool along_rows, int expected_info = 0) const {
    auto data = this->upload(a.storage);
    auto x = this->upload(b.storage);
    EXPECT_EQ(lapack::gels(this->policy(), layout_of(a, along_rows), op, a.rows, a.cols, b.cols, data.data(), a.leading,
                           x.data(), b.leading),
              expected_info);
    return with_contents(b, x.to_host());
  }
};

TYPED_TEST_SUITE(Qr, policies, );

TYPED_TEST(Qr, FactorsEveryShape) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const auto& [m, n] : solver_shapes<TypeParam>())
      this->expect_factored(stored_matrix<T>::random(m, n, along_rows, m % 3, 1), along_rows);
  });
}

TYPED_TEST(Qr, FactorsDeficientAndExtremeMatrices) {
  in_every_precision([&]<class T>(T) {
    using limits = std::numeric_limits<real_of<T>>;
    const std::int64_t m = solver_orders<TypeParam>().back();
    auto a = stored_matrix<T>::random(m, 50, false, 0, 2);
    this->expect_factored(as_hilbert(a), false);
    this->expect_factored(scaled_by(a, limits::min() / limits::epsilon()), false);
    this->expect_factored(scaled_by(a, limits::max() * limits::epsilon()), false);
    this->expect_factored(scaled_by(a, 0), false);
    for (std::int64_t i = 0; i < m; ++i) {
      a.storage[a.at(i, 3)] = T();
      a.storage[a.at(i, 40)] = a.storage[a.at(i, 41)] = a.storage[a.at(i, 0)];
    }
    this->expect_factored(a, false);
  });
}

TYPED_TEST(Qr, NansSpreadAndTheBitsAreTheSameOnEveryRun) {
  auto a = stored_matrix<float>::random(solver_orders<TypeParam>().back(), 50, false, 0, 3);
  const auto clean = this->factor(a, false).first;
  EXPECT_TRUE(same_bits(this->factor(a, false).first.storage, clean.storage));
  a.storage[a.at(60, 20)] = NAN;
  const auto spoilt = this->factor(a, false).first;
  EXPECT_EQ(spoilt(19, 19), clean(19, 19));
  EXPECT_TRUE(std::isnan(spoilt(20, 20)) && std::isnan(spoilt(49, 49)));
}

TYPED_TEST(Qr, MultipliesByQOnEitherSide) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    constexpr std::int64_t order = 70;
    const auto [factors, tau] = this->factor(stored_matrix<T>::random(order, 45, along_rows, 1, 4), along_rows);
    const auto stored = this->upload(factors.storage);
    const auto scales = this->upload(tau);
    for (const bool is_right : {false, true}) {
      for (const bool is_adjoint : {false, true}) {
        const auto c = stored_matrix<T>::random(is_right ? 5 : order, is_right ? order : 5, along_rows, 2, 5);
        auto out = this->upload(c.storage);
        lapack::ormqr(this->policy(), layout_of(c, along_rows), is_right ? lapack::side::right : lapack::side::left,
                      is_adjoint ? lapack::op::conj_trans : lapack::op::none, c.rows, c.cols, factors.cols,
                      stored.data(), factors.leading, scales.data(), out.data(), c.leading);
        const auto x = random_probe<T>(c.cols);
        const auto expected = is_right ? applied(c.rows, c, reflect(factors, tau, is_adjoint, x))
                                       : reflect(factors, tau, is_adjoint, applied(c.rows, c, x));
        EXPECT_TRUE(agree(applied(c.rows, with_contents(c, out.to_host()), x), expected)) << is_right << is_adjoint;
      }
    }
  });
}

// The residual of a least-squares solution is orthogonal to the columns.
TYPED_TEST(Qr, GelsMinimisesTheResidual) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    constexpr std::int64_t m = 150;
    constexpr std::int64_t n = 40;
    const auto b = stored_matrix<T>::random(m, 1, along_rows, 1, 7);
    for (const bool is_adjoint : {false, true}) {
      const auto a = stored_matrix<T>::random(is_adjoint ? n : m, is_adjoint ? m : n, along_rows, 1, 6);
      const lapack::op op = is_adjoint ? lapack::op::conj_trans : lapack::op::none;
      const auto adjoint = operated(a, is_adjoint ? lapack::op::none : lapack::op::conj_trans);
      const auto fitted = applied(m, operated(a, op), column_of(this->gels(op, a, b, along_rows), 0, n));
      EXPECT_TRUE(agree(applied(n, adjoint, fitted), applied(n, adjoint, column_of(b, 0, m)))) << is_adjoint;
    }
  });
}

// The solution of least norm is the only one that is a combination of the rows.
TYPED_TEST(Qr, GelsFindsTheSolutionOfLeastNorm) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    constexpr std::int64_t m = 40;
    constexpr std::int64_t n = 150;
    for (const bool is_adjoint : {false, true}) {
      const auto a = stored_matrix<T>::random(is_adjoint ? n : m, is_adjoint ? m : n, along_rows, 1, 8);
      const lapack::op op = is_adjoint ? lapack::op::conj_trans : lapack::op::none;
      const auto expected =
          applied(n, operated(a, is_adjoint ? lapack::op::none : lapack::op::conj_trans), random_probe<T>(m));
      const auto sums = applied(m, operated(a, op), expected);
      auto b = stored_matrix<T>::random(n, 1, along_rows, 1, 9);
      for (std::int64_t i = 0; i < m; ++i) b.storage[b.at(i, 0)] = static_cast<T>(sums[i].value);
      EXPECT_TRUE(agree(column_of(this->gels(op, a, b, along_rows), 0, n), expected)) << is_adjoint;
    }
  });
}

TYPED_TEST(Qr, GelsNamesAZeroColumnButSolvesAZeroMatrix) {
  auto a = stored_matrix<double>::random(60, 40, false, 0, 10);
  const auto b = stored_matrix<double>::random(60, 2, false, 0, 11);
  for (std::int64_t i = 0; i < a.rows; ++i) a.storage[a.at(i, 35)] = a.storage[a.at(i, 38)] = 0;
  EXPECT_TRUE(same_bits(this->gels(lapack::op::none, a, b, false, 36).storage, b.storage));
  EXPECT_THAT(this->gels(lapack::op::none, scaled_by(a, 0), b, false).storage, testing::Each(0));
}

}  // namespace
}  // namespace weft_test
