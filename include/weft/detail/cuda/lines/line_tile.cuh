// One tile of lines in shared memory. Its loads and stores follow the order of global memory, so they coalesce in any
// layout, and they are vectorised where the layout allows.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/lines/tile_place.cuh>

namespace weft::detail::device {

// Returns how many items lie between an address that is aligned for packets and the view's first item, or -1 if the
// view cannot be vectorised.
template <int N, class View>
__device__ int packet_phase(const View& view) {
  if constexpr (std::is_pointer_v<View>) {
    const int phase = static_cast<int>(reinterpret_cast<std::uintptr_t>(view) / sizeof(*view) % N);
    return device::fits_packets<N>(view - phase) ? phase : -1;
  } else if constexpr (function_sources<View> == 1) {
    return device::packet_phase<N>(view.source);
  } else {
    return device::fits_packets<N>(view) ? 0 : -1;
  }
}

template <class Config, class In, class Out>
class line_tile {
  using T = typename Config::staged;
  static constexpr int width = Config::width;

 public:
  // Loads the tile, and ends with a barrier.
  __device__ line_tile(const line_layout& lines, const line_tiling& tiling, const tile_place& place, const In& in,
                       const Out& out)
      : lines_(lines),
        tiling_(tiling),
        place_(place),
        out_(out),
        padding_(tiling.is_padded ? Config::padding_items : 0) {
    const int phase = device::packet_phase<width>(in);
    if (tiling.in.is_contiguous && phase >= 0)
      skew_ = static_cast<int>(device::start_of_slab<false>(lines, place, 0) + phase) & (width - 1);
    walk_over<false>(tiling.in, phase, [&](auto items, int count, int step, const auto& locate) {
      load_items<decltype(items)::value>(in, count, step, locate);
    });
    __syncthreads();
  }

  // Calls `visit(item, k)` for the run's items in order.
  template <bool Unrolls, class Visit>
  __device__ void read(const line_run& run, const Visit& visit) const {
    for_each_in<Unrolls>(run, [&](const T& item, T* /*slot*/, int k) { visit(item, k); });
  }

  // Replaces each item of the run by `change(item)`, in order.
  template <bool Unrolls, class Change>
  __device__ void update(const line_run& run, const Change& change) const {
    for_each_in<Unrolls>(run, [&](const T& item, T* slot, int /*k*/) { device::write(slot, 0, change(item)); });
  }

  // It starts with a barrier.
  __device__ void store() const {
    if (tiling_.out.is_contiguous) __syncthreads();
    walk_over<true>(tiling_.out, device::packet_phase<width>(out_),
                    [&](auto items, int count, int step, const auto& locate) {
                      store_items<decltype(items)::value>(count, step, locate);
                    });
  }

 private:
  static constexpr int capacity = Config::tile_items + width;

  struct shared_state {
    alignas(max_vector_bytes) packet<T, capacity + (capacity >> Config::padding_shift) * Config::padding_items> items;
    std::int64_t strip_starts[Config::max_strips];
  };

  // Where an item or a packet lies in global memory and in the tile. `local` is negative if there is none.
  struct spot {
    std::int64_t global;
    int local;
  };

  // The whole, aligned packets among some consecutive items.
  struct packet_span {
    int first = 0;
    int items = 0;

    __device__ packet_span(std::int64_t start, int count, int phase) {
      if (phase < 0) return;
      first = min(-static_cast<int>(start + phase) & (width - 1), count);
      items = (count - first) & -width;
    }

    // Numbers the items before and after the packets.
    [[nodiscard]] __device__ int outside(int i) const { return i < first ? i : i + items; }
  };

  __device__ static shared_state& shared() {
    __shared__ shared_state state;
    return state;
  }

  // The item at `(slab * rows + row) * cols + col`, where the extents are those of a full tile.
  __device__ T& operator[](int index) const {
    index += skew_;
    return shared().items[index + (index >> Config::padding_shift) * padding_];
  }

  // Takes the items several at a time where no padding can lie between them, which overlaps their loads.
  template <bool Unrolls, class Visit>
  __device__ void for_each_in(const line_run& run, const Visit& visit) const {
    constexpr int chunk = min(Config::run_unroll, 1 << Config::padding_shift);
    const int cols = tiling_.cols;
    int k = 0;
    if constexpr (Unrolls) {
      const bool has_chunks = padding_ == 0 || (cols == 1 && ((run.first + skew_) & (chunk - 1)) == 0);
#pragma unroll 1
      for (; has_chunks && k + chunk <= run.items; k += chunk) {
        T* const first = &(*this)[run.first + k * cols];
        packet<T, chunk> items;
#pragma unroll
        for (int i = 0; i < chunk; ++i) items.set(i, first[i * cols]);
#pragma unroll
        for (int i = 0; i < chunk; ++i) visit(items[i], first + i * cols, k + i);
      }
    }
    constexpr int unroll = Unrolls ? 4 : 1;
#pragma unroll unroll
    for (; k < run.items; ++k) {
      T* const slot = &(*this)[run.first + k * cols];
      visit(T(*slot), slot, k);
    }
  }

  // Calls `move(N, count, step, locate)` for the packets, and then for the single items. `locate(i)` is the spot of the
  // i-th, and a packet's items are `step` apart in the tile. A walk over strips starts with a barrier.
  template <bool IsOutput, class Move>
  __device__ void walk_over(const tile_walk& walk, int phase, const Move& move) const {
    constexpr std::integral_constant<int, width> packets;
    constexpr std::integral_constant<int, 1> singles;
    if (walk.is_contiguous) {
      const std::int64_t start = device::start_of_slab<IsOutput>(lines_, place_, 0);
      const packet_span span(start, place_.items(), phase);
      const auto at = [&](int item) { return spot{start + item, item}; };
      move(packets, span.items / width, 1, [&](int i) { return at(span.first + i * width); });
      move(singles, place_.items() - span.items, 1, [&](int i) { return at(span.outside(i)); });
      return;
    }

    const int strips = place_.strips(walk);
#pragma unroll 1
    for (int strip = thread_id(); strip < strips; strip += Config::threads) {
      auto in_slab = static_cast<unsigned>(strip);
      const unsigned slab = walk.by_strips_per_slab.divide(in_slab);
      shared().strip_starts[strip] =
          device::start_of_slab<IsOutput>(lines_, place_, slab) + in_slab * walk.strip_stride;
    }
    __syncthreads();
    if (walk.item_stride != 1) phase = -1;
    const int items = place_.strip_items(walk);
    const int step = walk.by_rows ? 1 : tiling_.cols;
    const auto local = [&](unsigned strip, int item) {
      const unsigned slab = walk.by_rows ? strip : tiling_.by_cols.divide(strip);
      return static_cast<int>(walk.by_rows ? strip * tiling_.cols + item
                                           : (slab * tiling_.rows + item) * tiling_.cols + strip);
    };
    move(packets, phase < 0 || items < width ? 0 : strips * walk.by_packets.divisor(), step, [&](unsigned i) {
      const unsigned strip = walk.by_packets.divide(i);
      const std::int64_t start = shared().strip_starts[strip];
      const int item = (-static_cast<int>(start + phase) & (width - 1)) + static_cast<int>(i) * width;
      return spot{start + item, item + width <= items ? local(strip, item) : -1};
    });
    if (phase == 0 && walk.has_only_packets) return;
    const fast_divmod by_singles = phase < 0 ? walk.by_items : walk.by_ends;
    move(singles, strips * by_singles.divisor(), step, [&](unsigned i) {
      const unsigned strip = by_singles.divide(i);
      const std::int64_t start = shared().strip_starts[strip];
      const int item = packet_span(start, items, phase).outside(static_cast<int>(i));
      return spot{start + item * walk.item_stride, item < items ? local(strip, item) : -1};
    });
  }

  // Calls `access(k, pointer)` for each item of a packet, or `whole(pointer)` if that can be one vectorised access.
  template <int N, class Whole, class Access>
  __device__ void access_packet(int local, int step, const Whole& whole, const Access& access) const {
    T* const first = &(*this)[local];
    const bool is_aligned = ((local + skew_) & (N - 1)) == 0;
    if (N > 1 && step == 1 && is_aligned && padding_ == 0) {
      whole(first);
    } else if (N == 1 || (step == 1 && (is_aligned || padding_ == 0))) {
#pragma unroll
      for (int k = 0; k < N; ++k) access(k, first + k);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k) access(k, &(*this)[local + k * step]);
    }
  }

  // A transform's function is called only after all the loads, because it would keep them from overlapping.
  template <int N, class Locate>
  __device__ void load_items(const In& in, int count, int step, const Locate& locate) const {
    constexpr int in_flight = N * access<In>::item_bytes <= max_vector_bytes ? Config::loads_in_flight : 1;
    const auto& source = device::innermost_source(in);
#pragma unroll 1
    for (int first = thread_id(); first < count; first += Config::threads * in_flight) {
      // As words, narrow items do not take a register each.
      using words = words_of<decltype(device::load<N>(source, 0))>;
      packet<words, in_flight> loaded;
      int locals[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        const int i = first + k * Config::threads;
        const spot found = locate(min(i, count - 1));
        locals[k] = i < count ? found.local : -1;
        if (locals[k] >= 0) loaded.set(k, words(device::load<N, (N > 1)>(source, found.global)));
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (locals[k] < 0) continue;
        const auto items = device::apply_functions(in, loaded[k].value());
        access_packet<N>(
            locals[k], step, [&](T* target) { device::store(target, 0, items); },
            [&](int i, T* target) { device::write(target, 0, items[i]); });
      }
    }
  }

  template <int N, class Locate>
  __device__ void store_items(int count, int step, const Locate& locate) const {
#pragma unroll 4
    for (int i = thread_id(); i < count; i += Config::threads) {
      const spot found = locate(i);
      if (found.local < 0) continue;
      packet<T, N> items;
      access_packet<N>(
          found.local, step, [&](const T* source) { ::new (&items) packet<T, N>(packet<T, N>::load(source)); },
          [&](int k, const T* source) { items.set(k, *source); });
      if constexpr (N == 1) {
        device::write(out_, found.global, items[0]);
      } else {
        device::store(out_, found.global, items);
      }
    }
  }

  const line_layout& lines_;
  const line_tiling& tiling_;
  const tile_place& place_;
  const Out& out_;
  int padding_;
  int skew_ = 0;  // shifts the tile so that a packet which is aligned in the input is aligned here too
};

}  // namespace weft::detail::device
