// The exact sum of reals on the GPU. Each thread adds into privatised bins in shared memory, and flushes them into its
// block's fixed-point sum with atomics. Blocks then add into the grid's sum, and the last block rounds it.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/exact_sum.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/arch/dependent_launch.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/collective/atomics.cuh>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail {
namespace device {

// One thread's bins, each of which takes 16 consecutive exponents. A double holds the sum of thousands of such reals
// without rounding if they have at most 27 significant bits, so longer mantissas are split in two pieces. The bins
// cover every float. For doubles they cover a window of exponents that each warp chooses, and a value outside it is
// added directly to the block's sum.
template <ieee_real T, int Threads>
class exponent_bins {
  using parts = float_fields<T>;
  static constexpr int bins = 16;
  static constexpr int bin_exponents = 16;
  static constexpr int piece_digits = min(parts::digits, 27);
  static constexpr int pieces = ceil_div(parts::digits, piece_digits);
  struct alignas(pieces * sizeof(double)) bin {
    double sums[pieces];
  };

 public:
  using storage = bin[bins][Threads];
  // The number of values that a thread can add before a bin might round.
  static constexpr int capacity = 1 << (float_fields<double>::digits - piece_digits - (bin_exponents - 1));

  // All lanes of the warp must call this. Each passes a sample of its input, and the largest one positions the window.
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

  // Adds the bins to the block's sum. All lanes of the warp must call this, after at most `capacity` additions each.
  __device__ void flush() const {
    constexpr int min_exponent = std::numeric_limits<T>::min_exponent - parts::digits;
#pragma unroll 1
    for (int k = 0; k < bins * pieces; ++k) {
      const double bin_sum = mine_[k / pieces * Threads].sums[k % pieces];
      if (ballot(bin_sum != 0) == 0) continue;
      if (!isfinite(bin_sum)) add_directly(sum_, static_cast<T>(bin_sum));
      const int bit_position = max((lowest_ + k / pieces) * bin_exponents - 1, 0) + k % pieces * piece_digits;
      const std::int64_t amount =
          warp_sum(static_cast<std::int64_t>(isfinite(bin_sum) ? scalbn(bin_sum, -min_exponent - bit_position) : 0));
      if (lane_id() == 0) sum_.add_scaled(amount, bit_position, atomic_add{});
    }
  }

 private:
  WEFT_DETAIL_OUT_OF_LINE __device__ static void add_directly(exact_sum<T>& sum, T value) {
    sum.add(value, atomic_add{});
  }

  bin* mine_;
  exact_sum<T>& sum_;
  int lowest_ = 0;
};

template <cuda_policy Policy, class In, class Table = typename tuning_for<Policy>::exact_sum>
struct exact_sum_config : grid_stride_tiles<Policy, In, Table::threads, Table::max_packets_in_flight> {
  static constexpr int float_blocks_per_sm = Table::float_blocks_per_sm;
  static constexpr int double_blocks_per_sm = Table::double_blocks_per_sm;
};

// `words` starts as zeros. It holds the count of finished blocks, and then the grid's sum.
template <cuda_policy Policy, class Config, class In, class Init, class Out>
__global__ void __launch_bounds__(Config::threads, Config::double_blocks_per_sm)
    sum_tiles_exactly(In in, length bound, Init init, std::uint64_t* words, Out* result, fault_reporter overflow) {
  using T = accumulator_t<Init, decltype(device::read(in, 0)), Out>;
  static_assert(ieee_real<T>,
                "weft::reproducible needs a __device__ lambda that returns integers to spell out that type");
  using bins_type = exponent_bins<T, Config::threads>;
  __shared__ typename bins_type::storage all_bins;
  __shared__ exact_sum<T> block_sum;
  auto* block_words = reinterpret_cast<limb*>(&block_sum);
  constexpr int sum_words = sizeof(block_sum) / sizeof(limb);
  for (int w = thread_id(); w < sum_words; w += Config::threads) block_words[w] = 0;
  pdl_wait();
  __syncthreads();

  const std::int64_t n = bound.read();
  for (std::int64_t first = Config::first_tile(); first < n;) {
    const bins_type bins(all_bins, block_sum, detail::as_summand<T>(device::read(in, min(first + thread_id(), n - 1))));
    for (int tiles_before_flush = bins_type::capacity / Config::items_per_thread; tiles_before_flush > 0 && first < n;
         --tiles_before_flush) {
      Config::visit_tile(in, first, n,
                         [&](const auto& item, int /*offset*/) { bins.add(detail::as_summand<T>(item)); });
      first += Config::grid_stride();
    }
    bins.flush();
  }
  __syncthreads();

  auto& grid_sum = *reinterpret_cast<exact_sum<T>*>(words + 1);
  if (thread_id() < block_sum.words) grid_sum.add_word_of(block_sum, thread_id(), atomic_add{});
  if (!is_last_block(words)) return;
  for (int w = thread_id(); w < sum_words; w += Config::threads) {
    block_words[w] = load_relaxed(reinterpret_cast<limb*>(&grid_sum) + w);
  }
  __syncthreads();
  if (thread_id() != 0) return;
  block_sum.add(detail::as_summand<T>(init), plain_add{});
  if (!may_overflow<Out, T> || detail::fits_or_report<Out>(overflow, block_sum.rounded()))
    *result = block_sum.template as<Out>();
}

}  // namespace device

// `T` is the type of the result. The kernel may sum in a wider type, if the host cannot see the items' type.
template <class T, cuda_policy Policy, class In, class Init, destination Result>
auto sum_exactly(const Policy& policy, const In& in, length n, const Init& init, const Result& result) {
  using Config = device::exact_sum_config<Policy, In>;
  constexpr bool of_doubles = sizeof(typename summand<T>::type) == sizeof(double);
  using bins = device::exponent_bins<std::conditional_t<of_doubles, double, float>, Config::threads>;
  const std::int64_t max_blocks =
      device::persistent_block_count(of_doubles ? Config::double_blocks_per_sm : Config::float_blocks_per_sm,
                                     Config::threads, sizeof(typename bins::storage));
  const auto blocks = clamp<std::int64_t>(ceil_div(n.bound, Config::tile_items), 1, max_blocks);
  return device::deliver<T>(policy, result, [&]<class Out>(Out* target) {
    const auto words = device::zeroed_scratch(policy, 1 + ceil_div(sizeof(exact_sum<double>), sizeof(std::uint64_t)));
    device::launch(policy, device::sum_tiles_exactly<Policy, Config, In, Init, Out>,
                   {.blocks = blocks, .threads = Config::threads, .dependent_launch = true}, in, n, init, words.data(),
                   target, detail::overflow_reporter(result));
  });
}

}  // namespace weft::detail
