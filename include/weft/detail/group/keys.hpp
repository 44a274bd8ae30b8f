// The keys of a grouping, a join or a hash map, as a view of ordered keys.
#pragma once

#include <concepts>
#include <limits>
#include <type_traits>
#include <weft/detail/core/ordered_keys.hpp>
#include <weft/detail/views/view.hpp>

namespace weft::detail {

template <class Key>
struct checked_key : std::type_identity<Key> {
  static_assert(!std::same_as<Key, none>, "weft: give the __device__ lambda that makes the keys a return type");
  static_assert(column_key<Key> || std::same_as<Key, none>,
                "weft: keys to group, join or look up must be numbers, or tuples, pairs or arrays of numbers, of up to "
                "64 bytes; make those of a struct or an enum with views::transform");
};

template <class View>
using key_of_view = typename checked_key<value_t<View>>::type;

// Whether `To` holds every `From`, and orders them alike.
template <class To, class From>
inline constexpr bool holds_keys_of = std::same_as<To, From> || holds_all_of<To, From>;

template <ieee_real To, number From>
inline constexpr bool holds_keys_of<To, From> =
    integer<From> ? width_of<From> <= std::numeric_limits<To>::digits : real_number<From> && sizeof(From) <= sizeof(To);

template <tuple_like To, tuple_like From>
  requires same_size_tuples<To, From>
inline constexpr bool holds_keys_of<To, From> = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return (holds_keys_of<member_t<Index, To>, member_t<Index, From>> && ...);
}(member_indices<To>{});

// Tuples of different libraries convert member by member.
template <column_key Key, class Accessor, class Item>
WEFT_HOST_DEVICE Key as_key(const Item& item) {
  if constexpr (tuple_like<Key> && !std::same_as<Key, Item>) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return detail::tuple_of<Key>(detail::as_key<member_t<Index, Key>, Accessor>(detail::member<Index>(item))...);
    }(member_indices<Key>{});
  } else {
    return Accessor::template convert<Key>(item);
  }
}

template <column_key Key>
struct to_ordered_key {
  using accessor_result = ordered_key_t<Key>;

  template <class Accessor>
  WEFT_HOST_DEVICE accessor_result operator()(Accessor /*accessor*/, const auto& item) const {
    return detail::ordered_key_of(detail::as_key<Key, Accessor>(item));
  }
};

template <column_key Key, class View>
auto ordered_keys(const View& keys) {
  static_assert(
      holds_keys_of<Key, key_of_view<View>>,
      "weft: these keys do not all fit the type that they are compared with; convert them with views::transform");
  return detail::transformed(to_ordered_key<Key>{}, keys);
}

}  // namespace weft::detail
