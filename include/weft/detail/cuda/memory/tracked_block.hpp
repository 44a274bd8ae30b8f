// A registry of the containers' memory, by address. A call may get that memory as a range, a view or a raw pointer, and
// in each case the registry finds the container on which to record the call's work.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/memory/pending_work.hpp>
#include <weft/detail/memory/host_access.hpp>

namespace weft::detail {

// A reference-counted handle to the registry's record of one block of memory.
class tracked_block {
 public:
  tracked_block() = default;

  // Registers a block. `device` is -1 for host memory. `own_stream` is the stream of the container's own operations,
  // which orders them after other work on it, so that work needs no event. A block within another, as from an arena,
  // shares the outer block's record.
  [[gnu::noinline]] tracked_block(const void* first, std::size_t bytes, int device = -1,
                                  cudaStream_t own_stream = nullptr) {
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    if (device < 0) install_waiter([](const void* address) { at(address).wait(); });
    const std::lock_guard lock(global_registry().mutex);
    if (record* outer = global_registry().containing(begin); outer != nullptr && begin + bytes <= outer->end) {
      outer->own_stream = nullptr;
      share(outer);
      return;
    }
    // Any other record that overlaps the block is stale: cudaDeviceReset has freed its memory.
    auto& listed = global_registry().by_end;
    for (auto stale = listed.upper_bound(begin); stale != listed.end() && stale->second->begin < begin + bytes;)
      stale = listed.erase(stale);
    record*& entry = listed[begin + bytes];
    entry = new record{first, begin, begin + bytes, device, own_stream == cudaStreamPerThread ? nullptr : own_stream};
    share(entry);
  }

  // Returns the block that contains an address, or an empty handle.
  [[gnu::noinline]] static tracked_block at(const void* address) {
    tracked_block found;
    const std::lock_guard lock(global_registry().mutex);
    if (record* container = global_registry().containing(reinterpret_cast<std::uintptr_t>(address)))
      found.share(container);
    return found;
  }

  tracked_block(const tracked_block&) = delete;
  tracked_block& operator=(const tracked_block&) = delete;
  tracked_block(tracked_block&& other) noexcept
      : record_(std::exchange(other.record_, nullptr)), own_stream_(other.own_stream_) {}

  tracked_block& operator=(tracked_block&& other) noexcept {
    tracked_block taken(std::move(other));
    std::swap(record_, taken.record_);
    own_stream_ = taken.own_stream_;
    return *this;
  }

  ~tracked_block() {
    if (record_ != nullptr) release();
  }

  explicit operator bool() const { return record_ != nullptr; }

  [[nodiscard]] const void* first() const { return record_->first; }
  [[nodiscard]] int device() const { return record_ != nullptr ? record_->device : -1; }

  // Whether work on a stream of the current device is work on the block's own stream.
  [[nodiscard]] bool is_own_stream(cudaStream_t stream) const {
    return stream == own_stream_ && (stream != cudaStreamLegacy || current_device() == record_->device);
  }

  // Records the work that was just queued on `stream` as a use of the block. The stream must not be capturing.
  void add_use(cudaStream_t stream) const {
    if (record_ != nullptr && !is_own_stream(stream)) record_->work.add(stream);
  }

  // The next three functions forward to pending_work, and do nothing for an empty handle.
  void make_stream_wait(cudaStream_t stream) const {
    if (record_ != nullptr) record_->work.make_stream_wait(stream);
  }

  void wait() const {
    if (record_ != nullptr) record_->work.wait();
  }

  void wait_deferring_faults() const {
    if (record_ != nullptr) record_->work.wait_deferring_faults();
  }

 private:
  struct record {
    const void* first;
    std::uintptr_t begin;
    std::uintptr_t end;
    int device;
    cudaStream_t own_stream;
    int references = 0;
    pending_work work{};  // NOLINT(readability-redundant-member-init): initialisers may then leave it out
  };

  struct registry {
    std::mutex mutex;
    std::map<std::uintptr_t, record*> by_end;

    [[nodiscard]] record* containing(std::uintptr_t address) const {
      const auto found = by_end.upper_bound(address);
      return found != by_end.end() && found->second->begin <= address ? found->second : nullptr;
    }
  };

  WEFT_DETAIL_PER_PROCESS static registry& global_registry() {
    static auto& blocks = *new registry;  // never destroyed: global objects may use it at exit
    return blocks;
  }

  void share(record* shared) {
    record_ = shared;
    own_stream_ = shared->own_stream;
    ++shared->references;
  }

  // Drops this reference. The last one deletes the record, outside the lock, since that calls CUDA.
  [[gnu::noinline]] void release() noexcept {
    {
      const std::lock_guard lock(global_registry().mutex);
      if (--record_->references != 0) return;
      const auto listed = global_registry().by_end.find(record_->end);
      if (listed != global_registry().by_end.end() && listed->second == record_) global_registry().by_end.erase(listed);
    }
    delete record_;
  }

  record* record_ = nullptr;
  cudaStream_t own_stream_ = nullptr;  // a copy of the record's, which can be read without the mutex
};

}  // namespace weft::detail
