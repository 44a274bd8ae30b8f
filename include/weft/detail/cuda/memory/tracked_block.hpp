// The memory of containers, listed by address. A call may get that memory as a range, a view or a raw pointer, and in
// each case the container learns of the work.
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

// Shares the record of one block of memory.
class tracked_block {
 public:
  tracked_block() = default;

  // `device` is -1 for the host's memory. The container's own operations follow the work on its `home` stream anyway,
  // so that needs no event. A block within another, as from an arena, shares the record of that one.
  tracked_block(const void* first, std::size_t bytes, int device = -1, cudaStream_t home = nullptr) {
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    if (device < 0) install_waiter([](const void* address) { at(address).wait(); });
    const std::lock_guard lock(all().mutex);
    if (record* outer = all().holding(begin); outer != nullptr && begin + bytes <= outer->end) {
      outer->home = nullptr;
      share(outer);
      return;
    }
    // What else overlaps it has outlived a cudaDeviceReset.
    auto& listed = all().by_end;
    for (auto stale = listed.upper_bound(begin); stale != listed.end() && stale->second->begin < begin + bytes;)
      stale = listed.erase(stale);
    record*& place = listed[begin + bytes];
    place = new record{first, begin, begin + bytes, device, home == cudaStreamPerThread ? nullptr : home};
    share(place);
  }

  // The block that holds an address, if any does.
  static tracked_block at(const void* address) {
    tracked_block found;
    const std::lock_guard lock(all().mutex);
    if (record* holder = all().holding(reinterpret_cast<std::uintptr_t>(address))) found.share(holder);
    return found;
  }

  tracked_block(const tracked_block&) = delete;
  tracked_block& operator=(const tracked_block&) = delete;
  tracked_block(tracked_block&& other) noexcept : record_(std::exchange(other.record_, nullptr)), home_(other.home_) {}

  tracked_block& operator=(tracked_block&& other) noexcept {
    tracked_block taken(std::move(other));
    std::swap(record_, taken.record_);
    home_ = taken.home_;
    return *this;
  }

  ~tracked_block() {
    if (record_ != nullptr && release()) delete record_;
  }

  explicit operator bool() const { return record_ != nullptr; }

  [[nodiscard]] const void* first() const { return record_->first; }
  [[nodiscard]] int device() const { return record_ != nullptr ? record_->device : -1; }

  // Whether work on a stream of the current device is work on the block's own stream.
  [[nodiscard]] bool is_home(cudaStream_t stream) const {
    return stream == home_ && (stream != cudaStreamLegacy || current_device() == record_->device);
  }

  // Call it after queuing work that uses the block. The stream must not be capturing.
  void add_use(cudaStream_t stream) const {
    if (record_ != nullptr && !is_home(stream)) record_->work.add(stream);
  }

  // These three do nothing if there is no block. See pending_work.
  void precede(cudaStream_t stream) const {
    if (record_ != nullptr) record_->work.precede(stream);
  }

  void wait() const {
    if (record_ != nullptr) record_->work.wait();
  }

  void wait_quietly() const {
    if (record_ != nullptr) record_->work.wait_quietly();
  }

 private:
  struct record {
    const void* first;
    std::uintptr_t begin;
    std::uintptr_t end;
    int device;
    cudaStream_t home;
    int sharers = 0;
    pending_work work{};  // NOLINT(readability-redundant-member-init): initialisers may then leave it out
  };

  struct registry {
    std::mutex mutex;
    std::map<std::uintptr_t, record*> by_end;

    [[nodiscard]] record* holding(std::uintptr_t address) const {
      const auto found = by_end.upper_bound(address);
      return found != by_end.end() && found->second->begin <= address ? found->second : nullptr;
    }
  };

  WEFT_DETAIL_PER_PROCESS static registry& all() {
    static auto& blocks = *new registry;  // never destroyed: global objects may use it at exit
    return blocks;
  }

  void share(record* shared) {
    record_ = shared;
    home_ = shared->home;
    ++shared->sharers;
  }

  // Returns whether this was the last to share the record.
  bool release() noexcept {
    const std::lock_guard lock(all().mutex);
    if (--record_->sharers != 0) return false;
    if (all().holding(record_->begin) == record_) all().by_end.erase(record_->end);
    return true;
  }

  record* record_ = nullptr;
  cudaStream_t home_ = nullptr;  // a copy, which can be read without the mutex
};

}  // namespace weft::detail
