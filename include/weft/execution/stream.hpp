// An owned CUDA stream.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <weft/core/cuda_error.hpp>
#include <weft/execution/device.hpp>

namespace weft {

/// A stream on the current device that runs independently of the default stream. It must outlive the containers that
/// were made on it.
class stream {
 public:
  stream() {
    cudaStream_t handle = nullptr;
    detail::check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "creating a stream");
    handle_.reset(handle);
  }

  [[nodiscard]] cudaStream_t get() const noexcept { return handle_.get(); }
  operator cudaStream_t() const& noexcept { return get(); }
  operator cudaStream_t() const&& = delete;  // the handle would dangle

  /// Waits for everything queued so far.
  void synchronize() const { detail::wait_for(get()); }

 private:
  struct destroy {
    void operator()(cudaStream_t handle) const noexcept { detail::forget(cudaStreamDestroy(handle)); }
  };

  std::unique_ptr<CUstream_st, destroy> handle_;
};

}  // namespace weft
