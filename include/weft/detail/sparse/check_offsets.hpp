// Checks the offsets of a CSR matrix.
#pragma once

#include <cstdint>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/atomic_words.hpp>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/memory/buffer.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Checks a few neighbouring offsets, and sets `rejected` if one is bad.
template <class Csr>
struct check_some_offsets {
  using accessor_result = void;
  static constexpr int at_once = 4;

  Csr a;
  std::uint32_t* rejected;

  [[nodiscard]] std::int64_t calls() const { return a.rows / at_once + 1; }

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t call) const {
    const std::int64_t first = call * at_once;
    const std::int64_t entries = a.entries.read();
    const auto before = [&](std::int64_t row) { return row == 0 ? 0 : a.offset(accessor, row - 1); };
    bool are_valid = true;
    std::int64_t last = before(first);
    for (int k = 0; k < at_once; ++k) {
      const std::int64_t offset = a.offset(accessor, min(first + k, a.rows));
      are_valid &= offset >= last;
      last = offset;
    }
    if (are_valid && last <= entries) return;

    // The first bad offset is named, and not the good one after it.
    detail::store_atomically(rejected, std::uint32_t{1});
    for (std::int64_t row = first; row < min(first + at_once, a.rows + 1); ++row) {
      const std::int64_t least = before(row);
      const std::int64_t offset = a.offset(accessor, row);
      if (least >= 0 && least <= entries && (offset < least || offset > entries))
        return a.offset_faults.report(fault_kind::offset, accessor.read(a.offsets, row), row, least, entries);
    }
  }
};

// A word for `check_some_offsets`.
template <execution_policy Policy>
auto cleared_flag(const Policy& policy) {
  auto flag = detail::scratch<std::uint32_t>(policy, 1);
  detail::map(policy, repeat_view<std::uint32_t>{0}, flag.data(), {1});
  return flag;
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
