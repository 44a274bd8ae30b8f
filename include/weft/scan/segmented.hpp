// Segmented scans. The work is load-balanced, whatever the lengths of the segments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/backend/segmented_scan.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/offsets.hpp>
#include <weft/scan/scan.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <scan_kind Kind, execution_policy Policy, input_range Values, integer_range Offsets, output_range Out,
          class Init, class Op>
WEFT_HOST_DEVICE void scan_segments(const checks<Policy>& check, const Values& values, const Offsets& offsets, Out& out,
                                    const Init& init, const Op& op) {
  const std::int64_t segments = detail::segment_count(check.call(), offsets);
  const auto source = check.input("values", values);
  const auto checked_offsets = check.input("offsets", offsets);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_disjoint_from(source);
  target.require_disjoint_from(checked_offsets);
  detail::segmented_scan<Kind>(
      check.policy(), check.call(), source.view, source.n,
      detail::padded_offsets<has_stored_length<Offsets>>(checked_offsets.view, checked_offsets.n), segments,
      target.view, detail::plain(init), op);
}

}  // namespace detail

/// Writes the inclusive scan of each segment [offsets[s], offsets[s + 1]) of `values`, from `init` and under the
/// associative `op`, to the same positions of `out`. Offsets must not decrease or leave the values. `out` must be at
/// least as long as `values`, and may be `values` itself. Does not wait for the GPU. Throws std::invalid_argument for a
/// wrong length, forbidden overlap or unreachable memory, and std::bad_alloc for scratch. Bad offsets write nothing and
/// throw std::invalid_argument, on the GPU at the next wait.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out, class T,
          class Op>
WEFT_HOST_DEVICE void segmented_inclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, T init, Op op) {
  detail::scan_segments<detail::scan_kind::inclusive>(detail::checks(policy, "segmented_inclusive_scan"), values,
                                                      offsets, out, init, op);
}

/// Writes the inclusive scan of each segment [offsets[s], offsets[s + 1]) of `values`, under the associative `op`, to
/// the same positions of `out`. Offsets must not decrease or leave the values. `out` must be at least as long as
/// `values`, and may be `values` itself. Does not wait for the GPU. Throws std::invalid_argument for a wrong length,
/// forbidden overlap or unreachable memory, and std::bad_alloc for scratch. Bad offsets write nothing and throw
/// std::invalid_argument, on the GPU at the next wait.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_inclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, Op op = {}) {
  weft::segmented_inclusive_scan(policy, values, offsets, out, detail::none{}, op);
}

/// Writes the exclusive scan of each segment [offsets[s], offsets[s + 1]) of `values`, from `init` and under the
/// associative `op`, to the same positions of `out`. Offsets must not decrease or leave the values. `out` must be at
/// least as long as `values`, and may be `values` itself. Does not wait for the GPU. Throws std::invalid_argument for a
/// wrong length, forbidden overlap or unreachable memory, and std::bad_alloc for scratch. Bad offsets write nothing and
/// throw std::invalid_argument, on the GPU at the next wait.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class T = detail::scanned_t<Values, Out>, class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_exclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, T init = T(), Op op = {}) {
  detail::scan_segments<detail::scan_kind::exclusive>(detail::checks(policy, "segmented_exclusive_scan"), values,
                                                      offsets, out, init, op);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
