// A block writes a tile to global memory. A sector that two stores share is slow to write, so the stores are aligned.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/architecture.cuh>
#include <weft/detail/cuda/arch/bulk_store.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

inline constexpr int cache_line_bytes = 128;

// The bytes that precede an item in its cache line.
__device__ inline unsigned line_offset(const void* item) {
  return reinterpret_cast<std::uintptr_t>(item) % cache_line_bytes;
}

// Stores `item_at(i)` at `to[i]` for each i below `count`. A thread fetches `Rows` items before it stores any.
template <class Group, int Rows, class T, std::invocable<int> ItemAt>
__device__ void store_tile(T* to, int count, ItemAt item_at) {
  const int head = min(static_cast<int>(-device::line_offset(to) / sizeof(T) % warp_size), count);
  const int step = Group::size() * Rows;
  int first = head + volatile_warp_id() * Rows * warp_size + volatile_lane_id();
  T* mine = device::opaque_address(to + first);
#pragma unroll 1
  for (int remaining = count - first; remaining > 0; remaining -= step, first += step, mine += step) {
    T held[Rows] = {};
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (k * warp_size < remaining) held[k] = item_at(first + k * warp_size);
    }
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (k * warp_size < remaining) mine[k * warp_size] = held[k];
    }
  }
  if (const int i = Group::size() - 1 - volatile_thread_id(); i < head) to[i] = item_at(i);
}

// Copies items from shared memory, where they lie as far into a cache line as `to` does. Their writers must have called
// `fence_for_bulk_store`, and thread 0 must call `finish_bulk_stores` before other blocks may read them.
template <class Group, class T>
__device__ void store_staged(T* to, const T* staged, int count) {
  constexpr int per_vector = max_vector_bytes / sizeof(T);
  const int head = min(static_cast<int>(-device::line_offset(to) % max_vector_bytes / sizeof(T)), count);
  const int vectors = static_cast<unsigned>(count - head) / per_vector;
  if (const int edge = Group::size() - 1 - volatile_thread_id(); edge < count - vectors * per_vector) {
    const int i = edge < head ? edge : edge + vectors * per_vector;
    to[i] = staged[i];
  }
  if constexpr (this_architecture >= 900) {
    if (volatile_thread_id() == 0 && vectors > 0)
      device::bulk_store(to + head, staged + head, vectors * max_vector_bytes);
  } else {
    const auto* const from = reinterpret_cast<const uint4*>(staged + head);
#pragma unroll 2
    for (int v = volatile_thread_id(); v < vectors; v += Group::size())
      reinterpret_cast<uint4*>(to + head)[v] = from[v];
  }
}

// One warp stores `count` copies of a byte.
__device__ inline void warp_fill(std::uint8_t* to, unsigned count, std::uint8_t byte) {
  const unsigned lane = volatile_lane_id();
  const unsigned head = min(static_cast<unsigned>(-device::line_offset(to) % max_vector_bytes), count);
  const unsigned vectors = (count - head) / max_vector_bytes;
  const unsigned edge = lane < head ? lane : lane + vectors * max_vector_bytes;
  if (edge < count) to[edge] = byte;
  const unsigned word = byte * 0x01010101U;
#pragma unroll 1
  for (unsigned v = lane; v < vectors; v += warp_size)
    reinterpret_cast<uint4*>(to + head)[v] = {word, word, word, word};
}

}  // namespace weft::detail::device
