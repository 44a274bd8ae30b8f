// The policy for calls inside a kernel. It needs relocatable device code.
#pragma once

#include <weft/detail/cuda/nested/nested.cuh>

namespace weft {

/// For calls inside a kernel, which launch further kernels. Its type differs from file to file, as `gpu`'s does.
static __device__ constexpr detail::basic_nested_policy<gpu_policy> nested{};

}  // namespace weft
