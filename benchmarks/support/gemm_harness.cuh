// A product of matrices in any type, as weft and cuBLAS each compute it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "support/blas_harness.cuh"

namespace weft_bench {

// Column-major, without gaps.
struct product_shape {
  int m;
  int n;
  int k;
  std::string ops = "NN";
  int count = 1;

  [[nodiscard]] int lda() const { return ops[0] == 'N' ? m : k; }
  [[nodiscard]] int ldb() const { return ops[1] == 'N' ? k : n; }
  [[nodiscard]] std::int64_t size_of_a() const { return std::int64_t{m} * k; }
  [[nodiscard]] std::int64_t size_of_b() const { return std::int64_t{k} * n; }
  [[nodiscard]] std::int64_t size_of_c() const { return std::int64_t{m} * n; }
  [[nodiscard]] std::string name() const { return ops + ", " + shape_name(m, n) + " × " + std::to_string(k); }
};

template <class T>
inline constexpr cudaDataType cuda_type = std::is_same_v<T, __half>                ? CUDA_R_16F
                                          : std::is_same_v<T, __nv_bfloat16>       ? CUDA_R_16BF
                                          : std::is_same_v<T, float>               ? CUDA_R_32F
                                          : std::is_same_v<T, double>              ? CUDA_R_64F
                                          : std::is_same_v<T, std::complex<float>> ? CUDA_C_32F
                                                                                   : CUDA_C_64F;

// The type of the scalars, and of the sums.
template <class T>
using sum_of = std::conditional_t<sizeof(T) == 2, float, T>;

template <class T, class... Precision>
void weft_product(const product_shape& s, const T* a, const T* b, T* c, Precision... wanted) {
  const auto [op_a, op_b] = std::pair(weft_op(s.ops[0]), weft_op(s.ops[1]));
  constexpr auto alpha = scalars<sum_of<T>>::alpha;
  if (s.count == 1)
    return weft::blas::gemm(weft::gpu, col_major, op_a, op_b, s.m, s.n, s.k, alpha, a, s.lda(), b, s.ldb(), 0, c, s.m,
                            wanted...);
  weft::blas::gemm_strided_batched(weft::gpu, col_major, op_a, op_b, s.m, s.n, s.k, alpha, a, s.lda(), s.size_of_a(), b,
                                   s.ldb(), s.size_of_b(), 0, c, s.m, s.size_of_c(), s.count, wanted...);
}

template <class T>
void cublas_product(const product_shape& s, const T* a, const T* b, T* c, bool in_tf32 = false) {
  using S = scalars<sum_of<T>>;
  constexpr cudaDataType type = cuda_type<T>;
  const auto [op_a, op_b] = std::pair(cublas_op(s.ops[0]), cublas_op(s.ops[1]));
  const cublasComputeType_t sums = in_tf32                                    ? CUBLAS_COMPUTE_32F_FAST_TF32
                                   : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                                              : CUBLAS_COMPUTE_32F;
  require(s.count == 1
              ? cublasGemmEx(cublas(), op_a, op_b, s.m, s.n, s.k, S::device_alpha(), a, type, s.lda(), b, type, s.ldb(),
                             S::device_zero(), c, type, s.m, sums, CUBLAS_GEMM_DEFAULT)
              : cublasGemmStridedBatchedEx(cublas(), op_a, op_b, s.m, s.n, s.k, S::device_alpha(), a, type, s.lda(),
                                           s.size_of_a(), b, type, s.ldb(), s.size_of_b(), S::device_zero(), c, type,
                                           s.m, s.size_of_c(), s.count, sums, CUBLAS_GEMM_DEFAULT));
}

}  // namespace weft_bench
