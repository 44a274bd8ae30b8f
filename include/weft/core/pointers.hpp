// Finds the raw pointer behind an iterator, and tells whether its type alone says that it points at the GPU.
#pragma once

#include <iterator>
#include <memory>
#include <type_traits>
#include <weft/core/cccl_names.hpp>
#include <weft/core/concepts.hpp>

namespace weft::detail {

template <class Iterator>
concept own_device_iterator = Iterator::space == memory_space::device;

template <class Iterator>
concept device_iterator_type = own_device_iterator<Iterator> || Iterator::reads_device_memory ||
                               is_cccl_template<typename std::iterator_traits<Iterator>::reference>("device_reference");

// A raw pointer if the elements are contiguous, the view behind a lazy range, and the iterator itself otherwise.
template <random_access Iterator>
auto unwrap(Iterator it) {
  if constexpr (requires { it.lazy_view(); }) {
    return it.lazy_view();
  } else if constexpr (own_device_iterator<Iterator>) {
    return it.get();
  } else if constexpr (requires { try_unwrap_contiguous_iterator(it); }) {
    return try_unwrap_contiguous_iterator(it);  // Thrust's, found by argument-dependent lookup
  } else if constexpr (std::contiguous_iterator<Iterator>) {
    return std::to_address(it);
  } else {
    return it;
  }
}

template <class Iterator>
concept contiguous = random_access<Iterator> && std::is_pointer_v<decltype(detail::unwrap(std::declval<Iterator>()))>;

}  // namespace weft::detail
