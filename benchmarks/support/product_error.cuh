// The error of a product whose lines are contiguous, against sums in twice a double's precision.
#pragma once

#include <cmath>

#include "support/gemm_harness.cuh"

namespace weft_bench {

inline constexpr int error_samples = 128;  // along each side

// A sum that keeps its rounding errors apart, after Ogita, Rump and Oishi.
struct compensated_sum {
  double sum = 0;
  double error = 0;
  double magnitude = 0;

  __device__ void add(double term) {
    const double next = __dadd_rn(sum, term);
    const double taken = __dsub_rn(next, sum);
    error += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  __device__ void add_product(double a, double b) {
    const double rounded = __dmul_rn(a, b);
    add(rounded);
    error += fma(a, b, -rounded);
    magnitude += fabs(rounded);
  }
};

// A warp takes each sampled element.
template <class T, class Out>
__global__ void square_errors(const T* a, const T* b, const Out* c, std::int64_t m, std::int64_t n, std::int64_t k,
                              double* squares) {
  const std::int64_t row = blockIdx.x % error_samples * (m - 1) / (error_samples - 1);
  const std::int64_t col = blockIdx.x / error_samples * (n - 1) / (error_samples - 1);
  compensated_sum own;
  for (std::int64_t i = threadIdx.x; i < k; i += warpSize)
    own.add_product(static_cast<double>(a[row * k + i]), static_cast<double>(b[col * k + i]));
  compensated_sum all{-static_cast<double>(c[col * m + row])};
  for (int lane = 0; lane < warpSize; ++lane) {
    all.add(__shfl_sync(~0U, own.sum, lane));
    all.error += __shfl_sync(~0U, own.error, lane);
    all.magnitude += __shfl_sync(~0U, own.magnitude, lane);
  }
  if (threadIdx.x == 0) squares[blockIdx.x] = pow((all.sum + all.error) / all.magnitude, 2);
}

// Runs `call`, and returns the root mean square of each element's error over the sum of its terms' magnitudes.
template <class T, class Out>
double relative_error(const action& call, const product_shape& s, const array<T>& a, const array<T>& b,
                      const array<Out>& c) {
  const array<double> squares(std::int64_t{error_samples} * error_samples);
  call();
  square_errors<<<squares.size(), 32>>>(a.begin(), b.begin(), c.begin(), s.m, s.n, s.k, squares.begin());
  require(cudaGetLastError());
  return std::sqrt(weft::reduce(weft::gpu, squares, 0.0) / static_cast<double>(squares.size()));
}

}  // namespace weft_bench
