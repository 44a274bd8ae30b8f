// Lists this machine's GPUs and their properties.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <string>
#include <vector>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft {

/// The properties of one GPU, as `query_device` returns them.
struct device_info {
  int index;                  ///< the CUDA device ordinal
  std::string name;           ///< the product name
  int capability;             ///< the compute capability: 90 for sm_90
  int processors;             ///< the number of SMs
  int threads_per_processor;  ///< the maximum number of resident threads on an SM
  int warp_size;              ///< in threads

  std::size_t memory;                 ///< bytes of global memory
  std::size_t free_memory;            ///< bytes of global memory that were free at the query
  std::size_t l2_cache;               ///< bytes of L2 cache
  std::size_t constant_memory;        ///< bytes of constant memory
  std::size_t shared_per_processor;   ///< bytes of shared memory on an SM
  std::size_t shared_per_block;       ///< bytes of shared memory that a block can have by default
  std::size_t most_shared_per_block;  ///< bytes of shared memory that a block can have if its kernel opts in

  int most_threads_per_block;        ///< the maximum number of threads in a block
  std::array<int, 3> largest_block;  ///< the maximum block dimensions: x, y and z
  std::array<int, 3> largest_grid;   ///< the maximum grid dimensions: x, y and z

  bool prefetches_managed_memory;  ///< whether `prefetch` has an effect (concurrent managed access)
  bool reaches_pageable_memory;    ///< whether kernels can access pageable memory, such as a std::vector's
  std::vector<int> peers;          ///< the other GPUs whose memory this one can access
};

/// Returns the number of GPUs, which is 0 if there is no usable driver. Throws `cuda_error` for any other failure.
inline int device_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaErrorNoDevice && status != cudaErrorInsufficientDriver) detail::check(status, "counting the GPUs");
  detail::clear_last_error(status);
  return status == cudaSuccess ? count : 0;
}

/// Returns the index of the GPU that this thread's calls run on. Throws `cuda_error` if there is none.
inline int current_device() { return detail::current_device(); }

/// Returns the properties of a GPU. Reading its free memory creates a CUDA context on it. Throws std::invalid_argument
/// if there is no GPU of that index, and `cuda_error` if CUDA fails.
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
    int can_access = 0;
    if (other != index) detail::check(cudaDeviceCanAccessPeer(&can_access, index, other), "querying the GPU");
    if (can_access != 0) peers.push_back(other);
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
