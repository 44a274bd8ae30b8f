// Functions of the CUDA driver. The runtime finds them, so users link nothing new.
#pragma once

#include <cuda_runtime_api.h>

#include <weft/core/cuda_error.hpp>

namespace weft::detail::device {

// The driver's status codes, handles and attributes have the values of the runtime's.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned as_in_cuda_12 = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, as_in_cuda_12, cudaEnableDefault), "loading the driver");
  return reinterpret_cast<Function*>(function);
}

// cudaFuncSetAttribute would do, but it clears an error that the user has yet to collect.
inline void allow_shared_bytes(const void* kernel, int bytes) {
  static auto* const set = driver_function<cudaError_t(cudaFunction_t, cudaFuncAttribute, int)>("cuFuncSetAttribute");
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, kernel), "loading kernels");
  check(set(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "reserving shared memory");
}

}  // namespace weft::detail::device
