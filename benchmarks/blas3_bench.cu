// Level 3 of the BLAS, beside cuBLAS.
#include "blas_harness.cuh"

namespace weft_bench {
namespace {

template <class T>
void add_gemm(const std::string& group, int m, int n, int k, const std::string& ops = "NN") {
  const std::string shape = std::to_string(m) + " × " + std::to_string(n) + " × " + std::to_string(k);
  add_case({group + "/gemm " + ops + ", " + shape + " " + type_name<T>(), "cuBLAS"}, [=] {
    using S = scalars<T>;
    const numbers<T> a(std::int64_t{m} * k, 1);
    const numbers<T> b(std::int64_t{k} * n, 2);
    const int lda = ops[0] == 'N' ? m : k;
    const int ldb = ops[1] == 'N' ? k : n;
    return blas_contest<T>(
        std::int64_t{m} * n, k,
        [=](T* c) {
          weft::blas::gemm(weft::gpu, col_major, weft_op(ops[0]), weft_op(ops[1]), m, n, k, S::alpha, a.data(), lda,
                           b.data(), ldb, 0, c, m);
        },
        [=](T* c) {
          call_cublas<T>(std::make_tuple(cublasSgemm, cublasDgemm), cublas_op(ops[0]), cublas_op(ops[1]), m, n, k,
                         S::device_alpha(), a.data(), lda, b.data(), ldb, S::device_zero(), c, m);
        });
  });
}

}  // namespace

void add_blas3_cases() {
  add_gemm<float>("core", 4096, 4096, 4096);

  for (const char* ops : {"NT", "TN", "TT"}) add_gemm<float>("blas-3", 4096, 4096, 4096, ops);
  for (const int n : {127, 512, 1024, 1501, 2048, 3001, 4097, 8192}) add_gemm<float>("blas-3", n, n, n);
  add_gemm<float>("blas-3", 8192, 8192, 64);
  add_gemm<float>("blas-3", 8192, 16, 8192);
  add_gemm<float>("blas-3", 32, 32, 1 << 20);
  for (const int n : {1024, 4096}) add_gemm<double>("blas-3", n, n, n);
}

}  // namespace weft_bench
