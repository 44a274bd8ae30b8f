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
  require_policy_fits<on_device, Policy>();
  if (std::size(range) != 0) {
    constexpr bool all_on_device = on_device && std::is_pointer_v<decltype(view)>;
    detail::for_each_pointer(view, [&](const void* part) { require_reachable<all_on_device>(policy, culprit, part); });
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

template <class T, class U>
void require_apart(argument culprit, const T* first, length n, const char* other_name, const U* other, length other_n) {
  const auto distance = reinterpret_cast<std::intptr_t>(first) - reinterpret_cast<std::intptr_t>(other);
  const bool apart = distance < 0 ? -distance / static_cast<std::intptr_t>(sizeof(T)) >= n.bound
                                  : distance / static_cast<std::intptr_t>(sizeof(U)) >= other_n.bound;
  if (apart || n.bound == 0 || other_n.bound == 0) return;
  reject(culprit, "overlaps `", other_name, "`: their ", n.bound, " and ", other_n.bound, " elements start ", distance,
         " bytes apart");
}

// Only the contiguous parts of views can be checked for overlap; the others pass.
template <class View, class Other>
void require_disjoint(argument culprit, const View& view, length n, const char* other_name, const Other& other,
                      length other_n) {
  detail::for_each_pointer(view, [&](const auto* part) {
    detail::for_each_pointer(other, [&](const auto* other_part) {
      detail::require_apart(culprit, part, n, other_name, other_part, other_n);
    });
  });
}

template <class Out, class In>
void require_in_place_or_disjoint(argument culprit, const Out& out, const char* in_name, const In& in, length n) {
  detail::for_each_pointer(out, [&](const auto* target) {
    detail::for_each_pointer(in, [&](const auto* source) {
      const bool in_place = static_cast<const void*>(target) == source && sizeof(*target) == sizeof(*source);
      if (!in_place) detail::require_apart(culprit, target, n, in_name, source, n);
    });
  });
}

}  // namespace weft::detail
