// `cp.async`: asynchronous copies from global to shared memory that bypass registers. Before sm_80, the same functions
// copy synchronously.
#pragma once

#include <cstddef>
#include <weft/detail/cuda/arch/global_memory.cuh>

namespace weft::detail::device {

// Converts a generic pointer to the 32-bit shared memory address that PTX instructions take.
__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

#if __CUDA_ARCH__ >= 800
// Starts a copy of 4, 8 or 16 bytes from global to shared memory, if `predicate` is true.
template <std::size_t Bytes>
__device__ void cp_async(void* shared, const void* global, bool predicate = true) {
  const unsigned target = shared_address(shared);
  if constexpr (Bytes == 16) {  // only this size can bypass L1
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(predicate)));
  } else {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(predicate)), "n"(Bytes));
  }
}

// Starts a copy of 4, 8 or 16 bytes from global to shared memory. If `in_bounds` is false, it reads nothing and fills
// the target with zeros.
template <std::size_t Bytes, bool CachesInL1 = false>
__device__ void cp_async_zfill(void* shared, const void* global, bool in_bounds) {
  const unsigned target = shared_address(shared);
  if constexpr (Bytes == 16 && !CachesInL1) {
    asm volatile("{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(in_bounds)));
  } else {
    asm volatile("{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], %3, p; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(in_bounds)), "n"(Bytes));
  }
}

// Puts the copies that this thread has started since its last commit into one group.
__device__ inline void cp_async_commit_group() { asm volatile("cp.async.commit_group;" : : : "memory"); }

// Waits until at most `Pending` of this thread's groups are unfinished.
template <int Pending>
__device__ void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
}
#else
template <std::size_t Bytes>
__device__ void cp_async(void* shared, const void* global, bool predicate = true) {
  if (predicate) *static_cast<word_t<Bytes>*>(shared) = *static_cast<const word_t<Bytes>*>(global);
}

template <std::size_t Bytes, bool CachesInL1 = false>
__device__ void cp_async_zfill(void* shared, const void* global, bool in_bounds) {
  *static_cast<word_t<Bytes>*>(shared) = in_bounds ? *static_cast<const word_t<Bytes>*>(global) : word_t<Bytes>();
}

__device__ inline void cp_async_commit_group() {}

template <int Pending>
__device__ void cp_async_wait_group() {}
#endif

// Waits for all the copies and stores of the whole block.
__device__ inline void finish_staging() {
  cp_async_commit_group();
  cp_async_wait_group<0>();
  __syncthreads();
}

}  // namespace weft::detail::device
