#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <weft/random.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

// Kolmogorov and Smirnov's statistic, which exceeds 2 once in 1,500 samples of the distribution.
template <class T, class Cdf>
double distance_from(std::vector<T> sample, Cdf cdf) {
  std::ranges::sort(sample);
  const auto n = static_cast<double>(sample.size());
  double worst = 0;
  for (std::size_t i = 0; i < sample.size(); ++i)
    worst = std::max(worst, std::abs(cdf(sample[i]) - static_cast<double>(i) / n));
  return worst * std::sqrt(n);
}

template <class Policy>
class Random : public policy_test<Policy> {
 protected:
  // Also checks that the policy gives the bits that the calling thread reads.
  template <class View>
  [[nodiscard]] auto drawn(const View& view) const {
    using T = std::iter_value_t<decltype(view.begin())>;
    auto out = this->template poisoned<T>(view.size());
    weft::copy(this->policy(), view, out);
    EXPECT_TRUE(same_bits(out.to_host(), std::vector<T>(view.begin(), view.end())));
    return out.to_host();
  }

  template <class T, class Word>
  void check_normal(double tolerance) const {
    constexpr long double unit = 1 / (1.0L + std::numeric_limits<Word>::max());
    const auto numbers = drawn(weft::views::normal<T>(20000, 4));
    const auto words = drawn(weft::views::uniform<Word>(20000, 4));
    for (std::size_t i = 0; i < numbers.size(); i += 2) {
      const long double radius = std::sqrt(-2 * std::log(words[i] * unit));
      const long double angle = words[i + 1] * unit * std::numbers::pi_v<long double> / 2;
      ASSERT_NEAR(numbers[i], radius * std::sin(angle) * ((words[i + 1] & 1) != 0 ? -1 : 1), tolerance);
      ASSERT_NEAR(numbers[i + 1], radius * std::cos(angle) * ((words[i + 1] & 2) != 0 ? -1 : 1), tolerance);
    }
  }
};

TYPED_TEST_SUITE(Random, policies, );

// The known answers of Philox4x32-10 that its authors publish with Random123.
TYPED_TEST(Random, BitsAreThoseOfPhilox) {
  EXPECT_THAT(this->drawn(weft::views::uniform<std::uint32_t>(4, 0)),
              testing::ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_EQ(this->drawn(weft::views::uniform<std::uint64_t>(1, 0)).front(), 0xe169c58d6627e8d5);
  EXPECT_EQ(this->drawn(weft::views::uniform<std::uint8_t>(5000, 0))[5], 0xc5);
  const auto words = weft::detail::philox({0x299f31d0a4093822, 0x0370734413198a2e}, 0x85a308d3243f6a88);
  EXPECT_EQ(words.first, 0x94fdccebd16cfe09);
  EXPECT_EQ(words.second, 0x24126ea15001e420);
}

TYPED_TEST(Random, UniformNumbersFillTheirInterval) {
  const auto reals = this->drawn(weft::views::uniform(200000, 1, -2.0F, 3.0F));
  EXPECT_LT(distance_from(reals, [](double x) { return (x + 2) / 5; }), 2);
  EXPECT_LT(distance_from(this->drawn(weft::views::uniform<double>(200000, {1, 7})), std::identity{}), 2);
  EXPECT_THAT(this->drawn(weft::views::uniform(100, 1, 1.0F, std::nextafter(1.0F, 2.0F))), testing::Each(1.0F));

  EXPECT_EQ(this->drawn(weft::views::uniform(100, 1, 0, 1.0F)), this->drawn(weft::views::uniform(100, 1)));

  std::map<int, int> counts;
  for (const int face : this->drawn(weft::views::uniform(60000, 2, -3, 3))) ++counts[face];
  EXPECT_EQ(counts.size(), 6U);
  for (int face = -3; face < 3; ++face) EXPECT_NEAR(counts[face], 10000, 400);
}

TYPED_TEST(Random, NormalNumbersAreBoxAndMullers) {
  const auto cdf = [](double x) { return std::erfc((5 - x) / (2 * std::numbers::sqrt2)) / 2; };
  EXPECT_LT(distance_from(this->drawn(weft::views::normal(200000, 3, 5.0F, 2.0F)), cdf), 2);
  this->template check_normal<float, std::uint32_t>(1e-3);  // near a radius of 0, the root magnifies the rounding
  this->template check_normal<double, std::uint64_t>(1e-12);
}

// The GPU has a square root and a quotient of its own, which must round as the host's do.
TYPED_TEST(Random, ManyNormalNumbersHaveTheSameBitsEverywhere) {
  const auto numbers = this->drawn(weft::views::normal(weft::detail::cuda_policy<TypeParam> ? 1 << 25 : 1 << 16, 9));
  EXPECT_TRUE(std::ranges::all_of(numbers, [](float x) { return std::abs(x) < 7; }));
}

TYPED_TEST(Random, PartsOfAViewHaveItsNumbers) {
  const auto view = weft::views::normal(5000, 6);
  const auto all = this->drawn(view);
  for (const int skipped : {1, 2, 4}) {
    auto out = this->template poisoned<float>(all.size() - skipped);
    weft::copy(this->policy(), view.begin() + skipped, view.end(), out.begin());
    EXPECT_TRUE(same_bits(out.to_host(), std::vector(all.begin() + skipped, all.end())));
  }
}

TYPED_TEST(Random, ShufflesAreTheSamePermutationOnEveryPolicy) {
  for (const int n : {0, 1, 2, 255, 256, 257, 100003}) {
    std::vector<int> sorted(n);
    std::iota(sorted.begin(), sorted.end(), 0);
    auto items = this->upload(sorted);
    weft::shuffle(this->policy(), items, 42);
    std::vector<int> expected(n);
    weft::shuffle_copy(weft::seq, sorted, expected, weft::seed(42));
    EXPECT_TRUE(same_bits(items.to_host(), expected));
    EXPECT_TRUE(n < 255 || expected != sorted);
    std::ranges::sort(expected);
    EXPECT_EQ(expected, sorted);
  }
}

TYPED_TEST(Random, AllOrdersAreEquallyLikely) {
  constexpr int shuffles = 2400;
  const auto in = this->upload(std::vector{0, 1, 2, 3});
  auto out = this->template poisoned<int>(4 * shuffles);
  std::minstd_rand engine(1);
  for (int i = 0; i < shuffles; ++i)
    weft::shuffle_copy(this->policy(), in.begin(), in.end(), out.begin() + 4 * i, engine);
  std::map<std::vector<int>, int> counts;
  const auto all = out.to_host();
  for (auto order = all.begin(); order != all.end(); order += 4) ++counts[{order, order + 4}];
  double chi_squared = 0;
  for (const auto& [order, count] : counts) chi_squared += (count - 100.0) * (count - 100.0) / 100;
  EXPECT_EQ(counts.size(), 24U);
  EXPECT_LT(chi_squared, 50);  // once in 1,000, with 23 degrees of freedom
}

TYPED_TEST(Random, RefusesMisuse) {
  EXPECT_EQ(error_message_of([] { weft::views::uniform(1, 1, 3, 3); }),
            "weft::views::uniform: `high` is 3, but must be finitely far above `low`, which is 3");
  EXPECT_EQ(error_message_of([] { weft::views::normal(-1, 1); }),
            "weft::views::normal: `count` is -1, but must be at least 0");
}

}  // namespace
}  // namespace weft_test
