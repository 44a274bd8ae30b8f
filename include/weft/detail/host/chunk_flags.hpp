// One flag for each item of a chunk, for stream compaction and the by-key algorithms on the host.
#pragma once

#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

// The flags are packed in words, so that neither setting nor visiting them takes a branch for each item.
class chunk_flags {
 public:
  static constexpr std::int64_t capacity = 4096;

  template <class Test>
  WEFT_HOST_DEVICE void set(chunk piece, const Test& test) {
    begin_ = piece.begin;
    size_ = static_cast<int>(piece.end - piece.begin);
    for (int w = 0; w * word_bits < size_; ++w) {
      std::uint8_t flags[word_bits] = {};
      const int count = min(word_bits, size_ - w * word_bits);
      const std::int64_t first = piece.begin + w * word_bits;
      for (int k = 0; k < count; ++k) flags[k] = test(first + k) ? 1 : 0;
      words_[w] = packed(flags);
    }
  }

  // Flags the last item of each run of equal keys. The whole input has `n` keys. This reads no key before the chunk,
  // because an earlier chunk may have been overwritten.
  template <class Keys, class Equal>
  WEFT_HOST_DEVICE void set_tail_flags(chunk piece, const Keys& keys, std::int64_t n, Equal& equal) {
    const chunk followed{piece.index, piece.begin, min(piece.end, n - 1)};
    set(followed,
        [&](std::int64_t i) { return !accessor::call(equal, accessor::read(keys, i), accessor::read(keys, i + 1)); });
    if (piece.end < n) return;
    if (size_ % word_bits == 0) words_[size_ / word_bits] = 0;
    words_[size_ / word_bits] |= std::uint64_t{1} << (size_ % word_bits);
    ++size_;
  }

  // Moves each flag to the next item, which turns tail flags into head flags. Returns the flag that leaves the chunk.
  WEFT_HOST_DEVICE bool shift(bool carry_in) {
    const bool carry_out = (words_[(size_ - 1) / word_bits] >> ((size_ - 1) % word_bits) & 1) != 0;
    std::uint64_t bit = carry_in ? 1 : 0;
    for (int w = 0; w * word_bits < size_; ++w) {
      const std::uint64_t word = words_[w];
      words_[w] = (word << 1 | bit) & valid_bits(w);
      bit = word >> (word_bits - 1);
    }
    return carry_out;
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const {
    std::int64_t total = 0;
    for (int w = 0; w * word_bits < size_; ++w) total += popcount64(words_[w]);
    return total;
  }

  // Returns the index after the last flagged item, or the chunk's first index if no item is flagged.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t past_last() const {
    for (int w = (size_ - 1) / word_bits; w >= 0; --w) {
      if (words_[w] != 0) return begin_ + w * word_bits + highest_set_bit(words_[w]) + 1;
    }
    return begin_;
  }

  // Calls `visit(i)` in order for each item whose flag equals `flagged`.
  template <class Visit>
  WEFT_HOST_DEVICE void for_each(bool flagged, const Visit& visit) const {
    for (int w = 0; w * word_bits < size_; ++w) {
      const std::int64_t first = begin_ + w * word_bits;
      for (auto left = flagged ? words_[w] : ~words_[w] & valid_bits(w); left != 0; left &= left - 1) {
        visit(first + lowest_set_bit(left));
      }
    }
  }

 private:
  static constexpr int word_bits = 64;

  // Packs 64 bytes that are 0 or 1 into a word. The multiplication gathers the low bits of eight bytes in the top byte.
  WEFT_HOST_DEVICE static std::uint64_t packed(const std::uint8_t* flags) {
    std::uint64_t word = 0;
    for (int k = 0; k < word_bits; k += 8)
      word |= (from_bytes<std::uint64_t>(flags + k) * 0x0102040810204080 >> 56) << k;
    return word;
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t valid_bits(int w) const {
    return ~std::uint64_t{0} >> (word_bits - min(word_bits, size_ - w * word_bits));
  }

  std::uint64_t words_[capacity / word_bits];
  std::int64_t begin_;
  int size_;
};

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
