// Visits every item of every segment on the GPU. Consecutive lanes get consecutive items whatever the segments'
// lengths, so the body's accesses can be coalesced.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/segments/load_balance.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

inline constexpr int max_batch_items = 1 << 30;  // so that offsets within a batch fit in an int

// A warp takes its tile in batches of 32 segments, one per lane, and visits their items in rows of 32. A lane finds its
// item's segment by a binary search across the warp.
template <cuda_policy Policy, class Tuning, class Offsets, class Body>
__global__ void __launch_bounds__(Tuning::warps* warp_size)
    visit_segment_tiles(segment_list<Offsets> list, int tiles, Body body) {
  pdl_wait();
  const int index = static_cast<int>(blockIdx.x) * Tuning::warps + warp_id();
  if (index >= tiles || list.is_rejected()) return;
  const merge_path_tile tile = device::partition_segments<warp_size>(list, tiles)[index];

  std::int64_t next = tile.items.begin;
  for (std::int64_t batch = tile.segments.begin; next < tile.items.end;) {
    const item_range mine = list[min(batch + lane_id(), list.size() - 1)];
    const std::int64_t base = next;
    const auto my_end = static_cast<int>(clamp<std::int64_t>(min(mine.end, tile.items.end) - base, 0, max_batch_items));
    const int batch_end = shuffle(my_end, warp_size - 1);
    for (int row = 0; row < batch_end;) {
      const int lane = warp_upper_bound(my_end, row + lane_id());
      std::int64_t segment = batch + lane;
      const std::int64_t begin = shuffle(mine.begin, lane);

      // Rows that lie within one segment need no more searches.
      const int rows = max((shuffle(my_end, shuffle(lane, 0)) - row) / warp_size, 1);
      const int end = min(row + rows * warp_size, batch_end);
      constexpr int unroll = Tuning::unroll;
#pragma unroll unroll
      for (int i = row + lane_id(); i < end; i += warp_size) accessor::call(body, segment, base + i - begin, base + i);
      row = end;
    }
    next = base + batch_end;
    if (batch_end < max_batch_items) batch += warp_size;
  }
}

}  // namespace device

template <cuda_policy Policy, class Offsets, class Body>
void for_each_in_segments(const Policy& policy, const char* call, length n, const Offsets& offsets,
                          std::int64_t segments, const Body& body) {
  using Tuning = typename device::tuning_for<Policy>::for_each_in_segments;
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);
  const int tiles = device::merge_path_tile_count<Policy>(n, segments);
  const auto visit = [&](const device::segment_list<Offsets>& list) {
    device::launch(policy, device::visit_segment_tiles<Policy, Tuning, Offsets, Body>,
                   {.blocks = ceil_div(tiles, Tuning::warps),
                    .threads = Tuning::warps * device::warp_size,
                    .dependent_launch = true},
                   list, tiles, body);
  };
  if (call == own_offsets) return visit({policy, call, offsets, segments, n, nullptr});
  visit(device::checked_segments(policy, call, offsets, segments, n).list);
}

}  // namespace weft::detail
