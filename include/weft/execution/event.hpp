// An owned CUDA event.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <concepts>
#include <weft/detail/cuda/runtime/fault_channel.hpp>
#include <weft/detail/cuda/runtime/handle.hpp>

namespace weft {

/// The type of `no_timing`.
struct no_timing_t {
  explicit no_timing_t() = default;
};

/// Makes an `event` that orders work but cannot be timed, which is cheaper (cudaEventDisableTiming).
inline constexpr no_timing_t no_timing{};

/// Owns a CUDA event of the current device. It marks a point in a stream, which the host can wait for or time, and
/// another stream can be ordered after. It can be moved, and converts to `cudaEvent_t`.
class event : public detail::owned_handle<cudaEvent_t, cudaEventDestroy> {
 public:
  /// Creates an event that can be timed. Throws `cuda_error` if CUDA fails.
  event() : owned_handle(create(cudaEventDefault)) {}

  /// Creates an event that cannot be timed, which is cheaper. Throws `cuda_error` if CUDA fails.
  explicit event(no_timing_t /*tag*/) : owned_handle(create(cudaEventDisableTiming)) {}

  /// Takes ownership of an existing event, and will destroy it.
  static event adopt(cudaEvent_t handle) { return event(handle); }

  /// Records the event after all work that is queued so far on a stream or a policy. Does not wait. Throws `cuda_error`
  /// if CUDA fails.
  void record(detail::any_stream stream) const {
    detail::check(cudaEventRecord(get(), stream.handle), "recording an event");
    stream_ = detail::stream_key(stream.handle);
  }

  /// Returns whether the work before the event has finished. Does not wait. Throws `cuda_error` if CUDA fails.
  [[nodiscard]] bool is_done() const { return detail::is_ready(cudaEventQuery(get()), "querying an event"); }

  /// Waits for the work before the event. Throws any fault that a kernel found on the stream where `record` was last
  /// called, and `cuda_error` if CUDA fails.
  void synchronize() const {
    detail::check(cudaEventSynchronize(get()), "waiting for an event");
    detail::fault_channel::instance().raise_pending(stream_);
  }

 private:
  explicit event(cudaEvent_t handle) : owned_handle(handle) {}

  static cudaEvent_t create(unsigned flags) {
    cudaEvent_t handle = nullptr;
    detail::check(cudaEventCreateWithFlags(&handle, flags), "creating an event");
    return handle;
  }

  mutable detail::stream_key stream_;  // the stream on which the event was last recorded
};

/// Waits for two events, and returns the GPU's time from `start` to `stop` in seconds. Throws `cuda_error` unless both
/// have been recorded and were made without `no_timing`.
inline double seconds_between(cudaEvent_t start, cudaEvent_t stop) {
  for (cudaEvent_t point : {start, stop}) detail::check(cudaEventSynchronize(point), "waiting for an event");
  float milliseconds = 0;
  detail::check(cudaEventElapsedTime(&milliseconds, start, stop),
                "timing two events, which must be recorded and timed,");
  return milliseconds / 1e3;
}

namespace detail {

// The parameter of `order_after`: an event, or a stream or a policy, which stands for all work queued on it so far.
class stream_dependency {
 public:
  stream_dependency(cudaEvent_t point) : event_(point) {}
  stream_dependency(const event& point) : event_(point) {}

  template <class Stream, bool PerThread = default_stream_is_per_thread>
    requires std::convertible_to<const Stream&, any_stream>
  stream_dependency(const Stream& stream) : owned_(no_timing), event_(owned_) {
    if constexpr (std::convertible_to<const Stream&, cudaStream_t>) {
      owned_.record(detail::explicit_stream<PerThread>(stream));
    } else {
      owned_.record(stream);
    }
  }

  void make_stream_wait(cudaStream_t stream) const { check(cudaStreamWaitEvent(stream, event_), "ordering a stream"); }

 private:
  event owned_ = event::adopt(nullptr);
  cudaEvent_t event_;
};

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
