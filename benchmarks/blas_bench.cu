// The BLAS routines, beside cuBLAS. Matrices are column-major, so "T" is also the row-major case.
#include <cmath>
#include <limits>
#include <weft/blas.hpp>

#include "harness.cuh"

namespace weft_bench {
namespace {

using weft::blas::op;
constexpr auto col_major = weft::layout::col_major;

// cuBLAS at its best: scalars on the device, a workspace, and atomics allowed.
cublasHandle_t cublas() {
  static const array<char> workspace(std::int64_t{64} << 20);
  static cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    require(cublasCreate(&made));
    require(cublasSetPointerMode(made, CUBLAS_POINTER_MODE_DEVICE));
    require(cublasSetAtomicsMode(made, CUBLAS_ATOMICS_ALLOWED));
    require(cublasSetWorkspace(made, workspace.begin(), workspace.size()));
    return made;
  }();
  return handle;
}

template <class T>
struct scalars {
  static constexpr T alpha = 0.75;
  static constexpr T beta = -1.25;

  static const T* on_device(int index) {
    static const weft::device_vector<T> values{alpha, beta, 0};
    return values.data() + index;
  }
  static const T* device_alpha() { return on_device(0); }
  static const T* device_beta() { return on_device(1); }
  static const T* device_zero() { return on_device(2); }
};

template <class T, class Single, class Double>
auto for_type(Single single, Double twice) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return twice;
  }
}

op weft_op(char letter) { return letter == 'N' ? op::none : op::trans; }
cublasOperation_t cublas_op(char letter) { return letter == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T; }

// Both calls take their output. `depth` is the length of each sum, whose rounding errors grow with it.
template <class T, class Ours, class Peer>
contest blas_contest(std::int64_t outputs, std::int64_t depth, Ours ours, Peer peer) {
  const auto out = array<T>::random(outputs, 3);
  const auto agree = [=] {
    const auto expected = array<T>::random(outputs, 3);
    peer(expected.begin());
    ours(out.begin());
    return nearly_equal(out, expected, 4 * std::numeric_limits<T>::epsilon() * static_cast<double>(depth));
  };
  return {[=] { ours(out.begin()); }, {[=] { peer(out.begin()); }}, agree};
}

template <class T>
void add_axpy(const std::string& group, int n, int increment) {
  const std::string stride = increment == 1 ? "" : ", increment " + std::to_string(increment);
  add_case({group + "/axpy, " + size_name(n) + " " + type_name<T>() + stride, "cuBLAS"}, [=] {
    using S = scalars<T>;
    const auto x = array<T>::random(std::int64_t{n} * increment, 1);
    return blas_contest<T>(
        x.size(), 1, [=](T* y) { weft::blas::axpy(weft::gpu, n, S::alpha, x.begin(), increment, y, increment); },
        [=](T* y) {
          require(for_type<T>(cublasSaxpy, cublasDaxpy)(cublas(), n, S::device_alpha(), x.begin(), increment, y,
                                                        increment));
        });
  });
}

template <class T>
void add_geam(const std::string& group, int n, const std::string& ops) {
  const std::string shape = std::to_string(n) + " × " + std::to_string(n);
  add_case({group + "/matrix add " + ops + ", " + shape + " " + type_name<T>(), "cuBLAS"}, [=] {
    using S = scalars<T>;
    const auto a = array<T>::random(std::int64_t{n} * n, 1);
    const auto b = array<T>::random(std::int64_t{n} * n, 2);
    return blas_contest<T>(
        a.size(), 1,
        [=](T* c) {
          weft::blas::geam(weft::gpu, col_major, weft_op(ops[0]), weft_op(ops[1]), n, n, S::alpha, a.begin(), n,
                           S::beta, b.begin(), n, c, n);
        },
        [=](T* c) {
          require(for_type<T>(cublasSgeam, cublasDgeam)(cublas(), cublas_op(ops[0]), cublas_op(ops[1]), n, n,
                                                        S::device_alpha(), a.begin(), n, S::device_beta(), b.begin(), n,
                                                        c, n));
        });
  });
}

template <class T>
void add_gemv(const std::string& group, int m, int n) {
  const std::string input = ", " + std::to_string(m) + " × " + std::to_string(n) + " " + type_name<T>();
  for (const char letter : {'N', 'T'}) {
    add_case({(group + "/gemv " + letter).append(input), "cuBLAS"}, [=] {
      using S = scalars<T>;
      const auto a = array<T>::random(std::int64_t{m} * n, 1);
      const auto x = array<T>::random(letter == 'N' ? n : m, 2);
      return blas_contest<T>(
          letter == 'N' ? m : n, x.size(),
          [=](T* y) {
            weft::blas::gemv(weft::gpu, col_major, weft_op(letter), m, n, S::alpha, a.begin(), m, x.begin(), 1, 0, y,
                             1);
          },
          [=](T* y) {
            require(for_type<T>(cublasSgemv, cublasDgemv)(cublas(), cublas_op(letter), m, n, S::device_alpha(),
                                                          a.begin(), m, x.begin(), 1, S::device_zero(), y, 1));
          });
    });
  }
}

template <class T>
void add_gemm(const std::string& group, int m, int n, int k, const std::string& ops = "NN") {
  const std::string shape = std::to_string(m) + " × " + std::to_string(n) + " × " + std::to_string(k);
  add_case({group + "/gemm " + ops + ", " + shape + " " + type_name<T>(), "cuBLAS"}, [=] {
    using S = scalars<T>;
    const auto a = array<T>::random(std::int64_t{m} * k, 1);
    const auto b = array<T>::random(std::int64_t{k} * n, 2);
    const int lda = ops[0] == 'N' ? m : k;
    const int ldb = ops[1] == 'N' ? k : n;
    return blas_contest<T>(
        std::int64_t{m} * n, k,
        [=](T* c) {
          weft::blas::gemm(weft::gpu, col_major, weft_op(ops[0]), weft_op(ops[1]), m, n, k, S::alpha, a.begin(), lda,
                           b.begin(), ldb, 0, c, m);
        },
        [=](T* c) {
          require(for_type<T>(cublasSgemm, cublasDgemm)(cublas(), cublas_op(ops[0]), cublas_op(ops[1]), m, n, k,
                                                        S::device_alpha(), a.begin(), lda, b.begin(), ldb,
                                                        S::device_zero(), c, m));
        });
  });
}

}  // namespace

void add_blas_cases() {
  add_geam<float>("core", 16384, "NN");
  add_axpy<float>("core", 1 << 28, 1);
  add_gemv<float>("core", 16384, 16384);
  add_gemm<float>("core", 4096, 4096, 4096);

  for (const char* ops : {"NT", "TT"}) add_geam<float>("blas", 16384, ops);
  add_geam<float>("blas", 16383, "NT");
  add_geam<float>("blas", 1001, "NT");
  add_geam<double>("blas", 16384, "NT");
  add_axpy<float>("blas", 100003, 1);
  add_axpy<float>("blas", 1 << 26, 2);
  add_axpy<double>("blas", 1 << 28, 1);
  for (const int n : {1001, 4096, 16383}) add_gemv<float>("blas", n, n);
  add_gemv<float>("blas", 1 << 22, 64);
  add_gemv<float>("blas", 64, 1 << 22);
  add_gemv<double>("blas", 16384, 16384);
  for (const char* ops : {"NT", "TN", "TT"}) add_gemm<float>("blas", 4096, 4096, 4096, ops);
  for (const int n : {127, 512, 1024, 1501, 2048, 3001, 4097, 8192}) add_gemm<float>("blas", n, n, n);
  add_gemm<float>("blas", 8192, 8192, 64);
  add_gemm<float>("blas", 8192, 16, 8192);
  add_gemm<float>("blas", 32, 32, 1 << 20);
  for (const int n : {1024, 4096}) add_gemm<double>("blas", n, n, n);
}

}  // namespace weft_bench
