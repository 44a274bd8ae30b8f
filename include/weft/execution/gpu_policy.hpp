// The policy that runs on a GPU.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <climits>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/memory/resource.hpp>
#include <weft/execution/event.hpp>
#include <weft/memory/scratch_pool.hpp>

namespace weft {
namespace detail {

// Every kernel is a template on this type. Files that are compiled for different architectures, or with different
// default streams, therefore get different code, and the linker cannot hand one file the other's.
template <bool PerThread, int... Architectures>
class basic_gpu_policy {
 public:
  static constexpr memory_space space = memory_space::device;
  static constexpr int oldest_architecture = min<int>(INT_MAX, INT_MAX, Architectures...);
  static constexpr bool has_kernels = sizeof...(Architectures) > 0;
  using memory_type = device_memory;
  using memory_use = memory_in_use;

  /// Returns a copy of this policy that queues its work on `stream`, a `weft::stream` or a `cudaStream_t`. The policy
  /// does not own the stream.
  [[nodiscard]] basic_gpu_policy on(cudaStream_t stream) const {
    basic_gpu_policy policy = *this;
    policy.stream_ = stream;
    return policy;
  }

  /// Returns a copy of this policy that allocates scratch from `resource`, a stream-ordered memory resource with
  /// libcu++'s interface. The resource must outlive the policy and the containers made for it.
  template <stream_resource Resource>
  [[nodiscard]] basic_gpu_policy with(Resource& resource) const {
    basic_gpu_policy policy = *this;
    policy.resource_ = resource_ref::stream_ordered(resource);
    return policy;
  }

  /// Returns the policy's stream, which is never null: the default stream is `cudaStreamLegacy`, or
  /// `cudaStreamPerThread` in a file built with `--default-stream per-thread`.
  [[nodiscard]] cudaStream_t stream() const { return detail::explicit_stream<PerThread>(stream_); }

  /// Makes later work on the policy's stream start after an event, or after all work queued so far on a stream or a
  /// policy. The host does not wait. Throws `cuda_error` if CUDA fails.
  void order_after(const stream_dependency& earlier) const { earlier.make_stream_wait(stream()); }

  /// Waits for all work queued on the policy's stream. Throws any fault that a kernel found on it, and `cuda_error` if
  /// CUDA fails.
  void synchronize() const { detail::wait_for(stream()); }

  friend device_memory memory_of(const basic_gpu_policy& policy) { return {policy.stream(), policy.resource_}; }

  friend bool is_capturing_on(const basic_gpu_policy& policy) { return detail::is_capturing(policy.stream()); }

  friend fault_slot* fault_slot_of(const basic_gpu_policy& policy) { return detail::fault_slot_for(policy.stream()); }

 private:
  cudaStream_t stream_ = nullptr;
  resource_ref resource_;
};

}  // namespace detail

/// The type of `weft::gpu`. It depends on the file's architectures and default stream.
#ifdef __CUDA_ARCH_LIST__
using gpu_policy = detail::basic_gpu_policy<detail::default_stream_is_per_thread, __CUDA_ARCH_LIST__>;
#elif defined(__CUDACC__)
using gpu_policy = detail::basic_gpu_policy<detail::default_stream_is_per_thread, 0>;
#else
using gpu_policy = detail::basic_gpu_policy<detail::default_stream_is_per_thread>;
#endif

/// The policy that runs on the current device's default stream. `gpu.on(stream)` selects another stream. The variable
/// is not inline, because its type differs from file to file.
constexpr gpu_policy gpu{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
