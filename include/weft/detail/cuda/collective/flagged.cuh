// How blocks that run at once pass values to each other, through words that start as zeros.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/ptx.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

inline constexpr std::int64_t counter_words = 32;  // keeps the counter's cache line away from the polling

// Blocks take tiles in the order in which they start, so a block waits only for blocks that are already running.
__device__ inline int claim_tile(std::uint64_t* counter) {
  return static_cast<int>(atomicAdd(reinterpret_cast<unsigned*>(counter), 1U));
}

// Each 32 bits of a value travel with their own flag, so a reader needs no fence to trust them.
template <class T>
struct flagged {
  static constexpr int words = words_of<T>::count;
  static constexpr std::uint64_t published = std::uint64_t{1} << 32;

  __device__ static void publish(std::uint64_t* slot, const T& value) {
    const words_of<T> parts(value);
    for (int w = 0; w < words; ++w) device::store_relaxed(slot + w, published | parts.words[w]);
  }

  // A reader that is in no hurry pauses between tries, which leaves the cache line to those that are.
  __device__ static T await(const std::uint64_t* slot, unsigned pause_nanoseconds = 0) {
    words_of<T> parts;
    for (std::uint64_t flags = 0; (flags & published) == 0;) {
      flags = published;
      for (int w = 0; w < words; ++w) {
        const std::uint64_t word = load_relaxed(slot + w);
        parts.words[w] = static_cast<std::uint32_t>(word);
        flags &= word;
      }
      if (pause_nanoseconds > 0 && (flags & published) == 0) __nanosleep(pause_nanoseconds);
    }
    return parts.value();
  }
};

}  // namespace weft::detail::device
