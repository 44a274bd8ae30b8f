// Transforms, beside CUB or a copy of as many bytes.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_for.cuh>
#include <cub/device/device_transform.cuh>
#include <weft/views.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class T>
comparison transform_comparison(extent items) {
  const auto in = array<T>::random(items.n, 1, items.shift);
  const array<T> out(items);
  const action ours = [=] { weft::transform(weft::gpu, in, out, std::negate<>{}); };
  const action peer = [=] {
    require(cub::DeviceTransform::Transform(in.begin(), out.begin(), items.n, cuda::std::negate<>{}));
  };
  return {ours, {peer}, same_output(ours, peer, out)};
}

template <class T>
comparison difference_comparison(extent items) {
  const auto in = array<T>::random(items.n, 1, items.shift);
  const array<T> out(items);
  const action ours = [=] { weft::adjacent_difference(weft::gpu, in, out); };
  const auto peers = cub_settings(items.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, in.begin(), out.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

struct increment {
  __device__ void operator()(auto& item) const { ++item; }
};

template <class T>
comparison for_each_comparison() {
  const array<T> items(large_length);
  const action ours = [=] { weft::for_each(weft::gpu, items, increment{}); };
  const action peer = [=] { require(cub::DeviceFor::ForEachN(items.begin(), large_length, increment{})); };
  return {ours, {peer}, same_output(ours, peer, items)};
}

struct multiply_add {
  __device__ float operator()(const weft::tuple<float, float, float>& three) const {
    return weft::get<0>(three) * weft::get<1>(three) + weft::get<2>(three);
  }
};

struct multiply_add_at {
  const float *a, *x, *y;
  __device__ float operator()(std::int64_t i) const { return a[i] * x[i] + y[i]; }
};

comparison three_views_comparison() {
  const auto a = array<float>::random(large_length, 1, 0, 0);
  const auto x = array<float>::random(large_length, 2, 0, 0);
  const auto y = array<float>::random(large_length, 3, 0, 0);
  const array<float> out(large_length);
  const action ours = [=] { weft::transform(weft::gpu, weft::views::zip(a, x, y), out, multiply_add{}); };
  return {ours, {copy_moving(4 * out.bytes())}, matches(ours, out, multiply_add_at{a.begin(), x.begin(), y.begin()})};
}

}  // namespace

void add_transform_cases() {
  add_case({"core/transform, 2^28 float", "CUB"}, [] { return transform_comparison<float>({large_length}); });
  sweep_vectors<std::uint8_t, std::uint16_t, float, double>(
      {single_passes, "transform", 40},
      []<class T>(T /*zero*/, extent items) { return transform_comparison<T>(items); });
  sweep_vectors<std::uint32_t, double>(
      {single_passes, "adjacent_difference", 15},
      []<class T>(T /*zero*/, extent items) { return difference_comparison<T>(items); });
  add_case({"streaming/transform of three zipped views, 2^28 float", "a copy"}, three_views_comparison);
  add_case({"streaming/for_each, 2^28 uint32", "CUB"}, for_each_comparison<std::uint32_t>);
  add_case({"streaming/for_each, 2^28 uint8", "CUB"}, for_each_comparison<std::uint8_t>);
}

}  // namespace weft_bench
