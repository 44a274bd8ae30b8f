// Takes scaled operands to their residues, reduces the products of those, and rebuilds the result from them.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/gemm/row_scaling.cuh>

namespace weft::detail::device {

// A row-major matrix of int8 for each plane. Its first element is that at (`top`, `left`) of the whole.
struct residue_planes {
  summed_int8* data;
  std::int64_t pitch;  // a multiple of 128
  std::int64_t plane_stride;
  std::int64_t top = 0;
  std::int64_t left = 0;

  [[nodiscard]] __device__ summed_int8* at(std::int64_t row, std::int64_t col) const {
    return data + (row - top) * pitch + col - left;
  }
};

template <class T>
struct write_residues {
  using Chunk = row_chunk<T>;
  using Moduli = moduli_for<T>;
  operand_profiles<T> profiles;
  residue_planes planes;
  modulus_constants moduli[Moduli::count];

  write_residues(const operand_profiles<T>& profiles, const residue_planes& planes)
      : profiles(profiles), planes(planes) {
    static constexpr auto all = [] {
      std::array<modulus_constants, Moduli::count> made{};
      for (int i = 0; i < Moduli::count; ++i) made.at(i) = Moduli::constants(i);
      return made;
    }();
    for (int i = 0; i < Moduli::count; ++i) moduli[i] = all.at(i);
  }

  __device__ void operator()(const Chunk& chunk) const {
    if (!chunk.exists || chunk.k - planes.left >= planes.pitch) return;
    const int shift = profiles.shift_of(profiles(chunk.batch_index, chunk.row).log_norm);
    std::uint64_t biased[Chunk::parts][Chunk::per_lane];
#pragma unroll
    for (int i = 0; i < Chunk::parts * Chunk::per_lane; ++i) {
      const double value = chunk.values[i / Chunk::per_lane][i % Chunk::per_lane];
      biased[i / Chunk::per_lane][i % Chunk::per_lane] =
          __double2ll_rn(device::times_power_of_two(value, shift)) + (1LL << 62);
    }
    summed_int8* target = planes.at(chunk.row, chunk.k);
#pragma unroll 1
    for (const modulus_constants& m : moduli) {
      // Each byte is a residue plus half the modulus, until the last step takes that away without a carry.
      packet<unsigned, Chunk::per_lane / 4> words[Chunk::parts];
#pragma unroll
      for (int i = 0; i < Chunk::per_lane; ++i) {
        const unsigned real = weighted_bytes(biased[0][i], m.byte_weights[0], m.offsets[0]);
#pragma unroll
        for (int plane = 0; plane < Chunk::parts; ++plane) {
          unsigned congruent = real;
          if constexpr (complex<T>) {
            const unsigned imaginary = weighted_bytes(biased[1][i], m.byte_weights[1], 0);
            congruent = plane == 0 ? real + imaginary : real - imaginary + (m.offsets[1] - m.offsets[0]);
          }
          const unsigned earlier = i % 4 == 0 ? (128 - m.modulus / 2) * 0x01010101 : words[plane][i / 4];
          const unsigned word = earlier + ((congruent - ::__umulhi(congruent, m.reciprocal) * m.modulus) << i % 4 * 8);
          words[plane].set(i / 4, i % 4 == 3 ? word ^ 0x80808080 : word);
        }
      }
#pragma unroll
      for (int plane = 0; plane < Chunk::parts; ++plane, target += planes.plane_stride)
        device::store_vector(target, words[plane]);
    }
  }

 private:
  __device__ static unsigned weighted_bytes(std::uint64_t bytes, const unsigned (&weights)[2], unsigned sum) {
    return ::__dp4a(static_cast<unsigned>(bytes >> 32), weights[1],
                    ::__dp4a(static_cast<unsigned>(bytes), weights[0], sum));
  }
};

// The output of the int8 products, which are a batch with a matrix for each plane. A sum must be under 2^28.
struct residue_output : product_output<summed_int8, none, epilogue_call<none, none>> {
  static constexpr std::int64_t max_k = 8192;
  static constexpr int reciprocal_bits = 37;
  std::uint64_t moduli_less_one[2];  // a byte for each
  int planes_per_modulus;
  int modulus = 0;  // of one matrix
  int reciprocal = 0;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels are compiled for this type
  [[nodiscard]] __device__ residue_output at_batch(std::int64_t plane) const {
    const auto i = static_cast<unsigned>(plane) >> (planes_per_modulus - 1);
    const int p = static_cast<int>((i < 8 ? moduli_less_one[0] : moduli_less_one[1]) >> i % 8 * 8 & 0xff) + 1;
    const unsigned high = (1U << (reciprocal_bits - 16)) / p;
    const unsigned low = ((1U << (reciprocal_bits - 16)) % p << 16) / p;
    return {product_output::at_batch(plane), {}, planes_per_modulus, p, static_cast<int>(high << 16 | low)};
  }

  // The nearest multiple of the modulus is exact, since the quotient is off by under 2^-9.
  template <class Old>
  [[nodiscard]] __device__ int result(accessor /*caller*/, std::int64_t /*row*/, std::int64_t /*col*/, int sum,
                                      [[maybe_unused]] Old old) const {
    if constexpr (!std::same_as<Old, none>) sum += old;
    constexpr int shift = reciprocal_bits - 32;
    return sum - ((::__mulhi(sum, reciprocal) + (1 << (shift - 1))) >> shift) * modulus;
  }
};

// Rounds once.
template <int Limbs>
__device__ auto real_from_limbs(const std::int64_t (&limbs)[Limbs], int limb_bits, int exponent) {
  uint128 whole = 0;
#pragma unroll
  for (int l = 0; l < Limbs; ++l) whole += static_cast<uint128>(limbs[l]) << l * limb_bits;
  if constexpr (Limbs == 2) {
    return scalbnf(__ll2float_rn(static_cast<std::int64_t>(whole)), exponent);
  } else {
    const bool is_negative = static_cast<int128>(whole) < 0;
    const uint128 magnitude = is_negative ? -whole : whole;
    const int dropped = 64 - ::__clzll(static_cast<std::int64_t>(magnitude >> 64));
    const bool is_sticky = (static_cast<std::uint64_t>(magnitude) & ((std::uint64_t{1} << dropped) - 1)) != 0;
    const double rounded = __ull2double_rn(static_cast<std::uint64_t>(magnitude >> dropped) | (is_sticky ? 1 : 0));
    return scalbn(is_negative ? -rounded : rounded, exponent + dropped);
  }
}

// Rebuilds a few neighbouring sums by the Chinese remainder theorem, unscales them, and runs the epilogue.
template <class T, class Output>
struct rebuild_sums {
  using Moduli = moduli_for<T>;
  using weights = typename Moduli::weights;
  static constexpr int width = 4;
  static constexpr int threads = 128;
  Output output;
  std::int64_t batch_index;
  std::int64_t cols_end;
  residue_planes planes;
  operand_profiles<T> of_a;
  operand_profiles<T> of_b;
  weights of_parts[Moduli::parts];

  __device__ void operator()(std::int64_t row, std::int64_t col) const {
    if (col >= cols_end || output.written.columns_of(row).within({col, col + width}).size() == 0) return;
    unsigned residues[Moduli::planes];
    const summed_int8* source = planes.at(row, col);
#pragma unroll
    for (int plane = 0; plane < Moduli::planes; ++plane, source += planes.plane_stride)
      residues[plane] = *reinterpret_cast<const unsigned*>(source);
    const int row_shift = of_a.shift_of(of_a(batch_index, row).log_norm);
    int shifts[width];
#pragma unroll
    for (int j = 0; j < width; ++j)
      shifts[j] = row_shift + of_b.shift_of(of_b(batch_index, min(col + j, cols_end - 1)).log_norm);

    packet<T, width> sums[1];
#pragma unroll
    for (int j = 0; j < width; ++j) {
      const auto residue = [&](int plane) -> int { return static_cast<std::int8_t>(residues[plane] >> 8 * j); };
      if constexpr (complex<T>) {
        sums[0].set(j, T(rebuilt(0, -shifts[j], [&](int i) { return residue(2 * i) + residue(2 * i + 1); }),
                         rebuilt(1, -shifts[j], [&](int i) { return residue(2 * i) - residue(2 * i + 1); })));
      } else {
        sums[0].set(j, rebuilt(0, -shifts[j], residue));
      }
    }
    const output_window window(output, batch_index, row, col, 1, width);
    window.store_all(sums, window.template can_store_packets<width>());
  }

  template <class Residue>
  [[nodiscard]] __device__ real_t<T> rebuilt(int part, int exponent, const Residue& residue) const {
    const weights& by = of_parts[part];
    std::int64_t limbs[Moduli::limbs] = {};
    int quotient = 1 << (weights::fraction_bits - 1);
#pragma unroll
    for (int i = 0; i < Moduli::count; ++i) {
      quotient += residue(i) * by.fractions[i];
#pragma unroll
      for (int l = 0; l < Moduli::limbs; ++l) limbs[l] += std::int64_t{residue(i)} * by.limbs[i][l];
    }
#pragma unroll
    for (int l = 0; l < Moduli::limbs; ++l)
      limbs[l] -= std::int64_t{quotient >> weights::fraction_bits} * by.product[l];
    return device::real_from_limbs(limbs, weights::limb_bits, exponent);
  }
};

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(Job::threads)
    rebuild_block(const __grid_constant__ Job job, unsigned blocks_across, launch_predicate predicate) {
  pdl_launch_dependents();
  pdl_wait();
  if (!predicate.holds()) return;
  job(job.planes.top + blockIdx.x / blocks_across,
      job.planes.left + (blockIdx.x % blocks_across * Job::threads + thread_id()) * Job::width);
}

}  // namespace weft::detail::device
