// Keys of the distributions that the sorting benchmarks use.
#pragma once

#include <cstdint>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {

enum class spread : std::uint8_t {
  uniform,
  normal,
  below_2_20,
  zipf,
  hashed_zipf,
  sixteen,
  equal,
  sorted,
  reversed,
  clusters,
  and_of_four
};

template <class Key>
struct key_at {
  spread kind;

  __device__ Key operator()(std::int64_t i) const {
    const std::uint64_t bits = scramble((i + 1) * 0x9e3779b97f4a7c15);
    const double fraction = static_cast<double>((bits >> 11) + 1) * 0x1p-53;
    const auto zipf_rank = static_cast<std::uint64_t>(exp2(28 * fraction));  // rank r has weight 1 / r
    switch (kind) {
      case spread::normal:
        return static_cast<Key>(sqrt(-2 * log(fraction)) * cospi(static_cast<double>(scramble(bits)) * 0x1p-63));
      case spread::below_2_20:
        return static_cast<Key>(bits >> 44);
      case spread::zipf:
        return static_cast<Key>(zipf_rank);
      case spread::hashed_zipf:
        return static_cast<Key>(scramble(zipf_rank));
      case spread::sixteen:
        return static_cast<Key>(scramble(bits % 16 + 1));
      case spread::equal:
        return static_cast<Key>(scramble(1));
      case spread::sorted:
        return static_cast<Key>(i * 13);
      case spread::reversed:
        return static_cast<Key>(~(i * 13));
      case spread::clusters:
        return static_cast<Key>(scramble(bits % 1024) + (bits >> 52));
      case spread::and_of_four:
        return static_cast<Key>(bits & scramble(bits) & scramble(bits + 1) & scramble(bits + 2));
      default:
        return std::is_integral_v<Key> ? static_cast<Key>(bits) : static_cast<Key>(2 * fraction - 1);
    }
  }
};

template <class Key>
array<Key> make_keys(std::int64_t n, spread kind = spread::uniform, int shift = 0) {
  const array<Key> keys(n, shift);
  weft::transform(weft::gpu, weft::views::iota(n), keys, key_at<Key>{kind});
  return keys;
}

struct multiple_of {
  std::int32_t step;
  __device__ std::int32_t operator()(std::int64_t i) const { return static_cast<std::int32_t>(i) * step; }
};

inline array<std::int32_t> even_offsets(std::int64_t segments, std::int32_t length) {
  const array<std::int32_t> offsets(segments + 1);
  weft::transform(weft::gpu, weft::views::iota(segments + 1), offsets, multiple_of{length});
  return offsets;
}

// An order that only a merge sort can use.
struct opaque_less {
  __device__ bool operator()(std::uint32_t a, std::uint32_t b) const { return a < b; }
};

}  // namespace weft_bench
