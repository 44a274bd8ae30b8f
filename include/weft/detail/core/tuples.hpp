// The members of the pairs, tuples and arrays of the standard library, libcu++ and Thrust.
#pragma once

#include <weft/common/descending_key.hpp>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Describes the members of a pair, a tuple or an array. A class derived from one is not treated as such, because it may
// have an order of its own.
template <class T>
struct members_of {};

template <template <class...> class Tuple, class... Members>
  requires(is_library_template<Tuple<Members...>>("tuple") || is_library_template<Tuple<Members...>>("pair"))
struct members_of<Tuple<Members...>> {
  static constexpr std::size_t count = sizeof...(Members);
  template <template <class> class Test>
  static constexpr bool any = (Test<std::remove_cvref_t<Members>>::value || ...);
};

template <template <class, std::size_t> class Array, class Member, std::size_t N>
  requires(is_library_template<Array<Member, N>>("array"))
struct members_of<Array<Member, N>> {
  using element = Member;
  static constexpr std::size_t count = N;
  template <template <class> class Test>
  static constexpr bool any = N > 0 && Test<std::remove_cv_t<Member>>::value;
};

template <class T>
concept tuple_like = requires { members_of<T>::count; };

template <class T>
concept array_like = requires { typename members_of<T>::element; };

template <class T>
concept standard_pair = tuple_like<T> && is_std_type<T>() && has_name<T>("pair");

template <class A, class B>
concept same_size_tuples = tuple_like<A> && tuple_like<B> && members_of<A>::count == members_of<B>::count;

// A kernel cannot call the members of std::array.
template <array_like Array>
WEFT_HOST_DEVICE auto* elements_of(const Array& array) {
  return reinterpret_cast<const typename members_of<Array>::element*>(&array);
}

// A kernel cannot call std::get, so the members of pairs and arrays are accessed directly.
template <std::size_t Index, tuple_like Tuple>
WEFT_HOST_DEVICE const auto& member(const Tuple& tuple) {
  if constexpr (array_like<Tuple>) {
    return detail::elements_of(tuple)[Index];
  } else if constexpr (!requires { tuple.second; }) {
    return get<Index>(tuple);
  } else if constexpr (Index == 0) {
    return tuple.first;
  } else {
    return tuple.second;
  }
}

template <std::size_t Index, tuple_like Tuple>
using member_t = std::remove_cvref_t<decltype(detail::member<Index>(std::declval<const Tuple&>()))>;

template <class T>
struct is_other_than_number : std::bool_constant<!number<T>> {};

template <class T>
concept tuple_of_numbers = tuple_like<T> && !members_of<T>::template any<is_other_than_number>;

// Whether `T` is a real, or has one among its members at any depth.
template <class T>
struct has_real : std::bool_constant<real_number<T>> {};

template <tuple_like T>
struct has_real<T> : std::bool_constant<members_of<T>::template any<detail::has_real>> {};

// Whether `T` is a wrapped number, or has one among its members at any depth.
template <class T>
struct has_wrapped_number : std::bool_constant<wrapped_number<T>> {};

template <tuple_like T>
struct has_wrapped_number<T> : std::bool_constant<members_of<T>::template any<detail::has_wrapped_number>> {};

// Whether `T` is a `descending_key`, or has one among its members at any depth.
template <class T>
struct has_descending_key : std::bool_constant<is_descending_key<T>> {};

template <tuple_like T>
struct has_descending_key<T> : std::bool_constant<members_of<T>::template any<detail::has_descending_key>> {};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
