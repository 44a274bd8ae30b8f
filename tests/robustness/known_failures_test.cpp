// Small inputs on which other parallel libraries and BLASes have gone wrong. Each family's suite covers their kinds.
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"
#include "support/sorting.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_fp16.h>
#endif

namespace weft_test {
namespace {

WEFT_TYPED_SUITE(KnownFailures, policies);

struct keep_last_nonzero {
  WEFT_HOST_DEVICE int operator()(int left, int right) const { return right != 0 ? right : left; }
};

TYPED_TEST(KnownFailures, AScanCarriesTheLastNonZero) {
  auto items = this->upload(std::vector{5, 0, 0, 7, 0});
  weft::inclusive_scan(this->policy(), items, items, keep_last_nonzero{});
  EXPECT_EQ(items.to_host(), (std::vector{5, 5, 5, 7, 7}));
}

// Adds modulo 3, on the names 1001 to 1003. Padding of any kind would be a wild index.
struct add_by_table {
  const int* sums;

  WEFT_HOST_DEVICE int operator()(int a, int b) const {
    stop_unless(a > 1000 && a < 1004 && b > 1000 && b < 1004);
    return sums[(a - 1001) * 3 + b - 1001];
  }
};

TYPED_TEST(KnownFailures, AnOperatorMayIndexATableWithItsOperands) {
  const auto table = this->upload(std::vector{1001, 1002, 1003, 1002, 1003, 1001, 1003, 1001, 1002});
  const auto values = random_integers<int>(77, 1001, 1003);
  std::vector<int> expected(values.size());
  std::partial_sum(values.begin(), values.end(), expected.begin(),
                   [](int a, int b) { return (a + b - 2002) % 3 + 1001; });
  auto items = this->upload(values);
  EXPECT_EQ(weft::reduce(this->policy(), items, 1001, add_by_table{table.data()}), expected.back());
  weft::inclusive_scan(this->policy(), items, items, add_by_table{table.data()});
  EXPECT_EQ(items.to_host(), expected);
}

TYPED_TEST(KnownFailures, NansOfBothSignsComeLastAtAnySize) {
  for (const std::size_t n : {129, 1000000}) {
    auto values = random_values<float>(n);
    values[0] = values[n / 2] = std::nanf("");
    values[1] = values[n - 2] = -std::nanf("");
    auto keys = this->upload(values);
    weft::sort(this->policy(), keys);
    const auto sorted = keys.to_host();
    EXPECT_TRUE(std::equal(sorted.begin(), sorted.end() - 4, stably_sorted(values).begin()));
    EXPECT_TRUE(std::all_of(sorted.end() - 4, sorted.end(), [](float key) { return std::isnan(key); }));
  }
}

TYPED_TEST(KnownFailures, OneShortSegmentAmongEmptyOnes) {
  const auto values = random_values<std::uint32_t>(30);
  const std::vector<std::int64_t> offsets{3, 3, 3, 27, 27, 27};
  auto keys = this->upload(values);
  weft::segmented_sort(this->policy(), keys, this->upload(offsets));
  EXPECT_EQ(keys.to_host(), gather(values, stable_order(values, std::less<>{}, offsets)));
}

TYPED_TEST(KnownFailures, AScanByKeyOfTenthsHasTheSameBitsEachTime) {
  constexpr std::size_t n = 250000;
  const auto keys = this->upload(random_runs(n, 100000));
  const auto tenths = this->upload(std::vector(n, 0.1F));
  auto out = this->template poisoned<float>(n);
  weft::inclusive_scan_by_key(this->policy(), keys, tenths, out);
  const auto first = out.to_host();
  for (int run = 1; run < 100; ++run) {
    weft::inclusive_scan_by_key(this->policy(), keys, tenths, out);
    ASSERT_TRUE(same_bits(out.to_host(), first)) << "run " << run;
  }
}

TYPED_TEST(KnownFailures, AProductKeepsHalvesAndIgnoresNansUnderAZeroBeta) {
  for (const std::int64_t n : {1, 515}) {
    std::vector<float> a(n * n);
    a.back() = 1024.5F;
    std::vector<float> expected(n * n);
    std::fill(expected.end() - n, expected.end(), 1024.5F);
    auto c = this->upload(std::vector(n * n, std::nanf("")));
    weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, n, n, n, 1, this->upload(a).data(), n,
                     this->upload(std::vector(n * n, 1.0F)).data(), n, 0, c.data(), n);
    EXPECT_TRUE(same_bits(c.to_host(), expected));
  }
}

TYPED_TEST(KnownFailures, BatchesThatPassAGridsShortSides) {
  for (const auto& [count, rows] : {std::pair<std::int64_t, std::int64_t>{65536, 2}, {65536, 33}, {1 << 20, 2}}) {
    const auto a = random_integers<float>(count * rows, -9, 9, 1);
    const auto b = random_integers<float>(count * 2, -9, 9, 2);
    std::vector<float> expected(count * rows * 2);
    for (std::int64_t i = 0; i < std::ssize(expected); ++i) expected[i] = a[i / 2] * b[i / 2 / rows * 2 + i % 2];
    auto c = this->template poisoned<float>(expected.size());
    weft::blas::gemm_strided_batched(this->policy(), layout::row_major, op::none, op::none, rows, 2, 1, 1,
                                     this->upload(a).data(), 1, rows, this->upload(b).data(), 2, 2, 0, c.data(), 2,
                                     rows * 2, count);
    EXPECT_TRUE(c.to_host() == expected) << count << " of " << rows << " rows";
  }
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(KnownFailures, ATinyProductOfHalvesAtOddAddresses) {
  const auto a = this->upload(converted<__half>(std::vector<float>{1, 2, 3, 4, 5, 6}), 1);
  const auto b = this->upload(converted<__half>(std::vector<float>{1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1}), 3);
  auto c = this->template poisoned<__half>(8, 5);
  weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, 2, 4, 3, 1, a.data(), 3, b.data(), 4, 0,
                   c.data(), 4);
  EXPECT_EQ(converted<float>(c.to_host()), (std::vector<float>{1, 2, 3, 6, 4, 5, 6, 15}));
}
#endif

TYPED_TEST(KnownFailures, TheBlasOnANanBackwardsAndWithoutALeadingDimension) {
  const auto ex = this->policy();
  EXPECT_EQ(weft::blas::iamax(ex, 3, this->upload(std::vector{0.0F, std::nanf(""), 2.0F}).data(), 1), 1);

  const auto x = this->upload(std::vector<float>{1, 2, 3});
  auto y = this->upload(std::vector<float>{10, 20});
  EXPECT_EQ(weft::blas::dot(ex, 2, x.data(), -2, y.data(), 1), 50);
  weft::blas::axpy(ex, 2, 1, x.data(), -2, y.data(), -1);
  EXPECT_EQ(y.to_host(), (std::vector<float>{11, 23}));
  const auto a = this->upload(std::vector<float>{1, 2, 3, 4});
  const auto gemv = [&](std::int64_t lda) {
    weft::blas::gemv(ex, layout::row_major, op::none, 2, 2, 1, a.data(), lda, x.data(), -2, 0, y.data(), -1);
  };
  gemv(2);
  EXPECT_EQ(y.to_host(), (std::vector<float>{13, 5}));
  EXPECT_EQ(error_message_of([&] { gemv(0); }), "weft::blas::gemv: `lda` is 0, but must be at least 2");
}

}  // namespace
}  // namespace weft_test
