// The steps by which a block ranks a tile's items by digit, reorders them in shared memory, and writes each digit's
// items as one coalesced run.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/sort/digit_look_back.cuh>
#include <weft/detail/cuda/sort/match_rank.cuh>
#include <weft/detail/cuda/sort/partition_state.cuh>
#include <weft/detail/cuda/sort/peer_tile_counts.cuh>

namespace weft::detail::device {

// The tile's items follow this struct in shared memory.
template <class Bits, int Ways>
struct alignas(max_vector_bytes) scatter_shared {
  std::int64_t global_offsets[Ways + 1];  // where each digit's run goes in the output
  unsigned first_slots[Ways + 1];         // where each digit's run starts in shared memory
  unsigned next_slots[Ways];
  std::uint16_t next_warp_slots[partition_warps][Ways];
  classifier_shared<Bits, Ways> tables;
  warp_slots<unsigned> sums;
  peer_shared<Ways> peers;
};

template <int Ways>
using warp_digit_counts = unsigned[partition_warps][Ways];

struct warp_range {
  int begin;
  int end;
};

// The items of a tile that one warp takes, in batches of `Rows` rows.
template <int Rows>
__device__ warp_range range_of_my_warp(item_span tile) {
  constexpr int batch = Rows * partition_threads;
  const int per_warp = (tile.count() + batch - 1) / batch * warp_striped<Rows>::per_warp;
  const int begin = shuffle(volatile_warp_id() * per_warp, 0);
  return {begin, shuffle(min(begin + per_warp, tile.count()), 0)};
}

template <class Job, int Ways = Job::ways>
class tile_scatterer {
 public:
  using Items = typename Job::items_type;
  using key = typename Items::key;
  using value = typename Items::value;
  using ordered_bits = typename Items::ordered_bits;
  static constexpr int rows = Job::rows;
  using striped = warp_striped<rows>;

  __device__ tile_scatterer(const Job& job, const tile_job& tile, scatter_shared<ordered_bits, Ways>& shared)
      : job_(job), extent_(tile.extent), shared_(shared), classify_(job.plans[tile.plan], shared.tables) {}

  // Returns to thread d the count of digit d from the upsweep, and fills `global_offsets`.
  __device__ unsigned load_histogram(int pass, int tile_index, const tile_job& tile) const {  // NOLINT(*-use-nodiscard)
    const int digit = volatile_thread_id();
    if (digit >= Ways) return 0;
    const unsigned* running = job_.counts_of(tile_index) + digit;
    const unsigned in_earlier_tiles = tile.leads_chunk ? 0 : running[-Ways];
    const std::int64_t in_earlier_chunks =
        tile.previous_chunk < 0
            ? 0
            : digit_look_back<Job>(job_.look_back_status, pass, digit).inclusive_prefix(tile.previous_chunk);
    shared_.global_offsets[digit] = job_.plans[tile.plan].starts[digit] + in_earlier_chunks + in_earlier_tiles;
    return *running - in_earlier_tiles;
  }

  // Counts the tile's keys, and returns to thread d the count of digit d. Also finds each warp's offset within each
  // run.
  [[nodiscard]] __device__ unsigned histogram_by_warp() const {
    auto& counts = *reinterpret_cast<warp_digit_counts<Ways>*>(staged_keys());
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) counts[volatile_warp_id()][d + volatile_lane_id()] = 0;
    __syncwarp();
    for_each_batch([&](const striped& /*mine*/, const key(& /*keys*/)[rows], const unsigned (&digits)[rows]) {
#pragma unroll
      for (const unsigned digit : digits) ::atomicAdd(counts[volatile_warp_id()] + digit, 1U);
    });
    return scan_across_warps(counts);
  }

  // Whether one digit has so many keys that atomics on its counter would serialise. This is a block-wide barrier.
  [[nodiscard]] __device__ bool is_skewed(unsigned size) const {
    return device::block_any(size > static_cast<unsigned>(count()) / Job::tuning::skewed_tile_divisor);
  }

  // Finds where each digit's run starts in shared memory. A barrier must follow.
  __device__ void scan_digit_counts(unsigned size) const {
    const int digit = volatile_thread_id();
    const unsigned first_slot = device::block_exclusive_sum(size, shared_.sums);
    if (digit <= Ways) shared_.first_slots[digit] = first_slot;
    if (digit < Ways) shared_.next_slots[digit] = first_slot;
  }

  __device__ void find_global_offsets(const peer_tile_counts<Job>& peers, int tile_index,
                                      std::int64_t segment_begin) const {
    peers.gather(tile_index, classify_);
    const int digit = volatile_thread_id();
    const unsigned start = device::block_exclusive_sum(digit < Ways ? shared_.peers.totals[digit] : 0, shared_.sums);
    if (digit < Ways) shared_.global_offsets[digit] = segment_begin + start + shared_.peers.earlier[digit];
  }

  __device__ void stage_in_any_order() const {
    for_each_batch([&](const striped& mine, const key(&keys)[rows], const unsigned (&digits)[rows]) {
      mine.for_each_valid([&](int k) { staged_keys()[::atomicAdd(shared_.next_slots + digits[k], 1U)] = keys[k]; });
    });
  }

  // `histogram_by_warp` must have been called. This second read of the keys hits in L2.
  __device__ void stage_stably() const {
    std::uint16_t* next_slots = slots_of_my_warp();
    for_each_batch<Items::has_values>(
        [&](const striped& /*mine*/, const key(&keys)[rows], const unsigned (&digits)[rows], const auto&... values) {
#pragma unroll
          for (int k = 0; k < rows; ++k) {
            const unsigned slot = device::warp_match_rank<Ways>(digits[k], next_slots[digits[k]]);
            staged_keys()[slot] = keys[k];
            ((staged_values()[slot] = values[k]), ...);
          }
        });
  }

  // Writes the staged tile to global memory. Starts with a barrier.
  __device__ void write_runs() const {
    for_each_run([&](std::int64_t target, int slot, int items) {
      write_run(job_.items.keys.select(!extent_.in_spare()) + target, staged_keys() + slot, items);
      if constexpr (Items::has_values) {
        write_run(job_.items.values.select(!extent_.in_spare()) + target, staged_values() + slot, items);
      }
    });
  }

 protected:
  template <class T>
  [[nodiscard]] __device__ T* staged() const {
    return reinterpret_cast<T*>(&shared_ + 1);
  }

  // Stores, for each warp and digit, how many such items the earlier warps have, and returns to thread d the count of
  // digit d. Starts with a barrier.
  template <std::unsigned_integral Count>
  [[nodiscard]] __device__ unsigned scan_across_warps(const Count (&counts)[partition_warps][Ways]) const {
    __syncthreads();
    const int digit = volatile_thread_id();
    if (digit >= Ways) return 0;
    unsigned size = 0;
#pragma unroll 8
    for (int w = 0; w < partition_warps; ++w) {
      const unsigned in_warp = counts[w][digit];
      shared_.next_warp_slots[w][digit] = static_cast<std::uint16_t>(size);
      size += in_warp;
    }
    const unsigned padding = static_cast<unsigned>(-count()) % striped::per_warp;
    return digit == Ways - 1 ? size - padding : size;
  }

  // Returns the slot of this warp's first item with each digit. `scan_digit_counts` must have been called.
  [[nodiscard]] __device__ std::uint16_t* slots_of_my_warp() const {
    std::uint16_t* slots = shared_.next_warp_slots[volatile_warp_id()];
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size)
      slots[d + volatile_lane_id()] += shared_.first_slots[d + volatile_lane_id()];
    __syncwarp();
    return slots;
  }

  // Items out of bounds get the last digit, so a stable ranking keeps them at the end.
  template <bool WithValues = false, class Visit>
  __device__ void for_each_batch(Visit visit) const {
    const auto [begin, end] = device::range_of_my_warp<rows>(extent_);
    const key* run = job_.items.keys.at(extent_);
    key next[rows];
    striped(end, begin).load(run, next);
#pragma unroll 1
    for (int first = begin; first < end; first += striped::per_warp) {
      const striped mine(end, first);
      key keys[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) keys[k] = next[k];
      striped(end, first + striped::per_warp).load(run, next);
      [[maybe_unused]] value values[rows];
      if constexpr (WithValues) mine.load(job_.items.values.at(extent_), values);
      unsigned digits[rows];
      classify_(job_.items.order, keys, digits);
      mine.fill_out_of_bounds(digits, unsigned{Ways - 1});
      if constexpr (WithValues) {
        visit(mine, keys, digits, values);
      } else {
        visit(mine, keys, digits);
      }
    }
  }

  // Warps take whole runs round-robin if no run is long, and otherwise equal parts of the slots. Starts with a barrier.
  template <std::invocable<std::int64_t, int, int> Visit>
  __device__ void for_each_run(Visit visit) const {
    const unsigned* firsts = shared_.first_slots;
    const unsigned long_run = static_cast<unsigned>(count()) * Job::tuning::long_run_means / Ways;
    const bool by_slots = device::block_any(volatile_thread_id() < Ways &&
                                            firsts[volatile_thread_id() + 1] - firsts[volatile_thread_id()] > long_run);
    const int per_warp = (count() + partition_warps - 1) / partition_warps;
    const int begin = by_slots ? shuffle(volatile_warp_id() * per_warp, 0) : 0;
    const int end = device::shuffle(by_slots ? min(begin + per_warp, count()) : count(), 0);
    int digit = by_slots ? device::last_at_most(shared_.first_slots, static_cast<unsigned>(begin))
                         : shuffle(volatile_warp_id(), 0);
#pragma unroll 1
    for (; digit < Ways; digit += by_slots ? 1 : partition_warps) {
      const auto first = static_cast<int>(firsts[digit]);
      const int from = max(first, begin);
      const int to = min(static_cast<int>(firsts[digit + 1]), end);
      if (to > from) visit(shared_.global_offsets[digit] + (from - first), from, to - from);
      if (to == end) break;
    }
  }

  template <class T>
  __device__ static void write_run(T* to, const T* from, int items) {
    constexpr int unrolled = Ways == radix || Job::item_bytes == 4 ? 4 : 2;  // about the rows in a typical run
    int i = volatile_lane_id() - device::items_past_sector(to);
    to += i;
    from += i;
#pragma unroll 1
    for (; i < items; i += unrolled * warp_size, to += unrolled * warp_size, from += unrolled * warp_size) {
      T held[unrolled];
      const auto is_inside = [&](int k) {
        return static_cast<unsigned>(i + k * warp_size) < static_cast<unsigned>(items);
      };
#pragma unroll
      for (int k = 0; k < unrolled; ++k) {
        if (is_inside(k)) held[k] = from[k * warp_size];
      }
#pragma unroll
      for (int k = 0; k < unrolled; ++k) {
        if (!is_inside(k)) continue;
        if constexpr (Job::time_sliced) {
          device::store_streaming(to + k * warp_size, held[k]);  // keeps L2 for the keys, which are read twice
        } else {
          to[k * warp_size] = held[k];
        }
      }
    }
  }

  const Job& job_;
  item_span extent_;
  scatter_shared<ordered_bits, Ways>& shared_;

 private:
  [[nodiscard]] __device__ int count() const { return extent_.count(); }
  [[nodiscard]] __device__ key* staged_keys() const { return staged<key>(); }
  [[nodiscard]] __device__ value* staged_values() const {
    return reinterpret_cast<value*>(staged_keys() + job_.max_tile);
  }

  classifier<ordered_bits, Ways> classify_;
};

}  // namespace weft::detail::device
