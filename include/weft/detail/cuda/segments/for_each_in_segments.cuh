// Visits every item of every segment on the GPU, with neighbouring lanes on neighbouring items whatever the lengths.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/segments/pieces.cuh>

namespace weft::detail {
namespace device {

inline constexpr int visiting_warps = 4;
inline constexpr int longest_visit = 1 << 30;  // so that it counts in 32 bits

// Each lane holds one of the next 32 segments, and lanes find the segment of an item by searching across the warp.
template <cuda_policy Policy, class Offsets, class Body>
__global__ void __launch_bounds__(visiting_warps* warp_size)
    visit_pieces(segment_list<Offsets> list, int pieces, Body body) {
  await_previous_kernel();
  const int index = static_cast<int>(blockIdx.x) * visiting_warps + warp_id();
  if (index >= pieces || list.is_rejected()) return;
  const piece_of_segments piece = device::pieces_of<warp_size>(list, pieces)[index];

  std::int64_t next = piece.items.begin;
  for (std::int64_t batch = piece.segments.begin; next < piece.items.end;) {
    const item_range mine = list[min(batch + lane_id(), list.size() - 1)];
    const std::int64_t base = next;
    const auto my_end = static_cast<int>(clamp<std::int64_t>(min(mine.end, piece.items.end) - base, 0, longest_visit));
    const int batch_end = shuffle(my_end, warp_size - 1);
    for (int row = 0; row < batch_end;) {
      const int lane = first_lane_above(my_end, row + lane_id());
      std::int64_t segment = batch + lane;
      const std::int64_t begin = shuffle(mine.begin, lane);

      // Rows that lie within one segment need no more searches.
      const int rows = max((shuffle(my_end, shuffle(lane, 0)) - row) / warp_size, 1);
      const int end = min(row + rows * warp_size, batch_end);
#pragma unroll 4
      for (int i = row + lane_id(); i < end; i += warp_size) accessor::call(body, segment, base + i - begin, base + i);
      row = end;
    }
    next = base + batch_end;
    if (batch_end < longest_visit) batch += warp_size;
  }
}

}  // namespace device

// body(segment, rank, position) for each item of each segment. The offsets may reach `n`.
template <cuda_policy Policy, class Offsets, class Body>
void for_each_in_segments(const Policy& policy, const char* call, length n, const Offsets& offsets,
                          std::int64_t segments, const Body& body) {
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);
  const int pieces = device::piece_count(n, segments);
  const device::checked_segments checked(policy, call, offsets, segments, n);
  device::launch(policy, device::visit_pieces<Policy, Offsets, Body>,
                 {.blocks = ceil_div(pieces, device::visiting_warps),
                  .threads = device::visiting_warps * device::warp_size,
                  .dependent_launch = true},
                 checked.list, pieces, body);
}

}  // namespace weft::detail
