// Level 3 of the BLAS on symmetric and triangular matrices, beside cuBLAS. Triangles are lower ones, on the left, and
// work in place.
#include <weft/views.hpp>

#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

template <class T>
void add_symmetric_products(int m, int n) {
  using S = scalars<T>;
  constexpr auto half = weft::blas::uplo::lower;
  const std::string input = ", " + shape_name(m, n) + " " + precision_name<T>();
  add_case({"blas-3/syrk" + input, "cuBLAS"}, [=] {
    const numbers<T> a(std::int64_t{m} * n, 1);
    return blas_comparison<T>(
        std::int64_t{m} * m, n,
        [=](T* c) {
          weft::blas::syrk(weft::gpu, col_major, half, weft::blas::op::none, m, n, S::alpha, a.data(), m, 0, c, m);
        },
        [=](T* c) {
          call_cublas<T>(std::make_tuple(cublasSsyrk, cublasDsyrk), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, m, n,
                         S::device_alpha(), a.data(), m, S::device_zero(), c, m);
        });
  });
  add_case({"blas-3/symm" + input, "cuBLAS"}, [=] {
    const numbers<T> a(std::int64_t{m} * m, 1);
    const numbers<T> b(std::int64_t{m} * n, 2);
    return blas_comparison<T>(
        std::int64_t{m} * n, m,
        [=](T* c) {
          weft::blas::symm(weft::gpu, col_major, weft::blas::side::left, half, m, n, S::alpha, a.data(), m, b.data(), m,
                           0, c, m);
        },
        [=](T* c) {
          call_cublas<T>(std::make_tuple(cublasSsymm, cublasDsymm), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, m, n,
                         S::device_alpha(), a.data(), m, b.data(), m, S::device_zero(), c, m);
        });
  });
}

template <class T>
void add_triangular_products(int m, int n) {
  const std::string input = ", " + shape_name(m, n) + " " + precision_name<T>();
  const auto ours = [=](auto routine, const T* a, T* b) {
    using namespace weft::blas;
    routine(weft::gpu, col_major, side::left, uplo::lower, op::none, diag::non_unit, m, n, 1, a, m, b, m);
  };
  const auto peer = [=](const auto& routines, const T* a, T* b, auto... output) {
    call_cublas<T>(routines, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, m, n,
                   scalars<T>::device_one(), a, m, b, m, output...);
  };
  add_case({"blas-3/trmm" + input, "cuBLAS"}, [=] {
    const numbers<T> a(std::int64_t{m} * m, 1);
    return blas_comparison<T>(
        std::int64_t{m} * n, m, [=](T* b) { ours([](auto... all) { weft::blas::trmm(all...); }, a.data(), b); },
        [=](T* b) { peer(std::make_tuple(cublasStrmm, cublasDtrmm), a.data(), b, b, m); }, true);
  });
  add_case({"blas-3/trsm" + input, "cuBLAS"}, [=] {
    const numbers<T> a(std::int64_t{m} * m, 1);
    weft::fill(weft::gpu, weft::views::stride(a.parts, m + 1), 3 * std::sqrt(m));  // keeps it well conditioned
    return blas_comparison<T>(
        std::int64_t{m} * n, 1, [=](T* b) { ours([](auto... all) { weft::blas::trsm(all...); }, a.data(), b); },
        [=](T* b) { peer(std::make_tuple(cublasStrsm, cublasDtrsm), a.data(), b); }, true);
  });
}

template <class T>
void add_structured_products(int m, int n) {
  add_symmetric_products<T>(m, n);
  add_triangular_products<T>(m, n);
}

}  // namespace

void add_blas3_cases() {
  add_structured_products<double>(8192, 8192);
  add_structured_products<double>(8192, 64);
  add_structured_products<double>(1001, 1001);
  add_structured_products<float>(8192, 8192);
}

}  // namespace weft_bench
