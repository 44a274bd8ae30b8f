// `precision::split` for double and complex numbers, on int8 tensor cores, after Ozaki, Uchino and Imamura's second
// scheme. The operands are scaled and rounded to integers. Their exact product is then computed modulo each of several
// small numbers, and rebuilt from those residues. If the integers would lose accuracy, the launch predicate lets the
// `ieee` kernels run instead.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <weft/detail/cuda/gemm/plans.cuh>
#include <weft/detail/cuda/gemm/residues.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail::device {

// The sides of the largest block of a product whose residues fit in `max_bytes`.
struct residue_block {
  static constexpr std::int64_t granule = 256;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t k;

  [[nodiscard]] std::int64_t bytes_per_plane() const { return (rows + cols) * k + rows * cols; }

  static residue_block fitting(const gemm_problem& problem, int planes, std::int64_t max_bytes) {
    const auto even_part = [](std::int64_t side, std::int64_t most) {
      return round_up(ceil_div(side, ceil_div(side, most)), granule);
    };
    constexpr std::int64_t most = residue_output::max_k;
    residue_block block{even_part(problem.rows, most), even_part(problem.cols, most), even_part(problem.k, most)};
    while (planes * block.bytes_per_plane() > max_bytes) {
      const std::int64_t longest = max(block.rows, block.cols, block.k);
      if (longest == granule) break;
      if (longest == block.cols) {
        block.cols = even_part(problem.cols, longest - granule);
      } else if (longest == block.rows) {
        block.rows = even_part(problem.rows, longest - granule);
      } else {
        block.k = even_part(problem.k, longest - granule);
      }
    }
    return block;
  }
};

template <cuda_policy Policy, class T, class Output>
class modular_split_plan {
  using Job = product_job<T, Output>;
  using Tuning = typename tuning_for<Policy>::modular_split;
  using Moduli = moduli_for<T>;
  using Profiles = operand_profiles<T>;
  using profile = typename Profiles::profile;
  using Sm90Tile = sm90_tile<summed_int8, sm90_table::sm90_gemm_int8, 0>;
  using QuadTile = multistage_tile<byte_quad<summed_int8>, core_kind::tensor, gemm_section<Policy, summed_int8>, 0>;

 public:
  modular_split_plan(const gemm_cost_model& model, const Job& job, std::int64_t max_bytes = Tuning::max_scratch_bytes)
      : fallback_(model, job),
        block_(residue_block::fitting(device::problem_of(job), Moduli::planes, max_bytes)),
        rows_of_a_(device::distinct_matrices(job.a, job.batch_count) * job.rows()),
        rows_(rows_of_a_ + device::distinct_matrices(job.b, job.batch_count) * job.cols()) {
    if constexpr (may_have_wgmma<Policy>)
      uses_wgmma_ = device::can_run_sm90_gemm<Policy, residue_output>(tile_list<Sm90Tile>{}, {});
    const double ieee_cycles =
        fallback_.choice.cycles * (std::same_as<real_t<T>, double> ? Tuning::double_throttling : 1);
    // A longer sum would overflow a count.
    pays_ = job.k() >= min_k_for_split_precision && job.k() <= INT32_MAX &&
            cycles(model, device::problem_of(job)) < ieee_cycles;
  }

  [[nodiscard]] bool pays() const { return pays_; }

  // The fallback uses the residues' scratch after them.
  [[nodiscard]] std::int64_t scratch_bytes(const Job& job) const {
    return detail::reserved_bytes<std::uint64_t>(profile_words()) +
           max(detail::reserved_bytes<summed_int8>(Moduli::planes * block_.bytes_per_plane()),
               fallback_.scratch_bytes(job));
  }

  void run(const Policy& policy, const Job& job) const {
    detail::with_reserved_scratch(policy, scratch_bytes(job), [&](const Policy& supplied) {
      const auto words = device::zeroed_scratch(supplied, profile_words());
      auto* const verdict = reinterpret_cast<split_verdict*>(words.data());
      auto* const rows = reinterpret_cast<profile*>(words.data() + 1);
      const int max_log_norm = Profiles::max_log_norm_for(job.k());
      const std::array profiles{Profiles{rows, job.rows(), job.a.is_shared(), max_log_norm},
                                Profiles{rows + rows_of_a_, job.cols(), job.b.is_shared(), max_log_norm}};
      decide(supplied, job, profiles, verdict);
      multiply(supplied, job, profiles, {&verdict->is_accurate, true});
      fallback_.run(supplied, job, {&verdict->is_accurate, false});
    });
  }

 private:
  [[nodiscard]] std::int64_t profile_words() const { return 1 + ceil_div(rows_ * std::int64_t{sizeof(profile)}, 8); }

  [[nodiscard]] double cycles(const gemm_cost_model& model, const gemm_problem& problem) const {
    const auto blocks_in = [](std::int64_t side, std::int64_t size) {
      return static_cast<double>(ceil_div(side, size));
    };
    const double down = blocks_in(problem.rows, block_.rows);
    const double across = blocks_in(problem.cols, block_.cols);
    const double deep = blocks_in(problem.k, block_.k);
    const auto k = static_cast<double>(problem.k);
    const double share = problem.is_triangle ? 0.5 + 1 / (2 * blocks_in(problem.rows, Sm90Tile::cols)) : 1;
    const double tiles =
        blocks_in(block_.rows, Sm90Tile::rows) * blocks_in(block_.cols, Sm90Tile::cols) * Moduli::planes;
    const double waves = down * across * std::ceil(share * tiles / static_cast<double>(model.sm_count()));
    const double per_product = (uses_wgmma_ ? Tuning::wgmma_cycles_per_product : Tuning::mma_cycles_per_product) *
                               model.slowdown(math_unit::tensor_fp16);
    const auto rows = static_cast<double>(problem.rows);
    const auto cols = static_cast<double>(problem.cols);
    const double conversions = (deep > 1 ? across : 1) * rows + down * cols;
    const double bytes = (2 * sizeof(T) * (rows + cols) + (sizeof(T) + Moduli::planes) * conversions) * k +
                         2 * (sizeof(T) + Moduli::planes) * share * rows * cols;
    const double of_one = waves * Sm90Tile::rows * Sm90Tile::cols * (k * per_product + deep * Tuning::cycles_per_sum) +
                          bytes / (Tuning::bandwidth_share * model.bytes_per_cycle()) +
                          down * across * (3 * deep + 1) * Tuning::cycles_per_kernel;
    return static_cast<double>(problem.batch_count) * of_one + 8 * Tuning::cycles_per_kernel;
  }

  void decide(const Policy& policy, const Job& job, const std::array<Profiles, 2>& profiles,
              split_verdict* verdict) const {
    const auto chunks = static_cast<float>(ceil_div(job.k(), row_chunk<T>::length));
    const float chunks_per_value = std::sqrt(chunks / static_cast<float>(Moduli::parts * job.k()));
    for (const int i : {0, 1}) {
      const gemm_operand<T>& operand = i == 0 ? job.a : job.b;
      const operand_block<T> all{
          operand, {0, device::distinct_matrices(operand, job.batch_count)}, {0, operand.matrix.rows}, {0, job.k()}};
      device::for_each_row_chunk(policy, all, {}, bound_norms<T>{profiles.at(i)});
      device::for_each_row_chunk(policy, all, {}, count_levels<T>{profiles.at(i), chunks_per_value, verdict});
    }
    device::launch(policy, decide_on_integers<Policy, Moduli::parts>,
                   {.blocks = 1, .threads = deciding_threads, .dependent_launch = true}, profiles[0].data, rows_of_a_,
                   rows_, job.k(), device::min_accurate_share<T>(), verdict);
  }

  void multiply(const Policy& policy, const Job& job, const std::array<Profiles, 2>& profiles,
                launch_predicate predicate) const {
    const auto storage = detail::scratch<summed_int8>(policy, Moduli::planes * block_.bytes_per_plane());
    residue_planes of_a{storage.data(), block_.k, block_.rows * block_.k};
    residue_planes of_b{of_a.data + Moduli::planes * of_a.plane_stride, block_.k, block_.cols * block_.k};
    residue_planes of_sums{of_b.data + Moduli::planes * of_b.plane_stride, block_.cols, block_.rows * block_.cols};
    const auto for_each_block = [](std::int64_t side, std::int64_t size, const auto& use) {
      for (std::int64_t begin = 0; begin < side; begin += size) use(extent{begin, min(begin + size, side)});
    };
    for (std::int64_t member = 0; member < job.batch_count; ++member) {
      const auto convert = [&](int i, residue_planes& planes, extent rows, extent k_range) {
        planes.top = rows.begin;
        planes.left = k_range.begin;
        device::for_each_row_chunk(policy,
                                   operand_block<T>{i == 0 ? job.a : job.b, {member, member + 1}, rows, k_range},
                                   predicate, write_residues<T>(profiles.at(i), planes));
      };
      for_each_block(job.rows(), block_.rows, [&](extent rows) {
        bool keeps_a = false;
        for_each_block(job.cols(), block_.cols, [&](extent cols) {
          if (job.output.written.columns_of(rows).within(cols).size() == 0) return;
          of_sums.top = rows.begin;
          of_sums.left = cols.begin;
          const band<int> written = job.output.written.tile(rows.begin, cols.begin, static_cast<int>(rows.size()),
                                                            static_cast<int>(cols.size()));
          for_each_block(job.k(), block_.k, [&](extent k_range) {
            if (!keeps_a) convert(0, of_a, rows, k_range);
            keeps_a = k_range.size() == job.k();
            convert(1, of_b, cols, k_range);
            multiply_residues(policy, of_a, of_b, of_sums, written, k_range, predicate);
          });
          rebuild(policy, {job.output, member, cols.end, of_sums, profiles[0], profiles[1], {}}, rows.size(),
                  predicate);
        });
      });
    }
  }

  // After the first block of k, the products are added to the residues of the earlier ones.
  void multiply_residues(const Policy& policy, const residue_planes& a, const residue_planes& b,
                         const residue_planes& sums, band<int> written, extent k_range,
                         launch_predicate predicate) const {
    const auto operand_of = [&](const residue_planes& planes, std::int64_t rows) {
      return gemm_operand<summed_int8>{{planes.data, rows, round_up(k_range.size(), max_vector_bytes), planes.pitch, 1},
                                       false,
                                       {},
                                       {planes.plane_stride}};
    };
    constexpr int width = rebuild_sums<T, Output>::width;  // it reads so many residues at once
    const matrix_ref<summed_int8> out{sums.data, written.rows, round_up(written.cols, width), sums.pitch, 1};
    residue_output output{{{{}, {}, {out, {{k_range.begin > 0 ? 1 : 0}}}, out},
                           {out.rows, out.cols, written.lowest - width, written.highest + width},
                           false,
                           {},
                           {},
                           {sums.plane_stride}},
                          {},
                          Moduli::parts};
    for (int i = 0; i < Moduli::count; ++i)
      output.moduli_less_one[i / 8] |= std::uint64_t{Moduli::at(i) - 1} << i % 8 * 8;
    const product_job<summed_int8, residue_output> job{operand_of(a, written.rows), operand_of(b, written.cols), output,
                                                       Moduli::planes};
    if (!uses_wgmma_) {
      device::launch_multistage_gemm<QuadTile>(policy, device::as_quads(job), 1, predicate);
    } else if constexpr (may_have_wgmma<Policy>) {
      device::launch_sm90_gemm<Sm90Tile>(policy, job, 1, device::cluster_for<Sm90Tile>(device::problem_of(job), 2),
                                         predicate);
    }
  }

  static void rebuild(const Policy& policy, rebuild_sums<T, Output> job, std::int64_t rows,
                      launch_predicate predicate) {
    static constexpr std::array weights{Moduli::weights_of_part(0), Moduli::weights_of_part(Moduli::parts - 1)};
    for (int part = 0; part < Moduli::parts; ++part) job.of_parts[part] = weights.at(part);
    const std::int64_t across = ceil_div(job.cols_end - job.planes.left, job.threads * job.width);
    device::launch(policy, rebuild_block<Policy, rebuild_sums<T, Output>>,
                   {.blocks = rows * across, .threads = job.threads, .dependent_launch = true}, job,
                   static_cast<unsigned>(across), predicate);
  }

  multistage_plan<Policy, multistage_tiles<Policy, T>> fallback_;
  residue_block block_;
  std::int64_t rows_of_a_;  // of all its distinct matrices
  std::int64_t rows_;       // of both operands
  bool uses_wgmma_ = false;
  bool pays_ = false;
};

}  // namespace weft::detail::device
