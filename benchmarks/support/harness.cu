#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cub/version.cuh>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <thread>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

constexpr double hopeless_peer_factor = 2;  // a peer's setting that is so much slower than another is not timed again
constexpr int max_samples = 101;

bool any_case_failed = false;

// Reading several times L2's size flushes it without leaving dirty lines, and keeps the GPU busy while the host
// queues the call that is timed.
void flush_l2() {
  static const weft::device_vector<std::uint32_t> junk(std::size_t{1} << 26);
  static auto sink = weft::make_scalar<std::uint32_t>(weft::gpu);
  weft::reduce(weft::gpu, junk, weft::into(sink));
}

double device_seconds(const action& call) {
  const weft::event start;
  const weft::event stop;
  flush_l2();
  start.record(weft::gpu);
  call();
  stop.record(weft::gpu);
  return weft::seconds_between(start, stop);
}

double host_seconds(const action& call) {
  constexpr int calls = 32;  // too few to fill the driver's queue
  weft::gpu.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

double wall_seconds(const action& call) {
  flush_l2();
  weft::gpu.synchronize();
  const auto start = std::chrono::steady_clock::now();
  call();
  weft::gpu.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct timed_call {
  action call;
  std::vector<double> samples{};  // NOLINT(readability-redundant-member-init)

  [[nodiscard]] double median() const {
    std::vector<double> sorted = samples;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
};

// Returns weft's median time and the best peer's. The calls take turns, so that anything that slows the GPU for a
// while, such as the driver clearing memory that the last case freed, slows them all alike.
std::pair<double, double> median_seconds(const comparison& calls, const case_info& info) {
  const auto seconds_of = [&](const action& call) {
    calls.reset();
    if (info.timing == clock::host) return host_seconds(call);
    return info.timing == clock::device ? device_seconds(call) : wall_seconds(call);
  };
  const auto warmed_up = [&](const action& call) { return std::min(seconds_of(call), seconds_of(call)); };
  warmed_up(calls.ours);
  std::vector<double> first_times;
  std::ranges::transform(calls.peers, std::back_inserter(first_times), warmed_up);
  std::vector<timed_call> timed{{calls.ours}};
  for (std::size_t i = 0; i < first_times.size(); ++i) {
    if (first_times[i] <= hopeless_peer_factor * std::ranges::min(first_times)) timed.push_back({calls.peers[i]});
  }

  double total = 0;
  for (int run = 0; run < info.min_samples || (run < max_samples && total < info.min_seconds); ++run) {
    for (auto& [call, samples] : timed) total += samples.emplace_back(seconds_of(call));
  }
  return {timed.front().median(),
          std::ranges::min_element(timed.begin() + 1, timed.end(), {}, &timed_call::median)->median()};
}

// The stream's own memory is taken first, so that all of the call's scratch comes from the pool.
double peak_scratch_bytes(const comparison& calls) {
  using weft::detail::stream_memory;
  std::uint64_t peak = 0;
  calls.reset();
  const auto taken = weft::detail::scratch<std::byte>(weft::gpu, stream_memory::bytes - stream_memory::word_bytes);
  weft::gpu.synchronize();
  require(cudaMemPoolSetAttribute(weft::detail::current_pool(), cudaMemPoolAttrUsedMemHigh, &peak));
  calls.ours();
  require(cudaMemPoolGetAttribute(weft::detail::current_pool(), cudaMemPoolAttrUsedMemHigh, &peak));
  return static_cast<double>(peak);
}

void add_context() {
  int device = 0;
  int driver = 0;
  int cublas_minor = 0;
  int cublas_major = 0;
  cudaDeviceProp properties{};
  require(cudaGetDevice(&device));
  require(cudaGetDeviceProperties(&properties, device));
  require(cudaDriverGetVersion(&driver));
  require(cublasGetProperty(MAJOR_VERSION, &cublas_major));
  require(cublasGetProperty(MINOR_VERSION, &cublas_minor));
  const auto dotted = [](int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); };
  benchmark::AddCustomContext("gpu", properties.name);
  benchmark::AddCustomContext("host_threads", std::to_string(std::thread::hardware_concurrency()));
  benchmark::AddCustomContext("cuda", dotted(CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10));
  benchmark::AddCustomContext("cuda_driver", dotted(driver / 1000, driver % 1000 / 10));
  benchmark::AddCustomContext("cublas", dotted(cublas_major, cublas_minor));
  benchmark::AddCustomContext(
      "cccl", dotted(CUB_MAJOR_VERSION, CUB_MINOR_VERSION) + "." + std::to_string(CUB_SUBMINOR_VERSION));
}

}  // namespace

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

std::string size_name(std::int64_t n) {
  const auto count = static_cast<std::uint64_t>(n);
  return n > 1 && std::has_single_bit(count) ? "2^" + std::to_string(std::countr_zero(count)) : std::to_string(n);
}

void add_short_calls(const std::string& call, const std::string& peer,
                     const std::function<comparison(extent)>& prepare) {
  for (const std::int64_t n : {1001, 10007, 30011, 100003, 300007, 1000003, 3000017, 10000019})
    add_case({"short-calls/" + call + ", " + std::to_string(n), peer}, [=] { return prepare({n}); });
  add_case({"host-time/" + call, peer, clock::host}, [=] { return prepare({10007}); });
}

action copy_moving(std::size_t bytes) {
  const auto from = array<std::uint32_t>::random(static_cast<std::int64_t>(bytes / 2 / sizeof(std::uint32_t)), 1);
  const array<std::uint32_t> to(from.size());
  return [=] { require(cudaMemcpyAsync(to.begin(), from.begin(), from.bytes(), cudaMemcpyDefault)); };
}

// The reported time is weft's, and the counter `peer_us` is the peer's.
void add_case(const case_info& info, const std::function<comparison()>& prepare) {
  const auto measure = [info, prepare](benchmark::State& state) {
    const comparison calls = prepare();
    calls.reset();
    if (!calls.agree()) {
      any_case_failed = true;
      state.SkipWithError("weft and its peer disagree");
      return;
    }
    while (state.KeepRunning()) {
      const auto [ours, peer] = median_seconds(calls, info);
      state.SetIterationTime(ours);
      state.counters["peer_us"] = peer * 1e6;
      note_ratio(info.name, peer / ours);
    }
    if (calls.data_bytes > 0) {
      state.counters["data_bytes"] = static_cast<double>(calls.data_bytes);
      state.counters["scratch_bytes"] = peak_scratch_bytes(calls);
    }
    for (const auto& [name, value] : calls.counters) state.counters[name] = value;
    state.SetLabel(info.peer);
  };
  benchmark::RegisterBenchmark(info.name.c_str(), measure)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace weft_bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  weft_bench::add_context();
  weft_bench::add_reduce_cases();
  weft_bench::add_scan_cases();
  weft_bench::add_transform_cases();
  weft_bench::add_compaction_cases();
  weft_bench::add_histogram_cases();
  weft_bench::add_segment_cases();
  weft_bench::add_search_cases();
  weft_bench::add_grid_cases();
  weft_bench::add_axis_cases();
  weft_bench::add_random_cases();
  weft_bench::add_sort_cases();
  weft_bench::add_merge_cases();
  weft_bench::add_segmented_sort_cases();
  weft_bench::add_top_k_cases();
  weft_bench::add_column_sort_cases();
  weft_bench::add_grouping_cases();
  weft_bench::add_join_cases();
  weft_bench::add_suffix_array_case();
  weft_bench::add_splat_binning_case();
  weft_bench::add_group_by_cases();
  weft_bench::add_conjugate_gradient_cases();
  weft_bench::add_nearest_neighbour_cases();
  weft_bench::add_token_sampling_case();
  weft_bench::add_cases_of_other_peers();
  weft_bench::add_host_cases();
  benchmark::RunSpecifiedBenchmarks();
  weft_bench::print_worst_of_sweep();
  return weft_bench::any_case_failed ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "The benchmarks need a working GPU: " << error.what() << '\n';
  return 1;
}
