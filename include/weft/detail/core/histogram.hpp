// The updates that a histogram applies to its cells. Cells are integers, so the order of the updates does not matter.
#pragma once

#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/wide_integer.hpp>

namespace weft::detail {

using bin_index = std::uint32_t;
inline constexpr bin_index no_bin = ~bin_index{0};
inline constexpr bin_index undecided_bin = no_bin - 1;  // an estimate gives this for a value too near an edge

inline constexpr std::int64_t byte_values = 256;

template <int Words>
struct bin_update {
  bin_index bin;
  wide_integer<Words> amount;
};

// A cell holds the sum of its amounts, or their maximum. For a maximum, cells and amounts have one word.
enum class histogram_rule : std::uint8_t { sum, greatest };

template <histogram_rule Rule, int CellWords, int Words>
WEFT_HOST_DEVICE void apply(wide_integer<CellWords>& cell, const wide_integer<Words>& amount) {
  if constexpr (Rule == histogram_rule::sum) {
    cell.add(amount);
  } else {
    cell.words[0] = max(cell.words[0], amount.words[0]);
  }
}

// Where a histogram's results go: `convert(cell)` for each of the first `n` cells.
template <class Convert, class View>
struct histogram_output {
  Convert convert;
  View view;
  length n;
};

}  // namespace weft::detail
