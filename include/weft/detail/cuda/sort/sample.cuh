// A block's sample of a segment's keys, and the cuts that it suggests.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/collective/sorting_network.cuh>
#include <weft/detail/cuda/sort/splitting.cuh>

namespace weft::detail::device {

template <class Ordinal, int Ways>
struct sample_shared {
  share_curve curve;
  splitter_tree<Ordinal, Ways> tree;
  Ordinal points[Ways];
  unsigned counts[Ways + 1];
  warp_slots<Ordinal> lows;
  warp_slots<Ordinal> highs;
  warp_slots<unsigned> sums;
};

// One position from each of equal strides, jittered so that no period in the keys can line up with them.
__host__ __device__ constexpr std::int64_t sampled_position(int index, std::int64_t stride) {
  unsigned jitter = (index + 1) * 0x9e3779b9U;
  jitter = (jitter ^ jitter >> 15) * 0x85ebca6bU;
  return index * stride + ((jitter >> 16) * stride >> 16);
}

template <class Items, int Ways>
class key_sample {
  using ordinal = typename Items::ordinal;
  static constexpr int per_bucket = split_tuning::threads / Ways;
  static constexpr int more = split_tuning::more_samples_per_thread;

 public:
  // Each thread draws one key.
  __device__ key_sample(const Items& items, const segment<ordinal>& whole, sample_shared<ordinal, Ways>& shared)
      : items_(items), whole_(whole), shared_(shared), mine_(draw(my_thread(), split_tuning::threads)) {}

  // Where the keys seem to lie. With a margin, those that the sample missed seldom spoil the buckets at the ends.
  [[nodiscard]] __device__ interval<ordinal> range() const {
    constexpr int gaps_in_margin = 8;  // of the mean gap between sampled keys
    const auto seen = device::block_hull<ordinal>({mine_, mine_}, shared_.lows, shared_.highs);
    const ordinal margin = seen.span() / (split_tuning::threads / gaps_in_margin) + 1;
    return {seen.low - min(margin, seen.low - whole_.bounds.low),
            seen.high + min(margin, whole_.bounds.high - seen.high)};
  }

  // Whether one bucket, or a few neighbours together, would get more of the sample than chance explains.
  template <class Digit>
  [[nodiscard]] __device__ bool is_crowded_by(const Digit& digit_of) const {
    constexpr int neighbours = 8;
    clear_counts();
    ::atomicAdd(shared_.counts + digit_of(mine_), 1U);
    __syncthreads();
    const unsigned alone = shared_.counts[my_thread() % Ways];
    unsigned together = alone;
#pragma unroll
    for (int distance = 1; distance < neighbours; distance *= 2) together += shuffle_xor(together, distance);
    return block_any(alone > 5 * per_bucket || together > 2 * neighbours * per_bucket);
  }

  __device__ void draw_more() {
    if (!is_long()) return;
#pragma unroll
    for (int k = 0; k < more; ++k) more_[k] = draw(my_thread() * more + k, split_tuning::threads * more);
  }

  // These two need `draw_more`. This one also stores the curve in a short form.
  __device__ void fit_curve(const even_cut<ordinal>& cut, std::uint16_t* shares_before) const {
    static_assert(share_curve::cells == 2 * split_tuning::threads);
    const int cell = 2 * my_thread();
    unsigned* counts = shared_.curve.steps;
    counts[cell] = counts[cell + 1] = 0;
    __syncthreads();
    histogram_cells(counts, [&](ordinal place) { return share_curve::cell_of(cut.fraction_at(place)); });
    const unsigned before = device::block_exclusive_sum(counts[cell] + counts[cell + 1], shared_.sums);
    const auto share = [&](unsigned count) { return count * (share_curve::whole * 1024 / size()) / 1024; };
    const unsigned shares[] = {share(before), share(before + counts[cell]),
                               share(before + counts[cell] + counts[cell + 1])};
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      shared_.curve.set(cell + k, shares[k], shares[k + 1]);
      shares_before[cell + k + 1] = static_cast<std::uint16_t>(shares[k + 1]);
    }
    if (cell == 0) shares_before[0] = 0;
  }

  // The least ordinal of each of the first `Ways` threads' buckets. A few sorted keys cut the range into steps, the
  // whole sample tells the share of each step, and quantiles are interpolated within the steps.
  [[nodiscard]] __device__ ordinal splitter(interval<ordinal> range) const {
    const int digit = my_thread() % Ways;
    if (my_thread() % per_bucket == 0) shared_.points[my_thread() / per_bucket] = mine_;
    __syncthreads();
    device::bitonic_sort(shared_.points, Ways, [](ordinal a, ordinal b) { return a < b; });
    if (my_thread() < Ways) shared_.tree.set(digit, digit == 0 ? range.low : set_apart(digit));
    clear_counts();
    histogram_cells(shared_.counts, [&](ordinal place) { return shared_.tree(place); });
    const unsigned before = device::block_exclusive_sum(my_thread() < Ways ? shared_.counts[digit] : 0, shared_.sums);
    if (my_thread() <= Ways) shared_.counts[my_thread()] = before;
    __syncthreads();

    if (my_thread() < Ways) {
      const unsigned rank = digit * (size() / Ways);
      const int step = device::last_within(shared_.counts, rank);
      const ordinal low = shared_.tree.get(step);
      const ordinal next = step + 1 < Ways ? shared_.tree.get(step + 1) : range.high;
      const float share = __fdividef(static_cast<float>(rank - shared_.counts[step]),
                                     static_cast<float>(shared_.counts[step + 1] - shared_.counts[step]));
      shared_.points[digit] = low + static_cast<ordinal>(static_cast<float>(next - low) * share);
    }
    __syncthreads();
    return set_apart(digit);
  }

 private:
  [[nodiscard]] __device__ ordinal draw(int index, int samples) const {
    return items_.order(
        items_.keys.side(whole_.in_spare)[whole_.begin + device::sampled_position(index, whole_.count / samples)]);
  }

  __device__ void clear_counts() const {
    if (my_thread() < Ways) shared_.counts[my_thread()] = 0;
    __syncthreads();
  }

  // A key that is two points in a row is frequent. It gets a bucket to itself, which then needs no more sorting.
  [[nodiscard]] __device__ ordinal set_apart(int digit) const {
    const ordinal point = shared_.points[digit];
    return digit > 1 && point == shared_.points[digit - 1] && point < whole_.bounds.high ? point + 1 : point;
  }

  // Short segments need no more than the first keys, as their buckets are far smaller than a leaf.
  [[nodiscard]] __device__ bool is_long() const { return whole_.count > split_tuning::longest_lightly_sampled; }
  [[nodiscard]] __device__ unsigned size() const { return split_tuning::threads * (is_long() ? more + 1 : 1); }

  template <std::invocable<ordinal> Index>
  __device__ void histogram_cells(unsigned* counts, Index index_of) const {
    ::atomicAdd(counts + index_of(mine_), 1U);
    if (is_long()) {
#pragma unroll
      for (const ordinal place : more_) ::atomicAdd(counts + index_of(place), 1U);
    }
    __syncthreads();
  }

  const Items& items_;
  const segment<ordinal>& whole_;
  sample_shared<ordinal, Ways>& shared_;
  ordinal mine_;
  ordinal more_[more] = {};
};

// For each of the first `Ways` threads, the least ordinal whose digit is at least the thread's index.
template <int Ways, class Ordinal, std::invocable<Ordinal> Digit>
__device__ Ordinal first_with_my_digit(interval<Ordinal> range, Digit digit_of) {
#pragma unroll 1
  while (my_thread() < Ways && range.span() > 0) {
    const Ordinal middle = range.low + range.span() / 2;
    range = digit_of(middle) < threadIdx.x ? interval<Ordinal>{middle + 1, range.high}
                                           : interval<Ordinal>{range.low, middle};
  }
  return range.low;
}

}  // namespace weft::detail::device
