// Divides one scratch allocation into aligned arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/cuda/memory/device_memory.hpp>

namespace weft::detail::device {

// With null storage, `take` returns null and only adds up the sizes, so one function can both size and divide scratch.
class scratch_layout {
 public:
  explicit scratch_layout(std::byte* storage = nullptr) : storage_(storage) {}

  template <class T>
  T* take(std::int64_t count) {
    const std::size_t first = used_;
    used_ += round_up(static_cast<std::int64_t>(detail::bytes_for<T>(count)), device_memory::alignment);
    return storage_ == nullptr ? nullptr : reinterpret_cast<T*>(storage_ + first);
  }

  [[nodiscard]] std::int64_t bytes() const { return static_cast<std::int64_t>(used_); }

 private:
  std::byte* storage_;
  std::size_t used_ = 0;
};

}  // namespace weft::detail::device
