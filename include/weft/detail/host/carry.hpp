// The running total that one chunk passes to the next. It may be of any type, such as a string.
#pragma once

#include <cstdint>
#include <new>
#include <utility>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/access.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

WEFT_DETAIL_DESTROYS_VALUES
template <class T, class Op>
WEFT_HOST_DEVICE T combine(T& left, T& right, Op& op) {
  return detail::convert<T>(accessor::call(op, left, right));
}

// Returns a single operand unchanged, so that callers can pass an optional prefix as a parameter pack.
template <class T, class Op>
WEFT_HOST_DEVICE T combine(T& alone, Op& /*op*/) {
  return alone;
}

// An optional total, which is absent if there are no items. It is not a std::optional, because `weft::seq` also runs in
// kernels.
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

  // Returns this total combined with `next`, or just `next` if this total is absent.
  WEFT_DETAIL_DESTROYS_VALUES
  template <class Op>
  WEFT_HOST_DEVICE T combined_with(T& next, Op& op) {
    return present_ ? host::combine(value_, next, op) : next;
  }

  WEFT_DETAIL_DESTROYS_VALUES
  template <class Op>
  WEFT_HOST_DEVICE void extend(carry& next, Op& op) {
    if (next.present_) set(combined_with(next.value_, op));
  }

 private:
  union {
    T value_;
    unsigned char unset_[sizeof(T)];  // or GCC warns that `value_` may be read before it is set
  };
  bool present_ = false;
};

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
