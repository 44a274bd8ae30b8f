// Cuts the work on segments into equal pieces, one for each warp. Each item and each end of a segment counts as one
// step, as on Merrill and Garland's merge path, so neither a huge segment nor a million empty ones unbalance it.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail::device {

// A piece takes these items, and finishes these segments.
struct piece_of_segments {
  item_range items;
  item_range segments;
};

// Inside a segment, pieces meet at multiples of `Grain`. A segment is finished by the piece that has its last item.
template <class Offsets, int Grain>
class segment_pieces {
 public:
  __device__ segment_pieces(const segment_list<Offsets>& list, int pieces)
      : list_(list),
        start_(list.offset(0)),
        all_steps_(steps_before(list.size())),
        piece_steps_(max<std::int64_t>(ceil_div(all_steps_, pieces), 2 * Grain)) {}

  // Each half of the warp searches for one border.
  [[nodiscard]] __device__ piece_of_segments operator[](int piece) const {
    constexpr int ways = warp_size / 2;
    const int half = lane_id() / ways;
    const std::int64_t steps = min((piece + half) * piece_steps_, all_steps_);
    std::int64_t segment = 0;
    for (std::int64_t span = list_.size() + 1; span > 1;) {
      span = ceil_div(span, ways);
      const std::int64_t probe = segment + lane_id() % ways * span;
      const unsigned reached = device::ballot(probe <= list_.size() && steps_before(probe) <= steps);
      segment += (__popc(reached >> (half * ways) & 0xffff) - 1) * span;
    }
    const std::int64_t item = segment == list_.size() ? list_.offset(segment) : item_at(segment, steps);
    return {{shuffle(item, 0), shuffle(item, ways)}, {shuffle(segment, 0), shuffle(segment, ways)}};
  }

  // The piece with the first item of a segment that is not empty.
  [[nodiscard]] __device__ int first_with(std::int64_t segment) const {
    const auto piece = static_cast<int>(steps_before(segment) / piece_steps_);
    return item_at(segment, (piece + 1) * piece_steps_) == list_.offset(segment) ? piece + 1 : piece;
  }

 private:
  [[nodiscard]] __device__ std::int64_t steps_before(std::int64_t segment) const {
    return list_.offset(segment) - start_ + segment;
  }

  [[nodiscard]] __device__ std::int64_t item_at(std::int64_t segment, std::int64_t steps) const {
    const item_range range = list_[segment];
    return max(range.begin, min(start_ + steps - segment, range.end - 1) / Grain * Grain);
  }

  const segment_list<Offsets>& list_;
  std::int64_t start_;
  std::int64_t all_steps_;
  std::int64_t piece_steps_;
};

template <int Grain, class Offsets>
__device__ segment_pieces<Offsets, Grain> pieces_of(const segment_list<Offsets>& list, int pieces) {
  return {list, pieces};
}

// Measured on an H100 80GB HBM3.
struct piece_tuning {
  static constexpr std::int64_t fewest_steps = 1024;
  static constexpr std::int64_t most_pieces = 16384;
};

inline int piece_count(length n, std::int64_t segments) {
  const std::int64_t steps = std::min(n.bound, piece_tuning::most_pieces * piece_tuning::fewest_steps) + segments;
  return static_cast<int>(std::min(ceil_div(steps, piece_tuning::fewest_steps), piece_tuning::most_pieces));
}

}  // namespace weft::detail::device
