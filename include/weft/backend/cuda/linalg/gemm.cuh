// The matrix product on the GPU. A block computes one tile of the output, while slabs of both operands stream through
// a ring of stages in shared memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <weft/backend/cuda/launch.cuh>
#include <weft/backend/cuda/linalg/fma_tile.cuh>
#include <weft/backend/cuda/linalg/matrix_add.cuh>
#include <weft/backend/cuda/linalg/slab_loader.cuh>
#include <weft/backend/cuda/linalg/split_sums.cuh>
#include <weft/linalg/term.hpp>

namespace weft::detail {
namespace device {

// All measured on an H100 80GB HBM3. The large tile reads only packets, and the small one reads any form.
template <real T>
struct large_gemm_tile {
  static constexpr int tile_rows = 128;
  static constexpr int tile_cols = sizeof(T) == sizeof(float) ? 128 : 64;
  static constexpr int depth = 8;
  static constexpr int stages = 4;
  static constexpr int rows_per_thread = sizeof(T) == sizeof(float) ? 16 : 8;
  static constexpr int cols_per_thread = 8;
  static constexpr int lanes_down = 4;
  static constexpr int threads = 128;
  static constexpr int blocks_per_processor = 2;
};

template <real T>
struct small_gemm_tile {
  static constexpr int tile_rows = 64;
  static constexpr int tile_cols = 64;
  static constexpr int depth = 8;
  static constexpr int stages = 3;
  static constexpr int rows_per_thread = 8;
  static constexpr int cols_per_thread = sizeof(T) == sizeof(float) ? 8 : 4;
  static constexpr int lanes_down = 4;
  static constexpr int threads = sizeof(T) == sizeof(float) ? 64 : 128;
  static constexpr int blocks_per_processor = sizeof(T) == sizeof(float) ? 6 : 3;
};

struct gemm_tuning {
  static constexpr double small_tile_speed = 0.85;  // as a share of the large tile's
  static constexpr double repacking_cost = 70;      // of one element, in multiply-adds
  static constexpr std::int64_t most_repacked_bytes = std::int64_t{2} << 30;
  static constexpr int least_depth_per_split = 64;
};

template <class T, class Tuning>
struct gemm_stage {
  slab<T, Tuning::tile_rows, Tuning::depth> a;
  slab<T, Tuning::tile_cols, Tuning::depth> b;
};

template <real T>
struct gemm_job {
  matrix_ref<const T> a;
  matrix_ref<const T> b_transposed;
  epilogue<T> finish;  // which leads to the first plane, if there are several splits
  depth_splits<T> splits;
  int tiles_down;
  int tiles_across;

  [[nodiscard]] __device__ epilogue<T> finish_of(int split) const {
    epilogue<T> mine = finish.settled();
    mine.out.data += split * splits.partial.items;
    return mine;
  }
};

struct tile_position {
  int down;
  int across;
};

// Tiles are numbered down narrow bands, so that those in progress share their operands in L2.
__device__ inline tile_position banded_position(int tile, int tiles_down, int tiles_across) {
  constexpr int band = 8;
  const int top = tile / tiles_across / band * band;
  const int height = lesser(band, tiles_down - top);
  const int within = tile - top * tiles_across;
  return {top + within % height, within / height};
}

template <cuda_policy Policy, class Tuning, real T, operand_form AForm, operand_form BForm>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_per_processor) gemm_tiles(gemm_job<T> job) {
  constexpr int depth = Tuning::depth;
  constexpr int stages = Tuning::stages;
  using tile_type = fma_tile<T, Tuning>;
  auto* ring = &dynamic_shared<gemm_stage<T, Tuning>>();
  allow_next_kernel();

  const int tiles = job.tiles_down * job.tiles_across;
  const int split = static_cast<int>(blockIdx.x) / tiles;
  const tile_position tile = banded_position(static_cast<int>(blockIdx.x) % tiles, job.tiles_down, job.tiles_across);
  const std::int64_t first_row = std::int64_t{tile.down} * Tuning::tile_rows;
  const std::int64_t first_col = std::int64_t{tile.across} * Tuning::tile_cols;
  const std::int64_t first_step = split * job.splits.depth;
  const std::int64_t steps = lesser(job.splits.depth, job.a.cols - first_step);
  const int slabs = job.finish.scale().hides() ? 0 : static_cast<int>(ceil_div(steps, depth));
  slab_loader<T, Tuning::tile_rows, depth, Tuning::threads, AForm> a(job.a, first_row, first_step);
  slab_loader<T, Tuning::tile_cols, depth, Tuning::threads, BForm> b(job.b_transposed, first_col, first_step);

  // The ragged slab goes first, so the main loop never checks the depth.
  const int ragged = static_cast<int>((steps - 1) % depth) + 1;
  a.load_partial(ring[0].a, ragged);
  b.load_partial(ring[0].b, ragged);
  commit_copies();
  const auto load_slab = [&](int index, int stage) {
    a.load(ring[stage].a, index < slabs);
    b.load(ring[stage].b, index < slabs);
    commit_copies();
  };
#pragma unroll 1
  for (int stage = 1; stage < stages - 1; ++stage) load_slab(stage, stage);
  await_copies<stages - 2>();
  __syncthreads();

  // Each step's factors are read while the step before it is multiplied.
  tile_type sums;
  int stage = 0;
  int free_stage = stages - 1;
  auto factors = tile_type::read_factors(ring[0].a[0], ring[0].b[0]);
#pragma unroll 1
  for (int index = 0; index < slabs; ++index) {
    load_slab(index + stages - 1, free_stage);
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      if (step == depth - 1) {
        await_copies<stages - 2>();
        __syncthreads();  // the next slab has arrived, and nobody reads this one any more
        free_stage = stage;
        stage = stage == stages - 1 ? 0 : stage + 1;
      }
      const auto next = tile_type::read_factors(ring[stage].a[(step + 1) % depth], ring[stage].b[(step + 1) % depth]);
      sums.add_product(factors);
      factors = next;
    }
  }
  sums.store(job.finish_of(split), first_row, first_col);
}

template <class Tuning, real T>
std::int64_t tile_count(matrix_ref<T> out) {
  return ceil_div(out.rows, Tuning::tile_rows) * ceil_div(out.cols, Tuning::tile_cols);
}

template <class Tuning, operand_form AForm, operand_form BForm, cuda_policy Policy, real T>
void launch_gemm(const Policy& policy, matrix_ref<const T> a, matrix_ref<const T> b_transposed, epilogue<T> finish) {
  const std::int64_t tiles = tile_count<Tuning>(finish.out);
  const auto down = static_cast<int>(ceil_div(a.rows, Tuning::tile_rows));
  const std::int64_t wanted_splits =
      std::min(processor_count() * Tuning::blocks_per_processor / tiles, a.cols / gemm_tuning::least_depth_per_split);
  const split_request request{finish.out.size(), a.cols, wanted_splits, Tuning::depth};
  device::with_split_sums<T>(policy, request, finish, [&](const depth_splits<T>& splits) {
    const matrix_ref<T> plane{splits.partial.data, finish.out.rows, finish.out.cols, finish.out.cols, 1};
    const epilogue<T> into_plane{{}, {}, term<T>::nothing(), plane};
    launch(policy, gemm_tiles<Policy, Tuning, T, AForm, BForm>,
           {tiles * splits.count, Tuning::threads, Tuning::stages * sizeof(gemm_stage<T, Tuning>)},
           gemm_job<T>{a, b_transposed, splits.count > 1 ? into_plane : finish, splits, down,
                       static_cast<int>(tiles / down)});
  });
}

template <real T>
bool is_in_packets(matrix_ref<const T> operand) {
  return has_aligned_rows(operand.transposed()) && operand.rows % items_per_access(sizeof(T)) == 0;
}

// Points `operand` at a copy in packets, unless the tile can read it as it is. Returns the copy's storage.
template <cuda_policy Policy, real T>
auto repack(const Policy& policy, matrix_ref<const T>& operand, bool needs_packets) {
  const bool usable = needs_packets ? is_in_packets(operand) : operand.row_stride == 1 || operand.col_stride == 1;
  const std::int64_t pitch = round_up(operand.rows, warp_size);
  auto storage = detail::scratch<T>(policy, usable ? 0 : pitch * operand.cols);
  if (!usable) {
    const matrix_ref<T> steps{storage.data(), operand.cols, operand.rows, pitch, 1};
    detail::matrix_add(policy, matrix_sum<T>{{operand.transposed(), {}}, term<T>::nothing(), steps});
    operand = steps.transposed();
  }
  return storage;
}

// Large tiles are faster, unless they overhang the matrix, leave processors idle, or need too much repacking.
template <real T>
bool large_tiles_pay(matrix_ref<const T> a, matrix_ref<const T> b_transposed, matrix_ref<T> out) {
  const std::int64_t processors = processor_count();
  const auto busiest_processor = [&]<class Tuning>(Tuning /*tile*/) {
    return static_cast<double>(ceil_div(tile_count<Tuning>(out), processors) * Tuning::tile_rows * Tuning::tile_cols);
  };
  double large_cost = busiest_processor(large_gemm_tile<T>{});
  for (const matrix_ref<const T>& operand : {a, b_transposed}) {
    if (is_in_packets(operand)) continue;
    if (operand.rows * operand.cols > gemm_tuning::most_repacked_bytes / std::int64_t{sizeof(T)}) return false;
    large_cost += gemm_tuning::repacking_cost * static_cast<double>(operand.rows) / static_cast<double>(processors);
  }
  return tile_count<large_gemm_tile<T>>(out) > processors &&
         large_cost * gemm_tuning::small_tile_speed <= busiest_processor(small_gemm_tile<T>{});
}

}  // namespace device

// finish(a * b). The output runs along its rows.
template <cuda_policy Policy, real T>
void gemm(const Policy& policy, matrix_ref<const T> a, matrix_ref<const T> b, epilogue<T> finish) {
  using enum device::operand_form;
  using Small = device::small_gemm_tile<T>;
  matrix_ref<const T> b_transposed = b.transposed();
  const bool large = device::large_tiles_pay(a, b_transposed, finish.out);
  const auto a_storage = device::repack(policy, a, large);
  const auto b_storage = device::repack(policy, b_transposed, large);

  if (large) {
    device::launch_gemm<device::large_gemm_tile<T>, packets, packets>(policy, a, b_transposed, finish);
  } else if (a.row_stride == 1 && b_transposed.row_stride == 1) {
    device::launch_gemm<Small, along_lines, along_lines>(policy, a, b_transposed, finish);
  } else if (a.row_stride == 1) {
    device::launch_gemm<Small, along_lines, along_depth>(policy, a, b_transposed, finish);
  } else if (b_transposed.row_stride == 1) {
    device::launch_gemm<Small, along_depth, along_lines>(policy, a, b_transposed, finish);
  } else {
    device::launch_gemm<Small, along_depth, along_depth>(policy, a, b_transposed, finish);
  }
}

}  // namespace weft::detail
