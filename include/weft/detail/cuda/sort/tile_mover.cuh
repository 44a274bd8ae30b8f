// The steps by which a block orders a tile by digit in shared memory, and writes each digit's items as one run.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/sort/digit_chain.cuh>
#include <weft/detail/cuda/sort/siblings.cuh>
#include <weft/detail/cuda/sort/splitting.cuh>

namespace weft::detail::device {

// The tile's items follow this in shared memory.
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

struct stretch {
  int begin;
  int end;
};

// The items of a tile that one warp takes, in batches of `Rows` rows.
template <int Rows>
__device__ stretch stretch_of_my_warp(piece tile) {
  constexpr int batch = Rows * split_tuning::threads;
  const int most = (tile.count() + batch - 1) / batch * thread_share<Rows>::per_warp;
  const int begin = shuffle(my_warp() * most, 0);
  return {begin, shuffle(min(begin + most, tile.count()), 0)};
}

template <class Job, int Ways = Job::ways>
class tile_mover {
 public:
  using Items = typename Job::items_type;
  using key = typename Items::key;
  using value = typename Items::value;
  using ordinal = typename Items::ordinal;
  static constexpr int rows = Job::rows;
  using share = thread_share<rows>;

  __device__ tile_mover(const Job& job, const tile_job& tile, move_shared<ordinal, Ways>& shared)
      : job_(job), where_(tile.where), shared_(shared), classify_(job.plans[tile.plan], shared.cuts) {}

  // These two give each of the first `Ways` threads the size of its digit's run. This one also finds the targets.
  __device__ unsigned recall_runs(int round, int tile_index, const tile_job& tile) const {  // NOLINT(*-use-nodiscard)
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
      for (const unsigned digit : digits) ::atomicAdd(counts[my_warp()] + digit, 1U);
    });
    return add_up_warps(counts);
  }

  // Whether one digit has so many keys that atomics would queue on its counter. A barrier.
  [[nodiscard]] __device__ bool is_crowded(unsigned size) const {
    return block_any(size > static_cast<unsigned>(count()) / 6);
  }

  // A barrier must follow.
  __device__ void lay_out_runs(unsigned size) const {
    const int digit = my_thread();
    const unsigned first_slot = device::block_exclusive_sum(size, shared_.sums);
    if (digit <= Ways) shared_.first_slots[digit] = first_slot;
    if (digit < Ways) shared_.next_slots[digit] = first_slot;
  }

  __device__ void find_targets(const sibling_counts<Job>& siblings, int tile_index, std::int64_t segment_begin) const {
    siblings.gather(tile_index, classify_);
    const int digit = my_thread();
    const unsigned start = device::block_exclusive_sum(digit < Ways ? shared_.siblings.totals[digit] : 0, shared_.sums);
    if (digit < Ways) shared_.targets[digit] = segment_begin + start + shared_.siblings.earlier[digit];
  }

  __device__ void stage_in_any_order() const {
    for_each_batch([&](const share& mine, const key(&keys)[rows], const unsigned (&digits)[rows]) {
      mine.for_present([&](int k) { staged_keys()[::atomicAdd(shared_.next_slots + digits[k], 1U)] = keys[k]; });
    });
  }

  // Needs `count_by_warp`. The second reading of the keys comes from L2.
  __device__ void stage_stably() const {
    std::uint16_t* next_slots = place_my_warp();
    for_each_batch<Items::has_values>(
        [&](const share& /*mine*/, const key(&keys)[rows], const unsigned (&digits)[rows], const auto&... values) {
#pragma unroll
          for (int k = 0; k < rows; ++k) {
            const unsigned slot = device::take_in_lane_order<Ways>(digits[k], next_slots[digits[k]]);
            staged_keys()[slot] = keys[k];
            ((staged_values()[slot] = values[k]), ...);
          }
        });
  }

  // It starts with a barrier.
  __device__ void write_runs() const {
    for_each_run([&](std::int64_t target, int slot, int items) {
      write_run(job_.items.keys.side(!where_.in_spare()) + target, staged_keys() + slot, items);
      if constexpr (Items::has_values) {
        write_run(job_.items.values.side(!where_.in_spare()) + target, staged_values() + slot, items);
      }
    });
  }

 protected:
  template <class T>
  [[nodiscard]] __device__ T* staged() const {
    return reinterpret_cast<T*>(&shared_ + 1);
  }

  // Leaves, for each warp and digit, how many such items the earlier warps have. It starts with a barrier.
  template <std::unsigned_integral Count>
  [[nodiscard]] __device__ unsigned add_up_warps(const Count (&counts)[split_tuning::warps][Ways]) const {
    __syncthreads();
    const int digit = my_thread();
    if (digit >= Ways) return 0;
    unsigned size = 0;
#pragma unroll 8
    for (int w = 0; w < split_tuning::warps; ++w) {
      const unsigned in_warp = counts[w][digit];
      shared_.next_warp_slots[w][digit] = static_cast<std::uint16_t>(size);
      size += in_warp;
    }
    const unsigned missing = static_cast<unsigned>(-count()) % share::per_warp;
    return digit == Ways - 1 ? size - missing : size;
  }

  // The slot of this warp's first item with each digit, once the runs are laid out.
  [[nodiscard]] __device__ std::uint16_t* place_my_warp() const {
    std::uint16_t* slots = shared_.next_warp_slots[my_warp()];
#pragma unroll
    for (int d = 0; d < Ways; d += warp_size) slots[d + my_lane()] += shared_.first_slots[d + my_lane()];
    __syncwarp();
    return slots;
  }

  // Missing items have the last digit, so a stable order keeps them at the end.
  template <bool WithValues = false, class Visit>
  __device__ void for_each_batch(Visit visit) const {
    const auto [begin, end] = device::stretch_of_my_warp<rows>(where_);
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

  // Warps take whole runs in turn if none is long, and otherwise equal parts of the slots. It starts with a barrier.
  template <std::invocable<std::int64_t, int, int> Visit>
  __device__ void for_each_run(Visit visit) const {
    const unsigned* firsts = shared_.first_slots;
    const unsigned long_run = static_cast<unsigned>(count()) * split_tuning::long_run_in_means / Ways;
    const bool by_slots = block_any(my_thread() < Ways && firsts[my_thread() + 1] - firsts[my_thread()] > long_run);
    const int per_warp = (count() + split_tuning::warps - 1) / split_tuning::warps;
    const int begin = by_slots ? shuffle(my_warp() * per_warp, 0) : 0;
    const int end = device::shuffle(by_slots ? min(begin + per_warp, count()) : count(), 0);
    int digit =
        by_slots ? device::last_within(shared_.first_slots, static_cast<unsigned>(begin)) : shuffle(my_warp(), 0);
#pragma unroll 1
    for (; digit < Ways; digit += by_slots ? 1 : split_tuning::warps) {
      const auto first = static_cast<int>(firsts[digit]);
      const int from = max(first, begin);
      const int to = min(static_cast<int>(firsts[digit + 1]), end);
      if (to > from) visit(shared_.targets[digit] + (from - first), from, to - from);
      if (to == end) break;
    }
  }

  template <class T>
  __device__ static void write_run(T* to, const T* from, int items) {
    constexpr int unrolled = Ways == radix || Job::item_bytes == 4 ? 4 : 2;  // about the rows of a run
    int i = my_lane() - device::items_past_sector(to);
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
        if constexpr (Job::takes_turns) {
          device::store_streaming(to + k * warp_size, held[k]);  // leaves L2 to the keys, which are read twice
        } else {
          to[k * warp_size] = held[k];
        }
      }
    }
  }

  const Job& job_;
  piece where_;
  move_shared<ordinal, Ways>& shared_;

 private:
  [[nodiscard]] __device__ int count() const { return where_.count(); }
  [[nodiscard]] __device__ key* staged_keys() const { return staged<key>(); }
  [[nodiscard]] __device__ value* staged_values() const {
    return reinterpret_cast<value*>(staged_keys() + job_.largest_tile);
  }

  classifier<ordinal, Ways> classify_;
};

}  // namespace weft::detail::device
