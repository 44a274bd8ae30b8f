// The two orders in which a dense matrix is stored.
#pragma once

#include <cstdint>

namespace weft {

enum class layout : std::uint8_t { row_major, col_major };

}  // namespace weft
