// The three classifiers of the radix partition. Each maps a key's ordered bits to a *digit*, the number of its bucket,
// and a greater key never gets a smaller digit.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/arch/integer_instructions.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

__device__ inline int leading_zeros(std::uint32_t value) { return __clz(static_cast<int>(value)); }
__device__ inline int leading_zeros(std::uint64_t value) { return __clzll(static_cast<long long>(value)); }

// Divides an interval into at most `buckets` buckets of equal width. If the interval has no more values than that, each
// value gets its own bucket.
template <std::unsigned_integral Bits>
struct linear_classifier {
  static constexpr int extra_bits = width_of<Bits> - 32;

  Bits low;
  Bits high;
  int headroom;
  unsigned scale;

  __device__ static linear_classifier of(interval<Bits> range, int buckets) {
    linear_classifier linear{range.low, range.high, device::leading_zeros(range.span() | 1), 0};
    linear.scale = (static_cast<unsigned>(buckets) << 16) / ((linear.greatest_fraction() >> 16) + 1);
    return linear;
  }

  // The fraction of `high`, with any bits after the key's set.
  [[nodiscard]] __device__ unsigned greatest_fraction() const {
    return static_cast<unsigned>(~(~(high - low) << headroom) >> extra_bits);
  }

  // Scales an offset from `low` to a 32-bit fixed-point fraction, by keeping its leading bits.
  [[nodiscard]] __device__ unsigned fraction(Bits offset) const {
    return static_cast<unsigned>(offset << headroom >> extra_bits);
  }

  // For 32 bits, a multiply-add subtracts and shifts at once.
  [[nodiscard]] __device__ unsigned fraction_from_low(Bits ordered) const {
    if constexpr (extra_bits == 0) {
      return device::multiply_add(ordered, 1U << headroom, -low << headroom);
    } else {
      return fraction(ordered - low);
    }
  }

  [[nodiscard]] __device__ unsigned bucket_at(unsigned fraction) const { return __umulhi(fraction, scale); }

  // Keys outside the interval go to the bucket at that end.
  [[nodiscard]] __device__ unsigned fraction_at(Bits ordered) const {
    return fraction_from_low(min(max(ordered, low), high));
  }
  __device__ unsigned operator()(Bits ordered) const { return bucket_at(fraction_at(ordered)); }

  // The smallest ordered bits that fall in a bucket. This does not hold for bucket 0.
  [[nodiscard]] __device__ Bits first_of(int bucket) const {
    const auto min_fraction = static_cast<Bits>(ceil_div(std::int64_t{bucket} << 32, scale));
    return low + (((min_fraction << extra_bits) - 1) >> headroom) + 1;
  }
};

// A piecewise linear cumulative distribution function (CDF), for smooth distributions. It divides an interval into
// equal cells, and rises through each cell by that cell's share of the sample.
template <std::unsigned_integral Bits>
struct cdf_classifier {
  static constexpr int steps_per_digit = 128;

  linear_classifier<Bits> positions;  // a key's cell, and its place in the cell, in 16 bits each
  const unsigned* table;

  // The cells divide the interval exactly, which the integer scale of `linear_classifier::of` would not do.
  __device__ static linear_classifier<Bits> positions_in(interval<Bits> range, int cells) {
    auto positions = linear_classifier<Bits>::of(range, 1);
    const auto greatest = static_cast<float>(positions.greatest_fraction());
    positions.scale = static_cast<unsigned>(__fdividef(static_cast<float>(cells) * 0x0.fffffp48F, greatest));
    return positions;
  }

  // A cell's entry holds the CDF at its start, and the rise through it, in 16 bits each.
  __device__ static unsigned entry(unsigned before, unsigned through) { return before << 16 | (through - before); }

  __device__ unsigned operator()(Bits ordered) const {
    const unsigned position = positions(ordered);
    const unsigned cell = table[position >> 16];
    return (cell + (cell & 0xffff) * (position & 0xffff)) / (steps_per_digit << 16);
  }
};

// The binary search tree of a sample sort, over `2^depth - 1` splitters. The nodes lie in bit-reversed order, which
// keeps each level contiguous, so that the search has few bank conflicts.
template <std::unsigned_integral Bits>
struct splitter_tree {
  const Bits* nodes;  // in shared memory
  int depth;          // at least 2

  // The node that holds the smallest ordered bits with this digit.
  __device__ static unsigned node_of(unsigned digit, int depth) { return __brev(digit) >> (32 - depth); }

  // Searches for several keys at once, so that their loads overlap.
  template <int N>
  __device__ void search(const Bits (&ordered)[N], unsigned (&digits)[N]) const {
    const unsigned root = device::shared_address(nodes);
    const Bits top[] = {nodes[1], nodes[2], nodes[3]};  // the first two levels are searched in registers
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const bool is_upper = ordered[k] >= top[0];
      digits[k] = is_upper ? root + sizeof(Bits) : root;  // an address saves an instruction on each level
      device::add_if_at_least(digits[k], 2 * sizeof(Bits), ordered[k], is_upper ? top[2] : top[1]);
    }
#pragma unroll 1
    for (unsigned step = 4 * sizeof(Bits); step < sizeof(Bits) << depth; step *= 2) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        device::add_if_at_least(digits[k], step, ordered[k],
                                *static_cast<const Bits*>(::__cvta_shared_to_generic(digits[k] + step)));
      }
    }
#pragma unroll
    for (unsigned& path : digits) path = node_of((path - root) / sizeof(Bits), depth);
  }
};

// Binary search for the last of `size` entries that is at most `limit`, or else the first. The entries must ascend.
template <class T>
__device__ int last_at_most(const T* table, int size, T limit) {
  int index = 0;
#pragma unroll 1
  for (int step = 1 << (31 - __clz(size)); step > 0; step /= 2) {
    if (index + step < size && table[index + step] <= limit) index += step;
  }
  return index;
}

}  // namespace weft::detail::device
