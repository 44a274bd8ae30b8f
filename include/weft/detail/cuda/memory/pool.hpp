// The stream-ordered memory pool that scratch comes from. It is private, so its settings affect no other library.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <weft/detail/cuda/memory/block_cache.hpp>
#include <weft/detail/cuda/memory/pending_work.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>

namespace weft::detail {

class scratch_pool {
 public:
  WEFT_DETAIL_PER_PROCESS [[gnu::noinline]] static scratch_pool& current() {
    static auto& pools = *new per_context<scratch_pool>;
    return pools.get([] { return scratch_pool(); });
  }

  // The handle is null on a GPU that has no memory pools, such as a vGPU.
  [[nodiscard]] cudaMemPool_t handle() const { return handle_; }

  [[nodiscard]] void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* block = nullptr;
    allocate_with_retry(bytes, stream, [&] {
      return handle_ != nullptr ? cudaMallocFromPoolAsync(&block, bytes, handle_, stream)
                                : allocate_from_cache(&block, bytes, stream);
    });
    return block;
  }

  void deallocate(void* block, std::size_t bytes, cudaStream_t stream) {
    if (handle_ != nullptr) {
      clear_last_error(cudaFreeAsync(block, stream));
      if (bytes >= large_free_bytes && !is_capturing(stream)) large_frees_.add(stream);
    } else if (!is_capturing(stream)) {
      const std::lock_guard lock(mutex_);
      cache_.release(unique_id(stream), block);
    }
  }

  // Calls `attempt()`, which allocates `bytes` in any way and returns CUDA's status. If memory is short, this waits for
  // the queued frees, on `stream` if there is one and on other streams, and tries again.
  template <class Attempt>
  void allocate_with_retry(std::size_t bytes, cudaStream_t stream, const Attempt& attempt) {
    constexpr int max_retries = 4;  // other threads may take what was freed
    for (int retry = 0;; ++retry) {
      const cudaError_t status = attempt();
      if (status == cudaSuccess) return;
      reclaim_or_throw(status, bytes, stream, retry < max_retries);
    }
  }

  [[nodiscard]] std::size_t size() {
    const std::lock_guard lock(mutex_);
    std::uint64_t bytes = cache_.bytes();
    if (handle_ != nullptr)
      check(cudaMemPoolGetAttribute(handle_, cudaMemPoolAttrReservedMemCurrent, &bytes), "querying the scratch pool");
    return bytes;
  }

  void trim(std::size_t keep) {
    if (handle_ != nullptr) check(cudaMemPoolTrimTo(handle_, keep), "trimming the scratch pool");
    const std::lock_guard lock(mutex_);
    cache_.trim(keep);
  }

 private:
  // A free of at least this size is followed by an event, so that `reclaim` can wait for it. That event would slow a
  // small call.
  static constexpr std::size_t large_free_bytes = std::size_t{64} << 20;

  // Without memory pools, a request may get a cached block of twice its size plus this many bytes.
  static constexpr std::size_t max_cache_slack_bytes = std::size_t{1} << 20;

  [[gnu::cold]] scratch_pool() {
    if (device_attribute(cudaDevAttrMemoryPoolsSupported) == 0) return;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = current_device();
    std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
    int wait_on_other_streams = 0;

    const char* action = "creating the scratch pool";
    const relaxed_capture allows_a_pool;  // a program's first call may come while a graph is being captured
    check(cudaMemPoolCreate(&handle_, &properties), action);
    check(cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &keep_everything), action);
    check(cudaMemPoolSetAttribute(handle_, cudaMemPoolReuseAllowInternalDependencies, &wait_on_other_streams), action);
  }

  [[gnu::noinline, gnu::visibility("hidden")]] cudaError_t allocate_from_cache(void** block, std::size_t bytes,
                                                                               cudaStream_t stream) {
    if (is_capturing(stream))
      throw cuda_error(cudaErrorNotSupported, "capturing scratch without memory pools, which only weft::graph can do,");
    const std::lock_guard lock(mutex_);
    *block = cache_.reuse(unique_id(stream), bytes, 2 * bytes + max_cache_slack_bytes);
    if (*block != nullptr) return cudaSuccess;
    if (cache_.bytes(true) > 2 * bytes + large_free_bytes) cache_.trim(0);
    return cache_.add(block, bytes);
  }

  // This and `allocate_from_cache` are hidden because a status code must stay with one library's CUDA runtime.
  [[gnu::cold, gnu::noinline, gnu::visibility("hidden")]] void reclaim_or_throw(cudaError_t status, std::size_t bytes,
                                                                                cudaStream_t stream, bool may_retry) {
    clear_last_error(status);
    if (status == cudaErrorMemoryAllocation && may_retry && reclaim(bytes, stream)) return;
    raise_cuda(status, join("allocating ", bytes, " bytes on GPU ", current_device()).c_str());
  }

  // Waits for queued frees, and returns the pool's idle memory to the driver. Returns false at once if not even all of
  // the pool's memory would be enough.
  [[gnu::cold]] bool reclaim(std::size_t bytes, cudaStream_t stream) {
    const relaxed_capture allows_waiting;
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "querying the GPU");
    if (bytes > available + size()) return false;
    if (stream != nullptr && !is_capturing(stream)) check(cudaStreamSynchronize(stream), "waiting for the GPU");
    large_frees_.wait_deferring_faults();
    trim(0);
    return true;
  }

  cudaMemPool_t handle_ = nullptr;
  pending_work large_frees_;
  std::mutex mutex_;
  block_cache cache_;
};

inline cudaMemPool_t current_pool() { return scratch_pool::current().handle(); }

}  // namespace weft::detail
