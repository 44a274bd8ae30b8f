// A hash table in shared memory, which numbers a block's distinct keys from 0. The numbers depend on timing. Whether
// the table overflows does not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/hashing.hpp>
#include <weft/detail/cuda/arch/shared_memory.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

inline constexpr unsigned no_group = ~0U;

// It lies at the front of dynamic shared memory: first the slots, and then the keys by their numbers. One load reads a
// *line* of four slots, which fill in order. A slot holds a *tag* from its key's hash, and no line has the same tag
// twice. The tag's low bits are flipped by a *code*, which is 0 until the key is stored, and then its number plus one.
// No key is reserved.
template <class Key>
class key_table {
  static constexpr unsigned codes = 1 << 14;
  static constexpr unsigned no_slot = ~0U;

 public:
  static constexpr int max_keys = 8192;
  static constexpr int bytes_per_key = 2 * sizeof(unsigned) + sizeof(Key);

  // A table for `keys` keys, in the memory of one for `max_capacity`, which is a multiple of 16. With fewer keys, the
  // lines are less full.
  __device__ key_table(std::int64_t keys, int max_capacity, const salted_hash& hash)
      : capacity_(static_cast<int>(min<std::int64_t>(max<std::int64_t>(keys + 15, 16) & -16, max_capacity))),
        lines_(min(2 * capacity_, max_capacity / 2)),
        hash_(hash) {}

  [[nodiscard]] __device__ int capacity() const { return capacity_; }
  [[nodiscard]] __device__ static int size() { return static_cast<int>(static_cast<volatile unsigned&>(counter())); }
  [[nodiscard]] __device__ bool has_overflowed() const { return size() > capacity_; }
  [[nodiscard]] __device__ unsigned salt() const { return hash_.quick(keys()[0]); }  // differs from call to call
  __device__ const Key& operator[](unsigned number) const { return keys()[number]; }

  // Once all keys are in, the slots' memory is free for other uses. It has at least two words for each key.
  [[nodiscard]] __device__ static unsigned* slots() { return &dynamic_shared<unsigned>(); }
  [[nodiscard]] __device__ int bytes() const {
    return static_cast<int>(lines_ * sizeof(uint4) + capacity_ * sizeof(Key));
  }
  [[nodiscard]] __device__ std::byte* end() const { return &dynamic_shared<std::byte>() + bytes(); }

  // Barriers must precede and follow.
  __device__ void clear() const {
    for (int line = thread_id(); line < lines_; line += thread_count()) (&dynamic_shared<uint4>())[line] = {};
    if (thread_id() == 0) counter() = 0;
  }

  // Adds a key that no other thread adds, with a number of the caller's choice.
  __device__ void add_distinct(const Key& key, unsigned number) const {
    keys()[number] = key;
    for (place at = place_of(key);;) {
      const uint4 line = load(at);
      if (code_in(line, at) < codes || line.w != 0) {
        at = after(at);
      } else if (::atomicCAS(slots() + free_slot(line, at), 0, at.tag ^ (number + 1)) == 0) {
        return;
      }
    }
  }

  // Gives the number of each key whose bit is set in `wanted`, and `no_group` for the others. A new key gets the next
  // number if it `Inserts` and there is room. Returns a bit for each key that has one. The whole warp must call this.
  template <bool Inserts, int N>
  __device__ unsigned look_up(const Key (&keys)[N], unsigned wanted,
                              unsigned (&numbers)[N]) const {  // NOLINT(modernize-use-nodiscard)
    // Nearly all keys are in their first line, and these loads overlap.
    unsigned pending = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const place at = place_of(keys[k]);
      const uint4 line = load(at);
      numbers[k] = code_in(line, at) - 1;
      if (!Inserts && (numbers[k] < codes || line.w != 0)) pending |= 1U << k;
    }
    unsigned found = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (holds(numbers[k], keys[k])) found |= 1U << k;
    }
#pragma unroll
    for (int k = 0; k < N; ++k) numbers[k] = ((found & wanted) >> k & 1) != 0 ? numbers[k] : no_group;
    pending = (Inserts ? wanted : pending & wanted) & ~found;
    if (device::ballot(pending != 0) == 0) return found & wanted;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      probe<Inserts>(keys[k], (pending >> k & 1) != 0, numbers[k]);
      if (numbers[k] != no_group) found |= 1U << k;
    }
    return found & wanted;
  }

 private:
  struct place {
    unsigned line;
    unsigned tag;  // never within `codes` of 0, which is an empty slot
  };

  __device__ static unsigned& counter() {
    __shared__ unsigned count;
    return count;
  }

  [[nodiscard]] __device__ Key* keys() const { return reinterpret_cast<Key*>(slots() + 4 * lines_); }

  [[nodiscard]] __device__ place place_of(const Key& key) const {
    const std::uint64_t scaled = std::uint64_t{hash_.quick(key)} * static_cast<unsigned>(lines_);
    return {static_cast<unsigned>(scaled >> 32), (static_cast<unsigned>(scaled) & ~(codes - 1)) | codes};
  }

  [[nodiscard]] __device__ place after(place at) const {
    return {at.line + 1 == static_cast<unsigned>(lines_) ? 0 : at.line + 1, at.tag};
  }
  __device__ static uint4 load(place at) { return device::load_volatile_shared(&dynamic_shared<uint4>() + at.line); }

  // At least `codes` if the line lacks the tag.
  __device__ static unsigned code_in(uint4 line, place at) {
    return min(line.x ^ at.tag, line.y ^ at.tag, line.z ^ at.tag, line.w ^ at.tag);
  }

  __device__ static unsigned free_slot(uint4 line, place at) {
    return 4 * at.line + (line.x == 0 ? 0 : line.y == 0 ? 1 : line.z == 0 ? 2 : 3);
  }

  [[nodiscard]] __device__ bool holds(unsigned number, const Key& key) const {
    using word = decltype(detail::word_at(key, 0));
    const bool is_number = number < codes - 1;
    const auto* stored = reinterpret_cast<const volatile word*>(keys() + (is_number ? number : 0));
    word differences = 0;
#pragma unroll
    for (int w = 0; w < words_in<Key>; ++w) differences |= stored[w] ^ detail::word_at(key, w);
    return is_number && differences == 0;
  }

  // Linear probing. A lane that must wait for another reads its line again in the next round, and never spins alone.
  template <bool Inserts>
  __device__ void probe(const Key& key, bool is_pending, unsigned& number) const {
    if (device::ballot(is_pending) == 0) return;
    place at = place_of(key);
    do {
      unsigned claimed = no_slot;
      if (is_pending) {
        const uint4 line = load(at);
        const unsigned code = code_in(line, at);
        if (code >= codes && line.w == 0) {
          if (Inserts && ::atomicCAS(slots() + free_slot(line, at), 0, at.tag) == 0) claimed = free_slot(line, at);
          is_pending = Inserts && claimed == no_slot;
        } else if (holds(code - 1, key)) {
          number = code - 1;
          is_pending = false;
        } else if (code != 0) {
          at = after(at);
          is_pending = !Inserts || !has_overflowed();
        }
      }
      if constexpr (Inserts) fill(claimed, key, number);
    } while (device::ballot(is_pending) != 0);
  }

  // Numbers the keys of the lanes that have claimed a slot. After an overflow the numbers do not matter, but must stay
  // below the capacity.
  __device__ void fill(unsigned slot, const Key& key, unsigned& number) const {
    const unsigned claims = device::ballot(slot != no_slot);
    if (claims == 0) return;
    const unsigned first = device::warp_fetch_add(&counter(), __popc(claims));
    if (slot == no_slot) return;
    number = min<unsigned>(first + __popc(claims & lanemask_lt()), capacity_ - 1);
    using word = std::conditional_t<sizeof(Key) == sizeof(unsigned), unsigned, unsigned long long>;
#pragma unroll
    for (int w = 0; w < words_in<Key>; ++w)
      ::atomicExch(reinterpret_cast<word*>(keys() + number) + w, word{detail::word_at(key, w)});
    __threadfence_block();
    ::atomicXor(slots() + slot, number + 1);
  }

  int capacity_;
  int lines_;
  const salted_hash& hash_;
};

}  // namespace weft::detail::device
