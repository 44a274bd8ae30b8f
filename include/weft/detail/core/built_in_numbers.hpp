// Traits of the built-in integers and reals, including 128-bit integers in any C++ dialect.
#pragma once

#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

// NVRTC has them only with --device-int128.
#if defined(__CUDACC_RTC__) && !defined(__CUDACC_RTC_INT128__)
using int128 = std::int64_t;
using uint128 = std::uint64_t;
#else
using int128 = __int128_t;
using uint128 = __uint128_t;
#endif

// std::integral accepts 128-bit integers only in the GNU dialect.
template <class T>
concept integer =
    std::integral<T> || std::same_as<std::remove_cv_t<T>, int128> || std::same_as<std::remove_cv_t<T>, uint128>;

// An integer that can be an index, an offset or a count.
template <class T>
concept word_integer = integer<T> && sizeof(T) <= sizeof(std::uint64_t);

template <class T>
concept ieee_real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept built_in_number =
    integer<T> || ieee_real<std::remove_cv_t<T>> || std::same_as<std::remove_cv_t<T>, long double>;

template <class T>
inline constexpr int width_of = sizeof(T) * CHAR_BIT;

template <integer T>
inline constexpr bool is_signed = static_cast<T>(-1) < T{1};

template <integer T>
inline constexpr T max_value_of = static_cast<T>(~uint128{0} >> (width_of<uint128> - width_of<T> + int{is_signed<T>}));

template <integer T>
inline constexpr T min_value_of = is_signed<T> ? static_cast<T>(-max_value_of<T> - 1) : T{0};

template <std::size_t Bytes>
using unsigned_t = std::conditional_t<
    Bytes == 16, uint128,
    std::conditional_t<
        Bytes == 8, std::uint64_t,
        std::conditional_t<Bytes == 4, std::uint32_t, std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>>>;

}  // namespace weft::detail
