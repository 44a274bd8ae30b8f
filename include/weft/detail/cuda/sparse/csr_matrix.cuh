// CSR times a dense matrix on the GPU. A block stages one merge path tile in shared memory, and cuts it again into an
// equal part for each subwarp. A lane has one packet of the dense columns, so a subwarp's loads are coalesced. The
// parts are short, so neighbouring rows run at the same time, and find in L1 the dense rows that they share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

template <class Tuning, class Job>
class csr_tile_multiplier {
  using Product = typename Job::product_type;
  using T = typename Product::element_type;
  using Sum = typename Job::sum_type;
  using Column = std::conditional_t<sizeof(value_t<decltype(Job::a.columns)>) <= 4, std::uint32_t, std::uint64_t>;
  static constexpr int width = dense_packet_width<T>;
  static constexpr int threads = Tuning::threads;
  static constexpr int steps = threads * Tuning::steps_per_thread;
  static constexpr int batch = Tuning::loads_in_flight;
  struct alignas(max_vector_bytes) Sums : packet<Sum, width> {};

  struct alignas(2 * sizeof(Column)) staged_entry {
    Column column;
    Sum value;
  };

  // Rows and entries count from the tile's first.
  struct place {
    short row;
    short entry;
  };

 public:
  struct storage {
    packet<staged_entry, steps + batch> entries;  // the last batch may read past the end
    Sums heads[threads];
    Sums carries[threads];
    place starts[threads + 1];  // of each subwarp's part
    short row_ends[steps + 1];
  };

  __device__ csr_tile_multiplier(const Job& job, storage& shared, int lane_bits, bool is_aligned)
      : job_(job),
        shared_(shared),
        output_(job.product.output.at_batch(0)),
        stores_packets_(is_aligned && output_.finish.addend.is_zero()),
        tile_(blockIdx.x % static_cast<unsigned>(job.tile_count())),
        start_(job.tiles[tile_]),
        lanes_(1 << lane_bits),
        part_(thread_id() >> lane_bits),
        col_(job.cols.begin + (std::int64_t{blockIdx.x / static_cast<unsigned>(job.tile_count())} * lanes_ +
                               (thread_id() & (lanes_ - 1))) *
                                  width),
        cols_(static_cast<int>(clamp<std::int64_t>(job.cols.end - col_, 0, width))) {}

  __device__ void run() {
    const csr_tile next = job_.tiles[tile_ + 1];
    if (job_.is_rejected(start_, next)) return;
    const place end{static_cast<short>(next.row - start_.row), static_cast<short>(next.entry - start_.entry)};
    stage(end);
    __syncthreads();
    const place first = place_after(part_ * lanes_ * Tuning::steps_per_thread, end);
    if (thread_id() == part_ * lanes_) shared_.starts[part_] = first;
    if (is_last_part() && thread_id() == threads - 1) shared_.starts[part_ + 1] = end;
    __syncthreads();

    const place last = shared_.starts[part_ + 1];
    if (cols_ > 0) sum_part(first, last);
    __syncthreads();

    const bool ends_row = last.row > first.row;
    if (cols_ == 0 || (!ends_row && !is_last_part())) return;
    const Sums whole = with_earlier_parts((ends_row ? shared_.heads : shared_.carries)[thread_id()], first.row);
    if (!ends_row) return save(job_.carries, whole);
    if (is_last_part()) save(job_.carries, shared_.carries[thread_id()]);
    first.row == 0 && start_.first_tile < tile_ ? save(job_.heads, whole) : store(first.row, whole);
  }

 private:
  [[nodiscard]] __device__ bool is_last_part() const { return thread_id() >= threads - lanes_; }

  [[nodiscard]] __device__ Sums zeros() const {
    Sums sums;
#pragma unroll
    for (int j = 0; j < width; ++j) sums.set(j, output_.math.zero());
    return sums;
  }

  // A bad column is reported, and the first is used in its place.
  __device__ void stage(place end) const {
    constexpr int each = Tuning::steps_per_thread;
    const auto& a = job_.a;
    const int count = end.entry - thread_id();
    const auto columns = device::read_strided<each>(a.columns, start_.entry + thread_id(), threads, count);
    const auto values = device::read_strided<each>(a.values, start_.entry + thread_id(), threads, count);
#pragma unroll 1
    for (int row = thread_id(); row <= end.row; row += threads)
      shared_.row_ends[row] =
          static_cast<short>(row < end.row ? a.offset(accessor{}, start_.row + row + 1) - start_.entry : steps + 1);
#pragma unroll
    for (int k = 0; k < each; ++k) {
      const bool is_used = k * threads < count && detail::is_index_or_report(columns[k], a.cols, a.column_faults);
      shared_.entries[k * threads + thread_id()] = {is_used ? static_cast<Column>(columns[k]) : 0,
                                                    job_.product.entry_of(values[k])};
    }
    if (thread_id() < batch) shared_.entries[steps + thread_id()] = {};
  }

  [[nodiscard]] __device__ place place_after(int taken, place end) const {
    taken = min(taken, end.row + end.entry);
    int row = 0;
    for (int count = end.row + 1; count > 1; count -= count / 2) {
      const int middle = row + count / 2;
      row = shared_.row_ends[middle - 1] + middle <= taken ? middle : row;
    }
    return {static_cast<short>(row), static_cast<short>(taken - row)};
  }

  // Stores the rows that end in this part, but for the first, which is its head. The row after them is its carry.
  __device__ void sum_part(place first, place last) const {
    const auto* const dense = reinterpret_cast<const std::byte*>(job_.product.b.data + col_);
    const std::uint64_t pitch = job_.product.b.row_stride * sizeof(T);
    Sums sums = zeros();
    int row = first.row;
    int row_end = shared_.row_ends[row];
    const auto end_row = [&] {
      if (row == first.row) {
        shared_.heads[thread_id()] = sums;
      } else {
        store(row, sums);
      }
      sums = zeros();
    };
#pragma unroll 1
    for (int entry = first.entry; entry < last.entry; entry += batch) {
      packet<Sum, batch> values;
      packet<T, width> factors[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const staged_entry staged = shared_.entries[entry + k];
        values.set(k, staged.value);
        factors[k] = packet<T, width>::load(reinterpret_cast<const T*>(dense + staged.column * pitch));
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (entry + k >= last.entry) break;
        for (; row_end == entry + k; row_end = shared_.row_ends[++row]) end_row();
#pragma unroll
        for (int j = 0; j < width; ++j) {
          if (Product::is_ordinary || j < cols_)
            sums[j] = output_.math.add_product(accessor{}, sums[j], values[k], job_.product.factor_of(factors[k][j]));
        }
      }
    }
    for (; row < last.row; ++row) end_row();
    shared_.carries[thread_id()] = sums;
  }

  // Adds the carries that the parts before this one have for its first row.
  [[nodiscard]] __device__ Sums with_earlier_parts(Sums sums, int row) const {
    int earlier = thread_id() - lanes_;
    for (int part = part_; part > 0 && shared_.starts[part].row == row; --part, earlier -= lanes_) {
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (Product::is_ordinary || j < cols_)
          sums[j] = output_.math.add(accessor{}, shared_.carries[earlier][j], sums[j]);
      }
    }
    return sums;
  }

  __device__ void save(matrix_ref<Sum> partials, const Sums& sums) const {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j < cols_) partials(tile_, col_ - job_.cols.begin + j) = sums[j];
    }
  }

  __device__ void store(int row_in_tile, const Sums& sums) const {
    const std::int64_t row = start_.row + row_in_tile;
    const matrix_ref<T>& out = job_.product.output.finish.out;
    packet<T, width> results;
    if (stores_packets_) {
#pragma unroll
      for (int j = 0; j < width; ++j)
        results.set(j, static_cast<T>(output_.result(accessor{}, row, col_ + j, sums[j], none{})));
      return results.store(out.data + row * out.row_stride + col_);
    }
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j < cols_) out(row, col_ + j) = Product::result(accessor{}, output_, row, col_ + j, sums[j]);
    }
  }

  const Job& job_;
  storage& shared_;
  decltype(Product::output) output_;
  bool stores_packets_;
  unsigned tile_;
  csr_tile start_;
  int lanes_;
  int part_;
  std::int64_t col_;  // this lane's first
  int cols_;          // and their number
};

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(tuning_for<Policy>::csr_matrix::threads,
                                  tuning_for<Policy>::csr_matrix::blocks_per_sm)
    multiply_csr_tile_by_matrix(Job job, int lane_bits, bool is_aligned) {
  using Multiplier = csr_tile_multiplier<typename tuning_for<Policy>::csr_matrix, Job>;
  __shared__ typename Multiplier::storage shared;
  pdl_wait();
  Multiplier(job, shared, lane_bits, is_aligned).run();
}

}  // namespace weft::detail::device
