// The totals of a block's groups, in shared memory. They are updated without atomics and in a fixed order, so any
// operator works, and gives the same bits on every run.
//
// The totals have as many copies as fit: one for each lane, for each warp, or for several warps. Lanes that share a
// copy first combine their rows of the same group. Warps that share one take turns, and load and look up their next
// rows meanwhile.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <weft/detail/cuda/collective/match.cuh>
#include <weft/detail/cuda/collective/warp_turns.cuh>
#include <weft/detail/cuda/group/config.cuh>
#include <weft/detail/cuda/group/key_table.cuh>

namespace weft::detail::device {

// One step of Westphal's pairwise reduction among the lanes that share a group. `later` has those above this lane that
// still hold a value, and `rank` counts those below.
template <class T, class Op>
__device__ void add_next_peer(T& value, unsigned& later, unsigned& rank, const Op& op) {
  const T next = device::shuffle(value, __ffs(static_cast<int>(later)) - 1);
  const bool is_taken = rank % 2 != 0;
  if (later != 0 && !is_taken) ::new (static_cast<void*>(&value)) T(op(value, next));
  later = is_taken ? 0 : later;
  later &= ~device::ballot(is_taken);
  rank /= 2;
}

template <class Config, class Op>
class group_totals {
  using value = typename Config::value;
  static constexpr int rows = Config::batch_rows;
  static constexpr int min_copies = 2;
  static constexpr int cell_bytes = sizeof(value) + sizeof(bool);
  static_assert(Config::warps <= warp_turns<Config::warps>::max_groups * min_copies);

 public:
  static constexpr int min_bytes_per_group = Config::has_values ? min_copies * cell_bytes : 0;

  // The totals follow the table, up to `shared_bytes`. A copy is worth clearing only if it gets some of the
  // `row_count`.
  __device__ group_totals(const key_table<typename Config::key>& table, int groups, int shared_bytes,
                          std::int64_t row_count, const Op& op)
      : totals_(reinterpret_cast<value*>(table.end())), capacity_(groups), op_(op) {
    const auto cells =
        static_cast<int>(min<std::int64_t>((shared_bytes - table.bytes() - 8) / cell_bytes, row_count / 4));
#pragma unroll
    for (int copies = min_copies + 1; copies <= Config::warps; ++copies) {
      if (Config::warps % copies == 0 && copies * capacity_ <= cells) warp_copies_ = copies;
    }
    while (lane_copies_ < warp_size && 2 * lane_copies_ * Config::warps * capacity_ <= cells) lane_copies_ *= 2;
  }

  // Barriers must precede and follow.
  __device__ void clear() const {
    if constexpr (Config::has_values) {
      for (int i = thread_id(); i < (cells() + 3) / 4; i += Config::threads)
        reinterpret_cast<unsigned*>(are_present())[i] = 0;
    }
  }

  // Adds the batches from `begin` up to `end`. Unless their number is a multiple of the warps, a few more follow. A
  // warp calls `load(index, batch, groups)` to fetch each of its batches, and to find the rows' groups. A barrier must
  // follow.
  template <class Load>
  __device__ void add_batches(unsigned begin, unsigned end, Load load) const {
    const int warp = device::uniform(warp_id());
    const int copy = warp % warp_copies_;
    const bool takes_turns = warp_copies_ < Config::warps;
    [[maybe_unused]] warp_turns<Config::warps> turns(warp, warp_copies_);
    const unsigned first_cell = copy * capacity_ * lane_copies_ + (lane_id() & (lane_copies_ - 1));
    // All warps of a group take their turn, even one whose batch is past the end.
#pragma unroll 1
    for (unsigned first = begin + warp - copy; first < end; first += Config::warps) {
      row_batch<Config, rows> batch;
      unsigned groups[rows];
      load(first + copy, batch, groups);
      if constexpr (Config::has_values) {
        if (lane_copies_ < warp_size) combine_in_warp(batch.values, groups);
#pragma unroll
        for (unsigned& group : groups) group = group == no_group ? no_group : first_cell + group * lane_copies_;
        if (takes_turns && first > begin) turns.wait();
        update(batch.values, groups);
        if (takes_turns && first + warp_copies_ < end) turns.pass_on();
      }
    }
  }

  // Leaves each warp's totals in the copy of its first lane. It must come between the last batch and `total_of`.
  __device__ void join_lane_copies() const {
    if constexpr (Config::has_values) {
      if (lane_copies_ == 1) return;
      for (int i = thread_id(); i < warp_copies_ * capacity_; i += Config::threads) {
        const maybe<value> total = sum_of(i * lane_copies_, lane_copies_, 1);
        ::new (static_cast<void*>(totals_ + i * lane_copies_)) value(total.value);
        are_present()[i * lane_copies_] = total.present;
      }
      __syncthreads();
    }
  }

  [[nodiscard]] __device__ maybe<value> total_of(unsigned group) const {
    return sum_of(group * lane_copies_, warp_copies_, capacity_ * lane_copies_);
  }

 private:
  [[nodiscard]] __device__ int cells() const { return warp_copies_ * lane_copies_ * capacity_; }
  [[nodiscard]] __device__ bool* are_present() const {
    return reinterpret_cast<bool*>(totals_) + (cells() * sizeof(value) + 3) / 4 * 4;
  }

  [[nodiscard]] __device__ maybe<value> sum_of(unsigned cell, int count, int stride) const {
    maybe<value> total;
#pragma unroll 2
    for (int i = 0; i < count; ++i, cell += stride) {
      if (are_present()[cell]) ::new (&total) maybe<value>{device::append(total, totals_[cell], op_), true};
    }
    return total;
  }

  // Afterwards no two lanes of a row have the same cell.
  __device__ void combine_in_warp(packet<value, rows>& values, unsigned (&groups)[rows]) const {
    const unsigned same_copy = all_lanes / ((1U << lane_copies_) - 1) << (lane_id() & (lane_copies_ - 1));
    unsigned peers[rows];
#pragma unroll
    for (int k = 0; k < rows; ++k) peers[k] = device::ballot(groups[k] != no_group) & same_copy;
    device::match_any(groups, warp_size - ::__clz(capacity_ - 1), peers);
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      unsigned rank = ::__popc(peers[k] & lanemask_lt());
      unsigned later = groups[k] == no_group ? 0 : peers[k] & ~1U << lane_id();
      if (rank != 0) groups[k] = no_group;
#pragma unroll 1
      while (device::ballot(later != 0) != 0) device::add_next_peer(values[k], later, rank, op_);
    }
  }

  // The other warps may be waiting, so there are no branches around the loads.
  __device__ void update(const packet<value, rows>& values, const unsigned (&cells)[rows]) const {
    bool* const flags = are_present();
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const bool has_cell = cells[k] != no_group;
      const maybe<value> earlier{device::load_shared_if(has_cell, totals_ + cells[k]),
                                 device::load_shared_if(has_cell, flags + cells[k])};
      device::store_shared_if(has_cell, totals_ + cells[k], device::append(earlier, values[k], op_));
      device::store_shared_if(has_cell && !earlier.present, flags + cells[k], true);
      __syncwarp();
    }
  }

  value* totals_;
  int capacity_;
  int warp_copies_ = min_copies;
  int lane_copies_ = 1;
  const Op& op_;
};

}  // namespace weft::detail::device
