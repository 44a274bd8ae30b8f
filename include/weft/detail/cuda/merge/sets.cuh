// Operations on sorted multisets, on the GPU. Balanced path divides the inputs among tiles, and each tile among
// threads, which then run the serial algorithm. A single-pass scan of the tiles' counts tells each tile where to write.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/balanced_path.hpp>
#include <weft/detail/core/merge_path.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/merge/inputs.cuh>
#include <weft/detail/cuda/merge/staging.cuh>
#include <weft/detail/cuda/objects/object_array.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/scan/prefix_tree.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Key, bool ByPosition>
struct set_config {
  using tuning = typename tuning_for<Policy>::select_from_sets;
  static constexpr int threads = tuning::threads;

  // An odd number avoids bank conflicts between the threads' keys.
  static constexpr int items_per_thread =
      (clamp<int>(tuning::bytes_per_thread / sizeof(Key), 1, tuning::bytes_per_thread / 4) - 1) | 1;
  static constexpr int loads_in_flight = min(items_per_thread, tuning_for<Policy>::merge::max_loads_in_flight);
  static constexpr int key_stride = sizeof(Key);
  static constexpr int tile = (threads - 1) * items_per_thread;
  static constexpr int blocks_per_sm =
      ByPosition || sizeof(Key) > tuning::max_small_key_bytes ? 1 : tuning::blocks_per_sm;
  static constexpr int slots = tile + 1;  // a tile may also take the second key of a matched pair
};

// Moves a point from the merge path to the balanced path. `keys(run, i)` reads key i of the left run, 0, or of the
// right run, 1.
template <class Index, class Keys, class Before>
__device__ path_point<Index> balance_split(path_point<Index> at, path_point<Index> sizes, const Keys& keys,
                                           const Before& before) {
  return detail::balanced_path(
      at, sizes, [&](Index i, Index j) { return before(keys(0, i), keys(1, j)); },
      [&](Index i, Index j) { return before(keys(1, j), keys(0, i)); });
}

template <class Config, class Sets, class Before>
struct split_sets {
  Sets sets;
  Before before;
  path_point<std::int64_t>* split_points;

  __device__ void operator()(std::int64_t tile) const {
    const auto runs = sets.read();
    const split<2> at = device::find_split(runs, min(tile * Config::tile, runs.left_count + runs.right_count), before);
    const auto keys = [&](int run, std::int64_t i) { return runs.template key<typename Before::key>(run, i); };
    split_points[tile] = device::balance_split<std::int64_t>({at.taken[0], at.taken[1]},
                                                             {runs.left_count, runs.right_count}, keys, before);
  }
};

// A tile's keys in shared memory, numbered as *slots*: first the left keys, and then the right keys.
template <class Config, class Runs, class Before>
class set_tile {
  using key = typename Before::key;
  static constexpr int per_thread = Config::items_per_thread;

 public:
  static constexpr int unused = -1;

  // The clamps keep the tile within its bounds even if the keys are not sorted.
  __device__ set_tile(const Runs& runs, const Before& before, const path_point<std::int64_t>* split_points, key* stage)
      : runs_(runs), before_(before), stage_(stage), first_(split_points[0]) {
    sizes_.left = static_cast<int>(clamp<std::int64_t>(split_points[1].left - first_.left, 0, Config::slots));
    sizes_.right =
        static_cast<int>(clamp<std::int64_t>(split_points[1].right - first_.right, 0, Config::slots - sizes_.left));
  }

  __device__ void load() const {
    device::start_staging<Config>(stage_, runs_.left.keys, first_.left, sizes_.left);
    device::start_staging<Config>(stage_ + sizes_.left, runs_.right.keys, first_.right, sizes_.right);
    finish_staging();
  }

  // Runs the serial algorithm on this thread's keys. Records the slot that each step keeps, and returns how many steps
  // keep one.
  __device__ int select_serially(set_rule rule, std::int16_t (&kept)[per_thread]) const {
    const int total = sizes_.left + sizes_.right;
    const int begin = min(thread_id() * per_thread, total);
    const int end = min(begin + per_thread, total);
    const auto keys = [this](int run, int i) { return key_at(run, i); };
    merge_path_search<int> search(begin, sizes_.left, sizes_.right);
    while (!search.done()) search.step(before_(keys(1, search.right()), keys(0, search.left())));
    auto [left, right] = device::balance_split<int>({search.left(), begin - search.left()}, sizes_, keys, before_);

    packet<key, 2> next;
    bool left_moved = true;
    bool right_moved = true;
    int count = 0;
#pragma unroll 1  // each unrolled step would be two more copies of the user's comparator
    for (int step = 0; step < per_thread; ++step) {
      const bool has_left = left < sizes_.left;
      const bool has_right = right < sizes_.right;
      if (left_moved && has_left) next.set(0, keys(0, left));
      if (right_moved && has_right) next.set(1, keys(1, right));
      const bool goes_on = left + right < end;
      left_moved = goes_on && has_left && !(has_right && before_(next[1], next[0]));
      right_moved = goes_on && has_right && !(has_left && before_(next[0], next[1]));
      const bool keeps = left_moved ? (right_moved ? rule.matched : rule.left_only) : right_moved && rule.right_only;
      kept[step] = static_cast<std::int16_t>(keeps ? (left_moved ? left : sizes_.left + right) : unused);
      count += keeps ? 1 : 0;
      left += left_moved ? 1 : 0;
      right += right_moved ? 1 : 0;
    }
    return count;
  }

  template <class Out>
  __device__ void write_slot(int slot, const Out& out, std::int64_t output_index) const {
    device::write(out.keys, output_index, stage_[slot]);
    if constexpr (Out::has_values) {
      const int run = slot < sizes_.left ? 0 : 1;
      const std::int64_t i = run == 0 ? first_.left + slot : first_.right + (slot - sizes_.left);
      device::write(out.values, output_index, runs_.value(run, i));
    }
  }

 private:
  [[nodiscard]] __device__ key key_at(int run, int i) const { return stage_[run == 0 ? i : sizes_.left + i]; }

  const Runs& runs_;
  const Before& before_;
  key* stage_;
  path_point<std::int64_t> first_;
  path_point<int> sizes_{};
};

template <cuda_policy Policy, class Config, class Sets, class Before, class Out, class Count>
__global__ void __launch_bounds__(Config::threads, Config::blocks_per_sm)
    select_from_sets(Sets sets, Before before, set_rule rule, const path_point<std::int64_t>* split_points,
                     std::uint64_t* counter, prefix_tree<std::int64_t> tree, Out out, output_room room, Count* count) {
  using key = typename Before::key;
  using tile_type = set_tile<Config, decltype(sets.read()), Before>;
  __shared__ alignas(key) unsigned char stage[Config::slots * sizeof(key)];
  __shared__ std::uint16_t kept_slots[Config::threads * Config::items_per_thread];
  __shared__ warp_slots<unsigned> warp_counts;
  __shared__ std::int64_t level_counts[prefix_tree<std::int64_t>::max_levels];
  __shared__ int index;
  pdl_wait();
  if (thread_id() == 0) index = claim_tile(counter);
  __syncthreads();

  const auto runs = sets.read();
  const tile_type tile(runs, before, split_points + index, reinterpret_cast<key*>(stage));
  tile.load();
  std::int16_t kept[Config::items_per_thread];
  auto rank = device::block_exclusive_sum<whole_block, unsigned>(tile.select_serially(rule, kept), warp_counts);
  const auto total = static_cast<int>(warp_sum(lane_id() < warp_count() ? warp_counts[lane_id()] : 0));
  if (thread_id() == 0) tree.publish_leaf(index, total);
#pragma unroll
  for (const int slot : kept) {
    if (slot != tile_type::unused) kept_slots[rank++] = static_cast<std::uint16_t>(slot);
  }

  // The look-back: each warp reads one level of the prefix tree, and the last warp publishes this tile's parents.
  static_assert(Config::threads / warp_size > prefix_tree<std::int64_t>::max_levels);
  const int levels = prefix_tree<std::int64_t>::levels_before(index);
  if (warp_id() == warp_count() - 1) tree.publish_parents(index, total, add{});
  if (warp_id() < levels) {
    const std::int64_t earlier = tree.left_siblings(index, warp_id(), add{}).value;
    if (lane_id() == 0) level_counts[warp_id()] = earlier;
  }
  __syncthreads();
  std::int64_t first = 0;
  for (int level = 0; level < levels; ++level) first += level_counts[level];

  // Keys that are not sorted could overrun the output.
  const std::int64_t most = rule.max_outputs(runs.left_count, runs.right_count);
  const auto written = static_cast<int>(clamp<std::int64_t>(min(most, room.size) - first, 0, total));
#pragma unroll 4
  for (int i = thread_id(); i < written; i += Config::threads) tile.write_slot(kept_slots[i], out, first + i);
  if (index + 1 == static_cast<int>(gridDim.x) && thread_id() == 0) {
    room.require_in_kernel(min(first + total, most));
    *count = static_cast<Count>(min(first + total, most));
  }
}

template <class Config, cuda_policy Policy, class Sets, class Before, class Out, class Count>
void launch_set_operation(const Policy& policy, set_rule rule, const Sets& sets, const Before& before, const Out& out,
                          const output_room& room, Count* count) {
  using Tree = prefix_tree<std::int64_t>;
  const auto tiles = max<std::int64_t>(ceil_div(sets.left_n.bound + sets.right_n.bound, Config::tile), 1);
  const auto split_points = detail::scratch<path_point<std::int64_t>>(policy, tiles + 1);
  const auto words = device::zeroed_scratch(policy, counter_words + Tree::words_for(tiles));
  detail::for_each_index(policy, {tiles + 1}, split_sets<Config, Sets, Before>{sets, before, split_points.data()});
  device::launch(policy, select_from_sets<Policy, Config, Sets, Before, Out, Count>,
                 {.blocks = tiles, .threads = Config::threads, .dependent_launch = true}, sets, before, rule,
                 split_points.data(), words.data(), Tree(words.data() + counter_words, tiles), out, room, count);
}

}  // namespace device

template <cuda_policy Policy, class Left, class Right, class Out, class Compare, destination Result>
auto set_operation(const Policy& policy, set_rule rule, const Left& left, length left_n, const Right& right,
                   length right_n, const Out& out, Compare compare, const Result& result, const output_room& room) {
  const auto compute = [&](auto* count) {
    device::with_merge_inputs<device::tuning_for<Policy>, true>(
        left, left_n, right, right_n, out, compare,
        [&]<class Before>(const auto& sets, const auto& target, const Before& before) {
          using Config =
              device::set_config<Policy, typename Before::key,
                                 std::is_same_v<device::tiled_key_t<device::tuning_for<Policy>, Left, Right>, none>>;
          device::launch_set_operation<Config>(policy, rule, sets, before, target, room, count);
        });
  };
  return device::deliver<std::int64_t>(policy, result, compute, left_n, right_n);
}

// Selects among references to the objects.
template <cuda_policy Policy, class Left, class Right, class Out, class Compare, destination Result>
  requires(holds_objects<Left> || holds_objects<Right>)
auto set_operation(const Policy& policy, set_rule rule, const Left& left, length left_n, const Right& right,
                   length right_n, const Out& out, Compare compare, const Result& result, const output_room& room) {
  const device::columns_as_references<Policy, Left> of_left(policy, left, left_n);
  const device::columns_as_references<Policy, Right> of_right(policy, right, right_n);
  return detail::set_operation(policy, rule, of_left.view(), left_n, of_right.view(), right_n, out, compare, result,
                               room);
}

}  // namespace weft::detail
