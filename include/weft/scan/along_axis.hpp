// Scans of each line along one axis of a tensor.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/detail/backend/lines.hpp>
#include <weft/detail/tensor/arguments.hpp>

namespace weft {
namespace detail {

// Scans the items, or `function(item)` unless that is `none`. The options are those of the public call.
template <scan_kind Kind, execution_policy Policy, input_tensor In, output_tensor Out, class Function, class... Options>
void scan_along(const Policy& policy, const char* call, const In& in, Out& out,
                [[maybe_unused]] const Function& function, const Options&... options) {
  axis_checks check(policy, call, detail::axis_in(options...));
  const auto source = check.input("in", in);
  const auto target = check.output("out", out, check.length());
  target.template require_disjoint_from<aliasing::in_place>(source);
  if (source.shape.size() == 0) return;

  const auto scan = [&]<class Items, class Init>(const Items& items, const Init& init, const auto& op) {
    using T = accumulator_t<Init, value_t<Items>, value_t<decltype(target.view)>>;
    static_assert(bytewise_copyable<T>,
                  "weft: calls along an axis copy elements as bytes, which this type does not allow");
    detail::scan_lines<Kind, T>(policy, check.layout(source, target), detail::typed_as<T>(items), target.view, init,
                                op);
  };
  const auto scan_items = [&]<class Items>(const Items& items) {
    constexpr std::type_identity<std::plus<>> plus;
    if constexpr (Kind == scan_kind::inclusive && sizeof...(Options) < 3) {
      scan(items, none{}, detail::argument_or<0>(plus, options...));
    } else {
      constexpr std::type_identity<first_given_t<value_t<Items>, value_t<decltype(target.view)>>> zero;
      scan(items, detail::plain(detail::argument_or<0>(zero, options...)), detail::argument_or<1>(plus, options...));
    }
  };
  if constexpr (std::is_same_v<Function, none>) {
    scan_items(source.view);
  } else {
    scan_items(detail::transformed(function, source.view));
  }
}

}  // namespace detail

/// `inclusive_scan(policy, in, out[[, init], op], axis)` scans each line of `in` along `axis`, from `init` and under
/// the associative `op`, which is + by default. `out` has the extents of `in` and any strides, or is a range in
/// row-major order. It must be `in` itself or not overlap it. Numbers accumulate in the common type of `init`, the
/// input and the output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class... Options>
  requires detail::ends_with_axis<2, Options...>
void inclusive_scan(const Policy& policy, const In& in, Out&& out, Options... options) {
  detail::scan_along<detail::scan_kind::inclusive>(policy, "inclusive_scan", in, out, detail::none{}, options...);
}

/// `exclusive_scan(policy, in, out[, init[, op]], axis)` gives each item of `out` the total of `init` and the items
/// before it in its line along `axis`, under the associative `op`, which is + by default. `out` has the extents of `in`
/// and any strides, or is a range in row-major order. It must be `in` itself or not overlap it. Numbers accumulate in
/// the common type of `init`, the input and the output.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class... Options>
  requires detail::ends_with_axis<2, Options...>
void exclusive_scan(const Policy& policy, const In& in, Out&& out, Options... options) {
  detail::scan_along<detail::scan_kind::exclusive>(policy, "exclusive_scan", in, out, detail::none{}, options...);
}

/// `transform_inclusive_scan(policy, in, out, function[[, init], op], axis)` writes the inclusive scan of
/// `function(item)` for each line of `in` along `axis`. `out` has the extents of `in`, or is a range in row-major
/// order. It must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class Function, class... Options>
  requires detail::ends_with_axis<2, Options...>
void transform_inclusive_scan(const Policy& policy, const In& in, Out&& out, Function function, Options... options) {
  detail::scan_along<detail::scan_kind::inclusive>(policy, "transform_inclusive_scan", in, out, function, options...);
}

/// `transform_exclusive_scan(policy, in, out, function[, init[, op]], axis)` writes the exclusive scan of
/// `function(item)` for each line of `in` along `axis`. `out` has the extents of `in`, or is a range in row-major
/// order. It must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong axis or shape, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::input_tensor In, detail::output_tensor Out, class Function, class... Options>
  requires detail::ends_with_axis<2, Options...>
void transform_exclusive_scan(const Policy& policy, const In& in, Out&& out, Function function, Options... options) {
  detail::scan_along<detail::scan_kind::exclusive>(policy, "transform_exclusive_scan", in, out, function, options...);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
