// Stable compaction on the host.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/host/marks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

struct selection_note {
  marks kept;
  std::int64_t count;
  std::int64_t kept_before;
};

}  // namespace host

// Sends the items whose key passes `test` to `kept`, and the others to `dropped` unless that is `none`. Delivers how
// many were kept. Both keep their order.
template <placement Place, host_policy Policy, class Items, class Test, class Kept, class Dropped, destination Result>
WEFT_HOST_DEVICE auto compact(const Policy& policy, const Items& items, length n, Test test, const Kept& kept,
                              const Dropped& dropped, const Result& result) {
  const std::int64_t count = n.read();
  std::int64_t total = 0;
  [[maybe_unused]] bool run_has_ended = true;

  const auto survey = [&](host::chunk piece, host::selection_note& note) {
    if constexpr (compares_neighbours<Test>) {
      note.kept.set_at_ends_of_runs(piece, items.keys, count, test.equal);
    } else {
      note.kept.set(piece, [&](std::int64_t i) { return host::accessor::call(test, host::read(items.keys, i)); });
      note.count = note.kept.count();
    }
  };
  const auto send = [&](host::chunk piece, const host::selection_note& note) {
    const auto send_to = [&](const auto& out, bool marked, std::int64_t next) {
      note.kept.for_each(marked, [&](std::int64_t i) {
        if constexpr (Place == placement::elsewhere) {
          host::copy_item(items, i, out, next);
        } else if (!marked || i != next) {
          host::move_item(items, i, out, next);
        }
        ++next;
      });
    };
    if constexpr (!std::is_same_v<Dropped, none>) send_to(dropped, false, piece.begin - note.kept_before);
    send_to(kept, true, note.kept_before);
  };
  // In place, a chunk writes where the one before it reads, so they go in order.
  const auto link = [&](host::chunk piece, host::selection_note& note) {
    if constexpr (compares_neighbours<Test>) {
      run_has_ended = note.kept.shift(run_has_ended);
      note.count = note.kept.count();
    }
    note.kept_before = total;
    total += note.count;
    if (Place == placement::in_place) send(piece, note);
  };
  host::sweep<host::selection_note>(policy, count, survey, link, [&](host::chunk piece, host::selection_note& note) {
    if (Place == placement::elsewhere) send(piece, note);
  });
  return detail::hand_over(result, total);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
