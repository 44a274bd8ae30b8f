// The primitives that a kernel can launch itself, with CUDA dynamic parallelism. They need relocatable device code and
// CUDA's device runtime.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/reduce/reduce.cuh>
#include <weft/detail/cuda/tuning/tuning.cuh>
#include <weft/execution/gpu_policy.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// The type of `weft::nested`. It launches the kernels of the policy `Gpu`, with the same tuning.
template <cuda_policy Gpu>
struct basic_nested_policy {
  static constexpr memory_space space = memory_space::nested;
  using gpu = Gpu;
};

namespace device {

// Launches a child kernel on the block's default stream, so that the launches of one block run in the order in which
// they were made.
template <class... Parameters, class... Arguments>
__device__ void launch_nested(void (*kernel)(Parameters...), std::int64_t blocks, int threads,
                              const Arguments&... arguments) {
  if (blocks == 0) return;
  if (blocks > INT32_MAX) reject({"nested", "the input needs more blocks than a grid can have"});
  kernel<<<static_cast<unsigned>(blocks), threads>>>(arguments...);  // NOLINT(modernize-use-nullptr): clang's own 0
  if (cudaGetLastError() != cudaSuccess)
    reject({"nested", "a launch failed; see cudaLimitDevRuntimePendingLaunchCount"});
}

// Frees memory from the device heap, in stream order after the kernels that use it.
template <cuda_policy Policy>
__global__ void release_to_heap(void* block) {
  free(block);
}

}  // namespace device

template <nested_policy Policy, class Body>
__device__ void for_each_index(const Policy& /*policy*/, length n, const Body& body) {
  using Gpu = typename Policy::gpu;
  constexpr int threads = device::for_each_index_threads<Gpu>;
  device::launch_nested(device::for_each_index_kernel<Gpu, Body>, ceil_div(n.bound, threads), threads, n, body);
}

template <nested_policy Policy, class View, class Function>
__device__ void for_each(const Policy& policy, View view, length n, Function function) {
  detail::for_each_index(policy, n, device::visit_item<View, Function>{view, function});
}

template <nested_policy Policy, class In, class Out>
__device__ void map(const Policy& /*policy*/, const In& in, Out out, length n) {
  using Gpu = typename Policy::gpu;
  using Config = device::map_config<Gpu, max(device::access<In>::item_bytes, device::access<Out>::item_bytes)>;
  device::launch_nested(device::map_tiles<Gpu, Config, In, Out>, ceil_div(n.bound, Config::tile_items), Config::threads,
                        in, out, n);
}

// This overload is `__host__` too, because nvcc's host pass instantiates its callers to deduce their return types.
template <nested_policy Policy, class In, class Init, class Op, destination Result>
WEFT_HOST_DEVICE void reduce(const Policy& /*policy*/, const In& in, length n, const Init& init, Op op, Result result) {
  static_assert(is_stored<Result>, "weft: a kernel cannot wait for the work that it launches, so pass weft::into");
  using Gpu = typename Policy::gpu;
  using Plan = device::reduce_plan<Gpu, In, Init, Op, typename Result::value_type>;
  using Reduction = device::reduction<In, Init, Op, typename Result::value_type>;
  static_assert(alignof(typename Plan::slot) <= device::max_vector_bytes,
                "weft: a kernel's heap is aligned to 16 bytes");
  const Plan plan(n.bound, device::tuning_for<Gpu>::reduce::max_nested_blocks);
  void* totals = plan.blocks > 1 ? ::malloc(plan.blocks * sizeof(typename Plan::slot)) : nullptr;
  if (plan.blocks > 1 && totals == nullptr) reject({"nested", "the heap is full; see cudaLimitMallocHeapSize"});

  const Reduction job{n, init, op, result.target, result.overflow, plan.items_per_block, totals};
  device::launch_nested(device::reduce_blocks<Gpu, typename Plan::items_config, In, Reduction>, plan.blocks,
                        Plan::items_config::threads, in, job);
  if (plan.blocks == 1) return;
  device::launch_nested(device::reduce_block_totals<Gpu, typename Plan::totals_config, Reduction>, 1,
                        Plan::totals_config::threads, job);
  device::launch_nested(device::release_to_heap<Gpu>, 1, 1, totals);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
