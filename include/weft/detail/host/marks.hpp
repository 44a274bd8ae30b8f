// Work that first marks some items, one bit each, and then handles them knowing what came before.
#pragma once

#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/host/carry.hpp>
#include <weft/detail/host/chunks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

// The marks of one chunk. Neither setting nor visiting them branches on each item.
class marks {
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

  // Marks the last of each run of equal keys, among `n` in all. It reads no key before the chunk, since an earlier
  // chunk may have been overwritten.
  template <class Keys, class Equal>
  WEFT_HOST_DEVICE void set_at_ends_of_runs(chunk piece, const Keys& keys, std::int64_t n, Equal& equal) {
    const chunk followed{piece.index, piece.begin, min(piece.end, n - 1)};
    set(followed,
        [&](std::int64_t i) { return !accessor::call(equal, accessor::read(keys, i), accessor::read(keys, i + 1)); });
    if (piece.end < n) return;
    if (size_ % word_bits == 0) words_[size_ / word_bits] = 0;
    words_[size_ / word_bits] |= std::uint64_t{1} << (size_ % word_bits);
    ++size_;
  }

  // Moves each mark to the next item. Returns the one that leaves the chunk.
  WEFT_HOST_DEVICE bool shift(bool entering) {
    const bool leaving = (words_[(size_ - 1) / word_bits] >> ((size_ - 1) % word_bits) & 1) != 0;
    std::uint64_t bit = entering ? 1 : 0;
    for (int w = 0; w * word_bits < size_; ++w) {
      const std::uint64_t word = words_[w];
      words_[w] = (word << 1 | bit) & used(w);
      bit = word >> (word_bits - 1);
    }
    return leaving;
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const {
    std::int64_t total = 0;
    for (int w = 0; w * word_bits < size_; ++w) total += count_ones(words_[w]);
    return total;
  }

  // The index after the last mark, or the chunk's first if there is none.
  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t past_last() const {
    for (int w = (size_ - 1) / word_bits; w >= 0; --w) {
      if (words_[w] != 0) return begin_ + w * word_bits + highest_one(words_[w]) + 1;
    }
    return begin_;
  }

  // Calls `visit(i)` for the items that are marked, or for the others.
  template <class Visit>
  WEFT_HOST_DEVICE void for_each(bool marked, const Visit& visit) const {
    for (int w = 0; w * word_bits < size_; ++w) {
      const std::int64_t first = begin_ + w * word_bits;
      for (auto left = marked ? words_[w] : ~words_[w] & used(w); left != 0; left &= left - 1) {
        visit(first + lowest_one(left));
      }
    }
  }

 private:
  static constexpr int word_bits = 64;

  // The multiplication gathers the low bits of eight bytes in the top byte.
  WEFT_HOST_DEVICE static std::uint64_t packed(const std::uint8_t* flags) {
    std::uint64_t word = 0;
    for (int k = 0; k < word_bits; k += 8)
      word |= (from_bytes<std::uint64_t>(flags + k) * 0x0102040810204080 >> 56) << k;
    return word;
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t used(int w) const {
    return ~std::uint64_t{0} >> (word_bits - min(word_bits, size_ - w * word_bits));
  }

  std::uint64_t words_[capacity / word_bits];
  std::int64_t begin_;
  int size_;
};

// Each chunk has a `Note`, and passes through three steps that take (chunk, note): `survey` in parallel, `link` in
// order, and `finish` in parallel.
template <class Note, host_policy Policy, class Survey, class Link, class Finish>
WEFT_HOST_DEVICE void sweep(const Policy& policy, std::int64_t n, const Survey& survey, const Link& link,
                            const Finish& finish) {
  const chunks pieces(n, marks::capacity, n / marks::capacity + 1);
  if constexpr (sequential_policy<Policy>) {
    host::run(policy, pieces, [&](chunk piece) {
      Note note;
      survey(piece, note);
      link(piece, note);
      finish(piece, note);
    });
  } else {
    const scratch_objects<Note> notes(policy, host::chunks_per_round<Policy>(pieces));
    host::in_rounds(policy, pieces, [&](std::int64_t first, std::int64_t last) {
      Policy::scheduler::parallel_chunks(last - first, [&](std::int64_t k) { survey(pieces[first + k], notes[k]); });
      for (std::int64_t k = 0; k < last - first; ++k) link(pieces[first + k], notes[k]);
      Policy::scheduler::parallel_chunks(last - first, [&](std::int64_t k) { finish(pieces[first + k], notes[k]); });
    });
  }
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
