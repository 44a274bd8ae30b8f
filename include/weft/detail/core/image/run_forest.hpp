// Union-find on the runs of a binary picture, for connected components.
//
// Each row is packed into 32-bit words, and a *run* is neighbouring set bits of one word. Runs are the nodes, numbered
// in raster order. A parent is always less than its child, so the root of a component is its first run.
#pragma once

#include <cstdint>
#include <weft/detail/core/atomic_words.hpp>
#include <weft/detail/core/image/tiles.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

inline constexpr int pixels_per_word = 32;
inline constexpr int max_runs_per_word = pixels_per_word / 2;

struct packed_word {
  std::uint32_t bits = 0;
  std::uint32_t first_node = 0;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t starts() const { return bits & ~(bits << 1); }
  [[nodiscard]] WEFT_HOST_DEVICE int run_count() const { return detail::popcount(starts()); }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t node(int run) const { return first_node + run; }

  // The run that holds a set bit.
  [[nodiscard]] WEFT_HOST_DEVICE int run_at(int bit) const {
    return detail::popcount(starts() << (pixels_per_word - 1 - bit)) - 1;
  }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t node_at(int bit) const { return node(run_at(bit)); }
};

// The words that a word is joined to. One that is missing, or is to be ignored, has no bits.
struct earlier_words {
  packed_word left;
  packed_word above_left;
  packed_word above;
  packed_word above_right;
};

// The parents of all runs. Those of the k-th runs of all words lie together, so that their accesses are coalesced.
struct run_parents {
  std::uint32_t* data;
  std::uint32_t words;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t& of(std::uint32_t word, int run) const {
    return data[run * words + word];
  }
  WEFT_HOST_DEVICE std::uint32_t& operator[](std::uint32_t node) const {
    return of(node / max_runs_per_word, static_cast<int>(node % max_runs_per_word));
  }
};

// Threads may unite at the same time. A stale parent is still an ancestor, and a stale root fails its exchange.
template <class Parents>
struct run_forest {
  Parents parents;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t& parent(std::uint32_t node) const { return parents[node]; }

  // The root, once all unions are done. Threads may still shorten paths.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t settled_root(std::uint32_t node) const {
    for (std::uint32_t next = 0; (next = detail::load_possibly_stale(&parent(node))) != node;) node = next;
    return node;
  }

  // Also points each node of the path at its grandparent, which stays an ancestor whatever other threads do.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t shortened_root(std::uint32_t node) const {
    for (std::uint32_t next = detail::load_possibly_stale(&parent(node)); next != node;) {
      const std::uint32_t after = detail::load_possibly_stale(&parent(next));
      if (after != next) detail::lower_atomically(&parent(node), after);
      node = next;
      next = after;
    }
    return node;
  }

  WEFT_HOST_DEVICE void unite(std::uint32_t a, std::uint32_t b) const {
    for (a = shortened_root(a), b = shortened_root(b); a != b;) {
      const std::uint32_t later = max(a, b);
      b = min(a, b);
      a = detail::compare_and_swap(&parent(later), later, b);
      if (a == later) return;
      a = shortened_root(a);
    }
  }

  // Unites the runs of a word with those that they touch to their left and above.
  WEFT_HOST_DEVICE void join(packed_word word, const earlier_words& earlier, bool joins_diagonals) const {
    constexpr int last = pixels_per_word - 1;
    const std::uint32_t left = word.bits << 1 | earlier.left.bits >> last;
    const std::uint32_t above = earlier.above.bits;
    const std::uint32_t above_left = above << 1 | earlier.above_left.bits >> last;
    const std::uint32_t above_right = above >> 1 | earlier.above_right.bits << last;
    const std::uint32_t diagonals = joins_diagonals ? word.bits & ~above : 0;
    // A contact is skipped if a neighbouring pixel makes the same one.
    const std::uint32_t upward = word.bits & above & ~(left & above_left);
    const std::uint32_t backward = diagonals & above_left & ~left;
    std::uint32_t forward = diagonals & above_right & ~(word.bits >> 1);

    if ((word.bits & left & 1) != 0) unite(word.node(0), earlier.left.node_at(last));
    for (std::uint32_t others = upward | backward; (others | forward) != 0;) {
      const bool is_forward = others == 0;
      const int bit = detail::lowest_set_bit(is_forward ? forward : others);
      forward &= forward - (is_forward ? 1 : 0);
      others &= others - 1;
      const int target = bit + (is_forward ? 1 : -static_cast<int>(backward >> bit & 1));
      const packed_word upper = target < 0 ? earlier.above_left : target > last ? earlier.above_right : earlier.above;
      unite(word.node_at(bit), upper.node_at(target & last));
    }
  }
};

// A batch of pictures whose words are numbered in raster order.
struct packed_pictures {
  // A back end first joins the words within each tile.
  static constexpr int tile_rows = 32;
  static constexpr int tile_words = 8;

  image_shape shape;  // in words
  std::uint32_t* bits;
  std::uint32_t* inner_runs;  // a mask of the runs of each word that may be parents
  run_forest<run_parents> forest;
  bool joins_diagonals;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t index_of(image_place place) const {
    return (static_cast<std::uint32_t>(place.image) * shape.rows + place.row) * shape.cols + place.col;
  }

  [[nodiscard]] WEFT_HOST_DEVICE packed_word word(std::uint32_t index) const {
    return {bits[index], index * max_runs_per_word};
  }

  // `word_at(rows, cols)` gives the word that is so far from this one.
  template <class WordAt>
  WEFT_HOST_DEVICE static earlier_words words_before(const WordAt& word_at) {
    return {word_at(0, -1), word_at(-1, -1), word_at(-1, 0), word_at(-1, 1)};
  }
};

// The word of a source at a place that counts words. A pixel is set if it is not zero.
template <class Source>
WEFT_HOST_DEVICE std::uint32_t pack_word(auto accessor, const Source& source, image_place place) {
  constexpr int run = 16 / min<int>(sizeof(typename Source::pixel_type), 4);
  place.col *= pixels_per_word;
  std::uint32_t bits = 0;
  int bit = 0;
  if constexpr (Source::reads_runs) {
    for (; bit < pixels_per_word && place.col + bit + run <= source.shape.cols; bit += run) {
      const auto loaded = detail::read_patch<1, run>(accessor, source, place.moved(0, bit));
      std::uint32_t some = 0;
      WEFT_DETAIL_UNROLL
      for (int k = 0; k < run; ++k) some |= loaded.pixels[0][k][0] != 0 ? 1U << k : 0;
      bits |= some << bit;
    }
  }
  WEFT_DETAIL_NO_UNROLL
  for (; bit < min(pixels_per_word, source.shape.cols - place.col); ++bit)
    bits |= source.at(accessor, place.moved(0, bit))[0] != 0 ? 1U << bit : 0;
  return bits;
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
