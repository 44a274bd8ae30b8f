// Lets a reduction write outputs as it reads, for `transform_and_reduce`. It relies on each item being read exactly
// once.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/config.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Returns member 0 or 1 of a tuple, a pair or a struct. A structured binding of a std::pair would call std::get, which
// a kernel cannot, so a pair's members are read by name.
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

// Writes the first member of a function's result to `out[i]`, and returns the second, which is the term to reduce.
// `Both` is the type of that result, or `none` if the host cannot see it.
template <class Out, class Both>
struct keep_term {
  using accessor_result = decltype(detail::part_of<1>(std::declval<Both>()));
  Out out;

  WEFT_HOST_DEVICE auto operator()(auto accessor, const auto& both, std::int64_t i) const {
    accessor.write(out, i, detail::part_of<0>(both));
    return detail::part_of<1>(both);
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
