// A pass of the LSD radix sort counts each tile's digits, and finds from those counts where each of its runs goes.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/classifiers.cuh>
#include <weft/detail/cuda/sort/lsd_state.cuh>
#include <weft/detail/cuda/sort/store_tile.cuh>

namespace weft::detail::device {

// A job has a column of counters for each of its tiles.
template <class Items>
inline constexpr int counting_columns = Items::tuning::lsd_sort::max_tiles_per_count | 1;

// Calls `visit` with each key of a packet. Lanes start at different keys of each word, or consecutive keys would make
// all lanes' counters share a few banks.
template <class Key, int Width, std::invocable<Key> Visit>
__device__ void for_each_staggered(const packet<Key, Width>& keys, Visit visit) {
  using word = unsigned_t<max(sizeof(Key), sizeof(unsigned))>;
  constexpr int per_word = width_of<word> / width_of<Key>;
  const auto words = __builtin_bit_cast(packet<word, Width / per_word>, keys);
  const unsigned start = volatile_lane_id() * Width / warp_size;
#pragma unroll
  for (int k = 0; k < Width; ++k)
    visit(static_cast<Key>(words[k / per_word] >> (start + k) % per_word * width_of<Key>));
}

// Adds a tile's keys to one column of counters, as thread `rank` of `threads`. Returns its `lsd_progress::findings`.
template <class Items>
__device__ unsigned count_keys(const lsd_pass<Items>& pass, unsigned tile, unsigned column, int rank, int threads) {
  using key = typename Items::key;
  constexpr int width = items_per_access(sizeof(key));
  constexpr int batch = sizeof(key) == 1 ? 2 : 4;
  const key* const keys = pass.input(pass.state.items.keys, tile);
  const int count = pass.size_of(tile);
  const int last = min(pass.n - 1 - tile * pass.state.tile, pass.state.tile);  // may be the next tile's first
  const auto& order = pass.state.items.order;
  const auto reference = order(*pass.input(pass.state.items.keys, 0));
  typename Items::ordered_bits varying = 0;
  bool descends = false;
  const auto add = [&](key mine) {
    ::atomicAdd(lsd_shared::counters() + column + pass.digit_of(mine) * counting_columns<Items>, 1U);
  };
  const auto inspect = [&](key mine, key next) {
    varying |= order(mine) ^ reference;
    descends |= order(mine) > order(next);
  };
  const unsigned found = device::load_relaxed(&pass.state.progress->findings);
  const bool inspects = pass.index == 0 && (found % 2 == 0 || found >> pass.state.max_passes == 0);

  // The keys before the first aligned packet and after the last are loaded singly.
  const int head = min(static_cast<int>(-device::line_offset(keys) % max_vector_bytes / sizeof(key)), count);
  const int end = count - (count - head) % width;
  const int edge = rank < head ? rank : rank - head + end;
  const key edge_keys[] = {keys[min(edge, last)], keys[min(edge + 1, last)]};
#pragma unroll 1
  for (int first = head + rank * width; first < end; first += batch * threads * width) {
    packet<key, width> held[batch];
    key after[batch];
#pragma unroll
    for (int p = 0; p < batch; ++p) {
      const int i = min(first + p * threads * width, end - width);
      held[p] = packet<key, width>::load(keys + i);
      after[p] = keys[min(i + width, last)];
    }
#pragma unroll
    for (int p = 0; p < batch; ++p) {
      if (first + p * threads * width >= end) break;
      device::for_each_staggered(held[p], add);
      if (!inspects) continue;
#pragma unroll
      for (int k = 0; k < width; ++k) inspect(held[p][k], k + 1 < width ? held[p][(k + 1) % width] : after[p]);
    }
  }
  if (edge < count) {
    add(edge_keys[0]);
    inspect(edge_keys[0], edge_keys[1]);
  }
  if (pass.index > 0 || varying == 0) return descends ? 1 : 0;
  const int highest = width_of<decltype(varying)> - 1 - device::leading_zeros(varying) - pass.state.items.unused_bits;
  return 2U << (highest / pass.state.bits_per_pass) | (descends ? 1 : 0);
}

template <class Items>
__device__ void store_count(const lsd_pass<Items>& pass, unsigned digit, unsigned tile, unsigned count) {
  const lsd_state<Items>& state = pass.state;
  unsigned* const word =
      state.counts + (state.scans_counts ? digit * state.row_length + tile : tile / 2 * radix + digit);
  if (state.scans_counts || (tile + 1 == pass.tiles && tile % 2 == 0)) {
    *word = count;
  } else {
    reinterpret_cast<std::uint16_t*>(word)[tile % 2] = static_cast<std::uint16_t>(count);
  }
}

// A job counts a few consecutive tiles, and divides the block's threads among them.
template <class Items>
__device__ void count_digits(const lsd_pass<Items>& pass, unsigned job) {
  const lsd_state<Items>& state = pass.state;
  lsd_shared& shared = lsd_shared::get();
  const unsigned first = job * state.tiles_per_count;
  const unsigned tiles = min(pass.tiles - first, state.tiles_per_count);
  lsd_shared::clear_counters(pass.ways() * counting_columns<Items>);
  __syncthreads();

  const int shift = ::__ffs(static_cast<int>(state.tiles_per_count)) - 1;
  const int threads = thread_count() >> shift;
  const unsigned own_tile = static_cast<unsigned>(volatile_thread_id()) / threads;
  const int rank = volatile_thread_id() - static_cast<int>(own_tile) * threads;
  unsigned findings = own_tile < tiles ? device::count_keys(pass, first + own_tile, own_tile, rank, threads) : 0;
  if (pass.index == 0) {
    findings = device::block_or(findings, shared.sums[0]);
    if (volatile_thread_id() == 0) ::atomicOr(&state.progress->findings, findings);
    if (volatile_thread_id() < static_cast<int>(tiles)) state.is_loaded[first + volatile_thread_id()] = 0;
  } else {
    __syncthreads();
  }

  const unsigned column = volatile_thread_id() & (state.tiles_per_count - 1);
#pragma unroll 1
  for (int digit = volatile_thread_id() >> shift; digit < pass.ways() && column < tiles; digit += threads)
    device::store_count(pass, digit, first + column, lsd_shared::counters()[digit * counting_columns<Items> + column]);
}

// Replaces a digit's counts by their exclusive sums, and appends their total.
template <class Items>
__device__ void scan_counts(const lsd_pass<Items>& pass, int digit) {
  using sums_packet = packet<unsigned, 4>;
  unsigned* const row = pass.state.counts + digit * pass.state.row_length;
  warp_slots<unsigned>& warp_totals = lsd_shared::get().sums[0];
  unsigned carry = 0;
#pragma unroll 1
  for (unsigned chunk = 0; chunk <= pass.tiles; chunk += 4 * thread_count()) {
    const unsigned first = chunk + 4 * volatile_thread_id();
    sums_packet sums;
    unsigned total = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      sums[k] = total;
      total += first + k < pass.tiles ? row[first + k] : 0;
    }
    const unsigned before = carry + device::block_exclusive_sum(total, warp_totals);
    carry += device::warp_sum(volatile_lane_id() < warp_count() ? warp_totals[volatile_lane_id()] : 0);
#pragma unroll
    for (int k = 0; k < 4; ++k) sums[k] += before;
    if (first <= pass.tiles) sums.store(row + first);
    __syncthreads();  // the next chunk reuses the warps' totals
  }
}

// How many keys have a digit: before a tile, up to its end, and in all. Thread d has digit d, here and below.
struct digit_counts {
  unsigned before = 0;
  unsigned through = 0;
  unsigned total = 0;
};

template <class Items>
__device__ digit_counts read_counts(const lsd_pass<Items>& pass, unsigned tile) {
  constexpr int batch = 32;
  const lsd_state<Items>& state = pass.state;
  const int digit = volatile_thread_id();
  if (digit >= pass.ways()) return {};
  if (state.scans_counts) {
    const unsigned* const row = state.counts + digit * state.row_length;
    return {row[tile], row[tile + 1], row[pass.tiles]};
  }

  const auto rows = static_cast<int>((pass.tiles + 1) / 2);
  const unsigned own_pair = state.counts[tile / 2 * radix + digit];
  unsigned before = 0;
  unsigned total = 0;
#pragma unroll 1
  for (int first = 0; first < rows; first += batch) {
    const unsigned* const column = device::opaque_address(state.counts + first * radix + digit);
    unsigned pairs[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) pairs[k] = k < rows - first ? column[k * radix] : 0;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      total = device::dp2a(pairs[k], 0x0101, total);
      if (k < static_cast<int>(tile / 2) - first) before = total;
    }
  }
  const unsigned middle = before + (own_pair & 0xffff);
  return tile % 2 == 0 ? digit_counts{before, middle, total} : digit_counts{middle, middle + (own_pair >> 16), total};
}

// The items of a tile that have a digit.
struct digit_run {
  unsigned slot = 0;  // of the first, once the tile is ordered by digit
  unsigned size = 0;
  unsigned position = 0;  // of the first, in the output
};

// Contains a barrier, and stores the digits' offsets in shared memory after it.
__device__ inline digit_run locate_run(const digit_counts& counts) {
  lsd_shared& shared = lsd_shared::get();
  const bool has_digits = uniform(volatile_warp_id()) < radix / warp_size;
  const unsigned amounts[] = {counts.through - counts.before, counts.total};
  unsigned sums[2] = {};
  if (has_digits) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      sums[i] = device::warp_inclusive_scan(amounts[i], add{}, warp_size, volatile_lane_id());
      if (volatile_lane_id() == warp_size - 1) shared.sums[i][volatile_warp_id()] = sums[i];
    }
  }
  __syncthreads();
  if (!has_digits) return {};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const unsigned earlier = volatile_lane_id() < volatile_warp_id() ? shared.sums[i][volatile_lane_id()] : 0;
    sums[i] += device::warp_sum(earlier) - amounts[i];
  }
  const digit_run run{sums[0], amounts[0], sums[1] + counts.before};
  shared.offsets[volatile_thread_id()] = run.position - run.slot;
  return run;
}

}  // namespace weft::detail::device
