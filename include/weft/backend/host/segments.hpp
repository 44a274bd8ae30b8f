// Checks the offsets of segments, and shares the segments among threads by their items.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <weft/backend/host/chunks.hpp>
#include <weft/backend/host/read.hpp>
#include <weft/core/errors.hpp>

namespace weft::detail::host {

template <class Offsets>
void require_rising(const char* call, const Offsets& offsets, std::int64_t segments, length n) {
  std::int64_t least = 0;
  for (std::int64_t i = 0; i <= segments; ++i) {
    const auto offset = static_cast<std::int64_t>(read(offsets, i));
    if (offset < least || offset > n.bound) {
      reject({call, "offsets"}, "has ", read(offsets, i), " at index ", i, ", which is not from ", least, " to ",
             n.bound);
    }
    least = offset;
  }
}

// Each visitor takes (segment, begin, end). Segments of up to `longest_shared` items are visited in parallel, and then
// longer ones in turn, which should use the threads themselves. Empty ones may be left out.
template <host_policy Policy, class Offsets, class Short, class Long>
void for_each_segment(const Policy& policy, const Offsets& offsets, std::int64_t segments, std::int64_t longest_shared,
                      const Short& visit_short, const Long& visit_long) {
  constexpr std::int64_t shortest_chunk = 1 << 12;
  const auto offset = [&](std::int64_t s) { return static_cast<std::int64_t>(read(offsets, s)); };
  const auto first_from = [&](std::int64_t position) {
    const auto all = std::views::iota(std::int64_t{0}, segments);
    return std::ranges::partition_point(all, [&](std::int64_t s) { return offset(s) < position; }) - all.begin();
  };
  host::run(policy, chunks(offset(segments), shortest_chunk), [&](chunk piece) {
    for (std::int64_t s = first_from(piece.begin); s < segments && offset(s) < piece.end; ++s) {
      if (offset(s + 1) - offset(s) <= longest_shared) visit_short(s, offset(s), offset(s + 1));
    }
  });
  for (std::int64_t s = 0; s < segments; ++s) {
    if (offset(s + 1) - offset(s) > longest_shared) visit_long(s, offset(s), offset(s + 1));
  }
}

}  // namespace weft::detail::host
