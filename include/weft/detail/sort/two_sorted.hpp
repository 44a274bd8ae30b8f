// The checks that merges and set operations share.
#pragma once

#include <type_traits>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class Left, class Right, class Out>
struct two_sorted {
  Left left;
  length left_n;
  Right right;
  length right_n;
  Out out;
  output_room room;

  // Returns the comparator that the back end should call in place of the caller's.
  template <class Compare>
  [[nodiscard]] WEFT_HOST_DEVICE static auto comparator(const Compare& compare) {
    return detail::comparator_for<value_t<decltype(Left::keys)>, value_t<decltype(Right::keys)>>(compare);
  }
};

template <class Left, class Right, class Out>
two_sorted(Left, length, Right, length, Out, output_room) -> two_sorted<Left, Right, Out>;

template <execution_policy Policy, input_range Left, input_range Right, output_range Out>
WEFT_HOST_DEVICE auto check_two_sorted(const checks<Policy>& check, const Left& left, const Right& right, Out& out,
                                       length most) {
  const auto a = check.input("left", left);
  const auto b = check.input("right", right);
  const auto target = check.output_up_to("out", out, most);
  target.require_disjoint_from(a, b);
  return two_sorted{columns{a.view}, a.n, columns{b.view}, b.n, columns{target.view}, target.room};
}

template <execution_policy Policy, input_range LeftKeys, input_range RightKeys, input_range LeftValues,
          input_range RightValues, output_range OutKeys, output_range OutValues>
WEFT_HOST_DEVICE auto check_two_sorted(const checks<Policy>& check, const LeftKeys& left_keys,
                                       const RightKeys& right_keys, const LeftValues& left_values,
                                       const RightValues& right_values, OutKeys& out_keys, OutValues& out_values,
                                       length most) {
  const auto a = check.input("left_keys", left_keys);
  const auto b = check.input("right_keys", right_keys);
  const auto a_values = check.input("left_values", left_values, a);
  const auto b_values = check.input("right_values", right_values, b);
  const auto keys = check.output_up_to("out_keys", out_keys, most);
  const auto values = check.output_up_to("out_values", out_values, most);
  keys.require_disjoint_from(a, a_values, b, b_values);
  values.require_disjoint_from(a, a_values, b, b_values, keys);
  return two_sorted{columns{a.view, a_values.view},  a.n,
                    columns{b.view, b_values.view},  b.n,
                    columns{keys.view, values.view}, keys.room.or_smaller(values.room)};
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
