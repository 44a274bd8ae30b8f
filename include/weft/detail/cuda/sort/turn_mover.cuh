// Moves a tile whose keys and values take turns in shared memory, so that it can be larger, and its runs longer. Each
// thread keeps the slots of its items in registers from one turn to the next.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/tile_mover.cuh>

namespace weft::detail::device {

// Numbers of 16 bits, two to a register. Each is set once.
template <int Count>
class packed_halves {
 public:
  __device__ void set(int k, std::uint16_t number) { pairs_[k / 2] |= unsigned{number} << (k % 2 * 16); }
  __device__ unsigned operator[](int k) const { return pairs_[k / 2] >> (k % 2 * 16) & 0xffff; }

 private:
  unsigned pairs_[Count / 2] = {};
};

template <class Job, int Ways = Job::ways>
class turn_mover : public tile_mover<Job> {
  using base = tile_mover<Job>;
  using base::job_;
  using base::rows;
  using base::shared_;
  using base::where_;
  using key = typename base::key;
  static constexpr int tile_rows = Job::most_tile_items / split_tuning::threads;
  using slots_type = packed_halves<tile_rows>;

 public:
  using base::base;

  // Does what `count_by_warp` does, and notes each item's digit and its rank among its warp's items with that digit.
  [[nodiscard]] __device__ unsigned rank_by_warp() const {
    std::uint16_t* counts = shared_.next_warp_slots[my_warp()];
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) counts[d + my_lane()] = 0;
    __syncwarp();
    int row = 0;
    this->for_each_batch([&](const thread_share<rows>& mine, const key(&keys)[rows], const unsigned (&digits)[rows]) {
#pragma unroll
      for (int k = 0; k < rows; ++k, ++row) {
        if (keeps_keys && row < rows_at_once<key>) kept_key(row) = keys[k];
        notes()[mine.index(k)] =
            digits[k] << rank_bits | device::take_in_lane_order<Ways>(digits[k], counts[digits[k]]);
      }
    });
    return this->add_up_warps(shared_.next_warp_slots);
  }

  [[nodiscard]] __device__ slots_type find_slots() const {
    const std::uint16_t* first_slots = this->place_my_warp();
    const auto [begin, end] = device::stretch_of_my_warp<rows>(where_);
    const thread_share<tile_rows> mine(end, begin);
    slots_type slots;
    mine.for_present([&](int row) {
      const unsigned note = notes()[mine.index(row)];
      slots.set(row, static_cast<std::uint16_t>(first_slots[note >> rank_bits] + note));
    });
    return slots;
  }

  __device__ void stage_keys(const slots_type& slots) const { stage<keeps_keys>(job_.items.keys, slots); }
  __device__ void stage_values(const slots_type& slots) const { stage<false>(job_.items.values, slots); }

  // It starts with a barrier.
  template <class T>
  __device__ void write(const two_copies<T>& items) const {
    T* all = items.side(!where_.in_spare());
    this->for_each_run([&](std::int64_t target, int slot, int count) {
      base::write_run(all + target, this->template staged<T>() + slot, count);
    });
  }

 private:
  static constexpr int rank_bits = 16;

  // Measured on an H100 80GB HBM3: with more for slots and items, registers spill.
  static constexpr int registers = 30;
  template <class T>
  static constexpr int rows_at_once = (registers - tile_rows / 2) / words_of<T>::count;

  // Until the keys' turn, the notes lie in their place. If they leave room, the first keys wait there too, which spares
  // L2 from holding them.
  static constexpr bool keeps_keys =
      rows_at_once<key> * sizeof(key) <= tile_rows * (Job::item_bytes - sizeof(unsigned));
  [[nodiscard]] __device__ unsigned* notes() const { return this->template staged<unsigned>(); }
  [[nodiscard]] __device__ key& kept_key(int row) const {
    return reinterpret_cast<key*>(notes() + Job::most_tile_items)[row * split_tuning::threads + my_thread()];
  }

  template <bool FirstAreKept, class T>
  __device__ void stage(const two_copies<T>& items, const slots_type& slots) const {
    constexpr int at_once = rows_at_once<T>;
    static_assert(tile_rows % at_once == 0);
    const auto [begin, end] = device::stretch_of_my_warp<rows>(where_);
#pragma unroll
    for (int row = 0; row < tile_rows; row += at_once) {
      const thread_share<at_once> mine(end, begin + row * warp_size);
      const T* first = items.at(where_) + mine.index(0);
      T held[at_once] = {};
      mine.for_present([&](int k) {
        held[k] =
            FirstAreKept && row == 0 ? static_cast<T>(kept_key(k)) : device::load_streaming(first + k * warp_size);
      });
      if (row == 0) __syncthreads();  // others may still read what lies there
      mine.for_present([&](int k) { this->template staged<T>()[slots[row + k]] = held[k]; });
    }
  }
};

}  // namespace weft::detail::device
