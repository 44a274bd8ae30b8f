// Level 2 of the BLAS, beside cuBLAS. Triangles are lower ones, and on complex numbers, symmetric means Hermitian.
#include <weft/views.hpp>

#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace blas = weft::blas;
constexpr auto lower = blas::uplo::lower;
constexpr auto non_unit = blas::diag::non_unit;
constexpr cublasFillMode_t cublas_lower = CUBLAS_FILL_MODE_LOWER;

template <class T>
case_info beside_cublas(const std::string& call, int m, int n, const std::string& group = "blas-2") {
  return {group + "/" + call + ", " + shape_name(m, n) + " " + precision_name<T>(), "cuBLAS"};
}

template <class T>
void add_gemv(const std::string& group, int m, int n) {
  for (const char letter : {'N', 'T'}) {
    add_case(beside_cublas<T>(std::string("gemv ") + letter, m, n, group), [=] {
      using S = scalars<T>;
      const int k = letter == 'N' ? n : m;
      const numbers<T> a(std::int64_t{m} * n, 1);
      const numbers<T> x(k, 2);
      return blas_comparison<T>(
          letter == 'N' ? m : n, k,
          [=](T* y) {
            blas::gemv(weft::gpu, col_major, weft_op(letter), m, n, S::alpha, a.data(), m, x.data(), 1, 0, y, 1);
          },
          [=](T* y) {
            call_cublas<T>(std::make_tuple(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv), cublas_op(letter), m, n,
                           S::device_alpha(), a.data(), m, x.data(), 1, S::device_zero(), y, 1);
          });
    });
  }
}

void add_batched_gemv(int n) {
  const int count = (1 << 28) / (n * n);
  for (const char letter : {'N', 'T'}) {
    add_case(beside_cublas<float>(size_name(count) + " of gemv " + letter, n, n), [=] {
      using S = scalars<float>;
      const std::int64_t size = std::int64_t{n} * n;
      const numbers<float> a(size * count, 1);
      const numbers<float> x(std::int64_t{n} * count, 2);
      return blas_comparison<float>(
          std::int64_t{n} * count, n,
          [=](float* y) {
            blas::gemv_strided_batched(weft::gpu, col_major, weft_op(letter), n, n, S::alpha, a.data(), n, size,
                                       x.data(), 1, n, 0, y, 1, n, count);
          },
          [=](float* y) {
            require(cublasSgemvStridedBatched(cublas(), cublas_op(letter), n, n, S::device_alpha(), a.data(), n, size,
                                              x.data(), 1, n, S::device_zero(), y, 1, n, count));
          });
    });
  }
}

template <class T>
void add_symmetric_products(int n) {
  using S = scalars<T>;
  add_case(beside_cublas<T>("symv", n, n), [=] {
    const numbers<T> a(std::int64_t{n} * n, 1);
    const numbers<T> x(n, 2);
    return blas_comparison<T>(
        n, n, [=](T* y) { blas::hemv(weft::gpu, col_major, lower, n, S::alpha, a.data(), n, x.data(), 1, 0, y, 1); },
        [=](T* y) {
          call_cublas<T>(std::make_tuple(cublasSsymv, cublasDsymv, cublasChemv, cublasZhemv), cublas_lower, n,
                         S::device_alpha(), a.data(), n, x.data(), 1, S::device_zero(), y, 1);
        });
  });
  add_case(beside_cublas<T>("spmv", n, n), [=] {
    const numbers<T> a(std::int64_t{n} * (n + 1) / 2, 1);
    const numbers<T> x(n, 2);
    return blas_comparison<T>(
        n, n, [=](T* y) { blas::hpmv(weft::gpu, col_major, lower, n, S::alpha, a.data(), x.data(), 1, 0, y, 1); },
        [=](T* y) {
          call_cublas<T>(std::make_tuple(cublasSspmv, cublasDspmv, cublasChpmv, cublasZhpmv), cublas_lower, n,
                         S::device_alpha(), a.data(), x.data(), 1, S::device_zero(), y, 1);
        });
  });
}

template <class T>
void add_triangular(int n, char letter) {
  add_case(beside_cublas<T>(std::string("trmv ") + letter, n, n), [=] {
    const numbers<T> a(std::int64_t{n} * n, 1);
    return blas_comparison<T>(
        n, n, [=](T* x) { blas::trmv(weft::gpu, col_major, lower, weft_op(letter), non_unit, n, a.data(), n, x, 1); },
        [=](T* x) {
          call_cublas<T>(std::make_tuple(cublasStrmv, cublasDtrmv, cublasCtrmv, cublasZtrmv), cublas_lower,
                         cublas_op(letter), CUBLAS_DIAG_NON_UNIT, n, a.data(), n, x, 1);
        },
        true);
  });
  add_case(beside_cublas<T>(std::string("trsv ") + letter, n, n), [=] {
    const numbers<T> a(std::int64_t{n} * n, 1);
    weft::fill(weft::gpu, weft::views::stride(a.parts, (n + 1) * parts_of<T>),
               3 * std::sqrt(n));  // keeps it well conditioned
    return blas_comparison<T>(
        n, 1, [=](T* x) { blas::trsv(weft::gpu, col_major, lower, weft_op(letter), non_unit, n, a.data(), n, x, 1); },
        [=](T* x) {
          call_cublas<T>(std::make_tuple(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv), cublas_lower,
                         cublas_op(letter), CUBLAS_DIAG_NON_UNIT, n, a.data(), n, x, 1);
        },
        true);
  });
}

template <class T>
void add_updates(int n) {
  using S = scalars<T>;
  add_case(beside_cublas<T>("ger", n, n), [=] {
    const numbers<T> x(n, 1);
    const numbers<T> y(n, 2);
    return blas_comparison<T>(
        std::int64_t{n} * n, 1,
        [=](T* a) { blas::ger(weft::gpu, col_major, n, n, S::alpha, x.data(), 1, y.data(), 1, a, n); },
        [=](T* a) {
          call_cublas<T>(std::make_tuple(cublasSger, cublasDger, cublasCgeru, cublasZgeru), n, n, S::device_alpha(),
                         x.data(), 1, y.data(), 1, a, n);
        });
  });
  add_case(beside_cublas<T>("syr", n, n), [=] {
    const numbers<T> x(n, 1);
    return blas_comparison<T>(
        std::int64_t{n} * n, 1, [=](T* a) { blas::her(weft::gpu, col_major, lower, n, S::alpha, x.data(), 1, a, n); },
        [=](T* a) {
          call_cublas<T>(std::make_tuple(cublasSsyr, cublasDsyr, cublasCher, cublasZher), cublas_lower, n,
                         S::device_alpha(), x.data(), 1, a, n);
        });
  });
}

// cuBLAS takes seconds over a long band, so it checks only the first rows, and the peer is a copy of as many bytes.
template <class T>
void add_gbmv(int n, int half_width, char letter) {
  const int diagonals = 2 * half_width + 1;
  const std::string input =
      ", n = " + size_name(n) + ", " + std::to_string(diagonals) + " diagonals of " + precision_name<T>();
  add_case({std::string("blas-2/gbmv ") + letter + input, "a copy"}, [=] {
    using S = scalars<T>;
    constexpr int checked = 3000;
    const numbers<T> a(std::int64_t{n} * diagonals, 1);
    const numbers<T> x(n, 2);
    const numbers<T> y(n, 3);
    const action ours = [=] {
      blas::gbmv(weft::gpu, col_major, weft_op(letter), n, n, half_width, half_width, S::alpha, a.data(), diagonals,
                 x.data(), 1, 0, y.data(), 1);
    };
    const auto agree = [=] {
      const int side = checked + half_width;
      const numbers<T> expected(side, 4);
      call_cublas<T>(std::make_tuple(cublasSgbmv, cublasDgbmv, cublasCgbmv, cublasZgbmv), cublas_op(letter), side, side,
                     half_width, half_width, S::device_alpha(), a.data(), diagonals, x.data(), 1, S::device_zero(),
                     expected.data(), 1);
      ours();
      return nearly_equal(y.parts.first(checked * parts_of<T>), expected.parts,
                          8 * std::numeric_limits<real_of<T>>::epsilon() * diagonals);
    };
    return comparison{ours, {copy_moving(a.parts.bytes() + 2 * x.parts.bytes())}, agree};
  });
}

}  // namespace

void add_blas2_cases() {
  constexpr int n = 16384;
  add_gemv<float>("core", n, n);

  in_every_precision([]<class T>(T /*zero*/) {
    if constexpr (precision_index<T> > 0) add_gemv<T>("blas-2", n, n);
    add_gemv<T>("blas-2", 1 << 22, 64);
    add_gemv<T>("blas-2", 64, 1 << 22);
    add_symmetric_products<T>(n);
    for (const char letter : {'N', 'T'}) add_triangular<T>(n, letter);
    add_updates<T>(n);
    for (const char letter : {'N', 'T'}) add_gbmv<T>(1 << 22, 16, letter);
  });
  for (const int side : {1001, 4096, 16383}) {
    add_gemv<float>("blas-2", side, side);
    add_symmetric_products<float>(side);
    add_triangular<float>(side, 'N');
    add_updates<float>(side);
  }
  add_gbmv<float>(1 << 25, 1, 'N');
  add_gbmv<float>(1 << 20, 100, 'N');
  add_gbmv<float>(1 << 18, 500, 'N');
  for (const int side : {8, 32, 256}) add_batched_gemv(side);
}

}  // namespace weft_bench
