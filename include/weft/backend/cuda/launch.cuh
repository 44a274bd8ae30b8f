// Launches kernels on a policy's stream.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <weft/backend/cuda/driver.cuh>
#include <weft/backend/cuda/ptx.cuh>
#include <weft/core/concepts.hpp>
#include <weft/core/cuda_error.hpp>
#include <weft/core/current_device.hpp>

namespace weft::detail::device {

// The shared memory that a block can have on every GPU that this file's code can run on.
template <cuda_policy Policy>
inline constexpr std::size_t shared_budget = std::size_t{Policy::oldest_architecture >= 800 ? 99 : 64} * 1024;

// The same for the current GPU.
inline int shared_limit() { return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }

inline std::int64_t processor_count() { return device_attribute(cudaDevAttrMultiProcessorCount); }

// A kernel that uses this has no static shared memory.
template <class T>
__device__ T& dynamic_shared() {
  extern __shared__ __align__(128) unsigned char weft_shared_bytes[];
  return *reinterpret_cast<T*>(weft_shared_bytes);
}

struct grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  // Start while the previous kernel still runs. The kernel must call await_previous_kernel first.
  bool early = false;
  int cluster = 1;  // blocks that share their shared memory; more than one needs sm_90
};

inline void require_grid_holds(std::int64_t blocks) {
  if (blocks > std::numeric_limits<int>::max()) {
    throw std::invalid_argument(join("weft: the input needs ", blocks, " blocks, more than a grid can have"));
  }
}

template <cuda_policy Policy>
__global__ void architecture_probe() {}

// Asks about the code and not the card, since a new GPU may be running code for an old one.
template <cuda_policy Policy>
bool can_launch_early() {
  static auto& answers = *new per_device<bool>;  // never destroyed: global objects may use it at exit
  return answers.get([](int /*device*/) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, architecture_probe<Policy>), "loading kernels");
    return attributes.ptxVersion >= 90;
  });
}

template <cuda_policy Policy, class... Parameters, class... Arguments>
void launch(const Policy& policy, void (*kernel)(Parameters...), grid shape, const Arguments&... arguments) {
  constexpr std::size_t shared_without_asking = std::size_t{48} * 1024;
  require_grid_holds(shape.blocks);
  if (shape.blocks == 0 || memory_of(policy).is_rehearsal()) return;
  // Asks for the most, not for what this launch needs: other host threads launch the same kernel.
  if (shape.shared_bytes > shared_without_asking)
    allow_shared_bytes(reinterpret_cast<const void*>(kernel), shared_limit());
  cudaLaunchConfig_t config{};
  cudaLaunchAttribute attributes[2] = {};
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].val;
  };
  if (shape.early && can_launch_early<Policy>())
    add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
  if (shape.cluster > 1)
    add(cudaLaunchAttributeClusterDimension).clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  config.gridDim = static_cast<unsigned>(shape.blocks);
  config.blockDim = static_cast<unsigned>(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = policy.stream();
  config.attrs = attributes;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace weft::detail::device
