// The table of a `hash_map`, with linear probing, and the steps of its bulk operations. All policies share this.
//
// An insertion has two steps, so that it needs no lock and the same row wins on every run. First each row claims its
// key's slot, where a lower row displaces a higher. Then each row that still has its claim fills the slot.
#pragma once

#include <cstdint>
#include <new>
#include <weft/detail/core/atomic_words.hpp>
#include <weft/detail/core/hashing.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A slot's state is apart from its key, so no key is reserved. A claim is `first_claim` plus the row.
inline constexpr std::uint32_t empty_slot = 0;
inline constexpr std::uint32_t erased_slot = 1;
inline constexpr std::uint32_t full_slot = 2;
inline constexpr std::uint32_t first_claim = 3;
inline constexpr std::int64_t max_inserted_rows = std::int64_t{UINT32_MAX} - first_claim;

template <class Ordered, class Value>
struct map_slot {
  using key_type = Ordered;
  Ordered key;
  std::uint32_t state;
  Value value;
};

struct map_counts {
  std::int64_t keys;
  std::int64_t used_slots;  // which are full or erased
  std::int64_t changed;     // keys, by the last call
};

// It keeps an empty slot, unless it has none at all.
template <class Slot>
struct map_table {
  using key = typename Slot::key_type;

  Slot* slots = nullptr;
  std::int64_t size = 0;
  salted_hash hash;

  [[nodiscard]] WEFT_HOST_DEVICE Slot* home_of(const key& sought) const {
    return slots + static_cast<std::int64_t>(uint128{hash.digest(sought)} * static_cast<std::uint64_t>(size) >>
                                             width_of<digest_t<key>>);
  }

  WEFT_HOST_DEVICE Slot* after(Slot* slot) const { return slot + 1 == slots + size ? slots : slot + 1; }

  // Returns null for a key that is absent. Other threads may change states only if `IsChanging`.
  template <bool IsChanging = false>
  [[nodiscard]] WEFT_HOST_DEVICE Slot* find(const key& sought) const {
    if (size == 0) return nullptr;
    for (Slot* slot = home_of(sought);; slot = after(slot)) {
      const std::uint32_t state = IsChanging ? detail::load_atomically(&slot->state) : slot->state;
      if (state == empty_slot) return nullptr;
      if (state == full_slot && slot->key == sought) return slot;
    }
  }
};

// The rows of one insertion, in scratch.
template <class Slot>
struct staged_rows {
  map_table<Slot> table;
  Slot* rows;
  Slot** claimed;  // by each row, or null
  length n;
  bool assigns;
};

// To assign, the last row of a key must win, so the rows are then reversed.
template <class Slot, class Keys, class Values>
struct stage_row {
  using accessor_result = void;
  staged_rows<Slot> staged;
  Keys keys;
  Values values;

  template <class Accessor>
  WEFT_HOST_DEVICE void operator()(Accessor /*accessor*/, std::int64_t row) const {
    ::new (static_cast<void*>(staged.rows + (staged.assigns ? staged.n.read() - 1 - row : row)))
        Slot{Accessor::read(keys, row), full_slot,
             Accessor::template convert<decltype(Slot::value)>(Accessor::read(values, row))};
  }
};

// Returns 1 if the row has claimed an empty slot.
template <class Slot>
struct claim_slot {
  staged_rows<Slot> staged;
  const map_counts* counts;
  fault_reporter faults;

  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t row) const {
    staged.claimed[row] = nullptr;
    // The host makes room for each call, but cannot for the replays of a graph.
    if (counts->used_slots + staged.n.read() >= staged.table.size) {
      faults.report(fault_kind::full_map, staged.n.read(), staged.table.size - 1 - counts->used_slots);
      return 0;
    }
    const auto& key = staged.rows[row].key;
    const auto mine = static_cast<std::uint32_t>(first_claim + row);
    for (Slot* slot = staged.table.home_of(key);; slot = staged.table.after(slot)) {
      std::uint32_t state = detail::load_atomically(&slot->state);
      if (state == empty_slot) state = detail::compare_and_swap(&slot->state, state, mine);
      if (state == erased_slot) continue;
      if (state == empty_slot) {
        staged.claimed[row] = slot;
        return 1;
      }
      if (!((state == full_slot ? slot->key : staged.rows[state - first_claim].key) == key)) continue;
      while (state == full_slot ? staged.assigns : state > mine) {
        staged.claimed[row] = slot;
        state = detail::compare_and_swap(&slot->state, state, mine);
      }
      return 0;
    }
  }
};

template <class Slot>
struct fill_claimed_slot {
  staged_rows<Slot> staged;

  WEFT_HOST_DEVICE void operator()(std::int64_t row) const {
    Slot* const slot = staged.claimed[row];
    if (slot == nullptr || detail::load_atomically(&slot->state) != first_claim + row) return;
    slot->key = staged.rows[row].key;
    ::new (static_cast<void*>(&slot->value)) decltype(Slot::value)(staged.rows[row].value);
    detail::store_atomically(&slot->state, full_slot);
  }
};

// Returns 1 if this call has erased the key.
template <class Slot>
struct erase_key {
  map_table<Slot> table;

  WEFT_HOST_DEVICE std::int64_t operator()(const typename Slot::key_type& key) const {
    Slot* const slot = table.template find<true>(key);
    return slot != nullptr && detail::compare_and_swap(&slot->state, full_slot, erased_slot) == full_slot ? 1 : 0;
  }
};

struct count_change {
  map_counts* counts;
  bool has_inserted;

  WEFT_HOST_DEVICE void operator()(std::int64_t /*only*/) const {
    counts->keys += has_inserted ? counts->changed : -counts->changed;
    counts->used_slots += has_inserted ? counts->changed : 0;
  }
};

// The keys differ, so they need no comparison.
template <class Slot>
struct move_to_table {
  const Slot* from;
  map_table<Slot> to;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    if (from[i].state != full_slot) return;
    Slot* slot = to.home_of(from[i].key);
    while (detail::compare_and_swap(&slot->state, empty_slot, full_slot) != empty_slot) slot = to.after(slot);
    slot->key = from[i].key;
    ::new (static_cast<void*>(&slot->value)) decltype(Slot::value)(from[i].value);
  }
};

template <class Slot>
struct value_or {
  map_table<Slot> table;
  decltype(Slot::value) missing;

  WEFT_HOST_DEVICE decltype(Slot::value) operator()(const typename Slot::key_type& key) const {
    const Slot* const slot = table.find(key);
    return slot != nullptr ? slot->value : missing;
  }
};

template <class Slot>
struct has_key {
  map_table<Slot> table;
  WEFT_HOST_DEVICE bool operator()(const typename Slot::key_type& key) const { return table.find(key) != nullptr; }
};

// Views of the slots, and the operator, for reading a map as a grouping.
template <class Slot>
struct slot_parts {
  struct key {
    WEFT_HOST_DEVICE typename Slot::key_type operator()(const Slot& slot) const { return slot.key; }
  };
  struct value {
    WEFT_HOST_DEVICE decltype(Slot::value) operator()(const Slot& slot) const { return slot.value; }
  };
  struct is_full {
    WEFT_HOST_DEVICE bool operator()(const Slot& slot) const { return slot.state == full_slot; }
  };
  struct either {
    WEFT_HOST_DEVICE decltype(Slot::value) operator()(const decltype(Slot::value)& one,
                                                      const decltype(Slot::value)& /*other*/) const {
      return one;
    }
  };
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
