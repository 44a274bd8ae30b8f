#include <algorithm>
#include <numeric>
#include <weft/collectives.cuh>

#include "support/fixture.hpp"
#include "support/numbers.hpp"

namespace weft_test {
namespace {

using Collectives = policy_test<weft::gpu_policy>;
using map = affine_map<3>;

constexpr dim3 block_shapes[]{{1}, {20}, {32}, {33}, {7, 9}, {96}, {5, 10, 6}, {1000}, {32, 32}};

__device__ int my_place() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// Each result fills a row of `n`.
__global__ void combine_in_warps(const map* in, map* out, int n) {
  const int i = my_place();
  out[i] = weft::warp::inclusive_scan(in[i], compose{});
  out[n + i] = weft::warp::exclusive_scan(in[i], map(5, 7), compose{});
  out[2 * n + i] = weft::warp::reduce(in[i], compose{});
  out[3 * n + i] = weft::warp::reduce(in[i], compose{}, 11);
}

__global__ void __launch_bounds__(1024) combine_in_block(const map* in, map* out, int n) {
  const int i = my_place();
  out[i] = weft::block::inclusive_scan(in[i], compose{});
  out[n + i] = weft::block::exclusive_scan(in[i], map(5, 7), compose{});
  out[2 * n + i] = weft::block::reduce(in[i], compose{});
  out[3 * n + i] = weft::block::reduce(in[i], compose{}, n / 3 + 1);
}

// What those two write for the `count` threads from `first` on.
void expect_combined(const std::vector<map>& in, int first, int count, int some, std::vector<map>& rows) {
  const auto begin = in.begin() + first;
  const auto row = [&](int r) { return rows.begin() + r * std::ssize(in) + first; };
  std::inclusive_scan(begin, begin + count, row(0), compose{});
  std::exclusive_scan(begin, begin + count, row(1), map(5, 7), compose{});
  std::fill_n(row(2), count, row(0)[count - 1]);
  std::fill_n(row(3), count, row(0)[some - 1]);
}

TEST_F(Collectives, WarpsKeepOperandOrder) {
  constexpr int n = 96;
  const auto in = random_affine_maps<3>(n);
  auto out = poisoned<map>(4 * n);
  combine_in_warps<<<1, dim3(12, 8), 0, policy().stream()>>>(upload(in).data(), out.data(), n);
  std::vector expected(4 * n, in[0]);
  for (int first = 0; first < n; first += 32) expect_combined(in, first, 32, 11, expected);
  EXPECT_TRUE(same_bits(out.to_host(), expected));
}

TEST_F(Collectives, BlocksOfAnyShapeKeepOperandOrder) {
  for (const dim3 shape : block_shapes) {
    const auto n = static_cast<int>(shape.x * shape.y * shape.z);
    const auto in = random_affine_maps<3>(n);
    auto out = poisoned<map>(4 * n);
    combine_in_block<<<1, shape, 0, policy().stream()>>>(upload(in).data(), out.data(), n);
    std::vector expected(4 * n, in[0]);
    expect_combined(in, 0, n, n / 3 + 1, expected);
    EXPECT_TRUE(same_bits(out.to_host(), expected)) << n << " threads";
  }
}

__global__ void __launch_bounds__(1024) add_three_each(int* inclusive, int* exclusive, int* totals) {
  auto& mine = reinterpret_cast<int (*)[3]>(inclusive)[my_place()];
  totals[0] = weft::block::reduce(mine);
  weft::block::inclusive_scan(mine, std::plus<>{}, totals + 1);
  weft::block::exclusive_scan(reinterpret_cast<int (*)[3]>(exclusive)[my_place()], 10, std::plus<>{}, totals + 2);
}

TEST_F(Collectives, BlocksTakeSeveralItemsFromEachThread) {
  for (const dim3 shape : block_shapes) {
    auto values = random_integers<int>(3 * shape.x * shape.y * shape.z, -9, 9);
    auto inclusive = upload(values);
    auto exclusive = upload(values);
    auto totals = poisoned<int>(3);
    add_three_each<<<1, shape, 0, policy().stream()>>>(inclusive.data(), exclusive.data(), totals.data());
    std::vector<int> expected(values.size());
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 10);
    EXPECT_EQ(exclusive.to_host(), expected);
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    EXPECT_EQ(inclusive.to_host(), expected);
    EXPECT_EQ(totals.to_host(), (std::vector{expected.back(), expected.back(), expected.back() + 10}));
  }
}

// Past 256, bfloat16 cannot add 1.
__global__ void __launch_bounds__(1024) add_ones(float* out) {
  const c10::BFloat16 one = 1.0F;
  const c10::BFloat16 through = weft::block::inclusive_scan(one);
  const c10::BFloat16 total = weft::block::reduce(c10::BFloat16(my_place() == 0 ? 256.0F : 0.0078125F));
  const c10::BFloat16 of_warp = weft::warp::exclusive_scan(one, 256.0F);
  out[my_place()] = through;
  out[1024 + my_place()] = total;
  out[2048 + my_place()] = of_warp;
}

TEST_F(Collectives, SmallFloatsAreRoundedOnce) {
  auto out = poisoned<float>(3072);
  add_ones<<<1, 1024, 0, policy().stream()>>>(out.data());
  std::vector<float> expected(3072, 264.0F);
  for (int i = 0; i < 1024; ++i) {
    expected[i] = c10::BFloat16(static_cast<float>(i + 1));
    expected[2048 + i] = c10::BFloat16(static_cast<float>(256 + i % 32));
  }
  EXPECT_EQ(out.to_host(), expected);
}

// Many keys tie, and none of them may be lost or doubled.
struct last_digit_less {
  WEFT_HOST_DEVICE bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

template <bool WholeBlock>
__global__ void __launch_bounds__(1024) sort_keys(int* fours, float* ones) {
  auto& mine = reinterpret_cast<int (*)[4]>(fours)[my_place()];
  if constexpr (WholeBlock) {
    weft::block::sort(mine, last_digit_less{});
    ones[my_place()] = weft::block::sort(ones[my_place()], std::greater<>{});
  } else {
    weft::warp::sort(mine, last_digit_less{});
    ones[my_place()] = weft::warp::sort(ones[my_place()], std::greater<>{});
  }
}

TEST_F(Collectives, WarpsAndBlocksSort) {
  const auto check = [&](auto kernel, dim3 shape) {
    const std::size_t n = std::size_t{shape.x} * shape.y * shape.z;
    const auto keys = random_integers<int>(4 * n, 0, 99999);
    auto reals = random_values<float>(n);
    reals[n / 2] = NAN;
    auto fours = upload(keys);
    auto ones = upload(reals);
    kernel<<<1, shape, 0, policy().stream()>>>(fours.data(), ones.data());
    EXPECT_TRUE(std::ranges::is_sorted(fours.to_host(), last_digit_less{})) << n << " threads";
    EXPECT_TRUE(std::ranges::is_permutation(fours.to_host(), keys)) << n << " threads";
    std::swap(reals[0], reals[n / 2]);
    std::sort(reals.begin() + 1, reals.end(), std::greater<>{});
    EXPECT_TRUE(same_bits(ones.to_host(), reals));
  };
  check(sort_keys<false>, {8, 4});
  for (const dim3 shape : block_shapes) check(sort_keys<true>, shape);
}

// This comparator is not a strict weak order: it gives each thread a different answer.
struct by_thread {
  __device__ bool operator()(int a, int b) const { return (a + 3 * b + my_place()) % 5 < 2; }
};

__global__ void __launch_bounds__(1024) sort_by_no_order(int* of_warps, int* of_block) {
  weft::warp::sort(reinterpret_cast<int (*)[4]>(of_warps)[my_place()], by_thread{});
  weft::block::sort(reinterpret_cast<int (*)[4]>(of_block)[my_place()], by_thread{});
}

TEST_F(Collectives, SortsKeepEveryKeyUnderAnyComparator) {
  const auto keys = random_integers<int>(4 * 96, 0, 99999);
  auto of_warps = upload(keys);
  auto of_block = upload(keys);
  sort_by_no_order<<<1, 96, 0, policy().stream()>>>(of_warps.data(), of_block.data());
  EXPECT_TRUE(std::ranges::is_permutation(of_warps.to_host(), keys));
  EXPECT_TRUE(std::ranges::is_permutation(of_block.to_host(), keys));
}

}  // namespace
}  // namespace weft_test
