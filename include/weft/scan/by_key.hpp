// Scanning each run of equal neighbouring keys on its own.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/backend/scan_by_key.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/scan/scan.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <scan_kind Kind, execution_policy Policy, input_range Keys, input_range Values, output_range Out, class Init,
          class Equal, class Op>
WEFT_HOST_DEVICE void scan_runs(const checks<Policy>& check, const Keys& keys, const Values& values, Out& out,
                                const Init& init, const Equal& equal, const Op& op) {
  const auto from_keys = check.input("keys", keys);
  const auto from_values = check.input("values", values, from_keys);
  const auto target = check.output("out", out, from_keys.n);
  target.require_same_as_or_disjoint_from(from_keys, from_values);
  detail::scan_by_key<Kind>(check.policy(), columns{from_keys.view, from_values.view}, target.view, from_keys.n,
                            detail::plain(init), equal, op);
}

}  // namespace detail

/// Sets `out[i]` to the values from the start of its run of `equal` keys through `values[i]`, combined in order with
/// the associative `op`. `values` must be as long as `keys`, and `out` at least as long. `out` may be either input, but
/// must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          detail::operation Equal = std::equal_to<>, class Op = std::plus<>>
WEFT_HOST_DEVICE void inclusive_scan_by_key(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                            Equal equal = {}, Op op = {}) {
  detail::scan_runs<detail::scan_kind::inclusive>(detail::checks(policy, "inclusive_scan_by_key"), keys, values, out,
                                                  detail::none{}, equal, op);
}

/// Sets `out[i]` to `init` and the values before `values[i]` in its run of `equal` keys, combined in order with the
/// associative `op`. `values` must be as long as `keys`, and `out` at least as long. `out` may be either input, but
/// must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Keys, input_range Values, output_range Out,
          class T = detail::scanned_t<Values, Out>, class Equal = std::equal_to<>, class Op = std::plus<>>
WEFT_HOST_DEVICE void exclusive_scan_by_key(const Policy& policy, const Keys& keys, const Values& values, Out&& out,
                                            T init = T(), Equal equal = {}, Op op = {}) {
  detail::scan_runs<detail::scan_kind::exclusive>(detail::checks(policy, "exclusive_scan_by_key"), keys, values, out,
                                                  init, equal, op);
}

// Iterator overloads, with Thrust's argument order and return values.

/// `inclusive_scan_by_key(policy, first, last, values, out[, equal[, op]])` writes the inclusive scan of the values of
/// each run of equal keys, under the associative `op`, and returns the end of the output. The output may be either
/// input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          class... Rest>
WEFT_HOST_DEVICE Out inclusive_scan_by_key(const Policy& policy, Keys first, const Keys& last, Values values, Out out,
                                           Rest... rest) {
  const auto keys = detail::between("inclusive_scan_by_key", first, last);
  weft::inclusive_scan_by_key(policy, keys, keys.with_begin(values), keys.with_begin(out), rest...);
  return out + keys.size();
}

/// `exclusive_scan_by_key(policy, first, last, values, out[, init[, equal[, op]]])` writes the exclusive scan of the
/// values of each run of equal keys, each from `init`, under the associative `op`. Returns the end of the output, which
/// may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Keys, detail::random_access Values, detail::random_access Out,
          class... Rest>
WEFT_HOST_DEVICE Out exclusive_scan_by_key(const Policy& policy, Keys first, const Keys& last, Values values, Out out,
                                           Rest... rest) {
  const auto keys = detail::between("exclusive_scan_by_key", first, last);
  weft::exclusive_scan_by_key(policy, keys, keys.with_begin(values), keys.with_begin(out), rest...);
  return out + keys.size();
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
