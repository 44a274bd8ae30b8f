// Checks the offsets of segments, and balances the segments among threads by their work: one step for each item and one
// for each segment.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/host/find.hpp>
#include <weft/detail/host/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

template <class Offsets>
WEFT_HOST_DEVICE std::int64_t offset_at(const Offsets& offsets, std::int64_t index) {
  return static_cast<std::int64_t>(host::read(offsets, index));
}

// Reports the first offset that is negative, less than the one before it, or greater than `n`.
template <host_policy Policy, class Offsets>
WEFT_HOST_DEVICE void require_valid_offsets(const Policy& policy, const char* call, const Offsets& offsets,
                                            std::int64_t segments, length n) {
  const std::int64_t items = n.read();
  const auto min_offset = [&](std::int64_t i) { return i == 0 ? 0 : host::offset_at(offsets, i - 1); };
  const auto is_bad = [&](std::int64_t i) {
    return host::offset_at(offsets, i) < min_offset(i) || host::offset_at(offsets, i) > items;
  };
  const std::int64_t i = detail::find_first(policy, detail::transformed(is_bad, index_view{0}), {segments + 1},
                                            index_of_hit{}, returned{});
  if (i > segments) return;
  fault_reporter{{call, "offsets"}}.report(fault_kind::offset, host::read(offsets, i), i, min_offset(i), items);
}

// Calls a visitor with (segment, begin, end) for each segment. Segments of up to `max_short_items` items go to
// `visit_short`, in parallel. Longer ones then go to `visit_long` one at a time, and it should use the threads itself.
template <host_policy Policy, class Offsets, class Short, class Long>
WEFT_HOST_DEVICE void for_each_segment(const Policy& policy, const Offsets& offsets, std::int64_t segments,
                                       std::int64_t max_short_items, const Short& visit_short, const Long& visit_long) {
  constexpr std::int64_t min_chunk = 1 << 12;
  const auto offset = [&](std::int64_t s) { return host::offset_at(offsets, s); };
  const auto work_before = [&](std::int64_t s) { return offset(s) - offset(0) + s; };
  host::run(policy, chunks(work_before(segments), min_chunk), [&](chunk piece) {
    const auto first_from = [&](std::int64_t work) {
      return detail::bisect(0, segments, [&](std::int64_t s) { return work_before(s) < work; });
    };
    for (std::int64_t s = first_from(piece.begin), last = first_from(piece.end); s < last; ++s) {
      if (offset(s + 1) - offset(s) <= max_short_items) visit_short(s, offset(s), offset(s + 1));
    }
  });

  // Probes that are `max_short_items` apart cannot miss a long segment.
  for (std::int64_t probe = offset(0); probe < offset(segments);) {
    const std::int64_t s = detail::bisect(0, segments, [&](std::int64_t other) { return offset(other + 1) <= probe; });
    if (offset(s + 1) - offset(s) > max_short_items) visit_long(s, offset(s), offset(s + 1));
    probe = offset(s + 1) + max_short_items;
  }
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
