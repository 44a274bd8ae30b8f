// Identifies CUDA streams, and queries their capture state.
//
// Public calls replace the null stream with cudaStreamLegacy or cudaStreamPerThread at once. Its meaning depends on a
// file's flags, and the linker keeps only one file's copy of an inline function.
#pragma once

#include <cuda_runtime_api.h>

#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

namespace weft::detail {

// This constant differs from file to file, so it may be used only as a template argument.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool default_stream_is_per_thread = true;
#else
constexpr bool default_stream_is_per_thread = false;
#endif

template <bool PerThread>
cudaStream_t explicit_stream(cudaStream_t stream) {
  return stream != nullptr ? stream : PerThread ? cudaStreamPerThread : cudaStreamLegacy;
}

// Returns the ID of the capture that a stream is part of: 0 if there is none, and all ones if it has been invalidated.
[[gnu::noinline]] inline unsigned long long capture_id(cudaStream_t stream) {
  if (stream == cudaStreamLegacy) return 0;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, &id), "querying a stream");
  return status == cudaStreamCaptureStatusNone ? 0 : status == cudaStreamCaptureStatusActive ? id : ~0ULL;
}

inline bool is_capturing(cudaStream_t stream) { return capture_id(stream) != 0; }

// Returns a stream's ID, which unlike its handle is never reused for another stream. The stream must not be capturing.
inline unsigned long long unique_id(cudaStream_t stream) {
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "querying a stream");
  return id;
}

// Identifies a stream for its lifetime. A handle alone does not: cudaStreamLegacy is a different stream on each device,
// and cudaStreamPerThread also on each thread.
class stream_key {
 public:
  stream_key() = default;

  [[gnu::noinline]] explicit stream_key(cudaStream_t stream) : handle_(stream) {
    if (stream == cudaStreamLegacy || stream == cudaStreamPerThread) device_ = current_device();
    if (stream == cudaStreamPerThread) thread_ = this_thread();
  }

  [[nodiscard]] bool is_empty() const { return handle_ == nullptr; }

  bool operator==(const stream_key&) const = default;

 private:
  WEFT_DETAIL_PER_PROCESS static const void* this_thread() {
    thread_local char marker = 0;
    return &marker;
  }

  cudaStream_t handle_ = nullptr;
  int device_ = -1;
  const void* thread_ = nullptr;
};

}  // namespace weft::detail
