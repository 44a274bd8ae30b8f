// Scratch on the host for objects that need construction and destruction.
#pragma once

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_memory.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

// An array of default-constructed objects in the policy's scratch.
template <class T>
class scratch_objects {
 public:
  scratch_objects(const host_policy auto& policy, std::int64_t count) : slots_(detail::scratch<T>(policy, count)) {
    std::uninitialized_default_construct_n(slots_.data(), slots_.size());
  }

  scratch_objects(const scratch_objects&) = delete;
  scratch_objects& operator=(const scratch_objects&) = delete;
  ~scratch_objects() { std::destroy_n(slots_.data(), slots_.size()); }

  T& operator[](std::int64_t index) const { return slots_.data()[index]; }

 private:
  buffer<T, host_memory> slots_;
};

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
