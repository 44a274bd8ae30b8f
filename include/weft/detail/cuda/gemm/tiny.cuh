// Products too small to share anything through shared memory, and those on numbers that no core takes. Each thread
// computes a small square of one member, straight from global memory.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/window.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>

namespace weft::detail::device {

inline constexpr int tiny_threads = 128;

template <class Sum>
inline constexpr int tiny_side = sizeof(Sum) <= 8 ? 4 : 2;

// `Side` lines of an operand.
template <class T, int Side>
class line_group {
 public:
  __device__ line_group(matrix_ref<const T> all, std::int64_t first)
      : lines_{all.data + first * all.row_stride, min<std::int64_t>(all.rows - first, Side), all.cols, all.row_stride,
               all.col_stride} {}

  [[nodiscard]] __device__ bool has_packets() const {
    return lines_.rows == Side && device::has_rows_in_packets<Side>(along_depth() ? lines_ : lines_.transposed());
  }

  // The last line stands in for those that are missing.
  __device__ T operator()(int line, std::int64_t step) const {
    return lines_(min(line, static_cast<int>(lines_.rows) - 1), step);
  }

  // `Side` steps, in packets that run whichever way the operand does.
  struct square {
    packet<T, Side> packets[Side];
    bool along_depth;
    __device__ T operator()(int line, int step) const {
      return along_depth ? packets[line][step] : packets[step][line];
    }
  };

  [[nodiscard]] __device__ square load(std::int64_t step) const {
    square loaded;
    loaded.along_depth = along_depth();
#pragma unroll
    for (int p = 0; p < Side; ++p)
      loaded.packets[p] = packet<T, Side>::load(device::as_it_stands(&lines_(0, step)) +
                                                p * (along_depth() ? lines_.row_stride : lines_.col_stride));
    return loaded;
  }

 private:
  [[nodiscard]] __device__ bool along_depth() const { return lines_.col_stride == 1; }
  matrix_ref<const T> lines_;
};

template <cuda_policy Policy, class T, class Output>
__global__ void __launch_bounds__(tiny_threads)
    multiply_tiny(product_job<T, Output> job, std::int64_t down, std::int64_t across) {
  using Sum = typename Output::sum_type;
  constexpr int n = tiny_side<Sum>;
  allow_next_kernel();
  await_previous_kernel();
  const std::int64_t index = block_id() * tiny_threads + thread_id();
  const std::int64_t strip = index / across;
  const std::int64_t member = strip / down;
  const std::int64_t top = (strip - member * down) * n;
  const std::int64_t left = (index - strip * across) * n;
  if (member >= job.members) return;

  packet<Sum, n> sums[n];
#pragma unroll
  for (int i = 0; i < n * n; ++i) sums[i / n].set(i % n, job.output.math.zero());
  const auto add_step = [&](auto a_at, auto b_at) {
    Sum b[n];
#pragma unroll
    for (int j = 0; j < n; ++j) b[j] = detail::conjugate(static_cast<Sum>(b_at(j)), job.b.conjugated);
#pragma unroll
    for (int i = 0; i < n; ++i) {
      const Sum a = detail::conjugate(static_cast<Sum>(a_at(i)), job.a.conjugated);
#pragma unroll
      for (int j = 0; j < n; ++j) sums[i][j] = job.output.math.add_product(accessor{}, sums[i][j], a, b[j]);
    }
  };

  const line_group<T, n> a(job.a.member(member), top);
  const line_group<T, n> b(job.b.member(member), left);
  const std::int64_t in_packets = a.has_packets() && b.has_packets() ? job.depth() / n * n : 0;
#pragma unroll 1
  for (std::int64_t step = 0; step < in_packets; step += n) {
    const auto of_a = a.load(step);
    const auto of_b = b.load(step);
#pragma unroll
    for (int k = 0; k < n; ++k) add_step([&](int i) { return of_a(i, k); }, [&](int j) { return of_b(j, k); });
  }
#pragma unroll 2
  for (std::int64_t step = in_packets; step < job.depth(); ++step)
    add_step([&](int i) { return a(i, step); }, [&](int j) { return b(j, step); });

  output_window(job.output, member, top, left, n, n).store_all(sums);
}

template <cuda_policy Policy, class T, class Output>
void run_tiny(const Policy& policy, const product_job<T, Output>& job) {
  constexpr int n = tiny_side<typename Output::sum_type>;
  const std::int64_t down = ceil_div(job.rows(), n);
  const std::int64_t across = ceil_div(job.cols(), n);
  device::launch(policy, multiply_tiny<Policy, T, Output>,
                 {.blocks = ceil_div(job.members * down * across, tiny_threads),
                  .threads = tiny_threads,
                  .dependent_launch = true},
                 job, down, across);
}

}  // namespace weft::detail::device
