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
#include <weft/detail/cuda/gemm/output_window.cuh>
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

// Where an element of 16 bits lies in a swizzled k tile, whose lines have `pitch` elements. An XOR permutes each line's
// packets, so that ldmatrix reads eight lines without bank conflicts. Padding would do that too, but cp.async fetches
// twice from L2 for a line that straddles 128 bytes of shared memory.
__host__ __device__ constexpr unsigned swizzled(unsigned offset, unsigned pitch) {
  return offset ^ (offset / max(pitch, 64U) % min(pitch / 8, 8U) * 8);
}

// A swizzled k tile, from `first_row` on. Its lines are rows if it is K-major.
template <class T>
struct swizzled_k_tile_view {
  const T* first;
  int first_row;
  int pitch;
  bool is_k_major;

  // The element at `in_lane` + `step`. A step is a multiple of 16 along both sides, and shares no bit with the rest, so
  // the swizzle is computed only once for all steps.
  __device__ const T* operator()(cell in_lane, cell step) const {
    const int row = first_row + in_lane.row;
    const unsigned start = device::swizzled(is_k_major ? row * pitch + in_lane.col : in_lane.col * pitch + row, pitch);
    return first + (start ^ (is_k_major ? step.col : step.row)) + (is_k_major ? step.row : step.col) * pitch;
  }
};

// Out of bounds, a k tile is filled with zeros. With `PadWithElement` it is filled with the operand's first element, so
// that a semiring's operators see only real elements.
template <class T, class Tile, int Rows, bool PadWithElement>
class k_tile_loader {
  static constexpr int packet_width = items_per_access(sizeof(T));
  static_assert(Tile::threads % Rows == 0 && Tile::threads % Tile::k == 0 &&
                Rows * Tile::k % (Tile::threads * packet_width) == 0);
  // A thread's packets must all have the same swizzle.
  static_assert(!Tile::is_swizzled || Tile::threads >= max(Rows, Tile::k, 32));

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
    slot_ = row * row_pitch(stays_k_major()) + k * k_pitch(stays_k_major());
    to_next_slot_ = apart * (is_k_major ? row_pitch(stays_k_major()) : k_pitch(stays_k_major()));
    if constexpr (Tile::is_swizzled) {
      slot_ = static_cast<int>(is_k_major ? device::swizzled(first_item, Tile::k) : device::swizzled(first_item, Rows));
      to_next_slot_ = Tile::threads * packet_width;
    }

    const int rows_left = static_cast<int>(min<std::int64_t>(operand.rows - first_row, Rows)) - row;
    const auto copies_within = [&](int valid_k) {
      const int left = is_k_major ? (k < valid_k ? rows_left : 0) : (rows_left > 0 ? valid_k - k : 0);
      return (left + apart - 1) >> (__ffs(apart) - 1);
    };
    copies_ = copies_within(Tile::k);
    last_copies_ = copies_within(static_cast<int>((k_range.size() - 1) & (Tile::k - 1)) + 1);
  }

  [[nodiscard]] __device__ bool stays_k_major() const { return Tile::reads_either_layout && stays_k_major_; }

  // The caller passes `stays_k_major()` back, as a constant if it can.
  __device__ static auto view(const T* k_tile, int row, bool is_k_major) {
    if constexpr (Tile::is_swizzled) {
      return swizzled_k_tile_view<T>{k_tile, row, is_k_major ? Tile::k : Rows, is_k_major};
    } else {
      return k_tile_view<T>{k_tile + row * row_pitch(is_k_major), row_pitch(is_k_major), k_pitch(is_k_major)};
    }
  }

  // `k_tiles_left` includes this one. The copies are predicated on it, and there is no branch, so that the compiler can
  // interleave them with the arithmetic.
  __device__ void load(T* k_tile, int k_tiles_left) {
    const int valid_copies = k_tiles_left > 1 ? copies_ : k_tiles_left == 1 ? last_copies_ : 0;
    if (Tile::only_packets || in_packets_) {
      copy<packet_width, max_vector_bytes>(k_tile + slot_, valid_copies);
    } else if constexpr (sizeof(T) < 4) {
      copy_through_registers(k_tile, valid_copies);
    } else {
      // A complex number is aligned only as its parts are.
      copy<1, min(alignof(T), sizeof(T))>(k_tile + slot_, valid_copies);
    }
    next_ += to_next_k_tile_;
  }

 private:
  __device__ static int row_pitch(bool is_k_major) { return is_k_major ? Tile::k + Tile::k_major_padding : 1; }
  __device__ static int k_pitch(bool is_k_major) { return is_k_major ? 1 : Rows + Tile::mn_major_padding; }

  template <int Width, std::size_t Bytes>
  __device__ void copy(T* slot, int valid_copies) const {
#pragma unroll
    for (int i = 0; i < Rows * Tile::k / (Tile::threads * Width); ++i) {
      const T* from = PadWithElement && i >= valid_copies ? first_ : next_ + i * to_next_copy_;
#pragma unroll
      for (std::size_t byte = 0; byte < Width * sizeof(T); byte += Bytes) {
        device::cp_async_zfill<Bytes, Tile::caches_in_l1>(reinterpret_cast<std::byte*>(slot + i * to_next_slot_) + byte,
                                                          reinterpret_cast<const std::byte*>(from) + byte,
                                                          PadWithElement || i < valid_copies);
      }
    }
  }

  // cp.async cannot copy under 4 bytes.
  __device__ void copy_through_registers(T* k_tile, int valid_copies) const {
    constexpr int copies = Rows * Tile::k / Tile::threads;
    constexpr int batch = min(copies, 16);
    static_assert(!Tile::is_swizzled || batch % packet_width == 0);
    // The swizzle repeats after as many copies as a packet has elements.
    constexpr int period = Tile::is_swizzled ? packet_width : 1;
    const auto slot_in_period = [&](int i) -> int {
      if (!Tile::is_swizzled) return slot_;
      const unsigned offset = thread_id() + i * Tile::threads;
      return stays_k_major() ? device::swizzled(offset, Tile::k) : device::swizzled(offset, Rows);
    };
    const T* from = next_;
#pragma unroll 1
    for (int first = 0; first < copies; first += batch) {
      T held[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, from = device::opaque_address(from + to_next_copy_))
        held[i] = i < valid_copies - first ? *from : T();
#pragma unroll
      for (int i = 0; i < batch; ++i)
        k_tile[slot_in_period(i % period) + (first + i) / period * to_next_slot_] = held[i];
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
