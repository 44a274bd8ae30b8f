// The peak arithmetic throughput of one SM of each architecture, for cost models.
#pragma once

#include <cstdint>

namespace weft::detail::device {

enum class math_unit : std::uint8_t { fp32, fp64, tensor_fp16, tensor_bf16, tensor_tf32 };

// Dense multiply-adds per cycle. An architecture without tensor cores for a type has the rate of its plain FMA units,
// which then do that work.
constexpr double fmas_per_sm_cycle(math_unit unit, int capability) {
  const double fp32 = capability <= 80 ? 64 : 128;
  const bool has_large_tensor_cores = capability == 80 || capability == 87 || (capability >= 90 && capability < 120);
  // From sm_100, higher rates need tcgen05 instructions, which no kernel here uses.
  const double fp16 = !has_large_tensor_cores ? 512 : capability < 90 ? 1024 : 2048;
  switch (unit) {
    case math_unit::fp32:
      break;
    case math_unit::fp64:
      if (capability == 80 || capability == 90) return fp32;  // on their tensor cores
      return fp32 / (capability == 100 ? 2 : capability == 75 ? 32 : 64);
    case math_unit::tensor_fp16:
      return fp16;
    case math_unit::tensor_bf16:
      return capability >= 80 ? fp16 : fp32;
    case math_unit::tensor_tf32:
      return capability >= 80 ? fp16 / 2 : fp32;
  }
  return fp32;
}

}  // namespace weft::detail::device
