// Stream compaction: selecting, removing and partitioning items. The headers in weft/compact/ hold one part each.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/compact/copy_if.hpp>
#include <weft/compact/partition.hpp>
#include <weft/compact/shift.hpp>
#include <weft/compact/unique.hpp>
#include <weft/detail/core/mistakes.hpp>

namespace weft {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, copy_if, partition, partition_copy, remove, remove_copy,
                     remove_copy_if, remove_if, shift_left, shift_right, stable_partition, stable_partition_copy,
                     unique, unique_by_key, unique_by_key_copy, unique_copy, unique_count)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_READ_ONLY, partition, remove, remove_if, shift_left, shift_right,
                     stable_partition, unique, unique_by_key)
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
