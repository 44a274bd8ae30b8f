// Searches. The headers in weft/search/ hold one part each.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/search/binary.hpp>
#include <weft/search/find.hpp>
#include <weft/search/neighbours.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, adjacent_find, all_of, any_of, binary_search, equal, equal_range,
                     find, find_if, find_if_not, is_heap, is_heap_until, is_partitioned, lower_bound, mismatch, none_of,
                     partition_point, upper_bound)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
