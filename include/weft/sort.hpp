// Sorting, merging and selection. The headers in weft/sort/ hold one part each.
//
// `less` and `greater`, from std, thrust or cuda::std, put numbers in their default order: -0 equals +0, and all NaNs
// are equal and greater than infinity. Any other comparator must be a strict weak order.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/sort/along_axis.hpp>
#include <weft/sort/bits.hpp>
#include <weft/sort/by.hpp>
#include <weft/sort/is_sorted.hpp>
#include <weft/sort/merge.hpp>
#include <weft/sort/segmented.hpp>
#include <weft/sort/select.hpp>
#include <weft/sort/sort.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, argsort, is_sorted, is_sorted_until, merge, merge_by_key, nth_element,
                     segmented_argsort, segmented_sort, segmented_sort_by_key, segmented_top_k, sort, sort_by_key,
                     stable_sort, stable_sort_by_key, top_k)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_READ_ONLY, nth_element, segmented_sort, segmented_sort_by_key, sort,
                     sort_by_key, stable_sort, stable_sort_by_key)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
