// Chooses the power of two that turns each row of an operand into integers, and decides whether those are accurate.
//
// A row is scaled until a bound on its norm is between 2^(B - 1) and 2^B, where 2^(2 B) is just under half the product
// of the moduli. By the Cauchy-Schwarz inequality no sum can then overflow. Rounding to integers leaves a sum with an
// error of about 0.41 * 2^(1 - B) of the product of its rows' bounds. That of `ieee` is about 0.4 roundings of the sum
// of the terms' magnitudes, so the integers are accurate if that sum is a large enough share of the product of bounds.
//
// The counts of each row's elements above a few levels bound that share from below: if x elements of one row and y of
// the other are above their levels, then at least x + y - k terms have two such factors.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/gemm/moduli.hpp>
#include <weft/detail/cuda/gemm/row_chunks.cuh>

namespace weft::detail::device {

// Level l is 2^l / 8 times the root mean square that the bound on the row's norm gives.
inline constexpr int magnitude_levels = 4;

template <int Parts>
struct row_profile {
  static constexpr int log_bits = 16;
  static constexpr int log_bias = 2048;
  static constexpr unsigned not_finite = ~0U;
  unsigned log_norm;  // the greatest of any chunk, in fixed point and biased; 0 for zeros
  unsigned above[Parts][magnitude_levels];
};

struct split_verdict {
  bool has_inexact;
  bool is_accurate;
};

// The profiles of every row of every matrix of one operand.
template <class T>
struct operand_profiles {
  using profile = row_profile<row_chunk<T>::parts>;
  profile* data;
  std::int64_t rows;
  bool is_shared;
  int max_log_norm;  // of a scaled chunk, in the form of `log_norm`

  static int max_log_norm_for(std::int64_t k) {
    const auto chunks = static_cast<double>(ceil_div(k, row_chunk<T>::length));
    return static_cast<int>((moduli_for<T>::log_max_norm() - std::log2(chunks) / 2 + profile::log_bias) *
                            (1 << profile::log_bits));
  }

  __device__ profile& operator()(std::int64_t batch_index, std::int64_t row) const {
    return data[(is_shared ? 0 : batch_index * rows) + row];
  }

  // The row is scaled by 2^shift.
  [[nodiscard]] __device__ int shift_of(unsigned log_norm) const {
    return log_norm == 0 || log_norm == profile::not_finite
               ? 0
               : (max_log_norm - static_cast<int>(log_norm)) >> profile::log_bits;
  }
};

// Exact unless it underflows. The shift may be more than a double's exponent can hold.
__device__ inline double times_power_of_two(double value, int shift) {
  const auto power = [](int exponent) { return __hiloint2double((exponent + 1023) << 20, 0); };
  return value * power(shift >> 1) * power(shift - (shift >> 1));
}

// The first pass. A maximum, unlike a sum of the chunks' squares, does not depend on the order of the atomics.
template <class T>
struct bound_norms {
  using Chunk = row_chunk<T>;
  using profile = row_profile<Chunk::parts>;
  operand_profiles<T> profiles;

  __device__ void operator()(const Chunk& chunk) const {
    constexpr int max_exponent = 2047;
    int exponent = 1;
#pragma unroll
    for (int i = 0; i < Chunk::parts * Chunk::per_lane; ++i)
      exponent =
          max(exponent, ::__double2hiint(chunk.values[i / Chunk::per_lane][i % Chunk::per_lane]) >> 20 & max_exponent);
    exponent = Chunk::reduce(exponent, [](int a, int b) { return max(a, b); });
    const double scale = __hiloint2double((max_exponent - exponent) << 20, 0);
    float squares = 0;
#pragma unroll
    for (int i = 0; i < Chunk::parts * Chunk::per_lane; ++i) {
      const auto scaled = static_cast<float>(chunk.values[i / Chunk::per_lane][i % Chunk::per_lane] * scale);
      squares = fmaf(scaled, scaled, squares);
    }
    squares = Chunk::reduce(squares, add{});
    if (Chunk::lane() != 0 || (exponent < max_exponent && squares == 0)) return;
    const int log_norm = ((exponent - 1024 + profile::log_bias) << profile::log_bits) +
                         ::__float2int_ru(__log2f(squares) * (1 << (profile::log_bits - 1)));
    ::atomicMax(&profiles(chunk.batch_index, chunk.row).log_norm,
                exponent == max_exponent ? profile::not_finite : log_norm);
  }
};

// The second pass.
template <class T>
struct count_levels {
  using Chunk = row_chunk<T>;
  using profile = row_profile<Chunk::parts>;
  operand_profiles<T> profiles;
  float chunks_per_value;  // the root of that
  split_verdict* verdict;

  __device__ void operator()(const Chunk& chunk) const {
    profile& row = profiles(chunk.batch_index, chunk.row);
    const int shift = profiles.shift_of(row.log_norm);
    const int log_scaled_norm =
        static_cast<int>(row.log_norm + ((shift - profile::log_bias) * (1U << profile::log_bits)));
    const float lowest = ::exp2f(static_cast<float>(log_scaled_norm) / (1 << profile::log_bits)) * chunks_per_value / 8;
    bool is_inexact = false;
#pragma unroll
    for (int part = 0; part < Chunk::parts; ++part) {
      unsigned counts[magnitude_levels / 2] = {};  // of 16 bits
#pragma unroll
      for (const double value : chunk.values[part]) {
        const double scaled = device::times_power_of_two(value, shift);
        is_inexact |= rint(scaled) != scaled || (scaled == 0 && value != 0);
#pragma unroll
        for (int level = 0; level < magnitude_levels; ++level)
          counts[level / 2] +=
              fabsf(static_cast<float>(scaled)) >= lowest * static_cast<float>(1 << level) ? 1U << level % 2 * 16 : 0;
      }
      const unsigned low = Chunk::reduce(counts[0], add{});
      const unsigned high = Chunk::reduce(counts[1], add{});
      if (chunk.exists && Chunk::lane() < magnitude_levels)
        ::atomicAdd(&row.above[part][Chunk::lane()],
                    (Chunk::lane() < 2 ? low : high) >> Chunk::lane() % 2 * 16 & 0xffff);
    }
    if (device::ballot(is_inexact) != 0 && lane_id() == 0 && !verdict->has_inexact) verdict->has_inexact = true;
  }
};

// The least share at which rounding to integers errs no more than `ieee` does.
template <class T>
float min_accurate_share() {
  return static_cast<float>(0.41 / 0.4 *
                            std::exp2(1 - moduli_for<T>::log_max_norm() + std::numeric_limits<real_t<T>>::digits));
}

inline constexpr int deciding_threads = 1024;

// One block finds the least counts of any row of each operand, and gives the verdict. The rows of b follow those of a.
template <cuda_policy Policy, int Parts>
__global__ void __launch_bounds__(deciding_threads)
    decide_on_integers(const row_profile<Parts>* profiles, std::int64_t rows_of_a, std::int64_t rows, std::int64_t k,
                       float min_share, split_verdict* verdict) {
  __shared__ unsigned least[2][Parts][magnitude_levels];
  constexpr int counts = Parts * magnitude_levels;
  if (thread_id() < 2 * counts) (&least[0][0][0])[thread_id()] = static_cast<unsigned>(k);
  __syncthreads();
  pdl_wait();
  pdl_launch_dependents();
  bool is_finite = true;
  for (int operand = 0; operand < 2; ++operand) {
    unsigned most_below[counts] = {};
#pragma unroll 4
    for (std::int64_t i = (operand == 0 ? 0 : rows_of_a) + thread_id(); i < (operand == 0 ? rows_of_a : rows);
         i += deciding_threads) {
      const row_profile<Parts> row = *device::opaque_address(profiles + i);
      is_finite &= row.log_norm != row.not_finite;
#pragma unroll
      for (int c = 0; c < counts; ++c)
        most_below[c] = max<unsigned>(
            most_below[c], row.log_norm == 0 ? 0 : k - row.above[c / magnitude_levels][c % magnitude_levels]);
    }
#pragma unroll
    for (int c = 0; c < counts; ++c) {
      const unsigned of_warp = device::warp_max(most_below[c]);
      if (lane_id() == 0)
        ::atomicMin(&least[operand][c / magnitude_levels][c % magnitude_levels], static_cast<unsigned>(k) - of_warp);
    }
  }
  is_finite = device::block_all(is_finite);
  if (thread_id() != 0) return;

  // The real part of a complex product pairs like parts of its factors, and the imaginary part unlike ones.
  const auto step_to = [](int level) { return static_cast<float>(1 << max(level - 1, 0)) / 8; };
  bool has_share = true;
  for (int of_result = 0; of_result < Parts; ++of_result) {
    float magnitudes = 0;
    for (int c = 0; c < counts; ++c) {
      for (int level = 0; level < magnitude_levels; ++level) {
        const int part = c / magnitude_levels;
        const std::int64_t terms =
            std::int64_t{least[0][part][c % magnitude_levels]} + least[1][part ^ of_result][level] - k;
        magnitudes += step_to(c % magnitude_levels) * step_to(level) * static_cast<float>(max<std::int64_t>(terms, 0));
      }
    }
    has_share &= magnitudes >= min_share * static_cast<float>(Parts * k);
  }
  verdict->is_accurate = is_finite && (has_share || !verdict->has_inexact);
}

}  // namespace weft::detail::device
