// Matches the rows of a join on the host, through one hash table.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/row_table.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <host_policy Policy, class Left, class Right>
auto match_rows(const Policy& policy, const join_side<Left>& left, const join_side<Right>& right,
                const row_matches& out, bool /*wants_right*/) {
  constexpr int fill_percent = 60;
  row_table<value_t<Right>> table(right.n.read(), fill_percent);
  const auto lines = detail::scratch<row_line>(policy, table.size());
  auto of_right = detail::scratch<right_row>(policy, right.n.read());
  const auto hash = salted_hash::draw();
  table.lines = lines.data();
  *out.repeating_rows = 0;
  detail::map(policy, repeat_view<row_line>{}, table.lines, {table.size()});
  detail::for_each_index(policy, right.n,
                         insert_right_row<Right>{table, hash, right, of_right.data(), out.repeating_rows});
  detail::for_each_index(policy, left.n, [&](std::int64_t row) {
    const auto key = host::read(left.keys, row);
    const auto digest = hash.digest(key);
    const auto has_same_key = [&](right_row other) { return host::read(right.keys, other) == key; };
    std::uint32_t at = table.home_of(digest);
    while (!table.ends_search(table.lines[at], digest, has_same_key, out.of_left[row])) at = table.after(at);
  });
  return of_right;
}

}  // namespace weft::detail
