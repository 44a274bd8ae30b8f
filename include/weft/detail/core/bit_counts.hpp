// Population count and bit scans, since a kernel cannot call those of <bit>. The scans need a word that is not 0.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline int popcount64(std::uint64_t word) { return __popcll(word); }
WEFT_HOST_DEVICE inline int lowest_set_bit(std::uint64_t word) { return __ffsll(static_cast<long long>(word)) - 1; }
WEFT_HOST_DEVICE inline int highest_set_bit(std::uint64_t word) { return 63 - __clzll(static_cast<long long>(word)); }
WEFT_HOST_DEVICE inline int leading_zeros(std::uint32_t word) { return __clz(static_cast<int>(word)); }
#else
WEFT_HOST_DEVICE inline int popcount64(std::uint64_t word) { return __builtin_popcountll(word); }
WEFT_HOST_DEVICE inline int lowest_set_bit(std::uint64_t word) { return __builtin_ctzll(word); }
WEFT_HOST_DEVICE inline int highest_set_bit(std::uint64_t word) { return 63 - __builtin_clzll(word); }
WEFT_HOST_DEVICE inline int leading_zeros(std::uint32_t word) { return __builtin_clz(word); }
#endif

WEFT_HOST_DEVICE inline int leading_zeros(std::uint64_t word) { return 63 - highest_set_bit(word); }

}  // namespace weft::detail
