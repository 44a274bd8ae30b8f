// Prefix scans of a whole range.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/backend/scan.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// The type of an exclusive scan's default initial value.
template <class In, class Out>
using scanned_t = first_given_t<range_value_t<const In>, range_value_t<Out>>;

// Checks the ranges and scans the items, or `function(item)` if a function is given.
template <scan_kind Kind, execution_policy Policy, input_range In, output_range Out, class Init, class Op,
          class... Function>
WEFT_HOST_DEVICE void checked_scan(const checks<Policy>& check, const In& in, Out& out, const Init& init, const Op& op,
                                   const Function&... function) {
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_disjoint_from(source);
  if constexpr (sizeof...(Function) == 0) {
    detail::scan<Kind>(check.policy(), source.view, target.view, source.n, detail::plain(init), op);
  } else {
    detail::scan<Kind>(check.policy(), detail::transformed(function..., source.view), target.view, source.n,
                       detail::plain(init), op);
  }
}

}  // namespace detail

/// Sets `out[i]` to `in[0]` through `in[i]`, combined in order with the associative `op`. `out` must be at least as
/// long as `in`, and must be `in` itself or not overlap it. Numbers accumulate in the common type of the input and the
/// output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, detail::operand Op = std::plus<>>
WEFT_HOST_DEVICE void inclusive_scan(const Policy& policy, const In& in, Out&& out, Op op = {}) {
  detail::checked_scan<detail::scan_kind::inclusive>(detail::checks(policy, "inclusive_scan"), in, out, detail::none{},
                                                     op);
}

/// Sets `out[i]` to `init` and `in[0]` through `in[i]`, combined in order with the associative `op`. `out` must be at
/// least as long as `in`, and must be `in` itself or not overlap it. Numbers accumulate in the common type of `init`,
/// the input and the output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class T, detail::operand Op>
WEFT_HOST_DEVICE void inclusive_scan(const Policy& policy, const In& in, Out&& out, T init, Op op) {
  detail::checked_scan<detail::scan_kind::inclusive>(detail::checks(policy, "inclusive_scan"), in, out, init, op);
}

/// Sets `out[i]` to `init` and the items before `in[i]`, combined in order with the associative `op`. `out` must be at
/// least as long as `in`, and must be `in` itself or not overlap it. Numbers accumulate in the common type of `init`,
/// the input and the output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, detail::operand T = detail::scanned_t<In, Out>,
          detail::operand Op = std::plus<>>
WEFT_HOST_DEVICE void exclusive_scan(const Policy& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  detail::checked_scan<detail::scan_kind::exclusive>(detail::checks(policy, "exclusive_scan"), in, out, init, op);
}

/// Sets `out[i]` to `init` and `function(in[0])` through `function(in[i])`, combined in order with the associative
/// `op`, in one pass. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class Function, class T, detail::operand Op>
WEFT_HOST_DEVICE void transform_inclusive_scan(const Policy& policy, const In& in, Out&& out, Function function, T init,
                                               Op op) {
  detail::checked_scan<detail::scan_kind::inclusive>(detail::checks(policy, "transform_inclusive_scan"), in, out, init,
                                                     op, function);
}

/// Sets `out[i]` to `function(in[0])` through `function(in[i])`, combined in order with the associative `op`, in one
/// pass. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class Function, detail::operand Op>
WEFT_HOST_DEVICE void transform_inclusive_scan(const Policy& policy, const In& in, Out&& out, Function function,
                                               Op op) {
  weft::transform_inclusive_scan(policy, in, out, function, detail::none{}, op);
}

/// Sets `out[i]` to `init` and `function(item)` of each item before `in[i]`, combined in order with the associative
/// `op`, in one pass. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class Function, class T, detail::operand Op>
WEFT_HOST_DEVICE void transform_exclusive_scan(const Policy& policy, const In& in, Out&& out, Function function, T init,
                                               Op op) {
  detail::checked_scan<detail::scan_kind::exclusive>(detail::checks(policy, "transform_exclusive_scan"), in, out, init,
                                                     op, function);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `inclusive_scan(policy, first, last, out[[, init], op])` sets `out[i]` to the items through `first[i]`, after any
/// `init`, combined in order with the associative `op`. Returns the end of the output, which must start at `first` or
/// not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class... Rest>
WEFT_HOST_DEVICE Out inclusive_scan(const Policy& policy, In first, const In& last, Out out, Rest... rest) {
  const auto in = detail::between("inclusive_scan", first, last);
  weft::inclusive_scan(policy, in, in.with_begin(out), rest...);
  return out + in.size();
}

/// `exclusive_scan(policy, first, last, out[, init[, op]])` sets `out[i]` to `init` and the items before `first[i]`,
/// combined in order with the associative `op`. Returns the end of the output, which must start at `first` or not
/// overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class... Rest>
WEFT_HOST_DEVICE Out exclusive_scan(const Policy& policy, In first, const In& last, Out out, Rest... rest) {
  const auto in = detail::between("exclusive_scan", first, last);
  weft::exclusive_scan(policy, in, in.with_begin(out), rest...);
  return out + in.size();
}

/// `transform_inclusive_scan(policy, first, last, out, function[, init], op)` writes the inclusive scan of
/// `function(item)` under the associative `op`, in one pass. Returns the end of the output, which must start at `first`
/// or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function, class... Rest>
WEFT_HOST_DEVICE Out transform_inclusive_scan(const Policy& policy, In first, const In& last, Out out,
                                              Function function, Rest... rest) {
  const auto in = detail::between("transform_inclusive_scan", first, last);
  weft::transform_inclusive_scan(policy, in, in.with_begin(out), detail::by_reference<Function>{function}, rest...);
  return out + in.size();
}

/// `transform_exclusive_scan(policy, first, last, out, function, init, op)` writes the exclusive scan of
/// `function(item)`, from `init` and under the associative `op`, in one pass. Returns the end of the output, which must
/// start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function, class... Rest>
WEFT_HOST_DEVICE Out transform_exclusive_scan(const Policy& policy, In first, const In& last, Out out,
                                              Function function, Rest... rest) {
  const auto in = detail::between("transform_exclusive_scan", first, last);
  weft::transform_exclusive_scan(policy, in, in.with_begin(out), detail::by_reference<Function>{function}, rest...);
  return out + in.size();
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
