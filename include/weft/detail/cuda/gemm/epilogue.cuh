// The epilogue of the multistage and sm90 GEMM kernels. Each warp passes its accumulators through shared memory, a few
// rows at a time. So stores are coalesced whatever the core's layout, and a kernel has only one copy of this code.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/gemm/tiled_output.cuh>

namespace weft::detail::device {

// Part of a warp tile, in shared memory. The padding avoids bank conflicts when tensor core fragments are stored.
template <class Sum, int Rows, int Cols>
struct alignas(16) epilogue_subtile {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  Sum sums[Rows][Cols + 8];

  __device__ void clear() {
#pragma unroll 1
    for (int i = lane_id(); i < Rows * Cols; i += warp_size) sums[i / Cols][i % Cols] = Sum();
    __syncwarp();
  }

  // Deals the sums out to the lanes. Each call of `use(packets, first, rows_apart)` gets a column of a few packets.
  template <class Tuning, int Width, int MaxCount = Rows, class Use>
  __device__ void distribute(cell corner, Use use) const {
    constexpr int lanes_across = min(Cols / Width, warp_size);
    constexpr int rows_apart = warp_size / lanes_across;
    constexpr int count =
        min(MaxCount, Rows / rows_apart,
            sizeof(Sum) * Width > 8 && Cols < 128 ? Tuning::epilogue_wide_packets : Tuning::epilogue_packets);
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

// Calls `use(corner)` for each subtile of the first `rows` rows of a warp tile, when its sums are in `staged`. A `Core`
// holds `rows` x `cols` accumulators, and its `copy_to_epilogue(row, col, subtile)` copies the subtile that starts
// there.
template <class Core, std::invocable<cell> Use>
__device__ void for_each_subtile(const Core& core, typename Core::subtile& staged, int rows, const Use& use) {
  using Subtile = typename Core::subtile;
  constexpr int across = Core::cols / Subtile::cols;
  constexpr int subtiles = Core::rows / Subtile::rows * across;
#pragma unroll 1
  for (int index = 0; index < subtiles; ++index) {
    const cell corner{index / across * Subtile::rows, index % across * Subtile::cols};
    if (corner.row >= rows) break;
    __syncwarp();  // every lane has read the previous subtile
#pragma unroll
    for (int p = 0; p < subtiles; ++p) {  // registers can be indexed only by constants
      if (p == index) core.copy_to_epilogue(p / across * Subtile::rows, p % across * Subtile::cols, staged);
    }
    __syncwarp();
    use(corner);
  }
}

// Stores a column of packets in split-K's partial sums, for the warp tile of this `size` at (`top`, `left`).
template <class Sum, int Width, int Count>
__device__ void store_partial_sums(const matrix_ref<Sum>& partial_sums, std::int64_t top, std::int64_t left, cell size,
                                   const packet<Sum, Width> (&sums)[Count], cell first, int rows_apart) {
  Sum* slot = device::opaque_address(&partial_sums(top + first.row, left + first.col));
  const int rows = first.col < size.col ? size.row - first.row : 0;
#pragma unroll
  for (int p = 0; p < Count; ++p) {
    if (p * rows_apart < rows) sums[p].store(slot + p * rows_apart * partial_sums.row_stride);
  }
}

// A kernel sets its epilogue up early if it has the registers for that.
template <bool Wanted, class T, class... Arguments>
__device__ auto constructed_if(const Arguments&... arguments) {
  if constexpr (Wanted) {
    return T(arguments...);
  } else {
    return none{};
  }
}

// Stores one warp tile, in the output or in split-K's partial sums. Constructing it does the work that needs no sums.
template <cuda_policy Policy, class Core, class Output>
class warp_epilogue {
  using Tuning = typename tuning_for<Policy>::gemm;
  using Sum = typename Output::sum_type;
  using Subtile = typename Core::subtile;
  static constexpr int width = sum_packet<Sum>::width;

 public:
  __device__ warp_epilogue(const tiled_output<Policy, Output>& target, const work_tile& work, cell corner)
      : window_(target.output, work.batch_index, work.top + corner.row, work.left + corner.col, Core::rows, Core::cols),
        is_vectorised_(window_.template can_store_packets<width>()),
        partial_sums_(device::partial_sums_of(target.output, target.splits, work.split, work.batch_index)) {}

  __device__ void store(const Core& core, Subtile& staged) const {
    device::for_each_subtile(core, staged, window_.written.rows, [&](cell corner) {
      if (window_.ignores_sums) staged.clear();
      const auto to_window = [&](const auto& sums, cell first, int apart) { window_.store(sums, first, apart); };
      if (partial_sums_.data != nullptr) {
        staged.template distribute<Tuning, width>(corner, [&](const auto& sums, cell first, int apart) {
          device::store_partial_sums(partial_sums_, window_.top, window_.left,
                                     {window_.written.rows, window_.written.cols}, sums, first, apart);
        });
      } else if (Output::is_gated || (is_vectorised_ && corner.row + Subtile::rows <= window_.written.rows)) {
        staged.template distribute<Tuning, width>(corner, to_window);
      } else if (Output::has_epilogue && is_vectorised_) {  // a user's function may load, so its calls should overlap
        if constexpr (Output::has_epilogue) {
          staged.template distribute<Tuning, width, 1>(corner, [&](const auto& sums, cell first, int apart) {
            if (first.row < window_.written.rows) window_.store(sums, first, apart);
          });
        }
      } else if constexpr (!Output::is_gated) {
        staged.template distribute<Tuning, 1>(corner, to_window);
      }
    });
  }

 private:
  output_window<Output> window_;
  bool is_vectorised_;
  matrix_ref<Sum> partial_sums_;
};

}  // namespace weft::detail::device
