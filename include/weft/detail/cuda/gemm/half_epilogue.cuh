// The epilogue for an output of a half type on tensor cores, which are so fast that the general one would take much of
// a short product's time. Results are computed and rounded in the registers, so they take a quarter of the instructions
// to pass through shared memory.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/epilogue.cuh>
#include <weft/detail/cuda/gemm/half_subtile.cuh>

namespace weft::detail::device {

// Cells out of bounds are computed too, so there must be no function of a user's.
template <class Core, class Output>
concept rounds_in_registers = short_float<typename Output::element_type> && Output::accepts_any_cell &&
                              this_architecture >= 800 && requires(const Core& core) { core.pair_at(0, 0); };

template <cuda_policy Policy, class Core, class Output>
  requires rounds_in_registers<Core, Output>
class warp_epilogue<Policy, Core, Output> {
  using Tuning = typename tuning_for<Policy>::gemm;
  using Out = typename Output::element_type;
  using Subtile = typename Core::subtile;
  using Halves = half_subtile<Out, Subtile::cols>;
  static_assert(sizeof(Halves) <= sizeof(Subtile));

  enum path : std::uint8_t { in_packets, in_packets_with_addend, by_element, to_partial_sums, through_window };

 public:
  __device__ warp_epilogue(const tiled_output<Policy, Output>& target, const work_tile& work, cell corner)
      : target_(target),
        batch_index_(static_cast<unsigned>(work.batch_index)),
        split_(static_cast<unsigned>(work.split)),
        top_(work.top + corner.row),
        left_(work.left + corner.col),
        size_{static_cast<int>(min<std::int64_t>(target.output.written_in(work.batch_index).rows - top_, Core::rows)),
              static_cast<int>(min<std::int64_t>(target.output.written.cols - left_, Core::cols))},
        output_(target.output.at_batch(work.batch_index)) {
    auto& finish = output_.finish;
    finish.out.data += top_ * finish.out.row_stride + left_;
    finish.addend.matrix.data += top_ * finish.addend.matrix.row_stride + left_;
    path_ = device::opaque_count(choose_path());
    finish.left_scale.zero_skips_operand = false;
  }

  __device__ void store(const Core& core, Subtile& staged) const {
    auto& halves = reinterpret_cast<Halves&>(staged);
    if (path_ == in_packets) return round_and_store<true>(core, halves, false);
    if (path_ == in_packets_with_addend) return round_and_store<true>(core, halves, true);
    if (path_ == by_element) return round_and_store<false>(core, halves, !output_.finish.addend.is_zero());
    if (path_ == to_partial_sums) {
      const matrix_ref<float> partial_sums =
          device::partial_sums_of(target_.output, target_.splits, split_, batch_index_);
      return device::for_each_subtile(core, staged, size_.row, [&](cell corner) {
        staged.template distribute<Tuning, sum_packet<float>::width>(
            corner, [&](const auto& sums, cell first, int apart) {
              device::store_partial_sums(partial_sums, top_, left_, size_, sums, first, apart);
            });
      });
    }
    const output_window window(target_.output, batch_index_, top_, left_, Core::rows, Core::cols);
    device::for_each_subtile(core, staged, size_.row, [&](cell corner) {
      if (window.ignores_sums) staged.clear();
      staged.template distribute<Tuning, 1>(
          corner, [&](const auto& sums, cell first, int apart) { window.store(sums, first, apart); });
    });
  }

 private:
  [[nodiscard]] __device__ path choose_path() const {
    const auto& finish = output_.finish;
    const bool adds = !finish.addend.is_zero();
    const auto misalignment_of = [](const auto& matrix) {
      return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(matrix.data) | matrix.row_stride * sizeof(Out));
    };
    const unsigned misalignment =
        misalignment_of(finish.out) | (adds ? misalignment_of(finish.addend.matrix) : 0) | size_.col * sizeof(Out);
    const bool has_rows = finish.out.col_stride == 1 && (!adds || finish.addend.matrix.col_stride == 1);
    const bool is_cut =
        target_.is_triangle && !output_.written.tile(top_, left_, Core::rows, Core::cols).fills(size_.row, size_.col);
    return target_.splits.count > 1                                   ? to_partial_sums
           : !has_rows || is_cut || finish.left_scale.skips_operand() ? through_window
           : misalignment % max_vector_bytes != 0                     ? by_element
           : adds                                                     ? in_packets_with_addend
                                                                      : in_packets;
  }

  template <bool HasPackets>
  __device__ void round_and_store(const Core& core, Halves& halves, bool adds) const {
    const auto rounded = [&](const float* sums, const std::uint32_t& staged_pair) {
      const auto result = [&](int i, auto old) { return output_.result(accessor{}, 0, 0, sums[i], old); };
      if (!adds) return device::rounded_pair<Out>(result(0, none{}), result(1, none{}));
      const auto old = packet<Out, 2>::load(reinterpret_cast<const Out*>(&staged_pair));
      return device::rounded_pair<Out>(result(0, old[0]), result(1, old[1]));
    };
#pragma unroll
    for (int left = 0; left < Core::cols; left += Halves::cols) {
#pragma unroll
      for (int top = 0; top < Core::rows; top += Halves::rows) {
        const cell size{size_.row - top, size_.col - left};
        if (size.row <= 0 || size.col <= 0) break;
        const auto part_of = [&](const auto& matrix) { return matrix.data + top * matrix.row_stride + left; };
        __syncwarp();  // every lane has read the previous rows
        if (adds) {
          const auto& addend = output_.finish.addend.matrix;
          halves.load(part_of(addend), addend.row_stride, size, HasPackets);
          __syncwarp();
        }
#pragma unroll
        for (int block = 0; block < 2 * Halves::cols / 8; ++block) {
          std::uint32_t& pair = halves.pairs[block % 2 * 8 + lane_id() / 4][block / 2 * 4 + lane_id() % 4];
          pair = rounded(core.pair_at(top + block % 2 * 8, left + block / 2 * 8), pair);
        }
        __syncwarp();
        halves.store(part_of(output_.finish.out), output_.finish.out.row_stride, size, HasPackets);
      }
    }
  }

  const tiled_output<Policy, Output>& target_;
  unsigned batch_index_;
  unsigned split_;
  std::int64_t top_;
  std::int64_t left_;
  cell size_;      // of the part of the warp tile that is in the matrix
  Output output_;  // its matrices start at the warp tile, if they are row-major
  int path_ = 0;
};

}  // namespace weft::detail::device
