// The host's GEMM, after Goto and van de Geijn. Each thread takes blocks of the output, and packs its own operands: a k
// tile of b, which stays in L2, and then one panel of a after another, which stays in L1.
#pragma once

#include <atomic>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/host/linalg/gemm_kernel.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/reserved_scratch.hpp>

namespace weft::detail {
namespace host {

// Measured on an AMD EPYC with AVX-512. Only `k` affects the order of additions.
struct gemm_block_sizes {
  static constexpr std::int64_t k = 256;                  // of a k tile (KC, in BLIS)
  static constexpr std::int64_t row_bytes = 2048;         // of a block of the output
  static constexpr std::int64_t max_rows = 1024;          // of a block of the output
  static constexpr double min_work_per_thread = 1 << 18;  // in multiply-adds
};

// Cuts the output into blocks, and computes any one of them. The job must outlive this.
template <class Kernel, class Job>
class gemm_blocks {
  using number = typename Kernel::number;
  using Sum = typename Job::sum_type;

 public:
  // Blocks shrink until there is one for each thread.
  gemm_blocks(const Job& job, std::int64_t threads)
      : job_(job), tile_k_(min(job.k(), gemm_block_sizes::k / Kernel::parts)) {
    down_ = ceil_div(job.rows(), gemm_block_sizes::max_rows);
    across_ =
        ceil_div(job.cols() * std::int64_t{sizeof(Sum)}, max<std::int64_t>(gemm_block_sizes::row_bytes, sizeof(Sum)));
    while (count() < threads && (height() > Kernel::rows || width() > Kernel::cols)) {
      (width() == Kernel::cols || (height() >= width() && height() > Kernel::rows) ? down_ : across_) *= 2;
    }
    const std::int64_t rows = height();
    const std::int64_t cols = width();
    down_ = ceil_div(job.rows(), rows);
    across_ = ceil_div(job.cols(), cols);
  }

  [[nodiscard]] std::int64_t count() const { return job_.batch_count * down_ * across_; }

  // The numbers that one thread needs for its block's sums, its packed k tile of b, and its panel of a.
  [[nodiscard]] std::int64_t workspace_size() const {
    return round_up(sums_size() + k_tile_size() + tile_k_ * Kernel::parts * Kernel::rows, Kernel::lanes);
  }

  void compute(std::int64_t index, number* workspace) const {
    const std::int64_t batch_index = index / (down_ * across_);
    const std::int64_t top = index / across_ % down_ * height();
    const std::int64_t left = index % across_ * width();
    const extent rows{top, min(top + height(), job_.rows())};
    const extent cols = extent{left, left + width()}.within(job_.output.written.columns_of(rows));
    if (cols.size() == 0) return;
    for (std::int64_t first = 0; first < job_.k(); first += tile_k_) {
      const extent k_range{first, min(first + tile_k_, job_.k())};
      add_k_tile(batch_index, rows, cols, k_range, workspace);
    }
    store(job_.output.at_batch(batch_index), rows, cols, workspace);
  }

 private:
  [[nodiscard]] std::int64_t height() const { return round_up(ceil_div(job_.rows(), down_), Kernel::rows); }
  [[nodiscard]] std::int64_t width() const { return round_up(ceil_div(job_.cols(), across_), Kernel::cols); }
  [[nodiscard]] std::int64_t sums_size() const { return height() * width() * Kernel::parts; }
  [[nodiscard]] std::int64_t k_tile_size() const { return tile_k_ * width() * Kernel::parts * Kernel::parts; }

  // The sums lie one microkernel tile after another, in the order in which they are computed.
  void add_k_tile(std::int64_t batch_index, extent rows, extent cols, extent k_range, number* sums) const {
    const auto a = job_.a.at_batch(batch_index).block(rows, k_range);
    const auto b = job_.b.at_batch(batch_index).block(cols, k_range);
    const std::int64_t top = rows.begin;
    const std::int64_t left = cols.begin;
    number* k_tile = sums + sums_size();
    number* panel = k_tile + k_tile_size();
    const auto panel_at = [&](std::int64_t col) { return k_tile + col * b.cols * Kernel::parts * Kernel::parts; };
    for (std::int64_t col = 0; col < b.rows; col += Kernel::cols) {
      Kernel::pack_cols(b.some_rows({col, b.rows}), job_.b.conjugated, panel_at(col));
      scale_panel<Kernel::cols>(job_.b.scales, batch_index, {left + col, cols.end}, k_range, panel_at(col));
    }
    for (std::int64_t row = 0; row < a.rows; row += Kernel::rows) {
      const extent wanted = job_.output.written.columns_of(extent{top + row, top + row + Kernel::rows});
      Kernel::pack_rows(a.some_rows({row, a.rows}), job_.a.conjugated, panel);
      scale_panel<Kernel::rows>(job_.a.scales, batch_index, {top + row, rows.end}, k_range, panel);
      for (std::int64_t col = 0; col < b.rows; col += Kernel::cols, sums += Kernel::tile) {
        if (wanted.within({left + col, left + col + Kernel::cols}).size() == 0) continue;
        Kernel::multiply(job_.output.math, panel, panel_at(col), a.cols, k_range.begin == 0, sums);
      }
    }
  }

  // Multiplies a packed panel, which has the first `Width` of the `lines`, by the scales of an FP8 operand.
  template <int Width, class Scales>
  static void scale_panel([[maybe_unused]] const Scales& all, [[maybe_unused]] std::int64_t batch_index,
                          [[maybe_unused]] extent lines, [[maybe_unused]] extent k_range,
                          [[maybe_unused]] number* panel) {
    if constexpr (!std::same_as<Scales, none>) {
      const operand_scales scales = all.at_batch(batch_index);
      for (std::int64_t k = k_range.begin; k < k_range.end && scales.data != nullptr; ++k, panel += Width) {
        for (int i = 0; i < min<std::int64_t>(lines.size(), Width); ++i) panel[i] *= scales(lines.begin + i, k);
      }
    }
  }

  template <class Output>
  void store(const Output output, extent rows, extent cols, const number* sums) const {
    const std::int64_t tiles_across = ceil_div(cols.size(), Kernel::cols);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::int64_t i = row - rows.begin;
      const number* part = sums + i / Kernel::rows * tiles_across * Kernel::tile + i % Kernel::rows * Kernel::width;
      for (std::int64_t left = cols.begin; left < cols.end; left += Kernel::cols, part += Kernel::tile) {
        const extent mine = cols.within({left, left + Kernel::cols}).within(output.written.columns_of(row));
        const auto sum_at = [&](std::int64_t col) -> Sum {
          return tile_k_ == 0 ? output.math.zero() : reinterpret_cast<const Sum*>(part)[col - left];
        };
        using Out = typename Output::element_type;
        for (std::int64_t col = mine.begin; col < mine.end; col += Output::is_gated ? 2 : 1) {
          if constexpr (Output::is_gated) {
            output.finish.out(row, col / 2) =
                static_cast<Out>(output.gated_result(accessor{}, row, col / 2, sum_at(col), sum_at(col + 1)));
          } else {
            const auto& addend = output.finish.addend;
            output.finish.out(row, col) = static_cast<Out>(
                addend.is_zero() ? output.result(accessor{}, row, col, sum_at(col), none{})
                                 : output.result(accessor{}, row, col, sum_at(col), addend.matrix(row, col)));
          }
        }
      }
    }
  }

  const Job& job_;
  std::int64_t tile_k_;
  std::int64_t down_;
  std::int64_t across_;
};

// The blocks and the threads for one product, from which both its scratch size and its run follow. `Bytes` gives each
// SIMD width its own instance, since files of one program may be built for different CPUs.
template <int Bytes, host_policy Policy, class Job>
class gemm_plan {
  using Kernel =
      gemm_microkernel<typename Job::sum_type, decltype(Job::output.math), Bytes, compiled_vectors.registers>;
  using number = typename Kernel::number;

 public:
  explicit gemm_plan(const Job& job) : gemm_plan(job, threads_for(job)) {}

  [[nodiscard]] std::int64_t scratch_bytes() const { return detail::reserved_bytes<number>(scratch_size()); }

  void run(const Policy& policy) const {
    const auto storage = detail::scratch<number>(policy, scratch_size());
    number* aligned =
        storage.data() + -(reinterpret_cast<std::uintptr_t>(storage.data()) / sizeof(number)) % Kernel::lanes;
    std::atomic<std::int64_t> next{0};
    detail::for_each_index(policy, {workers_}, [&](std::int64_t worker) {
      for (std::int64_t index = next++; index < blocks_.count(); index = next++)
        blocks_.compute(index, aligned + worker * blocks_.workspace_size());
    });
  }

 private:
  gemm_plan(const Job& job, std::int64_t threads) : blocks_(job, threads), workers_(min(threads, blocks_.count())) {}

  static std::int64_t threads_for(const Job& job) {
    const double work =
        static_cast<double>(job.batch_count * job.rows() * job.cols()) * static_cast<double>(job.k() + 1);
    return static_cast<std::int64_t>(
        clamp<double>(work / gemm_block_sizes::min_work_per_thread, 1, Policy::scheduler::threads()));
  }

  // The extra numbers leave room to align the workspaces to a SIMD vector.
  [[nodiscard]] std::int64_t scratch_size() const { return workers_ * blocks_.workspace_size() + Kernel::lanes; }

  gemm_blocks<Kernel, Job> blocks_;
  std::int64_t workers_;
};

}  // namespace host

template <host_policy Policy, class T, class Output, class Precision>
std::int64_t gemm_scratch_bytes(const Policy& /*policy*/, const product_job<T, Output>& job, Precision /*wanted*/) {
  return host::gemm_plan<host::compiled_vectors.bytes, Policy, product_job<T, Output>>(job).scratch_bytes();
}

template <host_policy Policy, class T, class Output, class Precision>
void gemm(const Policy& policy, const product_job<T, Output>& job, Precision /*wanted*/) {
  host::gemm_plan<host::compiled_vectors.bytes, Policy, product_job<T, Output>>(job).run(policy);
}

template <host_policy Policy>
std::int64_t max_gemm_workspace(const Policy& /*policy*/) {
  return Policy::scheduler::threads() * std::int64_t{4 << 20};
}

template <host_policy Policy, class T, class Output, class Precision>
bool try_symmetric_gemm(const Policy& /*policy*/, const product_job<T, Output>& /*job*/, symmetric_operand /*symmetry*/,
                        Precision /*wanted*/) {
  return false;
}

}  // namespace weft::detail
