// The policy for data that stays in host memory, and passes through another policy's in pieces.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <weft/detail/memory/arena.hpp>
#include <weft/detail/streamed/transfer_pipeline.hpp>
#include <weft/detail/views/arguments.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/detail/streamed/pinned_transfer_pipeline.hpp>
#endif

namespace weft {

struct streaming_options {
  /// The bytes of buffers and scratch, the GPU's and pinned together.
  std::size_t budget;

  /// Called after each piece with the share that is done, which ends at 1. It may throw to end the call.
  std::function<void(double)> progress = nullptr;

  /// How many threads copy. 0 leaves it to weft.
  int threads = 0;
};

namespace detail {

// What a streamed policy owns.
template <execution_policy Policy>
class stage {
  using conveyor_type = conveyor<Policy::space>;

 public:
  stage(const Policy& policy, const streaming_options& options)
      : progress_(options.progress),
        crew_(checked_threads(options)),
        conveyor_(crew_, static_cast<std::int64_t>(options.budget)),
        block_(detail::scratch<std::byte>(policy, static_cast<std::int64_t>(options.budget) - conveyor_.own_bytes())),
        arena_({block_.data(), block_.size()}, "the budget"),
        local_(policy.with(arena_)) {}

  // The policy that computes, whose scratch comes out of the budget.
  [[nodiscard]] const Policy& local() const { return local_; }
  [[nodiscard]] thread_pool& threads() { return crew_; }

  // The bytes that a call can share out among its items.
  [[nodiscard]] std::int64_t room() const { return std::ssize(block_) - conveyor_type::fixed_scratch; }

  // Runs `call` alone, on the right GPU, and after the work that may yet write its input.
  void serve(const auto& call) {
    const std::scoped_lock lock(mutex_);
    conveyor_.on_device([&] {
      local_.synchronize();
      call();
    });
    report(1);
  }

  void report(double share) const {
    if (progress_) progress_(share);
  }

  // Each of `count` pieces is loaded, worked on and stored, in three steps. So a step loads one piece while it works on
  // the one before, and stores the one before that. `after(share)` follows each step, when nothing is on its way.
  void pipeline(std::int64_t count, const auto& load, const auto& work, const auto& store, const auto& after) {
    local_.synchronize();
    for (std::int64_t piece = 0; count > 0 && piece < count + 2; ++piece) {
      transfers step;
      if (piece < count) load(piece, step);
      if (piece >= 2) store(piece - 2, step);
      conveyor_.carry(step, [&] {
        if (piece >= 1 && piece <= count) work(piece - 1);
        local_.synchronize();
      });
      after(static_cast<double>(piece + 1) / static_cast<double>(count + 3));
    }
  }

  void pipeline(std::int64_t count, const auto& load, const auto& work, const auto& store) {
    pipeline(count, load, work, store, [&](double share) { report(share); });
  }

  static void require_on_host(argument argument_name, const void* address) {
    if (address != nullptr) conveyor_type::require_on_host(argument_name, address);
  }

 private:
  static int checked_threads(const streaming_options& options) {
    constexpr int most_threads = 256;
    constexpr int enough_threads = 12;  // to fill PCIe 5
    const auto budget = static_cast<std::int64_t>(bytes_for<std::byte>(options.budget));
    detail::require_at_least({"streamed", "budget"}, budget, 2 * conveyor_type::fixed_scratch);
    if (options.threads < 0 || options.threads > most_threads)
      reject({"streamed", "threads"}, "is ", options.threads, ", which is not from 0 to ", most_threads);
    if (options.threads > 0) return options.threads;
    return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, enough_threads);
  }

  std::function<void(double)> progress_;
  thread_pool crew_;
  conveyor_type conveyor_;
  buffer<std::byte, typename Policy::memory_type> block_;
  arena arena_;
  Policy local_;
  std::mutex mutex_;
};

// Room for `count` pieces in the policy's memory, which take turns.
template <class T, execution_policy Policy>
class slots {
 public:
  slots(const Policy& policy, std::int64_t count, std::int64_t items)
      : count_(max<std::int64_t>(count, 1)),
        spacing_(round_up(items, aligned_items)),
        storage_(detail::scratch<T>(policy, count * spacing_)) {}

  T* operator[](std::int64_t piece) const { return storage_.data() + piece % count_ * spacing_; }

 private:
  static constexpr std::int64_t aligned_items = 64 / std::gcd(sizeof(T), 64);
  std::int64_t count_;
  std::int64_t spacing_;
  buffer<T, typename Policy::memory_type> storage_;
};

// Streamed data is copied as bytes, so it must be an array.
template <class Range>
concept streamable =
    input_range<Range> && contiguous<iterator_t<Range>> && bytewise_copyable<range_value_t<Range>> && !leading<Range>;

template <class Range>
concept streamable_output = streamable<Range> && output_range<Range>;

// As `check.input`, but always const, which is what marks an input.
template <streamable Range, class... Partner>
auto array_input(const checks<seq_policy>& check, const char* name, const Range& range, const Partner&... partner) {
  const auto checked = check.input(name, range, partner...);
  return checked_range<const range_value_t<const Range>*>{checked.argument_name, checked.view, checked.n};
}

}  // namespace detail

/// Runs calls on host data of any size, which passes through `Policy` in pieces. Every call waits. Copies of it share
/// one budget, and their calls take turns.
template <execution_policy Policy>
class streamed_policy {
 public:
  streamed_policy(const Policy& policy, const streaming_options& options)
      : stage_(std::make_shared<detail::stage<Policy>>(policy, options)) {}

  /// Does nothing: a call has finished when it returns.
  void synchronize() const {}

  friend detail::stage<Policy>& stage_of(const streamed_policy& policy) { return *policy.stage_; }

 private:
  std::shared_ptr<detail::stage<Policy>> stage_;
};

/// Takes the whole budget at once, from the policy's resource on the current device, and holds it while it lives.
template <execution_policy Policy>
streamed_policy<Policy> streamed(const Policy& policy, const streaming_options& options) {
  return {policy, options};
}

}  // namespace weft
