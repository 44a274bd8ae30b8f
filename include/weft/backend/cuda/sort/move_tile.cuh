// The third phase of a round: a block orders a tile by digit in shared memory, and writes each digit's items to their
// bucket as one run.
#pragma once

#include <cstdint>
#include <weft/backend/cuda/sort/assign_buckets.cuh>
#include <weft/backend/cuda/sort/digit_chain.cuh>
#include <weft/backend/cuda/sort/siblings.cuh>
#include <weft/backend/cuda/sort/splitting.cuh>

namespace weft::detail::device {

// The tile's keys and then its values follow this in shared memory.
template <class Ordinal, int Ways>
struct alignas(widest_access) move_shared {
  std::int64_t targets[Ways + 1];  // where each digit's run goes
  unsigned first_slots[Ways + 1];  // and where it lies in the tile
  unsigned next_slots[Ways];
  std::uint16_t next_warp_slots[split_tuning::warps][Ways];
  classifier_shared<Ordinal, Ways> cuts;
  warp_slots<unsigned> sums;
  sibling_shared<Ways> siblings;
};

template <int Ways>
using warp_digit_counts = unsigned[split_tuning::warps][Ways];

// Every bucket holds one key, so the result follows from where they start.
template <class Job, class Ordinal, int Ways>
__device__ void fill_tile(const Job& job, piece where, const segment_plan<Ordinal, Ways>& plan,
                          move_shared<Ordinal, Ways>& shared) {
  if (my_thread() < Ways) {
    shared.targets[my_thread()] = plan.starts[my_thread()];
    shared.cuts.tree.nodes[my_thread()] = job.items.order.key_at(plan.firsts[my_thread()]);
  }
  if (my_thread() == Ways) shared.targets[Ways] = plan.whole.begin + plan.whole.count;
  __syncthreads();
  const std::int64_t end = where.begin() + where.count();
  std::int64_t i = where.begin() + my_thread();
#pragma unroll 1
  for (int digit = last_within(shared.targets, i); i < end; i += split_tuning::threads) {
    while (shared.targets[digit + 1] <= i) ++digit;
    job.items.keys.home[i] = static_cast<typename Job::items_type::key>(shared.cuts.tree.nodes[digit]);
  }
}

template <class Job, int Ways = Job::ways>
class tile_mover {
  using Items = typename Job::items_type;
  using key = typename Items::key;
  using value = typename Items::value;
  using ordinal = typename Items::ordinal;
  static constexpr int rows = Job::rows;
  using share = thread_share<rows>;

 public:
  __device__ tile_mover(const Job& job, const tile_job& tile, move_shared<ordinal, Ways>& shared)
      : job_(job), where_(tile.where), shared_(shared), classify_(job.plans[tile.plan], shared.cuts) {}

  // These two give each of the first `Ways` threads the size of its digit's run. This one also finds the targets.
  [[nodiscard]] __device__ unsigned recall_sizes(int round, int tile_index, const tile_job& tile) const {
    const int digit = my_thread();
    if (digit >= Ways) return 0;
    const unsigned* running = job_.counts_of(tile_index) + digit;
    const unsigned in_earlier_tiles = tile.leads_chunk ? 0 : running[-Ways];
    const std::int64_t in_earlier_chunks =
        tile.previous_chunk < 0 ? 0
                                : digit_chain<Ways>(job_.chain_words, round, digit).total_through(tile.previous_chunk);
    shared_.targets[digit] = job_.plans[tile.plan].starts[digit] + in_earlier_chunks + in_earlier_tiles;
    return *running - in_earlier_tiles;
  }

  // And this one also finds where each warp's items lie in each run.
  [[nodiscard]] __device__ unsigned count_by_warp() const {
    auto& counts = *reinterpret_cast<warp_digit_counts<Ways>*>(staged_keys());
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) counts[my_warp()][d + my_lane()] = 0;
    __syncwarp();
    for_each_batch([&](const share& /*mine*/, const key(& /*keys*/)[rows], const unsigned (&digits)[rows]) {
#pragma unroll
      for (const unsigned digit : digits) atomicAdd(counts[my_warp()] + digit, 1U);
    });
    __syncthreads();
    const int digit = my_thread();
    if (digit >= Ways) return 0;
    unsigned size = 0;
#pragma unroll 8
    for (int w = 0; w < split_tuning::warps; ++w) {
      shared_.next_warp_slots[w][digit] = static_cast<std::uint16_t>(size);
      size += counts[w][digit];
    }
    const unsigned missing = static_cast<unsigned>(-count()) % share::per_warp;
    return digit == Ways - 1 ? size - missing : size;
  }

  // Whether one digit has so many keys that atomics would queue on its counter. A barrier.
  [[nodiscard]] __device__ bool is_crowded(unsigned size) const {
    return block_any(size > static_cast<unsigned>(count()) / 6);
  }

  // A barrier must follow.
  __device__ void lay_out_runs(unsigned size) const {
    const int digit = my_thread();
    const unsigned first_slot = block_exclusive_sum(size, shared_.sums);
    if (digit <= Ways) shared_.first_slots[digit] = first_slot;
    if (digit < Ways) shared_.next_slots[digit] = first_slot;
  }

  __device__ void find_targets(const sibling_counts<Job>& siblings, int tile_index, std::int64_t segment_begin) const {
    siblings.gather(tile_index, classify_);
    const int digit = my_thread();
    const unsigned start = block_exclusive_sum(digit < Ways ? shared_.siblings.totals[digit] : 0, shared_.sums);
    if (digit < Ways) shared_.targets[digit] = segment_begin + start + shared_.siblings.earlier[digit];
  }

  __device__ void stage_in_any_order() const {
    for_each_batch([&](const share& mine, const key(&keys)[rows], const unsigned (&digits)[rows]) {
      mine.for_present([&](int k) { staged_keys()[atomicAdd(shared_.next_slots + digits[k], 1U)] = keys[k]; });
    });
  }

  // Needs `count_by_warp`. The second reading of the keys comes from L2.
  __device__ void stage_stably() const {
    std::uint16_t* next_slots = shared_.next_warp_slots[my_warp()];
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) next_slots[d + my_lane()] += shared_.first_slots[d + my_lane()];
    __syncwarp();
    for_each_batch<Items::has_values>(
        [&](const share& /*mine*/, const key(&keys)[rows], const unsigned (&digits)[rows], const auto&... values) {
#pragma unroll
          for (int k = 0; k < rows; ++k) {
            const unsigned slot = take_in_lane_order<Ways>(digits[k], next_slots[digits[k]]);
            staged_keys()[slot] = keys[k];
            ((staged_values()[slot] = values[k]), ...);
          }
        });
  }

  // Each warp writes an equal part of the slots, run by run.
  __device__ void write_runs() const {
    const int per_warp = (count() + split_tuning::warps - 1) / split_tuning::warps;
    int slot = shuffle(my_warp() * per_warp, 0);
    const int end = shuffle(lesser(slot + per_warp, count()), 0);
#pragma unroll 1
    for (int digit = last_within(shared_.first_slots, static_cast<unsigned>(slot)); slot < end; ++digit) {
      const int run_end = lesser(static_cast<int>(shared_.first_slots[digit + 1]), end);
      if (run_end == slot) continue;
      const std::int64_t target = shared_.targets[digit] + (slot - shared_.first_slots[digit]);
      write_run(job_.items.keys.side(!where_.in_spare()) + target, staged_keys() + slot, run_end - slot);
      if constexpr (Items::has_values) {
        write_run(job_.items.values.side(!where_.in_spare()) + target, staged_values() + slot, run_end - slot);
      }
      slot = run_end;
    }
  }

 private:
  [[nodiscard]] __device__ int count() const { return where_.count(); }
  [[nodiscard]] __device__ key* staged_keys() const { return reinterpret_cast<key*>(&shared_ + 1); }
  [[nodiscard]] __device__ value* staged_values() const {
    return reinterpret_cast<value*>(staged_keys() + job_.largest_tile);
  }

  // A warp takes one stretch of the tile. Missing items have the last digit, so a stable order keeps them at the end.
  template <bool WithValues = false, class Visit>
  __device__ void for_each_batch(Visit visit) const {
    const int stretch = (count() + Job::batch - 1) / Job::batch * share::per_warp;
    const int begin = shuffle(my_warp() * stretch, 0);
    const int end = shuffle(lesser(begin + stretch, count()), 0);
    const key* run = job_.items.keys.at(where_);
    key next[rows];
    share(end, begin).load(run, next);
#pragma unroll 1
    for (int first = begin; first < end; first += share::per_warp) {
      const share mine(end, first);
      key keys[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) keys[k] = next[k];
      share(end, first + share::per_warp).load(run, next);
      [[maybe_unused]] value values[rows];
      if constexpr (WithValues) mine.load(job_.items.values.at(where_), values);
      unsigned digits[rows];
      classify_(job_.items.order, keys, digits);
      mine.set_missing(digits, unsigned{Ways - 1});
      if constexpr (WithValues) {
        visit(mine, keys, digits, values);
      } else {
        visit(mine, keys, digits);
      }
    }
  }

  template <class T>
  __device__ static void write_run(T* to, const T* from, int items) {
    constexpr int unrolled = Ways == radix ? 4 : 2;  // a wide split has shorter runs
    int i = my_lane() - items_past_sector(to);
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
        if (is_inside(k)) to[k * warp_size] = held[k];
      }
    }
  }

  const Job& job_;
  piece where_;
  move_shared<ordinal, Ways>& shared_;
  classifier<ordinal, Ways> classify_;
};

// `nearly_done()` is called once this tile will wait for no other.
template <class Job, class Ordinal, int Ways>
__device__ void move_tile(const Job& job, const queue_progress& now, int tile_index, move_shared<Ordinal, Ways>& shared,
                          std::invocable auto nearly_done) {
  constexpr bool stable = Job::items_type::stable;
  const tile_job tile = job.tile_jobs[tile_index];
  // Larger tiles of keys would push each other out of L2.
  constexpr bool prefetches = Job::items_type::has_values && sizeof(Ordinal) == sizeof(unsigned);
  if (prefetches && my_thread() == split_tuning::threads - 1) job.items.keys.prefetch(tile.where);
  segment_plan<Ordinal, Ways>& plan = job.plans[tile.plan];
  const tile_task task = plan.task;
  if constexpr (!stable) {
    if (task == tile_task::fill) return fill_tile(job, tile.where, plan, shared);
  }
  if (task == tile_task::stay) return;
  const bool self_counted = task == tile_task::count_and_move;
  const tile_mover<Job> mover(job, tile, shared);
  const sibling_counts<Job> siblings(job, plan, shared.siblings);

  // Buckets that stay unsorted would otherwise differ from run to run.
  const bool keeps_order = stable || !job.wanted.are_all();
  unsigned size = self_counted ? 0 : mover.recall_sizes(now.round, tile_index, tile);
  if (mover.is_crowded(size) || keeps_order || self_counted) size = mover.count_by_warp();
  if (self_counted) siblings.publish(tile_index, size);
  mover.lay_out_runs(size);
  if (mover.is_crowded(size) || keeps_order) {
    mover.stage_stably();
  } else {
    mover.stage_in_any_order();
  }
  if (self_counted) mover.find_targets(siblings, tile_index, plan.whole.begin);
  nearly_done();
  __syncthreads();
  mover.write_runs();

  if (self_counted && tile_index == plan.first_tile + plan.tiles - 1) {
    const unsigned total = my_thread() < Ways ? shared.siblings.totals[my_thread()] : 0;
    __syncthreads();
    assign_buckets<true>(job, now, plan, total, reinterpret_cast<assign_shared<Ways>&>(shared));
  }
}

}  // namespace weft::detail::device
