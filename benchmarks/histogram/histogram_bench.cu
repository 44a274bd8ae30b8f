// Histograms, beside CUB.
#include <cub/device/device_histogram.cuh>
#include <weft/histogram.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

// The values lie between `least` and `high`. Bins that are a power of two wide make both libraries round alike.
template <class T, class Level>
comparison even_comparison(std::int64_t n, int bins, Level high, double least = 0) {
  const auto values = array<T>::random(n, 1, 0, least);
  const array<std::uint32_t> counts(bins);
  const action ours = [=] { weft::histogram(weft::gpu, values, counts, Level{0}, high); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, values.begin(), counts.begin(), bins + 1, Level{0}, high,
                                               count);
  });
  return {ours, peers, same_output(ours, peers.front(), counts)};
}

struct squared_share {
  float bins;
  __device__ float operator()(std::int64_t i) const { return static_cast<float>(i * i) / (bins * bins); }
};

comparison given_comparison(std::int64_t n, int bins) {
  const auto values = array<float>::random(n, 1, 0, 0);
  const array<float> edges(bins + 1);
  const array<std::uint32_t> counts(bins);
  weft::tabulate(weft::gpu, edges, squared_share{static_cast<float>(bins)});
  const action ours = [=] { weft::histogram(weft::gpu, values, counts, edges); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceHistogram::HistogramRange(scratch, bytes, values.begin(), counts.begin(), bins + 1, edges.begin(),
                                                count);
  });
  return {ours, peers, same_output(ours, peers.front(), counts)};
}

}  // namespace

void add_histogram_cases() {
  constexpr std::int64_t large = 1 << 28;
  for (const int bins : {16, 256, 4096, 1 << 15, 1 << 18}) {
    add_case({"histograms/2^28 float, " + std::to_string(bins) + " even bins", "CUB"},
             [=] { return even_comparison<float>(large, bins, 1.0F); });
  }
  add_case({"histograms/2^28 float, all in one of 4096 bins", "CUB"},
           [] { return even_comparison<float>(large, 4096, 1.0F, 0.9999); });
  add_case({"histograms/2^28 float, 256 given bins", "CUB"}, [] { return given_comparison(large, 256); });
  add_case({"histograms/2^28 uint8, 256 even bins", "CUB"},
           [] { return even_comparison<std::uint8_t>(large, 256, 256); });
  for (const std::int64_t n : {1001, 1000003}) {
    add_case({"histograms/" + size_name(n) + " float, 256 even bins", "CUB"},
             [=] { return even_comparison<float>(n, 256, 1.0F); });
  }
}

}  // namespace weft_bench
