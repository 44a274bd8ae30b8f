// Chooses how to sort, by the type of the keys and the order. docs/sorting.md explains the methods.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/sort/gather_rows.hpp>
#include <weft/detail/sort/packed_sort.hpp>
#include <weft/detail/sort/word_by_word.hpp>
#include <weft/sort/bits.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Whether a radix sort can take `Key` as it is stored.
template <class Order, class Key>
concept digit_order = std::same_as<Order, bits> || radix_order<Order, Key>;

// Returns the `key_order` for a call. A range of bits always gets a stable one.
template <class Key, bool Stable, digit_order<Key> Order>
WEFT_HOST_DEVICE auto key_order_for(const char* call, const Order& order) {
  if constexpr (std::same_as<Order, bits>) {
    static_assert(radix_key<Key>, "weft::bits needs keys that are numbers of up to 64 bits");
    if (order.low < 0 || order.low > order.high || order.high > width_of<Key>) {
      reject({call, "bits"}, "is ", order.low, " to ", order.high, ", which does not rise within 0 to ",
             int{width_of<Key>});
    }
    return detail::order_of<Key, true>(direction::ascending, order.low, order.high);
  } else {
    return detail::order_of<Key, Stable>(direction_of<Order, Key>);
  }
}

// A stable order is slower, so it is used only where ties can be told apart: with values, and in a stable sort of
// reals. A partial sort needs one so that the items it leaves unsorted lie in the same order on every run.
template <bool Stable, class Scope, class Items>
concept keeps_ties = Items::has_values || Scope::is_partial || (Stable && real_number<value_t<decltype(Items::keys)>>);

// On the host, a merge sort of short input finishes before a radix sort of columns has made its extra passes.
template <class Key, host_policy Policy, class Scope>
bool is_short_for_radix(const Policy& /*policy*/, const Scope& scope, length n) {
  constexpr std::int64_t min_items_per_word = 1024;
  return n.read() / max<std::int64_t>(scope.segments, 1) < min_items_per_word * key_words<Key>;
}

// Fills `positions` with those of the keys, in stable sorted order.
template <class Policy, class Scope, class Keys, class Order, class Positions>
void sort_positions_by_key(const Policy& policy, const Scope& scope, const Keys& keys, length n, const Order& order,
                           const Positions& positions) {
  using Key = value_t<Keys>;
  const auto number = [&] { detail::map(policy, iota_view<value_t<Positions>>{0}, positions, n); };
  [[maybe_unused]] const auto merge = [&](const auto& compare) {
    number();
    scope.sort_by_merging(policy, columns{positions}, n,
                          detail::by_key_at(policy, keys, detail::comparator_for<Key>(compare)));
  };
  if constexpr (digit_order<Order, Key>) {
    const auto digits = detail::key_order_for<Key, true>(scope.call, order);
    const auto copy = detail::scratch<Key>(policy, n.bound);
    detail::map(policy, keys, copy.data(), n);
    number();
    scope.sort_by_radix(policy, columns{copy.data(), positions}, n, digits);
  } else if constexpr (column_order<Order, Key>) {
    if constexpr (host_policy<Policy>) {
      if (detail::is_short_for_radix<sort_key_t<Order, Key>>(policy, scope, n)) return merge(order);
    }
    number();
    detail::sort_word_by_word(policy, scope, keys, n, order, positions);
  } else {
    merge(order);
  }
}

// Calls `use(positions)` with the keys' positions in stable sorted order. Until then, it writes only scratch.
template <class Policy, class Scope, class Keys, class Order, class Use>
void with_sorted_positions(const Policy& policy, const Scope& scope, const Keys& keys, length n, const Order& order,
                           const Use& use) {
  const auto sort_as = [&]<class Position>(std::type_identity<Position> /*type*/) {
    const auto positions = detail::scratch<Position>(policy, n.bound);
    detail::sort_positions_by_key(policy, scope, keys, n, order, positions.data());
    use(positions.data());
  };
  // Narrow positions speed up a radix sort, but not enough a merge sort to compile it twice.
  if constexpr (digit_order<Order, value_t<Keys>> || column_order<Order, value_t<Keys>>) {
    detail::with_position_type(n, sort_as);
  } else {
    sort_as(std::type_identity<std::uint64_t>{});
  }
}

template <class Order, class Items, class Key = value_t<decltype(Items::keys)>>
concept sorted_packed = natural_order<Order, Key> && (one_word_key<Key> || two_word_items<Items>);

// Whether items are small enough to move with their projected keys, as values do.
template <class Order, class Items, class Item = value_t<decltype(Items::keys)>>
concept moved_as_values =
    !Items::has_values && sizeof(Item) <= sizeof(std::uint64_t) && one_word_key<sort_key_t<Order, Item>>;

template <bool Stable, class Policy, class Scope, class Items, class Order>
void sort_by_columns(const Policy& policy, const Scope& scope, const Items& items, length n, const Order& order) {
  using Key = value_t<decltype(items.keys)>;
  if constexpr (sorted_packed<Order, Items>) {
    detail::sort_packed<keeps_ties<Stable, Scope, Items>>(policy, scope, items, n, direction_of<Order, Key>);
  } else if constexpr (moved_as_values<Order, Items>) {
    const auto words = detail::scratch<key_word_t<sort_key_t<Order, Key>>>(policy, n.bound);
    detail::map(policy, detail::ordered_words<0>(items.keys, order), words.data(), n);
    scope.sort_by_radix(policy, columns{words.data(), items.keys}, n, detail::order_of_word<0, Key, Order>());
  } else {
    detail::with_sorted_positions(policy, scope, items.keys, n, order,
                                  [&](const auto* positions) { detail::gather_rows(policy, items, n, positions); });
  }
}

// The GPU's sorts move bytes, so they sort the positions, and the objects are then assigned from copies.
template <class Policy, class Scope, class Items, class Order>
void sort_objects(const Policy& policy, const Scope& scope, const Items& items, length n, const Order& order) {
  const auto with_copy = [&]<class View>(const View& view, const auto& use) {
    const auto copy = detail::spare_for<value_t<View>>(policy, view, n);
    if constexpr (!holds_objects<View>) detail::map(policy, view, copy.data(), n);
    use([&]<class Position>(Position* positions) {
      detail::map(policy, gather_view<value_t<View>*, Position*>{copy.data(), n.bound, positions, {}}, view, n);
    });
  };
  detail::with_sorted_positions(policy, scope, items.keys, n, order, [&](auto* positions) {
    with_copy(items.keys, [&](const auto& permute_keys) {
      if constexpr (Items::has_values)
        with_copy(items.values, [&](const auto& permute_values) { permute_values(positions); });
      permute_keys(positions);
    });
  });
}

// Sorts `items`, which are `columns`, in place. It is stable if `Stable` is true, or if there are values.
template <bool Stable, class Policy, class Scope, class Items, class Order>
void sort_items(const Policy& policy, const Scope& scope, const Items& items, length n, const Order& order) {
  using Keys = decltype(items.keys);
  using Key = value_t<Keys>;
  if constexpr (cuda_policy<Policy> && holds_objects<Items>) {
    detail::sort_objects(policy, scope, items, n, order);
  } else if constexpr (digit_order<Order, Key>) {
    scope.sort_by_radix(policy, items, n,
                        detail::key_order_for<Key, keeps_ties<Stable, Scope, Items>>(scope.call, order));
  } else if constexpr (descending_view<Keys> && natural_order<Order, Key> && column_key<Key>) {
    detail::sort_items<Stable>(policy, scope, columns{items.keys.source, items.values}, n,
                               detail::opposite_order<Key>(order));
  } else if constexpr (sorted_packed<Order, Items> || (column_order<Order, Key> && bytewise_copyable<row_t<Items>>)) {
    if constexpr (host_policy<Policy>) {
      if (detail::is_short_for_radix<sort_key_t<Order, Key>>(policy, scope, n))
        return scope.sort_by_merging(policy, items, n, detail::comparator_for<Key>(order));
    }
    detail::sort_by_columns<Stable>(policy, scope, items, n, order);
  } else {
    scope.sort_by_merging(policy, items, n, detail::comparator_for<Key>(order));
  }
}

// Returns the scratch for each item of a sort of keys alone, as docs/sorting.md bounds it.
template <class Item, class Order>
constexpr std::int64_t sort_scratch_per_item() {
  constexpr auto spare_for_bytes = [](std::int64_t bytes) { return bytes + ceil_div(bytes, 10); };
  constexpr std::int64_t item = sizeof(Item);
  if constexpr (digit_order<Order, Item> || !column_order<Order, Item>) {
    return spare_for_bytes(item) + (item > 64 ? 16 : 0);
  } else {
    using Key = sort_key_t<Order, Item>;
    constexpr std::int64_t word = sizeof(key_word_t<Key>);
    constexpr std::int64_t position = sizeof(std::uint64_t);
    constexpr std::int64_t runs = key_words<Key> > 1 ? position + 1 : 0;
    constexpr std::int64_t for_words = word + spare_for_bytes(word + position) + runs;
    if constexpr (natural_order<Order, Item> && one_word_key<Item>) {
      return word + spare_for_bytes(word);
    } else {  // a second packed word takes the place of the position
      return position + max<std::int64_t>(for_words, sizeof(stored_row<Item>));
    }
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
