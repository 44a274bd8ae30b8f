// The places of the least and the greatest items. Ties go to the lowest index, and an empty range gives 0, its length.
// Each call is `name(policy, in[, compare][, into])`, and waits unless it is given `into`.
#pragma once

#include <concepts>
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
  candidate<T> least;
  candidate<T> greatest;

  template <class Pair>
    requires requires { Pair::second; }
  WEFT_HOST_DEVICE explicit operator Pair() const {
    return static_cast<Pair>(index_pair{least.index, greatest.index});
  }
};

enum class extreme : std::uint8_t { least, greatest, both };

// `T` is `none` for an item that is read again when it is needed.
template <extreme Wanted, class T>
struct nominate {
  using composite_result = std::conditional_t<Wanted == extreme::both, candidate_pair<T>, candidate<T>>;

  WEFT_HOST_DEVICE composite_result operator()(auto /*accessor*/, const auto& item, std::int64_t index) const {
    if constexpr (Wanted == extreme::both) {
      return {{carried(item), index}, {carried(item), index}};
    } else {
      return {carried(item), index};
    }
  }

  WEFT_HOST_DEVICE static T carried([[maybe_unused]] const auto& item) {
    if constexpr (std::same_as<T, none>) {
      return {};
    } else {
      return item;
    }
  }
};

template <extreme Wanted, class View, class Compare, bool InOrder = true>
struct elect {
  using composite_result = none;
  View view;
  mutable Compare compare;

  [[nodiscard]] WEFT_HOST_DEVICE elect<Wanted, View, Compare, false> in_any_order() const { return {view, compare}; }

  template <class Candidates>
  WEFT_HOST_DEVICE Candidates operator()(auto accessor, Candidates& left, Candidates& right) const {
    if constexpr (Wanted == extreme::both) {
      return {winner<extreme::least>(accessor, left.least, right.least),
              winner<extreme::greatest>(accessor, left.greatest, right.greatest)};
    } else {
      return winner<Wanted>(accessor, left, right);
    }
  }

  template <extreme Which, class T>
  WEFT_HOST_DEVICE candidate<T> winner(auto accessor, const candidate<T>& left, const candidate<T>& right) const {
    const bool in_order = InOrder || left.index < right.index;
    candidate<T> earlier = in_order ? left : right;
    candidate<T> later = in_order ? right : left;
    return (Which == extreme::least ? is_less(accessor, later, earlier) : is_less(accessor, earlier, later)) ? later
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
  using Carried = std::conditional_t<bytewise_copyable<Item> && sizeof(Item) <= 32, Item, none>;
  auto less = detail::comparator_for<Item>(detail::given_or(std::less<>{}, options...));
  const auto result = detail::returning(check.count_of(source.n, options...), [](const auto& winner) {
    if constexpr (Wanted == extreme::both) {
      return detail::pair_of(winner.least.index, winner.greatest.index);
    } else {
      return winner.index;
    }
  });
  return detail::reduce(check.policy(), detail::transformed(nominate<Wanted, Carried>{}, source.view, index_view{0}),
                        source.n, none{}, elect<Wanted, decltype(source.view), decltype(less)>{source.view, less},
                        result);
}

}  // namespace detail

/// The index of the least item.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto min_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::least>(detail::checks(policy, "min_element"), in, options...);
}

/// The index of the greatest item. In the default order, that is the first NaN if there is one.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto max_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::greatest>(detail::checks(policy, "max_element"), in, options...);
}

/// Both indices, as a `std::pair`. The target of `into` is any pair of integers.
template <execution_policy Policy, input_range In, class... Options>
  requires detail::up_to<1, Options...>
WEFT_HOST_DEVICE auto minmax_element(const Policy& policy, const In& in, Options... options) {
  return detail::find_extreme<detail::extreme::both>(detail::checks(policy, "minmax_element"), in, options...);
}

// The iterator forms, as Thrust has them.

template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto min_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::min_element(policy, detail::between("min_element", first, last), options...,
                           detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto max_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::max_element(policy, detail::between("max_element", first, last), options...,
                           detail::past(detail::returned{}, first));
}

template <execution_policy Policy, detail::random_access In, class... Options>
WEFT_HOST_DEVICE auto minmax_element(const Policy& policy, In first, const In& last, Options... options) {
  return weft::minmax_element(policy, detail::between("minmax_element", first, last), options...,
                              detail::past(detail::returned{}, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE
