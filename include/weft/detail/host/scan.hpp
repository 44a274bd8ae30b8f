// Prefix scan on the host, by reduce-then-scan: reduce each chunk, scan the chunks' totals, and then scan each chunk
// from its prefix.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/host/reduce.hpp>
#include <weft/detail/host/scratch_objects.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// Scans the items in [begin, end), which must not be empty, and returns their total without the prefix. The prefix is
// optional. It is added to each output separately, because a large running total would round away small items one at a
// time. The caller writes the last output of an inclusive scan.
WEFT_DETAIL_DESTROYS_VALUES
template <scan_kind Kind, class T, class In, class Out, class Op, class... Prefix>
WEFT_HOST_DEVICE T scan_serially(const In& in, const Out& out, std::int64_t begin, std::int64_t end, Op& op,
                                 Prefix... prefix) {
  auto local = detail::convert<T>(host::read(in, begin));
  if constexpr (Kind == scan_kind::exclusive) accessor::write(out, begin, T(prefix...));
  for (std::int64_t i = begin + 1; i < end; ++i) {
    auto item = detail::convert<T>(host::read(in, i));
    accessor::write(out, Kind == scan_kind::exclusive ? i : i - 1, host::combine(prefix..., local, op));
    local = host::combine(local, item, op);
  }
  return local;
}

// Scans the items in [begin, end) from the prefix `before`. Returns their total without that prefix, with the same bits
// as `fold` gives.
WEFT_DETAIL_DESTROYS_VALUES
template <scan_kind Kind, class T, class In, class Out, class Op>
WEFT_HOST_DEVICE T scan_chunk(const In& in, const Out& out, std::int64_t begin, std::int64_t end, carry<T>& before,
                              Op& op) {
  pairwise_total<T> own;
  carry<T> prefix = before;
  for (std::int64_t stop = 0; begin < end; begin = stop) {
    stop = min(begin + serial_length<T>, end);
    if (Kind == scan_kind::exclusive || prefix.present()) {
      own.add(host::scan_serially<Kind, T>(in, out, begin, stop, op, prefix.value()), op);
    } else if constexpr (Kind == scan_kind::inclusive) {
      own.add(host::scan_serially<Kind, T>(in, out, begin, stop, op), op);
    }
    prefix.set(before.combined_with(own.value(), op));
    if constexpr (Kind == scan_kind::inclusive) accessor::write(out, stop - 1, prefix.value());
  }
  return own.value();
}

WEFT_DETAIL_DESTROYS_VALUES
template <class T, class Init>
WEFT_HOST_DEVICE carry<T> initial_prefix(const Init& init) {
  carry<T> start;
  if constexpr (!std::same_as<Init, none>) start.set(detail::convert<T>(init));
  return start;
}

// A chunk is short enough to stay in the cache. Its length is not a power of two, so that interleaved chunks do not map
// to the same cache sets.
WEFT_HOST_DEVICE inline chunks chunks_for_scan(std::int64_t n) {
  constexpr std::int64_t max_chunk = 16'464;
  return {n, min_fold_chunk, max<std::int64_t>(1024, ceil_div(n, max_chunk))};
}

// Runs scans of up to `max_items` items on several threads. The constructor allocates all their scratch.
template <class T, host_policy Policy>
class scanner {
 public:
  scanner(const Policy& policy, std::int64_t max_items)
      : policy_(policy),
        carries_(policy,
                 min(ceil_div(max_items, min_fold_chunk), host::max_chunks_per_cache_block<Policy>(min_fold_chunk))) {}

  template <scan_kind Kind, class In, class Out, class Init, class Op>
  void scan(const In& in, const Out& out, std::int64_t n, const Init& init, Op& op) const {
    const chunks pieces = chunks_for_scan(n);
    pairwise_total<T> before;
    if constexpr (!std::same_as<Init, none>) before.add(detail::convert<T>(init), op);
    host::for_each_cache_block(policy_, pieces, [&](std::int64_t first, std::int64_t last) {
      host::fold_chunks(policy_, in, pieces, first, last, &carries_[0], op);
      for (std::int64_t k = 0; k < last - first; ++k) {
        T total = std::move(carries_[k].value());
        host::copy_total(carries_[k], before);
        before.add(std::move(total), op);
      }
      Policy::scheduler::parallel_chunks(last - first, [&](std::int64_t k) {
        host::scan_chunk<Kind>(in, out, pieces[first + k].begin, pieces[first + k].end, carries_[k], op);
      });
    });
  }

 private:
  const Policy& policy_;
  scratch_objects<carry<T>> carries_;
};

// A single thread computes the same bits in one pass, and needs no scratch.
template <class T, sequential_policy Policy>
class scanner<T, Policy> {
 public:
  WEFT_HOST_DEVICE scanner(const Policy& /*policy*/, std::int64_t /*max_items*/) {}

  WEFT_DETAIL_DESTROYS_VALUES
  template <scan_kind Kind, class In, class Out, class Init, class Op>
  WEFT_HOST_DEVICE void scan(const In& in, const Out& out, std::int64_t n, const Init& init, Op& op) const {
    pairwise_total<T> before;
    if constexpr (!std::same_as<Init, none>) before.add(detail::convert<T>(init), op);
    const chunks pieces = chunks_for_scan(n);
    for (std::int64_t k = 0; k < pieces.count(); ++k) {
      carry<T> prefix;
      host::copy_total(prefix, before);
      before.add(host::scan_chunk<Kind>(in, out, pieces[k].begin, pieces[k].end, prefix, op), op);
    }
  }
};

}  // namespace host

WEFT_DETAIL_DESTROYS_VALUES
template <scan_kind Kind, host_policy Policy, class In, class Out, class Init, class Op>
WEFT_HOST_DEVICE void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  const std::int64_t count = n.read();
  host::scanner<accumulator_t<Init, value_t<In>, value_t<Out>>, Policy>(policy, count)
      .template scan<Kind>(in, out, count, init, op);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
