// PyTorch's stream, allocator and tensors as arguments of weft's calls, for use in an extension.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/errors.hpp>
#include <weft/execution.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#else
#error "<weft/torch.hpp> needs the CUDA toolkit's headers, for libcu++'s span and mdspan"
#endif

#ifdef WEFT_HAS_GPU_POLICY
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#endif

namespace weft {
namespace detail {

template <execution_policy Policy>
c10::Device torch_device_of([[maybe_unused]] const Policy& policy) {
  if constexpr (cuda_policy<Policy>) {
    return {c10::kCUDA, static_cast<c10::DeviceIndex>(detail::current_device())};
  } else {
    return c10::kCPU;
  }
}

// Returns the tensor's elements, if `policy` can use them as they lie in memory.
template <class T, execution_policy Policy>
T* checked_elements(const Policy& policy, const at::Tensor& tensor, argument argument_name) {
  constexpr c10::ScalarType wanted = c10::CppTypeToScalarType<std::remove_const_t<T>>::value;
  if (!tensor.defined()) detail::reject(argument_name, "is undefined");
  if (tensor.layout() != c10::kStrided || tensor.is_nested())
    detail::reject(argument_name, "is not a strided tensor; make it dense first");
  if (const c10::Device device = detail::torch_device_of(policy);
      tensor.device().type() != device.type() || (device.is_cuda() && tensor.device() != device))
    detail::reject(argument_name, "is on ", tensor.device().str().c_str(), ", but the call runs on ",
                   device.str().c_str());
  if (tensor.scalar_type() != wanted)
    detail::reject(argument_name, "holds ", c10::toString(tensor.scalar_type()), ", but must hold ",
                   c10::toString(wanted));
  if (tensor.is_conj() || tensor.is_neg())
    detail::reject(argument_name,
                   "is a lazily conjugated or negated view; call resolve_conj() and resolve_neg() first");
  if constexpr (std::is_const_v<T>) {
    return static_cast<T*>(tensor.const_data_ptr());
  } else {
    return static_cast<T*>(tensor.mutable_data_ptr());
  }
}

#ifdef WEFT_HAS_GPU_POLICY
// The caching allocator reuses a freed block only on the stream that it was allocated for, so it is stream-ordered.
struct torch_allocator {
  static void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment) {
    constexpr std::size_t block_alignment = 512;
    if (alignment > block_alignment)
      detail::raise<std::invalid_argument>({"weft: PyTorch's allocator cannot align memory to ", alignment, " bytes"});
    return c10::cuda::CUDACachingAllocator::raw_alloc_with_stream(bytes, stream == cudaStreamLegacy ? nullptr : stream);
  }

  static void deallocate(cudaStream_t /*stream*/, void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) {
    c10::cuda::CUDACachingAllocator::raw_delete(block);
  }
};
#endif

}  // namespace detail

// The namespace is not called torch, which `using namespace weft` would make ambiguous.
namespace pytorch {

#ifdef WEFT_HAS_GPU_POLICY
/// Returns the GPU policy that queues work on PyTorch's current stream, and takes scratch from its caching allocator.
/// Get it anew in each call of an operator, since the current stream changes, as it does under `torch.cuda.graph`.
/// Throws `c10::Error` if PyTorch cannot use CUDA.
static inline gpu_policy current_policy() {
  static detail::torch_allocator allocator;
  cudaStream_t stream = c10::cuda::getCurrentCUDAStream().stream();
  return gpu.on(stream != nullptr ? stream : cudaStreamLegacy).with(allocator);
}
#endif

/// Returns the elements of a contiguous tensor of any shape, as a range. `T` is const for an input. The tensor must
/// outlive the range. Does not wait for the GPU. Throws std::invalid_argument, which calls the tensor `name`, if it is
/// not contiguous, holds another type, or is on another device than the one that `policy` runs on.
template <class T, execution_policy Policy>
cuda::std::span<T> as_range(const Policy& policy, const at::Tensor& tensor, const char* name = "tensor") {
  const detail::argument argument_name{"pytorch::as_range", name};
  T* const elements = detail::checked_elements<T>(policy, tensor, argument_name);
  if (!tensor.is_contiguous()) detail::reject(argument_name, "is not contiguous; call contiguous(), or use as_mdspan");
  return {elements, static_cast<std::size_t>(tensor.numel())};
}

/// Returns a tensor with `Rank` dimensions and any strides, as an `mdspan`. `T` is const for an input. The tensor must
/// outlive the result. Does not wait for the GPU. Throws std::invalid_argument, which calls the tensor `name`, if it
/// has another rank, holds another type, or is on another device than the one that `policy` runs on.
template <class T, std::size_t Rank, execution_policy Policy>
auto as_mdspan(const Policy& policy, const at::Tensor& tensor, const char* name = "tensor") {
  const detail::argument argument_name{"pytorch::as_mdspan", name};
  T* const elements = detail::checked_elements<T>(policy, tensor, argument_name);
  if (tensor.dim() != Rank) detail::reject(argument_name, "has ", tensor.dim(), " dimensions, but must have ", Rank);
  cuda::std::array<std::int64_t, Rank> sizes{};
  cuda::std::array<std::int64_t, Rank> strides{};
  for (std::int64_t d = 0; d < tensor.dim(); ++d) {
    sizes[d] = tensor.size(d);
    strides[d] = tensor.stride(d);
  }
  using extents = cuda::std::dextents<std::int64_t, Rank>;
  return cuda::std::mdspan<T, extents, cuda::std::layout_stride>(
      elements, cuda::std::layout_stride::mapping<extents>(extents(sizes), strides));
}

}  // namespace pytorch
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
