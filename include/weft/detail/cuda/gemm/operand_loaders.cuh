// Loads both operands of the multistage GEMM. One of them may be a symmetric or Hermitian matrix of which one triangle
// is stored, and is then mirrored as it is loaded.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/gemm/k_tile_loader.cuh>
#include <weft/detail/cuda/gemm/tiled_output.cuh>

namespace weft::detail::device {

template <class Tile, bool PadWithElement, class Symmetry>
class operand_loaders {
  using T = typename Tile::element;

 public:
  __device__ operand_loaders(const gemm_operand<T>& a, const gemm_operand<T>& b, const work_tile& work,
                             none /*symmetry*/)
      : a_(a.at_batch(work.batch_index), work.top, work.k_range),
        b_(b.at_batch(work.batch_index), work.left, work.k_range) {}

  [[nodiscard]] __device__ bool a_stays_k_major() const { return a_.stays_k_major(); }
  [[nodiscard]] __device__ bool b_stays_k_major() const { return b_.stays_k_major(); }

  __device__ void load(typename Tile::stage& stage, int k_tiles_left) {
    a_.load(stage.a, k_tiles_left);
    b_.load(stage.b, k_tiles_left);
  }

  // The whole block calls this when the k tile of this index has arrived.
  __device__ void finish(typename Tile::stage& /*stage*/, int /*index*/) const {}

 private:
  k_tile_loader<Tile, Tile::rows, PadWithElement> a_;
  k_tile_loader<Tile, Tile::cols, PadWithElement> b_;
};

// The k tiles of a symmetric matrix, which are MN-major in shared memory. Its order must fit in an int.
template <class Tile>
class mirroring_loader {
  using T = typename Tile::element;
  using layout = k_tile_layout<Tile, Tile::rows>;

 public:
  // `matrix` must be aligned to the size of an element.
  __device__ mirroring_loader(matrix_ref<const T> matrix, bool is_upper, std::int64_t first_row, extent k_range)
      : lower_(is_upper ? matrix.transposed() : matrix),
        first_row_(static_cast<int>(first_row)),
        k_range_{static_cast<int>(k_range.begin), static_cast<int>(k_range.end)},
        next_k_(k_range_.begin) {}

  // Only a k tile that the diagonal crosses has elements on both sides of it.
  __device__ void load(T* k_tile) {
    const int first_side = next_k_ >= first_row_ + Tile::rows ? 1 : 0;
    const int last_side = next_k_ + Tile::k - 1 > first_row_ ? 1 : 0;
#pragma unroll 1
    for (int side = first_side; side <= last_side && next_k_ < k_range_.end; ++side) load_side(k_tile, side == 1);
    next_k_ += Tile::k;
  }

  // Conjugates the elements that were mirrored, and makes the diagonal real.
  __device__ void make_hermitian(T* k_tile, int index, bool is_upper) const {
    const int row = thread_id() % Tile::rows;
    const int first_diagonal = k_range_.begin + index * Tile::k - first_row_;
    if (is_upper ? first_diagonal >= Tile::rows : first_diagonal + Tile::k <= 0) return;
#pragma unroll
    for (int k = thread_id() / Tile::rows; k < Tile::k; k += Tile::threads / Tile::rows) {
      const int diagonal = first_diagonal + k - row;
      auto& im = k_tile[row + k * layout::k_pitch(false)].im;
      im = diagonal == 0 ? 0 : (diagonal > 0) != is_upper ? -im : im;
    }
    __syncthreads();
  }

 private:
  // Loads the elements above the diagonal, or else the others.
  __device__ void load_side(T* k_tile, bool is_above) const {
    const matrix_ref<const T> side = is_above ? lower_.transposed() : lower_;
    const bool is_k_major = side.col_stride == 1;
    cell at = is_k_major ? cell{thread_id() / Tile::k, thread_id() % Tile::k}
                         : cell{thread_id() % Tile::rows, thread_id() / Tile::rows};
    const cell step = is_k_major ? cell{Tile::threads / Tile::k, 0} : cell{0, Tile::threads / Tile::rows};
    T* slot = k_tile + at.row + at.col * layout::k_pitch(false);
    at = {first_row_ + at.row, next_k_ + at.col};
    const T* from = &side(at.row, at.col);
#pragma unroll
    for (int i = 0; i < Tile::rows * Tile::k / Tile::threads; ++i) {
      if ((at.col > at.row) == is_above)
        device::copy_to_k_tile<Tile, 1, sizeof(T)>(slot, from,
                                                   at.row < static_cast<int>(side.rows) && at.col < k_range_.end);
      at = {at.row + step.row, at.col + step.col};
      slot += step.row + step.col * layout::k_pitch(false);
      from = device::opaque_address(from + (step.row * side.row_stride + step.col * side.col_stride));
    }
  }

  matrix_ref<const T> lower_;  // its lower triangle is stored
  int first_row_;
  index_range<int> k_range_;
  int next_k_;
};

// The tile must be square, so that one kernel serves for a symmetric a and a symmetric b.
template <class Tile>
class operand_loaders<Tile, false, symmetric_operand> {
  using T = typename Tile::element;
  static_assert(Tile::rows == Tile::cols);

 public:
  __device__ operand_loaders(const gemm_operand<T>& a, const gemm_operand<T>& b, const work_tile& work,
                             symmetric_operand symmetry)
      : symmetry_(symmetry),
        symmetric_(symmetry.is_a ? a.matrix : b.matrix, symmetry.is_upper, symmetry.is_a ? work.top : work.left,
                   work.k_range),
        general_(symmetry.is_a ? b.matrix : a.matrix, symmetry.is_a ? work.left : work.top, work.k_range) {}

  [[nodiscard]] __device__ bool a_stays_k_major() const { return !symmetry_.is_a && general_.stays_k_major(); }
  [[nodiscard]] __device__ bool b_stays_k_major() const { return symmetry_.is_a && general_.stays_k_major(); }

  __device__ void load(typename Tile::stage& stage, int k_tiles_left) {
    symmetric_.load(symmetry_.is_a ? stage.a : stage.b);
    general_.load(symmetry_.is_a ? stage.b : stage.a, k_tiles_left);
  }

  __device__ void finish(typename Tile::stage& stage, int index) const {
    if constexpr (complex<T>) {
      if (symmetry_.is_hermitian)
        symmetric_.make_hermitian(symmetry_.is_a ? stage.a : stage.b, index, symmetry_.is_upper);
    }
  }

 private:
  symmetric_operand symmetry_;
  mirroring_loader<Tile> symmetric_;
  k_tile_loader<Tile, Tile::rows, false> general_;
};

}  // namespace weft::detail::device
