// Matches the rows of each section of a join, through a hash table in shared memory.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/join/sections.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// One block's work: a section's rows in every `step`-th tile of its part. A section with many left rows has several.
struct section_job {
  unsigned section;  // among all parts'
  unsigned first_tile;
  unsigned step;
};

struct section_jobs {
  unsigned long long* listed;  // the jobs after each section's first
  section_job* list;
  std::int64_t rows_per_job;

  [[nodiscard]] __device__ unsigned count_for(unsigned long long rows) const {
    return static_cast<unsigned>(rows / rows_per_job + 1);
  }
};

struct list_further_jobs {
  const unsigned long long* section_rows;
  section_jobs jobs;

  __device__ void operator()(std::int64_t section) const {
    const unsigned count = jobs.count_for(section_rows[section]);
    if (count == 1) return;
    section_job* const own = jobs.list + ::atomicAdd(jobs.listed, count - 1ULL);
    for (unsigned job = 1; job < count; ++job) own[job - 1] = {static_cast<unsigned>(section), job, count};
  }
};

// Linear probing by lines of 16 bytes, whose slots fill in order. A digest of another section marks an empty slot. A
// key's representative is its first row, so every block finds the same.
template <class Digest>
class section_table {
  static constexpr int per_line = max_vector_bytes / sizeof(Digest);
  using line = packet<Digest, per_line>;

 public:
  static constexpr int bytes_per_slot = sizeof(Digest) + sizeof(right_row);

  __device__ section_table(section_map map, unsigned section, unsigned slots)
      : map_(map), slots_(slots), empty_(section == 0 ? ~Digest{0} : 0) {
    for (unsigned at = thread_id(); at < slots; at += thread_count()) {
      digests()[at] = empty_;
      rows()[at] = no_row;
    }
    __syncthreads();
  }

  // Returns whether the key was there already.
  __device__ bool insert(Digest digest, right_row row) const {  // NOLINT(modernize-use-nodiscard)
    for (unsigned at = home_of(digest);; at = at + 1 == slots_ ? 0 : at + 1) {
      Digest owner = detail::load_atomically(digests() + at);
      if (owner == empty_) owner = detail::compare_and_swap(digests() + at, empty_, digest);
      if (owner != empty_ && owner != digest) continue;
      ::atomicMin(rows() + at, row);
      return owner == digest;
    }
  }

  [[nodiscard]] __device__ right_row find(Digest digest) const {
    for (unsigned at = home_of(digest);; at = at + per_line == slots_ ? 0 : at + per_line) {
      const line seen = line::load(digests() + at);
      int slot = seen[per_line - 1] == empty_ ? per_line - 1 : -1;
#pragma unroll
      for (int i = 0; i < per_line; ++i) slot = seen[i] == digest ? i : slot;
      if (slot >= 0) return rows()[at + slot];
    }
  }

 private:
  __device__ static Digest* digests() { return &dynamic_shared<Digest>(); }
  [[nodiscard]] __device__ right_row* rows() const { return reinterpret_cast<right_row*>(digests() + slots_); }
  [[nodiscard]] __device__ unsigned home_of(Digest digest) const {
    return map_.slot_of(digest, slots_ / per_line) * per_line;
  }

  section_map map_;
  unsigned slots_;
  Digest empty_;
};

// Calls `use(position, digest, row)` for each of the job's rows on one side. `row` is read only if `ReadsRows`. Each
// lane finds one run, and the warp then reads all of them as one sequence.
template <int Rows, bool ReadsRows, class Digest, class Use>
__device__ void for_each_row_of(const sectioned_side<Digest>& side, section_job job, Use use) {
  const unsigned part = job.section / side.map.sections;
  const part_start start = side.part_starts[part];
  const auto part_tiles = static_cast<unsigned>(side.part_starts[part + 1].tile - start.tile);
  const unsigned tiles = (part_tiles + job.step - 1 - job.first_tile) / job.step;
  const unsigned rounds = (tiles + thread_count() - 1) / thread_count();
  const unsigned per_warp = (tiles + rounds * warp_count() - 1) / max(rounds * warp_count(), 1U);
  const std::uint16_t* const starts =
      side.run_starts + start.tile * (side.map.sections + 1) + job.section % side.map.sections;
  const auto tile_at = [&](unsigned first) {
    return std::int64_t{job.first_tile} + std::int64_t{first + lane_id()} * job.step;
  };
  const auto run_at = [&](unsigned first) {
    const std::uint16_t* const own = starts + tile_at(first) * (side.map.sections + 1);
    return lane_id() < per_warp && first + lane_id() < tiles ? ushort2{own[0], own[1]} : ushort2{};
  };
  ushort2 next = run_at(warp_id() * per_warp);
#pragma unroll 1
  for (unsigned first = warp_id() * per_warp; first < tiles; first += warp_count() * per_warp) {
    const ushort2 run = next;
    next = run_at(first + warp_count() * per_warp);
    const int end = device::warp_inclusive_scan(run.y - run.x, add{});
    const int total = device::shuffle(end, warp_size - 1);
    const std::int64_t shift = start.row + tile_at(first) * side.tile_rows + run.y - end;
#pragma unroll 1
    for (int done = 0; done < total; done += Rows * warp_size) {
      std::int64_t positions[Rows];
      Digest digests[Rows];
      right_row rows[Rows] = {};
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        const int index = min(done + k * warp_size + lane_id(), total - 1);
        positions[k] = device::shuffle(shift, device::warp_upper_bound(end, index)) + index;
        if (done + k * warp_size + lane_id() >= total) continue;
        digests[k] = side.digests[positions[k]];
        if constexpr (ReadsRows) rows[k] = side.rows[positions[k]];
      }
      const int left = device::opaque_count(total - done - lane_id());
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        if (k * warp_size < left) use(positions[k], digests[k], rows[k]);
        __syncwarp();
      }
    }
  }
}

// Replaces the left side's digests by their representatives. Given `of_right`, it writes there instead the
// representative of each right row that is not its own.
template <cuda_policy Policy, class Digest>
__global__ void __launch_bounds__(tuning_for<Policy>::join::section_threads, 1)
    match_sections(const __grid_constant__ sectioned_side<Digest> left,
                   const __grid_constant__ sectioned_side<Digest> right, section_jobs jobs, unsigned slots,
                   std::uint64_t* repeating_rows, right_row* of_right) {
  constexpr int rows = tuning_for<Policy>::join::section_rows_in_flight;
  if (of_right != nullptr && *repeating_rows == 0) return;
  const unsigned sections = right.map.count();
  const unsigned further = of_right != nullptr ? 0 : static_cast<unsigned>(*jobs.listed);
  if (blockIdx.x >= sections + further) return;
  const unsigned own = blockIdx.x - further;
  const section_job job = blockIdx.x < further
                              ? jobs.list[blockIdx.x]
                              : section_job{own, 0, of_right != nullptr ? 1 : jobs.count_for(left.section_rows[own])};

  const section_table<Digest> table(right.map, job.section, slots);
  bool repeats = false;
  device::for_each_row_of<rows, true>(
      right, {job.section, 0, 1},
      [&](std::int64_t /*position*/, Digest digest, right_row row) { repeats |= table.insert(digest, row); });
  repeats = device::block_any(repeats);
  if (of_right == nullptr) {
    if (repeats && thread_id() == 0) *repeating_rows = right.part_starts[right.map.parts].row;
    device::for_each_row_of<rows, false>(left, job, [&](std::int64_t position, Digest digest, right_row /*row*/) {
      left.digests[position] = table.find(digest);
    });
  } else if (repeats) {
    device::for_each_row_of<1, true>(right, job, [&](std::int64_t /*position*/, Digest digest, right_row row) {
      if (const right_row first = table.find(digest); first != row) of_right[row] = first;
    });
  }
}

}  // namespace weft::detail::device
