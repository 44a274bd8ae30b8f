// Random views and shuffles. Each element depends only on the seed and its index, so every policy gives the same bits.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/random/shuffle.hpp>
#include <weft/random/views.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, shuffle, shuffle_copy)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_READ_ONLY, shuffle)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
