// Describes the types that are numbers. Every algorithm takes their order, accumulator and conversions from here.
//
// The description depends neither on the C++ dialect nor on CUDA's __CUDA_NO_* macros.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/built_in_numbers.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/type_names.hpp>

namespace weft {

/// The bits of a float of one or two bytes: a sign, an exponent with the usual bias, and a fraction, as in IEEE 754.
/// Without infinities, only the pattern of all ones is a NaN. One-byte formats saturate on overflow, as CUDA's do.
struct float_format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;
};

namespace detail {

// Returns the format of a small float of CUDA, PyTorch, Eigen or CUTLASS, and {0, 0} for any other type.
template <class T>
WEFT_HOST_DEVICE consteval float_format known_format() {
  const name_view name = template_name<T>();
  if (name == "__half" || name == "c10::Half" || name == "Eigen::half" || name == "cutlass::half_t") return {5, 10};
  if (name == "__nv_bfloat16" || name == "c10::BFloat16" || name == "Eigen::bfloat16" || name == "cutlass::bfloat16_t")
    return {8, 7};
  if (name == "__nv_fp8_e5m2") return {5, 2};
  return name == "__nv_fp8_e4m3" ? float_format{4, 3, false} : float_format{0, 0};
}

template <class T>
concept small_class = std::is_class_v<T> && sizeof(T) <= 2;

template <class T>
concept known_float =
    small_class<T> && 1 + known_format<T>().exponent_bits + known_format<T>().fraction_bits == width_of<T>;

// A small class that converts to and from float. It must declare `operator float` itself, because a class that converts
// to an integer is convertible to float too.
template <class T>
concept float_wrapper = small_class<T> && !known_float<T> && std::is_constructible_v<T, float> &&
                        requires(const T& value) { value.operator float(); };

template <class T>
struct default_number_traits {};

template <built_in_number T>
struct default_number_traits<T> {
  using accumulator = T;
};

template <known_float T>
struct default_number_traits<T> {
  using accumulator = float;
  static constexpr float_format format = known_format<T>();
};

template <float_wrapper T>
struct default_number_traits<T> {
  using accumulator = float;
};

}  // namespace detail

/// Specialise this to make a type of your own a number. `accumulator` names the built-in type in which weft adds and
/// compares it, and to and from which it converts. A small float may also give its `float_format` as `format`: weft
/// then converts its bits, sorts it by radix, and multiplies it on tensor cores. An empty specialisation says that a
/// type is not a number.
template <class T>
struct number_traits : detail::default_number_traits<T> {};

namespace detail {

template <class T>
concept number = built_in_number<typename number_traits<std::remove_cv_t<T>>::accumulator>;

// A number that is not a built-in type, such as half.
template <class T>
concept wrapped_number = number<T> && !built_in_number<T>;

template <class T>
concept formatted_float = wrapped_number<T> && requires { number_traits<std::remove_cv_t<T>>::format; };

template <formatted_float T>
inline constexpr float_format format_of = number_traits<std::remove_cv_t<T>>::format;

// Half or bfloat16, from any library.
template <class T>
concept short_float = formatted_float<T> && sizeof(T) == 2 && format_of<T>.has_infinity &&
                      (format_of<T>.exponent_bits == 5 || format_of<T>.exponent_bits == 8);

template <class T>
concept half_float = short_float<T> && format_of<T>.exponent_bits == 5;

// The accumulator of a wrapped number. Any other type is unchanged.
template <class T>
struct widened : std::type_identity<T> {};

template <wrapped_number T>
struct widened<T> : std::type_identity<typename number_traits<std::remove_cv_t<T>>::accumulator> {};

template <class T>
using widened_t = typename widened<T>::type;

template <class T>
concept real_number = number<T> && !integer<widened_t<T>>;

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
