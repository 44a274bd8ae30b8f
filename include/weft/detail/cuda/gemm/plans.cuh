// A *plan* holds every choice for one GEMM: the tile or the slices, the split-K and the packing, and their cost. Making
// one allocates and launches nothing. Its `scratch_bytes(job)` and `run(policy, job)` both follow those choices, so the
// two always agree.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/gemm/direct_gemm.cuh>
#include <weft/detail/cuda/gemm/outer_products.cuh>
#include <weft/detail/cuda/gemm/pack.cuh>
#include <weft/detail/cuda/gemm/small_gemm.cuh>
#include <weft/detail/cuda/gemm/tiles.cuh>

namespace weft::detail::device {

// The driver takes a millisecond to report the GPU's clocks, which would double the time of a program's first product
// if that is small. A small product moves too few bytes for the exact bandwidth to matter, so it gets an estimate.
template <cuda_policy Policy>
gemm_cost_model cost_model_for(const gemm_problem& problem) {
  using tuning = typename tuning_for<Policy>::gemm_costs;
  const device_description& gpu = current_description();
  const double elements = static_cast<double>(problem.batch_count) *
                          static_cast<double>(problem.rows * problem.cols + (problem.rows + problem.cols) * problem.k);
  const bool is_small = elements <= static_cast<double>(tuning::max_small_elements_per_sm * gpu.sm_count);
  return {tuning{}, gpu, is_small ? tuning::estimated_bytes_per_sm_cycle * gpu.sm_count : current_bytes_per_cycle()};
}

// The work of a kernel that reads straight from global memory.
struct untiled_work {
  std::int64_t squares;  // of one matrix; each is one thread's, or one for each slice
  int k_per_step;
  bool is_k_major;  // the larger operand
  bool loads_by_element;
  int threads;
  int blocks_per_sm;
  int max_slices;  // 0 if the kernel cannot do this work
  bool may_split;
  math_unit unit;
  bool is_other_mn_major = false;  // the smaller operand
  int element_passes = 0;          // over the output and the addend, that are not coalesced
  int min_slices = 1;
  int own_runs = 0;  // if the kernel has no slices, and counts them itself
  // A block that reads only part of each sector waits for L2 to send the rest too.
  int squares_per_sector = 1;
  int runs_per_unused_sector = 0;

  [[nodiscard]] gemm_candidate candidate(const gemm_cost_model& model, const gemm_problem& problem,
                                         const untiled_costs& costs, int slices) const {
    // `runs` counts the places, far apart, at which one load of a warp reads each operand.
    const int squares_side_by_side = group_size_for(is_k_major ? 1 : squares, min(warp_size, threads / slices));
    const int slices_in_warp = min(slices, warp_size / squares_side_by_side);
    const auto in_sector = static_cast<double>(min<std::int64_t>(squares, squares_per_sector));
    const double unused = is_k_major ? 0 : max(1 - squares_side_by_side / in_sector, 0.0);
    const double runs = own_runs > 0 ? own_runs
                                     : (is_k_major ? warp_size / slices_in_warp : slices_in_warp) +
                                           (is_other_mn_major ? slices_in_warp : 0) +
                                           runs_per_unused_sector * unused * slices_in_warp;
    const double per_step = loads_by_element ? 1 + costs.slow_load_penalty : 1;
    return {
        .blocks = ceil_div(problem.batch_count * squares, threads / slices),
        .steps = ceil_div(problem.k, k_per_step * slices),
        .blocks_per_sm = blocks_per_sm,
        .may_split = may_split && (slices == 8 || slices == warp_size || slices == threads),  // a few are enough to try
        .busy_cycles = per_step * costs.busy_cycles * model.slowdown(unit) + runs * costs.run_cycles,
        .lone_cycles = per_step * costs.lone_cycles,
        .fixed_cycles = costs.fixed_cycles,
        .block_cycles = costs.block_cycles + std::countr_zero(static_cast<unsigned>(slices)) * costs.slice_cycles +
                        element_passes * costs.store_cycles / slices};
  }

  [[nodiscard]] gemm_choice choose(const gemm_cost_model& model, const gemm_problem& problem,
                                   const untiled_costs& costs) const {
    gemm_choice best;
    for (int slices = min_slices; slices <= max_slices; slices *= 2) {
      const gemm_candidate kernel = candidate(model, problem, costs, slices);
      best.keep_faster(slices, model.choose_splits(problem, kernel));
      if (kernel.steps <= 1) break;
    }
    return best;
  }
};

template <class Job>
bool is_smaller_mn_major(const Job& job) {
  return (job.rows() > job.cols() ? job.b : job.a).matrix.col_stride != 1;
}

template <cuda_policy Policy>
struct small_plan {
  gemm_choice choice;

  template <class T, class Output>
  small_plan(const gemm_cost_model& model, const product_job<T, Output>& job)
      : choice(work_of(job).choose(model, device::problem_of(job), gemm_section<Policy, T>::small)) {}

  template <class T, class Output>
  static untiled_work work_of(const product_job<T, Output>& job) {
    using Tuning = typename tuning_for<Policy>::small_sums;
    const bool is_small = shape_of(job).sums() <= Tuning::max_products / max<std::int64_t>(job.k(), 1);
    return {.squares = job.rows() * job.cols(),
            .k_per_step = Tuning::terms_in_flight,
            .is_k_major = device::is_mostly_k_major(job),
            .loads_by_element = false,
            .threads = Tuning::threads,
            .blocks_per_sm = Tuning::blocks_per_sm,
            .max_slices = is_small ? Tuning::threads : 0,
            .may_split = false,
            .unit = math_unit_of<T, core_kind::fma>,
            .is_other_mn_major = device::is_smaller_mn_major(job),
            .squares_per_sector = 32 / sizeof(T),
            .runs_per_unused_sector = Tuning::runs_per_unused_sector};
  }

  template <class Job>
  static std::int64_t scratch_bytes(const Job& /*job*/) {
    return 0;
  }

  template <class T, class Output>
  void run(const Policy& policy, const product_job<T, Output>& job) const {
    device::launch_small_sums(policy, small_gemm<T, Output>{job}, shape_of(job), choice.variant);
  }

 private:
  template <class Job>
  static small_sums_shape shape_of(const Job& job) {
    return {job.batch_count, job.rows(), job.cols(), job.k(), device::is_mostly_k_major(job)};
  }
};

template <cuda_policy Policy>
struct outer_products_plan {
  gemm_choice choice;

  template <class T, class Output>
  outer_products_plan(const gemm_cost_model& model, const product_job<T, Output>& job)
      : choice(work_of(job).choose(model, device::problem_of(job), gemm_section<Policy, T>::outer_products)) {}

  template <class T, class Output>
  static untiled_work work_of(const product_job<T, Output>& job) {
    using Config = outer_products_config<Policy, Output>;
    const std::int64_t threads_per_matrix = Config::rows_apart(job.rows()) * job.cols();
    const std::int64_t max_threads =
        device::problem_of(job).is_triangle ? Config::max_triangle_threads_per_sm * sm_count() : Config::max_threads;
    const bool fits = job.k() <= Config::max_k && job.batch_count * threads_per_matrix <= max_threads;
    const auto runs_in = [](const gemm_operand<T>& operand, std::int64_t rows) {
      constexpr std::int64_t per_line = 128 / sizeof(T);
      return static_cast<int>(ceil_div(rows * clamp<std::int64_t>(operand.matrix.row_stride, 1, per_line), per_line));
    };
    return {.squares = threads_per_matrix,
            .k_per_step = Config::k_per_step,
            .is_k_major = false,
            .loads_by_element = false,
            .threads = Config::threads,
            .blocks_per_sm = Config::blocks_per_sm,
            .max_slices = fits ? 1 : 0,
            .may_split = false,
            .unit = math_unit_of<T, core_kind::fma>,
            .own_runs = Config::rows * runs_in(job.a, ceil_div(warp_size, job.cols())) +
                        runs_in(job.b, min<std::int64_t>(job.cols(), warp_size))};
  }

  template <class Job>
  static std::int64_t scratch_bytes(const Job& /*job*/) {
    return 0;
  }

  template <class Job>
  static void run(const Policy& policy, const Job& job) {
    device::launch_outer_products(policy, job);
  }
};

template <cuda_policy Policy>
struct direct_plan {
  gemm_choice choice;

  template <class T, class Output>
  direct_plan(const gemm_cost_model& model, const product_job<T, Output>& job)
      : choice(work_of(job).choose(model, device::problem_of(job),
                                   gemm_section<Policy, T, product_job<T, Output>::is_ordinary>::direct)) {}

  template <class T, class Output>
  static untiled_work work_of(const product_job<T, Output>& job) {
    using Config = direct_gemm_config<Policy, Output>;
    const auto has_packets = [](matrix_ref<const T> operand) {
      const matrix_ref<const T> stored = operand.col_stride == 1 ? operand : operand.transposed();
      return device::has_rows_in_packets<Config::size>(stored) && stored.cols >= Config::size;
    };
    // Threads that each read a part of a sector rely on L1 to keep the rest, and a full SM's threads overflow it.
    constexpr int sector_items = 32 / sizeof(T);
    const bool splits_sectors = Config::divides_k && sector_items > Config::size && job.k() >= 2 * sector_items &&
                                device::is_mostly_k_major(job);
    const bool stores_packets = job.rows() >= Config::size && job.cols() % Config::size == 0 &&
                                device::has_rows_in_packets<Config::size>(job.output.finish.out);
    return {.squares = ceil_div(job.rows(), Config::size) * ceil_div(job.cols(), Config::size),
            .k_per_step = Config::size,
            .is_k_major = device::is_mostly_k_major(job),
            .loads_by_element = job.k() < Config::size || !has_packets(job.a.matrix) || !has_packets(job.b.matrix),
            .threads = Config::threads,
            .blocks_per_sm = Config::tuning::blocks_per_sm,
            .max_slices = Config::divides_k ? Config::threads : 1,
            .may_split = Config::divides_k,
            .unit = math_unit_of<T, core_kind::fma>,
            .is_other_mn_major = device::is_smaller_mn_major(job),
            .element_passes = stores_packets                       ? 0
                              : job.output.finish.addend.is_zero() ? 1
                                                                   : 2,
            .min_slices = splits_sectors ? sector_items / Config::size : 1};
  }

  template <class Job>
  [[nodiscard]] std::int64_t scratch_bytes(const Job& job) const {
    if constexpr (direct_gemm_config<Policy, decltype(job.output)>::divides_k) {
      return device::split_k_scratch_bytes(job, choice.splits);
    } else {
      return 0;
    }
  }

  template <class Job>
  void run(const Policy& policy, const Job& job) const {
    device::launch_direct_gemm(policy, job, choice.variant, choice.splits);
  }
};

struct tiled_plan {
  gemm_choice choice;
  operand_packing packings;

  // The packed copies and the partial sums are alive at the same time.
  template <class Job>
  [[nodiscard]] std::int64_t scratch_bytes(const Job& job) const {
    return device::packing_scratch_bytes(job, packings) + device::split_k_scratch_bytes(job, choice.splits);
  }
};

template <class Job>
double packed_bytes(const Job& job, operand_packing how) {
  return (how.a == packing::none ? 0 : device::distinct_bytes(job.a, job.batch_count)) +
         (how.b == packing::none ? 0 : device::distinct_bytes(job.b, job.batch_count));
}

// Whether the multistage kernel can load the operand in packets, if any pointers of the batch are aligned.
template <class Tile, class T>
bool has_packets_for(const gemm_operand<T>& operand) {
  const bool stays_k_major = Tile::kind == core_kind::tensor && operand.matrix.col_stride == 1;
  return device::has_mn_major_packets(stays_k_major ? operand.matrix.transposed() : operand.matrix) &&
         device::spans_whole_packets<T>(operand.batching.stride);
}

// Pairs take four times as many instructions as packets, but unlike single halves they are asynchronous.
template <class Tile, class T>
double share_of_slow_loads(const gemm_operand<T>& operand) {
  const matrix_ref<const T> along_lines = operand.matrix.col_stride == 1 ? operand.matrix.transposed() : operand.matrix;
  const bool has_pairs = short_float<T> && Tile::has_spare_registers && device::has_mn_major_pairs(along_lines) &&
                         operand.batching.stride % 2 == 0;
  return device::has_packets_for<Tile>(operand) ? 0 : has_pairs ? 0.25 : 1;
}

template <class Tile, class T>
packing packing_for(const gemm_operand<T>& operand) {
  const bool is_ready =
      !Tile::needs_packets || (device::has_packets_for<Tile>(operand) && operand.batching.pointers == nullptr);
  return is_ready ? packing::none : packing::mn_major;
}

// The multistage kernel. Only some of its tiles need packing, so the choice of a tile counts the time of that.
template <cuda_policy Policy, class Tiles>
struct multistage_plan : tiled_plan {
  template <class T, class Output>
  multistage_plan(const gemm_cost_model& model, const product_job<T, Output>& job) {
    choice = Tiles::choose(model, device::problem_of(job), [&](auto tile) { return loads_of(tile, job); });
    Tiles::visit(choice.variant, [&]<class Tile>(Tile /*tile*/) {
      packings = {device::packing_for<Tile>(job.a), device::packing_for<Tile>(job.b)};
    });
  }

  template <class Tile, class Job>
  static operand_loads loads_of(Tile /*tile*/, const Job& job) {
    if constexpr (Tile::needs_packets) {
      const double bytes =
          device::packed_bytes(job, {device::packing_for<Tile>(job.a), device::packing_for<Tile>(job.b)});
      // A group may start at any row, and an MN-major packet may not.
      const bool misaligns_groups =
          decltype(job.output)::is_grouped && device::packing_for<Tile>(job.a) != packing::none;
      return {.packed_bytes = bytes,
              .are_possible = bytes <= tuning_for<Policy>::gemm::max_optional_packing_bytes && !misaligns_groups};
    } else {
      const double rows =
          Tile::rows * device::share_of_slow_loads<Tile>(job.a) + Tile::cols * device::share_of_slow_loads<Tile>(job.b);
      return {.share_of_slow_loads = rows / (Tile::rows + Tile::cols)};
    }
  }

  template <class Job>
  void run(const Policy& policy, Job job, launch_predicate predicate = {}) const {
    Tiles::visit(choice.variant, [&]<class Tile>(Tile /*tile*/) {
      if constexpr (Tile::needs_packets) {
        const auto packed = device::pack(policy, job, packings, predicate);
        device::launch_multistage_gemm<Tile>(policy, job, choice.splits, predicate);
      } else {
        device::launch_multistage_gemm<Tile>(policy, job, choice.splits, predicate);
      }
    });
  }
};

// The same job, on operands whose rows are K-major quads.
template <byte_operand T, class Output>
product_job<byte_quad<T>, Output> as_quads(const product_job<T, Output>& job) {
  const auto quads_of = [](const gemm_operand<T>& operand) {
    const matrix_ref<const T>& bytes = operand.matrix;
    return gemm_operand<byte_quad<T>>{{reinterpret_cast<const byte_quad<T>*>(bytes.data), bytes.rows,
                                       ceil_div(bytes.cols, 4), bytes.row_stride / 4, 1},
                                      false,
                                      operand.scales,
                                      {operand.batching.stride / 4}};
  };
  return {quads_of(job.a), quads_of(job.b), job.output, job.batch_count};
}

// The multistage kernel on bytes, which mma.sync takes four at a time along k. Other operands are packed.
template <cuda_policy Policy, class Tiles>
struct quad_plan : tiled_plan {
  template <class Job>
  quad_plan(const gemm_cost_model& model, const Job& job) : tiled_plan{{}, {packing_of(job.a), packing_of(job.b)}} {
    choice = Tiles::choose(model, problem_in_quads(job), [&](auto tile) { return loads_of(tile, job); });
  }

  template <class Job>
  static gemm_problem problem_in_quads(const Job& job) {
    gemm_problem problem = device::problem_of(job);
    problem.k = ceil_div(problem.k, 4);
    return problem;
  }

  template <class Tile, class Job>
  static operand_loads loads_of(Tile /*tile*/, const Job& job) {
    return {.packed_bytes = device::packed_bytes(job, {packing_of(job.a), packing_of(job.b)})};
  }

  template <class T>
  static packing packing_of(const gemm_operand<T>& operand) {
    const matrix_ref<const T>& bytes = operand.matrix;
    const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(bytes.data));
    const bool has_quads = bytes.col_stride == 1 && operand.batching.pointers == nullptr &&
                           (address | bytes.cols | bytes.row_stride | operand.batching.stride) % 4 == 0;
    return has_quads ? packing::none : packing::k_major;
  }

  template <class Job>
  void run(const Policy& policy, Job job) const {
    const auto packed = device::pack(policy, job, packings, {});
    Tiles::visit(choice.variant, [&]<class Tile>(Tile /*tile*/) {
      device::launch_multistage_gemm<Tile>(policy, device::as_quads(job), choice.splits, {});
    });
  }
};

// Whether the sm90 kernel can run with each of these tiles: on this GPU, in this build, and for a problem of this size.
template <cuda_policy Policy, class Output, class... Tiles>
bool can_run_sm90_gemm(tile_list<Tiles...> /*tiles*/, const gemm_problem& problem) {
  const auto shared_bytes = static_cast<std::size_t>(shared_limit());
  return fits_tma_coordinates(problem.rows * (problem.has_groups ? problem.batch_count : 1), problem.cols, problem.k,
                              problem.batch_count) &&
         ((sizeof(typename Tiles::shared) <= shared_bytes) && ...) &&
         (was_compiled_with_wgmma<Policy, Tiles, Output>() && ...);
}

// Wide clusters read less, but use fewer SMs, so the cost model compares the best of each limit.
inline constexpr int max_cluster_sizes[] = {2, 4};

// The sm90 kernel, on a half type, on bytes or on float as TF32. It requires `can_run_sm90_gemm`.
template <class Tiles>
struct sm90_plan : tiled_plan {
  cluster_shape cluster;

  template <class Job>
  sm90_plan(const gemm_cost_model& model, const Job& job) : tiled_plan{{}, {packing_of(job.a), packing_of(job.b)}} {
    for (const int max_cluster : max_cluster_sizes) {
      const auto loads = [&](auto tile) { return loads_of(tile, job, max_cluster); };
      const gemm_choice found = Tiles::choose(model, device::problem_of(job), loads);
      if (found.cycles >= choice.cycles) continue;
      choice = found;
      Tiles::visit(choice.variant, [&](auto tile) { cluster = loads(tile).cluster; });
    }
  }

  template <class T>
  static packing packing_of(const gemm_operand<T>& operand) {
    if (device::can_load_by_tma(operand)) return packing::none;
    return short_float<T> && !operand.matrix.is_row_major() ? packing::mn_major : packing::k_major;
  }

  // A line counts twice if it straddles two cache lines.
  template <class T>
  static int load_weight(const gemm_operand<T>& operand, int tile_rows) {
    const matrix_ref<const T>& matrix = operand.matrix;
    const bool is_k_major = matrix.col_stride == 1;
    const auto lines = min<std::int64_t>(round_up(matrix.rows, is_k_major ? 8 : tma_tile_rows), tile_rows);
    const bool straddles = (is_k_major ? matrix.row_stride : matrix.col_stride) * sizeof(T) % tma_row_bytes != 0;
    return static_cast<int>(straddles ? 2 * lines : lines);
  }

  template <class Tile, class Job>
  static operand_loads loads_of(Tile /*tile*/, const Job& job, int max_cluster) {
    const load_weights weights{load_weight(job.a, Tile::rows), load_weight(job.b, Tile::cols)};
    const cluster_shape cluster = device::cluster_for<Tile>(device::problem_of(job), max_cluster, weights);
    return {.packed_bytes = device::packed_bytes(job, {packing_of(job.a), packing_of(job.b)}),
            .share_of_slow_loads = weights.in(cluster) / (2.0 * (Tile::rows + Tile::cols)),
            .cluster = cluster,
            .are_possible = max_cluster == 2 || cluster.size() > 2};
  }

  template <cuda_policy Policy, class Job>
  void run(const Policy& policy, Job job) const {
    const auto packed = device::pack(policy, job, packings, {});
    Tiles::visit(choice.variant, [&]<class Tile>(Tile /*tile*/) {
      device::launch_sm90_gemm<Tile>(policy, job, choice.splits, cluster, {});
    });
  }
};

}  // namespace weft::detail::device
