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
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/arch/special_registers.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>

namespace weft::detail::device {

// Whether the operand is MN-major, and its elements of each k make whole, aligned packets for vectorised loads.
template <class T>
__host__ __device__ bool has_mn_major_packets(matrix_ref<const T> operand) {
  return device::has_aligned_rows(operand.transposed()) && device::spans_whole_packets<T>(operand.rows);
}

// The same for pairs of 16-bit elements, the least that cp.async can copy.
template <class T>
__host__ __device__ bool has_mn_major_pairs(matrix_ref<const T> operand) {
  return operand.row_stride == 1 && reinterpret_cast<std::uintptr_t>(operand.data) % (2 * sizeof(T)) == 0 &&
         (operand.rows | operand.col_stride) % 2 == 0;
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

// Where the elements of one operand's k tile lie in shared memory.
template <class Tile, int Rows>
struct k_tile_layout {
  using T = typename Tile::element;

  __device__ static int row_pitch(bool is_k_major) { return is_k_major ? Tile::k + Tile::k_major_padding : 1; }
  __device__ static int k_pitch(bool is_k_major) { return is_k_major ? 1 : Rows + Tile::mn_major_padding; }

  __device__ static auto view(const T* k_tile, int row, bool is_k_major) {
    if constexpr (Tile::is_swizzled) {
      return swizzled_k_tile_view<T>{k_tile, row, is_k_major ? Tile::k : Rows, is_k_major};
    } else {
      return k_tile_view<T>{k_tile + row * row_pitch(is_k_major), row_pitch(is_k_major), k_pitch(is_k_major)};
    }
  }
};

// Starts to copy `Count` elements, `Bytes` at a time. They become zeros if they are not `in_bounds`.
template <class Tile, int Count, std::size_t Bytes, class T>
__device__ void copy_to_k_tile(T* slot, const T* from, bool in_bounds) {
#pragma unroll
  for (std::size_t byte = 0; byte < Count * sizeof(T); byte += Bytes) {
    device::cp_async_zfill<Bytes, Tile::caches_in_l1>(reinterpret_cast<std::byte*>(slot) + byte,
                                                      reinterpret_cast<const std::byte*>(from) + byte, in_bounds);
  }
}

// Out of bounds, a k tile is filled with zeros. With `PadWithElement` it is filled with the operand's first element, so
// that a semiring's operators see only real elements.
template <class Tile, int Rows, bool PadWithElement>
class k_tile_loader {
  using T = typename Tile::element;
  using layout = k_tile_layout<Tile, Rows>;
  static constexpr int packet_width = items_per_access(sizeof(T));
  static_assert(Tile::threads % Rows == 0 && Tile::threads % Tile::k == 0 &&
                Rows * Tile::k % (Tile::threads * packet_width) == 0);
  // A thread's packets must all have the same swizzle.
  static_assert(!Tile::is_swizzled || Tile::threads >= max(Rows, Tile::k, 32));

 public:
  __device__ k_tile_loader(matrix_ref<const T> operand, std::int64_t first_row, extent k_range) : first_(operand.data) {
    const bool is_k_major = (!Tile::only_packets || Tile::reads_either_layout) && operand.col_stride == 1;
    stays_k_major_ = Tile::reads_either_layout && is_k_major;
    const matrix_ref<const T> along_lines = is_k_major ? operand.transposed() : operand;
    if (Tile::only_packets || (is_k_major == stays_k_major_ && device::has_mn_major_packets(along_lines))) {
      width_ = packet_width;
    } else if (Tile::copies_pairs && device::has_mn_major_pairs(along_lines)) {
      width_ = 2;
    }
    const int first_item = thread_id() * width_;
    const int all_items = Tile::threads * width_;
    const int row = is_k_major ? first_item / Tile::k : first_item % Rows;
    const int k = is_k_major ? first_item % Tile::k : first_item / Rows;
    const int apart = is_k_major ? all_items / Tile::k : all_items / Rows;  // in rows if K-major, or else along k

    next_ = &operand(first_row + row, k_range.begin + k);
    to_next_copy_ = apart * (is_k_major ? operand.row_stride : operand.col_stride);
    to_next_k_tile_ = Tile::k * operand.col_stride;
    slot_ = row * layout::row_pitch(stays_k_major()) + k * layout::k_pitch(stays_k_major());
    to_next_slot_ = apart * (is_k_major ? layout::row_pitch(stays_k_major()) : layout::k_pitch(stays_k_major()));
    if constexpr (Tile::is_swizzled) {
      slot_ = swizzled_slot(first_item);
      to_next_slot_ = Tile::threads * packet_width;
    }

    const int rows_left = static_cast<int>(min<std::int64_t>(operand.rows - first_row, Rows)) - row;
    const auto copies_within = [&](int valid_k) {
      const int left = is_k_major ? (k < valid_k ? rows_left : 0) : (rows_left > 0 ? valid_k - k : 0);
      return (left + apart - 1) >> (__ffs(apart) - 1);
    };
    copies_ = copies_within(Tile::k);
    last_copies_ = copies_within(static_cast<int>((k_range.size() - 1) & (Tile::k - 1)) + 1);

    if (sizeof(T) < 4 && width_ == 1) {
#pragma unroll
      for (int ahead = 0; ahead < prefetched_k_tiles; ++ahead)
        prefetch(ahead, static_cast<int>(ceil_div(k_range.size(), Tile::k)));
    }
  }

  // Whether the k tile is K-major in shared memory.
  [[nodiscard]] __device__ bool stays_k_major() const { return Tile::reads_either_layout && stays_k_major_; }

  // `k_tiles_left` includes this one. Packets are predicated on it, and there is no branch, so that the compiler can
  // interleave them with the arithmetic.
  __device__ void load(T* k_tile, int k_tiles_left) {
    const int valid_copies = valid_copies_for(k_tiles_left);
    if (Tile::only_packets || (width_ == packet_width && (packet_width > 1 || is_aligned()))) {
      copy<packet_width, max_vector_bytes>(k_tile + slot_, valid_copies);
    } else if constexpr (sizeof(T) < 4) {
      if (!Tile::has_spare_registers || k_tiles_left > 0)
        Tile::copies_pairs&& width_ == 2 ? copy_pairs(k_tile, valid_copies)
                                         : copy_through_registers(k_tile, k_tiles_left);
    } else if (alignof(T) >= sizeof(T) || is_aligned()) {
      copy<1, sizeof(T)>(k_tile + slot_, valid_copies);
    } else {
      copy<1, min(alignof(T), sizeof(T))>(k_tile + slot_, valid_copies);
    }
    next_ += to_next_k_tile_;
  }

 private:
  static constexpr int items_per_thread = Rows * Tile::k / Tile::threads;
  static constexpr int prefetched_k_tiles = 2;

  // A complex number may be aligned only as its parts are.
  [[nodiscard]] __device__ bool is_aligned() const { return reinterpret_cast<std::uintptr_t>(next_) % sizeof(T) == 0; }

  [[nodiscard]] __device__ int valid_copies_for(int k_tiles_left) const {
    return k_tiles_left > 1 ? copies_ : k_tiles_left == 1 ? last_copies_ : 0;
  }

  [[nodiscard]] __device__ int swizzled_slot(unsigned offset) const {
    return static_cast<int>(stays_k_major() ? device::swizzled(offset, Tile::k) : device::swizzled(offset, Rows));
  }

  // The slot of this thread's copy `i` of `Width` elements. The swizzle repeats after a packet's worth of them. Callers
  // read `thread` anew each time, since slots that stayed in registers would spill.
  template <int Width>
  [[nodiscard]] __device__ int slot_of(unsigned thread, int i) const {
    constexpr int period = Tile::is_swizzled ? packet_width / Width : 1;
    return (Tile::is_swizzled ? swizzled_slot((thread + i % period * Tile::threads) * Width) : slot_) +
           i / period * to_next_slot_;
  }

  template <int Width, std::size_t Bytes>
  __device__ void copy(T* slot, int valid_copies) const {
#pragma unroll
    for (int i = 0; i < items_per_thread / Width; ++i) {
      const T* from = PadWithElement && i >= valid_copies ? first_ : next_ + i * to_next_copy_;
      device::copy_to_k_tile<Tile, Width, Bytes>(slot + i * to_next_slot_, from, PadWithElement || i < valid_copies);
    }
  }

  __device__ void copy_pairs(T* k_tile, int valid_copies) const {
    const unsigned thread = read_tid_x();
    const T* from = next_;
#pragma unroll
    for (int i = 0; i < items_per_thread / 2; ++i, from = device::opaque_address(from + to_next_copy_))
      device::copy_to_k_tile<Tile, 2, 2 * sizeof(T)>(k_tile + slot_of<2>(thread, i), from, i < valid_copies);
  }

  // cp.async cannot copy under 4 bytes. The thread waits for these loads, so they should find their elements in L2.
  __device__ void copy_through_registers(T* k_tile, int k_tiles_left) const {
    constexpr int batch = min(items_per_thread, Tile::has_spare_registers ? 32 : 16);
    static_assert(!Tile::is_swizzled || batch % packet_width == 0);
    const int valid_copies = valid_copies_for(k_tiles_left);
    prefetch(prefetched_k_tiles, k_tiles_left);
    const unsigned thread = read_tid_x();
    const T* from = next_;
#pragma unroll 1
    for (int first = 0; first < items_per_thread; first += batch) {
      T held[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, from = device::opaque_address(from + to_next_copy_))
        held[i] = i < valid_copies - first ? *from : T();
      T* const target = k_tile + first / (Tile::is_swizzled ? packet_width : 1) * to_next_slot_;
#pragma unroll
      for (int i = 0; i < batch; ++i) target[slot_of<1>(thread, i)] = held[i];
    }
  }

  // Neighbouring threads have neighbouring elements, so each prefetches only one in a sector's worth of its own.
  __device__ void prefetch(int ahead, int k_tiles_left) const {
    constexpr int per_sector = 32 / sizeof(T);
#pragma unroll
    for (int first = 0; first < items_per_thread && Tile::has_spare_registers; first += per_sector) {
      const auto i = static_cast<int>(first + read_tid_x() % per_sector);
      if (i < min(valid_copies_for(k_tiles_left - ahead), items_per_thread))
        device::prefetch_l2(next_ + ahead * to_next_k_tile_ + i * to_next_copy_);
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
  int width_ = 1;  // of each copy, in elements
  bool stays_k_major_ = false;
};

}  // namespace weft::detail::device
