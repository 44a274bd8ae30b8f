// Packing: copies a GEMM's operands into the layout and alignment that a kernel needs. That is O(n^2) work, which keeps
// the O(n^3) work on the fast path.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/gemm/cost_model.cuh>
#include <weft/detail/cuda/gemm/launch_predicate.cuh>
#include <weft/detail/cuda/matrix/square_tile.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail::device {

// A pass over one operand. Each square tile of it, padded with zeros, goes to `sink(batch_index, top, left, tile)`.
template <class T, class Sink>
struct operand_visit {
  gemm_operand<T> from;
  std::int64_t batch_count;  // 0 leaves this operand out
  bool is_k_major;           // whether the rows of a tile run along k
  Sink sink;

  [[nodiscard]] __host__ __device__ std::int64_t tiles_along(std::int64_t size) const {
    return ceil_div(size, square_tile<T>::size);
  }
  [[nodiscard]] __host__ __device__ std::int64_t blocks() const {
    return batch_count * tiles_along(from.matrix.rows) * tiles_along(from.matrix.cols);
  }
};

// One kernel passes over both operands.
template <class T, class Sink>
struct operand_visits {
  operand_visit<T, Sink> both[2];
  launch_predicate predicate;
};

template <cuda_policy Policy, class T, class Sink>
__global__ void __launch_bounds__(square_tile<T>::threads)
    visit_operand_tiles(const __grid_constant__ operand_visits<T, Sink> visits) {
  using Tile = square_tile<T>;
  const auto first_blocks = static_cast<unsigned>(visits.both[0].blocks());
  const operand_visit<T, Sink>& visit = visits.both[blockIdx.x < first_blocks ? 0 : 1];
  const unsigned index = blockIdx.x - (blockIdx.x < first_blocks ? 0 : first_blocks);
  const matrix_ref<const T> shape = visit.is_k_major ? visit.from.matrix : visit.from.matrix.transposed();
  const auto across = static_cast<unsigned>(visit.tiles_along(shape.cols));
  const auto down = static_cast<unsigned>(visit.tiles_along(shape.rows));
  const std::int64_t batch_index = index / across / down;
  const std::int64_t top = std::int64_t{index / across % down} * Tile::size;
  const std::int64_t left = std::int64_t{index % across} * Tile::size;
  pdl_launch_dependents();
  pdl_wait();
  if (!visits.predicate.holds()) return;

  const matrix_ref<const T> matrix = visit.from.batching.matrix_at(shape, batch_index);
  Tile tile;
  tile.load(matrix, top, left);
  tile.transpose_if_column_major(matrix);
  Sink(visit.sink)(batch_index, top, left, tile);
}

template <cuda_policy Policy, class T, class Sink>
void visit_operands(const Policy& policy, const operand_visits<T, Sink>& visits) {
  device::launch(policy, visit_operand_tiles<Policy, T, Sink>,
                 {.blocks = visits.both[0].blocks() + visits.both[1].blocks(),
                  .threads = square_tile<T>::threads,
                  .dependent_launch = true},
                 visits);
}

enum class packing : std::uint8_t {
  none,
  k_major,
  mn_major,
};

struct operand_packing {
  packing a = packing::none;
  packing b = packing::none;
};

// Where the elements of a packed operand go. Each contiguous run starts on a cache line, or on a packet if it is
// shorter than a cache line.
template <class T>
struct packed_layout {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t k = 0;
  std::int64_t row_stride = 0;
  std::int64_t k_stride = 0;
  std::int64_t batch_stride = 0;
  bool is_k_major = false;

  packed_layout(matrix_ref<const T> operand, packing how)
      : rows(operand.rows), k(operand.cols), is_k_major(how == packing::k_major) {
    const auto pitch = [](std::int64_t items) {
      return round_up(items, (items * sizeof(T) < 128 ? max_vector_bytes : 128) / sizeof(T));
    };
    row_stride = is_k_major ? pitch(k) : 1;
    k_stride = is_k_major ? 1 : pitch(rows);
    batch_stride = is_k_major ? rows * row_stride : k * k_stride;
  }

  __device__ void operator()(std::int64_t batch_index, std::int64_t top, std::int64_t left,
                             const square_tile<T>& tile) const {
    const auto padded = [](std::int64_t items) {  // GEMM reads whole packets
      return round_up(items, items_per_access(sizeof(T)));
    };
    const matrix_ref<T> all{data + batch_index * batch_stride, is_k_major ? rows : padded(rows),
                            is_k_major ? padded(k) : k, row_stride, k_stride};
    tile.visit(is_k_major ? all : all.transposed(), top, left, [&](int i, T& element) { element = tile.items[i]; });
  }
};

// The elements of scratch for the packed copy of one operand. They are rounded up, which aligns the next copy.
template <class T>
std::int64_t packed_items(const gemm_operand<T>& operand, std::int64_t batch_count, packing how) {
  if (how == packing::none) return 0;
  const packed_layout<T> layout(operand.matrix, how);
  return round_up(device::distinct_matrices(operand, batch_count) * layout.batch_stride, 128);
}

// The scratch that `pack` takes.
template <class T, class Output>
std::int64_t packing_scratch_bytes(const product_job<T, Output>& job, operand_packing how) {
  return detail::reserved_bytes<T>(device::packed_items(job.a, job.batch_count, how.a) +
                                   device::packed_items(job.b, job.batch_count, how.b));
}

// Points the job's operands at packed copies, and returns the scratch that holds those.
template <cuda_policy Policy, class T, class Output>
auto pack(const Policy& policy, product_job<T, Output>& job, operand_packing how, launch_predicate predicate) {
  const std::int64_t items_of_a = device::packed_items(job.a, job.batch_count, how.a);
  auto storage = detail::scratch<T>(policy, items_of_a + device::packed_items(job.b, job.batch_count, how.b));
  // Returns the pass that copies the operand to `data`, and makes the operand refer to that copy.
  const auto redirect = [&](gemm_operand<T>& operand, packing wanted, T* data) {
    operand_visit<T, packed_layout<T>> visit{operand, 0, wanted == packing::k_major, {operand.matrix, wanted}};
    if (wanted == packing::none) return visit;
    packed_layout<T>& layout = visit.sink;
    visit.batch_count = device::distinct_matrices(operand, job.batch_count);
    layout.data = data;
    operand.matrix = {data, layout.rows, layout.k, layout.row_stride, layout.k_stride};
    operand.batching = {visit.batch_count > 1 ? layout.batch_stride : 0};
    return visit;
  };
  device::visit_operands(
      policy,
      operand_visits<T, packed_layout<T>>{
          {redirect(job.a, how.a, storage.data()), redirect(job.b, how.b, storage.data() + items_of_a)}, predicate});
  return storage;
}

}  // namespace weft::detail::device
