// Dense matrices.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/memory/basic_matrix.hpp>
#include <weft/vector.hpp>

namespace weft {

/// A dense matrix in pageable host memory. It is row-major by default, and a range of its elements in storage order.
template <class T>
using host_matrix = detail::basic_matrix<T, detail::host_memory>;

#ifdef WEFT_HAS_CUDA_RUNTIME
/// A dense matrix in GPU memory. It is row-major by default, and a range of its elements in storage order.
template <class T>
using device_matrix = detail::basic_matrix<T, detail::device_memory>;

/// A dense matrix in pinned (page-locked) host memory, which every policy can reach. It is row-major by default.
template <class T>
using pinned_matrix = detail::basic_matrix<T, detail::pinned_memory>;

/// A dense matrix in managed (unified) memory, which every policy can reach. It is row-major by default.
template <class T>
using managed_matrix = detail::basic_matrix<T, detail::managed_memory>;
#endif

/// Returns a matrix in the memory that `policy` works on, ordered on its stream and allocated from its resource. The
/// options are `no_init` or a range of elements in storage order, and then a layout. Waits only to copy elements from
/// the host or another stream. Throws std::invalid_argument for a negative extent or a wrong number of elements, and
/// std::bad_alloc.
template <class T, detail::policy_with_memory Policy, class... Options>
auto make_matrix(const Policy& policy, std::int64_t rows, std::int64_t cols, const Options&... options) {
  return detail::basic_matrix<T, typename Policy::memory_type>(memory_of(policy), rows, cols, options...);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
