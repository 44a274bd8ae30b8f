// Expanding one value for each segment into one for each item, as in run-length decoding.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/for_each_in_segments.hpp>
#include <weft/detail/views/offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Values, class Out, class Function>
struct expand_value {
  using accessor_result = void;
  Values values;
  Out out;
  mutable Function function;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t segment, [[maybe_unused]] std::int64_t rank,
                                   std::int64_t position) const {
    if constexpr (std::is_same_v<Function, none>) {
      accessor.write(out, position, accessor.read(values, segment));
    } else {
      accessor.write(out, position, accessor.call(function, accessor.read(values, segment), rank));
    }
  }
};

}  // namespace detail

/// Fills each segment [offsets[s], offsets[s + 1]) of `out` with `values[s]`, or sets its k-th item to
/// `function(values[s], k)`. There must be one more offset than values, and the offsets must not decrease or leave
/// `out`, which must overlap neither input. Does not wait for the GPU. Throws std::invalid_argument for a wrong length,
/// forbidden overlap or unreachable memory, and std::bad_alloc for scratch. Bad offsets write nothing and throw
/// std::invalid_argument, on the GPU at the next wait.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class Function = detail::none>
WEFT_HOST_DEVICE void expand(const Policy& policy, const Values& values, const Offsets& offsets, Out&& out,
                             Function function = {}) {
  const detail::checks check(policy, "expand");
  const auto source = check.input("values", values);
  const auto checked_offsets = check.input("offsets", offsets);
  const auto target = check.output("out", out);
  if (checked_offsets.n.bound != source.n.bound + 1) {
    detail::reject(checked_offsets.argument_name, "has ", checked_offsets.n.bound, " elements, but ", source.n.bound,
                   " values need ", source.n.bound + 1);
  }
  target.require_disjoint_from(source, checked_offsets);
  if constexpr (detail::has_stored_length<Offsets>)
    detail::require_min_length(source.argument_name, values, checked_offsets.n.plus(-1));
  constexpr bool is_counted = detail::has_stored_length<Values> || detail::has_stored_length<Offsets>;
  const auto padded = detail::padded_offsets<is_counted>(
      checked_offsets.view, detail::has_stored_length<Offsets> ? checked_offsets.n : source.n.plus(1));
  using body = detail::expand_value<decltype(source.view), decltype(target.view), Function>;
  detail::for_each_in_segments(policy, check.call(), target.n, padded, source.n.bound,
                               body{source.view, target.view, function});
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
