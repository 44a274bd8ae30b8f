// A segmented reduction in one kernel, for segments that are evenly spaced, or so few that every block can check them
// all. A subwarp reduces a short segment, and a block a medium one. A long one is cut into *parts* at multiples of a
// fixed length. Block b reduces those in the b-th such range, and the last block to finish a segment adds up its parts.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T, class In, class Op>
struct by_length_config {
  using tuning = typename tuning_for<Policy>::reduce_by_length;
  static constexpr std::size_t bytes = max(sizeof(T), access<In>::item_bytes);
  static constexpr int threads = tuning::threads;
  static constexpr int warps = threads / warp_size;
  static constexpr int width = min(items_per_access(bytes), tuning::max_items_per_lane);
  static constexpr int items_per_lane = min(tuning::packets_per_lane * width, tuning::max_items_per_lane);
};

struct length_classes {
  int lanes;  // of a subwarp; a whole block if no segment counts as short
  int max_short_items;
  std::int64_t part_items;  // a segment with more is long
  bool are_known_valid;
  bool are_all_short;
};

template <class Config, class T, class In, class Offsets, class Out, class Op>
struct reduction_by_length {
  In in;
  segment_list<Offsets> list;
  Out out;
  T init;
  combiner<T, Op> op;
  length_classes classes;
  T* part_totals;        // a segment whose first part is in range a has the part in range b at a + b
  unsigned* parts_done;  // at a
  zeroed_words words;

  template <bool AllShort>
  __device__ void run() const {
    const std::int64_t own = (block_id() * Config::threads + thread_id()) >> (__ffs(classes.lanes) - 1);
    item_range range = own < list.size() ? list[own] : item_range{0, 0};
    if constexpr (!AllShort) {
      if (thread_id() == 0) pending().count = 2;
      if (thread_id() < 2) pending().segments[thread_id()] = -1;
      __syncthreads();
      if (!list.is_within_bound(range)) range = {0, 0};
    }
    const bool is_leader = own < list.size() && (thread_id() & (classes.lanes - 1)) == 0;
    const bool is_short = AllShort || range.count() <= classes.max_short_items;
    const T total =
        reduce_in_subwarp(in, is_short ? range : item_range{0, 0}, min(classes.lanes, warp_size), {init, true}).value;
    if constexpr (!AllShort) {
      if (is_leader && !is_short && range.count() <= classes.part_items)
        pending().segments[::atomicAdd(&pending().count, 1)] = own;
      if (!find_long_segments()) return;
    }
    if (is_leader && is_short) device::write(out, own, total);
    if constexpr (!AllShort) {
#pragma unroll 1
      for (int i = 0; i < pending().count; ++i) {
        if (pending().segments[i] >= 0) finish_in_block(pending().segments[i], i < 2);
      }
    }
  }

 private:
  static constexpr int width = Config::width;
  static constexpr int per_lane = Config::items_per_lane;

  // The segments that the whole block reduces: two long ones or -1, and then the medium ones.
  struct pending_segments {
    std::int64_t segments[2 + Config::threads];
    int count;
  };

  __device__ static pending_segments& pending() {
    __shared__ pending_segments shared;
    return shared;
  }

  // Appends the range to `total`, in the subwarp's first lane. In a step, each lane takes a few consecutive packets.
  template <class View>
  [[nodiscard]] __device__ maybe<T> reduce_in_subwarp(const View& view, item_range range, int lanes,
                                                      maybe<T> total) const {
    const int lane = lane_id() & (lanes - 1);
    const std::int64_t origin = range.begin & -width;
    const auto begin = static_cast<int>(range.begin - origin);
    const int end = range.count() > 0 ? static_cast<int>(range.end - origin) : 0;
#pragma unroll 1
    for (int first = lane * per_lane; device::ballot(first < end) != 0; first += lanes * per_lane) {
      T mine = reduce_in_lane(view, origin + first, begin - first, end - first);
#pragma unroll 1
      for (int distance = 1; distance < lanes; distance *= 2) {
        const T right = device::shuffle_down(mine, distance);
        if ((lane & (2 * distance - 1)) == 0 && first + distance * per_lane < end) mine = op(mine, right);
      }
      if (lane == 0 && first < end) total = {device::append(total, mine, op), true};
    }
    return total;
  }

  // Reduces those of the lane's items from `first` on whose indices are in [begin, end).
  template <class View>
  [[nodiscard]] __device__ T reduce_in_lane(const View& view, std::int64_t first, int begin, int end) const {
    packet<T, per_lane> items;
    if (begin <= 0 && end >= per_lane && device::fits_packets<width>(view)) {
#pragma unroll
      for (int p = 0; p < per_lane; p += width) {
        const auto loaded = device::load<width>(view, first + p);
#pragma unroll
        for (int k = 0; k < width; ++k) items.set(p + k, loaded[k]);
      }
    } else {
#pragma unroll
      for (int k = 0; k < per_lane; ++k)
        items.set(k, k >= begin && k < end ? device::convert<T>(device::read(view, first + k)) : zero_bytes<T>());
    }
    T total = items[0];
#pragma unroll
    for (int k = 1; k < per_lane; ++k) {
      if (k < end) total = k <= begin ? items[k] : op(total, items[k]);
    }
    return total;
  }

  // Notes the long segment that covers the start of this block's range, and the one that begins later in it. Returns
  // false if any offset is bad. It ends with a barrier.
  [[nodiscard]] __device__ bool find_long_segments() const {
    const std::int64_t start = block_id() * classes.part_items;
    const auto note_if_long = [&](std::int64_t segment, item_range range) {
      if (range.count() > classes.part_items && range.end > start && range.begin < start + classes.part_items)
        ::atomicExch(reinterpret_cast<unsigned long long*>(pending().segments + (range.begin > start ? 1 : 0)),
                     segment);
    };
    if (!evenly_spaced<Offsets> || !classes.are_known_valid)
      return list.template check_in_block<Config::threads>(note_if_long);
    if (thread_id() < 2 && list[0].count() > classes.part_items) {
      const std::int64_t segment = max<std::int64_t>(start - list.offset(0), 0) / list[0].count() + thread_id();
      if (segment < list.size()) note_if_long(segment, list[segment]);
    }
    __syncthreads();
    return true;
  }

  // Returns in thread 0 the total of a range that is not empty. Each warp takes one piece of it.
  template <class View>
  [[nodiscard]] __device__ T reduce_in_block(const View& view, item_range range) const {
    __shared__ packet<T, Config::warps> warp_totals;
    const std::int64_t origin = range.begin & -width;
    const std::int64_t piece = round_up(ceil_div(range.end - origin, Config::warps), warp_size * per_lane);
    const item_range mine{max(range.begin, origin + warp_id() * piece),
                          min(range.end, origin + (warp_id() + 1) * piece)};
    if (lane_id() == 0 && mine.count() > warp_size * per_lane)
      device::prefetch_arrays(view, mine.begin,
                              static_cast<int>(min<std::int64_t>(
                                  mine.count(), Config::tuning::max_prefetched_steps * warp_size * per_lane)));
    T total = reduce_in_subwarp(view, mine, warp_size, {}).value;
    if (lane_id() == 0) warp_totals.set(warp_id(), total);
    __syncthreads();
#pragma unroll 1
    for (int w = 1; thread_id() == 0 && w < Config::warps && origin + w * piece < range.end; ++w)
      total = op(total, warp_totals[w]);
    __syncthreads();  // the next reduction reuses the warps' totals
    return total;
  }

  __device__ void finish_in_block(std::int64_t segment, bool is_long) const {
    const item_range all = list[segment];
    const std::int64_t start = block_id() * classes.part_items;
    T total = reduce_in_block(
        in, is_long ? item_range{max(all.begin, start), min(all.end, start + classes.part_items)} : all);
    if (is_long) {
      const std::int64_t first = all.begin / classes.part_items;
      const std::int64_t last = (all.end - 1) / classes.part_items;
      if (thread_id() == 0) part_totals[first + block_id()] = total;
      if (!device::block_any(thread_id() == 0 && device::fetch_add_acq_rel(parts_done + first, 1) == last - first))
        return;
      total = reduce_in_block(part_totals, {2 * first, first + last + 1});
    }
    if (thread_id() == 0) device::write(out, segment, op(init, total));
  }
};

// With `AllShort` it needs far fewer registers, so an SM keeps more loads in flight.
template <cuda_policy Policy, class Config, class Job, bool AllShort>
__global__ void __launch_bounds__(Config::threads) reduce_by_length(Job job) {
  pdl_launch_dependents();
  pdl_wait();
  if constexpr (!AllShort) job.words.zero_stale();
  job.template run<AllShort>();
}

template <class Config>
length_classes length_classes_for(std::int64_t n, std::int64_t segments, std::int64_t longest, bool are_known_valid) {
  using tuning = typename Config::tuning;
  constexpr std::int64_t per_lane = Config::items_per_lane;
  const std::int64_t mean = min(longest, ceil_div(n, segments));
  const std::int64_t max_parts =
      are_known_valid ? tuning::max_parts : min(tuning::max_parts, tuning::max_checks_per_sm * sm_count() / segments);
  // Segments of the usual length stay whole if they are enough to fill the GPU.
  const std::int64_t usual = mean * (are_known_valid ? 1 : 2);
  const std::int64_t whole = segments >= tuning::min_whole_segments_per_sm * sm_count()
                                 ? min(usual, tuning::max_whole_bytes / std::int64_t{Config::bytes})
                                 : 0;
  const std::int64_t part_items =
      round_up(max(ceil_div(n, max_parts), whole, tuning::min_part_bytes / std::int64_t{Config::bytes}),
               Config::threads * per_lane);

  // Spare threads shorten the longer segments' loops. With many segments, warps keep more loads in flight than blocks.
  const std::int64_t spare_lanes = are_known_valid ? 1 : tuning::threads_per_sm * sm_count() / segments;
  const int lanes = device::group_size_for(max(ceil_div(mean, per_lane), spare_lanes), warp_size);
  const std::int64_t step = lanes * per_lane;
  if (usual > min(step * (tuning::max_steps + segments / sm_count()), part_items))
    return {Config::threads, 0, part_items, are_known_valid, false};
  return {lanes, static_cast<int>(min(max(usual, step * tuning::max_steps), part_items)), part_items, are_known_valid,
          are_known_valid && longest <= usual};
}

// Whether this kernel can take the segments, and is faster on them than the tiles.
template <class Config, class Offsets>
bool suits_reduce_by_length(const char* call, const Offsets& offsets, std::int64_t segments, length n) {
  using tuning = typename Config::tuning;
  const auto is_within = [&](std::int64_t bytes_per_sm) {
    return n.bound <= bytes_per_sm * sm_count() / std::int64_t{Config::bytes};
  };
  if (!detail::are_known_valid(call, offsets, segments, n))
    return is_within(tuning::max_irregular_bytes_per_sm) && segments <= tuning::max_checked_segments;
  const std::int64_t items = detail::max_segment_length(offsets, n);
  return is_within(tuning::max_straddling_bytes_per_sm) || items % Config::width == 0 ||
         items >= tuning::min_straddling_steps * warp_size * Config::items_per_lane;
}

template <class T, cuda_policy Policy, class In, class Offsets, class Out, class Op>
void launch_reduce_by_length(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                             std::int64_t segments, const Out& out, const T& init, Op op) {
  using Config = by_length_config<Policy, T, In, Op>;
  using Job = reduction_by_length<Config, T, In, Offsets, Out, Op>;
  const bool is_valid = detail::are_known_valid(call, offsets, segments, n);
  const std::int64_t longest = detail::max_segment_length(offsets, n);
  const length_classes classes = device::length_classes_for<Config>(n.bound, segments, longest, is_valid);
  const std::int64_t ranges = longest > classes.part_items ? ceil_div(n.bound, classes.part_items) : 0;
  const auto part_totals = detail::scratch<T>(policy, 2 * ranges);
  zeroed_storage words(policy, is_valid && ranges == 0 ? 0 : 1 + ceil_div(ranges, 2));
  const segment_list<Offsets> list(policy, call, offsets, segments, n, is_valid ? nullptr : words.data());
  device::launch(policy,
                 classes.are_all_short ? reduce_by_length<Policy, Config, Job, evenly_spaced<Offsets>>
                                       : reduce_by_length<Policy, Config, Job, false>,
                 {.blocks = max(ranges, ceil_div(segments * classes.lanes, Config::threads)),
                  .threads = Config::threads,
                  .dependent_launch = true},
                 Job{in,
                     list,
                     out,
                     init,
                     {op},
                     classes,
                     part_totals.data(),
                     ranges > 0 ? reinterpret_cast<unsigned*>(words.data() + 1) : nullptr,
                     words.for_kernel()});
}

}  // namespace weft::detail::device
