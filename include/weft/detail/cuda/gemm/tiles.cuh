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

template <class... Tiles>
struct tile_list {
  static_assert(sizeof...(Tiles) > 0);

  // For tiles that all need the same packing.
  static tile_choice choose(const gemm_cost_model& model, const gemm_problem& problem) {
    return model.choose(problem, {device::candidate_for<Tiles>(0)...});
  }

  template <class PackingCycles>
  static tile_choice choose(const gemm_cost_model& model, const gemm_problem& problem, const PackingCycles& cycles) {
    return model.choose(problem, {device::candidate_for<Tiles>(cycles(Tiles{}))...});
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

template <class T, core_kind Kind, class Section>
using multistage_tiles_in = decltype(device::list_multistage_tiles<T, Kind, Section>(tile_indices<Section>()));

template <class Table, class T>
auto ordinary_tiles_in() {
  if constexpr (std::same_as<T, float>) {
    return multistage_tiles_in<T, core_kind::fma, typename Table::gemm_float>{};
  } else if constexpr (std::same_as<T, double>) {
    return multistage_tiles_in<T, core_kind::tensor, typename Table::gemm_double>{};
  } else if constexpr (std::same_as<T, complex_number<float>>) {
    return multistage_tiles_in<T, core_kind::fma, typename Table::gemm_complex_float>{};
  } else if constexpr (std::same_as<T, complex_number<double>>) {
    return multistage_tiles_in<T, core_kind::tensor, typename Table::gemm_complex_double>{};
  } else if constexpr (std::same_as<T, split_pair>) {
    return multistage_tiles_in<T, core_kind::tensor, typename Table::gemm_split>{};
  } else {
    return multistage_tiles_in<T, core_kind::tensor, typename Table::gemm_half>{};
  }
}

// For the ordinary product of reals, complex numbers, `half_pair`s or `split_pair`s.
template <cuda_policy Policy, class T>
using multistage_tiles = decltype(device::ordinary_tiles_in<tuning_for<Policy>, T>());

template <cuda_policy Policy>
using multistage_tf32_tiles = multistage_tiles_in<float, core_kind::tensor, typename tuning_for<Policy>::gemm_tf32>;

// For other numbers of 4 or 8 bytes, and for semirings.
template <cuda_policy Policy, class T>
using multistage_other_tiles =
    multistage_tiles_in<T, core_kind::fma,
                        std::conditional_t<sizeof(T) == 4, typename tuning_for<Policy>::gemm_other_4_bytes,
                                           typename tuning_for<Policy>::gemm_other_8_bytes>>;

template <class T>
using sm90_section_for =
    std::conditional_t<std::same_as<T, float>, sm90_table::sm90_gemm_tf32,
                       std::conditional_t<short_float<T>, sm90_table::sm90_gemm_half, sm90_table::sm90_gemm_split>>;

template <class T, int... Indices>
tile_list<sm90_tile<T, sm90_section_for<T>, Indices>...> list_sm90_tiles(
    std::integer_sequence<int, Indices...> /*indices*/);

// For half types, for float as TF32, and for `split_half`.
template <class T>
using sm90_tiles = decltype(device::list_sm90_tiles<T>(tile_indices<sm90_section_for<T>>()));

}  // namespace weft::detail::device
