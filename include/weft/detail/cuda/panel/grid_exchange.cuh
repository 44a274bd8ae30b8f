// Passes one value for each lane between the blocks of a cooperative launch, round after round, with no grid barrier.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

// Each 64-bit word holds 32 bits of a value, a note and the number of its round, so a reader needs no fence. There may
// be 255 rounds. A block must have read all of a round before it publishes the next. It is then at most one round
// ahead, and two sets of words suffice.
template <class V>
class grid_exchange {
  static constexpr int words = words_of<V>::count;

 public:
  static constexpr unsigned max_note = (1U << 24) - 1;

  __host__ __device__ static constexpr std::int64_t words_for(int blocks) {
    return blocks > 1 ? std::int64_t{2} * blocks * words * warp_size : 0;
  }

  // Each run of `blocks` blocks of the grid is a group, with `words_for(blocks)` zeroed words of its own.
  __device__ grid_exchange(std::uint64_t* zeroed, int blocks)
      : words_(zeroed + (blockIdx.x / blocks * blocks * 2 * words * warp_size + lane_id())), blocks_(blocks) {}

  [[nodiscard]] __device__ int group() const { return static_cast<int>(blockIdx.x / blocks_); }
  [[nodiscard]] __device__ int rank() const { return static_cast<int>(blockIdx.x % blocks_); }
  [[nodiscard]] __device__ int blocks() const { return blocks_; }

  // Every thread must call this.
  __device__ void start_round() { ++round_; }

  // One warp of each block must call this in each round, with the same note in every lane.
  __device__ void publish(const V& value, unsigned note = 0) const {
    const words_of<V> parts(value);
    for (int w = 0; w < words; ++w)
      device::store_relaxed(word_of(rank()) + w * warp_size, std::uint64_t{round_ << 24 | note} << 32 | parts.words[w]);
  }

  // Calls `receive(value, note, is_first)` for the blocks whose rank is this warp's, modulo the number of warps.
  template <class Receive>
  __device__ void for_each_received(const Receive& receive) const {
#pragma unroll 1
    for (int block = warp_id(); block < blocks_; block += warp_count()) {
      const std::uint64_t* const first = word_of(block);
      words_of<V> parts;
      unsigned tag = 0;
      for (bool has_all = false; !has_all;) {
        has_all = true;
        for (int w = 0; w < words; ++w) {
          const std::uint64_t word = device::load_relaxed(first + w * warp_size);
          parts.words[w] = static_cast<std::uint32_t>(word);
          tag = static_cast<unsigned>(word >> 32);
          has_all &= tag >> 24 == round_;
        }
      }
      __syncwarp();
      receive(parts.value(), tag & max_note, block == warp_id());
    }
  }

 private:
  [[nodiscard]] __device__ std::uint64_t* word_of(int block) const {
    return words_ + (round_ % 2 * blocks_ + block) * words * warp_size;
  }

  std::uint64_t* words_;
  int blocks_;
  unsigned round_ = 0;
};

// Combines the values of all warps of a group of blocks, separately for each lane, in an order that is fixed.
template <class V>
class grid_all_reduce {
 public:
  __host__ __device__ static constexpr std::size_t shared_bytes(int warps) {
    return sizeof(V) * warp_size * (2 * warps + 1);
  }

  __device__ grid_all_reduce(grid_exchange<V> exchange, void* shared)
      : exchange(exchange), slots_(static_cast<V*>(shared) + lane_id()) {}

  // `V()` must be the identity of `op`.
  template <class Op>
  __device__ V operator()(V value, const Op& op) {
    value = total_in_first_warp(slots_, value, op);
    if (exchange.blocks() > 1) {
      V received = V();
      exchange.start_round();
      if (warp_id() == 0) exchange.publish(value);
      exchange.for_each_received(
          [&](const V& other, unsigned /*note*/, bool /*is_first*/) { received = op(received, other); });
      value = total_in_first_warp(slots_ + thread_count(), received, op);
    }
    V& result = slots_[2 * thread_count()];
    if (warp_id() == 0) result = value;
    __syncthreads();
    return result;
  }

  grid_exchange<V> exchange;

 private:
  template <class Op>
  __device__ static V total_in_first_warp(V* slots, V value, const Op& op) {
    slots[warp_id() * warp_size] = value;
    __syncthreads();
    if (warp_id() != 0) return value;
#pragma unroll 4
    for (int warp = 1; warp < warp_count(); ++warp) value = op(value, slots[warp * warp_size]);
    return value;
  }

  V* slots_;
};

}  // namespace weft::detail::device
