// Scan by key and reduce by key on the host.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/host/reduce_then_scan.hpp>
#include <weft/detail/host/scan.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// The part of a run of equal keys that lies in one chunk.
template <class T>
struct run_part {
  std::int64_t run;
  std::int64_t begin;
  std::int64_t end;
  carry<T>& prefix;  // the total of the run's items in earlier chunks
  bool is_last;      // whether the run ends in this chunk
};

template <class T>
struct run_chunk_state {
  chunk_flags tails;
  carry<T> after_last_tail;  // the total of the items after the chunk's last tail flag
  carry<T> prefix;           // the total of the earlier items in the run of the chunk's first item
  std::int64_t runs_before;
};

// Calls `visit(run_part)` for all parts of all runs, and returns how many runs there are.
template <class T, host_policy Policy, class Items, class Equal, class Op, class Visit>
WEFT_HOST_DEVICE std::int64_t for_each_run(const Policy& policy, const Items& items, std::int64_t n, Equal& equal,
                                           Op& op, const Visit& visit) {
  std::int64_t runs = 0;
  pairwise_total<T> open_run;
  const auto upsweep = [&](chunk piece, run_chunk_state<T>& state) {
    state.tails.set_tail_flags(piece, items.keys, n, equal);
    state.after_last_tail.clear();
    host::fold_into(state.after_last_tail, items.values, state.tails.past_last(), piece.end, op);
  };
  const auto spine = [&](chunk /*piece*/, run_chunk_state<T>& state) {
    host::copy_total(state.prefix, open_run);
    state.runs_before = runs;
    runs += state.tails.count();
    if (runs > state.runs_before) open_run.clear();
    if (state.after_last_tail.present()) open_run.add(state.after_last_tail.value(), op);
  };
  host::reduce_then_scan<run_chunk_state<T>>(policy, n, upsweep, spine, [&](chunk piece, run_chunk_state<T>& state) {
    std::int64_t run = state.runs_before;
    std::int64_t begin = piece.begin;
    state.tails.for_each(true, [&](std::int64_t last) {
      visit(run_part<T>{run++, begin, last + 1, state.prefix, true});
      state.prefix.clear();
      begin = last + 1;
    });
    if (begin < piece.end) visit(run_part<T>{run, begin, piece.end, state.prefix, false});
  });
  return runs;
}

}  // namespace host

template <host_policy Policy, class Items, class Out, class Equal, class Op, destination Result>
WEFT_HOST_DEVICE auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal,
                                    Op op, const Result& result, const output_room& room = {}) {
  using T = accumulator_t<none, value_t<decltype(items.values)>, value_t<decltype(out.values)>>;
  const auto reduce_part = [&](const host::run_part<T>& part) {
    if (part.run >= room.size) return;
    if (!part.prefix.present()) host::accessor::write(out.keys, part.run, host::read(items.keys, part.begin));
    if (!part.is_last) return;
    host::fold_into(part.prefix, items.values, part.begin, part.end, op);
    host::accessor::write(out.values, part.run, part.prefix.value());
  };
  const std::int64_t runs = host::for_each_run<T>(policy, items, n.read(), equal, op, reduce_part);
  room.require(runs);
  return detail::deliver_value(result, runs);
}

template <scan_kind Kind, host_policy Policy, class Items, class Out, class Init, class Equal, class Op>
WEFT_HOST_DEVICE void scan_by_key(const Policy& policy, const Items& items, const Out& out, length n, const Init& init,
                                  Equal equal, Op op) {
  using T = accumulator_t<Init, value_t<decltype(items.values)>, value_t<Out>>;
  host::for_each_run<T>(policy, items, n.read(), equal, op, [&](const host::run_part<T>& part) {
    auto prefix = host::initial_prefix<T>(init);
    prefix.extend(part.prefix, op);
    host::scan_chunk<Kind>(items.values, out, part.begin, part.end, prefix, op);
  });
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
