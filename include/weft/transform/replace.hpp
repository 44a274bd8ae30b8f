// Replacing the items that pass a test with one value.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Returns `value` or the item, converted to `Out`. If the output has no value type, both take the item's type.
template <class Predicate, class T, class Out>
struct replaced_if {
  using accessor_result = Out;
  mutable Predicate replaces;
  T value;

  WEFT_HOST_DEVICE auto operator()(auto accessor, auto& item, auto& tested) const {
    using result = first_given_t<Out, std::remove_cvref_t<decltype(item)>>;
    return accessor.call(replaces, tested) ? accessor.template convert<result>(value)
                                           : accessor.template convert<result>(item);
  }
};

template <execution_policy Policy, output_range Range, input_range Stencil, class Predicate, class T>
WEFT_HOST_DEVICE void replace_where(const checks<Policy>& check, Range& range, const Stencil& stencil,
                                    const Predicate& replaces, const T& value) {
  const auto items = check.output("range", range);
  const auto tested = check.input("stencil", stencil, items);
  items.require_same_as_or_disjoint_from(tested);
  detail::map_if(check.policy(), repeat_view<plain_t<T>>{value}, items.view, tested, replaces);
}

template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void copy_replacing(const checks<Policy>& check, const In& in, const Stencil& stencil, Out& out,
                                     const Predicate& replaces, const T& value) {
  const auto source = check.input("in", in);
  const auto tested = check.input("stencil", stencil, source);
  auto target = detail::elementwise_output(check, out, source, tested);
  const replaced_if<Predicate, plain_t<T>, value_t<decltype(target)>> choose{replaces, value};
  detail::map(check.policy(), detail::transformed(choose, source.view, tested.view), target, source.n);
}

}  // namespace detail

/// Sets the items of `range` that equal `old_value` to `new_value`.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Range, class Old, class New>
WEFT_HOST_DEVICE void replace(const Policy& policy, Range&& range, Old old_value, New new_value) {
  detail::replace_where(detail::checks(policy, "replace"), range, range,
                        detail::equals<detail::plain_t<Old>>{old_value}, new_value);
}

/// Sets the items of `range` that satisfy `replaces` to `value`.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, output_range Range, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Range&& range, Predicate replaces, T value) {
  detail::replace_where(detail::checks(policy, "replace_if"), range, range, replaces, value);
}

/// Sets `range[i] = value` where `replaces(stencil[i])`. `stencil` must be as long as `range`, and must be `range`
/// itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, output_range Range, input_range Stencil, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Range&& range, const Stencil& stencil, Predicate replaces,
                                 T value) {
  detail::replace_where(detail::checks(policy, "replace_if"), range, stencil, replaces, value);
}

/// Copies `in` to `out`, with `new_value` in place of the items that equal `old_value`. `out` must be at least as long
/// as `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out, class Old, class New>
WEFT_HOST_DEVICE void replace_copy(const Policy& policy, const In& in, Out&& out, Old old_value, New new_value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy"), in, in, out,
                         detail::equals<detail::plain_t<Old>>{old_value}, new_value);
}

/// Copies `in` to `out`, with `value` in place of the items that satisfy `replaces`. `out` must be at least as long as
/// `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void replace_copy_if(const Policy& policy, const In& in, Out&& out, Predicate replaces, T value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy_if"), in, in, out, replaces, value);
}

/// Sets `out[i] = replaces(stencil[i]) ? value : in[i]`. `stencil` must be as long as `in`, and `out` at least as long.
/// `out` may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void replace_copy_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                                      Predicate replaces, T value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy_if"), in, stencil, out, replaces, value);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Sets the items of [first, last) that equal `old_value` to `new_value`.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Iterator, class Old, class New>
WEFT_HOST_DEVICE void replace(const Policy& policy, Iterator first, const Iterator& last, Old old_value,
                              New new_value) {
  weft::replace(policy, detail::between("replace", first, last), old_value, new_value);
}

/// Sets the items of [first, last) that satisfy `replaces` to `value`.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Iterator, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Iterator first, const Iterator& last, Predicate replaces,
                                 T value) {
  weft::replace_if(policy, detail::between("replace_if", first, last), replaces, value);
}

/// Sets item i of [first, last) to `value` where `replaces(stencil[i])`. The stencil must start at `first` or not
/// overlap the items.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Iterator, detail::random_access Stencil, class Predicate,
          class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Iterator first, const Iterator& last, Stencil stencil,
                                 Predicate replaces, T value) {
  const auto range = detail::between("replace_if", first, last);
  weft::replace_if(policy, range, range.with_begin(stencil), replaces, value);
}

/// Copies [first, last) to `out`, with `new_value` in place of the items that equal `old_value`, and returns the end of
/// the output. The output must start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Old, class New>
WEFT_HOST_DEVICE Out replace_copy(const Policy& policy, In first, const In& last, Out out, Old old_value,
                                  New new_value) {
  const auto in = detail::between("replace_copy", first, last);
  weft::replace_copy(policy, in, in.with_begin(out), old_value, new_value);
  return out + in.size();
}

/// Copies [first, last) to `out`, with `value` in place of item i where `replaces(stencil[i])`, and returns the end of
/// the output. The output may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          class Predicate, class T>
WEFT_HOST_DEVICE Out replace_copy_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out,
                                     Predicate replaces, T value) {
  const auto in = detail::between("replace_copy_if", first, last);
  weft::replace_copy_if(policy, in, in.with_begin(stencil), in.with_begin(out), replaces, value);
  return out + in.size();
}

/// Copies [first, last) to `out`, with `value` in place of the items that satisfy `replaces`, and returns the end of
/// the output. The output must start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Predicate, class T>
WEFT_HOST_DEVICE Out replace_copy_if(const Policy& policy, In first, const In& last, Out out, Predicate replaces,
                                     T value) {
  return weft::replace_copy_if(policy, first, last, first, out, replaces, value);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
