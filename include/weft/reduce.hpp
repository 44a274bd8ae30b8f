// Reductions.
#pragma once

#include <functional>
#include <weft/backend/host/reduce.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/into.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/reduce.cuh>
#endif

namespace weft {

/// Combines `init` and the items of `in`, in order, with the associative `op`. Numbers accumulate in the common type of
/// the items, `init` and the target of `into`, and that is the type returned. Waits unless given `into`.
template <execution_policy Policy, input_range In, detail::operand T, detail::operand Op,
          detail::destination Result = detail::returned>
  requires(!std::is_array_v<In> || !std::is_pointer_v<T>)
auto reduce(const Policy& policy, const In& in, T init, Op op, Result result = {}) {
  detail::require_writable(policy, "reduce", result);
  return detail::reduce(policy, detail::view_of(policy, {"reduce", "in"}, in), detail::length_of(in), init, op, result);
}

/// The sum of `init` and the items.
template <execution_policy Policy, input_range In, detail::operand T, detail::destination Result = detail::returned>
  requires(!std::is_array_v<In> || !std::is_pointer_v<T>)
auto reduce(const Policy& policy, const In& in, T init, Result result = {}) {
  return weft::reduce(policy, in, init, std::plus<>{}, result);
}

/// The sum of the items.
template <execution_policy Policy, input_range In, detail::destination Result = detail::returned>
auto reduce(const Policy& policy, const In& in, Result result = {}) {
  return weft::reduce(policy, in, detail::range_value_t<const In>(), std::plus<>{}, result);
}

/// Reduces `function(item)` in one pass. If `function` is a `__device__` lambda with a deduced return type, which the
/// host cannot see, it still accumulates in the common type, but returns that of `init`.
template <execution_policy Policy, input_range In, class Function, detail::operand T, detail::operand Op,
          detail::destination Result = detail::returned>
  requires(!std::is_array_v<In> || !detail::random_access<Function>)
auto transform_reduce(const Policy& policy, const In& in, Function function, T init, Op op, Result result = {}) {
  detail::require_writable(policy, "transform_reduce", result);
  auto source = detail::view_of(policy, {"transform_reduce", "in"}, in);
  return detail::reduce(policy, detail::transform_view<Function, decltype(source)>{function, source},
                        detail::length_of(in), init, op, result);
}

// The iterator forms, as Thrust has them. After the iterators, each takes what its range form takes.

template <execution_policy Policy, detail::random_access In, class... Rest>
auto reduce(const Policy& policy, In first, In last, Rest... rest) {
  return weft::reduce(policy, detail::between("reduce", first, last), rest...);
}

template <execution_policy Policy, detail::random_access In, class... Rest>
auto transform_reduce(const Policy& policy, In first, In last, Rest... rest) {
  return weft::transform_reduce(policy, detail::between("transform_reduce", first, last), rest...);
}

}  // namespace weft
