// Turns the CUDA runtime's status codes into exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <weft/detail/core/errors.hpp>

namespace weft {
namespace detail {

// CUDA calls a driver that is missing too old.
inline const char* advice_for(cudaError_t code) {
  if (code == cudaErrorInsufficientDriver)
    return ". There is no GPU to use: install a newer NVIDIA driver, or any at all";
  return code == cudaErrorNoDevice ? ". There is no GPU to use: see nvidia-smi and CUDA_VISIBLE_DEVICES" : "";
}

}  // namespace detail

/// A failure of the CUDA runtime, other than lack of memory.
class cuda_error : public std::runtime_error {
 public:
  cuda_error(cudaError_t code, const char* action)
      : std::runtime_error(detail::join("weft: ", action, " failed: ", cudaGetErrorString(code), " (",
                                        cudaGetErrorName(code), ")", detail::advice_for(code))),
        code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

namespace detail {

WEFT_DETAIL_BEGIN_PER_LIBRARY

// Keeps a failure of ours out of the user's next cudaGetLastError. Success leaves an error of theirs in place.
inline void forget(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_cuda(cudaError_t status, const char* action) {
  forget(status);
  if (status == cudaErrorMemoryAllocation) throw out_of_memory(join("out of memory while ", action));
  throw cuda_error(status, action);
}

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) raise_cuda(status, action);
}

WEFT_DETAIL_END_PER_LIBRARY

// For destructors. A global container ends after the runtime has shut down, and has freed everything.
template <class Work>
void ignoring_errors(const Work& work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace detail
}  // namespace weft
