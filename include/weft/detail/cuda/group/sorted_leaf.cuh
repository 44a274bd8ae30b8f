// Reduces a leaf by sorting its rows in shared memory. Where groups have only a few rows, that takes half the
// instructions of a hash table. It needs keys of one word that are evenly spread.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <weft/detail/cuda/group/group_writer.cuh>
#include <weft/detail/cuda/group/key_ranks.cuh>
#include <weft/detail/cuda/group/leaf_runs.cuh>

namespace weft::detail::device {

// A counting sort puts the rows in bins by key, and each then counts the smaller *tags* in its bin. A tag is the key's
// distance from the least, followed by the row's number. So a group's rows end up in their own order, whatever the
// timing. The high bits that a tag loses are those of its bin.
template <class Config>
class sorted_leaf {
  using value = typename Config::value;
  using tag = std::uint64_t;
  static constexpr int rows = Config::sorted_rows;
  static constexpr int row_bits = 13;
  static constexpr int bins = 1 << row_bits;
  static_assert(rows * Config::threads <= bins);

 public:
  static constexpr int fixed_bytes = (bins + 1) * sizeof(unsigned);
  static constexpr int bytes_per_row = Config::value_bytes + sizeof(tag) + sizeof(std::uint16_t);

  __device__ explicit sorted_leaf(const group_state<Config>& state) : state_(state) {}

  // Reads the current leaf, which must fit. Returns false if some bin has too many rows.
  [[nodiscard]] __device__ bool try_to_bin() {
    __shared__ warp_slots<tag> lows;
    __shared__ warp_slots<tag> highs;
    const unsigned slices = device::current_leaf<Config>().slices();
    const unsigned per_warp = (slices + Config::warps - 1) / Config::warps;
    const unsigned first = volatile_warp_id() * per_warp;
    const slice_batch<Config, rows> own(first, min(first + per_warp, slices));
    const unsigned first_row = first * warp_size + volatile_lane_id();
    tag keys[rows];
    own.read(state_.rows.keys, [&](int k, const auto& key) { keys[k] = key; });
    const auto for_each_own = [&](auto step) {
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        if (own.exists(k)) step(k);
      }
    };
    [[maybe_unused]] packet<value, rows> loaded;
    if constexpr (Config::has_values)
      own.read(state_.rows.values, [&](int k, const auto& item) { loaded.set(k, item); });
    for (int bin = volatile_thread_id(); bin < bins / 4; bin += Config::threads)
      reinterpret_cast<uint4*>(bin_starts())[bin] = {};
    interval<tag> range;
    for_each_own([&](int k) { range.include(keys[k]); });
    range = device::block_min_max(range, lows, highs);
    cells_ = linear_cells<tag>::of(range.low, range.high, bins);

    unsigned places[rows];  // the bin, and the place in it
    bool is_crowded = false;
    for_each_own([&](int k) {
      keys[k] -= cells_.low;
      const auto bin = static_cast<unsigned>(keys[k] >> cells_.shift);
      places[k] = bin | ::atomicAdd(bin_starts() + bin, 1U) << 16;
      is_crowded |= places[k] >= Config::tuning::max_bin_rows << 16;
      if constexpr (Config::has_values)
        ::new (static_cast<void*>(values() + first_row + k * warp_size)) value(loaded[k]);
    });
    if (device::block_any(is_crowded)) return false;
    count_ = device::block_exclusive_sum_in_place(reinterpret_cast<uint4*>(bin_starts()), bins / 4);
    if (volatile_thread_id() == 0) bin_starts()[bins] = count_;
    for_each_own([&](int k) {
      const unsigned slot = bin_starts()[places[k] & 0xffff] + (places[k] >> 16);
      tags()[slot] = keys[k] << row_bits | (first_row + k * warp_size);
      slot_bins()[slot] = static_cast<std::uint16_t>(places[k]);
    });
    return true;
  }

  // Writes the groups, and returns their number. This starts with a barrier.
  template <class Op>
  __device__ unsigned reduce([[maybe_unused]] const Op& op,
                             const group_writer<Config>& out) const {  // NOLINT(modernize-use-nodiscard)
    __syncthreads();
    sort_bins();
    const unsigned groups = find_group_starts();
#pragma unroll 1
    for (unsigned group = volatile_thread_id(); group < groups; group += Config::threads) {
      const std::uint32_t page = out.page_of(group);
      const unsigned first = group_starts()[group];
      auto total = zero_bytes<value>();
      if constexpr (Config::has_values) {
        total = values()[tags()[first] % bins];
#pragma unroll 1
        for (unsigned slot = first + 1, end = group_starts()[group + 1]; slot < end; ++slot)
          ::new (static_cast<void*>(&total)) value(op(total, values()[tags()[slot] % bins]));
      }
      out.write(page, group, cells_.low + (tag{slot_bins()[first]} << cells_.shift | tags()[first] >> row_bits), total);
    }
    return groups;
  }

 private:
  [[nodiscard]] __device__ int capacity() const { return state_.sizes.sorted_rows; }
  [[nodiscard]] __device__ static value* values() { return &dynamic_shared<value>(); }
  [[nodiscard]] __device__ tag* tags() const {
    return reinterpret_cast<tag*>(&dynamic_shared<std::byte>() + capacity() * Config::value_bytes);
  }
  [[nodiscard]] __device__ std::uint16_t* slot_bins() const {
    return reinterpret_cast<std::uint16_t*>(tags() + capacity());
  }
  [[nodiscard]] __device__ unsigned* bin_starts() const {
    return reinterpret_cast<unsigned*>(slot_bins() + capacity());
  }
  [[nodiscard]] __device__ unsigned* group_starts() const { return bin_starts(); }

  // Each warp has consecutive slots. All its lanes make each step, some with a slot past the end.
  template <std::invocable<int, unsigned> Step>
  __device__ void for_each_slot(Step step) const {
    const unsigned per_warp = (count_ + Config::threads - 1) / Config::threads;
    const unsigned first = volatile_warp_id() * per_warp * warp_size + volatile_lane_id();
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (static_cast<unsigned>(k) < per_warp) step(k, first + k * warp_size);
    }
  }

  __device__ void sort_bins() const {
    tag own[rows];
    unsigned ranks[rows];
    for_each_slot([&](int k, unsigned slot) {
      if (slot >= count_) return;
      const unsigned* const bin = bin_starts() + slot_bins()[slot];
      own[k] = tags()[slot];
      ranks[k] = bin[0];
#pragma unroll 1
      for (unsigned other = bin[0], last = bin[1] - 1; other <= last; other += 2) {
        const tag even = tags()[other];
        const tag odd = tags()[other + 1];
        if (even < own[k]) ++ranks[k];
        if (odd < own[k] && other < last) ++ranks[k];
      }
    });
    __syncthreads();
    for_each_slot([&](int k, unsigned slot) {
      if (slot < count_) tags()[ranks[k]] = own[k];
    });
    __syncthreads();
  }

  [[nodiscard]] __device__ unsigned find_group_starts() const {
    __shared__ warp_slots<unsigned> of_warps;
    unsigned heads[rows];
    unsigned before = 0;
    for_each_slot([&](int k, unsigned slot) {
      const unsigned previous = max(slot, 1U) - 1;
      const bool differs = (tags()[slot] ^ tags()[previous]) >= bins || slot_bins()[slot] != slot_bins()[previous];
      heads[k] = device::ballot(slot < count_ && (differs || slot == 0));
      before += ::__popc(heads[k]);
    });
    if (volatile_lane_id() == 0) of_warps[volatile_warp_id()] = before;
    __syncthreads();
    const unsigned of_warp = volatile_lane_id() < Config::warps ? of_warps[volatile_lane_id()] : 0;
    const unsigned groups = device::warp_sum(of_warp);
    before = device::warp_sum(volatile_lane_id() < volatile_warp_id() ? of_warp : 0);
    for_each_slot([&](int k, unsigned slot) {
      if ((heads[k] >> volatile_lane_id() & 1) != 0) group_starts()[before + ::__popc(heads[k] & lanemask_lt())] = slot;
      before += ::__popc(heads[k]);
    });
    if (volatile_thread_id() == 0) group_starts()[groups] = count_;
    __syncthreads();
    return groups;
  }

  const group_state<Config>& state_;
  linear_cells<tag> cells_{};
  unsigned count_ = 0;
};

}  // namespace weft::detail::device
