// Reductions and scans of an input that comes in parts: streamed from the host in chunks, or one part from each rank.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <weft/reduce/reduce.hpp>
#include <weft/scan/scan.hpp>

namespace weft::detail {

template <class T>
struct cast_to {
  using accessor_result = T;
  WEFT_HOST_DEVICE T operator()(auto accessor, const auto& item) const { return accessor.template convert<T>(item); }
};

template <class T, class View>
auto as_items_of(const View& view) {
  if constexpr (std::same_as<value_t<View>, T> || std::same_as<value_t<View>, none>) {
    return detail::typed_as<T>(view);
  } else {
    return detail::transformed(cast_to<T>{}, view);
  }
}

// Makes the view that a reduction reads: the items for `reduce`, or `function(item)` for `transform_reduce`.
template <class... Function>
struct optional_function {
  auto operator()(const auto& view) const { return view; }
};

template <class Function>
struct optional_function<Function> {
  Function function;
  auto operator()(const auto& view) const { return detail::transformed(function, view); }
};

template <class T, class Init>
std::optional<T> total_starting_at(const Init& init) {
  if constexpr (std::same_as<Init, none>) {
    return std::nullopt;
  } else {
    return detail::convert<T>(init);
  }
}

// Combines `n` more items into `total`, which is empty until it has an initial value or an item. Waits.
template <class T, execution_policy Policy, class View, class Op>
void extend_total(const Policy& policy, std::optional<T>& total, const View& in, std::int64_t n, const Op& op) {
  if (n == 0) return;
  const auto items = detail::as_items_of<T>(in);
  total.emplace(total ? detail::reduce(policy, items, {n}, *total, op, returned{})
                      : detail::reduce(policy, items, {n}, none{}, op, returned{}));
}

// Returns the exact sum of floating-point items, not yet rounded, so that it can be added to others. Waits.
template <ieee_real T, execution_policy Policy, class View>
exact_sum<T> unrounded_sum(const Policy& policy, const View& in, std::int64_t n) {
  return detail::sum_exactly<exact_sum<T>>(policy, detail::as_items_of<T>(in), {n}, T(), returned{});
}

// Scans one part of the input. `before` is the total of the earlier parts and the initial value, if there are any.
template <scan_kind Kind, class T, execution_policy Policy, class In, class Out, class Op>
void continue_scan(const Policy& policy, const std::optional<T>& before, const In* in, Out* out, std::int64_t n,
                   const Op& op) {
  if (before) {
    detail::scan<Kind>(policy, in, out, {n}, *before, op);
  } else if constexpr (std::same_as<accumulator_t<none, In, Out>, T>) {
    detail::scan<Kind>(policy, in, out, {n}, none{}, op);
  }
}

template <class T, class... Options>
concept summed_exactly = wants_reproducible<Options...> && !integer<T>;

}  // namespace weft::detail
