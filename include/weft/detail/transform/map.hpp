// Checked element-wise writes from one view to another, which the element-wise algorithms share.
#pragma once

#include <cstdint>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class In, class Out, class Mask>
struct copy_where {
  using accessor_result = void;
  In in;
  Out out;
  Mask mask;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    if (accessor.read(mask, i)) accessor.write(out, i, accessor.read(in, i));
  }
};

// Sets `out[i] = in[i]` where `keep(stencil[i])`. Elsewhere, `in[i]` is not read and `out[i]` is not written.
template <execution_policy Policy, class In, class Out, class Stencil, class Predicate>
WEFT_HOST_DEVICE void map_if(const Policy& policy, const In& in, const Out& out, const checked_range<Stencil>& stencil,
                             const Predicate& keep) {
  const auto mask = detail::transformed(holds<Predicate>{keep}, stencil.view);
  detail::for_each_index(policy, stencil.n, copy_where<In, Out, std::remove_const_t<decltype(mask)>>{in, out, mask});
}

// Checks an output whose element i depends only on element i of each input, and returns its view. Such an output may be
// one of the inputs, but must not overlap one in any other way.
template <execution_policy Policy, output_range Out, class First, class... Rest>
WEFT_HOST_DEVICE auto elementwise_output(const checks<Policy>& check, Out& out, const checked_range<First>& first,
                                         const checked_range<Rest>&... rest) {
  const auto target = check.output("out", out, first.n);
  target.require_same_as_or_disjoint_from(first, rest...);
  return target.view;
}

template <class T, execution_policy Policy, class In, class Out>
void map_through_scratch(const Policy& policy, const In& in, const Out& out, length n) {
  const auto staged = detail::scratch<T>(policy, n.bound);
  detail::map(policy, in, staged.data(), n);
  detail::map(policy, staged.data(), out, n);
}

template <class View>
concept indirect_view = contains<gather_view, View> || contains<stride_view, View>;

// Sets `out[i] = values[i]`, where `values` is a view of the inputs `first` and `rest`. If gather indices decide
// whether the output overlaps an input, the host cannot tell, so the values pass through scratch.
template <execution_policy Policy, class Values, output_range Out, class First, class... Rest>
WEFT_HOST_DEVICE void map_elementwise(const checks<Policy>& check, const Values& values, Out& out,
                                      const checked_range<First>& first, const checked_range<Rest>&... rest) {
  const Policy& policy = check.policy();
  const auto target = check.output("out", out, first.n);
  using Target = decltype(target.view);
  using T = first_given_t<value_t<Values>, value_t<Target>>;
  constexpr bool can_stage = indirect_view<Values> && indirect_view<Target> && bytewise_copyable<T> &&
                             (contains<gather_view, Values> || contains<gather_view, Target>) &&
                             !std::is_same_v<T, none> && !nested_policy<Policy>;
  const auto overlap_with = [&](const auto& in) {
    constexpr auto allowed = can_stage && !compiling_for_device ? overlap_kind::unknown : overlap_kind::exact_alias;
    return detail::require_overlap_at_most(allowed, target.argument_name, target.view, target.n, in.argument_name.name,
                                           in.view, in.n);
  };
  [[maybe_unused]] const overlap_kind worst =
      detail::max(overlap_kind::disjoint, overlap_with(first), overlap_with(rest)...);
  if constexpr (can_stage && (cuda_policy<Policy> || !compiling_for_device)) {
    if (worst == overlap_kind::unknown) return detail::map_through_scratch<T>(policy, values, target.view, first.n);
  }
  detail::map(policy, values, target.view, first.n);
}

template <class In, class Out>
struct construct_from {
  using accessor_result = void;
  In in;
  Out out;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    ::new (static_cast<void*>(&accessor.at(out, i))) value_t<Out>(accessor.read(in, i));
  }
};

// Copy-constructs `out[i]` from `in[i]`, in storage that holds no objects yet.
template <execution_policy Policy, class In, class Out>
WEFT_HOST_DEVICE void construct(const Policy& policy, const In& in, const Out& out, length n) {
  if constexpr (bytewise_copyable<value_t<Out>>) {
    detail::map(policy, in, out, n);
  } else {
    detail::for_each_index(policy, n, construct_from<In, Out>{in, out});
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
