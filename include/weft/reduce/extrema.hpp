// Argmin and argmax: reductions over pairs of an item and its index.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/candidate.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class T>
struct candidate_pair {
  candidate<T> minimum;
  candidate<T> maximum;

  template <class Pair>
    requires requires { Pair::second; }
  WEFT_HOST_DEVICE explicit operator Pair() const {
    return static_cast<Pair>(index_pair{minimum.index, maximum.index});
  }
};

enum class extreme : std::uint8_t { minimum, maximum, both };

// Pairs an item with its index. `T` is `none` for an item that is not stored, but read again for each comparison.
template <extreme Wanted, class T>
struct make_candidate {
  using accessor_result = std::conditional_t<Wanted == extreme::both, candidate_pair<T>, candidate<T>>;

  WEFT_HOST_DEVICE accessor_result operator()(auto /*accessor*/, const auto& item, std::int64_t index) const {
    if constexpr (Wanted == extreme::both) {
      return {{stored_item(item), index}, {stored_item(item), index}};
    } else {
      return {stored_item(item), index};
    }
  }

  WEFT_HOST_DEVICE static T stored_item([[maybe_unused]] const auto& item) {
    if constexpr (std::same_as<T, none>) {
      return {};
    } else {
      return item;
    }
  }
};

// The reduction's operator, which gives a tie to the lower index. With `InOrder`, that is the left operand.
// `in_any_order()` compares the indices instead, so that it commutes.
template <extreme Wanted, class View, class Compare, bool InOrder = true>
struct pick_extreme {
  using accessor_result = none;
  View view;
  mutable Compare compare;

  [[nodiscard]] WEFT_HOST_DEVICE pick_extreme<Wanted, View, Compare, false> in_any_order() const {
    return {view, compare};
  }

  template <class Candidates>
  WEFT_HOST_DEVICE Candidates operator()(auto accessor, Candidates& left, Candidates& right) const {
    if constexpr (Wanted == extreme::both) {
      return {pick<extreme::minimum>(accessor, left.minimum, right.minimum),
              pick<extreme::maximum>(accessor, left.maximum, right.maximum)};
    } else {
      return pick<Wanted>(accessor, left, right);
    }
  }

  template <extreme Which, class T>
  WEFT_HOST_DEVICE candidate<T> pick(auto accessor, const candidate<T>& left, const candidate<T>& right) const {
    const bool in_order = InOrder || left.index < right.index;
    candidate<T> earlier = in_order ? left : right;
    candidate<T> later = in_order ? right : left;
    return (Which == extreme::minimum ? is_less(accessor, later, earlier) : is_less(accessor, earlier, later))
               ? later
               : earlier;
  }

  template <class T>
  WEFT_HOST_DEVICE bool is_less(auto accessor, candidate<T>& a, candidate<T>& b) const {
    if constexpr (std::same_as<T, none>) {
      return static_cast<bool>(accessor.call(compare, accessor.read(view, a.index), accessor.read(view, b.index)));
    } else {
      return static_cast<bool>(accessor.call(compare, a.value, b.value));
    }
  }
};

template <extreme Wanted, execution_policy Policy, input_range In, class... Options>
WEFT_HOST_DEVICE auto find_extreme(const checks<Policy>& check, const In& in, const Options&... options) {
  const auto source = check.input("in", in);
  using Item = value_t<decltype(source.view)>;
  constexpr std::size_t max_stored_bytes = 32;
  using Stored = std::conditional_t<bytewise_copyable<Item> && sizeof(Item) <= max_stored_bytes, Item, none>;
  auto less = detail::comparator_for<Item>(detail::option_or(std::less<>{}, options...));
  const auto result = detail::transform_result(check.count_of(source.n, options...), [](const auto& best) {
    if constexpr (Wanted == extreme::both) {
      return detail::pair_of(best.minimum.index, best.maximum.index);
    } else {
      return best.index;
    }
  });
  return detail::reduce(check.policy(),
                        detail::transformed(make_candidate<Wanted, Stored>{}, source.view, index_view{0}), source.n,
                        none{}, pick_extreme<Wanted, decltype(source.view), decltype(less)>{source.view, less}, result);
}

}  // namespace detail

/// `min_element(policy, in[, compare][, into])` returns the index of the minimum item. Ties go to the lowest index, and
/// an empty range gives 0. In the default order, NaNs are greater than all numbers.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto min_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::minimum>(detail::checks(policy, "min_element"), in, options...);
}

/// `max_element(policy, in[, compare][, into])` returns the index of the maximum item. Ties go to the lowest index, and
/// an empty range gives 0. In the default order, the maximum is the first NaN if there is one.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto max_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::maximum>(detail::checks(policy, "max_element"), in, options...);
}

/// `minmax_element(policy, in[, compare][, into])` returns the indices of the minimum and the maximum item, as a
/// `std::pair`. For both, ties go to the lowest index, and an empty range gives 0. The target of `into` is any pair of
/// integers.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto minmax_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::both>(detail::checks(policy, "minmax_element"), in, options...);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `min_element(policy, first, last[, compare][, into])` returns an iterator to the first minimum item, or `last` if
/// there are no items. `into` stores its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto min_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::min_element(policy, detail::between("min_element", first, last), options...,
                           detail::as_iterator_result(detail::returned{}, first));
}

/// `max_element(policy, first, last[, compare][, into])` returns an iterator to the first maximum item, or `last` if
/// there are no items. `into` stores its index.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto max_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::max_element(policy, detail::between("max_element", first, last), options...,
                           detail::as_iterator_result(detail::returned{}, first));
}

/// `minmax_element(policy, first, last[, compare][, into])` returns a pair of iterators to the first minimum and the
/// first maximum item, which are both `last` if there are no items. `into` stores their indices.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto minmax_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::minmax_element(policy, detail::between("minmax_element", first, last), options...,
                              detail::as_iterator_result(detail::returned{}, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
