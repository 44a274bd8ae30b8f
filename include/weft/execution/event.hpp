// An owned CUDA event.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <weft/detail/cuda/runtime/fault_channel.hpp>
#include <weft/detail/cuda/runtime/handle.hpp>

namespace weft {

struct no_timing_t {
  explicit no_timing_t() = default;
};

/// For an event that only orders work, which is cheaper.
inline constexpr no_timing_t no_timing{};

/// A point in a stream of the current device, to wait for, to order another stream after, or to take the time of.
class event : public detail::owned_handle<cudaEvent_t, cudaEventDestroy> {
 public:
  event() : owned_handle(create(cudaEventDefault)) {}
  explicit event(no_timing_t /*tag*/) : owned_handle(create(cudaEventDisableTiming)) {}

  /// Takes over an event, which it will destroy.
  static event adopt(cudaEvent_t handle) { return event(handle); }

  /// Moves the point to the end of what is queued on a stream or a policy.
  void record(detail::any_stream stream) const {
    detail::check(cudaEventRecord(get(), stream.handle), "recording an event");
    stream_ = detail::stream_key(stream.handle);
  }

  /// Whether the work before the point has finished.
  [[nodiscard]] bool is_done() const { return detail::is_ready(cudaEventQuery(get()), "querying an event"); }

  /// Waits for that work, and throws any fault that a kernel has found on its stream.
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

  mutable detail::stream_key stream_;  // on which it was last recorded
};

/// Waits for two recorded events, and returns the GPU's time from one to the other.
inline double seconds_between(cudaEvent_t start, cudaEvent_t stop) {
  for (cudaEvent_t point : {start, stop}) detail::check(cudaEventSynchronize(point), "waiting for an event");
  float milliseconds = 0;
  detail::check(cudaEventElapsedTime(&milliseconds, start, stop),
                "timing two events, which must be recorded and timed,");
  return milliseconds / 1e3;
}

namespace detail {

// A parameter that takes an event, or a stream or policy, which stands for all that is queued on it.
class earlier_work {
 public:
  earlier_work(cudaEvent_t point) : point_(point) {}
  earlier_work(const event& point) : point_(point) {}

  template <class Stream, bool PerThread = default_stream_is_per_thread>
    requires std::convertible_to<const Stream&, any_stream>
  earlier_work(const Stream& stream) : own_(no_timing), point_(own_) {
    if constexpr (std::convertible_to<const Stream&, cudaStream_t>) {
      own_.record(detail::explicit_stream<PerThread>(stream));
    } else {
      own_.record(stream);
    }
  }

  void precede(cudaStream_t stream) const { check(cudaStreamWaitEvent(stream, point_), "ordering a stream"); }

 private:
  event own_ = event::adopt(nullptr);
  cudaEvent_t point_;
};

}  // namespace detail
}  // namespace weft
