// The warp and block collectives under NVRTC, which has no standard library.
#include <nvrtc.h>

#include <cmath>
#include <numeric>
#include <weft/device.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

constexpr const char* kernel_source = R"(
#include <cuda_fp16.h>
#include <cuda/functional>
#include <cuda/std/tuple>
#include <weft/collectives.cuh>

using namespace weft;

struct interval {
  int first, last;
};

extern "C" __global__ void collectives(const float* in, float* out) {
  const int i = threadIdx.x;
  const auto write = [&](float value) { out[i] = value, out += blockDim.x; };
  write(block::reduce(in[i]));
  write(block::exclusive_scan(in[i], 1.0f));
  write(block::sort(in[i], cuda::std::greater<>{}));
  write(warp::reduce(in[i], cuda::maximum<>{}));
  write(warp::inclusive_scan(__half(in[i])));
  write(warp::sort(i == 0 ? __int_as_float(0x7fc00000) : in[i]));
  write(block::inclusive_scan(interval{i, i}, [](interval a, interval b) { return interval{a.first, b.last}; }).last);
  cuda::std::tuple<double, int> pairs[2] = {{i % 2, -i}, {2, i}};
  block::sort<64>(pairs);
  write(cuda::std::get<1>(pairs[0]));
}
)";

// Returns the cubin, or nothing after any error or warning.
std::vector<char> compile(int capability, std::vector<const char*> options = {}) {
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, kernel_source, "collectives.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::string architecture = "-arch=sm_" + std::to_string(capability);
  options.insert(options.end(), {"-std=c++20", architecture.c_str(), WEFT_TEST_INCLUDE_OPTIONS});
  const nvrtcResult result = nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::vector<char> log(size + 1);
  nvrtcGetProgramLog(program, log.data());
  EXPECT_STREQ(log.data(), "");
  std::vector<char> cubin;
  if (result == NVRTC_SUCCESS && nvrtcGetCUBINSize(program, &size) == NVRTC_SUCCESS) {
    cubin.resize(size);
    nvrtcGetCUBIN(program, cubin.data());
  }
  nvrtcDestroyProgram(&program);
  return cubin;
}

TEST(Nvrtc, CompilesTheCollectivesWithoutWarnings) {
  EXPECT_FALSE(compile(75).empty());
  EXPECT_FALSE(compile(90, {"--device-int128", "-default-device", "-ftz=true", "-DNDEBUG"}).empty());
}

using NvrtcOnGpu = policy_test<weft::gpu_policy>;

TEST_F(NvrtcOnGpu, CollectivesGiveTheSerialAnswers) {
  constexpr int threads = 64;
  constexpr int warp = 32;
  std::vector<float> items(threads);
  for (int i = 0; i < threads; ++i) items[i] = static_cast<float>(i * 37 % threads);
  const auto in = upload(items);
  auto out = poisoned<float>(std::size_t{8} * threads);

  const std::vector<char> cubin = compile(weft::query_device().capability);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  ASSERT_EQ(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0), cudaSuccess);
  ASSERT_EQ(cudaLibraryGetKernel(&kernel, library, "collectives"), cudaSuccess);
  const float* from = in.data();
  float* to = out.data();
  void* arguments[] = {static_cast<void*>(&from), static_cast<void*>(&to)};
  ASSERT_EQ(cudaLaunchKernel(kernel, 1, threads, arguments, 0, policy().stream()), cudaSuccess);
  policy().synchronize();
  EXPECT_EQ(cudaLibraryUnload(library), cudaSuccess);

  const std::vector<float> found = out.to_host();
  for (int i = 0; i < threads; ++i) {
    const auto result = [&](int row) { return found[row * threads + i]; };
    const auto lanes = items.begin() + std::ptrdiff_t{i} / warp * warp;
    EXPECT_EQ(result(0), std::reduce(items.begin(), items.end()));
    EXPECT_EQ(result(1), std::reduce(items.begin(), items.begin() + i, 1.0F));
    EXPECT_EQ(result(2), threads - 1 - i);
    EXPECT_EQ(result(3), *std::max_element(lanes, lanes + warp));
    EXPECT_EQ(result(4), std::reduce(lanes, items.begin() + i + 1));
    EXPECT_EQ(std::isnan(result(5)), i == warp - 1);
    EXPECT_EQ(result(6), i);
    EXPECT_EQ(result(7), i < 16 ? 4 * i - 62 : i < 32 ? 4 * (i - 16) - 63 : 2 * i - threads);
  }
}

}  // namespace
}  // namespace weft_test
