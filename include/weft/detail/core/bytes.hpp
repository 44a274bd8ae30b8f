// Makes values from bytes, since elements need not have a default constructor.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail {

// This is looser than std::is_trivially_copyable, which pairs and tuples fail only because of their assignment
// operators.
template <class T>
concept bytewise_copyable = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

template <class T>
union uninitialized {
  WEFT_HOST_DEVICE uninitialized() {}  // NOLINT(modernize-use-equals-default): that would construct `value`
  T value;
};

template <class T>
WEFT_HOST_DEVICE T from_bytes(const void* bytes) {
  uninitialized<T> slot;
  std::memcpy(static_cast<void*>(&slot.value), bytes, sizeof(T));
  return slot.value;
}

// Returns a placeholder whose bytes are all zero, to be overwritten or ignored. It must never reach a user's operator.
template <class T>
WEFT_HOST_DEVICE T zero_bytes() {
  uninitialized<T> slot;
  std::memset(static_cast<void*>(&slot.value), 0, sizeof(T));
  return slot.value;
}

}  // namespace weft::detail
