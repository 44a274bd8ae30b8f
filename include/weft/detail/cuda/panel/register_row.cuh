// One row of a panel, in the registers of one thread.
//
// Registers cannot be indexed by a loop's counter. So each step of an elimination moves the row one place to the left,
// which the multiply-adds do for free, and the current column is always the first.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/linalg/numbers.hpp>
#include <weft/detail/cuda/access/packet.cuh>

namespace weft::detail::device {

template <class T, int Width>
struct register_row {
  static constexpr int per_packet = max_vector_bytes / sizeof(T);

  // Reads the first `count` values, which are `step` elements apart. The others are zero.
  __device__ void load(const T* first, std::int64_t step, int count) {
#pragma unroll
    for (int k = 0; k < Width; ++k) values[k] = k < count ? first[k * step] : T();
  }

  // Copies the first `Live` values to aligned shared memory.
  template <int Live>
  __device__ void copy_to(T* shared) const {
#pragma unroll
    for (int k = 0; k < Live; k += per_packet) {
      packet<T, per_packet> some;
#pragma unroll
      for (int i = 0; i < per_packet; ++i) some.set(i, values[k + i]);
      some.store(shared + k);
    }
  }

  // Subtracts `factor` times a row in aligned shared memory from the first `Live` values, and drops the first.
  template <int Live, bool Conjugates>
  __device__ void eliminate(T factor, const T* shared) {
#pragma unroll
    for (int k = 0; k < Live; k += per_packet) {
      const auto some = packet<T, per_packet>::load(shared + k);
#pragma unroll
      for (int i = k == 0 ? 1 : 0; i < per_packet; ++i)
        values[k + i - 1] = detail::multiply_add(-factor, detail::conjugate(some[i], Conjugates), values[k + i]);
    }
  }

  // Calls `step(live, col)` for each column below `cols`. `live` is a constant, and at least the columns that are left.
  // A few loops of falling width save most of the wasted arithmetic, in far less code than full unrolling.
  template <int Live = Width, class Step>
  __device__ static void for_each_column(int cols, const Step& step) {
    constexpr int per_loop = max(Width / 4, 4);
#pragma unroll 1
    for (int col = Width - Live; col < min(cols, Width - Live + per_loop); ++col)
      step(std::integral_constant<int, Live>{}, col);
    if constexpr (Live > per_loop) for_each_column<Live - per_loop>(cols, step);
  }

  T values[Width];
};

}  // namespace weft::detail::device
