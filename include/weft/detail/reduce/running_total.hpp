// Reductions and scans of an input that comes in parts: from the host piece by piece, or one from each rank.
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
  using composite_result = T;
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

// Makes the view that `reduce` or `transform_reduce` reads.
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

// Takes `n` more items into a total, which is missing until there is one. Waits.
template <class T, execution_policy Policy, class View, class Op>
void extend_total(const Policy& policy, std::optional<T>& total, const View& in, std::int64_t n, const Op& op) {
  if (n == 0) return;
  const auto items = detail::as_items_of<T>(in);
  total.emplace(total ? detail::reduce(policy, items, {n}, *total, op, returned{})
                      : detail::reduce(policy, items, {n}, none{}, op, returned{}));
}

// The sum of reals before its rounding. Waits.
template <ieee_real T, execution_policy Policy, class View>
exact_sum<T> unrounded_sum(const Policy& policy, const View& in, std::int64_t n) {
  return detail::sum_exactly<exact_sum<T>>(policy, detail::as_items_of<T>(in), {n}, T(), returned{});
}

// Scans items that follow those of `before`.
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
concept summed_exactly = wants_same_bits<Options...> && !integer<T>;

}  // namespace weft::detail
