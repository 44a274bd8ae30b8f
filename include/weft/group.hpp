// Grouping rows by key, without sorting them first. The headers in weft/group/ hold one part each.
//
// Keys are numbers, or tuples, pairs or arrays of them. No key is reserved. All NaNs are one key, and so are both
// zeros.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/group/group_by.hpp>
#include <weft/group/scatter_reduce.hpp>
#include <weft/group/where.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, distinct, distinct_count, group_by, scatter_reduce, value_counts)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
