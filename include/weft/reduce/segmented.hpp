// Reducing many segments in one call. The work is shared evenly, whatever their lengths.
#pragma once

#include <functional>
#include <weft/backend/host/segmented.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/segmented_reduce.cuh>
#endif

WEFT_BEGIN_HOST_DEVICE
namespace weft {

/// Sets `out[s]` to `init` and the values from `offsets[s]` up to `offsets[s + 1]`, combined in order with the
/// associative `op`. The offsets must not fall or leave the values.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class T = detail::first_given_t<detail::range_value_t<const Values>, detail::range_value_t<Out>>,
          class Op = std::plus<>>
WEFT_HOST_DEVICE void segmented_reduce(const Policy& policy, const Values& values, const Offsets& offsets, Out&& out,
                                       T init = T(), Op op = {}) {
  const detail::checks check(policy, "segmented_reduce");
  const std::int64_t segments = detail::segment_count(check.call(), offsets);
  const auto source = check.input("values", values);
  const auto borders = check.input("offsets", offsets);
  const auto target = check.output("out", out, {segments});
  target.require_apart_from(source, borders);
  detail::segmented_reduce(policy, check.call(), source.view, source.n, borders.view, segments, target.view,
                           detail::plain(init), op);
}

}  // namespace weft
WEFT_END_HOST_DEVICE
