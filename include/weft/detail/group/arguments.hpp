// The options and the outputs that the groupings share.
#pragma once

#include <cstdint>
#include <weft/detail/backend/reduce_groups.hpp>
#include <weft/detail/group/column_operators.hpp>
#include <weft/detail/group/keys.hpp>
#include <weft/detail/views/arguments.hpp>
#include <weft/group/where.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// A range by itself holds flags.
template <class Option>
concept filter_option = is_row_filter<Option> || input_range<Option>;

template <class... Options>
concept filter_and_result = ((filter_option<Options> || destination<Options>) && ...);

// Returns the checked range of each row's flag.
template <execution_policy Policy, class Keys>
auto flags_in(const checks<Policy>& check, const checked_range<Keys>& keys) {
  return checked_range<repeat_view<bool>>{{check.call(), "where"}, {true}, keys.n};
}

template <execution_policy Policy, class Keys, class First, class... Rest>
auto flags_in(const checks<Policy>& check, const checked_range<Keys>& keys, [[maybe_unused]] const First& first,
              [[maybe_unused]] const Rest&... rest) {
  static_assert(!filter_option<First> || !(filter_option<Rest> || ...), "weft: a grouping takes one filter");
  if constexpr (is_row_filter<First>) {
    const auto stencil = check.input("where", first.stencil, keys);
    auto flags = detail::transformed(holds<decltype(first.keep)>{first.keep}, stencil.view);
    return checked_range<decltype(flags)>{stencil.argument_name, flags, stencil.n};
  } else if constexpr (input_range<First>) {
    return detail::flags_in(check, keys, weft::where(first));
  } else {
    return detail::flags_in(check, keys, rest...);
  }
}

// Returns the `group_operator` of the options that are operators. Each of those moves to the back in turn.
template <class T, int Unseen, class... Options>
auto operator_in(const Options&... options) {
  if constexpr (Unseen == 0) {
    return detail::group_operator<T>(options...);
  } else {
    return []<class First>([[maybe_unused]] const First& first, const auto&... rest) {
      if constexpr (filter_and_result<First>) {
        return detail::operator_in<T, Unseen - 1>(rest...);
      } else {
        return detail::operator_in<T, Unseen - 1>(rest..., first);
      }
    }(options...);
  }
}

template <class Key, class Out>
struct write_group {
  using accessor_result = void;
  Out out;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t rank, const ordered_key_t<Key>& key,
                                   [[maybe_unused]] const auto& total) const {
    accessor.write(out.keys, rank, detail::key_from_ordered<Key>(key));
    if constexpr (Out::has_values) accessor.write(out.values, rank, total);
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
