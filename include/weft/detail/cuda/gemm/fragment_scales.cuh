// Accumulates an FP8 product outside the tensor cores, which keep only about 14 bits of a sum. They compute a *short
// sum* for each block of 128 values of k, and FP32 multiply-adds scale that and add it to the total.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/gemm/tiled_output.cuh>

namespace weft::detail::device {

// What must be applied to each short sum. Factors that are the same for all of k are applied once, to the totals.
enum class block_scaling : std::uint8_t { none, by_rows, by_rows_and_columns };

template <block_scaling Scaling>
struct block_scaling_constant {};

// The scales of a warp tile of `Rows` x `Cols` in mma.sync's layout. It is taken in *panels* of up to a block of
// columns.
template <class T, int Rows, int Cols>
class fragment_scales {
 public:
  static constexpr int panel_cols = min(Cols, scale_block);
  static constexpr int panels = Cols / panel_cols;

  __device__ fragment_scales(const gemm_operand<T>& a, const gemm_operand<T>& b, const work_tile& work, cell corner,
                             std::int64_t first_block)
      : a_(a),
        b_(b),
        batch_index_(work.batch_index),
        top_(work.top + corner.row),
        left_(work.left + corner.col),
        block_(first_block - 1) {
    if (a.scales.k_stride == 0 && b.scales.k_stride == 0) return;
    point_at_factors(a.scales.k_stride != 0, b.scales.k_stride != 0, first_block);
    load_next();
  }

  // Calls `use(scaling)`, with a type for each kind. The main loop has no time to test for them.
  template <class Use>
  __device__ void with_scaling(const Use& use) const {
    if (a_.scales.k_stride == 0 && b_.scales.k_stride == 0) {
      use(block_scaling_constant<block_scaling::none>{});
    } else if (b_.scales.k_stride == 0 || !b_.scales.differ_by_line()) {
      use(block_scaling_constant<block_scaling::by_rows>{});
    } else {
      use(block_scaling_constant<block_scaling::by_rows_and_columns>{});
    }
  }

  // Comes before each block of k. The next block's factors are loaded during this one.
  template <block_scaling Scaling>
  __device__ void start_block(block_scaling_constant<Scaling> /*scaling*/, [[maybe_unused]] bool is_last) {
    if constexpr (Scaling == block_scaling::by_rows_and_columns) ++block_;
    if constexpr (Scaling != block_scaling::none) {
      now_ = next_;
#pragma unroll
      for (const float*& factor : of_rows_) factor += a_.scales.k_stride;
#pragma unroll
      for (const float*& factor : of_panels_) factor += Scaling == block_scaling::by_rows ? b_.scales.k_stride : 0;
      if (!is_last) load_next();
    }
  }

  // `totals` and `short_sums` are this lane's accumulators of the `slab`-th 16 rows of one panel.
  template <block_scaling Scaling>
  __device__ void add(block_scaling_constant<Scaling> /*scaling*/, float* totals, const float* short_sums, int slab,
                      int panel) const {
    const float factors[] = {now_.at(2 * slab, panel), now_.at(2 * slab + 1, panel)};
    if constexpr (Scaling == block_scaling::by_rows_and_columns) {
      for_each_column(panel, block_, [&](int i, float of_col) {
        totals[i] = ::fmaf(short_sums[i], factors[i / 2 % 2] * of_col, totals[i]);
      });
    } else {
#pragma unroll
      for (int i = 0; i < panel_cols / 2; ++i)
        totals[i] = Scaling == block_scaling::none ? totals[i] + short_sums[i]
                                                   : ::fmaf(short_sums[i], factors[i / 2 % 2], totals[i]);
    }
  }

  // Applies the factors that are the same for all of k, to all of this lane's totals.
  __device__ void finish(float* totals) {
    const bool has_a = a_.scales.data != nullptr && a_.scales.k_stride == 0;
    const bool has_b = b_.scales.data != nullptr && b_.scales.k_stride == 0;
    if (!has_a && !has_b) return;
    point_at_factors(has_a, has_b, 0);
    load_next();
#pragma unroll
    for (int part = 0; part < Rows / 16 * panels; ++part) {
      float* const some = totals + part * panel_cols / 2;
      const float factors[] = {next_.at(part / panels * 2, part % panels),
                               next_.at(part / panels * 2 + 1, part % panels)};
      if (has_b && b_.scales.differ_by_line())
        for_each_column(part % panels, 0, [&](int i, float of_col) { some[i] *= of_col; });
#pragma unroll
      for (int i = 0; i < panel_cols / 2; ++i) some[i] *= factors[i / 2 % 2];
    }
  }

 private:
  struct block_factors {
    float of_rows[Rows / 8];
    float of_panels[panels];

    [[nodiscard]] __device__ float at(int row, int panel) const { return of_rows[row] * of_panels[panel]; }
  };

  [[nodiscard]] __device__ const float* factor_of(const gemm_operand<T>& operand, std::int64_t line,
                                                  std::int64_t block) const {
    return device::opaque_address(operand.scales.at_batch(batch_index_).of_line(min(line, operand.matrix.rows - 1)) +
                                  block * operand.scales.k_stride);
  }

  // The lane's number keeps the panels' factors out of uniform registers, which would make the warp wait for each load.
  __device__ void point_at_factors(bool of_a, bool of_b, std::int64_t block) {
    const int group = volatile_lane_id() / 4;
#pragma unroll
    for (int r = 0; r < Rows / 8; ++r) of_rows_[r] = of_a ? factor_of(a_, top_ + 8 * r + group, block) : nullptr;
#pragma unroll
    for (int panel = 0; panel < panels; ++panel)
      of_panels_[panel] =
          of_b && !b_.scales.differ_by_line() ? factor_of(b_, left_ + panel * panel_cols + group, block) : nullptr;
  }

  __device__ static float load(const float* factor) {
    __builtin_assume(::__isGlobal(factor) != 0);
    return *factor;
  }

  __device__ void load_next() {
#pragma unroll
    for (int r = 0; r < Rows / 8; ++r) next_.of_rows[r] = of_rows_[0] != nullptr ? load(of_rows_[r]) : 1;
#pragma unroll
    for (int panel = 0; panel < panels; ++panel)
      next_.of_panels[panel] = of_panels_[0] != nullptr ? load(of_panels_[panel]) : 1;
  }

  template <class Use>
  __device__ void for_each_column(int panel, std::int64_t block, Use use) const {
    const std::int64_t first = left_ + panel * panel_cols + volatile_lane_id() % 4 * 2;
    const float* const factors = factor_of(b_, first, block);
    const int last =
        device::opaque_count(static_cast<int>(clamp<std::int64_t>(b_.matrix.rows - 1 - first, 0, panel_cols)));
#pragma unroll
    for (int j = 0; j < panel_cols / 4; ++j) {
      const float of_col = load(factors + std::int64_t{min(j / 2 * 8 + j % 2, last)} * b_.scales.line_stride);
      use(j / 2 * 4 + j % 2, of_col);
      use(j / 2 * 4 + j % 2 + 2, of_col);
    }
  }

  const gemm_operand<T>& a_;
  const gemm_operand<T>& b_;
  std::int64_t batch_index_;
  std::int64_t top_;
  std::int64_t left_;
  std::int64_t block_;
  const float* of_rows_[Rows / 8] = {};  // those that are loaded next, or null for ones
  const float* of_panels_[panels] = {};
  block_factors now_{};
  block_factors next_{};
};

}  // namespace weft::detail::device
