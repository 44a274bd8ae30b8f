// Programmatic dependent launch (PDL), which overlaps the start of a kernel with the end of the one before it:
// `griddepcontrol`. Before sm_90 kernels do not overlap, and these functions do nothing.
#pragma once

namespace weft::detail::device {

#if __CUDA_ARCH__ >= 900
// Lets the stream's next kernel start while this one runs, if that one is a dependent launch.
__device__ inline void pdl_launch_dependents() { asm volatile("griddepcontrol.launch_dependents;"); }

// Waits until the stream's previous kernel has finished and its writes are visible.
__device__ inline void pdl_wait() { asm volatile("griddepcontrol.wait;" : : : "memory"); }
#else
__device__ inline void pdl_launch_dependents() {}
__device__ inline void pdl_wait() {}
#endif

}  // namespace weft::detail::device
