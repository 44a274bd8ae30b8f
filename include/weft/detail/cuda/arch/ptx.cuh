// The instructions that CUDA C++ has no name for. Each has a plain twin for the architectures that lack it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/common/number_traits.hpp>

namespace weft::detail::device {

#ifdef __CUDA_ARCH__
inline constexpr int this_architecture = __CUDA_ARCH__;
#else
inline constexpr int this_architecture = 900;  // the host's pass only checks device code
#endif

template <std::size_t Bytes>
using word_t = std::conditional_t<Bytes == 16, uint4, unsigned_t<Bytes>>;

// Words that blocks poll. A flag travels in the same word as its data, so no fence is needed.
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

// One store to global memory. The compiler would split a plain one, to share its code with stores of single items.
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

// For words of global memory that will not be needed again soon, which L2 then drops first.
// Clang lacks `__stcs`, and `__ldcs` for `unsigned long`.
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

// One of a block's 16 barriers, for `threads` in whole warps. A warp that only writes may pass without waiting.
__device__ inline void wait_at_barrier(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" : : "r"(barrier), "r"(threads) : "memory");
}
__device__ inline void pass_barrier(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" : : "r"(barrier), "r"(threads) : "memory");
}

// threadIdx.x, read anew at each call.
__device__ inline unsigned read_thread_index() {
  unsigned index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index < 1024);
  return index;
}

// An address in global memory, which the compiler will not work out again from its parts.
template <class T>
__device__ T* as_it_stands(T* address) {
  asm("" : "+l"(address));
  __builtin_assume(::__isGlobal(address));
  return address;
}

// The lanes of the warp whose `value` has the same `Bit` as this lane's. Written in C++, this takes twice the
// instructions. It complements by a multiply-add, whose unit is otherwise idle, with a -1 that the compiler cannot see.
template <unsigned Bit>
__device__ unsigned lanes_agreeing_on(unsigned value) {
  unsigned lanes = 0;
  asm volatile(
      "{ .reg .pred set;\n"
      "  and.b32 %0, %1, %2;\n"
      "  setp.ne.u32 set, %0, 0;\n"
      "  vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
      "  @!set mad.lo.s32 %0, %0, %3, %3; }"
      : "=r"(lanes)
      : "r"(value), "n"(1U << Bit), "r"(-static_cast<int>(blockDim.y)));
  return lanes;
}

__device__ inline unsigned and3(unsigned a, unsigned b, unsigned c) {
  unsigned all = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0x80;" : "=r"(all) : "r"(a), "r"(b), "r"(c));
  return all;
}

// if (a >= b) sum += step, as a predicated addition. The compiler would select and then add.
__device__ inline void add_if_at_least(unsigned& sum, unsigned step, std::uint32_t a, std::uint32_t b) {
  asm("{ .reg .pred p; setp.ge.u32 p, %2, %3; @p add.u32 %0, %0, %1; }" : "+r"(sum) : "r"(step), "r"(a), "r"(b));
}

__device__ inline void add_if_at_least(unsigned& sum, unsigned step, std::uint64_t a, std::uint64_t b) {
  asm("{ .reg .pred p; setp.ge.u64 p, %2, %3; @p add.u32 %0, %0, %1; }" : "+r"(sum) : "r"(step), "l"(a), "l"(b));
}

// Whatever was written before this value was released is visible after it is read.
__device__ inline unsigned load_acquire(const unsigned* address) {
  unsigned word = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
  return word;
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

#if __CUDA_ARCH__ >= 800
// Starts a copy of 4, 8 or 16 bytes from global to shared memory, if `wanted`.
template <std::size_t Bytes>
__device__ void copy_async(void* shared, const void* global, bool wanted = true) {
  const unsigned target = shared_address(shared);
  if constexpr (Bytes == 16) {  // only this size can bypass L1
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(wanted)));
  } else {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(wanted)), "n"(Bytes));
  }
}

// The same, but zeros arrive unless it is `real`.
template <std::size_t Bytes>
__device__ void copy_or_clear_async(void* shared, const void* global, bool real) {
  const unsigned target = shared_address(shared);
  if constexpr (Bytes == 16) {
    asm volatile("{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(real)));
  } else {
    asm volatile("{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], %3, p; }"
                 :
                 : "r"(target), "l"(global), "r"(static_cast<int>(real)), "n"(Bytes));
  }
}

// Closes this thread's current group of copies.
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" : : : "memory"); }

// Waits until at most `Pending` of this thread's groups are unfinished.
template <int Pending>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
}
#else
template <std::size_t Bytes>
__device__ void copy_async(void* shared, const void* global, bool wanted = true) {
  if (wanted) *static_cast<word_t<Bytes>*>(shared) = *static_cast<const word_t<Bytes>*>(global);
}

template <std::size_t Bytes>
__device__ void copy_or_clear_async(void* shared, const void* global, bool real) {
  *static_cast<word_t<Bytes>*>(shared) = real ? *static_cast<const word_t<Bytes>*>(global) : word_t<Bytes>();
}

__device__ inline void commit_copies() {}

template <int Pending>
__device__ void await_copies() {}
#endif

#if __CUDA_ARCH__ >= 900
// Asks L2 to fetch whole 16-byte words, from an address aligned to them.
__device__ inline void prefetch(const void* global, unsigned bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(global), "r"(bytes));
}

// Lets the next kernel of the stream set itself up while this one runs, if it was launched to do so.
__device__ inline void allow_next_kernel() { asm volatile("griddepcontrol.launch_dependents;"); }

// Waits until the previous kernel has finished and its writes are visible.
__device__ inline void await_previous_kernel() { asm volatile("griddepcontrol.wait;" : : : "memory"); }
#else
__device__ inline void prefetch(const void* /*global*/, unsigned /*bytes*/) {}
__device__ inline void allow_next_kernel() {}
__device__ inline void await_previous_kernel() {}
#endif

}  // namespace weft::detail::device
