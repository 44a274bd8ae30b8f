// `weft::seq` inside a kernel, and on the host in a file that nvcc compiles.
#include <algorithm>
#include <numeric>
#include <span>

#include "execution/in_kernel.cuh"
#include "support/fixture.hpp"
#include "support/thrust_oracle.hpp"

namespace weft_test {
namespace {

using InKernel = policy_test<weft::gpu_policy>;

TEST_F(InKernel, IteratorFormsAgreeWithThrust) {
  for (const std::int64_t length : {0, 1, 150, 4100}) {
    expect_as_thrust(calls_without_scratch, length, [&](int index, std::vector<int>& block, std::int64_t n) {
      auto copy = upload(block);
      auto result = poisoned<outcome>(1);
      run_call<<<1, 1, 0, policy().stream()>>>(index, arrays(copy.data(), n), result.data());
      block = copy.to_host();
      return result.to_host().front();
    });
  }
}

TEST_F(InKernel, EachThreadWorksOnRangesAndViewsOfItsOwn) {
  constexpr int threads = 100;
  auto rows = random_integers<float>(threads * row_length, -50, 50);
  auto facts = poisoned<float>(threads * (row_length + 4));
  describe_rows<<<1, threads, 0, policy().stream()>>>(upload(rows).data(), facts.data());

  std::vector<float> expected;
  for (int thread = 0; thread < threads; ++thread) {
    const auto row = std::span(rows).subspan(thread * row_length, row_length);
    std::ranges::sort(row);
    expected.insert(expected.end(), row.begin(), row.end());
    const auto positive = std::ranges::count_if(row, [](float x) { return x > 0; });
    const float top_ten = std::accumulate(row.end() - 10, row.end(), 0.0F);
    const float all = std::accumulate(row.begin(), row.end(), 0.0F);
    expected.insert(expected.end(), {all, static_cast<float>((positive + 1) >> 1), -top_ten, top_ten - all});
  }
  EXPECT_EQ(facts.to_host(), expected);
}

TEST_F(InKernel, TheHostStillTakesHostOnlyOperatorsAndElements) {
  std::vector<std::string> words{"pear", "fig", "fig", "apple"};
  weft::sort(weft::seq, words, [](const std::string& a, const std::string& b) { return a.size() < b.size(); });
  words.resize(weft::unique(weft::seq, words));
  EXPECT_EQ(weft::reduce(weft::seq, words), "figpearapple");
}

TEST_F(InKernel, TakesStandardArraysAndCudaSpans) {
  auto out = poisoned<int>(4);
  use_arrays_and_spans<<<1, 1, 0, policy().stream()>>>(std::array{0x13, 0x22, 0x31, 0x44}, out.data());
  EXPECT_EQ(out.to_host(), (std::vector{0x31, 0, 0x13, 0}));
}

}  // namespace
}  // namespace weft_test
