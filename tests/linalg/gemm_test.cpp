#include <algorithm>
#include <limits>
#include <weft/blas.hpp>
#include <weft/linalg.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace weft_test {
namespace {

template <class Policy>
class Gemm : public policy_test<Policy> {
 protected:
  template <class Out, class T, class... Options>
  void check(const product_case<T>& p, typename product_case<T>::Held beta, Options... options) const {
    const auto alpha = number<decltype(beta)>(1.25, -0.5);
    auto out = beta == decltype(beta)() ? this->template poisoned<Out>(p.c.storage.size(), p.f.shift)
                                        : this->upload(converted<Out>(p.c.storage), p.f.shift);
    weft::blas::gemm(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, alpha,
                     this->upload(converted<T>(p.a.storage), p.f.shift).data(), p.a.leading,
                     this->upload(converted<T>(p.b.storage)).data(), p.b.leading, beta, out.data(), p.c.leading,
                     options...);
    EXPECT_TRUE(p.is_answer(out.to_host(), alpha, beta));
  }

  // Small whole numbers, so every type is exact. Batch index i takes the (count - 1 - i)-th b, and all
  // share one a if `shares_a`.
  template <class T, class Out>
  void check_batch(std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t count, op op_b, bool shares_a) const {
    SCOPED_TRACE(testing::Message() << count << " of " << m << " x " << n << " x " << k);
    const auto a = random_integers<float>(m * k * count, -2, 2, 1);
    const auto b = random_integers<float>(k * n * count, -2, 2, 2);
    const auto c = random_integers<float>(m * n * count, -2, 2, 3);
    const std::int64_t stride_a = shares_a ? 0 : m * k;
    const std::int64_t ldb = op_b == op::none ? n : k;
    std::vector<float> expected = c;
    for (std::int64_t cell = 0; cell < std::ssize(c); ++cell) {
      const float* row = &a[cell / (m * n) * stride_a + cell / n % m * k];
      const float* col = &b[(count - 1 - cell / (m * n)) * k * n + cell % n * (op_b == op::none ? 1 : k)];
      for (std::int64_t step = 0; step < k; ++step)
        expected[cell] += 2 * row[step] * col[step * (op_b == op::none ? n : 1)];
    }

    const auto left = this->upload(converted<T>(a));
    const auto right = this->upload(converted<T>(b));
    const T* last_b = right.data() + (count - 1) * k * n;
    auto strided = this->upload(converted<Out>(c));
    weft::blas::gemm_strided_batched(this->policy(), layout::row_major, op::none, op_b, m, n, k, 2, left.data(), k,
                                     stride_a, last_b, ldb, -k * n, 1, strided.data(), n, m * n, count);
    EXPECT_TRUE(same_bits(converted<float>(strided.to_host()), expected));

    auto pointed = this->upload(converted<Out>(c), 1);
    const auto pointers = [&]<class Element>(Element* first, std::int64_t stride) {
      std::vector<Element*> all(count);
      for (std::int64_t i = 0; i < count; ++i) all[i] = first + i * stride;
      return this->upload(all);
    };
    weft::blas::gemm_batched(this->policy(), layout::row_major, op::none, op_b, m, n, k, 2,
                             pointers(left.data(), stride_a).data(), k, pointers(last_b, -k * n).data(), ldb, 1,
                             pointers(pointed.data(), m * n).data(), n, count);
    EXPECT_TRUE(same_bits(converted<float>(pointed.to_host()), expected));
  }

  template <class T>
  void check_integers() const {
    constexpr std::int64_t m = 70;
    constexpr std::int64_t n = 37;
    constexpr std::int64_t k = 21;
    const auto a = random_integers<T>(m * k, -2, 2, 1);
    const auto b = random_integers<T>(k * n, -2, 2, 2);
    std::vector<T> expected(m * n);
    for (std::int64_t i = 0; i < m * n * k; ++i) expected[i / k] += a[i / k / n * k + i % k] * b[i % k * n + i / k % n];
    auto c = this->template poisoned<T>(m * n);
    weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, m, n, k, 1, this->upload(a).data(), k,
                     this->upload(b).data(), n, 0, c.data(), n);
    EXPECT_EQ(c.to_host(), expected);
  }
};

TYPED_TEST_SUITE(Gemm, policies, );

constexpr std::array<std::int64_t, 3> product_shapes[] = {{0, 2, 2},    {3, 2, 0},     {1, 1, 1},   {1, 50, 9},
                                                          {50, 1, 9},   {2, 4, 3},     {7, 5, 1},   {64, 64, 8},
                                                          {65, 63, 17}, {24, 136, 40}, {9, 6, 1003}};

TYPED_TEST(Gemm, InEveryForm) {
  in_every_precision([&]<class T>(T /*zero*/) {
    for (form f : every_form()) {
      if (f.op_a == op::trans && f.gap > 0) f.op_a = op::conj_trans;
      for (const auto& [m, n, k] : product_shapes)
        this->template check<T>(product_case<T>{m, n, k, f}, (m + f.gap) % 2 == 0 ? T() : number<T>(-0.5, 2));
    }
  });
}

TYPED_TEST(Gemm, OnManyBlocks) {
  this->template check<float>(product_case<float>{1031, 523, 5, {layout::row_major, op::none, op::none, 0, 0}}, 1);
  this->template check<double>(product_case<double>{43, 271, 530, {layout::col_major, op::trans, op::none, 3, 1}}, 0);
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(Gemm, HalfTypesSumInFloat) {
  for (const form& f : every_form()) {
    for (const auto& [m, n, k] : product_shapes) {
      this->template check<float>(product_case<__half>{m, n, k, f}, f.gap == 0 ? 1 : 0);
      this->template check<__nv_bfloat16>(product_case<__nv_bfloat16>{m, n, k, f}, f.gap == 0 ? 0 : -0.5);
    }
  }
}

TYPED_TEST(Gemm, BatchesOfHalves) {
  this->template check_batch<__half, float>(5, 3, 7, 3000, op::none, false);
  this->template check_batch<__half, float>(72, 40, 24, 5, op::trans, true);
  this->template check_batch<__nv_bfloat16, __nv_bfloat16>(33, 35, 11, 150, op::none, false);
  this->template check_batch<__half, float>(136, 200, 264, 7, op::none, false);
  this->template check_batch<__half, float>(1, 1, 4099, 300, op::trans, false);
}
#endif

TYPED_TEST(Gemm, Batches) {
  this->template check_batch<float, float>(4, 4, 4, 70000, op::none, false);
  this->template check_batch<float, float>(8, 12, 18, 2500, op::trans, true);
  this->template check_batch<double, double>(3, 5, 2, 1000, op::trans, false);
  this->template check_batch<float, float>(33, 70, 19, 40, op::none, true);
  this->template check_batch<double, double>(6, 7, 3000, 3, op::trans, false);
  for (const op op_b : {op::none, op::trans}) {
    this->template check_batch<__half, float>(1, 70, 300, 80, op_b, true);
    this->template check_batch<__half, float>(72, 1, 304, 80, op_b, false);
  }
}

// Such a batch runs as one taller product, unless its matrices have gaps between them.
TYPED_TEST(Gemm, BatchesThatShareTheRightOperand) {
  constexpr std::int64_t n = 19;
  constexpr std::int64_t k = 23;
  constexpr std::int64_t count = 41;
  for (const auto& [m, gap_a, gap_c] : {std::array<std::int64_t, 3>{5, 0, 0}, {5, 1, 0}, {5, 0, 2}, {1, 3, 2}}) {
    const std::int64_t stride_a = m * k + gap_a;
    const std::int64_t stride_c = m * n + gap_c;
    const auto a = random_integers<float>(count * stride_a, -2, 2, 1);
    const auto b = random_integers<float>(k * n, -2, 2, 2);
    auto expected = random_integers<float>(count * stride_c, -2, 2, 3);
    auto by_rows = this->upload(expected);
    auto by_cols = this->upload(expected);
    for (std::int64_t cell = 0; cell < count * m * n; ++cell) {
      const std::int64_t batch = cell / (m * n);
      for (std::int64_t step = 0; step < k; ++step)
        expected[batch * stride_c + cell % (m * n)] +=
            a[batch * stride_a + cell / n % m * k + step] * b[step * n + cell % n];
    }
    const auto left = this->upload(a);
    const auto right = this->upload(b);
    weft::blas::gemm_strided_batched(this->policy(), layout::row_major, op::none, op::none, m, n, k, 1, left.data(), k,
                                     stride_a, right.data(), n, 0, 1, by_rows.data(), n, stride_c, count);
    weft::blas::gemm_strided_batched(this->policy(), layout::col_major, op::none, op::none, n, m, k, 1, right.data(), n,
                                     0, left.data(), k, stride_a, 1, by_cols.data(), n, stride_c, count);
    EXPECT_TRUE(same_bits(by_rows.to_host(), expected)) << m << " rows, gaps of " << gap_a << " and " << gap_c;
    EXPECT_TRUE(same_bits(by_cols.to_host(), expected)) << m << " rows, gaps of " << gap_a << " and " << gap_c;
  }
}

TYPED_TEST(Gemm, MatricesOfABatchMayInterleave) {
  auto m = this->upload(std::vector<float>{1, 2, 0, 0, 3, 4, 0, 0});  // two 2 x 1 inputs, beside their outputs
  const auto three = this->upload(std::vector{3.0F});
  const auto run = [&](std::int64_t offset, std::int64_t stride_c) {
    weft::blas::gemm_strided_batched(this->policy(), layout::row_major, op::none, op::none, 2, 1, 1, 1, m.data(), 4, 1,
                                     three.data(), 1, 0, 0, m.data() + offset, 4, stride_c, 2);
  };
  EXPECT_EQ(error_message_of([&] { run(1, 1); }), "weft::blas::gemm_strided_batched: `c` overlaps `a`");
  EXPECT_EQ(error_message_of([&] { run(2, 2); }), "weft::blas::gemm_strided_batched: `c` overlaps `a`");
  EXPECT_EQ(error_message_of([&] { run(2, 0); }),
            "weft::blas::gemm_strided_batched: `stride_c` is 0, so the outputs overlap each other");
  run(2, 1);
  EXPECT_EQ(m.to_host(), (std::vector<float>{1, 2, 3, 6, 3, 4, 9, 12}));
}

TYPED_TEST(Gemm, Integers) {
  this->template check_integers<std::int8_t>();
  this->template check_integers<int>();
  this->template check_integers<std::int64_t>();
}

TYPED_TEST(Gemm, RoundsNothingLower) {
  constexpr std::int64_t n = 200;
  std::vector<float> identity(n * n);
  for (std::int64_t i = 0; i < n; ++i) identity[i * n + i] = 1;
  const std::vector<float> a(n * n, 1024.0001F);
  auto c = this->template poisoned<float>(n * n);
  weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, n, n, n, 1, this->upload(a).data(), n,
                   this->upload(identity).data(), n, 0, c.data(), n);
  EXPECT_TRUE(same_bits(c.to_host(), a));
}

TYPED_TEST(Gemm, EveryPrecisionIsExactOnShortNumbers) {
  for (const form& f : every_form()) {
    product_case<float> p{70, 45, 37, f};
    for (auto* operand : {&p.a, &p.b}) {
      for (float& element : operand->storage) element = std::round(element * 512) / 512;
    }
    for (const auto wanted : {weft::precision::ieee, weft::precision::split, weft::precision::tf32})
      this->template check<float>(p, 2, wanted);
  }
  auto c = this->upload(std::vector{1.0F});
  EXPECT_EQ(error_message_of([&] {
              weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, 1, 1, 0, 1, nullptr, 1, nullptr,
                               1, 0, c.data(), 1, weft::precision{7});
            }),
            "weft::blas::gemm: `precision` is 7, which is not one of its enum's values");
}

// It indexes its offsets, so a cell outside the matrix would be a wild read.
struct add_offsets_and_clip {
  const float* of_row;
  const float* of_col;

  WEFT_HOST_DEVICE float operator()(std::int64_t row, std::int64_t col, float value) const {
    const float sum = value + of_row[row] + of_col[col];
    return sum > 0 ? sum : 0;
  }
};

TYPED_TEST(Gemm, AnEpilogueSeesEachCellOnce) {
  for (const layout order : {layout::row_major, layout::col_major}) {
    for (const auto& [m, n, k] :
         {std::array<std::int64_t, 3>{3, 2, 0}, {1, 9, 4}, {131, 70, 19}, {64, 128, 8}, {10, 7, 4000}}) {
      const bool by_rows = order == layout::row_major;
      const auto a = random_integers<float>(m * k, -2, 2, 1);
      const auto b = random_integers<float>(k * n, -2, 2, 2);
      const auto of_row = random_integers<float>(m, -9, 9, 3);
      const auto of_col = random_integers<float>(n, -9, 9, 4);
      std::vector<float> expected(m * n);
      for (std::int64_t cell = 0; cell < m * n; ++cell) {
        const std::int64_t i = by_rows ? cell / n : cell % m;
        const std::int64_t j = by_rows ? cell % n : cell / m;
        float sum = 3 + of_row[i] + of_col[j];
        for (std::int64_t step = 0; step < k; ++step) sum -= 2 * a[i * k + step] * b[j * k + step];
        expected[cell] = std::max(0.0F, sum);
      }
      auto c = this->upload(std::vector<float>(m * n, 1));
      const std::int64_t leading = std::max<std::int64_t>(k, 1);
      weft::blas::gemm(
          this->policy(), order, by_rows ? op::none : op::trans, by_rows ? op::trans : op::none, m, n, k, -2,
          this->upload(a).data(), leading, this->upload(b).data(), leading, 3, c.data(), by_rows ? n : m,
          weft::linalg::epilogue{add_offsets_and_clip{this->upload(of_row).data(), this->upload(of_col).data()}});
      EXPECT_TRUE(same_bits(c.to_host(), expected)) << m << " x " << n << " x " << k;
    }
  }
}

struct shortest {
  WEFT_HOST_DEVICE int operator()(int a, int b) const { return a < b ? a : b; }
};

// It does not commute, and it would overflow on the semiring's zero.
struct one_then_twice {
  WEFT_HOST_DEVICE int operator()(int a, int b) const { return a + 2 * b; }
};

TYPED_TEST(Gemm, ASemiringKeepsItsOperandsInOrder) {
  namespace linalg = weft::linalg;
  constexpr int no_path = std::numeric_limits<int>::max();
  const linalg::semiring ring{shortest{}, one_then_twice{}, no_path};
  for (const auto& [m, n, k] : {std::array<std::int64_t, 3>{3, 2, 0}, {5, 7, 3}, {70, 131, 301}}) {
    const auto a = random_integers<int>(m * k, 1, 1000, 1);
    const auto b = random_integers<int>(k * n, 1, 1000, 2);
    std::vector<int> expected(m * n, no_path);
    for (std::int64_t i = 0; i < m * n * k; ++i)
      expected[i / k] = std::min(expected[i / k], a[i / k / n * k + i % k] + 2 * b[i % k * n + i / k % n]);

    auto left = weft::make_matrix<int>(this->policy(), m, k);
    auto right = weft::make_matrix<int>(this->policy(), k, n);
    auto out = weft::make_matrix<int>(this->policy(), m, n);
    auto transposed = weft::make_matrix<int>(this->policy(), n, m);
    weft::blas::copy(this->policy(), m * k, this->upload(a).data(), 1, left.data(), 1);
    weft::blas::copy(this->policy(), k * n, this->upload(b).data(), 1, right.data(), 1);
    linalg::matrix_product(this->policy(), left, right, linalg::transposed(transposed), ring);
    linalg::copy(this->policy(), linalg::transposed(transposed), out);
    EXPECT_EQ(out.to_host(), expected);

    const std::vector<int> caps(m * n, 90);
    weft::blas::copy(this->policy(), m * n, this->upload(caps).data(), 1, out.data(), 1);
    linalg::matrix_product(this->policy(), left, right, out, out, ring);
    for (int& length : expected) length = std::min(length, 90);
    EXPECT_EQ(out.to_host(), expected);
    EXPECT_EQ(
        error_message_of([&] { linalg::matrix_product(this->policy(), left, linalg::scaled(2, right), out, ring); }),
        "weft::linalg::matrix_product: `b` is scaled, which has no meaning in a semiring");
  }
}

}  // namespace
}  // namespace weft_test
