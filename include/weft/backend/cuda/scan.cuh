// Scan on the GPU, in one pass: each item is read once and written once.
//
// A tile cannot be written until the totals of all earlier tiles are known, and a block that waits for them moves no
// memory. So a block holds several tiles: it loads and totals a new one, and finishes the one from two rounds ago.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/map.cuh>
#include <weft/backend/cuda/scan/tile_scanner.cuh>
#include <weft/core/accumulator.hpp>
#include <weft/core/scan_kind.hpp>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <cuda_policy Policy, std::size_t ItemBytes>
struct scan_tuning {
  static constexpr int warps = clamp<int>(largest_accumulator / ItemBytes, 1, 16);
  static constexpr int blocks_per_processor = ItemBytes > widest_access                            ? 1
                                              : ItemBytes > 4 || Policy::oldest_architecture < 800 ? 2
                                                                                                   : 3;
  static constexpr int tile_bytes = 72 * 1024;
  static constexpr int least_rounds = 2;  // with fewer, each block takes just one tile
};

template <cuda_policy Policy, class Tuning, scan_kind Kind, class T, class Job>
__global__ void __launch_bounds__(Tuning::warps* warp_size, Tuning::blocks_per_processor)
    scan_tiles(Job job, int tiles) {
  const tile_scanner<T, Tuning::warps, Job> scanner(job);
  const bool is_claimer = thread_id() == Tuning::warps * warp_size - 1;
  const bool takes_many = static_cast<int>(gridDim.x) < tiles;
  scanner.hint(static_cast<int>(blockIdx.x));  // some block is about to claim this tile
  await_previous_kernel();
  if (is_claimer) scanner.next_tile(0) = tiles > 1 ? claim_tile(job.tile_counter) : 0;
  __syncthreads();

  held_tile<T> held[scan_stages];
  held_tile<T>& oldest = held[0];
  held_tile<T>& newest = held[scan_lag];
  for (int round = 0;; ++round) {
#pragma unroll
    for (int k = 0; k < scan_lag; ++k) held[k] = held[k + 1];
    newest = {scanner.next_tile(round), round};
    const bool starts = scanner.has_items(newest.index);
    const bool finishes = round >= scan_lag;
    if (finishes && !scanner.has_items(oldest.index)) return;

    const int claimed = is_claimer && takes_many && starts ? claim_tile(job.tile_counter) : tiles;
    if (starts) scanner.start(newest);
    if (finishes) scanner.look_back(oldest);
    if (starts) scanner.total(newest);
    if (is_claimer) scanner.next_tile(round + 1) = claimed;
    __syncthreads();
    if (starts) scanner.publish(newest);
    if (finishes) scanner.template finish<Kind>(oldest);
  }
}

template <class View>
bool is_aligned(const View& view) {
  if constexpr (std::is_pointer_v<View>) {
    return reinterpret_cast<std::uintptr_t>(view) % widest_access == 0;
  } else {
    return false;
  }
}

struct scan_plan {
  int run;  // items for each thread
  std::int64_t tiles;
  std::int64_t blocks;
  std::size_t shared_bytes;
};

template <class Tuning, class T, class In>
scan_plan plan_scan(std::int64_t n, bool aligned) {
  constexpr std::int64_t width = warp_slice<T>::width;
  constexpr std::int64_t row_items = width * Tuning::warps * warp_size;  // one packet for each thread
  constexpr std::int64_t row_bytes = row_items * sizeof(T);
  constexpr std::int64_t header_bytes = sizeof(scan_shared<T, Tuning::warps>);
  const std::int64_t processors = processor_count();
  const std::int64_t room = shared_limit() - header_bytes;

  // Tiles are an odd number of rows: as large as fits, unless that would leave processors idle. But a single tile needs
  // neither scratch nor a kernel to zero it.
  const std::int64_t fitting_rows = std::min<std::int64_t>(Tuning::tile_bytes, room / 2) / row_bytes;
  const std::int64_t most_rows = (std::max<std::int64_t>(fitting_rows, 1) - 1) | 1;
  const std::int64_t sharers = n <= most_rows * row_items ? 1 : processors;
  const std::int64_t rows = std::min(most_rows, ceil_div(n, row_items * sharers) | 1);
  const std::int64_t tiles = ceil_div(n, rows * row_items);

  // Holding several tiles takes all of a processor, so it pays only if loads are asynchronous and wide.
  const bool resident = aligned && copies_directly<In, T, width * sizeof(T)> &&
                        scan_stages * rows * row_bytes <= room && tiles > processors * Tuning::least_rounds;
  return {static_cast<int>(rows * width), tiles, resident ? processors : tiles,
          static_cast<std::size_t>(header_bytes + (resident ? scan_stages : 1) * rows * row_bytes)};
}

}  // namespace device

// `init` is `none` for an inclusive scan without one.
template <scan_kind Kind, cuda_policy Policy, class In, class Out, class Init, class Op>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  using Tuning = device::scan_tuning<Policy, sizeof(T)>;
  using Job = device::scan_job<T, In, Out, Op>;
  static_assert(sizeof(T) <= device::largest_accumulator, "weft: the GPU scans elements of at most 1 KiB");
  if (n.bound == 0) return;
  const device::scan_plan plan =
      device::plan_scan<Tuning, T, In>(n.bound, device::is_aligned(in) && device::is_aligned(out));

  constexpr std::int64_t counter_words = 32;  // keeps the counter's cache line away from the polling
  const bool alone = plan.tiles == 1;
  const auto words =
      detail::zeroed_scratch(policy, alone ? 0 : counter_words + device::prefix_tree<T>::words_for(plan.tiles));
  const device::prefix_tree<T> tree(alone ? nullptr : words.data() + counter_words, plan.tiles);

  device::maybe<T> start;
  if constexpr (!std::is_same_v<Init, none>) start = {static_cast<T>(init), true};
  device::launch(policy, device::scan_tiles<Policy, Tuning, Kind, T, Job>,
                 {plan.blocks, Tuning::warps * device::warp_size, plan.shared_bytes, !alone},
                 Job{in, out, n, start, {op}, plan.run, words.data(), tree}, static_cast<int>(plan.tiles));
}

}  // namespace weft::detail
