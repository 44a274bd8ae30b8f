// Makes values from bytes, since elements need not have a default constructor.
#pragma once

#include <cstring>
#include <weft/core/config.hpp>

namespace weft::detail {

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

// A placeholder, to be overwritten or ignored. It never reaches a user's operator.
template <class T>
WEFT_HOST_DEVICE T zero_bytes() {
  uninitialized<T> slot;
  std::memset(static_cast<void*>(&slot.value), 0, sizeof(T));
  return slot.value;
}

}  // namespace weft::detail
