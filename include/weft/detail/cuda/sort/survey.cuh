// The first phase of a round: one block plans a segment. It takes the quickest cut that does not crowd a sample into
// a few buckets, and lists the jobs of the later phases.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/sort/sample.cuh>

namespace weft::detail::device {

template <class Ordinal, int Ways>
struct survey_shared {
  sample_shared<Ordinal, Ways> sample;
  unsigned first_chunk;
  unsigned first_tile;
};

// Returns the span of the keys, as far as it is known.
template <class Job, class Ordinal, int Ways>
__device__ Ordinal choose_cut(const Job& job, const segment<Ordinal>& whole, segment_plan<Ordinal, Ways>& plan,
                              sample_shared<Ordinal, Ways>& shared) {
  key_sample sample(job.items, whole, shared);
  const bool trusts_sample = whole.depth < split_tuning::sampled_depth && whole.bounds.span() >= Ways;
  const interval<Ordinal> range = trusts_sample ? sample.range() : whole.bounds;
  auto cut = even_cut<Ordinal>::of(range, Ways);
  const auto by_curve = [&](Ordinal place) { return shared.curve.template digit_at<Ways>(cut.fraction_at(place)); };
  const auto adopt = [&](cut_kind kind, unsigned last_digit, Ordinal first) {
    if (my_thread() < Ways) plan.firsts[my_thread()] = my_thread() == 0 ? whole.bounds.low : first;
    if (my_thread() != 0) return;
    plan.whole = whole;
    plan.cut = cut;
    plan.kind = kind;
    plan.last_digit = static_cast<int>(last_digit);
  };

  if (!trusts_sample || range.span() < Ways || !sample.is_crowded_by(cut)) {
    const bool may_use_fewer = Ways > radix && trusts_sample && range.span() >= Ways;
    if (may_use_fewer) cut = even_cut<Ordinal>::of(range, job.parts_for(whole.count));
    adopt(cut_kind::even, cut(range.high), cut.first_of(my_thread()));
    return range.span();
  }
  sample.draw_more();
  sample.fit_curve(cut, plan.shares_before);
  if (!sample.is_crowded_by(by_curve)) {
    adopt(cut_kind::curve, by_curve(range.high), device::first_with_my_digit<Ways>(range, by_curve));
  } else {
    adopt(cut_kind::splitters, Ways - 1, sample.splitter(range));
  }
  return range.span();
}

// Part `index` of a segment that is cut every `size` items. It is empty past the end.
template <class Ordinal>
__device__ piece part_of(const segment<Ordinal>& whole, int index, int size) {
  const std::int64_t skipped = min(std::int64_t{index} * size, whole.count);
  return piece(whole.begin + skipped, min<std::int64_t>(size, whole.count - skipped), whole.in_spare);
}

// Lists the jobs of the later phases. Tiles that count themselves have up to `tile` items.
template <class Job, class Ordinal, int Ways>
__device__ void list_jobs(const Job& job, round_state& round, const segment<Ordinal>& whole, int plan_index,
                          bool self_counted, int tiles, int tile, survey_shared<Ordinal, Ways>& shared) {
  const int chunks = self_counted ? 0 : (tiles + job.tiles_per_chunk - 1) / job.tiles_per_chunk;
  if (my_thread() == 0) shared.first_tile = atomicAdd(&round.tiles, tiles);
  if (my_thread() == warp_size) shared.first_chunk = atomicAdd(&round.chunks, chunks);
  __syncthreads();
  const auto first_tile = static_cast<int>(shared.first_tile);
  if (my_thread() == 0) {
    segment_plan<Ordinal, Ways>& plan = job.plans[plan_index];
    plan.task = tile_task::count_and_move;
    plan.chunks = chunks;
    plan.first_tile = first_tile;
    plan.tiles = tiles;
  }
#pragma unroll 1
  for (int c = my_thread(); c < chunks; c += split_tuning::threads) {
    job.chunk_jobs[shared.first_chunk + c] = {device::part_of(whole, c, job.tiles_per_chunk * job.tile), plan_index, c,
                                              first_tile + c * job.tiles_per_chunk};
  }
  if (!self_counted) return;
  if (my_thread() < tiles)
    job.tile_jobs[first_tile + my_thread()] = {device::part_of(whole, my_thread(), tile), plan_index};
  auto* counts = reinterpret_cast<uint4*>(job.counts_of(first_tile));
#pragma unroll 1
  for (int i = my_thread(); i < tiles * Ways / 4; i += split_tuning::threads) counts[i] = {};
}

template <class Job, class Ordinal, int Ways>
__device__ void survey(const Job& job, round_state& round, const segment<Ordinal> whole, int plan_index,
                       unsigned segments, survey_shared<Ordinal, Ways>& shared) {
  const Ordinal span = device::choose_cut(job, whole, job.plans[plan_index], shared.sample);

  // Counts that come first may show that nothing has to move. Tiles that count themselves can be large if there are
  // enough segments to keep all blocks busy.
  const int tile = segments >= gridDim.x ? job.largest_tile : job.tile;
  const auto siblings = static_cast<int>(ceil_div(whole.count, tile));
  const bool self_counted = siblings <= job.most_siblings && (Job::items_type::stable || span >= Ways);

  // The last of them also assigns the buckets, so it is an empty one if a block is idle.
  const bool adds_tile = segments == 1 && siblings < static_cast<int>(gridDim.x);
  const int tiles = self_counted ? siblings + adds_tile : static_cast<int>(ceil_div(whole.count, job.tile));
  device::list_jobs(job, round, whole, plan_index, self_counted, tiles, tile, shared);
}

}  // namespace weft::detail::device
