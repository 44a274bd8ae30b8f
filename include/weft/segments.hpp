// The segmented algorithms, except for sorts and top-k. Segment s is the items from `offsets[s]` up to
// `offsets[s + 1]`. The work is load-balanced, whatever the lengths of the segments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/reduce/segmented.hpp>
#include <weft/scan/segmented.hpp>
#include <weft/segments/batched_copy.hpp>
#include <weft/segments/expand.hpp>
#include <weft/segments/offsets.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, batched_copy, expand, sizes_to_offsets)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
