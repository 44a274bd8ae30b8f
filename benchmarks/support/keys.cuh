// The inputs that the sorting benchmarks share.
#pragma once

#include <cstdint>
#include <weft/views.hpp>

#include "support/distributions.cuh"
#include "support/harness.cuh"

namespace weft_bench {

template <class Key>
array<Key> make_keys(std::int64_t n, spread kind = spread::uniform, int shift = 0, std::uint64_t seed = 0) {
  const array<Key> keys(n, shift);
  weft::transform(weft::gpu, weft::views::iota(n), keys, key_at<Key>{kind, n, seed});
  return keys;
}

inline spread draw_spread(draws& random) {
  return random.chance(0.4) ? spread::uniform : static_cast<spread>(random.below(spread_names.size()));
}

}  // namespace weft_bench
