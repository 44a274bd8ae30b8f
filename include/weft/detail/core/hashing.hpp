// Hashes of ordered keys. Each table draws its own hash function, so no set of keys is slow every time. No result
// depends on which it drew.
#pragma once

#include <cstdint>
#include <ctime>
#include <type_traits>
#include <weft/detail/core/ordered_keys.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The finaliser of SplitMix64, by Steele, Lea and Flood. It is one to one.
WEFT_HOST_DEVICE constexpr std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Scales a 32-bit fraction to an index below `count`.
WEFT_HOST_DEVICE constexpr std::uint32_t scale_to(std::uint32_t fraction, std::uint32_t count) {
  return static_cast<std::uint32_t>(std::uint64_t{fraction} * count >> 32);
}

// A *digest* is a hash that tells all keys of one word apart.
template <class Ordered>
using digest_t = std::conditional_t<sizeof(Ordered) <= sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;

template <class Digest>
WEFT_HOST_DEVICE std::uint32_t fraction_of(Digest digest) {
  return static_cast<std::uint32_t>(digest >> (width_of<Digest> - 32));
}

class salted_hash {
 public:
  // The clock and the address of the stack are random enough, and cost no system call.
  static salted_hash draw() {
    std::timespec now{};
    static_cast<void>(std::timespec_get(&now, TIME_UTC));
    salted_hash drawn;
    drawn.salt_ = mix_bits(mix_bits(reinterpret_cast<std::uintptr_t>(&now) + now.tv_sec) + now.tv_nsec);
    return drawn;
  }

  template <class Ordered>
  [[nodiscard]] WEFT_HOST_DEVICE digest_t<Ordered> digest(const Ordered& key) const {
    if constexpr (sizeof(Ordered) <= sizeof(std::uint32_t)) {
      std::uint32_t bits = (key ^ low_salt()) * 0x9e3779b1U;
      bits = (bits ^ bits >> 16) * 0x85ebca6bU + high_salt();
      bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
      return bits ^ bits >> 16;
    } else {
      std::uint64_t bits = salt_;
      for (int w = 0; w < words_in<Ordered>; ++w) bits = detail::mix_bits(bits ^ detail::word_at(key, w));
      return bits;
    }
  }

  // Five instructions for each word, after the NH hash of UMAC. Only the high bits are well mixed.
  template <class Ordered>
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t quick(const Ordered& key) const {
    std::uint32_t bits = 0;
    for (int w = 0; w < words_in<Ordered>; ++w) {
      const std::uint64_t word = detail::word_at(key, w);
      const std::uint64_t product = std::uint64_t{static_cast<std::uint32_t>(word) + low_salt() + bits} *
                                    (static_cast<std::uint32_t>(word >> 32) + high_salt());
      bits = static_cast<std::uint32_t>(product ^ product >> 32) * 0x9e3779b1U;
    }
    return bits;
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t low_salt() const { return static_cast<std::uint32_t>(salt_); }
  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t high_salt() const { return static_cast<std::uint32_t>(salt_ >> 32); }

  std::uint64_t salt_ = 0;
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
