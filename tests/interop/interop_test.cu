// Lambdas, half types, and Thrust's containers, iterators and functors as arguments.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>

#include <cuda/std/functional>
#include <cuda/stream_ref>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {

using Interop = policy_test<weft::gpu_policy>;

// nvcc allows no device lambda in a test's body, which is a private member.
void use_lambdas_with_deduced_return_types() {
  weft::device_vector<int> x(100000, 1);
  weft::for_each(weft::gpu, x, [] __device__(int& v) { v += 1; });
  weft::inclusive_scan(weft::gpu, x, x, [] __device__(int a, int b) { return a + b; });
  weft::transform(weft::gpu, x, x, [] __device__(int v) { return v / 2; });
  EXPECT_EQ(weft::reduce(weft::gpu, x, 0, [] __device__(auto a, auto b) { return a < b ? b : a; }), 100000);
  EXPECT_EQ(weft::transform_reduce(weft::gpu, x, [] __device__(int) { return 0.25F; }, 0.0, std::plus<>{}), 25000);
  EXPECT_EQ(weft::transform_reduce(
                weft::gpu, x, [] __device__(int v) -> std::int64_t { return v; }, 0, std::plus<>{}),
            5000050000);
}

void use_views_whose_type_the_host_cannot_see() {
  constexpr int n = 100000;
  const auto rows = weft::views::transform(weft::views::iota(n), [] __device__(int i) { return i / 1000; });
  weft::device_vector<int> keys(n);
  weft::device_vector<int> sums(n);
  EXPECT_EQ(weft::reduce_by_key(weft::gpu, rows, rows, keys, sums), 100);
  EXPECT_EQ(sums[99], 99000);
  EXPECT_EQ(weft::copy_if(weft::gpu, rows, keys, [] __device__(int row) { return row == 7; }), 1000);
  EXPECT_EQ(weft::max_element(weft::gpu, rows), 99000);
  EXPECT_EQ(weft::upper_bound(weft::gpu, rows, 5), 6000);
  weft::device_vector<int> counts(2);
  weft::histogram(weft::gpu, rows, counts, 90, 104);
  EXPECT_EQ(counts.to_host(), (std::vector{7000, 3000}));
  EXPECT_EQ(
      weft::transform_reduce(weft::gpu, rows, [] __device__(int) { return 0.25F; }, 0.0F, weft::reproducible), 25000);

  const weft::device_matrix<float> image(2, 2, {1, 2, 3, 4});
  weft::device_matrix<float> out(2, 2);
  weft::stencil(weft::gpu, image, out, 1, [] __device__(auto around) { return around(0, 1) - around(-1, 0); });
  EXPECT_EQ(out.to_host(), (std::vector<float>{1, 0, 3, 2}));
}

namespace {

TEST_F(Interop, DeviceLambdas) { use_lambdas_with_deduced_return_types(); }
TEST_F(Interop, ViewsOfDeviceLambdas) { use_views_whose_type_the_host_cannot_see(); }

TEST_F(Interop, HalfTypesAccumulateInFloat) {
  const weft::device_vector<__half> halves(100000, __half(1.0F));
  EXPECT_EQ(weft::reduce(weft::gpu, halves), 100000.0F);
  weft::device_vector<__nv_bfloat16> ones(4096, __nv_bfloat16(1.0F));
  weft::inclusive_scan(weft::gpu, ones, ones);
  EXPECT_EQ(static_cast<float>(ones.to_host().back()), 4096.0F);
}

TEST_F(Interop, ThrustContainersAndFunctors) {
  thrust::device_vector<int> x = std::vector{2, 3, 1};
  static_assert(weft::detail::contiguous<decltype(x.begin())> &&
                weft::detail::device_iterator_type<decltype(x.cbegin())>);
  weft::sort(weft::gpu, x, thrust::greater<int>{});
  EXPECT_EQ(weft::device_vector<int>(x).to_host(), (std::vector{3, 2, 1}));
  weft::sort(weft::gpu, x.begin(), x.end(), cuda::std::less<>{});
  weft::reduce(weft::gpu, x, 10, thrust::multiplies<int>{}, weft::into(x.data()));
  EXPECT_EQ(weft::device_vector<int>(x).to_host(), (std::vector{60, 2, 3}));
}

TEST_F(Interop, ThrustIterators) {
  constexpr int n = 50000;
  const thrust::counting_iterator<int> first(1);
  EXPECT_EQ(weft::reduce(weft::gpu, first, first + n, 0L), 1250025000);

  weft::device_vector<int> keys(n);
  weft::device_vector<int> sums(n);
  weft::device_vector<float> copies(n);
  weft::transform(weft::gpu, first, first + n, keys.begin(), std::negate<>{});
  weft::inclusive_scan(weft::gpu, first, first + n, sums.begin());
  weft::copy(weft::gpu, first, first + n, copies.begin());
  weft::sort_by_key(weft::gpu, keys.begin(), keys.end(), thrust::make_zip_iterator(sums.data(), copies.data()));
  EXPECT_EQ(keys.front(), -n);
  EXPECT_EQ(sums.front(), 1250025000);
  EXPECT_EQ(copies.back(), 1.0F);
}

TEST_F(Interop, ThrustsFancyIterators) {
  thrust::device_vector<int> keys = std::vector{1, 1, 2, 3, 3, 3};
  thrust::device_vector<int> out(6);
  const auto contents = [](const auto& vector) { return weft::device_vector<int>(vector).to_host(); };
  const auto negated = thrust::make_transform_output_iterator(out.begin(), thrust::negate<int>{});
  const thrust::pair<thrust::discard_iterator<>, std::remove_const_t<decltype(negated)>> ends =
      weft::reduce_by_key(weft::gpu, keys.begin(), keys.end(), thrust::make_constant_iterator(1),
                          thrust::make_discard_iterator(), negated, thrust::equal_to<int>{});
  EXPECT_EQ(ends.second - negated, 3);
  EXPECT_EQ(contents(out), (std::vector{-2, -1, -3, 0, 0, 0}));

  const auto picked = thrust::make_permutation_iterator(
      thrust::make_transform_iterator(out.begin(), thrust::negate<int>{}), keys.begin());
  EXPECT_EQ(weft::max_element(weft::gpu, picked, picked + 6) - picked, 2);
  EXPECT_EQ(weft::find(weft::gpu, keys.rbegin(), keys.rend(), 2) - keys.rbegin(), 3);

  const auto pairs = thrust::make_zip_iterator(keys.begin(), out.begin());
  EXPECT_EQ(weft::unique(weft::gpu, pairs, pairs + 6) - pairs, 4);
  weft::reverse(weft::gpu, pairs, pairs + 4);
  out.resize(4);
  EXPECT_EQ(contents(out), (std::vector{0, -3, -1, -2}));
  weft::shuffle(weft::gpu, out.begin(), out.end(), thrust::default_random_engine(1));
  EXPECT_THAT(contents(out), testing::UnorderedElementsAre(0, -1, -2, -3));
}

// As CCCL 3.0 shapes a resource.
struct counting_resource {
  int allocations = 0;

  void* allocate_async(std::size_t bytes, std::size_t /*alignment*/, cuda::stream_ref stream) {
    void* block = nullptr;
    allocations += cudaMallocAsync(&block, bytes, stream.get()) == cudaSuccess ? 1 : 0;
    return block;
  }
  static void deallocate_async(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/, cuda::stream_ref stream) {
    EXPECT_EQ(cudaFreeAsync(block, stream.get()), cudaSuccess);
  }
};

TEST_F(Interop, AResourceWithTheOlderNames) {
  counting_resource resource;
  const auto ex = weft::gpu.with(resource).on(policy().stream());
  EXPECT_EQ(weft::reduce(ex, weft::make_vector<int>(ex, 100000, 1)), 100000);
  EXPECT_EQ(resource.allocations, 2);
}

TEST_F(Interop, ValuesMayBeElementsOfDeviceVectors) {
  thrust::device_vector<int> theirs(3, 7);
  weft::device_vector<int> ours{1, 2, 3};
  EXPECT_EQ(weft::reduce(weft::gpu, ours, ours[1]), 8);
  weft::exclusive_scan(weft::gpu, ours, ours, theirs[0]);
  weft::fill(weft::gpu, theirs.begin(), theirs.end(), ours[2]);
  EXPECT_EQ(weft::count(weft::gpu, theirs, theirs[0]), 3);
  EXPECT_EQ(weft::lower_bound(weft::gpu, ours, theirs[0]), 2);
}

}  // namespace
}  // namespace weft_test
