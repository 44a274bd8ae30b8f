// A separable filter of bytes with 8-bit weights, on the tensor cores. Each pass is a product with a banded Toeplitz
// matrix of the weights. The sums are exact, so they equal those of any other path.
//
// A warp goes down a strip of 16 channels. It filters 16 more rows horizontally, and the accumulators of that are
// already laid out as an operand of the vertical product, once split into their low and high bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/arch/mma.cuh>
#include <weft/detail/cuda/image/stage.cuh>

namespace weft::detail::device {

inline constexpr int mma_side = 16;  // of the outputs of one step
inline constexpr int mma_k = 32;     // the inputs of one instruction

// The channels that a horizontal product reads before its first output. Its loads are aligned words.
__host__ __device__ constexpr int byte_filter_lead(window_size window, int channels) {
  return (window.cols / 2 * channels + 3) & -4;
}

// `Steps` instructions span a window, in either direction.
template <int Steps, int Channels>
struct toeplitz_fragments {
  uint4 words[2][Steps][warp_size];  // horizontal, then vertical
  byte_weights weights;              // a kernel's arguments are slow to read at a different index in each lane

  __device__ void build(const byte_weights& given, window_size window) {
    if (thread_id() == 0) weights = given;
    __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < sizeof(words) / sizeof(std::uint32_t); i += blockDim.x) {
      const int lane = static_cast<int>(i / 4 % warp_size);
      const int m = lane / 4 + static_cast<int>(i % 2) * 8;
      const int half = static_cast<int>(i / (4 * warp_size) % Steps * mma_k + i / 2 % 2 * mma_side);
      const bool is_vertical = i >= 4 * warp_size * Steps;
      // Outputs are permuted so that a lane ends with 4 neighbouring channels. The rows of the vertical product's input
      // are in the order of the horizontal one's accumulators.
      const int channel = m % 8 / 2 * 4 + m / 8 * 2 + m % 2;
      const int start = half + lane % 4 * 4 - byte_filter_lead(window, Channels) + window.left() * Channels - channel;
      std::uint32_t word = 0;
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const auto down = static_cast<unsigned>(half + j / 2 * 8 + lane % 4 * 2 + j % 2 - m);
        const auto across = static_cast<unsigned>(start + j);
        const unsigned tap = is_vertical ? down : across % Channels == 0 ? across / Channels : ~0U;
        word |= tap < byte_weights::max_taps ? std::uint32_t{weights.taps[is_vertical ? 0 : 1][tap]} << 8 * j : 0;
      }
      reinterpret_cast<std::uint32_t*>(words)[i] = word;
    }
  }
};

// The horizontal sums of 16 rows, for the two halves of a strip.
struct split_sums {
  std::uint32_t low[2];
  std::uint32_t high[2];
};

template <int Steps>
__device__ split_sums filter_16_rows(const std::uint8_t* in, int pitch, const uint4 (&weights)[Steps]) {
  std::int32_t sums[2][4] = {};
#pragma unroll
  for (int i = 0; i < 2 * Steps; ++i) {
    const auto* const words = reinterpret_cast<const std::uint32_t*>(in + i % 2 * 8 * pitch + i / 2 * mma_k);
    device::mma_unsigned_bytes(sums[i % 2], weights[i / 2], words[0], words[4]);
  }
  split_sums split;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const auto pair = [&](int i) { return ::__byte_perm(sums[i][2 * half], sums[i][2 * half + 1], 0x5140); };
    split.low[half] = ::__byte_perm(pair(0), pair(1), 0x5410);
    split.high[half] = ::__byte_perm(pair(0), pair(1), 0x7632);
  }
  return split;
}

// `in` and `out` point at this lane's first word.
template <int Steps>
__device__ void filter_strip(pitched_rows<const std::uint8_t> in, pitched_rows<std::uint8_t> out, int rows,
                             const uint4 (&across)[Steps], const uint4 (&down)[Steps], window_mean<int> scale) {
  split_sums ring[2 * Steps];
#pragma unroll
  for (int i = 1; i < 2 * Steps; ++i) ring[i] = device::filter_16_rows(in[(i - 1) * mma_side], in.pitch, across);
#pragma unroll 2
  for (int row = 0; row < rows; row += mma_side) {
#pragma unroll
    for (int i = 1; i < 2 * Steps; ++i) ring[i - 1] = ring[i];
    ring[2 * Steps - 1] = device::filter_16_rows(in[row + (2 * Steps - 1) * mma_side], in.pitch, across);
    packet<std::uint8_t, 4> results[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      std::int32_t low[4] = {};
      std::int32_t high[4] = {};
#pragma unroll
      for (int i = 0; i < Steps; ++i) {
        device::mma_unsigned_bytes(low, down[i], ring[2 * i].low[half], ring[2 * i + 1].low[half]);
        device::mma_unsigned_bytes(high, down[i], ring[2 * i].high[half], ring[2 * i + 1].high[half]);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i)
        results[i / 2].set(2 * half + i % 2, scale.finish<std::uint8_t>(high[i] * 256 + low[i]));
    }
    results[0].store(out[row]);
    results[1].store(out[row + 8]);
  }
}

template <cuda_policy Policy, int Steps, class Source, int Channels,
          class Tuning = typename tuning_for<Policy>::byte_filter>
__global__ void __launch_bounds__(Tuning::threads, Steps == 1 ? Tuning::blocks_per_sm : Tuning::wide_blocks_per_sm)
    filter_byte_tiles(const __grid_constant__ filter_job<Source, std::uint8_t, byte_weights> job, image_tiling tiles,
                      stage_layout in_layout, stage_layout out_layout) {
  __shared__ toeplitz_fragments<Steps, Channels> fragments;
  std::byte* const shared = &dynamic_shared<std::byte>();
  const image_tile tile = tiles[blockIdx.x];
  const auto in = in_layout.rows_in<std::uint8_t>(shared);
  const auto out = out_layout.rows_in<std::uint8_t>(shared + in_layout.size);
  pdl_wait();
  device::stage_image_tile(job.in, tile, job.window, in);
  fragments.build(job.filter, job.window);
  finish_staging();

  uint4 weights[2][Steps];
#pragma unroll
  for (int i = 0; i < 2 * Steps; ++i) weights[i / Steps][i % Steps] = fragments.words[i / Steps][i % Steps][lane_id()];
#pragma unroll 1
  for (int strip = warp_id() * mma_side; strip < tile.cols * Channels;
       strip += Tuning::threads / warp_size * mma_side) {
    const int row = lane_id() / 4;
    const int channel = strip + lane_id() % 4 * 4;
    device::filter_strip<Steps>(
        {in[row - job.window.above()] + (channel - device::byte_filter_lead(job.window, Channels)), in.pitch},
        {out[row] + channel, out.pitch}, tile.rows, weights[0], weights[1], {job.filter.scale});
  }
  __syncthreads();
  device::store_image_tile(job.out, tile, [&](int row) { return out[row]; });
}

// Returns false, and does nothing, if the window is too large.
template <int Steps = 1, cuda_policy Policy, class Source>
bool try_byte_filter(const Policy& policy, const filter_job<Source, std::uint8_t, byte_weights>& job) {
  using Tuning = typename tuning_for<Policy>::byte_filter;
  using Pixel = typename Source::pixel_type;
  constexpr int channels = channel_count<Pixel>;
  const window_size window = job.window;
  const int reach = max(window.rows - 1, device::byte_filter_lead(window, channels) + window.left() * channels);
  if (mma_side + reach > Steps * mma_k) {
    if constexpr (Steps == 1) return device::try_byte_filter<2>(policy, job);
    return false;
  }
  const image_shape shape = job.out.shape;
  const auto cols = static_cast<int>(min<std::int64_t>(Tuning::max_tile_bytes_across / channels / mma_side * mma_side,
                                                       round_up(shape.cols, mma_side)));
  auto rows = static_cast<int>(min<std::int64_t>(Tuning::max_tile_rows, round_up(shape.rows, mma_side)));
  while (rows > mma_side && image_tiling(shape, rows, cols).count() < sm_count() * Tuning::blocks_per_sm)
    rows -= mma_side;
  // The products also read rows and columns past the halo, whose weights are zero. The last row runs into one more.
  const auto in = stage_layout::of<Pixel>(rows + Steps * mma_k - mma_side - window.rows + 2, cols, window);
  const auto out = stage_layout::of<Pixel>(rows, cols);
  const image_tiling tiles(shape, rows, cols);
  device::launch(policy, filter_byte_tiles<Policy, Steps, Source, channels>,
                 {tiles.count(), Tuning::threads, static_cast<std::size_t>(in.size + out.size), true}, job, tiles, in,
                 out);
  return true;
}

}  // namespace weft::detail::device
