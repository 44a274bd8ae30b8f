// A product of matrices in any type, as weft and cuBLAS each compute it.
#pragma once

#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <optional>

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
                                          : std::is_same_v<T, __nv_fp8_e4m3>       ? CUDA_R_8F_E4M3
                                          : std::is_same_v<T, std::int8_t>         ? CUDA_R_8I
                                          : std::is_same_v<T, std::int32_t>        ? CUDA_R_32I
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

// A product or a strided batch in cuBLASLt.
class lt_product {
 public:
  lt_product(const product_shape& s, cublasComputeType_t sums, cudaDataType scalar, cudaDataType in, cudaDataType out)
      : a_(layout(in, s, s.lda(), s.size_of_a(), s.stride_of_a())),
        b_(layout(in, s, s.ldb(), s.size_of_b(), s.size_of_b())),
        c_(layout(out, s, s.m, s.size_of_c(), s.size_of_c())) {
    require(cublasLtMatmulDescInit(&operation_, sums, scalar));
    set(CUBLASLT_MATMUL_DESC_TRANSA, cublas_op(s.ops[0]));
    set(CUBLASLT_MATMUL_DESC_TRANSB, cublas_op(s.ops[1]));
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    require(cublasLtMatmulDescSetAttribute(&operation_, attribute, static_cast<const void*>(&value), sizeof(Value)));
  }

  // The call with the best heuristic, if there is one. The scalars are on the host, and must outlive it.
  [[nodiscard]] std::optional<action> best(const void* alpha, const void* a, const void* b, const void* beta, void* c) {
    auto* const handle = reinterpret_cast<cublasLtHandle_t>(cublas());
    cublasLtMatmulPreferenceOpaque_t preference{};
    const std::size_t room = cublas_workspace().bytes();
    require(cublasLtMatmulPreferenceInit(&preference));
    require(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room,
                                                 sizeof(room)));
    cublasLtMatmulHeuristicResult_t chosen{};
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, &operation_, &a_, &b_, &c_, &c_, &preference, 1, &chosen, &found);
    if (found == 0) return std::nullopt;
    return [=, *this]() mutable {
      require(cublasLtMatmul(handle, &operation_, alpha, a, &a_, b, &b_, beta, c, &c_, c, &c_, &chosen.algo,
                             cublas_workspace().begin(), room, nullptr));
    };
  }

 private:
  static cublasLtMatrixLayoutOpaque_t layout(cudaDataType type, const product_shape& s, int rows, std::int64_t size,
                                             std::int64_t stride) {
    cublasLtMatrixLayoutOpaque_t made{};
    require(cublasLtMatrixLayoutInit(&made, type, rows, size / rows, rows));
    require(cublasLtMatrixLayoutSetAttribute(&made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &s.count, sizeof(s.count)));
    require(
        cublasLtMatrixLayoutSetAttribute(&made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof(stride)));
    return made;
  }

  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t a_, b_, c_;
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
    if (s_.has_pointers) return calls;
    lt_product described(s_, sums_, cuda_type<sum_of<T>>, type, type);
    if (const auto best = described.best(S::on_host().alpha, a_, b_, beta_in(S::on_host()), c_)) calls.push_back(*best);
    return calls;
  }

 private:
  [[nodiscard]] T** pointers(int operand) const { return pointers_.begin() + std::int64_t{operand} * s_.count; }
  [[nodiscard]] const sum_of<T>* beta_in(S given) const { return s_.adds_to_c ? given.beta : given.zero; }

  product_shape s_;
  T *a_, *b_, *c_;
  array<T*> pointers_;
  cublasComputeType_t sums_;
};

template <class T, class... Precision>
comparison product_comparison(const product_shape& s, Precision... wanted) {
  const numbers<T> a(s.size_of_a() * (s.shares_a ? 1 : s.count), 1);
  const numbers<T> b(s.size_of_b() * s.count, 2);
  const numbers<T> c(s.size_of_c() * s.count, 3);
  const bool in_tf32 = ((wanted == weft::precision::tf32) || ...);
  const product<T> operands(s, a.data(), b.data(), c.data(), in_tf32);
  const auto agree = [=] {
    // Sums grow with the root of their length. Their roundings grow no faster than the length.
    const double rounding = std::numeric_limits<real_of<sum_of<T>>>::epsilon();
    const double tolerance = 8 * rounding * s.k + (sizeof(T) == 2 ? 0x1p-5 : in_tf32 ? 0x1p-8 : 0) * std::sqrt(s.k);
    const numbers<T> expected(s.size_of_c() * s.count, 3);
    product<T>(s, a.data(), b.data(), expected.data(), in_tf32).by_cublas();
    operands.by_weft(wanted...);
    return nearly_equal(c.parts, expected.parts, tolerance);
  };
  return {[=] { operands.by_weft(wanted...); }, operands.peers(), agree};
}

}  // namespace weft_bench
