// The kinds of execution policy.
#pragma once

#include <cstdint>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

enum class memory_space : std::uint8_t { host, device, nested };

// A policy that runs on CPU threads, or on one thread of a kernel.
template <class Policy>
concept host_policy = Policy::space == memory_space::host;

// Only `seq` can run in a kernel, so the device compilation pass treats every host policy as sequential and skips the
// parallel code.
template <class Policy>
concept sequential_policy = host_policy<Policy> && (Policy::scheduler::is_sequential || compiling_for_device);

// A policy that launches kernels from the host.
template <class Policy>
concept cuda_policy = Policy::space == memory_space::device;

// A policy that launches kernels from a kernel, by CUDA dynamic parallelism.
template <class Policy>
concept nested_policy = Policy::space == memory_space::nested;

// A policy that can allocate. `weft::gpu` can do so even in a .cpp file, where it can run no algorithm.
template <class Policy>
concept policy_with_memory = host_policy<Policy> || cuda_policy<Policy>;

}  // namespace weft::detail
