// Which tile of a product a block computes.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

// Divides numbers below 2^31 by a multiplication (Granlund and Montgomery). A small product would notice real
// divisions.
class divisor {
 public:
  explicit divisor(std::int64_t value)
      : value_(static_cast<unsigned>(value)),
        shift_(static_cast<int>(std::bit_width(value_ - 1))),
        factor_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - value_) << 32) / value_ + 1)) {}

  // Returns the quotient, and leaves the remainder.
  __device__ unsigned take_from(unsigned& number) const {
    const unsigned quotient = (__umulhi(number, factor_) + number) >> shift_;
    number -= quotient * value_;
    return quotient;
  }

 private:
  unsigned value_;
  int shift_;
  unsigned factor_;
};

struct tile_place {
  unsigned member;
  unsigned split;
  unsigned down;
  unsigned across;
};

// Tiles are numbered down narrow bands, so that those in progress share their operands in L2.
class tile_numbering {
 public:
  tile_numbering(std::int64_t down, std::int64_t across, std::int64_t splits, std::int64_t members)
      : count(checked(down * across * splits * members)),
        in_plane_(down * across),
        splits_(splits),
        in_band_(min(band, down) * across),
        last_height_((down - 1) % band + 1),
        last_band_(static_cast<unsigned>((down - 1) / band)) {}

  __device__ tile_place operator[](unsigned index) const {
    unsigned split = in_plane_.take_from(index);
    const unsigned member = splits_.take_from(split);
    const unsigned bands = in_band_.take_from(index);
    unsigned down = bands == last_band_ ? index : index % band;
    const unsigned across = bands == last_band_ ? last_height_.take_from(down) : index / band;
    return {member, split, static_cast<unsigned>(bands * band + down), across};
  }

  unsigned count;

 private:
  static constexpr std::int64_t band = 8;

  static unsigned checked(std::int64_t tiles) {
    require_grid_holds(tiles);
    return static_cast<unsigned>(tiles);
  }

  divisor in_plane_;
  divisor splits_;
  divisor in_band_;
  divisor last_height_;
  unsigned last_band_;
};

}  // namespace weft::detail::device
