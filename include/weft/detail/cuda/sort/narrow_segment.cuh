// Finishes a *narrow* segment of keys alone: one whose every possible ordinal can have a counter in shared memory. A
// block counts the keys and writes them back in order, which takes the place of both a round and the leaves.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/splitting.cuh>

namespace weft::detail::device {

// The counters follow this in shared memory. A warp takes a *group* of them at a time, a packet for each lane.
struct alignas(widest_access) narrow_shared {
  using counter = std::uint16_t;
  static constexpr int per_lane = items_per_access(sizeof(counter));
  static constexpr int per_group = per_lane * warp_size;
  static constexpr int most_groups = 511;

  unsigned first_slots[split_tuning::warps][per_group];  // of each counter in a warp's group
  unsigned work_before[most_groups + 1];
  warp_slots<unsigned> sums;
};

template <class Items>
class narrow_sorter {
  using key = typename Items::key;
  using ordinal = typename Items::ordinal;
  using counter = narrow_shared::counter;
  static constexpr int per_lane = narrow_shared::per_lane;
  static constexpr int group_work = split_tuning::narrow_group_work;

 public:
  __device__ narrow_sorter(const Items& items, const segment<ordinal>& whole, narrow_shared& shared)
      : items_(items), whole_(whole), shared_(shared) {}

  // If some key is too frequent for its counter, this writes nothing and returns false.
  [[nodiscard]] __device__ bool run() const {
    if (my_thread() == 0) device::prefetch_items(keys(), min(count(), split_tuning::narrow_prefetch));
#pragma unroll 1
    for (int i = my_thread(); i < groups() * warp_size; i += split_tuning::threads) counters_as<uint4>()[i] = {};
    __syncthreads();
    if (!count_keys() || !weigh_groups()) return false;

    // Warps take equal parts of the work, however the keys are spread over the groups.
    const int part = all_work() / split_tuning::warps + 1;
    const int begin = my_warp() * part;
#pragma unroll 1
    for (int group = last_at_most(shared_.work_before, begin); group < groups(); ++group) {
      const auto before = static_cast<int>(shared_.work_before[group]);
      if (before >= begin + part) break;
      write_group(group, before - group * group_work, max(begin - before, 0), begin + part - before);
    }
    return true;
  }

 private:
  [[nodiscard]] __device__ const key* keys() const { return items_.keys.side(whole_.in_spare) + whole_.begin; }
  [[nodiscard]] __device__ int count() const { return static_cast<int>(whole_.count); }
  [[nodiscard]] __device__ int groups() const {
    return static_cast<int>(whole_.bounds.span() / narrow_shared::per_group) + 1;
  }
  [[nodiscard]] __device__ int all_work() const { return count() + groups() * group_work; }

  template <class T>
  [[nodiscard]] __device__ T* counters_as() const {
    return reinterpret_cast<T*>(&shared_ + 1);
  }

  // This lane's counts in a group, each added to those before it.
  [[nodiscard]] __device__ packet<unsigned, per_lane> running_counts(int group) const {
    const auto counts = packet<counter, per_lane>::load(counters_as<counter>() + first_counter(group));
    packet<unsigned, per_lane> running;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) running.set(k, counts[k] + (k == 0 ? 0 : running[k - 1]));
    return running;
  }

  __device__ static int first_counter(int group) { return group * narrow_shared::per_group + my_lane() * per_lane; }

  // Gives up after one batch if some key is so frequent there that atomics would queue on its counter, or fill it.
  [[nodiscard]] __device__ bool count_keys() const {
    constexpr int rows = 64 / sizeof(ordinal);
    constexpr int batch = rows * split_tuning::threads;
    const auto counter_of = [&](key mine) { return static_cast<unsigned>(items_.order(mine) - whole_.bounds.low); };
#pragma unroll 1
    for (int first = 0; first < count(); first += batch) {
      const thread_share<rows> share(count(), first + my_warp() * thread_share<rows>::per_warp);
      key mine[rows];
      share.load(keys(), mine);
      share.for_present([&](int k) {
        const unsigned index = counter_of(mine[k]);
        ::atomicAdd(counters_as<unsigned>() + index / 2, 1U << index % 2 * width_of<counter>);
      });
      if (first > 0) continue;
      __syncthreads();
      const int seen = share.index(0) < count() ? counters_as<counter>()[counter_of(mine[0])] : 0;
      if (device::block_any(seen > min(batch / 8, (batch << (width_of<counter> - 1)) / count()))) return false;
    }
    __syncthreads();
    return true;
  }

  // Fills `work_before`, and returns whether all keys are there. Whatever a counter that overflows does to its
  // neighbour, it lowers the sum of all.
  [[nodiscard]] __device__ bool weigh_groups() const {
#pragma unroll 1
    for (int group = my_warp(); group < groups(); group += split_tuning::warps) {
      const unsigned keys_in_group = device::warp_sum(running_counts(group)[per_lane - 1]);
      if (my_lane() == 0) shared_.work_before[group] = keys_in_group + group_work;
    }
    __syncthreads();
    const int group = my_thread();
    const unsigned before =
        device::block_exclusive_sum(group < groups() ? shared_.work_before[group] : 0, shared_.sums);
    if (group <= narrow_shared::most_groups) shared_.work_before[group] = before;
    return device::block_all(group < groups() || static_cast<int>(before) == all_work());
  }

  // Writes a group's keys from `begin` up to `end`, as far as it has any. Each lane looks up the counter of its slot.
  __device__ void write_group(int group, int keys_before, int begin, int end) const {
    constexpr int rows = 2;
    auto& first_slots = shared_.first_slots[my_warp()];
    const auto running = running_counts(group);
    const unsigned through = device::warp_inclusive_scan(running[per_lane - 1], add{});
    packet<unsigned, per_lane> mine;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) mine.set(k, through - running[per_lane - 1] + (k == 0 ? 0 : running[k - 1]));
    __syncwarp();
    mine.store(first_slots + my_lane() * per_lane);
    __syncwarp();

    end = min(end, static_cast<int>(shuffle(through, warp_size - 1)));
    key* to = items_.keys.home + whole_.begin + keys_before;
    const ordinal least = whole_.bounds.low + group * narrow_shared::per_group;
#pragma unroll 1
    for (int first = begin - device::items_past_sector(to + begin) + my_lane(); first < end;
         first += rows * warp_size) {
      int found[rows];
#pragma unroll
      for (int r = 0; r < rows; ++r) found[r] = last_at_most(first_slots, first + r * warp_size);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        const int slot = first + r * warp_size;
        if (slot >= begin && slot < end) to[slot] = items_.order.key_at(least + found[r]);
      }
    }
  }

  // `last_within` for a table in shared memory whose size is a power of two, in three instructions for each level.
  template <int Size>
  __device__ static int last_at_most(const unsigned (&table)[Size], unsigned limit) {
    unsigned path = device::shared_address(table);
#pragma unroll
    for (int step = Size / 2; step > 0; step /= 2) {
      add_if_at_least(path, step * sizeof(unsigned), limit,
                      static_cast<const unsigned*>(__cvta_shared_to_generic(path))[step]);
    }
    return static_cast<int>((path - device::shared_address(table)) / sizeof(unsigned));
  }

  const Items& items_;
  const segment<ordinal>& whole_;
  narrow_shared& shared_;
};

// A segment with a bucket for each ordinal is left to its round, where all blocks share the counting and the writing.
template <class Job, class Ordinal>
__device__ bool finish_if_narrow(const Job& job, const segment<Ordinal>& whole, narrow_shared& shared) {
  if constexpr (Job::items_type::stable) {
    return false;
  } else {
    const bool narrow = whole.bounds.span() >= Job::ways && whole.bounds.span() < job.narrow_counters;
    return narrow && whole.count <= job.longest_narrow && narrow_sorter(job.items, whole, shared).run();
  }
}

}  // namespace weft::detail::device
