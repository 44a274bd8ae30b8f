// Cuts the lines of a tensor into tiles. A tile is some rows and columns of one slab, or several whole slabs. Each
// thread of its block takes a *run*: consecutive items of one line.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/lines.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/fast_divmod.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// `Staged` is the type of a tile's items, and the sizes are those of the totals and of the input's and the output's
// elements.
template <cuda_policy Policy, class Staged, std::size_t TotalBytes, std::size_t InBytes, std::size_t OutBytes>
struct line_config : tuning_for<Policy>::lines {
  using tuning = typename tuning_for<Policy>::lines;
  using staged = Staged;
  static constexpr int in_bytes = InBytes;
  static constexpr int bank_bytes = 4;
  // Larger items get fewer threads, so that a block's static shared memory stays in its limit.
  static constexpr int threads =
      clamp<int>(tuning::threads * sizeof(double) / std::bit_ceil(max(sizeof(Staged), TotalBytes)), 2 * warp_size,
                 tuning::threads);
  static constexpr int blocks_per_sm =
      TotalBytes <= max_vector_bytes ? tuning::threads_per_sm / threads : 0;  // 0 sets no bound
  static constexpr int tile_items = threads * static_cast<int>(tuning::bytes_per_thread / sizeof(Staged));
  static constexpr int max_strips = tuning::strips_per_thread * threads;
  static constexpr int width = items_per_access(max(sizeof(Staged), InBytes, OutBytes));
  static constexpr int min_cols = clamp(tuning::min_row_bytes / static_cast<int>(std::bit_ceil(min(InBytes, OutBytes))),
                                        4, min(threads, tile_items / warp_size));
  static constexpr int min_run_items = min(tuning::min_run_items, tile_items / threads);
  static constexpr int light_blocks_per_sm =
      TotalBytes <= sizeof(double) ? tuning::light_threads_per_sm / threads : blocks_per_sm;
  // Padding adds a bank's width after each row of banks.
  static constexpr int padding_shift = std::bit_width(warp_size * bank_bytes / sizeof(Staged)) - 1;
  static constexpr int padding_items = max<int>(bank_bytes / sizeof(Staged), 1);
};

// How a tile lies in one operand's memory. Unless it is contiguous, it is a list of *strips*, which run along its rows
// or its columns, whichever has the smaller stride.
struct tile_walk {
  bool is_contiguous;
  bool by_rows;           // the strips are rows
  bool has_only_packets;  // if the operand is aligned
  std::int64_t item_stride;
  std::int64_t strip_stride;
  fast_divmod by_items{1};  // of a full strip
  fast_divmod by_packets{1};
  fast_divmod by_ends{1};  // the most items that a strip can have outside its packets
  fast_divmod by_strips_per_slab{1};
};

struct line_tiling {
  int slabs;
  int rows;
  int cols;
  int runs;  // in each line of a tile
  int run_items;
  bool is_staged;  // in a `line_tile`, and not a `column_tile`
  bool is_padded;
  unsigned prefetch_distance;  // in tiles
  unsigned row_tiles;
  unsigned tiles_per_row_tile;
  fast_divmod by_cols{1};
  fast_divmod by_runs{1};
  fast_divmod by_col_tiles{1};
  fast_divmod by_tiles_per_row_tile{1};
  tile_walk in;
  tile_walk out;

  [[nodiscard]] __device__ bool has_several_runs() const { return runs > 1 || row_tiles > 1; }
  [[nodiscard]] std::int64_t tiles() const { return std::int64_t{row_tiles} * tiles_per_row_tile; }
};

using stride_member = std::int64_t dimension::*;

// The strides of the input or of the output.
struct operand_strides {
  const line_layout& lines;
  stride_member stride;

  [[nodiscard]] bool prefers_rows() const {
    return lines.inner.extent > 1 && lines.inner.*stride <= lines.along.*stride;
  }

  [[nodiscard]] bool has_dense_slabs() const {
    return (lines.inner.extent == 1 || lines.inner.*stride == 1) && lines.along.*stride == lines.inner.extent;
  }

  [[nodiscard]] bool is_dense() const {
    std::int64_t expected = lines.along.extent * lines.inner.extent;
    for (int d = 0; d < lines.outer_rank; expected *= lines.outer[d++].extent) {
      if (lines.outer[d].*stride != expected) return false;
    }
    return has_dense_slabs();
  }

  // Returns the bitwise or of all that decides where strips start and end.
  [[nodiscard]] std::int64_t starts() const {
    std::int64_t bits =
        prefers_rows() ? lines.inner.extent | lines.along.*stride : lines.along.extent | lines.inner.*stride;
    for (int d = 0; d < lines.outer_rank; ++d) bits |= lines.outer[d].*stride;
    return bits;
  }

  [[nodiscard]] tile_walk walk(const line_tiling& tiling, int width) const {
    const bool by_rows = prefers_rows();
    const dimension& fast = by_rows ? lines.inner : lines.along;
    const dimension& slow = by_rows ? lines.along : lines.inner;
    const int strip_items = by_rows ? tiling.cols : tiling.rows;
    return {tiling.cols == lines.inner.extent && (tiling.slabs == 1 ? has_dense_slabs() : is_dense()),
            by_rows,
            (starts() | strip_items) % width == 0,
            fast.*stride,
            slow.*stride,
            fast_divmod(strip_items),
            fast_divmod(max(strip_items / width, 1)),
            fast_divmod(clamp(2 * width - 2, 1, strip_items)),
            fast_divmod(by_rows ? tiling.rows : tiling.cols)};
  }
};

// Returns the size of the fewest even parts of at most `limit` items. If there are several, it is a multiple of `unit`.
inline int even_part(std::int64_t extent, int limit, int unit) {
  if (extent <= limit) return static_cast<int>(extent);
  return static_cast<int>(round_up(ceil_div(extent, ceil_div(extent, limit / unit * unit)), unit));
}

// Returns how many of the first warp's runs start in one bank of shared memory, at worst.
template <class Config>
int bank_conflicts(const line_tiling& tiling) {
  constexpr int words_per_item = static_cast<int>(ceil_div(sizeof(typename Config::staged), Config::bank_bytes));
  int in_bank[warp_size] = {};
  int worst = 0;
  for (int lane = 0, last_word = -1; lane < warp_size; ++lane) {
    const int run = lane / tiling.cols;
    int index =
        (run / tiling.runs * tiling.rows + run % tiling.runs * tiling.run_items) * tiling.cols + lane % tiling.cols;
    if (tiling.is_padded) index += (index >> Config::padding_shift) * Config::padding_items;
    const int word = index * static_cast<int>(sizeof(typename Config::staged)) / Config::bank_bytes;
    if (word != last_word) worst = max(worst, ++in_bank[word % warp_size]);
    last_word = word;
  }
  return max(worst, words_per_item);
}

enum class line_work : std::uint8_t { reduce, scan, copy };

// Chooses the extents of a tile.
template <class Config>
class tile_chooser {
 public:
  tile_chooser(const operand_strides& in, const operand_strides& out, line_work work)
      : in_(in), out_(out), work_(work) {}

  [[nodiscard]] line_tiling choose() const {
    line_tiling tiling{};
    tiling.is_staged = is_staged();
    tiling.is_staged ? size_staged(tiling) : size_unstaged(tiling);
    return tiling;
  }

 private:
  [[nodiscard]] bool are_side_by_side() const { return in_.prefers_rows() && out_.prefers_rows(); }
  [[nodiscard]] bool is_aligned_to(int items) const { return (in_.starts() | out_.starts()) % items == 0; }
  [[nodiscard]] int col_unit() const { return inner_ % Config::min_cols == 0 ? Config::min_cols : Config::width; }

  // Little data gets smaller tiles, which spread over more SMs.
  [[nodiscard]] int tile_items(int most) const {
    constexpr int least = max(Config::tile_items / 4, Config::min_cols * warp_size, Config::threads);
    return static_cast<int>(
        clamp<std::int64_t>(lines_.count() * length_ / (Config::min_tiles_per_sm * sm_count()), least, most));
  }

  // Tiles are as wide as whole lines allow, but their rows must be long enough for coalesced accesses. A scan's stores
  // of unaligned rows would split sectors, so it takes whole rows if the slabs are many enough to share the look-back.
  [[nodiscard]] int max_cols() const {
    const bool takes_whole_rows = work_ == line_work::scan && inner_ % Config::min_cols != 0 &&
                                  inner_ <= Config::threads && lines_.slabs >= Config::min_slabs_for_whole_rows;
    const auto of_whole_lines = static_cast<int>(tile_items(Config::tile_items) / length_);
    if (takes_whole_rows || inner_ < 2 * Config::min_cols) {
      return max(of_whole_lines,
                 clamp(static_cast<int>(round_up(inner_, col_unit())), Config::min_cols, Config::threads));
    }
    return max(of_whole_lines, min_split_cols());
  }

  // The tiles that share a row are a power of two wide, or their warps would straddle rows. Each end of an unaligned
  // part of a row costs a sector, so those parts are longer.
  [[nodiscard]] int min_split_cols() const {
    constexpr int longer =
        clamp(Config::threads / 2, Config::min_cols, Config::unaligned_row_factor * Config::min_cols);
    return is_aligned_to(Config::width) || inner_ < Config::min_unaligned_row_tiles * longer ? Config::min_cols
                                                                                             : longer;
  }

  // Staging pays where the lines' own order does not coalesce, and where vectorised loads keep more bytes in flight.
  [[nodiscard]] bool is_staged() const {
    if (work_ == line_work::copy || !are_side_by_side()) return true;
    if (inner_ <= max_cols() && in_.is_dense() && out_.is_dense()) return true;
    const bool is_narrow = work_ == line_work::reduce && Config::in_bytes < Config::bank_bytes;
    return is_aligned_to(Config::width) && inner_ >= Config::threads &&
           (is_narrow || length_ * Config::in_bytes < Config::min_row_bytes);
  }

  void size_staged(line_tiling& tiling) const {
    const int items = tile_items(Config::tile_items);
    const int widest = max_cols();
    tiling.cols = device::even_part(inner_, are_side_by_side() ? widest : min(widest, Config::max_strips), col_unit());
    int max_rows = items / tiling.cols;
    std::int64_t max_slabs = lines_.slabs;
    for (const operand_strides& operand : {in_, out_}) {
      if (operand.prefers_rows() && (tiling.cols < inner_ || !operand.has_dense_slabs()))
        max_rows = min(max_rows, Config::max_strips);
      if (!operand.is_dense())
        max_slabs = min(max_slabs, Config::max_strips / (operand.prefers_rows() ? length_ : inner_));
    }
    tiling.rows = device::even_part(length_, max_rows, min(Config::width, max_rows));
    tiling.slabs = has_whole_slabs(tiling)
                       ? static_cast<int>(max<std::int64_t>(min(items / (length_ * inner_), max_slabs), 1))
                       : 1;
  }

  // A reduction keeps no items in shared memory, so its tiles can be wider and its runs longer.
  void size_unstaged(line_tiling& tiling) const {
    const bool reduces = work_ == line_work::reduce;
    const int widest = reduces ? Config::threads : min(max_cols(), Config::threads);
    tiling.cols = device::even_part(
        inner_, inner_ <= widest ? widest : static_cast<int>(std::bit_floor(static_cast<unsigned>(widest))),
        col_unit());
    const int runs = Config::threads / tiling.cols;
    const int run_items =
        tile_items(max(reduces ? Config::max_reduced_run_items * Config::threads : 0, Config::tile_items)) /
        Config::threads;
    tiling.rows = device::even_part(length_, runs * run_items, 1);
    tiling.slabs =
        has_whole_slabs(tiling) ? static_cast<int>(min(runs / ceil_div(length_, run_items), lines_.slabs)) : 1;
  }

  [[nodiscard]] bool has_whole_slabs(const line_tiling& tiling) const {
    return tiling.rows == length_ && tiling.cols == inner_;
  }

  const operand_strides& in_;
  const operand_strides& out_;
  line_work work_;
  const line_layout& lines_ = in_.lines;
  std::int64_t length_ = lines_.along.extent;
  std::int64_t inner_ = lines_.inner.extent;
};

// Runs of an odd number of words avoid most bank conflicts. Padding avoids the rest, but makes each access cost more.
template <class Config>
void choose_runs(line_tiling& tiling, bool transposes) {
  constexpr int per_word = Config::padding_items;
  const auto conflicts_with = [&](int run_items, bool is_padded) {
    tiling.run_items = run_items;
    tiling.runs = static_cast<int>(ceil_div(tiling.rows, run_items));
    tiling.is_padded = is_padded;
    return tiling.is_staged ? device::bank_conflicts<Config>(tiling) : 0;
  };
  const int max_runs = max(Config::threads / (tiling.slabs * tiling.cols), 1);
  const auto shortest = static_cast<int>(max<std::int64_t>(ceil_div(tiling.rows, max_runs), Config::min_run_items));
  const int odd = (static_cast<int>(ceil_div(shortest, per_word)) | 1) * per_word;
  const int if_padded = conflicts_with(shortest, true);
  if (transposes || !tiling.is_staged) return;
  const int if_odd = conflicts_with(odd, false);
  if (conflicts_with(shortest, false) <= min(if_odd, if_padded)) return;
  if_odd <= max(if_padded, 2) ? conflicts_with(odd, false) : conflicts_with(shortest, true);
}

// The tiling depends on the shape and the strides but on no address, so neither does the order of operations.
template <class Config>
line_tiling tile_lines(const line_layout& lines, line_work work) {
  const operand_strides in{lines, &dimension::in_stride};
  const operand_strides out{lines, work == line_work::reduce ? &dimension::in_stride : &dimension::out_stride};
  const std::int64_t length = lines.along.extent;
  const std::int64_t inner = lines.inner.extent;
  line_tiling tiling = tile_chooser<Config>(in, out, work).choose();
  device::choose_runs<Config>(tiling, inner > 1 && !(in.prefers_rows() && out.prefers_rows()));

  const std::int64_t col_tiles = ceil_div(inner, tiling.cols);
  const std::int64_t tiles_per_row_tile = col_tiles * ceil_div(lines.slabs, tiling.slabs);
  require_grid_size_in_limit(tiles_per_row_tile * ceil_div(length, tiling.rows));
  tiling.row_tiles = static_cast<unsigned>(ceil_div(length, tiling.rows));
  tiling.tiles_per_row_tile = static_cast<unsigned>(tiles_per_row_tile);
  tiling.by_cols = fast_divmod(tiling.cols);
  tiling.by_runs = fast_divmod(tiling.runs);
  tiling.by_col_tiles = fast_divmod(col_tiles);
  tiling.by_tiles_per_row_tile = fast_divmod(tiles_per_row_tile);
  tiling.in = in.walk(tiling, Config::width);
  tiling.out = out.walk(tiling, Config::width);
  const std::int64_t tile_bytes = std::int64_t{tiling.slabs} * tiling.rows * tiling.cols * Config::in_bytes;
  tiling.prefetch_distance =
      static_cast<unsigned>(current_description().l2_bytes / 100 * Config::prefetch_l2_percent / tile_bytes);
  return tiling;
}

}  // namespace weft::detail::device
