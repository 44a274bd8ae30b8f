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
#include <weft/detail/cuda/segments/input_prefetch.cuh>
#include <weft/detail/cuda/segments/longest_segment.cuh>
#include <weft/detail/cuda/segments/range_reducer.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class T, class In, bool Interleaves>
struct by_length_config {
  using tuning = typename tuning_for<Policy>::reduce_by_length;
  static constexpr std::size_t bytes = max(sizeof(T), access<In>::item_bytes);
  static constexpr int threads = tuning::threads;
  static constexpr int warps = threads / warp_size;
  static constexpr int width = min(items_per_access(bytes), tuning::max_items_per_lane);
  static constexpr bool interleaves = Interleaves;
  static constexpr int blocks_per_sm = interleaves ? tuning::sum_blocks_per_sm : 0;  // 0 sets no bound
  static constexpr int items_per_lane = min(
      (interleaves ? tuning::summed_packets_per_lane : tuning::packets_per_lane) * width, tuning::max_items_per_lane);
};

struct length_classes {
  int lanes;                     // of a subwarp, or a whole block if no segment counts as short
  std::int64_t max_own_items;    // of a segment that those lanes reduce
  std::int64_t max_whole_items;  // a segment with more is long
  std::int64_t part_items;       // at most that
  bool are_known_valid;
  bool are_all_own;
  bool prefetches;  // the input is too short for other blocks to hide the latency of this one's loads
};

template <class Config, class T, class In, class Offsets, class Out, class Op>
struct reduction_by_length {
  In in;
  input_prefetch prefetch;
  segment_list<Offsets> list;
  Out out;
  T init;
  combiner<T, Op> op;
  length_classes classes;
  T* part_totals;        // a segment whose first part is in range a has the part in range b at a + b
  unsigned* parts_done;  // at a
  longest_segment check;
  zeroed_words words;

  template <bool AllShort>
  __device__ void run() const {
    const std::int64_t own = (block_id() * Config::threads + thread_id()) >> (__ffs(classes.lanes) - 1);
    item_range range = own < list.size() ? list[own] : item_range{0, 0};
    const bool is_leader = own < list.size() && (thread_id() & (classes.lanes - 1)) == 0;
    std::int64_t longest = 0;
    if constexpr (!AllShort) {
      const bool is_early = classes.lanes > warp_size ? classes.prefetches : check.of_all != nullptr;
      if (is_early && prefetch.items == 0 && is_leader && list.is_within_bound(range))
        device::prefetch_arrays(
            in, range.begin,
            static_cast<int>(min(range.count(), classes.max_own_items,
                                 std::int64_t{Config::tuning::max_prefetched_bytes / Config::bytes})));
      check.wait_for_check();
      words.zero_stale();
      if (!classes.are_all_own)
        longest = classes.are_known_valid ? list[0].count() : check.in_share<Config::threads>(list);
    }
    const bool are_all_own = AllShort || classes.are_all_own || device::block_all(longest <= classes.max_own_items);
    const bool is_short = AllShort || (classes.lanes <= warp_size && range.count() <= classes.max_own_items);
    if (!are_all_own) {
      if (!list.template check_in_block<Config::threads>(longest)) return;
      list_pending(is_leader && !is_short && range.count() <= classes.max_whole_items ? own : -1, longest);
    }

    if (AllShort || classes.lanes <= warp_size) {
      const T total = reducer().in_subwarp(in, is_short ? range : item_range{0, 0}, classes.lanes, {init, true}).value;
      if (is_leader && is_short) device::write(out, own, total);
      if (are_all_own) return;
    }
    if constexpr (!AllShort) {
#pragma unroll 1
      for (int i = 0; i < (are_all_own ? 1 : pending().count); ++i) {
        const std::int64_t segment = are_all_own ? own : pending().segments[i];
        if (segment >= 0 && segment < list.size())
          finish_in_block(segment, are_all_own ? range : list[segment], !are_all_own && i < 2);
      }
    }
  }

 private:
  // The segments that the whole block reduces: two long ones or -1, and then the medium ones.
  struct pending_segments {
    std::int64_t segments[2 + Config::threads];
    int count;
  };

  __device__ static pending_segments& pending() {
    __shared__ pending_segments shared;
    return shared;
  }

  [[nodiscard]] __device__ range_reducer<Config, T, Op> reducer() const { return {op, classes.prefetches}; }

  // Lists this thread's `medium` segment unless that is -1, the long segment that covers the start of this block's
  // range, and the one that begins later in it. `longest` is that of this thread's share. It ends with a barrier.
  __device__ void list_pending(std::int64_t medium, std::int64_t longest) const {
    if (thread_id() == 0) pending().count = 2;
    if (thread_id() < 2) pending().segments[thread_id()] = -1;
    __syncthreads();
    if (medium >= 0) pending().segments[::atomicAdd(&pending().count, 1)] = medium;

    const std::int64_t start = block_id() * classes.part_items;
    item_range candidates{0, longest > classes.max_whole_items ? list.size() : 0};
    if (evenly_spaced<Offsets> && classes.are_known_valid) {
      const std::int64_t first = max<std::int64_t>(start - list.offset(0), 0) / longest;
      candidates = {first, min(first + 2, candidates.end)};
    }
#pragma unroll 4
    for (std::int64_t segment = candidates.begin + thread_id(); segment < candidates.end; segment += Config::threads) {
      const item_range range = list[segment];
      if (range.count() > classes.max_whole_items && range.end > start && range.begin < start + classes.part_items)
        pending().segments[range.begin > start ? 1 : 0] = segment;
    }
    __syncthreads();
  }

  __device__ void finish_in_block(std::int64_t segment, item_range all, bool is_long) const {
    if (all.count() == 0) {
      if (thread_id() == 0) device::write(out, segment, init);
      return;
    }
    const std::int64_t start = block_id() * classes.part_items;
    T total = reducer().in_block(
        in, is_long ? item_range{max(all.begin, start), min(all.end, start + classes.part_items)} : all);
    if (is_long) {
      const std::int64_t first = all.begin / classes.part_items;
      const std::int64_t last = (all.end - 1) / classes.part_items;
      if (thread_id() == 0) part_totals[first + block_id()] = total;
      if (!device::block_any(thread_id() == 0 && device::fetch_add_acq_rel(parts_done + first, 1) == last - first))
        return;
      total = reducer().in_block(part_totals, {2 * first, first + last + 1});
    }
    if (thread_id() == 0) device::write(out, segment, op(init, total));
  }
};

// With `AllShort` it needs far fewer registers, so an SM keeps more loads in flight.
template <cuda_policy Policy, class Config, class Job, bool AllShort>
__global__ void __launch_bounds__(Config::threads, Config::blocks_per_sm) reduce_by_length(Job job) {
  pdl_launch_dependents();
  if constexpr (!AllShort) job.prefetch.start(job.in);
  AllShort ? pdl_wait() : job.check.wait_for_input();
  job.template run<AllShort>();
}

template <class Config>
length_classes length_classes_for(std::int64_t n, std::int64_t segments, std::int64_t longest, bool are_known_valid) {
  using tuning = typename Config::tuning;
  constexpr std::int64_t per_lane = Config::items_per_lane;
  const std::int64_t mean = min(longest, ceil_div(n, segments));
  const std::int64_t max_parts =
      are_known_valid ? tuning::max_parts : min(tuning::max_parts, tuning::max_checks_per_sm * sm_count() / segments);
  // Segments stay whole if one block is soon done with them, or if those of the usual length can fill the GPU.
  const auto items_in = [](std::int64_t bytes) { return bytes / std::int64_t{Config::bytes}; };
  const std::int64_t usual = mean * (are_known_valid ? 1 : 2);
  const std::int64_t part_items =
      round_up(max(ceil_div(n, max_parts), clamp(ceil_div(n, tuning::parts_per_sm * sm_count()),
                                                 items_in(tuning::min_part_bytes), items_in(tuning::max_part_bytes))),
               Config::threads * per_lane);
  const std::int64_t max_whole = max(
      part_items, items_in(tuning::max_lone_whole_bytes),
      segments >= tuning::min_whole_segments_per_sm * sm_count() ? min(usual, items_in(tuning::max_whole_bytes)) : 0);
  const bool prefetches = n <= items_in(tuning::max_prefetching_bytes_per_sm * sm_count());
  const bool are_whole = are_known_valid && longest <= max_whole;

  // Spare threads shorten the longer segments' loops. With many segments, warps keep more loads in flight than blocks.
  const std::int64_t spare_lanes = tuning::threads_per_sm * sm_count() / segments;
  const int lanes = device::group_size_for(
      max(ceil_div(mean, per_lane), are_known_valid ? min(mean, spare_lanes) : spare_lanes), warp_size);
  const std::int64_t step = lanes * per_lane;
  const bool has_spare_blocks = (!are_known_valid || mean > step) && spare_lanes >= Config::threads;
  if (has_spare_blocks || mean > items_in(tuning::max_short_bytes) ||
      usual > min(step * (tuning::max_steps +
                          segments / (sm_count() * (Config::interleaves ? tuning::summed_segments_per_step : 1))),
                  max_whole))
    return {Config::threads,
            max_whole,
            max_whole,
            part_items,
            are_known_valid,
            are_whole,
            prefetches || mean <= items_in(tuning::max_prefetched_bytes)};
  return {lanes,           min(max(usual, step * tuning::max_steps), max_whole),
          max_whole,       part_items,
          are_known_valid, are_whole,
          prefetches};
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
  return Config::interleaves || is_within(tuning::max_straddling_bytes_per_sm) || items % Config::width == 0 ||
         items >= tuning::min_straddling_steps * warp_size * Config::items_per_lane;
}

template <class Config, cuda_policy Policy, class In, class Offsets, class Out, class T, class Op>
void launch_reduce_by_length(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                             std::int64_t segments, const Out& out, const T& init, Op op) {
  using Job = reduction_by_length<Config, T, In, Offsets, Out, Op>;
  const bool is_valid = detail::are_known_valid(call, offsets, segments, n);
  const std::int64_t longest = detail::max_segment_length(offsets, n);
  const length_classes classes = device::length_classes_for<Config>(n.bound, segments, longest, is_valid);
  const std::int64_t ranges = longest > classes.max_whole_items ? ceil_div(n.bound, classes.part_items) : 0;
  const auto part_totals = detail::scratch<T>(policy, 2 * ranges);
  zeroed_storage words(policy, is_valid && ranges == 0 ? 0 : 1 + ceil_div(ranges, 2));
  const segment_list<Offsets> list(policy, call, offsets, segments, n, is_valid ? nullptr : words.data());
  const std::int64_t blocks = max(ranges, ceil_div(segments * classes.lanes, Config::threads));
  const longest_segment_search search(policy, list, blocks, Config::tuning::max_repeated_checks_per_sm);
  device::launch(policy,
                 classes.are_all_own && classes.lanes <= warp_size
                     ? reduce_by_length<Policy, Config, Job, evenly_spaced<Offsets>>
                     : reduce_by_length<Policy, Config, Job, false>,
                 {.blocks = blocks, .threads = Config::threads, .dependent_launch = true},
                 Job{in,
                     device::input_prefetch_for<Policy, In, Offsets>(n, blocks),
                     list,
                     out,
                     init,
                     {op},
                     classes,
                     part_totals.data(),
                     ranges > 0 ? reinterpret_cast<unsigned*>(words.data() + 1) : nullptr,
                     search.for_kernel(),
                     words.for_kernel()});
}

}  // namespace weft::detail::device
