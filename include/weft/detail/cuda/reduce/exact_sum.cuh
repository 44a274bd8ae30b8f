// The exact sum of reals on the GPU. Threads add into bins of their own, and empty those into their block's sum with
// atomics. Blocks then add into the grid's.
#pragma once

#include <cstdint>
#include <limits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/exact_sum.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail {
namespace device {

// One thread's bins, each for 16 neighbouring exponents. A double holds the sum of thousands of such reals without any
// rounding, if they have at most 27 digits, so longer ones are cut in two. The bins cover every float. For doubles they
// are a window that the warp places, and what falls outside goes straight to the block's sum.
template <ieee_real T, int Threads>
class exponent_bins {
  using parts = real_parts<T>;
  static constexpr int bins = 16;
  static constexpr int bin_exponents = 16;
  static constexpr int piece_digits = min(parts::digits, 27);
  static constexpr int pieces = ceil_div(parts::digits, piece_digits);
  struct alignas(pieces * sizeof(double)) bin {
    double sums[pieces];
  };

 public:
  using storage = bin[bins][Threads];
  static constexpr int capacity = 1 << (real_parts<double>::digits - piece_digits - (bin_exponents - 1));

  // The whole warp calls this, each lane with a value that is typical of those to come.
  __device__ exponent_bins(storage& all, exact_sum<T>& sum, T typical) : mine_(&all[0][thread_id()]), sum_(sum) {
    if constexpr (pieces > 1) {
      constexpr int bins_above = 3;
      constexpr int overflowing_bin = parts::special_exponent / bin_exponents;
      const auto exponent = static_cast<int>(warp_max(static_cast<unsigned>(parts(typical).exponent())));
      const int middle = (exponent > 0 ? exponent : parts(1).exponent()) / bin_exponents;
      lowest_ = clamp(middle + 1 + bins_above - bins, 0, overflowing_bin - bins);
    }
#pragma unroll
    for (int b = 0; b < bins; ++b) mine_[b * Threads] = {};
  }

  __device__ void add(T value) const {
    const parts real(value);
    const auto b = static_cast<unsigned>(real.exponent() / bin_exponents - lowest_);
    if constexpr (pieces == 1) {
      mine_[b * Threads].sums[0] += detail::widen_exactly(value);
    } else if (b < bins) {
      const auto high_bits = real.bits >> piece_digits << piece_digits;
      const auto high = detail::from_bytes<double>(&high_bits);
      const bin old = mine_[b * Threads];
      mine_[b * Threads] = {{old.sums[0] + ::__dsub_rn(value, high), old.sums[1] + high}};
    } else if (value != 0) {
      add_directly(sum_, value);
    }
  }

  // The whole warp calls this, after at most `capacity` additions in each lane.
  __device__ void flush() const {
    constexpr int least_exponent = std::numeric_limits<T>::min_exponent - parts::digits;
#pragma unroll 1
    for (int k = 0; k < bins * pieces; ++k) {
      const double held = mine_[k / pieces * Threads].sums[k % pieces];
      if (ballot(held != 0) == 0) continue;
      if (!isfinite(held)) add_directly(sum_, static_cast<T>(held));
      const int place = max((lowest_ + k / pieces) * bin_exponents - 1, 0) + k % pieces * piece_digits;
      const std::int64_t amount =
          warp_sum(static_cast<std::int64_t>(isfinite(held) ? scalbn(held, -least_exponent - place) : 0));
      if (lane_id() == 0) sum_.add_scaled(amount, place, atomic_add{});
    }
  }

 private:
  __device__ __noinline__ static void add_directly(exact_sum<T>& sum, T value) { sum.add(value, atomic_add{}); }

  bin* mine_;
  exact_sum<T>& sum_;
  int lowest_ = 0;
};

// Measured on an H100 80GB HBM3.
template <class In>
struct exact_sum_tuning : strided_tiles<In, 128, 4> {
  static constexpr int blocks_for_float = 10;
  static constexpr int blocks_for_double = 6;
};

template <cuda_policy Policy, class Tuning, class In, class Init, class Out>
__global__ void __launch_bounds__(Tuning::threads, Tuning::blocks_for_double)
    sum_tiles_exactly(In in, length bound, Init init, std::uint64_t* words, Out* result, fault_sink overflow) {
  using T = accumulator_t<Init, decltype(device::read(in, 0)), Out>;
  static_assert(ieee_real<T>,
                "weft::reproducible needs a __device__ lambda that returns integers to spell out that type");
  using bins_type = exponent_bins<T, Tuning::threads>;
  __shared__ typename bins_type::storage all_bins;
  __shared__ exact_sum<T> block_sum;
  auto* block_words = reinterpret_cast<limb*>(&block_sum);
  constexpr int sum_words = sizeof(block_sum) / sizeof(limb);
  for (int w = thread_id(); w < sum_words; w += Tuning::threads) block_words[w] = 0;
  await_previous_kernel();
  __syncthreads();

  const std::int64_t n = bound.read();
  for (std::int64_t first = Tuning::first_tile(); first < n;) {
    const bins_type bins(all_bins, block_sum, detail::as_summand<T>(device::read(in, min(first + thread_id(), n - 1))));
    for (int room = bins_type::capacity / Tuning::items_per_thread; room > 0 && first < n; --room) {
      Tuning::visit_tile(in, first, n,
                         [&](const auto& item, int /*offset*/) { bins.add(detail::as_summand<T>(item)); });
      first += Tuning::step();
    }
    bins.flush();
  }
  __syncthreads();

  auto& grid_sum = *reinterpret_cast<exact_sum<T>*>(words + 1);
  if (thread_id() < block_sum.words) grid_sum.add_word_of(block_sum, thread_id(), atomic_add{});
  if (!is_last_to_arrive(words)) return;
  for (int w = thread_id(); w < sum_words; w += Tuning::threads) {
    block_words[w] = load_relaxed(reinterpret_cast<limb*>(&grid_sum) + w);
  }
  __syncthreads();
  if (thread_id() != 0) return;
  block_sum.add(detail::as_summand<T>(init), plain_add{});
  if (!may_overflow<Out, T> || detail::accepts<Out>(overflow, block_sum.rounded()))
    *result = block_sum.template as<Out>();
}

}  // namespace device

// `T` is returned. The kernel may sum in a wider type, if the host cannot see that of the items.
template <class T, cuda_policy Policy, class In, class Init, destination Result>
auto sum_exactly(const Policy& policy, const In& in, length n, const Init& init, const Result& result) {
  using Tuning = device::exact_sum_tuning<In>;
  constexpr bool of_doubles = sizeof(typename summand<T>::type) == sizeof(double);
  const std::int64_t resident =
      device::sm_count() * (of_doubles ? Tuning::blocks_for_double : Tuning::blocks_for_float);
  const auto blocks = clamp<std::int64_t>(ceil_div(n.bound, Tuning::tile), 1, resident);
  return device::deliver<T>(policy, result, [&]<class Out>(Out* target) {
    const auto words = detail::zeroed_scratch(policy, 1 + ceil_div(sizeof(exact_sum<double>), sizeof(std::uint64_t)));
    device::launch(policy, device::sum_tiles_exactly<Policy, Tuning, In, Init, Out>,
                   {.blocks = blocks, .threads = Tuning::threads, .dependent_launch = true}, in, n, init, words.data(),
                   target, detail::overflow_sink(result));
  });
}

}  // namespace weft::detail
