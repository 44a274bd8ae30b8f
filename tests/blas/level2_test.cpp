#include <limits>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/matrices.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_fp16.h>
#endif

// The reference testers try every option on tiny matrices in column-major order. These add many tiles, and both orders.
namespace weft_test {
namespace {

namespace blas = weft::blas;
using blas::diag;
using blas::layout;
using blas::op;
using blas::uplo;

WEFT_TYPED_SUITE(BlasLevel2, policies);

// One way to store a triangle, and the vectors beside it.
template <class T>
struct triangle_case {
  enum storage : std::uint8_t { full, packed, banded };
  storage form;
  layout order;
  uplo half;
  std::int64_t n;
  std::int64_t k;
  int variant;  // picks the options that are not tried in every combination

  stored_matrix<T> a = make();
  stored_matrix<T> x = stored_matrix<T>::random_vector(n, variant % 4 == 3 ? -2 : 1, 2);
  stored_matrix<T> y = stored_matrix<T>::random_vector(n, variant % 5 == 4 ? -3 : 1, 3);

  [[nodiscard]] stored_matrix<T> make() const {
    const bool upper = half == uplo::upper;
    const bool along_rows = order == layout::row_major;
    if (form == full) return stored_matrix<T>::random_triangle(n, upper, along_rows, variant % 3);
    if (form == packed) return stored_matrix<T>::random_packed(n, upper, along_rows);
    return stored_matrix<T>::random_band(n, n, upper ? 0 : k, upper ? k : 0, along_rows, variant % 3);
  }
};

// Calls `test(triangle_case)` for every precision, form, order and triangle.
template <class Test>
void for_every_triangle(bool with_bands, const Test& test) {
  in_every_precision([&]<class T>(T /*zero*/) {
    using Case = triangle_case<T>;
    int variant = 0;
    const auto in_every_order = [&](typename Case::storage form, std::int64_t n, std::int64_t k) {
      for (const layout order : {layout::row_major, layout::col_major}) {
        for (const uplo half : {uplo::upper, uplo::lower}) {
          SCOPED_TRACE(testing::Message() << "form " << +form << ", n " << n << ", k " << k << ", variant " << variant);
          test(Case{form, order, half, n, k, variant++});
        }
      }
      ++variant;
    };
    for (const std::int64_t n : {1, 31, 129, 530}) {
      in_every_order(Case::full, n, 0);
      in_every_order(Case::packed, n, 0);
    }
    if (!with_bands) return;
    for (const auto& [n, k] : {std::pair{5, 9}, {700, 0}, {1500, 1}, {900, 37}, {600, 150}})
      in_every_order(Case::banded, n, k);
  });
}

// What a call makes of the stored elements.
struct meaning {
  op operation = op::none;
  bool mirrors = false;
  bool hermitian = false;
  bool unit_diagonal = false;
};

// alpha * a * x + beta * y
template <class T>
auto shaped_answer(T alpha, const stored_matrix<T>& a, meaning read, const stored_matrix<T>& x, T beta,
                   const stored_matrix<T>& y) {
  // After a heavy diagonal, each light term rounds a sum of the full magnitude.
  const auto longest_row = static_cast<long double>(std::min(x.rows, a.below + a.above + 1));
  std::vector<exact_sum<T>> sums(y.rows, {.roundings = 8 + std::sqrt(longest_row)});
  const auto add = [&](std::int64_t i, std::int64_t j, exact_t<T> element) {
    sums[i].add(exact_t<T>(alpha) * element * x(j, 0));
  };
  a.for_each_stored([&](std::int64_t i, std::int64_t j) {
    exact_t<T> element = conjugate_if(read.operation == op::conj_trans, a(i, j));
    if (i == j && read.hermitian) element = std::real(element);
    if (i == j && read.unit_diagonal) element = 1;
    read.operation == op::none ? add(i, j, element) : add(j, i, element);
    if (i != j && read.mirrors) add(j, i, conjugate_if(read.hermitian, element));
  });
  for (std::int64_t i = 0; i < y.rows && beta != T(); ++i) sums[i].add(exact_t<T>(beta) * y(i, 0));
  return [sums](std::int64_t i, std::int64_t /*j*/) { return sums[i]; };
}

TYPED_TEST(BlasLevel2, SymmetricAndHermitianProducts) {
  for_every_triangle(true, [&]<class T>(const triangle_case<T>& c) {
    const bool hermitian = c.variant % 3 != 0;
    const T alpha = number<T>(1.5, -1);
    const T beta = c.variant % 2 == 0 ? T() : number<T>(-2, 0.5);
    const auto a = this->upload(c.a.storage, c.variant % 2);
    const auto x = this->upload(c.x.storage);
    auto y = beta == T() ? this->template poisoned<T>(c.y.storage.size()) : this->upload(c.y.storage);
    const auto call = [&](auto symmetric_call, auto hermitian_call, auto... matrix) {
      (hermitian ? hermitian_call : symmetric_call)(this->policy(), c.order, c.half, c.n, matrix..., x.data(),
                                                    c.x.row_stride, beta, y.data(), c.y.row_stride);
    };
    if (c.form == c.full) call(blas::symv<TypeParam, T>, blas::hemv<TypeParam, T>, alpha, a.data(), c.a.leading);
    if (c.form == c.packed) call(blas::spmv<TypeParam, T>, blas::hpmv<TypeParam, T>, alpha, a.data());
    if (c.form == c.banded) call(blas::sbmv<TypeParam, T>, blas::hbmv<TypeParam, T>, c.k, alpha, a.data(), c.a.leading);
    EXPECT_TRUE(matches(y.to_host(), c.y, shaped_answer(alpha, c.a, {op::none, true, hermitian}, c.x, beta, c.y)));
  });
}

// A unit diagonal holds NaN. Any other outweighs its row and column, so the system is well conditioned.
template <class T>
stored_matrix<T> solvable(stored_matrix<T> a, diag diagonal) {
  const auto width = static_cast<real_of<T>>(std::min(a.rows, a.below + a.above + 1));
  a.for_each_stored([&](std::int64_t i, std::int64_t j) {
    T& element = a.storage[a.at(i, j)];
    element = i != j ? element / width : diagonal == diag::unit ? not_a_number<T>() : element + T(3);
  });
  return a;
}

template <class Policy, class T>
void call_triangular(const Policy& policy, bool solves, const triangle_case<T>& c, op operation, diag diagonal,
                     const T* a, T* x) {
  const auto call = [&](auto product, auto solve, auto... matrix) {
    (solves ? solve : product)(policy, c.order, c.half, operation, diagonal, c.n, matrix..., x, c.x.row_stride);
  };
  if (c.form == c.full) call(blas::trmv<Policy, T>, blas::trsv<Policy, T>, a, c.a.leading);
  if (c.form == c.packed) call(blas::tpmv<Policy, T>, blas::tpsv<Policy, T>, a);
  if (c.form == c.banded) call(blas::tbmv<Policy, T>, blas::tbsv<Policy, T>, c.k, a, c.a.leading);
}

TYPED_TEST(BlasLevel2, TriangularProductsAndSolves) {
  for_every_triangle(true, [&]<class T>(const triangle_case<T>& c) {
    const diag diagonal = c.variant % 3 == 0 ? diag::unit : diag::non_unit;
    const stored_matrix<T> a = solvable(c.a, diagonal);
    const auto stored = this->upload(a.storage, c.variant % 2);
    for (const op operation : {op::none, c.variant % 2 == 0 ? op::trans : op::conj_trans}) {
      const meaning read{.operation = operation, .unit_diagonal = diagonal == diag::unit};
      auto product = this->upload(c.x.storage);
      call_triangular(this->policy(), false, c, operation, diagonal, stored.data(), product.data());
      EXPECT_TRUE(matches(product.to_host(), c.x, shaped_answer<T>(1, a, read, c.x, 0, c.x)));

      auto solution = this->upload(c.x.storage);
      call_triangular(this->policy(), true, c, operation, diagonal, stored.data(), solution.data());
      stored_matrix<T> found = c.x;
      found.storage = solution.to_host();
      EXPECT_TRUE(matches(c.x.storage, c.x, shaped_answer<T>(1, a, read, found, 0, c.x)));
    }
  });
}

TYPED_TEST(BlasLevel2, GeneralBands) {
  in_every_precision([&]<class T>(T /*zero*/) {
    for (const auto& [m, n, kl, ku] : {std::array{1, 1, 0, 0},
                                       {3, 900, 1, 2},
                                       {900, 3, 2, 1},
                                       {2000, 1900, 16, 16},
                                       {300, 700, 0, 400},
                                       {1100, 800, 70, 3},
                                       {40, 50, 60, 60},
                                       {sizeof(T) == 4 ? 35000 : 400, 35100, 30, 22}}) {
      for (const layout order : {layout::row_major, layout::col_major}) {
        const auto a = stored_matrix<T>::random_band(m, n, kl, ku, order == layout::row_major, kl % 3);
        for (const op operation : {op::none, op::conj_trans}) {
          const auto x = stored_matrix<T>::random_vector(operation == op::none ? n : m, ku == 3 ? -2 : 1, 2);
          const auto y = stored_matrix<T>::random_vector(operation == op::none ? m : n, ku == 2 ? 3 : 1, 3);
          auto out = this->upload(y.storage);
          blas::gbmv(this->policy(), order, operation, m, n, kl, ku, 2, this->upload(a.storage).data(), a.leading,
                     this->upload(x.storage).data(), x.row_stride, -0.5, out.data(), y.row_stride);
          EXPECT_TRUE(matches(out.to_host(), y, shaped_answer<T>(2, a, {operation}, x, -0.5, y))) << m << " x " << n;
        }
      }
    }
  });
}

TYPED_TEST(BlasLevel2, UpdatesOfTriangles) {
  for_every_triangle(false, [&]<class T>(const triangle_case<T>& c) {
    const bool hermitian = c.variant % 3 != 0;
    const auto x = this->upload(c.x.storage);
    const auto y = this->upload(c.y.storage);
    for (const int rank : {1, 2}) {
      const T alpha = number<T>(1.5, hermitian && rank == 1 ? 0 : -1);
      auto a = this->upload(c.a.storage, c.variant % 2);
      const auto call = [&](auto update, auto scale, auto... rest) {
        update(this->policy(), c.order, c.half, c.n, scale, x.data(), c.x.row_stride, rest...);
      };
      if (c.form == c.full && rank == 1) {
        hermitian ? call(blas::her<TypeParam, T>, 1.5, a.data(), c.a.leading)
                  : call(blas::syr<TypeParam, T>, alpha, a.data(), c.a.leading);
      } else if (rank == 1) {
        hermitian ? call(blas::hpr<TypeParam, T>, 1.5, a.data()) : call(blas::spr<TypeParam, T>, alpha, a.data());
      } else if (c.form == c.full) {
        call(hermitian ? blas::her2<TypeParam, T> : blas::syr2<TypeParam, T>, alpha, y.data(), c.y.row_stride, a.data(),
             c.a.leading);
      } else {
        call(hermitian ? blas::hpr2<TypeParam, T> : blas::spr2<TypeParam, T>, alpha, y.data(), c.y.row_stride,
             a.data());
      }
      const auto product = [&](std::int64_t i, std::int64_t j) {
        return exact_t<T>(alpha) * c.x(i, 0) * conjugate_if(hermitian, (rank == 1 ? c.x : c.y)(j, 0));
      };
      EXPECT_TRUE(matches(a.to_host(), c.a,
                          [&](std::int64_t i, std::int64_t j) {
                            exact_sum<T> sum;
                            sum.add(hermitian && i == j ? std::real(c.a(i, j)) : c.a(i, j));
                            sum.add(product(i, j));
                            if (rank == 2) sum.add(conjugate_if(hermitian, product(j, i)));
                            return sum;
                          }))
          << "rank " << rank;
    }
  });
}

TYPED_TEST(BlasLevel2, GeneralUpdates) {
  in_every_precision([&]<class T>(T /*zero*/) {
    for (const auto& [m, n] : {std::pair{1, 1}, {1, 5000}, {5000, 1}, {3001, 7}, {37, 1100}, {260, 257}}) {
      for (const layout order : {layout::row_major, layout::col_major}) {
        const bool conjugates = m % 2 == 1;
        const auto a = stored_matrix<T>::random(m, n, order == layout::row_major, n % 3, 1);
        const auto x = stored_matrix<T>::random_vector(m, n == 7 ? -2 : 1, 2);
        const auto y = stored_matrix<T>::random_vector(n, m == 37 ? 3 : 1, 3);
        const T alpha = number<T>(-2, 0.5);
        auto out = this->upload(a.storage);
        (conjugates ? blas::gerc<TypeParam, T> : blas::ger<TypeParam, T>)(this->policy(), order, m, n, alpha,
                                                                          this->upload(x.storage).data(), x.row_stride,
                                                                          this->upload(y.storage).data(), y.row_stride,
                                                                          out.data(), a.leading);
        EXPECT_TRUE(matches(out.to_host(), a,
                            [&](std::int64_t i, std::int64_t j) {
                              exact_sum<T> sum;
                              sum.add(a(i, j));
                              sum.add(exact_t<T>(alpha) * x(i, 0) * conjugate_if(conjugates, y(j, 0)));
                              return sum;
                            }))
            << m << " x " << n;
      }
    }
  });
}

// An element that is not stored is absent, not a zero that would turn an infinity into NaN.
TYPED_TEST(BlasLevel2, AnInfinityReachesOnlyTheRowsThatUseIt) {
  constexpr std::int64_t n = 300;
  constexpr std::int64_t infinite_index = 170;
  const auto a = this->upload(std::vector<float>(n * n, 1));
  std::vector<float> values(n, 1);
  values[infinite_index] = std::numeric_limits<float>::infinity();
  const auto finite_after = [&](auto call, auto... matrix) {
    auto x = this->upload(values);
    call(this->policy(), layout::col_major, uplo::lower, op::none, diag::non_unit, n, matrix..., x.data(), 1);
    return std::ranges::count_if(x.to_host(), [](float value) { return std::isfinite(value); });
  };
  EXPECT_EQ(finite_after(blas::trmv<TypeParam, float>, a.data(), n), infinite_index);
  EXPECT_EQ(finite_after(blas::trsv<TypeParam, float>, a.data(), n), infinite_index);
  EXPECT_EQ(finite_after(blas::tbmv<TypeParam, float>, 2, a.data(), n), n - 3);
  EXPECT_EQ(finite_after(blas::tbmv<TypeParam, float>, 60, a.data(), n), n - 61);
}

TYPED_TEST(BlasLevel2, SolvesExactlyWhereDivisionIsExact) {
  constexpr std::int64_t n = 3000;
  const auto solution = random_integers<float>(n, -9, 9);
  const auto whole = random_integers<float>(n * n, -2, 2);
  for (const float size : {1.0F, 0x1p-140F}) {  // the reciprocal of a subnormal overflows
    std::vector<float> a = whole;
    std::vector<float> b(n);
    for (std::int64_t i = 0; i < n; ++i) {
      a[i * n + i] = static_cast<float>(i % 97 + 3);
      for (std::int64_t j = 0; j <= i; ++j) b[i] += a[i * n + j] * solution[j];
      for (std::int64_t j = 0; j <= i && i % 500 == 7; ++j) a[i * n + j] *= size;
      if (i % 500 == 7) b[i] *= size;
    }
    auto x = this->upload(b);
    blas::trsv(this->policy(), layout::row_major, uplo::lower, op::none, diag::non_unit, n, this->upload(a).data(), n,
               x.data(), 1);
    EXPECT_EQ(x.to_host(), solution);
  }
}

TYPED_TEST(BlasLevel2, BatchesMatchSingleProducts) {
  for (const auto& [m, n, count] : {std::array{1, 1, 1}, {8, 8, 300}, {5, 33, 70}, {64, 200, 9}, {3, 20000, 2}}) {
    for (const op operation : {op::none, op::trans}) {
      const std::int64_t rows = operation == op::none ? m : n;
      const std::int64_t cols = operation == op::none ? n : m;
      const std::int64_t size = std::int64_t{m} * n;
      const std::int64_t step = m % 2 == 0 ? 1 : -1;
      const auto a = random_integers<float>(size * count, -3, 3);
      const auto x = random_integers<float>(cols * count, -3, 3, 2);
      const auto y = random_integers<float>(rows * count, -3, 3, 3);
      auto expected = y;
      for (std::int64_t i = 0; i < count; ++i) {
        blas::gemv(weft::seq, layout::col_major, operation, m, n, 2, &a[i * size], m, &x[i * cols], step, 3,
                   &expected[i * rows], step);
      }
      const auto matrices = this->upload(a);
      const auto inputs = this->upload(x);
      auto outputs = this->upload(y);
      blas::gemv_strided_batched(this->policy(), layout::col_major, operation, m, n, 2, matrices.data(), m, size,
                                 inputs.data(), step, cols, 3, outputs.data(), step, rows, count);
      EXPECT_TRUE(same_bits(outputs.to_host(), expected)) << m << " x " << n;

      outputs = this->upload(y);
      const auto backwards = [&]<class T>(T* first, std::int64_t stride, int batch_size) {
        std::vector<T*> pointers(batch_size);
        for (int i = 0; i < batch_size; ++i) pointers[i] = first + (batch_size - 1 - i) * stride;
        return this->upload(pointers);
      };
      blas::gemv_batched(this->policy(), layout::col_major, operation, m, n, 2,
                         backwards(matrices.data(), size, count).data(), m,
                         backwards(inputs.data(), cols, count).data(), step, 3,
                         backwards(outputs.data(), rows, count).data(), step, count);
      EXPECT_TRUE(same_bits(outputs.to_host(), expected)) << m << " x " << n;
    }
  }
}

TYPED_TEST(BlasLevel2, ABatchWithZeroAlphaReadsNoInput) {
  auto y = this->upload(std::vector{1.0F, 2.0F, 3.0F, 4.0F});
  const float* null = nullptr;
  blas::gemv_strided_batched(this->policy(), layout::row_major, op::none, 2, 9, 0, null, 9, 18, null, 1, 9, 2, y.data(),
                             2, 1, 2);
  EXPECT_EQ(y.to_host(), (std::vector{2.0F, 4.0F, 6.0F, 8.0F}));
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(BlasLevel2, BatchesOfHalvesSumInFloat) {
  constexpr std::int64_t n = 5000;
  const auto ones = this->upload(std::vector<__half>(8 * n, __half(1.0F)));
  for (const layout order : {layout::row_major, layout::col_major}) {
    auto y = this->template poisoned<float>(24);
    blas::gemv_strided_batched(this->policy(), order, op::none, 8, n, 0.5, ones.data(),
                               order == layout::row_major ? n : 8, 0, ones.data(), 1, n, 0, y.data(), 1, 8, 3);
    EXPECT_EQ(y.to_host(), std::vector<float>(24, 2500));
  }
}
#endif

TYPED_TEST(BlasLevel2, GivesTheSameBitsOnEveryRun) {
  constexpr std::int64_t n = 2000;
  const auto a =
      this->upload(solvable(stored_matrix<float>::random_triangle(n, false, false, 0), diag::non_unit).storage);
  const auto x = this->upload(random_values<float>(n));
  const auto run = [&] {
    auto y = this->template poisoned<float>(n);
    blas::symv(this->policy(), layout::col_major, uplo::lower, n, 1, a.data(), n, x.data(), 1, 0, y.data(), 1);
    blas::trsv(this->policy(), layout::col_major, uplo::lower, op::trans, diag::non_unit, n, a.data(), n, y.data(), 1);
    return y.to_host();
  };
  const auto first = run();
  for (int again = 0; again < 5; ++again) EXPECT_TRUE(same_bits(run(), first));
}

TYPED_TEST(BlasLevel2, AVectorMayLieInTheOtherTriangle) {
  auto whole =
      this->upload(std::vector<float>{2, 6, 12, 1, 3, 0, 0, 0, 0});  // the lower 2 x 2 ends before its row does
  blas::trsv(this->policy(), layout::row_major, uplo::lower, op::none, diag::non_unit, 2, whole.data(), 3,
             whole.data() + 1, 1);
  EXPECT_EQ(front_of(whole, 5), (std::vector<float>{2, 3, 3, 1, 3}));
  EXPECT_EQ(error_message_of([&] {
              blas::trsv(this->policy(), layout::row_major, uplo::upper, op::none, diag::non_unit, 2, whole.data(), 3,
                         whole.data() + 1, 1);
            }),
            "weft::blas::trsv: `x` overlaps `a`");
}

TYPED_TEST(BlasLevel2, NamesTheBadArgument) {
  const auto policy = this->policy();
  auto memory = this->upload(std::vector<float>(20, 1));
  float* a = memory.data();
  float* y = a + 12;
  constexpr auto order = layout::col_major;
  EXPECT_EQ(error_message_of([&] { blas::gbmv(policy, order, op::none, 2, 2, 1, 1, 1, a, 2, a, 1, 0, y, 1); }),
            "weft::blas::gbmv: `lda` is 2, but must be at least 3");
  EXPECT_EQ(error_message_of([&] { blas::sbmv(policy, order, uplo::lower, 2, -1, 1, a, 2, a, 1, 0, y, 1); }),
            "weft::blas::sbmv: `k` is -1, but must be at least 0");
  EXPECT_EQ(error_message_of([&] { blas::spmv(policy, order, uplo{'U'}, 2, 1, a, a, 1, 0, y, 1); }),
            "weft::blas::spmv: `half` is 85, which is not one of its enum's values");
  EXPECT_EQ(error_message_of([&] { blas::spmv(policy, order, uplo::upper, 5, 1, a, a, 1, 0, y, 1); }),
            "weft::blas::spmv: `y` overlaps `ap`");
  EXPECT_EQ(error_message_of([&] { blas::symv(policy, order, uplo::upper, 2, 1, a, 2, y + 1, 1, 0, y, 1); }),
            "weft::blas::symv: `y` overlaps `x`");
  EXPECT_EQ(error_message_of([&] { blas::syr2(policy, order, uplo::upper, 2, 1, y, 1, a, 1, a, 2); }),
            "weft::blas::syr2: `a` overlaps `y`");
  EXPECT_EQ(error_message_of(
                [&] { blas::gemv_strided_batched(policy, order, op::none, 2, 2, 1, a, 2, 4, a, 1, 0, 0, y, 1, 1, 2); }),
            "weft::blas::gemv_strided_batched: `stride_y` is 1, so the outputs overlap each other");
  EXPECT_EQ(error_message_of(
                [&] { blas::gemv_strided_batched(policy, order, op::none, 2, 2, 1, a, 2, 4, a, 1, 0, 0, y, 1, 2, 4); }),
            "weft::blas::gemv_strided_batched: `y` overlaps `a`");
  EXPECT_EQ(memory.to_host(), std::vector<float>(20, 1));
}

}  // namespace
}  // namespace weft_test
