// The keys and values of a radix sort, which alternate between two buffers.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>

namespace weft::detail::device {

// The caller's array, where the result must end, and a scratch array of the same length.
template <class T>
struct double_buffer {
  T* original = nullptr;
  T* spare = nullptr;

  [[nodiscard]] __device__ T* select(bool in_spare) const { return in_spare ? spare : original; }
};

// `Value` is `none` when there are only keys. `Tuning` is the whole tuning table, which the kernels reach through this
// type.
template <class Tuning, class Order, class Value>
struct sort_items {
  using tuning = Tuning;
  using key = typename Order::pattern;
  using ordered_bits = typename Order::ordered_bits;
  using value = Value;
  static constexpr bool stable = Order::stable;
  static constexpr bool has_reals = Order::has_reals;
  static constexpr bool has_values = !std::same_as<Value, none>;

  static constexpr std::int64_t bytes = sizeof(key) + (has_values ? sizeof(Value) : 0);
  // Keys and values pass through the same shared memory, one after the other.
  static constexpr std::size_t staged_bytes = max(sizeof(key), has_values ? sizeof(Value) : 0);
  // Whether the block-level sort must remember where each item came from, since 32 bits cannot restore it.
  static constexpr bool carries_index = stable || sizeof(key) > sizeof(unsigned);

  static constexpr int rows = staged_bytes > sizeof(unsigned) ? Tuning::radix_sort::wide_items_per_thread
                              : carries_index                 ? Tuning::radix_sort::stable_items_per_thread
                                                              : Tuning::radix_sort::keys_per_thread;
  static constexpr int max_threads = staged_bytes > sizeof(unsigned) ? Tuning::radix_sort::wide_threads
                                     : carries_index                 ? Tuning::radix_sort::stable_threads
                                                                     : Tuning::radix_sort::key_threads;
  // A thread's consecutive words are then an odd number of 16-byte vectors, which avoids bank conflicts.
  static_assert(rows % 8 == 4);

  Order order;
  double_buffer<key> keys;
  double_buffer<Value> values{};
  int unused_bits = 0;  // below those that `order` compares

  [[nodiscard]] int compared_width() const { return static_cast<int>(std::bit_width((order.mask >> unused_bits) | 1)); }
  [[nodiscard]] int compared_digits() const { return static_cast<int>(ceil_div(compared_width(), digit_bits)); }

  void take_spares(scratch_layout& layout, std::int64_t n) {
    keys.spare = layout.take<key>(n);
    values.spare = layout.take<Value>(has_values ? n : 0);
  }

  // Without the unused bits, keys that are neighbours in the order have neighbouring ordered bits.
  [[nodiscard]] __device__ ordered_bits ordered(key pattern) const {
    return stable ? order(pattern) >> unused_bits : order(pattern);
  }
};

}  // namespace weft::detail::device
