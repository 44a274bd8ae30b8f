// Copying, swapping and reversing.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/transform/map.hpp>
#include <weft/detail/transform/transfer.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class A, class B>
struct swap_at {
  using accessor_result = void;
  A a;
  B b;
  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    detail::swap_elements<decltype(accessor)>(a, i, b, i);
  }
};

template <class View>
struct swap_with_mirror {
  using accessor_result = void;
  View view;
  length n;
  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    const std::int64_t mirrored = n.read() - 1 - i;
    if (i < mirrored) detail::swap_elements<decltype(accessor)>(view, i, view, mirrored);
  }
};

}  // namespace detail

/// Sets `out[i] = in[i]`. `out` must be at least as long as `in`, and must be `in` itself or not overlap it. On the
/// GPU, the ranges may be in any kinds of memory, and the call waits only if one is in pageable
/// host memory. Two gathers of one array are copied through scratch.
/// Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory, and std::bad_alloc for
/// scratch.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void copy(const Policy& policy, const In& in, Out&& out) {
  const detail::checks check(policy, "copy");
  if constexpr (detail::cuda_policy<Policy> && detail::same_contiguous<const In, Out>) {
    if (detail::try_transfer(check, in, out)) return;
  } else if constexpr (detail::cuda_policy<Policy> && detail::can_stage_copy<In, Out>) {
    if (detail::try_staged_copy(check, in, out)) return;
  }
  const auto source = check.input("in", in);
  detail::map_elementwise(check, source.view, out, source);
}

/// Copy-constructs `out[i]` from `in[i]`, in storage that holds no objects yet. `out` must be at least as long as `in`,
/// and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void uninitialized_copy(const Policy& policy, const In& in, Out&& out) {
  const detail::checks check(policy, "uninitialized_copy");
  const auto source = check.input("in", in);
  detail::construct(policy, source.view, detail::elementwise_output(check, out, source), source.n);
}

/// Exchanges `left[i]` and `right[i]`, with the elements' own `swap` if they have one. The ranges must be equally long,
/// and must be one range or not overlap.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, output_range Left, output_range Right>
WEFT_HOST_DEVICE void swap_ranges(const Policy& policy, Left&& left, Right&& right) {
  const detail::checks check(policy, "swap_ranges");
  const auto a = check.output("left", left);
  detail::require_same_length({"swap_ranges", "right"}, right, "left", a.n);
  const auto b = check.output("right", right, a.n);
  b.require_same_as_or_disjoint_from(a);
  detail::for_each_index(policy, a.n, detail::swap_at<decltype(a.view), decltype(b.view)>{a.view, b.view});
}

/// Reverses the order of the items of `range`, in place.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Range>
WEFT_HOST_DEVICE void reverse(const Policy& policy, Range&& range) {
  const detail::checks check(policy, "reverse");
  const auto items = check.output("range", range);
  detail::for_each_index(policy, {items.n.bound / 2},
                         detail::swap_with_mirror<decltype(items.view)>{items.view, items.n});
}

/// Copies `in` to `out` in reverse order. `out` must be at least as long as `in`, and must not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void reverse_copy(const Policy& policy, const In& in, Out&& out) {
  const detail::checks check(policy, "reverse_copy");
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_disjoint_from(source);
  detail::map(policy, detail::reversed<detail::has_stored_length<In>>(source.view, source.n), target.view, source.n);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Copies [first, last) to `out`, and returns the end of the output. The output must start at `first` or not overlap
/// the input. On the GPU, the two may be in any kinds of memory, and the call waits only if one is in
/// pageable host memory.
/// Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("copy", first, last);
  weft::copy(policy, in, in.with_begin(out));
  return out + in.size();
}

/// Copies `count` items from `first` to `out`, and returns the end of the output. A negative count copies nothing. The
/// output must start at `first` or not overlap the input. On the GPU, the two may be in any kinds of
/// memory, and the call waits only if one is in pageable host memory.
/// Throws std::invalid_argument for forbidden overlap or unreachable memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out copy_n(const Policy& policy, In first, std::int64_t count, Out out) {
  return weft::copy(policy, first, detail::first_n(first, count).end(), out);
}

/// Copy-constructs the items of [first, last) in the raw storage at `out`, and returns the end of the output. The
/// output must start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out uninitialized_copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("uninitialized_copy", first, last);
  weft::uninitialized_copy(policy, in, in.with_begin(out));
  return out + in.size();
}

/// Copy-constructs `count` items from `first` in the raw storage at `out`, and returns the end of the output. A
/// negative count copies nothing. The output must start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for forbidden overlap or unreachable memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out uninitialized_copy_n(const Policy& policy, In first, std::int64_t count, Out out) {
  return weft::uninitialized_copy(policy, first, detail::first_n(first, count).end(), out);
}

/// Exchanges the items of [first, last) with as many from `out` on, and returns the end of the second range. The two
/// must be one range or not overlap.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out swap_ranges(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("swap_ranges", first, last);
  weft::swap_ranges(policy, in, in.with_begin(out));
  return out + in.size();
}

/// Copies [first, last) to `out` in reverse order, and returns the end of the output, which must not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out reverse_copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("reverse_copy", first, last);
  weft::reverse_copy(policy, in, in.with_begin(out));
  return out + in.size();
}

/// Reverses the order of the items of [first, last), in place.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Iterator>
WEFT_HOST_DEVICE void reverse(const Policy& policy, Iterator first, const Iterator& last) {
  weft::reverse(policy, detail::between("reverse", first, last));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
