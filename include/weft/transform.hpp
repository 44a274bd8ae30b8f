// Element-wise algorithms: for_each, transform, fill and copy.
#pragma once

#include <weft/backend/host/map.hpp>
#include <weft/core/concepts.hpp>
#include <weft/views/arguments.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/map.cuh>
#endif

namespace weft {

/// Calls `function(item)` once for each item, in no set order. It may change the item.
template <execution_policy Policy, input_range Range, class Function>
void for_each(const Policy& policy, Range&& range, Function function) {
  detail::for_each(policy, detail::view_of(policy, {"for_each", "range"}, range), detail::length_of(range), function);
}

/// Sets `out[i] = function(in[i])`. `out` must be at least as long as `in`, and may be `in` itself.
template <execution_policy Policy, input_range In, output_range Out, class Function>
void transform(const Policy& policy, const In& in, Out&& out, Function function) {
  const auto n = detail::length_of(in);
  auto source = detail::view_of(policy, {"transform", "in"}, in);
  auto target = detail::output_view_of(policy, {"transform", "out"}, out, n);
  detail::require_in_place_or_disjoint({"transform", "out"}, target, "in", source, n);
  detail::map(policy, detail::transform_view<Function, decltype(source)>{function, source}, target, n);
}

/// Sets `out[i] = function(left[i], right[i])`. The inputs must be equally long, and `out` may be either of them.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class Function>
void transform(const Policy& policy, const Left& left, const Right& right, Out&& out, Function function) {
  const auto n = detail::length_of(left);
  detail::require_same_length({"transform", "right"}, right, "left", n);
  auto a = detail::view_of(policy, {"transform", "left"}, left);
  auto b = detail::view_of(policy, {"transform", "right"}, right);
  auto target = detail::output_view_of(policy, {"transform", "out"}, out, n);
  detail::require_in_place_or_disjoint({"transform", "out"}, target, "left", a, n);
  detail::require_in_place_or_disjoint({"transform", "out"}, target, "right", b, n);
  detail::map(policy, detail::zip_transform_view<Function, decltype(a), decltype(b)>{function, a, b}, target, n);
}

/// Sets every element of `out` to `value`.
template <execution_policy Policy, output_range Out, class T>
void fill(const Policy& policy, Out&& out, T value) {
  const auto n = detail::length_of(out);
  detail::map(policy, detail::repeat_view<T>{value}, detail::output_view_of(policy, {"fill", "out"}, out, n), n);
}

/// Sets `out[i] = in[i]`. `out` must be at least as long as `in`. On the GPU, one of two contiguous ranges of the same
/// type may be in ordinary host memory; the call then waits for the copy.
template <execution_policy Policy, input_range In, output_range Out>
void copy(const Policy& policy, const In& in, Out&& out) {
  const auto n = detail::length_of(in);
  detail::require_room({"copy", "out"}, out, n);
  if constexpr (detail::cuda_policy<Policy> && detail::same_contiguous<const In, Out>) {
    if (detail::may_be_on_host(policy, in) || detail::may_be_on_host(policy, out)) {
      const auto* from = detail::unwrap(std::begin(in));
      auto* to = detail::unwrap(std::begin(out));
      detail::require_in_place_or_disjoint({"copy", "out"}, to, "in", from, n);
      memory_of(policy).transfer(to, from, std::size(in) * sizeof(*from));
      return;
    }
  }
  auto source = detail::view_of(policy, {"copy", "in"}, in);
  auto target = detail::output_view_of(policy, {"copy", "out"}, out, n);
  detail::require_in_place_or_disjoint({"copy", "out"}, target, "in", source, n);
  detail::map(policy, source, target, n);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access Iterator, class Function>
Iterator for_each(const Policy& policy, Iterator first, Iterator last, Function function) {
  weft::for_each(policy, detail::between("for_each", first, last), function);
  return last;
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function>
Out transform(const Policy& policy, In first, In last, Out result, Function function) {
  const auto in = detail::between("transform", first, last);
  weft::transform(policy, in, detail::counted_range(result, in.size()), function);
  return result + in.size();
}

template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class Function>
Out transform(const Policy& policy, Left first, Left last, Right right, Out result, Function function) {
  const auto left = detail::between("transform", first, last);
  weft::transform(policy, left, detail::counted_range(right, left.size()), detail::counted_range(result, left.size()),
                  function);
  return result + left.size();
}

template <execution_policy Policy, detail::random_access Out, class T>
void fill(const Policy& policy, Out first, Out last, T value) {
  weft::fill(policy, detail::between("fill", first, last), value);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out>
Out copy(const Policy& policy, In first, In last, Out result) {
  const auto in = detail::between("copy", first, last);
  weft::copy(policy, in, detail::counted_range(result, in.size()));
  return result + in.size();
}

}  // namespace weft
