// The block-level merge: a tile of keys in shared memory, whose sorted runs are merged by merge path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/merge/shapes.cuh>
#include <weft/detail/cuda/merge/splits.cuh>
#include <weft/detail/cuda/merge/staging.cuh>

namespace weft::detail::device {

// Each level of merging reads one buffer and writes the other. Values do not pass through shared memory: each key
// carries its *source* instead, the slot that it was loaded into. Keys of several words stay in that slot, and only
// sources move. Loops that compare are barely unrolled, because each unrolled step is one more copy of the user's
// comparator to compile.
template <class Config, class Before>
class merge_tile {
  using key = typename Config::key;
  static constexpr int no_next_thread = -1;

 public:
  __device__ merge_tile(merge_shape shape, const Before& before)
      : before_(before),
        per_thread_(shape.items_per_thread),
        slots_(uniform(shape.slots())),
        keys_(shared_base()),
        sources_(reinterpret_cast<std::uint16_t*>(keys_ + (Config::moves_keys ? 2 : 1) * slots_ * Config::key_stride)),
        my_starts_(sources_ + (Config::with_sources ? 2 * slots_ : 0) + 2 * thread_id()) {}

  // Starts to load keys from `first` on into slots from `slot` on, and prefetches their values into L2.
  template <class Items>
  __device__ void start_load(const Items& items, std::int64_t first, int count, int slot) const {
    device::start_staging<Config>(place_of(slot), items.keys, first, count);
    if constexpr (std::is_pointer_v<decltype(items.values)>) {
      if (thread_id() == 0) device::prefetch_items(items.values + first, count);
    }
  }

  // Waits for the loads, which filled `count` slots. This is a block-wide barrier.
  __device__ void finish_load(int count) const {
    // A merge reads one slot past its end, so that slot must name a key.
    if (!Config::moves_keys && thread_id() < 2) sources_[thread_id() * slots_ + count] = 0;
    finish_staging();
  }

  // Whether the keys are in order already. This is a block-wide barrier.
  [[nodiscard]] __device__ bool is_sorted(int count) const {
    int slot = thread_id() + 1;
#pragma unroll 1
    while (slot < count && !before_(key_at(slot), key_at(slot - 1))) slot += thread_count();
    return block_all(slot >= count);
  }

  // Each thread sorts its items by a bubble sort. Each sweep carries the last of the greatest keys to the end, which is
  // stable.
  __device__ void thread_sort(int count) {
    const int first = thread_id() * per_thread_;
    const int end = min(first + per_thread_, count);
    if constexpr (Config::with_sources) {
#pragma unroll 1
      for (int slot = first; slot < end; ++slot) sources_[slot] = static_cast<std::uint16_t>(slot);
    }
    has_moved_ = true;
#pragma unroll 1
    for (int last = end - 1; last > first; --last) {
      constexpr int batch = sizeof(key) <= max_vector_bytes ? 4 : 2;
      key held = key_at(first);
      int held_source = source_at(first);
      int slot = first;
#pragma unroll 1
      for (; slot + batch <= last; slot += batch) bubble<batch>(slot, held, held_source);
#pragma unroll 1
      for (; slot < last; ++slot) bubble<1>(slot, held, held_source);
      put(last, held, held_source);
    }
    __syncthreads();
  }

  // Writes this thread's items, from `output` on, of the merge of slots [begin, middle) and [middle, end).
  __device__ void merge(int begin, int middle, int end, int output) {
    if (output >= end) return;
    const int left_begin = from_ + begin;
    const int left_end = from_ + middle;
    const int right_end = from_ + end;
    int left = left_begin + device::find_on_diagonal(output - begin, middle - begin, end - middle, [&](int i, int j) {
                 return before_(key_at(left_end + j), key_at(left_begin + i));
               });
    start_of(0) = static_cast<std::uint16_t>(left);
    int diagonal = left_end + from_ + output;  // the sum of the slots of the next left key and the next right key
    key left_key = key_at(left);
    key right_key = key_at(diagonal - left);
    const int last = to() + min(output + per_thread_, end);
#pragma unroll 1
    for (int slot = to() + output; slot < last; ++slot, ++diagonal) {
      const int right = diagonal - left;
      const bool takes_right = left >= left_end || (right < right_end && before_(right_key, left_key));
      const int taken = takes_right ? right : left;
      left += takes_right ? 0 : 1;
      const int source = source_at(taken);
      const key next = key_at(taken + 1);
      put(slot, takes_right ? right_key : left_key, source);
      left_key = takes_right ? left_key : next;
      right_key = takes_right ? next : right_key;
    }
    thread_end_ = output + per_thread_ < end ? left : no_next_thread;
  }

  // Swaps the two buffers, and checks this thread's end against the next thread's start. This is a block-wide barrier.
  __device__ void finish_level() {
    __syncthreads();
    const int next_start = start_of(1);
    disagreement_ |= thread_end_ == no_next_thread ? 0 : thread_end_ ^ next_start;
    thread_end_ = no_next_thread;
    from_ = to();
    has_moved_ = true;
  }

  // Whether the next thread's merge path search ever disagreed with the end of this thread's serial merge. That happens
  // only if the runs are not sorted or the comparator is not a strict weak order. The tile has then lost some keys and
  // repeated others.
  [[nodiscard]] __device__ bool threads_disagree() const { return disagreement_ != 0; }

  // Writes the tile with coalesced stores. `value_from(source)` reads a value, and with `InPlace` it may read from
  // `out`.
  template <bool InPlace, class Out, class ValueFrom>
  __device__ void store(const Out& out, std::int64_t first, int count, ValueFrom value_from) const {
    if constexpr (Out::has_values) {
      const int mine = warp_id() * warp_size * per_thread_ + lane_id();
      const int ahead = min(count - mine, warp_size * per_thread_);
      packet<decltype(value_from(0)), Config::max_items_per_thread> values;
#pragma unroll
      for (int k = 0; k < Config::max_items_per_thread; ++k) {
        if (k * warp_size < ahead) values.set(k, value_from(source_at(from_ + mine + k * warp_size)));
      }
      if constexpr (InPlace) __syncthreads();
#pragma unroll
      for (int k = 0; k < Config::max_items_per_thread; ++k) {
        if (k * warp_size < ahead) device::write(out.values, first + mine + k * warp_size, values[k]);
      }
    }
    store_keys(out.keys, first, count);
  }

 private:
  // Moves the held key past `Batch` slots. The loads come first, since the compiler cannot move them over the stores.
  template <int Batch>
  __device__ void bubble(int slot, key& held, int& held_source) const {
    packet<key, Batch> next;
    int next_sources[Batch];
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      next.set(k, key_at(slot + k + 1));
      next_sources[k] = source_at(slot + k + 1);
    }
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      const bool takes_over = !before_(next[k], held);
      swap_if(takes_over, held, next[k]);
      swap_if(takes_over, held_source, next_sources[k]);
      put(slot + k, next[k], next_sources[k]);
    }
  }

  template <class View>
  __device__ void store_keys(const View& view, std::int64_t first, int count) const {
    if constexpr (array_of_words<View, key>) {
      using word = word_t<key_word_bytes<key>>;
      constexpr unsigned words = words_per_key<key>;
      auto* target = reinterpret_cast<word*>(view + first);
      device::for_each_coalesced(count * words_per_key<key>, [&](int i) {
        target[i] = reinterpret_cast<const word*>(&key_at(from_ + static_cast<int>(i / words)))[i % words];
      });
    } else {
#pragma unroll 1
      for (int slot = thread_id(); slot < count; slot += thread_count())
        device::write(view, first + slot, key_at(from_ + slot));
    }
  }

  // The second buffer's slots follow the first's.
  [[nodiscard]] __device__ int to() const { return slots_ - from_; }

  // The shuffle keeps the address in a register. The compiler would compute it again on every level, from a slow
  // special register.
  __device__ static std::byte* shared_base() {
    const auto address = static_cast<unsigned>(uniform(static_cast<int>(shared_address(&dynamic_shared<std::byte>()))));
    return static_cast<std::byte*>(__builtin_assume_aligned(__cvta_shared_to_generic(address), max_vector_bytes));
  }

  [[nodiscard]] __device__ key* place_of(int slot) const {
    return reinterpret_cast<key*>(keys_ + slot * Config::key_stride);
  }

  // Where the serial merge of this thread, or of a later one, starts in the left run on this level.
  [[nodiscard]] __device__ std::uint16_t& start_of(int later) const {
    return my_starts_[2 * later + (from_ == 0 ? 0 : 1)];
  }

  [[nodiscard]] __device__ int source_at(int slot) const {
    return Config::with_sources && has_moved_ ? sources_[slot] : slot;
  }

  [[nodiscard]] __device__ const key& key_at(int slot) const {
    return *place_of(Config::moves_keys ? slot : source_at(slot));
  }

  __device__ void put(int slot, const key& item, int source) const {
    if constexpr (Config::moves_keys) *place_of(slot) = item;
    if constexpr (Config::with_sources) sources_[slot] = static_cast<std::uint16_t>(source);
  }

  template <class T>
  __device__ static void swap_if(bool swaps, T& a, T& b) {
    const T first = swaps ? b : a;
    b = swaps ? a : b;
    a = first;
  }

  const Before& before_;
  int per_thread_;
  int slots_;  // of one buffer
  std::byte* keys_;
  std::uint16_t* sources_;
  std::uint16_t* my_starts_;
  int from_ = 0;  // the first slot of the buffer that is read
  int thread_end_ = no_next_thread;
  bool has_moved_ = false;  // until then each slot is its own source, and no sources are stored
  int disagreement_ = 0;
};

}  // namespace weft::detail::device
