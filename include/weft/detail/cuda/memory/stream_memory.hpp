// Memory that a stream keeps from call to call. It spares a short call the pool's allocation, and the kernel that would
// zero its counters, each of which costs the GPU about a microsecond and the host several.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>

namespace weft::detail {

// Two buffers of words. A kernel uses one, and meanwhile zeroes what the kernel before it left in the other.
class alternating_words {
 public:
  static constexpr int max_words = 16384;

  explicit alternating_words(std::uint64_t* buffers) : buffers_(buffers) {}

  // Lends `current()` to one caller at a time, with its first `count` words zeroed in stream order.
  [[gnu::noinline]] bool try_acquire(cudaStream_t stream, std::int64_t count) {
    if (count > max_words || __atomic_exchange_n(&is_lent_, true, __ATOMIC_ACQUIRE)) return false;
    int& used = used_[parity_];
    const cudaError_t status =
        used == 0 ? cudaSuccess : cudaMemsetAsync(current(), 0, used * sizeof(*buffers_), stream);
    if (status != cudaSuccess) release(false);
    check(status, "zeroing counters");
    used = static_cast<int>(count);
    return true;
  }

  [[nodiscard]] std::uint64_t* current() const { return buffers_ + std::int64_t{parity_} * max_words; }
  [[nodiscard]] std::uint64_t* stale() const { return buffers_ + std::int64_t{parity_ ^ 1} * max_words; }
  [[nodiscard]] int stale_count() const { return used_[parity_ ^ 1]; }

  // `zeroes_stale` says that a kernel which does so has been queued.
  void release(bool zeroes_stale) noexcept {
    if (zeroes_stale) {
      parity_ ^= 1;
      used_[parity_] = 0;
    }
    __atomic_store_n(&is_lent_, false, __ATOMIC_RELEASE);
  }

 private:
  std::uint64_t* buffers_;
  int used_[2] = {max_words, max_words};  // the words of each buffer that may not be zeros
  int parity_ = 0;
  bool is_lent_ = false;
};

// A context's first streams each get a block for good. It cannot pass to another stream, since the end of a stream's
// work cannot be seen cheaply, and freeing it would wait for the whole GPU.
class stream_memory {
 public:
  static constexpr std::size_t bytes = std::size_t{1} << 20;
  static constexpr std::size_t word_bytes = 2 * sizeof(std::uint64_t) * alternating_words::max_words;  // at the front
  static constexpr int max_streams = 32;

  // Returns null if the stream has none. A graph may run beside its stream's other work, so a capture never has any.
  WEFT_DETAIL_PER_PROCESS [[gnu::noinline]] static stream_memory* of(cudaStream_t stream) {
    struct table {
      std::mutex mutex;
      stream_memory* of_streams[max_streams] = {};
    };
    static auto& tables = *new per_context<table>;
    if (is_capturing(stream)) return nullptr;
    table& known = tables.get([] { return table(); });
    const unsigned long long id = unique_id(stream);
    const std::lock_guard lock(known.mutex);
    for (stream_memory*& memory : known.of_streams) {
      if (memory == nullptr) return memory = make(id);
      if (memory->stream_ == id) return memory;
    }
    return nullptr;
  }

  [[nodiscard]] alternating_words& words() { return words_; }

  // A bump allocator, which starts again once every block is back. Returns null if there is no room.
  [[gnu::noinline]] void* allocate(std::size_t size, std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    const std::size_t unaligned = live_blocks_ == 0 ? word_bytes : used_;
    const std::size_t first = unaligned + (-(block_ + unaligned) & (alignment - 1));
    if (first + size > bytes) return nullptr;
    used_ = first + size;
    ++live_blocks_;
    return reinterpret_cast<void*>(block_ + first);  // NOLINT(performance-no-int-to-ptr)
  }

  [[gnu::noinline]] void deallocate() noexcept {
    const std::lock_guard lock(mutex_);
    --live_blocks_;
  }

 private:
  stream_memory(unsigned long long stream, void* block)
      : stream_(stream), block_(reinterpret_cast<std::uintptr_t>(block)), words_(static_cast<std::uint64_t*>(block)) {}

  // Without memory to spare, calls go on by the pool. This is hidden because a status code must stay with one library's
  // CUDA runtime.
  [[gnu::cold, gnu::noinline, gnu::visibility("hidden")]] static stream_memory* make(unsigned long long stream) {
    const relaxed_capture allows_allocation;
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    clear_last_error(status);
    return status == cudaSuccess ? new stream_memory(stream, block) : nullptr;
  }

  unsigned long long stream_;
  std::uintptr_t block_;
  alternating_words words_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  int live_blocks_ = 0;
};

}  // namespace weft::detail
