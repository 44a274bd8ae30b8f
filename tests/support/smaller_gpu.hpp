// Describes the GPU to weft as a smaller card, so that the launchers choose the kernels and grids that they would
// there.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <weft/detail/cuda/runtime/device_description.hpp>
#include <weft/execution.hpp>

#ifdef __CUDACC__
#include <weft/detail/cuda/runtime/launch.cuh>
#endif

namespace weft_test {

struct gpu_model {
  std::string_view name;  // its shared memory per block
  weft::detail::device_description description;
  weft::detail::device_rates rates;  // at the boost clock
};

inline constexpr std::array gpu_models{gpu_model{"64k",  // T4
                                                 {.capability = 75,
                                                  .sm_count = 40,
                                                  .threads_per_sm = 1024,
                                                  .shared_per_sm = 64 << 10,
                                                  .shared_per_block = 64 << 10,
                                                  .l2_bytes = 4 << 20},
                                                 {.cycles_per_nanosecond = 1.59, .bytes_per_nanosecond = 320}},
                                       gpu_model{"99k",  // A10
                                                 {.capability = 86,
                                                  .sm_count = 72,
                                                  .threads_per_sm = 1536,
                                                  .shared_per_sm = 100 << 10,
                                                  .shared_per_block = 99 << 10,
                                                  .l2_bytes = 6 << 20},
                                                 {.cycles_per_nanosecond = 1.695, .bytes_per_nanosecond = 600}},
                                       gpu_model{"163k",  // A100 with 40 GB
                                                 {.capability = 80,
                                                  .sm_count = 108,
                                                  .threads_per_sm = 2048,
                                                  .shared_per_sm = 164 << 10,
                                                  .shared_per_block = 163 << 10,
                                                  .l2_bytes = 40 << 20},
                                                 {.cycles_per_nanosecond = 1.41, .bytes_per_nanosecond = 1555}}};

// Describes the current GPU as the model `name`, until its context ends. `shared_budget` is the shared memory per block
// that the program's kernels take for granted. Throws std::runtime_error if the GPU or the program cannot stand for it.
inline void describe_gpu_as(std::string_view name, std::size_t shared_budget) {
  const auto refuse = [&](const std::string& reason) {
    throw std::runtime_error("WEFT_TEST_GPU is '" + std::string(name) + "', " + reason);
  };
  for (const gpu_model& model : gpu_models) {
    if (model.name != name) continue;
    const auto require_at_most = [&](int wanted, cudaDeviceAttr attribute, const char* what) {
      const int real = weft::detail::device_attribute(attribute);
      if (wanted > real)
        refuse("a card with " + std::to_string(wanted) + " " + what + ", but this GPU has " + std::to_string(real));
    };
    const weft::detail::device_description& card = model.description;
    require_at_most(card.shared_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin, "bytes of shared memory per block");
    require_at_most(card.shared_per_sm, cudaDevAttrMaxSharedMemoryPerMultiprocessor, "bytes of shared memory per SM");
    require_at_most(card.sm_count, cudaDevAttrMultiProcessorCount, "SMs");
    require_at_most(card.threads_per_sm, cudaDevAttrMaxThreadsPerMultiProcessor, "threads per SM");
    require_at_most(static_cast<int>(card.l2_bytes), cudaDevAttrL2CacheSize, "bytes of L2");
    if (static_cast<std::size_t>(card.shared_per_block) < shared_budget) {
      refuse("but this program's kernels count on " + std::to_string(shared_budget / 1024) +
             " KB of shared memory per block; build it for sm_" + std::to_string(card.capability));
    }
    weft::detail::describe_current_device_as(card, model.rates);
    return;
  }
  refuse("which is not 64k, 99k or 163k");
}

// Applies WEFT_TEST_GPU, if it is set.
inline void describe_gpu_from_environment() {
#ifdef __CUDACC__
  constexpr std::size_t shared_budget = weft::detail::device::shared_budget<weft::gpu_policy>;
#else
  constexpr std::size_t shared_budget = 0;  // a host compiler's file has no kernels
#endif
  const char* name = std::getenv("WEFT_TEST_GPU");
  if (name != nullptr && *name != '\0') describe_gpu_as(name, shared_budget);
}

}  // namespace weft_test
