// Lets the GPU choose between `precision::split` and its fallback, so that the host need not wait. The kernels of both
// are launched, and those whose predicate is false return at once.
#pragma once

namespace weft::detail::device {

struct launch_predicate {
  const bool* is_accurate = nullptr;  // whether `split` is; if this is null, the predicate always holds
  bool holds_if_accurate = false;

  [[nodiscard]] __device__ bool holds() const { return is_accurate == nullptr || *is_accurate == holds_if_accurate; }
};

}  // namespace weft::detail::device
