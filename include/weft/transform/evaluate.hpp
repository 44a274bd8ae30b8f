// Computing a lazy scalar.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/transform/map.hpp>

namespace weft {
namespace detail {

// Returns a view that has the value of `scalar` at every index.
template <execution_policy Policy, lazy_scalar Scalar>
auto view_of_scalar(const checks<Policy>& check, const char* name, const Scalar& scalar) {
  check.require_reachable(name, scalar);
  return detail::transformed(scalar_value<Scalar>{scalar}, index_view{0});
}

}  // namespace detail

/// Returns the value of a scalar in the policy's memory, or of arithmetic on such scalars.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory, and
/// std::overflow_error if an integer target cannot hold the result (on the GPU, at the next wait).
template <execution_policy Policy, detail::lazy_operand Scalar, detail::destination Result = detail::returned>
auto evaluate(const Policy& policy, const Scalar& scalar, Result result = {}) {
  const detail::checks check(policy, "evaluate");
  const auto value = detail::view_of_scalar(check, "scalar", detail::as_lazy(scalar));
  return detail::front(policy, value,
                       check.template result_for<detail::value_t<std::remove_const_t<decltype(value)>>>(result));
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
