// Decoupled look-back (Merrill and Garland, 2016) over a tree: how each tile of a single-pass scan gets its prefix.
//
// The tiles' aggregates are the leaves of a 32-ary tree, and the last tile under a node publishes that node's
// aggregate. A tile's prefix is the left siblings of its ancestors at every level, combined from the root down. Unlike
// in the usual look-back, the order of operations is therefore the same whichever block runs first, and no tile waits
// on a chain of others.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/published_value.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

template <class T>
class prefix_tree {
 public:
  static constexpr int bits_per_level = 5;
  // Seven levels are enough for any grid. Each level takes shared memory, so the largest aggregates get five: 2^25 of
  // their tiles are already a terabyte.
  static constexpr int max_levels = sizeof(T) > 512 ? 5 : 7;
  static constexpr std::int64_t max_tiles = (std::int64_t{1} << (bits_per_level * max_levels)) - 1;

  static std::int64_t words_for(std::int64_t tiles) { return level_start(tiles, max_levels) * words_per_node; }

  // `words` points at `words_for(tiles)` zeros.
  prefix_tree(std::uint64_t* words, std::int64_t tiles) : words_(words), tiles_(static_cast<int>(tiles)) {}

  // Returns how many levels the look-back of `tile` must read.
  __device__ static int levels_before(int tile) {
    return (warp_size - __clz(tile) + bits_per_level - 1) / bits_per_level;
  }

  __device__ void publish_leaf(int tile, const T& aggregate) const {
    published_value<T>::publish(node(0, tile), aggregate);
  }

  // Publishes each ancestor whose last leaf is this tile. A whole warp calls it, with the tile's aggregate in lane 0.
  template <class Op>
  __device__ void publish_parents(int tile, T aggregate, const Op& op) const {
    for (int level = 0; (tile >> (level * bits_per_level)) % warp_size == warp_size - 1; ++level) {
      const maybe<T> siblings = left_siblings(tile, level, op);
      if (lane_id() != 0) continue;
      aggregate = op(siblings.value, aggregate);
      published_value<T>::publish(node(level + 1, tile >> ((level + 1) * bits_per_level)), aggregate);
    }
  }

  // Waits for the left siblings of the tile's ancestor at `level`, and returns their total in lane 0. A whole warp
  // calls it.
  template <class Op>
  __device__ maybe<T> left_siblings(int tile, int level, const Op& op) const {
    const int index = tile >> (level * bits_per_level);
    const int count = index % warp_size;
    const T sibling =
        lane_id() < count ? published_value<T>::await(node(level, index - count + lane_id())) : zero_bytes<T>();
    return {device::warp_reduce(sibling, op, count), count > 0};
  }

 private:
  static constexpr int words_per_node = published_value<T>::words;

  // Returns the index of a level's first node. The levels are stored from the leaves up, each padded to a multiple of
  // 32.
  __host__ __device__ static std::int64_t level_start(std::int64_t tiles, int level) {
    std::int64_t start = 0;
    for (; level > 0 && tiles > 0; --level, tiles >>= bits_per_level) start += round_up(tiles, warp_size);
    return start;
  }

  [[nodiscard]] __device__ std::uint64_t* node(int level, int index) const {
    return words_ + (level_start(tiles_, level) + index) * words_per_node;
  }

  std::uint64_t* words_;
  int tiles_;
};

}  // namespace weft::detail::device
