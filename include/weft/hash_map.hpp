// A hash map that is filled and searched in bulk, on any policy.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/group/arguments.hpp>
#include <weft/detail/group/map_storage.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// Looks keys up in a `hash_map` from your own kernel or operator. It is valid until the map next grows, and must not
/// be used while a call changes the map. `Value` is const in the view of a const map.
template <class Key, class Value>
class hash_map_view {
  using table = detail::map_table<detail::map_slot<detail::ordered_key_t<Key>, std::remove_const_t<Value>>>;

 public:
  /// Makes the view of an empty map.
  hash_map_view() = default;

  /// For `hash_map::view`.
  explicit hash_map_view(const table& slots) : table_(slots) {}

  /// Returns a pointer to the key's value, or null if the key is absent.
  [[nodiscard]] WEFT_HOST_DEVICE Value* find(const Key& key) const {
    auto* const slot = table_.find(detail::ordered_key_of(key));
    return slot != nullptr ? &slot->value : nullptr;
  }

  /// Returns whether the map has the key.
  [[nodiscard]] WEFT_HOST_DEVICE bool contains(const Key& key) const { return find(key) != nullptr; }

 private:
  table table_;
};

/// A map from keys to values, which grows as needed. Keys are numbers, or tuples, pairs or arrays of them. No key is
/// reserved. All NaNs are one key, and so are both zeros. Values must be copyable as bytes.
///
/// A map lies in the memory of the first policy that it is given, the host's or the GPU's, and a policy for the other
/// throws std::invalid_argument. So do wrong lengths, overlap and unreachable memory.
template <class Key, class Value>
class hash_map {
  static_assert(detail::bytewise_copyable<Value>,
                "weft: a hash_map copies its values as bytes, which this type does not allow");
  using slot = detail::map_slot<detail::ordered_key_t<typename detail::checked_key<Key>::type>, Value>;
  template <class Policy>
  using storage_for = detail::map_storage<slot, typename Policy::memory_type>;

 public:
  using key_type = Key;
  using mapped_type = Value;

  /// Makes an empty map, and allocates nothing.
  hash_map() = default;

  /// Makes an empty map with room for `count` keys. Its table is ordered on the policy's stream and allocated from its
  /// resource, and both must outlive it. Throws std::bad_alloc.
  template <execution_policy Policy>
  explicit hash_map(const Policy& policy, std::size_t count = 0)
      : storage_(std::make_unique<storage_for<Policy>>(memory_of(policy))) {
    reserve(policy, count);
  }

  /// Copies a map, into the same kind of memory. Throws std::bad_alloc.
  hash_map(const hash_map& other) : storage_(other.storage_ ? other.storage_->clone() : nullptr) {}

  /// Takes over the entries of `other`, which becomes empty.
  hash_map(hash_map&& other) noexcept = default;

  /// Replaces this map by a copy of `other`, or by `other` itself if that is moved.
  hash_map& operator=(hash_map other) noexcept {
    storage_.swap(other.storage_);
    return *this;
  }

  /// Frees the table after the work that weft has queued on it.
  ~hash_map() = default;

  /// Waits for the work that weft has queued on the map, and returns its number of keys.
  [[nodiscard]] std::size_t size() const { return storage_ ? storage_->read_counts().keys : 0; }

  /// Waits for the work that weft has queued on the map, and returns whether it has no keys.
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// Makes room for `count` keys in all, so that insertions do not wait or grow until they have been given that many.
  /// Waits. Throws std::bad_alloc, and then keeps the map as it was.
  template <execution_policy Policy>
  void reserve(const Policy& policy, std::size_t count) {
    detail::require_length_in_limit({"hash_map::reserve", "count"}, count);
    const std::int64_t room = static_cast<std::int64_t>(count) - static_cast<std::int64_t>(size());
    storage<Policy>("hash_map::reserve").make_room(policy, "hash_map::reserve", detail::max<std::int64_t>(room, 0));
  }

  /// Adds each key that is absent, with the value of its first row, and returns how many it added. `values` must be as
  /// long as `keys`.
  /// Waits for the count unless given `into`, and also if the map may need to grow. Throws std::bad_alloc if it cannot
  /// grow or get scratch, and then keeps its entries.
  template <execution_policy Policy, input_range Keys, input_range Values,
            detail::destination Result = detail::returned>
  auto insert(const Policy& policy, const Keys& keys, const Values& values, Result count = {}) {
    return put(policy, "hash_map::insert", keys, values, false, count);
  }

  /// Gives each key the value of its last row, and returns how many keys were absent before. `values` must be as long
  /// as `keys`. Waits for the count unless given `into`, and also if the map may need to grow. Throws std::bad_alloc if
  /// it cannot grow or get scratch, and then keeps its entries.
  template <execution_policy Policy, input_range Keys, input_range Values,
            detail::destination Result = detail::returned>
  auto insert_or_assign(const Policy& policy, const Keys& keys, const Values& values, Result count = {}) {
    return put(policy, "hash_map::insert_or_assign", keys, values, true, count);
  }

  /// Removes the keys, and returns how many the map had. Waits for the count unless given `into`. Throws std::bad_alloc
  /// for scratch, and then keeps its entries.
  template <execution_policy Policy, input_range Keys, detail::destination Result = detail::returned>
  auto erase(const Policy& policy, const Keys& keys, Result count = {}) {
    const detail::checks check(policy, "hash_map::erase");
    const auto from = check.input("keys", keys);
    const auto result = check.count_of(from.n, count);
    auto& stored = storage<Policy>(check.call());
    if (stored.counts() == nullptr) stored.make_room(policy, check.call(), 1);
    stored.use_in(check);
    // The keys are copied first, so that a view that throws leaves the map as it was.
    const auto copy = detail::scratch<typename slot::key_type>(policy, from.n.bound);
    detail::map(policy, detail::ordered_keys<Key>(from.view), copy.data(), from.n);
    return detail::front(policy, &stored.counts()->changed, result, [&] {
      sum_changes(policy, stored, detail::transformed(detail::erase_key<slot>{stored.table()}, copy.data()), from.n);
      detail::for_each_index(policy, {1}, detail::count_change{stored.counts(), false});
    });
  }

  /// Removes all keys, and keeps the room for them. Does not wait for the GPU.
  template <execution_policy Policy>
  void clear(const Policy& policy) {
    const detail::checks check(policy, "hash_map::clear");
    storage<Policy>(check.call()).clear(check);
  }

  /// Sets `values[i]` to the value of `keys[i]`, or to `missing` if that key is absent. `values` must be at least as
  /// long as `keys`, and must be `keys` itself or not overlap it. Does not wait for the GPU.
  template <execution_policy Policy, input_range Keys, output_range Values>
  void find(const Policy& policy, const Keys& keys, Values&& values, const Value& missing = Value()) const {
    const detail::checks check(policy, "hash_map::find");
    look_up(check, keys, "values", values, detail::value_or<slot>{table_for(check), missing});
  }

  /// Sets `flags[i]` to whether the map has `keys[i]`. `flags` must be at least as long as `keys`, and must be `keys`
  /// itself or not overlap it. Does not wait for the GPU.
  template <execution_policy Policy, input_range Keys, output_range Flags>
  void contains(const Policy& policy, const Keys& keys, Flags&& flags) const {
    const detail::checks check(policy, "hash_map::contains");
    look_up(check, keys, "flags", flags, detail::has_key<slot>{table_for(check)});
  }

  /// Writes the keys, rising, and their values, and returns how many there are. The outputs need room only for those.
  /// Waits for the count unless given `into`. Throws std::invalid_argument for a short output (on the GPU, at the next
  /// wait), and std::bad_alloc for scratch.
  template <execution_policy Policy, output_range Keys, output_range Values,
            detail::destination Result = detail::returned>
  auto copy_to(const Policy& policy, Keys&& keys, Values&& values, Result count = {}) const {
    using parts = detail::slot_parts<slot>;
    const detail::checks check(policy, "hash_map::copy_to");
    const auto table = table_for(check);
    const auto to_keys = check.output_up_to("keys", keys, {table.size});
    const auto to_values = check.output_up_to("values", values, {table.size});
    to_values.require_disjoint_from(to_keys);
    using Out = detail::columns<decltype(to_keys.view), decltype(to_values.view)>;
    return detail::reduce_groups<detail::group_order::rising, Value>(
        policy,
        detail::columns{detail::transformed(typename parts::key{}, table.slots),
                        detail::transformed(typename parts::value{}, table.slots)},
        detail::transformed(typename parts::is_full{}, table.slots), {table.size}, typename parts::either{},
        detail::write_group<Key, Out>{{to_keys.view, to_values.view}}, to_keys.room.or_smaller(to_values.room),
        check.count_of({table.size}, count));
  }

  /// Returns a view through which a kernel can find and change values. Does not wait.
  [[nodiscard]] hash_map_view<Key, Value> view() { return hash_map_view<Key, Value>(table()); }

  /// Returns a view through which a kernel can find values. Does not wait.
  [[nodiscard]] hash_map_view<Key, const Value> view() const { return hash_map_view<Key, const Value>(table()); }

 private:
  [[nodiscard]] detail::map_table<slot> table() const {
    return storage_ ? storage_->table() : detail::map_table<slot>{};
  }

  template <execution_policy Policy>
  storage_for<Policy>& existing_storage(const char* call) const {
    if (storage_->is_on_host() != detail::host_policy<Policy>) {
      detail::reject({call, "policy"}, storage_->is_on_host() ? "is for the GPU, but the map lies in host memory"
                                                              : "is for the host, but the map lies in GPU memory");
    }
    return static_cast<storage_for<Policy>&>(*storage_);
  }

  template <execution_policy Policy>
  storage_for<Policy>& storage(const char* call) {
    if (!storage_) storage_ = std::make_unique<storage_for<Policy>>(typename Policy::memory_type{});
    return existing_storage<Policy>(call);
  }

  template <execution_policy Policy>
  [[nodiscard]] detail::map_table<slot> table_for(const detail::checks<Policy>& check) const {
    if (storage_) existing_storage<Policy>(check.call()).use_in(check);
    return table();
  }

  template <execution_policy Policy, class Keys, class Out, class Answer>
  static void look_up(const detail::checks<Policy>& check, const Keys& keys, const char* name, Out& out,
                      const Answer& answer) {
    const auto from = check.input("keys", keys);
    const auto to = check.output(name, out, from.n);
    to.require_same_as_or_disjoint_from(from);
    detail::map(check.policy(), detail::transformed(answer, detail::ordered_keys<Key>(from.view)), to.view, from.n);
  }

  // Reading `changes` makes them. The reduction has all its scratch before it reads any.
  template <execution_policy Policy, class Changes>
  static void sum_changes(const Policy& policy, storage_for<Policy>& stored, const Changes& changes, detail::length n) {
    detail::reduce(policy, changes, n, std::int64_t{0}, std::plus<>{},
                   detail::stored<std::int64_t, detail::cuda_policy<Policy>>{&stored.counts()->changed});
  }

  template <execution_policy Policy, class Keys, class Values, class Result>
  auto put(const Policy& policy, const char* call, const Keys& keys, const Values& values, bool assigns,
           const Result& count) {
    const detail::checks check(policy, call);
    const auto from_keys = check.input("keys", keys);
    const auto from_values = check.input("values", values, from_keys);
    const detail::length n = from_keys.n;
    const auto result = check.count_of(n, count);
    if (n.bound > detail::max_inserted_rows)
      detail::reject(from_keys.argument_name, "has ", n.bound, " elements, but the limit for one call is ",
                     +detail::max_inserted_rows);
    auto& stored = storage<Policy>(call);
    const auto rows = detail::scratch<slot>(policy, n.bound);
    const auto claimed = detail::scratch<slot*>(policy, n.bound);
    detail::staged_rows<slot> staged{{}, rows.data(), claimed.data(), n, assigns};
    // The rows are copied before the map grows, since their views may look keys up in it.
    auto ordered = detail::ordered_keys<Key>(from_keys.view);
    detail::for_each_index(
        policy, n,
        detail::stage_row<slot, decltype(ordered), decltype(from_values.view)>{staged, ordered, from_values.view});
    stored.make_room(policy, call, detail::max<std::int64_t>(n.bound, 1));
    stored.use_in(check);
    stored.count_as_used(n.bound);
    staged.table = stored.table();
    return detail::front(policy, &stored.counts()->changed, result, [&] {
      const detail::claim_slot<slot> claim{staged, stored.counts(), check.faults("keys")};
      sum_changes(policy, stored, detail::transformed(claim, detail::index_view{0}), n);
      detail::for_each_index(policy, n, detail::fill_claimed_slot<slot>{staged});
      detail::for_each_index(policy, {1}, detail::count_change{stored.counts(), true});
    });
  }

  std::unique_ptr<detail::any_map_storage<slot>> storage_;
};

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
