// Every tile of the GPU's GEMM kernels, even those that a public call would not choose, and `precision::split`.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <weft/blas.hpp>
#include <weft/transform.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"
#include "support/rationed_resource.hpp"

namespace weft_test {
namespace {

namespace device = weft::detail::device;
using Policy = weft::gpu_policy;

template <class Tiles>
using multistage_plan = device::multistage_plan<Policy, Tiles>;

using sides = std::array<std::int64_t, 3>;

class GemmTiles : public policy_test<Policy> {
 protected:
  // Has `run(job, splits)` compute a product whose sizes are all odd, and one whose sizes are whole packets.
  template <class T, class Out, class Run>
  void check(const Run& run, double more_roundings, sides whole, sides odd) const {
    using namespace weft::detail;
    for (const form& f : every_form()) {
      if (f.order == layout::col_major) continue;
      const auto [m, n, k] = f.gap == 0 ? whole : odd;
      const product_case<T> p{m, n, k, f};
      const auto a = upload(converted<T>(p.a.storage), f.shift);
      const auto b = upload(converted<T>(p.b.storage));
      auto c = upload(converted<Out>(p.c.storage), f.shift);
      const blas_call call(policy(), "test", f.order);
      const auto [left, right] =
          gemm_operands(call, f.op_a, f.op_b, p.m, p.n, p.k, 2, a.data(), p.a.leading, b.data(), p.b.leading);
      const auto out = call.dense("c", p.m, p.n, c.data(), {"ldc", p.c.leading});
      run(job_for(left.value, right.value, output_as_addend(out).value, as_band(out.value), product_options<>{}),
          f.op_a == op::none ? 1 : 2);
      EXPECT_TRUE(p.is_answer(c.to_host(), 2, 1, more_roundings));
    }
  }

  // Runs a plan in a block of exactly the size that it asks for, so that taking more throws.
  template <class Plan, class Job>
  void run_in_reserved_scratch(Plan plan, const Job& job, int splits) const {
    plan.choice.splits = splits;
    if constexpr (requires { plan.cluster; }) {  // the shapes take turns, out of step with the tests' loops
      constexpr int shapes = std::size(device::cluster_shapes);
      plan.cluster = device::cluster_shapes[(runs_ + runs_ / shapes) % shapes];
      ++runs_;
    }
    weft::detail::with_reserved_scratch(policy(), plan.scratch_bytes(job),
                                        [&](const Policy& supplied) { plan.run(supplied, job); });
  }

  // `Plan<Tiles>` is a kernel's plan. Given a list of one tile, it has to choose that tile.
  template <class T, class Out, template <class> class Plan, class... Tiles>
  void check_each_tile(device::tile_list<Tiles...> /*tiles*/, double more_roundings = 0) const {
    const auto check_one = [&]<class Tile>(Tile /*tile*/) {
      SCOPED_TRACE(testing::Message() << Tile::rows << " x " << Tile::cols);
      check<T, Out>(
          [&](const auto& job, int splits) {
            const Plan<device::tile_list<Tile>> plan(device::cost_model_for<Policy>(device::problem_of(job)), job);
            run_in_reserved_scratch(plan, job, splits);
          },
          more_roundings, {136, 264, Tile::k < 64 ? 72 : 264}, {131, 259, Tile::k < 64 ? 83 : 275});
    };
    (check_one(Tiles{}), ...);
  }

  // Each tile on a batch of pointers to bfloat16, of which some are aligned to a packet, a pair or only an element.
  template <template <class> class Plan, class... Tiles>
  void check_pointers(device::tile_list<Tiles...> /*tiles*/) const {
    using namespace weft::detail;
    using T = __nv_bfloat16;
    for (const form& f : every_form()) {
      if (f.order == layout::col_major || f.gap != 0) continue;
      for (const auto& [m, n, k] : {sides{136, 200, 328}, sides{8, 24, 72}, sides{66, 34, 130}}) {
        const product_case<T> p{m, n, k, f};
        std::vector<guarded<T, Policy>> matrices;
        std::vector<element_t<T>*> addresses;
        for (const auto& [matrix, shifts] :
             {std::pair{&p.a, sides{0, 1, 0}}, {&p.b, sides{0, 0, 2}}, {&p.c, sides{0, 0, 0}}}) {
          for (const std::int64_t shift : shifts)
            addresses.push_back(
                as_elements(matrices.emplace_back(policy(), converted<T>(matrix->storage), shift).data()));
        }
        const auto pointers = upload(addresses);
        const blas_call call(policy(), "test", f.order);
        const auto [left, right] = gemm_operands(call, f.op_a, f.op_b, m, n, k, 2, matrices[0].data(), p.a.leading,
                                                 matrices[3].data(), p.b.leading);
        const auto out = call.dense("c", m, n, matrices[6].data(), {"ldc", p.c.leading});
        auto job = job_for(left.value, right.value, no_addend(out).value, as_band(out.value), product_options<>{});
        job.batch_count = 3;
        job.a.batching.pointers = pointers.data();
        job.b.batching.pointers = pointers.data() + 3;
        job.output.batching.pointers = pointers.data() + 6;
        const auto check_one = [&]<class Tile>(Tile /*tile*/) {
          const Plan<device::tile_list<Tile>> plan(device::cost_model_for<Policy>(device::problem_of(job)), job);
          run_in_reserved_scratch(plan, job, f.op_a == op::none ? 1 : 2);
          for (int i = 6; i < 9; ++i) {
            EXPECT_TRUE(p.is_answer(matrices[i].to_host(), 2, 0))
                << Tile::rows << " x " << Tile::cols << ", matrix " << i - 6;
            weft::fill(policy(), matrices[i], T(1000));
          }
        };
        (check_one(Tiles{}), ...);
      }
    }
  }

  template <class T, class Out = T>
  void check_multistage() const {
    check_each_tile<T, Out, multistage_plan>(device::multistage_tiles<Policy, weft::detail::element_t<T>>{});
  }

  // The kernels without tiles, with a thread, part of a warp, a warp, several warps and a block for each sum.
  template <class T, class Out = T>
  void check_untiled() const {
    const auto check_plan = [&]<class Plan>(std::type_identity<Plan> /*plan*/) {
      for (const int slices : {1, 4, 32, 64, 1024}) {
        SCOPED_TRACE(testing::Message() << slices << " slices");
        const auto run = [&](const auto& job, int splits) {
          Plan plan(device::cost_model_for<Policy>(device::problem_of(job)), job);
          plan.choice.variant = std::min(slices, Plan::work_of(job).max_slices);
          run_in_reserved_scratch(plan, job, splits);
        };
        check<T, Out>(run, 0, {8, 24, 1096}, {3, 21, 1093});
        check<T, Out>(run, 0, {72, 4, 8}, {69, 2, 3});
      }
    };
    check_plan(std::type_identity<device::small_plan<Policy>>{});
    check_plan(std::type_identity<device::direct_plan<Policy>>{});

    const auto by_outer_products = [&](const auto& job, int /*splits*/) {
      device::launch_outer_products(policy(), job);
    };
    check<T, Out>(by_outer_products, 0, {1032, 8, 8}, {1031, 7, 5});
    check<T, Out>(by_outer_products, 0, {8, 296, 2}, {3, 291, 1});
  }

  template <class T, class Out>
  void check_sm90(double more_roundings = 0) const {
    using namespace weft::detail;
    if constexpr (device::may_have_wgmma<Policy>) {
      using Output = product_output<element_t<Out>, none, epilogue_call<none, none>>;
      const device::sm90_tiles<element_t<T>> tiles;
      if (device::can_run_sm90_gemm<Policy, Output>(tiles, {})) {
        if constexpr (std::same_as<Out, __nv_bfloat16>) check_pointers<device::sm90_plan>(tiles);
        return check_each_tile<T, Out, device::sm90_plan>(tiles, more_roundings);
      }
    }
    GTEST_SKIP() << "wgmma needs a build for sm_90a, and a GPU with all of Hopper's shared memory";
  }

  // Returns a * b^T, for row-major operands with `k` columns.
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

 private:
  mutable int runs_ = 0;
};

constexpr double tf32_roundings = 8192;  // rounding both factors to TF32 errs as much as this many FP32 roundings

TEST_F(GemmTiles, OfFloat) { check_multistage<float>(); }
TEST_F(GemmTiles, OfDouble) { check_multistage<double>(); }
TEST_F(GemmTiles, OfComplexFloat) { check_multistage<complex_float>(); }
TEST_F(GemmTiles, OfComplexDouble) { check_multistage<complex_double>(); }

TEST_F(GemmTiles, OfTf32OnMmaSync) {
  check_each_tile<float, float, multistage_plan>(device::multistage_tf32_tiles<Policy>{}, tf32_roundings);
}
TEST_F(GemmTiles, OfTf32OnWgmma) { check_sm90<float, float>(tf32_roundings); }

TEST_F(GemmTiles, OfHalfTypesOnMmaSync) {
  check_multistage<__half, float>();
  check_multistage<__nv_bfloat16, __nv_bfloat16>();
  check_pointers<multistage_plan>(device::multistage_tiles<Policy, weft::detail::element_t<__nv_bfloat16>>{});
}

TEST_F(GemmTiles, OfHalfTypesOnWgmma) {
  check_sm90<__half, float>();
  check_sm90<__nv_bfloat16, __nv_bfloat16>();
}

TEST_F(GemmTiles, NoneWithAnyNumberOfSlices) {
  check_untiled<float>();
  check_untiled<complex_double>();
  check_untiled<__nv_bfloat16>();
}

TEST_F(GemmTiles, TooLittleReservedScratchIsAnError) {
  const auto take_two = [](const Policy& supplied) {
    const auto first = weft::detail::scratch<float>(supplied, 100);
    const auto second = weft::detail::scratch<float>(supplied, 1);
  };
  const std::int64_t bytes = weft::detail::reserved_bytes<float>(100);
  EXPECT_THROW(weft::detail::with_reserved_scratch(policy(), bytes, take_two), std::logic_error);
  weft::detail::with_reserved_scratch(policy(), bytes + weft::detail::reserved_bytes<float>(1), take_two);
}

// Persistent blocks take several tiles each, in clusters, and pass through their pipeline many times.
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

// With two blocks on an SM, a signal to another block of the cluster can be slow. That block must not exit first.
TEST_F(GemmTiles, ABlockOutlivesTheSignalsOfItsCluster) {
  using namespace weft::detail;
  using T = __nv_bfloat16;
  if constexpr (device::may_have_wgmma<Policy>) {
    using Tile = device::sm90_tile<element_t<T>, device::sm90_table::sm90_gemm_half, 3>;
    static_assert(Tile::blocks_per_sm == 2);
    constexpr std::int64_t m = 24, n = 984, k = 15240;  // NOLINT(readability-isolate-declaration)
    const auto ones = upload(std::vector(k * n, T(1.0F)));
    auto c = poisoned<T>(m * n);
    const blas_call call(policy(), "test", layout::row_major);
    const auto [a, b] = gemm_operands(call, op::none, op::none, m, n, k, 1, ones.data(), k, ones.data(), n);
    const auto out = call.dense("c", m, n, c.data(), {"ldc", n});
    const auto job = job_for(a.value, b.value, no_addend(out).value, as_band(out.value), product_options<>{});
    if (device::can_run_sm90_gemm<Policy, decltype(job.output)>(device::tile_list<Tile>{}, {})) {
      for (int run = 0; run < 10000; ++run)
        device::launch_sm90_gemm<Tile>(policy(), job, 24 + run % 37, device::cluster_shapes[run % 6], {});
      EXPECT_TRUE(same_bits(c.to_host(), std::vector(m * n, T(static_cast<float>(k)))));
      return;
    }
  }
  GTEST_SKIP() << "wgmma needs a build for sm_90a, and a GPU with all of Hopper's shared memory";
}

// On Hopper, this is large enough for `precision::split` to pay.
constexpr std::int64_t split_rows = 1803;
constexpr std::int64_t split_cols = 1507;
constexpr std::int64_t split_inner = 501;

// Tests that tell `split` from `ieee`, which runs in its place on a GPU where that is faster.
class SplitPrecision : public GemmTiles {
 protected:
  void SetUp() override {
    GemmTiles::SetUp();
    if (IsSkipped()) return;
    const device::gemm_problem problem{split_rows, split_cols, split_inner, 1, sizeof(float), false, true};
    if (!device::split_precision_pays<Policy>(device::cost_model_for<Policy>(problem), problem))
      GTEST_SKIP() << "on this GPU, `ieee` is faster at this size";
  }
};

TEST_F(SplitPrecision, IsAsAccurateAsIeee) {
  const std::function<float(float, std::int64_t)> changes[] = {
      [](float x, std::int64_t /*i*/) { return x; }, [](float x, std::int64_t /*i*/) { return std::abs(x); },
      [](float x, std::int64_t i) {
        return i % 3 == 0 ? 0 : std::ldexp(x, static_cast<int>(i / split_inner % 101) - 50);
      }};
  for (const auto& change : changes) {
    auto a = random_values<float>(split_rows * split_inner, 1);
    auto b = random_values<float>(split_cols * split_inner, 2);
    for (auto* operand : {&a, &b}) {
      for (std::int64_t i = 0; i < std::ssize(*operand); ++i) (*operand)[i] = change((*operand)[i], i);
    }
    const std::vector<double> exact = multiply_in_double(a, b, split_inner);
    const auto error_of = [&](const std::vector<float>& c) {
      double squares = 0;
      for (std::int64_t i = 0; i < std::ssize(c); ++i) {
        const double unit = change(1, i / split_cols * split_inner + 1) *
                            static_cast<double>(change(1, i % split_cols * split_inner + 1));
        squares += std::pow((c[i] - exact[i]) / unit, 2);
      }
      return squares;
    };
    EXPECT_LT(error_of(multiply(a, b, split_inner, weft::precision::split)), error_of(multiply(a, b, split_inner)));
  }
}

TEST_F(SplitPrecision, FallsBackToIeeeWhereHalvesLoseAccuracy) {
  const auto plain_a = random_values<float>(split_rows * split_inner, 1);
  const auto plain_b = random_values<float>(split_cols * split_inner, 2);
  const auto is_ieee = [&](const std::vector<float>& a, const std::vector<float>& b) {
    return same_bits(multiply(a, b, split_inner, weft::precision::split), multiply(a, b, split_inner));
  };
  EXPECT_FALSE(is_ieee(plain_a, plain_b));
  for (const float outlier : {std::numeric_limits<float>::infinity(), not_a_number<float>(), 1e12F}) {
    auto b = plain_b;
    b.back() = outlier;
    EXPECT_TRUE(is_ieee(plain_a, b)) << outlier;
  }

  // One tiny element does no harm, unless the other operand makes it the only term of a sum.
  auto a = plain_a;
  a[7] = 1.2345678e-12F;
  EXPECT_FALSE(is_ieee(a, plain_b));
  auto b = plain_b;
  std::fill_n(b.begin(), split_inner, 0.0F);
  b[7] = 1;
  EXPECT_EQ(multiply(a, b, split_inner, weft::precision::split).front(), a[7]);
}

TEST_F(SplitPrecision, WritesNothingUnlessItHasAllItsScratch) {
  const auto a = upload(random_values<float>(split_rows * split_inner, 1));
  const auto b = upload(random_values<float>(split_cols * split_inner, 2));
  const std::vector ones(split_rows * split_cols, 1.0F);
  auto c = upload(ones);
  const auto add_product = [&](int allowance) {
    rationed_resource resource(policy(), allowance);
    weft::blas::gemm(policy().with(resource), layout::row_major, op::none, op::trans, split_rows, split_cols,
                     split_inner, 1, a.data(), split_inner, b.data(), split_inner, 1, c.data(), split_cols,
                     weft::precision::split);
  };
  EXPECT_THROW(add_product(0), std::bad_alloc);
  EXPECT_TRUE(same_bits(c.to_host(), ones));
  add_product(1);
  auto expected = multiply(a.to_host(), b.to_host(), split_inner, weft::precision::split);
  for (float& sum : expected) sum += 1;
  EXPECT_TRUE(same_bits(c.to_host(), expected));
}

TEST_F(GemmTiles, SplitScalesEachMatrixOfABatch) {
  constexpr std::int64_t n = 1024;
  constexpr std::int64_t count = 3;
  auto a = random_integers<float>(n * n * count, -99, 99, 1);
  for (std::int64_t i = 0; i < std::ssize(a); ++i) a[i] = std::ldexp(a[i], static_cast<int>(i / (n * n)) * 20);
  const auto b = random_integers<float>(n * n, -99, 99, 2);
  std::vector<float> copies_of_b;
  for (std::int64_t i = 0; i < count; ++i) copies_of_b.insert(copies_of_b.end(), b.begin(), b.end());
  auto c = poisoned<float>(a.size());
  weft::blas::gemm_strided_batched(policy(), layout::row_major, op::none, op::trans, n, n, n, 1, upload(a).data(), n,
                                   n * n, upload(copies_of_b).data(), n, n * n, 0, c.data(), n, n * n, count,
                                   weft::precision::split);
  EXPECT_TRUE(same_bits(c.to_host(), multiply(a, b, n)));
}

}  // namespace
}  // namespace weft_test
