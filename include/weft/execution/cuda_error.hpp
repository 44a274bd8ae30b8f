// The exception for failures of CUDA.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <weft/detail/core/errors.hpp>

namespace weft {
namespace detail {

// CUDA reports a missing driver as one that is too old, so the advice covers both.
inline const char* advice_for(cudaError_t code) {
  if (code == cudaErrorInsufficientDriver)
    return ". There is no GPU to use: install a newer NVIDIA driver, or any at all";
  return code == cudaErrorNoDevice ? ". There is no GPU to use: see nvidia-smi and CUDA_VISIBLE_DEVICES" : "";
}

}  // namespace detail

/// The exception for a failure of CUDA, including a missing driver or GPU. Lack of memory is std::bad_alloc instead.
class cuda_error : public std::runtime_error {
 public:
  /// Makes the message "weft: `action` failed", followed by CUDA's description and name of `code`.
  [[gnu::cold]] cuda_error(cudaError_t code, const char* action)
      : std::runtime_error(detail::join("weft: ", action, " failed: ", cudaGetErrorString(code), " (",
                                        cudaGetErrorName(code), ")", detail::advice_for(code))),
        code_(code) {}

  /// Returns CUDA's status code.
  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
