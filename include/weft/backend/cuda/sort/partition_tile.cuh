// One stable pass of the radix sort, after Adinets and Merrill's Onesweep: a block orders its tile by one digit in
// shared memory, and then writes each digit's keys to their place as one run.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/backend/cuda/access.cuh>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/scan/prefix_tree.cuh>
#include <weft/backend/cuda/sort/digit_chain.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/core/key_order.hpp>

namespace weft::detail::device {

// A large value stays in global memory, and its position in the tile is sorted instead.
template <class Value>
inline constexpr bool staged_by_position = sizeof(Value) > widest_access;

template <class Value>
using staged_t = std::conditional_t<staged_by_position<Value>, std::uint16_t, Value>;

template <class Key, class Value, class Tuning>
struct partition_shared {
  static constexpr int tile = Tuning::threads * Tuning::items_per_thread;
  Key keys[tile];
  staged_t<Value> values[std::is_same_v<Value, none> ? 1 : tile];
  unsigned next_slot[Tuning::threads / warp_size][radix];  // at first, each warp's counts
  std::int64_t shift[radix];                               // from a slot in the tile to a place in the output
  std::uint64_t warp_sums[radix / warp_size];
  int tile_index;
};

template <class KeysIn, class KeysOut, class ValuesIn, class ValuesOut>
struct radix_pass {
  KeysIn keys_in;
  KeysOut keys_out;
  ValuesIn values_in;
  ValuesOut values_out;
  length n;
  int place;
  direction order;
  const std::uint64_t* digit_totals;
  std::uint64_t* tile_counter;
  digit_chain chain;
};

// `digit_of`, with one byte permutation for its shift and mask.
template <radix_key Key>
__device__ unsigned quick_digit_of(Key key, int place) {
  constexpr unsigned zero_upper_bytes = 0x4440;
  if constexpr (sizeof(Key) > sizeof(unsigned)) {
    return digit_of(key, place);
  } else {
    return select_bytes(ordered_bits(key), 0, zero_upper_bytes + place);
  }
}

// Those of `lanes` that have this lane's digit.
__device__ inline unsigned lanes_with_digit(unsigned digit, unsigned lanes) {
  lanes = and3(lanes, lanes_agreeing_on<0>(digit), lanes_agreeing_on<1>(digit));
  lanes = and3(lanes, lanes_agreeing_on<2>(digit), lanes_agreeing_on<3>(digit));
  lanes = and3(lanes, lanes_agreeing_on<4>(digit), lanes_agreeing_on<5>(digit));
  return and3(lanes, lanes_agreeing_on<6>(digit), lanes_agreeing_on<7>(digit));
}

// The first `radix` threads each get the sum of the values before theirs. The whole block must call it.
template <class T>
__device__ T exclusive_sum_over_digits(T value, std::uint64_t* warp_sums) {
  const T through = warp_inclusive_scan(value, add{});
  if (thread_id() < radix && lane_id() == warp_size - 1) warp_sums[warp_id()] = through;
  __syncthreads();
  T before = through - value;
#pragma unroll
  for (int w = 0; w < radix / warp_size - 1; ++w) before += w < warp_id() ? static_cast<T>(warp_sums[w]) : 0;
  return before;
}

// `Whole` spares a full tile all checks of its bounds.
template <class Tuning, bool Whole, class Shared, class Pass>
__device__ void partition_tile(Shared& shared, const Pass& pass, int tile, int count) {
  using Key = value_t<decltype(pass.keys_in)>;
  using Value = value_t<decltype(pass.values_in)>;
  constexpr int items = Tuning::items_per_thread;
  constexpr int warps = Tuning::threads / warp_size;
  const std::int64_t first = std::int64_t{tile} * Shared::tile;
  const int my_first = warp_id() * warp_size * items + lane_id();
  const auto exists = [&](int k) { return Whole || my_first + k * warp_size < count; };
  unsigned* next_slot = shared.next_slot[warp_id()];

  // Load, and count each warp's digits.
  Key keys[items];
#pragma unroll
  for (int k = 0; k < items; ++k) keys[k] = exists(k) ? read(pass.keys_in, first + my_first + k * warp_size) : Key{};
  packet<staged_t<Value>, items> values;
  if constexpr (!std::is_same_v<Value, none>) {
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if constexpr (staged_by_position<Value>) {
        values.set(k, my_first + k * warp_size);
      } else if (exists(k)) {
        values.set(k, read(pass.values_in, first + my_first + k * warp_size));
      }
    }
  }
#pragma unroll
  for (int k = 0; k < items; ++k) {
    if (exists(k)) atomicAdd(next_slot + quick_digit_of(keys[k], pass.place), 1U);
  }
  __syncthreads();

  // One thread for each digit publishes its count, and gives each warp the first of its slots.
  const int digit = digit_in_position(thread_id(), pass.order);
  const bool has_digit = thread_id() < radix;
  unsigned digit_count = 0;
  if (has_digit) {
#pragma unroll
    for (int w = 0; w < warps; ++w) digit_count += shared.next_slot[w][digit];
    if (tile > 0) pass.chain.publish_own(tile, digit, digit_count);
  }
  const unsigned digit_slot = exclusive_sum_over_digits(digit_count, shared.warp_sums);
  if (has_digit) {
    unsigned slot = digit_slot;
#pragma unroll
    for (int w = 0; w < warps; ++w) {
      const unsigned taken = shared.next_slot[w][digit];
      shared.next_slot[w][digit] = slot;
      slot += taken;
    }
  }
  __syncthreads();

  // Rank. Lanes with the same digit take their slots in lane order, which keeps the pass stable.
  const int place = opaque(pass.place);  // finding a digit again is cheaper than the register that would keep it
  const unsigned lanes_below = (1U << lane_id()) - 1;
#pragma unroll
  for (int k = 0; k < items; ++k) {
    const unsigned own = quick_digit_of(keys[k], place);
    const unsigned peers = lanes_with_digit(own, Whole ? all_lanes : __ballot_sync(all_lanes, exists(k)));
    const unsigned slot = next_slot[own] + __popc(peers & lanes_below);
    __syncwarp();
    if ((peers & ~lanes_below) == lanes_below + 1) next_slot[own] = slot + 1;  // the last of the peers
    __syncwarp();
    if (exists(k)) {
      shared.keys[slot] = keys[k];
      if constexpr (!std::is_same_v<Value, none>) shared.values[slot] = values[k];
    }
  }

  // Find where each digit's run goes: after all smaller digits in the first tile, and after the tile before otherwise.
  std::uint64_t start = 0;
  if (tile == 0) start = exclusive_sum_over_digits(has_digit ? pass.digit_totals[digit] : 0, shared.warp_sums);
  if (has_digit) {
    if (tile > 0) start = pass.chain.template await_start<Tuning::look_back_window>(tile, digit);
    pass.chain.publish_end(tile, digit, start + digit_count);
    shared.shift[digit] = static_cast<std::int64_t>(start) - digit_slot;
  }
  __syncthreads();

  constexpr int unrolled = Whole && !staged_by_position<Value> ? items : 1;
#pragma unroll unrolled
  for (int k = 0; k < items; ++k) {
    const int slot = k * Tuning::threads + thread_id();
    if (!Whole && slot >= count) break;
    const Key key = shared.keys[slot];
    const std::int64_t target = shared.shift[quick_digit_of(key, place)] + slot;
    write(pass.keys_out, target, key);
    if constexpr (staged_by_position<Value>) {
      write(pass.values_out, target, read(pass.values_in, first + shared.values[slot]));
    } else if constexpr (!std::is_same_v<Value, none>) {
      write(pass.values_out, target, shared.values[slot]);
    }
  }
}

template <cuda_policy Policy, class Tuning, class Shared, class Pass>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_processor) partition_by_digit(Pass pass) {
  auto& shared = dynamic_shared<Shared>();
#pragma unroll
  for (int d = 0; d < radix; d += warp_size) shared.next_slot[warp_id()][d + lane_id()] = 0;
  await_previous_kernel();
  allow_next_kernel();
  if (thread_id() == 0) shared.tile_index = claim_tile(pass.tile_counter);
  __syncthreads();

  const int tile = shared.tile_index;
  const std::int64_t remaining = pass.n.read() - std::int64_t{tile} * Shared::tile;
  if (remaining >= Shared::tile) {
    partition_tile<Tuning, true>(shared, pass, tile, Shared::tile);
  } else if (remaining > 0) {
    partition_tile<Tuning, false>(shared, pass, tile, static_cast<int>(remaining));
  }
}

}  // namespace weft::detail::device
