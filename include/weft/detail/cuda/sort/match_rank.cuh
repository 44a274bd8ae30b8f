// The warp-level ranking that makes a radix pass stable.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/integer_instructions.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Ranks a warp's digits stably, by a match-any built from ballots. Each lane takes the next number from its digit's
// counter, which only this warp uses. Lanes with equal digits take theirs in lane order, which atomics would not
// guarantee.
template <int Ways, std::unsigned_integral Counter>
  requires(Ways == 256 || Ways == 512)
__device__ unsigned warp_match_rank(unsigned digit, Counter& counter) {
  // The digit is matched in two halves. Otherwise ptxas 13.0 loads seven bits into all seven predicates at once, and
  // may then fail to allocate them.
  const unsigned upper = __umulhi(digit, 1U << 28);
  unsigned peers = and3(match_any_bit<0>(digit), match_any_bit<1>(digit), match_any_bit<2>(digit));
  peers = and3(peers, match_any_bit<3>(digit), match_any_bit<0>(upper));
  peers = and3(peers, match_any_bit<1>(upper), match_any_bit<2>(upper)) & match_any_bit<3>(upper);
  if constexpr (Ways == 512) peers &= match_any_bit<4>(upper);
  const unsigned number = counter + __popc(peers & lanemask_lt());
  __syncwarp();
  if ((peers & ~lanemask_lt()) == lanemask_lt() + 1)
    counter = static_cast<Counter>(number + 1);  // the last of the peers
  __syncwarp();
  return number;
}

}  // namespace weft::detail::device
