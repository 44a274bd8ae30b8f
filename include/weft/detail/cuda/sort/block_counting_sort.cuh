// A block-level counting sort for a *narrow* segment: one without values or ties to keep, whose every possible key can
// have a counter in shared memory. It replaces both a partition pass and the sort of the leaves.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/arch/integer_instructions.cuh>
#include <weft/detail/cuda/sort/partition_state.cuh>

namespace weft::detail::device {

// The counters follow this struct in shared memory. A warp takes a *group* of them at a time, one packet for each lane.
struct alignas(max_vector_bytes) narrow_shared {
  using counter = std::uint16_t;
  static constexpr int per_lane = items_per_access(sizeof(counter));
  static constexpr int per_group = per_lane * warp_size;
  static constexpr int max_groups = 511;

  unsigned first_slots[partition_warps][per_group];  // the exclusive scan of each warp's current group
  unsigned work_before[max_groups + 1];
  warp_slots<unsigned> sums;
};

template <class Items>
class block_counting_sorter {
  using Tuning = typename Items::tuning::block_counting_sort;
  using key = typename Items::key;
  using ordered_bits = typename Items::ordered_bits;
  using counter = narrow_shared::counter;
  static constexpr int per_lane = narrow_shared::per_lane;
  static constexpr int group_work = Tuning::group_cost_keys;

 public:
  __device__ block_counting_sorter(const Items& items, const segment<ordered_bits>& input, narrow_shared& shared)
      : items_(items), input_(input), shared_(shared) {}

  // If some key is too frequent for its counter, this writes nothing and returns false.
  [[nodiscard]] __device__ bool run() const {
    if (volatile_thread_id() == 0) device::prefetch_items(keys(), min(count(), Tuning::prefetched_keys_per_sm));
#pragma unroll 1
    for (int i = volatile_thread_id(); i < groups() * warp_size; i += partition_threads) counters_as<uint4>()[i] = {};
    __syncthreads();
    if (!count_keys() || !scan_group_work()) return false;

    // Warps take equal parts of the work, however the keys are spread over the groups.
    const int part = all_work() / partition_warps + 1;
    const int begin = volatile_warp_id() * part;
#pragma unroll 1
    for (int group = last_at_most_in_shared(shared_.work_before, begin); group < groups(); ++group) {
      const auto before = static_cast<int>(shared_.work_before[group]);
      if (before >= begin + part) break;
      write_group(group, before - group * group_work, max(begin - before, 0), begin + part - before);
    }
    return true;
  }

 private:
  [[nodiscard]] __device__ const key* keys() const { return items_.keys.select(input_.in_spare) + input_.begin; }
  [[nodiscard]] __device__ int count() const { return static_cast<int>(input_.count); }
  [[nodiscard]] __device__ int groups() const {
    return static_cast<int>(input_.bounds.span() / narrow_shared::per_group) + 1;
  }
  [[nodiscard]] __device__ int all_work() const { return count() + groups() * group_work; }

  template <class T>
  [[nodiscard]] __device__ T* counters_as() const {
    return reinterpret_cast<T*>(&shared_ + 1);
  }

  // The inclusive scan of this lane's counters in a group.
  [[nodiscard]] __device__ packet<unsigned, per_lane> running_counts(int group) const {
    const auto counts = packet<counter, per_lane>::load(counters_as<counter>() + first_counter(group));
    packet<unsigned, per_lane> running;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) running.set(k, counts[k] + (k == 0 ? 0 : running[k - 1]));
    return running;
  }

  __device__ static int first_counter(int group) {
    return group * narrow_shared::per_group + volatile_lane_id() * per_lane;
  }

  // Returns false after the first batch if some key is so frequent in it that atomics on its counter would serialise,
  // or the counter would overflow.
  [[nodiscard]] __device__ bool count_keys() const {
    constexpr int rows = Tuning::bytes_per_thread / sizeof(ordered_bits);
    constexpr int batch = rows * partition_threads;
    const auto counter_of = [&](key mine) { return static_cast<unsigned>(items_.order(mine) - input_.bounds.low); };
#pragma unroll 1
    for (int first = 0; first < count(); first += batch) {
      const warp_striped<rows> striped(count(), first + volatile_warp_id() * warp_striped<rows>::per_warp);
      key mine[rows];
      striped.load(keys(), mine);
      striped.for_each_valid([&](int k) {
        const unsigned index = counter_of(mine[k]);
        ::atomicAdd(counters_as<unsigned>() + index / 2, 1U << index % 2 * width_of<counter>);
      });
      if (first > 0) continue;
      __syncthreads();
      const int seen = striped.index(0) < count() ? counters_as<counter>()[counter_of(mine[0])] : 0;
      if (device::block_any(seen >
                            min(batch / Tuning::skewed_batch_divisor, (batch << (width_of<counter> - 1)) / count())))
        return false;
    }
    __syncthreads();
    return true;
  }

  // Fills `work_before`, and returns whether the counts add up to the segment's length. A counter that overflows lowers
  // that sum, even if it carries into its neighbour.
  [[nodiscard]] __device__ bool scan_group_work() const {
#pragma unroll 1
    for (int group = volatile_warp_id(); group < groups(); group += partition_warps) {
      const unsigned keys_in_group = device::warp_sum(running_counts(group)[per_lane - 1]);
      if (volatile_lane_id() == 0) shared_.work_before[group] = keys_in_group + group_work;
    }
    __syncthreads();
    const int group = volatile_thread_id();
    const unsigned before =
        device::block_exclusive_sum(group < groups() ? shared_.work_before[group] : 0, shared_.sums);
    if (group <= narrow_shared::max_groups) shared_.work_before[group] = before;
    return device::block_all(group < groups() || static_cast<int>(before) == all_work());
  }

  // Writes those of a group's keys whose ranks are from `begin` up to `end`. Each lane searches for the counter that
  // covers its slot.
  __device__ void write_group(int group, int keys_before, int begin, int end) const {
    constexpr int rows = Tuning::stores_per_thread;
    auto& first_slots = shared_.first_slots[volatile_warp_id()];
    const auto running = running_counts(group);
    const unsigned through = device::warp_inclusive_scan(running[per_lane - 1], add{});
    packet<unsigned, per_lane> mine;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) mine.set(k, through - running[per_lane - 1] + (k == 0 ? 0 : running[k - 1]));
    __syncwarp();
    mine.store(first_slots + volatile_lane_id() * per_lane);
    __syncwarp();

    end = min(end, static_cast<int>(shuffle(through, warp_size - 1)));
    key* to = items_.keys.original + input_.begin + keys_before;
    const ordered_bits first_value = input_.bounds.low + group * narrow_shared::per_group;
#pragma unroll 1
    for (int first = begin - device::items_past_sector(to + begin) + volatile_lane_id(); first < end;
         first += rows * warp_size) {
      int found[rows];
#pragma unroll
      for (int r = 0; r < rows; ++r) found[r] = last_at_most_in_shared(first_slots, first + r * warp_size);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        const int slot = first + r * warp_size;
        if (slot >= begin && slot < end) to[slot] = items_.order.key_from(first_value + found[r]);
      }
    }
  }

  // `last_at_most` for a table in shared memory whose size is a power of two, in three instructions for each level.
  template <int Size>
  __device__ static int last_at_most_in_shared(const unsigned (&table)[Size], unsigned limit) {
    unsigned path = device::shared_address(table);
#pragma unroll
    for (int step = Size / 2; step > 0; step /= 2) {
      add_if_at_least(path, step * sizeof(unsigned), limit,
                      static_cast<const unsigned*>(__cvta_shared_to_generic(path))[step]);
    }
    return static_cast<int>((path - device::shared_address(table)) / sizeof(unsigned));
  }

  const Items& items_;
  const segment<ordered_bits>& input_;
  narrow_shared& shared_;
};

// Returns whether it sorted the segment. A segment with a bucket for each possible key is left to the partition pass,
// in which all blocks share the counting and the writing.
template <class Job, class Bits>
__device__ bool finish_if_narrow(const Job& job, const segment<Bits>& input, narrow_shared& shared) {
  if constexpr (Job::items_type::stable) {
    return false;
  } else {
    const bool narrow = input.bounds.span() >= Job::ways && input.bounds.span() < job.narrow_counters;
    return narrow && input.count <= job.max_narrow_keys && block_counting_sorter(job.items, input, shared).run();
  }
}

}  // namespace weft::detail::device
