// How the tiles of a radix pass learn where each digit's keys go: Merrill and Garland's decoupled look-back, with
// one chain for each digit. Counts are integers, so the order in which they are added does not matter.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/ptx.cuh>
#include <weft/core/key_order.hpp>

namespace weft::detail::device {

class digit_chain {
 public:
  static std::int64_t words_for(std::int64_t tiles) { return tiles * radix; }

  // All passes share `words`, which are zeroed once: a word from an earlier pass has a lower tag.
  digit_chain(std::uint64_t* words, int pass) : words_(words), own_tag_((2 * pass + 1) * tag_unit) {}

  // How many of this tile's keys have the digit.
  __device__ void publish_own(int tile, int digit, std::uint64_t count) const {
    store_relaxed(word(tile, digit), own_tag_ + count);
  }

  // Where the next tile's keys with the digit go.
  __device__ void publish_end(int tile, int digit, std::uint64_t end) const {
    store_relaxed(word(tile, digit), end_tag() + end);
  }

  // Where this tile's keys with the digit go. Tile 0 must publish only its end. Reading `Window` tiles at once
  // overlaps their trips to L2.
  template <int Window>
  [[nodiscard]] __device__ std::uint64_t await_start(int tile, int digit) const {
    std::uint64_t start = 0;
    for (int nearest = tile - 1;; nearest -= Window) {
      std::uint64_t seen[Window];
#pragma unroll
      for (int k = 0; k < Window; ++k) seen[k] = load_relaxed(word(max(nearest - k, 0), digit));
#pragma unroll
      for (int k = 0; k < Window; ++k) {
        while (seen[k] < own_tag_) seen[k] = load_relaxed(word(nearest - k, digit));
        start += seen[k] % tag_unit;
        if (seen[k] >= end_tag()) return start;
      }
    }
  }

 private:
  static constexpr int count_bits = 56;
  static constexpr std::uint64_t tag_unit = std::uint64_t{1} << count_bits;

  [[nodiscard]] __device__ std::uint64_t end_tag() const { return own_tag_ + tag_unit; }
  [[nodiscard]] __device__ std::uint64_t* word(int tile, int digit) const {
    return words_ + std::int64_t{tile} * radix + digit;
  }

  std::uint64_t* words_;
  std::uint64_t own_tag_;
};

}  // namespace weft::detail::device
