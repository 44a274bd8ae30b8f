// Operations on sorted multisets, on the GPU. The inputs are cut into tiles, and those into threads' shares, which are
// each walked as one thread would walk the whole. The tiles learn where to write as those of a scan do.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/balanced_path.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/merge/inputs.cuh>
#include <weft/detail/cuda/runtime/deliver.cuh>
#include <weft/detail/cuda/scan/prefix_tree.cuh>

namespace weft::detail {
namespace device {

// Measured on an H100 80GB HBM3.
template <cuda_policy Policy, class Key, bool ByPosition>
struct set_tuning : merge_tuning<Key, false> {
  static constexpr int blocks_per_processor =
      ByPosition || sizeof(Key) > 8 || Policy::oldest_architecture < 800 ? 1 : 6;
  static constexpr int slots = set_tuning::tile + 1;  // a tile may also take the second key of a pair
};

// `keys(side, i)` reads a key.
template <class Index, class Keys, class Before>
__device__ cut<Index> balance(cut<Index> at, cut<Index> sizes, const Keys& keys, const Before& before) {
  return detail::balanced(
      at, sizes, [&](Index i, Index j) { return before(keys(0, i), keys(1, j)); },
      [&](Index i, Index j) { return before(keys(1, j), keys(0, i)); });
}

template <class Tuning, class Sets, class Before>
struct cut_tile {
  Sets sets;
  Before before;
  cut<std::int64_t>* cuts;

  __device__ void operator()(std::int64_t tile) const {
    const auto runs = sets.read();
    const split<2> at = device::find_split(runs, min(tile * Tuning::tile, runs.left_count + runs.right_count), before);
    const auto keys = [&](int side, std::int64_t i) { return runs.template key<typename Before::key>(side, i); };
    cuts[tile] =
        device::balance<std::int64_t>({at.taken[0], at.taken[1]}, {runs.left_count, runs.right_count}, keys, before);
  }
};

// A tile's keys, numbered as *slots*: the left ones, and then the right ones.
template <class Tuning, class Runs, class Before>
class set_tile {
  using key = typename Before::key;
  static constexpr int share = Tuning::items_per_thread;

 public:
  static constexpr int unused = -1;

  // The clamps keep the tile within its bounds even if the keys are not sorted.
  __device__ set_tile(const Runs& runs, const Before& before, const cut<std::int64_t>* cuts, key* stage)
      : runs_(runs), before_(before), stage_(stage), first_(cuts[0]) {
    sizes_.left = static_cast<int>(clamp<std::int64_t>(cuts[1].left - first_.left, 0, Tuning::slots));
    sizes_.right = static_cast<int>(clamp<std::int64_t>(cuts[1].right - first_.right, 0, Tuning::slots - sizes_.left));
  }

  __device__ void load() const {
    device::start_staging<Tuning>(stage_, runs_.left.keys, first_.left, sizes_.left);
    device::start_staging<Tuning>(stage_ + sizes_.left, runs_.right.keys, first_.right, sizes_.right);
    finish_staging();
  }

  // Notes the slot that each step of the thread's share keeps, and returns how many do.
  __device__ int walk_share(set_rule rule, std::int16_t (&kept)[share]) const {
    const int total = sizes_.left + sizes_.right;
    const int begin = min(thread_id() * share, total);
    const int end = min(begin + share, total);
    const auto keys = [this](int side, int i) { return key_at(side, i); };
    merge_search<int> search(begin, sizes_.left, sizes_.right);
    while (!search.done()) search.narrow(before_(keys(1, search.right()), keys(0, search.left())));
    auto [left, right] = device::balance<int>({search.left(), begin - search.left()}, sizes_, keys, before_);

    packet<key, 2> next;
    bool left_moved = true;
    bool right_moved = true;
    int count = 0;
#pragma unroll 1  // each step would be two more copies of the user's comparator
    for (int step = 0; step < share; ++step) {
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
  __device__ void write_slot(int slot, const Out& out, std::int64_t place) const {
    device::write(out.keys, place, stage_[slot]);
    if constexpr (Out::has_values) {
      const int side = slot < sizes_.left ? 0 : 1;
      const std::int64_t i = side == 0 ? first_.left + slot : first_.right + (slot - sizes_.left);
      device::write(out.values, place, runs_.value(side, i));
    }
  }

 private:
  [[nodiscard]] __device__ key key_at(int side, int i) const { return stage_[side == 0 ? i : sizes_.left + i]; }

  const Runs& runs_;
  const Before& before_;
  key* stage_;
  cut<std::int64_t> first_;
  cut<int> sizes_{};
};

template <cuda_policy Policy, class Tuning, class Sets, class Before, class Out, class Count>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_processor)
    select_from_sets(Sets sets, Before before, set_rule rule, const cut<std::int64_t>* cuts, std::uint64_t* counter,
                     prefix_tree<std::int64_t> tree, Out out, Count* count) {
  using key = typename Before::key;
  using tile_type = set_tile<Tuning, decltype(sets.read()), Before>;
  __shared__ alignas(key) unsigned char stage[Tuning::slots * sizeof(key)];
  __shared__ std::uint16_t kept_slots[Tuning::threads * Tuning::items_per_thread];
  __shared__ warp_slots<unsigned> warp_counts;
  __shared__ std::int64_t level_counts[prefix_tree<std::int64_t>::most_levels];
  __shared__ int index;
  await_previous_kernel();
  if (thread_id() == 0) index = claim_tile(counter);
  __syncthreads();

  const auto runs = sets.read();
  const tile_type tile(runs, before, cuts + index, reinterpret_cast<key*>(stage));
  tile.load();
  std::int16_t kept[Tuning::items_per_thread];
  auto rank = device::block_exclusive_sum<unsigned>(tile.walk_share(rule, kept), warp_counts);
  const auto total = static_cast<int>(warp_sum(lane_id() < warp_count() ? warp_counts[lane_id()] : 0));
  if (thread_id() == 0) tree.publish_leaf(index, total);
#pragma unroll
  for (const int slot : kept) {
    if (slot != tile_type::unused) kept_slots[rank++] = static_cast<std::uint16_t>(slot);
  }

  // Each warp fetches one level of the tree, and the last one publishes.
  static_assert(Tuning::threads / warp_size > prefix_tree<std::int64_t>::most_levels);
  const int levels = prefix_tree<std::int64_t>::levels_before(index);
  if (warp_id() == warp_count() - 1) tree.publish_parents(index, total, add{});
  if (warp_id() < levels) {
    const std::int64_t siblings = tree.left_siblings(index, warp_id(), add{}).value;
    if (lane_id() == 0) level_counts[warp_id()] = siblings;
  }
  __syncthreads();
  std::int64_t first = 0;
  for (int level = 0; level < levels; ++level) first += level_counts[level];

  // Keys that are not sorted could overrun the output.
  const std::int64_t room = rule.most_outputs(runs.left_count, runs.right_count);
  const auto written = static_cast<int>(clamp<std::int64_t>(room - first, 0, total));
#pragma unroll 4
  for (int i = thread_id(); i < written; i += Tuning::threads) tile.write_slot(kept_slots[i], out, first + i);
  if (index + 1 == static_cast<int>(gridDim.x) && thread_id() == 0)
    *count = static_cast<Count>(min(first + total, room));
}

template <class Tuning, cuda_policy Policy, class Sets, class Before, class Out, class Count>
void launch_set_operation(const Policy& policy, set_rule rule, const Sets& sets, const Before& before, const Out& out,
                          Count* count) {
  using Tree = prefix_tree<std::int64_t>;
  const auto tiles = max<std::int64_t>(ceil_div(sets.left_n.bound + sets.right_n.bound, Tuning::tile), 1);
  const auto cuts = detail::scratch<cut<std::int64_t>>(policy, tiles + 1);
  const auto words = detail::zeroed_scratch(policy, counter_words + Tree::words_for(tiles));
  detail::for_each_index(policy, {tiles + 1}, cut_tile<Tuning, Sets, Before>{sets, before, cuts.data()});
  device::launch(policy, select_from_sets<Policy, Tuning, Sets, Before, Out, Count>,
                 {.blocks = tiles, .threads = Tuning::threads, .dependent_launch = true}, sets, before, rule,
                 cuts.data(), words.data(), Tree(words.data() + counter_words, tiles), out, count);
}

}  // namespace device

template <cuda_policy Policy, class Left, class Right, class Out, class Compare, destination Result>
auto set_operation(const Policy& policy, set_rule rule, const Left& left, length left_n, const Right& right,
                   length right_n, const Out& out, Compare compare, const Result& result) {
  const auto compute = [&](auto* count) {
    device::with_sides<true>(
        left, left_n, right, right_n, out, compare,
        [&]<class Before>(const auto& sets, const auto& target, const Before& before) {
          using Tuning =
              device::set_tuning<Policy, typename Before::key, std::is_same_v<device::tiled_key_t<Left, Right>, none>>;
          device::launch_set_operation<Tuning>(policy, rule, sets, before, target, count);
        });
  };
  return device::deliver<std::int64_t>(policy, result, compute, left_n, right_n);
}

}  // namespace weft::detail
