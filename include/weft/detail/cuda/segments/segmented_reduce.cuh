// Segmented reduction on the GPU, with merge path load balancing. Warps reduce equal tiles of the work, and a fix-up
// kernel combines the partial totals of the segments that cross tile boundaries. No block waits for another, and the
// order of operations is fixed.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>
#include <weft/detail/cuda/segments/reduce_by_length.cuh>
#include <weft/detail/cuda/segments/reduce_in_parts.cuh>
#include <weft/detail/cuda/segments/tile_reducer.cuh>

namespace weft::detail {
namespace device {

template <cuda_policy Policy, class Config, class T, class Job>
__global__ void __launch_bounds__(Config::warps* warp_size, Config::min_blocks_per_sm) reduce_segment_tiles(Job job) {
  using scratch_type = chunk_scratch<T, Config>;
  __shared__ alignas(scratch_type) unsigned char shared_bytes[Config::warps * sizeof(scratch_type)];
  pdl_launch_dependents();
  pdl_wait();
  const int warp = uniform(warp_id());
  const int index = static_cast<int>(blockIdx.x) * Config::warps + warp;
  if (index >= job.tiles || job.list.is_rejected()) return;
  const merge_path_tile tile = device::partition_segments<Config::chunk>(job.list, job.tiles)[index];
  segmented_tile_reducer<T, Config, Job>(job, index, tile, reinterpret_cast<scratch_type*>(shared_bytes)[warp]).run();
}

// Finishes the segments that span several tiles. A block takes 32 tiles, one per lane. A lane of the first warp
// combines a few partial totals by itself, and the whole block reduces a longer series.
template <cuda_policy Policy, class Config, class T, class Job>
__global__ void __launch_bounds__(reduce_config<Policy, sizeof(T)>::threads) fix_up_segments(Job job) {
  constexpr int max_serial_partials = Config::tuning::max_serial_partials;
  pdl_wait();
  if (job.list.is_rejected()) return;
  const int tile = static_cast<int>(blockIdx.x) * warp_size + lane_id();
  const std::int64_t segment = tile < job.tiles ? job.partials.continued_segments[tile] : -1;
  const int first =
      segment < 0 ? tile : device::partition_segments<Config::chunk>(job.list, job.tiles).first_tile_of(segment);

  T total = job.init;
  if (warp_id() == 0 && tile - first <= max_serial_partials) {
    for (int earlier = first; earlier < tile; ++earlier) total = job.op(total, job.partials.last_partials[earlier]);
  }
  for (unsigned long_lanes = ballot(tile - first > max_serial_partials); long_lanes != 0;
       long_lanes &= long_lanes - 1) {
    const int lane = __ffs(static_cast<int>(long_lanes)) - 1;
    const T* last_partials = job.partials.last_partials + shuffle(first, lane);
    const T reduced = device::shuffle(device::block_reduce_range<reduce_config<Policy, sizeof(T)>, T>(
                                          last_partials, 0, shuffle(tile - first, lane), job.op)
                                          .value,
                                      0);
    if (thread_id() == lane) total = job.op(total, reduced);
    __syncthreads();
  }
  if (warp_id() == 0 && segment >= 0) device::write(job.out, segment, job.op(total, job.partials.first_partials[tile]));
}

// The total of an evenly spaced segment of a few items. As a view it lets `map` give each thread several segments.
template <class T, class In, class Op, int MaxItems>
struct total_of_few {
  using accessor_result = T;

  In in;
  int items;
  T init;
  combiner<T, Op> op;

  __device__ T operator()(accessor /*accessor*/, std::int64_t first) const {
    const auto loaded = device::read_strided<MaxItems>(in, first, 1, items);
    T total = init;
#pragma unroll
    for (int k = 0; k < MaxItems; ++k) total = k < items ? op(total, device::convert<T>(loaded[k])) : total;
    return total;
  }
};

// Runs the reduction in one kernel and returns true, if it will finish sooner that way.
template <cuda_policy Policy, class In, class Offsets, class Out, class T, class Op>
bool try_reduce_by_length(const Policy& policy, const char* call, const In& in, length n, const Offsets& offsets,
                          std::int64_t segments, const Out& out, const T& init, Op op) {
  const auto try_with = [&]<class Config>(Config /*config*/) {
    if (!device::suits_reduce_by_length<Config>(call, offsets, segments, n)) return false;
    device::launch_reduce_by_length<Config>(policy, call, in, n, offsets, segments, out, init, op);
    return true;
  };
  if constexpr (evenly_spaced<Offsets>) {
    if (detail::are_known_valid(call, offsets, segments, n) &&
        device::try_reduce_in_parts(policy, in, offsets.function(offsets.source.first), segments, offsets.function.step,
                                    out, init, op))
      return true;
  }
  if constexpr (evenly_spaced<Offsets> && interleaved_sum<T, In, Op>) {
    using InOrder = by_length_config<Policy, T, In, false>;
    using tuning = typename InOrder::tuning;
    const std::int64_t each = offsets.function.step;
    if (each <= tuning::max_mapped_items && detail::are_known_valid(call, offsets, segments, n)) {
      const total_of_few<T, In, Op, tuning::max_mapped_items> total{in, static_cast<int>(each), init, {op}};
      detail::map(policy, detail::transformed(total, offsets), out, {segments});
      return true;
    }
    // Much data in whole packets, which warps can take, is faster with vectorised loads.
    if (each % InOrder::width == 0 && each <= tuning::max_vectorised_bytes / std::int64_t{InOrder::bytes} &&
        n.bound > tuning::min_vectorised_bytes_per_sm * sm_count() / std::int64_t{InOrder::bytes})
      return try_with(InOrder{});
  }
  return try_with(by_length_config<Policy, T, In, interleaved_sum<T, In, Op>>{});
}

}  // namespace device

template <cuda_policy Policy, class Items, class Offsets, class Out, class Init, class Op>
void segmented_reduce(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                      std::int64_t segments, const Out& out, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<Items>, value_t<Out>>;
  auto in = detail::typed_as<T>(items);
  using In = decltype(in);
  using Config = device::segmented_reduce_config<Policy, T, device::access<In>::item_bytes>;
  using Job = device::segmented_reduction<T, In, Offsets, Out, Op>;
  static_assert(sizeof(T) <= device::max_accumulator_bytes, "weft: the GPU reduces elements of at most 1 KiB");
  if (segments == 0) return device::only_check(policy, call, offsets, segments, n);
  if constexpr (Config::bytes <= device::max_vector_bytes) {
    if (device::try_reduce_by_length(policy, call, in, n, offsets, segments, out, detail::convert<T>(init), op)) return;
  }

  const int tiles = device::merge_path_tile_count<Policy>(n, segments);
  const auto lay_out = [&](device::scratch_layout& layout) {
    return device::boundary_partials<T>{layout.take<std::int64_t>(tiles), layout.take<T>(tiles), layout.take<T>(tiles)};
  };
  device::scratch_layout sizes;
  lay_out(sizes);
  const auto storage = detail::scratch<std::byte>(policy, sizes.bytes());
  device::scratch_layout arrays(storage.data());

  const device::checked_segments checked(policy, call, offsets, segments, n);
  const Job job{in, checked.list, out, detail::convert<T>(init), {op}, tiles, lay_out(arrays)};
  device::launch(policy, device::reduce_segment_tiles<Policy, Config, T, Job>,
                 {.blocks = ceil_div(tiles, Config::warps),
                  .threads = Config::warps * device::warp_size,
                  .dependent_launch = true},
                 job);
  if (tiles == 1) return;
  device::launch(policy, device::fix_up_segments<Policy, Config, T, Job>,
                 {.blocks = ceil_div(tiles, device::warp_size),
                  .threads = device::reduce_config<Policy, sizeof(T)>::threads,
                  .dependent_launch = true},
                 job);
}

}  // namespace weft::detail
