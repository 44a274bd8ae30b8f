// Matches the rows of a join through one hash table in global memory.
#pragma once

#include <cstdint>
#include <weft/detail/core/row_table.hpp>
#include <weft/detail/cuda/access/read_once.cuh>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Left, class Right>
__global__ void __launch_bounds__(tuning_for<Policy>::join::threads, tuning_for<Policy>::join::blocks_per_sm)
    search_table(row_table<value_t<Right>> table, salted_hash hash, join_side<Left> left, Right right_keys,
                 right_row* found) {
  constexpr int threads = tuning_for<Policy>::join::threads;
  constexpr int rows = tuning_for<Policy>::join::searches_per_thread;
  const std::int64_t n = left.n.read();
  const std::int64_t first = block_id() * threads * rows + thread_id();
  if (first >= n) return;
  value_t<Left> keys[rows];
  packet<row_line, 1> lines[rows];
#pragma unroll
  for (int k = 0; k < rows; ++k) keys[k] = device::read_once(left.keys, min(first + k * threads, n - 1));
#pragma unroll
  for (int k = 0; k < rows; ++k)
    lines[k] = packet<row_line, 1>::load(table.lines + table.home_of(hash.digest(keys[k])));
#pragma unroll
  for (int k = 0; k < rows; ++k) {
    const auto digest = hash.digest(keys[k]);
    const auto has_same_key = [&](right_row row) { return device::read(right_keys, row) == keys[k]; };
    right_row row = no_row;
#pragma unroll 1
    for (std::uint32_t at = table.home_of(digest); !table.ends_search(lines[k][0], digest, has_same_key, row);) {
      at = table.after(at);
      lines[k] = packet<row_line, 1>::load(table.lines + at);
    }
    if (first + k * threads < n) device::store_streaming(found + first + k * threads, row);
  }
}

template <cuda_policy Policy, class Left, class Right>
auto match_directly(const Policy& policy, const join_side<Left>& left, const join_side<Right>& right,
                    const row_matches& out, row_table<value_t<Right>> table) {
  using Tuning = typename tuning_for<Policy>::join;
  auto of_right = detail::scratch<right_row>(policy, right.n.bound);
  const auto lines = detail::scratch<row_line>(policy, table.size());
  const auto hash = salted_hash::draw();
  table.lines = lines.data();
  detail::map(policy, repeat_view<uint4>{}, reinterpret_cast<uint4*>(table.lines), {table.size() * 2});
  detail::for_each_index(policy, right.n,
                         insert_right_row<Right>{table, hash, right, of_right.data(), out.repeating_rows});
  device::launch(policy, search_table<Policy, Left, Right>,
                 {ceil_div(left.n.bound, Tuning::threads * Tuning::searches_per_thread), Tuning::threads}, table, hash,
                 left, right.keys, out.of_left);
  return of_right;
}

}  // namespace weft::detail::device
