// The policy for calls inside a kernel. It needs relocatable device code.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/cuda/nested/nested.cuh>

namespace weft {

/// The policy for calls inside a kernel that launch child kernels (CUDA dynamic parallelism). It needs `-rdc=true`.
/// It runs `for_each`, the transforms, and whole-range reductions that are not `reproducible`, on ranges in global
/// memory. No call waits, so a result needs `weft::into`. A bad argument or a failed launch fails an assertion.
/// Like that of `weft::gpu`, its type depends on the architectures that the file is compiled for.
static __device__ constexpr detail::basic_nested_policy<gpu_policy> nested{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
