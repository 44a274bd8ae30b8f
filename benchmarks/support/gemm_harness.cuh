// A product of matrices in any type, as weft and cuBLAS each compute it.
#pragma once

#include <cublasLt.h>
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
  bool has_pointers = false;  // in place of strides
  bool shares_a = false;
  bool adds_to_c = false;

  [[nodiscard]] int lda() const { return ops[0] == 'N' ? m : k; }
  [[nodiscard]] int ldb() const { return ops[1] == 'N' ? k : n; }
  [[nodiscard]] std::int64_t size_of_a() const { return std::int64_t{m} * k; }
  [[nodiscard]] std::int64_t size_of_b() const { return std::int64_t{k} * n; }
  [[nodiscard]] std::int64_t size_of_c() const { return std::int64_t{m} * n; }
  [[nodiscard]] std::int64_t stride_of_a() const { return shares_a ? 0 : size_of_a(); }

  [[nodiscard]] std::string name() const {
    const std::string batch = size_name(count) + (has_pointers ? " pointers to " : " of ");
    return ops + ", " + (count == 1 ? "" : batch) + shape_name(m, n) + " × " + std::to_string(k) +
           (shares_a ? " that share A" : "") + (adds_to_c ? " plus C" : "");
  }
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

template <class T>
struct member_of_batch {
  T* first;
  std::int64_t stride;
  __device__ T* operator()(std::int64_t i) const { return first + i * stride; }
};

// The operands of a product or a batch, which the caller owns.
template <class T>
class product {
  using S = scalars<sum_of<T>>;
  static constexpr cudaDataType type = cuda_type<T>;

 public:
  product(const product_shape& shape, T* a, T* b, T* c, bool in_tf32 = false)
      : s_(shape),
        a_(a),
        b_(b),
        c_(c),
        pointers_(shape.has_pointers ? 3 * shape.count : 0),
        sums_(in_tf32                   ? CUBLAS_COMPUTE_32F_FAST_TF32
              : sizeof(real_of<T>) == 8 ? CUBLAS_COMPUTE_64F
                                        : CUBLAS_COMPUTE_32F) {
    if (!s_.has_pointers) return;
    const std::array<member_of_batch<T>, 3> members{{{a, s_.stride_of_a()}, {b, s_.size_of_b()}, {c, s_.size_of_c()}}};
    for (int i = 0; i < 3; ++i) weft::tabulate(weft::gpu, pointers(i), pointers(i + 1), members.at(i));
  }

  template <class... Precision>
  void by_weft(Precision... wanted) const {
    const auto [op_a, op_b] = std::pair(weft_op(s_.ops[0]), weft_op(s_.ops[1]));
    const auto beta = s_.adds_to_c ? S::beta_value : 0;
    if (s_.has_pointers) {
      weft::blas::gemm_batched(weft::gpu, col_major, op_a, op_b, s_.m, s_.n, s_.k, S::alpha_value, pointers(0),
                               s_.lda(), pointers(1), s_.ldb(), beta, pointers(2), s_.m, s_.count, wanted...);
    } else if (s_.count > 1) {
      weft::blas::gemm_strided_batched(weft::gpu, col_major, op_a, op_b, s_.m, s_.n, s_.k, S::alpha_value, a_, s_.lda(),
                                       s_.stride_of_a(), b_, s_.ldb(), s_.size_of_b(), beta, c_, s_.m, s_.size_of_c(),
                                       s_.count, wanted...);
    } else {
      weft::blas::gemm(weft::gpu, col_major, op_a, op_b, s_.m, s_.n, s_.k, S::alpha_value, a_, s_.lda(), b_, s_.ldb(),
                       beta, c_, s_.m, wanted...);
    }
  }

  void by_cublas(S given = S::on_device()) const {
    const auto [op_a, op_b] = std::pair(cublas_op(s_.ops[0]), cublas_op(s_.ops[1]));
    const auto untyped = [&](int operand) { return reinterpret_cast<void* const*>(pointers(operand)); };
    if (s_.has_pointers) {
      require(cublasGemmBatchedEx(cublas(), op_a, op_b, s_.m, s_.n, s_.k, given.alpha, untyped(0), type, s_.lda(),
                                  untyped(1), type, s_.ldb(), beta_in(given), untyped(2), type, s_.m, s_.count, sums_,
                                  CUBLAS_GEMM_DEFAULT));
    } else if (s_.count > 1) {
      require(cublasGemmStridedBatchedEx(cublas(), op_a, op_b, s_.m, s_.n, s_.k, given.alpha, a_, type, s_.lda(),
                                         s_.stride_of_a(), b_, type, s_.ldb(), s_.size_of_b(), beta_in(given), c_, type,
                                         s_.m, s_.size_of_c(), s_.count, sums_, CUBLAS_GEMM_DEFAULT));
    } else {
      require(cublasGemmEx(cublas(), op_a, op_b, s_.m, s_.n, s_.k, given.alpha, a_, type, s_.lda(), b_, type, s_.ldb(),
                           beta_in(given), c_, type, s_.m, sums_, CUBLAS_GEMM_DEFAULT));
    }
  }

  // cuBLAS in both pointer modes, and cuBLASLt's best heuristic if it has one.
  [[nodiscard]] std::vector<action> peers() const {
    auto calls = in_both_pointer_modes<sum_of<T>>([*this](S given) { by_cublas(given); });
    if (!s_.has_pointers) add_cublaslt(calls);
    return calls;
  }

 private:
  [[nodiscard]] T** pointers(int operand) const { return pointers_.begin() + std::int64_t{operand} * s_.count; }
  [[nodiscard]] const sum_of<T>* beta_in(S given) const { return s_.adds_to_c ? given.beta : given.zero; }

  [[nodiscard]] cublasLtMatrixLayoutOpaque_t layout(int rows, std::int64_t size, std::int64_t stride) const {
    cublasLtMatrixLayoutOpaque_t made{};
    require(cublasLtMatrixLayoutInit(&made, type, rows, size / rows, rows));
    require(cublasLtMatrixLayoutSetAttribute(&made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &s_.count, sizeof(s_.count)));
    require(
        cublasLtMatrixLayoutSetAttribute(&made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride)));
    return made;
  }

  void add_cublaslt(std::vector<action>& calls) const {
    auto* const handle = reinterpret_cast<cublasLtHandle_t>(cublas());
    cublasLtMatmulDescOpaque_t operation{};
    require(cublasLtMatmulDescInit(&operation, sums_, cuda_type<sum_of<T>>));
    for (const int i : {0, 1}) {
      const cublasOperation_t op = cublas_op(s_.ops[i]);
      require(cublasLtMatmulDescSetAttribute(
          &operation, i == 0 ? CUBLASLT_MATMUL_DESC_TRANSA : CUBLASLT_MATMUL_DESC_TRANSB, &op, sizeof(op)));
    }
    auto a = layout(s_.lda(), s_.size_of_a(), s_.stride_of_a());
    auto b = layout(s_.ldb(), s_.size_of_b(), s_.size_of_b());
    auto c = layout(s_.m, s_.size_of_c(), s_.size_of_c());
    cublasLtMatmulPreferenceOpaque_t preference{};
    const std::size_t room = cublas_workspace().bytes();
    require(cublasLtMatmulPreferenceInit(&preference));
    require(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room,
                                                 sizeof(room)));
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, &operation, &a, &b, &c, &c, &preference, 1, &best, &found);
    if (found == 0) return;
    calls.emplace_back([=, *this]() mutable {
      require(cublasLtMatmul(handle, &operation, S::on_host().alpha, a_, &a, b_, &b, beta_in(S::on_host()), c_, &c, c_,
                             &c, &best.algo, cublas_workspace().begin(), room, nullptr));
    });
  }

  product_shape s_;
  T *a_, *b_, *c_;
  array<T*> pointers_;
  cublasComputeType_t sums_;
};

}  // namespace weft_bench
