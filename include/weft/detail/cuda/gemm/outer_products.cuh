// The GEMM kernel for a k of a few, whose time is that of writing the output. Consecutive threads have consecutive
// elements, also from one row to the next, so stores fill whole sectors whatever the rows' length and alignment. Each
// thread has a few elements of one column.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/matrix/fast_divmod.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <cuda_policy Policy, class Output>
struct outer_products_config : tuning_for<Policy>::outer_products {
  using tuning = typename tuning_for<Policy>::outer_products;
  static constexpr int rows =
      sizeof(typename Output::sum_type) <= 8 ? tuning::rows_per_thread : tuning::wide_rows_per_thread;
  static constexpr int blocks_per_sm =
      sizeof(typename Output::sum_type) <= 4 ? tuning::blocks_per_sm : tuning::wide_blocks_per_sm;
  static constexpr std::int64_t max_threads = std::int64_t{1} << 27;  // so that rows can be counted in an int

  // The distance of a thread's rows. A multiple of a sector's elements keeps the warps' stores aligned in all of them.
  static std::int64_t rows_apart(std::int64_t all_rows) {
    constexpr std::int64_t per_sector = 32 / sizeof(typename Output::element_type);
    const std::int64_t least = ceil_div(all_rows, rows);
    return least >= 4 * per_sector ? round_up(least, per_sector) : least;
  }
};

struct outer_products_layout {
  unsigned threads;
  int rows_apart;
  fast_divmod cols;
  fast_divmod first_rows;
};

template <cuda_policy Policy, class T, class Output>
__global__ void __launch_bounds__(tuning_for<Policy>::outer_products::threads,
                                  outer_products_config<Policy, Output>::blocks_per_sm)
    outer_products(outer_products_layout layout, product_job<T, Output> job) {
  using Config = outer_products_config<Policy, Output>;
  using Sum = typename Output::sum_type;
  pdl_launch_dependents();
  unsigned col = blockIdx.x * Config::threads + thread_id();
  if (col >= layout.threads) return;
  unsigned row = layout.cols.divide(col);
  const unsigned batch_index = layout.first_rows.divide(row);
  const auto rows = static_cast<int>(job.rows());
  pdl_wait();

  const output_window window(job.output, batch_index, 0, 0, rows, static_cast<int>(job.cols()));
  const cell first{static_cast<int>(row), static_cast<int>(col)};
  const T* of_a = &job.a.at_batch(batch_index)(row, 0);
  const T* of_b = &job.b.at_batch(batch_index)(col, 0);
  const std::int64_t to_next_row = layout.rows_apart * job.a.matrix.row_stride;
  const auto exists = [&](int i) { return first.row + i * layout.rows_apart < rows; };
  if (const auto& addend = window.output.finish.addend; !addend.is_zero()) {
#pragma unroll 1
    for (int i = 0; exists(i); ++i) device::prefetch_l2(&addend.matrix(row + i * layout.rows_apart, col));
  }

  packet<Sum, 1> sums[Config::rows];
#pragma unroll
  for (auto& sum : sums) sum.set(0, Sum());
  const add_product<T> add{job.a.conjugated, job.b.conjugated};
#pragma unroll 1
  for (auto left = static_cast<int>(window.ignores_sums ? 0 : job.k()); left > 0; left -= Config::k_per_step) {
    T a[Config::k_per_step * Config::rows] = {};
    T b[Config::k_per_step] = {};
#pragma unroll
    for (int k = 0; k < Config::k_per_step; ++k, of_a += job.a.matrix.col_stride, of_b += job.b.matrix.col_stride) {
      if (k >= left) break;
      b[k] = *of_b;
      const T* next = of_a;
#pragma unroll
      for (int i = 0; i < Config::rows; ++i, next = device::opaque_address(next + to_next_row)) {
        if (exists(i)) a[k * Config::rows + i] = *next;
      }
    }
#pragma unroll
    for (int i = 0; i < Config::k_per_step * Config::rows; ++i)
      sums[i % Config::rows].set(0, add(sums[i % Config::rows][0], a[i], b[i / Config::rows]));
  }
  window.store(sums, first, layout.rows_apart);
}

template <cuda_policy Policy, class T, class Output>
void launch_outer_products(const Policy& policy, const product_job<T, Output>& job) {
  using Config = outer_products_config<Policy, Output>;
  const std::int64_t rows_apart = Config::rows_apart(job.rows());
  const std::int64_t threads = job.batch_count * rows_apart * job.cols();
  device::launch(policy, outer_products<Policy, T, Output>,
                 {.blocks = ceil_div(threads, Config::threads), .threads = Config::threads, .dependent_launch = true},
                 outer_products_layout{static_cast<unsigned>(threads), static_cast<int>(rows_apart),
                                       fast_divmod(job.cols()), fast_divmod(rows_apart)},
                 job);
}

}  // namespace weft::detail::device
