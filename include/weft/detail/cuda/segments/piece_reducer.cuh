// One warp's share of a segmented reduction. It takes its items in chunks, with a few neighbours in each lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/segments/pieces.cuh>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <class T, std::size_t ItemBytes>
struct segmented_reduce_tuning {
  static constexpr std::size_t bytes = max(sizeof(T), ItemBytes);
  static constexpr int width = items_per_access(bytes);
  static constexpr int items_per_lane = bytes > widest_access ? 1 : min(4 * width, 16);
  static constexpr int chunk = items_per_lane * warp_size;
  static constexpr int warps = bytes > 256 ? 1 : 4;
  static constexpr int blocks_per_processor = bytes > widest_access ? 1 : 8;
};

// What pieces leave for a second kernel, about the segments that cross their borders.
template <class T>
struct piece_ends {
  std::int64_t* inherited;  // the segment that a piece finishes and an earlier one began, or -1
  T* heads;                 // the piece's part of that segment
  T* tails;                 // its part of the segment that it leaves unfinished
};

template <class T, class In, class Offsets, class Out, class Op>
struct segmented_reduction {
  In in;
  segment_list<Offsets> list;
  Out out;
  T init;
  combiner<T, Op> op;
  int pieces;
  piece_ends<T> ends;
};

template <class T, class Tuning>
struct chunk_scratch {
  static constexpr int pitch = Tuning::items_per_lane | 1;  // odd, to spread the lanes over the banks

  unsigned ends[warp_size];  // a bit for each of a lane's items that ends a segment
  T totals[warp_size * pitch];

  __device__ T& total_at(int item) {
    return totals[item / Tuning::items_per_lane * pitch + item % Tuning::items_per_lane];
  }
};

template <class T, class Tuning, class Job>
class piece_reducer {
  static constexpr int per_lane = Tuning::items_per_lane;
  static constexpr int width = Tuning::width;
  using lane_items = packet<T, per_lane>;

 public:
  __device__ piece_reducer(const Job& job, int index, const piece_of_segments& piece, chunk_scratch<T, Tuning>& shared)
      : job_(job), shared_(shared), piece_(piece), index_(index), segment_(piece.segments.begin) {}

  __device__ void run() {
    const bool inherits = piece_.segments.count() > 0 && job_.list.offset(segment_) < piece_.items.begin;
    if (lane_id() == 0) job_.ends.inherited[index_] = inherits ? segment_ : -1;
    next_end_ = end_of(segment_);

    first_ = piece_.items.begin / width * width;
    for (; first_ < piece_.items.end || segment_ < piece_.segments.end; first_ += Tuning::chunk) {
      const auto begin = static_cast<int>(max<std::int64_t>(piece_.items.begin - first_, 0));
      const auto end = static_cast<int>(min<std::int64_t>(piece_.items.end - first_, Tuning::chunk));
      const lane_items items = load_items(begin - lane_id() * per_lane, end - lane_id() * per_lane);
      if (end - begin == Tuning::chunk && next_end_ > first_ + end) {
        fold_whole(items);
      } else {
        const std::int64_t finished = mark_ends(begin, end);
        if (begin < end) scan_to_ends(items, begin, end);
        write_totals(finished);
      }
    }
    if (lane_id() == 0 && open_.present) job_.ends.tails[index_] = open_.value;
  }

 private:
  [[nodiscard]] __device__ std::int64_t end_of(std::int64_t segment) const {
    return segment < piece_.segments.end ? job_.list.offset(segment + 1) : INT64_MAX;
  }

  // Those of the lane's items from `begin` to `end`.
  [[nodiscard]] __device__ lane_items load_items(int begin, int end) const {
    const std::int64_t first = first_ + lane_id() * per_lane;
    lane_items items;
    if (begin <= 0 && end >= per_lane && device::fits_packets<width>(job_.in)) {
#pragma unroll
      for (int p = 0; p < per_lane; p += width) {
        const auto loaded = device::load<width>(job_.in, first + p);
#pragma unroll
        for (int k = 0; k < width; ++k) items.set(p + k, loaded[k]);
      }
    } else {
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        if (k >= begin && k < end) items.set(k, device::read(job_.in, first + k));
      }
    }
    return items;
  }

  __device__ void fold_whole(const lane_items& items) {
    T mine = items[0];
#pragma unroll
    for (int k = 1; k < per_lane; ++k) mine = job_.op(mine, items[k]);
    mine = device::warp_reduce(mine, job_.op);
    if (lane_id() == 0) open_ = {device::append(open_, mine, job_.op), true};
  }

  // Returns how many segments end in the chunk.
  __device__ std::int64_t mark_ends(int begin, int end) {
    shared_.ends[lane_id()] = 0;
    __syncwarp();
    for (std::int64_t finished = 0;; finished += warp_size) {
      const std::int64_t my_end = end_of(segment_ + finished + lane_id());
      const bool inside = my_end <= first_ + end;
      const int last = static_cast<int>(my_end - first_) - 1;
      if (inside && last >= begin) ::atomicOr(&shared_.ends[last / per_lane], 1U << (last % per_lane));
      const int count = __popc(ballot(inside));
      if (count == warp_size) continue;
      next_end_ = shuffle(my_end, count);
      __syncwarp();
      return finished + count;
    }
  }

  // Leaves each segment's total at its last item.
  __device__ void scan_to_ends(const lane_items& items, int begin, int end) {
    const auto bits_below = [](int k) { return (1U << clamp(k - lane_id() * per_lane, 0, per_lane)) - 1; };
    const unsigned real = bits_below(end) & ~bits_below(begin);
    const unsigned ends = shared_.ends[lane_id()];
    T* totals = &shared_.total_at(lane_id() * per_lane);

    T value = open_.value;
    bool closed = lane_id() != 0 || !open_.present;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if ((real >> k & 1) == 0) continue;
      value = closed ? items[k] : job_.op(value, items[k]);
      closed = (ends >> k & 1) != 0;
      if (closed) totals[k] = value;
    }

    const int busy_lanes = (end + per_lane - 1) / per_lane;
    const maybe<T> through{device::warp_scan_runs(value, __popc(ends) > int{closed}, closed, job_.op, busy_lanes),
                           !closed};
    const maybe<T> previous = device::shuffle(through, lane_id() == 0 ? busy_lanes - 1 : lane_id() - 1);
    if (lane_id() == 0) {
      open_ = previous;
    } else if (ends != 0) {
      T& first_total = totals[__ffs(static_cast<int>(ends)) - 1];
      first_total = device::append(previous, first_total, job_.op);
    }
    __syncwarp();
  }

  __device__ void write_totals(std::int64_t finished) {
    for (std::int64_t segment = segment_ + lane_id(); segment < segment_ + finished; segment += warp_size) {
      const item_range range = job_.list[segment];
      T total = job_.init;
      if (range.count() > 0) {
        const T items = shared_.total_at(static_cast<int>(range.end - 1 - first_));
        if (range.begin < piece_.items.begin) {
          job_.ends.heads[index_] = items;
          continue;
        }
        total = job_.op(total, items);
      }
      device::write(job_.out, segment, total);
    }
    segment_ += finished;
    __syncwarp();
  }

  const Job& job_;
  chunk_scratch<T, Tuning>& shared_;
  piece_of_segments piece_;
  int index_;
  std::int64_t first_ = 0;     // of the chunk
  std::int64_t segment_;       // the first that is not finished
  std::int64_t next_end_ = 0;  // where that one ends
  maybe<T> open_;              // its total so far, in lane 0
};

}  // namespace weft::detail::device
