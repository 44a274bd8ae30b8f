// This machine's GPU, described as one with 64 KB of shared memory and no memory pools, that reaches pageable memory.
#include <cstdlib>
#include <weft/graph.hpp>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace {

const void* disguised = nullptr;  // pinned memory that passes for pageable

// The wrappers below describe the GPU, and unlike WEFT_TEST_GPU they outlast a reset.
[[maybe_unused]] const int ignores_other_descriptions = unsetenv("WEFT_TEST_GPU");

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names are those of the linker's --wrap
extern "C" {

cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t __real_cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address);

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) *value = 64 << 10;
  if (attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor) *value = 64 << 10;
  if (attribute == cudaDevAttrMemoryPoolsSupported) *value = 0;
  if (attribute == cudaDevAttrPageableMemoryAccess) *value = 1;
  return status;
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const cudaError_t status = __real_cudaPointerGetAttributes(attributes, address);
  if (address == disguised) attributes->type = cudaMemoryTypeUnregistered;
  return status;
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* /*pool*/, const cudaMemPoolProps* /*properties*/) {
  return cudaErrorNotSupported;
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace weft_test {
namespace {

using LimitedGpu = policy_test<weft::gpu_policy>;

TEST_F(LimitedGpu, TheDescriptionComesFromTheAttributes) {
  EXPECT_EQ(weft::detail::current_description().shared_per_block, 64 << 10);
  EXPECT_EQ(weft::detail::current_description().shared_per_sm, 64 << 10);
}

TEST_F(LimitedGpu, CallsAndGraphsGetScratchWithoutAPool) {
  constexpr int n = 1 << 22;
  auto x = weft::make_vector<int>(policy(), n);
  const auto scan = [&](const weft::gpu_policy& ex) { weft::inclusive_scan(ex, weft::views::repeat(1, n), x); };
  const auto expect_scanned = [&] {
    EXPECT_EQ(weft::reduce(policy(), x, std::int64_t{0}), std::int64_t{n} * (n + 1) / 2);
    x.assign(n, 0);
  };
  scan(policy());
  expect_scanned();
  weft::graph(policy(), scan).replay(policy());
  expect_scanned();
  weft::graph(policy(), [&] { scan(policy()); }).replay(policy());
  expect_scanned();
}

struct long_key {
  int words[128];
  __device__ bool operator==(const long_key& other) const { return words[127] == other.words[127]; }
};

TEST_F(LimitedGpu, AScanByKeyTakesTheLargestKeysAndValues) {
  constexpr std::size_t n = 3000;
  const auto runs = random_runs(n, 100);
  const auto maps = random_affine_maps<256>(n);
  std::vector<long_key> keys(n);
  auto expected = maps;
  for (std::size_t i = 0; i < n; ++i) {
    keys[i].words[127] = runs[i];
    if (i > 0 && runs[i] == runs[i - 1]) expected[i] = compose{}(expected[i - 1], maps[i]);
  }
  auto out = upload(maps);
  weft::inclusive_scan_by_key(policy(), upload(keys), out, out, std::equal_to<>{}, compose{});
  EXPECT_TRUE(same_bits(out.to_host(), expected));
}

TEST_F(LimitedGpu, ACopyWithAChangeOfTypeToPageableMemoryWaits) {
  constexpr std::size_t n = 1 << 24;
  void* block = nullptr;
  ASSERT_EQ(cudaMallocHost(&block, n * sizeof(double)), cudaSuccess);
  disguised = block;
  const std::span out(static_cast<double*>(block), n);
  for (const float value : {1.0F, 2.0F}) {
    const auto x = weft::make_vector<float>(policy(), n, value);
    weft::copy(policy(), x, out);
    EXPECT_EQ(out.back(), value);
  }
  EXPECT_EQ(cudaFreeHost(block), cudaSuccess);
}

TEST_F(LimitedGpu, CallsWorkAfterAReset) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a reset would end the other tests' streams
  const auto run = [] {
    for (int round = 0; round < 2; ++round) {
      {
        auto x = weft::make_vector<int>(weft::gpu, 1 << 20, 1);
        EXPECT_EQ(weft::reduce(weft::gpu, x, std::int64_t{0}), 1 << 20);
        EXPECT_THAT(fault_message_of(weft::gpu, [&] { weft::gather(weft::gpu, x, weft::views::iota(1), x); }),
                    testing::HasSubstr("not an index"));
      }
      EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
    }
    std::_Exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft_test
