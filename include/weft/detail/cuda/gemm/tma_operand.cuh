// An operand of the sm90 GEMM, as TMA sees it.
//
// One tensor map serves a batch of pointers too. Its third and fourth dimensions then span the address space in steps
// of 16 bytes, so a matrix's address gives its coordinates there.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/arch/tma.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>

namespace weft::detail::device {

// Where the address space starts for that tensor map, which must not be at null.
inline constexpr std::uintptr_t first_tma_address = 256;

// The last two coordinates of one matrix.
struct tma_plane {
  int low;
  int high;
};

template <class T>
struct tma_operand {
  CUtensorMap map;
  bool is_transposed;  // MN-major, and not K-major
  int box_lines;
  gemm_operand<T> source;

  // A k tile is a series of *lines* in shared memory: the operand's rows, or if it is transposed, a TMA tile of values
  // of k for each 64 rows. Returns how many are loaded for `count` rows from `first` on. Boxes that lie wholly past the
  // last row are left out, as their products are not stored. For such a box TMA reads the tensor map's first address,
  // which all blocks would contend for, and which a batch of pointers does not have.
  [[nodiscard]] __device__ int lines_within(std::int64_t first, int count) const {
    const auto rows = static_cast<int>(clamp<std::int64_t>(source.matrix.rows - first, 0, count));
    const int multiple = is_transposed ? tma_tile_rows : box_lines;
    return rows <= multiple ? (rows > 0 ? multiple : 0) : (rows + multiple - 1) & -multiple;
  }

  [[nodiscard]] __device__ tma_plane plane_of(std::int64_t index) const {
    if (source.batching.pointers == nullptr) return {source.batching.stride == 0 ? 0 : static_cast<int>(index), 0};
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(source.at_batch(index).data) - first_tma_address;
    return {static_cast<int>(static_cast<std::uint32_t>(offset) / max_vector_bytes), static_cast<int>(offset >> 32)};
  }

  // Of the box that starts at `line` of the k tile at (`row`, `k`).
  [[nodiscard]] __device__ int4 coordinates(int row, int k, int line, tma_plane plane, int part) const {
    const int along_k = line & (tma_tile_rows - 1);
    return {is_transposed ? row + line - along_k : k, is_transposed ? k + along_k : row + line, plane.low + part,
            plane.high};
  }

  // `Threads` threads store the tile as TMA would a K-major one.
  template <int Threads>
  __device__ void load_by_threads(std::byte* tma_tiles, std::int64_t batch_index, output_tile tile) const {
    constexpr int per_packet = max_vector_bytes / sizeof(T);
    const matrix_ref<const T> matrix = source.at_batch(batch_index);
    const int packets_across = tile.cols / per_packet;
#pragma unroll 1
    for (int i = thread_id(); i < tile.rows * packets_across; i += Threads) {
      const cell at = is_transposed ? cell{i % tile.rows, i / tile.rows} : cell{i / packets_across, i % packets_across};
      const std::int64_t k = tile.left + at.col * per_packet;
      const T* element = &matrix(tile.top + at.row, k);
      const auto valid =
          static_cast<int>(tile.top + at.row < matrix.rows ? min<std::int64_t>(matrix.cols - k, per_packet) : 0);
      packet<T, per_packet> items;
#pragma unroll
      for (int item = 0; item < per_packet; ++item, element = device::opaque_address(element + matrix.col_stride)) {
        items.set(item, item < valid ? *element : T());
      }
      items.store(reinterpret_cast<T*>(tma_tiles + at.row * tma_row_bytes + (at.col ^ at.row % 8) * max_vector_bytes));
    }
  }
};

// TMA coordinates have 32 bits.
inline bool fits_tma_coordinates(std::int64_t rows, std::int64_t cols, std::int64_t k, std::int64_t batch_count) {
  return max(rows, cols, k, 2 * batch_count) < std::numeric_limits<int>::max() - 1024;
}

// Whether TMA can load the operand without packing. wgmma takes MN-major operands only of half types, and only
// those have a path for pointers that are misaligned.
template <class T>
bool can_load_by_tma(const gemm_operand<T>& operand) {
  const auto has_tma_rows = [](matrix_ref<const T> matrix) {
    return device::has_aligned_rows(matrix) && (matrix.rows == 1 || matrix.row_stride >= matrix.cols);
  };
  return (short_float<T> || operand.batching.pointers == nullptr) && operand.batching.stride >= 0 &&
         device::spans_whole_packets<T>(operand.batching.stride) &&
         (has_tma_rows(operand.matrix) ||
          (short_float<T> && operand.matrix.col_stride != 1 && has_tma_rows(operand.matrix.transposed())));
}

// `lines_per_block` is a block's share of a k tile's lines. An operand that `is_read_once` streams from memory, which
// is faster in longer pieces.
template <int Parts, class T>
tma_operand<T> make_tma_operand(const gemm_operand<T>& operand, std::int64_t batch_count, int lines_per_block,
                                bool is_read_once) {
  constexpr cuuint64_t low_addresses = cuuint64_t{1} << 32;
  const bool is_transposed = operand.matrix.col_stride != 1;
  const matrix_ref<const T> stored = is_transposed ? operand.matrix.transposed() : operand.matrix;
  const auto as_size = [](std::int64_t size) { return static_cast<cuuint64_t>(size); };
  const std::int64_t pitch = stored.rows == 1 ? round_up(stored.cols, max_vector_bytes) : stored.row_stride;
  const std::int64_t plane = Parts == 2 || operand.is_shared() ? pitch * stored.rows : operand.batching.stride;
  tma_array array{
      stored.data,
      sizeof(T) == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
      : sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                       : CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
      sizeof(T),
      {as_size(stored.cols), as_size(stored.rows), as_size(Parts * (operand.is_shared() ? 1 : batch_count)), 1},
      {as_size(pitch) * sizeof(T), as_size(plane) * sizeof(T), low_addresses}};
  if (operand.batching.pointers != nullptr) {
    array.data = reinterpret_cast<const void*>(first_tma_address);  // NOLINT(performance-no-int-to-ptr)
    array.sizes[2] = low_addresses / max_vector_bytes;
    array.strides[1] = max_vector_bytes;
    array.sizes[3] = std::numeric_limits<int>::max();
  }
  // Rows out of bounds take TMA as long as real ones. Only those along k are needed, as zeros, and a batch of pointers
  // can have those only in a box that starts within bounds.
  const bool needs_whole_tiles = is_transposed && operand.batching.pointers != nullptr;
  const auto share = static_cast<int>(std::bit_floor(static_cast<unsigned>(lines_per_block)));
  const int most = needs_whole_tiles ? tma_tile_rows : min(share, tma_tile_rows);
  const auto box_lines = static_cast<int>(is_transposed ? most : min<std::int64_t>(stored.rows, most));
  const bool has_long_rows = !is_transposed && stored.cols * sizeof(T) >= 8 * tma_row_bytes;
  return {make_tensor_map(array, box_lines, is_read_once && has_long_rows), is_transposed, box_lines, operand};
}

}  // namespace weft::detail::device
