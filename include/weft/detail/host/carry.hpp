// The values that pass from one chunk to the next. They may be of any type, a string for instance.
#pragma once

#include <cstdint>
#include <new>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_memory.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

WEFT_DETAIL_DESTROYS_VALUES
template <class T, class Op>
WEFT_HOST_DEVICE T combine(T& left, T& right, Op& op) {
  return detail::convert<T>(accessor::call(op, left, right));
}

template <class T, class Op>
WEFT_HOST_DEVICE T combine(T& alone, Op& /*op*/) {
  return alone;
}

// The total of some items, which is missing if there are none. A kernel cannot use std::optional.
template <class T>
class carry {
 public:
  WEFT_HOST_DEVICE carry() : unset_{} {}
  WEFT_HOST_DEVICE carry(const carry& other) : carry() { *this = other; }
  WEFT_HOST_DEVICE ~carry() { clear(); }

  WEFT_DETAIL_DESTROYS_VALUES
  WEFT_HOST_DEVICE carry& operator=(const carry& other) {
    if (this == &other) return *this;
    other.present_ ? set(other.value_) : clear();
    return *this;
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool present() const { return present_; }
  [[nodiscard]] WEFT_HOST_DEVICE T& value() { return value_; }

  WEFT_HOST_DEVICE void clear() {
    if (present_) value_.~T();
    present_ = false;
  }

  WEFT_DETAIL_DESTROYS_VALUES
  WEFT_HOST_DEVICE void set(T value) {
    clear();
    ::new (static_cast<void*>(&value_)) T(std::move(value));
    present_ = true;
  }

  // The total through `next`.
  WEFT_DETAIL_DESTROYS_VALUES
  template <class Op>
  WEFT_HOST_DEVICE T then(T& next, Op& op) {
    return present_ ? host::combine(value_, next, op) : next;
  }

  WEFT_DETAIL_DESTROYS_VALUES
  template <class Op>
  WEFT_HOST_DEVICE void extend(carry& next, Op& op) {
    if (next.present_) set(then(next.value_, op));
  }

 private:
  union {
    T value_;
    unsigned char unset_[sizeof(T)];  // or GCC warns that `value_` may be read before it is set
  };
  bool present_ = false;
};

// Objects in the policy's scratch.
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
