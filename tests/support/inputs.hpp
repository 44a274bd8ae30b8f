// Seeded inputs, and element types that are awkward on purpose.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <type_traits>
#include <vector>
#include <weft/detail/core/config.hpp>

namespace weft_test {

// Lengths just below and above a warp, a packet, a tile and a chunk, and long enough for many of each.
inline constexpr std::array<std::size_t, 22> awkward_lengths{0,    1,     2,     3,     31,    32,     33,   255,
                                                             511,  512,   513,   2047,  2048,  2049,   6145, 8192,
                                                             8193, 12287, 12288, 12289, 65537, 1000003};

// On a GPU of 132 SMs, enough that every block takes several tiles and the scan's tree has two levels. On the host,
// enough that each algorithm passes its limit on the number of chunks, or takes several cache blocks of them.
#ifdef __CUDACC__
inline constexpr std::size_t many_tiles = 12000017;
#else
inline constexpr std::size_t many_tiles = 2400019;
#endif

// Integers use all their bits; reals lie in [-1, 1).
template <class T>
std::vector<T> random_values(std::size_t n, std::uint64_t seed = 1) {
  std::mt19937_64 bits(seed + n);
  std::vector<T> values(n);
  for (T& value : values) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(bits());
    } else {
      value = static_cast<T>(static_cast<double>(bits() >> 11) * 0x1p-52 - 1);
    }
  }
  return values;
}

// Whole numbers in [low, high], whose sums are exact in any order.
template <class T>
std::vector<T> random_integers(std::size_t n, int low, int high, std::uint64_t seed = 1) {
  std::mt19937_64 bits(seed + n);
  std::vector<T> values(n);
  for (T& value : values)
    value = static_cast<T>(low + static_cast<int>(bits() % static_cast<unsigned>(high - low + 1)));
  return values;
}

// Runs of equal keys, each from 1 to `longest` long. A key may come back in a later run.
inline std::vector<int> random_runs(std::size_t n, int longest) {
  std::mt19937_64 bits(n + longest);
  std::vector<int> keys;
  for (int key = 0; keys.size() < n; key = (key + 1 + static_cast<int>(bits() % 5)) % 1000) {
    keys.insert(keys.end(), 1 + bits() % longest, key);
  }
  keys.resize(n);
  return keys;
}

// x -> scale * x + offset, in `Words` words. Composition is associative but does not commute, and there is no default
// constructor. The scale of every real map is 1 modulo 4, which neither zeros nor poison are.
template <int Words>
struct affine_map {
  WEFT_HOST_DEVICE affine_map(std::uint32_t scale, std::uint32_t offset) : scale(scale) {
    for (int w = 0; w < Words - 1; ++w) offsets[w] = offset * (w + 1);
  }

  std::uint32_t scale;
  std::uint32_t offsets[Words - 1] = {};
};

// An operator on a GPU has no other way to report that something but a real element reached it.
#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline void stop_unless(bool holds) {
  if (!holds) __trap();
}
#else
WEFT_HOST_DEVICE inline void stop_unless(bool holds) {
  if (!holds) std::abort();
}
#endif

struct compose {
  template <int Words>
  WEFT_HOST_DEVICE affine_map<Words> operator()(const affine_map<Words>& first, affine_map<Words> second) const {
    stop_unless(first.scale % 4 == 1 && second.scale % 4 == 1);
    for (int w = 0; w < Words - 1; ++w) second.offsets[w] += second.scale * first.offsets[w];
    second.scale *= first.scale;
    return second;
  }
};

template <int Words>
std::vector<affine_map<Words>> random_affine_maps(std::size_t n) {
  std::vector<affine_map<Words>> maps;
  for (const std::uint64_t bits : random_values<std::uint64_t>(n)) {
    maps.emplace_back(static_cast<std::uint32_t>(bits) * 4 + 1, static_cast<std::uint32_t>(bits >> 32));
  }
  return maps;
}

}  // namespace weft_test
