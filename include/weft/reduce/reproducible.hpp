// The option that makes a floating-point sum bitwise reproducible.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

namespace weft {

/// The type of `weft::reproducible`.
struct reproducible_t {};

/// An option of a sum, a dot product or a norm: adds the floating-point terms exactly, and rounds once. The result then
/// has the same bits on every policy and GPU, in any order of the input. It applies to no operator but +.
inline constexpr reproducible_t reproducible{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
