// Copies a product's operands into the layout that a kernel needs. That is O(n^2) work, which keeps the O(n^3) work on
// the fast path.
#pragma once

#include <cstdint>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/gemm/launch_predicate.cuh>
#include <weft/detail/cuda/matrix/square_tile.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail::device {

// Each square of the operand goes to `sink(member, top, left, tile)`, padded with zeros.
template <class T, class Sink>
struct operand_visit {
  factor<T> from;
  std::int64_t members;  // none, if this operand is left out
  bool along_depth;      // whether a tile's rows are lines, or else steps
  Sink sink;

  [[nodiscard]] __host__ __device__ std::int64_t tiles_along(std::int64_t size) const {
    return ceil_div(size, square_tile<T>::side);
  }
  [[nodiscard]] __host__ __device__ std::int64_t blocks() const {
    return members * tiles_along(from.matrix.rows) * tiles_along(from.matrix.cols);
  }
};

template <class T, class Sink>
struct operand_visits {
  operand_visit<T, Sink> both[2];
  gate entry;
};

template <cuda_policy Policy, class T, class Sink>
__global__ void __launch_bounds__(square_tile<T>::threads)
    visit_tiles(const __grid_constant__ operand_visits<T, Sink> visits) {
  using Tile = square_tile<T>;
  const auto first_blocks = static_cast<unsigned>(visits.both[0].blocks());
  const operand_visit<T, Sink>& visit = visits.both[blockIdx.x < first_blocks ? 0 : 1];
  const unsigned index = blockIdx.x - (blockIdx.x < first_blocks ? 0 : first_blocks);
  const matrix_ref<const T> shape = visit.along_depth ? visit.from.matrix : visit.from.matrix.transposed();
  const auto across = static_cast<unsigned>(visit.tiles_along(shape.cols));
  const auto down = static_cast<unsigned>(visit.tiles_along(shape.rows));
  const std::int64_t member = index / across / down;
  const std::int64_t top = std::int64_t{index / across % down} * Tile::side;
  const std::int64_t left = std::int64_t{index % across} * Tile::side;
  allow_next_kernel();
  await_previous_kernel();
  if (!visits.entry.is_open()) return;

  const matrix_ref<const T> matrix = visit.from.others.member(shape, member);
  Tile tile;
  tile.fetch(matrix, top, left);
  tile.put_in_order(matrix);
  Sink(visit.sink)(member, top, left, tile);
}

template <cuda_policy Policy, class T, class Sink>
void visit_operands(const Policy& policy, const operand_visits<T, Sink>& visits) {
  device::launch(policy, visit_tiles<Policy, T, Sink>,
                 {.blocks = visits.both[0].blocks() + visits.both[1].blocks(),
                  .threads = square_tile<T>::threads,
                  .dependent_launch = true},
                 visits);
}

template <class T>
std::int64_t distinct_members(const factor<T>& operand, std::int64_t members) {
  return operand.is_shared() ? 1 : members;
}

enum class packing : std::uint8_t {
  none,
  along_depth,
  along_lines,
  in_pairs,  // along the lines, with each two steps side by side
};

// Where the elements of a packed operand go. Lines start on a cache line.
template <class T>
struct packed_layout {
  T* data = nullptr;
  std::int64_t lines = 0;
  std::int64_t depth = 0;
  std::int64_t line_stride = 0;
  std::int64_t step_stride = 0;  // from one pair to the next, if there are pairs
  std::int64_t member_stride = 0;
  int pairs = 0;
  bool along_depth = false;

  packed_layout(matrix_ref<const T> operand, packing how)
      : lines(operand.rows),
        depth(operand.cols),
        pairs(how == packing::in_pairs ? 1 : 0),
        along_depth(how == packing::along_depth) {
    const auto pitch = [](std::int64_t items) {
      return round_up(items, (items * sizeof(T) < 128 ? widest_access : 128) / sizeof(T));
    };
    depth = round_up(depth, 1 << pairs);
    line_stride = how == packing::along_depth ? pitch(depth) : 1 << pairs;
    step_stride = how == packing::along_depth ? 1 : pitch(lines << pairs);
    member_stride = how == packing::none          ? 0
                    : how == packing::along_depth ? lines * line_stride
                                                  : (depth >> pairs) * step_stride;
  }

  // A thread's rows are all even or all odd.
  __device__ void operator()(std::int64_t member, std::int64_t top, std::int64_t left,
                             const square_tile<T>& tile) const {
    const std::int64_t per_step = step_stride >> pairs;
    T* first = data + member * member_stride + (tile.row_of(0) & pairs) * (1 - per_step);
    const std::int64_t in_packets = round_up(lines, items_per_access(sizeof(T)) >> pairs);  // as a kernel reads them
    const matrix_ref<T> all{first, along_depth ? lines : in_packets, depth, line_stride, per_step};
    tile.visit(along_depth ? all : all.transposed(), top, left, [&](int k, T& element) { element = tile.items[k]; });
  }
};

// Points the job's operands at packed copies, and returns the storage of those.
template <cuda_policy Policy, class T, class Output>
auto pack(const Policy& policy, product_job<T, Output>& job, packing for_a, packing for_b, gate entry) {
  const auto visit_of = [&](const factor<T>& operand, packing how) {
    return operand_visit<T, packed_layout<T>>{operand,
                                              how == packing::none ? 0 : device::distinct_members(operand, job.members),
                                              how == packing::along_depth,
                                              {operand.matrix, how}};
  };
  operand_visits<T, packed_layout<T>> visits{{visit_of(job.a, for_a), visit_of(job.b, for_b)}, entry};
  const auto size_of = [](const auto& visit) { return round_up(visit.members * visit.sink.member_stride, 128); };
  auto storage = detail::scratch<T>(policy, size_of(visits.both[0]) + size_of(visits.both[1]));
  const auto redirect = [](factor<T>& operand, auto& visit, T* data) {
    if (visit.members == 0) return;
    packed_layout<T>& layout = visit.sink;
    layout.data = data;
    operand.matrix = {data, layout.lines, layout.depth, layout.line_stride, layout.step_stride};
    operand.others = {visit.members > 1 ? layout.member_stride : 0};
  };
  redirect(job.a, visits.both[0], storage.data());
  redirect(job.b, visits.both[1], storage.data() + size_of(visits.both[0]));
  device::visit_operands(policy, visits);
  return storage;
}

}  // namespace weft::detail::device
