// An owned CUDA stream.
#pragma once

#include <cuda_runtime_api.h>

#include <limits>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/handle.hpp>
#include <weft/execution/event.hpp>

namespace weft {

/// The GPU starts the blocks of a stream with a higher level first. 0 is the lowest and the default, and a level that
/// the GPU lacks becomes the nearest that it has.
struct stream_priority {
  int level = 0;
};

inline constexpr stream_priority highest_priority{std::numeric_limits<int>::max()};

/// A stream on the current device that runs independently of the default stream. It must outlive the containers that
/// were made on it.
class stream : public detail::owned_handle<cudaStream_t, cudaStreamDestroy> {
 public:
  stream() : stream(stream_priority{}) {}
  explicit stream(stream_priority priority) : owned_handle(create(priority)) {}

  /// Takes over a stream, which it will destroy. To only use one, pass it to `gpu.on`.
  static stream adopt(cudaStream_t handle) { return stream(handle); }

  [[nodiscard]] stream_priority priority() const {
    int number = 0;
    detail::check(cudaStreamGetPriority(get(), &number), "querying a stream");
    return {-number};
  }

  /// Later work on this stream starts after what `earlier` stands for: an event, or all that is queued so far on a
  /// stream or a policy. The host does not wait.
  void order_after(const detail::earlier_work& earlier) const { earlier.precede(detail::any_stream(*this).handle); }

  /// Whether everything queued so far has finished.
  [[nodiscard]] bool is_done() const {
    return detail::is_ready(cudaStreamQuery(detail::any_stream(*this).handle), "querying a stream");
  }

  /// Waits for everything queued so far, and throws any fault that a kernel has found.
  void synchronize() const { detail::wait_for(detail::any_stream(*this).handle); }

 private:
  explicit stream(cudaStream_t handle) : owned_handle(handle) {}

  static cudaStream_t create(stream_priority priority) {
    cudaStream_t handle = nullptr;
    detail::check(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking, -std::max(priority.level, 0)),
                  "creating a stream");
    return handle;
  }
};

}  // namespace weft
