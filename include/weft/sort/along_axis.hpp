// Sorting and top-k of each line along one axis of a tensor. Lines that lie end to end are segments. Others are
// transposed into scratch, and back.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/top_k.hpp>
#include <weft/detail/sort/arguments.hpp>
#include <weft/detail/sort/methods.hpp>
#include <weft/detail/tensor/dense_lines.hpp>
#include <weft/detail/views/even_offsets.hpp>

namespace weft {
namespace detail {

template <execution_policy Policy>
auto each_line(const axis_checks<Policy>& check) {
  const auto offsets = detail::transformed(multiple_of{check.length()}, index_view{0});
  return each_segment<std::remove_const_t<decltype(offsets)>>{check.call(), offsets, check.lines()};
}

template <class... Options>
auto order_in(const Options&... options) {
  return detail::argument_or<0>(std::type_identity<std::less<>>{}, options...);
}

template <bool Stable, execution_policy Policy, output_tensor Keys, class Values, class... Options>
void sort_along(const Policy& policy, const char* call, Keys& keys, [[maybe_unused]] Values& values,
                const Options&... options) {
  axis_checks check(policy, call, detail::axis_in(options...));
  const auto given = check.in_place("keys", keys);
  const tensor_shape dense = given.shape.with_dense_lines(check.axis_index(), check.length());
  const auto sort = [&](const auto&... operands) {
    if (dense.size() == 0) return;
    (operands.load(), ...);
    detail::sort_items<Stable>(policy, detail::each_line(check), columns{operands.data()...}, {dense.size()},
                               detail::order_in(options...));
    (operands.store(), ...);
  };
  if constexpr (output_tensor<Values&>) {
    const auto moved = check.output("values", values, check.length());
    if constexpr (!tensor<Values>) detail::require_same_length({call, "values"}, values, "keys", {dense.size()});
    moved.require_disjoint_from(given);
    sort(dense_lines(check, given, dense), dense_lines(check, moved, dense));
  } else {
    sort(dense_lines(check, given, dense));
  }
}

template <class Position>
struct position_in_line {
  Position length;
  WEFT_HOST_DEVICE Position operator()(Position position) const { return position % length; }
};

template <execution_policy Policy, input_tensor Keys, comparator Compare, class OutKeys, class... OutIndices>
void select_top_along(const Policy& policy, const Keys& keys, const Compare& compare, axis along, OutKeys& out_keys,
                      OutIndices&... out_indices) {
  axis_checks check(policy, "top_k", along);
  const auto source = check.input("keys", keys);
  const std::int64_t k = check.items_per_line("out_keys", out_keys);
  const auto best = check.output("out_keys", out_keys, k);
  best.require_disjoint_from(source);
  if (k > check.length())
    reject(best.argument_name, "has ", k, " elements in each line, but `keys` has only ", check.length());

  using Key = value_t<decltype(source.view)>;
  const tensor_shape dense = source.shape.with_dense_lines(check.axis_index(), k);
  const auto select = [&](const auto&... outputs) {
    if (dense.size() == 0) return;
    const dense_lines in(check, source, source.shape.with_dense_lines(check.axis_index(), check.length()));
    in.load();
    detail::segmented_top_k<Key>(policy, static_cast<const Key*>(in.data()), {source.shape.size()},
                                 detail::each_line(check).offsets, check.lines(), k, columns{outputs.data()...},
                                 compare);
    (outputs.store(), ...);
  };
  const auto staged = [&]<class Default, class View>(const checked_tensor<View>& out,
                                                     std::type_identity<Default> /*type*/) {
    return dense_lines<Policy, View, first_given_t<value_t<View>, Default>>(check, out, dense);
  };
  if constexpr (sizeof...(OutIndices) == 0) {
    select(staged(best, std::type_identity<Key>{}));
  } else {
    const auto places = check.output("out_indices", out_indices..., k);
    places.require_disjoint_from(source);
    places.require_disjoint_from(best);
    detail::require_line_indices_fit(places, check.length());
    select(staged(best, std::type_identity<Key>{}), staged(places, std::type_identity<std::int64_t>{}));
  }
}

// An order, if there is one, and then an axis.
template <class... Options>
concept order_and_axis = ends_with_axis<1, Options...> && (!input_tensor<Options> && ...);

}  // namespace detail

/// `sort(policy, keys[, order], axis)` sorts each line of `keys` along `axis`, in place. Keys that tie may change their
/// order. `order` is a comparator or `weft::bits`. Lines that do not lie end to end in memory pass through scratch.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis, strides that make elements overlap,
/// unreachable memory or bits outside the key, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::output_tensor Keys, class... Options>
  requires detail::order_and_axis<Options...>
void sort(const Policy& policy, Keys&& keys, Options... options) {
  const detail::none no_values;
  detail::sort_along<false>(policy, "sort", keys, no_values, options...);
}

/// `stable_sort(policy, keys[, order], axis)` sorts each line of `keys` along `axis`, in place. Keys that tie keep
/// their order. `order` is a comparator or `weft::bits`. Lines that do not lie end to end in memory pass through
/// scratch. Does not wait for the GPU. Throws std::invalid_argument for a wrong axis, strides that make elements
/// overlap, unreachable memory or bits outside the key, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::output_tensor Keys, class... Options>
  requires detail::order_and_axis<Options...>
void stable_sort(const Policy& policy, Keys&& keys, Options... options) {
  const detail::none no_values;
  detail::sort_along<true>(policy, "stable_sort", keys, no_values, options...);
}

/// `sort_by_key(policy, keys, values[, order], axis)` sorts each line of `keys` along `axis`, in place and stably, and
/// moves `values` with them. `values` has the same extents and any strides, and must not overlap `keys`.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, overlap, unreachable memory or
/// bits outside the key, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::output_tensor Keys, detail::output_tensor Values, class... Options>
  requires detail::order_and_axis<Options...>
void sort_by_key(const Policy& policy, Keys&& keys, Values&& values, Options... options) {
  detail::sort_along<true>(policy, "sort_by_key", keys, values, options...);
}

/// `argsort(policy, keys, indices[, order], axis)` fills each line of `indices` along `axis` with the indices of that
/// line of `keys`, in stable sorted order. `indices` has the extents of `keys` and any strides, or is a range in
/// row-major order. It must not overlap `keys`, which stay as they are.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, too narrow an index type,
/// overlap, unreachable memory or bits outside the key, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor Keys, detail::output_tensor Indices, class... Options>
  requires detail::order_and_axis<Options...>
void argsort(const Policy& policy, const Keys& keys, Indices&& indices, Options... options) {
  detail::axis_checks check(policy, "argsort", detail::axis_in(options...));
  const auto source = check.input("keys", keys);
  const auto target = check.output("indices", indices, check.length());
  target.require_disjoint_from(source);
  detail::require_line_indices_fit(target, check.length());
  if (source.shape.size() == 0) return;

  const detail::tensor_shape dense = source.shape.with_dense_lines(check.axis_index(), check.length());
  const detail::dense_lines in(check, source, dense);
  in.load();
  detail::with_sorted_positions(
      policy, detail::each_line(check), in.data(), {dense.size()}, detail::order_in(options...),
      [&]<class Position>(const Position* sorted) {
        const detail::position_in_line<Position> in_line{static_cast<Position>(check.length())};
        detail::copy_lines(policy, detail::lines_of(dense, target.shape, check.axis_index()),
                           detail::transformed(in_line, sorted), target.view);
      });
}

/// `top_k(policy, keys, out_keys[, compare], axis)` fills each line of `out_keys` along `axis` with the greatest keys
/// of that line of `keys`, greatest first. `out_keys` has the extents of `keys` but for k along the axis, or is a range
/// in row-major order. With `std::greater`, the smallest come first. Does not wait for the GPU. Throws
/// std::invalid_argument for a wrong axis or shape, a k above the lines' length, overlap or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor Keys, detail::output_tensor OutKeys, class... Options>
  requires detail::order_and_axis<Options...>
void top_k(const Policy& policy, const Keys& keys, OutKeys&& out_keys, Options... options) {
  detail::select_top_along(policy, keys, detail::order_in(options...), detail::axis_in(options...), out_keys);
}

/// `top_k(policy, keys, out_keys, out_indices[, compare], axis)` fills each line of `out_keys` along `axis` with the
/// greatest keys of that line of `keys`, greatest first, and `out_indices` with their indices in the line. Ties go to
/// the lowest index. Each output has the extents of `keys` but for k along the axis, or is a range in row-major order.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, a k above the lines' length, too
/// narrow an index type, overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor Keys, detail::output_tensor OutKeys,
          detail::output_tensor OutIndices, class... Options>
  requires detail::order_and_axis<Options...>
void top_k(const Policy& policy, const Keys& keys, OutKeys&& out_keys, OutIndices&& out_indices, Options... options) {
  detail::select_top_along(policy, keys, detail::order_in(options...), detail::axis_in(options...), out_keys,
                           out_indices);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
