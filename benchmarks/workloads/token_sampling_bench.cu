// Token sampling, beside each way in which CUB can find the best of every row. One kernel does the rest.
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/tabulate.h>

#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "../../examples/workloads/token_sampling.hpp"
#include "recorded.cuh"
#include "support/top_k_peer.cuh"

namespace weft_bench {
namespace {

constexpr int token_rows = 64;
constexpr int vocabulary = token_sampling::vocabulary;
constexpr int kept_tokens = token_sampling::k;

// A block takes a row's best tokens, in any order, from `candidates + row * pitch`.
__global__ void draw_tokens(const float* logits, const int* candidates, int pitch, const float* draws, int* chosen) {
  using block_scan = cub::BlockScan<float, 64>;
  __shared__ block_scan::TempStorage scanning;
  __shared__ float values[kept_tokens];
  __shared__ int ranked[kept_tokens];
  __shared__ float sums[64];
  const int thread = static_cast<int>(threadIdx.x);
  const bool is_real = thread < kept_tokens;
  const float* row = logits + std::size_t{blockIdx.x} * vocabulary;
  const int token = is_real ? candidates[blockIdx.x * pitch + thread] : 0;
  if (is_real) values[thread] = row[token];
  __syncthreads();
  int rank = 0;
  for (int other = 0; is_real && other < kept_tokens; ++other)
    rank += values[other] > values[thread] || (values[other] == values[thread] && other < thread) ? 1 : 0;
  if (is_real) ranked[rank] = token;
  __syncthreads();
  float total = 0;
  block_scan(scanning).InclusiveSum(is_real ? expf(row[ranked[thread]] - row[ranked[0]]) : 0, sums[thread], total);
  const int last = __syncthreads_count(static_cast<int>(sums[thread] < token_sampling::p * total));
  const int pick =
      __syncthreads_count(static_cast<int>(thread < last && sums[thread] < draws[blockIdx.x] * sums[last]));
  if (thread == 0) chosen[blockIdx.x] = ranked[pick];
}

struct token_in_row {
  __host__ __device__ int operator()(int i) const { return i % vocabulary; }
};

struct start_of_row {
  __host__ __device__ int operator()(int row) const { return row * vocabulary; }
};

// Rises with the row, and then falls with the logit.
struct row_and_logit {
  const float* logits;
  __device__ std::uint64_t operator()(int i) const {
    const unsigned bits = __float_as_uint(logits[i]);
    return static_cast<std::uint64_t>(i / vocabulary) << 32 | (bits >> 31 != 0 ? bits : bits ^ 0x7fffffff);
  }
};

struct peer_sampler {
  static constexpr int n = token_rows * vocabulary;
  const float* logits;
  array<float> draws{token_rows};
  array<int> chosen{token_rows};
  array<int> tokens{n};  // filled once
  array<int> best{n};
  array<std::uint64_t> keys{2 * std::int64_t{n}};
  cub_scratch scratch{16 * std::int64_t{n}};

  void draw(int pitch, cudaStream_t stream) const {
    draw_tokens<<<token_rows, 64, 0, stream>>>(logits, best.begin(), pitch, draws.begin(), chosen.begin());
  }

  [[nodiscard]] action by_sorting_rows() const {
    return recorded([*this](const weft::gpu_policy& ex) {
      const auto starts = thrust::make_transform_iterator(thrust::counting_iterator(0), start_of_row{});
      scratch.run([&](void* storage, std::size_t& bytes) {
        return cub::DeviceSegmentedRadixSort::SortPairsDescending(
            storage, bytes, logits, reinterpret_cast<float*>(keys.begin()), tokens.begin(), best.begin(), n, token_rows,
            starts, starts + 1, 0, 32, ex.stream());
      });
      draw(vocabulary, ex.stream());
    });
  }

  [[nodiscard]] action by_sorting_all() const {
    return recorded([*this](const weft::gpu_policy& ex) {
      thrust::tabulate(thrust::cuda::par_nosync.on(ex.stream()), keys.begin(), keys.begin() + n, row_and_logit{logits});
      scratch.run([&](void* storage, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.begin(), keys.begin() + n, tokens.begin(),
                                               best.begin(), n, 0, 32 + 6, ex.stream());
      });
      draw(vocabulary, ex.stream());
    });
  }

#ifdef WEFT_PEER_HAS_TOP_K
  // The rows' calls lie on parallel branches of the graph.
  [[nodiscard]] action by_top_k(int branches) const {
    const std::vector<weft::stream> streams(branches);
    std::vector<cub_scratch> rooms;
    while (std::ssize(rooms) < branches) rooms.emplace_back(16 * vocabulary);
    return recorded([*this, rooms, &streams](const weft::gpu_policy& ex) {
      for (const weft::stream& branch : streams) branch.order_after(ex);
      for (std::size_t row = 0; row < token_rows; ++row) {
        rooms[row % rooms.size()].run([&](void* storage, std::size_t& bytes) {
          return cub_top_pairs(storage, bytes, logits + row * vocabulary,
                               reinterpret_cast<float*>(keys.begin()) + row * kept_tokens, tokens.begin(),
                               best.begin() + row * kept_tokens, vocabulary, kept_tokens, streams[row % rooms.size()]);
        });
      }
      for (const weft::stream& branch : streams) ex.order_after(branch);
      draw(kept_tokens, ex.stream());
    });
  }

  [[nodiscard]] std::vector<action> all_ways() const {
    return {by_sorting_rows(), by_sorting_all(), by_top_k(8), by_top_k(token_rows)};
  }
#else
  [[nodiscard]] std::vector<action> all_ways() const { return {by_sorting_rows(), by_sorting_all()}; }
#endif
};

comparison token_comparison() {
  const auto logits =
      std::make_shared<weft::device_matrix<float>>(token_sampling::random_logits(weft::gpu, token_rows));
  const array<int> chosen(token_rows);
  const peer_sampler peer{logits->data()};
  weft::copy(weft::gpu, token_sampling::random_draws(token_rows), peer.draws);
  weft::tabulate(weft::gpu, peer.tokens, token_in_row{});
  comparison calls{recorded([=](const weft::gpu_policy& ex) { token_sampling::run(ex, *logits, peer.draws, chosen); }),
                   peer.all_ways(),
                   {}};
  calls.agree = [=] {
    calls.ours();
    return std::ranges::all_of(calls.peers, [&](const action& way) {
      weft::fill(weft::gpu, peer.chosen, -1);
      way();
      return nearly_equal(chosen, peer.chosen);
    });
  };
  return calls;
}

}  // namespace

void add_token_sampling_case() { add_case({"workloads/token sampling, 64 × 128,256", "CUB"}, token_comparison); }

}  // namespace weft_bench
