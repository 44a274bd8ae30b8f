// Numbers beyond the usual built-in ones: small floats, frameworks' wrappers, 128 bits, users' own, and tuples of them.
// tests/flags builds this again with PyTorch's macros, in GNU's dialect.
#include "support/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(Numbers, policies);

// A small float of any library, from its bits.
template <class T>
T with_bits(unsigned bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// `decode(bits)` is the library's own conversion.
template <class T, class Policy>
void check_small_float(const Policy& ex, unsigned one, float (*decode)(unsigned)) {
  const auto ones = weft::make_vector<T>(ex, 1009, with_bits<T>(one));
  EXPECT_EQ(weft::reduce(ex, ones), 1009.0F);
  EXPECT_EQ(weft::linalg::dot(ex, ones, ones), 1009.0F);
  auto sums = weft::make_vector<float>(ex, 1009);
  weft::inclusive_scan(ex, ones, sums);
  EXPECT_EQ(sums.to_host().back(), 1009.0F);

  std::vector<T> patterns;
  std::vector<std::int64_t> expected;
  for (unsigned i = 0; i < 1U << 16; ++i) {
    const unsigned bits = i * 40503 % (1U << (8 * sizeof(T)));
    patterns.push_back(with_bits<T>(bits));
    expected.push_back(rank_of(decode(bits)));
  }
  auto keys = weft::make_vector(ex, patterns);
  auto wide = weft::make_vector<float>(ex, patterns.size());
  const auto ranks = [&] {
    weft::copy(ex, keys, wide);
    std::vector<std::int64_t> all;
    for (const float value : wide.to_host()) all.push_back(rank_of(value));
    return all;
  };
  EXPECT_TRUE(same_bits(ranks(), expected));
  weft::sort(ex, keys);
  std::ranges::sort(expected);
  EXPECT_TRUE(same_bits(ranks(), expected));
}

TYPED_TEST(Numbers, WrappersOfBfloat16AreAddedAndOrderedAsFloats) {
  const auto decode = [](unsigned bits) { return bfloat_value(static_cast<std::uint16_t>(bits)); };
  check_small_float<c10::BFloat16>(this->policy(), 0x3f80, decode);
  check_small_float<wrapper>(this->policy(), 0x3f80, decode);
}

template <class T, class Policy>
void check_product_of_ones(const Policy& ex, unsigned one, unsigned nearest_to_1009) {
  using weft::blas::op;
  constexpr int side = 40;
  constexpr int k = 1009;
  const auto ones = weft::make_vector<T>(ex, side * k, with_bits<T>(one));
  auto out = weft::make_vector<T>(ex, side * side, weft::no_init);
  weft::blas::gemm(ex, weft::layout::row_major, op::none, op::none, side, side, k, 1, ones.data(), k, ones.data(), side,
                   0, out.data(), side);
  EXPECT_TRUE(same_bits(out.to_host(), std::vector(side * side, with_bits<T>(nearest_to_1009))));
}

TYPED_TEST(Numbers, ProductsOfWrappersAreSummedInFloat) {
  check_product_of_ones<c10::BFloat16>(this->policy(), 0x3f80, bfloat_bits(1009));
  check_product_of_ones<wrapper>(this->policy(), 0x3f80, bfloat_bits(1009));
  check_product_of_ones<raw_half>(this->policy(), 0x3c00, 0x63e2);
}

struct larger_wrapper {
  WEFT_HOST_DEVICE wrapper operator()(wrapper a, wrapper b) const { return a.bits < b.bits ? b : a; }
};

TYPED_TEST(Numbers, AnOperatorMayTakeOnlyTheWrapper) {
  const auto ex = this->policy();
  std::vector<wrapper> items(5000, wrapper(2));
  items[3000] = wrapper(7);
  EXPECT_EQ(weft::reduce(ex, this->upload(items), wrapper(0), larger_wrapper{}), 7.0F);
  EXPECT_EQ(weft::count(ex, this->upload(items), wrapper(2)), 4999);
}

#ifdef WEFT_HAS_CUDA_RUNTIME
float half_value(unsigned bits) { return __half2float(with_bits<__half>(bits)); }

template <__nv_fp8_interpretation_t Kind>
float fp8_value(unsigned bits) {
  return half_value(__nv_cvt_fp8_to_halfraw(static_cast<__nv_fp8_storage_t>(bits), Kind).x);
}

TYPED_TEST(Numbers, CudasSmallFloatsNeedNoneOfTheirOwnConversions) {
  check_small_float<__half>(this->policy(), 0x3c00, half_value);
  check_small_float<__nv_fp8_e4m3>(this->policy(), 0x38, fp8_value<__NV_E4M3>);
  check_small_float<__nv_fp8_e5m2>(this->policy(), 0x3c, fp8_value<__NV_E5M2>);
  check_product_of_ones<__half>(this->policy(), 0x3c00, 0x63e2);
  check_product_of_ones<__nv_bfloat16>(this->policy(), 0x3f80, bfloat_bits(1009));
}

// Ties, and their neighbours, at every exponent.
template <class T, class From, class Policy>
void check_rounding(const Policy& ex, T (*round)(From)) {
  std::vector<From> values;
  std::vector<T> expected;
  for (std::uint32_t top = 0; top < 1U << 20; top += top % 4 == 0 ? 1 : 7) {
    const auto tie = std::bit_cast<float>(top << 12);
    if (rank_of(tie) > 0x7f800000) continue;
    for (const From value : {From{tie}, std::nextafter(From{tie}, From{0}), std::nextafter(From{tie}, 2 * From{tie})}) {
      values.push_back(value);
      expected.push_back(round(value));
    }
  }
  auto out = weft::make_vector<T>(ex, values.size(), weft::no_init);
  weft::copy(ex, weft::make_vector(ex, values), out);
  EXPECT_TRUE(same_bits(out.to_host(), expected));
}

TYPED_TEST(Numbers, SmallFloatsAreRoundedAsCudaRoundsThem) {
  const auto ex = this->policy();
  check_rounding<__half, float>(ex, [](float x) { return __float2half(x); });
  check_rounding<__half, double>(ex, [](double x) { return __double2half(x); });
  check_rounding<__nv_bfloat16, float>(ex, [](float x) { return __float2bfloat16(x); });
  check_rounding<__nv_fp8_e4m3, float>(
      ex, [](float x) { return with_bits<__nv_fp8_e4m3>(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3)); });
  check_rounding<__nv_fp8_e5m2, float>(
      ex, [](float x) { return with_bits<__nv_fp8_e5m2>(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E5M2)); });
}

TYPED_TEST(Numbers, HalvesPassThroughEveryFamily) {
  const auto ex = this->policy();
  auto x = weft::make_vector<__half>(ex, 100, weft::no_init);
  auto y = weft::make_vector<__half>(ex, 100, weft::no_init);
  const auto sum_of = [&](const auto& range) { return weft::reduce(ex, range); };
  weft::sequence(ex, x);
  weft::transform(ex, x, x, y, std::plus<>{});
  EXPECT_EQ(sum_of(y), 9900);
  EXPECT_EQ(weft::reduce(ex, x, weft::reproducible), 4950);
  EXPECT_EQ(weft::inner_product(ex, x, x, 0.0F), 328350);
  EXPECT_EQ(weft::lower_bound(ex, x, 41.5F), 42);
  EXPECT_EQ(weft::unique_count(ex, x), 100);
  weft::fill(ex, y, 0);
  weft::segmented_reduce(ex, x, weft::views::even_offsets(25, 4), y);
  EXPECT_EQ(sum_of(y), 4950);
  weft::histogram(ex, x, x, y, 0, 100);
  EXPECT_EQ(sum_of(y), 4950);
  weft::blas::axpy(ex, 100, 2, x.data(), 1, y.data(), 1);
  EXPECT_EQ(sum_of(y), 3 * 4950);
  auto total = weft::make_scalar<__half>(ex, with_bits<__half>(0));
  weft::reduce(ex, weft::first(x, 10), weft::into(total));
  EXPECT_EQ(weft::evaluate(ex, total * 2), 90);
  weft::replace(ex, x, 7, 0);
  EXPECT_EQ(sum_of(x), 4943);
}
#endif

TYPED_TEST(Numbers, UsersCanDescribeTheirOwn) {
  const auto ex = this->policy();
  std::vector<money> prices;
  for (const int cents : random_integers<int>(5000, -30000, 30000)) prices.emplace_back(cents + 2000);
  std::int64_t total = 0;
  for (const money price : prices) total += price.cents;
  auto items = this->upload(prices);
  EXPECT_EQ(weft::reduce(ex, items), total);
  weft::sort(ex, items);
  EXPECT_TRUE(same_bits(items.to_host(), stably_sorted(prices, [](money a, money b) { return a.cents < b.cents; })));
}

TYPED_TEST(Numbers, IntegersOf128BitsAreNumbersInEveryDialect) {
  const auto ex = this->policy();
  constexpr __int128_t big = __int128_t{1} << 100;
  const auto values = weft::views::iota(big, big + 1000);
  EXPECT_TRUE(weft::reduce(ex, values, 0) == 1000 * big + 499500);
  EXPECT_TRUE(weft::reduce(ex, this->upload(std::vector<std::int64_t>(4, INT64_MAX)), __int128_t{0}) ==
              4 * __int128_t{INT64_MAX});

  auto counts = this->template poisoned<int>(2);
  weft::histogram(ex, this->upload(std::vector{(__int128_t{1} << 60) - 1}), counts, __int128_t{0}, __int128_t{1} << 61);
  EXPECT_EQ(counts.to_host(), (std::vector{1, 0}));
  weft::histogram(ex, values, counts, big + 1, big + 4);
  EXPECT_EQ(counts.to_host(), (std::vector{2, 1}));
}

TYPED_TEST(Numbers, NarrowIntegersAddUpIn64Bits) {
  const auto ex = this->policy();
  const auto bytes = weft::make_vector<std::uint8_t>(ex, 1000, 1);
  EXPECT_EQ(weft::reduce(ex, bytes), 1000);
  EXPECT_EQ(weft::reduce(ex, weft::make_vector<bool>(ex, 1000, true)), 1000);
  EXPECT_EQ(weft::reduce(ex, weft::make_vector<std::int16_t>(ex, 100000, -30000)), -3'000'000'000);
  EXPECT_EQ(weft::linalg::dot(ex, bytes, bytes), 1000);
  EXPECT_EQ(weft::linalg::vector_abs_sum(ex, bytes), 1000);
  EXPECT_EQ(weft::reduce(ex, bytes.begin(), bytes.end()), 1000 % 256) << "the iterator form is Thrust's";
}

struct add_members {
  template <class Row>
  WEFT_HOST_DEVICE Row operator()(const Row& a, const Row& b) const {
    return Row(weft::get<0>(a) + weft::get<0>(b), weft::get<1>(a) + weft::get<1>(b));
  }
};

TYPED_TEST(Numbers, TuplesAccumulateMemberByMember) {
  const auto ex = this->policy();
  auto ones = this->upload(std::vector(1024, wrapper(1)));
  auto halves = this->upload(std::vector(1024, 0.5));
  const auto rows = weft::views::zip(ones, halves);
  EXPECT_EQ(weft::reduce(ex, rows, weft::tuple(0, 0), add_members{}), weft::tuple(1024.0F, 512.0));
  weft::inclusive_scan(ex, rows, rows, add_members{});
  EXPECT_EQ(static_cast<float>(ones.to_host().back()), 1024);
}

TYPED_TEST(Numbers, TheOrderOfRealsHoldsInEachMember) {
  const auto ex = this->policy();
  constexpr std::size_t n = 100000;
  auto prices = random_integers<float>(n, -50, 49);
  std::ranges::replace(prices, 7.0F, std::numeric_limits<float>::quiet_NaN());
  const auto days = random_integers<int>(n, 0, 1000, 2);
  const auto order = stable_order(positions(n), [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(rank_of(prices[a]), days[a]) < std::pair(rank_of(prices[b]), days[b]);
  });

  auto first = this->upload(prices);
  auto second = this->upload(days);
  weft::sort(ex, weft::views::zip(first, second));
  EXPECT_TRUE(same_bits(first.to_host(), gather(prices, order)));
  EXPECT_TRUE(same_bits(second.to_host(), gather(days, order)));

  std::vector<std::pair<float, int>> pairs;
  std::vector<std::array<float, 2>> arrays;
  for (const std::uint32_t i : order) {
    pairs.emplace_back(prices[i], days[i]);
    arrays.insert(arrays.end(), {prices[i], static_cast<float>(days[i])});
  }
  EXPECT_TRUE(weft::is_sorted(ex, this->upload(pairs)));
  EXPECT_EQ(weft::lower_bound(ex, this->upload(pairs), std::pair(std::numeric_limits<float>::quiet_NaN(), 0)),
            std::ranges::count_if(prices, [](float price) { return rank_of(price) < rank_of(50); }));
  EXPECT_EQ(rank_of(arrays[weft::min_element(ex, this->upload(arrays), std::greater<>{})][0]),
            rank_of(arrays.back()[0]));
}

}  // namespace
}  // namespace weft_test
