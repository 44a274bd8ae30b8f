// The work that is queued on some memory: an event after its latest use on each stream.
//
// An event, unlike a stream, is weft's own. So it can be waited for after the user has destroyed the stream, or while
// another thread records a graph on it.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <vector>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/fault_channel.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>

namespace weft::detail {

class pending_work {
 public:
  pending_work() = default;
  pending_work(const pending_work&) = delete;
  pending_work& operator=(const pending_work&) = delete;

  ~pending_work() {
    for (const use& each : uses_) each.destroy();
  }

  // Adds all that is queued on a stream of the current context, which must not be capturing.
  void add(cudaStream_t stream) {
    const unsigned long long id = unique_id(stream);
    const relaxed_capture allows_queries;
    const std::lock_guard lock(mutex_);
    std::size_t index = 0;
    while (index < uses_.size() && uses_[index].stream_id != id) ++index;
    if (index == uses_.size()) {
      forget_finished();
      index = uses_.size();
      uses_.reserve(index + 1);
      use added{id, stream_key(stream), context::current(), nullptr};
      check(cudaEventCreateWithFlags(&added.event, cudaEventDisableTiming), "creating an event");
      uses_.push_back(added);
    }
    check(cudaEventRecord(uses_[index].event, stream), "recording an event");
    ++version_;
    is_pending_.store(true, std::memory_order_release);
  }

  // Later work on `stream` starts after it. A stream that is capturing cannot wait for it, so then the host does.
  void precede(cudaStream_t stream) {
    if (!is_pending_.load(std::memory_order_acquire)) return;
    if (is_capturing(stream)) {
      wait_on_host();
      return;
    }
    const std::lock_guard lock(mutex_);
    for (const use& each : uses_) {
      if (each.owner.is_alive()) check(cudaStreamWaitEvent(stream, each.event), "ordering a stream");
    }
  }

  // Waits for it, and throws any fault that its streams have found.
  void wait() {
    if (!is_pending_.load(std::memory_order_acquire)) return;
    for (const use& each : wait_on_host()) fault_channel::instance().raise_pending(each.stream);
  }

  // Waits for it, and leaves any fault for a later call.
  void wait_quietly() {
    if (is_pending_.load(std::memory_order_acquire)) wait_on_host();
  }

 private:
  struct use {
    unsigned long long stream_id;
    stream_key stream;
    context owner;
    cudaEvent_t event;

    void destroy() const noexcept {
      if (owner.is_alive()) forget(cudaEventDestroy(event));
    }
  };

  // The mutex is free meanwhile, so that other threads can queue work.
  std::vector<use> wait_on_host() {
    const relaxed_capture allows_waiting;
    std::vector<use> awaited;
    std::uint64_t version = 0;
    {
      const std::lock_guard lock(mutex_);
      // A host function in a stream has that stream's order, and would wait for ever for the work behind it.
      if (!uses_.empty() && uses_.front().owner.is_calling_back()) return {};
      awaited = uses_;
      version = version_;
      ++waiters_;
    }
    cudaError_t status = cudaSuccess;
    for (const use& each : awaited) {
      if (status == cudaSuccess && each.owner.is_alive()) status = cudaEventSynchronize(each.event);
    }
    const std::lock_guard lock(mutex_);
    --waiters_;
    check(status, "waiting for the GPU");
    if (version == version_) is_pending_.store(false, std::memory_order_release);
    return awaited;
  }

  // Keeps the list short when streams come and go.
  void forget_finished() {
    if (waiters_ != 0 || uses_.size() < next_cleaning_) return;
    std::erase_if(uses_, [](const use& each) {
      if (each.owner.is_alive() && cudaEventQuery(each.event) == cudaErrorNotReady) return false;
      each.destroy();
      return true;
    });
    next_cleaning_ = 2 * uses_.size() + first_cleaning;
  }

  static constexpr std::size_t first_cleaning = 8;

  std::mutex mutex_;
  std::vector<use> uses_;
  std::atomic<bool> is_pending_ = false;
  std::uint64_t version_ = 0;  // counts the additions
  std::size_t next_cleaning_ = first_cleaning;
  int waiters_ = 0;
};

}  // namespace weft::detail
