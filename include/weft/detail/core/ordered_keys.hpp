// A key's ordered bits as one value, on which grouping and joins work. Keys that tie, such as both zeros or two NaNs,
// have the same *ordered key*.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/column_keys.hpp>
#include <weft/detail/core/convert.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The most significant word comes first.
template <int Words>
struct wide_key {
  std::uint64_t words[Words];

  WEFT_HOST_DEVICE bool operator==(const wide_key& other) const {
    std::uint64_t differences = 0;
    for (int w = 0; w < Words; ++w) differences |= words[w] ^ other.words[w];
    return differences == 0;
  }

  WEFT_HOST_DEVICE bool operator<(const wide_key& other) const {
    bool is_less = false;
    for (int w = Words - 1; w >= 0; --w) is_less = words[w] == other.words[w] ? is_less : words[w] < other.words[w];
    return is_less;
  }
};

template <column_key Key>
using ordered_key_t = std::conditional_t<key_words<Key> == 1, key_word_t<Key>, wide_key<key_words<Key>>>;

template <class Ordered>
inline constexpr int words_in = static_cast<int>(ceil_div(sizeof(Ordered), sizeof(std::uint64_t)));

template <class Ordered>
WEFT_HOST_DEVICE auto word_at(const Ordered& key, [[maybe_unused]] int index) {
  if constexpr (words_in<Ordered> == 1) {
    return key;
  } else {
    return key.words[index];
  }
}

template <column_key Key>
WEFT_HOST_DEVICE ordered_key_t<Key> ordered_key_of(const Key& key) {
  return [&]<int... Index>(std::integer_sequence<int, Index...>) {
    return ordered_key_t<Key>{detail::word_of_key<number_form::ordered, Index, Key>(key)...};
  }(std::make_integer_sequence<int, key_words<Key>>{});
}

// Returns the 64 bits of a `Whole` key's string that have `After` bits below them.
template <std::int64_t After, column_key Whole, int Index = 0>
WEFT_HOST_DEVICE std::uint64_t bits_above([[maybe_unused]] const ordered_key_t<Whole>& ordered) {
  if constexpr (Index == key_words<Whole>) {
    return 0;
  } else {
    constexpr std::int64_t shift = bits_after_word<Index, Whole> - After;
    std::uint64_t bits = detail::bits_above<After, Whole, Index + 1>(ordered);
    if constexpr (shift > -key_word_bits && shift < key_word_bits) {
      bits |=
          std::uint64_t{detail::word_at(ordered, Index)} << max<std::int64_t>(shift, 0) >> max<std::int64_t>(-shift, 0);
    }
    return bits;
  }
}

// Rebuilds a key, or the `Member` of one that has `After` bits below it. A zero is positive, and a NaN is quiet.
template <column_key Whole, class Member = Whole, std::int64_t After = 0, bool Reversed = false>
WEFT_HOST_DEVICE Member key_from_ordered(const ordered_key_t<Whole>& ordered) {
  if constexpr (is_descending_key<Member>) {
    return Member(detail::key_from_ordered<Whole, decltype(Member::value), After, !Reversed>(ordered));
  } else if constexpr (tuple_like<Member>) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return detail::tuple_of<Member>(
          detail::key_from_ordered<Whole, member_t<Index, Member>, After + bits_after<Index, Member>, Reversed>(
              ordered)...);
    }(member_indices<Member>{});
  } else if constexpr (!radix_key<Member>) {
    using high_half = std::conditional_t<is_signed<Member>, std::int64_t, std::uint64_t>;
    const auto high = detail::key_from_ordered<Whole, high_half, After + key_word_bits, Reversed>(ordered);
    return static_cast<Member>(static_cast<uint128>(high) << key_word_bits |
                               detail::key_from_ordered<Whole, std::uint64_t, After, Reversed>(ordered));
  } else {
    constexpr std::uint64_t all = low_bits<width_of<Member>>;
    constexpr std::uint64_t sign = all / 2 + 1;
    std::uint64_t bits = (detail::bits_above<After, Whole>(ordered) ^ (Reversed ? all : 0)) & all;
    if constexpr (real_number<Member>) {
      bits = bits < sign ? bits ^ all : bits - sign > detail::infinity_bits<Member>() ? sign - 1 : bits - sign;
    } else if constexpr (is_signed<Member>) {
      bits ^= sign;
    }
    const auto pattern = static_cast<unsigned_t<sizeof(Member)>>(bits);
    return detail::from_bytes<Member>(&pattern);
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
