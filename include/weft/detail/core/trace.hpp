// Tells a profiler when each public call begins and ends, if any file of the program includes <weft/nvtx.hpp>.
#pragma once

#include <weft/detail/core/config.hpp>

namespace weft::detail {

struct tracer {
  void (*begin)(const char* call);
  void (*end)();
};

// This is a pointer and not a macro, so that files with and without <weft/nvtx.hpp> compile to the same code.
inline const tracer* installed_tracer = nullptr;

#ifdef __CUDA_ARCH__
WEFT_HOST_DEVICE inline const tracer* begin_trace(const char* /*call*/) { return nullptr; }
#else
WEFT_HOST_DEVICE inline const tracer* begin_trace(const char* call) {
  const tracer* listener = installed_tracer;
  if (listener != nullptr) listener->begin(call);
  return listener;
}
#endif

class traced_call {
 public:
  WEFT_HOST_DEVICE explicit traced_call(const char* call) : listener_(begin_trace(call)) {}
  traced_call(const traced_call&) = delete;
  traced_call& operator=(const traced_call&) = delete;

  WEFT_HOST_DEVICE ~traced_call() {
    if (listener_ != nullptr) listener_->end();
  }

 private:
  const tracer* listener_;
};

}  // namespace weft::detail
