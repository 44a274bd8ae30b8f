// Reads of PTX's special registers.
#pragma once

namespace weft::detail::device {

// Reads `threadIdx.x`. The read is volatile, so the compiler repeats it at each call and does not keep it in a
// register.
__device__ inline unsigned read_tid_x() {
  unsigned index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index < 1024);
  return index;
}

}  // namespace weft::detail::device
