// Turns the CUDA runtime's status codes into exceptions.
//
// Large non-template functions in runtime/ and memory/ are `noinline`, and rarely run ones are `cold`. Their cost lies
// in the CUDA calls that they make, and inlining them into every algorithm would only lengthen users' builds.
#pragma once

#include <cuda_runtime_api.h>

#include <weft/detail/core/errors.hpp>
#include <weft/execution/cuda_error.hpp>

namespace weft::detail {

WEFT_DETAIL_BEGIN_PER_LIBRARY

// Clears CUDA's last error after a failed call of weft's, so that the user's next cudaGetLastError does not report it.
// After a successful call it does nothing, so an error of the user's stays in place.
inline void clear_last_error(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_cuda(cudaError_t status, const char* action) {
  clear_last_error(status);
  if (status == cudaErrorMemoryAllocation) throw out_of_memory(join("out of memory while ", action));
  throw cuda_error(status, action);
}

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) raise_cuda(status, action);
}

WEFT_DETAIL_END_PER_LIBRARY

// Runs `work` and swallows its exceptions, for destructors. A global container is destroyed after the CUDA runtime has
// shut down and freed everything, so its CUDA calls fail.
template <class Work>
void ignoring_errors(const Work& work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace weft::detail
