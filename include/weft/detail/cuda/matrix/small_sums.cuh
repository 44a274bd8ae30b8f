// The kernel of the smallest products, whose time is that of one thread's instructions and dependent loads. So a thread
// has only a few terms of one sum, and indices have 32 bits.
//
// A `Job` has a `sum_type`, and for the sum at a `sum_position`:
//   terms_of(at)     its `sum_terms`
//   store_for(at)    a function that stores its total, which is called once the whole block has read its terms
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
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

// A sum folds `add(sum, a_at(k), b_at(k))` over the range. `add` may take k as well.
template <class LoadA, class LoadB, class Add>
struct sum_terms {
  index_range<int> range;
  LoadA a_at;
  LoadB b_at;
  Add add;
};

template <class LoadA, class LoadB, class Add>
__device__ sum_terms<LoadA, LoadB, Add> terms_in(index_range<int> range, LoadA a_at, LoadB b_at, Add add) {
  return {range, a_at, b_at, add};
}

// One slice of a sum: every `step`-th term. Constructing it issues the loads of the first few.
template <int InFlight, class Terms>
class k_slice {
 public:
  __device__ k_slice(const Terms& terms, int first, int step)
      : terms_(terms), k_(terms.range.begin + first), step_(step) {
    load();
  }

  template <class Sum>
  [[nodiscard]] __device__ Sum fold() {
    const int end = device::opaque_count(terms_.range.end);
    Sum sum = Sum();
#pragma unroll 1
    for (;; load()) {
#pragma unroll
      for (int i = 0; i < InFlight; ++i, k_ += step_) {
        if (k_ >= end) return sum;
        if constexpr (requires { terms_.add(sum, a_[i], b_[i], k_); }) {
          sum = terms_.add(sum, a_[i], b_[i], k_);
        } else {
          sum = terms_.add(sum, a_[i], b_[i]);
        }
      }
      if (k_ >= end) return sum;
    }
  }

 private:
  using of_a = packet<decltype(std::declval<Terms>().a_at(0)), InFlight>;
  using of_b = packet<decltype(std::declval<Terms>().b_at(0)), InFlight>;

  __device__ void load() {
#pragma unroll
    for (int i = 0; i < InFlight; ++i) {
      if (k_ + i * step_ >= terms_.range.end) break;
      a_.set(i, terms_.a_at(k_ + i * step_));
      b_.set(i, terms_.b_at(k_ + i * step_));
    }
  }

  Terms terms_;
  int k_;
  int step_;
  of_a a_ = zero_bytes<of_a>();
  of_b b_ = zero_bytes<of_b>();
};

template <class T>
class strided_terms {
 public:
  __device__ strided_terms(const T* first, std::int64_t stride)
      : first_(device::opaque_address(first)), stride_(stride) {}
  __device__ T operator()(int k) const { return first_[static_cast<unsigned>(k) * stride_]; }

 private:
  const T* first_;
  std::int64_t stride_;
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

  k_slice<Tuning::terms_in_flight, decltype(job.terms_of(at))> slice(job.terms_of(at), layout.slices.own(),
                                                                     1 << layout.slices.bits);
  const auto store = job.store_for(at);  // while the first terms are on their way
  packet<Sum, 1> sum[1];
  sum[0].set(0, slice.template fold<Sum>());
  layout.slices.template add<Tuning::threads>(sum);
  __syncthreads();
  if (layout.slices.own() == 0 && index < layout.sums) store(sum[0][0]);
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
