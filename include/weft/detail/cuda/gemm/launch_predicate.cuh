// Lets the GPU choose between two ways to compute a product. The kernels of both are queued, and one set returns at
// once.
#pragma once

#include <cstdint>

namespace weft::detail::device {

// The worst that splitting did to any line of each operand. split.cuh says what it means.
struct split_damage {
  unsigned lost[2];
  unsigned faint[2];
  unsigned not_finite;

  [[nodiscard]] __device__ bool is_harmless(std::int64_t depth) const {
    const std::int64_t all_lost = std::int64_t{lost[0]} + lost[1];
    return not_finite == 0 && (all_lost == 0 || depth - faint[0] - faint[1] >= 4 * all_lost);
  }
};

struct gate {
  const split_damage* damage = nullptr;  // with none, the gate is open
  std::int64_t depth = 0;
  bool opens_if_harmless = false;

  [[nodiscard]] __device__ bool is_open() const {
    return damage == nullptr || damage->is_harmless(depth) == opens_if_harmless;
  }
};

}  // namespace weft::detail::device
