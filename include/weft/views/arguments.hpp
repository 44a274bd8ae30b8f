// Checks the ranges that a public call was given, and turns them into views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>
#include <weft/core/concepts.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/into.hpp>
#include <weft/core/length.hpp>
#include <weft/core/pointers.hpp>
#include <weft/execution.hpp>
#include <weft/views/view.hpp>

namespace weft::detail {

// The range that an iterator form hands to its range form.
template <random_access Iterator>
class counted_range {
 public:
  counted_range(Iterator first, std::int64_t count) : first_(first), count_(count) {}
  [[nodiscard]] Iterator begin() const { return first_; }
  [[nodiscard]] Iterator end() const { return first_ + count_; }
  [[nodiscard]] std::int64_t size() const { return count_; }

 private:
  Iterator first_;
  std::int64_t count_;
};

template <random_access Iterator>
counted_range<Iterator> between(const char* call, Iterator first, Iterator last) {
  const auto count = static_cast<std::int64_t>(last - first);
  if (count < 0) reject({call, "last"}, "lies ", -count, " elements before `first`");
  return {first, count};
}

template <input_range Range>
length length_of(const Range& range) {
  return {static_cast<std::int64_t>(std::size(range))};
}

template <bool KnownOnDevice, execution_policy Policy>
constexpr void require_policy_fits() {
  static_assert(!KnownOnDevice || cuda_policy<Policy>,
                "weft: a host policy cannot reach a device container; use weft::gpu, or copy it with to_host()");
}

// Refuses memory that the policy cannot reach: while compiling if the type tells, and by asking CUDA otherwise.
template <bool KnownOnDevice, execution_policy Policy>
void require_reachable(const Policy& policy, argument culprit, const void* address) {
  require_policy_fits<KnownOnDevice, Policy>();
  if (address == nullptr) reject(culprit, "is a null pointer");
  if (!KnownOnDevice && !memory_of(policy).reaches(address)) {
    reject(culprit, "is in host memory that the GPU cannot reach; copy it to a weft::device_vector");
  }
}

template <execution_policy Policy, input_range Range>
auto view_of(const Policy& policy, argument culprit, Range& range) {
  constexpr bool on_device = device_iterator_type<iterator_t<Range>>;
  const auto view = detail::unwrap(std::begin(range));
  if constexpr (std::is_pointer_v<decltype(view)>) {
    if (std::size(range) != 0) require_reachable<on_device>(policy, culprit, view);
  } else {
    require_policy_fits<on_device, Policy>();
  }
  return view;
}

template <execution_policy Policy, input_range Range>
bool may_be_on_host(const Policy& /*policy*/, Range& range) {
  const void* address = detail::unwrap(std::begin(range));
  return !device_iterator_type<iterator_t<Range>> && address != nullptr &&
         Policy::memory_type::is_unknown_to_cuda(address);
}

template <class A, class B>
concept same_contiguous =
    contiguous<iterator_t<A>> && contiguous<iterator_t<B>> && std::is_same_v<range_value_t<A>, range_value_t<B>>;

template <input_range Range>
void require_room(argument culprit, const Range& range, length needed) {
  const std::int64_t size = length_of(range).bound;
  if (size < needed.bound) reject(culprit, "has ", size, " elements, but needs ", needed.bound);
}

template <execution_policy Policy, output_range Range>
auto output_view_of(const Policy& policy, argument culprit, Range& range, length needed) {
  static_assert(!std::is_same_v<iterator_t<Range>, std::vector<bool>::iterator>,
                "weft: std::vector<bool> packs bits, so threads cannot write it; use weft::host_vector<bool>");
  detail::require_room(culprit, range, needed);
  return detail::view_of(policy, culprit, range);
}

template <input_range Range>
void require_same_length(argument culprit, const Range& range, const char* other_name, length other) {
  const std::int64_t size = length_of(range).bound;
  if (size != other.bound) reject(culprit, "has ", size, " elements, but `", other_name, "` has ", other.bound);
}

template <execution_policy Policy, class T, bool OnDevice>
void require_writable(const Policy& policy, const char* call, stored<T, OnDevice> result) {
  require_reachable<OnDevice>(policy, {call, "into"}, result.target);
}

void require_writable(const execution_policy auto& /*policy*/, const char* /*call*/, returned /*result*/) {}

// Only contiguous views can be checked for overlap; the others pass.
template <class View, class Other>
void require_disjoint(argument culprit, View view, const char* other_name, Other other, length n) {
  if constexpr (std::is_pointer_v<View> && std::is_pointer_v<Other>) {
    const auto distance = reinterpret_cast<std::intptr_t>(view) - reinterpret_cast<std::intptr_t>(other);
    const auto element_size = static_cast<std::intptr_t>(distance < 0 ? sizeof(*view) : sizeof(*other));
    if ((distance < 0 ? -distance : distance) / element_size < n.bound) {
      reject(culprit, "overlaps `", other_name, "`: their ", n.bound, " elements start ", distance, " bytes apart");
    }
  }
}

template <class Out, class In>
void require_in_place_or_disjoint(argument culprit, Out out, const char* in_name, In in, length n) {
  if constexpr (std::is_pointer_v<Out> && std::is_pointer_v<In>) {
    if (static_cast<const void*>(out) == in && sizeof(*out) == sizeof(*in)) return;
  }
  detail::require_disjoint(culprit, out, in_name, in, n);
}

}  // namespace weft::detail
