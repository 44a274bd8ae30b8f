// The hash table of a join. For each distinct key of the right side it holds one of that key's rows, its
// *representative*. Which row that is may depend on timing, and no result depends on it.
#pragma once

#include <cstdint>
#include <weft/detail/core/atomic_words.hpp>
#include <weft/detail/core/hashing.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/views/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

using right_row = std::uint32_t;
inline constexpr right_row no_row = ~right_row{0};
inline constexpr std::int64_t max_right_rows = no_row - 1;

// One side of a join: a view of ordered keys.
template <class Keys>
struct join_side {
  Keys keys;
  length n;
};

// Where `match_rows` puts its results.
struct row_matches {
  right_row* of_left;             // the representative of each left row's key, or `no_row`
  std::uint64_t* repeating_rows;  // the number of right rows if any of their keys repeats, and otherwise 0
};

// One sector of memory, which nearly always ends a search. Its slots fill in order. Zeros are an empty line, and no key
// is reserved.
struct alignas(32) row_line {
  static constexpr int max_slots = 3;
  std::uint64_t rows;                // each plus one, from the low bits up
  std::uint64_t digests[max_slots];  // each is stored just after its row
};

// Linear probing, by lines.
template <class Ordered>
class row_table {
  static constexpr bool digest_is_key = words_in<Ordered> == 1;
  static constexpr int narrow_row_bits = 21;

 public:
  // Sizes a table that `right_rows` fill to `percent`, which is below 100.
  row_table(std::int64_t right_rows, int percent)
      : row_bits_(right_rows < 1 << narrow_row_bits ? narrow_row_bits : width_of<right_row>),
        slots_(width_of<std::uint64_t> / row_bits_),
        size_(static_cast<std::uint32_t>(min<std::int64_t>(right_rows * 100 / percent / slots_ + 1, UINT32_MAX))) {}

  row_line* lines = nullptr;

  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t home_of(digest_t<Ordered> digest) const {
    return detail::scale_to(detail::fraction_of(digest), size_);
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::uint32_t after(std::uint32_t at) const { return at + 1 == size_ ? 0 : at + 1; }

  // Adds a row unless its key has one, and returns the key's representative. `has_same_key(other)` compares the keys
  // themselves, where the digests cannot decide.
  template <class Same>
  [[nodiscard]] WEFT_HOST_DEVICE right_row insert(digest_t<Ordered> digest, right_row row,
                                                  const Same& has_same_key) const {
    for (std::uint32_t at = home_of(digest);; at = after(at)) {
      row_line& line = lines[at];
      std::uint64_t rows = detail::load_atomically(&line.rows);
      for (int slot = 0; slot < slots_; ++slot) {
        if (row_in(rows, slot) == no_row) {
          const std::uint64_t expected = rows;
          rows = detail::compare_and_swap(&line.rows, expected, expected | std::uint64_t{row + 1} << slot * row_bits_);
          if (rows == expected) {
            detail::store_atomically(line.digests + slot, std::uint64_t{digest});
            return row;
          }
        }
        const std::uint64_t other = detail::load_atomically(line.digests + slot);
        if (other != 0 && other != digest) continue;
        if ((digest_is_key && other != 0) || has_same_key(row_in(rows, slot))) return row_in(rows, slot);
      }
    }
  }

  // Returns whether a search ends at this line, and if so sets `found`. All rows must be in.
  template <class Same>
  WEFT_HOST_DEVICE bool ends_search(const row_line& line, digest_t<Ordered> digest, const Same& has_same_key,
                                    right_row& found) const {
    found = no_row;
    for (int slot = row_line::max_slots - 1; slot >= 0; --slot) {
      if (line.digests[slot] != digest || slot >= slots_) continue;
      const right_row row = row_in(line.rows, slot);
      if (digest_is_key || (row != no_row && has_same_key(row))) found = row;
    }
    return found != no_row || row_in(line.rows, slots_ - 1) == no_row;
  }

 private:
  [[nodiscard]] WEFT_HOST_DEVICE right_row row_in(std::uint64_t rows, int slot) const {
    return (static_cast<right_row>(rows >> slot * row_bits_) & no_row >> (width_of<right_row> - row_bits_)) - 1;
  }

  int row_bits_;
  int slots_;
  std::uint32_t size_;
};

// Adds one right row to the table.
template <class Keys>
struct insert_right_row {
  using accessor_result = void;
  row_table<value_t<Keys>> table;
  salted_hash hash;
  join_side<Keys> right;
  right_row* representatives;
  std::uint64_t* repeating_rows;

  template <class Accessor>
  WEFT_HOST_DEVICE void operator()(Accessor /*accessor*/, std::int64_t row) const {
    const value_t<Keys> key = Accessor::read(right.keys, row);
    const right_row first =
        table.insert(hash.digest(key), static_cast<right_row>(row), same_key<Accessor>{right.keys, key});
    representatives[row] = first;
    if (first != row && detail::load_atomically(repeating_rows) == 0)
      detail::store_atomically(repeating_rows, static_cast<std::uint64_t>(right.n.read()));
  }

  template <class Accessor>
  struct same_key {
    const Keys& keys;
    const value_t<Keys>& key;
    WEFT_HOST_DEVICE bool operator()(right_row row) const { return Accessor::read(keys, row) == key; }
  };
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
