// Replaces the proxy references of device containers by plain ones, which is what a user's function expects.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <weft/detail/core/pointers.hpp>

namespace weft::detail::device {

template <class Reference>
inline constexpr bool has_proxy = !std::is_same_v<plain_t<Reference>, Reference>;

// What the zip iterators of Thrust and libcu++ refer to.
template <template <class...> class Tuple, class... Members>
  requires(is_cccl_template<Tuple<Members...>>("tuple") ||
           is_cccl_template<Tuple<Members...>>("tuple_of_iterator_references"))
inline constexpr bool has_proxy<Tuple<Members...>> = (has_proxy<Members> || ...);

// A struct lets the two functions call each other.
struct proxies {
  template <class Reference>
  __device__ static decltype(auto) remove(std::type_identity_t<Reference>& reference) {
    if constexpr (!has_proxy<Reference>) {
      return static_cast<Reference>(reference);
    } else if constexpr (requires { reference.address(); }) {
      return *reference.address();
    } else if constexpr (requires { (&reference).get(); }) {
      return *(&reference).get();
    } else {
      return remove_from_members(reference);
    }
  }

  template <template <class...> class Tuple, class... Members>
  __device__ static auto remove_from_members(Tuple<Members...>& tuple) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Tuple<decltype(remove<Members>(get<Index>(tuple)))...>(remove<Members>(get<Index>(tuple))...);
    }(std::index_sequence_for<Members...>{});
  }
};

// Returns `iterator[i]`, with no proxy in it.
template <class Iterator>
__device__ decltype(auto) dereference(const Iterator& iterator, std::ptrdiff_t i) {
  using Reference = decltype(iterator[i]);
  if constexpr (has_proxy<Reference>) {
    Reference reference = iterator[i];
    return proxies::remove<Reference>(reference);
  } else {
    return iterator[i];
  }
}

}  // namespace weft::detail::device
