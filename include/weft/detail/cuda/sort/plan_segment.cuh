// The first phase of a partition pass: one block plans a segment. It chooses the cheapest classifier that spreads a
// sample evenly over the buckets, and lists the jobs of the upsweep and the scatter.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/sample.cuh>

namespace weft::detail::device {

template <class Bits, int Ways>
struct plan_shared {
  sample_shared<Bits, Ways> sample;
  unsigned first_chunk;
  unsigned first_tile;
};

// Writes the classifier and its splitters to `plan`. Returns the span of the keys, from the sample or from the
// segment's bounds.
template <class Job, class Bits, int Ways>
__device__ Bits choose_classifier(const Job& job, const segment<Bits>& input, segment_plan<Bits, Ways>& plan,
                                  sample_shared<Bits, Ways>& shared) {
  key_sample sample(job.items, input, shared);
  const bool trusts_sample = input.depth < Job::tuning::max_sampled_depth && input.bounds.span() >= Ways;
  const interval<Bits> range = trusts_sample ? sample.range() : input.bounds;
  auto linear = linear_classifier<Bits>::of(range, Ways);
  const auto by_cdf = [&](Bits ordered) { return shared.cdf.template digit_at<Ways>(linear.fraction_at(ordered)); };
  const auto adopt = [&](classifier_kind kind, unsigned last_digit, Bits first) {
    if (volatile_thread_id() < Ways)
      plan.splitters[volatile_thread_id()] = volatile_thread_id() == 0 ? input.bounds.low : first;
    if (volatile_thread_id() != 0) return;
    plan.input = input;
    plan.linear = linear;
    plan.kind = kind;
    plan.last_digit = static_cast<int>(last_digit);
  };

  if (!trusts_sample || range.span() < Ways || !sample.is_skewed_by(linear)) {
    const bool may_use_fewer = Ways > radix && trusts_sample && range.span() >= Ways;
    if (may_use_fewer) linear = linear_classifier<Bits>::of(range, job.buckets_for(input.count));
    adopt(classifier_kind::linear, linear(range.high), linear.first_of(volatile_thread_id()));
    return range.span();
  }
  sample.draw_extra();
  sample.fit_cdf(linear, plan.cdf_values);
  if (!sample.is_skewed_by(by_cdf)) {
    adopt(classifier_kind::cdf, by_cdf(range.high), device::first_with_my_digit<Ways>(range, by_cdf));
  } else {
    adopt(classifier_kind::splitters, Ways - 1, sample.splitter(range));
  }
  return range.span();
}

// Slice `index` of a segment that is divided every `size` items. A slice past the end is empty.
template <class Bits>
__device__ item_span slice_of(const segment<Bits>& input, int index, int size) {
  const std::int64_t skipped = min(std::int64_t{index} * size, input.count);
  return item_span(input.begin + skipped, min<std::int64_t>(size, input.count - skipped), input.in_spare);
}

// Lists the jobs of the upsweep and the scatter. A `self_counted` segment skips the upsweep, and its tiles have up to
// `tile` items.
template <class Job, class Bits, int Ways>
__device__ void list_jobs(const Job& job, pass_state& pass, const segment<Bits>& input, int plan_index,
                          bool self_counted, int tiles, int tile, plan_shared<Bits, Ways>& shared) {
  const int chunks = self_counted ? 0 : (tiles + job.tiles_per_chunk - 1) / job.tiles_per_chunk;
  if (volatile_thread_id() == 0) shared.first_tile = atomicAdd(&pass.tiles, tiles);
  if (volatile_thread_id() == warp_size) shared.first_chunk = atomicAdd(&pass.chunks, chunks);
  __syncthreads();
  const auto first_tile = static_cast<int>(shared.first_tile);
  if (volatile_thread_id() == 0) {
    segment_plan<Bits, Ways>& plan = job.plans[plan_index];
    plan.task = tile_task::count_and_scatter;
    plan.chunks = chunks;
    plan.first_tile = first_tile;
    plan.tiles = tiles;
  }
#pragma unroll 1
  for (int c = volatile_thread_id(); c < chunks; c += partition_threads) {
    job.chunk_jobs[shared.first_chunk + c] = {device::slice_of(input, c, job.tiles_per_chunk * job.tile), plan_index, c,
                                              first_tile + c * job.tiles_per_chunk};
  }
  if (!self_counted) return;
  if (volatile_thread_id() < tiles)
    job.tile_jobs[first_tile + volatile_thread_id()] = {device::slice_of(input, volatile_thread_id(), tile),
                                                        plan_index};
  auto* counts = reinterpret_cast<uint4*>(job.counts_of(first_tile));
#pragma unroll 1
  for (int i = volatile_thread_id(); i < tiles * Ways / 4; i += partition_threads) counts[i] = {};
}

template <class Job, class Bits, int Ways>
__device__ void plan_segment(const Job& job, pass_state& pass, const segment<Bits> input, int plan_index,
                             unsigned segments, plan_shared<Bits, Ways>& shared) {
  const Bits span = device::choose_classifier(job, input, job.plans[plan_index], shared.sample);

  // Keys of few values get an upsweep, because its counts may show that nothing has to move. Tiles that count
  // themselves can be large if there are enough segments to keep all blocks busy.
  const int tile = segments >= gridDim.x ? job.max_tile : job.tile;
  const auto peers = static_cast<int>(ceil_div(input.count, tile));
  const bool self_counted = peers <= job.max_peers && (Job::items_type::stable || span >= Ways);

  // The last tile also assigns the buckets. If a block would be idle, an extra, empty tile gives it that work.
  const bool adds_tile = segments == 1 && peers < static_cast<int>(gridDim.x);
  const int tiles = self_counted ? peers + adds_tile : static_cast<int>(ceil_div(input.count, job.tile));
  device::list_jobs(job, pass, input, plan_index, self_counted, tiles, tile, shared);
}

}  // namespace weft::detail::device
