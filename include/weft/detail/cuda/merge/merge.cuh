// A stable merge of two sorted ranges on the GPU.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/merge/inputs.cuh>
#include <weft/detail/cuda/objects/object_array.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <cuda_policy Policy, class Left, class Right, class Out, class Compare>
void merge(const Policy& policy, const Left& left, length left_n, const Right& right, length right_n, const Out& out,
           Compare compare) {
  using Tuning = device::tuning_for<Policy>;
  device::with_merge_inputs<Tuning, false>(
      left, left_n, right, right_n, out, compare,
      [&]<class Before>(const auto& both, const auto& target, const Before& before) {
        using Config = device::merge_config<Tuning, typename Before::key, Out::has_values>;
        const device::merge_shape shape = device::merge_shape_chooser<Config>::for_merge(left_n.bound + right_n.bound);
        const std::int64_t tiles = ceil_div(left_n.bound + right_n.bound, shape.items);
        const auto splits = detail::scratch<device::split<2>>(policy, tiles > 1 ? tiles : 0);
        device::merge_pass<Config>(policy, both, target, before, shape, tiles, splits.data());
      });
}

// Merges references to the objects.
template <cuda_policy Policy, class Left, class Right, class Out, class Compare>
  requires(holds_objects<Left> || holds_objects<Right>)
void merge(const Policy& policy, const Left& left, length left_n, const Right& right, length right_n, const Out& out,
           Compare compare) {
  const device::columns_as_references<Policy, Left> of_left(policy, left, left_n);
  const device::columns_as_references<Policy, Right> of_right(policy, right, right_n);
  detail::merge(policy, of_left.view(), left_n, of_right.view(), right_n, out, compare);
}

}  // namespace weft::detail
