// The exact sum of reals on the host.
#pragma once

#include <cstdint>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/exact_sum.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/host/scratch_objects.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// Adds one thread's values to an exact sum. Most data has few distinct exponents, so values within a window of
// exponents are first summed in registers.
template <ieee_real T>
class exact_adder {
  using parts = float_fields<T>;

  // A mantissa is split into pieces, and each piece is added with one widening multiply-add.
  static constexpr int piece_bits = min(parts::digits, 27);
  static constexpr int pieces = ceil_div(parts::digits, piece_bits);
  static constexpr int window = 53 - piece_bits;
  static constexpr int headroom = 3;  // the exponents in the window above that of the value that positioned it
  static constexpr int no_window = -2 * window;

 public:
  // The number of values that may be added between two flushes.
  static constexpr int capacity = 1 << (63 - piece_bits - window);

  WEFT_HOST_DEVICE explicit exact_adder(exact_sum<T>& sum) : sum_(sum) {}

  // If the value is in the window or is zero, adds it and returns true. Otherwise changes nothing.
  [[nodiscard]] WEFT_HOST_DEVICE bool try_add(T value) {
    const parts real(value);
    const auto shift = static_cast<unsigned>(real.exponent() - lowest_exponent_);
    const bool fits = shift < window;
    const std::int32_t scale = fits ? (real.is_negative() ? -1 : 1) * (1 << shift) : 0;
    const auto mantissa = real.fraction() | parts::hidden_bit;
    for (int p = 0; p < pieces; ++p) {
      partial_sums_[p] +=
          std::int64_t{scale} * static_cast<std::int32_t>(mantissa >> (p * piece_bits) & ((1U << piece_bits) - 1));
    }
    return fits || (real.bits & ~parts::sign_bit) == 0;
  }

  WEFT_HOST_DEVICE void add(T value) {
    if (try_add(value)) return;
    const int exponent = float_fields<T>(value).exponent();
    if (exponent > lowest_exponent_) {
      flush();
      lowest_exponent_ = clamp(exponent + headroom + 1 - window, 1, parts::special_exponent - window);
      if (try_add(value)) return;
    }
    sum_.add(value, plain_add{});
  }

  // Moves the registers' sums to the exact sum. It also resets the window, so that one huge value does not keep all
  // later values out of it.
  WEFT_HOST_DEVICE void flush() {
    for (int p = 0; p < pieces; ++p) {
      if (partial_sums_[p] != 0) sum_.add_scaled(partial_sums_[p], lowest_exponent_ - 1 + p * piece_bits, plain_add{});
      partial_sums_[p] = 0;
    }
    lowest_exponent_ = no_window;
  }

 private:
  exact_sum<T>& sum_;
  std::int64_t partial_sums_[pieces] = {};
  int lowest_exponent_ = no_window;
};

template <class T, class In>
WEFT_HOST_DEVICE void add_exactly(exact_sum<T>& sum, const In& in, std::int64_t begin, std::int64_t end) {
  exact_adder<T> adder(sum);
  while (begin < end) {
    for (const std::int64_t stop = min(begin + adder.capacity, end); begin < stop; ++begin) {
      adder.add(detail::as_summand<T>(host::read(in, begin)));
    }
    adder.flush();
  }
}

}  // namespace host

template <class Out, host_policy Policy, class In, class Init, destination Result>
WEFT_HOST_DEVICE auto sum_exactly(const Policy& policy, const In& in, length n, const Init& init,
                                  const Result& result) {
  using T = typename summand<Out>::type;
  exact_sum<T> sum{};
  sum.add(detail::as_summand<T>(init), plain_add{});
  if constexpr (sequential_policy<Policy>) {
    host::add_exactly(sum, in, 0, n.read());
  } else {
    constexpr std::int64_t min_chunk = 1 << 12;
    constexpr std::int64_t max_chunks = 256;
    const host::chunks pieces(n.read(), min_chunk, max_chunks);
    const host::scratch_objects<exact_sum<T>> parts(policy, pieces.count());
    host::run(policy, pieces, [&](host::chunk piece) {
      exact_sum<T> part{};
      host::add_exactly(part, in, piece.begin, piece.end);
      parts[piece.index] = part;
    });
    for (std::int64_t c = 0; c < pieces.count(); ++c) sum.add(parts[c]);
  }
  return detail::deliver_value(result, sum.template as<Out>());
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
