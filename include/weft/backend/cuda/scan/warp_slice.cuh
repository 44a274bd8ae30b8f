// One warp's part of a scan's tile, in shared memory.
//
// It moves to and from global memory with neighbouring lanes on neighbouring addresses, and in between each lane
// works on one contiguous run. A run is an odd number of packets long, so the runs fall on different banks.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/backend/cuda/access.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/core/scan_kind.hpp>

namespace weft::detail::device {

// Whether `Bytes` of the input can go to shared memory as they are, without passing through registers.
template <class In, class T, std::size_t Bytes>
inline constexpr bool copies_directly =
    std::is_pointer_v<In> && std::is_same_v<value_t<In>, T> && (Bytes == 4 || Bytes == 8 || Bytes == 16);

template <class T>
class warp_slice {
 public:
  static constexpr int width = items_per_access(sizeof(T));

  // Holds `run` items for each lane, from item `first` of `n`.
  __device__ warp_slice(T* shared, int run, std::int64_t first, std::int64_t n)
      : items_(shared),
        first_(first),
        run_(run),
        count_(static_cast<int>(clamp<std::int64_t>(n - first, 0, run * warp_size))) {}

  [[nodiscard]] __device__ bool is_full() const { return count_ == run_ * warp_size; }
  [[nodiscard]] __device__ int busy_lanes() const { return is_full() ? warp_size : (count_ + run_ - 1) / run_; }

  // A hint to L2, which costs nothing if this turns out not to be the warp's slice.
  template <class In>
  __device__ void hint(const In& in) const {
    if constexpr (std::is_pointer_v<In>) {
      const auto address = reinterpret_cast<std::uintptr_t>(in + first_);
      const auto skipped = static_cast<int>(-address % widest_access);
      const int words = (count_ * static_cast<int>(sizeof(*in)) - skipped) / static_cast<int>(widest_access);
      if (lane_id() == 0 && words > 0)
        prefetch(reinterpret_cast<const char*>(in + first_) + skipped, words * widest_access);
    }
  }

  template <class In>
  __device__ void start_load(const In& in) const {
    if (is_full() && fits_packets<width>(in)) {
#pragma unroll 3
      for (int i = lane_id() * width; i < count_; i += warp_size * width) load_packet(in, i);
    } else {
#pragma unroll 8
      for (int i = lane_id(); i < count_; i += warp_size) load_item(in, i);
    }
    commit_copies();
  }

  // The total of this lane's run, if it is one of the busy lanes.
  template <class Op>
  __device__ T fold_run(const Op& op) const {
    maybe<T> total;
    visit_run<false>([&](T& item) { total = {append(total, item, op), true}; });
    return total.value;
  }

  template <scan_kind Kind, class Op>
  __device__ void scan_run(maybe<T> before, const Op& op) const {
    visit_run<true>([&](T& item) {
      const T through = append(before, item, op);
      item = Kind == scan_kind::inclusive ? through : before.value;
      before = {through, true};
    });
  }

  template <class Out>
  __device__ void store_to(const Out& out) const {
    if (is_full() && fits_packets<width>(out)) {
#pragma unroll 3
      for (int i = lane_id() * width; i < count_; i += warp_size * width)
        store(out, first_ + i, load<width>(items_, i));
    } else {
#pragma unroll 4
      for (int i = lane_id(); i < count_; i += warp_size) write(out, first_ + i, items_[i]);
    }
  }

 private:
  template <class In>
  __device__ void load_packet(const In& in, int i) const {
    if constexpr (copies_directly<In, T, width * sizeof(T)>) {
      copy_async<width * sizeof(T)>(items_ + i, in + first_ + i);
    } else {
      store(items_, i, load<width>(in, first_ + i));
    }
  }

  template <class In>
  __device__ void load_item(const In& in, int i) const {
    if constexpr (copies_directly<In, T, sizeof(T)> && alignof(T) == sizeof(T)) {
      copy_async<sizeof(T)>(items_ + i, in + first_ + i);
    } else {
      write(items_, i, read(in, first_ + i));
    }
  }

  template <bool Changes, class Visit>
  __device__ void visit_run(Visit visit) const {
    const int begin = lane_id() * run_;
    const int end = lesser(begin + run_, count_);
    const int whole_packets = (end - begin) / width;
    int i = begin;
#pragma unroll 3
    for (int p = 0; p < whole_packets; ++p, i += width) {
      packet<T, width> group = load<width>(items_, i);
#pragma unroll
      for (int k = 0; k < width; ++k) visit(group[k]);
      if constexpr (Changes) group.store(items_ + i);
    }
#pragma unroll 1
    for (; i < end; ++i) visit(items_[i]);
  }

  T* items_;
  std::int64_t first_;
  int run_;
  int count_;
};

}  // namespace weft::detail::device
