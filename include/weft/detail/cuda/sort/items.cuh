// The keys and values of a radix sort, which alternate between two buffers, and their arrangement in a warp's
// registers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// A range of items that one block works on, packed into 64 bits.
class item_span {
 public:
  item_span() = default;
  __device__ item_span(std::int64_t begin, std::int64_t count, bool in_spare, bool finished = false)
      : word_(begin << begin_shift | count << 2 | (finished ? 2 : 0) | (in_spare ? 1 : 0)) {}

  [[nodiscard]] __device__ std::int64_t begin() const { return word_ >> begin_shift; }
  [[nodiscard]] __device__ int count() const { return static_cast<int>(word_ & ((1 << begin_shift) - 1)) >> 2; }
  [[nodiscard]] __device__ bool in_spare() const { return (word_ & 1) != 0; }

  // Whether the items need no more sorting, and only have to reach the original buffer.
  [[nodiscard]] __device__ bool finished() const { return (word_ & 2) != 0; }

 private:
  static constexpr int begin_shift = 22;
  std::int64_t word_;
};

// The caller's array, where the result must end, and a scratch array of the same length.
template <class T>
struct double_buffer {
  T* original = nullptr;
  T* spare = nullptr;

  [[nodiscard]] __device__ T* select(bool in_spare) const { return in_spare ? spare : original; }
  [[nodiscard]] __device__ T* at(item_span extent) const { return select(extent.in_spare()) + extent.begin(); }

  __device__ void prefetch(item_span extent) const { device::prefetch_items(at(extent), extent.count()); }
};

// A sector that two stores share is slow to write. A warp starts this many items before its run, so that its coalesced
// stores are aligned to sectors.
template <class T>
__device__ int items_past_sector(const T* run) {
  constexpr int sector_bytes = 32;
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(run) % sector_bytes / sizeof(T));
}

// `Value` is `none` when there are only keys. `Tuning` is the whole tuning table, which the kernels reach through this
// type.
template <class Tuning, class Order, class Value>
struct sort_items {
  using tuning = Tuning;
  using key = typename Order::pattern;
  using ordered_bits = typename Order::ordered_bits;
  using value = Value;
  static constexpr bool stable = Order::stable;
  static constexpr bool has_values = !std::same_as<Value, none>;
  static constexpr std::size_t value_bytes = has_values ? sizeof(Value) : 0;

  Order order;
  double_buffer<key> keys;
  double_buffer<Value> values{};
};

// The warp-striped arrangement: a warp holds `Rows` consecutive rows of 32 items, and a thread's k-th item is in row k.
// At most one warp is partly filled, and the others check no bounds.
template <int Rows>
class warp_striped {
 public:
  static constexpr int per_warp = Rows * warp_size;

  // The shuffle tells the compiler that the whole warp takes the same branches.
  __device__ explicit warp_striped(int count, int warp_first = volatile_warp_id() * per_warp)
      : first_(warp_first + volatile_lane_id()), in_warp_(shuffle(count - warp_first, 0)) {}

  [[nodiscard]] __device__ int index(int k) const { return first_ + k * warp_size; }
  [[nodiscard]] __device__ bool warp_has_any() const { return in_warp_ > 0; }

  template <std::invocable<int> Visit>
  __device__ void for_each_valid(Visit visit) const {
    if (is_full()) {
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
  __device__ void fill_out_of_bounds(T (&items)[Rows], T filler) const {
    if (is_full()) return;
    const int mine = remaining();
#pragma unroll
    for (int k = 0; k < Rows; ++k) items[k] = k * warp_size < mine ? items[k] : filler;
  }

  // Items out of bounds become zeros.
  template <class T>
  __device__ void load(const T* run, T (&items)[Rows]) const {
    const T* mine = run + index(0);
#pragma unroll
    for (int k = 0; k < Rows; ++k) items[k] = T{};
    for_each_valid([&](int k) { items[k] = mine[k * warp_size]; });
  }

  template <class T, std::invocable<int> Item>
  __device__ void store(T* run, Item item) const {
    T* mine = run + index(0);
    for_each_valid([&](int k) { mine[k * warp_size] = item(k); });
  }

 private:
  [[nodiscard]] __device__ bool is_full() const { return in_warp_ >= per_warp; }

  // The second shuffle stops the compiler from keeping each row's predicate in a register between uses.
  [[nodiscard]] __device__ int remaining() const { return shuffle(in_warp_, 0) - volatile_lane_id(); }

  int first_;
  int in_warp_;
};

}  // namespace weft::detail::device
