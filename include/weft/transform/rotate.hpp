// Rotating a range, so that its items from some index on come first.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/transform/copy.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Reverses the items before `middle`, and those from it on.
template <class View>
struct reverse_both_parts {
  using accessor_result = void;
  View view;
  std::int64_t middle;
  std::int64_t n;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t pair) const {
    const bool is_in_front = pair < middle / 2;
    const std::int64_t i = is_in_front ? pair : pair - middle / 2 + middle;
    detail::swap_elements<decltype(accessor)>(view, i, view, (is_in_front ? middle : middle + n) - 1 - i);
  }
};

WEFT_HOST_DEVICE inline void require_index_up_to(argument argument_name, std::int64_t index, std::int64_t n) {
  if (index < 0 || index > n) reject(argument_name, "is ", index, ", which is not from 0 to ", n);
}

}  // namespace detail

/// Moves the items of `range` from index `middle` on to its front, and the others behind them. Needs no scratch.
/// Does not wait for the GPU. Throws std::invalid_argument for a `middle` outside the range or unreachable memory.
template <execution_policy Policy, output_range Range>
WEFT_HOST_DEVICE void rotate(const Policy& policy, Range&& range, std::int64_t middle) {
  const detail::checks check(policy, "rotate");
  const auto items = check.output("range", range);
  const std::int64_t n = detail::size_of(range);
  detail::require_index_up_to({check.call(), "middle"}, middle, n);
  if (middle == 0 || middle == n) return;
  using View = decltype(items.view);
  detail::for_each_index(policy, {middle / 2 + (n - middle) / 2},
                         detail::reverse_both_parts<View>{items.view, middle, n});
  detail::for_each_index(policy, {n / 2}, detail::swap_with_mirror<View>{items.view, items.n});
}

/// Copies the items of `in` from index `middle` on to `out`, and then the others. `out` must be at least as long as
/// `in`, and must not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a `middle` outside the range, a wrong length, forbidden
/// overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void rotate_copy(const Policy& policy, const In& in, std::int64_t middle, Out&& out) {
  const detail::checks check(policy, "rotate_copy");
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_disjoint_from(source);
  const std::int64_t n = detail::size_of(in);
  detail::require_index_up_to({check.call(), "middle"}, middle, n);
  detail::map(policy, detail::shifted(source.view, middle), target.view, {n - middle});
  detail::map(policy, source.view, detail::shifted(target.view, n - middle), {middle});
}

// Iterator overloads, with the standard library's argument order and return values.

/// Moves [middle, last) to `first`, and the other items behind them. Returns where the item at `first` went.
/// Does not wait for the GPU. Throws std::invalid_argument for iterators out of order or unreachable memory.
template <execution_policy Policy, detail::random_access Iterator>
WEFT_HOST_DEVICE Iterator rotate(const Policy& policy, Iterator first, Iterator middle, const Iterator& last) {
  weft::rotate(policy, detail::between("rotate", first, last), middle - first);
  return first + (last - middle);
}

/// Copies [middle, last) and then [first, middle) to `out`, and returns the end of the output, which must not overlap
/// the input.
/// Does not wait for the GPU. Throws std::invalid_argument for iterators out of order, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out rotate_copy(const Policy& policy, In first, In middle, const In& last, Out out) {
  const auto in = detail::between("rotate_copy", first, last);
  weft::rotate_copy(policy, in, middle - first, in.with_begin(out));
  return out + in.size();
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
