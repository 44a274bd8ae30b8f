// The warp-level ranking that makes a radix pass stable.
#pragma once

#include <concepts>
#include <weft/detail/cuda/arch/ptx.cuh>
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
  unsigned peers = and3(lanes_agreeing_on<0>(digit), lanes_agreeing_on<1>(digit), lanes_agreeing_on<2>(digit));
  peers = and3(peers, lanes_agreeing_on<3>(digit), lanes_agreeing_on<0>(upper));
  peers = and3(peers, lanes_agreeing_on<1>(upper), lanes_agreeing_on<2>(upper)) & lanes_agreeing_on<3>(upper);
  if constexpr (Ways == 512) peers &= lanes_agreeing_on<4>(upper);
  const unsigned number = counter + __popc(peers & lanes_below());
  __syncwarp();
  if ((peers & ~lanes_below()) == lanes_below() + 1)
    counter = static_cast<Counter>(number + 1);  // the last of the peers
  __syncwarp();
  return number;
}

}  // namespace weft::detail::device
