// How the tiles of a scan learn what precedes them.
//
// Tile totals are the leaves of a 32-ary tree, and the last tile under a node publishes that node. A tile's prefix is
// its left siblings at every level, combined from the top down. The order of operations is therefore fixed, whichever
// block runs first, and no tile waits on a chain of others.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/flagged.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

template <class T>
class prefix_tree {
 public:
  static constexpr int bits_per_level = 5;
  // Seven are enough for any grid. Each takes shared memory, and 2^25 tiles of the largest items are a terabyte.
  static constexpr int most_levels = sizeof(T) > 512 ? 5 : 7;
  static constexpr std::int64_t most_tiles = (std::int64_t{1} << (bits_per_level * most_levels)) - 1;

  static std::int64_t words_for(std::int64_t tiles) { return level_start(tiles, most_levels) * words_per_node; }

  // `words` must be zeroed.
  prefix_tree(std::uint64_t* words, std::int64_t tiles) : words_(words), tiles_(static_cast<int>(tiles)) {}

  // How many levels hold something that precedes `tile`.
  __device__ static int levels_before(int tile) {
    return (warp_size - __clz(tile) + bits_per_level - 1) / bits_per_level;
  }

  __device__ void publish_leaf(int tile, const T& total) const { flagged<T>::publish(node(0, tile), total); }

  // One warp calls this, with the tile's total in lane 0.
  template <class Op>
  __device__ void publish_parents(int tile, T total, const Op& op) const {
    for (int level = 0; (tile >> (level * bits_per_level)) % warp_size == warp_size - 1; ++level) {
      const maybe<T> siblings = left_siblings(tile, level, op);
      if (lane_id() != 0) continue;
      total = op(siblings.value, total);
      flagged<T>::publish(node(level + 1, tile >> ((level + 1) * bits_per_level)), total);
    }
  }

  // One warp calls this. Lane 0 gets the total of the nodes that share a parent with the tile's and precede it.
  template <class Op>
  __device__ maybe<T> left_siblings(int tile, int level, const Op& op) const {
    const int index = tile >> (level * bits_per_level);
    const int count = index % warp_size;
    const T sibling = lane_id() < count ? flagged<T>::await(node(level, index - count + lane_id())) : zero_bytes<T>();
    return {device::warp_reduce(sibling, op, count), count > 0};
  }

 private:
  static constexpr int words_per_node = flagged<T>::words;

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
