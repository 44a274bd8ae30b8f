// Combining values into the cells that their indices name.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/group/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <class Index, class T, class Out, class Op>
struct add_to_cell {
  using accessor_result = void;
  Out out;
  length cells;
  mutable Op op;
  fault_reporter faults;

  template <class Accessor>
  WEFT_HOST_DEVICE void operator()(Accessor /*accessor*/, std::int64_t /*rank*/, ordered_key_t<Index> key,
                                   T total) const {
    const auto index = detail::key_from_ordered<Index>(key);
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(cells.read())) {
      faults.report(fault_kind::index, index, cells.read());
      return;
    }
    auto old = Accessor::template convert<T>(Accessor::read(out, static_cast<std::int64_t>(index)));
    Accessor::write(out, static_cast<std::int64_t>(index),
                    Accessor::template convert<T>(Accessor::call(op, old, total)));
  }
};

}  // namespace detail

/// `scatter_reduce(policy, values, indices, out[, op...])` combines each value into `out[indices[i]]`, with the same
/// bits on every run. `op` is + by default, and must be associative and commute. Zipped values take one operator for
/// each column. `indices` must be as long as `values`, and `out` must overlap neither. Does not wait for the GPU.
/// Throws std::invalid_argument for a wrong length, overlap, unreachable memory or an index outside `out` (on the GPU,
/// at the next wait), and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Values, detail::integer_range Indices, output_range Out,
          detail::operation... Ops>
void scatter_reduce(const Policy& policy, const Values& values, const Indices& indices, Out&& out, const Ops&... ops) {
  using Index = detail::first_given_t<detail::range_value_t<const Indices>, std::int64_t>;
  using T = detail::accumulator_t<detail::range_value_t<Out>, detail::range_value_t<const Values>, detail::none>;
  static_assert(detail::bytewise_copyable<T>,
                "weft: scatter_reduce copies its values as bytes, which this type does not allow");
  const detail::checks check(policy, "scatter_reduce");
  const auto from = check.input("values", values);
  const auto at = check.input("indices", indices, from);
  const auto to = check.output("out", out);
  to.require_disjoint_from(from, at);
  const auto cells = detail::typed_as<Index>(at.view);
  auto op = detail::group_operator<T>(ops...);
  detail::reduce_groups<detail::group_order::any, T>(
      policy, detail::columns{detail::ordered_keys<Index>(cells), detail::typed_as<T>(from.view)},
      detail::repeat_view<bool>{true}, from.n, op,
      detail::add_to_cell<Index, T, decltype(to.view), decltype(op)>{to.view, to.n, op, check.faults("indices")}, {},
      detail::none{});
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
