// Nearest neighbours, beside SGEMM and a kernel on CUB's block sort that reads each distance once. CUB's own top-k of
// rows, a segmented sort, would be far slower.
#include <cub/block/block_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "../../examples/workloads/nearest_neighbours.hpp"
#include "recorded.cuh"
#include "support/blas_harness.cuh"

namespace weft_bench {
namespace {

constexpr int dimensions = nearest_neighbours::dimensions;
constexpr int selecting_threads = 256;
constexpr int slots_per_thread = 4;
constexpr unsigned slot_count = selecting_threads * slots_per_thread;
constexpr std::uint64_t no_neighbour = 0x7f7fffffffffffff;  // the greatest float

// One warp for each row.
__global__ void square_rows(const float4* rows, int count, float* norms) {
  __shared__ cub::WarpReduce<float>::TempStorage storage[8];
  const unsigned row = blockIdx.x * 8 + threadIdx.x / 32;
  if (row >= static_cast<unsigned>(count)) return;
  const float4 v = rows[std::size_t{row} * 32 + threadIdx.x % 32];
  const float total =
      cub::WarpReduce<float>(storage[threadIdx.x / 32]).Sum(v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w);
  if (threadIdx.x % 32 == 0) norms[row] = total;
}

// A block merges one row's products into its k best, each a word with the distance's bits above the point's index. Only
// a candidate that beats the k-th goes to shared memory, which is sorted when it is full.
__global__ void __launch_bounds__(selecting_threads)
    keep_nearest(const float* products, int n, int first_point, const float* query_norms, const float* point_norms,
                 int k, std::uint64_t* all_best) {
  using block_sort = cub::BlockMergeSort<std::uint64_t, selecting_threads, slots_per_thread>;
  constexpr int packets = 4;
  __shared__ block_sort::TempStorage sorting;
  __shared__ std::uint64_t slots[slot_count];
  __shared__ unsigned filled;
  const int thread = static_cast<int>(threadIdx.x);
  std::uint64_t* best = all_best + std::size_t{blockIdx.x} * k;
  if (thread < k) slots[thread] = first_point == 0 ? no_neighbour : best[thread];
  if (thread == 0) filled = k;
  __syncthreads();
  const auto prune = [&] {
    std::uint64_t mine[slots_per_thread];
    for (unsigned j = 0; j < slots_per_thread; ++j) {
      const unsigned slot = threadIdx.x * slots_per_thread + j;
      mine[j] = slot < filled ? slots[slot] : no_neighbour;
    }
    block_sort(sorting).Sort(mine, cuda::std::less<>{});
    for (int j = 0; j < slots_per_thread; ++j) slots[thread * slots_per_thread + j] = mine[j];
    if (thread == 0) filled = k;
    __syncthreads();
  };

  const auto* row = reinterpret_cast<const float4*>(products + std::size_t{blockIdx.x} * n);
  const auto* norms = reinterpret_cast<const float4*>(point_norms + first_point);
  const float own_norm = query_norms[blockIdx.x];
  for (int start = 0; start < n / 4; start += packets * selecting_threads) {
    float distances[4 * packets];
    unsigned waiting = 0;
#pragma unroll
    for (int p = 0; p < packets; ++p) {
      const int i = start + p * selecting_threads + thread;
      const float4 v = __ldcs(row + min(i, n / 4 - 1));
      const float4 w = __ldg(norms + min(i, n / 4 - 1));
      const float sums[] = {v.x + w.x, v.y + w.y, v.z + w.z, v.w + w.w};
      for (int j = 0; j < 4; ++j) distances[4 * p + j] = fmaxf(sums[j] + own_norm, 0);
      waiting |= i < n / 4 ? 0xfU << 4 * p : 0;
    }
    for (;; prune()) {
      const float bar = __uint_as_float(slots[k - 1] >> 32);
      unsigned left = 0;
#pragma unroll
      for (int j = 0; j < 4 * packets; ++j) {
        if (distances[j] > bar || (waiting >> j & 1) == 0) continue;
        const unsigned slot = atomicAdd(&filled, 1);
        const unsigned point = first_point + 4 * (start + j / 4 * selecting_threads + thread) + j % 4;
        if (slot < slot_count) slots[slot] = std::uint64_t{__float_as_uint(distances[j])} << 32 | point;
        left |= slot < slot_count ? 0 : 1U << j;
      }
      waiting = left;
      if (__syncthreads_or(static_cast<int>(waiting)) == 0) break;
    }
  }
  prune();
  if (thread < k) best[thread] = slots[thread];
}

struct distance_of_neighbour {
  __device__ float operator()(std::uint64_t packed) const { return __uint_as_float(packed >> 32); }
};

comparison nearest_comparison(int k) {
  constexpr int point_count = 1'000'000;
  constexpr int m = 10'000;
  constexpr int tiles = 8;
  constexpr int n = point_count / tiles;
  struct matrices {
    weft::device_matrix<float> points;
    weft::device_matrix<float> queries;
    weft::device_matrix<float> distances;
    weft::device_matrix<int> nearest;
  };
  const auto data = std::make_shared<matrices>(matrices{nearest_neighbours::random_points(weft::gpu, point_count, 0),
                                                        nearest_neighbours::random_points(weft::gpu, m, 1),
                                                        {m, k},
                                                        {m, k}});
  const action ours = recorded([=](const weft::gpu_policy& ex) {
    nearest_neighbours::run(ex, data->points, data->queries, tiles, data->distances, data->nearest);
  });

  const array<float> products(std::int64_t{m} * n);
  const array<float> norms(point_count + m);
  const array<float> minus_two(1);
  const array<std::uint64_t> best(std::int64_t{m} * k);
  weft::fill(weft::gpu, minus_two, -2);
  const action peer = [=] {
    float* query_norms = norms.begin() + point_count;
    square_rows<<<point_count / 8, 256>>>(reinterpret_cast<const float4*>(data->points.data()), point_count,
                                          norms.begin());
    square_rows<<<m / 8, 256>>>(reinterpret_cast<const float4*>(data->queries.data()), m, query_norms);
    for (int first = 0; first < point_count; first += n) {
      require(cublasSgemm(cublas(), CUBLAS_OP_T, CUBLAS_OP_N, n, m, dimensions, minus_two.begin(),
                          data->points.data() + std::int64_t{first} * dimensions, dimensions, data->queries.data(),
                          dimensions, scalars<float>::on_device().zero, products.begin(), n));
      keep_nearest<<<m, selecting_threads>>>(products.begin(), n, first, query_norms, norms.begin(), k, best.begin());
    }
  };
  const auto agree = [=] {
    ours();
    peer();
    const array<float> found(best.size());
    const array<float> expected(best.size());
    weft::copy(weft::gpu, data->distances, found);
    weft::transform(weft::gpu, best, expected, distance_of_neighbour{});
    return nearly_equal(found, expected, 1e-3);
  };
  return {ours, {peer}, agree};
}

}  // namespace

void add_nearest_neighbour_cases() {
  for (const int k : {10, 100}) {
    add_case({"workloads/nearest neighbours, 1M × 128, 10,000 queries, k = " + std::to_string(k), "cuBLAS, CUB"},
             [=] { return nearest_comparison(k); });
  }
}

}  // namespace weft_bench
