// Calls that a kernel launches, in a program with relocatable device code.
#include <cuda/std/span>
#include <numeric>
#include <weft/histogram.hpp>
#include <weft/reduce.hpp>
#include <weft/transform.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using Nested = policy_test<weft::gpu_policy>;

struct add_one {
  __device__ void operator()(int& x) const { ++x; }
};

// Each thread launches the work on one row, whose length only the GPU knows.
__global__ void process_rows(int* items, const std::int64_t* offsets, std::int64_t* totals) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const cuda::std::span<int> mine(items + offsets[row], items + offsets[row + 1]);
  weft::for_each(weft::nested, mine, add_one{});
  weft::transform(weft::nested, mine, mine, [row](int x) { return x * static_cast<int>(row); });
  weft::reduce(weft::nested, mine, weft::into(totals + 2 * row));
  weft::count(weft::nested, mine, 0, weft::into(totals + 2 * row + 1));
}

TEST_F(Nested, KernelsLaunchTransformsAndReductionsInOrder) {
  std::vector<std::int64_t> offsets{0};
  for (const std::size_t n : awkward_lengths) offsets.push_back(offsets.back() + static_cast<std::int64_t>(n));
  auto values = random_integers<int>(offsets.back(), -3, 3);
  auto items = upload(values);
  auto totals = poisoned<std::int64_t>(2 * awkward_lengths.size());
  const auto borders = upload(offsets);
  process_rows<<<2, awkward_lengths.size() / 2, 0, policy().stream()>>>(items.data(), borders.data(), totals.data());

  std::vector<std::int64_t> expected;
  for (std::size_t row = 0; row < awkward_lengths.size(); ++row) {
    const auto first = values.begin() + offsets[row];
    const auto last = values.begin() + offsets[row + 1];
    std::transform(first, last, first, [&](int x) { return (x + 1) * static_cast<int>(row); });
    expected.insert(expected.end(), {std::accumulate(first, last, 0), std::count(first, last, 0)});
  }
  EXPECT_EQ(totals.to_host(), expected);
  EXPECT_TRUE(same_bits(items.to_host(), values));
  EXPECT_EQ(weft::reduce(policy(), items), std::accumulate(values.begin(), values.end(), 0));
}

__global__ void add_one_twice(int* items, std::size_t n) {
  weft::for_each(weft::nested, items, items + n, add_one{});
  weft::for_each(weft::nested, items, items + n, add_one{});
}

// The host's call may be a dependent launch, and has blocks enough to leave no room for the kernel's own launches.
TEST_F(Nested, TheNextCallOfTheHostWaitsForThem) {
  auto items = weft::make_vector<int>(policy(), 1 << 24, 0);
  for (int round = 0; round < 10; ++round) {
    add_one_twice<<<1, 1, 0, policy().stream()>>>(items.data(), items.size());
    weft::transform(policy(), items, items, std::negate<>{});
  }
  EXPECT_EQ(weft::count(policy(), items, 0), items.size());
}

__global__ void count_once(const int* items, std::size_t n, int* total) {
  weft::reduce(weft::nested, items, items + n, weft::into(total));
}

// Together, their totals would fill the heap twice.
TEST_F(Nested, ReductionsGiveTheirScratchBack) {
  const auto ones = weft::make_vector<int>(policy(), 1 << 22, 1);
  auto totals = weft::make_vector<int>(policy(), 1000);
  for (std::size_t i = 0; i < totals.size(); ++i)
    count_once<<<1, 1, 0, policy().stream()>>>(ones.data(), ones.size(), totals.data() + i);
  EXPECT_EQ(totals.to_host(), std::vector(1000, 1 << 22));
}

// The exact search for a bin is a function of its own, which relocatable code compiles differently.
TEST_F(Nested, AHistogramInRelocatableCodeFindsExactBins) {
  const auto values = this->upload(std::vector{-1e-20F, 0.0F, 1.0F / 3, 0.75F, 1.0F});
  auto counts = weft::make_vector<int>(policy(), 6);
  weft::histogram(policy(), values, counts, -1.0, 1.0);
  EXPECT_EQ(counts.to_host(), (std::vector{0, 0, 1, 1, 1, 1}));
}

}  // namespace
}  // namespace weft_test
