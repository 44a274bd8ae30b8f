// The counters and flags of one kernel, which must start as zeros.
#pragma once

#include <cstdint>
#include <exception>
#include <utility>
#include <weft/detail/cuda/map/map.cuh>
#include <weft/detail/cuda/memory/stream_memory.hpp>

namespace weft::detail::device {

// The kernel's parameter.
struct zeroed_words {
  std::uint64_t* data;
  std::uint64_t* stale;
  int stale_count;

  // Readies the words of the stream's next kernel. All threads of block 0 must call this, after `pdl_wait`.
  __device__ void zero_stale() const {
    if (blockIdx.x != 0) return;
#pragma unroll 1
    for (int i = thread_id(); i < stale_count; i += static_cast<int>(blockDim.x)) stale[i] = 0;
  }
};

// Borrows the stream's own words if it can, and otherwise zeroes scratch. It must live until their users are queued.
class zeroed_storage {
 public:
  template <cuda_policy Policy>
  zeroed_storage(const Policy& policy, std::int64_t count)
      : borrowed_(borrow(policy.stream(), count)),
        scratch_(device::zeroed_scratch(policy, borrowed_ != nullptr ? 0 : count)) {}

  zeroed_storage(zeroed_storage&& other) noexcept
      : borrowed_(std::exchange(other.borrowed_, nullptr)),
        scratch_(std::move(other.scratch_)),
        is_passed_(other.is_passed_) {}

  zeroed_storage(const zeroed_storage&) = delete;
  zeroed_storage& operator=(const zeroed_storage&) = delete;

  ~zeroed_storage() {
    if (borrowed_ != nullptr) borrowed_->release(is_passed_ && std::uncaught_exceptions() == 0);
  }

  [[nodiscard]] std::uint64_t* data() const { return borrowed_ != nullptr ? borrowed_->current() : scratch_.data(); }

  // The caller must launch a kernel with the result, or throw.
  [[nodiscard]] zeroed_words for_kernel() {
    is_passed_ = true;
    return {data(), borrowed_ != nullptr ? borrowed_->stale() : nullptr,
            borrowed_ != nullptr ? borrowed_->stale_count() : 0};
  }

 private:
  static alternating_words* borrow(cudaStream_t stream, std::int64_t count) {
    stream_memory* const kept = count > 0 ? stream_memory::of(stream) : nullptr;
    return kept != nullptr && kept->words().try_acquire(stream, count) ? &kept->words() : nullptr;
  }

  alternating_words* borrowed_;
  buffer<std::uint64_t, device_memory> scratch_;
  bool is_passed_ = false;
};

}  // namespace weft::detail::device
