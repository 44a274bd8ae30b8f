// One warp's tile of a segmented reduction. The warp takes the tile's items a chunk at a time, with a few consecutive
// items in each lane (a blocked arrangement).
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/segments/load_balance.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T, std::size_t ItemBytes>
struct segmented_reduce_config {
  using tuning = typename tuning_for<Policy>::segmented_reduce;
  static constexpr std::size_t bytes = max(sizeof(T), ItemBytes);
  static constexpr int width = items_per_access(bytes);
  static constexpr int items_per_lane =
      bytes > max_vector_bytes ? 1 : clamp(tuning::max_items_per_lane / width, 1, tuning::max_packets_per_lane) * width;
  static constexpr int chunk = items_per_lane * warp_size;
  static constexpr int warps = bytes > tuning::max_small_item_bytes ? 1 : tuning::warps;
  static constexpr int min_blocks_per_sm = bytes > max_vector_bytes ? 1 : tuning::min_blocks_per_sm;
  static_assert(items_per_lane < 32, "a lane's tail flags and their masks are 32-bit words");
};

// What each tile leaves for the fix-up kernel, about the segments that cross its boundaries.
template <class T>
struct boundary_partials {
  std::int64_t* continued_segments;  // the segment that ends in the tile and began in an earlier one, or -1
  T* first_partials;                 // the total of the tile's items in that segment
  T* last_partials;                  // the total of its items in the segment that continues into the next tile
};

template <class T, class In, class Offsets, class Out, class Op>
struct segmented_reduction {
  In in;
  segment_list<Offsets> list;
  Out out;
  T init;
  combiner<T, Op> op;
  int tiles;
  boundary_partials<T> partials;
};

// One warp's shared memory.
template <class T, class Config>
struct chunk_scratch {
  static constexpr int pitch = Config::items_per_lane | 1;  // odd, to avoid bank conflicts

  unsigned tail_flags[warp_size];  // one bit for each item of a lane, set if the item ends a segment
  T totals[warp_size * pitch];

  __device__ T& total_at(int item) {
    return totals[item / Config::items_per_lane * pitch + item % Config::items_per_lane];
  }
};

template <class T, class Config, class Job>
class segmented_tile_reducer {
  static constexpr int per_lane = Config::items_per_lane;
  using lane_items = packet<T, per_lane>;

 public:
  __device__ segmented_tile_reducer(const Job& job, int index, const merge_path_tile& tile,
                                    chunk_scratch<T, Config>& shared)
      : job_(job), shared_(shared), tile_(tile), index_(index), segment_(tile.segments.begin) {}

  __device__ void run() {
    const bool continues_segment = tile_.segments.count() > 0 && job_.list.offset(segment_) < tile_.items.begin;
    if (lane_id() == 0) job_.partials.continued_segments[index_] = continues_segment ? segment_ : -1;
    next_end_ = end_of(segment_);

    first_ = tile_.items.begin / per_lane * per_lane;
    for (; first_ < tile_.items.end || segment_ < tile_.segments.end; first_ += Config::chunk) {
      const auto begin = static_cast<int>(max<std::int64_t>(tile_.items.begin - first_, 0));
      const auto end = static_cast<int>(min<std::int64_t>(tile_.items.end - first_, Config::chunk));
      const lane_items items = load_items(begin - lane_id() * per_lane, end - lane_id() * per_lane);
      if (end - begin == Config::chunk && next_end_ > first_ + end) {
        reduce_whole_chunk(items);
      } else {
        const std::int64_t finished = set_tail_flags(begin, end);
        if (begin < end) scan_to_tails(items, begin, end);
        write_totals(finished);
      }
    }
    if (lane_id() == 0 && open_total_.present) job_.partials.last_partials[index_] = open_total_.value;
  }

 private:
  [[nodiscard]] __device__ std::int64_t end_of(std::int64_t segment) const {
    return segment < tile_.segments.end ? job_.list.offset(segment + 1) : INT64_MAX;
  }

  // Loads this lane's items of the chunk. Only those with indices in [begin, end) are valid.
  [[nodiscard]] __device__ lane_items load_items(int begin, int end) const {
    const std::int64_t first = first_ + lane_id() * per_lane;
    lane_items items;
    if (begin <= 0 && end >= per_lane && device::fits_packets<per_lane>(job_.in)) {
      // As one packet, all the items are in flight before a gather checks an index or a function branches.
      const auto loaded = device::load<per_lane>(job_.in, first);
#pragma unroll
      for (int k = 0; k < per_lane; ++k) items.set(k, loaded[k]);
    } else {
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        if (k >= begin && k < end) items.set(k, device::read(job_.in, first + k));
      }
    }
    return items;
  }

  // The fast path, for a full chunk in which no segment ends.
  __device__ void reduce_whole_chunk(const lane_items& items) {
    T mine = items[0];
#pragma unroll
    for (int k = 1; k < per_lane; ++k) mine = job_.op(mine, items[k]);
    mine = device::warp_reduce(mine, job_.op);
    if (lane_id() == 0) open_total_ = {device::append(open_total_, mine, job_.op), true};
  }

  // Sets the chunk's tail flags, and returns how many segments end in it.
  __device__ std::int64_t set_tail_flags(int begin, int end) {
    shared_.tail_flags[lane_id()] = 0;
    __syncwarp();
    for (std::int64_t finished = 0;; finished += warp_size) {
      const std::int64_t my_end = end_of(segment_ + finished + lane_id());
      const bool inside = my_end <= first_ + end;
      const int last = static_cast<int>(my_end - first_) - 1;
      if (inside && last >= begin) ::atomicOr(&shared_.tail_flags[last / per_lane], 1U << (last % per_lane));
      const int count = __popc(ballot(inside));
      if (count == warp_size) continue;
      next_end_ = shuffle(my_end, count);
      __syncwarp();
      return finished + count;
    }
  }

  // Runs a segmented scan of the chunk, and stores each segment's total in shared memory at the index of its last item.
  __device__ void scan_to_tails(const lane_items& items, int begin, int end) {
    const auto bits_below = [](int k) { return (1U << clamp(k - lane_id() * per_lane, 0, per_lane)) - 1; };
    const unsigned valid = bits_below(end) & ~bits_below(begin);
    const unsigned tail_flags = shared_.tail_flags[lane_id()];
    T* totals = &shared_.total_at(lane_id() * per_lane);

    T value = open_total_.value;
    bool closed = lane_id() != 0 || !open_total_.present;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      if ((valid >> k & 1) == 0) continue;
      value = closed ? items[k] : job_.op(value, items[k]);
      closed = (tail_flags >> k & 1) != 0;
      if (closed) totals[k] = value;
    }

    const int active_lanes = (end + per_lane - 1) / per_lane;
    const maybe<T> inclusive{
        device::warp_segmented_scan(value, __popc(tail_flags) > int{closed}, closed, job_.op, active_lanes), !closed};
    const maybe<T> previous = device::shuffle(inclusive, lane_id() == 0 ? active_lanes - 1 : lane_id() - 1);
    if (lane_id() == 0) {
      open_total_ = previous;
    } else if (tail_flags != 0) {
      T& first_total = totals[__ffs(static_cast<int>(tail_flags)) - 1];
      first_total = device::append(previous, first_total, job_.op);
    }
    __syncwarp();
  }

  // Writes the totals of the `finished` segments that end in this chunk. A segment that began in an earlier tile is
  // left to the fix-up kernel.
  __device__ void write_totals(std::int64_t finished) {
    for (std::int64_t segment = segment_ + lane_id(); segment < segment_ + finished; segment += warp_size) {
      const item_range range = job_.list[segment];
      T total = job_.init;
      if (range.count() > 0) {
        const T items = shared_.total_at(static_cast<int>(range.end - 1 - first_));
        if (range.begin < tile_.items.begin) {
          job_.partials.first_partials[index_] = items;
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
  chunk_scratch<T, Config>& shared_;
  merge_path_tile tile_;
  int index_;
  std::int64_t first_ = 0;     // the index of the chunk's first item
  std::int64_t segment_;       // the first segment that has not ended
  std::int64_t next_end_ = 0;  // where that segment ends
  maybe<T> open_total_;        // that segment's total so far, in lane 0
};

}  // namespace weft::detail::device
