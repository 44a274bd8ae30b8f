// Copying, swapping and reversing.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/transform/map.hpp>

WEFT_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <execution_policy Policy, input_range Range>
bool may_be_on_host(const Policy& /*policy*/, Range& range) {
  const void* address = detail::unwrap(detail::begin_of(range));
  return !device_iterator_type<iterator_t<Range>> && address != nullptr &&
         Policy::memory_type::is_unknown_to_cuda(address);
}

template <class A, class B>
concept same_contiguous =
    contiguous<iterator_t<A>> && contiguous<iterator_t<B>> && std::is_same_v<range_value_t<A>, range_value_t<B>>;

template <class A, class B>
struct swap_at {
  using composite_result = void;
  A a;
  B b;
  WEFT_HOST_DEVICE void operator()(auto side, std::int64_t i) const {
    detail::swap_elements<decltype(side)>(a, i, b, i);
  }
};

template <execution_policy Policy, class A, class B>
WEFT_HOST_DEVICE void swap_views(const Policy& policy, const A& a, const B& b, length n) {
  detail::for_each_index(policy, n, swap_at<A, B>{a, b});
}

}  // namespace detail

/// Sets `out[i] = in[i]`. `out` must be at least as long as `in`. On the GPU, one of two contiguous ranges of the same
/// type may be in ordinary host memory; the call then waits for the copy.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void copy(const Policy& policy, const In& in, Out&& out) {
  if constexpr (detail::cuda_policy<Policy> && detail::same_contiguous<const In, Out>) {
    const auto n = detail::length_of(in);
    detail::require_room({"copy", "out"}, out, n);
    if (detail::may_be_on_host(policy, in) || detail::may_be_on_host(policy, out)) {
      const auto* from = detail::unwrap(detail::begin_of(in));
      auto* to = detail::unwrap(detail::begin_of(out));
      detail::require_disjoint<detail::sharing::in_place>({"copy", "out"}, to, n, "in", from, n);
      memory_of(policy).transfer(to, from, n.bound * sizeof(*from));
      return;
    }
  }
  const detail::checks check(policy, "copy");
  const auto source = check.input("in", in);
  detail::map(policy, source.view, detail::output_in_step(check, out, source), source.n);
}

/// The same, into storage that holds no objects yet.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void uninitialized_copy(const Policy& policy, const In& in, Out&& out) {
  const detail::checks check(policy, "uninitialized_copy");
  const auto source = check.input("in", in);
  detail::construct(policy, source.view, detail::output_in_step(check, out, source), source.n);
}

/// Exchanges the elements of two equally long ranges, which must not overlap.
template <execution_policy Policy, output_range Left, output_range Right>
WEFT_HOST_DEVICE void swap_ranges(const Policy& policy, Left&& left, Right&& right) {
  const detail::checks check(policy, "swap_ranges");
  const auto a = check.output("left", left);
  detail::require_same_length({"swap_ranges", "right"}, right, "left", a.n);
  const auto b = check.output("right", right);
  b.require_same_as_or_apart_from(a);
  detail::swap_views(policy, a.view, b.view, a.n);
}

/// Reverses `range` in place.
template <execution_policy Policy, output_range Range>
WEFT_HOST_DEVICE void reverse(const Policy& policy, Range&& range) {
  const auto items = detail::checks(policy, "reverse").output("range", range);
  detail::swap_views(policy, items.view, detail::reversed(items.view, items.n.bound), {items.n.bound / 2});
}

/// Copies `in` to `out`, last first. They must not overlap.
template <execution_policy Policy, input_range In, output_range Out>
WEFT_HOST_DEVICE void reverse_copy(const Policy& policy, const In& in, Out&& out) {
  const detail::checks check(policy, "reverse_copy");
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_apart_from(source);
  detail::map(policy, detail::reversed(source.view, source.n.bound), target.view, source.n);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("copy", first, last);
  weft::copy(policy, in, in.alike(out));
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out copy_n(const Policy& policy, In first, std::int64_t count, Out out) {
  return weft::copy(policy, first, detail::first_n(first, count).end(), out);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out uninitialized_copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("uninitialized_copy", first, last);
  weft::uninitialized_copy(policy, in, in.alike(out));
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out uninitialized_copy_n(const Policy& policy, In first, std::int64_t count, Out out) {
  return weft::uninitialized_copy(policy, first, detail::first_n(first, count).end(), out);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out swap_ranges(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("swap_ranges", first, last);
  weft::swap_ranges(policy, in, in.alike(out));
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
WEFT_HOST_DEVICE Out reverse_copy(const Policy& policy, In first, const In& last, Out out) {
  const auto in = detail::between("reverse_copy", first, last);
  weft::reverse_copy(policy, in, in.alike(out));
  return out + in.size();
}

template <execution_policy Policy, detail::random_access Iterator>
WEFT_HOST_DEVICE void reverse(const Policy& policy, Iterator first, const Iterator& last) {
  weft::reverse(policy, detail::between("reverse", first, last));
}

}  // namespace weft
WEFT_END_HOST_DEVICE
