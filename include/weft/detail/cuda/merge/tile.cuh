// A tile of keys in shared memory, whose sorted runs a block merges from one copy into another and back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/merge_path.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/merge/splits.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Larger keys are not worth moving through shared memory.
inline constexpr std::size_t largest_tiled_key = 64;

// Measured on an H100 80GB HBM3.
template <class Key, bool WithOrigins>
struct merge_tuning {
  using key = Key;
  static constexpr bool with_origins = WithOrigins;
  static constexpr int threads = 256;
  static constexpr int bytes_per_thread = 92;

  // Odd, which keeps the threads' outputs in different banks.
  static constexpr int items_per_thread =
      (clamp<int>(bytes_per_thread / (sizeof(Key) + (WithOrigins ? 2 : 0)), 1, bytes_per_thread / 4) - 1) | 1;

  // One thread is spare, since two merges side by side may each end in a part of a thread's share.
  static constexpr int tile = (threads - 1) * items_per_thread;
};

// The block starts to copy keys from `first` on to shared memory.
template <class Tuning, class Key, class View>
__device__ void start_staging(Key* to, const View& view, std::int64_t first, int count) {
  if constexpr (copies_item_directly<View, Key>) {
#pragma unroll 4
    for (int i = thread_id(); i < count; i += Tuning::threads)
      device::copy_async<sizeof(Key)>(to + i, view + first + i);
  } else {
    constexpr int batch = min(Tuning::items_per_thread, 8);
#pragma unroll 1
    for (int i = thread_id(); i < count; i += batch * Tuning::threads) {
      packet<Key, batch> items;
#pragma unroll
      for (int k = 0; k < batch; ++k) items.set(k, device::read(view, first + min(i + k * Tuning::threads, count - 1)));
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (i + k * Tuning::threads < count) to[i + k * Tuning::threads] = items[k];
      }
    }
  }
}

__device__ inline void finish_staging() {
  commit_copies();
  await_copies<0>();
  __syncthreads();
}

// Values do not pass through. Each key has an *origin* instead, which is the slot that it was loaded into.
// Loops that compare are hardly unrolled, since each step is one more copy of the user's comparator to compile.
template <class Tuning, class Before>
class merge_tile {
  using key = typename Tuning::key;
  static constexpr int per_thread = Tuning::items_per_thread;
  static constexpr int slots = Tuning::tile + 1;  // a merge reads one past its end
  static constexpr int no_next_share = -1;

 public:
  static constexpr std::size_t shared_bytes =
      2 * slots * sizeof(key) + 2 * (Tuning::threads + (Tuning::with_origins ? slots : 0)) * sizeof(std::uint16_t);

  __device__ explicit merge_tile(const Before& before) : before_(before) {}

  // Starts to load items from `first` on into slots from `slot` on.
  template <class View>
  __device__ void start_load(const View& view, std::int64_t first, int count, int slot) const {
    device::start_staging<Tuning>(keys(from_) + slot, view, first, count);
  }

  // Each thread sorts its share of the loaded keys. A round carries the last of the greatest to the end, which is
  // stable.
  __device__ void sort_shares(int count) {
    const int first = thread_id() * per_thread;
    int copy = from_;
    const auto origin_at = [&](int slot) -> int {
      return copy == from_ || !Tuning::with_origins ? slot : origins(copy)[slot];
    };
#pragma unroll 1
    for (int last = min(first + per_thread, count) - 1; last >= first; --last, copy = slots - from_) {
      key held = keys(copy)[first];
      int held_origin = origin_at(first);
#pragma unroll 4
      for (int slot = first; slot < last; ++slot) {
        key next = keys(copy)[slot + 1];
        int next_origin = origin_at(slot + 1);
        const bool takes_over = !before_(next, held);
        swap_if(takes_over, held, next);
        swap_if(takes_over, held_origin, next_origin);
        put(slot, next, next_origin);
      }
      put(last, held, held_origin);
    }
    finish_level();
  }

  // Writes a thread's share, from `output` on, of the merge of slots [begin, middle) and [middle, end).
  template <bool JustLoaded>
  __device__ void merge(int begin, int middle, int end, int output) {
    if (output >= end) return;
    const key* in = keys(from_);
    merge_search<int> search(output - begin, middle - begin, end - middle);
    while (!search.done()) search.narrow(before_(in[middle + search.right()], in[begin + search.left()]));
    int left = begin + search.left();
    int right = middle + output - left;
    share_starts(from_)[thread_id()] = static_cast<std::uint16_t>(left);
    key left_key = in[left];
    key right_key = in[right];
#pragma unroll 2
    for (int slot = output; slot < min(output + per_thread, end); ++slot) {
      const bool takes_right = left >= middle || (right < end && before_(right_key, left_key));
      const int source = takes_right ? right++ : left++;
      put(slot, takes_right ? right_key : left_key,
          JustLoaded || !Tuning::with_origins ? source : origins(from_)[source]);
      const key next = in[source + 1];
      left_key = takes_right ? left_key : next;
      right_key = takes_right ? next : right_key;
    }
    share_end_ = output + per_thread < end ? left : no_next_share;
  }

  // What the threads wrote becomes what they read.
  __device__ void finish_level() {
    __syncthreads();
    if (share_end_ != no_next_share) shares_disagree_ |= share_starts(from_)[thread_id() + 1] != share_end_;
    share_end_ = no_next_share;
    from_ = slots - from_;
  }

  // Whether the next thread's search ever ended elsewhere than this thread's merge. That happens only if the runs are
  // not sorted or the comparator is no order. The tile has then lost some keys and repeated others.
  [[nodiscard]] __device__ bool shares_disagree() const { return shares_disagree_; }

  // `value_from(origin)` reads a value. `InPlace` lets it read what this call writes.
  template <bool InPlace, class Out, class ValueFrom>
  __device__ void store(const Out& out, std::int64_t first, int count, ValueFrom value_from) const {
    const auto for_mine = [&](auto visit) {
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        if (const int slot = k * Tuning::threads + thread_id(); slot < count) visit(k, slot);
      }
    };
    if constexpr (Out::has_values) {
      packet<decltype(value_from(0)), per_thread> values;
      for_mine([&](int k, int slot) { values.set(k, value_from(origins(from_)[slot])); });
      if constexpr (InPlace) __syncthreads();
      for_mine([&](int k, int slot) { device::write(out.values, first + slot, values[k]); });
    }
    for_mine([&](int /*k*/, int slot) { device::write(out.keys, first + slot, keys(from_)[slot]); });
  }

 private:
  __device__ static key* keys(int copy) { return &dynamic_shared<key>() + copy; }

  // Where each thread's share starts in the left run.
  __device__ static std::uint16_t* share_starts(int copy) {
    return reinterpret_cast<std::uint16_t*>(keys(2 * slots)) + (copy == 0 ? 0 : Tuning::threads);
  }

  __device__ static std::uint16_t* origins(int copy) { return share_starts(0) + 2 * Tuning::threads + copy; }

  template <class T>
  __device__ static void swap_if(bool swaps, T& a, T& b) {
    const T first = swaps ? b : a;
    b = swaps ? a : b;
    a = first;
  }

  __device__ void put(int slot, const key& item, int origin) const {
    keys(slots - from_)[slot] = item;
    if constexpr (Tuning::with_origins) origins(slots - from_)[slot] = static_cast<std::uint16_t>(origin);
  }

  const Before& before_;
  int from_ = 0;  // where the copy that is read starts
  int share_end_ = no_next_share;
  bool shares_disagree_ = false;
};

}  // namespace weft::detail::device
