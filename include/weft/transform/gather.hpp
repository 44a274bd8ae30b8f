// Gathers and scatters. The range overloads check each index as they read it.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Returns the view `items[indices[i]]`. It checks the indices unless the items came as a bare iterator, with no length.
template <class Range, execution_policy Policy, class View, class Indices>
WEFT_HOST_DEVICE gather_view<View, Indices> indexed(const checks<Policy>& check, const checked_range<View>& items,
                                                    const checked_range<Indices>& indices) {
  if constexpr (is_unsized<std::remove_cvref_t<Range>>) {
    return {items.view, gather_view<View, Indices>::unknown_size, indices.view, {}};
  } else {
    return {items.view, items.n.bound, indices.view, check.faults(indices.argument_name.name)};
  }
}

}  // namespace detail

/// Sets `out[i] = source[indices[i]]`. `out` must be at least as long as `indices`. It may be `indices` itself, but
/// must not overlap either input otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
/// An index out of range throws it too, on the GPU at the next wait.
template <execution_policy Policy, detail::integer_range Indices, input_range Source, output_range Out>
WEFT_HOST_DEVICE void gather(const Policy& policy, const Indices& indices, const Source& source, Out&& out) {
  const detail::checks check(policy, "gather");
  const auto map = check.input("indices", indices);
  const auto items = check.input("source", source);
  const auto target = check.output("out", out, map.n);
  target.require_same_as_or_disjoint_from(map);
  target.require_disjoint_from(items);
  detail::map(policy, detail::indexed<Source>(check, items, map), target.view, map.n);
}

/// Sets `out[i] = source[indices[i]]` where `keep(stencil[i])`. Other indices are not read, and the rest of `out` stays
/// as it is. `stencil` must be as long as `indices`, and `out` at least as long. `out` may be `indices` or `stencil`,
/// but must not overlap an input otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
/// An index out of range throws it too, on the GPU at the next wait.
template <execution_policy Policy, detail::integer_range Indices, input_range Stencil, input_range Source,
          output_range Out, detail::operation Predicate = std::identity>
WEFT_HOST_DEVICE void gather_if(const Policy& policy, const Indices& indices, const Stencil& stencil,
                                const Source& source, Out&& out, Predicate keep = {}) {
  const detail::checks check(policy, "gather_if");
  const auto map = check.input("indices", indices);
  const auto tested = check.input("stencil", stencil, map);
  const auto items = check.input("source", source);
  const auto target = check.output("out", out, map.n);
  target.require_same_as_or_disjoint_from(map, tested);
  target.require_disjoint_from(items);
  detail::map_if(policy, detail::indexed<Source>(check, items, map), target.view, tested, keep);
}

/// Sets `out[indices[i]] = in[i]`. If an index is repeated, which item lands there is not specified. `indices` must be
/// as long as `in`, and `out` must overlap neither.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
/// An index out of range throws it too, on the GPU at the next wait.
template <execution_policy Policy, input_range In, detail::integer_range Indices, output_range Out>
WEFT_HOST_DEVICE void scatter(const Policy& policy, const In& in, const Indices& indices, Out&& out) {
  const detail::checks check(policy, "scatter");
  const auto source = check.input("in", in);
  const auto map = check.input("indices", indices, source);
  const auto target = check.output("out", out);
  target.require_disjoint_from(source, map);
  detail::map(policy, source.view, detail::indexed<Out>(check, target, map), source.n);
}

/// Sets `out[indices[i]] = in[i]` where `keep(stencil[i])`. Other indices are not read. If an index is repeated, which
/// item lands there is not specified. The three inputs must be equally long, and `out` must overlap none.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
/// An index out of range throws it too, on the GPU at the next wait.
template <execution_policy Policy, input_range In, detail::integer_range Indices, input_range Stencil, output_range Out,
          detail::operation Predicate = std::identity>
WEFT_HOST_DEVICE void scatter_if(const Policy& policy, const In& in, const Indices& indices, const Stencil& stencil,
                                 Out&& out, Predicate keep = {}) {
  const detail::checks check(policy, "scatter_if");
  const auto source = check.input("in", in);
  const auto map = check.input("indices", indices, source);
  const auto tested = check.input("stencil", stencil, source);
  const auto target = check.output("out", out);
  target.require_disjoint_from(source, map, tested);
  detail::map_if(policy, source.view, detail::indexed<Out>(check, target, map), tested, keep);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Sets `out[i] = source[first[i]]` for each index in [first, last), and returns the end of the output. The indices are
/// not checked, since `source` has no length. The output may replace the indices, but must not overlap the source.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Indices, detail::random_access Source,
          detail::random_access Out>
WEFT_HOST_DEVICE Out gather(const Policy& policy, Indices first, const Indices& last, Source source, Out out) {
  const auto indices = detail::between("gather", first, last);
  weft::gather(policy, indices, detail::unsized_range(source, first != last), indices.with_begin(out));
  return out + indices.size();
}

/// Sets `out[i] = source[first[i]]` where `keep(stencil[i])`, for the indices in [first, last), and returns the end of
/// the output. The indices are not checked, since `source` has no length. The output may replace the indices or the
/// stencil, but must not overlap the source.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Indices, detail::random_access Stencil,
          detail::random_access Source, detail::random_access Out, detail::operation Predicate = std::identity>
WEFT_HOST_DEVICE Out gather_if(const Policy& policy, Indices first, const Indices& last, Stencil stencil, Source source,
                               Out out, Predicate keep = {}) {
  const auto indices = detail::between("gather_if", first, last);
  weft::gather_if(policy, indices, indices.with_begin(stencil), detail::unsized_range(source), indices.with_begin(out),
                  keep);
  return out + indices.size();
}

/// Sets `out[indices[i]] = first[i]` for each item of [first, last). If an index is repeated, which item lands there is
/// not specified. The indices are not checked, since `out` has no length. The output must not overlap the inputs.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Indices, detail::random_access Out>
WEFT_HOST_DEVICE void scatter(const Policy& policy, In first, const In& last, Indices indices, Out out) {
  const auto in = detail::between("scatter", first, last);
  weft::scatter(policy, in, in.with_begin(indices), detail::unsized_range(out, first != last));
}

/// Sets `out[indices[i]] = first[i]` where `keep(stencil[i])`, for the items of [first, last). If an index is repeated,
/// which item lands there is not specified. The indices are not checked, since `out` has no length. The output must not
/// overlap the inputs.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Indices,
          detail::random_access Stencil, detail::random_access Out, detail::operation Predicate = std::identity>
WEFT_HOST_DEVICE void scatter_if(const Policy& policy, In first, const In& last, Indices indices, Stencil stencil,
                                 Out out, Predicate keep = {}) {
  const auto in = detail::between("scatter_if", first, last);
  weft::scatter_if(policy, in, in.with_begin(indices), in.with_begin(stencil), detail::unsized_range(out), keep);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
