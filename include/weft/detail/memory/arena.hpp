// A memory resource that sub-allocates one fixed block, by first fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/memory/resource.hpp>

namespace weft::detail {

// An arena serves one thread and one stream, so a part that is freed can be reused at once.
class arena {
 public:
  // `owner` names the block in the message of std::bad_alloc.
  arena(std::span<std::byte> block, const char* owner) : block_(block), owner_(owner) {}

  void* allocate(std::size_t bytes, std::size_t alignment) {
    const auto aligned = [&](std::size_t offset) {
      return offset + (-reinterpret_cast<std::uintptr_t>(block_.data() + offset) & (alignment - 1));
    };
    std::size_t start = aligned(0);
    for (const auto& [first, last] : in_use_) {
      if (start + bytes <= first) break;
      start = aligned(last);
    }
    if (start + bytes > block_.size()) throw out_of_memory(join(owner_, " has no room for ", bytes, " more bytes"));
    in_use_.emplace(start, start + bytes);
    return block_.data() + start;
  }

  void deallocate(void* part, std::size_t /*bytes*/, std::size_t /*alignment*/) {
    in_use_.erase(static_cast<std::size_t>(static_cast<std::byte*>(part) - block_.data()));
  }

  void* allocate(CUstream_st* /*stream*/, std::size_t bytes, std::size_t alignment) {
    return allocate(bytes, alignment);
  }

  void deallocate(CUstream_st* /*stream*/, void* part, std::size_t bytes, std::size_t alignment) {
    deallocate(part, bytes, alignment);
  }

 private:
  std::span<std::byte> block_;
  const char* owner_;
  std::map<std::size_t, std::size_t> in_use_;  // maps the first offset of each part in use to its end
};

}  // namespace weft::detail
