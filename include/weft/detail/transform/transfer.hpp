// Copies between the host's memory and the GPU's.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/memory/host_memory.hpp>
#include <weft/detail/transform/map.hpp>

namespace weft::detail {

template <class A, class B>
concept same_contiguous =
    contiguous<iterator_t<A>> && contiguous<iterator_t<B>> && std::is_same_v<range_value_t<A>, range_value_t<B>>;

struct read_length {
  using accessor_result = std::int64_t;
  length n;
  WEFT_HOST_DEVICE std::int64_t operator()(auto /*accessor*/, std::int64_t /*i*/) const { return n.read(); }
};

template <cuda_policy Policy>
length wait_for_length(const Policy& policy, length n) {
  return {detail::front(policy, detail::transformed(read_length{n}, index_view{0}), returned{})};
}

// Copies with cudaMemcpyAsync and returns true, or does nothing and returns false if a kernel should copy. The copy
// engines leave the SMs to other streams, and only they can reach pageable host memory.
template <cuda_policy Policy, input_range In, output_range Out>
bool try_transfer(const checks<Policy>& check, const In& in, Out& out) {
  const Policy& policy = check.policy();
  const auto* from = detail::unwrap(detail::begin_of(in));
  auto* to = detail::unwrap(detail::begin_of(out));
  const auto memory = memory_of(policy);
  const auto route =
      memory.classify_copy(device_iterator_type<iterator_t<const In>>, from, device_iterator_type<iterator_t<Out>>, to);
  if (!route.is_pageable && (!route.crosses || has_stored_length<In>)) return false;

  length n = check.checked_length(in);
  detail::require_min_length({"copy", "out"}, out, n);
  detail::require_disjoint<aliasing::in_place>({"copy", "out"}, to, n, "in", from, n);
  if constexpr (has_stored_length<In>) {
    if (memory.is_recording()) return false;
    n = detail::wait_for_length(policy, n);
  }
  if (n.bound == 0) return true;
  check.memory()->add_if_tracked(from);
  check.memory()->add_if_tracked(to);
  if (route.is_pageable) check.memory()->add_pageable();
  memory.start_transfer(to, from, n.bound * sizeof(*from));
  return true;
}

// Whether `Test` holds for a type, or for any of its template arguments at any depth.
template <template <class> class Test, class T>
inline constexpr bool mentions = Test<T>::value;

template <template <class> class Test, template <class...> class Template, class... Arguments>
inline constexpr bool mentions<Test, Template<Arguments...>> =
    Test<Template<Arguments...>>::value || (mentions<Test, Arguments> || ...);

template <class T>
struct is_for_device_only
    : std::bool_constant<own_device_iterator<T> || is_cccl_template<T>("device_ptr") || is_device_lambda<T>> {};

template <class T>
struct calls_a_function
    : std::bool_constant<template_name<T>().contains("transform") || template_name<T>().contains("tabulate") ||
                         template_name<T>().contains("callback_view")> {};

template <class T>
struct is_host_containers_iterator
    : std::bool_constant<template_name<T>().contains("normal_iterator") || has_name<T>("__wrap_iter")> {};

// Whether a range may lie in pageable memory, and the host can then evaluate it. A function may be for kernels only, so
// the host calls one only where Thrust would: over a host container.
template <class Range, class Iterator = iterator_t<Range>,
          class View = decltype(detail::view_at(std::declval<Iterator>()))>
concept may_be_on_host =
    !device_iterator_type<Iterator> && !mentions<is_for_device_only, View> && !holds_objects<View> &&
    (!mentions<calls_a_function, View> || mentions<is_host_containers_iterator, View>);

// Finds whether any array of a view lies in pageable host memory.
template <class Memory>
struct pageable_test {
  bool& found;

  void operator()(const auto* first, std::int64_t count, access_pattern /*pattern*/) const {
    found |= count > 0 && first != nullptr && Memory::classify_copy(false, first, true, first).is_pageable;
  }

  // A user may offset an iterator past either end of its array, and take care not to read there.
  template <class Iterator>
  void operator()(const Iterator& first, std::int64_t count) const {
    detail::for_each_pointer(first + count / 2, [&]<class T>(T* pointer) {
      bool is_here = false;
      bool is_before = false;
      pageable_test{is_here}(pointer, count, {});
      if (is_here) pageable_test{is_before}(reinterpret_cast<const char*>(pointer) - 1, count, {});
      found |= is_before;
    });
  }
};

template <cuda_policy Policy, input_range Range>
bool is_pageable(const Policy& policy, Range& range, std::int64_t n) {
  bool found = false;
  detail::for_each_array(detail::view_at(detail::begin_of(range)), n,
                         pageable_test<typename Policy::memory_type>{found});
  return found && !memory_of(policy).is_recording();
}

// Copies through buffers and returns true, if either range is in pageable host memory. The host evaluates that range,
// and a kernel the other.
template <cuda_policy Policy, input_range In, output_range Out>
bool try_staged_copy(const checks<Policy>& check, const In& in, Out& out) {
  const Policy& policy = check.policy();
  const std::int64_t bound = detail::length_of(in).bound;
  detail::require_min_length({check.call(), "out"}, out, detail::length_of(in));
  const bool reads_host = may_be_on_host<const In> && detail::is_pageable(policy, in, bound);
  const bool writes_host = may_be_on_host<Out> && detail::is_pageable(policy, out, bound);
  if (!reads_host && !writes_host) return false;

  length n = check.checked_length(in);
  if constexpr (has_stored_length<In>) n = detail::wait_for_length(policy, n);
  const counted_range source(detail::begin_of(in), n.bound);
  const counted_range target(detail::begin_of(out), n.bound);
  using T = first_given_t<range_value_t<const In>, range_value_t<Out>>;
  const checks on_host(seq, check.call());
  const auto host_copy = detail::scratch<T>(seq, n.bound);
  const auto device_copy = detail::scratch<T>(policy, reads_host && writes_host ? 0 : n.bound);
  const auto bytes = device_copy.size() * sizeof(T);
  policy.synchronize();
  if (!reads_host) {
    detail::map(policy, check.input("in", source).view, device_copy.data(), n);
    memory_of(policy).start_transfer(host_copy.data(), device_copy.data(), bytes);
    policy.synchronize();
  } else if constexpr (may_be_on_host<const In>) {
    detail::map(seq, on_host.input("in", source).view, host_copy.data(), n);
  }
  if (!writes_host) {
    const auto checked = check.output("out", target);
    memory_of(policy).start_transfer(device_copy.data(), host_copy.data(), bytes);
    detail::map(policy, device_copy.data(), checked.view, n);
    policy.synchronize();
  } else if constexpr (may_be_on_host<Out>) {
    detail::map(seq, host_copy.data(), on_host.output("out", target).view, n);
  }
  return true;
}

template <class In, class Out, class T = first_given_t<range_value_t<const In>, range_value_t<Out>>>
concept can_stage_copy =
    (may_be_on_host<const In> || may_be_on_host<Out>) && bytewise_copyable<T> && !std::is_same_v<T, none>;

}  // namespace weft::detail
