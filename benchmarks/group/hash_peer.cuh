// The peer of groupings and joins: open addressing in global memory, with atomics, as in cuDF and cuCollections. It
// reserves the key 0, is told the number of distinct keys, and gives no order.
#pragma once

#include <cstdint>

#include "support/harness.cuh"

namespace weft_bench {

using peer_key = unsigned long long;

template <class Payload>
struct alignas(16) peer_slot {
  peer_key key;
  Payload payload;
};

template <class Payload>
struct peer_table {
  peer_slot<Payload>* slots;
  unsigned size;

  [[nodiscard]] __device__ unsigned home_of(peer_key key) const {
    return __umulhi(key * 0x9e3779b97f4a7c15 >> 32, size);
  }

  __device__ Payload& operator[](peer_key key) const {
    for (unsigned at = home_of(key);; at = at + 1 == size ? 0 : at + 1) {
      peer_key owner = *static_cast<volatile peer_key*>(&slots[at].key);
      if (owner == 0) owner = atomicCAS(&slots[at].key, 0, key);
      if (owner == 0 || owner == key) return slots[at].payload;
    }
  }

  [[nodiscard]] __device__ Payload value_or(peer_key key, Payload missing) const {
    for (unsigned at = home_of(key);; at = at + 1 == size ? 0 : at + 1) {
      const peer_slot<Payload> seen = slots[at];
      if (seen.key == key || seen.key == 0) return seen.key == key ? seen.payload : missing;
    }
  }
};

// Key number `rank`, which is never 0.
__device__ inline std::uint64_t key_of_rank(std::uint64_t rank) { return scramble(rank + 1); }

// Rank r has about the weight 1 / (r + 1) under Zipf's law.
struct key_among {
  std::int64_t keys;
  bool is_zipf = false;

  [[nodiscard]] __device__ std::uint64_t rank_at(std::int64_t row) const {
    const double fraction = static_cast<double>(scramble((row + 1) * 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
    const auto count = static_cast<double>(keys);
    return static_cast<std::uint64_t>(is_zipf ? pow(count + 1, fraction) - 1 : count * fraction);
  }

  __device__ std::uint64_t operator()(std::int64_t row) const { return key_of_rank(rank_at(row)); }
};

inline std::string count_name(std::int64_t n) {
  return n % 1'000'000 == 0 ? std::to_string(n / 1'000'000) + "M"
         : n % 1000 == 0    ? std::to_string(n / 1000) + ",000"
                            : std::to_string(n);
}

}  // namespace weft_bench
