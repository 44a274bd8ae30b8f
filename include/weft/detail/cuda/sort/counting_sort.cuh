// A counting sort for keys of 8 or 16 bits that have no values. It makes a histogram with a bin for each possible key,
// and then writes each key that many times.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/scan/scan.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// Views an array as aligned packets for vectorised access. The first and the last packet may lie partly outside it.
template <class Key>
class aligned_packets {
 public:
  static constexpr int width = items_per_access(sizeof(Key));
  using items = packet<Key, width>;

  __device__ aligned_packets(const Key* keys, std::int64_t n)
      : n_(n), lead_(static_cast<int>(reinterpret_cast<std::uintptr_t>(keys) / sizeof(Key) % width)) {}

  [[nodiscard]] __device__ std::int64_t first_of(std::int64_t index) const { return index * width - lead_; }
  [[nodiscard]] __device__ bool holds(std::int64_t first, std::int64_t count = 1) const {
    return first >= 0 && first + count <= n_;
  }
  [[nodiscard]] __device__ std::int64_t last_up_to(std::int64_t item) const { return min(item, n_ - 1); }

 private:
  std::int64_t n_;
  int lead_;
};

// A histogram privatised in shared memory. If that is too small for all the bins, neighbouring blocks read the same
// keys, and each block counts those that fall in its own `counters` bins.
template <cuda_policy Policy, class Order>
__global__ void __launch_bounds__(tuning_for<Policy>::counting_sort::histogram_threads)
    histogram_keys(Order order, typename Order::pattern* keys, length n, unsigned counters,
                   unsigned long long* totals) {
  using Tuning = typename tuning_for<Policy>::counting_sort;
  using packets = aligned_packets<typename Order::pattern>;
  constexpr int threads = Tuning::histogram_threads;
  constexpr int tile = threads * Tuning::histogram_packets_per_thread;
  unsigned* counts = &dynamic_shared<unsigned>();
  const unsigned parts = (Order::all + 1) / counters;
  const unsigned first_bin = blockIdx.x % parts * counters;
  for (unsigned i = thread_id(); i < counters; i += threads) counts[i] = 0;
  __syncthreads();

  pdl_wait();
  const std::int64_t count = n.read();
  const packets array(keys, count);
  const auto count_key = [&](typename Order::pattern key) {
    if (const unsigned mine = order(key) - first_bin; mine < counters) atomicAdd(counts + mine, 1U);
  };
  for (std::int64_t index = std::int64_t{blockIdx.x / parts} * tile; array.first_of(index) < count;
       index += gridDim.x / parts * tile) {
    const std::int64_t first = array.first_of(index);
    if (array.holds(first, tile * packets::width)) {
      typename packets::items rows[Tuning::histogram_packets_per_thread];
#pragma unroll
      for (int r = 0; r < Tuning::histogram_packets_per_thread; ++r)
        rows[r] = packets::items::load(keys + first + (r * threads + thread_id()) * packets::width);
#pragma unroll
      for (int k = 0; k < Tuning::histogram_packets_per_thread * packets::width; ++k)
        count_key(rows[k / packets::width][k % packets::width]);
    } else {
#pragma unroll 8
      for (int i = thread_id(); i < tile * packets::width; i += threads) {
        if (array.holds(first + i)) count_key(keys[first + i]);
      }
    }
  }
  __syncthreads();
  for (unsigned i = thread_id(); i < counters; i += threads) {
    if (counts[i] != 0) atomicAdd(totals + first_bin + i, counts[i]);
  }
}

// Finds the bin at each of an ascending series of output positions, given where each bin's keys end.
template <class Order>
class bin_cursor {
 public:
  __device__ explicit bin_cursor(const std::int64_t* ends) : ends_(ends), end_(ends[0]) {}

  [[nodiscard]] __device__ std::int64_t end() const { return end_; }

  // A galloping search, because the next bin is the likeliest.
  __device__ unsigned seek(std::int64_t position) {
    if (position < end_) return bin_;
    const auto advance = [&](unsigned step) {
      const bool passes = bin_ + step < Order::all && ends_[bin_ + step] <= position;
      if (passes) bin_ += step;
      return passes;
    };
    unsigned step = bin_ == 0 ? Order::all + 1 : 1;
    while (advance(step)) step *= 2;
    for (step /= 2; step > 0; step /= 2) advance(step);
    end_ = ends_[++bin_];
    return bin_;
  }

 private:
  const std::int64_t* ends_;
  std::int64_t end_;
  unsigned bin_ = 0;
};

template <cuda_policy Policy, class Order>
__global__ void __launch_bounds__(tuning_for<Policy>::counting_sort::fill_threads)
    fill_keys(Order order, typename Order::pattern* keys, length n, const std::int64_t* ends, int rows) {
  using Tuning = typename tuning_for<Policy>::counting_sort;
  using packets = aligned_packets<typename Order::pattern>;
  pdl_wait();
  const packets array(keys, n.read());
  bin_cursor<Order> cursor(ends);
#pragma unroll 1
  for (int r = 0; r < rows; ++r) {
    const std::int64_t first = array.first_of((block_id() * rows + r) * Tuning::fill_threads + thread_id());
    const bool whole = array.holds(first, packets::width);
    const auto key = order.key_from(whole ? cursor.seek(first) : 0);
    if (whole && first + packets::width <= cursor.end()) {
      device::load<packets::width>(repeat_view<typename Order::pattern>{key}, 0).store(keys + first);
      continue;
    }
    // A packet may hold rare keys from bins far apart. Its items then search together, so that their loads overlap.
    const std::int64_t last = array.last_up_to(first + packets::width - 1);
    if (last < max<std::int64_t>(first, 0)) return;
    const unsigned low = cursor.seek(max<std::int64_t>(first, 0));
    const auto in_low = static_cast<int>(min(cursor.end(), last + 1) - first);
    const unsigned high = cursor.seek(last);
    unsigned bins[packets::width];
#pragma unroll
    for (int k = 0; k < packets::width; ++k) bins[k] = k < in_low ? low : low + 1;
    const int further = static_cast<int>(high - low) - 1;
#pragma unroll 1
    for (unsigned step = further > 0 ? 1U << (31 - ::__clz(further)) : 0; step > 0; step /= 2) {
#pragma unroll
      for (int k = 0; k < packets::width; ++k) bins[k] += ends[min(bins[k] + step - 1, high)] <= first + k ? step : 0;
    }
#pragma unroll
    for (int k = 0; k < packets::width; ++k) {
      if (array.holds(first + k)) keys[first + k] = order.key_from(bins[k]);
    }
  }
}

template <cuda_policy Policy, class Order>
void counting_sort(const Policy& policy, Order order, typename Order::pattern* keys, length n) {
  using Tuning = typename tuning_for<Policy>::counting_sort;
  constexpr std::int64_t bins = Order::all + 1;
  constexpr int width = aligned_packets<typename Order::pattern>::width;
  const std::int64_t packets = n.bound / width + 2;
  const auto totals = device::zeroed_scratch(policy, bins);
  auto* ends = reinterpret_cast<std::int64_t*>(totals.data());

  const auto counters =
      static_cast<unsigned>(std::min<std::size_t>(bins, std::bit_floor(shared_limit() / sizeof(unsigned))));
  const std::int64_t parts = bins / counters;
  const std::int64_t tiles = ceil_div(packets, Tuning::histogram_threads * Tuning::histogram_packets_per_thread);
  // A block's counters have 32 bits, so no block may count 2^32 keys.
  const std::int64_t readers = std::max(std::min(tiles, sm_count() / parts), (n.bound >> 31) + 1);
  device::launch(policy, histogram_keys<Policy, Order>,
                 {readers * parts, Tuning::histogram_threads, counters * sizeof(unsigned), true}, order, keys, n,
                 counters, reinterpret_cast<unsigned long long*>(ends));
  detail::scan<scan_kind::inclusive>(policy, ends, ends, {bins}, none{}, std::plus<>{});

  const auto rows = static_cast<int>(
      clamp<std::int64_t>(packets / (Tuning::fill_threads * Tuning::min_fill_blocks_per_sm * sm_count()), 1,
                          Tuning::max_fill_packets_per_thread));
  device::launch(policy, fill_keys<Policy, Order>,
                 {ceil_div(packets, Tuning::fill_threads * rows), Tuning::fill_threads, 0, true}, order, keys, n, ends,
                 rows);
}

}  // namespace weft::detail::device
