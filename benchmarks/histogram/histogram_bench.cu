// Histograms, beside CUB.
#include <cub/device/device_histogram.cuh>
#include <weft/histogram.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

// The values lie between `least` and `high`. Bins that are a power of two wide make both libraries round alike.
template <class T, class Level>
comparison even_comparison(extent items, int bins, Level high, double least = 0) {
  const std::int64_t n = items.n;
  const auto values = array<T>::random(n, 1, items.shift, least);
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

void sweep_histograms() {
  const std::string family = "Histograms";
  add_to_sweep({family, "even bins", 50}, [](draws& random) {
    return random.with_one_of<std::uint8_t, std::uint16_t, float, double>([&]<class T>(T /*zero*/) {
      const extent items = random.vector();
      const int bins = 2 << random.below(sizeof(T) == 1 ? 8 : 16);
      const bool is_skewed = !std::is_integral_v<T> && random.chance(0.3);
      return drawn_case{name_of<T>(items) + (is_skewed ? " in 1% of " : " in ") + std::to_string(bins), [=] {
                          if constexpr (std::is_integral_v<T>) {
                            return even_comparison<T>(items, bins, 1 << 8 * sizeof(T));
                          } else {
                            return even_comparison<T>(items, bins, T{1}, is_skewed ? 0.99 : 0);
                          }
                        }};
    });
  });
  add_to_sweep({family, "given bins", 20}, [](draws& random) {
    const std::int64_t n = random.vector().n;
    const int bins = random.log_uniform(2, 10'000);
    return drawn_case{name_of<float>({n}) + " in " + std::to_string(bins), [=] { return given_comparison(n, bins); }};
  });
}

}  // namespace

void add_histogram_cases() {
  constexpr extent large{large_length};
  for (const int bins : {256, 4096, 1 << 18}) {
    add_case({"histograms/2^28 float, " + std::to_string(bins) + " even bins", "CUB"},
             [=] { return even_comparison<float>(large, bins, 1.0F); });
  }
  add_case({"histograms/2^28 float, 256 given bins", "CUB"}, [] { return given_comparison(large_length, 256); });
  add_case({"histograms/2^28 uint8, 256 even bins", "CUB"},
           [=] { return even_comparison<std::uint8_t>(large, 256, 256); });
  add_short_calls("histogram", "CUB", [](extent items) { return even_comparison<float>(items, 256, 1.0F); });
  sweep_histograms();
}

}  // namespace weft_bench
