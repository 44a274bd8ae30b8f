// What the GPUs of this machine are, and what they allow.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <string>
#include <vector>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft {

struct device_info {
  int index;
  std::string name;
  int capability;  // 90 for sm_90
  int processors;
  int threads_per_processor;
  int warp_size;

  // In bytes.
  std::size_t memory;
  std::size_t free_memory;
  std::size_t l2_cache;
  std::size_t constant_memory;
  std::size_t shared_per_processor;
  std::size_t shared_per_block;       // without asking
  std::size_t most_shared_per_block;  // for a kernel that asks

  int most_threads_per_block;
  std::array<int, 3> largest_block;
  std::array<int, 3> largest_grid;

  bool prefetches_managed_memory;
  bool reaches_pageable_memory;  // such as a std::vector's
  std::vector<int> peers;        // the other GPUs whose memory this one can reach
};

/// The number of GPUs, which is 0 if there is no driver.
inline int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaErrorNoDevice && status != cudaErrorInsufficientDriver) detail::check(status, "counting the GPUs");
  detail::forget(status);
  return status == cudaSuccess ? count : 0;
}

/// The index of the GPU that this thread's calls run on.
inline int current_device() { return detail::current_device(); }

/// Describes a GPU. Asking for its free memory starts CUDA on it.
inline device_info query_device(int index = current_device()) {
  const int count = device_count();
  if (index < 0 || index >= count)
    detail::reject({"query_device", "index"}, "is ", index, ", but there are ", count, " GPUs");
  cudaDeviceProp gpu{};
  detail::check(cudaGetDeviceProperties(&gpu, index), "querying the GPU");
  std::size_t free_memory = 0;
  std::size_t memory = 0;
  const detail::device_scope scope(index);
  detail::check(cudaMemGetInfo(&free_memory, &memory), "querying the GPU");
  std::vector<int> peers;
  for (int other = 0; other < count; ++other) {
    int reaches = 0;
    if (other != index) detail::check(cudaDeviceCanAccessPeer(&reaches, index, other), "querying the GPU");
    if (reaches != 0) peers.push_back(other);
  }
  return {.index = index,
          .name = gpu.name,
          .capability = 10 * gpu.major + gpu.minor,
          .processors = gpu.multiProcessorCount,
          .threads_per_processor = gpu.maxThreadsPerMultiProcessor,
          .warp_size = gpu.warpSize,
          .memory = memory,
          .free_memory = free_memory,
          .l2_cache = static_cast<std::size_t>(gpu.l2CacheSize),
          .constant_memory = gpu.totalConstMem,
          .shared_per_processor = gpu.sharedMemPerMultiprocessor,
          .shared_per_block = gpu.sharedMemPerBlock,
          .most_shared_per_block = gpu.sharedMemPerBlockOptin,
          .most_threads_per_block = gpu.maxThreadsPerBlock,
          .largest_block = std::to_array(gpu.maxThreadsDim),
          .largest_grid = std::to_array(gpu.maxGridSize),
          .prefetches_managed_memory = gpu.concurrentManagedAccess != 0,
          .reaches_pageable_memory = gpu.pageableMemoryAccess != 0,
          .peers = peers};
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
