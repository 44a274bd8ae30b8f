// Histograms on the GPU. Each persistent block has privatised bins in shared memory, and adds them to the
// global ones at the end.
//
// If the bins do not all fit, shared memory is a hash table. A bin claims its slot when it first occurs, and a bin
// whose slot is taken uses global atomics. A bin that is frequent enough for its atomics to contend is almost sure to
// occur early, and so to get a slot.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/zeroed_words.cuh>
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

struct histogram_plan {
  int tile_items;
  int lead;  // the views start this many items into the input, where they are aligned
  int slot_count;
  int copies;
  int counter_word;  // that counts the finished blocks, so that the last can write the output; or 0
};

template <class Config, class Cell, class Output>
__device__ void write_bins_in_last_block(std::uint64_t* cells, int counter_word, const Output& output) {
  static_assert(sizeof(Cell) == sizeof(std::uint64_t));
  __syncthreads();
  auto* const finished = reinterpret_cast<unsigned*>(cells + counter_word);
  if (gridDim.x > 1 && !device::block_any(thread_id() == 0 && device::fetch_add_acq_rel(finished, 1) == gridDim.x - 1))
    return;
  for (int bin = thread_id(); bin < output.n.read(); bin += Config::threads)
    device::write(output.view, bin, output.convert(__builtin_bit_cast(Cell, load_relaxed(cells + bin))));
}

// A slot is one privatised bin in shared memory. If `Hashed`, the index of the bin that owns each slot is stored after
// the slots. Otherwise an update names its slot, which is replicated `copies` times, a power of two, to avoid bank
// conflicts. One extra slot then takes the values that are in no bin, which saves a branch. `slot_bins` gives each
// slot's bin.
template <cuda_policy Policy, class Config, histogram_rule Rule, bool Hashed, class Updates, class Exact,
          class SlotBins, class Cell, class Output>
__global__ void __launch_bounds__(Config::threads, 1)
    histogram_tiles(Updates updates, Exact exact, SlotBins slot_bins, length bound, zeroed_words words,
                    histogram_plan plan, Output output) {
  const int slot_count = plan.slot_count;
  const int copies = plan.copies;
  auto* const cells = reinterpret_cast<Cell*>(words.data);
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
  words.zero_stale();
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

  const std::int64_t all = bound.read() - plan.lead;
  for (std::int64_t start = (block_id() - (plan.lead > 0 ? 1 : 0)) * plan.tile_items; start < all;
       start += std::int64_t{gridDim.x} * plan.tile_items) {
    const auto first = max<std::int64_t>(start, -plan.lead);
    const std::int64_t n = min(all, start + plan.tile_items);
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
    const bin_index bin = Hashed ? owners[s] : device::read(slot_bins, s);
    slot total{};
    for (int c = 0; c < copies; ++c) detail::apply<Rule>(total, slots[s * copies + ((c + s) & (copies - 1))]);
    bool is_last_of_bin = true;
    if constexpr (!std::same_as<SlotBins, iota_view<bin_index>>) {  // neighbours often share a bin, and would contend
      is_last_of_bin = shuffle_down(bin, 1) != bin || lane_id() == warp_size - 1;
      total.words[0] = device::warp_segmented_scan(total.words[0], false, is_last_of_bin, add{});
    }
    if (bin != no_bin && is_last_of_bin) device::apply_atomically<Rule>(cells[bin], total);
  }

  if constexpr (!std::same_as<Output, none>) {
    if (plan.counter_word != 0) device::write_bins_in_last_block<Config, Cell>(words.data, plan.counter_word, output);
  }
}

template <class Cell>
struct zeroed_cells {
  zeroed_storage words;
  [[nodiscard]] Cell* data() const { return reinterpret_cast<Cell*>(words.data()); }
};

// More blocks share the items, but each of them adds its bins to the global ones.
template <class Tuning>
std::int64_t histogram_blocks(std::int64_t n, std::int64_t slots) {
  const auto balanced = static_cast<std::int64_t>(
      std::sqrt(static_cast<double>(Tuning::global_atomics_per_item * n) / static_cast<double>(slots)));
  return max<std::int64_t>(1, min(sm_count(), balanced, ceil_div(n, Tuning::threads)),
                           ceil_div(n, max_histogram_items_per_block));
}

// `updates` name slots from 0 to `keys`, and `slot_bins` maps those to bins. `MayHash` requires that to be the
// identity.
template <histogram_rule Rule, int CellWords, bool MayHash, cuda_policy Policy, class Updates, class Exact,
          class SlotBins, class Output>
auto run_histogram(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& exact,
                   std::int64_t keys, const SlotBins& slot_bins, const Output& output) {
  using tuning = typename tuning_for<Policy>::histogram;
  using Config = histogram_config<Policy, Updates>;
  using cell = wide_integer<CellWords>;
  constexpr std::int64_t slot_bytes = sizeof(value_t<Updates>::amount);
  const bool writes_output = !std::same_as<Output, none> && bins <= tuning::max_bins_written_by_last_block;
  const std::int64_t cell_words = ceil_div(bins * CellWords, 2);
  zeroed_cells<cell> cells{{policy, cell_words + (writes_output ? 1 : 0)}};

  const auto direct_kernel = histogram_tiles<Policy, Config, Rule, false, Updates, Exact, SlotBins, cell, Output>;
  const std::int64_t room = device::loaded_kernel(direct_kernel).max_dynamic_shared_bytes();
  const bool hashed = (keys + 1) * slot_bytes > room;
  const std::int64_t bytes_each = slot_bytes + (hashed ? sizeof(bin_index) : 0);
  const std::int64_t slots = hashed ? room * tuning::hash_table_shared_percent / 100 / bytes_each : keys;
  const std::int64_t blocks = device::histogram_blocks<tuning>(n.bound, slots);
  const std::int64_t fitting_copies =
      std::min(tuning::max_replicated_bytes / (slots * slot_bytes), room / ((slots + 1) * slot_bytes));
  const std::int64_t max_copies = std::min(fitting_copies, n.bound / (blocks * slots * tuning::min_items_per_copy));
  const auto copies = static_cast<int>(std::bit_floor(clamp<std::uint64_t>(hashed ? 1 : max_copies, 1, warp_size)));
  const int tile_items = Config::tile_items_for(n.bound, blocks);
  const int lead = tile_items == Config::tile_items ? device::items_before_packet<Config::width>(updates) : 0;
  device::launch(
      policy,
      hashed ? histogram_tiles<Policy, Config, Rule, MayHash, Updates, Exact, SlotBins, cell, Output> : direct_kernel,
      {blocks, Config::threads, static_cast<std::size_t>((hashed ? slots : slots + 1) * bytes_each * copies), true},
      detail::shifted(updates, lead), detail::shifted(exact, lead), slot_bins, n, cells.words.for_kernel(),
      histogram_plan{tile_items, lead, static_cast<int>(slots), copies,
                     writes_output ? static_cast<int>(cell_words) : 0},
      output);
  if constexpr (!std::same_as<Output, none>) {
    if (!writes_output) detail::map(policy, detail::transformed(output.convert, cells.data()), output.view, output.n);
  }
  return cells;
}

}  // namespace device

template <histogram_rule Rule, int CellWords, cuda_policy Policy, class Updates, class Exact, class Output>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& exact,
                     const Output& output) {
  return device::run_histogram<Rule, CellWords, true>(policy, updates, n, bins, exact, bins, iota_view<bin_index>{0},
                                                      output);
}

template <cuda_policy Policy, class Updates, class ByteBins, class Output>
void byte_histogram(const Policy& policy, const Updates& updates, length n, const ByteBins& byte_bins,
                    const Output& output) {
  device::run_histogram<histogram_rule::sum, 2, false>(policy, updates, n, output.n.bound, none{}, byte_values,
                                                       byte_bins, output);
}

}  // namespace weft::detail
