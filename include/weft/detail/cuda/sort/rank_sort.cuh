// Sorts a short input, or the segments of one, in a single kernel that also checks any offsets. A subwarp counts the
// keys that belong before its own. That takes quadratic time, but all SMs share it, and it does not depend on the keys.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/matrix/thread_group.cuh>
#include <weft/detail/cuda/segments/find_segment.cuh>
#include <weft/detail/cuda/sort/items.cuh>

namespace weft::detail::device {

// Counts this lane's share of the keys in [begin, end) that satisfy `counts`. Whole packets take a quarter of the
// loads.
template <class Bits, std::invocable<Bits> Counts>
__device__ int count_share(const Bits* keys, int begin, int end, int lanes, Counts counts) {
  constexpr int width = items_per_access(sizeof(Bits));
  const int lane = thread_id() & (lanes - 1);
  const int first_whole = min((begin + width - 1) & -width, end);
  const int end_whole = max(end & -width, first_whole);
  int count = 0;
#pragma unroll 1
  for (int i = lane; i < 2 * width; i += lanes) {
    const int at = i < width ? begin + i : end_whole + i - width;
    if (at < (i < width ? first_whole : end)) count += counts(keys[at]) ? 1 : 0;
  }
#pragma unroll 2
  for (int i = first_whole + lane * width; i < end_whole; i += lanes * width) {
    const auto some = packet<Bits, width>::load(keys + i);
#pragma unroll
    for (int k = 0; k < width; ++k) count += counts(some[k]) ? 1 : 0;
  }
  return count;
}

// Counts this lane's share of the keys in `segment` that belong before the key at `own`. The whole block must call
// this. The keys pass through shared memory, a chunk at a time.
template <class Items>
__device__ int count_preceding(const Items& items, int n, item_range segment, int own,
                               typename Items::ordered_bits mine, int lanes) {
  using Tuning = typename Items::tuning::rank_sort;
  using bits = typename Items::ordered_bits;
  __shared__ alignas(max_vector_bytes) bits chunk[Tuning::chunk_items];
  int count = 0;
#pragma unroll 1
  for (int first = 0; first < n; first += Tuning::chunk_items) {
    const int begin = max(static_cast<int>(segment.begin) - first, 0);
    const int end = min(static_cast<int>(segment.end) - first, Tuning::chunk_items);
    if (!device::block_any(begin < end)) continue;
    const auto keys = device::read_strided<Tuning::chunk_items / Tuning::threads>(
        items.keys.original, first + thread_id(), Tuning::threads, n - first - thread_id());
#pragma unroll
    for (int i = 0; i < Tuning::chunk_items; i += Tuning::threads)
      chunk[i + thread_id()] = items.order(keys[i / Tuning::threads]);
    __syncthreads();
    if (begin >= end) continue;
    const int middle = clamp(own - first, begin, end);
    count += device::count_share(chunk, begin, middle, lanes, [&](bits other) { return other <= mine; }) +
             device::count_share(chunk, middle, end, lanes, [&](bits other) { return other < mine; });
  }
  return count;
}

// Sorts, in place, the segments that start among this block's `share` of the positions. Neither that share nor any
// segment may be longer than a quarter of the block, which then has two threads for each of their items.
template <class Items, class Segments>
__device__ void sort_own_segments(const Items& items, int n, const Segments& segments, int share) {
  using Tuning = typename Items::tuning::rank_sort;
  using bits = typename Items::ordered_bits;
  constexpr int lanes = 2;
  __shared__ alignas(max_vector_bytes) bits window[Tuning::threads / lanes];
  const int first = static_cast<int>(blockIdx.x) * share;
  const int index = thread_id() / lanes;
  typename Items::key key{};
  [[maybe_unused]] typename Items::value value{};
  item_range segment{0, 0};
  if (first + index < n) {
    key = items.keys.original[first + index];
    if constexpr (Items::has_values) value = items.values.original[first + index];
    segment = device::find_segment(segments, first + index).items;
  }
  const bits mine = items.order(key);
  if (thread_id() % lanes == 0) window[index] = mine;
  __syncthreads();
  const auto begin = static_cast<int>(segment.begin) - first;
  const auto end = static_cast<int>(segment.end) - first;
  const bool is_own = begin >= 0 && begin < min(share, end);
  int before = is_own ? device::count_share(window, begin, index, lanes, [&](bits other) { return other <= mine; }) +
                            device::count_share(window, index, end, lanes, [&](bits other) { return other < mine; })
                      : 0;
  before += shuffle_xor(before, 1);
  if (!is_own || thread_id() % lanes != 0) return;
  items.keys.original[segment.begin + before] = key;
  if constexpr (Items::has_values) items.values.original[segment.begin + before] = value;
}

template <class Items>
__device__ void copy_back_from_spare(const Items& items, int n) {
  constexpr int threads = Items::tuning::rank_sort::threads;
  constexpr int in_flight = Items::tuning::rank_sort::copies_in_flight;
#pragma unroll 1
  for (int first = thread_id(); first < n; first += in_flight * threads) {
    const auto keys = device::read_strided<in_flight>(items.keys.spare, first, threads, n - first);
    const auto write = [&](auto* target, const auto& loaded) {
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * threads < n) target[first + i * threads] = loaded[i];
      }
    };
    if constexpr (Items::has_values)
      write(items.values.original, device::read_strided<in_flight>(items.values.spare, first, threads, n - first));
    write(items.keys.original, keys);
  }
}

// A lone block sorts in place, as do blocks with only short segments. Others write to the spare buffer, and the last to
// finish copies that back.
template <cuda_policy Policy, class Items, class Segments>
__global__ void __launch_bounds__(Items::tuning::rank_sort::threads)
    rank_sort(Items items, length bound, Segments segments, int lane_bits, zeroed_words words) {
  constexpr int threads = Items::tuning::rank_sort::threads;
  pdl_launch_dependents();
  pdl_wait();
  words.zero_stale();
  const auto n = static_cast<int>(bound.read());
  const int own = static_cast<int>(blockIdx.x * threads + thread_id()) >> lane_bits;
  const int lanes = 1 << lane_bits;
  typename Items::key key{};
  [[maybe_unused]] typename Items::value value{};
  if (own < n) {
    key = items.keys.original[own];
    if constexpr (Items::has_values) value = items.values.original[own];
  }
  if constexpr (!std::same_as<Segments, one_segment>) {
    const std::int64_t longest = segments.template longest_in_share<threads>();
    if (!segments.template check_in_block<threads>(longest)) return;
    if (device::block_all(longest <= threads / 4))
      return device::sort_own_segments(items, n, segments, threads >> lane_bits);
  }

  const item_range segment = own < n ? device::find_segment(segments, own).items : item_range{0, 0};
  int before = device::count_preceding(items, n, segment, own, items.order(key), lanes);
  for (int distance = 1; distance < lanes; distance *= 2) before += shuffle_xor(before, distance);
  const int position = segment.count() > 0 ? static_cast<int>(segment.begin) + before : own;

  const bool is_alone = gridDim.x == 1;
  if (own < n && (thread_id() & (lanes - 1)) == 0) {
    items.keys.select(!is_alone)[position] = key;
    if constexpr (Items::has_values) items.values.select(!is_alone)[position] = value;
  }
  if (is_alone) return;
  __syncthreads();
  auto* const blocks_done = reinterpret_cast<unsigned*>(words.data + 1);
  if (device::block_any(thread_id() == 0 && device::fetch_add_acq_rel(blocks_done, 1) == gridDim.x - 1))
    device::copy_back_from_spare(items, n);
}

template <cuda_policy Policy, class Items>
class rank_sort_plan {
  using Tuning = typename Items::tuning::rank_sort;
  static constexpr int min_lanes = 4;  // for `sort_own_segments`

 public:
  rank_sort_plan(const Policy& policy, const Items& items, length n, std::int64_t segments = 1)
      : policy_(policy), items_(items), n_(n) {
    const std::int64_t threads =
        n.bound <= Tuning::max_lone_items ? Tuning::threads : Tuning::threads_per_sm * sm_count();
    const auto fitting =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(clamp<std::int64_t>(threads / n.bound, 1, warp_size))));
    lanes_ = max(device::group_size_for(n.bound / segments / Tuning::min_keys_per_lane, fitting), min_lanes);
  }

  // A leaf is a little faster on a few thousand keys, but much slower if they are skewed. Only for keys of two digits
  // does it then take longer than radix passes would.
  static bool suits(const Items& items, std::int64_t n) {
    const bool is_narrow = Items::stable ? items.compared_digits() == 2 : sizeof(typename Items::key) == 2;
    return is_narrow && n > Items::tuning::sort_leaves::max_ranked_items && n <= Tuning::max_narrow_items;
  }

  // Other methods take more launches for segments whose lengths the host does not know.
  static bool suits_segments(std::int64_t n, std::int64_t segments, bool are_even) {
    const std::int64_t per_sm = are_even ? Tuning::max_even_comparisons_per_sm : Tuning::max_comparisons_per_sm;
    return n <= Tuning::max_segmented_items && segments <= Tuning::max_segments &&
           n * n / segments <= per_sm * sm_count();
  }

  void lay_out(scratch_layout& layout) { items_.take_spares(layout, blocks() > 1 ? n_.bound : 0); }

  void run() const {
    zeroed_storage words(policy_, 2);
    launch(one_segment{n_}, words);
  }

  template <class Offsets>
  void run(const char* call, const Offsets& offsets, std::int64_t segments) const {
    zeroed_storage words(policy_, 2);
    launch(segment_list<Offsets>(policy_, call, offsets, segments, n_, words.data()), words);
  }

 private:
  [[nodiscard]] std::int64_t blocks() const { return ceil_div(n_.bound * lanes_, Tuning::threads); }

  template <class Segments>
  void launch(const Segments& segments, zeroed_storage& words) const {
    device::launch(policy_, rank_sort<Policy, Items, Segments>,
                   {.blocks = blocks(), .threads = Tuning::threads, .dependent_launch = true}, items_, n_, segments,
                   std::countr_zero(static_cast<unsigned>(lanes_)), words.for_kernel());
  }

  Policy policy_;
  Items items_;
  length n_;
  int lanes_;
};

}  // namespace weft::detail::device
