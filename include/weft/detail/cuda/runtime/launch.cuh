// Launches kernels on a policy's stream.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/device_description.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail::device {

// The bytes of shared memory that a block can have on every GPU that this file's code can run on.
template <cuda_policy Policy>
inline constexpr std::size_t shared_budget = std::size_t{Policy::oldest_architecture >= 800 ? 99 : 64} * 1024;

// The bytes of shared memory that a block can have on the current GPU.
inline int shared_limit() { return current_description().shared_per_block; }

inline std::int64_t sm_count() { return current_description().sm_count; }

// A kernel's static shared memory is padded to the greatest alignment of dynamic shared memory in its file. In a file
// that also has the sm_90 gemm, a few bytes therefore take this many.
inline constexpr int padded_static_shared_bytes = 1024;

template <class T>
__device__ T& dynamic_shared() {
  extern __shared__ __align__(128) unsigned char weft_shared_bytes[];
  return *reinterpret_cast<T*>(weft_shared_bytes);
}

// A launch configuration. The grid and the block are one-dimensional.
struct grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;  // of dynamic shared memory
  // Allows programmatic dependent launch: the kernel may start while the previous one still runs, so it must call
  // pdl_wait first.
  bool dependent_launch = false;
  int cluster = 1;           // blocks in a thread block cluster; more than one needs sm_90
  bool cooperative = false;  // all blocks are resident at once, so they may wait for each other
};

inline void require_grid_size_in_limit(std::int64_t blocks) {
  if (blocks > std::numeric_limits<int>::max()) {
    throw std::invalid_argument(join("weft: the input needs ", blocks, " blocks, more than a grid can have"));
  }
}

WEFT_DETAIL_BEGIN_PER_LIBRARY

// Reads and sets a kernel's attributes through the driver API. The runtime's functions for this would clear an error
// that the user has yet to collect with cudaGetLastError.
class loaded_kernel {
 public:
  template <class... Parameters>
  explicit loaded_kernel(void (*kernel)(Parameters...)) {
    static auto* const get = detail::driver_function<cudaError_t(int*, int, cudaFunction_t)>("cuFuncGetAttribute");
    constexpr int static_shared_attribute = 1;
    constexpr int dynamic_alignment = 128;
    check(cudaGetFuncBySymbol(&function_, reinterpret_cast<const void*>(kernel)), "loading kernels");
    check(get(&static_bytes_, static_shared_attribute, function_), "loading kernels");
    static_bytes_ = static_cast<int>(round_up(static_bytes_, dynamic_alignment));
  }

  // The bytes of dynamic shared memory that a block can have. The kernel's static shared memory, which may come from a
  // user's operator, counts against the limit.
  [[nodiscard]] int max_dynamic_shared_bytes() const { return shared_limit() - static_bytes_; }

  // Opts in to more than 48 KiB of shared memory if `bytes` needs it, and throws if the GPU has too little.
  [[gnu::noinline]] void allow_shared_bytes(std::size_t bytes) const {
    constexpr std::size_t default_limit = std::size_t{48} * 1024;
    if (bytes + static_bytes_ <= default_limit) return;
    static auto* const set =
        detail::driver_function<cudaError_t(cudaFunction_t, cudaFuncAttribute, int)>("cuFuncSetAttribute");
    const int max_bytes = max_dynamic_shared_bytes();
    if (bytes > static_cast<std::size_t>(max_bytes)) {
      detail::raise<std::invalid_argument>({"weft: the call needs ", bytes,
                                            " bytes of shared memory and its operators ", static_bytes_,
                                            ", but this GPU has ", shared_limit()});
    }
    // The limit is set to the maximum, not to this launch's need, because other host threads launch the same kernel.
    check(set(function_, cudaFuncAttributeMaxDynamicSharedMemorySize, max_bytes), "reserving shared memory");
  }

 private:
  cudaFunction_t function_ = nullptr;
  int static_bytes_ = 0;
};

template <cuda_policy Policy>
__global__ void architecture_probe() {}

// Returns whether programmatic dependent launch is available. This checks the architecture of the loaded code and not
// of the GPU, since a new GPU may be running code that was compiled for an old one.
template <cuda_policy Policy>
bool supports_dependent_launch() {
  static auto& supported = *new per_context<bool>;
  return supported.get([] {
    cudaFuncAttributes attributes{};
    detail::check(::cudaFuncGetAttributes(&attributes, architecture_probe<Policy>), "loading kernels");
    return attributes.ptxVersion >= 90;
  });
}

// Launches a kernel on the policy's stream, unless the grid is empty. Throws std::invalid_argument if the GPU cannot
// provide the blocks or the shared memory.
template <cuda_policy Policy, class... Parameters, class... Arguments>
void launch(const Policy& policy, void (*kernel)(Parameters...), grid shape, const Arguments&... arguments) {
  require_grid_size_in_limit(shape.blocks);
  if (shape.blocks == 0) return;
  if (shape.shared_bytes != 0) loaded_kernel(kernel).allow_shared_bytes(shape.shared_bytes);
  cudaLaunchConfig_t config{};
  cudaLaunchAttribute attributes[3] = {};
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes[config.numAttrs].id = id;
    return attributes[config.numAttrs++].val;
  };
  if (shape.dependent_launch && supports_dependent_launch<Policy>())
    add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
  if (shape.cluster > 1)
    add(cudaLaunchAttributeClusterDimension).clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  if (shape.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
  config.gridDim = static_cast<unsigned>(shape.blocks);
  config.blockDim = static_cast<unsigned>(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = policy.stream();
  config.attrs = attributes;
  detail::check(::cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

WEFT_DETAIL_END_PER_LIBRARY

}  // namespace weft::detail::device
