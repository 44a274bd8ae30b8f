// A packet is the consecutive items that a thread moves with one vectorised load or store.
#pragma once

#include <weft/detail/core/arithmetic.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/cuda/access/operators.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>

namespace weft::detail::device {

// The bytes in the widest vectorised load or store.
inline constexpr std::size_t max_vector_bytes = 16;

// Returns the largest power of two of items of this size that fits in one vectorised access, and at least 1.
__host__ __device__ constexpr int items_per_access(std::size_t item_bytes) {
  int items = 1;
  while (item_bytes * items * 2 <= max_vector_bytes) items *= 2;
  return items;
}

// Prefetches items into L2. A bulk prefetch takes only aligned 16-byte words, so it skips the unaligned ends.
template <class T>
__device__ void prefetch_items(const T* items, int count) {
  const auto skipped = static_cast<int>(-reinterpret_cast<std::uintptr_t>(items) % max_vector_bytes);
  const int bytes = (count * static_cast<int>(sizeof(T)) - skipped) & -static_cast<int>(max_vector_bytes);
  if (bytes > 0) device::cp_async_bulk_prefetch_l2(reinterpret_cast<const std::byte*>(items) + skipped, bytes);
}

// `N` items in registers. They start unconstructed, since `T` need not have a default constructor.
template <class T, int N>
struct packet {
  static_assert(bytewise_copyable<T>, "weft: the GPU copies elements as bytes, which this type does not allow");

  // A packet moves in the widest words that divide its size.
  static constexpr std::size_t word_bytes = min(max_vector_bytes, (sizeof(T) * N) & -(sizeof(T) * N));
  static constexpr int words = sizeof(T) * N / word_bytes;
  using word = word_t<word_bytes>;

  __device__ packet() {}  // NOLINT(modernize-use-equals-default): that would construct the items

  __device__ T& operator[](int i) { return items[i]; }
  __device__ const T& operator[](int i) const { return items[i]; }

  template <class Value>
  __device__ void set(int i, const Value& value) {
    ::new (static_cast<void*>(&items[i])) T(device::convert<T>(value));
  }

  // Whether the address is aligned for a vectorised access.
  __host__ __device__ static bool fits(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) % word_bytes == 0;
  }

  // `load` and `store` need an address for which `fits` is true.
  __device__ static packet load(const T* address) {
    word raw[words];
#pragma unroll
    for (int w = 0; w < words; ++w) raw[w] = reinterpret_cast<const word*>(address)[w];
    packet loaded;
    std::memcpy(static_cast<void*>(loaded.items), raw, sizeof(raw));
    return loaded;
  }

  __device__ void store(T* address) const {
    word raw[words];
    std::memcpy(raw, static_cast<const void*>(items), sizeof(raw));
#pragma unroll
    for (int w = 0; w < words; ++w) reinterpret_cast<word*>(address)[w] = raw[w];
  }

  union {
    T items[N];
  };
};

template <class T, int N>
__device__ packet<T, N> reverse_packet(const packet<T, N>& items) {
  packet<T, N> reversed;
#pragma unroll
  for (int k = 0; k < N; ++k) reversed.set(k, items[N - 1 - k]);
  return reversed;
}

}  // namespace weft::detail::device
