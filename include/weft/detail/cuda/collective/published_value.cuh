// Passes values between the running blocks of one kernel, as decoupled look-back does. The words in global memory that
// they use must start as zeros.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// The words reserved for a tile counter. The padding keeps it off the cache lines that blocks poll.
inline constexpr std::int64_t counter_words = 32;

// Returns the next tile index from an atomic counter. Tiles then go to blocks in the order in which those start, so a
// block that waits for an earlier tile waits for a running block and cannot deadlock.
__device__ inline int claim_tile(std::uint64_t* counter) {
  return static_cast<int>(atomicAdd(reinterpret_cast<unsigned*>(counter), 1U));
}

// A value that one block publishes and others poll for. Each 64-bit word holds 32 bits of the value and its own ready
// flag, so a reader needs no fence.
template <class T>
struct published_value {
  static constexpr int words = words_of<T>::count;
  static constexpr std::uint64_t published = std::uint64_t{1} << 32;

  __device__ static void publish(std::uint64_t* slot, const T& value) {
    const words_of<T> parts(value);
    for (int w = 0; w < words; ++w) device::store_relaxed(slot + w, published | parts.words[w]);
  }

  // Reads the words once, and returns whether all are published.
  __device__ static bool poll(const std::uint64_t* slot, words_of<T>& parts) {
    std::uint64_t flags = published;
    for (int w = 0; w < words; ++w) {
      const std::uint64_t word = load_relaxed(slot + w);
      parts.words[w] = static_cast<std::uint32_t>(word);
      flags &= word;
    }
    return flags != 0;
  }

  // Spins until the value is published. A reader that is off the critical path can sleep between polls, which leaves
  // the cache line to the readers that are on it.
  __device__ static T await(const std::uint64_t* slot, unsigned pause_nanoseconds = 0) {
    words_of<T> parts;
    while (!poll(slot, parts)) {
      if (pause_nanoseconds > 0) __nanosleep(pause_nanoseconds);
    }
    return parts.value();
  }
};

}  // namespace weft::detail::device
