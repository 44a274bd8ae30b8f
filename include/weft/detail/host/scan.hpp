// Scan on the host: find each chunk's total, scan the totals, then scan each chunk from what precedes it.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/host/reduce.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// Scans the items from `begin` to `end`, of which there must be some, and returns their own total. They are summed
// apart from their prefix, if they have one, so that a large prefix does not swallow small items one at a time. An
// inclusive scan's last output is left to the caller.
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

// Scans the items from `begin` to `end` after `before`, and returns their own total, with the bits that `fold` gives.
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
    prefix.set(before.then(own.value(), op));
    if constexpr (Kind == scan_kind::inclusive) accessor::write(out, stop - 1, prefix.value());
  }
  return own.value();
}

WEFT_DETAIL_DESTROYS_VALUES
template <class T, class Init>
WEFT_HOST_DEVICE carry<T> starting_with(const Init& init) {
  carry<T> start;
  if constexpr (!std::same_as<Init, none>) start.set(detail::convert<T>(init));
  return start;
}

// Short enough to stay in the cache, and no power of two, so that chunks side by side do not share its sets.
WEFT_HOST_DEVICE inline chunks scan_chunks(std::int64_t n) {
  constexpr std::int64_t longest = 16'464;
  return {n, shortest_fold, max<std::int64_t>(1024, ceil_div(n, longest))};
}

// Scans of up to `longest` items on several threads, with all their scratch.
template <class T, host_policy Policy>
class scanner {
 public:
  scanner(const Policy& policy, std::int64_t longest)
      : policy_(policy),
        carries_(policy, min(ceil_div(longest, shortest_fold), host::most_per_round<Policy>(shortest_fold))) {}

  template <scan_kind Kind, class In, class Out, class Init, class Op>
  void scan(const In& in, const Out& out, std::int64_t n, const Init& init, Op& op) const {
    const chunks pieces = scan_chunks(n);
    pairwise_total<T> before;
    if constexpr (!std::same_as<Init, none>) before.add(detail::convert<T>(init), op);
    host::in_rounds(policy_, pieces, [&](std::int64_t first, std::int64_t last) {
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

// One thread gets the same bits in one pass.
template <class T, sequential_policy Policy>
class scanner<T, Policy> {
 public:
  WEFT_HOST_DEVICE scanner(const Policy& /*policy*/, std::int64_t /*longest*/) {}

  WEFT_DETAIL_DESTROYS_VALUES
  template <scan_kind Kind, class In, class Out, class Init, class Op>
  WEFT_HOST_DEVICE void scan(const In& in, const Out& out, std::int64_t n, const Init& init, Op& op) const {
    pairwise_total<T> before;
    if constexpr (!std::same_as<Init, none>) before.add(detail::convert<T>(init), op);
    const chunks pieces = scan_chunks(n);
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
