// The tensor cores' instruction for a *group* of four warps, which only sm_90a has. It reads both operands from shared
// memory, and adds to 64 rows of sums while the warps go on.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/cuda/arch/hopper.cuh>

namespace weft::detail::device {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool has_warp_groups = true;
#else
inline constexpr bool has_warp_groups = false;
#endif

inline constexpr int group_threads = 128;

// The parts of a split float, which unlike `float16` have their own tiles.
enum class half_bits : std::uint16_t {};

// An instruction takes 32 bytes of each line, so a box has four steps.
inline constexpr int steps_per_box = 4;

// Where an instruction finds one step of an operand, whose boxes follow each other. The lines of a box are the
// operand's, or if it is `Turned`, its steps of depth.
template <bool Turned>
__device__ std::uint64_t describe_boxes(const void* boxes, int step) {
  constexpr std::uint64_t swizzled = std::uint64_t{1} << 62;
  constexpr std::uint64_t to_next_box = std::uint64_t{box_bytes / 16} << 16;
  constexpr std::uint64_t to_next_8_lines = std::uint64_t{8 * box_line_bytes / 16} << 32;
  const unsigned first = shared_address(boxes) % (1U << 18) / 16;
  return swizzled | to_next_8_lines | to_next_box |
         (first + step * ((Turned ? box_bytes : box_line_bytes) / steps_per_box / 16));
}

// Before a group's instructions, if anything else has touched their sums.
__device__ inline void open_group_products() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }
__device__ inline void commit_group_products() { asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory"); }

// Waits until at most `Pending` commits are unfinished.
template <int Pending>
__device__ void await_group_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(Pending) : "memory");
}

// Keeps the compiler from reading the sums before the wait.
template <int Count>
__device__ void pin(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum) : : "memory");
}

template <int Count>
__device__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(Count));
}

template <int Count>
__device__ void take_registers() {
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
#define WEFT_NAMES_128                                                                              \
  WEFT_NAMES_64                                                                                     \
  ", %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82"                \
  ", %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"                \
  ", %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114" \
  ", %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128, %129, %130"
#define WEFT_SUMS_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define WEFT_SUMS_16(i) WEFT_SUMS_4(i), WEFT_SUMS_4((i) + 4), WEFT_SUMS_4((i) + 8), WEFT_SUMS_4((i) + 12)
#define WEFT_SUMS_32(i) WEFT_SUMS_16(i), WEFT_SUMS_16((i) + 16)
#define WEFT_SUMS_64(i) WEFT_SUMS_32(i), WEFT_SUMS_32((i) + 32)
#define WEFT_SUMS_128(i) WEFT_SUMS_64(i), WEFT_SUMS_64((i) + 64)

// The descriptors count as outputs so that they come first, whatever the number of sums.
#define WEFT_WGMMA(shape_and_types, count, turns)                                                          \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %2, 0; wgmma.mma_async.sync.aligned." shape_and_types \
               " {" WEFT_NAMES_##count "}, %0, %1, adds, 1, 1" turns "; }"                                 \
               : "+l"(a), "+l"(b), "+r"(adds), WEFT_SUMS_##count(0)                                        \
               : "n"(int{TurnedA}), "n"(int{TurnedB}))

#define WEFT_WGMMA_OF_WIDTH(shape, count, turns)                      \
  if constexpr (std::same_as<T, float>) {                             \
    WEFT_WGMMA(shape "k8.f32.tf32.tf32", count, "");                  \
  } else if constexpr (half_float<T> || std::same_as<T, half_bits>) { \
    WEFT_WGMMA(shape "k16.f32.f16.f16", count, turns);                \
  } else {                                                            \
    WEFT_WGMMA(shape "k16.f32.bf16.bf16", count, turns);              \
  }

// Starts sums = a * b, plus the sums unless `adds` is 0. Each warp has 16 rows, laid out as a row of `mma`'s fragments.
template <class T, bool TurnedA, bool TurnedB, int Count>
__device__ void start_group_product(float (&sums)[Count], std::uint64_t a, std::uint64_t b, int adds) {
  // NOLINTBEGIN(bugprone-branch-clone): it does not look inside asm
  if constexpr (Count == 32) {
    WEFT_WGMMA_OF_WIDTH("m64n64", 32, ", %35, %36")
  } else if constexpr (Count == 64) {
    WEFT_WGMMA_OF_WIDTH("m64n128", 64, ", %67, %68")
  } else {
    WEFT_WGMMA_OF_WIDTH("m64n256", 128, ", %131, %132")
  }
  // NOLINTEND(bugprone-branch-clone)
}

#undef WEFT_WGMMA_OF_WIDTH
#undef WEFT_WGMMA
#undef WEFT_SUMS_128
#undef WEFT_SUMS_64
#undef WEFT_SUMS_32
#undef WEFT_SUMS_16
#undef WEFT_SUMS_4
#undef WEFT_NAMES_128
#undef WEFT_NAMES_64
#undef WEFT_NAMES_32

}  // namespace weft::detail::device
