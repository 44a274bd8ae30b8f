// How a reduction writes outputs as it goes. That relies on `reduce` reading each item exactly once.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/config.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Part 0 or 1 of a tuple, a pair or a struct. A kernel cannot call std::get, which binding a std::pair would.
template <int Part, class Both>
WEFT_HOST_DEVICE auto part_of(const Both& both) {
  if constexpr (std::is_same_v<Both, none>) {
    return none{};
  } else if constexpr (requires { typename Both::second_type; }) {
    if constexpr (Part == 0) return both.first;
    if constexpr (Part == 1) return both.second;
  } else {
    [[maybe_unused]] const auto& [output, term] = both;
    if constexpr (Part == 0) return output;
    if constexpr (Part == 1) return term;
  }
}

// `Both` is `none` if the host cannot see it.
template <class Out, class Both>
struct keep_term {
  using composite_result = decltype(detail::part_of<1>(std::declval<Both>()));
  Out out;

  WEFT_HOST_DEVICE auto operator()(auto accessor, const auto& both, std::int64_t i) const {
    accessor.write(out, i, detail::part_of<0>(both));
    return detail::part_of<1>(both);
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
