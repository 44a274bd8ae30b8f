// Lazy scalars: values in a policy's memory, and arithmetic on them, which the work that uses them evaluates.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/detail/core/lazy_scalar.hpp>

namespace weft {

/// Makes a lazy scalar from a scalar container or from a pointer into a policy's memory. `*scalar` reads the value
/// where the policy runs, such as in an operator, so the host never waits for it. The memory must outlive those reads.
template <class Scalar>
  requires detail::stored_scalar<std::remove_cvref_t<Scalar>>
auto lazy(Scalar&& scalar) {
  return detail::as_lazy(static_cast<Scalar&&>(scalar));
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
