// The layout of a join whose table would not fit in L2. Both sides are partitioned by their digests into *sections*,
// and each section's table then fits in shared memory.
//
// A side is cut into tiles, and each tile is ordered in place by section, so a section's rows are one run in each tile.
// If the runs would be too short, an earlier pass first moves the rows into *parts*, and each part has sections of its
// own.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/row_table.hpp>
#include <weft/detail/cuda/access/accessor.cuh>

namespace weft::detail::device {

// A digest's leading bits choose its part, the next its section, and the next its slot.
struct section_map {
  unsigned parts;
  unsigned sections;  // of each part

  [[nodiscard]] __host__ __device__ unsigned count() const { return parts * sections; }
  [[nodiscard]] __device__ unsigned part_of(auto digest) const {
    return ::__umulhi(detail::fraction_of(digest), parts);
  }
  [[nodiscard]] __device__ unsigned section_of(auto digest) const {
    return ::__umulhi(detail::fraction_of(digest) * parts, sections);
  }

  template <class Digest>
  [[nodiscard]] __device__ unsigned slot_of(Digest digest, unsigned slots) const {
    return ::__umulhi(
        sizeof(Digest) > sizeof(unsigned) ? static_cast<unsigned>(digest) : static_cast<unsigned>(digest) * count(),
        slots);
  }
};

// The pass that moves the input's rows into parts, or the one that orders tiles by section. That reads the input if
// there is one part.
enum class join_pass : std::uint8_t { to_parts, input_to_sections, parts_to_sections };

struct part_start {
  std::int64_t row;
  std::int64_t tile;
};

struct tile_of_part {
  unsigned part;
  std::int64_t first;  // row
  int count;
};

// One side's scratch.
template <class Digest>
struct sectioned_side {
  section_map map;
  int tile_rows;    // a power of two
  Digest* digests;  // on the left, each is later replaced by its representative

  // A right row takes its number along. A left row remembers only where it was in each pass's tile, so that its result
  // can go back.
  right_row* rows;
  std::uint16_t* origins;
  std::int64_t row_bound;

  part_start* part_starts;  // and their end
  unsigned long long* part_cursors;
  std::int64_t*
      moved_runs;  // for each tile of the input, where each part's run went, and then their starts in the tile
  std::uint16_t* run_starts;  // for each tile of the parts, each section's, and their end
  unsigned long long* section_rows;

  // The origins lie in the memory of the results. Each tile of those has the input's origins in its first half, so that
  // it can overwrite them, and the parts' origins in its second.
  [[nodiscard]] __device__ std::uint16_t& origin_at(join_pass pass, std::int64_t position) const {
    const std::int64_t first = position & -tile_rows;
    return origins[first + position +
                   (pass == join_pass::parts_to_sections ? min<std::int64_t>(row_bound - first, tile_rows) : 0)];
  }

  // The count is 0 past the last tile.
  [[nodiscard]] __device__ tile_of_part tile(std::int64_t index) const {
    const std::int64_t part =
        detail::bisect(0, map.parts - 1, [&](std::int64_t p) { return part_starts[p + 1].tile <= index; });
    const std::int64_t first = part_starts[part].row + (index - part_starts[part].tile) * tile_rows;
    return {static_cast<unsigned>(part), first,
            static_cast<int>(clamp<std::int64_t>(part_starts[part + 1].row - first, 0, tile_rows))};
  }
};

}  // namespace weft::detail::device
