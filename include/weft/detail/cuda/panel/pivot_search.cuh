// Finds the pivot row of a panel whose rows are in the registers of a subwarp, a block or several blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/linalg/panels.hpp>
#include <weft/detail/cuda/panel/grid_exchange.cuh>
#include <weft/detail/cuda/panel/register_row.cuh>

namespace weft::detail::device {

inline constexpr int no_row = INT32_MAX;

// One element of a row that may become the pivot row.
template <class T>
struct pivot_candidate {
  T value = T();
  int position = no_row;

  [[nodiscard]] __device__ decltype(detail::pivot_key(T())) key() const {
    return position == no_row ? 0 : detail::pivot_key(value);
  }
  [[nodiscard]] __device__ bool beats(const pivot_candidate& other) const {
    return key() > other.key() || (key() == other.key() && position < other.position);
  }
};

// Returns the first lane of the warp that has the best candidate. The top word of the keys nearly always decides.
template <class T>
__device__ int best_lane(const pivot_candidate<T>& mine) {
  const auto key = mine.key();
  const auto high = static_cast<unsigned>(key >> (8 * sizeof(key) - 32));
  unsigned lanes = ballot(high == device::warp_max(high));
  if ((lanes & (lanes - 1)) != 0) {
    const unsigned rank = key == device::warp_max(key) ? static_cast<unsigned>(no_row - mine.position) : 0U;
    lanes = ballot(rank == device::warp_max(rank));
    lanes &= -lanes;
  }
  return warp_size - 1 - __clz(static_cast<int>(lanes));
}

// Returns the position of the best candidate of each subwarp.
template <int Lanes, class T>
__device__ int best_position(const pivot_candidate<T>& mine) {
  auto key = mine.key();
  int position = mine.position;
#pragma unroll
  for (int bit = 1; bit < Lanes; bit *= 2) {
    const auto other_key = device::shuffle_xor(key, bit);
    const int other_position = device::shuffle_xor(position, bit);
    position = other_key > key || (other_key == key && other_position < position) ? other_position : position;
    key = max(key, other_key);
  }
  return position;
}

// Shows each column's pivot row to all threads of the panel, in shared memory. Warps compare one element each, and
// only the best of a block moves its whole row.
template <class T, int Lanes, int Width>
class pivot_search {
 public:
  struct alignas(max_vector_bytes) slot {
    T values[Width];
    int position;

    [[nodiscard]] __device__ pivot_candidate<T> head() const { return {values[0], position}; }
  };

  // Each subwarp has a slot. Each warp has two: for its own candidate, and for the best that it receives.
  __host__ __device__ static constexpr std::size_t shared_bytes(int threads) {
    return sizeof(slot) * (threads / Lanes) * (Lanes < warp_size ? 1 : 2);
  }

  __device__ pivot_search(grid_exchange<T> exchange, void* shared)
      : exchange_(exchange), slots_(static_cast<slot*>(shared)) {}

  // `position` is `no_row` for a row that is no candidate.
  template <int Live>
  __device__ const slot& find(const register_row<T, Width>& row, int position) {
    const pivot_candidate<T> candidate{row.values[0], position};
    slot& own = slots_[thread_id() / Lanes];
    const bool is_best = Lanes == warp_size ? lane_id() == device::best_lane(candidate)
                                            : position == device::best_position<Lanes>(candidate) && position != no_row;
    if (Lanes < warp_size || (thread_count() == warp_size && exchange_.blocks() == 1)) {
      __syncwarp();  // the lanes have finished with the last pivot row
      if (is_best) {
        row.template copy_to<Live>(own.values);
        own.position = position;
      }
      __syncwarp();
      return own;
    }

    if (is_best) {
      own.values[0] = candidate.value;
      own.position = position;
    }
    __syncthreads();
    const bool is_best_warp = warp_id() == best_of(slots_, warp_count());
    slot* const received = slots_ + warp_count();
    const bool is_alone = exchange_.blocks() == 1;
    // Other warps may still read `own`, and `received` is free until a row arrives.
    slot& of_block = received[is_alone ? 0 : warp_id()];
    if (is_best_warp && is_best) {
      row.template copy_to<Live>(of_block.values);
      of_block.position = position;
    }
    if (!is_alone) return best_of_blocks(received, is_best_warp);
    __syncthreads();
    return of_block;
  }

 private:
  static constexpr unsigned no_row_note = grid_exchange<T>::max_note;

  __device__ static int best_of(const slot* slots, int count) {
    return device::best_lane(lane_id() < count ? slots[lane_id()].head() : pivot_candidate<T>{});
  }

  // A warp moves a row with one element in each lane, and with its position as the note.
  __device__ const slot& best_of_blocks(slot* received, bool is_best_warp) {
    slot& mine = received[warp_id()];
    exchange_.start_round();
    if (is_best_warp) {
      __syncwarp();
      exchange_.publish(mine.values[lane_id() % Width], min(static_cast<unsigned>(mine.position), no_row_note));
    }
    exchange_.for_each_received([&](const T& value, unsigned note, bool is_first) {
      const int position = note == no_row_note ? no_row : static_cast<int>(note);
      if (!is_first && !pivot_candidate<T>{device::shuffle(value, 0), position}.beats(mine.head())) return;
      __syncwarp();
      if (lane_id() < Width) mine.values[lane_id()] = value;
      if (lane_id() == 0) mine.position = position;
    });
    __syncthreads();
    return received[best_of(received, min(exchange_.blocks(), warp_count()))];
  }

  grid_exchange<T> exchange_;
  slot* slots_;
};

}  // namespace weft::detail::device
