// The memory of a `hash_map`, whose type does not say whether that is the host's or the GPU's.
#pragma once

#include <cstdint>
#include <memory>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/group/map_table.hpp>
#include <weft/detail/views/arguments.hpp>
#include <weft/vector.hpp>

namespace weft::detail {

template <class Slot>
class any_map_storage {
 public:
  any_map_storage() = default;
  any_map_storage& operator=(const any_map_storage&) = delete;
  virtual ~any_map_storage() = default;

  [[nodiscard]] virtual std::unique_ptr<any_map_storage> clone() const = 0;
  [[nodiscard]] virtual bool is_on_host() const = 0;
  [[nodiscard]] virtual map_table<Slot> table() = 0;
  // Waits for the work that is queued on the map.
  [[nodiscard]] virtual map_counts read_counts() const = 0;

 protected:
  any_map_storage(const any_map_storage&) = default;
};

template <class Slot, class Memory>
class map_storage final : public any_map_storage<Slot> {
 public:
  explicit map_storage(Memory memory) : memory_(memory), slots_(memory), counts_(memory) {}

  [[nodiscard]] std::unique_ptr<any_map_storage<Slot>> clone() const override {
    return std::make_unique<map_storage>(*this);
  }
  [[nodiscard]] bool is_on_host() const override { return std::same_as<Memory, host_memory>; }
  [[nodiscard]] map_table<Slot> table() override {
    return {slots_.data(), static_cast<std::int64_t>(slots_.size()), hash_};
  }
  [[nodiscard]] map_counts read_counts() const override {
    return counts_.empty() ? map_counts{} : map_counts(counts_.front());
  }
  [[nodiscard]] map_counts* counts() { return counts_.data(); }

  // Lets the call record its work on the map.
  template <execution_policy Policy>
  void use_in(const checks<Policy>& check) const {
    check.input("map", slots_);
    check.input("map", counts_);
  }

  // Makes the table at most half full with `room` more keys than it has. Changes nothing if it throws.
  template <execution_policy Policy>
  void make_room(const Policy& policy, const char* call, std::int64_t room) {
    if (is_recording(policy)) {
      if (!has_room_for(room))
        detail::reject({call, "map"}, "cannot grow while a graph is recorded; call reserve before that");
      is_in_graph_ = true;
    } else if (is_in_graph_ || !has_room_for(room)) {
      const map_counts now = read_counts();
      max_used_slots_ = now.used_slots;
      if (!has_room_for(room)) rehash(policy, call, now.keys, max(now.keys + max(room, now.keys), capacity()));
    }
  }

  void count_as_used(std::int64_t slots) { max_used_slots_ += slots; }

  template <execution_policy Policy>
  void clear(const checks<Policy>& check, std::int64_t keys = 0) {
    use_in(check);
    // The padding too, which a copy of the map reads.
    detail::map(check.policy(), repeat_view<unsigned char>{0}, reinterpret_cast<unsigned char*>(slots_.data()),
                {table().size * std::int64_t{sizeof(Slot)}});
    detail::map(check.policy(), repeat_view<map_counts>{{keys, keys, 0}}, counts(), {counts_.empty() ? 0 : 1});
    // A clear that is only recorded has not happened.
    if (!is_recording(check.policy())) max_used_slots_ = keys;
  }

 private:
  template <execution_policy Policy>
  static bool is_recording([[maybe_unused]] const Policy& policy) {
    if constexpr (cuda_policy<Policy>) {
      return is_capturing_on(policy);
    } else {
      return false;
    }
  }

  [[nodiscard]] std::int64_t capacity() const { return static_cast<std::int64_t>(slots_.size()) / 2; }
  [[nodiscard]] bool has_room_for(std::int64_t room) const { return max_used_slots_ + room <= capacity(); }

  template <execution_policy Policy>
  void rehash(const Policy& policy, const char* call, std::int64_t keys, std::int64_t new_capacity) {
    map_storage grown(memory_);
    grown.slots_.resize(2 * new_capacity + 1, no_init);
    grown.counts_.resize(1, no_init);
    {  // the old slots are freed after the work that the end of `check` records on them
      const checks check(policy, call);
      use_in(check);
      grown.clear(check, keys);
      detail::for_each_index(policy, {table().size}, move_to_table<Slot>{slots_.data(), grown.table()});
    }
    slots_ = std::move(grown.slots_);
    counts_ = std::move(grown.counts_);
    hash_ = grown.hash_;
    max_used_slots_ = keys;
  }

  Memory memory_;
  basic_vector<Slot, Memory> slots_;
  basic_vector<map_counts, Memory> counts_;
  salted_hash hash_ = salted_hash::draw();
  std::int64_t max_used_slots_ = 0;  // what the host knows without waiting
  bool is_in_graph_ = false;         // whose replays may use more
};

}  // namespace weft::detail
