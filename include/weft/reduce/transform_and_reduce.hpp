// One pass that both writes outputs and reduces.
#pragma once

#include <concepts>
#include <weft/detail/core/keep_term.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/reduce/reduce.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// `transform_and_reduce(policy, in, out, function, init[, op][, into])` calls `function(in[i])` once for each item.
/// That returns two things, as a tuple, a pair or a struct: the first goes to `out[i]`, and the second is a term of a
/// reduction, as in `reduce`. `out` may be `in`, or any of the ranges that it zips.
template <execution_policy Policy, input_range In, output_range Out, class Function, detail::initial_value T,
          class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto transform_and_reduce(const Policy& policy, const In& in, Out&& out, Function function, T init,
                                           Options... options) {
  static_assert(!detail::wants_same_bits<Options...>, "weft::reproducible does not apply to this call");
  const detail::checks check(policy, "transform_and_reduce");
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_apart_from(source);
  auto both = detail::transformed(function, source.view);
  using keeping = detail::keep_term<decltype(target.view), detail::value_t<decltype(both)>>;
  return detail::reduce_view(check, detail::transformed(keeping{target.view}, both, detail::index_view{0}), source.n,
                             detail::plain(init), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
