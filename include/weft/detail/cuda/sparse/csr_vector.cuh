// CSR times a vector on the GPU. A block multiplies the entries of one merge path tile into shared memory, with
// neighbouring entries in neighbouring lanes. Then a thread adds up each short row, and a warp each long one.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sparse/csr_entries.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <class Tuning, class Sum>
struct csr_vector_tile {
  static constexpr int slots = Tuning::threads * Tuning::entries_per_thread;
  // Entries count from a multiple of a warp before the tile's first, so that the loads are aligned.
  static constexpr int steps = slots - warp_size;

  // The products are padded against bank conflicts.
  __device__ Sum& product_at(unsigned entry) { return products[entry + entry / warp_size]; }

  template <class Job>
  __device__ void multiply(const Job& job, std::int64_t origin, int begin, int end) {
    constexpr int each = Tuning::entries_per_thread;
    csr_entries<each, Job> mine;
    mine.load(job, origin, [&](int k) {
      return min(k == 0 ? max(thread_id(), begin) : k * Tuning::threads + thread_id(), end - 1);
    });
    mine.check(job);
    packet<Sum, each> factors;
#pragma unroll
    for (int k = 0; k < each; ++k) factors.set(k, job.product.factor_of(job.product.b.data[mine.columns[k]]));
#pragma unroll
    for (int k = 0; k < each; ++k)
      product_at(k * Tuning::threads + thread_id()) = job.product.times(accessor{}, mine.values[k], factors[k]);
  }

  // Each lane gives the entries of one row, and gets their sum.
  template <class Math>
  __device__ Sum add_up(const Math& math, int begin, int end) {
    const auto add = [&](Sum left, Sum right) { return math.add(accessor{}, left, right); };
    const auto serial_sum = [&](int first, int last) {
      Sum sum = math.zero();
#pragma unroll 4
      for (int entry = first; entry < last; ++entry) sum = add(sum, product_at(entry));
      return sum;
    };
    const bool is_long = end - begin > Tuning::max_serial_entries;
    Sum mine = serial_sum(begin, is_long ? begin : end);
    for (unsigned long_lanes = ballot(is_long); long_lanes != 0; long_lanes &= long_lanes - 1) {
      const int owner = __ffs(static_cast<int>(long_lanes)) - 1;
      const int piece = (device::shuffle(end - begin, owner) + warp_size - 1) / warp_size;
      const int first = device::shuffle(begin, owner) + lane_id() * piece;
      const Sum total = device::shuffle(
          device::warp_reduce(serial_sum(first, min(first + piece, device::shuffle(end, owner))), add), 0);
      if (lane_id() == owner) mine = total;
    }
    return mine;
  }

  packet<Sum, slots + slots / warp_size> products;
  short row_starts[steps + 2];  // of the rows that end in the tile and the one after, and then the tile's end
};

template <cuda_policy Policy, class Job, class Tuning = typename tuning_for<Policy>::csr_vector>
__global__ void __launch_bounds__(Tuning::threads, csr_blocks_per_sm<Tuning, Job>)
    multiply_csr_tile_by_vector(Job job) {
  constexpr int warps = Tuning::threads / warp_size;
  __shared__ csr_vector_tile<Tuning, typename Job::sum_type> shared;
  pdl_wait();
  const csr_tile start = job.tiles[block_id()];
  const csr_tile next = job.tiles[block_id() + 1];
  if (job.is_rejected(start, next)) return;
  const std::int64_t origin = start.entry & -warp_size;
  const auto begin = static_cast<int>(start.entry - origin);
  const auto end = static_cast<int>(next.entry - origin);
  const auto rows = static_cast<int>(next.row - start.row) + 1;

  const auto offset_of = [&](int row) { return device::read(job.a.offsets, min(start.row + row, next.row)); };
  const auto store_start = [&](int row, auto offset) {
    shared.row_starts[row] = static_cast<short>(row == 0     ? begin
                                                : row < rows ? static_cast<std::int64_t>(offset) - origin
                                                             : end);
  };
  const auto own_offset = offset_of(thread_id());  // in flight with the entries
  if (begin < end) shared.multiply(job, origin, begin, end);
  store_start(thread_id(), own_offset);
  for (int row = thread_id() + Tuning::threads; row <= rows; row += Tuning::threads) store_start(row, offset_of(row));
  __syncthreads();

  // Long rows are spread over all the warps.
  const int per_warp =
      end - begin > rows * Tuning::max_serial_entries ? min((rows + warps - 1) / warps, warp_size) : warp_size;
  for (int first = warp_id() * per_warp; first < rows; first += warps * per_warp) {
    const int row = first + lane_id();
    const bool has_row = lane_id() < per_warp && row < rows;
    const auto sum = shared.add_up(job.product.output.math, has_row ? shared.row_starts[row] : 0,
                                   has_row ? shared.row_starts[row + 1] : 0);
    if (!has_row) continue;
    if (row == rows - 1) {
      job.carries.data[block_id()] = sum;
    } else if (row == 0 && start.first_tile < block_id()) {
      job.heads.data[block_id()] = sum;
    } else {
      job.product.store(accessor{}, start.row + row, 0, sum);
    }
  }
}

}  // namespace weft::detail::device
