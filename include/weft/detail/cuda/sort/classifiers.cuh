// The three classifiers of the radix partition. Each maps a key's ordered bits to a *digit*, the number of its bucket,
// and a greater key never gets a smaller digit.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/arch/integer_instructions.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

__device__ inline int leading_zeros(std::uint32_t value) { return __clz(static_cast<int>(value)); }
__device__ inline int leading_zeros(std::uint64_t value) { return __clzll(static_cast<long long>(value)); }

template <unsigned Ways>
inline constexpr int bits_for_ways = std::countr_zero(Ways);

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
    linear.scale = (static_cast<unsigned>(buckets) << 16) / ((linear.fraction(range.span() | 1) >> 16) + 1);
    return linear;
  }

  // Scales an offset from `low` to a 32-bit fixed-point fraction, by keeping its leading bits.
  [[nodiscard]] __device__ unsigned fraction(Bits offset) const {
    return static_cast<unsigned>(offset << headroom >> extra_bits);
  }

  [[nodiscard]] __device__ unsigned bucket_at(unsigned fraction) const { return __umulhi(fraction, scale); }
  // The position within the bucket, as a fraction of 2^32.
  [[nodiscard]] __device__ unsigned fraction_in_bucket(unsigned fraction) const { return fraction * scale; }

  // Keys outside the interval go to the bucket at that end.
  [[nodiscard]] __device__ unsigned fraction_at(Bits ordered) const {
    return fraction(clamp(ordered, low, high) - low);
  }
  __device__ unsigned operator()(Bits ordered) const { return bucket_at(fraction_at(ordered)); }

  // The smallest ordered bits that fall in a bucket. This does not hold for bucket 0.
  [[nodiscard]] __device__ Bits first_of(int bucket) const {
    const auto min_fraction = static_cast<Bits>(ceil_div(std::int64_t{bucket} << 32, scale));
    return low + (((min_fraction << extra_bits) - 1) >> headroom) + 1;
  }
};

// A piecewise linear cumulative distribution function (CDF), for smooth distributions. It divides an interval's
// fractions into equal cells, and rises through each cell by that cell's share of the sample.
struct cdf_table {
  static constexpr int cell_bits = 11;
  static constexpr int cells = 1 << cell_bits;
  static constexpr unsigned one = 0xffff;

  unsigned steps[cells];  // the CDF at the cell's start, and its rise through the cell, in 16 bits each

  __device__ static unsigned cell_of(unsigned fraction) { return fraction >> (32 - cell_bits); }
  __device__ void set(int cell, unsigned before, unsigned through) { steps[cell] = before << 16 | (through - before); }

  template <int Ways>
  [[nodiscard]] __device__ unsigned digit_at(unsigned fraction) const {
    const unsigned step = steps[cell_of(fraction)];
    return (step + (step & one) * (fraction << cell_bits >> 16)) >> (32 - bits_for_ways<Ways>);
  }
};

// The binary search tree of a sample sort, over any `Ways - 1` splitters. The nodes lie in bit-reversed order, which
// keeps each level contiguous, so that the search has few bank conflicts.
template <std::unsigned_integral Bits, int Ways>
struct splitter_tree {
  Bits nodes[Ways];

  __device__ static unsigned reversed(unsigned digit) { return __brev(digit) >> (32 - bits_for_ways<Ways>); }

  // `first` is the smallest ordered bits that have this digit.
  __device__ void set(int digit, Bits first) { nodes[reversed(digit)] = first; }
  [[nodiscard]] __device__ Bits get(int digit) const { return nodes[reversed(digit)]; }

  __device__ unsigned operator()(Bits ordered) const {
    const auto root = static_cast<unsigned>(::__cvta_generic_to_shared(nodes));
    unsigned path = root;  // a shared memory address, which saves an instruction on each level
#pragma unroll
    for (int level = 0; level < bits_for_ways<Ways>; ++level) {
      const unsigned step = sizeof(Bits) << level;
      device::add_if_at_least(path, step, ordered,
                              static_cast<const Bits*>(__cvta_shared_to_generic(path))[1 << level]);
    }
    return reversed((path - root) / sizeof(Bits));
  }
};

// Binary search for the last entry that is at most `limit`. The table must ascend, and its first entry must be at most
// `limit`.
template <class T, int Size>
  requires(std::has_single_bit(Size - 1U))
__device__ int last_at_most(const T (&table)[Size], T limit) {
  int index = 0;
#pragma unroll 1
  for (int step = Size - 1; step > 0; step /= 2) {
    if (index + step < Size && table[index + step] <= limit) index += step;
  }
  return index;
}

}  // namespace weft::detail::device
