#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>
#include <weft/matrix.hpp>
#include <weft/streamed.hpp>

#include "support/fixture.hpp"
#include "support/rationed_resource.hpp"
#include "support/sorting.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_fp16.h>
#endif

namespace weft_test {
namespace {

template <class Policy>
class Streamed : public policy_test<Policy> {
 protected:
  static constexpr std::size_t min_budget = weft::detail::host_policy<Policy> ? 2 << 20 : 16 << 20;

  // Lengths of 4-byte items, from none to several times the budget.
  static constexpr std::array<std::size_t, 4> lengths{0, 1, 70001, min_budget / 2 + 13};

  [[nodiscard]] weft::streamed_policy<Policy> small(const std::function<void(double)>& progress = nullptr) const {
    return weft::streamed(this->policy(), {.budget = min_budget, .progress = progress, .threads = 3});
  }

  // beta * e + alpha * a * b, in small whole numbers.
  template <class T>
  void check_product(std::int64_t m, std::int64_t n, std::int64_t k, int layouts, float beta) const {
    SCOPED_TRACE(testing::Message() << m << " x " << n << " x " << k << ", layouts " << layouts);
    const auto matrix = [&](std::int64_t rows, std::int64_t cols, int which) {
      const auto order = (layouts >> which & 1) != 0 ? weft::layout::col_major : weft::layout::row_major;
      return weft::host_matrix<float>(rows, cols, random_integers<float>(rows * cols, -2, 2, which), order);
    };
    const auto as_given = [](const auto& from) {
      return weft::host_matrix<T>(from.rows(), from.cols(), from, from.layout());
    };
    const auto a = matrix(m, k, 0);
    const auto b = matrix(k, n, 1);
    const auto e = matrix(m, n, 2);
    auto c = as_given(matrix(m, n, 3));
    using weft::linalg::scaled;
    weft::linalg::matrix_product(small(), scaled(-2, as_given(a)), as_given(b), scaled(beta, as_given(e)), c);

    std::int64_t wrong = 0;
    for (std::int64_t i = 0; i < m * n; i += 1 + m * n * k / 5000000) {
      float sum = beta * e(i / n, i % n);
      for (std::int64_t step = 0; step < k; ++step) sum -= 2 * a(i / n, step) * b(step, i % n);
      wrong += static_cast<float>(c(i / n, i % n)) != static_cast<float>(static_cast<T>(sum)) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
  }
};
TYPED_TEST_SUITE(Streamed, policies, );

struct widened_square {
  WEFT_HOST_DEVICE std::uint64_t operator()(std::uint32_t x) const { return std::uint64_t{x} * x; }
};

TYPED_TEST(Streamed, Transforms) {
  const auto ex = this->small();
  for (const std::size_t n : this->lengths) {
    auto x = random_values<std::uint32_t>(n);
    std::vector<std::uint64_t> squares(n + 1, 7);
    auto expected = squares;
    weft::transform(ex, x, squares, widened_square{});
    std::ranges::transform(x, expected.begin(), widened_square{});
    EXPECT_TRUE(same_bits(squares, expected));

    const auto y = random_values<std::uint32_t>(n, 2);
    auto differences = x;
    std::ranges::transform(x, y, differences.begin(), std::minus<>{});
    weft::transform(ex, x, y, x, std::minus<>{});
    EXPECT_TRUE(same_bits(x, differences));
  }
}

TYPED_TEST(Streamed, ReduceAndScansKeepOperandOrder) {
  const auto ex = this->small();
  for (const std::size_t n : this->lengths) {
    const affine_map<3> init(5, 7);
    const auto maps = random_affine_maps<3>((n + 2) / 3);
    EXPECT_TRUE(same_bits<affine_map<3>>({weft::reduce(ex, maps, init, compose{})},
                                         {std::accumulate(maps.begin(), maps.end(), init, compose{})}));
    auto out = maps;
    auto expected = maps;
    weft::inclusive_scan(ex, out, out, compose{});
    std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), compose{});
    EXPECT_TRUE(same_bits(out, expected));
    weft::exclusive_scan(ex, maps, out, init, compose{});
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), init, compose{});
    EXPECT_TRUE(same_bits(out, expected));
  }
}

TYPED_TEST(Streamed, SumsAccumulateInTheCommonType) {
  const auto ex = this->small();
  const auto x = random_values<std::uint32_t>(this->lengths.back());
  std::uint64_t total = 0;
  weft::reduce(ex, x, weft::into(&total));
  EXPECT_EQ(total, std::accumulate(x.begin(), x.end(), std::uint64_t{0}));
  EXPECT_EQ(weft::transform_reduce(ex, x, widened_square{}, 1U),
            std::transform_reduce(x.begin(), x.end(), std::uint64_t{1}, std::plus<>{}, widened_square{}));
  std::vector<std::uint64_t> sums(x.size());
  weft::inclusive_scan(ex, x, sums);
  EXPECT_EQ(sums.back(), total);
}

TYPED_TEST(Streamed, AReproducibleSumIsExact) {
  std::vector<float> x(this->lengths.back(), 0x1p-10F);
  x.front() = 0x1p80F;
  x.back() = -0x1p80F;
  EXPECT_EQ(weft::reduce(this->small(), x, 3.0F, weft::reproducible), 3 + static_cast<float>(x.size() - 2) / 1024);
}

TYPED_TEST(Streamed, SortsInPlace) {
  const auto ex = this->small();
  const auto check = [&](std::vector<std::uint32_t> keys) {
    auto expected = keys;
    weft::sort(weft::seq, expected, std::greater<>{});
    weft::sort(ex, keys, std::greater<>{});
    EXPECT_TRUE(same_bits(keys, expected));
  };
  for (const std::size_t n : this->lengths) check(random_values<std::uint32_t>(n));
  for (const distribution& shape : distributions) {
    SCOPED_TRACE(shape.name);
    check(shape.keys<std::uint32_t>(this->min_budget / 7));
  }
}

TYPED_TEST(Streamed, SortsByAComparator) {
  const auto values = random_values<std::uint32_t>(this->min_budget / 6);
  auto keys = values;
  weft::sort(this->small(), keys, by_remainder{});
  EXPECT_TRUE(std::ranges::is_sorted(keys, by_remainder{}));
  EXPECT_TRUE(same_bits(stably_sorted(keys), stably_sorted(values)));
}

// Every key must be read once and written once, and a step's keys must fit.
TEST(StreamedSortPlan, HoldsForAnyLength) {
  for (const std::int64_t max_keys : {64, 1000, 4099}) {
    for (std::int64_t n = max_keys; n < 12 * max_keys; n += 1 + n / 500) {
      const weft::detail::run_plan plan(n, max_keys);
      ASSERT_GT(plan.block, 0);
      ASSERT_EQ(plan.keys_of_run(plan.runs - 1).end + plan.tail, n);
      for (std::int64_t step = 0; step < plan.steps(); ++step) {
        ASSERT_LE(plan.place_of(plan.blocks_read(step + 1), step), plan.blocks_per_run * plan.block) << n;
      }
      ASSERT_EQ(plan.blocks_read(plan.steps()), plan.blocks);
    }
  }
}

TYPED_TEST(Streamed, MultipliesMatricesOfAnyLayout) {
  const std::int64_t side = weft::detail::host_policy<TypeParam> ? 231 : 1203;
  for (const int layouts : {0, 3, 6, 9, 15}) this->template check_product<float>(side, side + 50, side - 9, layouts, 3);
  this->template check_product<float>(side, side, side, 5, 0);
  this->template check_product<float>(3, 2, side * side, 2, 1);
  this->template check_product<float>(side * side, 1, 5, 1, 1);
  this->template check_product<float>(1, side * side, 2, 14, 1);
  this->template check_product<float>(side, side, 0, 4, 2);
  this->template check_product<float>(0, 3, 3, 0, 2);
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(Streamed, RoundsHalfTypesOnce) {
  for (const int layouts : {1, 4, 10}) this->template check_product<__half>(5, 7, 400001, layouts, 0.25);
  this->template check_product<__half>(301, 307, 33, 8, 0);
}
#endif

TYPED_TEST(Streamed, SumsInt8InInt32) {
  constexpr std::int64_t k = 600001;
  const weft::host_matrix<std::int8_t> a(3, k, std::vector<std::int8_t>(3 * k, 3));
  weft::host_matrix<std::int32_t> c(3, 3);
  weft::linalg::matrix_product(this->small(), weft::linalg::scaled(-300, a), weft::linalg::transposed(a), c);
  EXPECT_EQ(c.to_host(), std::vector<std::int32_t>(9, -2700 * k));
}

TYPED_TEST(Streamed, TakesNothingBeyondItsBudget) {
  rationed_resource resource(this->policy(), 1);
  auto keys = random_values<std::uint32_t>(this->lengths.back());
  {
    const auto ex = weft::streamed(this->policy().with(resource), {.budget = this->min_budget});
    weft::sort(ex, keys);
    EXPECT_TRUE(std::ranges::is_sorted(keys));
    EXPECT_LE(resource.bytes_given(), this->min_budget);
  }
  EXPECT_EQ(resource.outstanding(), 0);
  EXPECT_THROW(weft::streamed(this->policy().with(resource), {.budget = this->min_budget}), std::bad_alloc);
}

TYPED_TEST(Streamed, ProgressRisesToOne) {
  std::vector<double> shares;
  const auto ex = this->small([&](double share) { shares.push_back(share); });
  const auto check = [&](std::size_t min_reports) {
    EXPECT_GE(shares.size(), min_reports);
    EXPECT_EQ(std::ranges::adjacent_find(shares, std::greater_equal<>{}), shares.end());
    EXPECT_EQ(shares.back(), 1);
    shares.clear();
  };
  auto keys = random_values<std::uint32_t>(this->lengths.back());
  weft::reduce(ex, keys);
  check(4);
  weft::sort(ex, keys);
  check(8);
  weft::reduce(ex, std::span(keys).first(0));
  check(1);
}

TYPED_TEST(Streamed, ASortThatIsStoppedLosesNoKey) {
  const auto values = random_values<std::uint32_t>(this->min_budget / 4);
  auto sorted = values;
  weft::sort(weft::seq, sorted);
  double stop_at = 0;
  const auto ex = this->small([&](double share) {
    if (share > stop_at) throw std::range_error("stop");
  });
  for (const double share : {0.2, 0.6}) {
    auto keys = values;
    stop_at = share;
    EXPECT_THROW(weft::sort(ex, keys), std::range_error);
    stop_at = 1;
    weft::sort(ex, keys);
    EXPECT_TRUE(same_bits(keys, sorted));
  }
}

TYPED_TEST(Streamed, RefusesMisuse) {
  using testing::HasSubstr;
  EXPECT_THAT(error_message_of([&] { weft::streamed(this->policy(), {.budget = 1000}); }),
              HasSubstr("`budget` is 1000"));
  EXPECT_THAT(error_message_of([&] { weft::streamed(this->policy(), {.budget = 1 << 30, .threads = -1}); }),
              HasSubstr("`threads` is -1"));
  const auto ex = this->small();
  std::vector<std::uint32_t> x(10);
  const std::span all(x);
  EXPECT_THAT(error_message_of([&] { weft::inclusive_scan(ex, all, all.first(9)); }),
              HasSubstr("`out` has 9 elements"));
  EXPECT_THAT(error_message_of([&] { weft::inclusive_scan(ex, all.first(9), all.last(9)); }), HasSubstr("overlaps"));
  const auto vast = weft::detail::first_n(x.data(), std::int64_t{1} << 50);  // refused before it is read
  EXPECT_THAT(error_message_of([&] { weft::sort(ex, vast); }),
              HasSubstr("`budget` is too small for 1125899906842624 keys"));
  weft::host_matrix<float> a(2, 3);
  EXPECT_THAT(error_message_of([&] { weft::linalg::matrix_product(ex, a, a, a); }), HasSubstr("`b` is 2 x 3"));
}

#ifdef __CUDACC__
using StreamedOnGpu = Streamed<weft::gpu_policy>;

TEST_F(StreamedOnGpu, CopiesPinnedDataDirectly) {
  const auto values = random_values<std::uint32_t>(lengths.back());
  weft::pinned_vector<std::uint32_t> keys = values;
  weft::sort(small(), keys);
  EXPECT_TRUE(same_bits(keys.to_host(), stably_sorted(values)));

  constexpr std::int64_t side = 1203;
  const weft::pinned_matrix<float> a(side, side, random_integers<float>(side * side, -2, 2));
  weft::pinned_matrix<float> c(side, side);
  weft::pinned_matrix<float> expected(side, side);
  weft::linalg::matrix_product(small(), a, weft::linalg::transposed(a), c);
  weft::linalg::matrix_product(policy(), a, weft::linalg::transposed(a), expected);
  policy().synchronize();
  EXPECT_EQ(c.to_host(), expected.to_host());
}

TEST_F(StreamedOnGpu, LeavesRoomForTheResiduesOfSplit) {
  constexpr std::int64_t side = 3000;
  using number = std::complex<float>;
  const weft::host_matrix<number> a(side, side, std::vector(side * side, number(1, 2)));
  weft::host_matrix<number> c(side, side);
  weft::linalg::matrix_product(weft::streamed(policy(), {.budget = 1 << 28}), a, a, c, weft::precision::split);
  EXPECT_EQ(std::ranges::count(c, number(-3 * side, 4 * side)), side * side);
}

TEST_F(StreamedOnGpu, RefusesDataThatIsOnTheGpu) {
  const weft::device_vector<std::uint32_t> x(10);
  EXPECT_THAT(error_message_of([&] { weft::reduce(small(), std::span(x.data(), 10)); }),
              testing::HasSubstr("on a GPU already"));
}
#endif

}  // namespace
}  // namespace weft_test
