// The out-of-core policy: data stays in host memory, and passes through another policy's memory in chunks.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <weft/detail/cuda/tuning/transfers.hpp>
#include <weft/detail/memory/arena.hpp>
#include <weft/detail/streamed/transfer_pipeline.hpp>
#include <weft/detail/views/arguments.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/detail/streamed/pinned_transfer_pipeline.hpp>
#endif

namespace weft {

/// The options of `weft::streamed`.
struct streaming_options {
  /// The bytes of device memory and pinned buffers together, scratch included. At least 16 MiB for the GPU, and 2 MiB
  /// for a host policy.
  std::size_t budget;

  /// Called on the calling thread after each chunk, with the fraction that is done, which ends at 1. It may throw to
  /// end the call, and must not use the same policy.
  std::function<void(double)> progress = nullptr;

  /// The number of host threads that copy, up to 256. With 0, weft chooses from the number of cores.
  int threads = 0;
};

namespace detail {

// What the copies of a streamed policy share: the copying threads, the transfer pipeline, and the budget's memory.
template <execution_policy Policy>
class streaming_context {
  using pipeline_type = transfer_pipeline<Policy::space>;

 public:
  streaming_context(const Policy& policy, const streaming_options& options)
      : progress_(options.progress),
        threads_(checked_threads(options)),
        pipeline_(threads_, static_cast<std::int64_t>(options.budget)),
        block_(
            detail::scratch<std::byte>(policy, static_cast<std::int64_t>(options.budget) - pipeline_.staging_bytes())),
        arena_({block_.data(), block_.size()}, "the budget"),
        local_(policy.with(arena_)) {}

  // The policy that computes, whose scratch comes out of the budget.
  [[nodiscard]] const Policy& local() const { return local_; }
  [[nodiscard]] thread_pool& threads() { return threads_; }

  // The bytes that a call can spend on its chunks, and on the scratch that grows with them.
  [[nodiscard]] std::int64_t available_bytes() const { return std::ssize(block_) - pipeline_type::fixed_scratch; }

  // Runs `call` under the lock and on the policy's GPU, after waiting for earlier work that may still write its input.
  void run_call(const auto& call) {
    const std::scoped_lock lock(mutex_);
    pipeline_.on_device([&] {
      local_.synchronize();
      call();
    });
    report_progress(1);
  }

  void report_progress(double share) const {
    if (progress_) progress_(share);
  }

  // A three-stage pipeline over `count` chunks. A step uploads one chunk, computes on the one before, and downloads
  // the one before that. `after(share)` runs between steps, when no copy is in flight.
  void pipeline(std::int64_t count, const auto& load, const auto& work, const auto& store, const auto& after) {
    local_.synchronize();
    for (std::int64_t chunk = 0; count > 0 && chunk < count + 2; ++chunk) {
      transfer_queue step;
      if (chunk < count) load(chunk, step);
      if (chunk >= 2) store(chunk - 2, step);
      pipeline_.run_step(step, [&] {
        if (chunk >= 1 && chunk <= count) work(chunk - 1);
        local_.synchronize();
      });
      after(static_cast<double>(chunk + 1) / static_cast<double>(count + 3));
    }
  }

  void pipeline(std::int64_t count, const auto& load, const auto& work, const auto& store) {
    pipeline(count, load, work, store, [&](double share) { report_progress(share); });
  }

  static void require_on_host(argument argument_name, const void* address) {
    if (address != nullptr) pipeline_type::require_on_host(argument_name, address);
  }

 private:
  static int checked_threads(const streaming_options& options) {
    constexpr int max_threads = 256;
    const auto budget = static_cast<std::int64_t>(bytes_for<std::byte>(options.budget));
    detail::require_at_least({"streamed", "budget"}, budget, 2 * pipeline_type::fixed_scratch);
    if (options.threads < 0 || options.threads > max_threads)
      reject({"streamed", "threads"}, "is ", options.threads, ", which is not from 0 to ", max_threads);
    if (options.threads > 0) return options.threads;
    return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, transfer_tuning::max_default_threads);
  }

  std::function<void(double)> progress_;
  thread_pool threads_;
  pipeline_type pipeline_;
  buffer<std::byte, typename Policy::memory_type> block_;
  arena arena_;
  Policy local_;
  std::mutex mutex_;
};

// A ring of `count` buffers in the policy's memory. Chunk i uses buffer i % count.
template <class T, execution_policy Policy>
class chunk_ring {
 public:
  chunk_ring(const Policy& policy, std::int64_t count, std::int64_t items)
      : count_(max<std::int64_t>(count, 1)),
        stride_(round_up(items, aligned_items)),
        storage_(detail::scratch<T>(policy, count * stride_)) {}

  T* operator[](std::int64_t chunk) const { return storage_.data() + chunk % count_ * stride_; }

 private:
  static constexpr std::int64_t aligned_items = 64 / std::gcd(sizeof(T), 64);
  std::int64_t count_;
  std::int64_t stride_;
  buffer<T, typename Policy::memory_type> storage_;
};

// Streamed data is copied as bytes, so it must be an array.
template <class Range>
concept streamable = input_range<Range> && contiguous<iterator_t<Range>> && bytewise_copyable<range_value_t<Range>> &&
                     !has_stored_length<Range>;

template <class Range>
concept streamable_output = streamable<Range> && output_range<Range>;

// Checks an input as `check.input` does, and makes its pointer const, which tells the pipeline to upload it.
template <streamable Range, class... Partner>
auto array_input(const checks<seq_policy>& check, const char* name, const Range& range, const Partner&... partner) {
  const auto checked = check.input(name, range, partner...);
  return checked_range<const range_value_t<const Range>*>{checked.argument_name, checked.view, checked.n};
}

}  // namespace detail

/// A policy for arrays of any size in host memory, which pass through `Policy` in chunks. Every call on it waits. Its
/// copies share one budget, and their calls run one at a time. `weft::streamed` makes one.
template <execution_policy Policy>
class streamed_policy {
 public:
  /// Allocates the whole budget and starts the copying threads. Throws std::invalid_argument for a budget that is too
  /// small or a number of threads that is not from 0 to 256, and std::bad_alloc for lack of memory.
  streamed_policy(const Policy& policy, const streaming_options& options)
      : context_(std::make_shared<detail::streaming_context<Policy>>(policy, options)) {}

  /// Does nothing: a call has finished when it returns.
  void synchronize() const {}

  // Not part of the interface: gives weft's streamed algorithms access to the buffers and threads.
  friend detail::streaming_context<Policy>& streaming_context_of(const streamed_policy& policy) {
    return *policy.context_;
  }

 private:
  std::shared_ptr<detail::streaming_context<Policy>> context_;
};

/// Returns a policy that runs calls on host arrays of any size by passing them through `policy` in chunks. It allocates
/// the whole budget at once, from the policy's resource on the current device, and holds it while it lives.
/// Throws std::invalid_argument for a budget under 16 MiB (2 MiB for a host policy) or a number of threads that is not
/// from 0 to 256, and std::bad_alloc for lack of memory.
template <execution_policy Policy>
streamed_policy<Policy> streamed(const Policy& policy, const streaming_options& options) {
  return {policy, options};
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
