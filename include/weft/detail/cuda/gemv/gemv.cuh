// The matrix-vector product on the GPU. It is bound by reading the matrix, so there is one traversal for each
// direction in which the matrix can be contiguous. The rows of a whole batch are numbered as one list of *lines*.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>
#include <weft/detail/cuda/matrix/split_sums.cuh>
#include <weft/detail/cuda/matrix/teams.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <class T, bool Wide>
struct gemv_tuning {
  static constexpr bool wide = Wide;
  static constexpr int threads = 256;
  static constexpr int width = Wide ? items_per_access(sizeof(T)) : 1;
  static constexpr int in_flight = clamp<int>(64 / (width * sizeof(T)), 1, 16);  // packets for each thread
  static constexpr int least_column_team = 16;
  static constexpr int widest_column_team = Wide ? warp_size : threads;
  static constexpr int column_blocks = 64;         // teams widen once the lines fill this many
  static constexpr int blocks_per_processor = 16;  // splitting stops at this many
  static constexpr int least_steps = 2;            // of a thread's loop
  static constexpr int resident_blocks = 3;
};

template <class Job>
struct numbered_lines : Job {
  [[nodiscard]] __host__ __device__ std::int64_t count() const { return this->members * this->a.rows; }
  [[nodiscard]] __device__ std::int64_t member_of(std::int64_t line) const {
    return this->members == 1 ? 0 : line / this->a.rows;
  }

  __device__ auto* first_element(std::int64_t line) const {
    const std::int64_t member = member_of(line);
    return &this->a_batch.member(this->a, member)(line - member * this->a.rows, 0);
  }

  __device__ auto* first_factor(std::int64_t line) const { return this->x_batch.member(this->x, member_of(line)).data; }

  __device__ void operator()(std::int64_t line, typename Job::sum_type sum) const {
    const std::int64_t member = member_of(line);
    this->store(member, line - member * this->a.rows, sum);
  }
};

template <class Job>
struct gemv_plan {
  numbered_lines<Job> lines;
  depth_splits<typename Job::sum_type> splits;
  int team;
  unsigned line_blocks;

  [[nodiscard]] __device__ std::int64_t line_block() const { return blockIdx.x % line_blocks; }
  [[nodiscard]] __device__ std::int64_t split() const { return blockIdx.x / line_blocks; }
  [[nodiscard]] __device__ std::int64_t first_col() const { return split() * splits.depth; }
  [[nodiscard]] __device__ std::int64_t end_col() const { return min(first_col() + splits.depth, lines.a.cols); }

  __device__ void deliver(std::int64_t line, typename Job::sum_type sum) const {
    if (splits.count == 1) {
      lines(line, sum);
    } else {
      splits.partial(split(), line) = sum;
    }
  }
};

// Calls `use(load(i), i)` for every `step`-th index before `end`, with `InFlight` loads ahead of their uses. Returns
// the first index that it left out.
template <int InFlight, class Load, class Use>
__device__ std::int64_t load_ahead(std::int64_t i, std::int64_t end, int step, Load load, Use use) {
  packet<decltype(load(i)), InFlight> loaded;
  const auto take = [&](auto is_wanted) {
#pragma unroll
    for (int p = 0; p < InFlight; ++p) {
      if (is_wanted(p)) loaded.set(p, load(i + p * step));
    }
#pragma unroll
    for (int p = 0; p < InFlight; ++p) {
      if (is_wanted(p)) use(loaded[p], i + p * step);
    }
  };
#pragma unroll 1
  for (; i + (InFlight - 1) * step < end; i += InFlight * step) take([](int /*p*/) { return true; });
  if (i >= end) return i;
  const int left = static_cast<int>(end - i);
  take([&](int p) { return p * step < left; });
  return i + ((left + step - 1) & -step);
}

// A team shares each line. `Tuning::wide` needs aligned, contiguous rows and x.
template <cuda_policy Policy, class Tuning, class Job>
__global__ void __launch_bounds__(Tuning::threads, Tuning::resident_blocks) gemv_along_rows(gemv_plan<Job> plan) {
  using Sum = typename Job::sum_type;
  constexpr int width = Tuning::width;
  __shared__ packet<Sum, Tuning::threads / warp_size> warp_sums;
  allow_next_kernel();
  const auto& lines = plan.lines;
  const int seat = thread_id() & (plan.team - 1);
  const std::int64_t line = plan.line_block() * (Tuning::threads / plan.team) + thread_id() / plan.team;

  Sum sum = Sum();
  if (line < lines.count()) {
    const auto* a = lines.first_element(line);
    const auto* x = lines.first_factor(line);
    const std::int64_t a_step = Tuning::wide ? 1 : lines.a.col_stride;
    const std::int64_t x_step = Tuning::wide ? 1 : lines.x.row_stride;
    Sum sums[width] = {};
    std::int64_t rest = device::load_ahead<Tuning::in_flight>(
        plan.first_col() + seat * width, plan.end_col() - (width - 1), plan.team * width,
        [&](std::int64_t col) { return device::load<width, Tuning::wide>(a, col * a_step); },
        [&](const auto& elements, std::int64_t col) {
          const auto factors = device::load<width, Tuning::wide>(x, col * x_step);
#pragma unroll
          for (int k = 0; k < width; ++k) sums[k] = lines.add(sums[k], elements[k], factors[k]);
        });
#pragma unroll 1
    for (; width > 1 && rest < plan.end_col(); ++rest) sum = lines.add(sum, a[rest], x[rest]);
#pragma unroll
    for (const Sum& part : sums) sum = sum + part;
  }

  for (int gap = min(plan.team, warp_size) / 2; gap > 0; gap /= 2) sum = sum + device::shuffle_down(sum, gap);
  if (plan.team > warp_size) {
    if (lane_id() == 0) warp_sums[warp_id()] = sum;
    __syncthreads();
    for (int w = 1; seat == 0 && w < plan.team / warp_size; ++w) sum = sum + warp_sums[warp_id() + w];
  }
  if (seat == 0 && line < lines.count()) plan.deliver(line, sum);
}

// Each thread owns a packet of lines, and the block's teams take columns in turn. `Tuning::wide` needs aligned,
// contiguous columns of whole packets.
template <cuda_policy Policy, class Tuning, class Job>
__global__ void __launch_bounds__(Tuning::threads, Tuning::resident_blocks) gemv_along_cols(gemv_plan<Job> plan) {
  using Sum = typename Job::sum_type;
  constexpr int width = Tuning::width;
  __shared__ packet<Sum, Tuning::threads * width> partial;
  allow_next_kernel();
  const auto& lines = plan.lines;
  const int teams = Tuning::threads / plan.team;
  const int block_lines = plan.team * width;
  const std::int64_t first_line = plan.line_block() * block_lines;
  const std::int64_t line = first_line + (thread_id() & (plan.team - 1)) * width;

  Sum sums[width] = {};
  if (line < lines.count()) {
    const auto* a = lines.first_element(line);
    const auto* x = lines.first_factor(line);
    device::load_ahead<Tuning::in_flight>(
        plan.first_col() + thread_id() / plan.team, plan.end_col(), teams,
        [&](std::int64_t col) { return device::load<width, Tuning::wide>(a, col * lines.a.col_stride); },
        [&](const auto& elements, std::int64_t col) {
          const auto factor = x[col * lines.x.row_stride];
#pragma unroll
          for (int k = 0; k < width; ++k) sums[k] = lines.add(sums[k], elements[k], factor);
        });
  }

#pragma unroll
  for (int k = 0; k < width; ++k) partial[thread_id() * width + k] = sums[k];
  __syncthreads();
#pragma unroll 1
  for (int i = thread_id(); i < block_lines && first_line + i < lines.count(); i += Tuning::threads) {
    Sum sum = partial[i];
    for (int team = 1; team < teams; ++team) sum = sum + partial[team * block_lines + i];
    plan.deliver(first_line + i, sum);
  }
}

// A block covers `block_lines`, and in one step of its loop, `step_cols`.
template <class Tuning, cuda_policy Policy, class Job>
void launch_gemv(const Policy& policy, void (*kernel)(gemv_plan<Job>), const numbered_lines<Job>& lines, int team,
                 std::int64_t block_lines, std::int64_t step_cols) {
  const std::int64_t line_blocks = ceil_div(lines.count(), block_lines);
  const std::int64_t splits = std::min(Tuning::blocks_per_processor * sm_count() / line_blocks,
                                       lines.a.cols / (step_cols * Tuning::least_steps));
  device::with_split_sums<typename Job::sum_type>(
      policy, {lines.count(), lines.a.cols, splits, step_cols}, lines, [&](const auto& split) {
        device::launch(policy, kernel, {line_blocks * split.count, Tuning::threads},
                       gemv_plan<Job>{lines, split, team, static_cast<unsigned>(line_blocks)});
      });
}

template <bool Wide, cuda_policy Policy, class Job>
void run_gemv(const Policy& policy, const numbered_lines<Job>& lines) {
  using Tuning = gemv_tuning<typename Job::element_type, Wide>;
  if (lines.a.runs_along_rows()) {
    constexpr std::int64_t items_in_flight = Tuning::in_flight * Tuning::width;
    const int team = device::team_for(lines.a.cols / (items_in_flight * Tuning::least_steps), Tuning::threads);
    device::launch_gemv<Tuning>(policy, gemv_along_rows<Policy, Tuning, Job>, lines, team, Tuning::threads / team,
                                team * items_in_flight);
  } else {
    const std::int64_t packets = lines.count() / Tuning::width;
    const int for_lines =
        device::team_for(max(min<std::int64_t>(packets, Tuning::least_column_team), packets / Tuning::column_blocks),
                         Tuning::widest_column_team);
    const int team =
        std::max(for_lines, Tuning::threads / device::team_for(lines.a.cols / Tuning::in_flight, Tuning::threads));
    device::launch_gemv<Tuning>(policy, gemv_along_cols<Policy, Tuning, Job>, lines, team,
                                std::int64_t{team} * Tuning::width, Tuning::threads / team * Tuning::in_flight);
  }
}

template <class T>
bool is_aligned_batch(matrix_ref<const T> first, batch<const T> others) {
  return device::has_aligned_rows(first) && others.pointers == nullptr && device::spans_whole_packets<T>(others.stride);
}

}  // namespace device

template <cuda_policy Policy, class T, class Add, class Store>
void sum_rows(const Policy& policy, const row_sums<T, Add, Store>& job) {
  const device::numbered_lines<row_sums<T, Add, Store>> lines{job};
  const bool wide =
      job.a.runs_along_rows()
          ? device::is_aligned_batch(job.a, job.a_batch) && device::is_aligned_batch(job.x.transposed(), job.x_batch)
          : device::is_aligned_batch(job.a.transposed(), job.a_batch) && device::spans_whole_packets<T>(job.a.rows);
  wide ? device::run_gemv<true>(policy, lines) : device::run_gemv<false>(policy, lines);
}

}  // namespace weft::detail
