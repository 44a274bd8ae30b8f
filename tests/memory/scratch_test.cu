// Scratch fits when the work fits, and shared memory is shared with a user's operator.
#include <cuda_fp16.h>

#include <weft/graph.hpp>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using Scratch = policy_test<weft::gpu_policy>;

// All of the GPU's memory but `bytes`. These tests must have the GPU to themselves.
weft::device_vector<std::byte> all_but(std::size_t bytes) {
  weft::trim_scratch_pool();
  return {weft::query_device().free_memory - bytes, weft::no_init};
}

TEST_F(Scratch, GrowingSortsNeedOnlyWhatTheLargestDoes) {
  constexpr std::int64_t step = 1 << 24;
  auto keys = weft::make_vector<std::uint32_t>(policy(), 10 * step, weft::no_init);
  const auto sorts = [&](const weft::gpu_policy& ex) {
    for (std::int64_t n = step; n <= 10 * step; n += step) {
      weft::copy(ex, weft::views::uniform<std::uint32_t>(n, {1, 0}), keys);
      weft::sort(ex, weft::first(keys, n));
    }
  };
  const auto expect_sorted = [&] {
    EXPECT_TRUE(weft::is_sorted(policy(), keys));
    weft::reverse(policy(), keys);
  };
  sorts(policy());  // kernels take memory when they are loaded
  expect_sorted();

  const auto taken = all_but(13 * step * sizeof(std::uint32_t));
  sorts(policy());
  expect_sorted();
  weft::graph(policy(), sorts).replay(policy());  // its end must wait for the replay
  expect_sorted();
  weft::graph(policy(), [&] { sorts(policy()); }).replay(policy());
  expect_sorted();

  const weft::stream other;
  sorts(policy());
  other.order_after(policy());
  sorts(weft::gpu.on(other));
  policy().order_after(other);
  expect_sorted();
}

TEST_F(Scratch, PointersToOneMatrixNeedLittle) {
  using weft::blas::op;
  constexpr int side = 4096;
  constexpr int cols = 48;
  constexpr int count = 200;  // their copies would take 6 GiB
  const auto a = weft::make_vector<__half>(policy(), side * side, 1.0F);
  const auto b = weft::make_vector(policy(), random_integers<__half>(count + side * cols, 0, 1));
  auto c = weft::make_vector<float>(policy(), count * side * cols, 1.0F);
  std::vector<const __half*> bs;
  std::vector<float*> cs;
  for (int i = 0; i < count; ++i) {
    bs.push_back(b.data() + i);
    cs.push_back(c.data() + i * side * cols);
  }
  const auto as = weft::make_vector<const __half*>(policy(), count, a.data());
  policy().synchronize();
  weft::trim_scratch_pool();
  const std::size_t before = weft::scratch_pool_size();
  weft::blas::gemm_batched(policy(), weft::layout::col_major, op::none, op::none, side, cols, side, 1, as.data(), side,
                           upload(bs).data(), side, 2, upload(cs).data(), side, count);
  EXPECT_LT(weft::scratch_pool_size() - before, std::size_t{1} << 30);
  for (int i = 0; i < count; ++i)
    ASSERT_EQ(c[i * side * cols + 9], weft::reduce(policy(), std::span(b.data() + i, side)) + 2) << i;
}

// Each thread passes its sum through a cell of its own.
template <int Bytes>
struct add_through_shared_memory {
  __device__ int operator()(int a, int b) const {
    __shared__ volatile int cells[Bytes / sizeof(int)];
    cells[threadIdx.x] = a + b;
    return cells[threadIdx.x];
  }

  __device__ int operator()(int a) const { return (*this)(a, 0); }
};

TEST_F(Scratch, AnOperatorMayHaveSharedMemory) {
  for (const int n : {100, 5000, 1 << 24}) {
    auto x = weft::make_vector<int>(policy(), n, 1);
    weft::inclusive_scan(policy(), x, x, add_through_shared_memory<4096>{});
    EXPECT_TRUE(weft::equal(policy(), x, weft::views::iota(1, n + 1)));
    for (const int bins : {6000, 57000}) {
      auto counts = weft::make_vector<int>(policy(), bins);
      weft::histogram(policy(), weft::views::transform(x, add_through_shared_memory<32768>{}), counts, 1, bins + 1);
      EXPECT_EQ(weft::reduce(policy(), counts), std::min(n, bins));
    }
  }
}

}  // namespace
}  // namespace weft_test
