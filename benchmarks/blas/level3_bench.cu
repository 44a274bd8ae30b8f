// Level 3 of the BLAS on symmetric and triangular matrices, beside cuBLAS.
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace blas = weft::blas;

// The general matrix is m x n, after `op` in a rank-k update.
struct structured_shape {
  int m;
  int n;
  char side = 'L';
  char uplo = 'L';
  char op = 'N';

  [[nodiscard]] int order() const { return side == 'L' ? m : n; }
  [[nodiscard]] std::int64_t size() const { return std::int64_t{m} * n; }
  [[nodiscard]] blas::side weft_side() const { return side == 'L' ? blas::side::left : blas::side::right; }
  [[nodiscard]] cublasSideMode_t cublas_side() const { return side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
};

template <class T>
comparison syrk_comparison(structured_shape t) {
  const numbers<T> a(t.size(), 1);
  const int lda = t.op == 'N' ? t.m : t.n;
  const auto ours = [=](T* c) {
    blas::syrk(weft::gpu, col_major, weft_uplo(t.uplo), weft_op(t.op), t.m, t.n, scalars<T>::alpha_value, a.data(), lda,
               0, c, t.m);
  };
  const auto beside_calls_of = [=](int terms) {
    return blas_comparison<T>({std::int64_t{t.m} * t.m}, t.n, ours, [=](T* c, scalars<T> s) {
      for (std::int64_t k = 0; k < t.n; k += terms)
        call_cublas<T>(std::make_tuple(cublasSsyrk, cublasDsyrk, cublasCsyrk, cublasZsyrk), cublas_uplo(t.uplo),
                       cublas_op(t.op), t.m, std::min(terms, static_cast<int>(t.n - k)), s.alpha,
                       a.data() + k * (t.op == 'N' ? lda : 1), lda, k == 0 ? s.zero : s.one, c, t.m);
    });
  };
  // One call of cuBLAS is timed. Its sums of a million squares drift, so the expected answer comes from shorter calls.
  constexpr int accurate_terms = 1 << 16;
  comparison calls = beside_calls_of(t.n);
  if (t.n > accurate_terms) calls.agree = beside_calls_of(accurate_terms).agree;
  return calls;
}

template <class T>
comparison symm_comparison(structured_shape t) {
  const numbers<T> a(std::int64_t{t.order()} * t.order(), 1);
  const numbers<T> b(t.size(), 2);
  return blas_comparison<T>(
      {t.size()}, t.order(),
      [=](T* c) {
        blas::symm(weft::gpu, col_major, t.weft_side(), weft_uplo(t.uplo), t.m, t.n, scalars<T>::alpha_value, a.data(),
                   t.order(), b.data(), t.m, 0, c, t.m);
      },
      [=](T* c, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm), t.cublas_side(),
                       cublas_uplo(t.uplo), t.m, t.n, s.alpha, a.data(), t.order(), b.data(), t.m, s.zero, c, t.m);
      });
}

// Both work in place.
template <class T>
comparison trmm_comparison(structured_shape t) {
  const numbers<T> a(std::int64_t{t.order()} * t.order(), 1);
  return blas_comparison<T>(
      {t.size()}, t.order(),
      [=](T* b) {
        blas::trmm(weft::gpu, col_major, t.weft_side(), weft_uplo(t.uplo), weft_op(t.op), blas::diag::non_unit, t.m,
                   t.n, 1, a.data(), t.order(), b, t.m);
      },
      [=](T* b, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm), t.cublas_side(),
                       cublas_uplo(t.uplo), cublas_op(t.op), CUBLAS_DIAG_NON_UNIT, t.m, t.n, s.one, a.data(), t.order(),
                       b, t.m, b, t.m);
      },
      true);
}

template <class T>
comparison trsm_comparison(structured_shape t) {
  const auto a = with_heavy_diagonal<T>(t.order());
  return blas_comparison<T>(
      {t.size()}, 1,
      [=](T* b) {
        blas::trsm(weft::gpu, col_major, t.weft_side(), weft_uplo(t.uplo), weft_op(t.op), blas::diag::non_unit, t.m,
                   t.n, 1, a.data(), t.order(), b, t.m);
      },
      [=](T* b, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm), t.cublas_side(),
                       cublas_uplo(t.uplo), cublas_op(t.op), CUBLAS_DIAG_NON_UNIT, t.m, t.n, s.one, a.data(), t.order(),
                       b, t.m);
      },
      true);
}

template <class T>
constexpr std::array structured_calls{std::pair{"syrk", &syrk_comparison<T>}, std::pair{"symm", &symm_comparison<T>},
                                      std::pair{"trmm", &trmm_comparison<T>}, std::pair{"trsm", &trsm_comparison<T>}};

structured_shape draw_shape(draws& random, const std::string& call) {
  const auto [order, other] = draw_sides<2>(random, [](auto sides) {
    return 1.0 * sides[0] * std::max(sides[0], sides[1]) <= max_swept_elements &&
           1.0 * sides[0] * sides[0] * sides[1] <= max_swept_products;
  });
  const char side = random.letter(call == "syrk" ? "L" : "LR");
  return {side == 'L' ? order : other, side == 'L' ? other : order, side, random.letter("LU"),
          random.letter(call == "symm" ? "N" : "NT")};
}

}  // namespace

void add_blas3_cases() {
  for (std::size_t i = 0; i < structured_calls<float>.size(); ++i) {
    const std::string call = structured_calls<float>.at(i).first;
    for (const int n : {8192, 64, 1})
      add_blas_case<double>("blas-3/" + call + ", " + shape_name(8192, n),
                            [=] { return structured_calls<double>.at(i).second({8192, n}); });
    sweep_every_precision("The rest of BLAS 3", call, 35, [=]<class T>(T /*zero*/, draws& random) {
      const structured_shape t = draw_shape(random, call);
      return drawn_case{std::string{t.side, t.uplo, t.op} + ", " + shape_name(t.m, t.n),
                        [=] { return structured_calls<T>.at(i).second(t); }};
    });
  }
}

}  // namespace weft_bench
