// Stable stream compaction on the host.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/reduce_then_scan.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

struct compaction_state {
  chunk_flags kept;
  std::int64_t count;
  std::int64_t kept_before;
};

}  // namespace host

template <placement Place, host_policy Policy, class Items, class Test, class Kept, class Dropped, destination Result>
WEFT_HOST_DEVICE auto compact(const Policy& policy, const Items& items, length n, Test test, const Kept& kept,
                              const Dropped& dropped, const Result& result, const output_room& kept_room = {},
                              const output_room& dropped_room = {}) {
  const std::int64_t count = n.read();
  std::int64_t total = 0;
  [[maybe_unused]] bool run_has_ended = true;

  const auto upsweep = [&](host::chunk piece, host::compaction_state& state) {
    if constexpr (compares_neighbours<Test>) {
      state.kept.set_tail_flags(piece, items.keys, count, test.equal);
    } else {
      state.kept.set(piece, [&](std::int64_t i) { return host::accessor::call(test, host::read(items.keys, i)); });
      state.count = state.kept.count();
    }
  };
  const auto scatter = [&](host::chunk piece, const host::compaction_state& state) {
    const auto scatter_to = [&](const auto& out, [[maybe_unused]] const output_room& room, bool flagged,
                                std::int64_t next) {
      state.kept.for_each(flagged, [&](std::int64_t i) {
        if constexpr (Place == placement::elsewhere) {
          if (next < room.size) host::copy_item(items, i, out, next);
        } else if (!flagged || i != next) {
          host::move_item(items, i, out, next);
        }
        ++next;
      });
    };
    if constexpr (!std::is_same_v<Dropped, none>)
      scatter_to(dropped, dropped_room, false, piece.begin - state.kept_before);
    scatter_to(kept, kept_room, true, state.kept_before);
  };
  // In place, a chunk writes where earlier chunks read, so the spine scatters them in order.
  const auto spine = [&](host::chunk piece, host::compaction_state& state) {
    if constexpr (compares_neighbours<Test>) {
      run_has_ended = state.kept.shift(run_has_ended);
      state.count = state.kept.count();
    }
    state.kept_before = total;
    total += state.count;
    if (Place == placement::in_place) scatter(piece, state);
  };
  host::reduce_then_scan<host::compaction_state>(policy, count, upsweep, spine,
                                                 [&](host::chunk piece, host::compaction_state& state) {
                                                   if (Place == placement::elsewhere) scatter(piece, state);
                                                 });
  kept_room.require(total);
  dropped_room.require(count - total);
  return detail::deliver_value(result, total);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
