// The GEMM kernel for matrices too small to gain from shared memory, and for number types that no core takes. Each
// thread computes a small square of one matrix of the batch, straight from global memory.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Sum>
struct tiny_gemm_config {
  using tuning = typename tuning_for<Policy>::tiny_gemm;
  static constexpr int threads = tuning::threads;
  static constexpr int size = sizeof(Sum) <= 8 ? tuning::thread_tile : tuning::wide_thread_tile;
};

// The `Size` rows of an operand that one thread reads.
template <class T, int Size>
class operand_rows {
 public:
  __device__ operand_rows(matrix_ref<const T> all, std::int64_t first)
      : rows_{all.data + first * all.row_stride, min<std::int64_t>(all.rows - first, Size), all.cols, all.row_stride,
              all.col_stride} {}

  [[nodiscard]] __device__ bool has_packets() const {
    return rows_.rows == Size && device::has_rows_in_packets<Size>(is_k_major() ? rows_ : rows_.transposed());
  }

  // The last row stands in for those that are out of bounds.
  __device__ T operator()(int row, std::int64_t k) const {
    return rows_(min(row, static_cast<int>(rows_.rows) - 1), k);
  }

  // The rows' elements for `Size` values of k. The packets run in the operand's contiguous direction.
  struct square {
    packet<T, Size> packets[Size];
    bool is_k_major;
    __device__ T operator()(int row, int k) const { return is_k_major ? packets[row][k] : packets[k][row]; }
  };

  [[nodiscard]] __device__ square load(std::int64_t k) const {
    square loaded;
    loaded.is_k_major = is_k_major();
#pragma unroll
    for (int p = 0; p < Size; ++p)
      loaded.packets[p] = packet<T, Size>::load(device::opaque_address(&rows_(0, k)) +
                                                p * (is_k_major() ? rows_.row_stride : rows_.col_stride));
    return loaded;
  }

 private:
  [[nodiscard]] __device__ bool is_k_major() const { return rows_.col_stride == 1; }
  matrix_ref<const T> rows_;
};

template <cuda_policy Policy, class T, class Output>
__global__ void __launch_bounds__(tiny_gemm_config<Policy, typename Output::sum_type>::threads)
    tiny_gemm(product_job<T, Output> job, std::int64_t down, std::int64_t across) {
  using Sum = typename Output::sum_type;
  using Config = tiny_gemm_config<Policy, Sum>;
  constexpr int n = Config::size;
  pdl_launch_dependents();
  pdl_wait();
  const std::int64_t index = block_id() * Config::threads + thread_id();
  const std::int64_t strip = index / across;
  const std::int64_t batch_index = strip / down;
  const std::int64_t top = (strip - batch_index * down) * n;
  const std::int64_t left = (index - strip * across) * n;
  if (batch_index >= job.batch_count) return;

  packet<Sum, n> sums[n];
#pragma unroll
  for (int i = 0; i < n * n; ++i) sums[i / n].set(i % n, job.output.math.zero());
  const auto add_outer_product = [&](auto a_at, auto b_at) {
    Sum b[n];
#pragma unroll
    for (int j = 0; j < n; ++j) b[j] = detail::conjugate(static_cast<Sum>(b_at(j)), job.b.conjugated);
#pragma unroll
    for (int i = 0; i < n; ++i) {
      const Sum a = detail::conjugate(static_cast<Sum>(a_at(i)), job.a.conjugated);
#pragma unroll
      for (int j = 0; j < n; ++j) sums[i][j] = job.output.math.add_product(accessor{}, sums[i][j], a, b[j]);
    }
  };

  const operand_rows<T, n> a(job.a.at_batch(batch_index), top);
  const operand_rows<T, n> b(job.b.at_batch(batch_index), left);
  const std::int64_t vectorised_k = a.has_packets() && b.has_packets() ? job.k() / n * n : 0;
#pragma unroll 1
  for (std::int64_t first = 0; first < vectorised_k; first += n) {
    const auto of_a = a.load(first);
    const auto of_b = b.load(first);
#pragma unroll
    for (int k = 0; k < n; ++k) add_outer_product([&](int i) { return of_a(i, k); }, [&](int j) { return of_b(j, k); });
  }
#pragma unroll 2
  for (std::int64_t k = vectorised_k; k < job.k(); ++k)
    add_outer_product([&](int i) { return a(i, k); }, [&](int j) { return b(j, k); });

  output_window(job.output, batch_index, top, left, n, n).store_all(sums);
}

// Whether this kernel is the one to use. A thread walks all of k alone, so a large k needs a large batch to fill the
// GPU.
template <cuda_policy Policy, class T, class Output>
bool is_tiny(const product_job<T, Output>& job) {
  using Tuning = typename tuning_for<Policy>::tiny_gemm;
  constexpr std::int64_t max_size = short_float<T> ? Tuning::max_half_size : Tuning::max_size;
  return job.k() == 0 || (max(job.rows(), job.cols()) <= max_size &&
                          (job.k() <= Tuning::max_short_k || job.batch_count >= Tuning::min_batch_per_sm * sm_count()));
}

// This kernel leaves nothing to choose, and needs no scratch.
struct tiny_plan {
  template <class Job>
  static std::int64_t scratch_bytes(const Job& /*job*/) {
    return 0;
  }

  template <cuda_policy Policy, class T, class Output>
  static void run(const Policy& policy, const product_job<T, Output>& job) {
    using Config = tiny_gemm_config<Policy, typename Output::sum_type>;
    const std::int64_t down = ceil_div(job.rows(), Config::size);
    const std::int64_t across = ceil_div(job.cols(), Config::size);
    device::launch(policy, tiny_gemm<Policy, T, Output>,
                   {.blocks = ceil_div(job.batch_count * down * across, Config::threads),
                    .threads = Config::threads,
                    .dependent_launch = true},
                   job, down, across);
  }
};

}  // namespace weft::detail::device
