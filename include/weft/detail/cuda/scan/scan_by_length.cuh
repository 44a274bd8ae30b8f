// A segmented scan of little data in few segments. A warp scans a short segment, and a
// block a medium one. A long one is cut into *parts* at multiples of a block's step. Blocks claim those in order, and
// each waits for the totals of the earlier parts of its segment.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/published_value.cuh>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/scan/scan.cuh>
#include <weft/detail/cuda/segments/input_prefetch.cuh>
#include <weft/detail/cuda/segments/longest_segment.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// With `LongSteps` a lane takes twice the items, which only narrow ones leave it the registers for.
template <cuda_policy Policy, class T, class Op, bool LongSteps = false>
struct scan_by_length_config : tuning_for<Policy>::scan_by_length {
  using tuning = typename tuning_for<Policy>::scan_by_length;
  static constexpr bool is_cheap = cheap_operator<combiner<T, Op>> && sizeof(T) <= sizeof(double);
  static constexpr int per_lane = is_cheap ? tuning::cheap_operator_items_per_lane * (LongSteps ? 2 : 1) : 1;
  static constexpr int warps = tuning::threads / warp_size;
  static constexpr int warp_step = per_lane * warp_size;
  static constexpr int part_items = per_lane * tuning::threads;
  static constexpr int max_whole_items = tuning::max_block_steps * part_items;
};

template <class Config, scan_kind Kind, class T, class Offsets, class In, class Out, class Op>
struct scan_by_length_job {
  static constexpr int min_blocks_per_sm = Config::is_cheap ? Config::cheap_operator_blocks_per_sm : 0;

  segment_list<Offsets> list;
  bool block_per_segment;  // and not a warp
  bool are_all_own;        // valid, and short enough for that
  int max_own_items;
  longest_segment check;
  In in;
  input_prefetch prefetch;
  Out out;
  maybe<T> initial;
  combiner<T, Op> op;
  zeroed_words words;  // the flag of bad offsets, the counter of parts, and the parts' totals

  __device__ void run() const {
    const std::int64_t own = block_per_segment ? block_id() : block_id() * Config::warps + warp_id();
    const item_range range = own < list.size() ? list[own] : item_range{0, 0};
    piece next{range.count() <= max_own_items && list.is_within_bound(range) ? range : item_range{0, 0},
               block_per_segment};
    auto items = load(next.items, next.in_block);  // during the check
    check.wait_for_check();
    words.zero_stale();
    const std::int64_t longest = are_all_own ? 0 : check.in_share<Config::threads>(list);
    const bool has_others = !are_all_own && device::block_any(longest > max_own_items);
    bool has_long = false;
    if (has_others) {
      if (!list.template check_in_block<Config::threads>(longest)) return;
      const bool is_medium = range.count() > max_own_items && range.count() <= Config::max_whole_items;
      if (lane_id() == 0) shared().medium[warp_id()] = is_medium ? range : item_range{0, 0};
      has_long = device::block_any(longest > Config::max_whole_items);
    }

    for (int turn = 0;; items = load(next.items, true)) {
      scan_piece(next, items);
      if (!has_others || !find_piece(next, turn, has_long)) return;
    }
  }

 private:
  static constexpr int per_lane = Config::per_lane;

  struct piece {
    item_range items;
    bool in_block;
    int earlier_parts = 0;  // of its segment
    bool is_continued = false;
  };

  struct shared_state {
    item_range medium[Config::warps];
    item_range long_ones[2];  // that has the item before the claimed range, and that starts in it
    int part;
  };

  __device__ static shared_state& shared() {
    __shared__ shared_state state;
    return state;
  }

  // The items of this warp in the next step.
  __device__ static item_range share_of(item_range rest, bool in_block) {
    const std::int64_t begin = rest.begin + (in_block ? warp_id() * Config::warp_step : 0);
    return {begin, clamp(rest.end, begin, begin + Config::warp_step)};
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): with -rdc, the host compiler sees this function as returning void
  __device__ auto load(item_range rest, bool in_block) const {
    const item_range share = share_of(rest, in_block);
    return device::read_strided<per_lane>(in, share.begin + lane_id(), warp_size,
                                          static_cast<int>(share.count()) - lane_id());
  }

  // Loads and stores are coalesced, and pass through this to give each lane consecutive items.
  __device__ static packet<T, (per_lane + 1) * warp_size>& staged() {
    __shared__ packet<T, (per_lane + 1) * warp_size> of_warps[Config::warps];
    return of_warps[warp_id()];
  }

  __device__ static int striped_slot(int k) {
    return k * warp_size + lane_id() + (k * warp_size + lane_id()) / per_lane;
  }
  __device__ static int consecutive_slot(int k) { return lane_id() * (per_lane + 1) + k; }

  __device__ static auto as_consecutive(const auto& loaded) {
    if constexpr (per_lane == 1) {
      return loaded;
    } else {
      __syncwarp();
#pragma unroll
      for (int k = 0; k < per_lane; ++k) staged().set(striped_slot(k), device::convert<T>(loaded[k]));
      __syncwarp();
      packet<T, per_lane> items;
#pragma unroll
      for (int k = 0; k < per_lane; ++k) items.set(k, staged()[consecutive_slot(k)]);
      return items;
    }
  }

  // Each step's loads are issued during the step before it.
  __device__ void scan_piece(piece work, auto next) const {
    const int step = work.in_block ? Config::part_items : Config::warp_step;
    maybe<T> prefix = initial;
#pragma unroll 1
    for (item_range rest = work.items; rest.count() > 0; rest.begin += step) {
      const auto items = as_consecutive(next);
      if (rest.count() > step) next = load({rest.begin + step, rest.end}, work.in_block);
      const item_range share = share_of(rest, work.in_block);
      const int count = static_cast<int>(share.count()) - lane_id() * per_lane;
      const int lanes = (static_cast<int>(share.count()) + per_lane - 1) / per_lane;
      T inclusive = count > 0 ? device::convert<T>(items[0]) : zero_bytes<T>();
#pragma unroll
      for (int k = 1; k < per_lane; ++k) {
        if (k < count) inclusive = op(inclusive, device::convert<T>(items[k]));
      }
      inclusive = device::warp_inclusive_scan(inclusive, op, lanes);

      maybe<T> running = prefix;
      if (work.in_block) {
        const int warps = static_cast<int>(ceil_div(min<std::int64_t>(rest.count(), step), Config::warp_step));
        const T totals = scan_warp_totals(inclusive, lanes, warps);
        const T total = device::shuffle(totals, warps - 1);
        if (work.is_continued && thread_id() == 0) published_value<T>::publish(total_of_part(shared().part), total);
        if (work.earlier_parts > 0) prefix = {device::append(prefix, await_parts(work.earlier_parts), op), true};
        running = device::append(
            prefix, maybe<T>{device::shuffle(totals, max(warp_id() - 1, 0)), warp_id() > 0 && warp_id() < warps}, op);
        prefix = {device::append(prefix, total, op), true};
      } else if (rest.count() > step) {
        prefix = {device::append(prefix, device::shuffle(inclusive, warp_size - 1), op), true};
      }
      running = device::append(running, maybe<T>{device::shuffle_up(inclusive, 1), lane_id() > 0 && count > 0}, op);
      write(items, share, running);
    }
  }

  __device__ void write(const auto& items, item_range share, maybe<T> running) const {
    const auto count = static_cast<int>(share.count());
    const auto result_at = [&](int k) {
      T item = device::convert<T>(items[k]);
      device::scan_item<Kind>(item, running, op);
      return item;
    };
    if constexpr (per_lane == 1) {
      if (lane_id() < count) device::write(out, share.begin + lane_id(), result_at(0));
    } else {
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        if (lane_id() * per_lane + k < count) staged().set(consecutive_slot(k), result_at(k));
      }
      __syncwarp();
#pragma unroll
      for (int k = 0; k < per_lane; ++k) {
        if (k * warp_size + lane_id() < count)
          device::write(out, share.begin + k * warp_size + lane_id(), staged()[striped_slot(k)]);
      }
    }
  }

  // Returns in lane w of every warp the total of warps 0 to w. Each of the first `warps` has its own in lane `lanes`
  // - 1.
  [[nodiscard]] __device__ T scan_warp_totals(const T& value, int lanes, int warps) const {
    __shared__ packet<T, Config::warps> totals;
    __syncthreads();  // all warps have read the previous ones
    if (lane_id() == lanes - 1) totals.set(warp_id(), value);
    __syncthreads();
    T total = totals[min(lane_id(), warps - 1)];
#pragma unroll
    for (int distance = 1; distance < Config::warps; distance *= 2) {
      const T left = device::shuffle_up(total, distance);
      if (lane_id() >= distance && lane_id() < warps) total = op(left, total);
    }
    return total;
  }

  [[nodiscard]] __device__ std::uint64_t* total_of_part(int part) const {
    return words.data + counter_words + std::int64_t{part} * published_value<T>::words;
  }

  // Returns to the whole block the total of the parts before the claimed one.
  [[nodiscard]] __device__ T await_parts(int count) const {
    const int per_thread = (count + Config::threads - 1) / Config::threads;
    const int threads = (count + per_thread - 1) / per_thread;
    maybe<T> mine;
#pragma unroll 1
    for (int i = thread_id() * per_thread; i < min((thread_id() + 1) * per_thread, count); ++i)
      mine = {device::append(mine, published_value<T>::await(total_of_part(shared().part - count + i)), op), true};
    const int lanes = min(threads - warp_id() * warp_size, warp_size);
    const int warps = (threads + warp_size - 1) / warp_size;
    return device::shuffle(scan_warp_totals(device::warp_reduce(mine.value, op, lanes), min(lanes, 1), warps),
                           warps - 1);
  }

  // Finds the block's next piece, unless none is left: the medium segments, and then two for each range that it claims.
  // The piece that starts a segment goes first, since it has nothing to wait for.
  __device__ bool find_piece(piece& next, int& turn, bool has_long) const {
    for (; turn < Config::warps; ++turn) {
      next = {shared().medium[turn], true};
      if (next.items.count() == 0) continue;
      ++turn;
      return true;
    }
    if (!has_long) return false;
    const bool is_start = turn++ % 2 == Config::warps % 2;
    if (is_start && !claim_range()) return false;
    const item_range segment = shared().long_ones[is_start ? 1 : 0];
    const std::int64_t begin = std::int64_t{shared().part} * Config::part_items;
    next = {{max(segment.begin, begin), min(segment.end, begin + Config::part_items)},
            true,
            shared().part - static_cast<int>(segment.begin / Config::part_items),
            segment.end > begin + Config::part_items};
    return true;
  }

  [[nodiscard]] __device__ bool claim_range() const {
    __syncthreads();  // all warps are done with the previous one
    if (thread_id() == 0) shared().part = claim_tile(words.data + 1);
    if (thread_id() < 2) shared().long_ones[thread_id()] = {0, 0};
    __syncthreads();
    const std::int64_t begin = std::int64_t{shared().part} * Config::part_items;
    if (begin >= list.offset(list.size())) return false;
#pragma unroll 4
    for (int segment = thread_id(); segment < list.size(); segment += Config::threads) {
      const item_range range = list[segment];
      if (range.count() > Config::max_whole_items && range.end > begin && range.begin < begin + Config::part_items)
        shared().long_ones[range.begin >= begin ? 1 : 0] = range;
    }
    __syncthreads();
    return true;
  }
};

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(tuning_for<Policy>::scan_by_length::threads, Job::min_blocks_per_sm)
    scan_by_length(Job job) {
  pdl_launch_dependents();
  job.prefetch.start(job.in);
  job.check.wait_for_input();
  job.run();
}

template <class Config, scan_kind Kind, cuda_policy Policy, class In, class Offsets, class Out, class T, class Op>
bool try_scan_with(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                   std::int64_t segments, const Out& out, const maybe<T>& initial, const Op& op) {
  using Job = scan_by_length_job<Config, Kind, T, Offsets, In, Out, Op>;
  const bool is_valid = detail::are_known_valid(call, offsets, segments, n);
  const std::int64_t longest = detail::max_segment_length(offsets, n);
  const std::int64_t mean = min(longest, n.bound / segments);
  const bool has_spare_blocks = segments <= Config::few_segments_per_sm * sm_count();
  const std::int64_t usual = is_valid ? mean : 2 * mean;
  const auto max_short_items =
      min<std::int64_t>((Config::warp_steps + segments / sm_count()) * Config::warp_step, Config::max_whole_items);
  const bool block_per_segment = has_spare_blocks ? (mean + usual) / 2 > Config::warp_step : usual > max_short_items;
  const bool are_all_own = is_valid && longest <= Config::max_whole_items;
  const std::int64_t parts = longest > Config::max_whole_items ? ceil_div(n.bound, Config::part_items) : 0;
  const bool is_little = are_all_own || n.bound <= Config::max_bytes_per_sm * sm_count() / std::int64_t{sizeof(T)};
  if (segments > Config::max_segments_per_sm * sm_count() || !is_little || mean > Config::max_whole_items ||
      parts > Config::max_parts)
    return false;

  zeroed_storage words(policy, are_all_own ? 0 : counter_words + parts * published_value<T>::words);
  const std::int64_t owners = block_per_segment ? segments : ceil_div(segments, Config::warps);
  const std::int64_t blocks = max(owners, min(owners + parts, Config::max_blocks_per_sm * sm_count()));
  const segment_list<Offsets> list(policy, call, offsets, segments, n, words.data());
  const longest_segment_search search(policy, list, blocks, Config::max_repeated_checks_per_sm);
  device::launch(
      policy, scan_by_length<Policy, Job>, {.blocks = blocks, .threads = Config::threads, .dependent_launch = true},
      Job{list,
          block_per_segment,
          are_all_own,
          block_per_segment ? Config::max_whole_items
                            : static_cast<int>(max<std::int64_t>(usual, Config::warp_steps * Config::warp_step)),
          search.for_kernel(),
          in,
          device::input_prefetch_for<Policy, In, Offsets>(n, blocks),
          out,
          initial,
          {op},
          words.for_kernel()});
  return true;
}

// Runs the scan and returns true, if it will finish sooner this way.
template <scan_kind Kind, cuda_policy Policy, class In, class Offsets, class Out, class T, class Op>
bool try_scan_by_length(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                        std::int64_t segments, const Out& out, const maybe<T>& initial, const Op& op) {
  using Config = scan_by_length_config<Policy, T, Op>;
  if constexpr (Config::is_cheap && sizeof(T) == sizeof(float)) {
    if (n.bound / segments >= Config::part_items)
      return device::try_scan_with<scan_by_length_config<Policy, T, Op, true>, Kind>(policy, call, in, n, offsets,
                                                                                     segments, out, initial, op);
  }
  return device::try_scan_with<Config, Kind>(policy, call, in, n, offsets, segments, out, initial, op);
}

}  // namespace weft::detail::device
