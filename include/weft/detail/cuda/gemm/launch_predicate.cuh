// Lets the GPU choose between `precision::split` and its fallback, so that the host need not wait. The kernels of both
// are launched, and those whose predicate is false return at once.
#pragma once

#include <cstdint>

namespace weft::detail::device {

// For a and for b, the highest counts of inexact and of tiny elements in any row. split_precision.cuh defines those.
struct split_error_counts {
  unsigned inexact[2];
  unsigned tiny[2];
  unsigned not_finite;

  [[nodiscard]] __device__ bool is_accurate(std::int64_t k) const {
    const std::int64_t all_inexact = std::int64_t{inexact[0]} + inexact[1];
    return not_finite == 0 && (all_inexact == 0 || k - tiny[0] - tiny[1] >= 4 * all_inexact);
  }
};

struct launch_predicate {
  const split_error_counts* errors = nullptr;  // if this is null, the predicate always holds
  std::int64_t k = 0;
  bool holds_if_accurate = false;

  [[nodiscard]] __device__ bool holds() const {
    return errors == nullptr || errors->is_accurate(k) == holds_if_accurate;
  }
};

}  // namespace weft::detail::device
