// Lambdas, half types, and Thrust's containers, iterators and functors as arguments.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <cuda/std/functional>
#include <cuda/stream_ref>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>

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
  // The quarters must not be rounded away one by one, although the host knows only that `init` is an int.
  EXPECT_EQ(weft::transform_reduce(weft::gpu, x, [] __device__(int) { return 0.25; }, 0, std::plus<>{}), 25000);
  EXPECT_EQ(weft::transform_reduce(
                weft::gpu, x, [] __device__(int v) -> std::int64_t { return v; }, 0, std::plus<>{}),
            5000050000);
}

namespace {

TEST_F(Interop, DeviceLambdas) { use_lambdas_with_deduced_return_types(); }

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

}  // namespace
}  // namespace weft_test
