// The steps of a counting sort in shared memory, which the partition and the block-level sort share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/match.cuh>
#include <weft/detail/cuda/sort/warp_striped.cuh>

namespace weft::detail::device {

template <class T>
__device__ T& at_byte(T* array, unsigned offset) {
  return *reinterpret_cast<T*>(reinterpret_cast<std::byte*>(array) + offset);
}

// Counters in shared memory, `PerThread` consecutive ones for each of a block's first threads. A thread holds
// `Unrolled` vectors of them at once.
template <class Group, int PerThread, int Unrolled = PerThread / 4>
class blocked_counters {
  static constexpr int vectors = PerThread / 4;

 public:
  __device__ blocked_counters(unsigned* storage, int size) : storage_(storage), size_(size) {}

  __device__ void clear() const {
    for_each_vector([](uint4& counts) { counts = {}; });
  }

  // Replaces the counts by their exclusive sums plus `first`, and returns the total of this thread's counters. Barriers
  // must precede and follow. The counts are read twice, because the registers are full of items.
  __device__ unsigned scan(warp_slots<unsigned>& sums, unsigned first = 0) const {  // NOLINT(modernize-use-nodiscard)
    unsigned total = 0;
    for_each_vector([&](const uint4 counts) { total += counts.x + counts.y + counts.z + counts.w; });
    unsigned start = first + device::block_exclusive_sum<Group>(total, sums);
    for_each_vector([&](uint4& stored) {
      const uint4 counts = stored;
      const unsigned middle = start + counts.x + counts.y;
      stored = {start, start + counts.x, middle, middle + counts.z};
      start = middle + counts.z + counts.w;
    });
    return total;
  }

 private:
  template <std::invocable<uint4&> Visit>
  __device__ void for_each_vector(Visit visit) const {
    const int first = volatile_thread_id() * PerThread;
    if (first >= size_) return;
#pragma unroll Unrolled
    for (int v = 0; v < vectors; ++v) visit(reinterpret_cast<uint4*>(storage_ + first)[v]);
  }

  unsigned* storage_;
  int size_;
};

// A stable ranking has a counter for each digit and warp, in that order. The odd stride avoids bank conflicts.
__host__ __device__ constexpr int counters_per_digit(int warps) { return warps | 1; }

// Replaces each item's digit by its slot, which is the next number from this warp's counter for the digit. Lanes with
// equal digits take theirs in lane order, which atomics would not guarantee.
template <class Group, int Batch, int Rows>
__device__ void rank_stably(const warp_striped<Rows>& striped, row_tags<Rows>& tags, unsigned* counters, int ways) {
  if (!striped.warp_has_any()) return;
  const unsigned stride = device::counters_per_digit(Group::warps()) * sizeof(unsigned);
  const unsigned column = volatile_warp_id() * sizeof(unsigned);
  const unsigned lower_lanes = (1U << volatile_lane_id()) - 1;
  // The loop rotates the registers, so that it need not be unrolled.
#pragma unroll 1
  for (int first = 0; first < Rows; first += Batch) {
    unsigned peers[Batch];
    unsigned slots[Batch];
#pragma unroll
    for (int k = 0; k < Batch; ++k) peers[k] = device::match_four_bits(tags.words[k / 2] >> k % 2 * 16, all_lanes);
    if (ways > 16) {
      // A multiplication moves the next bits down. After a shift, ptxas 13.0 would load seven bits into all seven
      // predicates at once, and might then fail to allocate them.
#pragma unroll
      for (int k = 0; k < Batch; ++k)
        peers[k] = device::match_four_bits(::__umulhi(tags.words[k / 2], 1U << (28 - k % 2 * 16)), peers[k]);
    }
    if (ways > radix) {
#pragma unroll
      for (int k = 0; k < Batch; ++k) peers[k] &= device::match_any_bit<digit_bits>(tags.scaled(k, 1));
    }
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      unsigned& counter = device::at_byte(counters, tags.scaled(k, stride, column));
      slots[k] = counter + ::__popc(peers[k] & lower_lanes);
      __syncwarp();
      if ((peers[k] & ~lower_lanes) == lower_lanes + 1) counter = slots[k] + 1;  // the last of the peers
      __syncwarp();
    }
#pragma unroll
    for (int w = 0; w < (Rows - Batch) / 2; ++w) tags.words[w] = tags.words[w + Batch / 2];
#pragma unroll
    for (int k = 0; k < Batch; k += 2) tags.set_pair(Rows - Batch + k, slots[k], slots[k + 1]);
  }
}

}  // namespace weft::detail::device
