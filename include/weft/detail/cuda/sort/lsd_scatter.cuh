// A block of the LSD radix sort orders one tile by digit in shared memory, and writes each run to its place.
//
// A pass in place may overwrite only tiles that have been loaded. The others form roughly one range, and a tile's
// positions in the output ascend, so one range of its slots must wait. A block *defers* that range to the spare buffer,
// from which a later phase writes it. The result does not depend on the blocks' timing.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/lsd_counts.cuh>
#include <weft/detail/cuda/sort/shared_memory.cuh>
#include <weft/detail/cuda/sort/store_tile.cuh>

namespace weft::detail::device {

template <class Items>
class tile_scatterer {
  using Tuning = typename Items::tuning::lsd_sort;
  using key = typename Items::key;
  using value = typename Items::value;
  static constexpr int rows = lsd_state<Items>::rows;

 public:
  __device__ tile_scatterer(const lsd_pass<Items>& pass, unsigned tile)
      : pass_(pass), items_(pass.state.items), tile_(tile), count_(pass.size_of(tile)) {}

  // Orders the tile by digit in shared memory. Ends with a barrier.
  __device__ void stage(unsigned first_ticket) const {
    const digit_run run = stage_by_digit();
    fence_for_bulk_store();
    __syncthreads();
    if (!pass_.is_in_place()) return;
    if (volatile_thread_id() == thread_count() - 1) device::store_release(pass_.state.is_loaded + tile_, 1U);
    __syncwarp();
    defer_unless_loaded(run, first_ticket);
    __syncthreads();
  }

  __device__ void write_staged() const {
#pragma unroll 1
    for (int first = 0, last = shared().first_deferred;; first = shared().last_deferred, last = count_) {
      if (first < last) write(staged_keys(), staged_values(), first, aligned_start(first, last), last);
      if (last == count_) break;
    }
    if (pass_.is_in_place()) defer(shared().first_deferred, max(shared().first_deferred, shared().last_deferred));
  }

  __device__ void write_deferred() const {
    const deferred_items deferred = pass_.state.deferred[tile_];
    const bool fills = fills_keys() && tile_ % Tuning::tiles_per_fill == 0;
    if (deferred.first < deferred.last || fills) {
      const digit_counts counts = device::read_counts(pass_, tile_);
      if (volatile_thread_id() == thread_count() - 1) {
        device::prefetch_items(spare(items_.keys) + deferred.first, deferred.last - deferred.first);
        if constexpr (Items::has_values)
          device::prefetch_items(spare(items_.values) + deferred.first, deferred.last - deferred.first);
      }
      const digit_run run = device::locate_run(counts);
      if constexpr (sizeof(key) == 1) {
        if (fills) fill_keys(run.position - counts.before, counts.total);
      }
    }
    __syncthreads();
    write(spare(items_.keys), spare(items_.values), deferred.first, deferred.aligned_first, deferred.last);
  }

 private:
  __device__ static lsd_shared& shared() { return lsd_shared::get(); }
  __device__ static int columns() { return device::counters_per_digit(warp_count()); }
  [[nodiscard]] __device__ bool fills_keys() const { return sizeof(key) == 1 && pass_.state.fills_keys; }
  [[nodiscard]] __device__ value* staged_values() const { return device::shared_at<value>(pass_.state.staging); }

  [[nodiscard]] __device__ key* staged_keys() const {
    return reinterpret_cast<key*>(staged_values() + (Items::has_values ? pass_.state.staged_items : 0));
  }

  template <class T>
  [[nodiscard]] __device__ T* spare(const double_buffer<T>& buffers) const {
    return buffers.spare + tile_ * pass_.state.tile;
  }

  // Returns each item's slot. Each warp has a column of counters, and the padding ends the last digit's run.
  [[nodiscard]] __device__ row_tags<rows> rank(const warp_striped<rows>& striped, const key (&keys)[rows],
                                               const digit_run& run) const {
    row_tags<rows> tags;
    if (striped.warp_has_any()) tags.assign([&](int k) { return pass_.digit_of(keys[k]); });
    striped.pad(tags, pass_.ways() - 1);
    const unsigned stride = columns() * sizeof(unsigned);
    const unsigned column = volatile_warp_id() * sizeof(unsigned);
    striped.for_each_row(
        [&](int k) { ::atomicAdd(&device::at_byte(lsd_shared::counters(), tags.scaled(k, stride, column)), 1U); });
    const bool is_one_run = device::block_any(run.size == static_cast<unsigned>(count_));
    if (!is_one_run) {
      start_counters_at(run.slot);
      __syncthreads();
    }
    if (is_one_run) {
      const int first = striped.first_index();
      tags.assign([&](int k) { return first + k * warp_size; });
    } else {
      device::rank_stably<whole_block, 4>(striped, tags, lsd_shared::counters(), pass_.ways());
    }
    return tags;
  }

  // The values load only once the keys are ranked, since the ranking needs their registers.
  [[nodiscard]] __device__ digit_run stage_by_digit() const {
    const warp_striped<rows> striped(count_);
    const digit_counts counts = device::read_counts(pass_, tile_);
    key keys[rows];
    striped.load(pass_.input(items_.keys, tile_), count_, keys);
    lsd_shared::clear_counters(pass_.ways() * columns());
    if (volatile_thread_id() == 0) {
      if constexpr (Items::has_values) device::prefetch_items(pass_.input(items_.values, tile_), count_);
      shared().first_deferred = count_;
      shared().last_deferred = 0;
    }
    const digit_run run = device::locate_run(counts);
    const row_tags<rows> slots = rank(striped, keys, run);
    [[maybe_unused]] value values[rows];
    if constexpr (Items::has_values) striped.load(pass_.input(items_.values, tile_), count_, values);
    striped.for_each_row([&](int k) { device::at_byte(staged_keys(), slots.scaled(k, sizeof(key))) = keys[k]; });
    if constexpr (Items::has_values)
      striped.for_each_row(
          [&](int k) { device::at_byte(staged_values(), slots.scaled(k, sizeof(value))) = values[k]; });
    return run;
  }

  // Replaces the warps' counts of this thread's digit by their first slots.
  __device__ void start_counters_at(unsigned slot) const {
    if (volatile_thread_id() >= pass_.ways()) return;
    unsigned* const counters = lsd_shared::counters() + volatile_thread_id() * columns();
#pragma unroll 4
    for (int warp = 0; warp < warp_count(); ++warp) {
      const unsigned count = counters[warp];
      counters[warp] = slot;
      slot += count;
    }
  }

  // A long run waits for a nearby tile that another block has claimed, since that block waits for nothing first.
  [[nodiscard]] __device__ bool may_overwrite(unsigned target, const digit_run& run, unsigned first_ticket) const {
    const auto is_loaded = [&] { return device::load_acquire(pass_.state.is_loaded + target) != 0; };
    if (target == tile_ || is_loaded()) return true;
    const unsigned job = pass_.in_order(target);
    if (run.size < Tuning::min_awaited_run || job > pass_.in_order(tile_) + Tuning::max_awaited_tiles ||
        first_ticket + job >= device::load_relaxed(&pass_.state.progress->jobs.tickets))
      return false;
    while (!is_loaded()) {
    }
    return true;
  }

  // A run lands on at most two tiles.
  __device__ void defer_unless_loaded(const digit_run& run, unsigned first_ticket) const {
    interval<unsigned> deferred;
#pragma unroll 1
    for (unsigned begin = 0, target = run.position / pass_.state.tile; begin < run.size; ++target) {
      const unsigned end = min((target + 1) * pass_.state.tile - run.position, run.size);
      if (!may_overwrite(target, run, first_ticket)) deferred = {min(deferred.low, run.slot + begin), run.slot + end};
      begin = end;
    }
    deferred = {~device::warp_max(~deferred.low), device::warp_max(deferred.high)};
    if (volatile_lane_id() != 0 || deferred.high == 0) return;
    ::atomicMin(&shared().first_deferred, static_cast<int>(deferred.low));
    ::atomicMax(&shared().last_deferred, static_cast<int>(deferred.high));
  }

  // Writes the keys that belong in this tile and the next few. This thread's digit has `total` keys, from position
  // `start`.
  __device__ void fill_keys(unsigned start, unsigned total) const {
    const unsigned first = tile_ * pass_.state.tile;
    const unsigned begin = max(start, first);
    const unsigned end = min(start + total, first + Tuning::tiles_per_fill * pass_.state.tile);
#pragma unroll 1
    for (unsigned lanes = device::ballot(begin < end); lanes != 0; lanes &= lanes - 1) {
      const int lane = ::__ffs(static_cast<int>(lanes)) - 1;
      device::warp_fill(items_.keys.original + device::shuffle(begin, lane), device::shuffle(end - begin, lane),
                        (volatile_warp_id() * warp_size + lane) ^ items_.order.xor_mask);
    }
  }

  __device__ void defer(int first, int last) const {
    if (volatile_thread_id() == thread_count() - 1)
      pass_.state.deferred[tile_] = {first, last, first < last ? aligned_start(first, last) : last};
    device::store_staged<whole_block>(spare(items_.keys) + first, staged_keys() + first, last - first);
    if constexpr (Items::has_values)
      device::store_staged<whole_block>(spare(items_.values) + first, staged_values() + first, last - first);
  }

  // A sector that two stores share is slow to write. This returns the slot, at or after `first`, from which the
  // warps' stores are aligned for the run in the middle, which is likely to be the longest.
  [[nodiscard]] __device__ int aligned_start(int first, int last) const {
    const unsigned position = shared().offsets[pass_.digit_of(staged_keys()[(first + last) / 2])] + first;
    const key* const target = items_.keys.select(pass_.to_spare()) + position;
    const value* const carried = items_.values.select(pass_.to_spare()) + (Items::has_values ? position : 0);
    const unsigned lead = Items::has_values && sizeof(value) >= sizeof(key)
                              ? device::line_offset(carried) / sizeof(value)
                              : device::line_offset(target) / sizeof(key);
    return first + static_cast<int>(-lead % warp_size);
  }

  // Writes `Rows` items that are a warp apart.
  template <int Rows>
  __device__ void write_rows(const key* keys, const value* values, int slot) const {
    key held_keys[Rows];
    [[maybe_unused]] value held_values[Rows];
    unsigned positions[Rows];
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      held_keys[k] = (keys + slot)[k * warp_size];
      if constexpr (Items::has_values) held_values[k] = (values + slot)[k * warp_size];
    }
#pragma unroll
    for (int k = 0; k < Rows; ++k) positions[k] = shared().offsets[pass_.digit_of(held_keys[k])] + slot + k * warp_size;
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (!fills_keys()) items_.keys.select(pass_.to_spare())[positions[k]] = held_keys[k];
      if constexpr (Items::has_values) items_.values.select(pass_.to_spare())[positions[k]] = held_values[k];
    }
  }

  // Writes the slots from `first` to `last` of a tile that is ordered by digit. Whole batches of rows begin at `start`.
  // They need no bounds checks, and the last warps share the rows at either end.
  __device__ void write(const key* keys, const value* values, int first, int start, int last) const {
    constexpr int batch = rows / 2;
    constexpr int per_batch = batch * warp_size;
    const int end = start + max(last - start, 0) / per_batch * per_batch;
#pragma unroll 1
    for (int row = start + volatile_warp_id() * per_batch; row < end; row += batch * thread_count())
      write_rows<batch>(keys, values, row + volatile_lane_id());
#pragma unroll 1
    for (int row = warp_count() - 1 - volatile_warp_id(); row <= batch; row += warp_count()) {
      const int slot = (row == 0 ? start : end + row * warp_size) - warp_size + volatile_lane_id();
      if (first <= slot && slot < last) write_rows<1>(keys, values, slot);
    }
  }

  const lsd_pass<Items>& pass_;
  const Items& items_;
  unsigned tile_;
  int count_;
};

}  // namespace weft::detail::device
