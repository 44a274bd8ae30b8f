// Reductions and extrema of each line along one axis of a tensor.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/lines.hpp>
#include <weft/detail/tensor/arguments.hpp>
#include <weft/reduce/extrema.hpp>
#include <weft/reduce/reproducible.hpp>

namespace weft {
namespace detail {

// Sets the output of each line, all of which are empty.
template <execution_policy Policy, class Out, class T>
void fill_empty_lines(const axis_checks<Policy>& check, const checked_tensor<Out>& out, const T& value) {
  if (check.lines() > 0) {
    const line_parts parts(check.layout(out, out));
    detail::for_each_index(check.policy(), {parts.count()},
                           copy_line_part<repeat_view<T>, Out>{parts, {value}, out.view});
  }
}

// `items` is `in.view`, or a transform of it.
template <execution_policy Policy, class In, class Items, output_tensor Out, class... Options>
void reduce_along(const axis_checks<Policy>& check, const checked_tensor<In>& in, const Items& items, Out& out,
                  const Options&... options) {
  static_assert((!std::is_same_v<Options, reproducible_t> && ...),
                "weft::reproducible applies only to the sum of a whole range");
  const auto target = check.output("out", out, 1);
  target.require_disjoint_from(in);
  using Target = value_t<decltype(target.view)>;
  const auto init =
      detail::plain(detail::argument_or<0>(std::type_identity<first_given_t<value_t<Items>, Target>>{}, options...));
  using T = accumulator_t<std::remove_const_t<decltype(init)>, value_t<Items>, Target>;
  static_assert(bytewise_copyable<T>,
                "weft: calls along an axis copy elements as bytes, which this type does not allow");
  if (in.shape.size() == 0) return detail::fill_empty_lines(check, target, detail::convert<T>(init));
  detail::reduce_lines<T>(check.policy(), check.layout(in, target), detail::typed_as<T>(items), target.view,
                          item_as<T>{}, init, detail::argument_or<1>(std::type_identity<std::plus<>>{}, options...));
}

struct candidates_index {
  template <class T>
  WEFT_HOST_DEVICE std::int64_t operator()(const candidate<T>& best) const {
    return best.index;
  }
};

template <extreme Wanted, execution_policy Policy, input_tensor In, output_tensor Out, class... Options>
void find_extreme_along(const Policy& policy, const char* call, const In& in, Out& indices, const Options&... options) {
  axis_checks check(policy, call, detail::axis_in(options...));
  const auto source = check.input("in", in);
  const auto target = check.output("indices", indices, 1);
  target.require_disjoint_from(source);
  detail::require_line_indices_fit(target, check.length());
  using Item = value_t<decltype(source.view)>;
  static_assert(bytewise_copyable<Item>,
                "weft: calls along an axis copy elements as bytes, which this type does not allow");
  if (source.shape.size() == 0) return detail::fill_empty_lines(check, target, std::int64_t{0});
  auto less = detail::comparator_for<Item>(detail::argument_or<0>(std::type_identity<std::less<>>{}, options...));
  detail::reduce_lines<candidate<Item>>(policy, check.layout(source, target), source.view,
                                        transform_output_view<candidates_index, decltype(target.view)>{{}, target.view},
                                        make_candidate<Wanted, Item>{}, none{},
                                        pick_extreme<Wanted, none, decltype(less)>{{}, less});
}

}  // namespace detail

/// `reduce(policy, in, out[, init[, op]], axis)` combines `init` and the items of each line of `in` along `axis`, in
/// order, with the associative `op`, which is + by default. `out` has the extents of `in`, with 1 or nothing for the
/// axis, or is a range that gets the totals in row-major order. It must not overlap `in`. Numbers accumulate in the
/// common type of `init`, the input and the output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class... Options>
  requires detail::ends_with_axis<2, Options...>
void reduce(const Policy& policy, const In& in, Out&& out, Options... options) {
  detail::axis_checks check(policy, "reduce", detail::axis_in(options...));
  const auto source = check.input("in", in);
  detail::reduce_along(check, source, source.view, out, options...);
}

/// `transform_reduce(policy, in, out, function[, init[, op]], axis)` combines `init` and `function(item)` for the items
/// of each line of `in` along `axis`, in order, with the associative `op`, which is + by default. `out` has the extents
/// of `in`, with 1 or nothing for the axis, or is a range that gets the totals in row-major order. It must not overlap
/// `in`.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class Function, class... Options>
  requires detail::ends_with_axis<2, Options...>
void transform_reduce(const Policy& policy, const In& in, Out&& out, Function function, Options... options) {
  detail::axis_checks check(policy, "transform_reduce", detail::axis_in(options...));
  const auto source = check.input("in", in);
  detail::reduce_along(check, source, detail::transformed(function, source.view), out, options...);
}

/// `min_element(policy, in, indices[, compare], axis)` finds the index of the minimum item in each line of `in` along
/// `axis`. Ties go to the lowest index, and an empty line gives 0. In the default order, NaNs are greater than all
/// numbers. `indices` has the extents of `in`, with 1 or nothing for the axis, or is a range in row-major order.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, too narrow an index type, overlap
/// or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Indices, class... Options>
  requires detail::ends_with_axis<1, Options...>
void min_element(const Policy& policy, const In& in, Indices&& indices, Options... options) {
  detail::find_extreme_along<detail::extreme::minimum>(policy, "min_element", in, indices, options...);
}

/// `max_element(policy, in, indices[, compare], axis)` finds the index of the maximum item in each line of `in` along
/// `axis`. Ties go to the lowest index, and an empty line gives 0. In the default order, the maximum is the first NaN
/// if there is one. `indices` has the extents of `in`, with 1 or nothing for the axis, or is a range in row-major
/// order. Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, too narrow an index type,
/// overlap or unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Indices, class... Options>
  requires detail::ends_with_axis<1, Options...>
void max_element(const Policy& policy, const In& in, Indices&& indices, Options... options) {
  detail::find_extreme_along<detail::extreme::maximum>(policy, "max_element", in, indices, options...);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
