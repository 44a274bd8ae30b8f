// Chooses the order in which an LSD pass in place takes its tiles.
//
// An item is deferred if its tile comes before the one that it moves to. In ascending order, those are the items that
// move toward the end, which may be nearly all. So the pass ascends only up to a *turn*, and then descends from the
// end. The best turn defers at most half of the items, and a quarter if they are sorted by one random bit.
#pragma once

#include <weft/detail/cuda/sort/lsd_state.cuh>
#include <weft/detail/cuda/sort/sample.cuh>

namespace weft::detail::device {

inline constexpr int turn_samples = radix;

// A block sorts a stratified sample by digit, and tries a turn before each sample. Thread t has the t-th from the end.
template <class Items>
__device__ void choose_turn(const lsd_pass<Items>& pass) {
  unsigned* const digits = lsd_shared::counters();
  unsigned* const sources = digits + turn_samples;
  const int own = turn_samples - 1 - volatile_thread_id();
  if (own >= 0) {
    const unsigned position = device::sampled_position(own, pass.n / turn_samples);
    digits[own] = pass.digit_of(pass.input(pass.state.items.keys, 0)[position]) * turn_samples + own;
  }
  __syncthreads();
  int target = 0;
  if (own >= 0) {
#pragma unroll 8
    for (int other = 0; other < turn_samples; ++other) target += digits[other] < digits[own] ? 1 : 0;
    sources[target] = own;
  }
  __syncthreads();

  // A turn before a position saves an item that moves on from there, and defers one that moves back to there.
  const int saved = own < 0 ? 0 : int{target > own} - int{static_cast<int>(sources[own]) > own};
  const auto later = device::block_exclusive_sum(static_cast<unsigned>(saved), lsd_shared::get().sums[0]);
  const int gain = static_cast<int>(later) + saved;
  if (own >= 0 && gain * 100 >= turn_samples * Items::tuning::lsd_sort::min_turn_gain_percent)
    ::atomicMax(&pass.state.progress->best_turn, gain << 16 | (turn_samples - own));
}

template <class Items>
__device__ unsigned chosen_turn(const lsd_pass<Items>& pass) {
  const unsigned descending = pass.state.progress->best_turn & 0xffff;
  return device::uniform(static_cast<int>(pass.tiles - pass.tiles * descending / turn_samples));
}

}  // namespace weft::detail::device
