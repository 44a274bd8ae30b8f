// Decoupled look-back for lines that span several tiles. Each line has a tree of its tiles' totals, as in
// scan/prefix_tree.cuh, so the order of operations is fixed. A tile has many lines, so here a thread reads a node's
// siblings where there a warp does, and the tree is narrower.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/published_value.cuh>
#include <weft/detail/cuda/lines/tile_place.cuh>

namespace weft::detail::device {

template <class Config, class T>
class line_look_back {
 public:
  static std::int64_t words_for(const line_tiling& tiling) {
    return std::int64_t{tiling.tiles_per_row_tile} * nodes_per_line(tiling) * tiling.cols * published_value<T>::words;
  }

  // `words` points at `words_for(tiling)` zeros.
  __device__ line_look_back(std::uint64_t* words, const line_tiling& tiling, const tile_place& place)
      : tiling_(tiling),
        place_(place),
        col_(static_cast<unsigned>(thread_id())),
        rank_(tiling.by_cols.divide(col_)),
        words_(words + (place.group * nodes_per_line(tiling) * tiling.cols + col_) * published_value<T>::words) {}

  // Publishes `total_of(col)`, and returns the total of the earlier tiles for this thread's column. The threads of a
  // column share the tree's levels, and the last one publishes. All threads must call it.
  template <class Total, class Op>
  __device__ maybe<T> exchange(const Total& total_of, const Op& op) const {
    __shared__ packet<T, Config::threads> of_levels;
    const int threads = Config::threads / tiling_.cols;
    const int levels = (warp_size - __clz(static_cast<int>(place_.row_tile)) + bits_per_level - 1) / bits_per_level;
    const int share = (levels + threads - 1) / threads;
    const auto rank = static_cast<int>(rank_);
    const bool is_active = rank < threads && static_cast<int>(col_) < place_.cols;

    if (is_active && rank == threads - 1 && place_.row_tile + 1 < tiling_.row_tiles) publish(total_of(col_), op);
    maybe<T> mine;
#pragma unroll 1
    for (int level = min((rank + 1) * share, levels) - 1; is_active && level >= rank * share; --level)
      mine = device::append(mine, left_siblings(level, op), op);
    of_levels.set(thread_id(), mine.value);
    __syncthreads();

    maybe<T> prefix;
    if (!is_active || levels == 0) return prefix;
#pragma unroll 1
    for (int other = (levels - 1) / share; other >= 0; --other) {
      const std::uint64_t digits = std::uint64_t{place_.row_tile} >> (other * share * bits_per_level);
      if (digits % (std::uint64_t{1} << (share * bits_per_level)) != 0)
        prefix = {device::append(prefix, of_levels[other * tiling_.cols + static_cast<int>(col_)], op), true};
    }
    return prefix;
  }

 private:
  static constexpr int bits_per_level = 3;
  static constexpr unsigned max_siblings = (1 << bits_per_level) - 1;

  __host__ __device__ static std::int64_t nodes_per_line(const line_tiling& tiling) {
    return std::int64_t{tiling.row_tiles} + tiling.row_tiles / max_siblings;
  }

  // The levels are stored from the leaves up. Only full nodes have a place.
  [[nodiscard]] __device__ std::uint64_t* node(int level, unsigned index) const {
    for (int below = 0; below < level; ++below) index += tiling_.row_tiles >> (below * bits_per_level);
    return words_ + index * node_stride();
  }

  [[nodiscard]] __device__ std::int64_t node_stride() const { return tiling_.cols * published_value<T>::words; }

  // Publishes the leaf, and each ancestor whose last leaf it is.
  template <class Op>
  __device__ void publish(T total, const Op& op) const {
#pragma unroll 1
    for (int level = 0;; ++level) {
      const unsigned index = place_.row_tile >> (level * bits_per_level);
      published_value<T>::publish(node(level, index), total);
      if ((index & max_siblings) != max_siblings) return;
      total = op(left_siblings(level, op).value, total);
    }
  }

  // Polls several siblings at once, so that their latencies overlap.
  template <class Op>
  __device__ maybe<T> left_siblings(int level, const Op& op) const {
    constexpr int batch = clamp<int>(Config::polled_words / published_value<T>::words, 1, max_siblings);
    const unsigned index = place_.row_tile >> (level * bits_per_level);
    const auto count = static_cast<int>(index & max_siblings);
    const std::uint64_t* const siblings = node(level, index - count);
    maybe<T> total;
#pragma unroll 1
    for (int first = 0; first < count; first += batch) {
      words_of<T> polled[batch];
      for (bool are_ready = false; !are_ready;) {
        are_ready = true;
        // Addresses that stayed in registers around this loop would make the kernel spill.
        const std::uint64_t* sibling = device::opaque_address(siblings + first * node_stride());
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          are_ready &= published_value<T>::poll(sibling, polled[k]);
          if (first + k + 1 < count) sibling += node_stride();
        }
        if (!are_ready) ::__nanosleep(Config::poll_pause_nanoseconds);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k < count) total = {device::append(total, polled[k].value(), op), true};
      }
    }
    return total;
  }

  const line_tiling& tiling_;
  const tile_place& place_;
  unsigned col_;
  unsigned rank_;  // among the threads of that column
  std::uint64_t* words_;
};

}  // namespace weft::detail::device
