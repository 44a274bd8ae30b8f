// Chooses on the GPU between the MSD and the LSD sort, for inputs of up to a few million keys.
//
// Repeated and clustered keys cost the MSD sort further levels and slower leaves, which can double its time at such
// lengths. The LSD sort is slower on other keys, but takes the same time on all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/sort/gather.cuh>
#include <weft/detail/cuda/sort/sample.cuh>

namespace weft::detail::device {

// Narrower keys seldom get the MSD sort, and their LSD sort has a kernel of its own.
template <class Items>
inline constexpr bool has_lsd_fallback = sizeof(typename Items::key) >= sizeof(unsigned);

// Whether an input is so short that the LSD sort may be the quicker.
template <class Items>
bool may_fall_back(const Items& items, std::int64_t n) {
  using Tuning = typename Items::tuning::choose_method;
  const int narrow = Items::has_values ? Tuning::max_pairs_per_sm : Tuning::max_keys_per_sm;
  const int wide = Items::has_values ? Tuning::max_wide_pairs_per_sm : Tuning::max_wide_keys_per_sm;
  return has_lsd_fallback<Items> && n <= sm_count() * (items.compared_width() > width_of<unsigned> ? wide : narrow);
}

// Whether the LSD sort would take so long that the MSD sort's further planning is cheap beside it.
template <class Items>
bool is_long_for_lsd(const Items& items, std::int64_t n) {
  using Tuning = typename Items::tuning::choose_method;
  const int per_sm = Items::has_values ? Tuning::max_short_pairs_per_sm : Tuning::max_short_keys_per_sm;
  return items.compared_width() > width_of<unsigned> || n > sm_count() * per_sm;
}

// A hash table of the *cells* in which a sample's keys lie. A cell is a tiny part of the sample's range, so that keys
// of a smooth distribution seldom share one. A cell that finds its slot taken is not counted.
template <class Bits>
struct sampled_cells {
  static constexpr int samples = 1024;
  static constexpr int slot_bits = 11;

  struct slot {
    unsigned first;  // the index of the cell's first sample, plus one
    unsigned repeats;
  };

  slot slots[1 << slot_bits];
  Bits keys[samples];
};

// One warp samples the keys, and counts those that share a cell.
template <class Items>
class method_chooser {
  using Tuning = typename Items::tuning::choose_method;
  using ordered_bits = typename Items::ordered_bits;
  using cells = sampled_cells<ordered_bits>;

  // The planner meanwhile uses only its windows.
  static constexpr std::size_t table_offset = sample_windows * sizeof(sample_window);
  static_assert(table_offset + sizeof(cells) <= sizeof(sample_shared<ordered_bits>));

 public:
  __device__ explicit method_chooser(const sort_state<Items>& state) : state_(state) {}

  [[nodiscard]] __device__ bool prefers_lsd(unsigned n) const {
    constexpr int batch = 4;
    const interval<ordered_bits> range = draw(n);
    const int cell_shift = max(width_of<ordered_bits> - device::leading_zeros(range.span()) - Tuning::cell_bits, 0);
    const auto offset_of = [&](unsigned sample) -> ordered_bits { return table().keys[sample] - range.low; };
    const auto slot_of = [&](ordered_bits offset) -> auto& {
      const unsigned hash = static_cast<unsigned>(offset >> cell_shift) * 0x9e3779b9U;
      return table().slots[hash >> (width_of<unsigned> - cells::slot_bits)];
    };
    int total = 0;
    // In a short input the total only grows. Stopping early matters, because repeats serialise the atomics.
#pragma unroll 1
    for (int first = 0; first < cells::samples && (state_.is_long || total <= Tuning::max_repeats);
         first += batch * warp_size) {
      const int sample = first + volatile_lane_id();
      int weight = 0;
      ordered_bits offsets[batch];
      unsigned firsts[batch];
      ordered_bits first_offsets[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) offsets[k] = offset_of(sample + k * warp_size);
#pragma unroll
      for (int k = 0; k < batch; ++k)
        firsts[k] = ::atomicCAS(&slot_of(offsets[k]).first, 0, sample + k * warp_size + 1);
#pragma unroll
      for (int k = 0; k < batch; ++k) first_offsets[k] = offset_of((firsts[k] - 1) % cells::samples);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const bool is_copy = offsets[k] == first_offsets[k];
        if (firsts[k] != 0 && (offsets[k] ^ first_offsets[k]) >> cell_shift == 0 && !is_harmless(offsets[k]))
          weight += weight_of(::atomicAdd(&slot_of(offsets[k]).repeats, 1U), is_copy);
      }
      total += static_cast<int>(device::warp_sum(static_cast<unsigned>(weight)));
    }
    return total > Tuning::max_repeats;
  }

 private:
  __device__ static cells& table() { return *device::shared_at<cells>(sort_shared_bytes<Items> + table_offset); }

  // Stores the sample, clears the table, and returns the sample's range. The positions are independent, because a
  // stratified sample would miss keys that repeat only nearby.
  [[nodiscard]] __device__ interval<ordered_bits> draw(unsigned n) const {
    constexpr int batch = 16;
    interval<ordered_bits> range;
#pragma unroll 1
    for (int sample = volatile_lane_id(); sample < cells::samples; sample += batch * warp_size) {
      typename Items::key keys[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k)
        keys[k] = state_.items.keys.original[::__umulhi(device::mix_bits(sample + k * warp_size), n)];
#pragma unroll
      for (int k = 0; k < batch; ++k)
        range.include(table().keys[sample + k * warp_size] = state_.items.ordered(keys[k]));
    }
    constexpr int vectors = (sizeof(typename cells::slot) << cells::slot_bits) / max_vector_bytes;
#pragma unroll 4
    for (int i = volatile_lane_id(); i < vectors; i += warp_size) reinterpret_cast<uint4*>(table().slots)[i] = {};
    __syncwarp();
    return {~device::warp_max(~range.low), device::warp_max(range.high)};
  }

  // In a long input, keys that crowd toward the minimum, as a power law's do, leave few bits to sort.
  [[nodiscard]] __device__ bool is_harmless(ordered_bits offset) const {
    return state_.is_long && offset >> Tuning::ignored_offset_bits == 0;
  }

  // In a long input each cell counts once, unless its key is so frequent that it gets a bucket of its own. A leaf
  // without indices need not order copies, so there a key counts only if it is frequent enough to overfill a leaf.
  [[nodiscard]] __device__ int weight_of(unsigned earlier_repeats, bool is_copy) const {
    if (!state_.is_long) return 1;
    const bool is_free = is_copy && !Items::carries_index;
    const int weight = is_free ? Tuning::overfilling_key_weight : 1;
    if (earlier_repeats == (is_free ? 1 : 0)) return weight;
    return is_copy && earlier_repeats == Tuning::frequent_repeats ? -weight : 0;
  }

  const sort_state<Items>& state_;
};

// The producer warp of the first launch chooses, while the consumer warps start to plan.
template <class Items>
__device__ void choose_method(const sort_state<Items>& state, std::int64_t n) {
  const bool is_planned = n > state.leaf_capacity;
  const bool is_lsd = is_planned && method_chooser<Items>(state).prefers_lsd(static_cast<unsigned>(n));
  if (volatile_lane_id() == 0) {
    *state.fallback = {.is_chosen = is_lsd};
    device::progress_of<Items>().prefers_lsd = is_lsd;
  }
  __syncwarp();
  if (is_planned) hand_over();
}

// The consumer warps wait for that choice.
template <class Items>
__device__ bool is_left_to_lsd(const sort_state<Items>& state) {
  if (!has_lsd_fallback<Items> || state.fallback == nullptr) return false;
  take_over();
  return device::progress_of<Items>().prefers_lsd;
}

}  // namespace weft::detail::device
