// Grouping on the host: a stable sort of a copy of the rows, and a reduction of each run.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/ordered_keys.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/by_key.hpp>
#include <weft/detail/host/compact.hpp>
#include <weft/detail/host/merge_sort.hpp>
#include <weft/detail/host/radix_sort.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <group_order Order, class T, host_policy Policy, class Items, class Flags, class Op, class Use, class Result>
auto reduce_groups(const Policy& policy, const Items& items, const Flags& flags, length n, Op op, const Use& use,
                   const output_room& room, [[maybe_unused]] const Result& result) {
  using Key = value_t<decltype(items.keys)>;
  const auto keys = detail::scratch<Key>(policy, n.read());
  const auto values = detail::scratch<T>(policy, Items::has_values ? n.read() : 0);
  const auto rows = [&] {
    if constexpr (Items::has_values) {
      return columns{keys.data(), values.data()};
    } else {
      return columns{keys.data()};
    }
  }();
  auto copy_row = [&](std::int64_t to, std::int64_t from) { host::copy_item(items, from, rows, to); };
  const length kept{detail::compact<placement::elsewhere>(
      policy, columns{flags, index_view{0}}, n, std::identity{},
      columns{discard_view{}, callback_view<decltype(copy_row)>{copy_row}}, none{}, returned{})};
  if constexpr (words_in<Key> == 1) {
    detail::radix_sort(policy, rows, kept, detail::order_of<Key, Items::has_values>(direction::ascending), {});
  } else {
    detail::merge_sort(policy, rows, kept, std::less<>{});
  }

  std::equal_to<> equal;
  const auto runs = [&] {
    if constexpr (Items::has_values) {
      return host::for_each_run<T>(policy, rows, kept.bound, equal, op, [&](const host::run_part<T>& part) {
        if (!part.is_last || part.run >= room.size) return;
        host::fold_into(part.prefix, rows.values, part.begin, part.end, op);
        host::accessor::call(use, part.run, rows.keys[part.begin], part.prefix.value());
      });
    } else {
      auto use_key = [&](std::int64_t rank, const Key& key) { host::accessor::call(use, rank, key, none{}); };
      return detail::compact<placement::elsewhere>(policy, rows, kept, first_of_run<std::equal_to<>>{equal},
                                                   columns{callback_view<decltype(use_key)>{use_key}}, none{},
                                                   returned{}, room);
    }
  }();
  room.require(runs);
  if constexpr (destination<Result>) return detail::deliver_value(result, runs);
}

}  // namespace weft::detail
