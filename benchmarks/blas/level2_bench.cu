// Level 2 of the BLAS, beside cuBLAS. On complex numbers, symmetric means Hermitian.
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace blas = weft::blas;
constexpr auto non_unit = blas::diag::non_unit;
constexpr const char* family = "BLAS 2";

struct gemv_shape {
  int m;
  int n;
  char op = 'N';
  int count = 1;

  [[nodiscard]] std::string name() const {
    return op + (", " + (count == 1 ? "" : size_name(count) + " of ")) + shape_name(m, n);
  }
};

template <class T>
comparison gemv_comparison(gemv_shape g) {
  const int k = g.op == 'N' ? g.n : g.m;
  const int outputs = g.op == 'N' ? g.m : g.n;
  const std::int64_t size = std::int64_t{g.m} * g.n;
  const numbers<T> a(size * g.count, 1);
  const numbers<T> x(std::int64_t{k} * g.count, 2);
  return blas_comparison<T>(
      {std::int64_t{outputs} * g.count}, k,
      [=](T* y) {
        constexpr auto alpha = scalars<T>::alpha_value;
        if (g.count == 1)
          return blas::gemv(weft::gpu, col_major, weft_op(g.op), g.m, g.n, alpha, a.data(), g.m, x.data(), 1, 0, y, 1);
        blas::gemv_strided_batched(weft::gpu, col_major, weft_op(g.op), g.m, g.n, alpha, a.data(), g.m, size, x.data(),
                                   1, k, 0, y, 1, outputs, g.count);
      },
      [=](T* y, scalars<T> s) {
        if (g.count == 1) {
          return call_cublas<T>(std::make_tuple(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv), cublas_op(g.op),
                                g.m, g.n, s.alpha, a.data(), g.m, x.data(), 1, s.zero, y, 1);
        }
        call_cublas<T>(std::make_tuple(cublasSgemvStridedBatched, cublasDgemvStridedBatched, cublasCgemvStridedBatched,
                                       cublasZgemvStridedBatched),
                       cublas_op(g.op), g.m, g.n, s.alpha, a.data(), g.m, size, x.data(), 1, k, s.zero, y, 1, outputs,
                       g.count);
      });
}

template <class T>
comparison ger_comparison(int m, int n) {
  const numbers<T> x(m, 1);
  const numbers<T> y(n, 2);
  return blas_comparison<T>(
      {std::int64_t{m} * n}, 1,
      [=](T* a) { blas::ger(weft::gpu, col_major, m, n, scalars<T>::alpha_value, x.data(), 1, y.data(), 1, a, m); },
      [=](T* a, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSger, cublasDger, cublasCgeru, cublasZgeru), m, n, s.alpha, x.data(), 1,
                       y.data(), 1, a, m);
      });
}

template <class T>
comparison gbmv_comparison(int n, int half_width, char op) {
  const int diagonals = 2 * half_width + 1;
  const numbers<T> a(std::int64_t{n} * diagonals, 1);
  const numbers<T> x(n, 2);
  return blas_comparison<T>(
      {n}, diagonals,
      [=](T* y) {
        blas::gbmv(weft::gpu, col_major, weft_op(op), n, n, half_width, half_width, scalars<T>::alpha_value, a.data(),
                   diagonals, x.data(), 1, 0, y, 1);
      },
      [=](T* y, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSgbmv, cublasDgbmv, cublasCgbmv, cublasZgbmv), cublas_op(op), n, n,
                       half_width, half_width, s.alpha, a.data(), diagonals, x.data(), 1, s.zero, y, 1);
      });
}

struct triangle_shape {
  int n;
  char uplo = 'L';
  char op = 'N';  // if the call has one
};

template <class T>
comparison symv_comparison(triangle_shape t) {
  const numbers<T> a(std::int64_t{t.n} * t.n, 1);
  const numbers<T> x(t.n, 2);
  return blas_comparison<T>(
      {t.n}, t.n,
      [=](T* y) {
        blas::hemv(weft::gpu, col_major, weft_uplo(t.uplo), t.n, scalars<T>::alpha_value, a.data(), t.n, x.data(), 1, 0,
                   y, 1);
      },
      [=](T* y, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSsymv, cublasDsymv, cublasChemv, cublasZhemv), cublas_uplo(t.uplo), t.n,
                       s.alpha, a.data(), t.n, x.data(), 1, s.zero, y, 1);
      });
}

template <class T>
comparison spmv_comparison(triangle_shape t) {
  const numbers<T> a(std::int64_t{t.n} * (t.n + 1) / 2, 1);
  const numbers<T> x(t.n, 2);
  return blas_comparison<T>(
      {t.n}, t.n,
      [=](T* y) {
        blas::hpmv(weft::gpu, col_major, weft_uplo(t.uplo), t.n, scalars<T>::alpha_value, a.data(), x.data(), 1, 0, y,
                   1);
      },
      [=](T* y, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSspmv, cublasDspmv, cublasChpmv, cublasZhpmv), cublas_uplo(t.uplo), t.n,
                       s.alpha, a.data(), x.data(), 1, s.zero, y, 1);
      });
}

template <class T>
comparison trmv_comparison(triangle_shape t) {
  const numbers<T> a(std::int64_t{t.n} * t.n, 1);
  return blas_comparison<T>(
      {t.n}, t.n,
      [=](T* x) {
        blas::trmv(weft::gpu, col_major, weft_uplo(t.uplo), weft_op(t.op), non_unit, t.n, a.data(), t.n, x, 1);
      },
      [=](T* x, scalars<T> /*unused*/) {
        call_cublas<T>(std::make_tuple(cublasStrmv, cublasDtrmv, cublasCtrmv, cublasZtrmv), cublas_uplo(t.uplo),
                       cublas_op(t.op), CUBLAS_DIAG_NON_UNIT, t.n, a.data(), t.n, x, 1);
      },
      true);
}

template <class T>
comparison trsv_comparison(triangle_shape t) {
  const auto a = with_heavy_diagonal<T>(t.n);
  return blas_comparison<T>(
      {t.n}, 1,
      [=](T* x) {
        blas::trsv(weft::gpu, col_major, weft_uplo(t.uplo), weft_op(t.op), non_unit, t.n, a.data(), t.n, x, 1);
      },
      [=](T* x, scalars<T> /*unused*/) {
        call_cublas<T>(std::make_tuple(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv), cublas_uplo(t.uplo),
                       cublas_op(t.op), CUBLAS_DIAG_NON_UNIT, t.n, a.data(), t.n, x, 1);
      },
      true);
}

template <class T>
comparison syr_comparison(triangle_shape t) {
  const numbers<T> x(t.n, 1);
  return blas_comparison<T>(
      {std::int64_t{t.n} * t.n}, 1,
      [=](T* a) {
        blas::her(weft::gpu, col_major, weft_uplo(t.uplo), t.n, scalars<T>::alpha_value, x.data(), 1, a, t.n);
      },
      [=](T* a, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSsyr, cublasDsyr, cublasCher, cublasZher), cublas_uplo(t.uplo), t.n,
                       s.alpha, x.data(), 1, a, t.n);
      });
}

template <class T>
constexpr std::array calls_on_triangles{std::pair{"symv", &symv_comparison<T>}, std::pair{"spmv", &spmv_comparison<T>},
                                        std::pair{"trmv", &trmv_comparison<T>}, std::pair{"trsv", &trsv_comparison<T>},
                                        std::pair{"syr", &syr_comparison<T>}};

void add_triangle_cases(std::size_t index) {
  const std::string call = calls_on_triangles<float>.at(index).first;
  add_blas_case<float>("blas-2/" + call + ", 16384 × 16384",
                       [=] { return calls_on_triangles<float>.at(index).second({16384}); });
  sweep_every_precision(family, call, 20, [=]<class T>(T /*zero*/, draws& random) {
    const triangle_shape t{random.log_uniform(1, 8192), random.letter("LU"),
                           random.letter(call.starts_with("tr") ? "NT" : "N")};
    return drawn_case{std::string{t.uplo, t.op} + ", " + shape_name(t.n, t.n),
                      [=] { return calls_on_triangles<T>.at(index).second(t); }};
  });
}

void sweep_general_matrices() {
  sweep_every_precision(family, "gemv", 80, []<class T>(T /*zero*/, draws& random) {
    const auto [m, n] = draw_matrix(random);
    const gemv_shape g{m, n, random.letter("NT")};
    return drawn_case{g.name(), [=] { return gemv_comparison<T>(g); }};
  });
  sweep_every_precision(family, "gemv_strided_batched", 40, []<class T>(T /*zero*/, draws& random) {
    const auto [m, n, count] =
        draw_sides<3>(random, [](auto sides) { return 1.0 * sides[0] * sides[1] * sides[2] <= max_swept_elements; });
    const gemv_shape g{m, n, random.letter("NT"), count};
    return drawn_case{g.name(), [=] { return gemv_comparison<T>(g); }};
  });
  sweep_every_precision(family, "ger", 30, []<class T>(T /*zero*/, draws& random) {
    const auto sides = draw_matrix(random);
    return drawn_case{shape_name(sides[0], sides[1]), [=] { return ger_comparison<T>(sides[0], sides[1]); }};
  });
  // cuBLAS takes seconds over a longer band.
  sweep_every_precision(family, "gbmv", 15, []<class T>(T /*zero*/, draws& random) {
    const int n = random.log_uniform(2, 1 << 15);
    const int half_width = random.log_uniform(1, std::min(n - 1, 1000));
    const char op = random.letter("NT");
    return drawn_case{op + (", n = " + std::to_string(n)) + ", " + std::to_string(2 * half_width + 1) + " diagonals of",
                      [=] { return gbmv_comparison<T>(n, half_width, op); }};
  });
}

}  // namespace

void add_blas2_cases() {
  const auto add_gemv = [](const std::string& group, gemv_shape g) {
    add_blas_case<float>(group + "/gemv " + g.name(), [=] { return gemv_comparison<float>(g); });
  };
  for (const char op : {'N', 'T'}) {
    add_gemv("core", {16384, 16384, op});
    add_gemv("blas-2", {64, 1 << 22, op});
    add_gemv("blas-2", {32, 32, op, 1 << 18});
  }
  add_blas_case<float>("blas-2/ger, 16384 × 16384", [] { return ger_comparison<float>(16384, 16384); });
  for (std::size_t index = 0; index < calls_on_triangles<float>.size(); ++index) add_triangle_cases(index);
  sweep_general_matrices();
}

}  // namespace weft_bench
