// Loads one operand of the multistage GEMM into shared memory with cp.async, one k tile at a time.
//
// The loads are coalesced whether the operand is K-major or MN-major. In both layouts a thread's copies are a fixed
// distance apart, so the layout is a run-time value, and one kernel serves every layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>

namespace weft::detail::device {

// Whether the operand is MN-major, and its elements of each k make whole, aligned packets for vectorised loads.
template <class T>
__host__ __device__ bool has_mn_major_packets(matrix_ref<const T> operand) {
  return device::has_aligned_rows(operand.transposed()) && device::spans_whole_packets<T>(operand.rows);
}

// A k tile of one operand, in shared memory.
template <class T>
struct k_tile_view {
  const T* first;
  int row_pitch;
  int k_pitch;

  __device__ const T* operator()(int row, int k) const { return first + row * row_pitch + k * k_pitch; }
};

// Out of bounds, a k tile is filled with zeros. With `PadWithElement` it is filled with the operand's first element, so
// that a semiring's operators see only real elements.
template <class T, class Tile, int Rows, bool PadWithElement>
class k_tile_loader {
  static constexpr int packet_width = items_per_access(sizeof(T));
  static_assert(Tile::threads % Rows == 0 && Tile::threads % Tile::k == 0 &&
                Rows * Tile::k % (Tile::threads * packet_width) == 0);

 public:
  __device__ k_tile_loader(matrix_ref<const T> operand, std::int64_t first_row, extent k_range) : first_(operand.data) {
    const bool is_k_major = (!Tile::only_packets || Tile::reads_either_layout) && operand.col_stride == 1;
    stays_k_major_ = Tile::reads_either_layout && is_k_major;
    in_packets_ =
        Tile::only_packets || (is_k_major ? stays_k_major_ && device::has_mn_major_packets(operand.transposed())
                                          : device::has_mn_major_packets(operand));

    const int first_item = thread_id() * (in_packets_ ? packet_width : 1);
    const int all_items = Tile::threads * (in_packets_ ? packet_width : 1);
    const int row = is_k_major ? first_item / Tile::k : first_item % Rows;
    const int k = is_k_major ? first_item % Tile::k : first_item / Rows;
    const int apart = is_k_major ? all_items / Tile::k : all_items / Rows;  // in rows if K-major, or else along k
    next_ = &operand(first_row + row, k_range.begin + k);
    to_next_copy_ = apart * (is_k_major ? operand.row_stride : operand.col_stride);
    to_next_k_tile_ = Tile::k * operand.col_stride;
    slot_ = row * row_pitch() + k * k_pitch();
    to_next_slot_ = apart * (is_k_major ? row_pitch() : k_pitch());

    const int rows_left = static_cast<int>(min<std::int64_t>(operand.rows - first_row, Rows)) - row;
    const auto copies_within = [&](int valid_k) {
      const int left = is_k_major ? (k < valid_k ? rows_left : 0) : (rows_left > 0 ? valid_k - k : 0);
      return (left + apart - 1) >> (__ffs(apart) - 1);
    };
    copies_ = copies_within(Tile::k);
    last_copies_ = copies_within(static_cast<int>((k_range.size() - 1) & (Tile::k - 1)) + 1);
  }

  [[nodiscard]] __device__ k_tile_view<T> view(const T* k_tile, int row) const {
    return {k_tile + row * row_pitch(), row_pitch(), k_pitch()};
  }

  // `k_tiles_left` includes this one. The copies are predicated on it, and there is no branch, so that the compiler can
  // interleave them with the arithmetic.
  __device__ void load(T* k_tile, int k_tiles_left) {
    const int valid_copies = k_tiles_left > 1 ? copies_ : k_tiles_left == 1 ? last_copies_ : 0;
    if (Tile::only_packets || in_packets_) {
      copy<packet_width, max_vector_bytes>(k_tile + slot_, valid_copies);
    } else {
      // A complex number is aligned only as its parts are.
      copy<1, min(alignof(T), sizeof(T))>(k_tile + slot_, valid_copies);
    }
    next_ += to_next_k_tile_;
  }

 private:
  [[nodiscard]] __device__ int row_pitch() const {
    return Tile::reads_either_layout && stays_k_major_ ? Tile::k + Tile::k_major_padding : 1;
  }
  [[nodiscard]] __device__ int k_pitch() const {
    return Tile::reads_either_layout && stays_k_major_ ? 1 : Rows + Tile::mn_major_padding;
  }

  template <int Width, std::size_t Bytes>
  __device__ void copy(T* slot, int valid_copies) const {
#pragma unroll
    for (int i = 0; i < Rows * Tile::k / (Tile::threads * Width); ++i) {
      const T* from = PadWithElement && i >= valid_copies ? first_ : next_ + i * to_next_copy_;
#pragma unroll
      for (std::size_t byte = 0; byte < Width * sizeof(T); byte += Bytes) {
        device::cp_async_zfill<Bytes>(reinterpret_cast<std::byte*>(slot + i * to_next_slot_) + byte,
                                      reinterpret_cast<const std::byte*>(from) + byte,
                                      PadWithElement || i < valid_copies);
      }
    }
  }

  const T* first_;
  const T* next_ = nullptr;
  std::int64_t to_next_copy_ = 0;
  std::int64_t to_next_k_tile_ = 0;
  int slot_ = 0;
  int to_next_slot_ = 0;
  int copies_ = 0;
  int last_copies_ = 0;
  bool stays_k_major_ = false;  // whether the k tile is K-major in shared memory
  bool in_packets_ = false;
};

}  // namespace weft::detail::device
