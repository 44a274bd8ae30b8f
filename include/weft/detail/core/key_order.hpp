// The default order of numbers, as unsigned integers that a radix sort can divide into digits.
#pragma once

#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/arithmetic.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/small_float.hpp>

namespace weft::detail {

inline constexpr int digit_bits = 8;
inline constexpr int radix = 1 << digit_bits;

template <class Key>
concept radix_key = word_integer<Key> || ieee_real<Key> || formatted_float<Key>;

enum class direction : std::uint8_t { ascending, descending };

// The positions that must get their sorted items. Every other item need only lie on the correct side of them.
struct wanted_positions {
  static constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();
  std::int64_t first = 0;
  std::int64_t last = no_end;

  [[nodiscard]] WEFT_HOST_DEVICE bool are_all() const { return first == 0 && last == no_end; }
};

// Maps a key's bit pattern to its *ordered bits*, an unsigned integer that ascends in the order wanted. Signedness,
// direction and the range of bits are run-time data, so they all share one set of kernels.
//
// A `Stable` order gives equal ordered bits to keys that tie: both zeros, and all NaNs. Otherwise the map is one to
// one, so a sort can rebuild keys from their ordered bits, and need not tell equal keys apart.
template <std::size_t Bytes, bool Real, bool Stable>
struct key_order {
  using pattern = unsigned_t<Bytes>;
  using ordered_bits = unsigned_t<Bytes == 8 ? 8 : 4>;
  static constexpr bool stable = Stable;
  static constexpr bool has_reals = Real;
  static constexpr ordered_bits all = std::numeric_limits<pattern>::max();
  static constexpr ordered_bits sign = all / 2 + 1;

  ordered_bits xor_mask;
  ordered_bits mask;  // the bits that are compared, and so also the maximum result
  ordered_bits infinity;

  WEFT_HOST_DEVICE ordered_bits operator()(pattern key) const {
    if constexpr (Real && Stable) {
      const bool below_zero = key - sign - 1 < infinity;
      return ((below_zero ? key ^ all : min(key | sign, sign + infinity + 1)) ^ xor_mask) & mask;
    } else if constexpr (Real) {
      // Reals ascend as unsigned integers do once the negative ones are complemented, with NaNs at both ends.
      const ordered_bits rising = key ^ ((key & sign) != 0 ? all : sign);
      return ((rising - negative_nans()) ^ xor_mask) & mask;  // the negative NaNs wrap around to the top
    } else {
      return (key ^ xor_mask) & mask;
    }
  }

  template <radix_key Key>
  [[nodiscard]] WEFT_HOST_DEVICE ordered_bits of(const Key& key) const {
    pattern raw = 0;
    std::memcpy(&raw, static_cast<const void*>(&key), Bytes);
    return (*this)(raw);
  }

  [[nodiscard]] WEFT_HOST_DEVICE pattern key_from(ordered_bits ordered) const
    requires(!Stable)
  {
    if constexpr (Real) {
      const ordered_bits rising = (ordered ^ xor_mask) + negative_nans();
      return static_cast<pattern>(rising ^ ((rising & sign) != 0 ? sign : all));
    } else {
      return static_cast<pattern>(ordered ^ xor_mask);
    }
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE ordered_bits negative_nans() const { return sign - 1 - infinity; }
};

// Compares keys by their ordered bits.
template <class Order>
struct by_ordered_bits {
  Order order;
  WEFT_HOST_DEVICE bool operator()(const auto& a, const auto& b) const { return order.of(a) < order.of(b); }
};

// The bit pattern of the greatest real that is not a NaN.
template <radix_key Key>
WEFT_HOST_DEVICE constexpr auto infinity_bits() {
  if constexpr (ieee_real<Key>) {
    return float_fields<Key>::infinity;
  } else if constexpr (formatted_float<Key>) {
    return float_codec<Key>::max_non_nan;
  } else {
    return 0U;
  }
}

// Orders keys by bits `begin_bit` to `end_bit - 1`. Only a stable order may leave bits out.
template <radix_key Key, bool Stable>
WEFT_HOST_DEVICE constexpr auto order_of(direction way, int begin_bit = 0, int end_bit = width_of<Key>) {
  using order = key_order<sizeof(Key), real_number<Key>, Stable>;
  using ordered_bits = typename order::ordered_bits;
  const auto below = [](int bit) { return bit == 0 ? 0 : order::all >> (width_of<Key> - bit); };
  const ordered_bits bias = std::is_integral_v<Key> && std::is_signed_v<Key> ? order::sign : 0;
  return order{way == direction::descending ? bias ^ order::all : bias, below(end_bit) & ~below(begin_bit),
               detail::infinity_bits<Key>()};
}

}  // namespace weft::detail
