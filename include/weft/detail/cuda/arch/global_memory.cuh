// Loads, stores and prefetches of global memory that CUDA C++ cannot express: memory orders, cache operators and fixed
// widths.
#pragma once

#include <weft/common/number_traits.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail::device {

// The built-in type that moves `Bytes` in one load or store.
template <std::size_t Bytes>
using word_t = std::conditional_t<Bytes == 16, uint4, unsigned_t<Bytes>>;

// Relaxed loads and stores at GPU scope, for words that one block writes while others poll them. Callers keep a flag in
// the same word as its data, so they need no fence.
__device__ inline std::uint64_t load_relaxed(const std::uint64_t* address) {
  std::uint64_t word = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
  return word;
}

__device__ inline void store_relaxed(std::uint64_t* address, std::uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(address), "l"(word) : "memory");
}

__device__ inline unsigned load_relaxed(const unsigned* address) {
  unsigned word = 0;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
  return word;
}

__device__ inline void store_relaxed(unsigned* address, unsigned word) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" : : "l"(address), "r"(word) : "memory");
}

// An acquire load at GPU scope: whatever was written before the word was released is visible after this reads it.
__device__ inline unsigned load_acquire(const unsigned* address) {
  unsigned word = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
  return word;
}

// A store and an atomic addition at GPU scope that release whatever was read or written before them.
__device__ inline void store_release(unsigned* address, unsigned word) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" : : "l"(address), "r"(word) : "memory");
}

__device__ inline void add_release(unsigned* address, unsigned amount) {
  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" : : "l"(address), "r"(amount) : "memory");
}

// An atomic addition at GPU scope that both releases and acquires. Returns the old value.
__device__ inline unsigned fetch_add_acq_rel(unsigned* address, unsigned amount) {
  unsigned old = 0;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], %2;" : "=r"(old) : "l"(address), "r"(amount) : "memory");
  return old;
}

// One vectorised store of `Count` 32-bit words. The compiler would split a store written in C++, to share its code with
// nearby stores of single items.
template <int Count>
__device__ void store_words(void* address, const std::uint32_t* words) {
  static_assert(Count == 2 || Count == 4);
  if constexpr (Count == 2) {  // NOLINT(bugprone-branch-clone): it does not look inside asm
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" : : "l"(address), "r"(words[0]), "r"(words[1]) : "memory");
  } else {
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(address), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
  }
}

// Loads and stores with the streaming cache operator `.cs`, for data that will not be needed again soon. L2 evicts it
// first. These use PTX because Clang lacks `__stcs`, and `__ldcs` for `unsigned long`.
template <std::unsigned_integral T>
__device__ T load_streaming(const T* address) {
  std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t> word = 0;
  if constexpr (sizeof(T) == 8) {  // NOLINT(bugprone-branch-clone)
    asm volatile("ld.global.cs.u64 %0, [%1];" : "=l"(word) : "l"(address));
  } else {
    asm volatile("ld.global.cs.u%2 %0, [%1];" : "=r"(word) : "l"(address), "n"(8 * sizeof(T)));
  }
  return static_cast<T>(word);
}

template <std::unsigned_integral T>
__device__ void store_streaming(T* address, T word) {
  if constexpr (sizeof(T) == 8) {  // NOLINT(bugprone-branch-clone)
    asm volatile("st.global.cs.u64 [%0], %1;" : : "l"(address), "l"(word) : "memory");
  } else {
    asm volatile("st.global.cs.u%2 [%0], %1;" : : "l"(address), "r"(unsigned{word}), "n"(8 * sizeof(T)) : "memory");
  }
}

// Returns a count unchanged, but hides it from the compiler. That would otherwise merge each conditional load with its
// use under the same condition, so that the thread waits for one load after another.
__device__ inline int opaque_count(int count) {
  asm("" : "+r"(count));
  return count;
}

// Returns a global address unchanged, but hides how it was computed. The compiler then keeps it in registers, and does
// not recompute it from its parts at each use.
template <class T>
__device__ T* opaque_address(T* address) {
  const void* hidden = address;  // with a pointer to a struct of bytes, nvcc 13.0 generates invalid code
  asm("" : "+l"(hidden));
  __builtin_assume(::__isGlobal(hidden));
  return static_cast<T*>(const_cast<void*>(hidden));
}

// The same, but the address is also computed here, and not later where it is used.
template <class T>
__device__ T* address_computed_here(T* address) {
  const void* hidden = address;
  asm volatile("" : "+l"(hidden));
  __builtin_assume(::__isGlobal(hidden));
  return static_cast<T*>(const_cast<void*>(hidden));
}

__device__ inline void prefetch_l2(const void* global) { asm volatile("prefetch.global.L2 [%0];" : : "l"(global)); }

#if __CUDA_ARCH__ >= 900
// Prefetches global memory into L2. The address and the size must be multiples of 16.
__device__ inline void cp_async_bulk_prefetch_l2(const void* global, unsigned bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(global), "r"(bytes));
}
#else
__device__ inline void cp_async_bulk_prefetch_l2(const void* /*global*/, unsigned /*bytes*/) {}
#endif

}  // namespace weft::detail::device
