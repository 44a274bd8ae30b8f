// One warp's part of a tile, in shared memory.
//
// It moves to and from global memory with neighbouring lanes on neighbouring addresses, and in between each lane
// works on one contiguous run. A run is an odd number of packets long, so the runs fall on different banks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

struct warp_slice {
  std::byte* stage;
  std::int64_t first;
  int run;       // room for each lane
  int count;     // of real items
  bool is_last;  // true of exactly one slice, even if there are no items

  [[nodiscard]] __device__ int capacity() const { return run * warp_size; }
  [[nodiscard]] __device__ bool is_full() const { return count == capacity(); }
  [[nodiscard]] __device__ int busy_lanes() const { return is_full() ? warp_size : (count + run - 1) / run; }
  [[nodiscard]] __device__ int lane_begin() const { return lane_id() * run; }
  [[nodiscard]] __device__ int lane_end() const { return min(lane_begin() + run, count); }

  // What precedes this lane's run, given the slice's total through each lane.
  template <class T, class Op>
  __device__ maybe<T> before_lane(const maybe<T>& before, const T& through_lane, const Op& op) const {
    return device::append(before,
                          maybe<T>{device::shuffle_up(through_lane, 1), lane_id() > 0 && lane_id() < busy_lanes()}, op);
  }

  // Asks L2 for the slice's part of each array that a view reads in order.
  template <class View>
  __device__ void hint(const View& view) const {
    detail::for_each_array(view, count, [&](const auto* array, std::int64_t /*count*/, walk way) {
      if (way.step == 1 && lane_id() == 0) device::prefetch_items(array + first, count);
    });
  }
};

// The room for an element of a view. One whose type the host cannot see gets that of the widest number.
template <class View>
inline constexpr std::size_t staged_bytes = std::is_same_v<View, none>            ? 0
                                            : std::is_same_v<value_t<View>, none> ? widest_access
                                                                                  : sizeof(value_t<View>);

// A loop that is unrolled by `Group`, without the division with which the compiler would start it. Returns the next
// `i`.
template <int Group, class Body>
__device__ int for_steps(int i, int end, int step, Body body) {
#pragma unroll 1
  for (; i < end - (Group - 1) * step; i += Group * step) {
#pragma unroll
    for (int k = 0; k < Group; ++k) body(i + k * step);
  }
#pragma unroll 1
  for (; i < end; i += step) body(i);
  return i;
}

// One column of a slice. It lies after columns of `BytesBefore` for each item.
template <class T, std::size_t BytesBefore = 0>
class staged {
 public:
  __device__ explicit staged(const warp_slice& slice)
      : slice_(slice), items_(reinterpret_cast<T*>(slice.stage + slice.capacity() * BytesBefore)) {}

  __device__ T& operator[](int i) const { return items_[i]; }
  __device__ void set(int i, const T& value) const { device::write(items_, i, value); }

  // Some packets in a row. Those past the real items hold anything.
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

  template <class In>
  __device__ void start_load(const In& in) const {
    if (moves_in_packets(in)) {
      device::for_steps<3>(lane_id() * width, slice_.count, warp_size * width, [&](int i) { load_packet(in, i); });
    } else {
      device::for_steps<8>(lane_id(), slice_.count, warp_size, [&](int i) { load_item(in, i); });
    }
  }

  template <class Out>
  __device__ void store_to(const Out& out) const {
    __syncwarp();
    if (moves_in_packets(out)) {
      device::for_steps<3>(lane_id() * width, slice_.count, warp_size * width,
                           [&](int i) { device::store(out, slice_.first + i, device::load<width>(items_, i)); });
    } else {
      device::for_steps<4>(lane_id(), slice_.count, warp_size,
                           [&](int i) { device::write(out, slice_.first + i, items_[i]); });
    }
  }

  // Visits this lane's run, in packets of `Width`.
  template <int Width, bool Changes = false, class Visit>
  __device__ void visit_run(Visit visit) const {
    const int end = slice_.lane_end();
    const int rest = device::for_steps<3>(slice_.lane_begin(), end - (Width - 1), Width, [&](int i) {
      packet<T, Width> group = device::load<Width>(items_, i);
#pragma unroll
      for (int k = 0; k < Width; ++k) visit(group[k]);
      if constexpr (Changes) group.store(items_ + i);
    });
#pragma unroll 1
    for (int i = rest; i < end; ++i) visit(items_[i]);
  }

  // Moves the items of this lane's run that have a bit to its front, and returns the index after them.
  template <class Bits>
  __device__ int pack_run(Bits chosen) const {
    int slot = slice_.lane_begin();
#pragma unroll 1
    for (; chosen != 0; chosen &= chosen - 1) set(slot++, items_[slice_.lane_begin() + detail::lowest_one(chosen)]);
    return slot;
  }

 private:
  static constexpr int width = items_per_access(sizeof(T));

  template <class View>
  [[nodiscard]] __device__ bool moves_in_packets(const View& view) const {
    return slice_.is_full() && slice_.first % width == 0 && device::fits_packets<width>(view);
  }

  template <class In>
  __device__ void load_packet(const In& in, int i) const {
    if constexpr (copies_directly<In, T>) {
      device::copy_async<width * sizeof(T)>(items_ + i, in + slice_.first + i);
    } else {
      device::store(items_, i, device::load<width>(in, slice_.first + i));
    }
  }

  template <class In>
  __device__ void load_item(const In& in, int i) const {
    if constexpr (copies_item_directly<In, T>) {
      device::copy_async<sizeof(T)>(items_ + i, in + slice_.first + i);
    } else {
      device::write(items_, i, device::read(in, slice_.first + i));
    }
  }

  warp_slice slice_;
  T* items_;
};

// A view's own elements, staged.
template <std::size_t BytesBefore = 0, class View>
__device__ auto staged_like(const View& view, const warp_slice& slice) {
  using element = decltype(device::read(view, 0));  // only device code can always name it
  static_assert(sizeof(element) <= staged_bytes<View>,
                "weft: a __device__ lambda that returns more than 16 bytes must spell out its return type");
  return staged<element, BytesBefore>(slice);
}

// Waits for all that the warp has started to load.
__device__ inline void await_slice() {
  __syncwarp();  // keeps the compiler from moving the caller's own loads behind the wait
  commit_copies();
  await_copies<0>();
  __syncwarp();
}

// One bit for each of a lane's items. Small items make long runs.
template <std::size_t ItemBytes>
using lane_bits = std::conditional_t<(ItemBytes > 4), std::uint32_t, std::uint64_t>;

}  // namespace weft::detail::device
