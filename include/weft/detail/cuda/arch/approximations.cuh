// The hardware's estimates of functions, without the branches that the exact ones take for rare arguments.
#pragma once

#include <cmath>

namespace weft::detail::device {

__device__ inline float quick_rsqrt(float x) { return ::rsqrtf(x); }

// 1 / sqrt(x), to about one ulp. It is NaN unless `x` is a positive normal number.
__device__ inline double quick_rsqrt(double x) {
  double estimate = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = std::fma(-x * estimate, estimate, 1.0);  // one step of third order takes 20 bits to 60
  return std::fma(estimate * error, std::fma(error, 0.375, 0.5), estimate);
}

}  // namespace weft::detail::device
