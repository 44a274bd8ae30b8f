// A transform fused with a reduction, so that the input is read once.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <weft/detail/core/keep_term.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/reduce/reduce.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// `transform_and_reduce(policy, in, out, function, init[, op][, into])` calls `function(in[i])` once for each item. It
/// must return a tuple, pair or struct of two: `out[i]`, and a term to combine with `init` in order. `out` must be at
/// least as long as `in`, and may be `in` or a range that `in` zips. Waits for the result unless given `into`. Throws
/// std::invalid_argument for a wrong length, forbidden overlap or unreachable memory, std::bad_alloc for scratch, and
/// std::overflow_error if an integer target cannot hold the result (on the GPU, at the next wait).
template <execution_policy Policy, input_range In, output_range Out, class Function, detail::initial_value T,
          class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto transform_and_reduce(const Policy& policy, const In& in, Out&& out, Function function, T init,
                                           Options... options) {
  static_assert(!detail::wants_reproducible<Options...>, "weft::reproducible does not apply to this call");
  const detail::checks check(policy, "transform_and_reduce");
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_disjoint_from(source);
  auto both = detail::transformed(function, source.view);
  using split_result = detail::keep_term<decltype(target.view), detail::value_t<decltype(both)>>;
  return detail::reduce_view(check, detail::transformed(split_result{target.view}, both, detail::index_view{0}),
                             source.n, detail::plain(init), options...);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
