// Keys of several columns, as words that a radix sort can take. A key's numbers are joined into one string of bits,
// with the first member at the most significant end.
#pragma once

#include <weft/common/descending_key.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/freestanding.hpp>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/core/tuples.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

inline constexpr int key_word_bits = 64;

// Each word of a key adds kernels to a program, so a longer key gets a merge sort.
inline constexpr std::int64_t max_key_bits = std::int64_t{8} * key_word_bits;

// The total width of a key's numbers. It exceeds `max_key_bits` if the key holds anything else.
template <class Key>
inline constexpr std::int64_t key_bits = max_key_bits + 1;

template <class Key>
  requires radix_key<Key> || integer<Key>
inline constexpr std::int64_t key_bits<Key> = width_of<Key>;

template <class T>
inline constexpr std::int64_t key_bits<descending_key<T>> = key_bits<T>;

template <template <class...> class Tuple, class First, class... Rest>
  requires tuple_like<Tuple<First, Rest...>>
inline constexpr std::int64_t key_bits<Tuple<First, Rest...>> =
    (key_bits<std::remove_cvref_t<First>> + ... + key_bits<std::remove_cvref_t<Rest>>);

template <array_like Array>
  requires(members_of<Array>::count > 0)
inline constexpr std::int64_t key_bits<Array> =
    std::int64_t{members_of<Array>::count} * key_bits<std::remove_cv_t<typename members_of<Array>::element>>;

// A number of up to 128 bits, or a `descending_key`, a tuple, a pair or an array of such keys.
template <class Key>
concept column_key = key_bits<Key> <= max_key_bits;

template <column_key Key>
inline constexpr int key_words = static_cast<int>(ceil_div(key_bits<Key>, key_word_bits));

// The narrowest unsigned integer that holds a key, or one word of it.
template <column_key Key>
using key_word_t = unsigned_t<std::bit_ceil(static_cast<std::size_t>(min<std::int64_t>(key_bits<Key> / 8, 8)))>;

template <std::int64_t Bits>
inline constexpr std::uint64_t low_bits = ~std::uint64_t{0} >> (key_word_bits - Bits);

template <tuple_like Key>
using member_indices = std::make_index_sequence<members_of<Key>::count>;

// The total width of the members that follow member `Index`.
template <std::size_t Index, class Key, class = member_indices<Key>>
inline constexpr std::int64_t bits_after = 0;

template <std::size_t Index, class Key, std::size_t... Each>
inline constexpr std::int64_t bits_after<Index, Key, std::index_sequence<Each...>> =
    ((Each > Index ? key_bits<member_t<Each, Key>> : 0) + ...);

// What stands for each number in a key's string of bits. Keys that tie have equal ordered bits.
enum class number_form : std::uint8_t { pattern, ordered, reversed };

// Returns the low word of the key's string of bits, after a shift left by `Shift`, which may be negative. Members that
// fall outside that word are not read.
template <number_form Form, std::int64_t Shift, column_key Key>
WEFT_HOST_DEVICE std::uint64_t joined_bits([[maybe_unused]] const Key& key) {
  if constexpr (Shift >= key_word_bits || Shift + key_bits<Key> <= 0) {
    return 0;
  } else if constexpr (is_descending_key<Key>) {
    constexpr auto opposite = Form == number_form::ordered ? number_form::reversed : number_form::ordered;
    return detail::joined_bits<Form == number_form::pattern ? Form : opposite, Shift>(key.value);
  } else if constexpr (tuple_like<Key>) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return (detail::joined_bits<Form, Shift + bits_after<Index, Key>>(detail::member<Index>(key)) | ...);
    }(member_indices<Key>{});
  } else if constexpr (!radix_key<Key>) {
    using high_half = std::conditional_t<is_signed<Key>, std::int64_t, std::uint64_t>;
    return detail::joined_bits<Form, Shift + key_word_bits>(static_cast<high_half>(key >> key_word_bits)) |
           detail::joined_bits<Form, Shift>(static_cast<std::uint64_t>(key));
  } else {
    constexpr auto way = Form == number_form::reversed ? direction::descending : direction::ascending;
    const std::uint64_t bits = Form == number_form::pattern ? detail::from_bytes<unsigned_t<sizeof(Key)>>(&key)
                                                            : detail::order_of<Key, true>(way).of(key);
    return bits << max<std::int64_t>(Shift, 0) >> max<std::int64_t>(-Shift, 0);
  }
}

// The width of word `Index` of a key. Only the last can be partial.
template <int Index, column_key Key>
inline constexpr std::int64_t bits_in_word = min<std::int64_t>(key_bits<Key> - Index * key_word_bits, key_word_bits);

template <int Index, column_key Key>
inline constexpr std::int64_t bits_after_word =
    key_bits<Key> - std::int64_t{Index} * key_word_bits - bits_in_word<Index, Key>;

// Returns word `Index` of a key's string of bits, counted from the most significant.
template <number_form Form, int Index, column_key Key>
WEFT_HOST_DEVICE key_word_t<Key> word_of_key(const Key& key) {
  return static_cast<key_word_t<Key>>(detail::joined_bits<Form, -bits_after_word<Index, Key>>(key) &
                                      low_bits<bits_in_word<Index, Key>>);
}

// Returns the order of unsigned integers of `Bits` bits, after an exclusive or with `flipped`.
template <class Word, std::int64_t Bits, bool Stable>
WEFT_HOST_DEVICE constexpr auto order_of_words(direction way, std::uint64_t flipped = 0) {
  using order = key_order<sizeof(Word), false, Stable>;
  using ordered_bits = typename order::ordered_bits;
  const std::uint64_t xor_mask = way == direction::descending ? flipped ^ low_bits<Bits> : flipped;
  return order{static_cast<ordered_bits>(xor_mask), static_cast<ordered_bits>(low_bits<Bits>), 0};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
