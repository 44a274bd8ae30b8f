// Scans, beside CUB and Thrust.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cub/device/device_scan.cuh>
#include <weft/scan.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class T>
comparison scan_comparison(std::int64_t n, int shift) {
  const auto in = array<T>::random(n, 1, shift, 0);
  const array<T> out(n, shift);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

comparison scan_latency_comparison(std::int64_t n, std::int64_t allocated) {
  const auto in = array<float>::random(allocated, 1, 0, 0).first(n);
  const auto out = array<float>(allocated).first(n);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const action peer = [=] { thrust::inclusive_scan(thrust::device, in.begin(), in.end(), out.begin()); };
  return {ours, {peer}, same_output(ours, peer, out)};
}

}  // namespace

void add_scan_cases() {
  add_case({"core/scan, 2^28 float", "CUB"}, [] { return scan_comparison<float>(large_length, 0); });
  add_latency_cases("scan", scan_latency_comparison);
  add_size_and_type_cases(
      "scan", [](auto item, std::int64_t n, int shift) { return scan_comparison<decltype(item)>(n, shift); });
}

}  // namespace weft_bench
