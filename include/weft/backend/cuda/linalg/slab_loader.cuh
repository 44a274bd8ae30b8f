// Streams one operand of a GEMM into shared memory, a slab of a few depth steps at a time.
//
// An operand is lines x depth: a's rows, or b's columns. In shared memory, neighbouring lines are always neighbours.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/packet.cuh>
#include <weft/backend/cuda/ptx.cuh>
#include <weft/backend/cuda/warp.cuh>
#include <weft/linalg/matrix_ref.hpp>

namespace weft::detail::device {

// How an operand lies in global memory.
enum class operand_form : std::uint8_t {
  along_depth,  // each line is contiguous, and is transposed as it is copied
  along_lines,  // each depth step is contiguous
  packets,      // the same, and made of whole, aligned packets
};

// The padding spreads a transposing copy over all banks, and keeps packets aligned.
template <class T, int Lines, int Depth>
using slab = T[Depth][Lines + 4];

template <class T, int Lines, int Depth, int Threads, operand_form Form>
class slab_loader {
 public:
  __device__ slab_loader(matrix_ref<const T> operand, std::int64_t first_line, std::int64_t first_step)
      : line_stride_(along_depth ? operand.row_stride : 1),
        step_stride_(along_depth ? 1 : operand.col_stride),
        next_(operand.data + (first_line + my_line()) * line_stride_ + (first_step + my_step()) * step_stride_),
        lines_left_(static_cast<int>(lesser<std::int64_t>(operand.rows - first_line, Lines)) - my_line()) {}

  // Lines past the operand's end are skipped: what lies in their place reaches only sums that are never stored.
  // `wanted` is a predicate and not a branch, so that the copies can mix with the multiply-adds.
  __device__ void load(slab<T, Lines, Depth>& target, bool wanted) {
    const int lines = wanted ? lines_left_ : 0;
    for_each_copy(target,
                  [&](T* to, const T* from, int line, int /*step*/) { copy_async<bytes>(to, from, line < lines); });
    next_ += Depth * step_stride_;
  }

  // Loads only `steps`, and fills the slab with zeros.
  __device__ void load_partial(slab<T, Lines, Depth>& target, int steps) {
    for_each_copy(target, [&](T* to, const T* from, int line, int step) {
      const bool inside = step + my_step() < steps;
      copy_async<bytes>(to, from, inside && line < lines_left_);
      if (!inside) *reinterpret_cast<word_t<bytes>*>(to) = {};
    });
    next_ += steps * step_stride_;
  }

 private:
  static constexpr bool along_depth = Form == operand_form::along_depth;
  static constexpr int width = Form == operand_form::packets ? items_per_access(sizeof(T)) : 1;
  static constexpr std::size_t bytes = width * sizeof(T);

  // Neighbouring threads read neighbouring addresses: 8 depth steps, or a warp's width of lines.
  static constexpr int steps_at_once = along_depth ? 8 : Threads / warp_size;
  static constexpr int threads_per_step = Threads / steps_at_once;
  static_assert(Depth % steps_at_once == 0 && Lines % (threads_per_step * width) == 0);

  __device__ static int my_step() { return along_depth ? thread_id() % steps_at_once : thread_id() / threads_per_step; }
  __device__ static int my_line() {
    return along_depth ? thread_id() / steps_at_once : thread_id() % threads_per_step * width;
  }

  template <class Visit>
  __device__ void for_each_copy(slab<T, Lines, Depth>& target, Visit visit) const {
#pragma unroll
    for (int line = 0; line < Lines; line += threads_per_step * width) {
#pragma unroll
      for (int step = 0; step < Depth; step += steps_at_once) {
        visit(&target[my_step() + step][my_line() + line], next_ + line * line_stride_ + step * step_stride_, line,
              step);
      }
    }
  }

  std::int64_t line_stride_;
  std::int64_t step_stride_;
  const T* next_;
  int lines_left_;
};

}  // namespace weft::detail::device
