// wgmma: the tensor core instruction for a warpgroup of four warps, which only sm_90a has. It reads both operands from
// shared memory, and adds their product to 64 rows of accumulators asynchronously.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/byte_operands.hpp>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/arch/tma.cuh>

namespace weft::detail::device {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool has_wgmma = true;
#else
inline constexpr bool has_wgmma = false;
#endif

inline constexpr int warpgroup_threads = 128;

// The high or the low half of a float under `precision::split`. It is an FP16, but has other tiles than `float16`.
enum class split_half : std::uint16_t {};

// One wgmma takes 32 bytes of k from each row, so a k tile needs four.
inline constexpr int wgmmas_per_k_tile = 4;

// The matrix descriptor of a wgmma's operand, whose TMA tiles follow each other in shared memory.
struct wgmma_descriptor {
  unsigned low_word;  // the address and the distance of the TMA tiles, in units of 16 bytes

  __device__ static wgmma_descriptor of(const void* tma_tiles) {
    return {tma_tile_bytes / 16 << 16 | shared_address(tma_tiles) % (1U << 18) / 16};
  }

  [[nodiscard]] __device__ wgmma_descriptor plus_bytes(unsigned bytes) const { return {low_word + bytes / 16}; }

  // Of a k tile's `step`-th wgmma. The rows run along k, or along m or n if the operand is `Transposed` (MN-major).
  template <bool Transposed>
  [[nodiscard]] __device__ std::uint64_t at_step(int step) const {
    constexpr std::uint64_t swizzle_128_bytes = std::uint64_t{1} << 62;
    constexpr std::uint64_t to_next_8_rows = std::uint64_t{8 * tma_row_bytes / 16} << 32;
    return swizzle_128_bytes | to_next_8_rows |
           plus_bytes(step * (Transposed ? tma_tile_bytes : tma_row_bytes) / wgmmas_per_k_tile).low_word;
  }
};

// Must precede a group of wgmmas if anything else has touched their accumulators.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory"); }

// Waits until at most `Pending` committed groups of wgmmas are unfinished.
template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(Pending) : "memory");
}

// Keeps the compiler from reading the accumulators before `wgmma_wait`.
template <int Count>
__device__ void fence_accumulators(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum) : : "memory");
}

template <int Count>
__device__ void fence_accumulators(std::int32_t (&sums)[Count]) {
#pragma unroll
  for (std::int32_t& sum : sums) asm volatile("" : "+r"(sum) : : "memory");
}

// These two set the number of registers of each thread. A whole warpgroup must call them together.
template <int Count>
__device__ void decrease_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(Count));
}

template <int Count>
__device__ void increase_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(Count));
}

// Inline PTX must name each register.
#define WEFT_NAMES_32                                                       \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18" \
  ", %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define WEFT_NAMES_64                                                                \
  WEFT_NAMES_32                                                                      \
  ", %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50" \
  ", %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define WEFT_NAMES_96                                                                \
  WEFT_NAMES_64                                                                      \
  ", %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82" \
  ", %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define WEFT_NAMES_128                                                                              \
  WEFT_NAMES_96                                                                                     \
  ", %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114" \
  ", %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128, %129, %130"
#define WEFT_SUMS_4(c, i) c(sums[i]), c(sums[(i) + 1]), c(sums[(i) + 2]), c(sums[(i) + 3])
#define WEFT_SUMS_16(c, i) WEFT_SUMS_4(c, i), WEFT_SUMS_4(c, (i) + 4), WEFT_SUMS_4(c, (i) + 8), WEFT_SUMS_4(c, (i) + 12)
#define WEFT_SUMS_32(c, i) WEFT_SUMS_16(c, i), WEFT_SUMS_16(c, (i) + 16)
#define WEFT_SUMS_64(c, i) WEFT_SUMS_32(c, i), WEFT_SUMS_32(c, (i) + 32)
#define WEFT_SUMS_96(c, i) WEFT_SUMS_64(c, i), WEFT_SUMS_32(c, (i) + 64)
#define WEFT_SUMS_128(c, i) WEFT_SUMS_64(c, i), WEFT_SUMS_64(c, (i) + 64)

// The descriptors are listed as outputs so that they are the first operands, whatever the number of accumulators.
#define WEFT_WGMMA(shape_and_types, constraint, count, signs_and_transposes)                                           \
  asm volatile("{ .reg .pred accumulate; setp.ne.b32 accumulate, %2, 0; wgmma.mma_async.sync.aligned." shape_and_types \
               " {" WEFT_NAMES_##count "}, %0, %1, accumulate" signs_and_transposes "; }"                              \
               : "+l"(a), "+l"(b), "+r"(accumulate), WEFT_SUMS_##count(constraint, 0)                                  \
               : "n"(int{TransposedA}), "n"(int{TransposedB}))

#define WEFT_WGMMA_OF_WIDTH(shape, count, transposes)                        \
  if constexpr (std::same_as<T, float>) {                                    \
    WEFT_WGMMA(shape "k8.f32.tf32.tf32", "+f", count, ", 1, 1");             \
  } else if constexpr (std::same_as<T, summed_int8>) {                       \
    WEFT_WGMMA(shape "k32.s32.s8.s8", "+r", count, "");                      \
  } else if constexpr (std::same_as<T, e4m3>) {                              \
    WEFT_WGMMA(shape "k32.f32.e4m3.e4m3", "+f", count, ", 1, 1");            \
  } else if constexpr (std::same_as<T, e5m2>) {                              \
    WEFT_WGMMA(shape "k32.f32.e5m2.e5m2", "+f", count, ", 1, 1");            \
  } else if constexpr (half_float<T> || std::same_as<T, split_half>) {       \
    WEFT_WGMMA(shape "k16.f32.f16.f16", "+f", count, ", 1, 1" transposes);   \
  } else {                                                                   \
    WEFT_WGMMA(shape "k16.f32.bf16.bf16", "+f", count, ", 1, 1" transposes); \
  }

// Starts `sums += a * b`, or `sums = a * b` if `accumulate` is 0. `a` and `b` are matrix descriptors. Each warp has 16
// rows of the accumulators, laid out as a row of mma.sync fragments.
template <class T, bool TransposedA, bool TransposedB, class Sum, int Count>
__device__ void wgmma_async(Sum (&sums)[Count], std::uint64_t a, std::uint64_t b, int accumulate) {
  // NOLINTBEGIN(bugprone-branch-clone): the check does not look inside asm
  if constexpr (Count == 32) {
    WEFT_WGMMA_OF_WIDTH("m64n64", 32, ", %35, %36")
  } else if constexpr (Count == 64) {
    WEFT_WGMMA_OF_WIDTH("m64n128", 64, ", %67, %68")
  } else if constexpr (Count == 96) {
    WEFT_WGMMA_OF_WIDTH("m64n192", 96, ", %99, %100")
  } else {
    WEFT_WGMMA_OF_WIDTH("m64n256", 128, ", %131, %132")
  }
  // NOLINTEND(bugprone-branch-clone)
}

#undef WEFT_WGMMA_OF_WIDTH
#undef WEFT_WGMMA
#undef WEFT_SUMS_128
#undef WEFT_SUMS_96
#undef WEFT_SUMS_64
#undef WEFT_SUMS_32
#undef WEFT_SUMS_16
#undef WEFT_SUMS_4
#undef WEFT_NAMES_128
#undef WEFT_NAMES_96
#undef WEFT_NAMES_64
#undef WEFT_NAMES_32

}  // namespace weft::detail::device
