// Counts the keys' digits at every place, in one read of the keys.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/backend/cuda/access.cuh>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/core/key_order.hpp>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct count_tuning {
  static constexpr int threads = 1024;
  static constexpr int packets_in_flight = 4;
  static constexpr int keys_per_counter = 4;  // fewer than this do not repay clearing and summing a counter
};

// A block keeps `copies` of each counter, side by side. With one for each lane, no two lanes meet on a bank.
template <cuda_policy Policy, class Keys>
__global__ void __launch_bounds__(count_tuning::threads)
    count_digits_kernel(Keys keys, length n, int copies, std::uint64_t* totals) {
  using Key = value_t<Keys>;
  constexpr int threads = count_tuning::threads;
  constexpr int width = items_per_access(sizeof(Key));
  constexpr int step = threads * width * count_tuning::packets_in_flight;
  constexpr int bins = digits_in<Key> * radix;
  unsigned* counters = &dynamic_shared<unsigned>();
  for (int i = thread_id(); i < bins * copies; i += threads) counters[i] = 0;
  __syncthreads();
  await_previous_kernel();
  allow_next_kernel();

  unsigned* mine = counters + (lane_id() & (copies - 1));
  const auto tally = [&](Key key) {
#pragma unroll
    for (int place = 0; place < digits_in<Key>; ++place) {
      atomicAdd(mine + (place * radix + digit_of(key, place)) * copies, 1U);
    }
  };
  const std::int64_t count = n.read();
  for (std::int64_t first = block_id() * step; first < count; first += std::int64_t{gridDim.x} * step) {
    if (first + step <= count && fits_packets<width>(keys)) {
      packet<Key, width> rows[count_tuning::packets_in_flight];
#pragma unroll
      for (int r = 0; r < count_tuning::packets_in_flight; ++r) {
        rows[r] = load<width>(keys, first + (r * threads + thread_id()) * width);
      }
#pragma unroll
      for (const auto& row : rows) {
#pragma unroll
        for (int k = 0; k < width; ++k) tally(row[k]);
      }
    } else {
      const int keys_here = static_cast<int>(lesser<std::int64_t>(step, count - first));
#pragma unroll 8
      for (int i = thread_id(); i < keys_here; i += threads) tally(read(keys, first + i));
    }
  }
  __syncthreads();

  for (int bin = thread_id(); bin < bins; bin += threads) {
    unsigned total = 0;
    for (int c = 0; c < copies; ++c) total += counters[bin * copies + ((c + bin) & (copies - 1))];
    if (total != 0) atomicAdd(reinterpret_cast<unsigned long long*>(totals + bin), total);
  }
}

// Adds to totals[place * radix + digit]. It must follow a kernel, since it starts early.
template <cuda_policy Policy, class Keys>
void count_digits(const Policy& policy, Keys keys, length n, std::uint64_t* totals) {
  using Key = value_t<Keys>;
  constexpr std::int64_t bins = std::int64_t{digits_in<Key>} * radix;
  constexpr std::int64_t step =
      std::int64_t{count_tuning::threads} * items_per_access(sizeof(Key)) * count_tuning::packets_in_flight;
  constexpr std::int64_t most_keys_per_block = std::int64_t{1} << 31;  // so that no counter wraps
  const std::int64_t blocks =
      std::max(std::min(ceil_div(n.bound, step), processor_count()), ceil_div(n.bound, most_keys_per_block));

  constexpr std::int64_t bytes_per_copy = bins * sizeof(unsigned);
  const std::int64_t most_copies =
      std::min(shared_limit() / bytes_per_copy, n.bound / blocks / radix / count_tuning::keys_per_counter);
  const int copies =
      static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(clamp<std::int64_t>(most_copies, 1, warp_size))));
  const auto shared_bytes = static_cast<std::size_t>(copies * bytes_per_copy);
  launch(policy, count_digits_kernel<Policy, Keys>, {blocks, count_tuning::threads, shared_bytes, true}, keys, n,
         copies, totals);
}

}  // namespace weft::detail::device
