// Transforms, beside CUB or a copy of as many bytes.
#include <cub/device/device_transform.cuh>
#include <weft/views.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class T>
comparison transform_comparison(std::int64_t n, int shift) {
  const auto in = array<T>::random(n, 1, shift);
  const array<T> out(n, shift);
  const action ours = [=] { weft::transform(weft::gpu, in, out, std::negate<>{}); };
  const action peer = [=] {
    require(cub::DeviceTransform::Transform(in.begin(), out.begin(), n, cuda::std::negate<>{}));
  };
  return {ours, {peer}, same_output(ours, peer, out)};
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

comparison zip_comparison() {
  const auto a = array<float>::random(large_length, 1, 0, 0);
  const auto x = array<float>::random(large_length, 2, 0, 0);
  const auto y = array<float>::random(large_length, 3, 0, 0);
  const array<float> out(large_length);
  const action ours = [=] { weft::transform(weft::gpu, weft::views::zip(a, x, y), out, multiply_add{}); };
  return {ours, {copy_moving(4 * out.bytes())}, matches(ours, out, multiply_add_at{a.begin(), x.begin(), y.begin()})};
}

}  // namespace

void add_transform_cases() {
  add_size_and_type_cases(
      "transform", [](auto item, std::int64_t n, int shift) { return transform_comparison<decltype(item)>(n, shift); });
  add_case({"streaming/transform of three zipped views, 2^28 float", "a copy"}, zip_comparison);
}

}  // namespace weft_bench
