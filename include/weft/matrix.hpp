// Dense matrices.
#pragma once

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/memory/basic_matrix.hpp>
#include <weft/vector.hpp>

namespace weft {

template <class T>
using host_matrix = detail::basic_matrix<T, detail::host_memory>;

#ifdef WEFT_HAS_CUDA_RUNTIME
template <class T>
using device_matrix = detail::basic_matrix<T, detail::device_memory>;

template <class T>
using pinned_matrix = detail::basic_matrix<T, detail::pinned_memory>;

template <class T>
using managed_matrix = detail::basic_matrix<T, detail::managed_memory>;
#endif

/// A matrix of the kind that `policy` works on, ordered on its stream. After the shape it takes what a matrix's
/// constructor takes: optionally `no_init` or a range of elements, and then optionally a layout.
template <class T, detail::policy_with_memory Policy, class... Options>
auto make_matrix(const Policy& policy, std::int64_t rows, std::int64_t cols, const Options&... options) {
  return detail::basic_matrix<T, typename Policy::memory_type>(memory_of(policy), rows, cols, options...);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
