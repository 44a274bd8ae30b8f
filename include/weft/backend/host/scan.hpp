// Scan on the host: find each chunk's total, scan the totals, then scan each chunk from what precedes it.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <weft/backend/host/reduce.hpp>
#include <weft/core/scan_kind.hpp>
#include <weft/execution/host_policy.hpp>

namespace weft::detail {
namespace host {

template <class T, class Op>
T after(std::optional<T>& before, T& value, Op& op) {
  return before ? static_cast<T>(op(*before, value)) : value;
}

// Returns the total through this chunk. The chunk is summed apart from `before`, so that a large prefix does not
// swallow small items one at a time.
template <scan_kind Kind, class T, class In, class Out, class Op>
T scan_chunk(const In& in, Out out, chunk piece, std::optional<T> before, Op& op) {
  auto local = static_cast<T>(read(in, piece.begin));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): an exclusive scan has an initial value
  if constexpr (Kind == scan_kind::exclusive) host::at(out, piece.begin) = *before;
  for (std::int64_t i = piece.begin + 1; i < piece.end; ++i) {
    auto item = static_cast<T>(read(in, i));
    host::at(out, Kind == scan_kind::exclusive ? i : i - 1) = host::after(before, local, op);
    local = static_cast<T>(op(local, item));
  }
  T through = host::after(before, local, op);
  if constexpr (Kind == scan_kind::inclusive) host::at(out, piece.end - 1) = through;
  return through;
}

}  // namespace host

template <scan_kind Kind, host_policy Policy, class In, class Out, class Init, class Op>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  const host::chunks pieces(n.read(), host::shortest_fold);
  std::optional<T> before;
  if constexpr (!std::same_as<Init, none>) before = static_cast<T>(init);

  // One thread gets the same bits in one pass.
  if constexpr (std::same_as<Policy, seq_policy>) {
    host::run(policy, pieces, [&](host::chunk piece) { before = host::scan_chunk<Kind>(in, out, piece, before, op); });
  } else {
    const host::chunk_values<T> carries(policy, pieces);
    host::run(policy, pieces, [&](host::chunk piece) { carries[piece.index] = host::fold<T>(in, piece, op); });
    for (std::int64_t i = 0; i < pieces.count(); ++i) {
      T through = host::after(before, *carries[i], op);  // NOLINT(bugprone-unchecked-optional-access): set above
      carries[i] = std::exchange(before, std::move(through));
    }
    host::run(policy, pieces,
              [&](host::chunk piece) { host::scan_chunk<Kind>(in, out, piece, carries[piece.index], op); });
  }
}

}  // namespace weft::detail
