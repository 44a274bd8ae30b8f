// Image primitives: filters, geometry, colour, whole-picture measures, and the transform of JPEG.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/image/color.hpp>
#include <weft/image/components.hpp>
#include <weft/image/dct.hpp>
#include <weft/image/equalize.hpp>
#include <weft/image/filters.hpp>
#include <weft/image/geometry.hpp>
#include <weft/image/integral.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/pointwise.hpp>
#include <weft/image/statistics.hpp>
#include <weft/image/view.hpp>

namespace weft::image {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, absolute_difference, add, blend, box, components, convert_color, copy,
                     crop, dct, dilate, equalize, erode, filter, flip, gaussian, integral, inverse_dct)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, label, lookup, lookup_3d, median, multiply, pad, remap, resize, scale,
                     separable_filter, sobel, statistics, subtract, threshold, to_nv12, transform, warp_affine,
                     warp_perspective)
}  // namespace weft::image

#include <weft/detail/core/restore_macros.hpp>
