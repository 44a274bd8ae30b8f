// CUDA contexts, and state that weft keeps for each. cudaDeviceReset destroys a context, and its state is not used
// again.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <ctime>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

struct CUctx_st;  // what CUcontext points at

namespace weft::detail {

// Returns a function of the CUDA driver API. The runtime looks it up, so users need not link libcuda. The driver's
// status codes, handles and attributes have the same values as the runtime's.
template <class Function>
[[gnu::cold, gnu::noinline]] Function* driver_function(const char* name, unsigned api_version = 12000) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, api_version, cudaEnableDefault), "loading the driver");
  return reinterpret_cast<Function*>(function);
}

// Identifies a CUDA context. A reset device keeps its context handle, so the identity includes the context's ID.
class context {
 public:
  // Returns this thread's context. If the thread has none yet, this initialises the current device's primary context.
  [[gnu::noinline]] static context current() {
    static auto* const get_current = detail::driver_function<cudaError_t(CUctx_st**)>("cuCtxGetCurrent");
    static auto* const get_id = detail::driver_function<id_query>("cuCtxGetId");
    context found;
    found.get_id_ = get_id;
    found.device_ = current_device();
    const auto query = [&] {
      return get_current(&found.handle_) == cudaSuccess && found.query_id(found.id_) == cudaSuccess;
    };
    if (!query()) {
      const relaxed_capture allows_a_context;
      check(cudaSetDevice(found.device_), "starting CUDA");
      check(query() ? cudaSuccess : cudaErrorDeviceUninitialized, "starting CUDA");
    }
    return found;
  }

  [[nodiscard]] int device() const { return device_; }

  // Returns false after cudaDeviceReset, and once CUDA has shut down. The context's events and memory must then not be
  // used.
  [[nodiscard]] bool is_alive() const noexcept {
    unsigned long long id = 0;
    const cudaError_t status = query_id(id);
    return status == cudaSuccess ? id == id_ : status == cudaErrorNotPermitted;
  }

  // Returns whether this thread is in a host function (cudaLaunchHostFunc), where CUDA forbids most of its calls.
  [[nodiscard]] bool is_in_host_function() const noexcept {
    unsigned long long id = 0;
    return query_id(id) == cudaErrorNotPermitted;
  }

  // Waits for all work that is queued in the context, but at most about this long, since a user's kernel may never end.
  // Does nothing with a driver older than CUDA 12.5.
  [[gnu::cold]] void wait_at_most(int seconds) const noexcept {
    detail::ignoring_errors([&] {
      auto* const record = detail::driver_function<cudaError_t(CUctx_st*, cudaEvent_t)>("cuCtxRecordEvent", 12050);
      const device_scope scope(device_);
      cudaEvent_t done = nullptr;
      if (record == nullptr || cudaEventCreateWithFlags(&done, cudaEventDisableTiming) != cudaSuccess) return;
      const std::time_t deadline = std::time(nullptr) + seconds;
      cudaError_t status = record(handle_, done) == cudaSuccess ? cudaErrorNotReady : cudaSuccess;
      while (status == cudaErrorNotReady && std::time(nullptr) < deadline) status = cudaEventQuery(done);
      clear_last_error(cudaEventDestroy(done));
    });
  }

  bool operator==(const context& other) const { return handle_ == other.handle_ && id_ == other.id_; }

 private:
  using id_query = cudaError_t(CUctx_st*, unsigned long long*);

  cudaError_t query_id(unsigned long long& id) const noexcept {
    return handle_ != nullptr ? get_id_(handle_, &id) : cudaErrorDeviceUninitialized;
  }

  id_query* get_id_ = nullptr;
  CUctx_st* handle_ = nullptr;
  unsigned long long id_ = 0;  // unique among all contexts that the process has had
  int device_ = -1;
};

// Holds one `T` for each context. The objects are never destroyed, since global objects may use them at exit.
template <class T>
class per_context {
 public:
  // Returns the current context's object, which `make()` creates on first use.
  template <class Make>
  T& get(Make make) {
    const context current = context::current();
    const std::lock_guard lock(mutex_);
    for (entry* known = head_; known != nullptr; known = known->next) {
      if (known->owner == current) return known->value;
    }
    return add(current, make);
  }

 private:
  template <class Make>
  [[gnu::cold, gnu::noinline]] T& add(const context& owner, Make make) {
    head_ = new entry{owner, make(), head_};
    return head_->value;
  }

  struct entry {
    context owner;
    T value;
    entry* next;
  };

  std::mutex mutex_;
  entry* head_ = nullptr;
};

}  // namespace weft::detail
