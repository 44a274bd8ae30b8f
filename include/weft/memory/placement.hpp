// Pins a user's host memory, and prefetches managed memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/runtime/handle.hpp>
#include <weft/memory/scratch_pool.hpp>

namespace weft {
namespace detail {

struct memory_block {
  void* address;
  std::size_t bytes;
};

template <contiguous_range Range>
memory_block block_of(Range& range) {
  const auto* first = detail::unwrap(detail::begin_of(range));
  return {const_cast<void*>(static_cast<const void*>(first)), detail::size_of(range) * sizeof(*first)};
}

#if CUDART_VERSION >= 13000
inline cudaError_t start_prefetch(memory_block block, int device, cudaStream_t stream) {
  const cudaMemLocation place{device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
  return cudaMemPrefetchAsync(block.address, block.bytes, place, 0, stream);
}
#else
inline cudaError_t start_prefetch(memory_block block, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(block.address, block.bytes, device, stream);
}
#endif

// A GPU without concurrent managed access cannot prefetch. It migrates the pages at each launch instead.
inline void prefetch_to(int device, const char* call, cudaStream_t stream, memory_block block) {
  if (block.bytes == 0) return;
  if (kind_of_memory(block.address) != cudaMemoryTypeManaged) reject({call, "range"}, "is not in managed memory");
  if (device_attribute(cudaDevAttrConcurrentManagedAccess) != 0 && !is_capturing(stream))
    check(start_prefetch(block, device, stream), "prefetching managed memory");
}

}  // namespace detail

/// Starts to migrate a range of managed memory to the current GPU, in the order of a stream or a policy. Does not wait.
/// It is only a hint, which a graph does not record. Throws std::invalid_argument unless the memory is managed.
template <detail::contiguous_range Range>
void prefetch(detail::any_stream stream, const Range& range) {
  detail::prefetch_to(detail::current_device(), "prefetch", stream.handle, detail::block_of(range));
}

/// Starts to migrate a range of managed memory to the host, in the order of a stream or a policy. Does not wait. It is
/// only a hint, which a graph does not record. Throws std::invalid_argument unless the memory is managed.
template <detail::contiguous_range Range>
void prefetch_to_host(detail::any_stream stream, const Range& range) {
  detail::prefetch_to(cudaCpuDeviceId, "prefetch_to_host", stream.handle, detail::block_of(range));
}

/// Pins a range of pageable host memory for its own lifetime (cudaHostRegister), so that copies of the range are
/// asynchronous and kernels can reach it. The range must not be reallocated or freed meanwhile.
class pinned_scope {
 public:
  /// Pins `range`. Throws std::invalid_argument if it is already pinned, managed or on a GPU, and std::bad_alloc or
  /// `cuda_error` if CUDA cannot pin it.
  template <detail::contiguous_range Range>
  explicit pinned_scope(Range& range) : block_(detail::block_of(range)) {
    if (block_.bytes == 0) return;
    if (detail::kind_of_memory(block_.address) != cudaMemoryTypeUnregistered)
      detail::reject({"pinned_scope", "range"}, "is already pinned, managed or on a GPU");
    detail::check(cudaHostRegister(block_.address, block_.bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
                  "pinning memory");
    work_ = detail::tracked_block(block_.address, block_.bytes);
  }

  pinned_scope(const pinned_scope&) = delete;
  pinned_scope& operator=(const pinned_scope&) = delete;

  /// Waits for the work that weft has queued on the range, and unpins it. Leaves any fault for a later call to throw.
  ~pinned_scope() {
    if (block_.bytes == 0) return;
    const detail::relaxed_capture allows_unpinning;
    detail::ignoring_errors([&] { work_.wait_deferring_faults(); });
    work_ = {};
    detail::clear_last_error(cudaHostUnregister(block_.address));
  }

 private:
  detail::memory_block block_;
  detail::tracked_block work_;
};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
