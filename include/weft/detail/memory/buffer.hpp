// Owned, uninitialised storage, for containers and for algorithms' scratch.
#pragma once

#include <cstddef>
#include <utility>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail {

// The containers live in a namespace of their own, so that argument-dependent lookup for a user's `join(v)` or
// `describe(v)` finds nothing in weft::detail.
namespace adl_barrier {}
using namespace adl_barrier;

// The tracker of memory that no queued work can be using.
struct untracked {
  void wait() const {}
};

// `Memory` is host_memory or device_memory. A container's storage is `Tracked`: it knows the work that is queued on it,
// and is freed only after that work.
template <class T, class Memory, bool Tracked = false>
class buffer {
 public:
  using tracker = std::conditional_t<Tracked, typename Memory::tracker, untracked>;

  buffer() = default;

  buffer(Memory memory, std::size_t count) : buffer() {
    memory_ = memory;
    if (count == 0) return;
    data_ = static_cast<T*>(memory_.allocate({detail::bytes_for<T>(count), alignment, !Tracked}));
    count_ = count;
    if constexpr (Tracked) work_ = memory_.track(static_cast<void*>(data_), count * sizeof(T));
  }

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  buffer(buffer&& other) noexcept
      : memory_(other.memory_),
        count_(std::exchange(other.count_, 0)),
        data_(std::exchange(other.data_, nullptr)),
        work_(std::move(other.work_)) {}

  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(memory_, taken.memory_);
    std::swap(count_, taken.count_);
    std::swap(data_, taken.data_);
    std::swap(work_, taken.work_);
    return *this;
  }

  ~buffer() {
    if (data_ == nullptr) return;
    if constexpr (Tracked) memory_.untrack(std::move(work_));
    memory_.deallocate(static_cast<void*>(data_), {count_ * sizeof(T), alignment, !Tracked});
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] const tracker& work() const { return work_; }

 private:
  static constexpr std::size_t alignment = std::max(alignof(T), Memory::alignment);

  Memory memory_;
  std::size_t count_ = 0;
  T* data_ = nullptr;
  [[no_unique_address]] tracker work_;
};

// Allocates scratch for `count` elements. On the GPU it is freed in stream order, so it may go out of scope while its
// kernels still run.
template <class T, policy_with_memory Policy>
buffer<T, typename Policy::memory_type> scratch(const Policy& policy, std::int64_t count) {
  return {memory_of(policy), static_cast<std::size_t>(count)};
}

}  // namespace weft::detail
