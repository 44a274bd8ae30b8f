// Scatters a tile whose keys and values use the same shared memory, one after the other, so that the tile can be larger
// and its runs longer. Each thread keeps its items' slots in registers from the keys to the values.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/sort/tile_scatterer.cuh>

namespace weft::detail::device {

// An array of 16-bit numbers, two to a register. Each may be set only once.
template <int Count>
class packed_uint16 {
 public:
  __device__ void set(int k, std::uint16_t number) { pairs_[k / 2] |= unsigned{number} << (k % 2 * 16); }
  __device__ unsigned operator[](int k) const { return pairs_[k / 2] >> (k % 2 * 16) & 0xffff; }

 private:
  unsigned pairs_[Count / 2] = {};
};

template <class Job, int Ways = Job::ways>
class time_sliced_scatterer : public tile_scatterer<Job> {
  using base = tile_scatterer<Job>;
  using base::extent_;
  using base::job_;
  using base::rows;
  using base::shared_;
  using key = typename base::key;
  static constexpr int tile_rows = Job::max_tile_items / partition_threads;
  using slots_type = packed_uint16<tile_rows>;

 public:
  using base::base;

  // Does what `histogram_by_warp` does, and records each item's digit and its rank among its warp's items with that
  // digit.
  [[nodiscard]] __device__ unsigned rank_by_warp() const {
    std::uint16_t* counts = shared_.next_warp_slots[volatile_warp_id()];
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) counts[d + volatile_lane_id()] = 0;
    __syncwarp();
    int row = 0;
    this->for_each_batch([&](const warp_striped<rows>& mine, const key(&keys)[rows], const unsigned (&digits)[rows]) {
#pragma unroll
      for (int k = 0; k < rows; ++k, ++row) {
        if (caches_keys && row < rows_at_once<key>) cached_key(row) = keys[k];
        packed_ranks()[mine.index(k)] =
            digits[k] << rank_bits | device::warp_match_rank<Ways>(digits[k], counts[digits[k]]);
      }
    });
    return this->scan_across_warps(shared_.next_warp_slots);
  }

  [[nodiscard]] __device__ slots_type find_slots() const {
    const std::uint16_t* first_slots = this->slots_of_my_warp();
    const auto [begin, end] = device::range_of_my_warp<rows>(extent_);
    const warp_striped<tile_rows> mine(end, begin);
    slots_type slots;
    mine.for_each_valid([&](int row) {
      const unsigned packed = packed_ranks()[mine.index(row)];
      slots.set(row, static_cast<std::uint16_t>(first_slots[packed >> rank_bits] + packed));
    });
    return slots;
  }

  __device__ void stage_keys(const slots_type& slots) const { stage<caches_keys>(job_.items.keys, slots); }
  __device__ void stage_values(const slots_type& slots) const { stage<false>(job_.items.values, slots); }

  // Writes the staged keys or values to global memory. Starts with a barrier.
  template <class T>
  __device__ void write(const double_buffer<T>& items) const {
    T* all = items.select(!extent_.in_spare());
    this->for_each_run([&](std::int64_t target, int slot, int count) {
      base::write_run(all + target, this->template staged<T>() + slot, count);
    });
  }

 private:
  static constexpr int rank_bits = 16;

  static constexpr int registers = Job::tuning::time_sliced_registers;
  template <class T>
  static constexpr int rows_at_once = (registers - tile_rows / 2) / words_of<T>::count;

  // The packed ranks occupy the tile's shared memory until the keys are staged. If they leave room, each thread's first
  // keys are cached there too, so that L2 need not hold them.
  static constexpr bool caches_keys =
      rows_at_once<key> * sizeof(key) <= tile_rows * (Job::item_bytes - sizeof(unsigned));
  [[nodiscard]] __device__ unsigned* packed_ranks() const { return this->template staged<unsigned>(); }
  [[nodiscard]] __device__ key& cached_key(int row) const {
    return reinterpret_cast<key*>(packed_ranks() + Job::max_tile_items)[row * partition_threads + volatile_thread_id()];
  }

  template <bool FirstAreCached, class T>
  __device__ void stage(const double_buffer<T>& items, const slots_type& slots) const {
    constexpr int at_once = rows_at_once<T>;
    static_assert(tile_rows % at_once == 0);
    const auto [begin, end] = device::range_of_my_warp<rows>(extent_);
#pragma unroll
    for (int row = 0; row < tile_rows; row += at_once) {
      const warp_striped<at_once> mine(end, begin + row * warp_size);
      const T* first = items.at(extent_) + mine.index(0);
      T held[at_once] = {};
      mine.for_each_valid([&](int k) {
        held[k] =
            FirstAreCached && row == 0 ? static_cast<T>(cached_key(k)) : device::load_streaming(first + k * warp_size);
      });
      if (row == 0) __syncthreads();  // other warps may still read the old contents
      mine.for_each_valid([&](int k) { this->template staged<T>()[slots[row + k]] = held[k]; });
    }
  }
};

}  // namespace weft::detail::device
