// The option that filters the rows of a grouping.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/standard.hpp>

namespace weft {
namespace detail {

template <class Stencil, class Predicate>
struct row_filter {
  const Stencil& stencil;
  Predicate keep;
};

template <class Option>
inline constexpr bool is_row_filter = false;

template <class Stencil, class Predicate>
inline constexpr bool is_row_filter<row_filter<Stencil, Predicate>> = true;

}  // namespace detail

/// An option of `group_by`, `distinct`, `distinct_count` and `value_counts`, which then use only the rows for which
/// `keep(stencil[i])`. Without `keep`, the stencil holds flags. It must be as long as the keys, and outlive the option.
template <input_range Stencil, class Predicate = std::identity>
detail::row_filter<Stencil, Predicate> where(const Stencil& stencil, Predicate keep = {}) {
  return {stencil, keep};
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
