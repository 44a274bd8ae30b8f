// `precision::split`: the product of floats on FP16 tensor cores, with float's accuracy, after Ootomo and Yokota.
//
// Each row of an operand (a row of a, or a column of b) is scaled by a power of two, so that its largest magnitude is
// in [2^14, 2^15). An element is then the sum of a high and a low half, to 23 bits, and three products of halves make
// one of floats.
//
// A scaled element below 2^-2 may be *inexact*: its error is up to 2^-25, so each of its products is off by up to
// 2^-10. One below 2^6 is *tiny*. A product in which neither factor is tiny adds 2^12 or more to the sum of magnitudes,
// so four such products for each inexact element keep the error under 2^-24 of that sum. If some pair of rows may have
// fewer, the launch predicate lets the `ieee` kernels run instead.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/gemm/plans.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail::device {

struct row_stats {
  unsigned max_abs;  // the bits of a float, which order magnitudes as their values do
  unsigned inexact;
  unsigned tiny;

  // The row is scaled by 2^shift.
  [[nodiscard]] __device__ int shift() const { return 14 - (static_cast<int>(max_abs >> 23) - 127); }

  // 2^-shift, as two factors. Each still fits a float after it is multiplied by that of a row of the other operand.
  [[nodiscard]] __device__ float2 unscaling_factors() const {
    const int half = shift() >> 1;
    return {__int_as_float((127 - half) << 23), __int_as_float((127 + half - shift()) << 23)};
  }
};

// The statistics of every row of every matrix of one operand.
struct operand_stats {
  row_stats* data;
  std::int64_t rows;
  std::int64_t batch_count;

  __device__ row_stats& operator()(std::int64_t batch_index, std::int64_t row) const {
    return data[(batch_count > 1 ? batch_index * rows : 0) + row];
  }
};

using float_square = square_tile<float>;

// A warp holds part of several rows of a tile. Lane i updates the statistics of the i-th, so that one atomic
// instruction serves them all. Lanes without a row get null.
__device__ inline row_stats* stats_for_lane(const operand_stats& stats, std::int64_t batch_index, std::int64_t top) {
  const std::int64_t row = top + float_square::row_of(lane_id());
  return lane_id() < float_square::items_per_thread && row < stats.rows ? &stats(batch_index, row) : nullptr;
}

// Most calls change nothing, and a load is much cheaper than an atomic on an address that many blocks share.
__device__ inline void update_max(unsigned& maximum, unsigned value) {
  if (value > load_relaxed(&maximum)) atomicMax(&maximum, value);
}

// The first pass over an operand.
struct find_max_abs {
  operand_stats stats;

  __device__ void operator()(std::int64_t batch_index, std::int64_t top, std::int64_t /*left*/,
                             const float_square& tile) const {
    unsigned mine = 0;
#pragma unroll
    for (int i = 0; i < float_square::items_per_thread; ++i) {
      const unsigned max_abs = warp_max(__float_as_uint(tile.items[i]) & 0x7fffffff);
      if (lane_id() == i) mine = max_abs;
    }
    if (row_stats* row = stats_for_lane(stats, batch_index, top)) update_max(row->max_abs, mine);
  }
};

__device__ inline std::uint16_t to_half(float value) {
  std::uint16_t half = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

__device__ inline float from_half(std::uint16_t half) {
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

// The second pass, which counts the inexact and the tiny elements, and writes the high and the low halves K-major:
// in two planes for the sm90 kernel, or as `split_pair`s for the multistage kernel.
struct write_halves {
  operand_stats stats;
  std::uint16_t* halves;
  std::int64_t k;
  std::int64_t pitch;  // the high halves in one row
  bool in_planes;

  [[nodiscard]] __host__ __device__ std::int64_t batch_stride() const { return 2 * stats.rows * pitch; }

  __device__ void operator()(std::int64_t batch_index, std::int64_t top, std::int64_t left,
                             const float_square& tile) const {
    row_stats* row = stats_for_lane(stats, batch_index, top);
    const row_stats before{row != nullptr ? row->max_abs : 0, 0, 0};
    row_stats found = before;
    const std::int64_t col = left + float_square::col();  // within the pitch, which is made of whole tiles
    const std::int64_t row_stride = in_planes ? pitch : 2 * pitch;
    std::uint16_t* slot = halves + batch_index * batch_stride() + (top + float_square::row_of(0)) * row_stride +
                          (in_planes ? col : 2 * col - (col & 1));
#pragma unroll
    for (int i = 0; i < float_square::items_per_thread; ++i, slot += float_square::rows_at_once * row_stride) {
      if (top + float_square::row_of(i) >= stats.rows) break;
      const float scaled = scalbnf(tile.items[i], shuffle(before.shift(), i));
      const std::uint16_t high = to_half(scaled);
      const float rest = scaled - from_half(high);
      const std::uint16_t low = to_half(rest);
      slot[0] = high;
      slot[in_planes ? stats.rows * pitch : 2] = low;

      const unsigned inexact =
          ballot(tile.items[i] != 0 && (scaled == 0 || fabsf(rest - from_half(low)) * 0x1p23F > fabsf(scaled)));
      const unsigned tiny = ballot(col < k && fabsf(scaled) < 0x1p6F);
      if (lane_id() == i) found = {before.max_abs, inexact, tiny};
    }
    if (found.inexact != 0) atomicAdd(&row->inexact, __popc(found.inexact));
    // A row of zeros has no error, so its elements do not count as tiny.
    if (found.tiny != 0 && found.max_abs > 0) atomicAdd(&row->tiny, __popc(found.tiny));
  }
};

// For a and for b, the highest counts of inexact and of tiny elements in any row.
struct split_error_counts {
  unsigned inexact[2];
  unsigned tiny[2];
  unsigned not_finite;
  bool is_accurate;
};

struct decide_on_halves {
  split_error_counts* errors;
  std::int64_t k;

  __device__ void operator()(std::int64_t /*index*/) const {
    const std::int64_t inexact = std::int64_t{errors->inexact[0]} + errors->inexact[1];
    errors->is_accurate =
        errors->not_finite == 0 && (inexact == 0 || k - errors->tiny[0] - errors->tiny[1] >= 4 * inexact);
  }
};

// Reduces the statistics of all rows to those counts. The rows of b follow those of a.
struct reduce_row_stats {
  const row_stats* rows;
  std::int64_t rows_of_a;
  split_error_counts* errors;

  __device__ void operator()(std::int64_t i) const {
    update_max(errors->inexact[i < rows_of_a ? 0 : 1], rows[i].inexact);
    update_max(errors->tiny[i < rows_of_a ? 0 : 1], rows[i].tiny);
    update_max(errors->not_finite, rows[i].max_abs >= 0x7f800000 ? 1 : 0);
  }
};

// An output whose epilogue first undoes the scaling of the sum's row of a and column of b.
template <class Output>
struct unscaled_output : Output {
  static constexpr bool accepts_any_cell = false;
  operand_stats of_a;
  operand_stats of_b;

  [[nodiscard]] __device__ unscaled_output at_batch(std::int64_t index) const {
    return {Output::at_batch(index), {&of_a(index, 0), 0, 1}, {&of_b(index, 0), 0, 1}};
  }

  __device__ float gated_result(accessor caller, std::int64_t row, std::int64_t col, float first, float second) const {
    return Output::gated_result(caller, row, col, unscaled(row, 2 * col, first), unscaled(row, 2 * col + 1, second));
  }

  __device__ float result(accessor caller, std::int64_t row, std::int64_t col, float sum, auto old) const {
    return Output::result(caller, row, col, unscaled(row, col, sum), old);
  }

  [[nodiscard]] __device__ float unscaled(std::int64_t row, std::int64_t col, float sum) const {
    const float2 a = of_a.data[row].unscaling_factors();
    const float2 b = of_b.data[col].unscaling_factors();
    return sum * (a.x * b.x) * (a.y * b.y);
  }
};

// Whether tensor cores save more time than splitting takes, which is a few kernels and three passes over the operands.
template <cuda_policy Policy>
bool split_precision_pays(const gemm_cost_model& model, const gemm_problem& problem) {
  using Tuning = typename tuning_for<Policy>::split_precision;
  const auto rows = static_cast<double>(problem.rows);
  const auto cols = static_cast<double>(problem.cols);
  const double saved_per_product = (Tuning::ieee_cycles_per_product * model.slowdown(math_unit::fp32) -
                                    Tuning::split_cycles_per_product * model.slowdown(math_unit::tensor_fp16)) /
                                   static_cast<double>(model.sm_count());
  const double spent_per_element = Tuning::bytes_per_element / model.bytes_per_cycle();
  const double saved = (saved_per_product * rows * cols - spent_per_element * (rows + cols)) *
                       static_cast<double>(problem.batch_count * problem.k);
  return problem.k >= min_k_for_split_precision && saved > Tuning::fixed_cycles &&
         fits_tma_coordinates(problem.rows, problem.cols, problem.k, problem.batch_count);
}

template <cuda_policy Policy, class Output>
class split_precision_plan {
  using Job = product_job<float, Output>;
  using Unscaled = unscaled_output<Output>;
  using MultistageTiles = multistage_tiles<Policy, split_pair>;
  using Sm90Tiles = sm90_tiles<split_half>;

 public:
  split_precision_plan(const gemm_cost_model& model, const Job& job)
      : fallback_(model, job),
        rows_of_a_(device::distinct_matrices(job.a, job.batch_count) * job.rows()),
        rows_(rows_of_a_ + device::distinct_matrices(job.b, job.batch_count) * job.cols()),
        pitch_(round_up(job.k(), float_square::size)) {
    gemm_problem problem = device::problem_of(job);
    if constexpr (may_have_wgmma<Policy>)
      uses_wgmma_ = device::can_run_sm90_gemm<Policy, Unscaled>(Sm90Tiles{}, problem);
    problem.k = uses_wgmma_ ? pitch_ : pitch_ / 2;
    choice_ = uses_wgmma_ ? Sm90Tiles::choose(model, problem) : MultistageTiles::choose(model, problem);
  }

  // The halves and the statistics last throughout. The two products then use the same scratch, one after the other.
  [[nodiscard]] std::int64_t scratch_bytes(const Job& job) const {
    return detail::reserved_bytes<std::uint16_t>(half_count()) + detail::reserved_bytes<std::uint64_t>(stats_words()) +
           max(device::split_k_scratch_bytes(job, choice_.splits), fallback_.scratch_bytes(job));
  }

  // The fallback is launched after the product that may write the output, so its scratch is reserved first.
  void run(const Policy& policy, const Job& job) const {
    detail::with_reserved_scratch(policy, scratch_bytes(job),
                                  [&](const Policy& supplied) { launch_all(supplied, job); });
  }

 private:
  static constexpr std::int64_t error_words = 4;
  static_assert(sizeof(split_error_counts) <= 8 * error_words);

  [[nodiscard]] std::int64_t half_count() const { return 2 * rows_ * pitch_; }
  [[nodiscard]] std::int64_t stats_words() const {
    return error_words + ceil_div(rows_ * std::int64_t{sizeof(row_stats)}, 8);
  }

  void launch_all(const Policy& policy, const Job& job) const {
    const auto halves = detail::scratch<std::uint16_t>(policy, half_count());
    const auto words = device::zeroed_scratch(policy, stats_words());
    auto* errors = reinterpret_cast<split_error_counts*>(words.data());
    auto* stats = reinterpret_cast<row_stats*>(words.data() + error_words);
    const operand_stats of_a{stats, job.rows(), rows_of_a_ / job.rows()};
    const operand_stats of_b{stats + rows_of_a_, job.cols(), (rows_ - rows_of_a_) / job.cols()};

    const write_halves halves_of_a{of_a, halves.data(), job.k(), pitch_, uses_wgmma_};
    const write_halves halves_of_b{of_b, halves.data() + 2 * rows_of_a_ * pitch_, job.k(), pitch_, uses_wgmma_};
    const auto visit = [&]<class Sink>(const Sink& for_a, const Sink& for_b) {
      device::visit_operands(policy,
                             operand_visits<float, Sink>{
                                 {{job.a, of_a.batch_count, true, for_a}, {job.b, of_b.batch_count, true, for_b}}, {}});
    };
    visit(find_max_abs{of_a}, find_max_abs{of_b});
    visit(halves_of_a, halves_of_b);
    detail::for_each_index(policy, {rows_}, reduce_row_stats{stats, rows_of_a_, errors});
    detail::for_each_index(policy, {1}, decide_on_halves{errors, job.k()});

    // The product of the halves, which a kernel reads as `k` elements of type `T` in each row.
    const auto job_on = [&]<class T>(T /*element*/, std::int64_t k) {
      const auto operand_of = [&](const write_halves& written) {
        const std::int64_t stride =
            written.stats.batch_count > 1 ? written.batch_stride() * 2 / std::int64_t{sizeof(T)} : 0;
        return gemm_operand<T>{
            {reinterpret_cast<const T*>(written.halves), written.stats.rows, k, k, 1}, false, {}, {stride}};
      };
      return product_job<T, Unscaled>{
          operand_of(halves_of_a), operand_of(halves_of_b), {job.output, of_a, of_b}, job.batch_count};
    };
    const launch_predicate if_accurate{&errors->is_accurate, true};
    if (!uses_wgmma_) {
      MultistageTiles::visit(choice_.variant, [&]<class Tile>(Tile /*tile*/) {
        device::launch_multistage_gemm<Tile>(policy, job_on(split_pair{}, pitch_ / 2), choice_.splits, if_accurate);
      });
    } else if constexpr (may_have_wgmma<Policy>) {
      Sm90Tiles::visit(choice_.variant, [&]<class Tile>(Tile /*tile*/) {
        device::launch_sm90_gemm<Tile>(policy, job_on(split_half{}, pitch_), choice_.splits,
                                       device::cluster_for<Tile>(device::problem_of(job), 2), if_accurate);
      });
    }
    fallback_.run(policy, job, {&errors->is_accurate, false});
  }

  multistage_plan<Policy, multistage_tiles<Policy, float>> fallback_;
  std::int64_t rows_of_a_;  // of all its distinct matrices
  std::int64_t rows_;       // of both operands
  std::int64_t pitch_;      // k, rounded up to whole square tiles
  bool uses_wgmma_ = false;
  gemm_choice choice_;
};

}  // namespace weft::detail::device
