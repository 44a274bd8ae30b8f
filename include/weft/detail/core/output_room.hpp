// The size of an output that needs room only for the result.
#pragma once

#include <cstdint>
#include <weft/detail/core/fault.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A primitive writes nothing past `size`, and calls `require` with the size of its whole result.
struct output_room {
  std::int64_t size = INT64_MAX;
  fault_reporter faults{};

  WEFT_HOST_DEVICE void require(std::int64_t needed) const {
    if (needed > size) faults.report(fault_kind::short_output, size, needed);
  }

  // The same in a kernel that the host launched, which has a fault slot. The assertion in `report` would make ptxas
  // guard every shuffle against divergence, which costs a selection 10%.
  WEFT_HOST_DEVICE void require_in_kernel(std::int64_t needed) const {
    if (needed > size) faults.record(fault_kind::short_output, size, needed);
  }

  // For two outputs that get the same number of items.
  [[nodiscard]] WEFT_HOST_DEVICE output_room or_smaller(const output_room& other) const {
    return other.size < size ? other : *this;
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
