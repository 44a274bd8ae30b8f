// The type in which a reduction or a scan accumulates.
#pragma once

#include <weft/common/number_traits.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/tuples.hpp>

namespace weft::detail {

// Stands for an initial value or an output that was not given, or a type that the host cannot see.
struct none {};

// `Base`, made wide enough for `Other` if both are numbers. Tuples of one kind widen member by member.
template <class Base, class Other>
struct wide_enough : std::type_identity<Base> {};

template <number Base, class Other>
struct wide_enough<Base, Other>
    : std::common_type<widened_t<Base>, widened_t<std::conditional_t<number<Other>, Other, Base>>> {};

template <template <class...> class Tuple, class... Members, class... Others>
  requires same_size_tuples<Tuple<Members...>, Tuple<Others...>>
struct wide_enough<Tuple<Members...>, Tuple<Others...>>
    : std::type_identity<Tuple<typename wide_enough<Members, Others>::type...>> {};

template <class Base, class... Others>
struct accumulator : std::type_identity<Base> {
  static_assert(!std::is_void_v<Base>,
                "weft: the host cannot see what this __device__ function returns; spell out its return type");
};

template <class Base, class Next, class... Rest>
struct accumulator<Base, Next, Rest...> : accumulator<typename wide_enough<Base, Next>::type, Rest...> {};

// `First`, or `Second` if that is `none`.
template <class First, class Second>
using first_given_t = std::conditional_t<std::same_as<First, none>, Second, First>;

// Numbers accumulate in the common type of all three. Other types accumulate in the first one that is given.
template <class Init, class In, class Out>
using accumulator_t = typename accumulator<first_given_t<Init, first_given_t<In, Out>>, In, Out>::type;

template <class T>
concept narrow_integer = integer<T> && sizeof(T) < sizeof(int);

// The type of a sum that has no initial value.
template <class T>
using sum_t = std::conditional_t<narrow_integer<widened_t<T>>, std::int64_t, widened_t<T>>;

}  // namespace weft::detail
