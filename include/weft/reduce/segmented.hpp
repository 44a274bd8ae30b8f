// Segmented reduction. The work is load-balanced, whatever the lengths of the segments.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/backend/segmented_reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Out>
struct write_if_in_bounds {
  using accessor_result = void;
  Out out;
  length n;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i, const auto& value) const {
    if (i < n.read()) accessor.write(out, i, value);
  }
};

}  // namespace detail

/// Sets `out[s]` to `init` and the values from `offsets[s]` up to `offsets[s + 1]`, combined in order with the
/// associative `op`; only a sum of numbers may add in another fixed order. The offsets must not decrease, and must lie
/// from 0 to the number of values. `out` needs one element for each segment, and must overlap neither input. Does not
/// wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory, and
/// std::bad_alloc for scratch. Bad offsets write nothing and throw std::invalid_argument, on the GPU at the next wait.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class T = detail::first_given_t<detail::range_value_t<const Values>, detail::range_value_t<Out>>,
          class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_reduce(const Policy& policy, const Values& values, const Offsets& offsets, Out&& out,
                                       T init = T(), Op op = {}) {
  const detail::checks check(policy, "segmented_reduce");
  const std::int64_t segments = detail::segment_count(check.call(), offsets);
  const auto source = check.input("values", values);
  const auto checked_offsets = check.input("offsets", offsets);
  const auto target = check.output("out", out, checked_offsets.n.plus(-1));
  target.require_disjoint_from(source, checked_offsets);
  const auto padded =
      detail::padded_offsets<detail::has_stored_length<Offsets>>(checked_offsets.view, checked_offsets.n);
  if constexpr (detail::has_stored_length<Offsets>) {  // the empty segments past the true count must not be written
    using Total =
        detail::accumulator_t<detail::plain_t<T>, detail::range_value_t<const Values>, detail::range_value_t<Out>>;
    const detail::callback_view<detail::write_if_in_bounds<decltype(target.view)>> totals{{target.view, target.n}};
    detail::segmented_reduce(policy, check.call(), source.view, source.n, padded, segments, totals,
                             detail::convert<Total>(detail::plain(init)), op);
  } else {
    detail::segmented_reduce(policy, check.call(), source.view, source.n, padded, segments, target.view,
                             detail::plain(init), op);
  }
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
