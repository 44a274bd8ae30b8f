// The operator of a grouping whose values are zipped: one for each column.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/operators.hpp>
#include <weft/detail/core/standard.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A recursive list, since a kernel cannot use std::tuple. Its last operator applies to all further columns.
template <class First, class... Rest>
struct operator_list {
  mutable First first;
  operator_list<Rest...> rest;
};

template <class Last>
struct operator_list<Last> {
  mutable Last first;
};

template <class First, class... Rest>
operator_list<First, Rest...> list_of(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return {first};
  } else {
    return {first, detail::list_of(rest...)};
  }
}

template <std::size_t Index, class... Ops>
WEFT_HOST_DEVICE auto& operator_at(const operator_list<Ops...>& list) {
  if constexpr (Index == 0 || sizeof...(Ops) == 1) {
    return list.first;
  } else {
    return detail::operator_at<Index - 1>(list.rest);
  }
}

template <tuple_like T, class List>
struct by_column {
  using accessor_result = T;
  List operators;

  template <class Accessor>
  WEFT_HOST_DEVICE T operator()(Accessor /*accessor*/, const T& left, const T& right) const {
    return combine<Accessor>(left, right, std::make_index_sequence<members_of<T>::count>{});
  }

 private:
  template <class Accessor, std::size_t... Index>
  WEFT_HOST_DEVICE T combine(const T& left, const T& right, std::index_sequence<Index...> /*columns*/) const {
    return detail::tuple_of<T>(Accessor::template convert<member_t<Index, T>>(Accessor::call(
        detail::operator_at<Index>(operators), detail::member<Index>(left), detail::member<Index>(right)))...);
  }
};

// These mean nothing for a whole tuple, so one of them applies to each column.
template <class Op>
concept arithmetic_operator = is_instance_of_any<Op, std::plus, std::multiplies, std::bit_and, std::bit_or,
                                                 std::bit_xor, std::logical_and, std::logical_or> ||
                              is_cccl_template<Op>("plus") || is_cccl_template<Op>("multiplies");

// Returns the operator on values of type `T`, from those that a call was given: none, one, or one for each column,
// which may come in a tuple.
template <class T, class... Ops>
auto group_operator(const Ops&... ops) {
  if constexpr (sizeof...(Ops) == 0) {
    return detail::group_operator<T>(std::plus<>{});
  } else if constexpr (sizeof...(Ops) == 1 && (tuple_like<Ops> && ...)) {
    return [&]<class Tuple, std::size_t... Index>(const Tuple& tuple, std::index_sequence<Index...>) {
      static_assert(tuple_like<T>, "weft: a tuple of operators needs values that are zipped");
      static_assert(sizeof...(Index) == members_of<T>::count, "weft: give one operator for each column of the values");
      return by_column<T, operator_list<member_t<Index, Tuple>...>>{detail::list_of(detail::member<Index>(tuple)...)};
    }(ops..., std::make_index_sequence<(members_of<Ops>::count + ...)>{});
  } else if constexpr (sizeof...(Ops) == 1 && !(tuple_like<T> && (arithmetic_operator<Ops> && ...))) {
    return (ops, ...);
  } else {
    static_assert(tuple_like<T>, "weft: several operators need values that are zipped");
    static_assert(sizeof...(Ops) == 1 || sizeof...(Ops) == members_of<T>::count,
                  "weft: give one operator for each column of the values");
    return by_column<T, operator_list<Ops...>>{detail::list_of(ops...)};
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
