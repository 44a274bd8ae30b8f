// The work that is queued on some memory, held as one event after the latest use on each stream.
//
// weft owns the events, unlike the streams. So it can wait for them after the user has destroyed a stream, or while
// another thread captures a graph on it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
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

  // Adds all work queued so far on a stream of the current context, which must not be capturing.
  [[gnu::noinline]] void add(cudaStream_t stream) {
    const unsigned long long id = unique_id(stream);
    const relaxed_capture allows_queries;
    const std::lock_guard lock(mutex_);
    std::size_t index = 0;
    while (index < uses_.size() && uses_[index].stream_id != id) ++index;
    if (index == uses_.size()) {
      prune_finished();
      index = uses_.size();
      uses_.reserve(index + 1);
      use added{id, stream_key(stream), context::current(), nullptr};
      check(cudaEventCreateWithFlags(&added.event, cudaEventDisableTiming), "creating an event");
      uses_.push_back(added);
    }
    check(cudaEventRecord(uses_[index].event, stream), "recording an event");
    ++version_;
    set_pending(true);
  }

  // Makes later work on `stream` start after the pending work. A capturing stream cannot wait for events from outside
  // its capture, so in that case the host waits.
  [[gnu::noinline]] void make_stream_wait(cudaStream_t stream) {
    if (!is_pending()) return;
    if (is_capturing(stream)) {
      wait_on_host();
      return;
    }
    const std::lock_guard lock(mutex_);
    for (const use& each : uses_) {
      if (each.owner.is_alive()) check(cudaStreamWaitEvent(stream, each.event), "ordering a stream");
    }
  }

  // Waits for the pending work, and throws any fault that was found on its streams.
  [[gnu::noinline]] void wait() {
    if (!is_pending()) return;
    for (const use& each : wait_on_host()) fault_channel::instance().raise_pending(each.stream);
  }

  // Waits for the pending work, and leaves any fault for a later call to throw.
  void wait_deferring_faults() {
    if (is_pending()) wait_on_host();
  }

 private:
  struct use {
    unsigned long long stream_id;
    stream_key stream;
    context owner;
    cudaEvent_t event;

    void destroy() const noexcept {
      if (owner.is_alive()) clear_last_error(cudaEventDestroy(event));
    }
  };

  // The built-ins save every user of weft from compiling <atomic>.
  [[nodiscard]] bool is_pending() const { return __atomic_load_n(&is_pending_, __ATOMIC_ACQUIRE); }
  void set_pending(bool value) { __atomic_store_n(&is_pending_, value, __ATOMIC_RELEASE); }

  // Waits for the events and returns them. The mutex is released during the wait, so that other threads can queue work.
  [[gnu::noinline]] std::vector<use> wait_on_host() {
    const relaxed_capture allows_waiting;
    std::vector<use> awaited;
    std::uint64_t version = 0;
    {
      const std::lock_guard lock(mutex_);
      // A host function is already ordered in its stream, and would deadlock if it waited for the work queued after it.
      if (!uses_.empty() && uses_.front().owner.is_in_host_function()) return {};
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
    if (version == version_) set_pending(false);
    return awaited;
  }

  // Drops finished events, which keeps the list short when a program creates many streams.
  [[gnu::cold, gnu::noinline]] void prune_finished() {
    if (waiters_ != 0 || uses_.size() < prune_threshold_) return;
    auto kept_end = uses_.begin();
    for (const use& each : uses_) {
      if (each.owner.is_alive() && cudaEventQuery(each.event) == cudaErrorNotReady) {
        *kept_end++ = each;
      } else {
        each.destroy();
      }
    }
    uses_.erase(kept_end, uses_.end());
    prune_threshold_ = 2 * uses_.size() + min_prune_threshold;
  }

  static constexpr std::size_t min_prune_threshold = 8;

  std::mutex mutex_;
  std::vector<use> uses_;
  bool is_pending_ = false;    // read without the mutex
  std::uint64_t version_ = 0;  // the number of calls of `add`
  std::size_t prune_threshold_ = min_prune_threshold;
  int waiters_ = 0;
};

}  // namespace weft::detail
