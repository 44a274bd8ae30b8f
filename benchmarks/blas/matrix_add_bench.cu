// Sums and transposes of matrices, beside cuBLAS.
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

// The result is m x n. With one letter in `ops`, there is no second matrix.
template <class T>
comparison geam_comparison(int m, int n, const std::string& ops) {
  using S = scalars<T>;
  const bool adds = ops.size() == 2;
  const std::int64_t size = std::int64_t{m} * n;
  const numbers<T> a(size, 1);
  const numbers<T> b = adds ? numbers<T>(size, 2) : a;
  const int lda = ops.front() == 'N' ? m : n;
  const int ldb = ops.back() == 'N' ? m : n;
  return blas_comparison<T>(
      {size}, 1,
      [=](T* c) {
        weft::blas::geam(weft::gpu, col_major, weft_op(ops.front()), weft_op(ops.back()), m, n, S::alpha_value,
                         a.data(), lda, adds ? S::beta_value : 0, b.data(), ldb, c, m);
      },
      [=](T* c, S s) {
        call_cublas<T>(std::make_tuple(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam), cublas_op(ops.front()),
                       cublas_op(ops.back()), m, n, s.alpha, a.data(), lda, adds ? s.beta : s.zero, b.data(), ldb, c,
                       m);
      });
}

void add_geam(const std::string& group, int m, int n, const std::string& ops) {
  add_blas_case<float>(group + (ops == "T" ? "/transpose, " : "/matrix add " + ops + ", ") + shape_name(m, n),
                       [=] { return geam_comparison<float>(m, n, ops); });
}

}  // namespace

void add_matrix_add_cases() {
  add_geam("core", 16384, 16384, "NN");
  add_geam("blas-1", 16384, 16384, "NT");
  add_geam("blas-1", 16384, 16384, "T");
  add_geam("blas-1", 1 << 22, 17, "T");
  add_geam("blas-1", 17, 1 << 22, "T");
  sweep_every_precision("BLAS 1, matrix add", "geam", 80, []<class T>(T /*zero*/, draws& random) {
    const auto sides = draw_matrix(random);
    const std::string ops = random.chance(0.4) ? "T" : std::string{random.letter("NT"), random.letter("NT")};
    return drawn_case{ops + ", " + shape_name(sides[0], sides[1]),
                      [=] { return geam_comparison<T>(sides[0], sides[1], ops); }};
  });
}

}  // namespace weft_bench
