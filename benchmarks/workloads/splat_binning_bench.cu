// Splat binning, beside the steps of the usual rasterisers. CUB's sort needs the total on the host.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <span>

#include "../../examples/workloads/splat_binning.hpp"
#include "recorded.cuh"

namespace weft_bench {
namespace {

using splat_binning::footprint;
using splat_binning::key_of;
using splat_binning::splat;

struct tiles_touched {
  __host__ __device__ std::uint32_t operator()(const splat& s) const { return footprint(s).size(); }
};

struct min_key_of_tile {
  __host__ __device__ std::uint64_t operator()(int tile) const { return key_of(tile, 0); }
};

// A warp shares out the hits of 32 splats, so that its writes coalesce. The usual loop in each thread is far slower.
__global__ void list_hits(const splat* splats, std::uint32_t n, const std::uint32_t* ends, std::uint64_t* keys,
                          std::uint32_t* numbers) {
  constexpr unsigned all = 0xffffffff;
  const std::uint32_t lane = threadIdx.x % 32;
  const std::uint32_t first = blockIdx.x * blockDim.x + threadIdx.x - lane;
  if (first >= n) return;
  const std::uint32_t my_end = ends[min(first + lane, n - 1)];
  const std::uint32_t end = __shfl_sync(all, my_end, 31);
  for (std::uint32_t row = first == 0 ? 0 : ends[first - 1]; row < end; row += 32) {
    const std::uint32_t hit = row + lane;
    int owner = 0;
    for (int step = 16; step > 0; step /= 2) owner += __shfl_sync(all, my_end, owner + step - 1) <= hit ? step : 0;
    const std::uint32_t owners_end = __shfl_sync(all, my_end, owner);
    if (hit >= end) continue;
    const splat s = splats[first + owner];
    const footprint touched(s);
    keys[hit] = key_of(touched[touched.size() - static_cast<int>(owners_end - hit)], s.depth);
    numbers[hit] = first + owner;
  }
}

struct peer_binner {
  array<splat> splats;
  std::int64_t room;
  array<std::uint32_t> ends{splats.size()};
  array<std::uint64_t> keys{2 * room};
  array<std::uint32_t> numbers{2 * room};
  array<std::uint32_t> starts{splat_binning::tiles + 1};
  cub_scratch scratch{room};
  std::shared_ptr<weft::pinned_scalar<std::uint32_t>> total = std::make_shared<weft::pinned_scalar<std::uint32_t>>();

  // Returns the lists.
  template <class Length>
  std::span<const std::uint32_t> run() const {  // NOLINT(modernize-use-nodiscard)
    const auto n = static_cast<std::uint32_t>(splats.size());
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(
          storage, bytes, thrust::make_transform_iterator(splats.begin(), tiles_touched{}), ends.begin(), n);
    });
    require(cudaMemcpyAsync(total->data(), ends.end() - 1, sizeof(n), cudaMemcpyDefault));
    const weft::event arrived(weft::no_timing);
    arrived.record(weft::gpu);
    list_hits<<<(n + 255) / 256, 256>>>(splats.begin(), n, ends.begin(), keys.begin(), numbers.begin());
    arrived.synchronize();

    const auto hits = static_cast<Length>(total->value());
    cub::DoubleBuffer sorted_keys(keys.begin(), keys.begin() + room);
    cub::DoubleBuffer lists(numbers.begin(), numbers.begin() + room);
    scratch.run([&](void* storage, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(storage, bytes, sorted_keys, lists, hits, 0, splat_binning::key_bits);
    });
    const auto least = thrust::make_transform_iterator(thrust::counting_iterator(0), min_key_of_tile{});
    thrust::lower_bound(thrust::cuda::par_nosync, sorted_keys.Current(), sorted_keys.Current() + hits, least,
                        least + starts.size(), starts.begin());
    return {lists.Current(), static_cast<std::size_t>(hits)};
  }
};

comparison splat_comparison() {
  const array<splat> splats(3'000'000);
  splat_binning::fill_scene(weft::gpu, splats);
  const array<std::uint32_t> lists(8 * splats.size());
  const array<std::uint32_t> starts(splat_binning::tiles + 1);
  const peer_binner peer{splats, lists.size()};
  const action ours = recorded([=](const weft::gpu_policy& ex) { splat_binning::run(ex, splats, lists, starts); });
  const auto agree = [=] {
    ours();
    const auto expected = peer.run<std::int32_t>();
    return nearly_equal(starts, peer.starts) && weft::equal(weft::gpu, lists.first(std::ssize(expected)), expected);
  };
  const auto hits = static_cast<double>(peer.run<std::int32_t>().size());
  return {.ours = ours,
          .peers = {[=] { peer.run<std::int32_t>(); }, [=] { peer.run<std::int64_t>(); }},
          .agree = agree,
          .counters = {{"hits", hits}}};
}

}  // namespace

void add_splat_binning_case() { add_case({"workloads/splat binning, 3M splats, 20M hits", "CUB"}, splat_comparison); }

}  // namespace weft_bench
