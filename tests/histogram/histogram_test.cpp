#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <weft/histogram.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Histogram : public policy_test<Policy> {
 protected:
  template <class T, class... Bins>
  [[nodiscard]] std::vector<int> counts(const std::vector<T>& values, std::size_t bins, const Bins&... where) const {
    auto out = this->template poisoned<int>(bins);
    weft::histogram(this->policy(), this->upload(values, values.size() % 2), out, where...);
    return out.to_host();
  }

  // Bin b holds the integer b.
  template <class T>
  [[nodiscard]] std::vector<T> sums(const std::vector<int>& values, const std::vector<T>& weights, int bins) const {
    auto out = this->template poisoned<T>(bins);
    weft::histogram(this->policy(), this->upload(values), this->upload(weights), out, 0, bins);
    return out.to_host();
  }
};

TYPED_TEST_SUITE(Histogram, policies, );

TYPED_TEST(Histogram, CountsInAnyNumberOfBinsHoweverHeavyOneIs) {
  for (const int bins : {1, 7, 256, 4096, 50000, 1000003}) {
    for (const std::size_t n : {0, 1, 8193, 2000001}) {
      auto values = random_integers<int>(n, -100, 3 * bins + 100);
      for (std::size_t i = 0; i < n; i += 2) values[i] = 2;
      std::vector<int> expected(bins);
      for (const int value : values) {
        if (value >= -5 && value < 3 * bins - 5) ++expected[(value + 5) / 3];
      }
      EXPECT_TRUE(same_bits(this->counts(values, bins, -5, 3 * bins - 5), expected)) << n << " in " << bins;
    }
  }
}

TYPED_TEST(Histogram, AValueOnAnEdgeBelongsToTheBinAboveIt) {
  for (int width = 1; width < 200; width += 6) {
    std::vector<float> values{NAN, INFINITY, -INFINITY, -1e-30F, static_cast<float>(10 * width)};
    for (int bin = 0; bin < 10; ++bin) {
      values.insert(values.end(),
                    {static_cast<float>(bin * width), std::nextafter(static_cast<float>((bin + 1) * width), 0.0F)});
    }
    EXPECT_EQ(this->counts(values, 10, 0, 10 * width), std::vector(10, 2)) << "width = " << width;
  }
}

TYPED_TEST(Histogram, IntegersOfAnySizeGetExactlyTheirBin) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  constexpr std::uint64_t third = most / 3;
  const std::vector<std::uint64_t> values{0, third - 1, third, 2 * third - 1, 2 * third, most - 1, most};
  EXPECT_EQ(this->counts(values, 3, std::uint64_t{0}, most), (std::vector{2, 2, 2}));
  EXPECT_EQ(this->counts(values, 2, -4, 4), (std::vector{0, 1}));
}

TYPED_TEST(Histogram, TakesGivenEdges) {
  const std::vector edges{-0.5F, -0.25F, 0.0F, 0.0F, 0.01F, 0.9F};
  auto values = random_values<float>(100003);
  values.insert(values.end(), edges.begin(), edges.end());
  std::vector<int> expected(5);
  for (const float value : values) {
    for (int bin = 0; bin < 5; ++bin) expected[bin] += value >= edges[bin] && value < edges[bin + 1] ? 1 : 0;
  }
  values.push_back(NAN);
  EXPECT_EQ(this->counts(values, 5, this->upload(edges)), expected);
  EXPECT_EQ(this->counts(std::vector{1U, 2U, 7U}, 2, this->upload(std::vector{-5, 5, 10})), (std::vector{2, 1}));
}

TYPED_TEST(Histogram, CountsBytesOfEitherSign) {
  const auto check = [&]<class Byte>(int low, std::size_t n) {
    const auto values = random_values<Byte>(n);
    std::vector<int> expected(40);
    for (const Byte value : values) {
      if (value >= low && value < low + 200) ++expected[(value - low) / 5];
    }
    EXPECT_EQ(this->counts(values, 40, low, low + 200), expected) << n;
  };
  for (const std::size_t n : {0, 1001, 14000000, 3000001}) {
    check.template operator()<std::uint8_t>(30, n);
    check.template operator()<std::int8_t>(-110, n);
  }
}

// The weights are whole numbers within 2^32 of each other, so each sum is the exact one, rounded.
TYPED_TEST(Histogram, WeightsAreSummedBeforeRounding) {
  const auto check = [&]<class T>(T scale, int bins) {
    const auto values = random_integers<int>(200003, -1, bins);
    auto weights = random_integers<T>(values.size(), -1000000, 1000000, 2);
    std::vector<__int128_t> exact(bins);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i % 3 == 0) weights[i] *= scale;
      if (values[i] >= 0 && values[i] < bins) exact[values[i]] += static_cast<__int128_t>(weights[i]);
    }
    EXPECT_TRUE(same_bits(this->sums(values, weights, bins), std::vector<T>(exact.begin(), exact.end())));
  };
  for (const int bins : {3, 70001}) {
    check(std::int64_t{1} << 20, bins);
    check(1001.0F, bins);
    check(0x1p32, bins);
  }
}

TYPED_TEST(Histogram, EachBinHasItsOwnScale) {
  const std::vector values{0, 1, 1, 2, 2, 3, 3, 4, 5};
  const std::vector weights{1e30F, 1e-30F, 1e-30F, 1.0F, -INFINITY, INFINITY, -INFINITY, 1e-45F, NAN};
  EXPECT_THAT(this->sums(values, weights, 7),
              testing::ElementsAre(1e30F, 2e-30F, -INFINITY, testing::IsNan(), 1e-45F, testing::IsNan(), 0));
}

TYPED_TEST(Histogram, RefusesMisuse) {
  const std::vector values{1.0F};
  const auto refusal = [&](std::size_t bins, const auto&... where) {
    return error_message_of([&] { static_cast<void>(this->counts(values, bins, where...)); });
  };
  EXPECT_EQ(refusal(0, 0, 1), "weft::histogram: `counts` has 0 elements, but there must be from 1 to 2147483648 bins");
  EXPECT_EQ(refusal(2, 3, 3), "weft::histogram: `high` is 3, but must be finitely far above `low`, which is 3");
  EXPECT_EQ(refusal(2, 0.5F, INFINITY),
            "weft::histogram: `high` is inf, but must be finitely far above `low`, which is 0.5");
  EXPECT_EQ(refusal(2, this->upload(values)), "weft::histogram: `edges` has 1 elements, but 2 bins need 3");
}

}  // namespace
}  // namespace weft_test
