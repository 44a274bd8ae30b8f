// A block's sample of a segment's keys, and the classifiers that are fitted to it.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/sort/ranking.cuh>
#include <weft/detail/cuda/sort/state.cuh>

namespace weft::detail::device {

// A sample is drawn from this many *windows* of a segment. The *coarse* sample is one key of each, which is enough
// to test a classifier. The whole sample, to which classifiers are fitted, has several keys from each.
inline constexpr int sample_windows = 1024;
inline constexpr int samples_per_window = 8;
inline constexpr int all_samples = sample_windows * samples_per_window;
inline constexpr int plan_counters_per_thread = 12;

// A hash whose leading bits look random.
__host__ __device__ constexpr unsigned mix_bits(unsigned index) {
  const unsigned product = (index + 1) * 0x9e3779b9U;
  return (product ^ product >> 15) * 0x85ebca6bU;
}

// Stratified sampling: one position from each stride, jittered so that no period in the keys lines up with the samples.
template <std::integral Position>
__host__ __device__ constexpr Position sampled_position(unsigned stratum, Position stride, unsigned seed = 0) {
  const unsigned jitter = device::mix_bits(stratum + seed);
  return stratum * stride + static_cast<Position>((jitter >> 16) * static_cast<std::uint64_t>(stride) >> 16);
}

struct alignas(16) sample_window {
  std::int64_t first;
  unsigned size;
  unsigned coarse;  // the offset of the coarse sample's key
};

template <class Bits>
struct sample_shared {
  sample_window windows[sample_windows];
  alignas(max_vector_bytes) unsigned ranks[max_table_words + plan_counters_per_thread];
  Bits coarse[sample_windows];
  union {
    Bits points[sample_windows];
    unsigned cdf[max_table_words];
  };
  Bits point_tree[sample_windows];
  Bits splitters[most_ways];
  unsigned histogram[most_ways];
};

// How a classifier spreads a sample: as evenly as chance allows, well enough, or too unevenly.
enum class balance : std::uint8_t { even, tolerable, skewed };

template <class Items>
class key_sample {
  using ordered_bits = typename Items::ordered_bits;
  using Tuning = typename Items::tuning::radix_partition;
  using window_keys = ordered_bits[samples_per_window];
  using window_classes = unsigned[samples_per_window];

 public:
  __device__ key_sample(const Items& items, bool in_spare) : items_(items), keys_(items.keys.select(in_spare)) {}

  // Draws the coarse sample. The windows must be in shared memory.
  __device__ void draw() const {
    constexpr int batch = 4;
    consumer_warps::sync();
    const int first = volatile_thread_id() * batch;
    if (first < sample_windows) {
      typename Items::key keys[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const sample_window window = tables().windows[first + k];
        keys[k] = keys_[window.first + window.coarse];
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) tables().coarse[first + k] = items_.ordered(keys[k]);
    }
    consumer_warps::sync();
  }

  __device__ static sample_shared<ordered_bits>& tables() {
    return *device::first_shared_array<sample_shared<ordered_bits>, Items>();
  }

  // Whether `holds(i)` is true for each coarse sample.
  template <std::invocable<int> Holds>
  __device__ static bool all_of(Holds holds) {
    bool all = true;
    for_each(sample_windows, [&](int i) { all &= holds(i); });
    return !consumer_warps::any(!all);
  }

  __device__ static ordered_bits at(int i) { return tables().coarse[i]; }

  // The range of the sample, with a margin. Keys that the sample missed then seldom overfill the first and last
  // buckets. The margin is a whole number of a CDF's cells, so that a sharp end of the keys falls between two.
  __device__ static interval<ordered_bits> range_within(interval<ordered_bits> bounds) {
    interval<ordered_bits> seen;
    for_each(sample_windows, [&](int i) { seen.include(at(i)); });
    seen = device::block_min_max<consumer_warps>(seen, shared().lows, shared().highs);
    const ordered_bits margin = seen.span() / (sample_windows / Tuning::sample_margin_gaps - 2) + 1;
    return {seen.low - min(margin, seen.low - bounds.low), seen.high + min(margin, bounds.high - seen.high)};
  }

  // Buckets are skewed if they would exceed `slack` times their mean. That is tested for the fullest bucket of the
  // sample, and by Pearson's chi-squared statistic, which also sees many buckets that are each a little too full.
  template <class Digit>
  __device__ static balance balance_of(const Digit& digit_of, unsigned ways, float slack) {
    unsigned* const histogram = tables().histogram;
    const bool has_counter = volatile_thread_id() < static_cast<int>(ways);
    if (has_counter) histogram[volatile_thread_id()] = 0;
    consumer_warps::sync();
    for_each(sample_windows, [&](int i) { ::atomicAdd(histogram + digit_of(at(i)), 1U); });
    consumer_warps::sync();
    const unsigned mine = has_counter ? histogram[volatile_thread_id()] : 0;
    const unsigned squares = device::block_exclusive_sum<consumer_warps>(mine * mine, shared().sums[1]);

    const float mean = __fdividef(sample_windows, static_cast<float>(ways));
    constexpr float min_slack = Tuning::min_slack_percent / 100.0F;
    const float deviation = (::fmaxf(slack, min_slack) - 1) / 3;  // as a share of the mean
    const float by_chance =
        static_cast<float>(ways) + 4 * static_cast<float>(2 * ways) * rsqrtf(static_cast<float>(2 * ways));
    const float chi_squared = __fdividef(static_cast<float>(squares), mean) - sample_windows;
    const float excess = static_cast<float>(mine) - Tuning::skewed_samples;
    if (!consumer_warps::any(excess > mean || chi_squared > by_chance)) return balance::even;
    const bool is_overfull = excess > mean * min_slack && static_cast<float>(mine) > mean * slack;
    const bool is_skewed = is_overfull || chi_squared > by_chance + sample_windows * deviation * deviation;
    return consumer_warps::any(is_skewed) ? balance::skewed : balance::tolerable;
  }

  // Where buckets have much slack, the coarse sample is precise enough.
  __device__ void use_only_coarse() { is_coarse_ = true; }

  // Fits a CDF with so many cells to the sample.
  [[nodiscard]] __device__ cdf_classifier<ordered_bits> fit_cdf(interval<ordered_bits> range, int cells,
                                                                unsigned ways) const {
    using cdf = cdf_classifier<ordered_bits>;
    const auto positions = cdf::positions_in(range, cells);
    rank_by(cells, [&](const window_keys& ordered, window_classes& found) {
#pragma unroll
      for (int k = 0; k < samples_per_window; ++k) found[k] = positions(ordered[k]) >> 16;
    });
    const auto share = [&](int cell) { return tables().ranks[cell] * (ways * cdf::steps_per_digit - 1) / all_samples; };
    for_each(cells, [&](int cell) { tables().cdf[cell] = cdf::entry(share(cell), share(cell + 1)); });
    return {positions, tables().cdf};
  }

  // Stores up to `ways` distinct splitters, and returns their number. Sorted *points* from the coarse sample divide the
  // keys into steps, the whole sample gives each step's share, and the quantiles are interpolated within the steps.
  [[nodiscard]] __device__ int find_splitters(interval<ordered_bits> bounds, int ways) const {
    const int count = min(ways * Tuning::points_per_way, sample_windows);
    const splitter_tree<ordered_bits> tree{tables().point_tree, 31 - __clz(count)};
    sort_points(count, tree.depth);
    rank_by(count, [&](const window_keys& ordered, window_classes& found) { tree.search(ordered, found); });

    const int digit = volatile_thread_id();
    ordered_bits* const quantiles = tables().splitters;
    if (digit < ways) {
      const auto point = [&](int i) { return tree.nodes[tree.node_of(min(i, count - 1), tree.depth)]; };
      const unsigned* const ranks = tables().ranks;
      const unsigned rank = digit * (all_samples / ways);
      const int step = device::last_at_most(ranks, count, rank);
      const ordered_bits low = point(step);
      const bool is_repeated = step > 0 && point(step - 1) == low;  // the step is then mostly copies of that key
      const ordered_bits width = is_repeated ? 0 : point(step + 1) - low;
      const float share =
          __fdividef(static_cast<float>(rank - ranks[step]), static_cast<float>(ranks[step + 1] - ranks[step]));
      quantiles[digit] = low + min(static_cast<ordered_bits>(static_cast<float>(width) * share), width);
    }
    consumer_warps::sync();
    // A key that is at two quantiles in a row is frequent. It gets an equality bucket, which needs no more sorting.
    const auto splitter = [&](int d) -> ordered_bits {
      if (d <= 0 || d >= ways) return bounds.low;
      return quantiles[d] + (d > 1 && quantiles[d] == quantiles[d - 1] && quantiles[d] < bounds.high ? 1 : 0);
    };
    const ordered_bits mine = splitter(digit);
    const bool is_new = digit == 0 || (digit < ways && mine != splitter(digit - 1));
    const unsigned place = device::block_exclusive_sum<consumer_warps>(is_new ? 1U : 0U, shared().sums[1]);
    if (is_new) tables().splitters[place] = mine;
    return consumer_warps::count_if(is_new);
  }

 private:
  __device__ static auto& shared() { return device::shared_of<Items>(); }

  template <std::invocable<int> Visit>
  __device__ static void for_each(int count, Visit visit) {
#pragma unroll 1
    for (int i = volatile_thread_id(); i < count; i += consumer_warps::size()) visit(i);
  }

  // Puts `count` keys of the coarse sample, a power of two, into the tree in order. Each warp sorts a run in its
  // registers, and each key then finds its rank among the other runs.
  __device__ static void sort_points(int count, int depth) {
    constexpr int per_lane = 8;
    constexpr int per_run = per_lane * warp_size;
    ordered_bits* const runs = tables().points;
    if (uniform(volatile_warp_id()) * per_run < count) {
      const int first = volatile_thread_id() * per_lane;
      ordered_bits mine[per_lane];
#pragma unroll
      for (int k = 0; k < per_lane; ++k) mine[k] = at((first + k) * (sample_windows >> depth) % sample_windows);
      device::sort_across_lanes(mine, min(count / per_lane, warp_size), by_value{}, volatile_lane_id());
#pragma unroll
      for (int k = 0; k < per_lane; ++k) runs[first + k] = mine[k];
    }
    consumer_warps::sync();
    for_each(count, [&](int i) {
      const ordered_bits mine = runs[i];
      unsigned rank = i % per_run;
#pragma unroll 1
      for (int other = 0; other < count; other += per_run) {
        if (other == i - i % per_run) continue;
        const auto precedes = [&](int j) { return other < i ? runs[other + j] <= mine : runs[other + j] < mine; };
        int before = 0;
#pragma unroll 1
        for (int step = per_run / 2; step > 0; step /= 2) before += precedes(before + step - 1) ? step : 0;
        rank += before + (precedes(before) ? 1 : 0);
      }
      tables().point_tree[splitter_tree<ordered_bits>::node_of(rank, depth)] = mine;
    });
  }

  // Stores in `ranks[c]` how many samples lie in the classes before c.
  template <std::invocable<const window_keys&, window_classes&> Classify>
  __device__ void rank_by(int classes, Classify classify) const {
    const blocked_counters<consumer_warps, plan_counters_per_thread> counters(tables().ranks, classes + 1);
    counters.clear();
    consumer_warps::sync();
    for_each(sample_windows, [&](int i) {
      window_keys ordered;
      window_classes found = {};
#pragma unroll
      for (ordered_bits& mine : ordered) mine = at(i);
      if (!is_coarse_) {
        const sample_window window = tables().windows[i];
#pragma unroll
        for (unsigned k = 0; k < samples_per_window; ++k) {
          const unsigned offset = device::sampled_position(k, window.size, i * samples_per_window) / samples_per_window;
          ordered[k] = items_.ordered((keys_ + window.first)[offset]);
        }
      }
      classify(ordered, found);
#pragma unroll
      for (const unsigned mine : found) ::atomicAdd(tables().ranks + mine, 1U);
    });
    consumer_warps::sync();
    counters.scan(shared().sums[0]);
    consumer_warps::sync();
  }

  const Items& items_;
  const typename Items::key* keys_;
  bool is_coarse_ = false;
};

}  // namespace weft::detail::device
