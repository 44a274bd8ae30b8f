// Every tile of the GPU's product, whichever a public call would choose, and the accuracy of `precision::split`.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <functional>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"
#include "support/rationed_resource.hpp"

namespace weft_test {
namespace {

namespace device = weft::detail::device;
using bfloat16 = weft::detail::small_float<8, 7>;

class GemmTiles : public policy_test<weft::gpu_policy> {
 protected:
  // Has `run(job)` compute a product that is ragged in every direction, and one that is in whole packets.
  template <class T, class Out, class Run>
  void check(const Run& run, double more_roundings = 0) const {
    using namespace weft::detail;
    for (const form& f : every_form()) {
      if (f.order == layout::col_major) continue;
      const product_case<T> p = f.gap == 0 ? product_case<T>{136, 264, 72, f} : product_case<T>{131, 259, 83, f};
      const auto a = upload(converted<T>(p.a.storage), f.shift);
      const auto b = upload(converted<T>(p.b.storage));
      auto c = upload(converted<Out>(p.c.storage), f.shift);
      const blas_call call(policy(), "test", f.order);
      const auto [left, right] =
          factors_of(call, f.op_a, f.op_b, p.m, p.n, p.k, 2, a.data(), p.a.leading, b.data(), p.b.leading);
      const auto out = call.dense("c", p.m, p.n, c.data(), {"ldc", p.c.leading});
      run(job_for(left.value, right.value, own_addend(out).value, shaped(out.value), product_options<>{}),
          f.op_a == op::none ? 1 : 2);
      if (IsSkipped()) return;
      EXPECT_TRUE(p.is_answer(c.to_host(), 2, 1, more_roundings));
    }
  }

  template <class T, class... Tiles>
  void check_rings(device::tile_list<Tiles...> /*tiles*/, double more_roundings = 0) const {
    const auto check_one = [&]<class Tile>(Tile /*tile*/) {
      SCOPED_TRACE(testing::Message() << Tile::rows << " x " << Tile::cols);
      check<T, T>(
          [&](auto job, int splits) {
            const auto storage =
                device::pack(policy(), job, device::packing_for<Tile>(job.a), device::packing_for<Tile>(job.b), {});
            device::run_ring<Tile>(policy(), job, splits, {});
          },
          more_roundings);
    };
    (check_one(Tiles{}), ...);
  }

  template <class Half, class Out, class... Tiles>
  void check_pairs(device::tile_list<Tiles...> /*tiles*/) const {
    const auto check_one = [&](auto only) {
      check<Half, Out>([&](const auto& job, int /*splits*/) { device::multiply_in_pairs(only, policy(), job); });
    };
    (check_one(device::tile_list<Tiles>{}), ...);
  }

  template <class T, class Out, class... Tiles>
  void check_groups(device::tile_list<Tiles...> tiles, double more_roundings = 0) const {
    const auto check_one = [&]<class Tile>(Tile /*tile*/) {
      SCOPED_TRACE(testing::Message() << Tile::rows << " x " << Tile::cols);
      check<T, Out>(
          [&](auto job, int splits) {
            if (!device::can_run_groups<weft::gpu_policy>(tiles, job)) GTEST_SKIP() << "not built for sm_90a";
            const auto storage =
                device::pack(policy(), job, device::packing_for_boxes(job.a), device::packing_for_boxes(job.b), {});
            device::run_groups<Tile>(policy(), job, splits, {});
          },
          more_roundings);
    };
    if constexpr (device::may_have_groups<weft::gpu_policy>) {
      (check_one(Tiles{}), ...);
    } else {
      GTEST_SKIP() << "not built for sm_90a";
    }
  }

  // Both are row-major, and b is transposed.
  template <class T = float, class... Precision>
  [[nodiscard]] std::vector<float> multiply(const std::vector<float>& a, const std::vector<float>& b, std::int64_t k,
                                            Precision... wanted) const {
    const std::int64_t m = std::ssize(a) / k;
    const std::int64_t n = std::ssize(b) / k;
    auto c = poisoned<float>(m * n);
    weft::blas::gemm(policy(), layout::row_major, op::none, op::trans, m, n, k, 1, upload(converted<T>(a)).data(), k,
                     upload(converted<T>(b)).data(), k, 0, c.data(), n, wanted...);
    return c.to_host();
  }

  static std::vector<double> multiply_in_double(const std::vector<float>& a, const std::vector<float>& b,
                                                std::int64_t k) {
    const std::int64_t m = std::ssize(a) / k;
    const std::int64_t n = std::ssize(b) / k;
    std::vector<double> c(m * n);
    weft::blas::gemm(weft::seq, layout::row_major, op::none, op::trans, m, n, k, 1, converted<double>(a).data(), k,
                     converted<double>(b).data(), k, 0, c.data(), n);
    return c;
  }
};

constexpr double tf32_roundings = 8192;  // of a float, in the two factors

TEST_F(GemmTiles, OfFloat) { check_rings<float>(device::ring_tiles<float>{}); }
TEST_F(GemmTiles, OfDouble) { check_rings<double>(device::ring_tiles<double>{}); }
TEST_F(GemmTiles, OfComplexFloat) {
  check_rings<complex_float>(device::ring_tiles<weft::detail::element_t<complex_float>>{});
}
TEST_F(GemmTiles, OfComplexDouble) {
  check_rings<complex_double>(device::ring_tiles<weft::detail::element_t<complex_double>>{});
}
TEST_F(GemmTiles, OfTf32ForWarps) {
  check_rings<float>(device::tiles_in<device::ring_tile, device::tf32_ring_table>{}, tf32_roundings);
}
TEST_F(GemmTiles, OfTf32ForGroups) { check_groups<float, float>(device::group_tiles<float>{}, tf32_roundings); }

TEST_F(GemmTiles, OfHalfTypesForGroups) {
  check_groups<__half, float>(device::group_tiles<weft::detail::float16>{});
  check_groups<__nv_bfloat16, __nv_bfloat16>(device::group_tiles<bfloat16>{});
}

TEST_F(GemmTiles, OfHalfTypesForWarps) {
  check_pairs<__half, float>(device::ring_tiles<device::half_pair<weft::detail::float16>>{});
  check_pairs<__nv_bfloat16, __nv_bfloat16>(device::ring_tiles<device::half_pair<bfloat16>>{});
}

// Resident blocks take several tiles each, in clusters, and go round their ring many times.
TEST_F(GemmTiles, ManyForEachBlock) {
  constexpr std::int64_t k = 600;
  const auto a = random_integers<float>(2500 * k, -8, 8, 1);
  const auto b = random_integers<float>(3001 * k, -8, 8, 2);
  const std::vector<float> exact = multiply(a, b, k);
  const std::vector<float> last_row(a.end() - k, a.end());
  EXPECT_TRUE(
      same_bits(std::vector(exact.end() - 3001, exact.end()), converted<float>(multiply_in_double(last_row, b, k))));
  EXPECT_TRUE(same_bits(multiply<__half>(a, b, k), exact));
  EXPECT_TRUE(same_bits(multiply(a, b, k, weft::precision::tf32), exact));
  EXPECT_TRUE(same_bits(multiply(a, b, k, weft::precision::split), exact));
}

// Large enough to be split.
constexpr std::int64_t split_rows = 1803;
constexpr std::int64_t split_cols = 1507;
constexpr std::int64_t split_depth = 501;

TEST_F(GemmTiles, SplitIsAsAccurateAsIeee) {
  const std::function<float(float, std::int64_t)> changes[] = {
      [](float x, std::int64_t /*i*/) { return x; }, [](float x, std::int64_t /*i*/) { return std::abs(x); },
      [](float x, std::int64_t i) {
        return i % 3 == 0 ? 0 : std::ldexp(x, static_cast<int>(i / split_depth % 101) - 50);
      }};
  for (const auto& change : changes) {
    auto a = random_values<float>(split_rows * split_depth, 1);
    auto b = random_values<float>(split_cols * split_depth, 2);
    for (auto* operand : {&a, &b}) {
      for (std::int64_t i = 0; i < std::ssize(*operand); ++i) (*operand)[i] = change((*operand)[i], i);
    }
    const std::vector<double> exact = multiply_in_double(a, b, split_depth);
    const auto error_of = [&](const std::vector<float>& c) {
      double squares = 0;
      for (std::int64_t i = 0; i < std::ssize(c); ++i) {
        const double unit = change(1, i / split_cols * split_depth + 1) *
                            static_cast<double>(change(1, i % split_cols * split_depth + 1));
        squares += std::pow((c[i] - exact[i]) / unit, 2);
      }
      return squares;
    };
    EXPECT_LT(error_of(multiply(a, b, split_depth, weft::precision::split)), error_of(multiply(a, b, split_depth)));
  }
}

TEST_F(GemmTiles, WhatSplitCannotCarryGetsTheIeeeResult) {
  const auto plain_a = random_values<float>(split_rows * split_depth, 1);
  const auto plain_b = random_values<float>(split_cols * split_depth, 2);
  const auto is_ieee = [&](const std::vector<float>& a, const std::vector<float>& b) {
    return same_bits(multiply(a, b, split_depth, weft::precision::split), multiply(a, b, split_depth));
  };
  EXPECT_FALSE(is_ieee(plain_a, plain_b));
  for (const float outlier : {std::numeric_limits<float>::infinity(), not_a_number<float>(), 1e12F}) {
    auto b = plain_b;
    b.back() = outlier;
    EXPECT_TRUE(is_ieee(plain_a, b)) << outlier;
  }

  // One tiny element does no harm, until the other operand picks it out.
  auto a = plain_a;
  a[7] = 1.2345678e-12F;
  EXPECT_FALSE(is_ieee(a, plain_b));
  auto b = plain_b;
  std::fill_n(b.begin(), split_depth, 0.0F);
  b[7] = 1;
  EXPECT_EQ(multiply(a, b, split_depth, weft::precision::split).front(), a[7]);
}

TEST_F(GemmTiles, SplitWritesNothingUnlessItHasAllItsScratch) {
  const auto a = upload(random_values<float>(split_rows * split_depth, 1));
  const auto b = upload(random_values<float>(split_cols * split_depth, 2));
  const std::vector ones(split_rows * split_cols, 1.0F);
  auto c = upload(ones);
  const auto add_product = [&](int allowance) {
    rationed_resource resource(policy(), allowance);
    weft::blas::gemm(policy().with(resource), layout::row_major, op::none, op::trans, split_rows, split_cols,
                     split_depth, 1, a.data(), split_depth, b.data(), split_depth, 1, c.data(), split_cols,
                     weft::precision::split);
  };
  EXPECT_THROW(add_product(0), std::bad_alloc);
  EXPECT_TRUE(same_bits(c.to_host(), ones));
  add_product(1);
  auto expected = multiply(a.to_host(), b.to_host(), split_depth, weft::precision::split);
  for (float& sum : expected) sum += 1;
  EXPECT_TRUE(same_bits(c.to_host(), expected));
}

TEST_F(GemmTiles, SplitScalesEachMemberOfABatch) {
  constexpr std::int64_t n = 1024;
  constexpr std::int64_t count = 3;
  auto a = random_integers<float>(n * n * count, -99, 99, 1);
  for (std::int64_t i = 0; i < std::ssize(a); ++i) a[i] = std::ldexp(a[i], static_cast<int>(i / (n * n)) * 20);
  const auto b = random_integers<float>(n * n, -99, 99, 2);
  auto c = poisoned<float>(a.size());
  weft::blas::gemm_strided_batched(policy(), layout::row_major, op::none, op::trans, n, n, n, 1, upload(a).data(), n,
                                   n * n, upload(b).data(), n, 0, 0, c.data(), n, n * n, count, weft::precision::split);
  EXPECT_TRUE(same_bits(c.to_host(), multiply(a, b, n)));
}

}  // namespace
}  // namespace weft_test
