// Reduce, scan and transform, beside CUB and Thrust.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>
#include <weft/scan.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

template <class T>
contest reduce_contest(std::int64_t n, int shift) {
  const auto in = array<T>::random(n, 1, shift, 0);
  const array<std::conditional_t<sizeof(T) == 1, std::int64_t, T>> out(1);  // both sides add bytes in 64 bits
  const action ours = [=] { weft::reduce(weft::gpu, in, weft::into(out.begin())); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceReduce::Sum(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

template <class T>
contest scan_contest(std::int64_t n, int shift) {
  const auto in = array<T>::random(n, 1, shift, 0);
  const array<T> out(n, shift);
  const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

template <class T>
contest transform_contest(std::int64_t n, int shift) {
  const auto in = array<T>::random(n, 1, shift);
  const array<T> out(n, shift);
  const action ours = [=] { weft::transform(weft::gpu, in, out, std::negate<>{}); };
  const action peer = [=] {
    require(cub::DeviceTransform::Transform(in.begin(), out.begin(), n, cuda::std::negate<>{}));
  };
  return {ours, {peer}, same_output(ours, peer, out)};
}

// One call as a user writes it, from its start until its result is there. Most of Thrust's time is its cudaMalloc and
// cudaFree, which are far quicker if a small allocation keeps one of the driver's 2 MiB blocks partly free.
void add_latency_cases(bool spare_block) {
  constexpr std::int64_t n = 1 << 16;
  const std::int64_t allocated = spare_block ? n : std::int64_t{1} << 20;
  const std::string input = std::string("2^16 float, wall time") + (spare_block ? ", spare block" : "");
  add_case({"core/reduce, " + input, "Thrust", clock::wall}, [=] {
    const auto in = array<float>::random(allocated, 1, 0, 0).first(n);
    const auto ours = [=] { return weft::reduce(weft::gpu, in); };
    const auto peer = [=] { return thrust::reduce(thrust::device, in.begin(), in.end()); };
    return contest{ours, {peer}, [=] { return std::abs(ours() / peer() - 1) < sum_tolerance; }};
  });
  add_case({"core/scan, " + input, "Thrust", clock::wall}, [=] {
    const auto in = array<float>::random(allocated, 1, 0, 0).first(n);
    const auto out = array<float>(allocated).first(n);
    const action ours = [=] { weft::inclusive_scan(weft::gpu, in, out); };
    const action peer = [=] { thrust::inclusive_scan(thrust::device, in.begin(), in.end(), out.begin()); };
    return contest{ours, {peer}, same_output(ours, peer, out)};
  });
}

template <class T>
void add_cases(const std::string& group, std::int64_t n, int shift = 0) {
  const std::string input = size_name(n) + " " + type_name<T>() + (shift == 0 ? "" : ", unaligned");
  add_case({group + "/reduce, " + input, "CUB"}, [=] { return reduce_contest<T>(n, shift); });
  add_case({group + "/scan, " + input, "CUB"}, [=] { return scan_contest<T>(n, shift); });
  if (group != "core")
    add_case({group + "/transform, " + input, "CUB"}, [=] { return transform_contest<T>(n, shift); });
}

}  // namespace

void add_primitive_cases() {
  constexpr std::int64_t large = 1 << 28;
  add_cases<float>("core", large);
  for (const bool spare_block : {false, true}) add_latency_cases(spare_block);
  for (const std::int64_t n : swept_sizes) add_cases<float>("sizes", n);
  add_cases<float>("types", large, 1);
  add_cases<double>("types", large);
  add_cases<std::uint8_t>("types", large);
}

}  // namespace weft_bench
