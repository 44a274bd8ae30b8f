// The two orders in which a dense matrix is stored.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>

namespace weft {

/// The storage order of a dense matrix: the elements of each row are contiguous, or those of each column.
enum class layout : std::uint8_t { row_major, col_major };

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
