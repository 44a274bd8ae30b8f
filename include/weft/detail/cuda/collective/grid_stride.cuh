// A grid-stride loop over tiles, for kernels of persistent blocks that may visit items in any order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/runtime/device_description.hpp>
#include <weft/detail/cuda/tuning/tuning.cuh>

namespace weft::detail::device {

// Returns the number of persistent blocks to launch: `max_blocks_per_sm` for each SM, or fewer if an SM of the current
// GPU cannot hold that many. `shared_bytes` is what one block uses.
inline std::int64_t persistent_block_count(int max_blocks_per_sm, int threads, int shared_bytes = 0) {
  const device_description& gpu = current_description();
  const int occupancy = min(gpu.threads_per_sm / threads, gpu.shared_per_sm / max(shared_bytes, 1));
  return std::int64_t{gpu.sm_count} * clamp(occupancy, 1, max_blocks_per_sm);
}

// The number of items after which the view's first array is aligned for packets of `Width` items.
template <int Width, class View>
int items_before_packet(const View& view) {
  int items = -1;
  detail::for_each_array(view, 1, [&](const auto* array, std::int64_t /*count*/, access_pattern way) {
    if (items < 0 && way.step == 1)
      items = static_cast<int>(-reinterpret_cast<std::uintptr_t>(array) / sizeof(*array) % Width);
  });
  return max(items, 0);
}

// The tiles of a view, and the loads of one tile. Each thread has up to `MaxPackets` vectorised loads in flight.
// Packets are striped across the threads, or single items are in a partial or unaligned tile, so all loads are
// coalesced.
template <cuda_policy Policy, class View, int Threads, int MaxPackets>
struct grid_stride_tiles {
  using tuning = typename tuning_for<Policy>::grid_stride_loop;
  static constexpr int threads = Threads;
  static constexpr int width = device::items_per_access(access<View>::item_bytes);
  static constexpr int packets = access<View>::item_bytes > max_vector_bytes
                                     ? 1
                                     : clamp(tuning::max_items_per_thread / width, 1, MaxPackets);
  static constexpr int items_per_thread = width * packets;
  static constexpr int tile_items = Threads * items_per_thread;

  // Returns the items of a tile that spread a short input over `blocks`. Its threads then need one batch of loads.
  static int tile_items_for(std::int64_t n, std::int64_t blocks) {
    const std::int64_t share = round_up(ceil_div(max<std::int64_t>(n, 1), blocks), Threads);
    return share <= Threads * min(items_per_thread, tuning::max_scalar_loads_in_flight) ? static_cast<int>(share)
                                                                                        : tile_items;
  }

  __device__ static std::int64_t first_tile() { return block_id() * tile_items; }
  __device__ static std::int64_t grid_stride() { return std::int64_t{gridDim.x} * tile_items; }

  __device__ static bool is_vectorised(const View& view, std::int64_t first, std::int64_t n) {
    return n - first >= tile_items && device::fits_packets<width>(view);
  }

  // Returns the offset of this thread's k-th item within the tile that starts at `first`.
  __device__ static int offset_of(const View& view, std::int64_t first, std::int64_t n, int k) {
    return is_vectorised(view, first, n) ? (k / width * Threads + thread_id()) * width + k % width
                                         : k * Threads + thread_id();
  }

  // Calls `visit(item, offset)` for this thread's items of the tile that starts at `first`, in order of offset.
  template <class Visit>
  __device__ static void visit_tile(const View& view, std::int64_t first, std::int64_t n, Visit visit) {
    if (is_vectorised(view, first, n)) {
      const auto offset = [](int p) { return (p * Threads + thread_id()) * width; };
      packet<decltype(device::load<width>(view, 0)), packets> loaded;
#pragma unroll
      for (int p = 0; p < packets; ++p) loaded.set(p, device::load<width>(view, first + offset(p)));
#pragma unroll
      for (int k = 0; k < items_per_thread; ++k) visit(loaded[k / width][k % width], offset(k / width) + k % width);
      return;
    }
    constexpr int batch = min(items_per_thread, tuning::max_scalar_loads_in_flight);
    const int count = static_cast<int>(min<std::int64_t>(n - first, tile_items));
#pragma unroll 1
    for (int offset = thread_id(); offset < count; offset += batch * Threads) {
      const auto loaded = device::read_strided<batch>(view, first + offset, Threads, count - offset);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (offset + k * Threads < count) visit(loaded[k], offset + k * Threads);
      }
    }
  }
};

}  // namespace weft::detail::device
