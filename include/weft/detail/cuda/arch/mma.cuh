// mma.sync: the tensor core instructions for one warp. Each adds a product to 16 x 8 accumulators, four in each lane.
//
// All have one fragment layout, if a pair of halves or four bytes count as one element: lane 4g + t holds
// a(g + 8(r % 2), t + 4(r / 2)) and b(t + 4r, g) in its r-th registers.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/byte_operands.hpp>
#include <weft/detail/cuda/arch/architecture.cuh>

namespace weft::detail::device {

// What a core conjugates. It never conjugates a, since conj(a) * b = conj(a * conj(b)).
struct conjugations {
  bool of_b;
  bool of_sum;
};

// Negates by an integer instruction. An FP64 one would stall the tensor cores.
__device__ inline double flip_sign(double value, bool wanted) {
  int high = __double2hiint(value);
  asm("xor.b32 %0, %0, %1;" : "+r"(high) : "r"(wanted ? 0x80000000U : 0U));
  return __hiloint2double(high, __double2loint(value));
}

// Two elements of a half type that are neighbours along k.
struct half_pair {
  std::uint32_t bits;
};

// The high and the low halves of two floats that are neighbours along k, for `precision::split`.
struct alignas(8) split_pair {
  half_pair high;
  half_pair low;
};

// Four elements of one byte that are neighbours along k.
template <byte_operand Byte>
struct byte_quad {
  std::uint32_t bits;
};

// NOLINTBEGIN(bugprone-branch-clone): the check does not look inside asm
#define WEFT_MMA_SUMS(kind, c) kind((c)[0]), kind((c)[1]), kind((c)[2]), kind((c)[3])
#define WEFT_MMA_ON_WORDS(shape_and_types, c, a0, a1, a2, a3, b0, b1)                                        \
  asm("mma.sync.aligned." shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : WEFT_MMA_SUMS("+f", c)                                                                               \
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1))

// Each specialisation gives the first architecture that has its instruction, and the instruction's k in elements.
template <class T>
struct mma;

template <short_float Half>
struct mma<Half> {
  static constexpr int min_architecture = half_float<Half> ? 750 : 800;
  static constexpr int k = 16;

  __device__ static void add(float (&c)[4], const half_pair (&a)[4], const half_pair (&b)[2]) {
    if constexpr (!half_float<Half>) {
      WEFT_MMA_ON_WORDS("m16n8k16.row.col.f32.bf16.bf16.f32", c, a[0].bits, a[1].bits, a[2].bits, a[3].bits, b[0].bits,
                        b[1].bits);
    } else if constexpr (this_architecture >= 800) {
      WEFT_MMA_ON_WORDS("m16n8k16.row.col.f32.f16.f16.f32", c, a[0].bits, a[1].bits, a[2].bits, a[3].bits, b[0].bits,
                        b[1].bits);
    } else {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : WEFT_MMA_SUMS("+f", c)
            : "r"(a[2 * r].bits), "r"(a[2 * r + 1].bits), "r"(b[r].bits));
      }
    }
  }
};

// Tensor cores round toward zero. So they only compute short sums, and FP32 additions accumulate those.
template <>
struct mma<split_pair> {
  static constexpr int min_architecture = 750;
  static constexpr int k = 8;

  __device__ static void add(float (&c)[4], const split_pair (&a)[4], const split_pair (&b)[2]) {
    float sums[4] = {};
    const auto add_parts = [&](auto of_a, auto of_b) {
      mma<float16>::add(sums, {a[0].*of_a, a[1].*of_a, a[2].*of_a, a[3].*of_a}, {b[0].*of_b, b[1].*of_b});
    };
    add_parts(&split_pair::low, &split_pair::high);
    add_parts(&split_pair::high, &split_pair::low);
    add_parts(&split_pair::high, &split_pair::high);
#pragma unroll
    for (int i = 0; i < 4; ++i) c[i] += sums[i];
  }
};

template <>
struct mma<byte_quad<summed_int8>> {
  using quad = byte_quad<summed_int8>;
  static constexpr int min_architecture = 750;
  static constexpr int k = 8;

  __device__ static void add(std::int32_t (&c)[4], const quad (&a)[4], const quad (&b)[2]) {
    if constexpr (this_architecture >= 800) {
      asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
          "%3};"
          : WEFT_MMA_SUMS("+r", c)
          : "r"(a[0].bits), "r"(a[1].bits), "r"(a[2].bits), "r"(a[3].bits), "r"(b[0].bits), "r"(b[1].bits));
    } else {
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(c[r % 2 * 2]), "+r"(c[r % 2 * 2 + 1])
            : "r"(a[r].bits), "r"(b[r / 2].bits));
      }
    }
  }
};

// The same for unsigned bytes, as plain words.
__device__ inline void mma_unsigned_bytes(std::int32_t (&c)[4], uint4 a, std::uint32_t b0, std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : WEFT_MMA_SUMS("+r", c)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
  const std::uint32_t quads[] = {a.x, a.y, a.z, a.w};
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(c[r % 2 * 2]), "+r"(c[r % 2 * 2 + 1])
        : "r"(quads[r]), "r"(r < 2 ? b0 : b1));
  }
#endif
}

// Before sm_89, the elements become FP16, which holds them all.
template <fp8 Byte>
struct mma<byte_quad<Byte>> {
  using quad = byte_quad<Byte>;
  static constexpr int min_architecture = 750;
  static constexpr int k = 8;

  __device__ static void add(float (&c)[4], const quad (&a)[4], const quad (&b)[2]) {
    if constexpr (this_architecture < 890) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        mma<float16>::add(c, {halves(a[0], i), halves(a[1], i), halves(a[2], i), halves(a[3], i)},
                          {halves(b[0], i), halves(b[1], i)});
      }
    } else if constexpr (std::same_as<Byte, e4m3>) {
      WEFT_MMA_ON_WORDS("m16n8k32.row.col.f32.e4m3.e4m3.f32", c, a[0].bits, a[1].bits, a[2].bits, a[3].bits, b[0].bits,
                        b[1].bits);
    } else {
      WEFT_MMA_ON_WORDS("m16n8k32.row.col.f32.e5m2.e5m2.f32", c, a[0].bits, a[1].bits, a[2].bits, a[3].bits, b[0].bits,
                        b[1].bits);
    }
  }

 private:
  // Elements `first` and `first + 2`. An E5M2 is the high byte of an FP16. An E4M3 gets a fifth bit of exponent, which
  // is set only in a NaN, and is then multiplied by 256 for the difference of the biases.
  __device__ static half_pair halves(quad four, int first) {
    const std::uint32_t high_bytes = four.bits << (8 - 8 * first) & 0xff00ff00;
    if constexpr (std::same_as<Byte, e5m2>) {
      return {high_bytes};
    } else {
      const std::uint32_t magnitudes = high_bytes >> 1 & 0x3f803f80;
      half_pair scaled{(high_bytes & 0x80008000) | ((magnitudes + 0x00800080) & 0x40004000) | magnitudes};
      asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(scaled.bits) : "r"(0x5c005c00));
      return scaled;
    }
  }
};

template <>
struct mma<float> {
  static constexpr int min_architecture = 800;
  static constexpr int k = 8;

  __device__ static std::uint32_t tf32(float value) {
    std::uint32_t rounded = 0;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    return rounded;
  }

  __device__ static void add(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
    WEFT_MMA_ON_WORDS("m16n8k8.row.col.f32.tf32.tf32.f32", c, tf32(a[0]), tf32(a[1]), tf32(a[2]), tf32(a[3]),
                      tf32(b[0]), tf32(b[1]));
  }
};

template <>
struct mma<double> {
  static constexpr int min_architecture = 800;
  static constexpr int k = 8;

  __device__ static void add(double (&c)[4], const double (&a)[4], const double (&b)[2]) {
    if constexpr (this_architecture >= 900) {
      asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
          "%3};"
          : WEFT_MMA_SUMS("+d", c)
          : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
    } else {
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[r % 2 * 2]), "+d"(c[r % 2 * 2 + 1])
            : "d"(a[r]), "d"(b[r / 2]));
      }
    }
  }
};

// A complex product of 8 rows is one real product of 16, with twice the k. Each element of a becomes the block
// [re -im; im re], so the parts of b and of the sums stay in the registers that they were loaded into.
template <>
struct mma<complex_number<double>> {
  using Z = complex_number<double>;
  static constexpr int min_architecture = 800;
  static constexpr int k = 4;

  __device__ static void add(Z (&c)[4], const Z (&a)[2], const Z (&b)[1], bool conjugates_b) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      double parts[4] = {c[2 * i].re, c[2 * i + 1].re, c[2 * i].im, c[2 * i + 1].im};
      mma<double>::add(
          parts,
          {a[i].re, a[i].im, device::flip_sign(a[i].im, !conjugates_b), device::flip_sign(a[i].re, conjugates_b)},
          {b[0].re, b[0].im});
      c[2 * i] = {parts[0], parts[2]};
      c[2 * i + 1] = {parts[1], parts[3]};
    }
  }
};

#undef WEFT_MMA_ON_WORDS
#undef WEFT_MMA_SUMS
// NOLINTEND(bugprone-branch-clone)

}  // namespace weft::detail::device

template <weft::detail::fp8 Byte>
inline constexpr bool weft::detail::may_have_scales<weft::detail::device::byte_quad<Byte>> = true;
