// Finds the lanes that hold the same small integer. Ballots are quicker at that than `match.any`.
#pragma once

#include <weft/detail/cuda/arch/integer_instructions.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Returns the mask of the lanes, `among` those given, whose `bits` agree with this lane's in the lowest four.
__device__ inline unsigned match_four_bits(unsigned bits, unsigned among) {
  return and3(and3(among, match_any_bit<0>(bits), match_any_bit<1>(bits)), match_any_bit<2>(bits),
              match_any_bit<3>(bits));
}

// Keeps in each mask of `peers` the lanes whose value agrees with this lane's. The values have `bits` bits.
template <int N>
__device__ void match_any(const unsigned (&values)[N], int bits, unsigned (&peers)[N]) {
  int shift = 0;
#pragma unroll 1
  for (; shift + 1 < bits; shift += 4) {
#pragma unroll
    for (int k = 0; k < N; ++k) peers[k] = device::match_four_bits(values[k] >> shift, peers[k]);
  }
  if (shift >= bits) return;
#pragma unroll
  for (int k = 0; k < N; ++k) peers[k] &= device::match_any_bit<0>(values[k] >> shift);
}

}  // namespace weft::detail::device
