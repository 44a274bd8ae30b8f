// The owner of a CUDA handle, on which streams, events and graphs are built.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <utility>
#include <weft/common/concepts.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>

namespace weft::detail {

template <class Handle, cudaError_t (*Destroy)(Handle)>
class owned_handle {
 public:
  explicit owned_handle(Handle handle = nullptr) : handle_(handle) {}
  owned_handle(const owned_handle&) = delete;
  owned_handle& operator=(const owned_handle&) = delete;
  owned_handle(owned_handle&& other) noexcept : handle_(other.release()) {}

  owned_handle& operator=(owned_handle&& other) noexcept {
    const owned_handle old(std::exchange(handle_, other.release()));
    return *this;
  }

  ~owned_handle() {
    if (handle_ != nullptr) detail::clear_last_error(Destroy(handle_));
  }

  /// Returns the CUDA handle, which this object still owns.
  [[nodiscard]] Handle get() const noexcept { return handle_; }

  /// Converts to the CUDA handle, which this object still owns.
  operator Handle() const& noexcept { return get(); }
  operator Handle() const&& = delete;  // the handle would dangle

  /// Gives up ownership and returns the CUDA handle, which the caller must then destroy.
  [[nodiscard]] Handle release() noexcept { return std::exchange(handle_, nullptr); }

 private:
  Handle handle_;
};

// A parameter that takes a weft::stream, a cudaStream_t or a GPU policy.
struct any_stream {
  cudaStream_t handle;

  template <bool PerThread = default_stream_is_per_thread>
  any_stream(cudaStream_t stream) : handle(detail::explicit_stream<PerThread>(stream)) {}
  any_stream(const owned_handle<cudaStream_t, cudaStreamDestroy>& stream) : handle(explicit_stream<false>(stream)) {}
  any_stream(const cuda_policy auto& policy) : handle(policy.stream()) {}
};

WEFT_DETAIL_BEGIN_PER_LIBRARY
// Turns the status of cudaStreamQuery or cudaEventQuery into a bool, and throws if it is an error.
inline bool is_ready(cudaError_t status, const char* action) {
  if (status != cudaErrorNotReady) check(status, action);
  return status == cudaSuccess;
}
WEFT_DETAIL_END_PER_LIBRARY

}  // namespace weft::detail
