// For kernels that take items in any order: a grid that stays resident strides through tiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>

namespace weft::detail::device {

// Each thread has up to `MostPackets` loads in flight.
template <class View, int Threads, int MostPackets>
struct strided_tiles {
  static constexpr int threads = Threads;
  static constexpr int width = device::items_per_access(access<View>::item_bytes);
  static constexpr int packets = access<View>::item_bytes > widest_access ? 1 : clamp(16 / width, 1, MostPackets);
  static constexpr int items_per_thread = width * packets;
  static constexpr int tile = Threads * items_per_thread;

  __device__ static std::int64_t first_tile() { return block_id() * tile; }
  __device__ static std::int64_t step() { return std::int64_t{gridDim.x} * tile; }

  __device__ static bool takes_packets(const View& view, std::int64_t first, std::int64_t n) {
    return n - first >= tile && device::fits_packets<width>(view);
  }

  // The offset of this thread's k-th item in the tile at `first`.
  __device__ static int offset_of(const View& view, std::int64_t first, std::int64_t n, int k) {
    return takes_packets(view, first, n) ? (k / width * Threads + thread_id()) * width + k % width
                                         : k * Threads + thread_id();
  }

  // Calls `visit(item, offset)` for this thread's items of the tile at `first`, with rising offsets.
  template <class Visit>
  __device__ static void visit_tile(const View& view, std::int64_t first, std::int64_t n, Visit visit) {
    if (takes_packets(view, first, n)) {
      const auto offset = [](int p) { return (p * Threads + thread_id()) * width; };
      packet<decltype(device::load<width>(view, 0)), packets> loaded;
#pragma unroll
      for (int p = 0; p < packets; ++p) loaded.set(p, device::load<width>(view, first + offset(p)));
#pragma unroll
      for (int k = 0; k < items_per_thread; ++k) visit(loaded[k / width][k % width], offset(k / width) + k % width);
      return;
    }
    constexpr int batch = min(items_per_thread, 8);
    const int count = static_cast<int>(min<std::int64_t>(n - first, tile));
#pragma unroll 1
    for (int offset = thread_id(); offset < count; offset += batch * Threads) {
      packet<decltype(device::read(view, 0)), batch> loaded;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (offset + k * Threads < count) loaded.set(k, device::read(view, first + offset + k * Threads));
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (offset + k * Threads < count) visit(loaded[k], offset + k * Threads);
      }
    }
  }
};

struct atomic_add {
  __device__ unsigned operator()(unsigned* word, unsigned amount) const { return atomicAdd(word, amount); }
};

// True in the one block that gets here after all others have, whose writes it then sees. `arrivals` starts as zero.
__device__ inline bool is_last_to_arrive(std::uint64_t* arrivals) {
  __threadfence();
  __syncthreads();
  const bool is_last = thread_id() == 0 && atomicAdd(reinterpret_cast<unsigned*>(arrivals), 1U) == gridDim.x - 1;
  __threadfence();
  return __syncthreads_or(static_cast<int>(is_last)) != 0;
}

}  // namespace weft::detail::device
