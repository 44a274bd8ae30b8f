// How each chunk of a segment learns how many keys with each digit precede it: Merrill and Garland's decoupled
// look-back, with one chain for each digit.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/ptx.cuh>

namespace weft::detail::device {

template <int Ways>
class digit_chain {
 public:
  // All rounds share `words`, which are zeroed once: a word from an earlier round has a lower tag.
  __device__ digit_chain(std::uint64_t* words, int round, int digit)
      : words_(words + digit), own_tag_((2 * round + 1) * tag_unit) {}

  // Publishes a chunk's count, and returns the total through it. `earlier` chunks of its segment precede it.
  [[nodiscard]] __device__ std::int64_t add(int chunk, int earlier, unsigned count) const {
    std::uint64_t total = count;
    if (earlier > 0) {
      device::store_relaxed(word(chunk), own_tag_ + count);
      total += await_total(chunk - 1, chunk - earlier);
    }
    device::store_relaxed(word(chunk), total_tag() + total);
    return static_cast<std::int64_t>(total);
  }

  // The same total, once all chunks are counted.
  [[nodiscard]] __device__ std::int64_t total_through(int chunk) const {
    return static_cast<std::int64_t>(*word(chunk) % tag_unit);
  }

 private:
  static constexpr std::uint64_t tag_unit = std::uint64_t{1} << 48;
  static constexpr int window = 8;  // chunks read at once, so that their trips to L2 overlap

  [[nodiscard]] __device__ std::uint64_t total_tag() const { return own_tag_ + tag_unit; }
  [[nodiscard]] __device__ std::uint64_t* word(int chunk) const { return words_ + std::int64_t{chunk} * Ways; }

  [[nodiscard]] __device__ std::uint64_t await_total(int nearest, int first) const {
    std::uint64_t total = 0;
    for (;;) {
      std::uint64_t seen[window];
#pragma unroll
      for (int k = 0; k < window; ++k) seen[k] = device::load_relaxed(word(::max(nearest - k, first)));
#pragma unroll
      for (int k = 0; k < window; ++k, --nearest) {
        if (seen[k] < own_tag_) break;  // not there yet, so read again from here
        total += seen[k] % tag_unit;
        if (seen[k] >= total_tag()) return total;
      }
    }
  }

  std::uint64_t* words_;
  std::uint64_t own_tag_;
};

}  // namespace weft::detail::device
