// The tiles that each type of GEMM chooses from, as lists of types. Their shapes and costs are in the tuning tables.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/gemm/cost_model.cuh>
#include <weft/detail/cuda/gemm/multistage_gemm.cuh>
#include <weft/detail/cuda/gemm/sm90_gemm.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// How a tile gets its operands.
struct operand_loads {
  double packed_bytes = 0;
  double share_of_slow_loads = 0;  // by element and not in packets, or the share of `load_weights` after multicast
  cluster_shape cluster{};
  bool are_possible = true;
};

template <class Tile>
gemm_candidate candidate_for(const gemm_cost_model& model, const gemm_problem& problem, operand_loads loads) {
  constexpr tile_costs costs = Tile::shape.costs;
  const std::int64_t down = round_up(ceil_div(problem.rows, Tile::rows), loads.cluster.down());
  const std::int64_t across = round_up(ceil_div(problem.cols, Tile::cols), loads.cluster.across());
  const double per_step = Tile::k * (1 + loads.share_of_slow_loads * costs.slow_load_penalty);
  return {
      .blocks = problem.batch_count * (problem.is_triangle ? (down * across + max(down, across)) / 2 : down * across),
      .steps = ceil_div(problem.k, Tile::k),
      .blocks_per_sm = Tile::blocks_per_sm,
      .may_split = true,
      .busy_cycles = per_step * costs.busy_cycles * model.slowdown(Tile::unit),
      .lone_cycles = per_step * costs.lone_cycles,
      .fixed_cycles = costs.fixed_cycles,
      .block_cycles = costs.block_cycles,
      .packed_bytes = loads.packed_bytes,
      .idle_sms = loads.cluster.size() > 2 ? sm_count() - device::sms_for_clusters(loads.cluster) : 0};
}

// What the k tiles of a and of b cost a block of the sm90 kernel without multicast, in lines that it reads from L2.
struct load_weights {
  int of_a;
  int of_b;

  [[nodiscard]] int in(cluster_shape cluster) const {
    return (of_a >> cluster.across_bits) + (of_b >> cluster.down_bits);
  }
};

// The cluster of up to `max_size` blocks that reads the least. Those of four leave SMs idle, so they get only one wave.
template <class Tile>
cluster_shape cluster_for(const gemm_problem& problem, int max_size, load_weights weights = {Tile::rows, Tile::cols}) {
  using Tuning = typename Tile::tuning;
  if (ceil_div(problem.k, Tile::k) < Tuning::min_k_tiles_to_multicast) return {};
  const std::int64_t down = ceil_div(problem.rows, Tile::rows);
  const std::int64_t across = ceil_div(problem.cols, Tile::cols);
  const auto waves_of = [&](cluster_shape cluster) {
    return ceil_div(round_up(down, cluster.down()) * round_up(across, cluster.across()) * problem.batch_count,
                    device::sms_for_clusters(cluster));
  };
  const std::int64_t waves = waves_of({});
  cluster_shape best;
  for (const cluster_shape cluster : cluster_shapes) {
    const bool is_mostly_busy = 2 * down > cluster.down() && 2 * across > cluster.across();
    if (cluster.size() > max_size || !is_mostly_busy || (problem.has_groups && cluster.down() > 1) ||
        weights.in(cluster) >= weights.in(best))
      continue;
    const std::int64_t most = cluster.size() > 2 ? min<std::int64_t>(waves, Tile::blocks_per_sm)
                                                 : waves + waves * Tuning::max_percent_of_added_waves / 100;
    if (waves_of(cluster) <= most) best = cluster;
  }
  return best;
}

template <class... Tiles>
struct tile_list {
  static_assert(sizeof...(Tiles) > 0);

  // `loads_of(tile)` gives its `operand_loads`.
  template <class LoadsOf>
  static gemm_choice choose(const gemm_cost_model& model, const gemm_problem& problem, const LoadsOf& loads_of) {
    gemm_choice best;
    int index = 0;
    const auto consider = [&]<class Tile>(Tile tile) {
      if (const operand_loads loads = loads_of(tile); loads.are_possible)
        best.keep_faster(index, model.choose_splits(problem, device::candidate_for<Tile>(model, problem, loads)));
      ++index;
    };
    (consider(Tiles{}), ...);
    return best;
  }

  static gemm_choice choose(const gemm_cost_model& model, const gemm_problem& problem, operand_loads loads = {}) {
    return choose(model, problem, [&](auto /*tile*/) { return loads; });
  }

  // Calls `use(tile)` for the tile of this index.
  template <class Use>
  static void visit(int index, const Use& use) {
    int next = 0;
    ((next++ == index ? use(Tiles{}) : void()), ...);
  }
};

template <class Section>
using tile_indices = std::make_integer_sequence<int, std::size(Section::tiles)>;

template <class T, core_kind Kind, class Section, int... Indices>
tile_list<multistage_tile<T, Kind, Section, Indices>...> list_multistage_tiles(
    std::integer_sequence<int, Indices...> /*indices*/);

template <class T, class Section>
using multistage_tiles_in = decltype(device::list_multistage_tiles<T, Section::core, Section>(tile_indices<Section>()));

template <class Table, class T, bool IsOrdinary>
auto gemm_section_in() {
  if constexpr (IsOrdinary && std::same_as<T, float>) {
    return typename Table::gemm_float{};
  } else if constexpr (IsOrdinary && std::same_as<T, double>) {
    return typename Table::gemm_double{};
  } else if constexpr (IsOrdinary && std::same_as<T, complex_number<float>>) {
    return typename Table::gemm_complex_float{};
  } else if constexpr (IsOrdinary && std::same_as<T, complex_number<double>>) {
    return typename Table::gemm_complex_double{};
  } else if constexpr (IsOrdinary && std::same_as<T, split_pair>) {
    return typename Table::gemm_split{};
  } else if constexpr (IsOrdinary && short_float<T>) {
    return typename Table::gemm_half{};
  } else if constexpr (IsOrdinary && fp8<T>) {
    return typename Table::gemm_fp8{};
  } else if constexpr (IsOrdinary && std::same_as<T, summed_int8>) {
    return typename Table::gemm_int8{};
  } else if constexpr (sizeof(T) <= 4) {
    return typename Table::gemm_other_4_bytes{};
  } else {
    return typename Table::gemm_other_8_bytes{};
  }
}

// The section of the tuning table for a product of `T`s. One that is not ordinary has a user's semiring.
template <cuda_policy Policy, class T, bool IsOrdinary = true>
using gemm_section = decltype(device::gemm_section_in<tuning_for<Policy>, T, IsOrdinary>());

template <cuda_policy Policy, class T, bool IsOrdinary = true>
using multistage_tiles = multistage_tiles_in<T, gemm_section<Policy, T, IsOrdinary>>;

template <cuda_policy Policy, byte_operand T>
using multistage_quad_tiles = multistage_tiles_in<byte_quad<T>, gemm_section<Policy, T>>;

template <cuda_policy Policy>
using multistage_tf32_tiles = multistage_tiles_in<float, typename tuning_for<Policy>::gemm_tf32>;

template <class T>
auto sm90_section_of() {
  if constexpr (std::same_as<T, float>) {
    return sm90_table::sm90_gemm_tf32{};
  } else if constexpr (short_float<T>) {
    return sm90_table::sm90_gemm_half{};
  } else if constexpr (fp8<T>) {
    return sm90_table::sm90_gemm_fp8{};
  } else if constexpr (std::same_as<T, summed_int8>) {
    return sm90_table::sm90_gemm_int8{};
  } else {
    return sm90_table::sm90_gemm_split{};
  }
}

template <class T>
using sm90_section_for = decltype(device::sm90_section_of<T>());

template <class T, int... Indices>
tile_list<sm90_tile<T, sm90_section_for<T>, Indices>...> list_sm90_tiles(
    std::integer_sequence<int, Indices...> /*indices*/);

// For half types, bytes, float as TF32, and for `split_half`.
template <class T>
using sm90_tiles = decltype(device::list_sm90_tiles<T>(tile_indices<sm90_section_for<T>>()));

}  // namespace weft::detail::device
