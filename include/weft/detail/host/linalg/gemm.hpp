// The matrix product on the host, after Goto and van de Geijn. Each thread takes blocks of the output, and packs its
// own operands: a slab of b that stays in L2, and then one panel of a after another, which stays in L1.
#pragma once

#include <atomic>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/host/linalg/gemm_kernel.hpp>
#include <weft/detail/host/map.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace host {

// Measured on an AMD EPYC with AVX-512. Only the depth affects the order of additions.
struct gemm_tuning {
  static constexpr std::int64_t depth = 256;
  static constexpr std::int64_t row_bytes = 2048;  // of a block
  static constexpr std::int64_t most_rows = 1024;
  static constexpr double least_shared_work = 1 << 18;  // multiply-adds for each thread
};

template <class Kernel, class Job>
class gemm_blocks {
  using number = typename Kernel::number;
  using Sum = typename Job::sum_type;

 public:
  // Blocks shrink until there is one for each thread.
  gemm_blocks(const Job& job, std::int64_t threads)
      : job_(job), depth_(min(job.depth(), gemm_tuning::depth / Kernel::parts)) {
    down_ = ceil_div(job.rows(), gemm_tuning::most_rows);
    across_ = ceil_div(job.cols() * std::int64_t{sizeof(Sum)}, max<std::int64_t>(gemm_tuning::row_bytes, sizeof(Sum)));
    while (count() < threads && (height() > Kernel::rows || width() > Kernel::cols)) {
      (width() == Kernel::cols || (height() >= width() && height() > Kernel::rows) ? down_ : across_) *= 2;
    }
    const std::int64_t rows = height();
    const std::int64_t cols = width();
    down_ = ceil_div(job.rows(), rows);
    across_ = ceil_div(job.cols(), cols);
  }

  [[nodiscard]] std::int64_t count() const { return job_.members * down_ * across_; }

  // The numbers that a thread needs for its sums and panels.
  [[nodiscard]] std::int64_t room() const {
    return round_up(sums_size() + slab_size() + depth_ * Kernel::parts * Kernel::rows, Kernel::lanes);
  }

  void compute(std::int64_t index, number* room) const {
    const std::int64_t member = index / (down_ * across_);
    const std::int64_t top = index / across_ % down_ * height();
    const std::int64_t left = index % across_ * width();
    const extent rows{top, min(top + height(), job_.rows())};
    const extent cols = extent{left, left + width()}.within(job_.output.written.columns_of(rows));
    if (cols.size() == 0) return;
    for (std::int64_t first = 0; first < job_.depth(); first += depth_) {
      const extent steps{first, min(first + depth_, job_.depth())};
      add_slab(job_.a.member(member).block(rows, steps), job_.b.member(member).block(cols, steps), top, cols.begin,
               first == 0, room);
    }
    store(job_.output.of_member(member), rows, cols, room);
  }

 private:
  [[nodiscard]] std::int64_t height() const { return round_up(ceil_div(job_.rows(), down_), Kernel::rows); }
  [[nodiscard]] std::int64_t width() const { return round_up(ceil_div(job_.cols(), across_), Kernel::cols); }
  [[nodiscard]] std::int64_t sums_size() const { return height() * width() * Kernel::parts; }
  [[nodiscard]] std::int64_t slab_size() const { return depth_ * width() * Kernel::parts * Kernel::parts; }

  // The sums lie tile by tile, in the order in which they are computed.
  template <class T>
  void add_slab(matrix_ref<const T> a, matrix_ref<const T> b, std::int64_t top, std::int64_t left, bool starts,
                number* sums) const {
    number* slab = sums + sums_size();
    number* panel = slab + slab_size();
    const auto panel_at = [&](std::int64_t col) { return slab + col * b.cols * Kernel::parts * Kernel::parts; };
    for (std::int64_t col = 0; col < b.rows; col += Kernel::cols)
      Kernel::pack_cols(b.some_rows({col, b.rows}), job_.b.conjugated, panel_at(col));
    for (std::int64_t row = 0; row < a.rows; row += Kernel::rows) {
      const extent wanted = job_.output.written.columns_of(extent{top + row, top + row + Kernel::rows});
      Kernel::pack_rows(a.some_rows({row, a.rows}), job_.a.conjugated, panel);
      for (std::int64_t col = 0; col < b.rows; col += Kernel::cols, sums += Kernel::tile) {
        if (wanted.within({left + col, left + col + Kernel::cols}).size() == 0) continue;
        Kernel::multiply(job_.output.math, panel, panel_at(col), a.cols, starts, sums);
      }
    }
  }

  template <class Output>
  void store(const Output output, extent rows, extent cols, const number* sums) const {
    const std::int64_t tiles_across = ceil_div(cols.size(), Kernel::cols);
    const auto& addend = output.finish.addend;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::int64_t i = row - rows.begin;
      const number* part = sums + i / Kernel::rows * tiles_across * Kernel::tile + i % Kernel::rows * Kernel::width;
      for (std::int64_t left = cols.begin; left < cols.end; left += Kernel::cols, part += Kernel::tile) {
        const extent mine = cols.within({left, left + Kernel::cols}).within(output.written.columns_of(row));
        for (std::int64_t col = mine.begin; col < mine.end; ++col) {
          const Sum sum = depth_ == 0 ? output.math.zero() : reinterpret_cast<const Sum*>(part)[col - left];
          output.finish.out(row, col) = static_cast<typename Output::element_type>(
              addend.is_zero() ? output.result(accessor{}, row, col, sum, none{})
                               : output.result(accessor{}, row, col, sum, addend.matrix(row, col)));
        }
      }
    }
  }

  const Job& job_;
  std::int64_t depth_;
  std::int64_t down_;
  std::int64_t across_;
};

// `Bytes` gives each vector width its own instance, since files of one program may be built for different CPUs.
template <int Bytes, host_policy Policy, class T, class Output>
void blocked_gemm(const Policy& policy, const product_job<T, Output>& job) {
  using Kernel =
      host::gemm_kernel<typename Output::sum_type, decltype(Output::math), Bytes, host::compiled_vectors.registers>;
  using number = typename Kernel::number;
  const double work = static_cast<double>(job.members * job.rows() * job.cols()) * static_cast<double>(job.depth() + 1);
  const auto threads = static_cast<std::int64_t>(
      clamp<double>(work / host::gemm_tuning::least_shared_work, 1, Policy::scheduler::threads()));
  const host::gemm_blocks<Kernel, product_job<T, Output>> blocks(job, threads);
  const std::int64_t workers = min(threads, blocks.count());
  const auto storage = detail::scratch<number>(policy, workers * blocks.room() + Kernel::lanes);
  number* aligned =
      storage.data() + -(reinterpret_cast<std::uintptr_t>(storage.data()) / sizeof(number)) % Kernel::lanes;

  std::atomic<std::int64_t> next{0};
  detail::for_each_index(policy, {workers}, [&](std::int64_t worker) {
    for (std::int64_t index = next++; index < blocks.count(); index = next++)
      blocks.compute(index, aligned + worker * blocks.room());
  });
}

}  // namespace host

template <host_policy Policy, class T, class Output, class Precision>
void gemm(const Policy& policy, const product_job<T, Output>& job, Precision /*wanted*/) {
  host::blocked_gemm<host::compiled_vectors.bytes>(policy, job);
}

template <host_policy Policy>
std::int64_t max_gemm_workspace(const Policy& /*policy*/) {
  return Policy::scheduler::threads() * std::int64_t{4 << 20};
}

}  // namespace weft::detail
