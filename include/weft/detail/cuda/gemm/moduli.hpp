// The moduli of `precision::split` for double and complex numbers, and the constants that follow from them.
//
// An integer is known from its residues modulo coprime numbers, if its magnitude is under half their product. For a
// complex number each modulus has a square root s of -1. Then re + s im and re - s im are both multiplicative, so a
// complex product takes only two real ones for each modulus.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail::device {

// Takes the residues of integers under 2^62, given as the bytes of their sum with 2^62.
struct modulus_constants {
  unsigned modulus;
  unsigned reciprocal;          // 2^32 / modulus, rounded up
  unsigned byte_weights[2][2];  // a byte for each of those of the real part, and of the imaginary part times s
  unsigned offsets[2];          // for each plane: they undo the 2^62, and add half the modulus
};

// Rebuilds one part of a number as the sum of residues times weights, less a multiple of the moduli's product.
template <int Count, int Limbs>
struct remainder_weights {
  static constexpr int limb_bits = 31;
  static constexpr int fraction_bits = 18;
  std::int32_t limbs[Count][Limbs];
  std::int32_t fractions[Count];  // each weight over the product
  std::int32_t product[Limbs];
};

template <class T>
class moduli_for {
  static constexpr std::array<unsigned, 16> values =
      complex<T>
          ? std::array<unsigned, 16>{241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101, 97}
          : std::array<unsigned, 16>{256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197};

 public:
  static constexpr int parts = complex<T> ? 2 : 1;
  static constexpr int count = !complex<T> ? 15 : std::same_as<real_t<T>, double> ? 16 : 8;
  static constexpr int planes = parts * count;  // of int8, those of one modulus together
  static constexpr int limbs = std::same_as<real_t<T>, double> ? 4 : 2;
  using weights = remainder_weights<count, limbs>;

  static constexpr unsigned at(int i) { return values.at(i); }

  // The logarithm of the greatest norm of a scaled row. The margin covers the roundings in norms and in `fractions`.
  static double log_max_norm() { return (std::log2(static_cast<double>(product())) - 1) / 2 - 1.0 / 32; }

  static constexpr modulus_constants constants(int i) {
    const unsigned p = at(i);
    const auto bias = static_cast<unsigned>((std::uint64_t{1} << 62) % p);
    const unsigned multiple = (1U << 20) / p * p;  // keeps a difference positive
    modulus_constants made{
        p, ~0U / p + 1, {}, {multiple + p / 2 - bias * (1 + root(i)), multiple + p / 2 - bias + bias * root(i)}};
    for (unsigned byte = 0, power = 1; byte < 8; ++byte, power = power * 256 % p) {
      made.byte_weights[0][byte / 4] |= power << byte % 4 * 8;
      made.byte_weights[1][byte / 4] |= power * root(i) % p << byte % 4 * 8;
    }
    return made;
  }

  // The real part comes from the sums of each modulus's two residues, and the imaginary part from their differences.
  static constexpr weights weights_of_part(int part) {
    constexpr std::int32_t limb_mask = INT32_MAX;
    weights made{};
    for (int i = 0; i < count; ++i) {
      const uint128 others = product() / at(i);
      const auto divisor = static_cast<unsigned>(others % at(i)) * parts * (part == 0 ? 1 : root(i));
      unsigned inverse = 1;
      while (inverse * divisor % at(i) != 1) ++inverse;
      made.fractions[i] = static_cast<std::int32_t>(((inverse << weights::fraction_bits) + at(i) / 2) / at(i));
      for (int l = 0; l < limbs; ++l) {
        made.limbs[i][l] = static_cast<std::int32_t>(others * inverse >> l * weights::limb_bits & limb_mask);
        made.product[l] = static_cast<std::int32_t>(product() >> l * weights::limb_bits & limb_mask);
      }
    }
    return made;
  }

 private:
  static constexpr uint128 product() {
    uint128 all = 1;
    for (int i = 0; i < count; ++i) all *= at(i);
    return all;
  }

  static constexpr unsigned root(int i) {
    unsigned s = 0;
    while (complex<T> && (s * s + 1) % at(i) != 0) ++s;
    return s;
  }
};

}  // namespace weft::detail::device
