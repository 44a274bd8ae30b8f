// Whether a scan's output at an index includes the item there.
#pragma once

#include <cstdint>

namespace weft::detail {

enum class scan_kind : std::uint8_t { inclusive, exclusive };

}  // namespace weft::detail
