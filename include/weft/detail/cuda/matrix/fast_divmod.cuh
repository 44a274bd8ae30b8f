// Division by a number that the host knows.
#pragma once

#include <bit>
#include <cstdint>

namespace weft::detail::device {

// Divides numbers below 2^31 by a multiplication and a shift (Granlund and Montgomery). Integer divisions would take a
// noticeable part of a small product's time.
class fast_divmod {
 public:
  explicit fast_divmod(std::int64_t divisor)
      : divisor_(static_cast<unsigned>(divisor)),
        shift_(static_cast<int>(std::bit_width(divisor_ - 1))),
        multiplier_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - divisor_) << 32) / divisor_ + 1)) {}

  [[nodiscard]] __device__ int divisor() const { return static_cast<int>(divisor_); }

  // Returns the quotient, and leaves the remainder in `number`.
  __device__ unsigned divide(unsigned& number) const {
    const unsigned quotient = (__umulhi(number, multiplier_) + number) >> shift_;
    number -= quotient * divisor_;
    return quotient;
  }

 private:
  unsigned divisor_;
  int shift_;
  unsigned multiplier_;
};

}  // namespace weft::detail::device
