// A histogram's cells on the GPU. Each block keeps its own in shared memory, and adds them to the grid's at the end.
//
// If they do not all fit, a bin claims a slot there when it first turns up, and bins that come too late go straight to
// global memory. A bin that is heavy enough to make its atomics queue is almost sure to come early.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <class Updates>
struct histogram_tuning : strided_tiles<Updates, 1024, (sizeof(value_t<Updates>) > 8 ? 1 : 4)> {
  static constexpr int items_per_slot = 4;  // a block with fewer spends its time on clearing and adding its cells
  static constexpr int items_per_copy = 32;
  static constexpr std::int64_t copied_bytes = 32 << 10;
  static constexpr std::int64_t most_items_per_block = std::int64_t{1} << 31;  // its counts have one word
};

template <histogram_rule Rule, int CellWords, int Words>
__device__ void apply_atomically(wide_integer<CellWords>& cell, const wide_integer<Words>& amount) {
  if constexpr (Rule == histogram_rule::greatest) {
    if (amount.words[0] != 0) ::atomicMax(cell.words, amount.words[0]);
  } else if constexpr (Words == 1 && CellWords == 2) {  // needs no carry, so nothing waits for the old value
    if (amount.words[0] != 0) ::atomicAdd(reinterpret_cast<unsigned long long*>(&cell), amount.words[0]);
  } else {
    cell.add(amount, atomic_add{});
  }
}

// If the slots are `Claimed`, their owners follow them. If not, each may have several `copies`, a power of two, so that
// the lanes of a warp use different banks, and a spare one takes the values in no bin, which saves a branch.
template <cuda_policy Policy, class Tuning, histogram_rule Rule, bool Claimed, class Updates, class Exact, class Cell>
__global__ void __launch_bounds__(Tuning::threads, 1)
    histogram_tiles(Updates updates, Exact exact, length bound, Cell* cells, int slot_count, int copies) {
  using slot = decltype(value_t<Updates>::amount);
  slot* slots = &dynamic_shared<slot>();
  auto* owners = reinterpret_cast<bin_index*>(slots + slot_count);
  slot* lane_slots = slots + (lane_id() & (copies - 1));
  for (int s = thread_id(); s < (Claimed ? slot_count : slot_count + 1) * copies; s += Tuning::threads) {
    slots[s] = {};
    if constexpr (Claimed) owners[s] = no_bin;
  }
  allow_next_kernel();
  await_previous_kernel();
  __syncthreads();

  const auto apply_update = [&](const auto& update) {
    if constexpr (Claimed) {
      if (update.bin >= undecided_bin) return;
      const bin_index s = ::__umulhi(update.bin * 0x9e3779b1U, slot_count);  // Fibonacci hashing
      bin_index owner = *static_cast<volatile bin_index*>(owners + s);
      if (owner == no_bin) owner = ::atomicCAS(owners + s, no_bin, update.bin);
      if (owner != no_bin && owner != update.bin)
        return device::apply_atomically<Rule>(cells[update.bin], update.amount);
      device::apply_atomically<Rule>(slots[s], update.amount);
    } else {
      device::apply_atomically<Rule>(lane_slots[min<bin_index>(update.bin, slot_count) * copies], update.amount);
    }
  };

  const std::int64_t n = bound.read();
  for (std::int64_t first = Tuning::first_tile(); first < n; first += Tuning::step()) {
    bool has_undecided = false;
    Tuning::visit_tile(updates, first, n, [&](const auto& update, int /*offset*/) {
      has_undecided |= update.bin == undecided_bin;
      apply_update(update);
    });
    // A search needs most of the registers, so it comes after the tile's other items have left them.
    if constexpr (!std::is_same_v<Exact, none>) {
#pragma unroll 1
      for (int k = 0; has_undecided && k < Tuning::items_per_thread; ++k) {
        const std::int64_t i = first + Tuning::offset_of(updates, first, n, k);
        if (i < n && device::read(updates, i).bin == undecided_bin) apply_update(device::read(exact, i));
      }
    }
  }
  __syncthreads();

  for (int s = thread_id(); s < slot_count; s += Tuning::threads) {
    const bin_index bin = Claimed ? owners[s] : s;
    slot total{};
    for (int c = 0; c < copies; ++c) detail::apply<Rule>(total, slots[s * copies + ((c + s) & (copies - 1))]);
    if (bin != no_bin) device::apply_atomically<Rule>(cells[bin], total);
  }
}

}  // namespace device

// Applies a view of `bin_update` to cells that start as zero, and returns a buffer with them at its front. Where an
// update's bin is undecided, that of `exact` counts instead.
template <histogram_rule Rule, int CellWords, cuda_policy Policy, class Updates, class Exact>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& exact) {
  using Tuning = device::histogram_tuning<Updates>;
  using cell = wide_integer<CellWords>;
  constexpr std::int64_t slot_bytes = sizeof(value_t<Updates>::amount);
  auto cells = detail::scratch<cell>(policy, bins);
  detail::map(policy, repeat_view<limb>{0}, reinterpret_cast<limb*>(cells.data()), {bins * CellWords});

  const auto unclaimed = device::histogram_tiles<Policy, Tuning, Rule, false, Updates, Exact, cell>;
  const std::int64_t room = device::loaded_kernel(unclaimed).shared_room();
  const bool claimed = (bins + 1) * slot_bytes > room;
  const std::int64_t bytes_each = slot_bytes + (claimed ? sizeof(bin_index) : 0);
  const std::int64_t slots = claimed ? room / 2 / bytes_each : bins;  // the other half is left to L1
  const std::int64_t resident = device::sm_count();
  const std::int64_t worthwhile =
      ceil_div(n.bound, std::max<std::int64_t>(Tuning::tile, Tuning::items_per_slot * slots));
  const std::int64_t blocks = std::max(std::min(resident, worthwhile), ceil_div(n.bound, Tuning::most_items_per_block));
  const std::int64_t spare =
      std::min(Tuning::copied_bytes / (slots * slot_bytes), n.bound / (resident * slots * Tuning::items_per_copy));
  const auto copies = static_cast<int>(std::bit_floor(clamp<std::uint64_t>(claimed ? 1 : spare, 1, device::warp_size)));
  device::launch(
      policy, claimed ? device::histogram_tiles<Policy, Tuning, Rule, true, Updates, Exact, cell> : unclaimed,
      {blocks, Tuning::threads, static_cast<std::size_t>((claimed ? slots : slots + 1) * bytes_each * copies), true},
      updates, exact, n, cells.data(), static_cast<int>(slots), copies);
  return cells;
}

}  // namespace weft::detail
