#include "lapack/systems.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Cholesky : public policy_test<Policy> {
 protected:
  template <class T>
  [[nodiscard]] stored_matrix<T> factor(const stored_matrix<T>& a, bool along_rows,
                                        std::int64_t expected_info = 0) const {
    auto data = this->upload(a.storage, a.rows % 2);
    EXPECT_EQ(lapack::potrf(this->policy(), layout_of(a, along_rows), half_of(a), a.rows, data.data(), a.leading),
              expected_info);
    return with_contents(a, data.to_host());
  }
};

TYPED_TEST_SUITE(Cholesky, policies, );

TYPED_TEST(Cholesky, FactorsAndSolvesWithEitherTriangle) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const std::int64_t n : solver_orders<TypeParam>()) {
      for (const bool upper : {false, true}) {
        SCOPED_TRACE(std::to_string(n) + (upper ? ", upper" : ", lower"));
        const auto a = positive_definite<T>(n, upper, along_rows);
        const auto factor = this->factor(a, along_rows);
        EXPECT_TRUE(is_cholesky_of(a, factor, n));

        const auto b = stored_matrix<T>::random(n, upper ? 1 : 19, along_rows, 1, 2);
        auto x = this->upload(b.storage);
        const auto data = this->upload(factor.storage);
        lapack::potrs(this->policy(), layout_of(a, along_rows), half_of(a), n, b.cols, data.data(), a.leading, x.data(),
                      b.leading);
        EXPECT_TRUE(solves(n, n, hermitian_whole(a), with_contents(b, x.to_host()), b));
      }
    }
  });
}

TYPED_TEST(Cholesky, FactorsIllConditionedAndExtremeMatrices) {
  in_every_precision([&]<class T>(T) {
    using limits = std::numeric_limits<real_of<T>>;
    const std::int64_t n = solver_orders<TypeParam>().back() / 2;
    const auto a = positive_definite<T>(n, false, false);
    for (const auto& hard : {as_hilbert(a, 100 * limits::epsilon()), scaled_by(a, limits::min() / limits::epsilon()),
                             scaled_by(a, limits::max() * limits::epsilon())})
      EXPECT_TRUE(is_cholesky_of(hard, this->factor(hard, false), n));
  });
}

TYPED_TEST(Cholesky, NamesTheFirstMinorThatIsNotPositiveDefinite) {
  in_every_precision([&]<class T>(T) {
    for (const std::int64_t n : solver_orders<TypeParam>()) {
      for (const double bad : {-1.0, 0.0, std::nan("")}) {
        SCOPED_TRACE(std::to_string(n) + " with " + std::to_string(bad));
        auto a = positive_definite<T>(n, bad == 0, false);
        const std::int64_t first = 2 * n / 3;
        a.storage[a.at(first, first)] = a.storage[a.at(n - 1, n - 1)] = number<T>(bad, 0);
        EXPECT_TRUE(is_cholesky_of(a, this->factor(a, false, first + 1), first));
      }
    }
  });
}

TYPED_TEST(Cholesky, IgnoresTheImaginaryPartsOfTheDiagonal) {
  auto a = positive_definite<complex_double>(75, false, false);
  const auto expected = this->factor(a, false);
  for (std::int64_t i = 0; i < a.rows; ++i) a.storage[a.at(i, i)].imag(5);
  EXPECT_TRUE(same_bits(this->factor(a, false).storage, expected.storage));
}

TYPED_TEST(Cholesky, PosvSolvesOrLeavesTheRightHandSides) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    constexpr std::int64_t n = 70;
    auto a = positive_definite<T>(n, true, along_rows);
    const auto b = stored_matrix<T>::random(n, 3, along_rows, 2, 9);
    const auto solve = [&](int expected_info) {
      auto data = this->upload(a.storage);
      auto x = this->upload(b.storage);
      EXPECT_EQ(lapack::posv(this->policy(), layout_of(a, along_rows), half_of(a), n, b.cols, data.data(), a.leading,
                             x.data(), b.leading),
                expected_info);
      return with_contents(b, x.to_host());
    };
    EXPECT_TRUE(solves(n, n, hermitian_whole(a), solve(0), b));
    a.storage[a.at(66, 66)] = T(-1);
    EXPECT_TRUE(same_bits(solve(67).storage, b.storage));
  });
}

TYPED_TEST(Cholesky, FactorsAndSolvesEachMemberOfABatch) {
  in_every_precision_and_layout([&]<class T>(T, bool along_rows) {
    for (const std::int64_t n : solver_orders<TypeParam>()) {
      SCOPED_TRACE(n);
      const std::int64_t count = n < 20 ? 37 : 3;
      const stored_batch<T> a(count, [&](int i) {
        auto member = positive_definite<T>(n, n % 4 == 1, along_rows, i);
        if (i == 1) member.storage[member.at(n - 1, n - 1)] = T(-1);
        return member;
      });
      const stored_batch<T> b(count,
                              [&](int i) { return stored_matrix<T>::random(n, 1 + n % 2 * 10, along_rows, 0, i); });
      const lapack::layout order = layout_of(a.members[0], along_rows);
      const lapack::uplo half = half_of(a.members[0]);
      auto data = this->upload(a.storage);
      auto x = this->upload(b.storage);
      auto info = this->template poisoned<int>(count);
      lapack::potrf_strided_batched(this->policy(), order, half, n, data.data(), a.leading(), a.stride(), info.data(),
                                    count);
      lapack::potrs_strided_batched(this->policy(), order, half, n, b.members[0].cols, data.data(), a.leading(),
                                    a.stride(), x.data(), b.leading(), b.stride(), count);
      std::vector<int> expected_info(count);
      expected_info[1] = static_cast<int>(n);
      EXPECT_EQ(info.to_host(), expected_info);
      const auto factors = data.to_host();
      const auto solutions = x.to_host();
      for (std::int64_t i = 0; i < count; ++i) {
        ASSERT_TRUE(is_cholesky_of(a.members[i], a.member_in(factors, i), i == 1 ? n - 1 : n)) << "member " << i;
        ASSERT_TRUE(i == 1 || solves(n, n, hermitian_whole(a.members[i]), b.member_in(solutions, i), b.members[i]))
            << "member " << i;
      }
    }
  });
}

}  // namespace
}  // namespace weft_test
