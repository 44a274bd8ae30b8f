// A model of a GEMM kernel's time in SM cycles, which chooses its number of split-K splits and compares it with others.
// benchmarks/tuning/fit_gemm_costs.py fits its costs, and has the same formulas.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/arch/throughput.hpp>
#include <weft/detail/cuda/runtime/device_description.hpp>

namespace weft::detail::device {

// What the model knows about a product.
struct gemm_problem {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t k;
  std::int64_t batch_count;
  std::int64_t sum_bytes;  // of one accumulator
  bool is_triangle;
  bool allows_split_k;
  double bytes = 0;         // that must be read and written
  bool has_groups = false;  // which count as a batch, whose rows are their mean with some padding

  [[nodiscard]] double bytes_of_sums() const { return static_cast<double>(batch_count * rows * cols * sum_bytes); }
};

template <class Operand>
std::int64_t distinct_matrices(const Operand& operand, std::int64_t batch_count) {
  return operand.is_shared() ? 1 : batch_count;
}

template <class Operand>
double distinct_bytes(const Operand& operand, std::int64_t batch_count) {
  return static_cast<double>(device::distinct_matrices(operand, batch_count)) *
         static_cast<double>(operand.matrix.size() * sizeof(*operand.matrix.data));
}

template <class Job>
gemm_problem problem_of(const Job& job) {
  const auto& finish = job.output.finish;
  constexpr bool has_groups = decltype(job.output)::is_grouped;
  const std::int64_t count = has_groups ? min(job.batch_count, job.rows()) : job.batch_count;
  const auto output_bytes =
      static_cast<double>((has_groups ? 1 : count) * finish.out.size() * sizeof(*finish.out.data));
  return {.rows = has_groups ? ceil_div(job.rows() + job.rows() / 8, count) : job.rows(),
          .cols = job.cols(),
          .k = job.k(),
          .batch_count = count,
          .sum_bytes = sizeof(typename Job::sum_type),
          .is_triangle = job.is_triangle(),
          .allows_split_k = Job::is_ordinary && !has_groups,
          .bytes = device::distinct_bytes(job.a, job.batch_count) + device::distinct_bytes(job.b, count) +
                   (finish.addend.is_zero() ? 1 : 2) * output_bytes,
          .has_groups = has_groups};
}

// What the model knows about one way to run a product. tuning/generic/level3.cuh defines the costs, which here are for
// a step of the main loop, on the GPU at hand.
struct gemm_candidate {
  std::int64_t blocks;  // without split-K
  std::int64_t steps;
  int blocks_per_sm;
  bool may_split;
  double busy_cycles;
  double lone_cycles;
  double fixed_cycles;
  double block_cycles;
  double packed_bytes = 0;
  std::int64_t idle_sms = 0;
};

struct gemm_choice {
  int variant = 0;  // of the kernel: the index of its tile, or its number of slices
  std::int64_t splits = 1;
  double cycles = std::numeric_limits<double>::infinity();

  // Of choices that tie, the first stays.
  void keep_faster(int other_variant, const gemm_choice& other) {
    if (other.cycles < cycles) *this = {other_variant, other.splits, other.cycles};
  }
};

class gemm_cost_model {
 public:
  // `Tuning` is a tuning table's `gemm_costs`.
  template <class Tuning>
  gemm_cost_model(Tuning /*tuning*/, const device_description& device, double bytes_per_cycle)
      : sm_count_(device.sm_count),
        capability_(device.capability),
        max_split_k_waves_(Tuning::max_split_k_waves),
        launch_cycles_(Tuning::launch_cycles),
        bytes_per_cycle_(bytes_per_cycle),
        operand_bytes_per_cycle_(Tuning::operand_bandwidth_share * bytes_per_cycle_),
        packing_bytes_per_cycle_(Tuning::packing_bandwidth_share * bytes_per_cycle_),
        split_k_bytes_per_cycle_(Tuning::split_k_bandwidth_share * bytes_per_cycle_) {}

  [[nodiscard]] std::int64_t sm_count() const { return sm_count_; }

  // The peak bandwidth of global memory.
  [[nodiscard]] double bytes_per_cycle() const { return bytes_per_cycle_; }

  // The tables give costs of arithmetic for an SM with sm_90's throughput. This GPU takes this many times as long.
  [[nodiscard]] double slowdown(math_unit unit) const {
    return fmas_per_sm_cycle(unit, 90) / fmas_per_sm_cycle(unit, capability_);
  }

  // Calls `use(splits)` for rising counts of splits, until that returns false. Each count is the highest that gives no
  // SM more than some number of blocks.
  template <std::predicate<std::int64_t> Use>
  void for_each_split_count(const gemm_problem& problem, const gemm_candidate& kernel, Use use) const {
    if (!problem.allows_split_k || !kernel.may_split) return;
    const std::int64_t sms = sm_count_ - kernel.idle_sms;
    std::int64_t wanted = 1;
    for (std::int64_t per_sm = ceil_div(2 * kernel.blocks, sms);
         per_sm <= max_split_k_waves_ * kernel.blocks_per_sm && wanted < kernel.steps; per_sm += ceil_div(per_sm, 3)) {
      wanted = per_sm * sms / kernel.blocks;
      if (!use(ceil_div(kernel.steps, ceil_div(kernel.steps, wanted)))) return;
    }
  }

  [[nodiscard]] double cycles(const gemm_problem& problem, const gemm_candidate& kernel, std::int64_t splits) const {
    return other_kernels_cycles(problem, kernel, splits) +
           kernel_cycles(problem, kernel, splits * kernel.blocks, ceil_div(kernel.steps, splits));
  }

  [[nodiscard]] gemm_choice choose_splits(const gemm_problem& problem, const gemm_candidate& kernel) const {
    gemm_choice best{.cycles = cycles(problem, kernel, 1)};
    for_each_split_count(problem, kernel, [&](std::int64_t splits) {
      if (other_kernels_cycles(problem, kernel, splits) + kernel.fixed_cycles >= best.cycles) return false;
      best.keep_faster(0, {.splits = splits, .cycles = cycles(problem, kernel, splits)});
      return true;
    });
    return best;
  }

 private:
  // The time of work with two bounds: about the larger, or somewhat more if they are close.
  static double blend(double a, double b) { return std::sqrt(a * a + b * b); }

  // Packing and split-K each write their bytes and read them again.
  [[nodiscard]] double other_kernels_cycles(const gemm_problem& problem, const gemm_candidate& kernel,
                                            std::int64_t splits) const {
    const double partial_bytes = static_cast<double>(splits) * problem.bytes_of_sums();
    return (kernel.packed_bytes == 0 ? 0 : launch_cycles_ + 2 * kernel.packed_bytes / packing_bytes_per_cycle_) +
           (splits == 1 ? 0 : launch_cycles_ + 2 * partial_bytes / split_k_bytes_per_cycle_);
  }

  // A wave is bound by throughput if an SM has many blocks, and by latency if it has few.
  [[nodiscard]] double kernel_cycles(const gemm_problem& problem, const gemm_candidate& kernel, std::int64_t blocks,
                                     std::int64_t steps) const {
    const auto wave_of = [&](std::int64_t count) {
      const auto resident = static_cast<double>(count);
      return kernel.fixed_cycles + resident * kernel.block_cycles +
             static_cast<double>(steps) * blend(resident * kernel.busy_cycles, kernel.lone_cycles);
    };
    const std::int64_t of_busiest_sm = ceil_div(blocks, sm_count_ - kernel.idle_sms);
    const std::int64_t full_waves = of_busiest_sm / kernel.blocks_per_sm;
    const std::int64_t rest = of_busiest_sm % kernel.blocks_per_sm;
    return blend((full_waves > 0 ? static_cast<double>(full_waves) * wave_of(kernel.blocks_per_sm) : 0) +
                     (rest > 0 ? wave_of(rest) : 0),
                 problem.bytes / operand_bytes_per_cycle_);
  }

  std::int64_t sm_count_;
  int capability_;
  std::int64_t max_split_k_waves_;
  double launch_cycles_;
  double bytes_per_cycle_;
  double operand_bytes_per_cycle_;
  double packing_bytes_per_cycle_;
  double split_k_bytes_per_cycle_;
};

}  // namespace weft::detail::device
