// Chooses a product's tile, and how often to split its depth, by a model of their time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// In nanoseconds, on an H100 80GB HBM3.
struct tile_costs {
  double busy_step;  // one step of depth for one block, on a processor that has plenty
  double lone_step;  // the same for a block that is alone
  double start;      // filling the pipeline and storing the sums
};

inline constexpr double kernel_nanoseconds = 2500;
inline constexpr double bytes_per_nanosecond = 2600;
inline constexpr double cached_bytes_per_nanosecond = 3600;

struct product_shape {
  std::int64_t tiles;  // of all members
  std::int64_t depth;
  double output_bytes;  // as sums
};

struct tile_choice {
  double nanoseconds = std::numeric_limits<double>::infinity();
  std::int64_t splits = 1;
};

template <class Tile>
tile_choice best_splits(product_shape shape, std::int64_t processors, bool may_split) {
  constexpr tile_costs costs = Tile::costs;
  const auto time_with = [&](std::int64_t splits) {
    const auto steps = static_cast<double>(round_up(ceil_div(shape.depth, splits), Tile::depth));
    const auto round_of = [&](std::int64_t blocks) {
      return blocks == 0
                 ? 0
                 : costs.start + steps * std::hypot(static_cast<double>(blocks) * costs.busy_step, costs.lone_step);
    };
    const std::int64_t blocks = ceil_div(shape.tiles * splits, processors);
    const std::int64_t full_rounds = blocks / Tile::resident;
    const double adding =
        kernel_nanoseconds + 2 * static_cast<double>(splits) * shape.output_bytes / cached_bytes_per_nanosecond;
    return static_cast<double>(full_rounds) * round_of(Tile::resident) + round_of(blocks % Tile::resident) +
           (splits > 1 ? adding : 0);
  };
  tile_choice best{time_with(1), 1};
  const std::int64_t most =
      may_split ? min(4 * Tile::resident * processors / shape.tiles, shape.depth / Tile::depth) : 1;
  for (std::int64_t wanted = 2; wanted <= most; wanted += ceil_div(wanted, 4)) {
    const std::int64_t filling = min(round_up(wanted * shape.tiles, processors) / shape.tiles, most);
    for (const std::int64_t splits : {wanted, filling}) {
      if (const double time = time_with(splits); time < best.nanoseconds) best = {time, splits};
    }
  }
  return best;
}

// Calls `run(tile, splits)` for the tile that should be fastest. `extra(tile)` is any other time that a tile needs.
template <class... Tiles, class Job, class Extra, class Run>
void with_best_tile(const Job& job, const Extra& extra, const Run& run) {
  const std::int64_t processors = sm_count();
  const bool is_triangle = job.output.written.diagonals() < job.rows() + job.cols() - 1;
  const auto rate = [&]<class Tile>(Tile tile) {
    const std::int64_t down = ceil_div(job.rows(), Tile::rows);
    const std::int64_t across = ceil_div(job.cols(), Tile::cols);
    const std::int64_t tiles = is_triangle ? (down * across + max(down, across)) / 2 : down * across;
    const auto bytes = static_cast<double>(job.members * job.rows() * job.cols() * sizeof(typename Job::sum_type));
    tile_choice choice =
        device::best_splits<Tile>({job.members * tiles, job.depth(), bytes}, processors, Job::is_ordinary);
    choice.nanoseconds += extra(tile);
    return choice;
  };
  const tile_choice choices[] = {rate(Tiles{})...};
  const tile_choice* best = std::ranges::min_element(choices, {}, &tile_choice::nanoseconds);
  const tile_choice* next = choices;
  ((next++ == best ? run(Tiles{}, best->splits) : void()), ...);
}

}  // namespace weft::detail::device
