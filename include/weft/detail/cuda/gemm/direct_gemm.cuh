// The GEMM kernel for small and thin matrices, and for number types that no core takes. Each thread computes a small
// square of one matrix of the batch, straight from global memory. With sliced-K, several threads share a square.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/gemm/tiled_output.cuh>
#include <weft/detail/cuda/matrix/sliced_k.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Output>
struct direct_gemm_config {
  using tuning = typename tuning_for<Policy>::direct_gemm;
  using Sum = typename Output::sum_type;
  static constexpr int threads = tuning::threads;
  static constexpr int size = sizeof(Sum) <= 8 ? tuning::thread_tile : tuning::wide_thread_tile;
  // A semiring's sums must stay in order, and partial sums move in packets.
  static constexpr bool divides_k = decltype(Output::math)::is_ordinary && max_vector_bytes % sizeof(Sum) == 0;
};

// The `Size` rows of an operand that one thread reads. Rows out of bounds are zeros, or with `PadWithElement` copies of
// the last, so that a semiring's operators see only real elements.
template <class T, int Size, bool PadWithElement>
class operand_rows {
 public:
  __device__ operand_rows(matrix_ref<const T> all, std::int64_t first)
      : rows_{all.data + first * all.row_stride, min<std::int64_t>(all.rows - first, Size), all.cols,
              all.rows == 1 ? 0 : all.row_stride, all.col_stride} {}

  [[nodiscard]] __device__ bool has_packets() const {
    return (count() == Size || is_k_major()) &&
           device::has_rows_in_packets<Size>(is_k_major() ? rows_ : rows_.transposed());
  }

  // The rows' elements for `Size` values of k. The packets run in the operand's contiguous direction.
  struct square {
    packet<T, Size> packets[Size];
    bool is_k_major;
    __device__ T operator()(int row, int k) const { return is_k_major ? packets[row][k] : packets[k][row]; }
  };

  [[nodiscard]] __device__ square load_packets(std::int64_t k) const {
    square loaded{{}, is_k_major()};
    const T* const first = device::opaque_address(&rows_(0, k));
    const std::int64_t apart = is_k_major() ? rows_.row_stride : rows_.col_stride;
#pragma unroll
    for (int p = 0; p < Size; ++p)
      loaded.packets[p] =
          is_read(p) ? packet<T, Size>::load(first + read_for(p) * apart) : zero_bytes<packet<T, Size>>();
    return loaded;
  }

  // Only the first `valid` values of k are read.
  [[nodiscard]] __device__ square load_elements(std::int64_t k, int valid) const {
    square loaded{{}, true};
    const T* column = &rows_(0, k);
#pragma unroll
    for (int i = 0; i < Size; ++i, column = device::opaque_address(column + rows_.col_stride)) {
#pragma unroll
      for (int row = 0; row < Size; ++row)
        loaded.packets[row].set(i,
                                i < valid && is_read(row) ? column[read_for(row) * rows_.row_stride] : zero_bytes<T>());
    }
    return loaded;
  }

 private:
  [[nodiscard]] __device__ int count() const { return static_cast<int>(rows_.rows); }
  [[nodiscard]] __device__ bool is_k_major() const { return rows_.col_stride == 1; }
  [[nodiscard]] __device__ bool is_read(int row) const { return PadWithElement || row == 0 || row < count(); }
  [[nodiscard]] __device__ int read_for(int row) const { return PadWithElement ? min(row, count() - 1) : row; }

  matrix_ref<const T> rows_;
};

// Maps threads to squares.
struct direct_layout {
  std::int64_t inner;  // squares in the direction that is numbered first
  std::int64_t outer;
  bool rows_are_inner;
  k_slices slices;

  struct position {
    std::int64_t batch_index;
    std::int64_t row;  // in squares
    std::int64_t col;
  };

  [[nodiscard]] __device__ position square_in(std::int64_t block, int threads) const {
    const std::int64_t index = block * (threads >> slices.bits) + slices.sum_in_block();
    const std::int64_t line = index / inner;
    const std::int64_t batch_index = line / outer;
    const std::int64_t first = index - line * inner;
    const std::int64_t second = line - batch_index * outer;
    return {batch_index, rows_are_inner ? first : second, rows_are_inner ? second : first};
  }
};

// Adds the products for `Size` values of k at a time, at every `step`-th index of `range`.
template <class T, class Output, class Sum, int Size>
__device__ void add_products(const product_job<T, Output>& job, direct_layout::position at, extent range, int step,
                             packet<Sum, Size> (&sums)[Size]) {
  using Rows = operand_rows<T, Size, !product_job<T, Output>::is_ordinary>;
  const auto value_of = [&](T element, const gemm_operand<T>& operand, [[maybe_unused]] std::int64_t line) {
    const Sum value = detail::conjugate(static_cast<Sum>(element), operand.conjugated);
    if constexpr (may_have_scales<T> && product_job<T, Output>::is_ordinary) {
      return value * operand.scales.at_batch(at.batch_index)(min(line, operand.matrix.rows - 1), range.begin);
    } else {
      return value;
    }
  };
  const auto add = [&](const auto& of_a, const auto& of_b, int k) {
    Sum b[Size];
#pragma unroll
    for (int j = 0; j < Size; ++j) b[j] = value_of(of_b(j, k), job.b, at.col * Size + j);
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      const Sum a = value_of(of_a(i, k), job.a, at.row * Size + i);
#pragma unroll
      for (int j = 0; j < Size; ++j) sums[i][j] = job.output.math.add_product(accessor{}, sums[i][j], a, b[j]);
    }
  };

  const Rows a(job.a.at_batch(at.batch_index), at.row * Size);
  const Rows b(job.b.at_batch(at.batch_index), at.col * Size);
  const std::int64_t last_vectorised = a.has_packets() && b.has_packets() ? range.end - Size : -1;
#pragma unroll 1
  for (; range.begin <= last_vectorised; range.begin += step) {
    const auto of_a = a.load_packets(range.begin);
    const auto of_b = b.load_packets(range.begin);
#pragma unroll
    for (int k = 0; k < Size; ++k) add(of_a, of_b, k);
  }
#pragma unroll 1
  for (; range.begin < range.end; range.begin += step) {
    const auto valid = static_cast<int>(min<std::int64_t>(range.end - range.begin, Size));
    const auto of_a = a.load_elements(range.begin, valid);
    const auto of_b = b.load_elements(range.begin, valid);
#pragma unroll
    for (int k = 0; k < Size; ++k) {
      if (k == 0 || k < valid) add(of_a, of_b, k);
    }
  }
}

template <cuda_policy Policy, class T, class Output>
__global__ void __launch_bounds__(direct_gemm_config<Policy, Output>::threads)
    direct_gemm(product_job<T, Output> job, direct_layout layout,
                split_k_plan<sum_packet<typename Output::sum_type>> splits) {
  using Sum = typename Output::sum_type;
  using Config = direct_gemm_config<Policy, Output>;
  constexpr int n = Config::size;
  pdl_launch_dependents();
  const auto split_count = static_cast<unsigned>(splits.count);
  const unsigned block = split_count == 1 ? blockIdx.x : blockIdx.x / split_count;
  const std::int64_t split = blockIdx.x - block * split_count;
  const direct_layout::position at = layout.square_in(block, Config::threads);
  const bool exists = at.batch_index < job.batch_count;
  const bool stores = exists && layout.slices.own() == 0;
  pdl_wait();

  packet<Sum, n> sums[n];
#pragma unroll
  for (int i = 0; i < n * n; ++i) sums[i / n].set(i % n, job.output.math.zero());
  if (stores && split == 0) device::prefetch_addend(job.output, at.batch_index, {at.row * n, at.col * n, n, 1}, 0, 1);
  const std::int64_t first = split * splits.k_per_split;
  if (exists)
    device::add_products(job, at, {first + layout.slices.own() * n, min(first + splits.k_per_split, job.k())},
                         n << layout.slices.bits, sums);
  if constexpr (Config::divides_k) layout.slices.template add<Config::threads>(sums);
  if (!stores) return;
  if (!Config::divides_k || split_count == 1) {
    const output_window window(job.output, at.batch_index, at.row * n, at.col * n, n, n);
    return window.store_all(sums, window.template can_store_packets<n>());
  }

  const matrix_ref<Sum> partial = device::partial_sums_of(job.output, splits, split, at.batch_index);
#pragma unroll
  for (int i = 0; i < n * n; ++i) {
    const std::int64_t row = at.row * n + i / n;
    const std::int64_t col = at.col * n + i % n;
    if (row < partial.rows && col < partial.cols) partial(row, col) = sums[i / n][i % n];
  }
}

// Whether the larger operand is K-major.
template <class Job>
bool is_mostly_k_major(const Job& job) {
  return (job.rows() > job.cols() ? job.a : job.b).matrix.col_stride == 1;
}

// Neighbouring threads read neighbouring addresses of the larger operand, and share what they read of it.
template <class Config, class Job>
direct_layout direct_layout_for(const Job& job, int slices) {
  const std::int64_t down = ceil_div(job.rows(), Config::size);
  const std::int64_t across = ceil_div(job.cols(), Config::size);
  const bool rows_are_inner = down < across && down <= Config::tuning::max_inner_rows;
  return {rows_are_inner ? down : across, rows_are_inner ? across : down, rows_are_inner,
          k_slices(slices, Config::threads, device::is_mostly_k_major(job) ? 1 : down * across)};
}

// `slices` is a power of two, up to the block's size.
template <cuda_policy Policy, class T, class Output>
void launch_direct_gemm(const Policy& policy, const product_job<T, Output>& job, int slices, std::int64_t splits) {
  using Config = direct_gemm_config<Policy, Output>;
  const direct_layout layout = device::direct_layout_for<Config>(job, slices);
  const std::int64_t blocks = ceil_div(job.batch_count * layout.inner * layout.outer, Config::threads / slices);
  device::with_partial_sums<Config::divides_k>(policy, job, {}, splits, slices * Config::size, [&](const auto& plan) {
    device::launch(policy, direct_gemm<Policy, T, Output>,
                   {.blocks = blocks * plan.count, .threads = Config::threads, .dependent_launch = true}, job, layout,
                   plan);
  });
}

}  // namespace weft::detail::device
