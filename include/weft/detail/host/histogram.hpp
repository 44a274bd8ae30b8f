// Histograms on the host. Each chunk fills privatised bins, and those copies are then added together.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <histogram_rule Rule, int CellWords, host_policy Policy, class Updates, std::same_as<none> Exact, class Output>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& /*exact*/,
                     const Output& output) {
  using cell = wide_integer<CellWords>;
  constexpr std::int64_t min_items_per_cell = 8;  // with fewer, a private copy costs more than it saves
  constexpr std::int64_t min_chunk = 1 << 12;

  const std::int64_t pitch = round_up(bins, 16);  // avoids false sharing between the copies
  const host::chunks pieces(n.read(), std::max<std::int64_t>(min_chunk, min_items_per_cell * bins),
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
  if constexpr (!std::same_as<Output, none>)
    detail::map(policy, detail::transformed(output.convert, cells.data()), output.view, output.n);
  return cells;
}

template <host_policy Policy, class Updates, class ByteBins, class Output>
void byte_histogram(const Policy& policy, const Updates& updates, length n, const ByteBins& byte_bins,
                    const Output& output) {
  const std::int64_t bins = output.n.bound;
  const auto of_bytes =
      detail::histogram_cells<histogram_rule::sum, 2>(policy, updates, n, byte_values, none{}, none{});
  auto cells = detail::scratch<wide_integer<2>>(policy, bins);
  detail::map(policy, repeat_view<wide_integer<2>>{}, cells.data(), {bins});
  for (std::int64_t byte = 0; byte < byte_values; ++byte) {
    if (const bin_index bin = host::read(byte_bins, byte); bin != no_bin) cells.data()[bin].add(of_bytes.data()[byte]);
  }
  detail::map(policy, detail::transformed(output.convert, cells.data()), output.view, output.n);
}

}  // namespace weft::detail
