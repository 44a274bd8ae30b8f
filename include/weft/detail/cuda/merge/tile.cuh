// The block-level merge: a tile of keys, double-buffered in shared memory, whose sorted runs are merged by merge path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/merge_path.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/merge/splits.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <class Tuning, class Key, bool WithSources>
struct merge_config {
  using key = Key;
  static constexpr bool with_sources = WithSources;
  static constexpr int threads = Tuning::merge::threads;
  static constexpr int bytes_per_thread = Tuning::merge::bytes_per_thread;
  static constexpr int max_loads_in_flight = Tuning::merge::max_loads_in_flight;

  // An odd number avoids bank conflicts between the threads' outputs.
  static constexpr int items_per_thread =
      (clamp<int>(bytes_per_thread / (sizeof(Key) + (WithSources ? 2 : 0)), 1, bytes_per_thread / 4) - 1) | 1;

  // The tile leaves one thread spare, because two merges side by side may each end with a partly used thread.
  static constexpr int tile = (threads - 1) * items_per_thread;
};

// The block starts to copy `count` keys to shared memory, by cp.async where it can. `finish_staging` waits for them.
template <class Config, class Key, class View>
__device__ void start_staging(Key* to, const View& view, std::int64_t first, int count) {
  if constexpr (can_cp_async_item<View, Key>) {
#pragma unroll 4
    for (int i = thread_id(); i < count; i += Config::threads) device::cp_async<sizeof(Key)>(to + i, view + first + i);
  } else {
    constexpr int batch = min(Config::items_per_thread, Config::max_loads_in_flight);
#pragma unroll 1
    for (int i = thread_id(); i < count; i += batch * Config::threads) {
      packet<Key, batch> items;
#pragma unroll
      for (int k = 0; k < batch; ++k) items.set(k, device::read(view, first + min(i + k * Config::threads, count - 1)));
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (i + k * Config::threads < count) to[i + k * Config::threads] = items[k];
      }
    }
  }
}

__device__ inline void finish_staging() {
  cp_async_commit_group();
  cp_async_wait_group<0>();
  __syncthreads();
}

// Values do not pass through shared memory. Each key carries its *source* instead, the slot that it was loaded into.
// Loops that compare are barely unrolled, because each unrolled step is one more copy of the user's comparator to
// compile.
template <class Config, class Before>
class merge_tile {
  using key = typename Config::key;
  static constexpr int per_thread = Config::items_per_thread;
  static constexpr int slots = Config::tile + 1;  // a merge reads one past its end
  static constexpr int no_next_thread = -1;

 public:
  static constexpr std::size_t shared_bytes =
      2 * slots * sizeof(key) + 2 * (Config::threads + (Config::with_sources ? slots : 0)) * sizeof(std::uint16_t);

  __device__ explicit merge_tile(const Before& before) : before_(before) {}

  // Starts to load items from `first` on into slots from `slot` on.
  template <class View>
  __device__ void start_load(const View& view, std::int64_t first, int count, int slot) const {
    device::start_staging<Config>(keys(from_) + slot, view, first, count);
  }

  // Each thread sorts its items by a bubble sort. Each sweep carries the last of the greatest keys to the end, which is
  // stable.
  __device__ void thread_sort(int count) {
    const int first = thread_id() * per_thread;
    int half = from_;
    const auto source_at = [&](int slot) -> int {
      return half == from_ || !Config::with_sources ? slot : sources(half)[slot];
    };
#pragma unroll 1
    for (int last = min(first + per_thread, count) - 1; last >= first; --last, half = slots - from_) {
      key held = keys(half)[first];
      int held_source = source_at(first);
#pragma unroll 4
      for (int slot = first; slot < last; ++slot) {
        key next = keys(half)[slot + 1];
        int next_source = source_at(slot + 1);
        const bool takes_over = !before_(next, held);
        swap_if(takes_over, held, next);
        swap_if(takes_over, held_source, next_source);
        put(slot, next, next_source);
      }
      put(last, held, held_source);
    }
    finish_level();
  }

  // Writes this thread's items, from `output` on, of the merge of slots [begin, middle) and [middle, end).
  template <bool JustLoaded>
  __device__ void merge(int begin, int middle, int end, int output) {
    if (output >= end) return;
    const key* in = keys(from_);
    merge_path_search<int> search(output - begin, middle - begin, end - middle);
    while (!search.done()) search.step(before_(in[middle + search.right()], in[begin + search.left()]));
    int left = begin + search.left();
    int right = middle + output - left;
    thread_starts(from_)[thread_id()] = static_cast<std::uint16_t>(left);
    key left_key = in[left];
    key right_key = in[right];
#pragma unroll 2
    for (int slot = output; slot < min(output + per_thread, end); ++slot) {
      const bool takes_right = left >= middle || (right < end && before_(right_key, left_key));
      const int taken = takes_right ? right++ : left++;
      put(slot, takes_right ? right_key : left_key,
          JustLoaded || !Config::with_sources ? taken : sources(from_)[taken]);
      const key next = in[taken + 1];
      left_key = takes_right ? left_key : next;
      right_key = takes_right ? next : right_key;
    }
    thread_end_ = output + per_thread < end ? left : no_next_thread;
  }

  // Swaps the two buffers, and checks this thread's end against the next thread's start. This is a block-wide barrier.
  __device__ void finish_level() {
    __syncthreads();
    if (thread_end_ != no_next_thread) threads_disagree_ |= thread_starts(from_)[thread_id() + 1] != thread_end_;
    thread_end_ = no_next_thread;
    from_ = slots - from_;
  }

  // Whether the next thread's merge path search ever disagreed with the end of this thread's serial merge. That happens
  // only if the runs are not sorted or the comparator is not a strict weak order. The tile has then lost some keys and
  // repeated others.
  [[nodiscard]] __device__ bool threads_disagree() const { return threads_disagree_; }

  // Writes the tile with coalesced stores. `value_from(source)` reads a value, and with `InPlace` it may read from
  // `out`.
  template <bool InPlace, class Out, class ValueFrom>
  __device__ void store(const Out& out, std::int64_t first, int count, ValueFrom value_from) const {
    const auto for_mine = [&](auto visit) {
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        if (const int slot = k * Config::threads + thread_id(); slot < count) visit(k, slot);
      }
    };
    if constexpr (Out::has_values) {
      packet<decltype(value_from(0)), per_thread> values;
      for_mine([&](int k, int slot) { values.set(k, value_from(sources(from_)[slot])); });
      if constexpr (InPlace) __syncthreads();
      for_mine([&](int k, int slot) { device::write(out.values, first + slot, values[k]); });
    }
    for_mine([&](int /*k*/, int slot) { device::write(out.keys, first + slot, keys(from_)[slot]); });
  }

 private:
  __device__ static key* keys(int half) { return &dynamic_shared<key>() + half; }

  // Where each thread's serial merge starts in the left run.
  __device__ static std::uint16_t* thread_starts(int half) {
    return reinterpret_cast<std::uint16_t*>(keys(2 * slots)) + (half == 0 ? 0 : Config::threads);
  }

  __device__ static std::uint16_t* sources(int half) { return thread_starts(0) + 2 * Config::threads + half; }

  template <class T>
  __device__ static void swap_if(bool swaps, T& a, T& b) {
    const T first = swaps ? b : a;
    b = swaps ? a : b;
    a = first;
  }

  __device__ void put(int slot, const key& item, int source) const {
    keys(slots - from_)[slot] = item;
    if constexpr (Config::with_sources) sources(slots - from_)[slot] = static_cast<std::uint16_t>(source);
  }

  const Before& before_;
  int from_ = 0;  // the first slot of the buffer that is read
  int thread_end_ = no_next_thread;
  bool threads_disagree_ = false;
};

}  // namespace weft::detail::device
