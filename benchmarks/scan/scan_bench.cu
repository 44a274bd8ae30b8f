// Scans, beside CUB and Thrust.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cub/device/device_scan.cuh>
#include <weft/scan.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class T>
comparison scan_comparison(extent items) {
  const auto in = array<T>::random(items.n, 1, items.shift, 0);
  const array<T> out(items);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const auto peers = cub_settings(items.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

#if CUB_VERSION >= 300500
// This form of CUB's scan takes its scratch from a pool, as weft does.
comparison repeatable_scan_comparison() {
  const auto in = array<float>::random(large_length, 1, 0, 0);
  const array<float> out(large_length);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const action peer = [=] {
    require(cub::DeviceScan::InclusiveSum(in.begin(), out.begin(), static_cast<int>(large_length),
                                          cuda::execution::require(cuda::execution::determinism::run_to_run)));
  };
  return {ours, {peer}, same_output(ours, peer, out)};
}
#endif

comparison scan_latency_comparison(std::int64_t n) {
  const auto in = array<float>::random(n, 1, 0, 0);
  const array<float> out(n);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const action peer = [=] { thrust::inclusive_scan(thrust::device, in.begin(), in.end(), out.begin()); };
  return {ours, {peer}, same_output(ours, peer, out)};
}

}  // namespace

void add_scan_cases() {
  add_case({"core/scan, 2^28 float", "CUB"}, [] { return scan_comparison<float>({large_length}); });
  add_latency_case("scan", scan_latency_comparison);
#if CUB_VERSION >= 300500
  add_case({"core/scan, 2^28 float, the same bits on every run", "CUB"}, repeatable_scan_comparison);
#endif
  add_short_calls("scan", "CUB", scan_comparison<float>);
  sweep_vectors<std::uint8_t, std::uint32_t, float, double>(
      {single_passes, "scan", 60}, []<class T>(T /*zero*/, extent items) { return scan_comparison<T>(items); });
}

}  // namespace weft_bench
