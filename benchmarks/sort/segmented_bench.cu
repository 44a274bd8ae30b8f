// Segmented sorts and top-k.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <weft/sort/segmented.hpp>
#include <weft/sort/select.hpp>

#include "support/keys.cuh"
#include "support/top_k_peer.cuh"

namespace weft_bench {
namespace {

comparison segmented_comparison(std::int32_t length) {
  const std::int32_t segments = (1 << 26) / length;
  const std::int32_t n = segments * length;
  const auto offsets = even_offsets(segments, length);
  const auto input = make_keys<std::uint32_t>(n);
  const array<std::uint32_t> keys(n);
  const array<std::uint32_t> expected(n);
  const action ours = [=] { weft::segmented_sort(weft::gpu, keys, offsets); };
  std::vector<action> peers{with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, keys.begin(), expected.begin(), n, segments,
                                              offsets.begin(), offsets.begin() + 1);
  })};
  if (length >= 256) {  // it gives each segment a block, which takes far longer on shorter ones
    peers.push_back(with_scratch([=](void* scratch, std::size_t& bytes) {
      return cub::DeviceSegmentedRadixSort::SortKeys(scratch, bytes, keys.begin(), expected.begin(), n, segments,
                                                     offsets.begin(), offsets.begin() + 1);
    }));
  }
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected);
  };
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }, keys.bytes()};
}

// CUB's keys come in no order. Before it had a top-k, it had to sort.
#ifdef WEFT_PEER_HAS_TOP_K
std::vector<action> top_k_peers(const array<float>& keys, const array<float>& out, std::int64_t k) {
  return cub_settings(keys.size(), [=](void* scratch, std::size_t& bytes, auto count) {
    namespace execution = cuda::execution;
    return cub::DeviceTopK::MaxKeys(
        scratch, bytes, keys.begin(), out.begin(), count, static_cast<decltype(count)>(k),
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted));
  });
}
#else
std::vector<action> top_k_peers(const array<float>& keys, const array<float>& out, std::int64_t /*k*/) {
  return {with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeysDescending(scratch, bytes, keys.begin(), out.begin(), keys.size());
  })};
}
#endif

comparison top_k_comparison(std::int64_t n, std::int64_t k, spread kind) {
  const auto keys = make_keys<float>(n, kind);
  const array<float> best(k);
  const array<float> expected(n);
  const action ours = [=] { weft::top_k(weft::gpu, keys, best); };
  const auto peers = top_k_peers(keys, expected, k);
  const auto agree = [=] {
    peers.front()();
    weft::sort(weft::gpu, expected.first(k), std::greater<>{});
    ours();
    return nearly_equal(best, expected);
  };
  return {ours, peers, agree};
}

comparison rows_comparison(std::int32_t rows, std::int32_t length, std::int32_t k) {
  const std::int32_t n = rows * length;
  const auto offsets = even_offsets(rows, length);
  const auto keys = make_keys<float>(n, spread::normal);
  const array<float> best(std::int64_t{rows} * k);
  const array<float> sorted(n);
  const action ours = [=] { weft::segmented_top_k(weft::gpu, keys, offsets, k, best); };
  const std::vector<action> peers{
      with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceSegmentedSort::SortKeysDescending(scratch, bytes, keys.begin(), sorted.begin(), n, rows,
                                                            offsets.begin(), offsets.begin() + 1);
      }),
      with_scratch([=](void* scratch, std::size_t& bytes) {
        return cub::DeviceSegmentedRadixSort::SortKeysDescending(scratch, bytes, keys.begin(), sorted.begin(), n, rows,
                                                                 offsets.begin(), offsets.begin() + 1);
      })};
  const auto agree = [=] {
    peers.front()();
    ours();
    const array<float> expected(best.size());
    const std::size_t row_bytes = k * sizeof(float);
    require(cudaMemcpy2D(expected.begin(), row_bytes, sorted.begin(), length * sizeof(float), row_bytes, rows,
                         cudaMemcpyDefault));
    return nearly_equal(best, expected);
  };
  return {ours, peers, agree};
}

}  // namespace

void add_segmented_sort_cases() {
  for (const std::int32_t length : {8, 31, 101, 256, 3001, 1 << 14, 100003, 1 << 24}) {
    add_case({"sort-segments/" + (length <= 256 ? std::to_string(length) : size_name(length)), "CUB"},
             [=] { return segmented_comparison(length); });
  }
  for (const std::int64_t k : {64, 1001, 1000003}) {
    add_case({"top-k/top " + std::to_string(k) + " of 2^28 float", "CUB"},
             [=] { return top_k_comparison(1 << 28, k, spread::uniform); });
  }
  add_case({"top-k/top 64 of 2^28 float, sorted", "CUB"}, [] { return top_k_comparison(1 << 28, 64, spread::sorted); });
  add_case({"top-k/top 64 of 1000003 float", "CUB"}, [] { return top_k_comparison(1000003, 64, spread::uniform); });
  add_case({"top-k/top 50 of each of 64 rows of 2^17 float", "CUB's sort"},
           [] { return rows_comparison(64, 1 << 17, 50); });
  add_case({"top-k/top 8 of each of 2^16 rows of 256 float", "CUB's sort"},
           [] { return rows_comparison(1 << 16, 256, 8); });
}

}  // namespace weft_bench
