// Reductions, scans and copies along an axis on the GPU. A block takes one tile. A line that spans several tiles is
// reduced in passes over their totals, and scanned in a single pass with look-back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/lines/column_tile.cuh>
#include <weft/detail/cuda/lines/line_tile.cuh>
#include <weft/detail/cuda/lines/look_back.cuh>
#include <weft/detail/cuda/lines/runs.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/scan/scan_item.cuh>
#include <weft/detail/tensor/line_parts.hpp>

namespace weft::detail {
namespace device {

template <class Policy, class... Types>
concept fits_line_tiles = ((sizeof(Types) <= tuning_for<Policy>::lines::max_item_bytes) && ...);

template <class Op>
concept unrolled_operator = cheap_operator<Op> || has_commutative_form<Op>;

// Returns the total of `term(item, index in its line)` over a run, or zero bytes if the run is empty.
template <class T, class Tile, class Term, class Op>
__device__ T reduce_run(const Tile& tile, const line_run& run, std::int64_t first_row, const Term& term, const Op& op) {
  maybe<T> total;
  first_row += run.first_row;
  tile.template read<unrolled_operator<Op>>(run, [&](const auto& item, int k) {
    total = {device::append(total, term(accessor{}, item, first_row + k), op), true};
  });
  return total.value;
}

template <cuda_policy Policy, class Config, bool IsStaged, class T, class In, class Out, class Term, class Op>
__global__ void __launch_bounds__(Config::threads, IsStaged ? Config::blocks_per_sm : Config::light_blocks_per_sm)
    reduce_line_tiles(const __grid_constant__ line_layout lines, const __grid_constant__ line_tiling tiling, In in,
                      Out out, T* tile_totals, Term term, maybe<T> init, combiner<T, Op> op) {
  pdl_launch_dependents();
  pdl_wait();
  const tile_place place(lines, tiling, blockIdx.x);
  const std::conditional_t<IsStaged, line_tile<Config, In, Out>, column_tile<Config, In, Out, false>> tile(
      lines, tiling, place, in, out);

  // A tile with more lines than threads has one run in each.
#pragma unroll 1
  for (int first = 0; first < place.slabs * tiling.cols; first += Config::threads) {
    const line_run run(tiling, place, first + thread_id());
    T total = device::reduce_run<T>(tile, run, place.first_row, term, op);
    const bool is_leader = run.items > 0 && run.index == 0;
    if (tiling.runs > 1) {
      const scanned_runs<Config, T> runs(tiling, place, run, total, op);
      if (is_leader) total = runs.total_of(run.line(tiling));
    }
    if (!is_leader) continue;
    const std::int64_t slab = place.first_slab + run.slab;
    const std::int64_t col = place.first_col + run.col;
    if (tile_totals != nullptr) {
      device::write(tile_totals, lines.index_of_part(slab, place.row_tile, tiling.row_tiles, col), total);
    } else {
      device::write(out, lines.start_of(slab, col).out, device::append(init, total, op));
    }
  }
}

// Returns the total of all that precedes this thread's run, in this tile and in earlier ones.
template <class Config, class T, class Tile, class Op>
__device__ maybe<T> prefix_of_run(const Tile& tile, const line_tiling& tiling, const tile_place& place,
                                  std::uint64_t* trees, const Op& op) {
  const line_run run(tiling, place, thread_id());
  const scanned_runs<Config, T> runs(tiling, place, run, device::reduce_run<T>(tile, run, 0, item_as<T>{}, op), op);
  maybe<T> prefix;
  if (tiling.row_tiles > 1) {
    const auto total_of = [&](unsigned col) { return runs.total_of(static_cast<int>(col)); };
    prefix = line_look_back<Config, T>(trees, tiling, place).exchange(total_of, op);
  }
  if (run.items == 0 || run.index == 0) return prefix;
  return {device::append(prefix, runs.before(run.line(tiling), run.index), op), true};
}

template <cuda_policy Policy, class Config, bool IsStaged, scan_kind Kind, class T, class In, class Out, class Op>
__global__ void __launch_bounds__(Config::threads, Config::blocks_per_sm)
    scan_line_tiles(const __grid_constant__ line_layout lines, const __grid_constant__ line_tiling tiling, In in,
                    Out out, const __grid_constant__ maybe<T> init, combiner<T, Op> op, zeroed_words words) {
  __shared__ unsigned claimed;
  pdl_launch_dependents();
  pdl_wait();
  if (tiling.row_tiles > 1) {
    if (thread_id() == 0) claimed = claim_tile(words.data);
    device::prefetch_later_tile(lines, tiling, in);
    words.zero_stale();
    __syncthreads();
  }
  const tile_place place(lines, tiling, tiling.row_tiles > 1 ? claimed : blockIdx.x);
  const std::conditional_t<IsStaged, line_tile<Config, In, Out>, column_tile<Config, In, Out, true>> tile(
      lines, tiling, place, in, out);
  maybe<T> before_run;
  if (tiling.has_several_runs())
    before_run = device::prefix_of_run<Config, T>(tile, tiling, place, words.data + counter_words, op);

#pragma unroll 1
  for (int first = 0; first < place.slabs * tiling.cols; first += Config::threads) {
    maybe<T> prefix = device::append(init, before_run, op);
    tile.template update<unrolled_operator<combiner<T, Op>>>(line_run(tiling, place, first + thread_id()),
                                                             [&](const auto& staged) {
                                                               T item = device::convert<T>(staged);
                                                               device::scan_item<Kind>(item, prefix, op);
                                                               return item;
                                                             });
  }
  tile.store();
}

template <cuda_policy Policy, class Config, class In, class Out>
__global__ void __launch_bounds__(Config::threads, Config::blocks_per_sm)
    copy_line_tiles(const __grid_constant__ line_layout lines, const __grid_constant__ line_tiling tiling, In in,
                    Out out) {
  pdl_launch_dependents();
  pdl_wait();
  const tile_place place(lines, tiling, blockIdx.x);
  line_tile<Config, In, Out>(lines, tiling, place, in, out).store();
}

template <class Config>
grid grid_for(const line_tiling& tiling) {
  return {.blocks = tiling.tiles(), .threads = Config::threads, .dependent_launch = true};
}

}  // namespace device

template <class T, cuda_policy Policy, class In, class Out, class Term, class Init, class Op>
void reduce_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Term& term,
                  const Init& init, const Op& op) {
  if constexpr (device::fits_line_tiles<Policy, T, value_t<In>>) {
    using Config = device::line_config<Policy, value_t<In>, sizeof(T), device::access<In>::item_bytes,
                                       device::access<In>::item_bytes>;
    const device::line_tiling tiling = device::tile_lines<Config>(lines, device::line_work::reduce);
    const auto totals = detail::scratch<T>(policy, tiling.row_tiles > 1 ? lines.count() * tiling.row_tiles : 0);
    device::launch(policy,
                   tiling.is_staged ? device::reduce_line_tiles<Policy, Config, true, T, In, Out, Term, Op>
                                    : device::reduce_line_tiles<Policy, Config, false, T, In, Out, Term, Op>,
                   device::grid_for<Config>(tiling), lines, tiling, in, out, totals.data(), term,
                   device::initial_prefix<T>(init), device::combiner<T, Op>{op});
    if (tiling.row_tiles > 1) {
      detail::reduce_lines<T>(policy, lines.of_parts(tiling.row_tiles), static_cast<const T*>(totals.data()), out,
                              item_as<T>{}, init, op);
    }
  } else {
    detail::reduce_lines_in_parts<T>(policy, lines, in, out, term, init, op);
  }
}

template <scan_kind Kind, class T, cuda_policy Policy, class In, class Out, class Init, class Op>
void scan_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Init& init,
                const Op& op) {
  if constexpr (device::fits_line_tiles<Policy, T>) {
    // Items that keep their type stay narrow in shared memory, which then holds more of them.
    using Staged = std::conditional_t<std::is_same_v<value_t<In>, value_t<Out>> && sizeof(value_t<In>) < sizeof(T),
                                      value_t<In>, T>;
    using Config =
        device::line_config<Policy, Staged, sizeof(T), device::access<In>::item_bytes, device::access<Out>::item_bytes>;
    const device::line_tiling tiling = device::tile_lines<Config>(lines, device::line_work::scan);
    device::zeroed_storage words(
        policy,
        tiling.row_tiles > 1 ? device::counter_words + device::line_look_back<Config, T>::words_for(tiling) : 0);
    device::launch(policy,
                   tiling.is_staged ? device::scan_line_tiles<Policy, Config, true, Kind, T, In, Out, Op>
                                    : device::scan_line_tiles<Policy, Config, false, Kind, T, In, Out, Op>,
                   device::grid_for<Config>(tiling), lines, tiling, in, out, device::initial_prefix<T>(init),
                   device::combiner<T, Op>{op}, words.for_kernel());
  } else {
    detail::scan_lines_in_parts<Kind, T>(policy, lines, in, out, init, op);
  }
}

template <cuda_policy Policy, class In, class Out>
void copy_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out) {
  if constexpr (device::fits_line_tiles<Policy, value_t<In>>) {
    using Config =
        device::line_config<Policy, value_t<In>, 1, device::access<In>::item_bytes, device::access<Out>::item_bytes>;
    const device::line_tiling tiling = device::tile_lines<Config>(lines, device::line_work::copy);
    device::launch(policy, device::copy_line_tiles<Policy, Config, In, Out>, device::grid_for<Config>(tiling), lines,
                   tiling, in, out);
  } else {
    const line_parts parts(lines);
    detail::for_each_index(policy, {parts.count()}, copy_line_part<In, Out>{parts, in, out});
  }
}

}  // namespace weft::detail
