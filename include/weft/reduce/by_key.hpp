// Reducing each run of equal neighbouring keys, and run-length encoding.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/backend/reduce_by_key.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/pairs.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// `reduce_by_key(policy, keys, values, out_keys, out_values[, equal[, op]][, into])` writes the first key of each run
/// of equal keys, and its values combined in order with the associative `op`. Returns the number of runs. `values` must
/// be as long as `keys`. An output needs room only for the result, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Values, output_range OutKeys, output_range OutValues,
          class... Options>
  requires detail::trailing_options<2, Options...>
WEFT_HOST_DEVICE auto reduce_by_key(const Policy& policy, const Keys& keys, const Values& values, OutKeys&& out_keys,
                                    OutValues&& out_values, Options... options) {
  const detail::checks check(policy, "reduce_by_key");
  const auto pairs = detail::check_pairs(check, keys, values, out_keys, out_values);
  return detail::reduce_by_key(policy, pairs.in, pairs.out, pairs.n, detail::option_or(std::equal_to<>{}, options...),
                               detail::option_or<1>(std::plus<>{}, options...), check.count_of(pairs.n, options...),
                               pairs.room);
}

/// `run_length_encode(policy, keys, out_keys, lengths[, equal][, into])` writes the first key and the length of each
/// run of equal keys, and returns the number of runs. The outputs need room only for the result, and must overlap no
/// other range. The types of `lengths` and of an `into` target must be able to count all the keys.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory or an output type that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, output_range OutKeys, output_range Lengths, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto run_length_encode(const Policy& policy, const Keys& keys, OutKeys&& out_keys, Lengths&& lengths,
                                        Options... options) {
  const detail::checks check(policy, "run_length_encode");
  const auto from = check.input("keys", keys);
  const auto to_keys = check.output_up_to("out_keys", out_keys, from.n);
  const auto to_lengths = check.output_up_to("lengths", lengths, from.n);
  to_keys.require_disjoint_from(from);
  to_lengths.require_disjoint_from(from, to_keys);
  using Length = detail::first_given_t<detail::value_t<decltype(to_lengths.view)>, std::int64_t>;
  detail::require_type_holds<Length>(to_lengths.argument_name, from.n.bound, from.n);
  return detail::reduce_by_key(policy, detail::columns{from.view, detail::repeat_view<Length>{1}},
                               detail::columns{to_keys.view, to_lengths.view}, from.n,
                               detail::option_or(std::equal_to<>{}, options...), std::plus<>{},
                               check.count_of(from.n, options...), to_keys.room.or_smaller(to_lengths.room));
}

/// `reduce_by_key(policy, first, last, values, out_keys, out_values[, equal[, op]][, into])` writes the first key of
/// each run of equal keys, and its values combined in order with the associative `op`. Returns the ends of both
/// outputs; `into` stores the number of runs. An output needs room for the runs, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values,
          detail::random_access OutKeys, detail::random_access OutValues, class... Options>
WEFT_HOST_DEVICE auto reduce_by_key(const Policy& policy, Keys first, const Keys& last, Values values, OutKeys out_keys,
                                    OutValues out_values, Options... options) {
  const auto keys = detail::between("reduce_by_key", first, last);
  return weft::reduce_by_key(policy, keys, keys.with_begin(values), detail::unsized_range(out_keys, first != last),
                             detail::unsized_range(out_values, first != last), options...,
                             detail::as_iterator_result(detail::returned{}, out_keys, out_values));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
