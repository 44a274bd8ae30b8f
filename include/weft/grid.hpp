// Algorithms on images and grids, which are weft's matrices or any `mdspan` of rank 2 with strides.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/grid/axes.hpp>
#include <weft/grid/for_each.hpp>
#include <weft/grid/stencil.hpp>
#include <weft/grid/window.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, for_each_2d, reduce_columns, reduce_rows, stencil)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
