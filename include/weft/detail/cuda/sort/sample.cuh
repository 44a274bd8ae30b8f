// A block's sample of a segment's keys, and the classifiers that are fitted to it.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/sort/partition_state.cuh>

namespace weft::detail::device {

template <class Bits, int Ways>
struct sample_shared {
  cdf_table cdf;
  splitter_tree<Bits, Ways> tree;
  Bits points[Ways];
  unsigned counts[Ways + 1];
  warp_slots<Bits> lows;
  warp_slots<Bits> highs;
  warp_slots<unsigned> sums;
};

// Stratified sampling: one position from each stride, jittered so that no period in the keys lines up with the samples.
__host__ __device__ constexpr std::int64_t sampled_position(int index, std::int64_t stride) {
  unsigned jitter = (index + 1) * 0x9e3779b9U;
  jitter = (jitter ^ jitter >> 15) * 0x85ebca6bU;
  return index * stride + ((jitter >> 16) * stride >> 16);
}

template <class Items, int Ways>
class key_sample {
  using ordered_bits = typename Items::ordered_bits;
  using Tuning = typename Items::tuning::radix_partition;
  static constexpr int per_bucket = partition_threads / Ways;
  static constexpr int extra = Tuning::extra_samples_per_thread;

 public:
  // Each thread draws one key.
  __device__ key_sample(const Items& items, const segment<ordered_bits>& input,
                        sample_shared<ordered_bits, Ways>& shared)
      : items_(items), input_(input), shared_(shared), mine_(draw(volatile_thread_id(), partition_threads)) {}

  // The range of the sample, with a margin. Keys that the sample missed then seldom overfill the first and last
  // buckets.
  [[nodiscard]] __device__ interval<ordered_bits> range() const {
    const auto seen = device::block_min_max<ordered_bits>({mine_, mine_}, shared_.lows, shared_.highs);
    const ordered_bits margin = seen.span() / (partition_threads / Tuning::sample_margin_gaps) + 1;
    return {seen.low - min(margin, seen.low - input_.bounds.low),
            seen.high + min(margin, input_.bounds.high - seen.high)};
  }

  // Whether one bucket, or a few neighbours together, would get more of the sample than chance explains.
  template <class Digit>
  [[nodiscard]] __device__ bool is_skewed_by(const Digit& digit_of) const {
    constexpr int neighbours = Tuning::skew_window_buckets;
    clear_counts();
    ::atomicAdd(shared_.counts + digit_of(mine_), 1U);
    __syncthreads();
    const unsigned alone = shared_.counts[volatile_thread_id() % Ways];
    unsigned together = alone;
#pragma unroll
    for (int distance = 1; distance < neighbours; distance *= 2) together += shuffle_xor(together, distance);
    return device::block_any(alone > Tuning::skewed_bucket_means * per_bucket ||
                             together > Tuning::skewed_window_means * neighbours * per_bucket);
  }

  __device__ void draw_extra() {
    if (!is_long()) return;
#pragma unroll
    for (int k = 0; k < extra; ++k) extra_[k] = draw(volatile_thread_id() * extra + k, partition_threads * extra);
  }

  // Fits the CDF table to the sample, and stores its values in `cdf_values` too. `draw_extra` must have been called.
  __device__ void fit_cdf(const linear_classifier<ordered_bits>& linear, std::uint16_t* cdf_values) const {
    static_assert(cdf_table::cells == 2 * partition_threads);
    const int cell = 2 * volatile_thread_id();
    unsigned* counts = shared_.cdf.steps;
    counts[cell] = counts[cell + 1] = 0;
    __syncthreads();
    histogram_sample(counts, [&](ordered_bits ordered) { return cdf_table::cell_of(linear.fraction_at(ordered)); });
    const unsigned before = device::block_exclusive_sum(counts[cell] + counts[cell + 1], shared_.sums);
    const auto share = [&](unsigned count) { return count * (cdf_table::one * 1024 / size()) / 1024; };
    const unsigned shares[] = {share(before), share(before + counts[cell]),
                               share(before + counts[cell] + counts[cell + 1])};
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      shared_.cdf.set(cell + k, shares[k], shares[k + 1]);
      cdf_values[cell + k + 1] = static_cast<std::uint16_t>(shares[k + 1]);
    }
    if (cell == 0) cdf_values[0] = 0;
  }

  // Returns splitter d to thread d, for d below `Ways`. A sorted subset of the sample divides the range into steps, the
  // whole sample gives each step's share, and the quantiles are interpolated within the steps. `draw_extra` must have
  // been called.
  [[nodiscard]] __device__ ordered_bits splitter(interval<ordered_bits> range) const {
    const int digit = volatile_thread_id() % Ways;
    if (volatile_thread_id() % per_bucket == 0) shared_.points[volatile_thread_id() / per_bucket] = mine_;
    __syncthreads();
    device::bitonic_sort(shared_.points, Ways, [](ordered_bits a, ordered_bits b) { return a < b; });
    if (volatile_thread_id() < Ways) shared_.tree.set(digit, digit == 0 ? range.low : splitter_from_point(digit));
    clear_counts();
    histogram_sample(shared_.counts, [&](ordered_bits ordered) { return shared_.tree(ordered); });
    const unsigned before =
        device::block_exclusive_sum(volatile_thread_id() < Ways ? shared_.counts[digit] : 0, shared_.sums);
    if (volatile_thread_id() <= Ways) shared_.counts[volatile_thread_id()] = before;
    __syncthreads();

    if (volatile_thread_id() < Ways) {
      const unsigned rank = digit * (size() / Ways);
      const int step = device::last_at_most(shared_.counts, rank);
      const ordered_bits low = shared_.tree.get(step);
      const ordered_bits next = step + 1 < Ways ? shared_.tree.get(step + 1) : range.high;
      const float share = __fdividef(static_cast<float>(rank - shared_.counts[step]),
                                     static_cast<float>(shared_.counts[step + 1] - shared_.counts[step]));
      shared_.points[digit] = low + static_cast<ordered_bits>(static_cast<float>(next - low) * share);
    }
    __syncthreads();
    return splitter_from_point(digit);
  }

 private:
  [[nodiscard]] __device__ ordered_bits draw(int index, int samples) const {
    return items_.order(
        items_.keys.select(input_.in_spare)[input_.begin + device::sampled_position(index, input_.count / samples)]);
  }

  __device__ void clear_counts() const {
    if (volatile_thread_id() < Ways) shared_.counts[volatile_thread_id()] = 0;
    __syncthreads();
  }

  // A key that is at two points in a row is frequent. It gets an equality bucket, which needs no more sorting.
  [[nodiscard]] __device__ ordered_bits splitter_from_point(int digit) const {
    const ordered_bits point = shared_.points[digit];
    return digit > 1 && point == shared_.points[digit - 1] && point < input_.bounds.high ? point + 1 : point;
  }

  // Short segments need no extra samples, because their buckets are far smaller than a leaf.
  [[nodiscard]] __device__ bool is_long() const { return input_.count > Tuning::max_keys_without_extra_samples; }
  [[nodiscard]] __device__ unsigned size() const { return partition_threads * (is_long() ? extra + 1 : 1); }

  template <std::invocable<ordered_bits> Index>
  __device__ void histogram_sample(unsigned* counts, Index index_of) const {
    ::atomicAdd(counts + index_of(mine_), 1U);
    if (is_long()) {
#pragma unroll
      for (const ordered_bits ordered : extra_) ::atomicAdd(counts + index_of(ordered), 1U);
    }
    __syncthreads();
  }

  const Items& items_;
  const segment<ordered_bits>& input_;
  sample_shared<ordered_bits, Ways>& shared_;
  ordered_bits mine_;
  ordered_bits extra_[extra] = {};
};

// Returns to thread d, for d below `Ways`, the smallest ordered bits whose digit is at least d.
template <int Ways, class Bits, std::invocable<Bits> Digit>
__device__ Bits first_with_my_digit(interval<Bits> range, Digit digit_of) {
#pragma unroll 1
  while (volatile_thread_id() < Ways && range.span() > 0) {
    const Bits middle = range.low + range.span() / 2;
    range = digit_of(middle) < threadIdx.x ? interval<Bits>{middle + 1, range.high} : interval<Bits>{range.low, middle};
  }
  return range.low;
}

}  // namespace weft::detail::device
