// Short integer sequences for which the compiler would choose more instructions, or a branch.
#pragma once

#include <cstdint>

namespace weft::detail::device {

// Returns the mask of the lanes whose `value` has the same `Bit` as this lane's, like `match.any` on one bit. In C++
// this takes twice the instructions. The ballot is complemented by a multiply-add, whose pipe is otherwise idle. That
// needs a -1 that the compiler cannot fold, so `blockDim.y` must be 1.
template <unsigned Bit>
__device__ unsigned match_any_bit(unsigned value) {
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

// Returns `a & b & c`, in one instruction.
__device__ inline unsigned and3(unsigned a, unsigned b, unsigned c) {
  unsigned all = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0x80;" : "=r"(all) : "r"(a), "r"(b), "r"(c));
  return all;
}

// Returns `(a ^ b) & mask`, in one instruction.
__device__ inline unsigned xor_and(unsigned a, unsigned b, unsigned mask) {
  unsigned result = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0x28;" : "=r"(result) : "r"(a), "r"(b), "r"(mask));
  return result;
}

// Does `if (a >= b) sum += step` as one predicated addition. The compiler would select and then add.
__device__ inline void add_if_at_least(unsigned& sum, unsigned step, std::uint32_t a, std::uint32_t b) {
  asm("{ .reg .pred p; setp.ge.u32 p, %2, %3; @p add.u32 %0, %0, %1; }" : "+r"(sum) : "r"(step), "r"(a), "r"(b));
}

__device__ inline void add_if_at_least(unsigned& sum, unsigned step, std::uint64_t a, std::uint64_t b) {
  asm("{ .reg .pred p; setp.ge.u64 p, %2, %3; @p add.u32 %0, %0, %1; }" : "+r"(sum) : "r"(step), "l"(a), "l"(b));
}

// Returns `a * b + c`, in one instruction even if the compiler knows that `b` is a power of two.
__device__ inline unsigned multiply_add(unsigned a, unsigned b, unsigned c) {
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

// Returns `sum` plus the dot product of the two halves of `a` and the two low bytes of `b`.
__device__ inline unsigned dp2a(unsigned a, unsigned b, unsigned sum) {
  asm volatile("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

}  // namespace weft::detail::device
