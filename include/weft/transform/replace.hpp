// Replacing some items by one value.
#pragma once

#include <cstdint>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Without an output type to meet in, the value takes the items' type.
template <class Predicate, class T, class Out>
struct replaced_if {
  using composite_result = Out;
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
  items.require_same_as_or_apart_from(tested);
  detail::map_if(check.policy(), repeat_view<plain_t<T>>{value}, items.view, tested, replaces);
}

template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void copy_replacing(const checks<Policy>& check, const In& in, const Stencil& stencil, Out& out,
                                     const Predicate& replaces, const T& value) {
  const auto source = check.input("in", in);
  const auto tested = check.input("stencil", stencil, source);
  auto target = detail::output_in_step(check, out, source, tested);
  const replaced_if<Predicate, plain_t<T>, value_t<decltype(target)>> choose{replaces, value};
  detail::map(check.policy(), detail::transformed(choose, source.view, tested.view), target, source.n);
}

}  // namespace detail

/// Sets the elements that equal `old_value` to `new_value`.
template <execution_policy Policy, output_range Range, class Old, class New>
WEFT_HOST_DEVICE void replace(const Policy& policy, Range&& range, Old old_value, New new_value) {
  detail::replace_where(detail::checks(policy, "replace"), range, range,
                        detail::equals<detail::plain_t<Old>>{old_value}, new_value);
}

/// Sets the elements for which `replaces(item)` to `value`.
template <execution_policy Policy, output_range Range, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Range&& range, Predicate replaces, T value) {
  detail::replace_where(detail::checks(policy, "replace_if"), range, range, replaces, value);
}

/// The same, where `replaces(stencil[i])`.
template <execution_policy Policy, output_range Range, input_range Stencil, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Range&& range, const Stencil& stencil, Predicate replaces,
                                 T value) {
  detail::replace_where(detail::checks(policy, "replace_if"), range, stencil, replaces, value);
}

/// Copies `in` to `out`, with `new_value` in place of the items that equal `old_value`.
template <execution_policy Policy, input_range In, output_range Out, class Old, class New>
WEFT_HOST_DEVICE void replace_copy(const Policy& policy, const In& in, Out&& out, Old old_value, New new_value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy"), in, in, out,
                         detail::equals<detail::plain_t<Old>>{old_value}, new_value);
}

/// Copies `in` to `out`, with `value` in place of the items for which `replaces(item)`.
template <execution_policy Policy, input_range In, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void replace_copy_if(const Policy& policy, const In& in, Out&& out, Predicate replaces, T value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy_if"), in, in, out, replaces, value);
}

/// The same, where `replaces(stencil[i])`.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Predicate, class T>
WEFT_HOST_DEVICE void replace_copy_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                                      Predicate replaces, T value) {
  detail::copy_replacing(detail::checks(policy, "replace_copy_if"), in, stencil, out, replaces, value);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access Iterator, class Old, class New>
WEFT_HOST_DEVICE void replace(const Policy& policy, Iterator first, const Iterator& last, Old old_value,
                              New new_value) {
  weft::replace(policy, detail::between("replace", first, last), old_value, new_value);
}

template <execution_policy Policy, detail::random_access Iterator, class Predicate, class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Iterator first, const Iterator& last, Predicate replaces,
                                 T value) {
  weft::replace_if(policy, detail::between("replace_if", first, last), replaces, value);
}

template <execution_policy Policy, detail::random_access Iterator, detail::random_access Stencil, class Predicate,
          class T>
WEFT_HOST_DEVICE void replace_if(const Policy& policy, Iterator first, const Iterator& last, Stencil stencil,
                                 Predicate replaces, T value) {
  const auto range = detail::between("replace_if", first, last);
  weft::replace_if(policy, range, range.alike(stencil), replaces, value);
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Old, class New>
WEFT_HOST_DEVICE Out replace_copy(const Policy& policy, In first, const In& last, Out out, Old old_value,
                                  New new_value) {
  const auto in = detail::between("replace_copy", first, last);
  weft::replace_copy(policy, in, in.alike(out), old_value, new_value);
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          class Predicate, class T>
WEFT_HOST_DEVICE Out replace_copy_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out,
                                     Predicate replaces, T value) {
  const auto in = detail::between("replace_copy_if", first, last);
  weft::replace_copy_if(policy, in, in.alike(stencil), in.alike(out), replaces, value);
  return out + in.size();
}

template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Predicate, class T>
WEFT_HOST_DEVICE Out replace_copy_if(const Policy& policy, In first, const In& last, Out out, Predicate replaces,
                                     T value) {
  return weft::replace_copy_if(policy, first, last, first, out, replaces, value);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
