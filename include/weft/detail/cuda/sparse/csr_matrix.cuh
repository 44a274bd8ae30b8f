// CSR times a dense matrix on the GPU. A block stages one merge path tile in shared memory, and a subwarp sums each
// row. A lane has one packet of the dense columns, so a subwarp's loads are coalesced. Neighbouring rows run at the
// same time, and find in L1 the dense rows that they share.
//
// The tile's entries are also cut into an equal *part* for each subwarp. A row that is longer than a part keeps only
// its entries up to the first cut, and the subwarps of the later parts sum the rest for it beforehand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/sparse/csr_entries.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// The host computes all of these, so that they take no registers.
struct csr_matrix_launch {
  int lane_bits;
  int lane_mask;
  int subwarps;
  int part_size;
  int part_mask;
  bool stores_packets;
  std::uint64_t pitch;  // of the dense rows, in bytes
};

template <class Tuning, class Job>
class csr_tile_multiplier {
  using Product = typename Job::product_type;
  using T = typename Product::element_type;
  using Sum = typename Job::sum_type;
  using Output = decltype(Product::output);
  using Column = std::conditional_t<sizeof(value_t<decltype(Job::a.columns)>) <= 4, std::uint32_t, std::uint64_t>;
  static constexpr int width = dense_packet_width<T>;
  static constexpr int threads = Tuning::threads;
  static constexpr int each = Tuning::steps_per_thread;
  static constexpr int batch = Tuning::loads_in_flight;
  static_assert((each & (each - 1)) == 0);
  struct alignas(max_vector_bytes) Sums : packet<Sum, width> {};

  struct alignas(2 * sizeof(Column)) staged_entry {
    Column column;
    Sum value;
  };

 public:
  // Rows and entries count from the tile's first.
  struct storage {
    packet<staged_entry, threads * each> entries;
    Sums part_sums[threads];
    short part_ends[threads];              // of the entries that a part sums for a long row
    short row_starts[threads * each + 2];  // of the rows that end in the tile and the one after, and then its end
    packet<Output, 1> output;              // with its scales loaded
    // These are volatile, or else they would take registers from the loads of the dense rows.
    volatile std::int64_t first_row;
    volatile std::int64_t first_col;
    volatile int last_row;
    volatile unsigned tile;
    volatile bool has_head;
  };

  __device__ csr_tile_multiplier(const Job& job, storage& shared, const csr_matrix_launch& launch)
      : job_(job), shared_(shared), launch_(launch) {}

  __device__ void run() const {
    const auto tile_count = static_cast<unsigned>(job_.tile_count());
    const unsigned slab = blockIdx.x < tile_count ? 0 : blockIdx.x / tile_count;
    const unsigned tile = blockIdx.x - slab * tile_count;
    const csr_tile start = job_.tiles[tile];
    const csr_tile next = job_.tiles[tile + 1];
    if (thread_id() == threads - 1) shared_.output.set(0, job_.product.output.at_batch(0));
    if (job_.is_rejected(start, next)) return;
    const auto entries = static_cast<int>(next.entry - start.entry);
    const auto last_row = static_cast<int>(next.row - start.row);
    if (thread_id() == 0) {
      shared_.row_starts[0] = 0;
      shared_.first_row = start.row;
      shared_.first_col = job_.cols.begin + std::int64_t{slab << launch_.lane_bits} * width;
      shared_.last_row = last_row;
      shared_.tile = tile;
      shared_.has_head = start.first_tile < tile;
    }

    const bool has_long_rows = device::block_any(stage(start, entries, last_row));
    const int subwarp = thread_id() >> launch_.lane_bits;
    const int cut = subwarp * launch_.part_size;
    if (has_long_rows && has_col(0) && cut < entries)
      shared_.part_sums[thread_id()] = sum_of(cut, shared_.part_ends[subwarp]);
    sum_rows<false>();
    if (!has_long_rows) return;
    __syncthreads();
    sum_rows<true>();
  }

 private:
  [[nodiscard]] __device__ int lane() const { return volatile_thread_id() & launch_.lane_mask; }
  [[nodiscard]] __device__ bool is_long(int length) const { return length > launch_.part_size; }
  [[nodiscard]] __device__ int next_cut(int entry) const { return (entry + launch_.part_size - 1) & launch_.part_mask; }

  // This lane's first column.
  [[nodiscard]] __device__ std::int64_t col() const { return shared_.first_col + lane() * width; }
  [[nodiscard]] __device__ bool has_col(int j) const { return col() + j < job_.cols.end; }

  // Returns whether one of this thread's rows is long.
  [[nodiscard]] __device__ bool stage(const csr_tile& start, int entries, int last_row) const {
    const auto& a = job_.a;
    csr_entries<each, Job> mine;
    if (entries > 0) mine.load(job_, start.entry, [&](int k) { return min(k * threads + thread_id(), entries - 1); });

    bool has_long_row = false;
#pragma unroll 1
    for (int row = thread_id(); row <= last_row; row += threads) {
      const auto offset = [&](int i) { return static_cast<int>(a.offset(accessor{}, start.row + i) - start.entry); };
      const int begin = row == 0 ? 0 : offset(row);
      const int end = row == last_row ? entries : offset(row + 1);
      shared_.row_starts[row + 1] = static_cast<short>(end);
      has_long_row |= is_long(end - begin);
#pragma unroll 1
      for (int cut = next_cut(begin); cut < end; cut += launch_.part_size)
        shared_.part_ends[cut / each >> launch_.lane_bits] =
            static_cast<short>(is_long(end - begin) ? min(cut + launch_.part_size, end) : 0);
    }

    if (entries > 0) {
      mine.check(job_);
#pragma unroll
      for (int k = 0; k < each; ++k)
        shared_.entries[k * threads + thread_id()] = {static_cast<Column>(mine.columns[k]), mine.values[k]};
    }
    return has_long_row;
  }

  // A user's semiring must not see the padding of the last packet.
  [[nodiscard]] __device__ bool may_compute(int j) const { return Product::is_ordinary || has_col(j); }

  // Adds the products of `count` entries, which are at most a batch. All its loads come before the first product.
  __device__ void add_batch(Sums& sums, const std::byte* dense, const staged_entry* entries, int count) const {
    packet<Sum, batch> values;
    packet<T, width> factors[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const staged_entry staged = entries[k == 0 ? 0 : min(k, count - 1)];
      values.set(k, staged.value);
      factors[k] = packet<T, width>::load(reinterpret_cast<const T*>(dense + staged.column * launch_.pitch));
    }
    if (count < batch) count = device::opaque_count(count);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (k < count && may_compute(j))
          sums[j] = job_.product.output.math.add_product(accessor{}, sums[j], values[k],
                                                         job_.product.factor_of(factors[k][j]));
      }
    }
  }

  [[nodiscard]] __device__ Sums sum_of(int begin, int end) const {
    const auto* const dense = reinterpret_cast<const std::byte*>(device::opaque_address(job_.product.b.data + col()));
    Sums sums;
#pragma unroll
    for (int j = 0; j < width; ++j) sums.set(j, job_.product.output.math.zero());
    if (begin >= end) return sums;
    // The partial batch comes first, so that the subwarps of a warp take theirs at the same time.
    const auto partial = static_cast<int>(static_cast<unsigned>(end - begin - 1) % batch) + 1;
    add_batch(sums, dense, &shared_.entries[begin], partial);
#pragma unroll 1
    for (int entry = begin + partial; entry < end; entry += batch)
      add_batch(sums, dense, &shared_.entries[entry], batch);
    return sums;
  }

  [[nodiscard]] __device__ Sums sum_of_long_row(int begin, int end) const {
    Sums sums = sum_of(begin, next_cut(begin));
#pragma unroll 1
    for (int cut = next_cut(begin); cut < end; cut += launch_.part_size) {
      const Sums later = shared_.part_sums[static_cast<unsigned>(cut) / each + lane()];
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (may_compute(j)) sums[j] = job_.product.output.math.add(accessor{}, sums[j], later[j]);
      }
    }
    return sums;
  }

  // Sums and writes the long rows, or the others.
  template <bool Long>
  __device__ void sum_rows() const {
    if (!has_col(0)) return;
#pragma unroll 1
    for (int row = volatile_thread_id() >> launch_.lane_bits; row <= shared_.last_row; row += launch_.subwarps) {
      const int begin = shared_.row_starts[row];
      const int end = shared_.row_starts[row + 1];
      if (is_long(end - begin) != Long) continue;
      const Sums sums = Long ? sum_of_long_row(begin, end) : sum_of(begin, end);
      const bool is_carry = row == shared_.last_row;
      if (is_carry || (row == 0 && shared_.has_head)) {
        save(is_carry ? job_.carries : job_.heads, sums);
      } else {
        store(shared_.first_row + row, sums);
      }
    }
  }

  __device__ void save(matrix_ref<Sum> partials, const Sums& sums) const {
    const std::int64_t first = col() - job_.cols.begin;
    Sum* const target = &partials(shared_.tile, first);
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (first + j < partials.cols) target[j] = sums[j];
    }
  }

  __device__ void store(std::int64_t row, const Sums& sums) const {
    const Output& output = shared_.output[0];
    const matrix_ref<T>& out = output.finish.out;
    const std::int64_t first = col();
    if constexpr (sizeof(T) * width == max_vector_bytes) {
      if (launch_.stores_packets) {
        packet<T, width> results;
#pragma unroll
        for (int j = 0; j < width; ++j)
          results.set(j, static_cast<T>(output.result(accessor{}, row, first + j, sums[j], none{})));
        return device::store_words<4>(out.data + row * out.row_stride + first,
                                      words_of<packet<T, width>>(results).words);
      }
    }
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (first + j < job_.cols.end) out(row, first + j) = Product::result(accessor{}, output, row, first + j, sums[j]);
    }
  }

  const Job& job_;
  storage& shared_;
  const csr_matrix_launch& launch_;
};

template <cuda_policy Policy, class Job, class Tuning = typename tuning_for<Policy>::csr_matrix>
__global__ void __launch_bounds__(Tuning::threads, csr_blocks_per_sm<Tuning, Job>)
    multiply_csr_tile_by_matrix(const __grid_constant__ Job job, const __grid_constant__ csr_matrix_launch launch) {
  using Multiplier = csr_tile_multiplier<Tuning, Job>;
  __shared__ typename Multiplier::storage shared;
  pdl_wait();
  Multiplier(job, shared, launch).run();
}

}  // namespace weft::detail::device
