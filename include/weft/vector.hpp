// Vectors and scalars.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/execution.hpp>
#include <weft/memory/basic_scalar.hpp>
#include <weft/memory/basic_vector.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/detail/cuda/memory/mapped_memory.hpp>
#include <weft/memory/placement.hpp>
#endif

namespace weft {

template <class T>
using host_vector = detail::basic_vector<T, detail::host_memory>;

template <class T>
using host_scalar = detail::basic_scalar<T, detail::host_memory>;

#ifdef WEFT_HAS_CUDA_RUNTIME
template <class T>
using device_vector = detail::basic_vector<T, detail::device_memory>;

template <class T>
using device_scalar = detail::basic_scalar<T, detail::device_memory>;

/// In host memory that the GPU can reach, so copies of it do not wait.
template <class T>
using pinned_vector = detail::basic_vector<T, detail::pinned_memory>;

template <class T>
using pinned_scalar = detail::basic_scalar<T, detail::pinned_memory>;

/// In memory that moves to whichever side uses it. See `prefetch`.
template <class T>
using managed_vector = detail::basic_vector<T, detail::managed_memory>;
#endif

/// A vector of the kind that `policy` works on, ordered on its stream and allocated from its resource. It holds
/// `count` times `value`, which may be `no_init`. Does not wait.
template <class T, detail::policy_with_memory Policy, class Value = T>
  requires std::same_as<Value, no_init_t> || std::convertible_to<Value, T>
auto make_vector(const Policy& policy, std::size_t count = 0, const Value& value = Value()) {
  detail::basic_vector<T, typename Policy::memory_type> vector(memory_of(policy));
  vector.resize(count, value);
  return vector;
}

/// The same, with a copy of `values`, converted to `T` if that is given. Waits if the values come from the host.
template <class T = void, detail::policy_with_memory Policy, input_range Range>
auto make_vector(const Policy& policy, const Range& values) {
  using element = std::conditional_t<std::is_void_v<T>, detail::range_value_t<const Range>, T>;
  auto vector = weft::make_vector<element>(policy, 0, no_init);
  vector.assign_range(values);
  return vector;
}

/// A scalar of the kind that `policy` works on, to pass to `into`. Does not wait.
template <class T, detail::policy_with_memory Policy>
auto make_scalar(const Policy& policy, const T& value = T()) {
  return detail::basic_scalar<T, typename Policy::memory_type>(value, memory_of(policy));
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
