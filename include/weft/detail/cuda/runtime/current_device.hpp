// Queries the current GPU, and changes the thread's device or capture mode for a scope.
#pragma once

#include <cuda_runtime_api.h>

#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail {

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding a GPU");
  return device;
}

[[gnu::noinline]] inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()), "querying the GPU");
  return value;
}

// While a graph is being captured, CUDA forbids calls such as cudaMalloc. This allows them on this thread for a scope.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { clear_last_error(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { clear_last_error(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Makes a device current for a scope. It never throws, so destructors can use it: if CUDA is broken or already
// shut down, the calls inside the scope fail too.
class device_scope {
 public:
  [[gnu::noinline]] explicit device_scope(int device) noexcept {
    clear_last_error(cudaGetDevice(&previous_));
    switched_ = device >= 0 && device != previous_;
    if (switched_) clear_last_error(cudaSetDevice(device));
  }

  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

  ~device_scope() {
    if (switched_) clear_last_error(cudaSetDevice(previous_));
  }

 private:
  int previous_ = 0;
  bool switched_ = false;
};

}  // namespace weft::detail
