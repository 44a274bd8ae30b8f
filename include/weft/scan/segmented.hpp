// Scanning many segments in one call. Segment s is the values from `offsets[s]` up to `offsets[s + 1]`, and its results
// go to the same places in `out`, which may be `values`. The rest of `out` stays as it is.
#pragma once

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
  const auto borders = check.input("offsets", offsets);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_apart_from(source);
  target.require_apart_from(borders);
  detail::segmented_scan<Kind>(check.policy(), check.call(), source.view, source.n,
                               detail::padded_offsets<leading<Offsets>>(borders.view, borders.n), segments, target.view,
                               detail::plain(init), op);
}

}  // namespace detail

/// `inclusive_scan` of each segment, each from `init`.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out, class T,
          class Op>
WEFT_HOST_DEVICE void segmented_inclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, T init, Op op) {
  detail::scan_segments<detail::scan_kind::inclusive>(detail::checks(policy, "segmented_inclusive_scan"), values,
                                                      offsets, out, init, op);
}

/// `inclusive_scan` of each segment.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_inclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, Op op = {}) {
  weft::segmented_inclusive_scan(policy, values, offsets, out, detail::none{}, op);
}

/// `exclusive_scan` of each segment, each from `init`.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class T = detail::scanned_t<Values, Out>, class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_exclusive_scan(const Policy& policy, const Values& values, const Offsets& offsets,
                                               Out&& out, T init = T(), Op op = {}) {
  detail::scan_segments<detail::scan_kind::exclusive>(detail::checks(policy, "segmented_exclusive_scan"), values,
                                                      offsets, out, init, op);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
