// From one value for each segment to one for each item.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/for_each_in_segments.hpp>
#include <weft/detail/views/offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Values, class Out, class Function>
struct expand_value {
  using composite_result = void;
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

/// Fills segment s of `out` with `values[s]`, or its k-th item with `function(values[s], k)`. There is one more offset
/// than there are values, and they must not fall or leave `out`.
template <execution_policy Policy, input_range Values, detail::integer_range Offsets, output_range Out,
          class Function = detail::none>
WEFT_HOST_DEVICE void expand(const Policy& policy, const Values& values, const Offsets& offsets, Out&& out,
                             Function function = {}) {
  const detail::checks check(policy, "expand");
  const auto source = check.input("values", values);
  const auto borders = check.input("offsets", offsets);
  const auto target = check.output("out", out);
  if (borders.n.bound != source.n.bound + 1) {
    detail::reject(borders.argument_name, "has ", borders.n.bound, " elements, but ", source.n.bound, " values need ",
                   source.n.bound + 1);
  }
  target.require_apart_from(source, borders);
  if constexpr (detail::leading<Offsets>) detail::require_room(source.argument_name, values, borders.n.plus(-1));
  constexpr bool is_counted = detail::leading<Values> || detail::leading<Offsets>;
  const auto padded =
      detail::padded_offsets<is_counted>(borders.view, detail::leading<Offsets> ? borders.n : source.n.plus(1));
  using body = detail::expand_value<decltype(source.view), decltype(target.view), Function>;
  detail::for_each_in_segments(policy, check.call(), target.n, padded, source.n.bound,
                               body{source.view, target.view, function});
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
