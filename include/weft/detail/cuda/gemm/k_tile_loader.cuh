// Streams one operand of a product into shared memory, a slab of a few steps of depth at a time.
//
// Neighbouring threads read neighbouring addresses, whichever way the operand runs. Each thread's copies are a fixed
// distance apart, so that way is only data, and one piece of code serves every layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/alignment.cuh>

namespace weft::detail::device {

// Whether each step of depth is made of whole, aligned packets.
template <class T>
__host__ __device__ bool is_in_packets(matrix_ref<const T> operand) {
  return device::has_aligned_rows(operand.transposed()) && device::spans_whole_packets<T>(operand.rows);
}

template <class T>
struct slab_view {
  const T* first;
  int line_pitch;
  int step_pitch;

  __device__ const T* operator()(int line, int step) const { return first + line * line_pitch + step * step_pitch; }
};

// Zeros fill a slab past the operand's ends. With `RealLines`, its first element does.
template <class T, class Tile, int Lines, bool RealLines>
class slab_loader {
  static constexpr int packet_width = items_per_access(sizeof(T));
  static_assert(Tile::threads % Lines == 0 && Tile::threads % Tile::depth == 0 &&
                Lines * Tile::depth % (Tile::threads * packet_width) == 0);

 public:
  __device__ slab_loader(matrix_ref<const T> operand, std::int64_t first_line, extent steps) : first_(operand.data) {
    const bool along_depth = (!Tile::only_packets || Tile::takes_either_order) && operand.col_stride == 1;
    keeps_lines_ = Tile::takes_either_order && along_depth;
    in_packets_ = Tile::only_packets || (along_depth ? keeps_lines_ && device::is_in_packets(operand.transposed())
                                                     : device::is_in_packets(operand));

    const int first_item = thread_id() * (in_packets_ ? packet_width : 1);
    const int all_items = Tile::threads * (in_packets_ ? packet_width : 1);
    const int line = along_depth ? first_item / Tile::depth : first_item % Lines;
    const int step = along_depth ? first_item % Tile::depth : first_item / Lines;
    const int apart = along_depth ? all_items / Tile::depth : all_items / Lines;  // in lines or in steps
    next_ = &operand(first_line + line, steps.begin + step);
    to_next_copy_ = apart * (along_depth ? operand.row_stride : operand.col_stride);
    to_next_slab_ = Tile::depth * operand.col_stride;
    slot_ = line * line_pitch() + step * step_pitch();
    to_next_slot_ = apart * (along_depth ? line_pitch() : step_pitch());

    const int lines_left = static_cast<int>(min<std::int64_t>(operand.rows - first_line, Lines)) - line;
    const auto copies_within = [&](int depth) {
      const int left = along_depth ? (step < depth ? lines_left : 0) : (lines_left > 0 ? depth - step : 0);
      return (left + apart - 1) >> (__ffs(apart) - 1);
    };
    copies_ = copies_within(Tile::depth);
    last_copies_ = copies_within(static_cast<int>((steps.size() - 1) & (Tile::depth - 1)) + 1);
  }

  [[nodiscard]] __device__ slab_view<T> view(const T* slab, int line) const {
    return {slab + line * line_pitch(), line_pitch(), step_pitch()};
  }

  // `slabs_left` counts this one. There is no branch on it, so that the copies can mix with the multiply-adds.
  __device__ void load(T* slab, int slabs_left) {
    const int real_copies = slabs_left > 1 ? copies_ : slabs_left == 1 ? last_copies_ : 0;
    if (Tile::only_packets || in_packets_) {
      copy<packet_width, widest_access>(slab + slot_, real_copies);
    } else {
      copy<1, min(alignof(T), sizeof(T))>(slab + slot_,
                                          real_copies);  // a complex number is aligned as its parts are
    }
    next_ += to_next_slab_;
  }

 private:
  [[nodiscard]] __device__ int line_pitch() const {
    return Tile::takes_either_order && keeps_lines_ ? Tile::depth + Tile::line_padding : 1;
  }
  [[nodiscard]] __device__ int step_pitch() const {
    return Tile::takes_either_order && keeps_lines_ ? 1 : Lines + Tile::step_padding;
  }

  template <int Width, std::size_t Bytes>
  __device__ void copy(T* slot, int real_copies) const {
#pragma unroll
    for (int i = 0; i < Lines * Tile::depth / (Tile::threads * Width); ++i) {
      const T* from = RealLines && i >= real_copies ? first_ : next_ + i * to_next_copy_;
#pragma unroll
      for (std::size_t byte = 0; byte < Width * sizeof(T); byte += Bytes) {
        device::copy_or_clear_async<Bytes>(reinterpret_cast<std::byte*>(slot + i * to_next_slot_) + byte,
                                           reinterpret_cast<const std::byte*>(from) + byte,
                                           RealLines || i < real_copies);
      }
    }
  }

  const T* first_;
  const T* next_ = nullptr;
  std::int64_t to_next_copy_ = 0;
  std::int64_t to_next_slab_ = 0;
  int slot_ = 0;
  int to_next_slot_ = 0;
  int copies_ = 0;
  int last_copies_ = 0;
  bool keeps_lines_ = false;  // whether a line stays contiguous in the slab
  bool in_packets_ = false;
};

}  // namespace weft::detail::device
