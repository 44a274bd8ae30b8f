// Orders a tile of rows by digit in shared memory, and writes each digit's run to its own place. Ranks come from
// ballots, so the order of the rows does not depend on timing.
#pragma once

#include <concepts>
#include <cstdint>
#include <new>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/match.cuh>
#include <weft/detail/cuda/group/config.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Dynamic shared memory holds first the counters, and then the tile's values, keys and digits.
template <class Config>
class tile_scatter {
  static constexpr int rows = Config::tile_rows;
  using key = typename Config::stored_key;
  using value = typename Config::value;
  using value_word = typename packet<value, 1>::word;
  static constexpr int value_words = Config::value_bytes / sizeof(value_word);

 public:
  static constexpr int counter_bytes = Config::warps * group_digits * sizeof(std::uint16_t);
  static constexpr int bytes_per_row = sizeof(key) + Config::value_bytes + sizeof(std::uint16_t);

  static constexpr int front_bytes = 2 * counter_bytes;  // the counters, and the warps' spaces

  // Room for a row's offset for each of the warp's rows. It lasts until `run` has passed its first barrier.
  __device__ static std::uint16_t* warp_space() { return counters_of(Config::warps + volatile_warp_id()); }

  // Puts each row's rank among the warp's rows with its digit in the high half of that digit.
  __device__ static void rank_in_warp(unsigned (&digits)[rows]) {
    std::uint16_t* const counters = counters_of(volatile_warp_id());
    __syncwarp();
    for (int i = volatile_lane_id(); i < group_digits / 8; i += warp_size) reinterpret_cast<uint4*>(counters)[i] = {};
    // The loop rotates the registers. Unrolled, it would keep every row's ballots at once, and spill.
    constexpr int batch = rows % 4 == 0 ? 4 : rows % 2 == 0 ? 2 : 1;
#pragma unroll 1
    for (int first = 0; first < rows; first += batch) {
      unsigned ranked[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const unsigned digit = digits[k];
        unsigned peers = device::match_four_bits(digit, device::match_any_bit<group_digit_bits - 1>(digit));
        peers = device::match_four_bits(::__umulhi(digit, 1U << 28), peers);  // see `rank_stably` for why not a shift
        __syncwarp();
        const unsigned rank = counters[digit] + __popc(peers & lanemask_lt());
        __syncwarp();
        if (peers >> volatile_lane_id() == 1) counters[digit] = rank + 1;
        ranked[k] = digit | rank << 16;
      }
#pragma unroll
      for (int k = 0; k < rows; ++k) digits[k] = k + batch < rows ? digits[(k + batch) % rows] : ranked[k % batch];
    }
  }

  // Needs `rank_in_warp`. `place(digit, starts)` is called once for each digit, with the start of each one's run in the
  // tile, and returns where that digit's run goes. This ends with a barrier.
  template <std::invocable<int, const unsigned*> Place>
  __device__ static void run(const group_state<Config>& state, const row_batch<Config, rows>& batch,
                             unsigned (&digits)[rows], Place place) {
    __shared__ unsigned starts[group_digits];
    __shared__ std::int64_t shifts[group_digits];
    __syncthreads();
    for (int digit = volatile_thread_id(); digit < no_digit; digit += Config::threads)
      starts[digit] = sum_over_warps(digit);
    __syncthreads();
    const unsigned count = device::block_exclusive_sum_in_place(starts, no_digit);
    for (int digit = volatile_thread_id(); digit < no_digit; digit += Config::threads)
      shifts[digit] = place(digit, starts) - starts[digit];
#pragma unroll
    for (unsigned& tag : digits) tag += (starts[tag & 0xffff] + counters_of(volatile_warp_id())[tag & 0xffff]) << 16;
    __syncthreads();

    [[maybe_unused]] auto* const values = &dynamic_shared<value>();
    auto* const keys = reinterpret_cast<key*>(&dynamic_shared<std::byte>() + state.sizes.tile * Config::value_bytes);
    auto* const staged_digits = reinterpret_cast<std::uint16_t*>(keys + state.sizes.tile);
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if ((digits[k] & 0xffff) == no_digit) continue;
      const unsigned slot = digits[k] >> 16;
      keys[slot] = static_cast<key>(batch.keys[k]);
      staged_digits[slot] = static_cast<std::uint16_t>(digits[k]);
      if constexpr (Config::has_values) ::new (static_cast<void*>(values + slot)) value(batch.values[k]);
    }
    __syncthreads();
#pragma unroll 4
    for (unsigned i = volatile_thread_id(); i < count; i += Config::threads) {
      const std::int64_t position = shifts[staged_digits[i]] + i;
      state.rows.keys[position] = keys[i];
      if constexpr (value_words == 1) copy_word(state, position, i);
    }
    // A warp stores consecutive words of wider values, so that it fills whole sectors.
    if constexpr (value_words > 1) {
#pragma unroll 4
      for (unsigned i = volatile_thread_id(); i < count * value_words; i += Config::threads)
        copy_word(state, shifts[staged_digits[i / value_words]] * value_words + i, i);
    }
    __syncthreads();
  }

 private:
  __device__ static std::uint16_t* counters_of(int warp) {
    return &dynamic_shared<std::uint16_t>() + warp * group_digits;
  }

  __device__ static void copy_word(const group_state<Config>& state, std::int64_t to, unsigned from) {
    reinterpret_cast<value_word*>(state.rows.values)[to] = (&dynamic_shared<value_word>())[from];
  }

  // Replaces the warps' counts by their exclusive sums.
  __device__ static unsigned sum_over_warps(int digit) {
    unsigned sum = 0;
#pragma unroll 8
    for (int warp = 0; warp < Config::warps; ++warp) {
      const unsigned count = counters_of(warp)[digit];
      counters_of(warp)[digit] = sum;
      sum += count;
    }
    return sum;
  }
};

}  // namespace weft::detail::device
