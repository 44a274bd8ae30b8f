#include "lapack/systems.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Lu : public policy_test<Policy> {
 protected:
  template <class T>
  struct factored {
    stored_matrix<T> factors;
    std::vector<int> pivots;
    int info;
  };

  template <class T, class... Precision>
  [[nodiscard]] factored<T> factor(const stored_matrix<T>& a, bool along_rows, Precision... wanted) const {
    auto data = this->upload(a.storage, a.rows % 2);
    auto pivots = this->template poisoned<int>(std::min(a.rows, a.cols));
    const auto info = lapack::getrf(this->policy(), layout_of(a, along_rows), a.rows, a.cols, data.data(), a.leading,
                                    pivots.data(), wanted...);
    return {with_contents(a, data.to_host()), pivots.to_host(), static_cast<int>(info)};
  }

  template <class T>
  void expect_factored(const stored_matrix<T>& a, bool along_rows, int info = 0) const {
    const auto result = factor(a, along_rows);
    EXPECT_EQ(result.info, info) << shape_text(a.rows, a.cols);
    EXPECT_TRUE(is_lu_of(a, result.factors, result.pivots.data())) << shape_text(a.rows, a.cols);
  }
};

TYPED_TEST_SUITE(Lu, policies, );

TYPED_TEST(Lu, FactorsEveryShape) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const auto& [m, n] : solver_shapes<TypeParam>())
      this->expect_factored(stored_matrix<T>::random(m, n, along_rows, m % 3, 1), along_rows);
  });
}

TYPED_TEST(Lu, FactorsSeveralBlocksOfColumns) {
  this->expect_factored(stored_matrix<double>::random(600, 530, false, 0, 1), false);
  this->expect_factored(stored_matrix<double>::random(530, 1200, true, 0, 1), true);
}

TYPED_TEST(Lu, TakesTheFirstOfEqualPivots) {
  const std::int64_t m = solver_orders<TypeParam>().back();
  auto a = stored_matrix<double>::random(m, 1, false, 0, 1);
  a.storage[m / 3] = -2;
  a.storage[m / 3 + 1] = a.storage[m - 1] = 2;
  EXPECT_EQ(this->factor(a, false).pivots[0], m / 3 + 1);
}

TYPED_TEST(Lu, FactorsIllConditionedAndExtremeMatrices) {
  in_every_precision([&]<class T>(T) {
    using limits = std::numeric_limits<real_of<T>>;
    const std::int64_t n = solver_orders<TypeParam>().back() / 2;
    const auto a = stored_matrix<T>::random(n, n, false, 0, 2);
    const auto hilbert = as_hilbert(a);
    const auto result = this->factor(hilbert, false);
    EXPECT_TRUE(is_lu_of(hilbert, result.factors, result.pivots.data()));
    this->expect_factored(scaled_by(a, limits::min() / limits::epsilon()), false);
    this->expect_factored(scaled_by(a, limits::max() * limits::epsilon()), false);
  });
}

TYPED_TEST(Lu, NamesTheFirstZeroPivotAndStillFinishes) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const std::int64_t n : solver_orders<TypeParam>()) {
      auto a = stored_matrix<T>::random(n, n, along_rows, 0, 3);
      for (std::int64_t i = 0; i < n; ++i) a.storage[a.at(i, 2 * n / 3)] = a.storage[a.at(i, n - 1)] = T();
      this->expect_factored(a, along_rows, static_cast<int>(2 * n / 3 + 1));
    }
  });
}

TYPED_TEST(Lu, NansSpreadAndLeaveThePivotsInRange) {
  for (const auto& [m, n] : solver_shapes<TypeParam>()) {
    auto a = stored_matrix<float>::random(m, n, false, 0, 4);
    for (std::size_t i = 0; i < a.storage.size(); i += 7) a.storage[i] = i % 2 == 0 ? NAN : INFINITY;
    const auto result = this->factor(a, false);
    EXPECT_TRUE(std::isnan(result.factors(0, 0)));
    for (int i = 0; const int pivot : result.pivots) ASSERT_TRUE(pivot > i++ && pivot <= m) << shape_text(m, n);
  }
}

TYPED_TEST(Lu, GivesTheSameBitsOnEveryRunAndTakesAPrecision) {
  const std::int64_t n = solver_orders<TypeParam>().back();
  const auto a = stored_matrix<float>::random(n, n, false, 0, 5);
  EXPECT_TRUE(same_bits(this->factor(a, false).factors.storage, this->factor(a, false).factors.storage));
  const auto split = this->factor(a, false, weft::precision::split);
  EXPECT_TRUE(is_lu_of(a, split.factors, split.pivots.data()));
}

TYPED_TEST(Lu, SolvesWithEveryOp) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (std::int64_t turn = 0; const std::int64_t n : solver_orders<TypeParam>()) {
      const auto a = stored_matrix<T>::random(n, n, along_rows, 1, 6);
      const auto lu = this->factor(a, along_rows);
      const auto factors = this->upload(lu.factors.storage);
      const auto pivots = this->upload(lu.pivots);
      for (const lapack::op op : {lapack::op::none, lapack::op::trans, lapack::op::conj_trans}) {
        const auto b = stored_matrix<T>::random(n, turn++ % 2 == 0 ? 1 : 19, along_rows, 2, 7);
        auto x = this->upload(b.storage);
        EXPECT_EQ(lapack::getrs(this->policy(), layout_of(a, along_rows), op, n, b.cols, factors.data(), a.leading,
                                pivots.data(), x.data(), b.leading),
                  0);
        EXPECT_TRUE(solves(n, n, operated(a, op), with_contents(b, x.to_host()), b)) << shape_text(n, b.cols);
      }
    }
  });
}

// Factors that are the identity leave only the swaps. Their partners lie on both sides, and repeat.
TYPED_TEST(Lu, SolvesWithAnyPivots) {
  constexpr int n = weft::detail::host_policy<TypeParam> ? 90 : 4500;
  std::vector<float> identity(std::size_t{n} * n);
  std::vector<int> partners(n);
  for (std::int64_t i = 0; i < n; ++i) {
    identity[i * n + i] = 1;
    partners[i] = static_cast<int>(1 + (i % 3 == 0 ? i % 7 * 11 : i * i % n));
  }
  const auto factors = this->upload(identity);
  const auto pivots = this->upload(partners);
  for (const bool along_rows : {false, true}) {
    for (const lapack::op op : {lapack::op::none, lapack::op::trans}) {
      const auto b = stored_matrix<float>::random(n, 7, along_rows, 0, 3);
      auto expected = b;
      for (std::int64_t turn = 0; turn < n; ++turn) {
        const std::int64_t row = op == lapack::op::none ? turn : n - 1 - turn;
        for (std::int64_t col = 0; col < b.cols; ++col)
          std::swap(expected.storage[b.at(row, col)], expected.storage[b.at(partners[row] - 1, col)]);
      }
      auto x = this->upload(b.storage);
      lapack::getrs(this->policy(), layout_of(b, along_rows), op, n, b.cols, factors.data(), n, pivots.data(), x.data(),
                    b.leading);
      EXPECT_EQ(x.to_host(), expected.storage);
    }
  }
}

TYPED_TEST(Lu, GesvSolvesOrLeavesTheRightHandSides) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    constexpr std::int64_t n = 70;
    auto a = stored_matrix<T>::random(n, n, along_rows, 1, 8);
    const auto b = stored_matrix<T>::random(n, 3, along_rows, 2, 9);
    const auto solve = [&](int expected_info) {
      auto data = this->upload(a.storage);
      auto x = this->upload(b.storage);
      auto pivots = this->template poisoned<int>(n);
      auto info = this->template poisoned<int>(1);
      lapack::gesv(this->policy(), layout_of(a, along_rows), n, b.cols, data.data(), a.leading, pivots.data(), x.data(),
                   b.leading, weft::into(info.data()));
      EXPECT_EQ(info.to_host()[0], expected_info);
      EXPECT_TRUE(is_lu_of(a, with_contents(a, data.to_host()), pivots.to_host().data()));
      return with_contents(b, x.to_host());
    };
    EXPECT_TRUE(solves(n, n, a, solve(0), b));
    for (std::int64_t i = 0; i < n; ++i) a.storage[a.at(i, 40)] = T();
    EXPECT_TRUE(same_bits(solve(41).storage, b.storage));
  });
}

TYPED_TEST(Lu, FactorsAndSolvesEachMemberOfABatch) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const std::int64_t n : solver_orders<TypeParam>()) {
      SCOPED_TRACE(n);
      const std::int64_t count = n < 20 ? 37 : 3;
      const stored_batch<T> a(count, [&](int i) {
        auto member = stored_matrix<T>::random(n, n, along_rows, n % 2, i);
        for (std::int64_t row = 0; row < n && i == 1; ++row) member.storage[member.at(row, n - 1)] = T();
        return member;
      });
      const stored_batch<T> b(count,
                              [&](int i) { return stored_matrix<T>::random(n, 1 + n % 2 * 10, along_rows, 0, i); });
      const lapack::layout order = layout_of(a.members[0], along_rows);
      auto data = this->upload(a.storage);
      auto x = this->upload(b.storage);
      auto pivots = this->template poisoned<int>(count * (n + 1));
      auto info = this->template poisoned<int>(count);
      lapack::getrf_strided_batched(this->policy(), order, n, n, data.data(), a.leading(), a.stride(), pivots.data(),
                                    n + 1, info.data(), count);
      lapack::getrs_strided_batched(this->policy(), order, lapack::op::none, n, b.members[0].cols, data.data(),
                                    a.leading(), a.stride(), pivots.data(), n + 1, x.data(), b.leading(), b.stride(),
                                    count);
      std::vector<int> expected_info(count);
      expected_info[1] = static_cast<int>(n);
      EXPECT_EQ(info.to_host(), expected_info);
      const auto factors = data.to_host();
      const auto swaps = pivots.to_host();
      const auto solutions = x.to_host();
      for (std::int64_t i = 0; i < count; ++i) {
        ASSERT_TRUE(is_lu_of(a.members[i], a.member_in(factors, i), &swaps[i * (n + 1)])) << "member " << i;
        ASSERT_EQ(swaps[i * (n + 1) + n], -1);
        ASSERT_TRUE(i == 1 || solves(n, n, a.members[i], b.member_in(solutions, i), b.members[i])) << "member " << i;
      }
    }
  });
}

}  // namespace
}  // namespace weft_test
