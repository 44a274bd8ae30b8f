// The tiles that each type of product can choose from. The costs for float, double and groups of warps on half types
// were fitted to random shapes on an H100 80GB HBM3, and the others are estimates.
#pragma once

#include <cstddef>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/gemm/multistage_gemm.cuh>
#include <weft/detail/cuda/gemm/sm90_gemm.cuh>

namespace weft::detail::device {

template <class T>
struct ring_table;

// A shape is: the core, a warp's rows and columns, the warps down and across, depth, stages, resident blocks, costs,
// whether it needs packets, and the warps deep.
template <>
struct ring_table<float> {
  using element = float;
  static constexpr ring_shape shapes[] = {{core_kind::fma, 64, 64, 2, 2, 8, 4, 2, {76, 27, 6500}, true},
                                          {core_kind::fma, 32, 64, 2, 1, 16, 3, 6, {22, 47, 6100}},
                                          {core_kind::fma, 32, 32, 1, 1, 16, 3, 16, {7.9, 28, 5500}},
                                          {core_kind::fma, 32, 32, 1, 1, 32, 3, 4, {9.7, 8, 5900}, false, 4}};
};

template <>
struct ring_table<double> {
  using element = double;
  static constexpr ring_shape shapes[] = {{core_kind::tensor, 32, 64, 2, 2, 16, 3, 2, {35, 10, 4600}, true},
                                          {core_kind::tensor, 32, 32, 2, 2, 16, 3, 3, {19, 19, 3800}},
                                          {core_kind::tensor, 16, 16, 2, 2, 32, 3, 4, {8.2, 9.5, 3300}}};
};

template <>
struct ring_table<complex_number<float>> {
  using element = complex_number<float>;
  static constexpr ring_shape shapes[] = {{core_kind::fma, 32, 64, 2, 2, 8, 4, 2, {160, 100, 5000}, true},
                                          {core_kind::fma, 16, 32, 2, 1, 8, 4, 8, {25, 55, 3000}}};
};

template <>
struct ring_table<complex_number<double>> {
  using element = complex_number<double>;
  static constexpr ring_shape shapes[] = {{core_kind::tensor, 32, 32, 2, 2, 8, 4, 2, {72, 45, 5000}, true},
                                          {core_kind::tensor, 16, 16, 2, 2, 8, 4, 4, {21, 25, 2500}}};
};

template <short_float Half>
struct ring_table<half_pair<Half>> {
  using element = half_pair<Half>;
  static constexpr ring_shape shapes[] = {{core_kind::tensor, 64, 64, 2, 2, 16, 4, 2, {19, 15, 5000}},
                                          {core_kind::tensor, 32, 32, 2, 2, 16, 3, 4, {8, 15, 3000}}};
};

template <>
struct ring_table<split_pair> {
  using element = split_pair;
  static constexpr ring_shape shapes[] = {{core_kind::tensor, 32, 32, 4, 2, 16, 3, 1, {35, 25, 5000}}};
};

struct tf32_ring_table {
  using element = float;
  static constexpr ring_shape shapes[] = {{core_kind::tensor, 64, 32, 2, 2, 16, 4, 2, {14, 15, 4000}}};
};

// For other numbers of 4 or 8 bytes, and for semirings.
template <class T>
struct generic_ring_table {
  using element = T;
  static constexpr int words = sizeof(T) / 4;
  static constexpr ring_shape shapes[] = {{core_kind::fma, 32, 64 / words, 2, words, 8, 3, 6 / words, {45, 90, 3500}}};
};

// A shape is: groups, columns, resident blocks, costs. A step of tf32 takes as long as two of a half type.
template <class T>
struct group_table {
  using element = T;
  static constexpr int parts = 1;
  static constexpr double halves = sizeof(T) / 2.0;
  static constexpr group_shape shapes[] = {{2, 256, 1, {8.8 * halves, 0, 3100}},
                                           {2, 128, 1, {5.3 * halves, 0, 2200}},
                                           {1, 64, 2, {2.2 * halves, 1.7 * halves, 1600}}};
};

struct split_group_table {
  using element = half_bits;
  static constexpr int parts = 2;
  static constexpr group_shape shapes[] = {{2, 128, 1, {16, 0, 2500}}};
};

template <class... Tiles>
struct tile_list {};

template <template <class, int> class Tile, class Table, int... Indices>
tile_list<Tile<Table, Indices>...> list_tiles(std::integer_sequence<int, Indices...> /*indices*/);

template <template <class, int> class Tile, class Table>
using tiles_in = decltype(device::list_tiles<Tile, Table>(std::make_integer_sequence<int, std::size(Table::shapes)>()));

template <class T>
using ring_tiles = tiles_in<ring_tile, ring_table<T>>;

template <class T>
using group_tiles = tiles_in<group_tile, group_table<T>>;

}  // namespace weft::detail::device
