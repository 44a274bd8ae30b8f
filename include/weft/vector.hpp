// Vectors and scalars.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>
#include <weft/execution.hpp>
#include <weft/memory/basic_scalar.hpp>
#include <weft/memory/basic_vector.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/detail/cuda/memory/mapped_memory.hpp>
#include <weft/memory/placement.hpp>
#endif

namespace weft {

/// A vector in pageable host memory, with std::vector's interface. Elements must be copyable as bytes.
template <class T>
using host_vector = detail::basic_vector<T, detail::host_memory>;

/// One value in pageable host memory, to pass to `into` under a host policy.
template <class T>
using host_scalar = detail::basic_scalar<T, detail::host_memory>;

#ifdef WEFT_HAS_CUDA_RUNTIME
/// A vector in GPU memory, with std::vector's interface. Elements must be copyable as bytes. Each access to an element
/// from the host is a copy that waits. Its members wait, unless `make_vector` has ordered it on a policy's stream.
template <class T>
using device_vector = detail::basic_vector<T, detail::device_memory>;

/// One value in GPU memory. Pass it to `into` to receive a result without waiting. `value()` waits and reads it.
template <class T>
using device_scalar = detail::basic_scalar<T, detail::device_memory>;

/// A vector in pinned (page-locked) host memory, which every policy can reach and `weft::copy` copies without waiting.
/// Call `synchronize()` before the host uses its `data()` or iterators.
template <class T>
using pinned_vector = detail::basic_vector<T, detail::pinned_memory>;

/// One value in pinned (page-locked) host memory, which every policy can reach. `value()` waits and reads it.
template <class T>
using pinned_scalar = detail::basic_scalar<T, detail::pinned_memory>;

/// A vector in managed (unified) memory, whose pages migrate to the processor that uses them; see `prefetch`. Call
/// `synchronize()` before the host uses its `data()` or iterators.
template <class T>
using managed_vector = detail::basic_vector<T, detail::managed_memory>;
#endif

/// Returns a vector of `count` copies of `value`, which may be `no_init`, in the memory that `policy` works on. It is
/// ordered on the policy's stream and allocated from its resource, and both must outlive it. Does not wait. Throws
/// std::bad_alloc.
template <class T, detail::policy_with_memory Policy, class Value = T>
  requires std::same_as<Value, no_init_t> || std::convertible_to<Value, T>
auto make_vector(const Policy& policy, std::size_t count = 0, const Value& value = Value()) {
  detail::basic_vector<T, typename Policy::memory_type> vector(memory_of(policy));
  vector.resize(count, value);
  return vector;
}

/// Returns a copy of `values`, converted to `T` if that is given, in the memory that `policy` works on. It is ordered
/// on the policy's stream and allocated from its resource, and both must outlive it. Waits, unless the values are a
/// device container of that type on that stream. Throws std::bad_alloc.
template <class T = void, detail::policy_with_memory Policy, input_range Range>
auto make_vector(const Policy& policy, const Range& values) {
  using element = std::conditional_t<std::is_void_v<T>, detail::range_value_t<const Range>, T>;
  auto vector = weft::make_vector<element>(policy, 0, no_init);
  vector.assign_range(values);
  return vector;
}

/// Returns a scalar that holds `value` in the memory that `policy` works on, to pass to `into`. It is ordered on the
/// policy's stream and allocated from its resource, and both must outlive it. Does not wait. Throws std::bad_alloc.
template <class T, detail::policy_with_memory Policy>
auto make_scalar(const Policy& policy, const T& value = T()) {
  return detail::basic_scalar<T, typename Policy::memory_type>(value, memory_of(policy));
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
