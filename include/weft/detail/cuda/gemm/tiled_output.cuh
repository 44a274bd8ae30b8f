// What the kernels of a product share: which tile a block has, and where its sums go if their depth is split.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/launch_predicate.cuh>
#include <weft/detail/cuda/gemm/numbering.cuh>
#include <weft/detail/cuda/gemm/window.cuh>
#include <weft/detail/cuda/matrix/split_sums.cuh>

namespace weft::detail::device {

struct tile_work {
  std::int64_t member;
  std::int64_t split;
  std::int64_t top;
  std::int64_t left;
  extent steps;
};

// The unit in which the sums of splits are stored and added.
template <class Sum>
struct alignas(widest_access) sum_packet {
  static constexpr int width = items_per_access(sizeof(Sum));
  Sum sums[width];

  __device__ sum_packet operator+(sum_packet other) const {
#pragma unroll
    for (int k = 0; k < width; ++k) other.sums[k] = static_cast<Sum>(sums[k] + other.sums[k]);
    return other;
  }
};

// What a kernel needs to find its tiles and store their sums.
template <class Output>
struct tiled_output {
  using Sum = typename Output::sum_type;
  Output output;
  depth_splits<sum_packet<Sum>> splits;
  gate entry;
  std::int64_t depth;
  tile_numbering numbering;

  [[nodiscard]] __device__ tile_work work(unsigned index, int height, int width) const {
    const tile_place place = numbering[index];
    return {place.member,
            place.split,
            std::int64_t{place.down} * height,
            std::int64_t{place.across} * width,
            {place.split * splits.depth, min((place.split + 1) * splits.depth, depth)}};
  }

  // Where the sums go if there are several splits. Its rows are padded to whole packets.
  [[nodiscard]] __device__ matrix_ref<Sum> plane_of(const tile_work& tile) const {
    const std::int64_t rows = output.written.rows;
    const std::int64_t packets = ceil_div(output.written.cols, sum_packet<Sum>::width);
    const std::int64_t pitch = packets * sum_packet<Sum>::width;
    return {splits.count > 1 ? splits.partial(tile.split, tile.member * rows * packets).sums : nullptr, rows, pitch,
            pitch, 1};
  }

  [[nodiscard]] __device__ bool writes_any(const tile_work& tile, int height, int width) const {
    return tile.left - tile.top + width > output.written.lowest &&
           tile.left - tile.top - height < output.written.highest;
  }
};

template <class Output>
struct store_total {
  using Sum = typename Output::sum_type;
  static constexpr int width = sum_packet<Sum>::width;
  Output output;
  gate entry;

  struct packet_place {
    unsigned member;
    std::int64_t row;
    std::int64_t col;
  };

  // Only small outputs are split, so 32 bits do.
  [[nodiscard]] __device__ packet_place place_of(std::int64_t i) const {
    const auto across = static_cast<unsigned>(ceil_div(output.written.cols, width));
    const unsigned line = static_cast<unsigned>(i) / across;
    const unsigned member = line / static_cast<unsigned>(output.written.rows);
    return {member, line - member * output.written.rows, (i - std::int64_t{line} * across) * width};
  }

  [[nodiscard]] __device__ bool wants(std::int64_t i) const {
    const packet_place at = place_of(i);
    return entry.is_open() && output.written.columns_of(at.row).within({at.col, at.col + width}).size() > 0;
  }

  __device__ void operator()(std::int64_t i, sum_packet<Sum> total) const {
    if (!entry.is_open()) return;
    const packet_place at = place_of(i);
    packet<Sum, width> sums[] = {packet<Sum, width>::load(total.sums)};
    output_window(output, at.member, at.row, at.col, 1, width).store_all(sums);
  }
};

struct tile_size {
  int height;
  int width;
  int depth;
};

// `launch(tiled_output)` must queue one kernel.
template <cuda_policy Policy, class Job, class Launch>
void with_tiled_output(const Policy& policy, const Job& job, gate entry, tile_size size, std::int64_t wanted_splits,
                       const Launch& launch) {
  using Output = decltype(job.output);
  using Sum = typename Job::sum_type;
  const std::int64_t down = ceil_div(job.rows(), size.height);
  const std::int64_t across = ceil_div(job.cols(), size.width);
  const auto product = [&](const depth_splits<sum_packet<Sum>>& splits) {
    launch(tiled_output<Output>{job.output, splits, entry, job.depth(), {down, across, splits.count, job.members}});
  };
  if constexpr (Job::is_ordinary) {
    const split_request request{job.members * job.rows() * ceil_div(job.cols(), sum_packet<Sum>::width), job.depth(),
                                wanted_splits, size.depth};
    device::with_split_sums<sum_packet<Sum>>(policy, request, store_total<Output>{job.output, entry}, product);
  } else {
    product({1, job.depth(), {}});
  }
}

}  // namespace weft::detail::device
