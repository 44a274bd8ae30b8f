// The steps of connected components after the tiles: join their seams, number the roots, and give each run its label.
#pragma once

#include <cstdint>
#include <weft/detail/core/image/run_forest.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Joins a word to the earlier ones that lie in other tiles.
struct join_seams {
  packed_pictures pictures;

  WEFT_HOST_DEVICE void operator()(auto /*accessor*/, image_place place) const {
    constexpr image_shape tile{1, packed_pictures::tile_rows, packed_pictures::tile_words};
    const auto word_at = [&](int rows, int cols) {
      const image_place other = place.moved(rows, cols);
      if (tile.contains(place.row % tile.rows + rows, place.col % tile.cols + cols) ||
          !pictures.shape.contains(other.row, other.col))
        return packed_word{};
      return pictures.word(pictures.index_of(other));
    };
    const earlier_words earlier = packed_pictures::words_before(word_at);
    if ((earlier.left.bits | earlier.above_left.bits | earlier.above.bits | earlier.above_right.bits) != 0)
      pictures.forest.join(pictures.word(pictures.index_of(place)), earlier, pictures.joins_diagonals);
  }
};

// The roots among the runs of each word, and the number of roots before it.
struct root_counts {
  std::uint32_t* masks;
  std::uint32_t* earlier;

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t label_of(std::uint32_t root) const {
    const std::uint32_t word = root / max_runs_per_word;
    return earlier[word] + detail::popcount(masks[word] << (31 - root % max_runs_per_word));
  }
};

// Points the inner runs of a word at their roots. One more call, past the last word, leaves room for the total.
struct flatten_runs {
  packed_pictures pictures;
  root_counts roots;

  WEFT_HOST_DEVICE void operator()(std::int64_t index) const {
    std::uint32_t mask = 0;
    for (std::uint32_t left = index < pictures.forest.parents.words ? pictures.inner_runs[index] : 0; left != 0;
         left &= left - 1) {
      const auto node = static_cast<std::uint32_t>(index * max_runs_per_word + detail::lowest_set_bit(left));
      const std::uint32_t root = pictures.forest.settled_root(node);
      detail::store_atomically(&pictures.forest.parent(node), root);
      mask |= root == node ? left & -left : 0;
    }
    roots.masks[index] = mask;
    roots.earlier[index] = detail::popcount(mask);
  }
};

// Marks a label that has taken the place of a parent.
inline constexpr std::uint32_t label_flag = 1U << 31;

// Gives the inner runs of a word their labels. Any other run has one of those as its parent.
struct number_runs {
  packed_pictures pictures;
  root_counts roots;

  WEFT_HOST_DEVICE void operator()(std::int64_t index) const {
    for (std::uint32_t left = pictures.inner_runs[index]; left != 0; left &= left - 1) {
      std::uint32_t& parent =
          pictures.forest.parents.of(static_cast<std::uint32_t>(index), detail::lowest_set_bit(left));
      parent = roots.label_of(parent) | label_flag;
    }
  }
};

template <class Label>
struct label_source {
  using pixel_type = pixel<Label, 1>;
  static constexpr bool reads_runs = true;

  image_shape shape;
  packed_pictures pictures;

  [[nodiscard]] WEFT_HOST_DEVICE pixel_type at(auto accessor, image_place place) const {
    return patch<1, 1>(accessor, place).pixels[0][0];
  }

  // A run of pixels that starts at a multiple of its length lies in one word.
  template <int Rows, int Cols>
  [[nodiscard]] WEFT_HOST_DEVICE auto patch(auto /*accessor*/, image_place corner) const {
    static_assert(Rows == 1 && pixels_per_word % Cols == 0);
    const auto col = static_cast<unsigned>(corner.col);
    const std::uint32_t index = pictures.index_of({corner.image, corner.row, static_cast<int>(col / pixels_per_word)});
    const packed_word word = pictures.word(index);
    const run_parents parents = pictures.forest.parents;
    const auto own = pixel_patch<std::uint32_t, 1, Cols>::from([&](int /*row*/, int k) {
      const int bit = static_cast<int>(col % pixels_per_word) + k;
      return (word.bits >> bit & 1) != 0 ? parents.of(index, word.run_at(bit)) : label_flag;
    });
    return pixel_patch<pixel_type, 1, Cols>::from([&](int /*row*/, int k) {
      const std::uint32_t found = own.pixels[0][k];
      return pixel_type{{static_cast<Label>(((found & label_flag) != 0 ? found : parents[found]) & ~label_flag)}};
    });
  }
};

// What is known of a component so far. All zeros say nothing, so the least row and column are kept as complements.
struct component_totals {
  std::uint64_t area;
  std::uint64_t image;
  std::uint32_t top_complement;
  std::uint32_t left_complement;
  std::uint32_t bottom;
  std::uint32_t right;
};

// Measures a strip of one column. A large component meets few others in it, so it costs few atomic operations.
template <class Source>
struct measure_strip {
  static constexpr int strip_rows = 128;

  Source labels;
  component_totals* totals;
  length count;
  fault_reporter label_faults;
  fault_reporter out_faults;

  WEFT_HOST_DEVICE void operator()(auto accessor, image_place place) const {
    constexpr int at_once = 8;
    const int end = min((place.row + 1) * strip_rows, labels.shape.rows);
    stretch open;
    for (int first = place.row * strip_rows; first < end; first += at_once) {
      const auto read = pixel_patch<typename Source::pixel_type, at_once, 1>::from(
          [&](int k, int /*col*/) { return labels.at(accessor, {place.image, min(first + k, end - 1), place.col}); });
      WEFT_DETAIL_UNROLL
      for (int k = 0; k < at_once; ++k) {
        const auto label = read.pixels[k][0][0];
        if (label == 0 || first + k >= end) continue;
        if (label != open.label) {
          add(open, place);
          open = {label, 0, first + k};
        }
        ++open.area;
        open.last = first + k;
      }
    }
    add(open, place);
  }

 private:
  struct stretch {
    source_channel_t<Source> label = 0;
    int area = 0;
    int first = 0;
    int last = 0;
  };

  WEFT_HOST_DEVICE void add(const stretch& found, image_place place) const {
    if (found.label == 0) return;
    if (found.label < 1) return label_faults.report(fault_kind::negative_size, found.label);
    if (static_cast<std::uint64_t>(found.label) > static_cast<std::uint64_t>(count.read()))
      return out_faults.report(fault_kind::short_output, count.read(), detail::saturate<std::int64_t>(found.label));
    component_totals& total = totals[found.label - 1];
    detail::add_atomically(&total.area, static_cast<std::uint64_t>(found.area));
    detail::raise_atomically(&total.image, static_cast<std::uint64_t>(place.image));
    detail::raise_atomically(&total.top_complement, ~static_cast<std::uint32_t>(found.first));
    detail::raise_atomically(&total.left_complement, ~static_cast<std::uint32_t>(place.col));
    detail::raise_atomically(&total.bottom, static_cast<std::uint32_t>(found.last));
    detail::raise_atomically(&total.right, static_cast<std::uint32_t>(place.col));
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
