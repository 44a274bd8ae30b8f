// Keeping the first key of each run of equal neighbouring keys.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/compact/arguments.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/pairs.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class... Options>
WEFT_HOST_DEVICE auto first_of_runs(const Options&... options) {
  auto equal = detail::option_or(std::equal_to<>{}, options...);
  return first_of_run<decltype(equal)>{equal};
}

template <class Keys, class Equal>
struct is_run_head {
  using accessor_result = bool;
  Keys keys;
  fails<Equal> differ;

  WEFT_HOST_DEVICE bool operator()(auto accessor, std::int64_t i) const {
    return i == 0 || accessor.call(differ, accessor.read(keys, i - 1), accessor.read(keys, i));
  }
};

}  // namespace detail

/// `unique(policy, keys[, equal][, into])` moves the first key of each run of equal keys to the front, in order, and
/// returns the number of runs. What lies behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Keys, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto unique(const Policy& policy, Keys&& keys, Options... options) {
  return detail::select_in_place(detail::checks(policy, "unique"), keys, detail::none{},
                                 detail::first_of_runs(options...), detail::destination_in(options...));
}

/// `unique_copy(policy, keys, out[, equal][, into])` copies the first key of each run of equal keys to the front of
/// `out`, in order, and returns the number of runs. `out` needs room only for the result, and must not overlap it.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto unique_copy(const Policy& policy, const Keys& keys, Out&& out, Options... options) {
  return detail::select_copy(detail::checks(policy, "unique_copy"), keys, detail::none{}, out,
                             detail::first_of_runs(options...), detail::destination_in(options...));
}

/// `unique_count(policy, keys[, equal][, into])` returns the number of runs of equal neighbouring keys.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto unique_count(const Policy& policy, const Keys& keys, Options... options) {
  const detail::checks check(policy, "unique_count");
  const auto in = check.input("keys", keys);
  auto equal = detail::option_or(std::equal_to<>{}, options...);
  const detail::fails<decltype(equal)> differ{equal};
  const auto count = check.count_of(in.n, options...);
  if constexpr (detail::has_stored_length<Keys>) {
    const detail::is_run_head<decltype(in.view), decltype(equal)> starts{in.view, differ};
    return detail::reduce(policy, detail::transformed(starts, detail::index_view{0}), in.n, std::int64_t{0},
                          std::plus<>{}, count);
  } else {
    const std::int64_t first = in.n.bound > 0 ? 1 : 0;
    return detail::reduce(policy, detail::transformed(differ, in.view, detail::shifted(in.view, first)), in.n.plus(-1),
                          first, std::plus<>{}, count);
  }
}

/// `unique_by_key(policy, keys, values[, equal][, into])` moves the first key of each run of equal keys, and its value,
/// to the front, in order, and returns the number of runs. What lies behind them is then not specified. The ranges must
/// be equally long, and must not overlap.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Keys, output_range Values, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto unique_by_key(const Policy& policy, Keys&& keys, Values&& values, Options... options) {
  const detail::checks check(policy, "unique_by_key");
  const auto [items, n] = detail::columns_of(check, keys, values);
  return detail::compact<detail::placement::in_place>(policy, items, n, detail::first_of_runs(options...), items,
                                                      detail::none{}, check.count_of(n, options...));
}

/// `unique_by_key_copy(policy, keys, values, out_keys, out_values[, equal][, into])` copies the first key of each run
/// of equal keys, and its value, in order, and returns the number of runs. `values` must be as long as `keys`. An
/// output needs room only for the result, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Values, output_range OutKeys, output_range OutValues,
          class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto unique_by_key_copy(const Policy& policy, const Keys& keys, const Values& values,
                                         OutKeys&& out_keys, OutValues&& out_values, Options... options) {
  const detail::checks check(policy, "unique_by_key_copy");
  const auto pairs = detail::check_pairs(check, keys, values, out_keys, out_values);
  return detail::compact<detail::placement::elsewhere>(policy, pairs.in, pairs.n, detail::first_of_runs(options...),
                                                       pairs.out, detail::none{}, check.count_of(pairs.n, options...),
                                                       pairs.room);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `unique(policy, first, last[, equal][, into])` moves the first key of each run of equal keys to the front, in order,
/// and returns their end. `into` stores their number. What lies behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto unique(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::unique(policy, detail::between("unique", first, last), options...,
                      detail::as_iterator_result(detail::returned{}, first));
}

/// `unique_copy(policy, first, last, out[, equal][, into])` copies the first key of each run of equal keys, in order,
/// and returns the end of the output. `into` stores their number. The output needs room for them and must not overlap
/// the input, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Out, class... Options>
WEFT_HOST_DEVICE auto unique_copy(const Policy& policy, Keys first, const Keys& last, Out out, Options... options) {
  return weft::unique_copy(policy, detail::between("unique_copy", first, last), detail::unsized_range(out), options...,
                           detail::as_iterator_result(detail::returned{}, out));
}

/// `unique_count(policy, first, last[, equal][, into])` returns the number of runs of equal neighbouring keys.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, class... Options>
WEFT_HOST_DEVICE auto unique_count(const Policy& policy, Keys first, const Keys& last, Options... options) {
  return weft::unique_count(policy, detail::between("unique_count", first, last), options...);
}

/// `unique_by_key(policy, first, last, values[, equal][, into])` moves the first key of each run of equal keys, and its
/// value, to the front, in order. Returns the ends of both; `into` stores the number of runs. The keys and the values
/// must not overlap.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, class... Options>
WEFT_HOST_DEVICE auto unique_by_key(const Policy& policy, Keys first, const Keys& last, Values values,
                                    Options... options) {
  const auto keys = detail::between("unique_by_key", first, last);
  return weft::unique_by_key(policy, keys, keys.with_begin(values), options...,
                             detail::as_iterator_result(detail::returned{}, first, values));
}

/// `unique_by_key_copy(policy, first, last, values, out_keys, out_values[, equal][, into])` copies the first key of
/// each run of equal keys, and its value, in order. Returns the ends of both outputs; `into` stores the number of runs.
/// An output needs room for the runs, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values,
          detail::random_access OutKeys, detail::random_access OutValues, class... Options>
WEFT_HOST_DEVICE auto unique_by_key_copy(const Policy& policy, Keys first, const Keys& last, Values values,
                                         OutKeys out_keys, OutValues out_values, Options... options) {
  const auto keys = detail::between("unique_by_key_copy", first, last);
  return weft::unique_by_key_copy(policy, keys, keys.with_begin(values), detail::unsized_range(out_keys, first != last),
                                  detail::unsized_range(out_values, first != last), options...,
                                  detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
