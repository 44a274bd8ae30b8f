// Finds the arrays that the iterator adaptors of Thrust, libcu++ and the standard library read.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/tuples.hpp>

namespace weft::detail {

// An iterator that dereferences its `base()`. Some others, such as a counting iterator, have a `base()` but do not.
template <class Iterator>
concept adaptor =
    requires(const Iterator& it) { requires random_access<std::remove_cvref_t<decltype(it.base())>>; } &&
    (is_library_template<Iterator>("reverse_iterator") || is_library_template<Iterator>("move_iterator") ||
     is_cccl_template<Iterator>("transform_iterator") || is_cccl_template<Iterator>("transform_output_iterator") ||
     is_cccl_template<Iterator>("transform_input_output_iterator") ||
     is_cccl_template<Iterator>("permutation_iterator") || is_cccl_template<Iterator>("strided_iterator"));

// Calls `visit(pointer)` for each array that `it` reads, with a pointer to the element or to its neighbour.
template <class Iterator, class Visit>
void for_each_pointer(const Iterator& it, const Visit& visit) {
  const auto in_each = [&]<class Tuple>(const Tuple& parts) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      (detail::for_each_pointer(detail::member<Index>(parts), visit), ...);
    }(std::make_index_sequence<members_of<Tuple>::count>{});
  };
  if constexpr (contiguous<Iterator>) {
    visit(detail::unwrap(it));
  } else if constexpr (adaptor<Iterator>) {
    detail::for_each_pointer(it.base(), visit);
  } else if constexpr (requires { requires tuple_like<std::remove_cvref_t<decltype(it.get_iterator_tuple())>>; }) {
    in_each(it.get_iterator_tuple());
  } else if constexpr (requires { requires tuple_like<std::remove_cvref_t<decltype(it.__iterators())>>; }) {
    in_each(it.__iterators());  // cuda::zip_iterator has no public accessor
  }
}

}  // namespace weft::detail
