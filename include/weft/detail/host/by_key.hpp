// Scans and reductions of each run of equal keys, on the host.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/host/marks.hpp>
#include <weft/detail/host/scan.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// As much of a run as lies in one chunk.
template <class T>
struct run_part {
  std::int64_t run;
  std::int64_t begin;
  std::int64_t end;
  carry<T>& before;  // the run's total in earlier chunks
  bool is_last;
};

template <class T>
struct run_note {
  marks ends;
  carry<T> after_last_end;
  carry<T> before;
  std::int64_t runs_before;
};

// Calls `visit(run_part)` for all parts of all runs, and returns how many runs there are.
template <class T, host_policy Policy, class Items, class Equal, class Op, class Visit>
WEFT_HOST_DEVICE std::int64_t for_each_run(const Policy& policy, const Items& items, std::int64_t n, Equal& equal,
                                           Op& op, const Visit& visit) {
  std::int64_t runs = 0;
  pairwise_total<T> open;
  const auto survey = [&](chunk piece, run_note<T>& note) {
    note.ends.set_at_ends_of_runs(piece, items.keys, n, equal);
    note.after_last_end.clear();
    host::fold_into(note.after_last_end, items.values, note.ends.past_last(), piece.end, op);
  };
  const auto link = [&](chunk /*piece*/, run_note<T>& note) {
    host::copy_total(note.before, open);
    note.runs_before = runs;
    runs += note.ends.count();
    if (runs > note.runs_before) open.clear();
    if (note.after_last_end.present()) open.add(note.after_last_end.value(), op);
  };
  host::sweep<run_note<T>>(policy, n, survey, link, [&](chunk piece, run_note<T>& note) {
    std::int64_t run = note.runs_before;
    std::int64_t begin = piece.begin;
    note.ends.for_each(true, [&](std::int64_t last) {
      visit(run_part<T>{run++, begin, last + 1, note.before, true});
      note.before.clear();
      begin = last + 1;
    });
    if (begin < piece.end) visit(run_part<T>{run, begin, piece.end, note.before, false});
  });
  return runs;
}

}  // namespace host

// Writes each run's first key and the total of its values, and delivers how many runs there are.
template <host_policy Policy, class Items, class Out, class Equal, class Op, destination Result>
WEFT_HOST_DEVICE auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal,
                                    Op op, const Result& result) {
  using T = accumulator_t<none, value_t<decltype(items.values)>, value_t<decltype(out.values)>>;
  const auto reduce_part = [&](const host::run_part<T>& part) {
    if (!part.before.present()) host::accessor::write(out.keys, part.run, host::read(items.keys, part.begin));
    if (!part.is_last) return;
    host::fold_into(part.before, items.values, part.begin, part.end, op);
    host::accessor::write(out.values, part.run, part.before.value());
  };
  return detail::hand_over(result, host::for_each_run<T>(policy, items, n.read(), equal, op, reduce_part));
}

template <scan_kind Kind, host_policy Policy, class Items, class Out, class Init, class Equal, class Op>
WEFT_HOST_DEVICE void scan_by_key(const Policy& policy, const Items& items, const Out& out, length n, const Init& init,
                                  Equal equal, Op op) {
  using T = accumulator_t<Init, value_t<decltype(items.values)>, value_t<Out>>;
  host::for_each_run<T>(policy, items, n.read(), equal, op, [&](const host::run_part<T>& part) {
    auto before = host::starting_with<T>(init);
    before.extend(part.before, op);
    host::scan_chunk<Kind>(items.values, out, part.begin, part.end, before, op);
  });
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
