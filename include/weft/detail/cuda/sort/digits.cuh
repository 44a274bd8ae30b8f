// Three ways to give ordinals a digit that rises with them, and a way to rank a warp's digits stably.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/key_order.hpp>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

__device__ inline int leading_zeros(std::uint32_t value) { return __clz(static_cast<int>(value)); }
__device__ inline int leading_zeros(std::uint64_t value) { return __clzll(static_cast<long long>(value)); }

template <unsigned Ways>
inline constexpr int bits_for_ways = std::countr_zero(Ways);

// Cuts an interval into at most `parts` equal parts. With no more values than parts, each value has its own.
template <std::unsigned_integral Ordinal>
struct even_cut {
  static constexpr int extra_bits = width_of<Ordinal> - 32;

  Ordinal low;
  Ordinal high;
  int headroom;
  unsigned scale;

  __device__ static even_cut of(interval<Ordinal> range, int parts) {
    even_cut cut{range.low, range.high, device::leading_zeros(range.span() | 1), 0};
    cut.scale = (static_cast<unsigned>(parts) << 16) / ((cut.fraction(range.span() | 1) >> 16) + 1);
    return cut;
  }

  // The 32 leading bits of an offset from `low`.
  [[nodiscard]] __device__ unsigned fraction(Ordinal offset) const {
    return static_cast<unsigned>(offset << headroom >> extra_bits);
  }

  [[nodiscard]] __device__ unsigned part_at(unsigned fraction) const { return __umulhi(fraction, scale); }
  [[nodiscard]] __device__ unsigned place_in_part(unsigned fraction) const { return fraction * scale; }  // of 2^32

  // Ordinals outside the interval join the part at that end.
  [[nodiscard]] __device__ unsigned fraction_at(Ordinal place) const { return fraction(clamp(place, low, high) - low); }
  __device__ unsigned operator()(Ordinal place) const { return part_at(fraction_at(place)); }

  // The least ordinal of a part from the second to the last.
  [[nodiscard]] __device__ Ordinal first_of(int part) const {
    const auto least_fraction = static_cast<Ordinal>(ceil_div(std::int64_t{part} << 32, scale));
    return low + (((least_fraction << extra_bits) - 1) >> headroom) + 1;
  }
};

// Follows a smooth distribution: it cuts an interval's fractions into equal cells, and rises through each by its share.
struct share_curve {
  static constexpr int cell_bits = 11;
  static constexpr int cells = 1 << cell_bits;
  static constexpr unsigned whole = 0xffff;

  unsigned steps[cells];  // the share before the cell, and then its own, in 16 bits each

  __device__ static unsigned cell_of(unsigned fraction) { return fraction >> (32 - cell_bits); }
  __device__ void set(int cell, unsigned before, unsigned through) { steps[cell] = before << 16 | (through - before); }

  template <int Ways>
  [[nodiscard]] __device__ unsigned digit_at(unsigned fraction) const {
    const unsigned step = steps[cell_of(fraction)];
    return (step + (step & whole) * (fraction << cell_bits >> 16)) >> (32 - bits_for_ways<Ways>);
  }
};

// Cuts at any `Ways - 1` splitters. They lie in bit-reversed order, which keeps each level of the search together, so
// that lanes seldom meet on a bank.
template <std::unsigned_integral Ordinal, int Ways>
struct splitter_tree {
  Ordinal nodes[Ways];

  __device__ static unsigned reversed(unsigned digit) { return __brev(digit) >> (32 - bits_for_ways<Ways>); }

  // `first` is the least ordinal with this digit.
  __device__ void set(int digit, Ordinal first) { nodes[reversed(digit)] = first; }
  [[nodiscard]] __device__ Ordinal get(int digit) const { return nodes[reversed(digit)]; }

  __device__ unsigned operator()(Ordinal place) const {
    const auto root = static_cast<unsigned>(::__cvta_generic_to_shared(nodes));
    unsigned path = root;  // as an address, which saves an instruction for each level
#pragma unroll
    for (int level = 0; level < bits_for_ways<Ways>; ++level) {
      const unsigned step = sizeof(Ordinal) << level;
      device::add_if_at_least(path, step, place,
                              static_cast<const Ordinal*>(__cvta_shared_to_generic(path))[1 << level]);
    }
    return reversed((path - root) / sizeof(Ordinal));
  }
};

// The last index whose entry is at most `limit`, in a rising table whose first entry is.
template <class T, int Size>
  requires(std::has_single_bit(Size - 1U))
__device__ int last_within(const T (&table)[Size], T limit) {
  int index = 0;
#pragma unroll 1
  for (int step = Size - 1; step > 0; step /= 2) {
    if (index + step < Size && table[index + step] <= limit) index += step;
  }
  return index;
}

// Each lane takes the next number from the counter of its digit, which only this warp uses. Lanes with the same digit
// take theirs in lane order; atomics would promise no order.
template <int Ways, std::unsigned_integral Counter>
  requires(Ways == 256 || Ways == 512)
__device__ unsigned take_in_lane_order(unsigned digit, Counter& counter) {
  // In two halves: ptxas 13.0 would load seven bits into all seven predicates at once, and may then fail to allocate
  // them.
  const unsigned upper = __umulhi(digit, 1U << 28);
  unsigned peers = and3(lanes_agreeing_on<0>(digit), lanes_agreeing_on<1>(digit), lanes_agreeing_on<2>(digit));
  peers = and3(peers, lanes_agreeing_on<3>(digit), lanes_agreeing_on<0>(upper));
  peers = and3(peers, lanes_agreeing_on<1>(upper), lanes_agreeing_on<2>(upper)) & lanes_agreeing_on<3>(upper);
  if constexpr (Ways == 512) peers &= lanes_agreeing_on<4>(upper);
  const unsigned number = counter + __popc(peers & lanes_below());
  __syncwarp();
  if ((peers & ~lanes_below()) == lanes_below() + 1)
    counter = static_cast<Counter>(number + 1);  // the last of the peers
  __syncwarp();
  return number;
}

}  // namespace weft::detail::device
