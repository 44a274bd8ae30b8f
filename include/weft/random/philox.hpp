// Salmon, Moraes, Dror and Shaw's Philox4x32-10, which turns a counter into random bits.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/core/config.hpp>

namespace weft {

/// Names a stream of random bits. Different `stream`s of one `key` are as independent as different keys.
struct seed {
  /// Selects stream number `stream` of `key`. An integer converts to a seed, with stream 0.
  WEFT_HOST_DEVICE constexpr seed(std::uint64_t key, std::uint64_t stream = 0) : key(key), stream(stream) {}

  std::uint64_t key;
  std::uint64_t stream;
};

namespace detail {

struct random_words {
  std::uint64_t first;
  std::uint64_t second;
};

// In C++, nvcc 13.0 follows each of these with a needless addition.
WEFT_HOST_DEVICE inline std::uint64_t wide_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return std::uint64_t{__umulhi(a, b)} << 32 | (a * b);
#else
  return std::uint64_t{a} * b;
#endif
}

WEFT_HOST_DEVICE inline random_words philox(seed source, std::uint64_t counter) {
  constexpr int rounds = 10;
  constexpr std::uint32_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
  constexpr std::uint32_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };

  std::uint32_t state[4] = {low(counter), high(counter), low(source.stream), high(source.stream)};
  for (std::uint32_t round = 0; round < rounds; ++round) {
    const std::uint64_t left = detail::wide_product(multipliers[0], state[0]);
    const std::uint64_t right = detail::wide_product(multipliers[1], state[2]);
    state[0] = high(right) ^ state[1] ^ (low(source.key) + round * key_steps[0]);
    state[2] = high(left) ^ state[3] ^ (high(source.key) + round * key_steps[1]);
    state[1] = low(right);
    state[3] = low(left);
  }
  return {std::uint64_t{state[1]} << 32 | state[0], std::uint64_t{state[3]} << 32 | state[2]};
}

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
