// Products of int8 and of FP8.
#include <cmath>
#include <weft/linalg.hpp>
#include <weft/matrix.hpp>
#include <weft/transform.hpp>

#include "support/exact_product.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#endif

namespace weft_test {
namespace {

#ifdef __CUDACC__
constexpr std::int64_t many = 259;
#else
constexpr std::int64_t many = 3;
#endif

constexpr std::array<std::int64_t, 3> narrow_shapes[] = {
    {0, 2, 2},       {3, 2, 0}, {1, 1, 1}, {1, 300, 272}, {50, 1, 9}, {65, 63, 17}, {9, 6, 1003}, {144, many + 13, 272},
    {many, 131, 275}};

template <class Policy>
class NarrowGemm : public policy_test<Policy> {
 protected:
  template <class T, class Out, class... Options>
  void check(const exact_product& p, int beta, Options... options) const {
    SCOPED_TRACE(testing::Message() << p.count << " of " << p.m << " x " << p.n << " x " << p.k << ", " << p.f);
    const auto a = this->upload(converted<T>(p.a.values), p.f.shift);
    const auto b = this->upload(converted<T>(p.b.values));
    auto c = this->upload(converted<Out>(p.c.values), p.f.shift);
    if (p.count == 1) {
      weft::blas::gemm(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2, a.data(), p.a.leading, b.data(),
                       p.b.leading, beta, c.data(), p.c.leading, options...);
    } else if (p.f.gap == 0) {
      weft::blas::gemm_strided_batched(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2, a.data(),
                                       p.a.leading, p.a.stride, b.data(), p.b.leading, p.b.stride, beta, c.data(),
                                       p.c.leading, p.c.stride, p.count, options...);
    } else {
      const auto pointers = [&]<class Element>(Element* first, std::int64_t stride) {
        std::vector<Element*> all(p.count);
        for (std::int64_t i = 0; i < p.count; ++i) all[i] = first + i * stride;
        return this->upload(all);
      };
      weft::blas::gemm_batched(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2,
                               pointers(a.data(), p.a.stride).data(), p.a.leading,
                               pointers(b.data(), p.b.stride).data(), p.b.leading, beta,
                               pointers(c.data(), p.c.stride).data(), p.c.leading, p.count, options...);
    }
    EXPECT_TRUE(equals_answer(c.to_host(), p.answer(beta, sizeof...(Options) > 0)));
  }

  template <class T, class Out>
  void check_scaled(const exact_product& p) const {
    const auto of_a = this->upload(p.of_a.values);
    const auto of_b = this->upload(p.of_b.values);
    check<T, Out>(p, p.f.gap == 0 ? 0 : 1,
                  weft::linalg::scales(float_grid{of_a.data(), p.of_a.extents}, float_grid{of_b.data(), p.of_b.extents},
                                       p.of_a.stride(), p.of_b.stride()));
  }

  // Each of the 256 patterns, in each place of a word, times one.
  template <class T>
  void check_every_value() const {
    constexpr std::int64_t m = 1024;
    constexpr std::int64_t k = 256;
    std::vector<T> a(m * k, T(0.0F));
    std::vector<float> expected(m);
    for (std::int64_t i = 0; i < m; ++i) {
      T& element = a[i * k + i / 256];
      element.__x = static_cast<std::uint8_t>(i);
      expected[i] = static_cast<float>(element);
    }
    auto c = this->template poisoned<float>(m * k);
    weft::blas::gemm(this->policy(), layout::row_major, op::none, op::trans, m, k, k, 1, this->upload(a).data(), k,
                     this->upload(std::vector(k * k, T(1.0F))).data(), k, 0, c.data(), k);
    const std::vector<float> sums = c.to_host();
    for (std::int64_t i = 0; i < m; ++i)
      EXPECT_THAT(sums[i * k + i % k], testing::NanSensitiveFloatEq(expected[i])) << i;
  }
};

TYPED_TEST_SUITE(NarrowGemm, policies, );

TYPED_TEST(NarrowGemm, Int8IsExactInEveryForm) {
  for (const form& f : every_form()) {
    for (const auto& [m, n, k] : narrow_shapes)
      this->template check<std::int8_t, std::int32_t>({m, n, k, f, 1, 127}, f.gap == 0 ? 0 : -3);
    this->template check<std::int8_t, std::int32_t>({40, 24, 160, f, 3, 127}, 1);
  }
}

TYPED_TEST(NarrowGemm, Int8SumsFillAnInt32) {
  constexpr std::int64_t k = 131071;
  constexpr std::int64_t side = 24;
  const auto least = this->upload(std::vector<std::int8_t>(side * k, -128));
  auto c = this->template poisoned<std::int32_t>(side * side);
  weft::blas::gemm(this->policy(), layout::row_major, op::none, op::trans, side, side, k, 1, least.data(), k,
                   least.data(), k, 0, c.data(), side);
  EXPECT_EQ(c.to_host(), std::vector<std::int32_t>(side * side, 128 * 128 * k));
}

TYPED_TEST(NarrowGemm, TheScaleOfAnInt8OperandIsAnInt32) {
  using namespace weft::linalg;
  auto a = weft::make_matrix<std::int8_t>(this->policy(), 2, 2);
  weft::fill(this->policy(), a, 100);
  auto c = weft::make_matrix<std::int32_t>(this->policy(), 2, 2);
  matrix_product(this->policy(), transposed(scaled(256, a)), scaled(-3, scaled(100, a)), c);
  EXPECT_EQ(c.to_host(), std::vector(4, 256 * -300 * 2 * 100 * 100));
  const auto stored = weft::make_scalar<std::int8_t>(this->policy());
  EXPECT_THAT(error_message_of([&] { matrix_product(this->policy(), scaled(stored, a), a, c); }),
              testing::HasSubstr("`a` has an int8 scale in memory"));
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(NarrowGemm, Fp8InEveryForm) {
  for (const form& f : every_form()) {
    for (const auto& [m, n, k] : narrow_shapes) {
      this->template check<__nv_fp8_e4m3, __nv_bfloat16>({m, n, k, f}, f.gap == 0 ? 0 : -1);
      this->template check<__nv_fp8_e5m2, float>({m, n, k, f}, f.gap == 0 ? 1 : 0);
    }
  }
}

TYPED_TEST(NarrowGemm, EveryFp8ValueIsRead) { this->template check_every_value<__nv_fp8_e5m2>(); }

TYPED_TEST(NarrowGemm, ScalesOfMatricesLinesAndBlocks) {
  const std::vector<form> forms = every_form();
  std::size_t turn = 0;
  for (const auto& blocks : scale_blocks) {
    for (const auto& [m, n, k, count] : {std::array<std::int64_t, 4>{131, many, 275, 1},
                                         {many + 13, 144, 400, 1},
                                         {3, 2, 300, 1},
                                         {1, 300, 272, 1},
                                         {20, 130, 144, 3}})
      this->template check_scaled<__nv_fp8_e5m2, float>({m, n, k, forms[(turn += 3) % forms.size()], count, 3, blocks});
  }
}

// Tensor cores alone would lose most of the last terms of so long a sum.
TYPED_TEST(NarrowGemm, LongFp8SumsKeepSmallTerms) {
  constexpr std::int64_t k = 1 << 17;
  constexpr std::int64_t side = 32;
  const auto ones = this->upload(std::vector(side * k, __nv_fp8_e5m2(1.0F)));
  const auto half = this->upload(std::vector{0.5F});
  const auto threes = this->upload(std::vector(side, 3.0F));
  auto c = this->template poisoned<float>(side * side);
  weft::blas::gemm(this->policy(), layout::row_major, op::none, op::trans, side, side, k, 1, ones.data(), k,
                   ones.data(), k, 0, c.data(), side, weft::linalg::scales(half.data(), threes));
  EXPECT_EQ(c.to_host(), std::vector(side * side, 1.5F * k));
}

TYPED_TEST(NarrowGemm, RefusesBadScales) {
  const auto a = this->upload(std::vector(200 * 300, __nv_fp8_e5m2(1.0F)));
  const auto factors = this->upload(std::vector(1000, 1.0F));
  auto c = this->upload(std::vector(200 * 200, 7.0F));
  const auto message_for = [&](const auto& of_a, const auto& of_b) {
    return error_message_of([&] {
      weft::blas::gemm(this->policy(), layout::row_major, op::none, op::trans, 200, 200, 300, 1, a.data(), 300,
                       a.data(), 300, 0, c.data(), 200, weft::linalg::scales(of_a, of_b));
    });
  };
  EXPECT_EQ(message_for(float_grid{factors.data(), {3, 1}}, factors.data()),
            "weft::blas::gemm: `scales` has 3 factors across the rows of `a`, but must have 1, 2 or 200");
  EXPECT_EQ(message_for(factors.data(), float_grid{factors.data(), {2, 2}}),
            "weft::blas::gemm: `scales` has 2 factors along the k of `b`, but must have 1 or 3");
  EXPECT_THAT(message_for(factors.data(), c.data() + 5), testing::HasSubstr("`c` overlaps `scales`"));
  EXPECT_THAT(message_for(static_cast<const float*>(nullptr), factors.data()),
              testing::HasSubstr("`scales` is a null pointer"));
  EXPECT_EQ(c.to_host(), std::vector(200 * 200, 7.0F));
}
#endif

}  // namespace
}  // namespace weft_test
