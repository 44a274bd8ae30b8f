// GPU memory, as containers and the GPU policy use it. Nothing here launches a kernel, so .cpp files can use it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <type_traits>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/memory/device_iterator.hpp>
#include <weft/detail/cuda/memory/memory_in_use.hpp>
#include <weft/detail/cuda/memory/pool.hpp>
#include <weft/detail/cuda/memory/stream_memory.hpp>
#include <weft/detail/cuda/runtime/current_device.hpp>
#include <weft/detail/cuda/runtime/errors.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_memory.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail::adl_barrier {

class device_memory {
 public:
  static constexpr std::size_t alignment = 256;  // what cudaMalloc gives

  template <class T>
  using iterator = device_iterator<T>;

  using tracker = tracked_block;

  // Makes synchronous memory: every operation has finished when it returns, and cudaFree waits for the memory's users.
  constexpr device_memory() = default;

  // Makes stream-ordered memory: operations are queued on `stream`, and only copies from the host or another stream
  // wait.
  device_memory(cudaStream_t stream, resource_ref resource) : stream_(stream), resource_(resource), ordered_(true) {}

  [[nodiscard]] bool has_resource() const { return static_cast<bool>(resource_); }
  [[nodiscard]] bool is_recording() const { return is_capturing(stream()); }

  struct copy_kind {
    bool crosses;      // the copy is between the host and a GPU
    bool is_pageable;  // the source, the target or both are pageable
  };

  // Classifies a copy. `from_gpu` and `to_gpu` say that a pointer is known to be device memory, which saves a query.
  static copy_kind classify_copy(bool from_gpu, const void* from, bool to_gpu, const void* to) {
    if (from == nullptr || to == nullptr) return {};
    const cudaMemoryType source = from_gpu ? cudaMemoryTypeDevice : kind_of_memory(from);
    const cudaMemoryType target = to_gpu ? cudaMemoryTypeDevice : kind_of_memory(to);
    return {is_on_host(source) != is_on_host(target),
            source == cudaMemoryTypeUnregistered || target == cudaMemoryTypeUnregistered};
  }

  void start_transfer(void* to, const void* from, std::size_t bytes) const { start_copy(to, from, bytes, stream()); }

  // The first allocation binds the memory to the device that is current then.
  [[gnu::noinline]] [[nodiscard]] void* allocate(block_request request) {
    if (device_ < 0) device_ = current_device();
    const device_scope scope(device_);
    kept_ = nullptr;
    if (!ordered_) return allocate_synchronously(request.bytes);
    if (!resource_ && request.is_scratch) resource_ = scratch_of_graph(request.bytes);
    if (resource_) return resource_.allocate(request, stream_);
    kept_ = request.is_scratch && request.bytes < stream_memory::bytes ? stream_memory::of(stream_) : nullptr;
    if (void* block = kept_ != nullptr ? kept_->allocate(request.bytes, request.alignment) : nullptr) return block;
    kept_ = nullptr;
    pool_ = &scratch_pool::current();
    return pool_->allocate(request.bytes, stream_);
  }

  [[gnu::noinline]] void deallocate(void* block, block_request request) const noexcept {
    if (kept_ != nullptr) {
      kept_->deallocate();
      return;
    }
    const device_scope scope(device_);
    if (resource_) {
      resource_.deallocate(block, request, stream_);
    } else if (ordered_) {
      detail::ignoring_errors([&] { pool_->deallocate(block, request.bytes, stream_); });
    } else {
      const relaxed_capture allows_freeing;
      clear_last_error(cudaFree(block));
    }
  }

  [[nodiscard]] tracked_block track(const void* block, std::size_t bytes) const {
    return {block, bytes, device_, stream()};
  }

  // Orders the free that comes next after the work queued on a container.
  [[gnu::noinline]] void untrack(tracked_block work) const noexcept {
    const device_scope scope(device_);
    detail::ignoring_errors([&] { ordered_ ? work.make_stream_wait(stream_) : work.wait_deferring_faults(); });
  }

  // Orders a container's next operations after the work that is queued on it.
  [[gnu::noinline]] void order_after(const tracked_block& work) const {
    const device_scope scope(device_);
    ordered_ ? work.make_stream_wait(stream_) : work.wait();
  }

  void wait(const tracked_block& work) const {
    const device_scope scope(device_);
    work.wait();
    wait_for(stream());
  }

  template <class T>
  device_iterator<T> iterator_to(T* element) const {
    return {element, stream()};
  }

  template <class T>
  void fill(T* to, std::size_t count, const T& value) const {
    if (count == 0) return;
    const device_scope scope(device_);
    memory_in_use used(stream());
    used.add_if_tracked(static_cast<void*>(to));
    fill_bytes(reinterpret_cast<unsigned char*>(to), count, reinterpret_cast<const unsigned char*>(&value), sizeof(T));
    wait_if_synchronous();
  }

  // Copies like memmove: the source and the target may overlap.
  template <class T>
  void shift(T* to, const T* from, std::size_t count) const {
    const buffer<T, device_memory> staged(*this, count);
    copy(staged.data(), iterator_to(from), count);
    copy(to, iterator_to(staged.data()), count);
  }

  template <class T, class Iterator>
  void copy(T* to, Iterator from, std::size_t count) const {
    if (count == 0) return;
    const device_scope scope(device_);
    if constexpr (!contiguous<Iterator> || !std::is_same_v<std::iter_value_t<Iterator>, T>) {
      const buffer<T, host_memory> converted({}, count);
      converted.memory().copy(converted.data(), from, count);
      detail::copy_and_wait(to, converted.data(), count * sizeof(T), stream());
    } else if constexpr (own_device_iterator<Iterator>) {
      copy_between_containers(static_cast<void*>(to), static_cast<const void*>(from.get()), count * sizeof(T),
                              from.stream());
    } else if (is_recording()) {
      start_tracked_copy(static_cast<void*>(to), static_cast<const void*>(detail::unwrap(from)), count * sizeof(T));
    } else {
      detail::copy_and_wait(to, detail::unwrap(from), count * sizeof(T), stream());
    }
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return explicit_stream<false>(stream_); }

  static void* allocate_synchronously(std::size_t bytes) {
    void* block = nullptr;
    if (const cudaError_t status = cudaMalloc(&block, bytes); status != cudaSuccess) {
      clear_last_error(status);
      scratch_pool::current().allocate_with_retry(bytes, nullptr, [&] { return cudaMalloc(&block, bytes); });
    }
    return block;
  }

  // Returns the resource of the weft::graph being recorded, if that should hold this scratch. CUDA lets an allocation
  // node reuse the memory of an earlier one only if that was at least as large, so a weft::graph holds large scratch
  // itself.
  [[nodiscard]] resource_ref scratch_of_graph(std::size_t bytes) const {
    const graph_capture* graph = graph_capture::of(stream_);
    return graph != nullptr && (bytes >= large_scratch_bytes || current_pool() == nullptr) ? graph->scratch
                                                                                           : resource_ref();
  }

  void start_tracked_copy(void* to, const void* from, std::size_t bytes) const {
    memory_in_use used(stream());
    used.add_if_tracked(to);
    used.add_if_tracked(from);
    start_copy(to, from, bytes, stream());
  }

  void copy_between_containers(void* to, const void* from, std::size_t bytes, cudaStream_t source_stream) const {
    const tracked_block source = tracked_block::at(from);
    if (ordered_ && source_stream == stream() && (!source || source.device() == device_)) {
      source.make_stream_wait(stream());
      start_tracked_copy(to, from, bytes);
      return;
    }
    {
      const device_scope scope(source.device());
      wait_for(source_stream);
    }
    copy_and_wait(to, from, bytes, stream());
  }

  void wait_if_synchronous() const {
    if (!ordered_) wait_for(stream());
  }

  // Fills with a value of any size. Strided memsets write the first elements, one run of equal bytes at a time, and
  // copies then double the filled part. Copying the value from the host instead could wait, and a graph would keep its
  // host address.
  [[gnu::noinline]] void fill_bytes(unsigned char* to, std::size_t count, const unsigned char* value,
                                    std::size_t size) const {
    const auto end_of_run = [&](std::size_t first) {
      std::size_t last = first;
      while (last < size && value[last] == value[first]) ++last;
      return last;
    };
    if (end_of_run(0) == size) {
      check(cudaMemsetAsync(to, value[0], count * size, stream()), "filling memory");
      return;
    }
    constexpr std::size_t max_memset_elements = 4096;
    const std::size_t memset_elements = std::min(count, max_memset_elements);
    for (std::size_t first = 0; first < size; first = end_of_run(first)) {
      check(cudaMemset2DAsync(to + first, size, value[first], end_of_run(first) - first, memset_elements, stream()),
            "filling memory");
    }
    for (std::size_t done = memset_elements; done < count; done *= 2) {
      start_copy(to + done * size, to, std::min(done, count - done) * size, stream());
    }
  }

  cudaStream_t stream_ = nullptr;
  resource_ref resource_;
  scratch_pool* pool_ = nullptr;
  stream_memory* kept_ = nullptr;  // if the last block came from there
  int device_ = -1;
  bool ordered_ = false;
};

}  // namespace weft::detail::adl_barrier
