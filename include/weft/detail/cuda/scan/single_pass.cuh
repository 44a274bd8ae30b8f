// The single-pass scan kernel, with decoupled look-back. It runs scans, stream compaction and the by-key algorithms,
// and reads and writes each item once.
//
// A tile cannot be written until the aggregates of all earlier tiles are known, and a block that waits for them uses no
// bandwidth. So persistent blocks run a software pipeline: each iteration loads and reduces a new tile, and writes the
// tile from two iterations ago. The warps are specialised. Compute warps handle only items, while two look-back warps
// exchange aggregates with the other blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/scan/tile_scanner.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

template <cuda_policy Policy, class Job>
struct single_pass_config {
  using tuning = typename tuning_for<Policy>::scan;
  static constexpr std::size_t item_bytes = std::max(Job::item_bytes, sizeof(typename Job::aggregate));

  // Larger items get fewer warps, so that one item per lane still fits in the shared memory of every GPU.
  static constexpr int compute_warps = clamp<int>(max_accumulator_bytes / item_bytes, 1, tuning::max_compute_warps);
  static constexpr int threads = (compute_warps + look_back_warps) * warp_size;
  static constexpr int min_blocks_per_sm = item_bytes > tuning::max_small_item_bytes ? 1 : tuning::min_blocks_per_sm;
};

struct single_pass_plan {
  int items_per_lane;
  int tiles;
  int blocks;
  int prefetch_distance;  // in tiles
  int shared_bytes;
  int words;  // of the counter and the tree
};

// Blocks claim tiles from a counter, the first of the `words`, so every tile that a look-back waits for belongs to a
// block that is already running.
template <cuda_policy Policy, class Config, class Job>
__global__ void __launch_bounds__(Config::threads, Config::min_blocks_per_sm)
    scan_tiles(Job job, single_pass_plan plan, length bound, zeroed_words words,
               prefix_tree<typename Job::aggregate> tree) {
  using scanner_type = tile_scanner<Config::compute_warps, Job>;
  const bool is_compute_warp = uniform(warp_id()) < Config::compute_warps;
  const bool claims_tiles = thread_id() == Config::compute_warps * warp_size;
  const bool is_persistent = plan.blocks < plan.tiles;
  // Some block will soon claim the tile with this block's index, so it is prefetched while the previous kernel ends.
  if (is_compute_warp && plan.tiles > 1)
    scanner_type(job, tree, plan.items_per_lane, {0, bound.bound}).prefetch(static_cast<int>(blockIdx.x));
  if (thread_id() == Config::threads - 1 && blockIdx.x == 0) device::prefetch_items(words.data, plan.words);
  pdl_wait();
  const scanner_type scanner(job, tree, plan.items_per_lane, job.items());
  if (claims_tiles) scanner.next_tile(0) = plan.tiles > 1 ? claim_tile(words.data) : 0;
  words.zero_stale();
  __syncthreads();

  tile_in_flight<Job> in_flight[scan_stages];
  tile_in_flight<Job>& oldest = in_flight[0];
  tile_in_flight<Job>& newest = in_flight[look_back_lag];
  for (int iteration = 0;; ++iteration) {
#pragma unroll
    for (int k = 0; k < look_back_lag; ++k) {
      const tile_in_flight<Job> next = in_flight[k + 1];  // clang would keep the array in memory to choose a reference
      in_flight[k] = newest;
      if (is_persistent) in_flight[k] = next;
    }
    newest = {device::uniform(scanner.next_tile(iteration)), iteration};
    const bool loads = scanner.exists(newest.index);
    const bool writes = iteration >= (is_persistent ? look_back_lag : 1);  // a lone tile has no load to hide behind
    if (writes && !scanner.exists(oldest.index)) return;

    if (!is_compute_warp) {
      const int claimed = claims_tiles && is_persistent && loads ? claim_tile(words.data) : plan.tiles;
      if (iteration > 0) scanner.publish(in_flight[look_back_lag - 1]);
      if (writes) scanner.look_back(oldest);
      if (claims_tiles) scanner.next_tile(iteration + 1) = claimed;
    } else if (loads) {
      scanner.start_load(newest);
      if (is_persistent) scanner.prefetch(newest.index + plan.prefetch_distance);
      scanner.reduce(newest);
    }
    __syncthreads();
    if (is_compute_warp && writes) scanner.write_output(oldest);
    if (writes && !is_persistent) return;
  }
}

template <class Config, class Job>
single_pass_plan plan_single_pass(std::int64_t n, std::int64_t max_dynamic_shared_bytes) {
  using tuning = typename Config::tuning;
  constexpr std::int64_t width = device::items_per_access(Job::item_bytes);
  constexpr std::int64_t row_items = width * Config::compute_warps * warp_size;  // a row is one packet per compute lane
  constexpr std::int64_t row_bytes = row_items * Job::item_bytes;
  constexpr std::int64_t header_bytes = sizeof(scan_shared<typename Job::aggregate, Config::compute_warps>);
  const std::int64_t sms = sm_count();
  const std::int64_t room = max_dynamic_shared_bytes - header_bytes;
  if (room < row_bytes)
    detail::raise<std::invalid_argument>(
        {"weft: items of ", Job::item_bytes, " bytes need more shared memory than this GPU has"});

  // A tile is an odd number of rows, to avoid bank conflicts. It is as large as fits, unless that would leave SMs idle.
  // A short input makes one tile, which needs no look-back, or so few that the look-back reads one level.
  const std::int64_t fitting_rows = std::min(
      std::min<std::int64_t>(tuning::max_tile_bytes, room / scan_stages) / row_bytes, Job::max_items_per_lane / width);
  const std::int64_t max_rows = (std::max<std::int64_t>(fitting_rows, 1) - 1) | 1;
  const auto holds = [&](std::int64_t tiles, std::int64_t rows) {
    const std::int64_t narrow_rows = rows * tuning::items_per_lane_in_row / width;
    return n <= tiles * clamp<std::int64_t>(narrow_rows, 1, min(rows, max_rows)) * row_items;
  };
  // A plain scan does so little with an item that its blocks become persistent as soon as two waves would be needed.
  const auto min_tiles = [&]() -> std::int64_t {
    if (holds(1, tuning::max_rows_for_one_tile)) return 1;
    if (holds(warp_size, tuning::max_rows_for_one_level)) return min<std::int64_t>(sms, warp_size);
    if (n > sms * max_rows * row_items * (requires { Job::is_plain_scan; } ? 1 : tuning::persistent_above_waves))
      return sms * (tuning::persistent_above_waves + 1);
    const auto lone_rows = clamp<std::int64_t>(tuning::max_lone_tile_items_per_lane / width, 1, max_rows);
    return n > sms * lone_rows * row_items ? sms * tuning::persistent_above_waves : sms;
  };
  const std::int64_t rows = std::min(max_rows, ceil_div(n, row_items * min_tiles()) | 1);
  const std::int64_t tiles = std::max<std::int64_t>(ceil_div(n, rows * row_items), 1);
  require_grid_size_in_limit(2 * tiles);  // each block also claims tile indices past the end
  if (tiles > prefix_tree<typename Job::aggregate>::max_tiles)
    detail::raise<std::invalid_argument>(
        {"weft: ", n, " items of ", Job::item_bytes, " bytes are too many for one pass"});

  // If the blocks are not persistent, each takes one tile and needs only one stage.
  const bool is_persistent = scan_stages * rows * row_bytes <= room && tiles > sms * tuning::persistent_above_waves;
  const std::int64_t prefetch_bytes = current_description().l2_bytes * tuning::prefetch_l2_percent / 100;
  return {static_cast<int>(rows * width),
          static_cast<int>(tiles),
          static_cast<int>(is_persistent ? sms : tiles),
          static_cast<int>(prefetch_bytes / (rows * row_bytes)),
          static_cast<int>(header_bytes + (is_persistent ? scan_stages : 1) * rows * row_bytes),
          static_cast<int>(tiles == 1 ? 0 : counter_words + prefix_tree<typename Job::aggregate>::words_for(tiles))};
}

// Plans and launches the kernel. Besides what tile_scanner.cuh lists, `Job` has `item_bytes`, the shared memory that
// one item takes, and `max_items_per_lane`.
template <cuda_policy Policy, class Job>
class single_pass {
  using Config = single_pass_config<Policy, Job>;
  using tree = prefix_tree<typename Job::aggregate>;
  static_assert(Job::item_bytes <= max_accumulator_bytes + max_accumulator_bytes / 2 &&
                    sizeof(typename Job::aggregate) <= max_accumulator_bytes + max_vector_bytes,
                "weft: the GPU scans and selects elements of at most 1 KiB");

 public:
  // Allocates all scratch, including `extra_words` zeroed words for the job's own use.
  single_pass(const Policy& policy, length n, std::int64_t extra_words = 0)
      : policy_(policy),
        n_(n),
        plan_(device::plan_single_pass<Config, Job>(
            n.bound, loaded_kernel(scan_tiles<Policy, Config, Job>).max_dynamic_shared_bytes())),
        words_(policy, plan_.words + extra_words) {}

  [[nodiscard]] std::uint64_t* extra_words() const { return words_.data() + plan_.words; }

  void run(const Job& job) {
    device::launch(
        policy_, scan_tiles<Policy, Config, Job>,
        {plan_.blocks, Config::threads, static_cast<std::size_t>(plan_.shared_bytes), words_.data() != nullptr}, job,
        plan_, n_, words_.for_kernel(), tree(plan_.words == 0 ? nullptr : words_.data() + counter_words, plan_.tiles));
  }

 private:
  const Policy& policy_;
  length n_;
  single_pass_plan plan_;
  zeroed_storage words_;
};

template <cuda_policy Policy, class Job>
void run_single_pass(const Policy& policy, const Job& job, length n) {
  single_pass<Policy, Job>(policy, n).run(job);
}

}  // namespace weft::detail::device
