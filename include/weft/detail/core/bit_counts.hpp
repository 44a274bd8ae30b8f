// Population count and bit scans, since a kernel cannot call those of <bit>, and other operations that are one
// instruction on a GPU. The scans need a word that is not 0, and a funnel shift less than 32 bits.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline int popcount64(std::uint64_t word) { return __popcll(word); }
WEFT_HOST_DEVICE inline int lowest_set_bit(std::uint64_t word) { return __ffsll(static_cast<long long>(word)) - 1; }
WEFT_HOST_DEVICE inline int highest_set_bit(std::uint64_t word) { return 63 - __clzll(static_cast<long long>(word)); }
WEFT_HOST_DEVICE inline int leading_zeros(std::uint32_t word) { return __clz(static_cast<int>(word)); }
WEFT_HOST_DEVICE inline int popcount(std::uint32_t word) { return __popc(word); }
WEFT_HOST_DEVICE inline std::uint32_t funnel_shift_right(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return __funnelshift_r(low, high, bits);
}
#else
WEFT_HOST_DEVICE inline int popcount(std::uint32_t word) { return __builtin_popcount(word); }
WEFT_HOST_DEVICE inline std::uint32_t funnel_shift_right(std::uint32_t low, std::uint32_t high, unsigned bits) {
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> bits);
}
WEFT_HOST_DEVICE inline int popcount64(std::uint64_t word) { return __builtin_popcountll(word); }
WEFT_HOST_DEVICE inline int lowest_set_bit(std::uint64_t word) { return __builtin_ctzll(word); }
WEFT_HOST_DEVICE inline int highest_set_bit(std::uint64_t word) { return 63 - __builtin_clzll(word); }
WEFT_HOST_DEVICE inline int leading_zeros(std::uint32_t word) { return __builtin_clz(word); }
#endif

WEFT_HOST_DEVICE inline int leading_zeros(std::uint64_t word) { return 63 - highest_set_bit(word); }

}  // namespace weft::detail
