// The kernel behind scans, compactions and the by-key algorithms. Each item is read once and written once.
//
// A tile cannot be written until the totals of all earlier tiles are known, and a block that waits for them moves no
// memory. So a block holds several tiles: it loads and totals a new one, and finishes the one from two rounds ago.
// Its *workers* touch only items. Two more warps, the *messengers*, meanwhile trade totals with the other blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/scan/tile_scanner.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

// Measured on an H100 80GB HBM3.
template <cuda_policy Policy, class Job>
struct single_pass_tuning {
  static constexpr std::size_t item_bytes = std::max(Job::item_bytes, sizeof(typename Job::carry));
  static constexpr int workers = clamp<int>(largest_accumulator / item_bytes, 1, 16);
  static constexpr int threads = (workers + messengers) * warp_size;
  static constexpr int blocks_per_processor =
      item_bytes > 2 * widest_access || Policy::oldest_architecture < 800 ? 1 : 2;
  static constexpr int tile_bytes = 72 * 1024;
  static constexpr int least_rounds = 2;  // with fewer, each block takes just one tile

  // How far ahead resident blocks prefetch. Much further, and writes push the lines out of L2 before their turn.
  static constexpr int prefetch_bytes = 3 << 20;
};

struct single_pass_plan {
  int run;  // items for each worker's lane
  int tiles;
  int blocks;
  int tiles_ahead;
  int shared_bytes;
};

template <cuda_policy Policy, class Tuning, class Job>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_processor)
    scan_tiles(Job job, single_pass_plan plan, length bound, std::uint64_t* counter,
               prefix_tree<typename Job::carry> tree) {
  using scanner_type = tile_scanner<Tuning::workers, Job>;
  const bool works = uniform(warp_id()) < Tuning::workers;
  const bool is_claimer = thread_id() == Tuning::workers * warp_size;
  const bool takes_many = plan.blocks < plan.tiles;
  if (works) scanner_type(job, tree, plan.run, {0, bound.bound}).hint(static_cast<int>(blockIdx.x));  // claimed soon
  await_previous_kernel();
  const scanner_type scanner(job, tree, plan.run, job.items());
  if (is_claimer) scanner.next_tile(0) = plan.tiles > 1 ? claim_tile(counter) : 0;
  __syncthreads();

  held_tile<Job> held[scan_stages];
  held_tile<Job>& oldest = held[0];
  held_tile<Job>& newest = held[scan_lag];
  for (int round = 0;; ++round) {
#pragma unroll
    for (int k = 0; k < scan_lag; ++k) held[k] = held[k + 1];
    newest = {device::uniform(scanner.next_tile(round)), round};
    const bool starts = scanner.exists(newest.index);
    const bool finishes = round >= scan_lag;
    if (finishes && !scanner.exists(oldest.index)) return;

    if (!works) {
      const int claimed = is_claimer && takes_many && starts ? claim_tile(counter) : plan.tiles;
      if (round > 0) scanner.publish(held[scan_lag - 1]);
      if (finishes) scanner.look_back(oldest);
      if (is_claimer) scanner.next_tile(round + 1) = claimed;
    } else if (starts) {
      scanner.start(newest);
      if (takes_many) scanner.hint(newest.index + plan.tiles_ahead);
      scanner.total(newest);
    }
    __syncthreads();
    if (works && finishes) scanner.finish(oldest);
  }
}

template <class Tuning, class Job>
single_pass_plan plan_single_pass(std::int64_t n, std::int64_t shared_room) {
  constexpr std::int64_t width = device::items_per_access(Job::item_bytes);
  constexpr std::int64_t row_items = width * Tuning::workers * warp_size;  // one packet for each lane
  constexpr std::int64_t row_bytes = row_items * Job::item_bytes;
  constexpr std::int64_t header_bytes = sizeof(scan_shared<typename Job::carry, Tuning::workers>);
  const std::int64_t processors = sm_count();
  const std::int64_t room = shared_room - header_bytes;
  if (room < row_bytes)
    detail::raise<std::invalid_argument>(
        {"weft: items of ", Job::item_bytes, " bytes need more shared memory than this GPU has"});

  // Tiles are an odd number of rows: as large as fits, unless that would leave processors idle. But a single tile needs
  // neither scratch nor a kernel to zero it.
  const std::int64_t fitting_rows =
      std::min(std::min<std::int64_t>(Tuning::tile_bytes, room / scan_stages) / row_bytes, Job::longest_run / width);
  const std::int64_t most_rows = (std::max<std::int64_t>(fitting_rows, 1) - 1) | 1;
  const std::int64_t sharers = n <= most_rows * row_items ? 1 : processors;
  const std::int64_t rows = std::min(most_rows, ceil_div(n, row_items * sharers) | 1);
  const std::int64_t tiles = std::max<std::int64_t>(ceil_div(n, rows * row_items), 1);
  require_grid_holds(2 * tiles);  // blocks claim past the end
  if (tiles > prefix_tree<typename Job::carry>::most_tiles)
    detail::raise<std::invalid_argument>(
        {"weft: ", n, " items of ", Job::item_bytes, " bytes are too many for one pass"});

  const bool resident = scan_stages * rows * row_bytes <= room && tiles > processors * Tuning::least_rounds;
  return {static_cast<int>(rows * width), static_cast<int>(tiles), static_cast<int>(resident ? processors : tiles),
          static_cast<int>(Tuning::prefetch_bytes / (rows * row_bytes)),
          static_cast<int>(header_bytes + (resident ? scan_stages : 1) * rows * row_bytes)};
}

// `Job` also gives its `item_bytes` in shared memory, and the `longest_run` that a lane can take.
template <cuda_policy Policy, class Job>
class single_pass {
  using Tuning = single_pass_tuning<Policy, Job>;
  using tree = prefix_tree<typename Job::carry>;
  static_assert(Job::item_bytes <= largest_accumulator + largest_accumulator / 2 &&
                    sizeof(typename Job::carry) <= largest_accumulator + widest_access,
                "weft: the GPU scans and selects elements of at most 1 KiB");

 public:
  // Gets all scratch, with `extra_words` of zeros for the job.
  single_pass(const Policy& policy, length n, std::int64_t extra_words = 0)
      : policy_(policy),
        n_(n),
        plan_(device::plan_single_pass<Tuning, Job>(n.bound,
                                                    loaded_kernel(scan_tiles<Policy, Tuning, Job>).shared_room())),
        own_words_(plan_.tiles == 1 ? 0 : counter_words + tree::words_for(plan_.tiles)),
        words_(detail::zeroed_scratch(policy, own_words_ + extra_words)) {}

  [[nodiscard]] std::uint64_t* extra_words() const { return words_.data() + own_words_; }

  void run(const Job& job) const {
    device::launch(policy_, scan_tiles<Policy, Tuning, Job>,
                   {plan_.blocks, Tuning::threads, static_cast<std::size_t>(plan_.shared_bytes), words_.size() > 0},
                   job, plan_, n_, words_.data(),
                   tree(own_words_ == 0 ? nullptr : words_.data() + counter_words, plan_.tiles));
  }

 private:
  const Policy& policy_;
  length n_;
  single_pass_plan plan_;
  std::int64_t own_words_;
  buffer<std::uint64_t, device_memory> words_;
};

template <cuda_policy Policy, class Job>
void run_single_pass(const Policy& policy, const Job& job, length n) {
  single_pass<Policy, Job>(policy, n).run(job);
}

}  // namespace weft::detail::device
