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
    if (device::suits_reduce_by_length<device::by_length_config<Policy, T, In, Op>>(call, offsets, segments, n))
      return device::launch_reduce_by_length<T>(policy, call, in, n, offsets, segments, out, detail::convert<T>(init),
                                                op);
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
