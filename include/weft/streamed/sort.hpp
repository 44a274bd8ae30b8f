// The streamed sort, in place. A first pass sorts runs that fit the budget. A second reads their blocks in the order of
// their first keys (forecasting, in Knuth's volume 3, 5.4.6), and sorts them together with what it held back before.
//
// Only the latest block of each run can reach past the next first key. So whatever the keys are, all but that many
// blocks' worth are final, and the host never compares keys.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <vector>
#include <weft/sort/sort.hpp>
#include <weft/streamed/policy.hpp>
#include <weft/transform/copy.hpp>

namespace weft {
namespace detail {

// How the keys are cut. Runs are whole blocks, and the keys after the last block are the tail.
struct run_plan {
  std::int64_t block;  // 0 if there is no plan
  std::int64_t blocks = 0;
  std::int64_t tail = 0;
  std::int64_t blocks_per_run = 0;
  std::int64_t runs = 0;
  std::int64_t blocks_per_step = 0;

  // Up to `most_keys` are sorted at once, of which a quarter are held back.
  run_plan(std::int64_t n, std::int64_t most_keys)
      : block(most_keys < 8 ? 0 : most_keys / 4 / (ceil_div(n, most_keys - most_keys / 8) + 1)) {
    constexpr std::int64_t aligned_keys = 64;  // for quicker copies
    if (block == 0) return;
    if (block > 16 * aligned_keys) block -= block % aligned_keys;
    blocks = n / block;
    tail = n % block;
    blocks_per_run = most_keys / block;
    runs = ceil_div(blocks, blocks_per_run);
    blocks_per_step = blocks_per_run - runs - 1;
  }

  [[nodiscard]] extent keys_of_run(std::int64_t run) const {
    return {run * blocks_per_run * block, min((run + 1) * blocks_per_run, blocks) * block};
  }

  // The second pass. Each of these counts what happens before a step.
  [[nodiscard]] std::int64_t steps() const { return ceil_div(blocks, blocks_per_step); }
  [[nodiscard]] std::int64_t blocks_read(std::int64_t step) const { return min(step * blocks_per_step, blocks); }

  [[nodiscard]] std::int64_t blocks_written(std::int64_t step) const {
    return step == steps() ? blocks : max<std::int64_t>(blocks_read(step) - runs, 0);
  }

  // Where the keys of the `nth` block that is read lie among those of its step.
  [[nodiscard]] std::int64_t place_of(std::int64_t nth, std::int64_t step) const {
    return tail + (nth - blocks_written(step)) * block;
  }
};

// Moves block `places[b]` to `b`, for every b. Each thread follows every cycle, on its own stripes of the blocks.
inline void gather_blocks(thread_pool& threads, std::byte* first, std::int64_t block_bytes,
                          const std::vector<std::int64_t>& places) {
  constexpr std::int64_t stripe = 32 << 10;
  std::vector<std::int64_t> cycles;
  std::vector<bool> seen(places.size());
  for (std::int64_t start = 0; start < std::ssize(places); ++start) {
    if (!seen[start] && places[start] != start) cycles.push_back(start);
    for (std::int64_t b = start; !seen[b]; b = places[b]) seen[b] = true;
  }
  threads.run([&](int member) {
    std::array<std::byte, stripe> aside;
    for (std::int64_t offset = member * stripe; offset < block_bytes; offset += threads.size() * stripe) {
      const auto at = [&](std::int64_t b) { return first + b * block_bytes + offset; };
      const std::int64_t bytes = min(stripe, block_bytes - offset);
      for (const std::int64_t start : cycles) {
        std::memcpy(aside.data(), at(start), bytes);
        std::int64_t b = start;
        for (; places[b] != start; b = places[b]) std::memcpy(at(b), at(places[b]), bytes);
        std::memcpy(at(b), aside.data(), bytes);
      }
    }
  });
}

template <execution_policy Policy, class Key, class Compare>
class streamed_sorter {
 public:
  streamed_sorter(stage<Policy>& stage, Key* keys, std::int64_t n, const Compare& compare)
      : stage_(stage), keys_(keys), n_(n), compare_(compare), plan_(n, stage.room() / (3 * key_bytes + spare_bytes)) {}

  void run() {
    if (n_ <= stage_.room() / (key_bytes + spare_bytes)) {
      return sort_pieces(1, 1, n_, [&](std::int64_t /*run*/) { return extent{0, n_}; });
    }
    if (plan_.block == 0 || plan_.blocks > stage_.room() / forecast_bytes) {
      reject({"sort", "budget"}, "is too small for ", n_, " keys of ", key_bytes, " bytes");
    }
    places_.resize(plan_.blocks);
    const buffer<Key, host_memory> first_keys({}, plan_.blocks);
    sort_pieces(first_share, plan_.runs, slot_keys(), [&](std::int64_t run) { return plan_.keys_of_run(run); });
    forecast(first_keys.data());
    merge_runs();
  }

 private:
  static constexpr std::int64_t key_bytes = sizeof(Key);
  // A sort's scratch for each key, as docs/sorting.md bounds it.
  static constexpr std::int64_t spare_bytes = key_bytes + ceil_div(key_bytes, 10) + (key_bytes > 64 ? 16 : 0);
  static constexpr std::int64_t forecast_bytes = 2 * (key_bytes + 9) + spare_bytes;
  static constexpr double first_share = 0.45;  // of the time, for each pass

  [[nodiscard]] std::int64_t slot_keys() const { return plan_.blocks_per_run * plan_.block; }
  [[nodiscard]] Key* block_at(std::int64_t b) const { return keys_ + b * plan_.block; }
  void sort_slot(Key* slot, std::int64_t count) const {
    weft::sort(stage_.local(), detail::first_n(slot, count), compare_);
  }

  void sort_pieces(double share, std::int64_t count, std::int64_t longest, const auto& keys_of) const {
    const slots<Key, Policy> slot(stage_.local(), min<std::int64_t>(count, 3), longest);
    stage_.pipeline(
        count,
        [&](std::int64_t run, transfers& step) {
          step.add<const Key>(keys_ + keys_of(run).begin, slot[run], keys_of(run).size());
        },
        [&](std::int64_t run) { sort_slot(slot[run], keys_of(run).size()); },
        [&](std::int64_t run, transfers& step) {
          step.add(keys_ + keys_of(run).begin, slot[run], keys_of(run).size());
        },
        [&](double done) { stage_.report(share * done); });
  }

  // The order is stable, so the blocks of a run keep theirs.
  void forecast(Key* first_keys) {
    const std::int64_t count = plan_.blocks;
    for (std::int64_t b = 0; b < count; ++b) std::memcpy(static_cast<void*>(first_keys + b), block_at(b), key_bytes);
    const auto keys = detail::scratch<Key>(stage_.local(), count);
    const auto order = detail::scratch<std::int64_t>(stage_.local(), count);
    weft::copy(stage_.local(), detail::first_n(first_keys, count), detail::first_n(keys.data(), count));
    weft::argsort(stage_.local(), detail::first_n(keys.data(), count), detail::first_n(order.data(), count), compare_);
    weft::copy(stage_.local(), detail::first_n(order.data(), count), places_);
  }

  // The nth block of the result takes the place of the nth that was read, and moves home at the end.
  void merge_runs() const {
    const slots<Key, Policy> slot(stage_.local(), 3, slot_keys());
    const auto load = [&](std::int64_t s, transfers& step) {
      if (s == 0) step.add<const Key>(block_at(plan_.blocks), slot[s], plan_.tail);
      for (std::int64_t nth = plan_.blocks_read(s); nth < plan_.blocks_read(s + 1); ++nth)
        step.add<const Key>(block_at(places_[nth]), slot[s] + plan_.place_of(nth, s), plan_.block);
    };
    const auto written_before = [&](std::int64_t nth, std::int64_t s) { return plan_.place_of(nth, s) - plan_.tail; };
    const auto work = [&](std::int64_t s) {
      if (s > 0) {
        const std::int64_t held = plan_.place_of(plan_.blocks_read(s), s);
        const Key* from = slot[s - 1] + written_before(plan_.blocks_written(s), s - 1);
        weft::copy(stage_.local(), detail::first_n(from, held), detail::first_n(slot[s], held));
      }
      sort_slot(slot[s], plan_.place_of(plan_.blocks_read(s + 1), s));
    };
    const auto store = [&](std::int64_t s, transfers& step) {
      for (std::int64_t nth = plan_.blocks_written(s); nth < plan_.blocks_written(s + 1); ++nth)
        step.add(block_at(places_[nth]), slot[s] + written_before(nth, s), plan_.block);
      if (s + 1 == plan_.steps())
        step.add(block_at(plan_.blocks), slot[s] + written_before(plan_.blocks, s), plan_.tail);
    };

    std::exception_ptr interruption;  // it waits until no key is away from the host
    stage_.pipeline(plan_.steps(), load, work, store, [&](double done) {
      try {
        if (!interruption) stage_.report(first_share * (1 + done));
      } catch (...) {
        interruption = std::current_exception();
      }
    });
    if (interruption) std::rethrow_exception(interruption);
    detail::gather_blocks(stage_.threads(), reinterpret_cast<std::byte*>(keys_), plan_.block * key_bytes, places_);
  }

  stage<Policy>& stage_;
  Key* keys_;
  std::int64_t n_;
  Compare compare_;
  run_plan plan_;
  std::vector<std::int64_t> places_;  // of the blocks, in the order in which they are read
};

}  // namespace detail

/// Sorts an array in host memory, in place. If the progress callback throws, every key is still there.
template <execution_policy Policy, detail::streamable_output Keys, detail::comparator Compare = std::less<>>
void sort(const streamed_policy<Policy>& policy, Keys&& keys, Compare compare = {}) {
  const detail::checks check(seq, "sort");
  const auto items = check.output("keys", keys);
  auto& stage = stage_of(policy);
  stage.require_on_host(items.argument_name, items.view);
  stage.serve([&] { detail::streamed_sorter(stage, items.view, items.n.bound, compare).run(); });
}

}  // namespace weft
