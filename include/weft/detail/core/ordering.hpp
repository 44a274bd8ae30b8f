// Tells which comparators mean the default order of numbers, and gives that order as a comparator.
#pragma once

#include <weft/detail/core/column_keys.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/operators.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Whether a comparator compares keys as they are. One typed for anything else converts them first, which is another
// order.
template <class Compare, class Key>
inline constexpr bool compares_as = false;

template <template <class> class Compare, class Operand, class Key>
inline constexpr bool compares_as<Compare<Operand>, Key> = std::is_void_v<Operand> || std::same_as<Operand, Key>;

template <class Compare, class Key>
concept ascending_order =
    std::same_as<Compare, std::less<>> || (std::same_as<Compare, std::less<Key>> && !is_specialised<Compare>) ||
    std::same_as<Compare, std::ranges::less> || (compares_as<Compare, Key> && is_cccl_template<Compare>("less"));

template <class Compare, class Key>
concept descending_order =
    std::same_as<Compare, std::greater<>> || (std::same_as<Compare, std::greater<Key>> && !is_specialised<Compare>) ||
    std::same_as<Compare, std::ranges::greater> || (compares_as<Compare, Key> && is_cccl_template<Compare>("greater"));

template <class Compare, class Key>
concept natural_order = ascending_order<Compare, Key> || descending_order<Compare, Key>;

template <class Compare, class Key>
concept radix_order = radix_key<Key> && natural_order<Compare, Key>;

template <class Compare, class Key>
inline constexpr direction direction_of = descending_order<Compare, Key> ? direction::descending : direction::ascending;

// `<` on numbers, except that NaNs are equal to each other and greater than all else.
template <built_in_number A, built_in_number B>
WEFT_HOST_DEVICE bool number_before(A a, B b) {
  using T = std::common_type_t<A, B>;
  const T low = detail::cast_exactly<T>(a);
  const T high = detail::cast_exactly<T>(b);
  if constexpr (ieee_real<T>) {
    return detail::total_order_less(low, high);
  } else {
    return !detail::is_nan(low) && (detail::is_nan(high) || low < high);
  }
}

// The default order: `number_before` for numbers, lexicographic for tuples, reversed if either key is a
// `descending_key`, and `<` for all else. It also serves keys whose type the host cannot see. It converts both keys to
// `Operand` first, if the caller's comparator named that type.
template <direction Way, class Operand = void>
struct natural_before {
  using accessor_result = bool;

  template <class Accessor, class A, class B>
  WEFT_HOST_DEVICE bool operator()(Accessor accessor, const A& a, const B& b) const {
    if constexpr (!std::is_void_v<Operand> && !(std::same_as<A, Operand> && std::same_as<B, Operand>)) {
      return (*this)(accessor, Accessor::template convert<Operand>(a), Accessor::template convert<Operand>(b));
    } else if constexpr (Way == direction::ascending) {
      return is_less<Accessor>(a, b);
    } else if constexpr ((number<A> && number<B>) || same_size_tuples<A, B> || is_descending_key<A> ||
                         is_descending_key<B>) {
      return is_less<Accessor>(b, a);
    } else {
      const std::greater<> greater;
      return static_cast<bool>(Accessor::call(greater, a, b));
    }
  }

 private:
  // Tuples are compared from the member `Index` on.
  template <class Accessor, std::size_t Index = 0, class A, class B>
  WEFT_HOST_DEVICE static bool is_less(const A& a, const B& b) {
    if constexpr (number<A> && number<B>) {
      return detail::number_before(Accessor::template convert<widened_t<A>>(a),
                                   Accessor::template convert<widened_t<B>>(b));
    } else if constexpr (is_descending_key<A> || is_descending_key<B>) {
      return is_less<Accessor>(detail::without_direction(b), detail::without_direction(a));
    } else if constexpr (!same_size_tuples<A, B>) {
      const std::less<> less;
      return static_cast<bool>(Accessor::call(less, a, b));
    } else if constexpr (array_like<A> && array_like<B>) {
      for (std::size_t i = 0; i != members_of<A>::count; ++i) {
        if (is_less<Accessor>(detail::elements_of(a)[i], detail::elements_of(b)[i])) return true;
        if (is_less<Accessor>(detail::elements_of(b)[i], detail::elements_of(a)[i])) return false;
      }
      return false;
    } else if constexpr (Index + 1 == members_of<A>::count) {
      return is_less<Accessor>(detail::member<Index>(a), detail::member<Index>(b));
    } else if constexpr (compiling_for_device && column_key<A>) {
      // Comparing all the numbers costs a warp less than a branch on each would.
      const bool is_before = is_less<Accessor>(detail::member<Index>(a), detail::member<Index>(b));
      const bool is_after = is_less<Accessor>(detail::member<Index>(b), detail::member<Index>(a));
      const bool is_rest_before = is_less<Accessor, Index + 1>(a, b);
      return is_before | (!is_after & is_rest_before);
    } else {
      const auto& first = detail::member<Index>(a);
      const auto& second = detail::member<Index>(b);
      return is_less<Accessor>(first, second) ||
             (!is_less<Accessor>(second, first) && is_less<Accessor, Index + 1>(a, b));
    }
  }
};

// Whether `<` on `Key` is not a strict weak order, may be missing, or cannot be called in a kernel.
template <class Key>
concept needs_natural_order =
    has_real<Key>::value || has_wrapped_number<Key>::value || has_descending_key<Key>::value ||
    std::same_as<Key, none> || (tuple_like<Key> && column_key<Key>) || (tuple_of_numbers<Key> && is_std_type<Key>());

// The type in which a comparator such as std::less<float> compares, or void.
template <class Compare>
struct operand_of : std::type_identity<void> {};

template <template <class> class Compare, class Operand>
struct operand_of<Compare<Operand>> : std::type_identity<Operand> {};

// Returns the comparator that an algorithm should call in place of its caller's, to compare any of the `Keys`.
template <class... Keys, class Compare>
WEFT_HOST_DEVICE auto comparator_for(const Compare& compare) {
  using Operand = typename operand_of<Compare>::type;
  constexpr bool is_natural =
      std::is_void_v<Operand> ? (needs_natural_order<Keys> || ...) : needs_natural_order<Operand>;
  if constexpr (is_natural && natural_order<Compare, Operand>) {
    return natural_before<direction_of<Compare, Operand>, Operand>{};
  } else if constexpr (std::same_as<Compare, std::ranges::less>) {  // a kernel cannot call these two
    return std::less<>{};
  } else if constexpr (std::same_as<Compare, std::ranges::greater>) {
    return std::greater<>{};
  } else {
    return compare;
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
