// Sliced-K: several threads of a block each compute part of the same sums, and then add their parts in a fixed order.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/thread_group.cuh>

namespace weft::detail::device {

// Some bits of a thread's index are its slice of k, and the others say which sums it has.
struct k_slices {
  // For coalesced loads, up to `neighbours` consecutive threads have the same slice of different sums.
  k_slices(int count, int threads, std::int64_t neighbours)
      : bits(std::countr_zero(static_cast<unsigned>(count))),
        shift(std::countr_zero(static_cast<unsigned>(device::group_size_for(neighbours, threads / count)))) {}

  [[nodiscard]] __device__ int own() const { return thread_id() >> shift & ((1 << bits) - 1); }

  [[nodiscard]] __device__ int sum_in_block() const {
    return thread_id() >> (shift + bits) << shift | (thread_id() & ((1 << shift) - 1));
  }

  // Leaves the totals of all slices in slice 0. The whole block must call this.
  template <int Threads, class Sum, int Size>
  __device__ void add(packet<Sum, Size> (&sums)[Size]) const {
    const auto add_each = [&](auto other) {
#pragma unroll
      for (int i = 0; i < Size * Size; ++i) {
        Sum& sum = sums[i / Size][i % Size];
        sum = static_cast<Sum>(sum + other(i, sum));
      }
    };
    const int end = 1 << (shift + bits);
    int apart = 1 << shift;
#pragma unroll 1
    for (; apart < min(end, warp_size); apart *= 2)
      add_each([&](int /*i*/, Sum own) { return device::shuffle_xor(own, apart); });
    if (apart == end) return;

    __shared__ packet<Sum, Threads - warp_size> of_later_warps[Size * Size];
#pragma unroll
    for (int i = 0; i < Size * Size; ++i) {
      if (thread_id() >= warp_size) of_later_warps[i].set(thread_id() - warp_size, sums[i / Size][i % Size]);
    }
    __syncthreads();
#pragma unroll 1
    for (int other = apart; other < end && own() == 0; other += apart)
      add_each([&](int i, Sum /*own*/) { return of_later_warps[i][thread_id() + other - warp_size]; });
  }

  int bits;
  int shift;
};

}  // namespace weft::detail::device
