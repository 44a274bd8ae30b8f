// A histogram's cells on the host. Each chunk fills a copy of its own, and the copies are then added.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

// Applies a view of `bin_update` to cells that start as zero, and returns a buffer with them at its front.
template <histogram_rule Rule, int CellWords, host_policy Policy, class Updates, std::same_as<none> Exact>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins,
                     const Exact& /*exact*/) {
  using cell = wide_integer<CellWords>;
  constexpr std::int64_t items_per_cell = 8;  // fewer would not pay for a copy

  const std::int64_t pitch = round_up(bins, 16);  // keeps the copies on different cache lines
  const host::chunks pieces(n.read(), std::max<std::int64_t>(1 << 12, items_per_cell * bins),
                            Policy::scheduler::threads());
  const std::int64_t copies = std::max<std::int64_t>(pieces.count(), 1);
  auto cells = detail::scratch<cell>(policy, copies * pitch);
  detail::map(policy, repeat_view<cell>{}, cells.data(), {copies * pitch});
  host::run(policy, pieces, [&](host::chunk piece) {
    cell* mine = cells.data() + piece.index * pitch;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      const auto update = host::read(updates, i);
      if (update.bin != no_bin) detail::apply<Rule>(mine[update.bin], update.amount);
    }
  });
  detail::for_each_index(policy, {copies > 1 ? bins : 0}, [&](std::int64_t bin) {
    for (std::int64_t copy = 1; copy < copies; ++copy)
      detail::apply<Rule>(cells.data()[bin], cells.data()[copy * pitch + bin]);
  });
  return cells;
}

}  // namespace weft::detail
