// Element-wise algorithms. The headers in weft/transform/ hold one part each.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/transform/copy.hpp>
#include <weft/transform/evaluate.hpp>
#include <weft/transform/fill.hpp>
#include <weft/transform/gather.hpp>
#include <weft/transform/replace.hpp>
#include <weft/transform/rotate.hpp>
#include <weft/transform/transform.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, adjacent_difference, copy, copy_n, evaluate, fill, fill_n, for_each,
                     for_each_n, gather, gather_if, generate, generate_n, replace, replace_copy, replace_copy_if)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, replace_if, reverse, reverse_copy, rotate, rotate_copy, scatter,
                     scatter_if, sequence, swap_ranges, tabulate, transform, transform_if, transform_if_n, transform_n,
                     uninitialized_copy, uninitialized_copy_n, uninitialized_fill, uninitialized_fill_n)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_READ_ONLY, fill, generate, replace, replace_if, reverse, rotate, sequence,
                     swap_ranges, tabulate)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
