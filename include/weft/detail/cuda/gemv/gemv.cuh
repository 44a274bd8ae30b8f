// GEMV, the dense matrix-vector product, on the GPU. It is bound by the bandwidth of reading the matrix, so there is
// one kernel for each direction in which the matrix can be contiguous, and both make coalesced loads. A product with
// too few rows to fill the GPU uses split-K. The rows of all matrices of a batch are numbered consecutively.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/access/load.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/gemv/small_products.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>
#include <weft/detail/cuda/matrix/split_k.cuh>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class T, bool Vectorised>
struct gemv_config : tuning_for<Policy>::gemv {
  using tuning = typename tuning_for<Policy>::gemv;
  static constexpr bool vectorised = Vectorised;
  static constexpr int width = Vectorised ? items_per_access(sizeof(T)) : 1;  // items in a packet
  static constexpr int loads_in_flight =
      clamp<int>(tuning::bytes_in_flight / (width * sizeof(T)), 1, tuning::max_loads_in_flight);
  static constexpr int max_col_major_group = Vectorised ? warp_size : tuning::threads;
};

// A job whose rows are numbered across its whole batch.
template <class Job>
struct batched_rows : Job {
  [[nodiscard]] __host__ __device__ std::int64_t count() const { return this->batch_count * this->a.rows; }
  [[nodiscard]] __device__ std::int64_t batch_index_of(std::int64_t row) const {
    return this->batch_count == 1 ? 0 : row / this->a.rows;
  }

  __device__ auto* row_data(std::int64_t row) const {
    const std::int64_t batch_index = batch_index_of(row);
    return &this->a_batch.matrix_at(this->a, batch_index)(row - batch_index * this->a.rows, 0);
  }

  __device__ auto* x_data(std::int64_t row) const { return this->x_batch.matrix_at(this->x, batch_index_of(row)).data; }

  [[nodiscard]] __device__ bool reads_to_prepare() const { return device::reads_to_prepare(this->store); }

  // Returns a function that stores the finished sum of a row.
  __device__ auto store_for(std::int64_t row) const {  // NOLINT(modernize-use-nodiscard)
    const std::int64_t batch_index = batch_index_of(row);
    return device::store_for_row(this->store, batch_index, row - batch_index * this->a.rows);
  }
};

// The kernels' parameters. The grid has `row_blocks` blocks for each split of k.
template <class Job>
struct gemv_params {
  batched_rows<Job> rows;
  split_k_plan<typename Job::sum_type> splits;
  int group_size;  // threads that read neighbouring addresses; a power of two
  unsigned row_blocks;

  [[nodiscard]] __device__ std::int64_t row_block() const { return blockIdx.x % row_blocks; }
  [[nodiscard]] __device__ std::int64_t split() const { return blockIdx.x / row_blocks; }
  [[nodiscard]] __device__ std::int64_t first_col() const { return split() * splits.k_per_split; }
  [[nodiscard]] __device__ std::int64_t end_col() const { return min(first_col() + splits.k_per_split, rows.a.cols); }

  __device__ void store(std::int64_t row, typename Job::sum_type sum) const {
    if (splits.count == 1) {
      rows.store_for(row)(sum);
    } else {
      splits.partial(split(), row) = sum;
    }
  }
};

// Calls `use(load(i), load_x(i))` for every `step`-th index from `i` up to `end`. It issues `InFlight` loads before it
// uses any, which hides their latency. `step` is a power of two. Returns the first index of that sequence that is not
// below `end`.
template <int InFlight, class Load, class LoadX, class Use>
__device__ std::int64_t load_ahead(std::int64_t i, std::int64_t end, int step, Load load, LoadX load_x, Use use) {
  packet<decltype(load(i)), InFlight> loaded;
#pragma unroll 1
  for (; i + (InFlight - 1) * step < end; i += InFlight * step) {
#pragma unroll
    for (int p = 0; p < InFlight; ++p) loaded.set(p, load(i + p * step));
#pragma unroll
    for (int p = 0; p < InFlight; ++p) use(loaded[p], load_x(i + p * step));
  }
  if (i >= end) return i;

  // The compiler cannot move a conditional load of x ahead by itself.
  const int remaining = static_cast<int>(end - i);
  packet<decltype(load_x(i)), InFlight> of_x;
#pragma unroll
  for (int p = 0; p < InFlight; ++p) {
    if (p * step >= remaining) continue;
    loaded.set(p, load(i + p * step));
    of_x.set(p, load_x(i + p * step));
  }
  const int used = opaque_count(remaining);
#pragma unroll
  for (int p = 0; p < InFlight; ++p) {
    if (p * step < used) use(loaded[p], of_x[p]);
  }
  return i + ((remaining + step - 1) & -step);
}

// A group of threads, from one thread to the whole block, sums each row. Vectorised loads need the rows and x to be
// aligned and contiguous.
template <cuda_policy Policy, class Config, class Job>
__global__ void __launch_bounds__(Config::threads, Config::min_blocks_per_sm) gemv_row_major(gemv_params<Job> params) {
  using Sum = typename Job::sum_type;
  constexpr int width = Config::width;
  __shared__ packet<Sum, Config::threads / warp_size> warp_sums;
  pdl_launch_dependents();
  const auto& rows = params.rows;
  const int rank = thread_id() & (params.group_size - 1);
  const std::int64_t row = params.row_block() * (Config::threads / params.group_size) + thread_id() / params.group_size;

  Sum sum = Sum();
  if (row < rows.count()) {
    const auto* a = rows.row_data(row);
    const auto* x = rows.x_data(row);
    const std::int64_t a_stride = Config::vectorised ? 1 : rows.a.col_stride;
    const std::int64_t x_stride = Config::vectorised ? 1 : rows.x.row_stride;
    Sum sums[width] = {};
    std::int64_t tail = device::load_ahead<Config::loads_in_flight>(
        params.first_col() + rank * width, params.end_col() - (width - 1), params.group_size * width,
        [&](std::int64_t col) { return device::load<width, Config::vectorised>(a, col * a_stride); },
        [&](std::int64_t col) { return device::load<width, Config::vectorised>(x, col * x_stride); },
        [&](const auto& a_items, const auto& x_items) {
#pragma unroll
          for (int k = 0; k < width; ++k) sums[k] = rows.add(sums[k], a_items[k], x_items[k]);
        });
#pragma unroll 1
    for (; width > 1 && tail < params.end_col(); ++tail) sum = rows.add(sum, a[tail], x[tail]);
#pragma unroll
    for (const Sum& part : sums) sum = sum + part;
  }

  for (int delta = min(params.group_size, warp_size) / 2; delta > 0; delta /= 2)
    sum = sum + device::shuffle_down(sum, delta);
  if (params.group_size > warp_size) {
    if (lane_id() == 0) warp_sums[warp_id()] = sum;
    __syncthreads();
    for (int w = 1; rank == 0 && w < params.group_size / warp_size; ++w) sum = sum + warp_sums[warp_id() + w];
  }
  if (rank == 0 && row < rows.count()) params.store(row, sum);
}

// Each thread sums one packet of rows, and the block's groups take interleaved columns. Vectorised loads need columns
// that are aligned, contiguous and a whole number of packets long.
template <cuda_policy Policy, class Config, class Job>
__global__ void __launch_bounds__(Config::threads, Config::min_blocks_per_sm) gemv_col_major(gemv_params<Job> params) {
  using Sum = typename Job::sum_type;
  constexpr int width = Config::width;
  __shared__ packet<Sum, Config::threads * width> group_sums;
  pdl_launch_dependents();
  const auto& rows = params.rows;
  const int groups = Config::threads / params.group_size;
  const int block_rows = params.group_size * width;
  const std::int64_t first_row = params.row_block() * block_rows;
  const std::int64_t row = first_row + (thread_id() & (params.group_size - 1)) * width;

  Sum sums[width] = {};
  if (row < rows.count()) {
    const auto* a = rows.row_data(row);
    const auto* x = rows.x_data(row);
    device::load_ahead<Config::loads_in_flight>(
        params.first_col() + thread_id() / params.group_size, params.end_col(), groups,
        [&](std::int64_t col) { return device::load<width, Config::vectorised>(a, col * rows.a.col_stride); },
        [&](std::int64_t col) { return x[col * rows.x.row_stride]; },
        [&](const auto& a_items, const auto& x_item) {
#pragma unroll
          for (int k = 0; k < width; ++k) sums[k] = rows.add(sums[k], a_items[k], x_item);
        });
  }

#pragma unroll
  for (int k = 0; k < width; ++k) group_sums[thread_id() * width + k] = sums[k];
  __syncthreads();
#pragma unroll 1
  for (int i = thread_id(); i < block_rows && first_row + i < rows.count(); i += Config::threads) {
    Sum sum = group_sums[i];
    for (int group = 1; group < groups; ++group) sum = sum + group_sums[group * block_rows + i];
    params.store(first_row + i, sum);
  }
}

// Chooses the number of splits of k and launches the kernel. A block covers `block_rows` rows, and one iteration of its
// loop covers `cols_per_iteration` columns.
template <class Config, cuda_policy Policy, class Job>
void launch_gemv(const Policy& policy, void (*kernel)(gemv_params<Job>), const batched_rows<Job>& rows, int group_size,
                 std::int64_t block_rows, std::int64_t cols_per_iteration) {
  const std::int64_t row_blocks = ceil_div(rows.count(), block_rows);
  const std::int64_t bytes = rows.count() * rows.a.cols * sizeof(typename Job::element_type);
  const std::int64_t max_blocks = clamp(bytes / Config::split_block_bytes, Config::min_split_blocks_per_sm * sm_count(),
                                        Config::max_split_blocks_per_sm * sm_count());
  const std::int64_t wanted_splits =
      std::min(max_blocks / row_blocks, rows.a.cols / (cols_per_iteration * Config::min_iterations));
  device::with_split_k<typename Job::sum_type>(
      policy, {rows.count(), rows.a.cols, wanted_splits, cols_per_iteration}, rows, [&](const auto& splits) {
        device::launch(policy, kernel, {row_blocks * splits.count, Config::threads},
                       gemv_params<Job>{rows, splits, group_size, static_cast<unsigned>(row_blocks)});
      });
}

// Chooses the kernel and the size of its thread groups.
template <bool Vectorised, cuda_policy Policy, class Job>
void dispatch_gemv(const Policy& policy, const batched_rows<Job>& rows) {
  using Config = gemv_config<Policy, typename Job::element_type, Vectorised>;
  if (rows.a.is_row_major()) {
    constexpr std::int64_t items_in_flight = Config::loads_in_flight * Config::width;
    // A group wider than a warp ends with a barrier, so it is only for rows too few to fill the GPU.
    const auto filling = max<std::int64_t>(Config::row_major_threads_per_sm * sm_count() / rows.count(), warp_size);
    const auto busy = detail::max<std::int64_t>(
        ceil_div(Config::busy_threads_per_sm * sm_count(), rows.count()),
        rows.a.cols / (2 * items_in_flight * Config::busy_iterations) + 1,
        ceil_div(Config::min_group_bytes, Config::width * sizeof(typename Job::element_type)));
    const int group_size = device::group_size_for(
        detail::min<std::int64_t>(rows.a.cols / (items_in_flight * Config::min_iterations), filling, busy),
        Config::threads);
    device::launch_gemv<Config>(policy, gemv_row_major<Policy, Config, Job>, rows, group_size,
                                Config::threads / group_size, group_size * items_in_flight);
  } else {
    const std::int64_t packets = rows.count() / Config::width;
    const int size_for_rows = device::group_size_for(
        max(min<std::int64_t>(packets, Config::min_col_major_group), packets / Config::col_major_row_blocks),
        Config::max_col_major_group);
    // A matrix with few columns has work for only a few groups, so those must be larger.
    const int max_groups = device::group_size_for(rows.a.cols / Config::loads_in_flight, Config::threads);
    const int group_size = std::max(size_for_rows, Config::threads / max_groups);
    device::launch_gemv<Config>(policy, gemv_col_major<Policy, Config, Job>, rows, group_size,
                                std::int64_t{group_size} * Config::width,
                                Config::threads / group_size * Config::loads_in_flight);
  }
}

// Whether every matrix of a batch has aligned rows. The host cannot tell for an array of pointers.
template <class T>
bool is_aligned_batch(matrix_ref<const T> first, batch<const T> others) {
  return device::has_aligned_rows(first) && others.pointers == nullptr && device::spans_whole_packets<T>(others.stride);
}

}  // namespace device

template <cuda_policy Policy, class T, class Add, class Store>
void sum_rows(const Policy& policy, const row_sums<T, Add, Store>& job) {
  if (device::try_small_row_sums(policy, job)) return;
  const device::batched_rows<row_sums<T, Add, Store>> rows{job};
  const bool vectorised =
      job.a.is_row_major()
          ? device::is_aligned_batch(job.a, job.a_batch) && device::is_aligned_batch(job.x.transposed(), job.x_batch)
          : device::is_aligned_batch(job.a.transposed(), job.a_batch) && device::spans_whole_packets<T>(job.a.rows);
  vectorised ? device::dispatch_gemv<true>(policy, rows) : device::dispatch_gemv<false>(policy, rows);
}

}  // namespace weft::detail
