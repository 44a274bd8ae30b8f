// Every tile of the GPU's products of bytes, even those that a public call would not choose.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cmath>

#include "support/exact_product.hpp"

namespace weft_test {
namespace {

namespace device = weft::detail::device;

template <class Tiles>
using quad_plan = device::quad_plan<weft::gpu_policy, Tiles>;

class NarrowTiles : public policy_test<weft::gpu_policy> {
 protected:
  // Runs `p` with each tile, in exactly the scratch that its plan asks for.
  template <class T, class Out, template <class> class Plan, class... Tiles, class Check, class... Options>
  void run_each(device::tile_list<Tiles...> /*tiles*/, const exact_product& p, const std::vector<T>& left,
                const Check& check, Options... given) const {
    using namespace weft::detail;
    const auto a = upload(left, p.f.shift);
    const auto b = upload(converted<T>(p.b.values));
    const auto run = [&]<class Tile>(Tile /*tile*/) {
      SCOPED_TRACE(testing::Message() << Tile::rows << " x " << Tile::cols << ", " << p.f);
      auto c = upload(converted<Out>(p.c.values), p.f.shift);
      const blas_call call(policy(), "test", p.f.order);
      const auto [x, y] = gemm_operands(call, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2, as_operand<Out>(a.data()),
                                        p.a.leading, as_operand<Out>(b.data()), p.b.leading);
      const auto out = call.dense("c", p.m, p.n, c.data(), {"ldc", p.c.leading});
      const auto options = gather_options(product_options<>{}, given...);
      auto job = job_for(x.value, y.value, output_as_addend(out).value, as_band(out.value), options);
      apply_options(call, job, options);
      Plan<device::tile_list<Tile>> plan(device::cost_model_for<weft::gpu_policy>(device::problem_of(job)), job);
      plan.choice.splits = 1 + runs_ % 2;
      if constexpr (requires { plan.cluster; })
        plan.cluster = device::cluster_shapes[runs_ / 2 % std::size(device::cluster_shapes)];
      runs_ += 7;
      with_reserved_scratch(policy(), plan.scratch_bytes(job),
                            [&](const weft::gpu_policy& supplied) { plan.run(supplied, job); });
      check(c.to_host());
    };
    (run(Tiles{}), ...);
    ++runs_;
  }

  template <class T, class Out, template <class> class Plan, class Tiles>
  void check_tiles(Tiles tiles) const {
    std::size_t turn = 0;
    for (const form& f : every_form()) {
      if (f.order == layout::col_major) continue;
      constexpr bool has_scales = weft::detail::fp8<T>;
      const auto [m, n, k] = f.gap == 0 ? std::array{144, 272, 400} : std::array{131, 259, 275};
      const exact_product p{m, n, k, f, 1, has_scales ? 3 : 127, scale_blocks[turn++ % std::size(scale_blocks)]};
      const auto check = [answer = p.answer(1, has_scales)](const std::vector<Out>& c) {
        EXPECT_TRUE(equals_answer(c, answer));
      };
      if constexpr (has_scales) {
        const auto of_a = upload(p.of_a.values);
        const auto of_b = upload(p.of_b.values);
        run_each<T, Out, Plan>(
            tiles, p, converted<T>(p.a.values), check,
            weft::linalg::scales(float_grid{of_a.data(), p.of_a.extents}, float_grid{of_b.data(), p.of_b.extents}));
      } else {
        run_each<T, Out, Plan>(tiles, p, converted<T>(p.a.values), check);
      }
    }
  }

  // Each row of a has one of the 256 patterns, in one place of a word.
  template <class T, class Out, template <class> class Plan, class Tiles>
  void check_every_value(Tiles tiles) const {
    exact_product p{1024, 1, 16, {layout::row_major, op::none, op::trans, 0, 0}};
    p.b.values.assign(p.b.values.size(), 1);
    p.c.values.assign(p.c.values.size(), 0);
    std::vector<T> a(p.a.values.size(), T(0.0F));
    for (std::int64_t i = 0; i < p.m; ++i) a[i * p.k + i / 256].__x = static_cast<std::uint8_t>(i);
    run_each<T, Out, Plan>(tiles, p, a, [&](const std::vector<Out>& c) {
      for (std::int64_t i = 0; i < p.m; ++i)
        ASSERT_THAT(static_cast<float>(c[i]),
                    testing::NanSensitiveFloatEq(2 * static_cast<float>(a[i * p.k + i / 256])))
            << i;
    });
  }

  template <class T, class Out>
  void check_mma_sync() const {
    const device::multistage_quad_tiles<weft::gpu_policy, weft::detail::element_t<weft::detail::operand_t<T, Out>>>
        tiles;
    check_tiles<T, Out, quad_plan>(tiles);
    if constexpr (weft::detail::fp8<T>) check_every_value<T, Out, quad_plan>(tiles);
  }

  template <class T, class Out>
  void check_wgmma() const {
    using namespace weft::detail;
    if constexpr (device::may_have_wgmma<weft::gpu_policy>) {
      const device::sm90_tiles<element_t<operand_t<T, Out>>> tiles;
      if (device::can_run_sm90_gemm<weft::gpu_policy, product_output<element_t<Out>, none, epilogue_call<none, none>>>(
              tiles, {})) {
        if constexpr (fp8<T>) check_every_value<T, Out, device::sm90_plan>(tiles);
        return check_tiles<T, Out, device::sm90_plan>(tiles);
      }
    }
    GTEST_SKIP() << "wgmma needs a build for sm_90a, and a GPU with all of Hopper's shared memory";
  }

 private:
  mutable int runs_ = 0;
};

TEST_F(NarrowTiles, OfInt8OnMmaSync) { check_mma_sync<std::int8_t, std::int32_t>(); }
TEST_F(NarrowTiles, OfInt8OnWgmma) { check_wgmma<std::int8_t, std::int32_t>(); }

TEST_F(NarrowTiles, OfFp8OnMmaSync) {
  check_mma_sync<__nv_fp8_e4m3, __nv_bfloat16>();
  check_mma_sync<__nv_fp8_e5m2, float>();
}

TEST_F(NarrowTiles, OfFp8OnWgmma) {
  check_wgmma<__nv_fp8_e4m3, __nv_bfloat16>();
  check_wgmma<__nv_fp8_e5m2, float>();
}

}  // namespace
}  // namespace weft_test
