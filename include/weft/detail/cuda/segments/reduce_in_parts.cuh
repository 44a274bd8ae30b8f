// Reduces much data in long, evenly spaced segments as `reduce` would: a block takes one part of a segment, and a
// second kernel combines each segment's parts.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/reduce/block_reduce.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/views/structure.hpp>

namespace weft::detail::device {

struct segment_parts {
  std::int64_t segment_stride;  // a multiple of a packet, as vectorised loads need
  std::int64_t segment_items;
  std::int64_t part_items;
  unsigned per_segment;
  std::int64_t totals_stride = 0;
};

template <cuda_policy Policy, class Config, class In, class Out, class T, class Op>
__global__ void __launch_bounds__(Config::threads)
    reduce_parts(In in, segment_parts parts, Out out, T init, combiner<T, Op> op, T* part_totals) {
  pdl_wait();
  pdl_launch_dependents();
  const unsigned segment = blockIdx.x / parts.per_segment;
  const unsigned part = blockIdx.x % parts.per_segment;
  const std::int64_t start = segment * parts.segment_stride;
  const std::int64_t begin = start + part * parts.part_items;
  const T total =
      device::block_reduce_range<Config, T>(in, begin, min(begin + parts.part_items, start + parts.segment_items), op)
          .value;
  if (thread_id() != 0) return;
  if (parts.per_segment > 1) {
    device::write(part_totals, segment * parts.totals_stride + part, total);
  } else {
    device::write(out, block_id(), op(init, total));
  }
}

template <class Out, class T, class Op>
struct add_few_parts {
  const T* part_totals;
  std::int64_t stride;
  int per_segment;
  Out out;
  T init;
  combiner<T, Op> op;

  __device__ void operator()(std::int64_t segment) const {
    maybe<T> total{init, true};
    for (int part = 0; part < per_segment; ++part)
      total = {device::append(total, part_totals[segment * stride + part], op), true};
    device::write(out, segment, total.value);
  }
};

// The segments must be valid. Returns false, having queued nothing, if they do not suit this method.
template <cuda_policy Policy, class In, class Out, class T, class Op>
bool try_reduce_in_parts(const Policy& policy, const In& in, std::int64_t first, std::int64_t segments,
                         std::int64_t each, const Out& out, const T& init, const Op& op) {
  using Tuning = typename tuning_for<Policy>::reduce_in_parts;
  constexpr std::int64_t bytes = max(sizeof(T), access<In>::item_bytes);
  using Config = reduce_config<Policy, bytes, cheap_operator<combiner<T, Op>>>;
  constexpr std::int64_t block_step = Config::threads / warp_size * warp_step<Config>;
  const std::int64_t n = segments * each;
  if (each % Config::items_per_packet != 0 || each < Tuning::min_segment_bytes / bytes ||
      n < Tuning::min_bytes_per_sm * sm_count() / bytes)
    return false;

  const auto wanted = max<std::int64_t>(Tuning::part_bytes / bytes, block_step);
  const std::int64_t part_items =
      each <= Tuning::max_whole_bytes / bytes ? each : round_up(ceil_div(each, ceil_div(each, wanted)), block_step);
  const std::int64_t count = ceil_div(each, part_items);
  require_grid_size_in_limit(segments * count);
  const std::int64_t stride = round_up(count, max_vector_bytes);
  const auto totals = detail::scratch<T>(policy, count > 1 ? segments * stride : 0);
  const auto reduce = [&]<class From>(const From& from, segment_parts parts) {
    using Used = std::conditional_t<std::is_same_v<From, In>, Config, reduce_config<Policy, sizeof(T)>>;
    device::launch(policy, reduce_parts<Policy, Used, From, Out, T, Op>,
                   {.blocks = segments * parts.per_segment, .threads = Used::threads, .dependent_launch = true}, from,
                   parts, out, init, combiner<T, Op>{op}, totals.data());
  };
  reduce(detail::shifted(in, first), {each, each, part_items, static_cast<unsigned>(count), stride});
  if (count > Tuning::max_serial_parts) {
    reduce(static_cast<const T*>(totals.data()), {stride, count, count, 1});
  } else if (count > 1) {
    detail::for_each_index(policy, {segments},
                           add_few_parts<Out, T, Op>{totals.data(), stride, static_cast<int>(count), out, init, {op}});
  }
  return true;
}

}  // namespace weft::detail::device
