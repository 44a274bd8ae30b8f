// An order that sorts numbers by some of their bits.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

namespace weft {

/// An `order` for the sorts: a stable, ascending sort by bits `low` to `high - 1` of each key, counted from the least
/// significant. The bits of a signed or real key are those of the unsigned integer that has its rank.
/// A sort throws std::invalid_argument unless `0 <= low <= high <=` the key's width.
struct bits {
  int low;
  int high;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
