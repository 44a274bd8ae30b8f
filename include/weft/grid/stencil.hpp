// Computing each cell of a grid from its neighbourhood in another.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <type_traits>
#include <weft/detail/backend/grid.hpp>
#include <weft/detail/grid/arguments.hpp>
#include <weft/grid/window.hpp>

namespace weft {

/// Sets each cell of `out` to `function(window)`, where the `weft::window` reaches `radius` cells each way in `in`.
/// `beyond`, a `weft::border` or a `weft::border_value`, says what lies outside `in`. The grids must have the same
/// shape, and must not overlap. Does not wait for the GPU. Throws std::invalid_argument for wrong shapes, overlap,
/// unreachable memory, or a radius that is not from 0 to 4096 or whose window does not fit in the GPU's shared memory.
/// A host policy throws std::bad_alloc for scratch.
template <execution_policy Policy, detail::grid In, detail::grid Out, class Function, class Border = border>
  requires std::same_as<Border, border> || detail::is_instance_of_any<Border, border_value>
void stencil(const Policy& policy, const In& in, Out&& out, int radius, Function function,
             Border beyond = border::clamp) {
  const detail::checks check(policy, "stencil");
  constexpr int max_radius = 1 << 12;
  const auto source = detail::grid_of(check, "in", in);
  const auto target = detail::grid_of(check, "out", out);
  using T = std::remove_cvref_t<decltype(*source.data)>;
  using Cell = std::remove_reference_t<decltype(*target.data)>;
  static_assert(detail::bytewise_copyable<T>, "weft::stencil copies elements as bytes, which this type does not allow");
  if (radius < 0 || radius > max_radius) {
    detail::reject({"stencil", "radius"}, "is ", radius, ", which is not from 0 to ", max_radius);
  }
  if (target.rows != source.rows || target.cols != source.cols) {
    detail::reject({"stencil", "out"}, "is ", target.rows, " x ", target.cols, ", but `in` is ", source.rows, " x ",
                   source.cols);
  }
  if (detail::overlap<T, Cell>(source, target)) detail::reject({"stencil", "out"}, "overlaps `in`");
  if (source.empty()) return;

  const bool transposes = !target.is_row_major();
  detail::stencil_job<T, Cell, Function> job{transposes ? source.transposed() : source,
                                             transposes ? target.transposed() : target,
                                             transposes,
                                             radius,
                                             border::clamp,
                                             false,
                                             detail::zero_bytes<T>(),
                                             function};
  if constexpr (std::same_as<Border, border>) {
    job.mode = beyond;
  } else {
    job.is_padded = true;
    job.padding = detail::convert<T>(beyond.value);
  }
  detail::apply_stencil(policy, job);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
