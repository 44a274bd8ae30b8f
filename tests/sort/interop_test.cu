// The sorting calls with what only CUDA code has: `__device__` lambdas, and Thrust's iterators.
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <weft/sort.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

// nvcc allows no `__device__` lambda in a test's own body.
void check_device_lambdas() {
  weft::device_vector<float> x = std::vector{3.0F, -7.0F, -1.0F, 5.0F};
  const auto magnitudes = weft::views::transform(x, [] __device__(float item) { return fabsf(item); });
  weft::device_vector<float> best(2);
  weft::device_vector<int> indices(4);
  weft::top_k(weft::gpu, magnitudes, best, indices);
  EXPECT_EQ(best.to_host(), (std::vector{7.0F, 5.0F}));
  EXPECT_EQ(indices.to_host(), (std::vector{1, 3, 0, 0}));
  weft::argsort(weft::gpu, magnitudes, indices);
  EXPECT_EQ(indices.to_host(), (std::vector{2, 0, 3, 1}));
  EXPECT_EQ(weft::is_sorted_until(weft::gpu, magnitudes), 2);

  weft::sort(weft::gpu, x, [] __device__(float a, float b) { return fabsf(a) < fabsf(b); });
  EXPECT_EQ(x.to_host(), (std::vector{-1.0F, 3.0F, 5.0F, -7.0F}));
  weft::device_vector<float> merged(8);
  weft::merge(weft::gpu, magnitudes, magnitudes, merged);
  EXPECT_EQ(merged.to_host(), (std::vector{1.0F, 1.0F, 3.0F, 3.0F, 5.0F, 5.0F, 7.0F, 7.0F}));
}

using SortInterop = policy_test<weft::gpu_policy>;

TEST_F(SortInterop, DeviceLambdasWhoseTypesTheHostCannotSee) { check_device_lambdas(); }

TEST_F(SortInterop, KeysBehindThrustIterators) {
  weft::device_vector<std::int16_t> majors = std::vector<std::int16_t>{2, 1, 2, 0};
  weft::device_vector<int> minors = std::vector{9, 8, 7, 6};
  const auto pairs = thrust::make_zip_iterator(majors.data(), minors.data());
  weft::sort(weft::gpu, pairs, pairs + 4);
  EXPECT_EQ(minors.to_host(), (std::vector{6, 8, 7, 9}));
  const auto backwards = thrust::make_reverse_iterator(majors.data() + 4);
  weft::sort(weft::gpu, backwards, backwards + 4);
  EXPECT_EQ(majors.to_host(), (std::vector<std::int16_t>{2, 2, 1, 0}));
}

}  // namespace
}  // namespace weft_test
