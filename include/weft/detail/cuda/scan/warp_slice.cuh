// A slice is one warp's part of a tile, staged in shared memory.
//
// It moves to and from global memory in a striped arrangement, so that the accesses are coalesced. In between, it is
// used in a blocked arrangement, in which each lane works on consecutive items. Each lane has an odd number of packets,
// which avoids bank conflicts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

struct warp_slice {
  std::byte* stage;    // the slice's shared memory
  std::int64_t first;  // the index of its first item in the input
  int items_per_lane;  // the capacity of each lane
  int count;           // the number of valid items
  bool is_last;        // true of exactly one slice, even if there are no items

  [[nodiscard]] __device__ int capacity() const { return items_per_lane * warp_size; }
  [[nodiscard]] __device__ bool is_full() const { return count == capacity(); }
  [[nodiscard]] __device__ int active_lanes() const {
    return is_full() ? warp_size : (count + items_per_lane - 1) / items_per_lane;
  }
  [[nodiscard]] __device__ int lane_begin() const { return lane_id() * items_per_lane; }
  [[nodiscard]] __device__ int lane_end() const { return min(lane_begin() + items_per_lane, count); }

  // Returns the prefix of this lane's first item, given the slice's prefix and the inclusive scan of the lanes' totals.
  template <class T, class Op>
  __device__ maybe<T> lane_prefix(const maybe<T>& prefix, const T& inclusive, const Op& op) const {
    return device::append(prefix,
                          maybe<T>{device::shuffle_up(inclusive, 1), lane_id() > 0 && lane_id() < active_lanes()}, op);
  }

  // Prefetches into L2 the slice's part of each array that the view reads consecutively.
  template <class View>
  __device__ void prefetch(const View& view) const {
    if (lane_id() == 0) device::prefetch_arrays(view, first, count);
  }
};

// The bytes of shared memory for one element of a view. If the host cannot see the element's type, as with a
// `__device__` lambda, this is the size of the widest number.
template <class View>
inline constexpr std::size_t staged_bytes = std::is_same_v<View, none>            ? 0
                                            : std::is_same_v<value_t<View>, none> ? max_vector_bytes
                                                                                  : sizeof(value_t<View>);

// Calls `body(i)` in a loop that is unrolled `Unroll` times, and returns the final `i`. With `#pragma unroll`, the
// compiler would start the loop with a division to find its trip count.
template <int Unroll, class Body>
__device__ int unrolled_for(int i, int end, int step, Body body) {
#pragma unroll 1
  for (; i < end - (Unroll - 1) * step; i += Unroll * step) {
#pragma unroll
    for (int k = 0; k < Unroll; ++k) body(i + k * step);
  }
#pragma unroll 1
  for (; i < end; i += step) body(i);
  return i;
}

// One column of a slice, such as its keys or its values. The columns before it take `BytesBefore` bytes per item.
template <class T, std::size_t BytesBefore = 0>
class staged_column {
 public:
  __device__ explicit staged_column(const warp_slice& slice)
      : slice_(slice), items_(reinterpret_cast<T*>(slice.stage + slice.capacity() * BytesBefore)) {}

  __device__ T& operator[](int i) const { return items_[i]; }
  __device__ void set(int i, const T& value) const { device::write(items_, i, value); }

  // Reads consecutive packets. Items past the valid ones have unspecified values.
  template <int Width, int Packets>
  [[nodiscard]] __device__ packet<T, Width * Packets> read_packets(int first) const {
    packet<T, Width * Packets> items;
#pragma unroll
    for (int p = 0; p < Packets; ++p) {
      const auto group = device::load<Width>(items_, min(first + p * Width, slice_.capacity() - Width));
#pragma unroll
      for (int k = 0; k < Width; ++k) items.set(p * Width + k, group[k]);
    }
    return items;
  }

  // Starts to load the column, with `cp.async` where possible. Call `wait_for_slice` before reading it.
  template <class In>
  __device__ void start_load(const In& in) const {
    int in_packets = vectorised_count(in);
    device::unrolled_for<packet_unroll>(lane_id() * width, in_packets, warp_size * width,
                                        [&](int i) { load_packet(in, i); });
    if constexpr (sizeof(T) < 4 && width * sizeof(T) == max_vector_bytes && can_cp_async<In, T>) {
      if (in_packets == 0 && slice_.first >= width) in_packets = load_shifted_packets(in + slice_.first);
    }
    if constexpr (sizeof(T) < 4) {
      // cp.async cannot copy these, so a batch passes through registers.
#pragma unroll 1
      for (int i = in_packets + lane_id(); i < slice_.count; i += narrow_load_unroll * warp_size) {
        const auto loaded = device::read_strided<narrow_load_unroll>(in, slice_.first + i, warp_size, slice_.count - i);
#pragma unroll
        for (int k = 0; k < narrow_load_unroll; ++k) {
          if (k * warp_size < slice_.count - i) device::write(items_, i + k * warp_size, loaded[k]);
        }
      }
    } else {
      device::unrolled_for<item_load_unroll>(in_packets + lane_id(), slice_.count, warp_size,
                                             [&](int i) { load_item(in, i); });
    }
  }

  template <class Out>
  __device__ void store_to(const Out& out) const {
    __syncwarp();
    const int in_packets = vectorised_count(out);
    device::unrolled_for<packet_unroll>(lane_id() * width, in_packets, warp_size * width, [&](int i) {
      device::store(out, slice_.first + i, device::load<width>(items_, i));
    });
    device::unrolled_for<item_store_unroll>(in_packets + lane_id(), slice_.count, warp_size,
                                            [&](int i) { device::write(out, slice_.first + i, items_[i]); });
  }

  // Calls `visit(item)` for this lane's items in order, reading `Width` at a time. If `WritesBack`, `visit` may change
  // them.
  template <int Width, bool WritesBack = false, class Visit>
  __device__ void visit_lane_items(Visit visit) const {
    const int end = slice_.lane_end();
    const int rest = device::unrolled_for<packet_unroll>(slice_.lane_begin(), end - (Width - 1), Width, [&](int i) {
      packet<T, Width> group = device::load<Width>(items_, i);
#pragma unroll
      for (int k = 0; k < Width; ++k) visit(group[k]);
      if constexpr (WritesBack) group.store(items_ + i);
    });
#pragma unroll 1
    for (int i = rest; i < end; ++i) visit(items_[i]);
  }

  // Moves this lane's flagged items to the front of its items, and returns the index after them.
  template <class Bits>
  __device__ int compact_lane_items(Bits flags) const {
    int slot = slice_.lane_begin();
#pragma unroll 1
    for (; flags != 0; flags &= flags - 1) set(slot++, items_[slice_.lane_begin() + detail::lowest_set_bit(flags)]);
    return slot;
  }

 private:
  static constexpr int width = items_per_access(sizeof(T));
  static constexpr int packet_unroll = 3;
  static constexpr int shifted_packet_unroll = 3;
  static constexpr int item_load_unroll = 8;
  static constexpr int narrow_load_unroll = 16;
  static constexpr int item_store_unroll = 4;

  // The leading items that can move in packets.
  template <class View>
  [[nodiscard]] __device__ int vectorised_count(const View& view) const {
    return slice_.first % width == 0 && device::fits_packets<width>(view) ? slice_.count & -width : 0;
  }

  template <class In>
  __device__ void load_packet(const In& in, int i) const {
    if constexpr (can_cp_async<In, T>) {
      device::cp_async<width * sizeof(T)>(items_ + i, in + slice_.first + i);
    } else {
      device::store(items_, i, device::load<width>(in, slice_.first + i));
    }
  }

  // Loads narrow items at any alignment, in aligned words that it shifts. It reads up to three bytes before the first
  // item, and none past the last. Returns how many items it loaded.
  __device__ int load_shifted_packets(const T* items) const {
    constexpr int words = max_vector_bytes / sizeof(unsigned);
    const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(items) % sizeof(unsigned));
    const auto* source = reinterpret_cast<const unsigned*>(reinterpret_cast<const std::byte*>(items) - skew);
    const int packets = (slice_.count * static_cast<int>(sizeof(T)) - static_cast<int>(sizeof(unsigned))) /
                        static_cast<int>(max_vector_bytes);
#pragma unroll 1
    for (int first = lane_id(); first < packets; first += shifted_packet_unroll * warp_size) {
      unsigned loaded[shifted_packet_unroll][words + 1];
#pragma unroll
      for (int i = 0; i < shifted_packet_unroll * (words + 1); ++i)
        loaded[i / (words + 1)][i % (words + 1)] =
            source[min(first + i / (words + 1) * warp_size, packets - 1) * words + i % (words + 1)];
#pragma unroll
      for (int p = 0; p < shifted_packet_unroll; ++p) {
        packet<unsigned, words> shifted;
#pragma unroll
        for (int w = 0; w < words; ++w) shifted[w] = __funnelshift_r(loaded[p][w], loaded[p][w + 1], 8 * skew);
        if (first + p * warp_size < packets)
          shifted.store(reinterpret_cast<unsigned*>(items_) + (first + p * warp_size) * words);
      }
    }
    return packets * width;
  }

  template <class In>
  __device__ void load_item(const In& in, int i) const {
    if constexpr (can_cp_async_item<In, T>) {
      device::cp_async<sizeof(T)>(items_ + i, in + slice_.first + i);
    } else {
      device::write(items_, i, device::read(in, slice_.first + i));
    }
  }

  warp_slice slice_;
  T* items_;
};

// Returns a column for the view's own element type.
template <std::size_t BytesBefore = 0, class View>
__device__ auto staged_column_of(const View& view, const warp_slice& slice) {
  using element = decltype(device::read(view, 0));  // only device code can always name it
  static_assert(sizeof(element) <= staged_bytes<View>,
                "weft: a __device__ lambda that returns more than 16 bytes must spell out its return type");
  return staged_column<element, BytesBefore>(slice);
}

// Waits for all loads that the warp has started.
__device__ inline void wait_for_slice() {
  __syncwarp();  // keeps the compiler from moving the caller's own loads behind the wait
  cp_async_commit_group();
  cp_async_wait_group<0>();
  __syncwarp();
}

// One flag for each item of a lane. A lane holds more items when they are small.
template <std::size_t ItemBytes>
using lane_flags = std::conditional_t<(ItemBytes > 4), std::uint32_t, std::uint64_t>;

}  // namespace weft::detail::device
