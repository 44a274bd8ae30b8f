#include <algorithm>
#include <cmath>
#include <limits>
#include <weft/reduce.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Reproducible : public policy_test<Policy> {
 protected:
  template <class T>
  [[nodiscard]] T sum(const std::vector<T>& values, std::size_t shift = 0) const {
    return weft::reduce(this->policy(), this->upload(values, shift), weft::reproducible);
  }

  // Whole numbers of up to 90 bits, whose exact sum fits 128. The compiler's conversion rounds that correctly.
  template <class T>
  void check_rounding(std::size_t n) const {
    auto values = random_values<T>(n);
    const auto exponents = random_integers<int>(n, 53, n % 2 == 0 ? 60 : 90);
    __int128_t exact = 0;
    for (std::size_t i = 0; i < n; ++i) {
      values[i] = std::trunc(std::ldexp(values[i], exponents[i]));
      exact += static_cast<__int128_t>(values[i]);
    }
    EXPECT_EQ(sum(values, n % 2), static_cast<T>(exact)) << "n = " << n;
  }

  template <class T>
  void check_extremes() const {
    using limits = std::numeric_limits<T>;
    constexpr T most = limits::max();
    constexpr T tiny = limits::denorm_min();
    constexpr T half_ulp = limits::epsilon() / 2;
    EXPECT_EQ(sum<T>({most, most, tiny, -most, -most}), tiny);
    EXPECT_EQ(sum<T>({limits::min(), -tiny}), limits::min() - tiny);
    EXPECT_EQ(sum<T>({1, half_ulp}), 1);
    EXPECT_EQ(sum<T>({1, half_ulp, tiny}), 1 + 2 * half_ulp);
    EXPECT_EQ(sum<T>({-1, -3 * half_ulp}), -1 - 4 * half_ulp);
    EXPECT_EQ(sum<T>({most, most}), limits::infinity());
    EXPECT_EQ(sum<T>({most, -limits::infinity()}), -limits::infinity());
    EXPECT_TRUE(std::isnan(sum<T>({limits::infinity(), -limits::infinity()})));
    EXPECT_TRUE(std::isnan(sum<T>({1, limits::quiet_NaN()})));

    // Values of every exponent, which all cancel but one.
    std::vector<T> values{3};
    for (const T value : random_values<T>(50000)) {
      const auto exponent = static_cast<int>(values.size() * 7 % (2 * limits::max_exponent)) - limits::max_exponent;
      values.insert(values.end(), {std::ldexp(value, exponent), -std::ldexp(value, exponent)});
    }
    std::shuffle(values.begin(), values.end(), std::mt19937(1));
    EXPECT_EQ(sum(values), 3);
  }
};

TYPED_TEST_SUITE(Reproducible, policies_and_seq, );

TYPED_TEST(Reproducible, SumsAreCorrectlyRounded) {
  for (const std::size_t n : awkward_lengths) {
    this->template check_rounding<float>(n);
    this->template check_rounding<double>(n);
  }
}

TYPED_TEST(Reproducible, NothingIsLostAtTheEndsOfTheRange) {
  this->template check_extremes<float>();
  this->template check_extremes<double>();
}

TYPED_TEST(Reproducible, InnerProductsAndInitialValuesAreExactToo) {
  const auto left = this->upload(std::vector{1e30F, 3.0F, -1e30F});
  const auto right = this->upload(std::vector{2.0F, 5.0F, 2.0F});
  auto out = weft::make_scalar<float>(this->policy());
  weft::inner_product(this->policy(), left, right, 1.0F, weft::reproducible, weft::into(out));
  EXPECT_EQ(out.value(), 16);
  EXPECT_EQ(weft::reduce(this->policy(), left.begin(), left.end() - 1, -1e30F, std::plus<>{}, weft::reproducible), 3);
  EXPECT_EQ(this->sum(std::vector{1, 2}), 3);
}

}  // namespace
}  // namespace weft_test
