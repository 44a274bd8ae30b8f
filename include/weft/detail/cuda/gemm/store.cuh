// Writes a product's sums. Each warp passes its own through shared memory, a few rows at a time, so that every core
// writes whole lines, and there is one copy of this code in a kernel.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/tiled_output.cuh>
#include <weft/detail/cuda/gemm/window.cuh>

namespace weft::detail::device {

// The padding keeps the stores of a tensor core's fragments out of each other's banks.
template <class Sum, int Rows, int Cols>
struct alignas(16) staged_piece {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  Sum sums[Rows][Cols + 8];

  __device__ void clear() {
#pragma unroll 1
    for (int i = lane_id(); i < Rows * Cols; i += warp_size) sums[i / Cols][i % Cols] = Sum();
    __syncwarp();
  }

  // Gives each lane its share, in columns of a few packets: `use(sums, first, rows_apart)`.
  template <int Width, class Use>
  __device__ void share_out(cell corner, Use use) const {
    constexpr int lanes_across = min(Cols / Width, warp_size);
    constexpr int rows_apart = warp_size / lanes_across;
    constexpr int count = min(Rows / rows_apart, sizeof(Sum) * Width > 8 && Cols < 128 ? 4 : 8);
#pragma unroll 1
    for (int left = 0; left < Cols; left += lanes_across * Width) {
#pragma unroll 1
      for (int top = 0; top < Rows; top += count * rows_apart) {
        const cell first{top + lane_id() / lanes_across, left + lane_id() % lanes_across * Width};
        packet<Sum, Width> mine[count];
#pragma unroll
        for (int p = 0; p < count; ++p)
          mine[p] = packet<Sum, Width>::load(&sums[first.row + p * rows_apart][first.col]);
        use(mine, cell{corner.row + first.row, corner.col + first.col}, rows_apart);
      }
    }
  }
};

// Where one warp's sums go. A `Core` holds `rows` x `cols` of them, and `stage(row, col, piece)` copies out some.
template <class Core, class Output>
class warp_output {
  using Sum = typename Output::sum_type;
  using Piece = typename Core::piece;
  static constexpr int width = sum_packet<Sum>::width;

 public:
  __device__ warp_output(const tiled_output<Output>& target, const tile_work& work, cell corner)
      : window_(target.output, work.member, work.top + corner.row, work.left + corner.col, Core::rows, Core::cols),
        wide_(window_.template takes_packets<width>()),
        plane_(target.plane_of(work)) {}

  __device__ void store(const Core& core, Piece& staged) const {
    constexpr int across = Core::cols / Piece::cols;
    constexpr int pieces = Core::rows / Piece::rows * across;
#pragma unroll 1
    for (int index = 0; index < pieces; ++index) {
      const cell corner{index / across * Piece::rows, index % across * Piece::cols};
      if (corner.row >= window_.written.rows) break;
      __syncwarp();  // the last piece has been read
#pragma unroll
      for (int p = 0; p < pieces; ++p) {
        if (p == index) core.stage(p / across * Piece::rows, p % across * Piece::cols, staged);
      }
      __syncwarp();
      if (window_.hides_sums) staged.clear();
      const auto to_window = [&](const auto& sums, cell first, int apart) { window_.store(sums, first, apart); };
      if (plane_.data != nullptr) {
        staged.template share_out<width>(
            corner, [&](const auto& sums, cell first, int apart) { store_in_plane(sums, first, apart); });
      } else if (wide_ && corner.row + Piece::rows <= window_.written.rows) {
        staged.template share_out<width>(corner, to_window);
      } else {
        staged.template share_out<1>(corner, to_window);
      }
    }
  }

 private:
  template <int Count>
  __device__ void store_in_plane(const packet<Sum, width> (&sums)[Count], cell first, int rows_apart) const {
    Sum* slot = device::as_it_stands(&plane_(window_.top + first.row, window_.left + first.col));
    const int rows = first.col < window_.written.cols ? window_.written.rows - first.row : 0;
#pragma unroll
    for (int p = 0; p < Count; ++p) {
      if (p * rows_apart < rows) sums[p].store(slot + p * rows_apart * plane_.row_stride);
    }
  }

  output_window<Output> window_;
  bool wide_;
  matrix_ref<Sum> plane_;
};

}  // namespace weft::detail::device
