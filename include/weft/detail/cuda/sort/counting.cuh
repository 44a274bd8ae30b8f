// Sorts keys of 8 or 16 bits that have no values: it counts each ordinal, and writes that many keys.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/scan/scan.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
struct counting_tuning {
  static constexpr int count_threads = 1024;
  static constexpr int fill_threads = 256;
  static constexpr int rows = 4;
  static constexpr int fill_rows = 8;
};

// An array as aligned packets, of which the first and the last may be partly outside it.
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

 private:
  std::int64_t n_;
  int lead_;
};

// Shared memory may be too small for all counters. Then neighbouring blocks read the same keys, and each counts those
// among its own `counters` ordinals.
template <cuda_policy Policy, class Order>
__global__ void __launch_bounds__(counting_tuning::count_threads)
    count_ordinals(Order order, typename Order::pattern* keys, length n, unsigned counters,
                   unsigned long long* totals) {
  using packets = aligned_packets<typename Order::pattern>;
  constexpr int threads = counting_tuning::count_threads;
  constexpr int tile = threads * counting_tuning::rows;
  unsigned* counts = &dynamic_shared<unsigned>();
  const unsigned parts = (Order::all + 1) / counters;
  const unsigned least = blockIdx.x % parts * counters;
  for (unsigned i = thread_id(); i < counters; i += threads) counts[i] = 0;
  __syncthreads();

  await_previous_kernel();
  const std::int64_t count = n.read();
  const packets array(keys, count);
  const auto histogram_cells = [&](typename Order::pattern key) {
    if (const unsigned mine = order(key) - least; mine < counters) atomicAdd(counts + mine, 1U);
  };
  for (std::int64_t index = std::int64_t{blockIdx.x / parts} * tile; array.first_of(index) < count;
       index += gridDim.x / parts * tile) {
    const std::int64_t first = array.first_of(index);
    if (array.holds(first, tile * packets::width)) {
      typename packets::items rows[counting_tuning::rows];
#pragma unroll
      for (int r = 0; r < counting_tuning::rows; ++r)
        rows[r] = packets::items::load(keys + first + (r * threads + thread_id()) * packets::width);
#pragma unroll
      for (int k = 0; k < counting_tuning::rows * packets::width; ++k)
        histogram_cells(rows[k / packets::width][k % packets::width]);
    } else {
#pragma unroll 8
      for (int i = thread_id(); i < tile * packets::width; i += threads) {
        if (array.holds(first + i)) histogram_cells(keys[first + i]);
      }
    }
  }
  __syncthreads();
  for (unsigned i = thread_id(); i < counters; i += threads) {
    if (counts[i] != 0) atomicAdd(totals + least + i, counts[i]);
  }
}

// The ordinal at each of a rising series of positions, given where each ordinal's keys end.
template <class Order>
class ordinal_cursor {
 public:
  __device__ explicit ordinal_cursor(const std::int64_t* ends) : ends_(ends), end_(ends[0]) {}

  [[nodiscard]] __device__ std::int64_t end() const { return end_; }

  // The next ordinal is the likeliest, so steps start small.
  __device__ unsigned seek(std::int64_t position) {
    if (position < end_) return place_;
    const auto advance = [&](unsigned step) {
      const bool passes = place_ + step < Order::all && ends_[place_ + step] <= position;
      if (passes) place_ += step;
      return passes;
    };
    unsigned step = place_ == 0 ? Order::all + 1 : 1;
    while (advance(step)) step *= 2;
    for (step /= 2; step > 0; step /= 2) advance(step);
    end_ = ends_[++place_];
    return place_;
  }

 private:
  const std::int64_t* ends_;
  std::int64_t end_;
  unsigned place_ = 0;
};

template <cuda_policy Policy, class Order>
__global__ void __launch_bounds__(counting_tuning::fill_threads)
    fill_ordinals(Order order, typename Order::pattern* keys, length n, const std::int64_t* ends, int rows) {
  using packets = aligned_packets<typename Order::pattern>;
  await_previous_kernel();
  const packets array(keys, n.read());
  ordinal_cursor<Order> cursor(ends);
#pragma unroll 1
  for (int r = 0; r < rows; ++r) {
    const std::int64_t first = array.first_of((block_id() * rows + r) * counting_tuning::fill_threads + thread_id());
    const bool whole = array.holds(first, packets::width);
    const auto key = order.key_at(whole ? cursor.seek(first) : 0);
    if (whole && first + packets::width <= cursor.end()) {
      device::load<packets::width>(repeat_view<typename Order::pattern>{key}, 0).store(keys + first);
      continue;
    }
#pragma unroll 1
    for (std::int64_t i = first; i < first + packets::width; ++i) {
      if (array.holds(i)) keys[i] = order.key_at(cursor.seek(i));
    }
  }
}

template <cuda_policy Policy, class Order>
void counting_sort(const Policy& policy, Order order, typename Order::pattern* keys, length n) {
  constexpr std::int64_t ordinals = Order::all + 1;
  constexpr int width = aligned_packets<typename Order::pattern>::width;
  const std::int64_t packets = n.bound / width + 2;
  const auto totals = detail::zeroed_scratch(policy, ordinals);
  auto* ends = reinterpret_cast<std::int64_t*>(totals.data());

  // No block may count 2^32 keys.
  const auto counters =
      static_cast<unsigned>(std::min<std::size_t>(ordinals, std::bit_floor(shared_limit() / sizeof(unsigned))));
  const std::int64_t parts = ordinals / counters;
  const std::int64_t tiles = ceil_div(packets, counting_tuning::count_threads * counting_tuning::rows);
  const std::int64_t readers = std::max(std::min(tiles, sm_count() / parts), (n.bound >> 31) + 1);
  device::launch(policy, count_ordinals<Policy, Order>,
                 {readers * parts, counting_tuning::count_threads, counters * sizeof(unsigned), true}, order, keys, n,
                 counters, reinterpret_cast<unsigned long long*>(ends));
  detail::scan<scan_kind::inclusive>(policy, ends, ends, {ordinals}, none{}, std::plus<>{});

  const auto rows = static_cast<int>(
      clamp<std::int64_t>(packets / (counting_tuning::fill_threads * 8 * sm_count()), 1, counting_tuning::fill_rows));
  device::launch(policy, fill_ordinals<Policy, Order>,
                 {ceil_div(packets, counting_tuning::fill_threads * rows), counting_tuning::fill_threads, 0, true},
                 order, keys, n, ends, rows);
}

}  // namespace weft::detail::device
