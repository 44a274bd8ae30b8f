// Level 1 of the BLAS, and sums and transposes of matrices, beside cuBLAS.
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace blas = weft::blas;

template <class T>
std::string vector_name(const std::string& call, int n) {
  return call + ", " + size_name(n) + " " + precision_name<T>();
}

template <class T>
void add_axpy(const std::string& group, int n, int increment) {
  const std::string stride = increment == 1 ? "" : ", increment " + std::to_string(increment);
  add_case({vector_name<T>(group + "/axpy", n) + stride, "cuBLAS"}, [=] {
    using S = scalars<T>;
    const numbers<T> x(std::int64_t{n} * increment, 1);
    return blas_comparison<T>(
        std::int64_t{n} * increment, 1,
        [=](T* y) { blas::axpy(weft::gpu, n, S::alpha, x.data(), increment, y, increment); },
        [=](T* y) {
          call_cublas<T>(std::make_tuple(cublasSaxpy, cublasDaxpy, cublasCaxpy, cublasZaxpy), n, S::device_alpha(),
                         x.data(), increment, y, increment);
        });
  });
}

template <class T>
void add_scal_and_rot(int n) {
  using S = scalars<T>;
  add_case({vector_name<T>("blas-1/scal", n), "cuBLAS"}, [=] {
    return blas_comparison<T>(
        n, 1, [=](T* x) { blas::scal(weft::gpu, n, S::alpha, x, 1); },
        [=](T* x) {
          call_cublas<T>(std::make_tuple(cublasSscal, cublasDscal, cublasCscal, cublasZscal), n, S::device_alpha(), x,
                         1);
        });
  });
  if constexpr (precision_index<T> == 0) {
    add_case({vector_name<T>("blas-1/rot", n), "cuBLAS"}, [=] {
      return blas_comparison<T>(
          std::int64_t{2} * n, 1, [=](T* x) { blas::rot(weft::gpu, n, x, 1, x + n, 1, S::alpha, S::beta); },
          [=](T* x) { require(cublasSrot(cublas(), n, x, 1, x + n, 1, S::device_alpha(), S::device_beta())); });
    });
  }
}

// Both calls take their two inputs, of positive numbers, and the place of their result.
template <class T, class Result, class Ours, class Peer>
void add_sum(const std::string& call, int n, Ours ours, Peer peer) {
  add_case({vector_name<T>("blas-1/" + call, n), "cuBLAS"}, [=] {
    const numbers<T> x(n, 1, 0);
    const numbers<T> y(call.starts_with("dot") ? n : 1, 2, 0);
    const numbers<Result> result(1, 3);
    const action run_ours = [=] { ours(x.data(), y.data(), weft::into(result.data())); };
    const action run_peer = [=] { peer(x.data(), y.data(), result.data()); };
    const auto agree = [=] {
      const numbers<Result> expected(1, 4);
      peer(x.data(), y.data(), expected.data());
      run_ours();
      return nearly_equal(result.parts, expected.parts, 0, sum_tolerance) ||
             (parts_of<Result> == 2 &&
              nearly_equal(result.parts, expected.parts, n * sum_tolerance / 100));  // the real part cancels
    };
    return comparison{run_ours, {run_peer}, agree};
  });
}

template <class T>
void add_sums(int n) {
  using R = real_of<T>;
  add_sum<T, T>(
      "dot", n, [=](T* x, T* y, auto sum) { blas::dot(weft::gpu, n, x, 1, y, 1, sum); },
      [=](T* x, T* y, T* sum) {
        call_cublas<T>(std::make_tuple(cublasSdot, cublasDdot, cublasCdotu, cublasZdotu), n, x, 1, y, 1, sum);
      });
  add_sum<T, R>(
      "nrm2", n, [=](T* x, T* /*y*/, auto norm) { blas::nrm2(weft::gpu, n, x, 1, norm); },
      [=](T* x, T* /*y*/, R* norm) {
        call_cublas<T>(std::make_tuple(cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2), n, x, 1, norm);
      });
  add_sum<T, R>(
      "asum", n, [=](T* x, T* /*y*/, auto sum) { blas::asum(weft::gpu, n, x, 1, sum); },
      [=](T* x, T* /*y*/, R* sum) {
        call_cublas<T>(std::make_tuple(cublasSasum, cublasDasum, cublasScasum, cublasDzasum), n, x, 1, sum);
      });
  add_case({vector_name<T>("blas-1/iamax", n), "cuBLAS"}, [=] {
    const numbers<T> x(n, 1);
    const auto places = std::make_shared<weft::device_vector<int>>(2);
    const action ours = [=] { blas::iamax(weft::gpu, n, x.data(), 1, weft::into(places->data())); };
    const action peer = [=] {
      call_cublas<T>(std::make_tuple(cublasIsamax, cublasIdamax, cublasIcamax, cublasIzamax), n, x.data(), 1,
                     places->data() + 1);
    };
    const auto agree = [=] {
      ours();
      peer();
      const std::vector<int> found = places->to_host();
      return found[0] + 1 == found[1];
    };
    return comparison{ours, {peer}, agree};
  });
}

// With one letter in `ops`, there is no second matrix.
template <class T>
void add_geam(const std::string& group, int n, const std::string& ops) {
  const bool adds = ops.size() == 2;
  add_case({group + (adds ? "/matrix add " + ops : "/transpose") + ", " + shape_name(n, n) + " " + precision_name<T>(),
            "cuBLAS"},
           [=] {
             using S = scalars<T>;
             const numbers<T> a(std::int64_t{n} * n, 1);
             const numbers<T> b = adds ? numbers<T>(std::int64_t{n} * n, 2) : a;
             return blas_comparison<T>(
                 std::int64_t{n} * n, 1,
                 [=](T* c) {
                   blas::geam(weft::gpu, col_major, weft_op(ops.front()), weft_op(ops.back()), n, n, S::alpha, a.data(),
                              n, adds ? S::beta : 0, b.data(), n, c, n);
                 },
                 [=](T* c) {
                   call_cublas<T>(std::make_tuple(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam),
                                  cublas_op(ops.front()), cublas_op(ops.back()), n, n, S::device_alpha(), a.data(), n,
                                  adds ? S::device_beta() : S::device_zero(), b.data(), n, c, n);
                 });
           });
}

}  // namespace

void add_blas1_cases() {
  constexpr int n = 1 << 28;
  add_geam<float>("core", 16384, "NN");
  add_axpy<float>("core", n, 1);

  in_every_precision([]<class T>(T /*zero*/) {
    add_scal_and_rot<T>(n);
    if constexpr (precision_index<T> > 0) add_axpy<T>("blas-1", n, 1);
    add_sums<T>(n);
    add_geam<T>("blas-1", 16384, "T");
  });
  add_axpy<float>("blas-1", 100003, 1);
  add_axpy<float>("blas-1", 1 << 26, 2);
  for (const int shorter : {1001, 1000003}) add_sums<float>(shorter);
  add_geam<float>("blas-1", 16383, "T");
  for (const char* ops : {"NT", "TT"}) add_geam<float>("blas-1", 16384, ops);
  add_geam<float>("blas-1", 16383, "NT");
  add_geam<float>("blas-1", 1001, "NT");
  add_geam<double>("blas-1", 16384, "NT");
}

}  // namespace weft_bench
