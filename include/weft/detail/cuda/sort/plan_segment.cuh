// The first phase of a level: one block plans a segment. It lists the segment's jobs, and chooses the cheapest
// classifier that spreads a sample evenly over the buckets.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/choose_method.cuh>
#include <weft/detail/cuda/sort/cut_tiles.cuh>

namespace weft::detail::device {

template <class Items>
class segment_planner {
  using ordered_bits = typename Items::ordered_bits;
  using Tuning = typename Items::tuning::radix_partition;
  using sample_type = key_sample<Items>;

 public:
  __device__ segment_planner(const sort_state<Items>& state, unsigned index)
      : state_(state), index_(index), input_(device::load_segment(state, index)) {}

  __device__ void run() const {
    const bool partitions = input_.what == task::partition;
    if (partitions) allocate_tables();
    if (input_.what == task::count) plan_counting();
    // If each possible key gets a bucket, a sample can only show that the input may be sorted.
    const bool is_whole = state_.cuts_evenly(level());
    const bool is_sampled = partitions && (is_whole || !has_few_keys());
    tile_cutter<Items>(state_, input_, index_).run(is_sampled);
    if (!partitions) return;
    if (device::is_left_to_lsd(state_)) return;

    sample_type sample(state_.items, input_.source.in_spare);
    if (is_sampled) {
      sample.draw();
      const bool ascends = is_whole && sample.all_of([&](int i) { return sample.at(max(i - 1, 0)) <= sample.at(i); });
      if (ascends && volatile_thread_id() == 0) state_.levels->looks_sorted = 1;
    } else {
      consumer_warps::sync();  // the plan is initialised, and the prefix sums are no longer read
    }
    const ordered_bits span = choose_classifier(sample);
    consumer_warps::sync();
    finish_plan(span);
  }

 private:
  __device__ static int level() { return device::progress_of<Items>().level_index; }
  __device__ static partition_plan<ordered_bits>& plan() { return device::progress_of<Items>().current.plan; }
  __device__ static ordered_bits* splitters() { return sample_type::tables().splitters; }

  [[nodiscard]] __device__ bool has_few_keys() const { return input_.bounds().span() < max_ways(); }

  [[nodiscard]] __device__ int max_ways() const {
    if (state_.cuts_evenly(level()) && input_.high < radix) return radix;
    const auto count = static_cast<int>(min(input_.count, std::int64_t{most_ways} * state_.tile));
    return min(state_.max_ways, 1 << (31 - ::__clz(count * max_ways_per_tile / state_.tile)));
  }

  // A level's only segment needs no atomic to take its share of a table.
  __device__ static unsigned allocate(unsigned& used, unsigned amount) {
    return device::progress_of<Items>().level.segments == 1 ? 0 : ::atomicAdd(&used, amount);
  }

  __device__ void allocate_tables() const {
    if (volatile_thread_id() != consumer_warps::size() - 1) return;
    const int tiles = state_.tiles_before(input_.count);
    const unsigned first_bucket = allocate(state_.levels[level()].buckets, max_ways());
    const unsigned first_entry = allocate(state_.levels[level()].run_table_entries, (max_ways() + 1) * tiles);
    plan() = {.first_bucket = first_bucket,
              .run_table = level() % 2 * state_.entries_per_level + first_entry,
              .tiles = tiles};
  }

  __device__ void plan_counting() const {
    if (volatile_thread_id() == 0) {
      const int tiles = state_.tiles_before(input_.count);
      const unsigned after_partition = allocate(state_.levels[level()].counting_jobs, tiles - 1);
      state_.segments[level() % 2][index_].plan =
          plan() = {.linear = {input_.low, input_.high},
                    .second_job = device::progress_of<Items>().level.partition_jobs + after_partition,
                    .tiles = tiles};
    }
    consumer_warps::sync();
  }

  // How many times the mean a bucket can be without costing another pass.
  [[nodiscard]] __device__ float slack_with(int ways, classifier_kind kind) const {
    const float in_leaves =
        __fdividef(static_cast<float>(state_.leaf_capacity * ways), static_cast<float>(input_.count));
    // A bucket of just under the whole segment might fit a leaf, but a sample cannot tell it from the whole.
    const float most = static_cast<float>(ways) * (Tuning::max_bucket_percent / 100.0F);
    if (leaves_needed(kind) <= static_cast<float>(max_ways())) return ::fminf(in_leaves, most);
    return ::fminf(in_leaves * static_cast<float>(state_.max_ways), Tuning::max_early_slack_percent / 100.0F);
  }

  // How many buckets would be just small enough for leaves, if the classifier's largest is as large as usual.
  [[nodiscard]] __device__ float leaves_needed(classifier_kind kind) const {
    const int percent = kind == classifier_kind::linear ? Tuning::max_linear_percent : Tuning::max_fitted_percent;
    return __fdividef(static_cast<float>(input_.count) * static_cast<float>(percent),
                      static_cast<float>(100 * state_.leaf_capacity));
  }

  // Whether the buckets of a pass with all ways would be so narrow that one more step counts their keys.
  [[nodiscard]] __device__ bool is_narrow(ordered_bits span) const {
    return span / radix < (Items::stable ? radix : state_.leaf_capacity - state_.leaf_capacity / 16);
  }

  // A pass takes no more ways than it needs, since each shortens the runs. In the last pass, one linear bucket or a few
  // should just fill a leaf. Less room is left to spare if the buckets are known to be even.
  [[nodiscard]] __device__ int ways_for(classifier_kind kind, ordered_bits span, bool are_even) const {
    const int limit = max_ways();
    if (leaves_needed(kind) > static_cast<float>(limit)) {
      const int percent = are_even ? Tuning::even_margin_percent : Tuning::uneven_margin_percent;
      const float wanted = leaves_needed(kind) * __fdividef(percent, static_cast<float>(100 * state_.max_ways));
      const int for_coarse_samples = are_even ? 0 : static_cast<int>(leaves_needed(kind)) / Tuning::max_coarse_leaves;
      const int fewest = clamp(for_coarse_samples, Tuning::min_ways, Tuning::max_coarse_ways);
      return is_narrow(span) ? limit : min(max(static_cast<int>(wanted) + 1, fewest), limit);
    }
    if (kind != classifier_kind::linear) return limit;
    const auto parts_of = [&](int size, int percent) {
      return static_cast<int>(input_.count) / (size * percent / 100) + 1;
    };
    const int leaves = parts_of(state_.leaf_target, Tuning::leaf_fill_percent);
    if (are_even && input_.is_smooth) return min(leaves, limit);
    const int per_leaf = min(min(limit, radix) / leaves, Tuning::max_buckets_per_leaf);
    if (per_leaf > 1) return leaves * per_leaf;
    return min(max(leaves, parts_of(state_.leaf_capacity, Tuning::lone_bucket_percent)), limit);
  }

  // Stores the classifier's part of the plan, its table and its splitters. Returns the span of the keys.
  [[nodiscard]] __device__ ordered_bits choose_classifier(sample_type& sample) const {
    using linear_type = linear_classifier<ordered_bits>;
    const int digit = volatile_thread_id();
    const int limit = max_ways();
    const bool trusts_sample = level() < Tuning::max_sampled_levels && !has_few_keys();
    const interval<ordered_bits> range = trusts_sample ? sample.range_within(input_.bounds()) : input_.bounds();
    const auto adopt = [&](classifier_kind kind, const linear_type& linear, unsigned ways, unsigned table_bytes) {
      if (digit != 0) return;
      plan().kind = kind;
      plan().linear = linear;
      plan().ways = static_cast<std::uint16_t>(ways);
      plan().table_bytes = static_cast<std::uint16_t>(round_up(table_bytes, max_vector_bytes));
      splitters()[0] = input_.low;
    };

    const bool is_exact = range.span() < limit;
    const auto linear_ways = [&](bool are_even) { return ways_for(classifier_kind::linear, range.span(), are_even); };
    int ways = is_exact ? static_cast<int>(range.span() | 1) + 1 : trusts_sample ? linear_ways(false) : limit;
    const balance linear_balance =
        is_exact || !trusts_sample
            ? balance::tolerable
            : sample.balance_of(linear_type::of(range, ways), ways, slack_with(ways, classifier_kind::linear));
    if (linear_balance != balance::skewed) {
      if (linear_balance == balance::even) ways = linear_ways(true);
      const auto linear = linear_type::of(range, ways);
      if (digit < ways) splitters()[digit] = linear.first_of(digit);
      adopt(classifier_kind::linear, linear, linear(range.high) + 1, 0);
      return range.span();
    }

    const int cells = min(limit * table_words_per_way, max_table_words);
    ways = ways_for(classifier_kind::cdf, range.span(), false);
    const float slack = slack_with(ways, classifier_kind::cdf);
    const float deviations = (slack - 1) * ::rsqrtf(static_cast<float>(ways) / sample_windows);
    if (deviations >= Tuning::coarse_slack_deviations) sample.use_only_coarse();
    const auto cdf = sample.fit_cdf(range, cells, ways);
    if (sample.balance_of(cdf, ways, slack) != balance::skewed) {
      if (digit < ways) splitters()[digit] = first_with(digit, range, cdf);
      adopt(classifier_kind::cdf, cdf.positions, cdf(range.high) + 1, cells * sizeof(unsigned));
      return range.span();
    }

    const int found = sample.find_splitters(input_.bounds(), limit);
    const int depth = 32 - __clz(max(found - 1, 2));
    if (digit < 1 << depth) {
      sample.tables().points[splitter_tree<ordered_bits>::node_of(digit, depth)] =
          digit < found ? splitters()[digit] : ~ordered_bits{0};
    }
    if (digit == 0) plan().tree_depth = static_cast<std::uint8_t>(depth);
    adopt(classifier_kind::tree, {}, found, sizeof(ordered_bits) << depth);
    return range.span();
  }

  // The smallest ordered bits whose digit is at least `digit`.
  __device__ static ordered_bits first_with(unsigned digit, interval<ordered_bits> range,
                                            const cdf_classifier<ordered_bits>& digit_of) {
#pragma unroll 1
    while (range.span() > 0) {
      const ordered_bits middle = range.low + range.span() / 2;
      if (digit_of(middle) < digit) {
        range.low = middle + 1;
      } else {
        range.high = middle;
      }
    }
    return range.low;
  }

  __device__ void finish_plan(ordered_bits span) const {
    const int ways = plan().ways;
    const std::size_t first = plan().first_bucket;
    if (volatile_thread_id() < ways) {
      state_.splitters[first + volatile_thread_id()] = splitters()[volatile_thread_id()];
      state_.totals[first + volatile_thread_id()] = 0;
    }
#pragma unroll 1
    for (int i = volatile_thread_id(); i * sizeof(unsigned) < plan().table_bytes; i += consumer_warps::size())
      state_.classifier_tables[first * table_words_per_way + i] = sample_type::tables().cdf[i];

    const auto is_equality = [&](int digit) {
      return splitters()[digit] == (digit + 1 < ways ? splitters()[digit + 1] - 1 : input_.high);
    };
    const unsigned equality_buckets = device::ballot(volatile_thread_id() < ways && is_equality(volatile_thread_id()));
    if (volatile_lane_id() == 0 && volatile_thread_id() < most_ways)
      plan().equality_buckets[volatile_warp_id()] = equality_buckets;
    const bool all_in_equality_buckets =
        consumer_warps::any(equality_buckets != 0) &&
        (has_few_keys() || sample_type::all_of([&](int i) {
           return is_equality(device::last_at_most(splitters(), ways, sample_type::at(i)));
         }));
    if (volatile_thread_id() != 0) return;
    plan().counts_suffice = !Items::stable && all_in_equality_buckets &&
                            std::int64_t{ways} * state_.tile <= input_.count * max_filled_ways_per_tile;

    // A job that gathers must write to the other buffer. The first pass gathers nothing, so it can work in place, and
    // does if the result should then end in the original.
    const float leaves = leaves_needed(plan().kind);
    const bool buckets_are_counted =
        !Items::stable && is_narrow(span) && input_.count <= std::int64_t{state_.max_counted} * ways * 3 / 4;
    const bool is_last = all_in_equality_buckets || buckets_are_counted || leaves <= static_cast<float>(ways) ||
                         !state_.wanted.are_all();
    const bool one_more_follows =
        !is_last && (span < radix * radix || leaves <= static_cast<float>(state_.max_ways * state_.max_ways));
    plan().to_spare = level() == 0 ? !one_more_follows : !input_.source.in_spare;
    state_.segments[level() % 2][index_].plan = plan();
  }

  const sort_state<Items>& state_;
  unsigned index_;
  const segment<ordered_bits>& input_;
};

}  // namespace weft::detail::device
