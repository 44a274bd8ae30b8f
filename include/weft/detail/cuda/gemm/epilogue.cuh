// The epilogue of the multistage and sm90 GEMM kernels. Each warp passes its accumulators through shared memory, a few
// rows at a time. So stores are coalesced whatever the core's layout, and a kernel has only one copy of this code.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/gemm/tiled_output.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>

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
  template <class Tuning, int Width, class Use>
  __device__ void distribute(cell corner, Use use) const {
    constexpr int lanes_across = min(Cols / Width, warp_size);
    constexpr int rows_apart = warp_size / lanes_across;
    constexpr int count = min(Rows / rows_apart, sizeof(Sum) * Width > 8 && Cols < 128 ? Tuning::epilogue_wide_packets
                                                                                       : Tuning::epilogue_packets);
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

// Stores one warp tile, in the output or in split-K's partial sums. A `Core` holds `rows` x `cols` accumulators, and
// its `copy_to_epilogue(row, col, subtile)` copies the subtile that starts there to shared memory.
template <cuda_policy Policy, class Core, class Output>
class warp_epilogue {
  using Tuning = typename tuning_for<Policy>::gemm;
  using Sum = typename Output::sum_type;
  using Subtile = typename Core::subtile;
  using Out = typename Output::element_type;
  static constexpr int width = sum_packet<Sum>::width;
  static constexpr int halves_per_packet = 8;
  static constexpr bool may_round_first = short_float<Out> && Output::accepts_any_cell && this_architecture >= 800 &&
                                          requires(const Core& core) { core.pair_at(0, 0); };

 public:
  __device__ warp_epilogue(const tiled_output<Policy, Output>& target, const work_tile& work, cell corner)
      : window_(target.output, work.batch_index, work.top + corner.row, work.left + corner.col, Core::rows, Core::cols),
        is_vectorised_(window_.template can_store_packets<width>()),
        partial_sums_(device::partial_sums_of(target.output, target.splits, work.split, work.batch_index)) {}

  __device__ void store(const Core& core, Subtile& staged) const {
    if constexpr (may_round_first) {
      if (is_vectorised_ && partial_sums_.data == nullptr && !window_.ignores_sums &&
          window_.template can_store_packets<halves_per_packet>())
        return window_.output.finish.addend.is_zero() ? round_and_store<false>(core, staged)
                                                      : round_and_store<true>(core, staged);
    }
    constexpr int across = Core::cols / Subtile::cols;
    constexpr int subtiles = Core::rows / Subtile::rows * across;
#pragma unroll 1
    for (int index = 0; index < subtiles; ++index) {
      const cell corner{index / across * Subtile::rows, index % across * Subtile::cols};
      if (corner.row >= window_.written.rows) break;
      __syncwarp();  // every lane has read the previous subtile
#pragma unroll
      for (int p = 0; p < subtiles; ++p) {  // registers can be indexed only by constants
        if (p == index) core.copy_to_epilogue(p / across * Subtile::rows, p % across * Subtile::cols, staged);
      }
      __syncwarp();
      if (window_.ignores_sums) staged.clear();
      const auto to_window = [&](const auto& sums, cell first, int apart) { window_.store(sums, first, apart); };
      if (partial_sums_.data != nullptr) {
        staged.template distribute<Tuning, width>(
            corner, [&](const auto& sums, cell first, int apart) { store_partial_sums(sums, first, apart); });
      } else if (is_vectorised_ && corner.row + Subtile::rows <= window_.written.rows) {
        staged.template distribute<Tuning, width>(corner, to_window);
      } else {
        staged.template distribute<Tuning, 1>(corner, to_window);
      }
    }
  }

 private:
  // A half type's results are computed in the registers. Rounded there, they take a quarter of the instructions to pass
  // through shared memory, 16 rows at a time.
  template <bool HasAddend>
  __device__ void round_and_store(const Core& core, Subtile& staged) const {
    constexpr int cols = Subtile::cols;
    constexpr int lanes_across = cols / halves_per_packet;
    constexpr int rows_apart = warp_size / lanes_across;
    auto& pairs = reinterpret_cast<std::uint32_t (&)[16][cols / 2 + 4]>(staged);
    const cell first{lane_id() / lanes_across, lane_id() % lanes_across * halves_per_packet};
    const matrix_ref<Out>& out = window_.output.finish.out;
    const auto rounded = [&](const float* sums, const std::uint32_t& staged_pair) {
      const auto result = [&](int i, auto old) { return window_.output.result(accessor{}, 0, 0, sums[i], old); };
      if constexpr (HasAddend) {
        const auto old = packet<Out, 2>::load(reinterpret_cast<const Out*>(&staged_pair));
        return device::rounded_pair<Out>(result(0, old[0]), result(1, old[1]));
      } else {
        return device::rounded_pair<Out>(result(0, none{}), result(1, none{}));
      }
    };
#pragma unroll
    for (int left = 0; left < Core::cols; left += cols) {
      const int rows = left + first.col < window_.written.cols ? window_.written.rows - first.row : 0;
      Out* target = out.data + first.row * out.row_stride + left + first.col;
#pragma unroll
      for (int top = 0; top < Core::rows; top += 16) {
        if (top >= window_.written.rows) break;
        __syncwarp();  // every lane has read the previous rows
        if constexpr (HasAddend) {
          const auto& addend = window_.output.finish.addend.matrix;
          const Out* source = addend.data + (top + first.row) * addend.row_stride + left + first.col;
#pragma unroll
          for (int row = 0; row < 16;
               row += rows_apart, source = device::opaque_address(source + rows_apart * addend.row_stride))
            device::cp_async<max_vector_bytes>(&pairs[first.row + row][first.col / 2], source, top + row < rows);
          wait_for_async_loads();
          __syncwarp();
        }
#pragma unroll
        for (int block = 0; block < 2 * cols / 8; ++block) {
          std::uint32_t& pair = pairs[block % 2 * 8 + lane_id() / 4][block / 2 * 4 + lane_id() % 4];
          pair = rounded(core.pair_at(top + block % 2 * 8, left + block / 2 * 8), pair);
        }
        __syncwarp();
        packet<std::uint32_t, 4> mine[16 / rows_apart];
#pragma unroll
        for (int row = 0; row < 16; row += rows_apart)
          mine[row / rows_apart] = packet<std::uint32_t, 4>::load(&pairs[first.row + row][first.col / 2]);
#pragma unroll
        for (int row = 0; row < 16;
             row += rows_apart, target = device::opaque_address(target + rows_apart * out.row_stride)) {
          if (top + row < rows) device::store_vector(target, mine[row / rows_apart]);
        }
      }
    }
  }

  template <int Count>
  __device__ void store_partial_sums(const packet<Sum, width> (&sums)[Count], cell first, int rows_apart) const {
    Sum* slot = device::opaque_address(&partial_sums_(window_.top + first.row, window_.left + first.col));
    const int rows = first.col < window_.written.cols ? window_.written.rows - first.row : 0;
#pragma unroll
    for (int p = 0; p < Count; ++p) {
      if (p * rows_apart < rows) sums[p].store(slot + p * rows_apart * partial_sums_.row_stride);
    }
  }

  output_window<Output> window_;
  bool is_vectorised_;
  matrix_ref<Sum> partial_sums_;
};

}  // namespace weft::detail::device
