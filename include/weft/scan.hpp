// Prefix scans.
#pragma once

#include <functional>
#include <weft/backend/host/scan.hpp>
#include <weft/core/accumulator.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/scan_kind.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/scan.cuh>
#endif

namespace weft {
namespace detail {

template <scan_kind Kind, execution_policy Policy, input_range In, output_range Out, class Init, class Op>
void checked_scan(const Policy& policy, const In& in, Out& out, Init init, Op op) {
  const char* call = Kind == scan_kind::inclusive ? "inclusive_scan" : "exclusive_scan";
  const length n = detail::length_of(in);
  const auto source = detail::view_of(policy, {call, "in"}, in);
  const auto target = detail::output_view_of(policy, {call, "out"}, out, n);
  detail::require_in_place_or_disjoint({call, "out"}, target, "in", source, n);
  detail::scan<Kind>(policy, source, target, n, init, op);
}

}  // namespace detail

/// Sets `out[i]` to `in[0]` through `in[i]`, combined in order with the associative `op`. `out` must be at least as
/// long as `in`, and may be `in` itself. Numbers accumulate in the common type of the input and the output.
template <execution_policy Policy, input_range In, output_range Out, class Op = std::plus<>>
void inclusive_scan(const Policy& policy, const In& in, Out&& out, Op op = {}) {
  detail::checked_scan<detail::scan_kind::inclusive>(policy, in, out, detail::none{}, op);
}

/// The same, with `init` before the first item.
template <execution_policy Policy, input_range In, output_range Out, class T, class Op>
void inclusive_scan(const Policy& policy, const In& in, Out&& out, T init, Op op) {
  detail::checked_scan<detail::scan_kind::inclusive>(policy, in, out, init, op);
}

/// Sets `out[i]` to `init` and the items before `in[i]`, combined in order. Otherwise as `inclusive_scan`.
template <execution_policy Policy, input_range In, output_range Out, class T = detail::range_value_t<const In>,
          class Op = std::plus<>>
void exclusive_scan(const Policy& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  detail::checked_scan<detail::scan_kind::exclusive>(policy, in, out, init, op);
}

// The iterator forms, as Thrust has them. After the iterators, each takes what its range form takes.

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class... Rest>
Out inclusive_scan(const Policy& policy, In first, In last, Out result, Rest... rest) {
  const auto in = detail::between("inclusive_scan", first, last);
  weft::inclusive_scan(policy, in, detail::counted_range(result, in.size()), rest...);
  return result + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class... Rest>
Out exclusive_scan(const Policy& policy, In first, In last, Out result, Rest... rest) {
  const auto in = detail::between("exclusive_scan", first, last);
  weft::exclusive_scan(policy, in, detail::counted_range(result, in.size()), rest...);
  return result + in.size();
}

}  // namespace weft
