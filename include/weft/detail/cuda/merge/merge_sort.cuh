// A stable merge sort on the GPU. Blocks sort tiles, and each pass over memory then merges four runs into one.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/merge/pass.cuh>
#include <weft/detail/cuda/sort/plan.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Config, class In, class Out, class Before>
__global__ void __launch_bounds__(Config::threads) sort_tiles(In in, Out out, length n, Before before) {
  constexpr int per_thread = Config::items_per_thread;
  const std::int64_t first = block_id() * Config::tile;
  const auto count = static_cast<int>(clamp<std::int64_t>(n.read() - first, 0, Config::tile));
  merge_tile<Config, Before> tile(before);
  tile.start_load(in.keys, first, count, 0);
  finish_staging();
  tile.thread_sort(count);
#pragma unroll 1
  for (int threads_per_run = 1; threads_per_run * per_thread < count; threads_per_run *= 2) {
    const int begin = (thread_id() & -(2 * threads_per_run)) * per_thread;
    const int width = threads_per_run * per_thread;
    tile.template merge<false>(begin, min(begin + width, count), min(begin + 2 * width, count),
                               thread_id() * per_thread);
    tile.finish_level();
  }
  // If the comparator is not a strict weak order, any permutation will do, so the tile is copied as it is.
  if (device::block_any(tile.threads_disagree())) [[unlikely]] {
#pragma unroll 1
    for (std::int64_t i = first + thread_id(); i < first + count; i += Config::threads) {
      device::write(out.keys, i, device::read(in.keys, i));
      if constexpr (Out::has_values) device::write(out.values, i, device::read(in.values, i));
    }
    return;
  }
  tile.template store<true>(out, first, count, [&](auto source) { return device::read(in.values, first + source); });
}

// Four neighbouring runs of `width` items, of which the last may be short or empty.
template <class Items>
struct four_runs {
  static constexpr int ways = 4;
  Items items;
  std::int64_t begin;
  std::int64_t width;
  std::int64_t total;

  [[nodiscard]] __device__ std::int64_t count(int run) const {
    return clamp<std::int64_t>(total - run * width, 0, width);
  }

  template <class Key>
  [[nodiscard]] __device__ Key key(int run, std::int64_t i) const {
    return device::read(items.keys, begin + run * width + i);
  }

  __device__ auto value(int run, std::integral auto i) const {
    return device::read(items.values, begin + run * width + i);
  }
  __device__ void with_keys(int run, auto visit) const { visit(items.keys, begin + run * width); }
};

template <class Items>
struct merges_of_four {
  static constexpr int ways = 4;
  Items items;
  length n;
  std::int64_t tiles_per_run;  // a power of two

  [[nodiscard]] __device__ tile_of_merge<four_runs<Items>> at(std::int64_t tile, int tile_size) const {
    const std::int64_t begin = (tile & -(ways * tiles_per_run)) * tile_size;
    const std::int64_t width = tiles_per_run * tile_size;
    const std::int64_t total = min(ways * width, n.read() - begin);
    const std::int64_t skipped = tile * tile_size - begin;
    return {{items, begin, width, total}, begin, skipped, total - skipped};
  }
};

template <cuda_policy Policy, class Items, class Compare>
class merge_plan {
  using key = value_t<decltype(Items::keys)>;
  using value = value_t<decltype(Items::values)>;
  using Config = merge_config<tuning_for<Policy>, key, Items::has_values>;
  using Before = key_comparison<key, Compare>;

 public:
  merge_plan(const Policy& policy, const Items& items, length n, const Compare& compare)
      : policy_(policy), items_(items), n_(n), tiles_(ceil_div(n.bound, Config::tile)), before_{compare} {}

  void lay_out(scratch_layout& layout) {
    if (tiles_ == 1) return;
    splits_ = layout.take<split<4>>(tiles_);
    spare_.keys = layout.take<key>(n_.bound);
    if constexpr (Items::has_values) spare_.values = layout.take<value>(n_.bound);
  }

  void run() const {
    bool in_spare = false;  // chosen so that the last pass writes to the caller's arrays
    for (std::int64_t run = 1; run < tiles_; run *= 4) in_spare = !in_spare;
    in_spare ? sort_tiles_into(spare_) : sort_tiles_into(items_);
    for (std::int64_t run = 1; run < tiles_; run *= 4, in_spare = !in_spare) {
      in_spare ? merge_runs_of(run, spare_, items_) : merge_runs_of(run, items_, spare_);
    }
  }

 private:
  template <class To>
  void sort_tiles_into(const To& to) const {
    device::launch(policy_, sort_tiles<Policy, Config, Items, To, Before>,
                   {tiles_, Config::threads, merge_tile<Config, Before>::shared_bytes}, items_, to, n_, before_);
  }

  template <class From, class To>
  void merge_runs_of(std::int64_t tiles_per_run, const From& from, const To& to) const {
    device::merge_pass<Config>(policy_, merges_of_four<From>{from, n_, tiles_per_run}, to, before_, tiles_, splits_);
  }

  Policy policy_;
  Items items_;
  length n_;
  std::int64_t tiles_;
  Before before_;
  split<4>* splits_ = nullptr;
  columns<key*, std::conditional_t<Items::has_values, value*, none>> spare_{};
};

// Compares the keys at two positions.
template <class Keys, class Compare>
struct by_key_at {
  Keys keys;
  mutable Compare compare;

  __device__ bool operator()(std::int64_t a, std::int64_t b) const {
    auto&& first = device::refer_to(keys, a);
    auto&& second = device::refer_to(keys, b);
    return static_cast<bool>(device::call(compare, first, second));
  }
};

}  // namespace device

template <cuda_policy Policy, class Keys, class Compare>
device::by_key_at<Keys, Compare> by_key_at(const Policy& /*policy*/, const Keys& keys, const Compare& compare) {
  return {keys, compare};
}

template <cuda_policy Policy, class Items, class Compare>
void merge_sort(const Policy& policy, const Items& items, length n, const Compare& compare) {
  if (n.bound <= 1) return;
  if constexpr (sizeof(value_t<decltype(items.keys)>) > device::tuning_for<Policy>::merge::max_key_bytes) {
    const auto by_key = detail::by_key_at(policy, items.keys, compare);
    const auto plan_for = [&](auto* positions) { return device::merge_plan(policy, columns{positions}, n, by_key); };
    device::sort_positions(policy, n, plan_for, items.keys, items.values);
  } else {
    device::sort_with_values(policy, items.values, n, [&](auto values) {
      return device::merge_plan(policy, columns{items.keys, values}, n, compare);
    });
  }
}

}  // namespace weft::detail
