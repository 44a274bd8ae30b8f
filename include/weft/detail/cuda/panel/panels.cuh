// Chooses how many threads and blocks share a panel, and launches its kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/panel/cholesky.cuh>
#include <weft/detail/cuda/panel/lu.cuh>
#include <weft/detail/cuda/panel/qr.cuh>
#include <weft/detail/cuda/panel/row_swaps.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {
namespace device {

inline constexpr int min_lu_lanes = 4;
inline constexpr int min_cholesky_lanes = 8;

// The blocks of one panel. They wait for each other, so there is at most one on each SM.
struct panel_grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes;

  [[nodiscard]] bool fits() const { return blocks <= sm_count(); }

  // The launch for that many panels.
  [[nodiscard]] grid times(std::int64_t count) const {
    return {.blocks = blocks * count,
            .threads = threads,
            .shared_bytes = shared_bytes,
            .dependent_launch = blocks == 1,
            .cooperative = blocks > 1};
  }
};

// The fewest equal blocks that have these warps between them.
template <class Config>
panel_grid grid_of_warps(std::int64_t warps, int max_threads) {
  const auto limit = static_cast<std::size_t>(shared_limit() - padded_static_shared_bytes);
  int max_warps = max_threads / warp_size;
  while (Config::shared_bytes(max_warps * warp_size) > limit) --max_warps;
  const std::int64_t blocks = ceil_div(warps, max_warps);
  const auto threads = static_cast<int>(ceil_div(warps, blocks) * warp_size);
  return {blocks, threads, Config::shared_bytes(threads)};
}

// A panel that needs several blocks anyway is faster in smaller ones, as long as they are few.
template <class Config>
panel_grid grid_of_panel(std::int64_t warps, int small_threads, int max_small_blocks) {
  const panel_grid small = device::grid_of_warps<Config>(warps, small_threads);
  const panel_grid large = device::grid_of_warps<Config>(warps, Config::max_threads);
  return large.blocks > 1 && small.blocks <= max_small_blocks && small.fits() ? small : large;
}

template <cuda_policy Policy, class T>
panel_grid lu_grid(std::int64_t rows) {
  using Config = lu_config<Policy, T, warp_size>;
  using Tuning = typename Config::tuning;
  return device::grid_of_panel<Config>(ceil_div(rows, warp_size), Tuning::small_lu_threads,
                                       Tuning::max_small_lu_blocks);
}

template <cuda_policy Policy, class T>
panel_grid qr_grid(std::int64_t rows) {
  using Config = qr_config<Policy, T>;
  using Tuning = typename Config::tuning;
  return device::grid_of_panel<Config>(ceil_div(rows, Config::rows_per_warp), Tuning::small_qr_threads,
                                       Tuning::max_small_qr_blocks);
}

// The grid for a column that stays in global memory. Its blocks exchange values of type `V`.
template <cuda_policy Policy, class V>
panel_grid column_grid() {
  constexpr int threads = tuning_for<Policy>::panel::max_threads;
  return {sm_count(), threads, grid_all_reduce<V>::shared_bytes(threads / warp_size)};
}

// Runs panels of at most half a warp's rows, several to a warp.
template <int Lanes, cuda_policy Policy, class T>
void launch_subwarp_lu(const Policy& policy, const lu_panel<T>& job) {
  using Config = lu_config<Policy, T, Lanes>;
  if constexpr (2 * Lanes < warp_size) {
    if (job.a.first.rows > Lanes) return device::launch_subwarp_lu<2 * Lanes>(policy, job);
  }
  const panel_grid block{1, Config::max_threads, Config::shared_bytes(Config::max_threads)};
  device::launch(policy, factor_lu_panels<Config, T>, block.times(ceil_div(job.a.count * Lanes, block.threads)), job, 1,
                 nullptr);
}

}  // namespace device

template <class T, cuda_policy Policy>
panel_limits panel_limits_for(const Policy& /*policy*/, std::int64_t rows, std::int64_t count) {
  using widest_exchange = device::grid_exchange<device::column_sums<T>>;
  static_assert(sizeof(device::pivot_candidate<T>) <= sizeof(device::column_sums<T>));
  const device::panel_grid lu = device::lu_grid<Policy, T>(rows);
  const device::panel_grid qr = device::qr_grid<Policy, T>(rows);
  const int max_blocks = max(lu.blocks, qr.blocks) > 1 ? static_cast<int>(device::sm_count()) : 1;
  return {.lu_cols = lu.fits() ? device::lu_config<Policy, T, device::warp_size>::width : 1,
          .cholesky_cols = device::max_cholesky_order<T>,
          .cholesky_rows = count == 1 ? rows : device::max_cholesky_threads,
          .qr_cols = qr.fits() ? device::warp_size : 1,
          .scratch_bytes = detail::reserved_bytes<std::uint64_t>(1 + widest_exchange::words_for(max_blocks))};
}

template <cuda_policy Policy, class T>
void factor_lu_panel(const Policy& policy, const lu_panel<T>& job) {
  using Candidate = device::pivot_candidate<T>;
  if (job.a.first.rows <= device::warp_size / 2) return device::launch_subwarp_lu<device::min_lu_lanes>(policy, job);
  const device::panel_grid in_registers = device::lu_grid<Policy, T>(job.a.first.rows);
  const device::panel_grid shape = in_registers.fits() ? in_registers : device::column_grid<Policy, Candidate>();
  const auto kernel = in_registers.fits() ? device::factor_lu_panels<device::lu_config<Policy, T, device::warp_size>, T>
                                          : device::factor_lu_column<Policy, T>;
  const auto blocks = static_cast<int>(shape.blocks);
  const std::int64_t at_once = blocks == 1 ? job.a.count : device::sm_count() / blocks;
  for (std::int64_t first = 0; first < job.a.count; first += at_once) {
    const std::int64_t count = min(at_once, job.a.count - first);
    const lu_panel<T> some{{job.a[first], job.a.stride, count},
                           job.pivots.some_rows({first, first + count}),
                           {job.status.info + first, job.status.first_col}};
    const auto words = device::zeroed_scratch(policy, count * device::grid_exchange<Candidate>::words_for(blocks));
    device::launch(policy, kernel, shape.times(count), some, blocks, words.data());
  }
}

template <cuda_policy Policy, class T>
void factor_cholesky_panel(const Policy& policy, const cholesky_panel<T>& job) {
  device::launch_cholesky<device::min_cholesky_lanes>(policy, job);
}

template <cuda_policy Policy, class T>
void factor_qr_panel(const Policy& policy, const qr_panel<T>& job) {
  using Sums = device::column_sums<T>;
  const device::panel_grid in_registers = device::qr_grid<Policy, T>(job.a.rows);
  const device::panel_grid shape = in_registers.fits() ? in_registers : device::column_grid<Policy, Sums>();
  const auto kernel = in_registers.fits() ? device::factor_qr_in_registers<device::qr_config<Policy, T>, T>
                                          : device::factor_qr_column<Policy, T>;
  const auto blocks = static_cast<int>(shape.blocks);
  const auto words = device::zeroed_scratch(policy, device::grid_exchange<Sums>::words_for(blocks));
  device::launch(policy, kernel, shape.times(1), job, blocks, words.data());
}

}  // namespace weft::detail
