// Level 1 of the BLAS, beside cuBLAS.
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

namespace blas = weft::blas;

struct vector_shape {
  int n;
  int shift = 0;
  int increment = 1;

  [[nodiscard]] extent storage() const { return {std::int64_t{n} * increment, shift}; }

  template <class T>
  [[nodiscard]] numbers<T> random(std::uint64_t seed, double low = -1) const {
    return {storage().n, seed, low, shift};
  }
};

template <class T>
comparison axpy_comparison(vector_shape v) {
  const auto x = v.random<T>(1);
  return blas_comparison<T>(
      v.storage(), 1,
      [=](T* y) { blas::axpy(weft::gpu, v.n, scalars<T>::alpha_value, x.data(), v.increment, y, v.increment); },
      [=](T* y, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSaxpy, cublasDaxpy, cublasCaxpy, cublasZaxpy), v.n, s.alpha, x.data(),
                       v.increment, y, v.increment);
      });
}

template <class T>
comparison scal_comparison(vector_shape v) {
  return blas_comparison<T>(
      v.storage(), 1, [=](T* x) { blas::scal(weft::gpu, v.n, scalars<T>::alpha_value, x, v.increment); },
      [=](T* x, scalars<T> s) {
        call_cublas<T>(std::make_tuple(cublasSscal, cublasDscal, cublasCscal, cublasZscal), v.n, s.alpha, x,
                       v.increment);
      });
}

// Both vectors lie in one array.
template <class T>
comparison rot_comparison(vector_shape v) {
  using S = scalars<T>;
  const std::int64_t half = v.storage().n;
  return blas_comparison<T>(
      {2 * half, v.shift}, 1,
      [=](T* x) { blas::rot(weft::gpu, v.n, x, v.increment, x + half, v.increment, S::alpha_value, S::beta_value); },
      [=](T* x, S s) {
        call_cublas<T>(std::make_tuple(cublasSrot, cublasDrot, cublasCsrot, cublasZdrot), v.n, x, v.increment, x + half,
                       v.increment, s.alpha, s.beta);
      });
}

// Both calls take the place of their result, which is a sum of positive numbers but for a complex product's real part.
template <class Result, class Ours, class Peer>
comparison sum_comparison(int n, Ours ours, Peer peer) {
  const numbers<Result> result(1, 3);
  const action run_ours = [=] { ours(weft::into(result.data())); };
  const auto agree = [=] {
    const numbers<Result> expected(1, 4);
    peer(expected.data());
    run_ours();
    return nearly_equal(result.parts, expected.parts, parts_of<Result> == 2 ? n * sum_tolerance / 100 : 0,
                        sum_tolerance);
  };
  return {run_ours, {[=] { peer(result.data()); }}, agree};
}

template <class T>
comparison dot_comparison(vector_shape v) {
  const auto x = v.random<T>(1, 0);
  const auto y = v.random<T>(2, 0);
  return sum_comparison<T>(
      v.n, [=](auto sum) { blas::dot(weft::gpu, v.n, x.data(), v.increment, y.data(), v.increment, sum); },
      [=](T* sum) {
        call_cublas<T>(std::make_tuple(cublasSdot, cublasDdot, cublasCdotu, cublasZdotu), v.n, x.data(), v.increment,
                       y.data(), v.increment, sum);
      });
}

template <class T>
comparison nrm2_comparison(vector_shape v) {
  const auto x = v.random<T>(1);
  return sum_comparison<real_of<T>>(
      v.n, [=](auto norm) { blas::nrm2(weft::gpu, v.n, x.data(), v.increment, norm); },
      [=](real_of<T>* norm) {
        call_cublas<T>(std::make_tuple(cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2), v.n, x.data(),
                       v.increment, norm);
      });
}

template <class T>
comparison asum_comparison(vector_shape v) {
  const auto x = v.random<T>(1);
  return sum_comparison<real_of<T>>(
      v.n, [=](auto sum) { blas::asum(weft::gpu, v.n, x.data(), v.increment, sum); },
      [=](real_of<T>* sum) {
        call_cublas<T>(std::make_tuple(cublasSasum, cublasDasum, cublasScasum, cublasDzasum), v.n, x.data(),
                       v.increment, sum);
      });
}

template <class T>
comparison iamax_comparison(vector_shape v) {
  const auto x = v.random<T>(1);
  const auto places = std::make_shared<weft::device_vector<int>>(2);
  const action ours = [=] { blas::iamax(weft::gpu, v.n, x.data(), v.increment, weft::into(places->data())); };
  const action peer = [=] {
    call_cublas<T>(std::make_tuple(cublasIsamax, cublasIdamax, cublasIcamax, cublasIzamax), v.n, x.data(), v.increment,
                   places->data() + 1);
  };
  const auto agree = [=] {
    ours();
    peer();
    const std::vector<int> found = places->to_host();
    return found[0] + 1 == found[1];
  };
  return {ours, {peer}, agree};
}

template <class T>
constexpr std::array vector_calls{std::pair{"axpy", &axpy_comparison<T>},  std::pair{"scal", &scal_comparison<T>},
                                  std::pair{"rot", &rot_comparison<T>},    std::pair{"dot", &dot_comparison<T>},
                                  std::pair{"nrm2", &nrm2_comparison<T>},  std::pair{"asum", &asum_comparison<T>},
                                  std::pair{"iamax", &iamax_comparison<T>}};

}  // namespace

void add_blas1_cases() {
  for (std::size_t i = 0; i < vector_calls<float>.size(); ++i) {
    const std::string call = vector_calls<float>.at(i).first;
    add_blas_case<float>((call == "axpy" ? "core/" : "blas-1/") + call + ", 2^28",
                         [=] { return vector_calls<float>.at(i).second({large_length}); });
    sweep_every_precision("BLAS 1, matrix add", call, 20, [=]<class T>(T /*zero*/, draws& random) {
      const int increment = random.chance(0.2) ? random.log_uniform(2, 16) : 1;
      const extent items = random.vector((1 << 26) / increment);
      const vector_shape v{static_cast<int>(items.n), items.shift, increment};
      return drawn_case{items.name() + (increment == 1 ? "" : " at increments of " + std::to_string(increment)),
                        [=] { return vector_calls<T>.at(i).second(v); }};
    });
  }
  add_short_calls("axpy", "cuBLAS", [](extent items) { return axpy_comparison<float>({static_cast<int>(items.n)}); });
}

}  // namespace weft_bench
