// NaNs, subnormals, values near overflow or near an edge, and long sums. tests/flags builds this again with fast math,
// so the answers here come from bits and from constants.
#include <algorithm>
#include <bit>
#include <complex>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/numbers.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(SpecialValues, policies);

// That many of the least subnormal.
template <class T>
T subnormal(std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> count) {
  return std::bit_cast<T>(count);
}

double next_below(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value);
  return std::bit_cast<double>(bits == 0 ? INT64_MIN + 1 : bits > 0 ? bits - 1 : bits + 1);
}

TYPED_TEST(SpecialValues, EveryComparisonKeepsTheOrderOfReals) {
  const auto ex = this->policy();
  const auto before = [](float a, float b) { return rank_of(a) < rank_of(b); };
  std::vector<float> keys;
  for (const std::uint64_t random : random_values<std::uint64_t>(20000)) keys.push_back(any_real(random));
  const auto sorted = stably_sorted(keys, before);

  auto items = this->upload(keys);
  auto ties = this->upload(std::vector(keys.size(), 0));
  EXPECT_EQ(weft::max_element(ex, items), std::max_element(keys.begin(), keys.end(), before) - keys.begin());
  weft::stable_sort(ex, weft::views::zip(items, ties));
  EXPECT_TRUE(same_bits(items.to_host(), sorted));
  EXPECT_TRUE(weft::is_sorted(ex, items));

  auto places = this->template poisoned<std::int64_t>(keys.size());
  weft::lower_bound(ex, items, this->upload(keys), places);
  std::vector<std::int64_t> expected;
  expected.reserve(keys.size());
  for (const float key : keys)
    expected.push_back(std::lower_bound(sorted.begin(), sorted.end(), key, before) - sorted.begin());
  EXPECT_TRUE(same_bits(places.to_host(), expected));

  const std::vector tiny{subnormal<float>(2), subnormal<float>(9), subnormal<float>(1)};
  EXPECT_EQ(weft::lower_bound(ex, this->upload(std::vector{0.0F, tiny[0], tiny[1]}), 0x5p-149), 2);
  EXPECT_EQ(weft::linalg::vector_idx_abs_max(ex, this->upload(tiny)), 1);
}

TYPED_TEST(SpecialValues, NormsOfSubnormalsAndOfHugeNumbersAreRight) {
  const auto ex = this->policy();
  const auto check = [&]<class T>(T three, T four, T five) {
    const auto x = this->upload(std::vector{three, four});
    EXPECT_TRUE(same_bits(std::vector{weft::blas::nrm2(ex, 2, x.data(), 1)}, {five}));
    EXPECT_TRUE(same_bits(std::vector{weft::blas::nrm2(ex, 2, x.data(), 1, weft::reproducible)}, {five}));
  };
  check(subnormal<float>(300), subnormal<float>(400), subnormal<float>(500));
  check(subnormal<double>(300), subnormal<double>(400), subnormal<double>(500));
  check(0x3p125F, 0x4p125F, 0x5p125F);
  check(0x3p1021, 0x4p1021, 0x5p1021);

  const auto x = this->upload(std::vector(1000, subnormal<float>(3)));
  EXPECT_TRUE(same_bits(std::vector{weft::reduce(ex, x, weft::reproducible)}, {subnormal<float>(3000)}));
  EXPECT_EQ(weft::reduce(ex, x, 0.0, weft::reproducible), 3000 * 0x1p-149);
}

TYPED_TEST(SpecialValues, SolvesDivideByHugeNumbers) {
  using namespace weft::blas;  // NOLINT(google-build-using-namespace)
  const auto ex = this->policy();
  for (const int n : {1, 2, 70}) {
    std::vector<float> diagonal(n * n);
    for (int i = 0; i < n; ++i) diagonal[i * n + i] = 1e38F;
    const auto a = this->upload(diagonal);
    auto x = this->upload(std::vector(n, 2e38F));
    trsv(ex, weft::layout::col_major, uplo::lower, op::none, diag::non_unit, n, a.data(), n, x.data(), 1);
    EXPECT_EQ(x.to_host(), std::vector(n, 2.0F));
    auto b = this->upload(std::vector(n * 40, 2e38F));
    trsm(ex, weft::layout::col_major, side::left, uplo::lower, op::none, diag::non_unit, n, 40, 1, a.data(), n,
         b.data(), n);
    EXPECT_EQ(b.to_host(), std::vector(n * 40, 2.0F));
  }
}

TYPED_TEST(SpecialValues, ARotationOfHugeNumbersDoesNotOverflow) {
  using complex = std::complex<float>;
  auto z = this->upload(std::vector<complex>{{3e38F, 3e38F}, 1, 0});
  auto c = this->template poisoned<float>(1);
  weft::blas::rotg(this->policy(), z.data(), z.data() + 1, c.data(), z.data() + 2);
  EXPECT_EQ(c.to_host().front(), 1);
  EXPECT_EQ(z.to_host().front(), complex(3e38F, 3e38F));

  const auto turn = weft::linalg::setup_givens_rotation(0x3.cp126F, 0x2.dp126F);
  EXPECT_NEAR(turn.c, 0.8, 1e-6);
  EXPECT_NEAR(turn.s, 0.6, 1e-6);
}

TYPED_TEST(SpecialValues, ValuesBesideAnEdgeGetTheirOwnBin) {
  const auto counted = [&](const auto& values, int bins, auto low, auto high) {
    auto counts = this->template poisoned<int>(bins);
    weft::histogram(this->policy(), this->upload(values), counts, low, high);
    return counts.to_host();
  };
  const auto nan = std::bit_cast<double>(~std::uint64_t{0});
  EXPECT_EQ(counted(std::vector{-1e-20, next_below(0), 0.0, nan}, 2, -1, 1), (std::vector{2, 1}));
  EXPECT_EQ(counted(std::vector{-1e-20F, -subnormal<float>(1)}, 2, -1.0, 1.0), (std::vector{2, 0}));

  // Each bin gets its lower edge, and the double just under its upper one.
  for (const int bins : {3, 49, 1000}) {
    std::vector<double> values;
    for (int k = 0; k <= bins; ++k) values.insert(values.end(), {7.0 * k - 14, next_below(7.0 * k - 14)});
    EXPECT_EQ(counted(values, bins, -14.0, 7.0 * bins - 14), std::vector(bins, 2));
  }
  // No double holds these edges. 0.1 and 0.9 lie just above theirs, and 0.3 and 0.7 just below.
  EXPECT_EQ(counted(std::vector{0.1, 0.3, 0.5, 0.7, 0.9, next_below(0.1), next_below(0.5)}, 10, 0.0, 1.0),
            (std::vector{1, 1, 1, 0, 1, 1, 1, 0, 0, 1}));
  // Whole tiles and a remainder, with values on and beside the middle edge. Bounds of many bits need a search.
  std::vector<float> many;
  for (int i = 0; i < 20001; ++i) many.insert(many.end(), {0.25F, i % 2 == 0 ? 0.0F : -1e-30F, 0.95F});
  EXPECT_EQ(counted(many, 6, -1.0, 1.0), (std::vector{0, 0, 10000, 30002, 0, 20001}));
  EXPECT_EQ(counted(many, 6, -1.1, 1.1), (std::vector{0, 0, 10000, 30002, 0, 20001}));
  EXPECT_EQ(counted(std::vector{-1e-320, 1e-320, 0.0, 1e-300}, 2, -1e-300, 1e-300), (std::vector{1, 2}));
  constexpr std::int64_t edge = std::int64_t{1} << 60;
  EXPECT_EQ(counted(std::vector{edge - 1, edge, 2 * edge - 1, 2 * edge}, 2, 0.0, 0x1p61), (std::vector{1, 2}));

  auto counts = this->template poisoned<int>(2);
  weft::histogram(this->policy(), this->upload(std::vector{16777219, 16777220}), counts,
                  this->upload(std::vector{0.0F, 16777220.0F, 1e9F}));
  EXPECT_EQ(counts.to_host(), (std::vector{1, 1}));
}

TYPED_TEST(SpecialValues, TheErrorOfALongSumStaysSmall) {
  const auto ex = this->policy();
  constexpr int n = 1 << 22;
  constexpr double exact = n * double{0.1F};
  const auto tenths = weft::make_vector<float>(ex, n, 0.1F);
  const auto ones = weft::make_vector<float>(ex, n, 1.0F);
  auto out = weft::make_vector<float>(ex, n);
  EXPECT_NEAR(weft::reduce(ex, tenths), exact, 1e-6 * exact);
  EXPECT_NEAR(weft::linalg::dot(ex, tenths, ones), exact, 1e-6 * exact);
  weft::inclusive_scan(ex, tenths, out);
  const auto sums = out.to_host();
  for (int i = 0; i < n; i += 1013) ASSERT_NEAR(sums[i] / (i + 1.0), 0.1F, 0.1 * 4e-6) << i;
  weft::reduce_by_key(ex, ones, tenths, weft::views::discard(), out);
  EXPECT_NEAR(out[0], exact, 2e-6 * exact);
  weft::segmented_reduce(ex, tenths, weft::views::even_offsets(64, n / 64), out);
  EXPECT_NEAR(out[63], exact / 64, 2e-6 * exact / 64);
}

}  // namespace
}  // namespace weft_test
