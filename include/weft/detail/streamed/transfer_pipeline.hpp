// The transfer pipeline overlaps copies with computation: a thread pool copies while the caller computes.
#pragma once

#include <cstdint>
#include <functional>
#include <weft/common/concepts.hpp>
#include <weft/detail/cuda/tuning/transfers.hpp>
#include <weft/detail/execution/thread_pool.hpp>
#include <weft/detail/streamed/transfers.hpp>

namespace weft::detail {

// The pipeline of a host policy, which copies with memcpy. The GPU's is in pinned_transfer_pipeline.hpp.
template <memory_space Space>
class transfer_pipeline {
 public:
  // The scratch that a call may need whatever its length.
  static constexpr std::int64_t fixed_scratch = 1 << 20;

  transfer_pipeline(thread_pool& threads, std::int64_t /*budget*/) : threads_(threads) {}

  [[nodiscard]] static std::int64_t staging_bytes() { return 0; }
  static void require_on_host(argument /*argument_name*/, const void* /*address*/) {}
  static void on_device(const auto& work) { work(); }

  // Carries out all of a step's transfers while the calling thread runs `compute`, and waits for both.
  void run_step(transfer_queue& step, const std::function<void()>& compute) {
    const auto copy = [&](int /*thread*/) {
      while (const auto piece = step.take(true, transfer_tuning::max_host_piece_bytes, threads_.size()))
        piece->copy_packed(piece->local());
    };
    threads_.run(copy, compute);
  }

 private:
  thread_pool& threads_;
};

}  // namespace weft::detail
