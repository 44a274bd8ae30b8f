// Gives each row its number of outputs, on the host.
#pragma once

#include <cstdint>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

// The threads take equal parts of the output, so one row's outputs may be shared among them.
template <host_policy Policy, class Counts, class Body, destination Result>
auto expand_rows(const Policy& policy, const Counts& counts, length n, const Body& body, const output_room& room,
                 const Result& result) {
  constexpr std::int64_t min_chunk = 1 << 10;
  const host::chunks rows(n.read(), min_chunk);
  const auto storage = detail::scratch<std::int64_t>(policy, rows.count());
  std::int64_t* const starts = storage.data();
  host::run(policy, rows, [&](host::chunk piece) {
    std::int64_t sum = 0;
    for (std::int64_t row = piece.begin; row < piece.end; ++row) sum += host::read(counts, row);
    starts[piece.index] = sum;
  });
  std::int64_t total = 0;
  for (std::int64_t c = 0; c < rows.count(); ++c) total += std::exchange(starts[c], total);
  room.require(total);

  host::run(policy, host::chunks(total, min_chunk), [&](host::chunk piece) {
    const std::int64_t c =
        detail::bisect(0, rows.count() - 1, [&](std::int64_t i) { return starts[i + 1] <= piece.begin; });
    for (std::int64_t row = rows[c].begin, start = starts[c]; start < piece.end; ++row) {
      const std::int64_t end = start + host::read(counts, row);
      for (std::int64_t position = max(start, piece.begin); position < min(end, piece.end); ++position)
        host::accessor::call(body, row, position - start, position);
      start = end;
    }
  });
  return detail::deliver_value(result, total);
}

}  // namespace weft::detail
