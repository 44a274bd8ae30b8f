// Checks keys together with the values that move with them.
#pragma once

#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Keys, and any values, that a call rearranges in place.
template <class Items>
struct checked_columns {
  Items items;
  length n;
};

template <execution_policy Policy, output_range Keys>
WEFT_HOST_DEVICE auto columns_of(const checks<Policy>& check, Keys& keys) {
  const auto first = check.output("keys", keys);
  return checked_columns<columns<decltype(first.view)>>{{first.view}, first.n};
}

template <execution_policy Policy, output_range Keys, output_range Values>
WEFT_HOST_DEVICE auto columns_of(const checks<Policy>& check, Keys& keys, Values& values) {
  detail::require_same_length({check.call(), "values"}, values, "keys", detail::length_of(keys));
  const auto first = check.output("keys", keys);
  const auto second = check.output("values", values, first.n);
  second.require_disjoint_from(first);
  return checked_columns<columns<decltype(first.view), decltype(second.view)>>{{first.view, second.view}, first.n};
}

template <class In, class Out>
struct checked_pairs {
  In in;
  Out out;
  length n;
  output_room room;
};

// Checks a call that writes some of the pairs, or their totals.
template <execution_policy Policy, input_range Keys, input_range Values, output_range OutKeys, output_range OutValues>
WEFT_HOST_DEVICE auto check_pairs(const checks<Policy>& check, const Keys& keys, const Values& values,
                                  OutKeys& out_keys, OutValues& out_values) {
  const auto from_keys = check.input("keys", keys);
  const auto from_values = check.input("values", values, from_keys);
  const auto to_keys = check.output_up_to("out_keys", out_keys, from_keys.n);
  const auto to_values = check.output_up_to("out_values", out_values, from_keys.n);
  to_keys.require_disjoint_from(from_keys, from_values);
  to_values.require_disjoint_from(from_keys, from_values, to_keys);
  columns in{from_keys.view, from_values.view};
  columns out{to_keys.view, to_values.view};
  return checked_pairs<decltype(in), decltype(out)>{in, out, from_keys.n, to_keys.room.or_smaller(to_values.room)};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
