// The argument checks that the compactions share. Each call tests either its items, or a stencil of the same length.
#pragma once

#include <type_traits>
#include <weft/detail/backend/compact.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The input of a compaction. `Stencil` is a checked range, or `none` if the items themselves are tested.
template <class In, class Stencil>
struct tested_items {
  checked_range<In> items;
  Stencil stencil;

  [[nodiscard]] WEFT_HOST_DEVICE auto inputs() const {
    if constexpr (std::is_same_v<Stencil, none>) {
      return columns{items.view};
    } else {
      return columns{stencil.view, items.view};
    }
  }

  // Returns the output columns that write the items to `out`, and discard the stencil.
  template <class Out>
  WEFT_HOST_DEVICE static auto to(const Out& out) {
    if constexpr (std::is_same_v<Stencil, none>) {
      return columns{out};
    } else {
      return columns{discard_view{}, out};
    }
  }

  template <execution_policy Policy, output_range Out>
  WEFT_HOST_DEVICE auto output(const checks<Policy>& check, const char* name, Out& out) const {
    const auto target = check.output_up_to(name, out, items.n);
    target.require_disjoint_from(items);
    if constexpr (!std::is_same_v<Stencil, none>) target.require_disjoint_from(stencil);
    return target;
  }
};

template <execution_policy Policy, class In, class Stencil>
WEFT_HOST_DEVICE auto tested_by(const checks<Policy>& check, const checked_range<In>& items, const Stencil& stencil) {
  if constexpr (std::is_same_v<Stencil, none>) {
    return tested_items<In, none>{items, {}};
  } else {
    auto tested = check.input("stencil", stencil, items);
    return tested_items<In, decltype(tested)>{items, tested};
  }
}

// Checks a range that will be rearranged in place, and its stencil if it has one.
template <execution_policy Policy, output_range Range, class Stencil>
WEFT_HOST_DEVICE auto tested_in_place(const checks<Policy>& check, Range& range, const Stencil& stencil) {
  const auto in = detail::tested_by(check, check.output("range", range), stencil);
  if constexpr (!std::is_same_v<Stencil, none>) in.items.require_same_as_or_disjoint_from(in.stencil);
  return in;
}

template <execution_policy Policy, input_range In, class Stencil, output_range Out, class Test, destination Result>
WEFT_HOST_DEVICE auto select_copy(const checks<Policy>& check, const In& range, const Stencil& stencil, Out& out,
                                  const Test& test, const Result& result) {
  const auto in = detail::tested_by(check, check.input("in", range), stencil);
  const auto checked = in.output(check, "out", out);
  const auto target = checked.view;
  const auto count = check.count_of(in.items.n, result);
  // An output iterator has no length, so one that equals the input may be an empty range just before it. The call
  // cannot be refused, and compacting in place is right in either case.
  if constexpr (is_unsized<Out> && std::is_pointer_v<decltype(target)> &&
                std::is_same_v<decltype(target), const decltype(in.items.view)>) {
    if (target == in.items.view) {
      return detail::compact<placement::in_place>(check.policy(), in.inputs(), in.items.n, test, in.to(target), none{},
                                                  count);
    }
  }
  return detail::compact<placement::elsewhere>(check.policy(), in.inputs(), in.items.n, test, in.to(target), none{},
                                               count, checked.room);
}

template <execution_policy Policy, output_range Range, class Stencil, class Test, destination Result>
WEFT_HOST_DEVICE auto select_in_place(const checks<Policy>& check, Range& range, const Stencil& stencil,
                                      const Test& test, const Result& result) {
  const auto in = detail::tested_in_place(check, range, stencil);
  return detail::compact<placement::in_place>(check.policy(), in.inputs(), in.items.n, test, in.to(in.items.view),
                                              none{}, check.count_of(in.items.n, result));
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
