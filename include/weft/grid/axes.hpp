// Reducing each row or each column of a grid.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/backend/segmented_reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/grid/arguments.hpp>
#include <weft/detail/transform/map.hpp>
#include <weft/detail/views/even_offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// For rows that are strided in memory. Each thread reduces a short part of one row, and neighbouring threads take
// neighbouring rows, so that their loads are coalesced.
template <class T, class Item, class Out, class Op>
struct reduce_part_of_row {
  using accessor_result = void;
  static constexpr std::int64_t part_length = 64;

  matrix_ref<const Item> in;
  T* part_totals;  // null if each row is one part
  Out out;
  T init;
  mutable Op op;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    constexpr int unroll = sizeof(T) <= 8 ? 9 : 1;  // the loads that a thread has in flight
    const std::int64_t row = index % in.rows;
    std::int64_t col = index / in.rows * part_length;
    const std::int64_t end = min(col + part_length, in.cols);
    auto total = accessor.template convert<T>(in(row, col++));
    const auto take = [&](std::int64_t i) {
      total = accessor.template convert<T>(accessor.call(op, total, accessor.template convert<T>(in(row, i))));
    };
    for (; col + unroll <= end; col += unroll) {
      for (int k = 0; k < unroll; ++k) take(col + k);
    }
    for (; col < end; ++col) take(col);
    if (part_totals != nullptr) {
      part_totals[index] = total;
    } else {
      accessor.write(out, row, accessor.template convert<T>(accessor.call(op, T(init), total)));
    }
  }
};

// Reduces each strided row. The totals of the parts form a narrower matrix, which is reduced in turn.
template <execution_policy Policy, class Item, class Out, class T, class Op>
void reduce_strided_rows(const Policy& policy, matrix_ref<const Item> in, const Out& out, const T& init, const Op& op) {
  using reduce_part = reduce_part_of_row<T, Item, Out, Op>;
  const std::int64_t parts = ceil_div(in.cols, reduce_part::part_length);
  const auto totals = detail::scratch<T>(policy, parts > 1 ? parts * in.rows : 0);
  detail::for_each_index(policy, {parts * in.rows}, reduce_part{in, totals.data(), out, init, op});
  if (parts > 1)
    detail::reduce_strided_rows(policy, matrix_ref<const T>{totals.data(), in.rows, parts, 1, in.rows}, out, init, op);
}

template <execution_policy Policy, class Item, output_range Out, class Init, class Op>
void reduce_each_row(const checks<Policy>& check, matrix_ref<Item> matrix, Out& out, const Init& init, const Op& op) {
  const Policy& policy = check.policy();
  const auto target = check.output("out", out, {matrix.rows});
  using Element = std::remove_const_t<Item>;
  using T = accumulator_t<Init, Element, value_t<decltype(target.view)>>;
  static_assert(bytewise_copyable<T>, "weft: grids copy elements as bytes, which this type does not allow");
  const matrix_ref<const Element> in = matrix;
  detail::for_each_array(target.view, in.rows, [&]<class U>(const U* first, std::int64_t count, access_pattern way) {
    if (way.is_contiguous() && detail::overlap<Element, U>(in, {first, count, 1, 1, 1}))
      reject(target.argument_name, "overlaps `in`");
  });

  const auto as_segments = [&](const auto& items) {
    const auto offsets = detail::transformed(multiple_of{in.cols}, index_view{0});
    detail::segmented_reduce(policy, check.call(), items, {in.rows * in.cols}, offsets, in.rows, target.view, init, op);
  };
  if (in.empty() || in.is_flat()) {
    as_segments(in.data);
  } else if (in.is_row_major()) {
    as_segments(detail::transformed(element_at<Element>{in}, index_view{0}));
  } else {
    detail::reduce_strided_rows(policy, in, target.view, detail::convert<T>(init), op);
  }
}

}  // namespace detail

/// Sets `out[r]` to `init` and the elements of row r of the grid `in`, combined in order with the associative `op`.
/// `out` needs one element for each row, and must not overlap `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, detail::grid In, output_range Out, class T = typename In::value_type,
          class Op = std::plus<>>
void reduce_rows(const Policy& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  const detail::checks check(policy, "reduce_rows");
  detail::reduce_each_row(check, detail::grid_of(check, "in", in), out, detail::plain(init), op);
}

/// Sets `out[c]` to `init` and the elements of column c of the grid `in`, combined in order with the associative `op`.
/// `out` needs one element for each column, and must not overlap `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, detail::grid In, output_range Out, class T = typename In::value_type,
          class Op = std::plus<>>
void reduce_columns(const Policy& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  const detail::checks check(policy, "reduce_columns");
  detail::reduce_each_row(check, detail::grid_of(check, "in", in).transposed(), out, detail::plain(init), op);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
