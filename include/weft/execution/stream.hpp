// An owned CUDA stream.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <limits>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/handle.hpp>
#include <weft/execution/event.hpp>

namespace weft {

/// The priority of a stream. The GPU schedules the blocks of a stream with a higher level first. 0 is the lowest and
/// the default, and a level outside the GPU's range is clamped to it.
struct stream_priority {
  int level = 0;
};

/// The highest stream priority that the GPU has.
inline constexpr stream_priority highest_priority{std::numeric_limits<int>::max()};

/// Owns a non-blocking CUDA stream of the current device, which does not synchronise with the default stream. It can be
/// moved, and converts to `cudaStream_t`. It must outlive the containers that were made on it.
class stream : public detail::owned_handle<cudaStream_t, cudaStreamDestroy> {
 public:
  /// Creates a stream of the default priority. Throws `cuda_error` if CUDA fails.
  stream() : stream(stream_priority{}) {}

  /// Creates a stream of the given priority. Throws `cuda_error` if CUDA fails.
  explicit stream(stream_priority priority) : owned_handle(create(priority)) {}

  /// Takes ownership of an existing stream, and will destroy it. To use a stream without owning it, pass it to
  /// `gpu.on`.
  static stream adopt(cudaStream_t handle) { return stream(handle); }

  /// Returns the stream's priority, as clamped to the GPU's range. Throws `cuda_error` if CUDA fails.
  [[nodiscard]] stream_priority priority() const {
    int number = 0;
    detail::check(cudaStreamGetPriority(get(), &number), "querying a stream");
    return {-number};
  }

  /// Makes later work on this stream start after an event, or after all work queued so far on a stream or a policy. The
  /// host does not wait. Throws `cuda_error` if CUDA fails.
  void order_after(const detail::stream_dependency& earlier) const {
    earlier.make_stream_wait(detail::any_stream(*this).handle);
  }

  /// Returns whether all work queued so far has finished. Does not wait. Throws `cuda_error` if CUDA fails.
  [[nodiscard]] bool is_done() const {
    return detail::is_ready(cudaStreamQuery(detail::any_stream(*this).handle), "querying a stream");
  }

  /// Waits for all work queued so far. Throws any fault that a kernel found on the stream, and `cuda_error` if CUDA
  /// fails.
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

#include <weft/detail/core/restore_macros.hpp>
