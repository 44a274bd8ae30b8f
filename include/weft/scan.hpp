// Prefix scans. The headers in weft/scan/ hold one part each.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/scan/along_axis.hpp>
#include <weft/scan/by_key.hpp>
#include <weft/scan/scan.hpp>
#include <weft/scan/segmented.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, exclusive_scan, exclusive_scan_by_key, inclusive_scan,
                     inclusive_scan_by_key, segmented_exclusive_scan, segmented_inclusive_scan,
                     transform_exclusive_scan, transform_inclusive_scan)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
