// Histograms on the GPU. Each persistent block has privatised bins in shared memory, and adds them to the
// global ones at the end.
//
// If the bins do not all fit, shared memory is a hash table. A bin claims its slot when it first occurs, and a bin
// whose slot is taken uses global atomics. A bin that is frequent enough for its atomics to contend is almost sure to
// occur early, and so to get a slot.
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Updates, class Table = typename tuning_for<Policy>::histogram>
using histogram_config =
    grid_stride_tiles<Policy, Updates, Table::threads,
                      (sizeof(value_t<Updates>) > Table::max_small_update_bytes ? 1 : Table::max_packets_in_flight)>;

// A block's counts have 32 bits, so it must not see more items than this.
inline constexpr std::int64_t max_histogram_items_per_block = std::int64_t{1} << 31;

template <histogram_rule Rule, int CellWords, int Words>
__device__ void apply_atomically(wide_integer<CellWords>& cell, const wide_integer<Words>& amount) {
  if constexpr (Rule == histogram_rule::greatest) {
    if (amount.words[0] != 0) ::atomicMax(cell.words, amount.words[0]);
  } else if constexpr (Words == 1 && CellWords == 2) {  // one 64-bit atomic: no carry waits for the old value
    if (amount.words[0] != 0) ::atomicAdd(reinterpret_cast<unsigned long long*>(&cell), amount.words[0]);
  } else {
    cell.add(amount, atomic_add{});
  }
}

// A slot is one privatised bin in shared memory. If `Hashed`, the index of the bin that owns each slot is stored after
// the slots. Otherwise slot s is bin s, and it is replicated `copies` times, a power of two, to avoid bank conflicts.
// One extra slot then takes the values that are in no bin, which saves a branch.
template <cuda_policy Policy, class Config, histogram_rule Rule, bool Hashed, class Updates, class Exact, class Cell>
__global__ void __launch_bounds__(Config::threads, 1)
    histogram_tiles(Updates updates, Exact exact, length bound, Cell* cells, int slot_count, int copies) {
  using slot = decltype(value_t<Updates>::amount);
  slot* slots = &dynamic_shared<slot>();
  auto* owners = reinterpret_cast<bin_index*>(slots + slot_count);
  slot* lane_slots = slots + (lane_id() & (copies - 1));
  for (int s = thread_id(); s < (Hashed ? slot_count : slot_count + 1) * copies; s += Config::threads) {
    slots[s] = {};
    if constexpr (Hashed) owners[s] = no_bin;
  }
  pdl_launch_dependents();
  pdl_wait();
  __syncthreads();

  const auto apply_update = [&](const auto& update) {
    if constexpr (Hashed) {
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
  for (std::int64_t first = Config::first_tile(); first < n; first += Config::grid_stride()) {
    bool has_undecided = false;
    Config::visit_tile(updates, first, n, [&](const auto& update, int /*offset*/) {
      has_undecided |= update.bin == undecided_bin;
      apply_update(update);
    });
    // Deciding a bin exactly is a search that needs most of the registers, so it runs after the tile's other items are
    // done.
    if constexpr (!std::is_same_v<Exact, none>) {
#pragma unroll 1
      for (int k = 0; has_undecided && k < Config::items_per_thread; ++k) {
        const std::int64_t i = first + Config::offset_of(updates, first, n, k);
        if (i < n && device::read(updates, i).bin == undecided_bin) apply_update(device::read(exact, i));
      }
    }
  }
  __syncthreads();

  for (int s = thread_id(); s < slot_count; s += Config::threads) {
    const bin_index bin = Hashed ? owners[s] : s;
    slot total{};
    for (int c = 0; c < copies; ++c) detail::apply<Rule>(total, slots[s * copies + ((c + s) & (copies - 1))]);
    if (bin != no_bin) device::apply_atomically<Rule>(cells[bin], total);
  }
}

}  // namespace device

template <histogram_rule Rule, int CellWords, cuda_policy Policy, class Updates, class Exact>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& exact) {
  using tuning = typename device::tuning_for<Policy>::histogram;
  using Config = device::histogram_config<Policy, Updates>;
  using cell = wide_integer<CellWords>;
  constexpr std::int64_t slot_bytes = sizeof(value_t<Updates>::amount);
  auto cells = detail::scratch<cell>(policy, bins);
  detail::map(policy, repeat_view<limb>{0}, reinterpret_cast<limb*>(cells.data()), {bins * CellWords});

  const auto direct_kernel = device::histogram_tiles<Policy, Config, Rule, false, Updates, Exact, cell>;
  const std::int64_t room = device::loaded_kernel(direct_kernel).max_dynamic_shared_bytes();
  const bool hashed = (bins + 1) * slot_bytes > room;
  const std::int64_t bytes_each = slot_bytes + (hashed ? sizeof(bin_index) : 0);
  const std::int64_t slots = hashed ? room * tuning::hash_table_shared_percent / 100 / bytes_each : bins;
  const std::int64_t sms = device::sm_count();
  const std::int64_t useful_blocks =
      ceil_div(n.bound, std::max<std::int64_t>(Config::tile_items, tuning::min_items_per_slot * slots));
  const std::int64_t blocks =
      std::max(std::min(sms, useful_blocks), ceil_div(n.bound, device::max_histogram_items_per_block));
  const std::int64_t fitting_copies =
      std::min(tuning::max_replicated_bytes / (slots * slot_bytes), room / ((slots + 1) * slot_bytes));
  const std::int64_t max_copies = std::min(fitting_copies, n.bound / (sms * slots * tuning::min_items_per_copy));
  const auto copies =
      static_cast<int>(std::bit_floor(clamp<std::uint64_t>(hashed ? 1 : max_copies, 1, device::warp_size)));
  device::launch(
      policy, hashed ? device::histogram_tiles<Policy, Config, Rule, true, Updates, Exact, cell> : direct_kernel,
      {blocks, Config::threads, static_cast<std::size_t>((hashed ? slots : slots + 1) * bytes_each * copies), true},
      updates, exact, n, cells.data(), static_cast<int>(slots), copies);
  return cells;
}

}  // namespace weft::detail
