// A few neighbouring items that a thread moves with one wide access.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/access/operators.cuh>
#include <weft/detail/cuda/arch/ptx.cuh>

namespace weft::detail::device {

inline constexpr std::size_t widest_access = 16;

// The most items of this size, as a power of two, that fit the widest access.
__host__ __device__ constexpr int items_per_access(std::size_t item_bytes) {
  int items = 1;
  while (item_bytes * items * 2 <= widest_access) items *= 2;
  return items;
}

// Asks L2 to fetch the whole words of the widest access that lie within these items.
template <class T>
__device__ void prefetch_items(const T* items, int count) {
  const auto skipped = static_cast<int>(-reinterpret_cast<std::uintptr_t>(items) % widest_access);
  const int bytes = (count * static_cast<int>(sizeof(T)) - skipped) & -static_cast<int>(widest_access);
  if (bytes > 0) device::prefetch(reinterpret_cast<const std::byte*>(items) + skipped, bytes);
}

// `N` items in registers. They start unconstructed, since `T` need not have a default constructor.
template <class T, int N>
struct packet {
  static_assert(bytewise_copyable<T>, "weft: the GPU copies elements as bytes, which this type does not allow");

  // The widest access that divides the packet.
  static constexpr std::size_t word_bytes = min(widest_access, (sizeof(T) * N) & -(sizeof(T) * N));
  static constexpr int words = sizeof(T) * N / word_bytes;
  using word = word_t<word_bytes>;

  __device__ packet() {}  // NOLINT(modernize-use-equals-default): that would construct the items

  __device__ T& operator[](int i) { return items[i]; }
  __device__ const T& operator[](int i) const { return items[i]; }

  template <class Value>
  __device__ void set(int i, const Value& value) {
    ::new (static_cast<void*>(&items[i])) T(device::convert<T>(value));
  }

  __device__ static bool fits(const T* address) { return reinterpret_cast<std::uintptr_t>(address) % word_bytes == 0; }

  // These two need an address that `fits`.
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
__device__ packet<T, N> backwards(const packet<T, N>& items) {
  packet<T, N> turned;
#pragma unroll
  for (int k = 0; k < N; ++k) turned.set(k, items[N - 1 - k]);
  return turned;
}

}  // namespace weft::detail::device
