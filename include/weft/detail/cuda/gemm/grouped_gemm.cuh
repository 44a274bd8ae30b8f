// The GPU's grouped GEMM. One block checks the offsets and cuts each group into tiles of rows. A tiled kernel then
// takes a tile's first row, and its matrix of b, from that list.
#pragma once

#include <cstdint>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/cuda/gemm/gemm.cuh>
#include <weft/detail/cuda/segments/offsets.cuh>

namespace weft::detail {
namespace device {

struct alignas(16) row_tile {
  std::int64_t top;
  std::int64_t group;  // -1 past the last tile
};

template <cuda_policy Policy>
__global__ void __launch_bounds__(tuning_for<Policy>::gemm::row_tile_threads)
    list_row_tiles(segment_list<transform_view<row_groups, index_view>> groups, int height, unsigned* tiles_before,
                   row_tile* tiles, unsigned max_tiles) {
  constexpr int threads = tuning_for<Policy>::gemm::row_tile_threads;
  pdl_wait();
  pdl_launch_dependents();
  const auto count = static_cast<int>(groups.size());
  const bool are_valid = groups.template check_in_block<threads>(groups.template longest_in_share<threads>());
  for (int group = thread_id(); group < count; group += threads)
    tiles_before[group] = are_valid ? ceil_div(groups[group].count(), height) : 0;
  __syncthreads();
  const unsigned total = device::block_exclusive_sum_in_place(tiles_before, count);
  for (unsigned tile = thread_id(); tile < max_tiles; tile += threads) {
    const std::int64_t group =
        detail::bisect(0, count - 1, [&](std::int64_t g) { return tiles_before[g + 1] <= tile; });
    tiles[tile] = tile < total
                      ? row_tile{groups.offset(group) + std::int64_t{tile - tiles_before[group]} * height, group}
                      : row_tile{0, -1};
  }
}

// An output whose matrices of the batch are the groups' rows of one matrix.
template <class Output>
struct grouped_output : Output {
  static constexpr bool is_grouped = true;
  row_groups groups;
  const row_tile* row_tiles = nullptr;

  [[nodiscard]] __device__ grouped_output at_batch(std::int64_t group) const {
    return {Output::at_batch(group), groups, row_tiles};
  }

  [[nodiscard]] __device__ band<std::int64_t> written_in(std::int64_t group) const {
    return {groups(group + 1), this->written.cols, this->written.lowest, this->written.highest};
  }

  [[nodiscard]] __device__ row_tile row_tile_at(unsigned index) const {
    pdl_wait();
    return *device::opaque_address(row_tiles + index);
  }

  // Queues the listing of tiles of `height` rows. Calls `use(output, tiles)` with an output that has that list.
  template <cuda_policy Policy, class Use>
  void with_row_tiles(const Policy& policy, std::int64_t count, int height, const Use& use) const {
    const std::int64_t rows = this->written.rows;
    const std::int64_t max_tiles = min(rows / height + count, rows);
    require_grid_size_in_limit(max_tiles);
    const auto tiles = detail::scratch<row_tile>(policy, max_tiles);
    const auto tiles_before = detail::scratch<unsigned>(policy, count + 1);
    const auto rejected = detail::scratch<std::uint64_t>(policy, 1);  // which nothing reads
    device::launch(policy, list_row_tiles<Policy>,
                   {.blocks = 1, .threads = tuning_for<Policy>::gemm::row_tile_threads, .dependent_launch = true},
                   segment_list(policy, groups.call, detail::transformed(groups, index_view{0}), count, length{rows},
                                rejected.data()),
                   height, tiles_before.data(), tiles.data(), static_cast<unsigned>(max_tiles));
    use(grouped_output{*this, groups, tiles.data()}, max_tiles);
  }
};

}  // namespace device

template <cuda_policy Policy, class T, class Output>
void grouped_gemm(const Policy& policy, const product_job<T, Output>& given, const row_groups& groups) {
  product_job<T, device::grouped_output<Output>> job{given.a, given.b, {given.output, groups}, given.batch_count};
  // Only in a K-major matrix can a packet start at any row.
  const bool is_ready = job.k() == 0 || (job.a.matrix.col_stride == 1 && device::can_load_by_tma(job.a));
  const auto packed = device::pack(policy, job, {is_ready ? device::packing::none : device::packing::k_major}, {});
  device::with_gemm_plan<Policy>(job, none{}, [&](const auto& plan) { plan.run(policy, job); });
}

}  // namespace weft::detail
