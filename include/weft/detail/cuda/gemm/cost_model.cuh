// Chooses a GEMM's tile and its number of split-K splits, by a model of their time in SM cycles.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/arch/throughput.hpp>
#include <weft/detail/cuda/runtime/device_description.hpp>

namespace weft::detail::device {

// What the model knows about a product.
struct gemm_problem {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t k;
  std::int64_t batch_count;
  std::int64_t sum_bytes;  // of one accumulator
  bool is_triangle;
  bool allows_split_k;
};

template <class Job>
gemm_problem problem_of(const Job& job) {
  return {.rows = job.rows(),
          .cols = job.cols(),
          .k = job.k(),
          .batch_count = job.batch_count,
          .sum_bytes = sizeof(typename Job::sum_type),
          .is_triangle = job.output.written.diagonals() < job.rows() + job.cols() - 1,
          .allows_split_k = Job::is_ordinary};
}

// What the model knows about a tile. tuning/generic.cuh defines the first three costs.
struct gemm_candidate {
  int rows;
  int cols;
  int k;
  int blocks_per_sm;
  math_unit unit;
  double busy_cycles;
  double lone_cycles;
  double fixed_cycles;
  double packing_cycles;  // to pack this product's operands for this tile
};

template <class Tile>
gemm_candidate candidate_for(double packing_cycles) {
  constexpr auto shape = Tile::shape;
  return {Tile::rows,        Tile::cols,         Tile::k,       Tile::blocks_per_sm, Tile::unit, shape.busy_cycles,
          shape.lone_cycles, shape.fixed_cycles, packing_cycles};
}

struct tile_choice {
  int tile = 0;  // its index among the candidates
  std::int64_t splits = 1;
  double cycles = std::numeric_limits<double>::infinity();
};

class gemm_cost_model {
 public:
  // `Tuning` is a tuning table's `gemm_costs`.
  template <class Tuning>
  gemm_cost_model(Tuning /*tuning*/, const device_description& device, double bytes_per_cycle)
      : sm_count_(device.sm_count),
        capability_(device.capability),
        max_split_k_waves_(Tuning::max_split_k_waves),
        launch_cycles_(Tuning::launch_cycles),
        bytes_per_cycle_(bytes_per_cycle),
        packing_bytes_per_cycle_(Tuning::packing_bandwidth_share * bytes_per_cycle_),
        split_k_bytes_per_cycle_(Tuning::split_k_bandwidth_share * bytes_per_cycle_) {}

  [[nodiscard]] std::int64_t sm_count() const { return sm_count_; }

  // The peak bandwidth of global memory.
  [[nodiscard]] double bytes_per_cycle() const { return bytes_per_cycle_; }

  // The tables give costs of arithmetic for an SM with sm_90's throughput. This GPU takes this many times as long.
  [[nodiscard]] double slowdown(math_unit unit) const {
    return fmas_per_sm_cycle(unit, 90) / fmas_per_sm_cycle(unit, capability_);
  }

  // Packing reads and writes each byte.
  [[nodiscard]] double packing_cycles(double bytes) const {
    return bytes == 0 ? 0 : launch_cycles_ + 2 * bytes / packing_bytes_per_cycle_;
  }

  // Of tiles that tie, the first wins.
  [[nodiscard]] tile_choice choose(const gemm_problem& problem, std::initializer_list<gemm_candidate> tiles) const {
    tile_choice best;
    for (int index = 0; const gemm_candidate& tile : tiles) {
      tile_choice choice = choose_splits(problem, tile);
      choice.tile = index++;
      choice.cycles += tile.packing_cycles;
      if (choice.tile == 0 || choice.cycles < best.cycles) best = choice;
    }
    return best;
  }

 private:
  [[nodiscard]] tile_choice choose_splits(const gemm_problem& problem, const gemm_candidate& tile) const {
    const std::int64_t down = ceil_div(problem.rows, tile.rows);
    const std::int64_t across = ceil_div(problem.cols, tile.cols);
    const std::int64_t tiles =
        problem.batch_count * (problem.is_triangle ? (down * across + max(down, across)) / 2 : down * across);
    const auto output_bytes =
        static_cast<double>(problem.batch_count * problem.rows * problem.cols * problem.sum_bytes);
    const double busy_cycles = tile.busy_cycles * slowdown(tile.unit);
    const std::int64_t k_tiles = ceil_div(problem.k, tile.k);

    // A wave is bound by throughput if an SM has many blocks, and by latency if it has few. The root blends the two.
    const auto cycles_per_k = [&](std::int64_t blocks) {
      const double busy = static_cast<double>(blocks) * busy_cycles;
      return std::sqrt(busy * busy + tile.lone_cycles * tile.lone_cycles);
    };
    const double full_wave_per_k = cycles_per_k(tile.blocks_per_sm);
    const double reduction_per_split = 2 * output_bytes / split_k_bytes_per_cycle_;

    // `blocks` are those of the busiest SM.
    const auto cycles_with = [&](std::int64_t splits, std::int64_t blocks) {
      const auto k = static_cast<double>((splits > 1 ? ceil_div(k_tiles, splits) : k_tiles) * tile.k);
      const std::int64_t full_waves = blocks / tile.blocks_per_sm;
      const std::int64_t last_blocks = blocks % tile.blocks_per_sm;
      return static_cast<double>(full_waves) * (tile.fixed_cycles + k * full_wave_per_k) +
             (last_blocks > 0 ? tile.fixed_cycles + k * cycles_per_k(last_blocks) : 0) +
             (splits > 1 ? launch_cycles_ + static_cast<double>(splits) * reduction_per_split : 0);
    };
    tile_choice best{.cycles = cycles_with(1, ceil_div(tiles, sm_count_))};
    const std::int64_t max_blocks = max_split_k_waves_ * tile.blocks_per_sm * sm_count_;
    if (!problem.allows_split_k || 2 * tiles > max_blocks) return best;

    // The counts to try grow by a quarter. Each is also tried raised as far as the busiest SM gets no more blocks.
    const std::int64_t max_splits = min(max_blocks / tiles, problem.k / tile.k);
    for (std::int64_t wanted = 2; wanted <= max_splits; wanted += ceil_div(wanted, 4)) {
      const std::int64_t blocks = ceil_div(wanted * tiles, sm_count_);
      const auto try_splits = [&](std::int64_t splits) {
        const double cycles = cycles_with(splits, blocks);
        if (cycles < best.cycles) best = {.splits = splits, .cycles = cycles};
      };
      try_splits(wanted);
      if (const std::int64_t raised = min(blocks * sm_count_ / tiles, max_splits); raised > wanted) try_splits(raised);
    }
    // Splits have whole k tiles, which may leave the last ones empty.
    if (best.splits > 1) best.splits = ceil_div(k_tiles, ceil_div(k_tiles, best.splits));
    return best;
  }

  std::int64_t sm_count_;
  int capability_;
  std::int64_t max_split_k_waves_;
  double launch_cycles_;
  double bytes_per_cycle_;
  double packing_bytes_per_cycle_;
  double split_k_bytes_per_cycle_;
};

}  // namespace weft::detail::device
