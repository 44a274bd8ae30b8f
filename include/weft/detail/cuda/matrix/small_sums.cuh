// The kernel of the smallest products, whose time is that of one thread's instructions and dependent loads. So a thread
// has only a few terms of one sum, and indices have 32 bits.
//
// A `Job` has a `sum_type`, and for the sum at a `sum_position`:
//   sum(at, slice)      adds up the terms of this `k_slice`
//   store(at, total)    stores the result, once the whole block has read its terms
#pragma once

#include <bit>
#include <cstdint>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/matrix/fast_divmod.cuh>
#include <weft/detail/cuda/matrix/sliced_k.cuh>
#include <weft/detail/cuda/runtime/launch.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

struct sum_position {
  unsigned batch_index;
  unsigned row;
  unsigned col;
};

// Every `step`-th term of a sum.
template <int InFlight>
struct k_slice {
  int first;
  int step;

  // Folds `add(sum, a_at(k), b_at(k))` over the slice's part of `range`. `add` may take k as well.
  template <class Sum, class LoadA, class LoadB, class Add>
  [[nodiscard]] __device__ Sum fold(index_range<int> range, LoadA a_at, LoadB b_at, const Add& add) const {
    Sum sum = Sum();
#pragma unroll 1
    for (int k = range.begin + first; k < range.end; k += InFlight * step) {
      auto a = zero_bytes<packet<decltype(a_at(k)), InFlight>>();
      auto b = zero_bytes<packet<decltype(b_at(k)), InFlight>>();
#pragma unroll
      for (int i = 0; i < InFlight; ++i) {
        if (k + i * step >= range.end) continue;
        a.set(i, a_at(k + i * step));
        b.set(i, b_at(k + i * step));
      }
      const int end = opaque_count(range.end);
#pragma unroll
      for (int i = 0; i < InFlight; ++i) {
        if (k + i * step >= end) continue;
        if constexpr (requires { add(sum, a[i], b[i], k); }) {
          sum = add(sum, a[i], b[i], k + i * step);
        } else {
          sum = add(sum, a[i], b[i]);
        }
      }
    }
    return sum;
  }
};

template <class T>
struct strided_terms {
  const T* first;
  std::int64_t stride;
  __device__ T operator()(int k) const { return first[k * stride]; }
};

struct small_sums_shape {
  std::int64_t batch_count;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t k;
  bool is_k_major;  // the larger operand

  [[nodiscard]] std::int64_t sums() const { return batch_count * rows * cols; }
};

struct small_sums_layout {
  unsigned sums;
  fast_divmod cols;
  fast_divmod rows;
  k_slices slices;
};

template <cuda_policy Policy, class Job>
__global__ void __launch_bounds__(tuning_for<Policy>::small_sums::threads)
    small_sums(small_sums_layout layout, Job job) {
  using Tuning = typename tuning_for<Policy>::small_sums;
  using Sum = typename Job::sum_type;
  pdl_launch_dependents();
  const unsigned index = blockIdx.x * (Tuning::threads >> layout.slices.bits) + layout.slices.sum_in_block();
  sum_position at{0, 0, min(index, layout.sums - 1)};
  at.row = layout.cols.divide(at.col);
  at.batch_index = layout.rows.divide(at.row);
  pdl_wait();

  packet<Sum, 1> sum[1];
  sum[0].set(0, job.sum(at, k_slice<Tuning::terms_in_flight>{layout.slices.own(), 1 << layout.slices.bits}));
  layout.slices.template add<Tuning::threads>(sum);
  __syncthreads();
  if (layout.slices.own() == 0 && index < layout.sums) job.store(at, sum[0][0]);
}

// The slices that leave a thread one step's terms, as far as the GPU has threads for that, and that coalesce the loads.
template <cuda_policy Policy>
int slices_for(const small_sums_shape& shape) {
  using Tuning = typename tuning_for<Policy>::small_sums;
  const std::int64_t spare = Tuning::threads_per_sm * sm_count() / shape.sums();
  return device::group_size_for(min(ceil_div(shape.k, Tuning::terms_in_flight),
                                    max<std::int64_t>(spare, shape.is_k_major ? Tuning::min_k_major_slices : 1)),
                                Tuning::threads);
}

// `slices` is a power of two, up to the block's size.
template <cuda_policy Policy, class Job>
void launch_small_sums(const Policy& policy, const Job& job, const small_sums_shape& shape, int slices) {
  constexpr int threads = tuning_for<Policy>::small_sums::threads;
  device::launch(
      policy, small_sums<Policy, Job>,
      {.blocks = ceil_div(shape.sums(), threads / slices), .threads = threads, .dependent_launch = true},
      small_sums_layout{static_cast<unsigned>(shape.sums()), fast_divmod(shape.cols), fast_divmod(shape.rows),
                        k_slices(slices, threads, shape.is_k_major ? 1 : shape.rows * shape.cols)},
      job);
}

}  // namespace weft::detail::device
