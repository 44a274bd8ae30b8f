// The items that a radix sort moves between their home and a spare copy, and a thread's share of a run of them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// A run of items that one block works on.
class piece {
 public:
  piece() = default;
  __device__ piece(std::int64_t begin, std::int64_t count, bool in_spare, bool settled = false)
      : word_(begin << begin_shift | count << 2 | (settled ? 2 : 0) | (in_spare ? 1 : 0)) {}

  [[nodiscard]] __device__ std::int64_t begin() const { return word_ >> begin_shift; }
  [[nodiscard]] __device__ int count() const { return static_cast<int>(word_ & ((1 << begin_shift) - 1)) >> 2; }
  [[nodiscard]] __device__ bool in_spare() const { return (word_ & 1) != 0; }

  // Already in order, so it needs only to get home.
  [[nodiscard]] __device__ bool settled() const { return (word_ & 2) != 0; }

 private:
  static constexpr int begin_shift = 22;
  std::int64_t word_;
};

template <class T>
struct two_copies {
  T* home = nullptr;
  T* spare = nullptr;

  [[nodiscard]] __device__ T* side(bool in_spare) const { return in_spare ? spare : home; }
  [[nodiscard]] __device__ T* at(piece where) const { return side(where.in_spare()) + where.begin(); }

  __device__ void prefetch(piece where) const { device::prefetch_items(at(where), where.count()); }
};

// A sector that two stores share is slow to write, so a warp's rows start this far before their run.
template <class T>
__device__ int items_past_sector(const T* run) {
  constexpr int sector_bytes = 32;
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(run) % sector_bytes / sizeof(T));
}

// `Value` is `none` when there are only keys.
template <class Order, class Value>
struct sort_items {
  using key = typename Order::pattern;
  using ordinal = typename Order::ordinal;
  using value = Value;
  static constexpr bool stable = Order::stable;
  static constexpr bool has_values = !std::same_as<Value, none>;
  static constexpr std::size_t value_bytes = has_values ? sizeof(Value) : 0;

  Order order;
  two_copies<key> keys;
  two_copies<Value> values{};
};

// A warp holds `Rows` neighbouring rows of 32 items, so a thread's k-th item is in row k. At most one warp has only a
// part of its share, and the others check no bounds.
template <int Rows>
class thread_share {
 public:
  static constexpr int per_warp = Rows * warp_size;

  // The shuffle tells the compiler that the whole warp takes the same branches.
  __device__ explicit thread_share(int count, int warp_first = my_warp() * per_warp)
      : first_(warp_first + my_lane()), in_warp_(shuffle(count - warp_first, 0)) {}

  [[nodiscard]] __device__ int index(int k) const { return first_ + k * warp_size; }
  [[nodiscard]] __device__ bool warp_has_any() const { return in_warp_ > 0; }

  template <std::invocable<int> Visit>
  __device__ void for_present(Visit visit) const {
    if (is_whole()) {
#pragma unroll
      for (int k = 0; k < Rows; ++k) visit(k);
    } else if (warp_has_any()) {
      const int mine = remaining();
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        if (k * warp_size < mine) visit(k);
      }
    }
  }

  template <class T>
  __device__ void set_missing(T (&items)[Rows], T filler) const {
    if (is_whole()) return;
    const int mine = remaining();
#pragma unroll
    for (int k = 0; k < Rows; ++k) items[k] = k * warp_size < mine ? items[k] : filler;
  }

  // Missing items are zeros.
  template <class T>
  __device__ void load(const T* run, T (&items)[Rows]) const {
    const T* mine = run + index(0);
#pragma unroll
    for (int k = 0; k < Rows; ++k) items[k] = T{};
    for_present([&](int k) { items[k] = mine[k * warp_size]; });
  }

  template <class T, std::invocable<int> Item>
  __device__ void store(T* run, Item item) const {
    T* mine = run + index(0);
    for_present([&](int k) { mine[k * warp_size] = item(k); });
  }

 private:
  [[nodiscard]] __device__ bool is_whole() const { return in_warp_ >= per_warp; }

  // Shuffled again, or the compiler would keep each row's predicate in registers from one use to the next.
  [[nodiscard]] __device__ int remaining() const { return shuffle(in_warp_, 0) - my_lane(); }

  int first_;
  int in_warp_;
};

}  // namespace weft::detail::device
