// Finds the raw pointer behind an iterator, and tells whether its type alone shows that it points into GPU memory.
#pragma once

#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class Iterator>
concept own_device_iterator = Iterator::space == memory_space::device;

template <class Iterator>
concept device_iterator_type = own_device_iterator<Iterator> || own_device_iterator<typename Iterator::iterator_type> ||
                               Iterator::reads_device_memory ||
                               is_cccl_template<typename std::iterator_traits<Iterator>::reference>("device_reference");

// The value type behind a proxy reference. `x[i]` of a device container refers to memory that a call may overwrite, so
// an argument that is passed that way is read before the call starts.
template <class T>
struct plain_type : std::type_identity<T> {};

template <class T>
class device_reference;

template <class T>
struct plain_type<device_reference<T>> : std::remove_const<T> {};

template <class T>
  requires(is_cccl_template<T>("device_reference"))
struct plain_type<T> : std::type_identity<typename T::value_type> {};

template <class T>
using plain_t = typename plain_type<T>::type;

template <class T>
WEFT_HOST_DEVICE std::conditional_t<std::is_same_v<T, plain_t<T>>, const T&, plain_t<T>> plain(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the call
}

// Returns a raw pointer if the elements are contiguous, the view behind a lazy range, and otherwise the iterator
// itself.
WEFT_DETAIL_DESTROYS_VALUES
template <random_access Iterator>
WEFT_HOST_DEVICE auto unwrap(Iterator it) {
  if constexpr (std::is_pointer_v<Iterator>) {  // NOLINT(bugprone-branch-clone): it must come before the others
    return it;
  } else if constexpr (requires { it.lazy_view(); }) {
    return it.lazy_view();
  } else if constexpr (own_device_iterator<Iterator>) {
    return it.get();
  } else if constexpr (is_cccl_template<Iterator>("heterogeneous_iterator")) {
    // The iterator of cuda::buffer is one pointer, which only a kernel can ask it for.
    static_assert(sizeof(Iterator) == sizeof(typename Iterator::pointer));
    return detail::from_bytes<typename Iterator::pointer>(&it);
  } else if constexpr (requires { try_unwrap_contiguous_iterator(it); }) {
    return try_unwrap_contiguous_iterator(it);  // Thrust's, found by argument-dependent lookup
  } else if constexpr (std::contiguous_iterator<Iterator> && requires { it.operator->(); }) {
    return detail::unwrap(it.operator->());
  } else {
    return it;
  }
}

template <class Iterator>
concept contiguous = random_access<Iterator> && std::is_pointer_v<decltype(detail::unwrap(std::declval<Iterator>()))>;

template <class Range>
concept contiguous_range = input_range<Range> && contiguous<iterator_t<Range>>;

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
