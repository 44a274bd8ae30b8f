// Sizes the tiles and the scratch of one LSD radix sort, and launches it unless it is the MSD sort's fallback.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/sort/sort_kernel.cuh>

namespace weft::detail::device {

// Positions have 32 bits, with room for one more tile.
inline constexpr std::int64_t max_lsd_items = std::numeric_limits<int>::max();

template <cuda_policy Policy>
__global__ void clear_progress(lsd_progress* progress) {
  pdl_launch_dependents();
  pdl_wait();
  *progress = {};
}

template <cuda_policy Policy, class Items>
__global__ void __launch_bounds__(Items::tuning::lsd_sort::threads, Items::tuning::lsd_sort::blocks_per_sm)
    lsd_radix_sort(const __grid_constant__ lsd_state<Items> state) {
  pdl_wait();
  pdl_launch_dependents();
  device::run_lsd_passes(state);
}

template <cuda_policy Policy, class Items>
class lsd_plan {
  using Tuning = typename Items::tuning::lsd_sort;
  static constexpr int per_warp = warp_striped<lsd_state<Items>::rows>::per_warp;

 public:
  // The sort uses up to the blocks and shared memory of `room`, whose threads must outnumber the digits.
  lsd_plan(const Policy& policy, const Items& items, length n, const grid& room = own_grid())
      : policy_(policy), threads_(room.threads) {
    state_.items = items;
    state_.n = n;
    state_.max_passes = items.compared_digits();
    state_.bits_per_pass = static_cast<int>(ceil_div(items.compared_width(), state_.max_passes));
    state_.staging = lsd_shared::bytes_with_counters(threads_);
    choose_tiles(room);
    const bool exceeds_l2 = n.bound * Items::bytes > current_description().l2_bytes;
    state_.may_turn = exceeds_l2 && state_.scans_counts;
    // Scattered bytes make partial sectors, which are slow once they leave L2.
    state_.fills_keys = exceeds_l2 && !Items::has_reals && items.order.mask == items.order.all;
  }

  void lay_out(scratch_layout& layout) {
    lay_out_tables(layout);
    state_.items.take_spares(layout, state_.n.bound);
  }

  // Shares the spare buffers of the MSD sort's `items`.
  void lay_out_as_fallback(scratch_layout& layout, const Items& items) {
    lay_out_tables(layout);
    state_.items = items;
    state_.is_fallback = true;
  }

  [[nodiscard]] const lsd_state<Items>& state() const { return state_; }

  void run() const {
    device::launch(policy_, clear_progress<Policy>, {1, 1, 0, true}, state_.progress);
    const grid shape{state_.blocks, threads_, state_.staging + state_.staged_items * std::size_t{Items::bytes}, true};
    if constexpr (has_lsd_fallback<Items>) {
      device::launch(policy_, msd_radix_sort<Policy, Items>, shape, sort_state<Items>{}, sort_start{}, state_);
    } else {
      device::launch(policy_, lsd_radix_sort<Policy, Items>, shape, state_);
    }
  }

 private:
  static grid own_grid() {
    return {sm_count() * Tuning::blocks_per_sm, has_lsd_fallback<Items> ? Items::max_threads / 2 : Tuning::threads,
            static_cast<std::size_t>(shared_limit() - padded_static_shared_bytes)};
  }

  void lay_out_tables(scratch_layout& layout) {
    state_.progress = layout.take<lsd_progress>(1);
    state_.counts = layout.take<unsigned>(std::int64_t{state_.row_length} * radix);
    state_.is_loaded = layout.take<unsigned>(tiles_);
    state_.deferred = layout.take<deferred_items>(tiles_);
  }

  // Keys with a period of 2^k give all runs one length. If that is odd, and a little short, they have no bank
  // conflicts.
  [[nodiscard]] int tile_step() const { return state_.bits_per_pass > 2 ? 2 * radix : per_warp; }
  [[nodiscard]] std::int64_t tile_from(std::int64_t items) const {
    const int shortfall = state_.bits_per_pass > 2 ? radix + warp_size : 0;
    return round_up(items + shortfall, tile_step()) - shortfall;
  }

  // A short input has few tiles, whose counts need no scan. Otherwise tiles shrink until they fill the last wave.
  void choose_tiles(const grid& room) {
    const std::int64_t warps = static_cast<int>(room.shared_bytes - state_.staging) / (per_warp * Items::bytes);
    const std::int64_t most = min<std::int64_t>(warps, threads_ / warp_size) * per_warp;
    const std::int64_t capacity = tile_from(most - tile_step() + 1);

    const std::int64_t n = state_.n.bound;
    const std::int64_t full_tiles = ceil_div(n, capacity);
    const auto few_tiles = min<std::int64_t>(
        full_tiles > Tuning::few_tiles ? Tuning::max_unscanned_tiles : Tuning::few_tiles, room.blocks);
    state_.scans_counts = full_tiles > few_tiles;
    const std::int64_t even_share = ceil_div(n, state_.scans_counts ? round_up(full_tiles, room.blocks) : few_tiles);
    const std::int64_t wanted = min(max<std::int64_t>(even_share, Tuning::min_tile_items), capacity);
    state_.tile = tile_from(wanted);
    state_.staged_items = round_up(state_.tile, per_warp);

    tiles_ = ceil_div(n, state_.tile);
    state_.blocks = state_.scans_counts ? room.blocks : tiles_;
    state_.tiles_per_count = std::bit_ceil(min<unsigned>(ceil_div(tiles_, room.blocks), Tuning::max_tiles_per_count));
    state_.row_length = round_up(tiles_ + 1, 8);  // whole sectors
  }

  Policy policy_;
  lsd_state<Items> state_{};
  int threads_;
  std::int64_t tiles_ = 0;
};

}  // namespace weft::detail::device
