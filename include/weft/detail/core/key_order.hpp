// The default order of numbers, as unsigned integers that a radix sort can cut into digits.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/small_float.hpp>

namespace weft {

/// Bits `low` to `high - 1` of a key, counted from the least significant.
struct bits {
  int low;
  int high;
};

namespace detail {

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

template <class Key>
concept radix_key = word_integer<Key> || ieee_real<Key> || formatted_float<Key>;

enum class direction : std::uint8_t { ascending, descending };

// The positions that must get their sorted items. The other items need only be on the right side of them.
struct wanted_positions {
  static constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();
  std::int64_t first = 0;
  std::int64_t last = no_end;

  [[nodiscard]] WEFT_HOST_DEVICE bool are_all() const { return first == 0 && last == no_end; }
};

// Maps a key's bit pattern to its *ordinal*, an unsigned integer that rises in the order wanted. Signedness, direction
// and range of bits are data, so they all share one set of kernels.
//
// A `Stable` order gives keys that tie the same ordinal: both zeros, and all NaNs. Otherwise every pattern has its own,
// so a sort can make keys from ordinals, and need not keep equal ones apart.
template <std::size_t Bytes, bool Real, bool Stable>
struct key_order {
  using pattern = unsigned_t<Bytes>;
  using ordinal = unsigned_t<Bytes == 8 ? 8 : 4>;
  static constexpr bool stable = Stable;
  static constexpr ordinal all = std::numeric_limits<pattern>::max();
  static constexpr ordinal sign = all / 2 + 1;

  ordinal flipped;
  ordinal kept;  // also the greatest ordinal
  ordinal infinity;

  WEFT_HOST_DEVICE ordinal operator()(pattern key) const {
    if constexpr (Real && Stable) {
      const bool below_zero = key - sign - 1 < infinity;
      return ((below_zero ? key ^ all : min(key | sign, sign + infinity + 1)) ^ flipped) & kept;
    } else if constexpr (Real) {
      // Reals rise as integers do once negatives are complemented, with NaNs at both ends.
      const ordinal rising = key ^ ((key & sign) != 0 ? all : sign);
      return ((rising - negative_nans()) ^ flipped) & kept;  // those NaNs wrap round to the top
    } else {
      return (key ^ flipped) & kept;
    }
  }

  template <radix_key Key>
  [[nodiscard]] WEFT_HOST_DEVICE ordinal of(const Key& key) const {
    pattern raw = 0;
    std::memcpy(&raw, static_cast<const void*>(&key), Bytes);
    return (*this)(raw);
  }

  [[nodiscard]] WEFT_HOST_DEVICE pattern key_at(ordinal place) const
    requires(!Stable)
  {
    if constexpr (Real) {
      const ordinal rising = (place ^ flipped) + negative_nans();
      return static_cast<pattern>(rising ^ ((rising & sign) != 0 ? sign : all));
    } else {
      return static_cast<pattern>(place ^ flipped);
    }
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE ordinal negative_nans() const { return sign - 1 - infinity; }
};

// An order as a comparator.
template <class Order>
struct by_ordinal {
  Order order;
  WEFT_HOST_DEVICE bool operator()(const auto& a, const auto& b) const { return order.of(a) < order.of(b); }
};

// The bits of the greatest real that is no NaN.
template <radix_key Key>
WEFT_HOST_DEVICE constexpr auto infinity_bits() {
  if constexpr (ieee_real<Key>) {
    return real_parts<Key>::infinity;
  } else if constexpr (formatted_float<Key>) {
    return float_codec<Key>::greatest_number;
  } else {
    return 0U;
  }
}

// Only a stable order may leave bits out.
template <radix_key Key, bool Stable>
WEFT_HOST_DEVICE constexpr auto order_of(direction way, bits range = {0, width_of<Key>}) {
  using order = key_order<sizeof(Key), real_number<Key>, Stable>;
  using ordinal = typename order::ordinal;
  const auto below = [](int bit) { return bit == 0 ? 0 : order::all >> (width_of<Key> - bit); };
  const ordinal bias = std::is_integral_v<Key> && std::is_signed_v<Key> ? order::sign : 0;
  return order{way == direction::descending ? bias ^ order::all : bias, below(range.high) & ~below(range.low),
               detail::infinity_bits<Key>()};
}

}  // namespace detail
}  // namespace weft
