// Lets a routine of several steps allocate all its scratch before the first step, so that lack of memory cannot stop it
// half way.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

// A memory resource that hands out parts of one block. Parts must be given back in the opposite order.
class scratch_stack {
 public:
  static constexpr std::int64_t alignment = 256;
  struct alignas(alignment) unit {
    std::byte bytes[alignment];
  };

  scratch_stack(unit* block, std::int64_t units) : block_(block), capacity_(units) {}

  static std::int64_t units_for(std::size_t bytes) {
    return static_cast<std::int64_t>(bytes / alignment + (bytes % alignment != 0 ? 1 : 0));
  }

  // Running out is a bug in the size that was reserved, and no lack of memory, so it is not a std::bad_alloc.
  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    const std::int64_t units = units_for(bytes);
    if (units > capacity_ - used_) {
      detail::raise<std::logic_error>({"weft: a step needs ", bytes, " bytes of scratch, but only ",
                                       (capacity_ - used_) * alignment, " of those reserved are left"});
    }
    unit* part = block_ + used_;
    used_ += units;
    return part;
  }

  void deallocate(void* /*part*/, std::size_t bytes, std::size_t /*alignment*/) { used_ -= units_for(bytes); }

  // All steps run on one stream, so a part that is given back can be used again at once.
  void* allocate(CUstream_st* /*stream*/, std::size_t bytes, std::size_t wanted_alignment) {
    return allocate(bytes, wanted_alignment);
  }

  void deallocate(CUstream_st* /*stream*/, void* part, std::size_t bytes, std::size_t wanted_alignment) {
    deallocate(part, bytes, wanted_alignment);
  }

 private:
  unit* block_;
  std::int64_t capacity_;
  std::int64_t used_ = 0;
};

// The bytes that `scratch<T>(policy, count)` takes from a reserved block. Buffers that are alive together add up.
template <class T>
std::int64_t reserved_bytes(std::int64_t count) {
  static_assert(alignof(T) <= scratch_stack::alignment);
  return scratch_stack::units_for(detail::bytes_for<T>(static_cast<std::size_t>(count))) * scratch_stack::alignment;
}

// Allocates one block of `bytes`, and calls `work` with a policy whose scratch comes from that block. If `work` asks
// for more than the block has left, that request throws std::logic_error.
template <policy_with_memory Policy, std::invocable<Policy> Work>
void with_reserved_scratch(const Policy& policy, std::int64_t bytes, const Work& work) {
  const std::int64_t units = scratch_stack::units_for(static_cast<std::size_t>(bytes));
  const auto block = detail::scratch<scratch_stack::unit>(policy, units);
  scratch_stack parts(block.data(), units);
  work(policy.with(parts));
}

}  // namespace weft::detail
