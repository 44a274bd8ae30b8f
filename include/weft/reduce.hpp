// Reductions. The headers in weft/reduce/ hold one part each.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/reduce/along_axis.hpp>
#include <weft/reduce/by_key.hpp>
#include <weft/reduce/extrema.hpp>
#include <weft/reduce/reduce.hpp>
#include <weft/reduce/reproducible.hpp>
#include <weft/reduce/segmented.hpp>
#include <weft/reduce/transform_and_reduce.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, count, count_if, inner_product, max_element, min_element,
                     minmax_element, reduce, reduce_by_key, reduce_into, run_length_encode, segmented_reduce,
                     transform_and_reduce, transform_reduce)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
