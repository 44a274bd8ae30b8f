// Coalesced copies of a block's keys from global to shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// An array of keys is copied as words of their alignment, so that accesses are coalesced however wide a key is.
template <class Key>
inline constexpr std::size_t key_word_bytes = min(alignof(Key), max_vector_bytes);

template <class Key>
inline constexpr int words_per_key = sizeof(Key) / key_word_bytes<Key>;

template <class View, class Key>
concept array_of_words = can_cp_async<View, Key, key_word_bytes<Key>>;

// The block calls `visit(i)` for each `i` below `count`. A warp takes a few consecutive rows at a time, whose addresses
// differ by constants whatever the size of the block.
template <class Visit>
__device__ void for_each_coalesced(int count, Visit visit) {
  constexpr int rows = 4;
  const int whole = count & -(rows * warp_size);
#pragma unroll 1
  for (int i = warp_id() * rows * warp_size + lane_id(); i < whole; i += rows * thread_count()) {
#pragma unroll
    for (int row = 0; row < rows; ++row) visit(i + row * warp_size);
  }
#pragma unroll 1
  for (int i = whole + thread_id(); i < count; i += thread_count()) visit(i);
}

// The block starts to copy `count` keys to shared memory, `Config::key_stride` bytes apart, by cp.async where it can.
// `finish_staging` waits for them.
template <class Config, class Key, class View>
__device__ void start_staging(Key* to, const View& view, std::int64_t first, int count) {
  if constexpr (array_of_words<View, Key>) {
    using word = word_t<key_word_bytes<Key>>;
    const auto* from = device::opaque_address(reinterpret_cast<const word*>(view + first));
    auto* slots = reinterpret_cast<word*>(to);
    constexpr int padding = (Config::key_stride - sizeof(Key)) / sizeof(word);
    device::for_each_coalesced(count * words_per_key<Key>, [&](int i) {
      device::cp_async<sizeof(word)>(slots + i + padding * static_cast<int>(i / unsigned{words_per_key<Key>}),
                                     from + i);
    });
  } else {
    const auto slot = [to](int i) {
      return reinterpret_cast<Key*>(reinterpret_cast<std::byte*>(to) + i * Config::key_stride);
    };
    constexpr int batch = Config::loads_in_flight;
#pragma unroll 1
    for (int i = thread_id(); i < count; i += batch * thread_count()) {
      packet<Key, batch> items;
#pragma unroll
      for (int k = 0; k < batch; ++k) items.set(k, device::read(view, first + min(i + k * thread_count(), count - 1)));
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (i + k * thread_count() < count) *slot(i + k * thread_count()) = items[k];
      }
    }
  }
}

}  // namespace weft::detail::device
