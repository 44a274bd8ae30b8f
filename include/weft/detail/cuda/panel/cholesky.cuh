// The Cholesky factorisation of a panel: right-looking, with a thread for each row and one barrier per column. Several
// small panels share a block. In a tall one, every block factors the square on the diagonal again, beside its own rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/cuda/arch/approximations.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
#include <weft/detail/cuda/matrix/quotient.cuh>
#include <weft/detail/cuda/panel/register_row.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

inline constexpr int max_cholesky_threads = 4 * warp_size;
inline constexpr int shared_cholesky_threads = 2 * warp_size;  // of a block that has several panels

template <class T>
inline constexpr int max_cholesky_order = complex<T> ? warp_size : 2 * warp_size;

// A lower triangle in shared memory. Each column starts at its diagonal, so that its packets line up with a
// `register_row`. That also spreads a row over the banks.
template <class T, int Order>
struct alignas(max_vector_bytes) skewed_triangle {
  __device__ T& operator()(int row, int col) { return columns[col * Order + row - col]; }

  T columns[Order * Order + (Order < warp_size ? Order + 4 : 0)];  // the padding parts the subwarps' banks
};

// The square root of a pivot. It is found without a branch, so it overlaps with the elimination before its column.
template <class R>
struct pivot_root {
  __device__ explicit pivot_root(R square) : square(square), reciprocal(device::quick_rsqrt(square)) {
    const R estimate = square * reciprocal;
    root = std::fma(std::fma(-estimate, estimate, square), reciprocal / 2, estimate);
  }

  // Returns `value / root`. Exact functions take over, for the root too, if the quick ones give no finite result.
  template <class T>
  __device__ T divide(T value) {
    const T quotient = device::quick_quotient(value, T(root), T(reciprocal));
    if (detail::is_finite(quotient)) [[likely]]
      return quotient;
    root = std::sqrt(square);
    return detail::divide(value, T(root));
  }

  R square;
  R reciprocal;
  R root;
};

// One thread's row of a panel. The first `Order` threads have those of the square, and any others have rows below it.
template <class T, int Order>
class cholesky_row {
 public:
  static constexpr bool has_whole_block = Order == max_cholesky_order<T>;

  // `order` is 0 for threads that have no panel. For coalescing, a thread moves a column of a row-major square.
  __device__ cholesky_row(skewed_triangle<T, Order>& factor, matrix_ref<T> a, int order, int rank, std::int64_t row)
      : factor_(factor),
        rank_(rank),
        is_below_(!is_in_square() && row < a.rows),
        moves_column_(a.is_row_major() && is_in_square()),
        moved_(is_below_       ? index_range{0, Order}
               : rank >= order ? index_range{0, 0}
               : moves_column_ ? index_range{rank, order}
                               : index_range{0, rank + 1}),
        line_(moves_column_ ? &a(0, rank) : &a(row, 0)),
        step_(moves_column_ ? a.row_stride : a.col_stride) {}

  __device__ void load(bool is_row_major) {
#pragma unroll
    for (int k = 0; k < Order; ++k) row_.values[k] = moved_.holds(k) ? line_[k * step_] : T();
    diagonal_ = moved_.holds(rank_) ? detail::real_part(line_[rank_ * step_]) : 1;
    if (!is_row_major) return;
#pragma unroll
    for (int k = 0; k < Order; ++k) {
      if (k > rank_) factor_(k, rank_) = row_.values[k];
    }
    sync();
#pragma unroll
    for (int k = 0; k < Order; ++k) {
      if (is_in_square()) row_.values[k] = k < rank_ ? factor_(rank_, k) : T();
    }
  }

  // Writes the rows below the square, and returns the first column that failed, from 1, or 0. Each thread updates its
  // diagonal element by itself, so the next pivot is ready at the same barrier as the column.
  __device__ int eliminate(int cols) {
    if (rank_ == 0) factor_(0, 0) = T(diagonal_);
    sync();
    int failed = 0;
    pivot_root pivot(detail::real_part(factor_(0, 0)));
    register_row<T, Order>::for_each_column(cols, [&](auto live, int col) {
      if (!(pivot.square > 0) && failed == 0) failed = col + 1;
      const T element = pivot.divide(rank_ > col ? row_.values[0] : T());
      diagonal_ = rank_ == col ? pivot.root : rank_ > col ? diagonal_ - detail::squared_modulus(element) : diagonal_;
      if (is_in_square() && rank_ > col) factor_(rank_, col) = element;
      if (is_in_square() && rank_ == col + 1) factor_(rank_, rank_) = T(diagonal_);
      if (is_below_) line_[col * step_] = element;
      sync();
      const int next = min(col + 1, Order - 1);
      pivot = pivot_root(detail::real_part(factor_(next, next)));
      row_.template eliminate<decltype(live)::value, true>(element, &factor_(col, col));
    });
    sync();
    return failed;
  }

  __device__ void store_square() {
    if (!is_in_square()) return;
    factor_(rank_, rank_) = T(diagonal_);
#pragma unroll 8
    for (int k = 0; k < Order; ++k) {
      if (moved_.holds(k)) line_[k * step_] = moves_column_ ? factor_(k, rank_) : factor_(rank_, k);
    }
  }

 private:
  __device__ static void sync() { has_whole_block ? __syncthreads() : __syncwarp(); }
  [[nodiscard]] __device__ bool is_in_square() const { return !has_whole_block || rank_ < Order; }

  skewed_triangle<T, Order>& factor_;
  int rank_;
  bool is_below_;
  bool moves_column_;
  index_range<int> moved_;
  T* line_;
  std::int64_t step_;
  register_row<T, Order> row_;
  real_t<T> diagonal_ = 1;
};

// `words` has a counter if the panel has several blocks.
template <cuda_policy Policy, class T, int Order>
__global__ void __launch_bounds__(max_cholesky_threads)
    factor_cholesky_panels(cholesky_panel<T> job, zeroed_words words) {
  using Row = cholesky_row<T, Order>;
  constexpr int per_block = Row::has_whole_block ? 1 : shared_cholesky_threads / Order;
  __shared__ skewed_triangle<T, Order> triangles[per_block];
  const bool is_tall = Row::has_whole_block && words.data != nullptr;
  const int slot = Row::has_whole_block ? 0 : thread_id() / Order;
  const int rank = thread_id() - slot * Order;
  const std::int64_t member = is_tall ? 0 : block_id() * per_block + slot;
  const matrix_ref<T> a = job.a[min(member, job.a.count - 1)];
  const int order = member < job.a.count ? static_cast<int>(a.cols) : 0;
  Row row(triangles[slot], a, order, rank,
          is_tall && rank >= Order ? rank + block_id() * (thread_count() - Order) : rank);
  pdl_launch_dependents();
  pdl_wait();
  if (is_tall) words.zero_stale();

  row.load(a.is_row_major());
  const int failed = row.eliminate(static_cast<int>(a.cols));
  // The last block to finish writes the square, since all the others have read it by then.
  auto* const finished = reinterpret_cast<unsigned*>(words.data);
  if (is_tall && !device::block_any(thread_id() == 0 && device::fetch_add_acq_rel(finished, 1) == gridDim.x - 1))
    return;
  row.store_square();
  if (rank == 0 && order > 0) job.status.record(member, failed);
}

// Runs the narrowest kernel that holds the panels.
template <int Order, cuda_policy Policy, class T>
void launch_cholesky(const Policy& policy, const cholesky_panel<T>& job) {
  const std::int64_t rows = job.a.first.rows;
  const auto launch = [&](std::int64_t blocks, int threads, zeroed_words words) {
    device::launch(policy, factor_cholesky_panels<Policy, T, Order>,
                   {.blocks = blocks, .threads = threads, .dependent_launch = true}, job, words);
  };
  if constexpr (Order < max_cholesky_order<T>) {
    if (rows > Order) return device::launch_cholesky<2 * Order>(policy, job);
    launch(ceil_div(job.a.count, shared_cholesky_threads / Order), shared_cholesky_threads, {});
  } else if (rows <= max_cholesky_threads) {
    launch(job.a.count, static_cast<int>(round_up(rows, warp_size)), {});
  } else {
    zeroed_storage counter(policy, 1);
    launch(ceil_div(rows - Order, max_cholesky_threads - Order), max_cholesky_threads, counter.for_kernel());
  }
}

}  // namespace weft::detail::device
