// Reducing each row or each column of a grid.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/backend/lines.hpp>
#include <weft/detail/backend/segmented_reduce.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/grid/arguments.hpp>
#include <weft/detail/tensor/shape.hpp>
#include <weft/detail/views/even_offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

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

  if (in.empty() || in.is_flat()) {
    const auto offsets = detail::transformed(multiple_of{in.cols}, index_view{0});
    detail::segmented_reduce(policy, check.call(), in.data, {in.rows * in.cols}, offsets, in.rows, target.view, init,
                             op);
  } else {
    const tensor_shape shape{2, {in.rows, in.cols}, {in.row_stride, in.col_stride}};
    detail::reduce_lines<T>(policy, detail::lines_of(shape, shape.with_extent(1, 1).row_major(), 1), in.data,
                            target.view, item_as<T>{}, init, op);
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
