// The base case of trmm and trsm on the GPU: multiplies many columns by a small triangle, or solves with it.
//
// A block has 32 columns of x, and each warp 16 rows. The warps take turns. In its turn, a warp finishes its rows, with
// one column for each lane, and publishes them in shared memory. The later warps then multiply them into their
// accumulators with a GEMM core. Rows are numbered in the order of substitution, so every triangle is a lower one here.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/named_barrier.cuh>
#include <weft/detail/cuda/gemm/multistage_gemm.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>
#include <weft/detail/cuda/matrix/quotient.cuh>
#include <weft/detail/cuda/trsm/tiny_triangle.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// A block's shared memory. The triangle follows this struct: the rows of one warp after another, each column-major.
template <class V, int MaxWarps>
struct alignas(16) small_triangle {
  static constexpr int rows = 16;  // of each warp
  static constexpr int max_warps = MaxWarps;
  static constexpr int padding = sizeof(V) % 4 == 0 ? 4 : 16;
  static constexpr int pitch = rows + padding;
  static constexpr core_kind kind = std::same_as<real_t<V>, double> ? core_kind::tensor : core_kind::fma;

  using published_rows = V[rows][warp_size + padding];
  published_rows published[2];                // double-buffered: one is written while the other is still read
  epilogue_subtile<V, rows, warp_size> sums;  // the accumulators of the warp whose turn it is
  V reciprocals[max_warps][rows];             // of the diagonal

  __host__ __device__ static constexpr int columns_before(int warp) { return rows * warp * (warp + 1) / 2; }
  static constexpr std::size_t bytes_for(int warps) {
    return sizeof(small_triangle) + sizeof(V) * pitch * columns_before(warps);
  }
  __device__ V* rows_of(int warp) { return reinterpret_cast<V*>(this + 1) + pitch * columns_before(warp); }

  // A warp loads its rows, up to and including their diagonal block. Rows past the end are those of the identity.
  template <class T>
  __device__ void load_rows(const triangular_system<T>& system, int warp) {
    constexpr int at_once = warp_size / rows;
    const int top = warp * rows;
    const int step = top + lane_id() % rows;
    const bool is_in_bounds = step < system.x.rows;
    const int stored = !is_in_bounds ? 0 : system.has_unit_diagonal() ? step : step + 1;
    const matrix_ref<const T> a = system.a.matrix.frame();
    V* mine = rows_of(warp) + lane_id() % rows;
    const T* element = &a(system.unknown_at(step), system.unknown_at(lane_id() / rows));
    const std::int64_t to_next = (system.a.matrix.is_upper() ? -a.col_stride : a.col_stride) * at_once;
#pragma unroll 8
    for (int k = 0; k < top + rows; k += at_once) {
      device::start_async_load(mine[(k + lane_id() / rows) * pitch], element + k / at_once * to_next,
                               k + lane_id() / rows < stored && !system.a.is_zero());
    }
    wait_for_async_loads();

    const load_transform<T> read = system.a.read.with_scales_loaded();
#pragma unroll 4
    for (int k = lane_id() / rows + (read.is_identity() && is_in_bounds ? top : 0); k < top + rows; k += at_once) {
      mine[k * pitch] =
          k < stored ? read.scale(detail::conjugate(mine[k * pitch], read.conjugated)) : V(k == step ? 1 : 0);
    }
    __syncwarp();
    if constexpr (std::floating_point<real_t<V>>) {
      if (lane_id() < rows) reciprocals[warp][lane_id()] = device::quick_reciprocal(mine[step * pitch]);
    }
  }

  // Column k of a warp's diagonal block.
  __device__ packet<V, rows> column(int warp, int k) {
    return packet<V, rows>::load(rows_of(warp) + (warp * rows + k) * pitch);
  }

  template <class Core>
  __device__ void take_sums(const Core& core) {
    using Subtile = typename Core::subtile;
#pragma unroll
    for (int row = 0; row < rows; row += Subtile::rows)
      core.copy_to_epilogue(row, 0, *reinterpret_cast<Subtile*>(sums.sums[row]));
    __syncwarp();
  }

  // Replaces this lane's right-hand sides by its unknowns. Reals first try the reciprocals, and divide only if those
  // give a result that is not finite.
  __device__ void solve(int warp, V (&values)[rows]) {
    auto& rest = sums.sums;
#pragma unroll
    for (int k = 0; k < rows; ++k) rest[k][lane_id()] = values[k] = static_cast<V>(values[k] - rest[k][lane_id()]);
    if constexpr (std::floating_point<real_t<V>>) {
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        const auto elements = column(warp, k);
        values[k] = device::quick_quotient(values[k], elements[k], reciprocals[warp][k]);
#pragma unroll
        for (int i = k + 1; i < rows; ++i) values[i] = detail::multiply_add(-elements[i], values[k], values[i]);
      }
      if (detail::is_finite(values[rows - 1])) return;  // then all the earlier unknowns are finite too
    }
    const V* square = rows_of(warp) + warp * rows * pitch;
#pragma unroll 1
    for (int i = 0; i < rows; ++i) {
      V remaining = rest[i][lane_id()];
#pragma unroll 1
      for (int k = 0; k < i; ++k) remaining = static_cast<V>(remaining - square[k * pitch + i] * rest[k][lane_id()]);
      rest[i][lane_id()] = detail::divide(remaining, square[i * pitch + i]);
    }
#pragma unroll
    for (int k = 0; k < rows; ++k) values[k] = rest[k][lane_id()];
  }

  // Replaces this lane's elements of x by their products. The last row goes first, so each is used before it changes.
  __device__ void multiply(int warp, V (&values)[rows]) {
#pragma unroll
    for (int k = rows - 1; k >= 0; --k) {
      const auto elements = column(warp, k);
#pragma unroll
      for (int i = k + 1; i < rows; ++i) values[i] = detail::multiply_add(elements[i], values[k], values[i]);
      values[k] = detail::times_plus(elements[k], values[k], sums.sums[k][lane_id()]);
    }
  }
};

// The elements of a warp's rows of x that one lane loads and stores. The accesses are coalesced in either layout.
template <class T, int Rows>
class lane_elements {
 public:
  __device__ lane_elements(const triangular_system<T>& system, int top, std::int64_t left_col) {
    const matrix_ref<T>& x = system.x;
    const bool along_rows = x.is_row_major();
    first_ = along_rows ? cell{0, lane_id()} : cell{lane_id() % Rows, lane_id() / Rows};
    apart_ = along_rows ? cell{1, 0} : cell{0, warp_size / Rows};
    const std::int64_t col = left_col + first_.col;
    const cell left{static_cast<int>(x.rows) - top - first_.row,
                    static_cast<int>(min<std::int64_t>(x.cols - col, warp_size))};
    count_ = left.row <= 0 || left.col <= 0 ? 0
             : along_rows                   ? left.row
                                            : (left.col + apart_.col - 1) / (warp_size / Rows);
    element_ = &x(system.unknown_at(top + first_.row), col);
    to_next_ = apart_.row * (system.a.matrix.is_upper() ? -x.row_stride : x.row_stride) + apart_.col * x.col_stride;
  }

  template <class Visit>
  __device__ void visit(Visit visit) const {
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (k < count_) visit(k, element_[k * to_next_]);
    }
  }

  template <class V, int Pitch>
  __device__ V& slot(V (&rows)[Rows][Pitch], int k) const {
    return rows[first_.row + k * apart_.row][first_.col + k * apart_.col];
  }

 private:
  cell first_{};
  cell apart_{};
  int count_ = 0;
  T* element_ = nullptr;
  std::int64_t to_next_ = 0;
};

template <cuda_policy Policy, class T>
struct small_triangle_config {
  using tuning = typename tuning_for<Policy>::small_triangle;
  using shared = small_triangle<math_t<T>, tuning::max_warps>;
  static constexpr int max_threads = tuning::max_warps * warp_size;
  static constexpr int blocks_per_sm = sizeof(T) <= 8 ? tuning::blocks_per_sm : tuning::wide_blocks_per_sm;
};

template <cuda_policy Policy, class T>
__global__ void __launch_bounds__(small_triangle_config<Policy, T>::max_threads,
                                  small_triangle_config<Policy, T>::blocks_per_sm)
    small_trsm_or_trmm(triangular_system<T> system, bool solves, triangle_batch batching) {
  using V = math_t<T>;
  using Triangle = typename small_triangle_config<Policy, T>::shared;
  constexpr int rows = Triangle::rows;
  using Core = core_for<V, Triangle::kind, V, arithmetic<V, none>, rows, warp_size>;
  auto& triangle = dynamic_shared<Triangle>();
  unsigned col_tile = blockIdx.x;
  if (batching.count > 1) {
    const auto tiles = static_cast<unsigned>(ceil_div(system.x.cols, warp_size));
    batching.advance(system, col_tile / tiles);
    col_tile %= tiles;
  }
  pdl_launch_dependents();
  pdl_wait();
  const int warp = uniform(warp_id());
  const lane_elements<T, rows> mine(system, warp * rows, std::int64_t{col_tile} * warp_size);
  V values[rows] = {};
  mine.visit([&](int k, const T& element) { values[k] = static_cast<V>(element); });
  triangle.load_rows(system, warp);

  // Each turn has a named barrier, at which only the warp of that turn and the later warps meet.
  const auto threads_from = [](int turn) { return static_cast<int>(blockDim.x) - turn * warp_size; };
  Core core({}, {});
#pragma unroll 1
  for (int turn = 0; turn < warp; ++turn) {
    device::named_barrier_sync(turn, threads_from(turn));
    const k_tile_view<V> elements{triangle.rows_of(warp) + turn * rows * Triangle::pitch, 1, Triangle::pitch};
    const k_tile_view<V> finished{triangle.published[turn % 2][0], 1, warp_size + Triangle::padding};
#pragma unroll
    for (int step = 0; step < rows; step += Core::k) core.add_product(Core::read(elements, finished, step));
  }

  auto& published = triangle.published[warp % 2];
#pragma unroll
  for (int k = 0; k < rows; ++k) mine.slot(published, k) = values[k];
  triangle.take_sums(core);
#pragma unroll
  for (int k = 0; k < rows; ++k) values[k] = published[k][lane_id()];
  solves ? triangle.solve(warp, values) : triangle.multiply(warp, values);
#pragma unroll
  for (int k = 0; k < rows; ++k) {
    triangle.sums.sums[k][lane_id()] = values[k];
    if (solves) published[k][lane_id()] = values[k];
  }
  __syncwarp();
#pragma unroll
  for (int k = 0; k < rows; ++k) values[k] = mine.slot(triangle.sums.sums, k);
  if (threads_from(warp) > warp_size) device::named_barrier_arrive(warp, threads_from(warp));
  mine.visit([&](int k, T& element) { element = static_cast<T>(values[k]); });
}

}  // namespace device

template <class T, cuda_policy Policy>
std::int64_t small_triangle_rows(const Policy& /*policy*/) {
  using Triangle = typename device::small_triangle_config<Policy, T>::shared;
  int warps = Triangle::max_warps;
  while (warps > 1 && Triangle::bytes_for(warps) > static_cast<std::size_t>(device::shared_limit())) warps /= 2;
  return warps * Triangle::rows;
}

template <cuda_policy Policy, class T>
void apply_small_triangle(const Policy& policy, const triangular_system<T>& system, bool solves,
                          const triangle_batch& batching) {
  using Triangle = typename device::small_triangle_config<Policy, T>::shared;
  if (device::try_tiny_triangle(policy, system, solves, batching)) return;
  const auto warps = static_cast<int>(ceil_div(system.x.rows, Triangle::rows));
  device::launch(policy, device::small_trsm_or_trmm<Policy, T>,
                 {.blocks = batching.count * ceil_div(system.x.cols, device::warp_size),
                  .threads = warps * device::warp_size,
                  .shared_bytes = Triangle::bytes_for(warps),
                  .dependent_launch = true},
                 system, solves, batching);
}

}  // namespace weft::detail
