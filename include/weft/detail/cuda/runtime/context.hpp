// CUDA's contexts, and what weft keeps for each. cudaDeviceReset ends a context, and with it that state.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>

struct CUctx_st;  // what CUcontext points at

namespace weft::detail {

// A function of the CUDA driver. The runtime finds it, so users link nothing new. The driver's status codes, handles
// and attributes have the values of the runtime's.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned as_in_cuda_12 = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, as_in_cuda_12, cudaEnableDefault), "loading the driver");
  return reinterpret_cast<Function*>(function);
}

class context {
 public:
  // Starts CUDA on the current device, if this thread has not yet.
  static context current() {
    static auto* const get_current = detail::driver_function<cudaError_t(CUctx_st**)>("cuCtxGetCurrent");
    static auto* const get_id = detail::driver_function<id_query>("cuCtxGetId");
    context found;
    found.get_id_ = get_id;
    found.device_ = current_device();
    const auto ask = [&] {
      return get_current(&found.handle_) == cudaSuccess && found.ask_for_id(found.id_) == cudaSuccess;
    };
    if (!ask()) {
      const relaxed_capture allows_a_context;
      check(cudaSetDevice(found.device_), "starting CUDA");
      check(ask() ? cudaSuccess : cudaErrorDeviceUninitialized, "starting CUDA");
    }
    return found;
  }

  [[nodiscard]] int device() const { return device_; }

  // False after cudaDeviceReset, and once CUDA has shut down. Its events and memory must then not be touched.
  [[nodiscard]] bool is_alive() const noexcept {
    unsigned long long id = 0;
    const cudaError_t status = ask_for_id(id);
    return status == cudaSuccess ? id == id_ : status == cudaErrorNotPermitted;
  }

  // Whether this thread is running a host function of a stream, where CUDA forbids most of its calls.
  [[nodiscard]] bool is_calling_back() const noexcept {
    unsigned long long id = 0;
    return ask_for_id(id) == cudaErrorNotPermitted;
  }

  bool operator==(const context& other) const { return handle_ == other.handle_ && id_ == other.id_; }

 private:
  using id_query = cudaError_t(CUctx_st*, unsigned long long*);

  cudaError_t ask_for_id(unsigned long long& id) const noexcept {
    return handle_ != nullptr ? get_id_(handle_, &id) : cudaErrorDeviceUninitialized;
  }

  id_query* get_id_ = nullptr;
  CUctx_st* handle_ = nullptr;
  unsigned long long id_ = 0;  // no other context of the process has it
  int device_ = -1;
};

// An object that is made once for each context. It is never destroyed, since global objects may use it at exit.
template <class T>
class per_context {
 public:
  // `make()` returns it.
  template <class Make>
  T& get(Make make) {
    const context current = context::current();
    const std::lock_guard lock(mutex_);
    for (entry* known = latest_; known != nullptr; known = known->earlier) {
      if (known->owner == current) return known->value;
    }
    latest_ = new entry{current, make(), latest_};
    return latest_->value;
  }

 private:
  struct entry {
    context owner;
    T value;
    entry* earlier;
  };

  std::mutex mutex_;
  entry* latest_ = nullptr;
};

}  // namespace weft::detail
