// What the GEMM kernels share: which tile a block computes, and split-K, in which each split stores
// partial sums in scratch and a second kernel adds them and runs the epilogue.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/launch_predicate.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/gemm/tile_scheduler.cuh>
#include <weft/detail/cuda/matrix/split_k.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail::device {

struct work_tile {
  std::int64_t batch_index;
  std::int64_t split;
  std::int64_t top;
  std::int64_t left;
  extent k_range;
};

// The unit in which split-K stores and adds its partial sums.
template <class Sum>
struct alignas(max(max_vector_bytes, alignof(Sum))) sum_packet {
  static constexpr int width = items_per_access(sizeof(Sum));
  Sum sums[width];

  __device__ sum_packet operator+(sum_packet other) const {
#pragma unroll
    for (int i = 0; i < width; ++i) other.sums[i] = static_cast<Sum>(sums[i] + other.sums[i]);
    return other;
  }
};

// The partial sums of one split and one matrix of the batch, which are null without split-K. Rows are padded to whole
// packets.
template <class Output, class Sum>
__device__ matrix_ref<Sum> partial_sums_of(const Output& output, const split_k_plan<sum_packet<Sum>>& splits,
                                           std::int64_t split, std::int64_t batch_index) {
  const std::int64_t rows = output.written.rows;
  const std::int64_t packets = ceil_div(output.written.cols, sum_packet<Sum>::width);
  const std::int64_t pitch = packets * sum_packet<Sum>::width;
  return {splits.count > 1 ? splits.partial(split, batch_index * rows * packets).sums : nullptr, rows, pitch, pitch, 1};
}

// What a kernel needs to find its tiles and store their sums.
template <cuda_policy Policy, class Output>
struct tiled_output {
  using Sum = typename Output::sum_type;
  // What a block needs before its first load lies together, since each line of parameters is a cache miss.
  tile_scheduler<tuning_for<Policy>::gemm::swizzle_rows> scheduler;
  std::int64_t k;
  split_k_plan<sum_packet<Sum>> splits;
  launch_predicate predicate;
  bool is_triangle;
  Output output;

  [[nodiscard]] __device__ work_tile work(unsigned index, int height, int width) const {
    const tile_coordinates at = scheduler[index];
    if constexpr (Output::is_grouped) {
      const auto rows = output.row_tile_at(at.row);
      return {rows.group, 0, rows.top, std::int64_t{at.col} * width, {0, k}};
    } else {
      return {at.batch_index,
              at.split,
              std::int64_t{at.row} * height,
              std::int64_t{at.col} * width,
              {at.split * splits.k_per_split, min((at.split + 1) * splits.k_per_split, k)}};
    }
  }

  // False for a tile that lies wholly outside the triangle that is written, or is in no group.
  [[nodiscard]] __device__ bool writes_any(const work_tile& tile, int height, int width) const {
    if (Output::is_grouped) return tile.batch_index >= 0;
    return !is_triangle || (tile.left - tile.top + width > output.written.lowest &&
                            tile.left - tile.top - height < output.written.highest);
  }
};

// The epilogue of split-K's second kernel, which gets the total of the i-th packet of sums.
template <class Output>
struct split_k_epilogue {
  using Sum = typename Output::sum_type;
  static constexpr int width = sum_packet<Sum>::width;
  Output output;
  launch_predicate predicate;

  struct packet_store {
    output_window<Output> window;
    bool is_wanted;
    bool is_vectorised;

    __device__ void operator()(sum_packet<Sum> total) const {
      packet<Sum, width> sums[] = {packet<Sum, width>::load(total.sums)};
      window.store_all(sums, is_vectorised);
    }
  };

  [[nodiscard]] __device__ bool reads_to_prepare() const {
    return predicate.is_accurate != nullptr || output.finish.has_scales_in_memory() ||
           output.batching.pointers != nullptr;
  }

  // Only small outputs use split-K, so 32-bit divisions are enough.
  [[nodiscard]] __device__ packet_store store_for(std::int64_t i) const {
    const auto across = static_cast<unsigned>(ceil_div(output.written.cols, width));
    const unsigned batch_row = static_cast<unsigned>(i) / across;
    const unsigned batch_index = batch_row / static_cast<unsigned>(output.written.rows);
    output_window window(output, batch_index, batch_row - batch_index * output.written.rows,
                         (i - std::int64_t{batch_row} * across) * width, 1, width);
    window.output.finish.out.data = device::address_computed_here(window.output.finish.out.data);
    return {window, predicate.holds() && window.written.columns_of(0).size() > 0,
            device::opaque_count(window.template can_store_packets<width>() ? 1 : 0) != 0};
  }
};

template <class Job>
std::int64_t packets_per_split(const Job& job) {
  return job.batch_count * job.rows() * ceil_div(job.cols(), sum_packet<typename Job::sum_type>::width);
}

// The scratch that `with_partial_sums` takes, which never makes more than `splits` splits.
template <class Job>
std::int64_t split_k_scratch_bytes(const Job& job, std::int64_t splits) {
  using Packet = sum_packet<typename Job::sum_type>;
  return splits > 1 ? detail::reserved_bytes<Packet>(splits * device::packets_per_split(job)) : 0;
}

// Calls `launch(split_k_plan)`, which must launch one kernel. With split-K, then launches the kernel that adds the
// partial sums.
template <bool MaySplit, cuda_policy Policy, class Job, class Launch>
void with_partial_sums(const Policy& policy, const Job& job, launch_predicate predicate, std::int64_t wanted_splits,
                       int k_multiple, const Launch& launch) {
  using Packet = sum_packet<typename Job::sum_type>;
  if constexpr (MaySplit) {
    device::with_split_k<Packet>(policy, {device::packets_per_split(job), job.k(), wanted_splits, k_multiple},
                                 split_k_epilogue<decltype(job.output)>{job.output, predicate}, launch);
  } else {
    launch(split_k_plan<Packet>{1, job.k(), {}});
  }
}

struct gemm_tile_size {
  int rows;
  int cols;
  int k;
};

// Calls `launch(tiled_output)` in that way.
template <cuda_policy Policy, class Job, class Launch>
void with_tiled_output(const Policy& policy, const Job& job, launch_predicate predicate, gemm_tile_size size,
                       std::int64_t wanted_splits, const Launch& launch) {
  using Output = decltype(job.output);
  const std::int64_t across = ceil_div(job.cols(), size.cols);
  const auto launch_with = [&](const Output& output, std::int64_t down, std::int64_t batch_count) {
    device::with_partial_sums<Job::is_ordinary && !Output::is_grouped>(
        policy, job, predicate, wanted_splits, size.k, [&](const auto& splits) {
          launch(tiled_output<Policy, Output>{
              {down, across, splits.count, batch_count}, job.k(), splits, predicate, job.is_triangle(), output});
        });
  };
  if constexpr (Output::is_grouped) {
    job.output.with_row_tiles(policy, job.batch_count, size.rows,
                              [&](const Output& output, std::int64_t down) { launch_with(output, down, 1); });
  } else {
    launch_with(job.output, ceil_div(job.rows(), size.rows), job.batch_count);
  }
}

}  // namespace weft::detail::device
