// Lets work of several steps take all its scratch before the first, so that lack of memory cannot stop it half way.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <weft/detail/core/length.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

// A resource for blocks that are given back in the opposite order. A rehearsal only measures them.
template <bool Rehearses>
class scratch_stack {
 public:
  static constexpr bool is_rehearsal = Rehearses;
  static constexpr std::int64_t granule = 256;
  struct alignas(granule) unit {
    std::byte bytes[granule];
  };

  explicit scratch_stack(unit* base) : base_(base) {}

  void* allocate(std::size_t bytes, std::size_t /*alignment*/) {
    unit* block = base_ + (Rehearses ? 0 : height_);
    height_ += units_for(bytes);
    peak_ = max(peak_, height_);
    return block;
  }

  void deallocate(void* /*block*/, std::size_t bytes, std::size_t /*alignment*/) { height_ -= units_for(bytes); }

  void* allocate(CUstream_st* /*stream*/, std::size_t bytes, std::size_t alignment) {
    return allocate(bytes, alignment);
  }

  void deallocate(CUstream_st* /*stream*/, void* block, std::size_t bytes, std::size_t alignment) {
    deallocate(block, bytes, alignment);
  }

  [[nodiscard]] std::int64_t peak() const { return peak_; }

 private:
  static std::int64_t units_for(std::size_t bytes) {
    return static_cast<std::int64_t>((bytes + granule - 1) / granule);
  }

  unit* base_;
  std::int64_t height_ = 0;
  std::int64_t peak_ = 0;
};

// Calls `work(policy)`. If that is `needed`, it does so twice: first as a rehearsal, in which no kernel or loop runs,
// and then with one block of the size that the rehearsal found. Its scratch must not depend on what it computes.
template <policy_with_memory Policy, std::invocable<Policy> Work>
void with_scratch_first(const Policy& policy, bool needed, const Work& work) {
  if (!needed || memory_of(policy).is_rehearsal()) return work(policy);
  scratch_stack<true>::unit untouched;
  scratch_stack<true> meter(&untouched);
  work(policy.with(meter));
  const auto block = detail::scratch<scratch_stack<false>::unit>(policy, meter.peak());
  scratch_stack<false> parts(block.data());
  work(policy.with(parts));
}

}  // namespace weft::detail
