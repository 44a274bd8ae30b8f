// Reductions beside CUB and Thrust, and reproducible sums beside weft's plain sum.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <cub/device/device_reduce.cuh>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class T>
comparison reduce_comparison(extent items) {
  const auto in = array<T>::random(items.n, 1, items.shift, 0);
  const array<std::conditional_t<sizeof(T) == 1, std::int64_t, T>> out(1);  // both sides add bytes in 64 bits
  const action ours = [=] { weft::reduce(weft::gpu, in, weft::into(out.begin())); };
  const auto peers = cub_settings(items.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceReduce::Sum(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

template <class T>
comparison min_element_comparison(extent items) {
  const auto in = array<T>::random(items.n, 1, items.shift);
  const array<T> least(1);
  const array<std::int64_t> index(1);
  const action ours = [=] { weft::min_element(weft::gpu, in, weft::into(index.begin())); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ArgMin(scratch, bytes, in.begin(), least.begin(), index.begin(), items.n);
  });
  return {ours, {peer}, same_output(ours, peer, index)};
}

comparison reduce_latency_comparison(std::int64_t n) {
  const auto in = array<float>::random(n, 1, 0, 0);
  const auto ours = [=] { return weft::reduce(weft::gpu, in); };
  const auto peer = [=] { return thrust::reduce(thrust::device, in.begin(), in.end()); };
  return {ours, {peer}, [=] { return std::abs(ours() / peer() - 1) < sum_tolerance; }};
}

template <class T>
struct spread_out {
  int binades;
  __device__ T operator()(T item) const { return static_cast<T>(exp2(item * binades)); }
};

// With `binades`, the logarithms are uniform, and not the values.
template <class T>
comparison reproducible_comparison(int binades = 0) {
  const auto in = array<T>::random(large_length, 1, 0, 0);
  if (binades > 0) weft::transform(weft::gpu, in, in, spread_out<T>{binades});
  const array<T> out(1);
  const action ours = [=] { weft::reduce(weft::gpu, in, weft::reproducible, weft::into(out.begin())); };
  const action plain = [=] { weft::reduce(weft::gpu, in, weft::into(out.begin())); };
  return {ours, {plain}, same_output(ours, plain, out)};
}

}  // namespace

void add_reduce_cases() {
  add_case({"core/reduce, 2^28 float", "CUB"}, [] { return reduce_comparison<float>({large_length}); });
  add_latency_case("reduce", reduce_latency_comparison);
  sweep_vectors<std::uint8_t, std::uint32_t, float, double>(
      {single_passes, "reduce", 40}, []<class T>(T /*zero*/, extent items) { return reduce_comparison<T>(items); });
  sweep_vectors<std::uint16_t, float, double>(
      {single_passes, "min_element", 25},
      []<class T>(T /*zero*/, extent items) { return min_element_comparison<T>(items); });

  const std::string plain = "plain sum";
  add_case({"streaming/reproducible sum, 2^28 float", plain}, [] { return reproducible_comparison<float>(); });
  add_case({"streaming/reproducible sum, 2^28 double", plain}, [] { return reproducible_comparison<double>(); });
  add_case({"streaming/reproducible sum, 2^28 float from 1 to 2^80", plain},
           [] { return reproducible_comparison<float>(80); });
}

}  // namespace weft_bench
