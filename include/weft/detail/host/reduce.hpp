// Reduction on the host. The chunks are folded in parallel, and their totals are then combined in order.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/host/pairwise.hpp>
#include <weft/detail/host/scratch_objects.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

inline constexpr std::int64_t min_fold_chunk = 512;

WEFT_DETAIL_DESTROYS_VALUES
template <class T, class In, class Op>
WEFT_HOST_DEVICE T fold_serially(const In& in, std::int64_t begin, std::int64_t end, Op& op) {
  auto total = detail::convert<T>(host::read(in, begin));
  for (std::int64_t i = begin + 1; i < end; ++i) {
    auto item = detail::convert<T>(host::read(in, i));
    total = host::combine(total, item, op);
  }
  return total;
}

// Returns the total of the items in [begin, end), which must not be empty.
WEFT_DETAIL_DESTROYS_VALUES
template <class T, class In, class Op>
WEFT_HOST_DEVICE T fold(const In& in, std::int64_t begin, std::int64_t end, Op& op) {
  if constexpr (may_round<T>) {
    if (end - begin > serial_length<T>) {
      pairwise_total<T> total;
      for (; begin < end; begin += serial_length<T>)
        total.add(host::fold_serially<T>(in, begin, min(begin + serial_length<T>, end), op), op);
      return total.value();
    }
  }
  return host::fold_serially<T>(in, begin, end, op);
}

// Appends the items in [begin, end) to `total`.
WEFT_DETAIL_DESTROYS_VALUES
template <class T, class In, class Op>
WEFT_HOST_DEVICE void fold_into(carry<T>& total, const In& in, std::int64_t begin, std::int64_t end, Op& op) {
  if (begin == end) return;
  T part = host::fold<T>(in, begin, end, op);
  total.set(total.combined_with(part, op));
}

// Each addition depends on the one before, and the compiler may not reorder floating-point additions. Interleaving four
// chunks gives instruction-level parallelism and keeps the prefetcher busy. Each chunk gets the same bits as it would
// alone.
inline constexpr int interleaved_folds = 4;

// Sets `totals[0]` to `totals[3]` to the totals of four consecutive chunks of `length` items, starting at `begin`.
template <class T, class In, class Op>
void fold_interleaved(const In& in, std::int64_t begin, std::int64_t length, carry<T>* totals, Op& op) {
  const auto item = [&](int chunk, std::int64_t i) {
    return detail::convert<T>(host::read(in, begin + chunk * length + i));
  };
  pairwise_total<T> parts[interleaved_folds];
  for (std::int64_t i = 0; i < length;) {
    const std::int64_t stop = min(i + serial_length<T>, length);
    T sums[interleaved_folds] = {item(0, i), item(1, i), item(2, i), item(3, i)};
    for (++i; i < stop; ++i) {
      T next[interleaved_folds] = {item(0, i), item(1, i), item(2, i), item(3, i)};
      sums[0] = host::combine(sums[0], next[0], op);
      sums[1] = host::combine(sums[1], next[1], op);
      sums[2] = host::combine(sums[2], next[2], op);
      sums[3] = host::combine(sums[3], next[3], op);
    }
    for (int chunk = 0; chunk < interleaved_folds; ++chunk) parts[chunk].add(sums[chunk], op);
  }
  for (int chunk = 0; chunk < interleaved_folds; ++chunk) totals[chunk].set(parts[chunk].value());
}

// Sets `totals[c - first]` to the total of chunk c, for each c in [first, last).
template <host_policy Policy, class T, class In, class Op>
void fold_chunks(const Policy& /*policy*/, const In& in, const chunks& pieces, std::int64_t first, std::int64_t last,
                 carry<T>* totals, Op& op) {
  constexpr std::int64_t group = built_in_number<T> ? interleaved_folds : 1;
  Policy::scheduler::parallel_chunks(ceil_div(last - first, group), [&](std::int64_t task) {
    const std::int64_t from = first + task * group;
    const std::int64_t to = min(from + group, last);
    if constexpr (group > 1) {
      if (pieces[to - 1].end - pieces[from].begin == group * pieces[0].end) {
        return host::fold_interleaved(in, pieces[from].begin, pieces[0].end, totals + from - first, op);
      }
    }
    for (std::int64_t c = from; c < to; ++c)
      totals[c - first].set(host::fold<T>(in, pieces[c].begin, pieces[c].end, op));
  });
}

// Appends the first `n` items to `total`, using the policy's threads.
WEFT_DETAIL_DESTROYS_VALUES
template <host_policy Policy, class T, class In, class Op>
WEFT_HOST_DEVICE void accumulate(const Policy& policy, carry<T>& total, const In& in, std::int64_t n, Op& op) {
  if (n <= min_fold_chunk) return host::fold_into(total, in, 0, n, op);
  const chunks pieces(n, min_fold_chunk);
  pairwise_total<T> all;
  if constexpr (sequential_policy<Policy>) {
    for (std::int64_t i = 0; i < pieces.count(); ++i)
      all.add(host::fold<T>(in, pieces[i].begin, pieces[i].end, op), op);
  } else {
    const scratch_objects<carry<T>> totals(policy, pieces.count());
    host::fold_chunks(policy, in, pieces, 0, pieces.count(), &totals[0], op);
    for (std::int64_t i = 0; i < pieces.count(); ++i) all.add(totals[i].value(), op);
  }
  total.set(total.combined_with(all.value(), op));
}

}  // namespace host

WEFT_DETAIL_DESTROYS_VALUES
template <host_policy Policy, class In, class Init, class Op, destination Result>
WEFT_HOST_DEVICE auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) {
  using T = accumulator_t<Init, value_t<In>, typename Result::value_type>;
  host::carry<T> total;
  if constexpr (!std::same_as<Init, none>) {
    total.set(detail::convert<T>(init));
  } else if (n.read() == 0) {
    total.set(zero_bytes<T>());
  }
  host::accumulate(policy, total, in, n.read(), op);
  return detail::deliver_value(result, std::move(total.value()));
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
